//! Expressions that compute a value.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprAssign, ExprBinary, ExprStruct, Lit, RangeLimits, Result, Stmt, UnOp};

use super::names::{is_variant, last_name, member_name};
use super::{Body, optional, refuse, unit};

/// The longest tuple, as in the standard library.
pub(super) const MAX_TUPLE: usize = 12;

/// A literal in decimal, and whether it has a suffix.
pub(super) fn digits(literal: &Lit) -> Result<(String, bool)> {
    Ok(match literal {
        Lit::Int(it) if it.suffix().ends_with("128") => {
            return refuse(it, "a device has no 128-bit integers");
        }
        Lit::Int(it) => (it.base10_digits().to_owned(), !it.suffix().is_empty()),
        Lit::Float(it) => (it.base10_digits().to_owned(), !it.suffix().is_empty()),
        Lit::Byte(it) => (it.value().to_string(), true),
        Lit::Bool(it) => (u8::from(it.value).to_string(), true),
        _ => {
            return refuse(
                literal,
                "a device has no strings or characters, except in the format of `println!` or `assert!`",
            );
        }
    })
}

/// Whether `as` would tell a literal in `expr` its type.
fn is_literal(expr: &Expr) -> bool {
    match expr {
        Expr::Lit(_) => true,
        Expr::Paren(it) => is_literal(&it.expr),
        Expr::Group(it) => is_literal(&it.expr),
        Expr::Unary(it) => !matches!(it.op, UnOp::Deref(_)) && is_literal(&it.expr),
        Expr::Block(it) => {
            matches!(&it.block.stmts[..], [Stmt::Expr(only, None)] if is_literal(only))
        }
        _ => false,
    }
}

/// The name of the operator, that of its trait, and whether it assigns.
fn operator(op: &BinOp) -> (&'static str, String, bool) {
    const NAMES: [(&str, &str); 16] = [
        ("+", "Add"),
        ("-", "Sub"),
        ("*", "Mul"),
        ("/", "Div"),
        ("%", "Rem"),
        ("&", "BitAnd"),
        ("|", "BitOr"),
        ("^", "BitXor"),
        ("<<", "Shl"),
        (">>", "Shr"),
        ("==", "Eq"),
        ("!=", "Ne"),
        ("<", "Lt"),
        ("<=", "Le"),
        (">", "Gt"),
        (">=", "Ge"),
    ];
    let (text, find) = (op.to_token_stream().to_string(), |text: &str| {
        NAMES.iter().find(|it| it.0 == text).map(|it| it.1)
    });
    match find(&text) {
        Some(name @ ("Eq" | "Ne")) => (name, "PartialEq".into(), false),
        Some(name @ ("Lt" | "Le" | "Gt" | "Ge")) => (name, "PartialOrd".into(), false),
        Some(name) => (name, name.into(), false),
        None => {
            let name = find(text.trim_end_matches('=')).unwrap_or_default();
            (name, format!("{name}Assign"), true)
        }
    }
}

