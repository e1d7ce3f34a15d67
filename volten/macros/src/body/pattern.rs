//! Patterns.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Expr, Pat, PatIdent, Path, QSelf, RangeLimits, Result, UnOp};

use super::expr::{MAX_TUPLE, digits};
use super::names::{Variable, is_capitalised, is_variant, last_name, member_name, variant_name};
use super::{Body, optional, refuse};

/// The variables of one pattern. Each side of a `|` binds the same ones.
struct Bindings {
    /// Whether the pattern may fail, so that a capitalised name is a constant or a variant.
    is_refutable: bool,
    variables: Vec<Variable>,
    /// The tree of each binding so far, with its variable.
    seen: Vec<(usize, TokenStream)>,
}

fn is_rest(pattern: &Pat) -> bool {
    match pattern {
        Pat::Ident(PatIdent { subpat: Some((_, inner)), .. }) => is_rest(inner),
        _ => matches!(pattern, Pat::Rest(_)),
    }
}

/// The patterns directly inside one.
fn children(pattern: &mut Pat) -> Vec<&mut Pat> {
    match pattern {
        Pat::Paren(it) => vec![&mut it.pat],
        Pat::Reference(it) => vec![&mut it.pat],
        Pat::Ident(it) => it.subpat.iter_mut().map(|(_, inner)| &mut **inner).collect(),
        Pat::Tuple(it) => it.elems.iter_mut().collect(),
        Pat::TupleStruct(it) => it.elems.iter_mut().collect(),
        Pat::Slice(it) => it.elems.iter_mut().collect(),
        Pat::Struct(it) => it.fields.iter_mut().map(|field| &mut *field.pat).collect(),
        _ => Vec::new(),
    }
}

/// The leftmost `|`.
pub(super) fn first_choice(pattern: &mut Pat) -> Option<&mut Pat> {
    match pattern {
        Pat::Or(_) => Some(pattern),
        _ => children(pattern).into_iter().find_map(first_choice),
    }
}

impl Body {
    /// Returns the tree of `pattern`, and brings its variables into scope.
    pub(super) fn pattern(&mut self, pattern: &mut Pat, is_refutable: bool) -> Result<TokenStream> {
        let mut bindings = Bindings { is_refutable, variables: Vec::new(), seen: Vec::new() };
        let tree = self.part(pattern, &mut bindings)?;
        self.scope.append(&mut bindings.variables);
        Ok(tree)
    }

