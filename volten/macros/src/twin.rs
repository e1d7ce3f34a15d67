//! The twin of one function.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{
    Attribute, Block, Error, FnArg, GenericParam, Generics, Meta, Pat, Result, ReturnType, Safety,
    Signature, Type, parse_quote,
};

use crate::body::{Body, Owner};
use crate::operators;

pub(crate) const NO_DYN: &str = "a device cannot choose a method as it runs; use a generic parameter or an enum in place of `dyn`";

/// Whose code is being expanded.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    User,
    /// volten's own, which has no original.
    Library,
}

/// The module that expansions use.
pub(crate) fn support() -> TokenStream {
    quote!(::volten::__private::rust)
}

/// A variable that the user's code cannot name.
pub(crate) fn hidden(name: &str, index: usize) -> Ident {
    format_ident!("{name}{index}", span = Span::mixed_site())
}

/// The twin that a method call means.
pub(crate) fn method_name(name: &Ident) -> Ident {
    format_ident!("{}_on_device", name, span = name.span())
}

/// The twin that a path means.
pub(crate) fn path_name(name: &Ident) -> Ident {
    format_ident!("{}_for_device", name, span = name.span())
}

/// The original draws each warning once, and its twin none.
pub(crate) fn quiet() -> TokenStream {
    quote! {
        #[allow(
            unused, nonstandard_style, deprecated, missing_debug_implementations, missing_docs,
            non_local_definitions, private_bounds, private_interfaces, unreachable_pub,
            irrefutable_let_patterns, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction,
        )]
    }
}

/// The attributes that a twin shares with its original.
pub(crate) fn inherited(attributes: &[Attribute]) -> TokenStream {
    let each = attributes.iter().map(|attribute| match &attribute.meta {
        Meta::List(list) if list.path.is_ident("cfg") => attribute.to_token_stream(),
        Meta::List(list) if list.path.is_ident("allow") || list.path.is_ident("expect") => {
            let lints = &list.tokens;
            quote!(#[allow(#lints)])
        }
        _ => TokenStream::new(),
    });
    each.collect()
}

/// The first use of a keyword.
pub(crate) fn find(tokens: TokenStream, keyword: &str) -> Option<Span> {
    tokens.into_iter().find_map(|token| match token {
        TokenTree::Ident(word) if word == keyword => Some(word.span()),
        TokenTree::Group(group) => find(group.stream(), keyword),
        _ => None,
    })
}

/// The names of the type and const parameters.
pub(crate) fn arguments(generics: &Generics) -> Vec<&Ident> {
    let names = generics.params.iter().filter_map(|parameter| match parameter {
        GenericParam::Type(it) => Some(&it.ident),
        GenericParam::Const(it) => Some(&it.ident),
        GenericParam::Lifetime(_) => None,
    });
    names.collect()
}

/// A function that gets a twin.
pub(crate) struct Function<'a> {
    pub attributes: &'a [Attribute],
    pub signature: &'a Signature,
    pub block: Option<&'a Block>,
    pub owner: Owner,
    pub mode: Mode,
}