impl Body {
    pub(super) fn exprs<'a>(
        &mut self,
        exprs: impl IntoIterator<Item = &'a mut Expr>,
    ) -> Result<Vec<TokenStream>> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    /// Returns the tree of `expr`, and makes it its shadow.
    pub(super) fn expr(&mut self, expr: &mut Expr) -> Result<TokenStream> {
        if let Some(tree) = self.capture(expr) {
            return Ok(tree);
        }
        let (shadow, tree) = match expr {
            Expr::Group(it) => return self.expr(&mut it.expr),
            Expr::Paren(it) => return self.expr(&mut it.expr),
            Expr::Lit(syn::ExprLit { lit: Lit::Bool(value), .. }) => {
                return Ok(quote!(E::Bool(#value)));
            }
            Expr::Lit(it) => return self.literal(digits(&it.lit)?, it.lit.span(), expr),
            Expr::Unary(it) => {
                let span = it.op.span();
                let name = match (&it.op, &*it.expr) {
                    (UnOp::Neg(_), Expr::Lit(literal)) => {
                        let (digits, has_suffix) = digits(&literal.lit)?;
                        return self.literal((format!("-{digits}"), has_suffix), span, expr);
                    }
                    (UnOp::Deref(_), _) => {
                        let (operand, (slot, site)) =
                            (self.expr(&mut it.expr)?, self.slot(|slot| [quote!(#slot.site())]));
                        let inner = &it.expr;
                        *it.expr = Expr::Verbatim(
                            quote_spanned!(span=> (*__volten::refers_to(#slot, &(#inner)))),
                        );
                        return Ok(quote!(E::Dereference(&#operand, #site)));
                    }
                    (UnOp::Neg(_), _) => format_ident!("Neg"),
                    _ => format_ident!("Not"),
                };
                let operand = self.expr(&mut it.expr)?;
                let (slot, site) = self.operator_slot([&name.to_string()]);
                let inner = &it.expr;
                *it.expr =
                    Expr::Verbatim(quote_spanned!(span=> (*__volten::only(#slot, &(#inner)))));
                return Ok(self.at(span, quote!(E::Unary(S::Unary::#name, &#operand, #site))));
            }
            Expr::Binary(it) => return self.binary(it),
            Expr::Assign(it) => return self.assign(it),
            Expr::Field(it) => {
                let (base, name) = (self.expr(&mut it.base)?, member_name(&it.member));
                return Ok(quote!(E::Field(&#base, #name)));
            }
            Expr::Index(it) => {
                let (base, index, span) = (
                    self.expr(&mut it.expr)?,
                    self.expr(&mut it.index)?,
                    it.bracket_token.span.join(),
                );
                let (slot, site) = self.operator_slot(["Index", "IndexMut"]);
                tie_operands(&slot, [&mut it.expr, &mut it.index], span);
                return Ok(self.at(span, quote!(E::Index(&#base, &#index, #site))));
            }
            Expr::Reference(it) => {
                let (place, is_mutable) = (self.expr(&mut it.expr)?, it.mutability.is_some());
                return Ok(quote!(E::Reference(&#place, #is_mutable)));
            }
            Expr::Tuple(it) if it.elems.len() > MAX_TUPLE => {
                return refuse(it, "a tuple on a device has at most 12 fields");
            }
            Expr::Tuple(it) => {
                return self.exprs(&mut it.elems).map(|all| quote!(E::Tuple(&[#(#all),*])));
            }
            Expr::Array(it) => {
                return self.exprs(&mut it.elems).map(|all| quote!(E::Array(&[#(#all),*])));
            }
            Expr::Repeat(it) => {
                let (tree, (slot, site)) =
                    (self.expr(&mut it.expr)?, self.slot(|slot| [quote!(#slot.length_site())]));
                let (value, len, span) = (&it.expr, &it.len, it.bracket_token.span.join());
                let tree = self.at(span, quote!(E::Repeat(&#tree, &E::Item(#site))));
                (quote_spanned!(span=> __volten::repeat(#slot, #value, [(); #len])), tree)
            }
            Expr::Range(it) => {
                let end = if matches!(it.limits, RangeLimits::Closed(_)) { "last" } else { "end" };
                let mut fields = Vec::new();
                for (name, bound) in [("start", &mut it.start), (end, &mut it.end)] {
                    fields.extend(
                        bound
                            .as_mut()
                            .map(|it| self.expr(it))
                            .transpose()?
                            .map(|tree| quote!((#name, #tree))),
                    );
                }
                return Ok(quote!(E::Construct(S::Constructor::Struct, &[#(#fields),*], None)));
            }
            Expr::Cast(it) if is_literal(&it.expr) => self.on_host(it, it.as_token.span),
            Expr::Const(it) => self.on_host(it, it.const_token.span),
            Expr::Cast(it) => {
                let (value, span) = (self.expr(&mut it.expr)?, it.as_token.span);
                let site = self.typed(expr, span);
                return Ok(self.at(span, quote!(E::Cast(&#value, #site))));
            }
            Expr::Struct(it) => self.structure(it)?,
            Expr::Path(it) => self.path(it)?,
            Expr::Call(it) => self.call(it)?,
            Expr::MethodCall(it) => self.method_call(it)?,
            Expr::Macro(it) => self.macro_call(&it.mac)?,
            _ => return self.control(expr),
        };
        *expr = Expr::Verbatim(shadow);
        Ok(tree)
    }

    /// The shadow and the tree of an expression that the host computes.
    pub(super) fn on_host(
        &mut self,
        expr: &dyn ToTokens,
        span: Span,
    ) -> (TokenStream, TokenStream) {
        let (shadow, site) = self.constant(expr, "", span);
        (shadow, self.at(span, quote!(E::Item(#site))))
    }

    fn literal(
        &mut self,
        (digits, has_suffix): (String, bool),
        span: Span,
        expr: &mut Expr,
    ) -> Result<TokenStream> {
        let site = self.typed(expr, span);
        let tree = quote!(E::Literal(#digits, #site, #has_suffix));
        // Only a float or a long number can be at fault.
        Ok(if digits.len() > 9 || digits.contains(['.', 'e']) { self.at(span, tree) } else { tree })
    }

    /// A slot for two operands, with a site for each of these traits.
    fn operator_slot<const N: usize>(&mut self, traits: [&str; N]) -> (Ident, usize) {
        self.slot(|slot| traits.map(|name| operator_site(slot, name)))
    }

    fn binary(&mut self, binary: &mut ExprBinary) -> Result<TokenStream> {
        let (left, right) = (self.expr(&mut binary.left)?, self.expr(&mut binary.right)?);
        let (name, trait_name, assigns) = match binary.op {
            BinOp::And(_) => return Ok(quote!(E::And(&#left, &#right))),
            BinOp::Or(_) => return Ok(quote!(E::Or(&#left, &#right))),
            _ => operator(&binary.op),
        };
        let ((slot, site), span) = (self.operator_slot([&trait_name]), binary.op.span());
        tie_operands(&slot, [&mut binary.left, &mut binary.right], span);
        let (name, kind) =
            (format_ident!("{name}"), if assigns { quote!(Update) } else { quote!(Binary) });
        Ok(self.at(span, quote!(E::#kind(S::Binary::#name, &#left, &#right, #site))))
    }

    fn assign(&mut self, assign: &mut ExprAssign) -> Result<TokenStream> {
        let value = self.expr(&mut assign.right)?;
        let tree = if matches!(*assign.left, Expr::Tuple(_) | Expr::Array(_) | Expr::Infer(_)) {
            let mut stores = Vec::new();
            let (pattern, unit) = (self.assignee(&mut assign.left, &mut stores)?, unit());
            quote!(E::Block(&[E::Let(&#pattern, Some(&#value), None), #(#stores),*], &#unit))
        } else {
            self.store(&mut assign.left, value)?
        };
        Ok(self.at(assign.eq_token.span, tree))
    }

    fn store(&mut self, place: &mut Expr, value: TokenStream) -> Result<TokenStream> {
        if matches!(place, Expr::Struct(_) | Expr::Call(_) | Expr::Range(_)) {
            return refuse(
                place,
                "on a device an assignment takes apart only whole tuples and arrays; use `let`",
            );
        }
        self.expr(place).map(|place| quote!(E::Assign(&#place, &#value)))
    }

    /// A pattern for the left side of an assignment that takes a value apart. `stores` then finish it.
    fn assignee(&mut self, expr: &mut Expr, stores: &mut Vec<TokenStream>) -> Result<TokenStream> {
        Ok(match expr {
            Expr::Infer(_) => quote!(P::Any),
            Expr::Tuple(it) => {
                let names = (0..it.elems.len()).map(|index| index.to_string());
                let parts = it
                    .elems
                    .iter_mut()
                    .map(|it| self.assignee(it, stores))
                    .collect::<Result<Vec<_>>>()?;
                quote!(P::Fields("", true, &[#((S::Member::Named(#names), #parts)),*]))
            }
            Expr::Array(it) => {
                let parts = it
                    .elems
                    .iter_mut()
                    .map(|it| self.assignee(it, stores))
                    .collect::<Result<Vec<_>>>()?;
                quote!(P::Slice(&[#(#parts),*], None, &[]))
            }
            _ => {
                let local = self.new_local();
                stores.push(self.store(expr, quote!(E::Local(#local)))?);
                quote!(P::Bind(#local, S::Binding::Plain, &P::Any))
            }
        })
    }

    fn structure(&mut self, it: &mut ExprStruct) -> Result<(TokenStream, TokenStream)> {
        let mut fields = Vec::new();
        for field in &mut it.fields {
            let (name, value) = (member_name(&field.member), self.expr(&mut field.expr)?);
            field.colon_token.get_or_insert_default();
            fields.push(quote!((#name, #value)));
        }
        let base = optional(it.rest.as_mut().map(|it| self.expr(it)).transpose()?);
        let (last, mut shadow) = (last_name(&it.path).clone(), Expr::Struct(it.clone()));
        let name = last.unraw().to_string();
        let constructor = match &*name {
            _ if is_variant(&it.qself, &it.path) => quote!(Variant(#name)),
            "Self" | "Output" => quote!(Struct),
            _ => {
                let site = self.typed(&mut shadow, last.span());
                quote!(Braces(#name, #site))
            }
        };
        let tree = quote!(E::Construct(S::Constructor::#constructor, &[#(#fields),*], #base));
        Ok((quote!((#shadow)), self.at(last.span(), tree)))
    }
}

/// What the trait of this name means for the operands in `slot`.
pub(super) fn operator_site(slot: &Ident, name: &str) -> TokenStream {
    let name = format_ident!("{name}");
    quote!((&&&#slot.under::<__volten::op::#name>()).operator_site())
}

/// Ties the types of two operands to `slot`. Each stays a place, and may have no size.
pub(super) fn tie_operands(slot: &Ident, [left, right]: [&mut Expr; 2], span: Span) {
    *left = Expr::Verbatim(quote_spanned!(span=> (*__volten::left(#slot, &(#left)))));
    *right = Expr::Verbatim(quote_spanned!(span=> (*__volten::right(#slot, &(#right)))));
}
