//! The standard library's macros, which reach an attribute unexpanded.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Expr, Macro, Result, Token, parse2};

use super::calls::NO_ALLOCATION;
use super::format::Format;
use super::names::last_name;
use super::{Body, refuse};
use crate::twin::Mode;

/// Splits off this many expressions, and returns them with the tokens after their commas.
fn split<const N: usize>(call: &Macro) -> Result<(Vec<Expr>, TokenStream)> {
    call.parse_body_with(|input: ParseStream<'_>| {
        let one = |_| Ok((input.parse()?, input.parse::<Option<Token![,]>>()?).0);
        Ok(((0..N).map(one).collect::<Result<_>>()?, input.parse()?))
    })
}

impl Body {
    /// The shadow and the tree of a macro's call.
    pub(super) fn macro_call(&mut self, call: &Macro) -> Result<(TokenStream, TokenStream)> {
        let (name, span) = (last_name(&call.path).to_string(), last_name(&call.path).span());
        let (shadow, tree) = match name.strip_prefix("debug_").unwrap_or(&name) {
            "println" | "eprintln" | "print" | "eprint" => {
                let (shadow, message) = self.message(Format::parse(call.tokens.clone())?)?;
                (quote!(({ #shadow })), quote!(E::Print(#message)))
            }
            "panic" | "unreachable" | "todo" | "unimplemented" => {
                let start = match &*name {
                    "panic" if call.tokens.is_empty() => "explicit panic",
                    "panic" => "",
                    "unreachable" => "internal error: entered unreachable code",
                    "todo" => "not yet implemented",
                    _ => "not implemented",
                };
                let (shadow, message) =
                    self.message(Format::parse(call.tokens.clone())?.after(start))?;
                (quote!(({ #shadow loop {} })), quote!(E::Panic(#message)))
            }
            "assert" => {
                let (mut condition, rest) = split::<1>(call)?;
                let source = condition[0].to_token_stream();
                let start = if rest.is_empty() {
                    format!("assertion failed: {}", text_of(source))
                } else {
                    String::new()
                };
                self.assertion(&mut condition[0], Format::parse(rest)?.after(&start))?
            }
            kind @ ("assert_eq" | "assert_ne") => {
                return self.comparison(call, kind == "assert_eq", span);
            }
            "matches" => {
                let (value, rest) = split::<1>(call)?;
                let mut rest: Vec<_> = rest.into_iter().collect();
                rest.pop_if(|last| last.to_string() == ",");
                let mut expr = parse2(
                    quote_spanned!(span=> (match (#(#value)*) { #(#rest)* => true, _ => false })),
                )?;
                let tree = self.expr(&mut expr)?;
                return Ok((expr.into_token_stream(), tree));
            }
            "cfg" => return Ok(self.on_host(call, span)),
            "intrinsic" if self.mode == Mode::Library => return self.intrinsic(call, span),
            "on_host" if self.mode == Mode::Library => return Ok(self.on_host(&call.tokens, span)),
            "vec" | "format" => return refuse(call, NO_ALLOCATION),
            _ => {
                let message = format!(
                    "a device cannot run `{name}!`, since an attribute sees it unexpanded; only `println!`, \
                     `assert!`, `panic!`, `matches!` and their like work here"
                );
                return refuse(call, &message);
            }
        };
        Ok((shadow, self.at(span, tree)))
    }

    fn assertion(
        &mut self,
        condition: &mut Expr,
        format: Format,
    ) -> Result<(TokenStream, TokenStream)> {
        let (tree, (shadow, message)) = (self.expr(condition)?, self.message(format)?);
        Ok((quote!(({ let _: bool = #condition; #shadow })), quote!(E::Assert(&#tree, #message))))
    }

    /// `assert_eq!` and `assert_ne!`.
    fn comparison(
        &mut self,
        call: &Macro,
        wants_equal: bool,
        span: Span,
    ) -> Result<(TokenStream, TokenStream)> {
        let ((sides, rest), op) = (
            split::<2>(call)?,
            if wants_equal { quote_spanned!(span=> ==) } else { quote_spanned!(span=> !=) },
        );
        let [left, right] = ["__left", "__right"].map(|it| Ident::new(it, Span::mixed_site()));
        let mut operands: syn::Block =
            parse2(quote_spanned!(span=> { let (#left, #right) = (#(&(#sides)),*); }))?;
        let format =
            if rest.is_empty() { quote!("left: {:?}, right: {:?}", #left, #right) } else { rest };
        let format = Format::parse(format)?.after(&format!("assertion `left {op} right` failed"));
        self.scoped(|this| {
            let Some(syn::Stmt::Local(local)) = operands.stmts.first_mut() else {
                return refuse(call, "expected two values");
            };
            let binding = this.local(local)?;
            let (shadow, tree) =
                this.assertion(&mut parse2(quote_spanned!(span=> *#left #op *#right))?, format)?;
            Ok((quote!(({ #local #shadow })), this.at(span, quote!(E::Block(&[#binding], &#tree)))))
        })
    }

    /// A statement for the shadow, and the tree of a `Message`.
    fn message(&mut self, mut format: Format) -> Result<(TokenStream, TokenStream)> {
        let (values, pieces) = (self.exprs(&mut format.values)?, format.pieces());
        Ok((format.check(), quote!((&[#(#values),*], #pieces))))
    }

    /// `intrinsic!(Name, arguments..)`, which has whatever type is expected of it.
    fn intrinsic(&mut self, call: &Macro, span: Span) -> Result<(TokenStream, TokenStream)> {
        let mut all =
            call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)?.into_iter();
        let name = match all.next() {
            Some(Expr::Call(syn::ExprCall { func, args, .. })) => quote!(#func(S::#args)),
            other => other.into_token_stream(),
        };
        let mut arguments: Vec<_> = all.collect();
        let (trees, mut shadow) =
            (self.exprs(&mut arguments)?, Expr::Verbatim(quote!(__volten::any((#(#arguments,)*)))));
        let site = self.typed(&mut shadow, span);
        Ok((
            shadow.into_token_stream(),
            quote!(E::Intrinsic(S::Intrinsic::#name, &[#(#trees),*], #site)),
        ))
    }
}

/// Tokens as the user wrote them.
fn text_of(tokens: TokenStream) -> String {
    let text = |token: proc_macro2::TokenTree| {
        let span = token.span().unwrap();
        (
            span.source_text().unwrap_or_else(|| token.to_string()),
            (span.line(), span.column()),
            (span.end().line(), span.end().column()),
        )
    };
    let (mut whole, mut last) = (String::new(), None);
    for (text, start, end) in tokens.into_iter().map(text) {
        whole.extend([if last.is_some_and(|it| it != start) { " " } else { "" }, &text]);
        last = Some(end);
    }
    whole
}