impl Function<'_> {
    /// The twin's signature under `name`, and the names of its parameters.
    pub(crate) fn signature(&self, name: Ident) -> (Signature, Vec<TokenStream>) {
        let (mut signature, support) =
            (Signature { ident: name, constness: None, ..self.signature.clone() }, support());
        let rename = |(index, input): (usize, &mut FnArg)| match input {
            FnArg::Receiver(receiver) => {
                receiver.mutability = None;
                receiver.self_token.to_token_stream()
            }
            FnArg::Typed(typed) => {
                let name = hidden("argument", index);
                (typed.attrs, *typed.pat) = (Vec::new(), Pat::Verbatim(name.to_token_stream()));
                name.into_token_stream()
            }
        };
        let names = signature.inputs.iter_mut().enumerate().map(rename).collect();
        let result = self.result();
        signature.output = ReturnType::Type(
            Default::default(),
            Type::Verbatim(quote!(#support::Tag<#result, impl #support::Definition>)).into(),
        );
        if self.mode == Mode::User {
            operators::extend_generics(&mut signature.generics);
        }
        (signature, names)
    }

    /// The type that it returns.
    pub(crate) fn result(&self) -> TokenStream {
        match &self.signature.output {
            ReturnType::Type(_, ty) if self.check_result().is_ok() => ty.to_token_stream(),
            _ => quote!(()),
        }
    }

    /// The attributes of its twin.
    pub(crate) fn attributes(&self) -> TokenStream {
        let (quiet, inherited) = (quiet(), inherited(self.attributes));
        let inline = self.block.map(|_| quote!(#[inline]));
        quote!(#[doc(hidden)] #inline #quiet #inherited)
    }

    /// The twin's block. `names` are those of its parameters.
    pub(crate) fn block(&self, names: &[TokenStream]) -> TokenStream {
        let support = support();
        let types = names.iter().map(|name| quote!(#support::Slot::of(#name)));
        let definition = self.definition(types.collect());
        quote!({ #support::Tag::new(#definition) })
    }

    /// An expression for its `Definition`, given a slot for the type of each parameter. An error takes
    /// the place of the body alone, so that the function's callers still compile.
    pub(crate) fn definition(&self, types: Vec<TokenStream>) -> TokenStream {
        let support = support();
        self.describe(types).unwrap_or_else(|error| {
            let error = error.into_compile_error();
            quote!({ #error; || -> #support::Instance { loop {} } })
        })
    }

    fn describe(&self, types: Vec<TokenStream>) -> Result<TokenStream> {
        self.check()?;
        let mut block = self.block.cloned().unwrap_or_else(|| parse_quote!({}));
        let is_tracked = self.attributes.iter().any(|it| it.path().is_ident("track_caller"));
        let has_lines = self.mode == Mode::User && !is_tracked;
        let name = &self.signature.ident;
        let mut body = Body::new(self.mode, self.owner.clone(), Some(name.clone()), has_lines);
        let pattern = |input: &FnArg| match input {
            FnArg::Typed(typed) => (*typed.pat).clone(),
            FnArg::Receiver(receiver) => {
                let (mutability, name) =
                    (receiver.mutability, Ident::new("__self", receiver.self_token.span));
                parse_quote!(#mutability #name)
            }
        };
        let mut patterns: Vec<Pat> = self.signature.inputs.iter().map(pattern).collect();
        let (parameters, tree) = body.function(&mut patterns, |body| body.block(&mut block))?;
        let (slots, result) = (
            (0..types.len()).map(|index| hidden("parameter", index)).collect::<Vec<_>>(),
            self.result(),
        );
        let shadow =
            quote!(let _ = || -> #result { loop {} #(let #patterns = #slots.get();)* #block };);
        let description = body.finish(
            (&name.unraw().to_string(), name.span()),
            &parameters,
            tree,
            shadow,
            &slots,
        );
        Ok(quote!({ #(let #slots = #types;)* #description }))
    }

    fn check(&self) -> Result<()> {
        let Signature { asyncness, safety, inputs, output, .. } = self.signature;
        let block = self.block;
        if let Some(span) = find(quote!(#inputs #output #block), "dyn") {
            return Err(Error::new(span, NO_DYN));
        }
        match (asyncness, safety) {
            (Some(word), _) => {
                Err(Error::new(word.span, "a device cannot run an `async` function"))
            }
            (_, Safety::Unsafe(word)) => {
                Err(Error::new(word.span, "a device runs no `unsafe` code"))
            }
            _ => self.check_result(),
        }
    }

    fn check_result(&self) -> Result<()> {
        let message =
            "a function for a device must name the type that it returns, and that cannot be `!`";
        match &self.signature.output {
            ReturnType::Type(_, ty)
                if matches!(**ty, Type::Never(_))
                    || find(ty.to_token_stream(), "impl").is_some() =>
            {
                Err(Error::new_spanned(ty, message))
            }
            _ => Ok(()),
        }
    }
}

/// The first identifier in `tokens`.
pub(crate) fn first_name(tokens: TokenStream) -> Option<Ident> {
    tokens.into_iter().find_map(|token| match token {
        TokenTree::Ident(name) => Some(name),
        TokenTree::Group(group) => first_name(group.stream()),
        _ => None,
    })
}
