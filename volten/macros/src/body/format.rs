//! The arguments of `println!` and its like.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::parse::{ParseStream, Parser};
use syn::{Error, Expr, LitStr, Result, Token, parse_quote};

pub(super) struct Format {
    pub values: Vec<Expr>,
    /// Text, and then the index and the format of a value.
    pieces: Vec<(String, Option<(usize, String)>)>,
    span: Span,
}

impl Format {
    pub(super) fn parse(tokens: TokenStream) -> Result<Self> {
        let mut format = Self { values: Vec::new(), pieces: Vec::new(), span: Span::call_site() };
        if tokens.is_empty() {
            return Ok(format);
        }
        let mut names = Vec::new();
        let arguments = |input: ParseStream<'_>| {
            let text: LitStr = input.parse()?;
            while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
                let is_named =
                    input.peek(syn::Ident) && input.peek2(Token![=]) && !input.peek2(Token![==]);
                names.push(if is_named {
                    (input.parse::<Ident>()?.to_string(), input.parse::<Token![=]>()?).0
                } else {
                    String::new()
                });
                format.values.push(input.parse()?);
            }
            Ok(text)
        };
        let literal = arguments.parse2(tokens)?;
        let (whole, mut text, mut next) = (literal.value(), String::new(), 0..);
        let (mut rest, wrong) = (&*whole, |message| Error::new(literal.span(), message));
        while let Some(at) = rest.find(['{', '}']) {
            let (brace, after) = rest[at..].split_at(1);
            text += &rest[..at];
            if let Some(after) = after.strip_prefix(brace) {
                (text, rest) = (text + brace, after);
                continue;
            }
            let (inside, after) = after
                .split_once('}')
                .filter(|_| brace == "{")
                .ok_or_else(|| wrong("this format has a lone brace"))?;
            let (name, spec) = inside
                .split_once(':')
                .map_or((inside.trim(), ""), |(name, spec)| (name.trim(), spec));
            if spec.ends_with('p')
                || spec.contains(".*")
                || spec.chars().skip(1).any(|it| it == '$')
            {
                return Err(wrong(
                    "on a device a format's width and precision are numbers, and there is no `{:p}`",
                ));
            }
            let given = if name.is_empty() {
                next.next()
            } else {
                name.parse().ok().or_else(|| names.iter().position(|it| it == name))
            };
            let index = match given {
                Some(index) if index < names.len() => index,
                Some(_) => return Err(wrong("this format has more `{}` than values")),
                None => {
                    let mut variable = syn::parse_str::<Ident>(name)
                        .or_else(|_| syn::parse_str(&format!("r#{name}")))
                        .map_err(|_| wrong("this format names no variable"))?;
                    variable.set_span(literal.span());
                    format.values.push(parse_quote!(#variable));
                    format.values.len() - 1
                }
            };
            format.pieces.push((std::mem::take(&mut text), Some((index, spec.to_owned()))));
            rest = after;
        }
        format.pieces.push((text + rest, None));
        Ok(Self { span: literal.span(), ..format })
    }

    /// The same message after `start`, and after a colon if there are both.
    pub(super) fn after(mut self, start: &str) -> Self {
        let colon = if self.pieces.is_empty() || start.is_empty() { "" } else { ": " };
        self.pieces.insert(0, (format!("{start}{colon}"), None));
        self
    }

    /// The pieces of a `Message`.
    pub(super) fn pieces(&self) -> TokenStream {
        let pieces = self.pieces.iter().map(|(text, value)| match value {
            Some((index, spec)) => quote!((#text, Some((#index, #spec)))),
            None => quote!((#text, None)),
        });
        quote!(&[#(#pieces),*])
    }

    /// A statement that has rustc check each value against its format.
    pub(super) fn check(&self) -> TokenStream {
        let formats = self
            .pieces
            .iter()
            .filter_map(|piece| piece.1.as_ref())
            .map(|(index, spec)| format!("{{{index}:{spec}}}"));
        let (text, values) = (LitStr::new(&formats.collect::<String>(), self.span), &self.values);
        quote!(let _ = ::core::format_args!(#text, #(#values),*);)
    }
}
