//! Calls, which the shadow makes to twins.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Expr, ExprCall, ExprMethodCall, ExprPath, PathArguments, Result, parse_quote};

use super::expr::operator_site;
use super::names::{is_associated, is_capitalised, is_variant, last_name, type_before};
use super::{Body, Owner, refuse};
use crate::twin::{method_name, path_name};

pub(super) const NO_ALLOCATION: &str =
    "a device cannot allocate memory; use an array, or a buffer that the kernel is given";

/// The functions of other crates whose twins volten has: the name before theirs, and their own.
const KNOWN_FUNCTIONS: [(Option<&str>, &str); 4] = [
    (Some("cmp"), "min max"),
    (Some("mem"), "swap replace"),
    (Some("array"), "from_fn"),
    (None, "vec2 vec3 vec3a vec4 dvec2 dvec3 dvec4 ivec2 ivec3 ivec4 uvec2 uvec3 uvec4"),
];

fn is_among(name: &Ident, names: &str) -> bool {
    names.split(' ').any(|it| name == it)
}

impl Body {
    pub(super) fn function_slot(&mut self) -> (Ident, usize) {
        self.slot(|slot| [quote!(#slot.function_site())])
    }

    fn refuse_recursion(&self, name: &Ident) -> Result<()> {
        if self.name.as_ref() != Some(name) {
            return Ok(());
        }
        refuse(
            name,
            &format!(
                "`{name}` calls itself, and a device has no stack for that; write it as a loop"
            ),
        )
    }

    /// An expression for the twin of the function at `path`, which takes this many arguments.
    pub(super) fn twin_path(
        &mut self,
        path: &ExprPath,
        arity: Option<usize>,
    ) -> Result<TokenStream> {
        let (name, mut twin) = (last_name(&path.path), path.clone());
        let (span, before) =
            (name.span(), path.path.segments.iter().nth_back(1).map(|it| &it.ident));
        let last = twin.path.segments.len() - 1;
        if is_associated(&path.qself, &path.path) {
            match before {
                Some(ty)
                    if is_among(ty, "Vec String VecDeque HashMap HashSet BTreeMap BTreeSet") =>
                {
                    return refuse(path, NO_ALLOCATION);
                }
                Some(ty) if is_among(ty, "Box Rc Arc") && name == "new" && arity == Some(1) => {
                    return refuse(path, NO_ALLOCATION);
                }
                Some(ty) if ty == "Self" && self.owner == Owner::Inherent => {
                    self.refuse_recursion(name)?
                }
                _ => {}
            }
            twin.path.segments[last].ident = path_name(name);
            return Ok(twin.into_token_stream());
        }
        if before.is_none() && self.owner == Owner::Free {
            self.refuse_recursion(name)?;
        }
        let generics =
            std::mem::replace(&mut twin.path.segments[last].arguments, PathArguments::None);
        let is_known = |&(module, names): &(Option<&str>, &str)| {
            is_among(name, names)
                && module.is_none_or(|module| before.is_some_and(|it| it == module))
        };
        // The import hides this only if the function has a struct of its name.
        let fallback = match arity {
            _ if KNOWN_FUNCTIONS.iter().any(is_known) => {
                quote_spanned!(span=> use __volten::functions::#name as __Callee;)
            }
            _ => {
                let arity = arity.unwrap_or(1);
                quote_spanned!(span=> type __Callee = __volten::Unmarked<#arity>;)
            }
        };
        Ok(
            quote_spanned!(span=> ({ #fallback { use #twin as __Callee; __Callee #generics::on_device } })),
        )
    }

    /// The shadow and the tree of a call.
    pub(super) fn call(&mut self, call: &mut ExprCall) -> Result<(TokenStream, TokenStream)> {
        let path = match super::ungrouped((*call.func).clone()) {
            Expr::Path(path) if self.variable(&path).is_none() => path,
            _ => {
                let (callee, arguments) = (self.expr(&mut call.func)?, self.exprs(&mut call.args)?);
                return Ok((
                    call.to_token_stream(),
                    self.at(
                        call.paren_token.span.join(),
                        quote!(E::Call(&#callee, &[#(#arguments),*])),
                    ),
                ));
            }
        };
        let (name, is_associated) =
            (last_name(&path.path).clone(), is_associated(&path.qself, &path.path));
        let span = name.span();
        if is_capitalised(&name) {
            return self.constructor(call, &path);
        }
        if call.args.is_empty()
            && (is_associated && name == "default" || is_among(&name, "size_of align_of"))
        {
            return Ok(self.on_host(call, span));
        }
        if is_associated && name == "from" && call.args.len() == 1 {
            let (value, slot, site) = self.conversion(&mut call.args[0], span)?;
            return Ok((
                quote_spanned!(span=> (*__volten::left(#slot, &#call))),
                self.at(span, quote!(E::Convert(&#value, #site))),
            ));
        }
        // In a trait's `sqrt` for `f32`, `f32::sqrt` is the type's own, which only a method call prefers.
        if let (Owner::TraitImpl(own), Some(ty), Some(receiver)) =
            (&self.owner, type_before(&path.path), call.args.first())
            && (ty == "Self" || ty == own)
            && self.name.as_ref() == Some(&name)
            && crate::twin::first_name(receiver.to_token_stream()).is_some_and(|it| it == "self")
        {
            let rest = call.args.iter().skip(1);
            return self.method_call(&mut parse_quote!((#receiver).#name(#(#rest),*)));
        }
        let twin = self.twin_path(&path, Some(call.args.len()))?;
        let (arguments, shadows) = (self.exprs(&mut call.args)?, &call.args);
        Ok(self.twin_call(quote_spanned!(span=> #twin(#shadows)), &arguments, span))
    }

    pub(super) fn method_call(
        &mut self,
        call: &mut ExprMethodCall,
    ) -> Result<(TokenStream, TokenStream)> {
        let (name, span) = (call.method.clone(), call.method.span());
        if is_among(&name, "to_vec to_string to_owned collect") {
            return refuse(name, NO_ALLOCATION);
        }
        if self.owner == Owner::Inherent
            && matches!(&*call.receiver, Expr::Path(it) if it.path.is_ident("self"))
        {
            self.refuse_recursion(&name)?;
        }
        if name == "expect"
            && matches!(call.args.first(), Some(Expr::Lit(it)) if matches!(it.lit, syn::Lit::Str(_)))
        {
            let receiver = &call.receiver;
            return self.method_call(&mut syn::parse_quote_spanned!(span=> (#receiver).unwrap()));
        }
        if name == "into" && call.args.is_empty() {
            let (value, slot, site) = self.conversion(&mut call.receiver, span)?;
            return Ok((
                quote_spanned!(span=> (*__volten::left(#slot, &#call))),
                self.at(span, quote!(E::Convert(&#value, #site))),
            ));
        }
        let arguments = self.exprs([&mut *call.receiver].into_iter().chain(&mut call.args))?;
        call.method = method_name(&name);
        Ok(self.twin_call(call.to_token_stream(), &arguments, span))
    }

    fn twin_call(
        &mut self,
        call: TokenStream,
        arguments: &[TokenStream],
        span: Span,
    ) -> (TokenStream, TokenStream) {
        let (slot, site) = self.function_slot();
        (
            quote_spanned!(span=> __volten::call(#slot, #call)),
            self.at(span, quote!(E::Call(&E::Item(#site), &[#(#arguments),*]))),
        )
    }

    /// The tree of what `From` or `Into` converts, and the slot for both types with its sites.
    fn conversion(&mut self, value: &mut Expr, span: Span) -> Result<(TokenStream, Ident, usize)> {
        let tree = self.expr(value)?;
        let (slot, site) = self.slot(|slot| {
            [operator_site(slot, "From"), quote!(#slot.left_site()), quote!(#slot.right_site())]
        });
        *value = Expr::Verbatim(quote_spanned!(span=> (*__volten::right(#slot, &(#value)))));
        Ok((tree, slot, site))
    }

    /// A tuple struct or a tuple variant.
    fn constructor(
        &mut self,
        call: &mut ExprCall,
        path: &ExprPath,
    ) -> Result<(TokenStream, TokenStream)> {
        let (values, names) =
            (self.exprs(&mut call.args)?, (0..).map(|index: usize| index.to_string()));
        let (fields, last) =
            (names.zip(values).map(|(name, value)| quote!((#name, #value))), last_name(&path.path));
        let (name, arguments) = (last.unraw().to_string(), &call.args);
        let (shadow, constructor) = match &*name {
            _ if is_variant(&path.qself, &path.path) => {
                (call.to_token_stream(), quote!(Variant(#name)))
            }
            "Self" => (call.to_token_stream(), quote!(Struct)),
            _ => {
                let (slot, site) =
                    self.slot(|slot| [quote!(#slot.left_site()), quote!(#slot.right_site())]);
                let shadow = quote_spanned!(last.span()=> (*__volten::left(#slot, &(*__volten::right(#slot, &#path))(#arguments))));
                (shadow, quote!(Parentheses(#site)))
            }
        };
        Ok((shadow, quote!(E::Construct(S::Constructor::#constructor, &[#(#fields),*], None))))
    }
}
