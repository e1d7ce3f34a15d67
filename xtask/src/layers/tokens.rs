//! Rust source as tokens that slice patterns can match.

use proc_macro2::{Delimiter, LexError, Spacing, TokenStream, TokenTree};

/// A word, a sign, `::`, a literal, or a group, whose text is its opening bracket.
pub(super) struct Token {
    pub text: String,
    pub line: usize,
    pub is_word: bool,
    pub inner: Vec<Token>,
}

/// Comments are dropped, and doc comments become attributes that hold a literal.
pub(super) fn lex(text: &str) -> Result<Vec<Token>, LexError> {
    text.parse().map(convert)
}

fn convert(stream: TokenStream) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut trees = stream.into_iter().peekable();
    while let Some(tree) = trees.next() {
        let is_colon = |tree: &TokenTree| matches!(tree, TokenTree::Punct(p) if p.as_char() == ':');
        let (text, inner) = match &tree {
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                ("{".to_owned(), convert(group.stream()))
            }
            TokenTree::Group(group) if group.delimiter() == Delimiter::Bracket => {
                ("[".to_owned(), convert(group.stream()))
            }
            TokenTree::Group(group) => ("(".to_owned(), convert(group.stream())),
            TokenTree::Punct(sign)
                if sign.spacing() == Spacing::Joint
                    && is_colon(&tree)
                    && trees.next_if(is_colon).is_some() =>
            {
                ("::".to_owned(), Vec::new())
            }
            other => (other.to_string(), Vec::new()),
        };
        let is_word = matches!(tree, TokenTree::Ident(_));
        tokens.push(Token { text, line: tree.span().start().line, is_word, inner });
    }
    tokens
}

/// The texts of the first tokens, and `""` for each that is missing.
pub(super) fn peek<const N: usize>(tokens: &[Token]) -> [&str; N] {
    std::array::from_fn(|index| tokens.get(index).map_or("", |token| &token.text))
}