    fn parts<'a>(
        &mut self,
        all: impl IntoIterator<Item = &'a mut Pat>,
        bindings: &mut Bindings,
    ) -> Result<Vec<TokenStream>> {
        all.into_iter().map(|it| self.part(it, bindings)).collect()
    }

    fn part(&mut self, pattern: &mut Pat, bindings: &mut Bindings) -> Result<TokenStream> {
        Ok(match pattern {
            Pat::Wild(_) | Pat::Rest(_) => quote!(P::Any),
            Pat::Paren(it) => self.part(&mut it.pat, bindings)?,
            Pat::Type(it) => self.part(&mut it.pat, bindings)?,
            Pat::Reference(it) => {
                self.part(&mut it.pat, bindings).map(|inner| quote!(P::Reference(&#inner)))?
            }
            Pat::Ident(PatIdent {
                ident, by_ref: None, mutability: None, subpat: None, ..
            }) if bindings.is_refutable && is_capitalised(ident) => {
                self.named(&None, &ident.clone().into())
            }
            Pat::Ident(it) => self.binding(it, bindings)?,
            Pat::Path(it) => self.named(&it.qself, &it.path),
            Pat::Lit(it) => {
                digits(&it.lit).map(|(digits, _)| quote!(P::Is(S::Bound::Literal(#digits))))?
            }
            Pat::Range(it) => {
                let mut bound = |it: &Option<Box<Expr>>| {
                    it.as_deref().map_or(Ok(quote!(None)), |it| {
                        self.bound(it, "").map(|it| quote!(Some(#it)))
                    })
                };
                let (low, high, is_inclusive) = (
                    bound(&it.start)?,
                    bound(&it.end)?,
                    matches!(it.limits, RangeLimits::Closed(_)),
                );
                quote!(P::Range(#low, #high, #is_inclusive))
            }
            Pat::Tuple(it) => self
                .numbered(it.elems.iter_mut().collect(), bindings)
                .map(|it| quote!(P::Fields("", true, #it)))?,
            Pat::TupleStruct(it) => {
                fields(&it.qself, &it.path, self.numbered(it.elems.iter_mut().collect(), bindings)?)
            }
            Pat::Struct(it) => {
                let names: Vec<_> =
                    it.fields.iter().map(|field| member_name(&field.member)).collect();
                it.fields
                    .iter_mut()
                    .for_each(|field| _ = field.colon_token.get_or_insert_default());
                let parts =
                    self.parts(it.fields.iter_mut().map(|field| &mut *field.pat), bindings)?;
                fields(&it.qself, &it.path, quote!(&[#((S::Member::Named(#names), #parts)),*]))
            }
            Pat::Slice(it) => {
                let rest = it.elems.iter().position(is_rest);
                let mut before = self.parts(&mut it.elems, bindings)?;
                let after = rest.map_or_else(Vec::new, |rest| before.split_off(rest + 1));
                let rest = optional(rest.and_then(|_| before.pop()));
                quote!(P::Slice(&[#(#before),*], #rest, &[#(#after),*]))
            }
            Pat::Or(it) => {
                let earlier = bindings.seen.len();
                let cases = self.parts(&mut it.cases, bindings)?;
                let mut own = bindings.seen[earlier..].to_vec();
                own.sort_by_key(|it| it.0);
                own.dedup_by_key(|it| it.0);
                if own.len() > MAX_TUPLE {
                    return refuse(it, "on a device the sides of `|` bind at most 12 variables");
                }
                let own = own.iter().map(|(local, binding)| quote!((#local, #binding)));
                quote!(P::Or(&[#(#cases),*], &[#(#own),*]))
            }
            _ => return refuse(pattern, "a device cannot match this kind of pattern"),
        })
    }

    fn binding(&mut self, pattern: &mut PatIdent, bindings: &mut Bindings) -> Result<TokenStream> {
        let known =
            bindings.variables.iter().find(|it| it.name == pattern.ident).map(|it| it.local);
        let local = known.unwrap_or_else(|| self.new_local());
        bindings
            .variables
            .extend(known.is_none().then(|| Variable { name: pattern.ident.clone(), local }));
        let binding = match (pattern.by_ref, pattern.mutability) {
            (Some(_), _) => quote!(S::Binding::Reference),
            (_, Some(_)) => quote!(S::Binding::Mutable),
            _ => quote!(S::Binding::Plain),
        };
        bindings.seen.push((local, binding.clone()));
        // With `@ _` the shadow does not compile if the name is a constant's after all.
        let (_, inner) = pattern.subpat.get_or_insert_with(|| {
            (
                Default::default(),
                Pat::Wild(syn::PatWild { attrs: Vec::new(), underscore_token: Default::default() })
                    .into(),
            )
        });
        self.part(inner, bindings).map(|inner| quote!(P::Bind(#local, #binding, &#inner)))
    }

    /// The fields of a tuple.
    fn numbered(
        &mut self,
        patterns: Vec<&mut Pat>,
        bindings: &mut Bindings,
    ) -> Result<TokenStream> {
        let (rest, len, mut fields) =
            (patterns.iter().position(|it| is_rest(it)), patterns.len(), Vec::new());
        for (index, pattern) in patterns.into_iter().enumerate().filter(|it| Some(it.0) != rest) {
            let (tree, name, later) =
                (self.part(pattern, bindings)?, index.to_string(), len - 1 - index);
            let member = if rest.is_some_and(|rest| index > rest) {
                quote!(FromEnd(#later))
            } else {
                quote!(Named(#name))
            };
            fields.push(quote!((S::Member::#member, #tree)));
        }
        Ok(quote!(&[#(#fields),*]))
    }

    /// A variant with no fields, or a constant.
    fn named(&mut self, qself: &Option<QSelf>, path: &Path) -> TokenStream {
        if super::names::is_camel_case(last_name(path)) {
            return fields(qself, path, quote!(&[]));
        }
        let bound = self.item(&syn::ExprPath {
            attrs: Vec::new(),
            qself: qself.clone(),
            path: path.clone(),
        });
        quote!(P::Is(#bound))
    }

    fn item(&mut self, path: &syn::ExprPath) -> TokenStream {
        let (shadow, site) = self.constant(
            path,
            &variant_name(&path.qself, &path.path),
            last_name(&path.path).span(),
        );
        self.pending.extend(quote!(#shadow;));
        quote!(S::Bound::Item(#site))
    }

    /// An end of a range, with the sign before it.
    fn bound(&mut self, expr: &Expr, sign: &str) -> Result<TokenStream> {
        match expr {
            Expr::Lit(it) => digits(&it.lit)
                .map(|(digits, _)| format!("{sign}{digits}"))
                .map(|it| quote!(S::Bound::Literal(#it))),
            Expr::Unary(it) if matches!(it.op, UnOp::Neg(_)) => self.bound(&it.expr, "-"),
            Expr::Group(it) => self.bound(&it.expr, sign),
            Expr::Path(it) => Ok(self.item(it)),
            _ => refuse(expr.to_token_stream(), "a device cannot match this kind of pattern"),
        }
    }
}

fn fields(qself: &Option<QSelf>, path: &Path, fields: TokenStream) -> TokenStream {
    let (name, is_qualified) = (last_name(path).unraw().to_string(), is_variant(qself, path));
    quote!(P::Fields(#name, #is_qualified, #fields))
}
