//! `#[function]` on a function, an `impl` or a `trait`.
//!
//! A function's twin belongs to a struct of its name, so that one `use` brings both. A method has one
//! twin for paths, and another for method calls that forwards to it.

use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{
    Error, FnArg, GenericParam, Generics, ImplItem, Item, ItemFn, ItemImpl, ItemTrait, Path,
    ReceiverKind, Result, Signature, TraitItem, TypeParamBound, parse_quote, parse2,
};

use crate::body::Owner;
use crate::operators;
use crate::twin::{Function, Mode, arguments, inherited, method_name, path_name, quiet, support};

/// A function that is used only on the device is not unused.
pub(crate) fn may_be_unused() -> TokenStream {
    quote!(#[allow(dead_code)])
}

pub(crate) fn expand(item: TokenStream, mode: Mode) -> Result<TokenStream> {
    match parse2(item)? {
        Item::Fn(function) => {
            let (twin, unused) = (
                free_function(&function, mode, quote!(#[doc(hidden)]), |_| TokenStream::new()),
                may_be_unused(),
            );
            Ok(if mode == Mode::User { quote!(#unused #function #twin) } else { twin })
        }
        Item::Impl(block) => implementation(block, mode),
        Item::Trait(definition) => Ok(trait_definition(definition, mode)),
        _ => Err(Error::new(
            Span::call_site(),
            "`#[volten::function]` goes on a function, an `impl` or a `trait`; types and constants need no mark",
        )),
    }
}

/// The struct of a function's name, with the twin and with `more` items. `more` is given the twin's bounds.
pub(crate) fn free_function(
    item: &ItemFn,
    mode: Mode,
    documentation: TokenStream,
    more: impl FnOnce(&Generics) -> TokenStream,
) -> TokenStream {
    let ItemFn { attrs, vis, sig, block, .. } = item;
    let function = Function {
        attributes: attrs,
        signature: sig,
        block: Some(block),
        owner: Owner::Free,
        mode,
    };
    let (mut signature, names) = function.signature(format_ident!("on_device"));
    // The struct takes the types and the constants, so that `name::<T>::call` reads as `name::<T>` does.
    let (mut outer, mut unused) = (Vec::new(), Vec::new());
    for parameter in std::mem::take(&mut signature.generics.params) {
        match parameter {
            GenericParam::Lifetime(_) => signature.generics.params.push(parameter),
            GenericParam::Const(_) => outer.push(parameter.into_token_stream()),
            GenericParam::Type(ty) => {
                let is_maybe = |it: &&TypeParamBound| matches!(it, TypeParamBound::Trait(it) if it.maybe.is_some());
                let (name, (maybe, bounds)) =
                    (&ty.ident, ty.bounds.iter().partition::<Vec<_>, _>(is_maybe));
                outer.push(quote!(#name: #(#maybe)*));
                unused.push(quote!(::core::marker::PhantomData<#name>));
                signature
                    .generics
                    .make_where_clause()
                    .predicates
                    .push(parse_quote!(#name: #(#bounds)+*));
            }
        }
    }
    let (name, arguments, quiet, inherited) =
        (&sig.ident, arguments(&sig.generics), quiet(), inherited(attrs));
    let (attributes, block, more) =
        (function.attributes(), function.block(&names), more(&signature.generics));
    quote! {
        #documentation #quiet #inherited
        #vis struct #name<#(#outer),*> { types: (#(#unused,)*) }

        #quiet #inherited
        impl<#(#outer),*> #name<#(#arguments),*> {
            #attributes #vis #signature #block
            #more
        }
    }
}

/// The twin for method calls, if the function has a receiver. `owner` is the path to the other twin.
fn forwarder(function: &Function<'_>, owner: &TokenStream) -> Option<(Signature, TokenStream)> {
    function.signature.receiver()?;
    let (mut signature, mut names) = function.signature(method_name(&function.signature.ident));
    // volten's twins of a number's methods must win over a trait's, as the methods themselves do, and
    // method lookup tries a mutable borrow last.
    if let (Owner::Trait, Mode::User, Some(FnArg::Receiver(receiver))) =
        (&function.owner, function.mode, signature.inputs.first_mut())
        && matches!(receiver.kind, ReceiverKind::Value)
    {
        let support = support();
        receiver.kind = ReceiverKind::Reference(Default::default(), None, Some(Default::default()));
        names[0] = quote!(#support::never::<Self>());
    }
    let (target, arguments) =
        (path_name(&function.signature.ident), arguments(&function.signature.generics));
    Some((signature, quote!({ #owner::#target::<#(#arguments),*>(#(#names),*) })))
}

/// What each `impl` of a marked trait must have, so that none keeps the twin of a method that it replaces.
fn marker() -> TokenStream {
    let quiet = quiet();
    quote!(#[doc(hidden)] #quiet fn mark_this_impl_with_volten_function())
}

fn trait_definition(mut item: ItemTrait, mode: Mode) -> TokenStream {
    let (name, (_, arguments, _), mut twins) =
        (&item.ident, item.generics.split_for_impl(), TokenStream::new());
    let owner = quote!(<Self as #name #arguments>);
    for method in &item.items {
        let TraitItem::Fn(method) = method else { continue };
        let block = method.default.as_ref();
        let function = Function {
            attributes: &method.attrs,
            signature: &method.sig,
            block,
            owner: Owner::Trait,
            mode,
        };
        let (signature, names) = function.signature(path_name(&method.sig.ident));
        let own = (signature, if block.is_some() { function.block(&names) } else { quote!(;) });
        for (mut signature, block) in [own].into_iter().chain(forwarder(&function, &owner)) {
            if mode == Mode::User {
                // The CPU can still use the trait through `dyn`.
                signature
                    .generics
                    .make_where_clause()
                    .predicates
                    .push(parse_quote!(Self: ::core::marker::Sized));
            }
            let attributes = function.attributes();
            twins.extend(quote!(#attributes #signature #block));
        }
    }
    if mode == Mode::Library {
        item.items.retain(|it| !matches!(it, TraitItem::Fn(_)));
    } else {
        let marker = marker();
        twins.extend(quote!(#marker where Self: ::core::marker::Sized;));
        operators::extend_generics(&mut item.generics);
        operators::extend_bounds(&mut item.supertraits, &quote!(Self));
        for member in &mut item.items {
            if let TraitItem::Type(ty) = member {
                let name = &ty.ident;
                operators::extend_bounds(&mut ty.bounds, &quote!(Self::#name));
            }
        }
    }
    item.items.push(TraitItem::Verbatim(twins));
    let unused = may_be_unused();
    quote!(#unused #item)
}

fn implementation(mut item: ItemImpl, mode: Mode) -> Result<TokenStream> {
    let mut generics = item.generics.clone();
    if mode == Mode::User {
        operators::extend_generics(&mut generics);
    }
    let (own, path) = (&item.self_ty, item.trait_.as_ref().map(|it| &it.0));
    let methods =
        item.items.iter().filter_map(|it| if let ImplItem::Fn(it) = it { Some(it) } else { None });
    let owner = if path.is_some() {
        Owner::TraitImpl(own.to_token_stream().to_string())
    } else {
        Owner::Inherent
    };
    let functions = methods.map(|it| {
        (
            Function {
                attributes: &it.attrs,
                signature: &it.sig,
                block: Some(&it.block),
                owner: owner.clone(),
                mode,
            },
            &it.vis,
        )
    });
    let operator = path.and_then(|path| Some((path, operators::counterpart(path, own)?)));
    let mut twins = TokenStream::new();
    for (function, vis) in functions {
        if let Some((path, _)) = operator {
            twins.extend(operator_twin(&function, path)?);
            continue;
        }
        let (signature, names) = function.signature(path_name(&function.signature.ident));
        let (attributes, forwarder) =
            (function.attributes(), path.is_none().then(|| forwarder(&function, &quote!(Self))));
        for (signature, block) in
            [(signature, function.block(&names))].into_iter().chain(forwarder.flatten())
        {
            twins.extend(quote!(#attributes #vis #signature #block));
        }
    }

    let ((parameters, _, bounds), quiet, inherited) =
        (generics.split_for_impl(), quiet(), inherited(&item.attrs));
    let apart = match (path, &operator) {
        (None, _) => quote!(#quiet #inherited impl #parameters #own #bounds { #twins }),
        (_, Some((_, operator))) => {
            quote!(#quiet #inherited impl #parameters #operator for #own #bounds { #twins })
        }
        (Some(_), None) => {
            let marker = marker();
            if mode == Mode::User {
                twins.extend(quote!(#marker {}));
            } else {
                item.items.retain(|it| !matches!(it, ImplItem::Fn(_)));
            }
            item.items.push(ImplItem::Verbatim(twins));
            return Ok(ItemImpl { generics, ..item }.into_token_stream());
        }
    };
    let unused = may_be_unused();
    Ok(if mode == Mode::User { quote!(#unused #item #apart) } else { apart })
}

/// The method of `Operator`, for the one method of an `impl` of the trait `path`.
fn operator_twin(function: &Function<'_>, path: &Path) -> Result<TokenStream> {
    let (name, support) = (&function.signature.ident, support());
    if ["ne", "lt", "le", "gt", "ge"].iter().any(|it| name == it) {
        return Err(Error::new(
            name.span(),
            "a device derives this from `eq` or `partial_cmp`; leave it out",
        ));
    }
    let slot = |input: &FnArg| {
        let ty = match input {
            FnArg::Typed(typed) => typed.ty.to_token_stream(),
            FnArg::Receiver(receiver) => match &receiver.kind {
                ReceiverKind::Reference(_, _, mutability) => quote!(&#mutability Self),
                _ => quote!(Self),
            },
        };
        quote!(#support::Slot::<#ty>::new())
    };
    let definition = function.definition(function.signature.inputs.iter().map(slot).collect());
    // `IndexMut` has the `Output` of `Index`.
    let mut path = path.clone();
    if let Some(last) = path.segments.last_mut().filter(|last| last.ident == "IndexMut") {
        let arguments = last.arguments.clone();
        path = parse_quote!(::core::ops::Index #arguments);
    }
    let (attributes, definition) = (function.attributes(), qualify_output(definition, &path));
    Ok(
        quote!(#attributes fn operation() -> #support::Operation { #support::operation(#definition) }),
    )
}

/// Spells `Self::Output` so that it means the same in an `impl` of another trait, and can still start
/// a struct expression.
fn qualify_output(tokens: TokenStream, path: &Path) -> TokenStream {
    let (tokens, support) = (tokens.into_iter().collect::<Vec<_>>(), support());
    let (mut rest, mut qualified) = (&tokens[..], TokenStream::new());
    while let [first, later @ ..] = rest {
        rest = later;
        qualified.extend(match (first, later) {
            (
                TokenTree::Ident(own),
                [TokenTree::Punct(_), _, TokenTree::Ident(name), later @ ..],
            ) if own == "Self" && name == "Output" => {
                rest = later;
                quote!(#support::Same::<<Self as #path>::Output>)
            }
            (TokenTree::Group(group), _) => {
                let mut copy = Group::new(group.delimiter(), qualify_output(group.stream(), path));
                copy.set_span(group.span());
                copy.into_token_stream()
            }
            _ => first.to_token_stream(),
        });
    }
    qualified
}
