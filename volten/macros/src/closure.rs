//! `closure!`. It expands to a bare closure, since only then does rustc give its parameters the types
//! that the call expects. That closure passes on what the user's has captured, and describes it if asked.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Expr, ExprClosure, Pat, Result, parse2};

use crate::body::{Body, Capture, Owner};
use crate::twin::{Mode, find, hidden, quiet, support};

pub(crate) fn expand(input: TokenStream) -> Result<TokenStream> {
    if let Some(span) = find(input.clone(), "dyn") {
        return Err(Error::new(span, crate::twin::NO_DYN));
    }
    let expr = crate::body::ungrouped(parse2(input)?);
    let Expr::Closure(ExprClosure {
        capture,
        inputs,
        inputs_begin,
        output,
        body: mut value,
        asyncness: None,
        ..
    }) = expr
    else {
        return Err(Error::new_spanned(expr, "expected a closure, such as `|x| x * 2.0`"));
    };
    let split = |input| match input {
        Pat::Type(typed) => (*typed.pat, *typed.ty),
        other => (other, syn::Type::Verbatim(quote!(_))),
    };
    let (mut patterns, types): (Vec<_>, Vec<_>) = inputs.into_iter().map(split).unzip();
    let mut body = Body::new(Mode::User, Owner::Closure, None, true);
    let (mut parameters, tree) =
        body.function(&mut patterns, |body| body.statement_like(&mut value))?;

    let captures = std::mem::take(&mut body.captures);
    parameters.splice(..0, captures.iter().map(Capture::pattern));
    let ([arguments, call, result], support) =
        (["arguments", "call", "result"].map(|it| Ident::new(it, Span::mixed_site())), support());
    let slots: Vec<_> = (0..captures.len()).map(|index| hidden("captured", index)).collect();
    let variables = captures.iter().map(|it| &it.variable);
    let passes = captures.iter().map(|Capture { name, expr, .. }| {
        quote_spanned!(expr.span()=> ::volten::__private::rust::capture(#call, #name, (&#expr).captured_by_closure()))
    });
    let head = quote_spanned!(inputs_begin.span=> |(#(#patterns,)*): (#(#types,)*)|);
    let shadow = quote!(#support::tie(#arguments, #result, #head #output { loop {} #(let #variables = #slots.get();)* #value }););
    let (description, quiet) =
        (body.finish(("closure", inputs_begin.span), &parameters, tree, shadow, &[]), quiet());
    Ok(quote! {
        #capture |#arguments: #support::Slot<_>, #call: &mut _| {
            #quiet
            let #result = {
                use #support::captures::lookup::*;
                #(let #slots = #passes;)*
                let #result = #support::Slot::new();
                #support::describe(#call, #description);
                #support::tagged(#result, || ())
            };
            #result
        }
    })
}
