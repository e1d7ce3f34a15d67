//! An expression that `macro_rules!` has passed on is held together by invisible brackets, which rustc
//! ignores in what a procedural macro returns. `$sum * 2` would then multiply only the last term.

use proc_macro2::{Delimiter, Group, Spacing, TokenStream, TokenTree};
use syn::Expr;

/// `tokens`, with parentheses in place of the invisible brackets that matter.
pub(crate) fn made_visible(tokens: TokenStream) -> TokenStream {
    let (mut rest, mut visible) = (tokens.into_iter().peekable(), TokenStream::new());
    while let Some(mut token) = rest.next() {
        if let TokenTree::Group(old) = &token {
            let inside = made_visible(old.stream());
            let is_needed = old.delimiter() == Delimiter::None
                && match syn::parse2(inside.clone()) {
                    Ok(Expr::Binary(_) | Expr::Cast(_) | Expr::Range(_) | Expr::Closure(_)) => true,
                    Ok(Expr::Unary(_) | Expr::Reference(_)) => rest.peek().is_some_and(is_postfix),
                    _ => false,
                };
            let mut new = Group::new(
                if is_needed { Delimiter::Parenthesis } else { old.delimiter() },
                inside,
            );
            new.set_span(old.span());
            token = new.into();
        }
        visible.extend([token]);
    }
    visible
}

/// Whether it starts something that binds more tightly than `-` or `&`.
fn is_postfix(token: &TokenTree) -> bool {
    match token {
        TokenTree::Punct(it) => {
            it.as_char() == '?' || it.as_char() == '.' && it.spacing() == Spacing::Alone
        }
        TokenTree::Group(it) => {
            matches!(it.delimiter(), Delimiter::Parenthesis | Delimiter::Bracket)
        }
        _ => false,
    }
}
