//! One piece of the user's source: its tokens, and the edits that it gets on its way to a compiler.

use std::collections::BTreeMap;
use std::ops::{Deref, Range};

use crate::error::{Error, Result};
use crate::frontend::text::{self, is_word, split_word, string_len};

/// A word, a number, a string, one other character, or the line break that ends a preprocessor line.
#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub start: usize,
    pub end: usize,
    /// How many brackets enclose it. A bracket does not enclose itself.
    pub depth: usize,
    /// The index of the `#`, if it is in a preprocessor line.
    pub directive: Option<usize>,
}

/// The kernel's source or a helper. It derefs to the plain text.
#[derive(Debug)]
pub(super) struct Text {
    plain: text::Text,
    pub tokens: Vec<Token>,
    /// The end and the replacement of each edited range, by its start.
    pub edits: BTreeMap<usize, (usize, String)>,
}

impl Deref for Text {
    type Target = text::Text;

    fn deref(&self) -> &text::Text {
        &self.plain
    }
}

impl Text {
    /// The bytes in `dead`, which are in order, have no tokens.
    pub(super) fn new(plain: text::Text, dead: &[Range<usize>]) -> Result<Self> {
        plain.check()?;
        let mut text = Self { plain, tokens: Vec::new(), edits: BTreeMap::new() };
        text.split(dead);
        text.match_brackets()?;
        Ok(text)
    }

    /// The token at `index`, or nothing if there is none.
    #[inline(never)]
    pub(super) fn word(&self, index: usize) -> &str {
        self.tokens.get(index).map_or("", |token| &self.body[token.start..token.end])
    }

    /// The token that is `back` tokens before `index`.
    pub(super) fn before(&self, index: usize, back: usize) -> &str {
        index.checked_sub(back).map_or("", |index| self.word(index))
    }

    pub(super) fn words(&self) -> impl Iterator<Item = (usize, &str)> {
        (0..self.tokens.len()).map(|index| (index, self.word(index)))
    }

    /// The index of the first `word` from `index` on that is as deep in brackets as `index`.
    pub(super) fn next(&self, index: usize, word: &str) -> Option<usize> {
        let depth = self.tokens.get(index)?.depth;
        (index..self.tokens.len())
            .take_while(|&at| self.tokens[at].depth >= depth)
            .find(|&at| self.tokens[at].depth == depth && self.word(at) == word)
    }

    /// The fields in the chain of accesses that starts at `index`, and the index of its last token.
    pub(super) fn accesses(&self, mut index: usize) -> (Vec<&str>, usize) {
        let mut fields = Vec::new();
        loop {
            match self.word(index + 1) {
                "[" => index = self.next(index + 1, "]").unwrap_or(self.tokens.len()),
                "." => {
                    index += 2;
                    fields.push(self.word(index));
                }
                _ => return (fields, index),
            }
        }
    }

    /// Whether the first argument of an atomic function starts at `index`.
    pub(super) fn follows_atomic(&self, index: usize) -> bool {
        let function = self.before(index, 2).strip_prefix("atomic");
        self.before(index, 1) == "(" && function.is_some_and(|f| f.starts_with(char::is_uppercase))
    }

    /// The bytes of a range of tokens that is not empty.
    pub(super) fn span(&self, tokens: Range<usize>) -> Range<usize> {
        self.tokens[tokens.start].start..self.tokens[tokens.end - 1].end
    }

    pub(super) fn replace(&mut self, tokens: Range<usize>, with: impl Into<String>) {
        let span = self.span(tokens);
        self.edits.insert(span.start, (span.end, with.into()));
    }

    pub(super) fn error_at_token(&self, index: usize, message: impl Into<String>) -> Error {
        self.error_at(self.tokens.get(index).map_or(self.end(), |token| token.start), message)
    }

    /// Where the last token ends.
    pub(super) fn end(&self) -> usize {
        self.tokens.iter().rfind(|token| token.directive.is_none()).map_or(0, |token| token.end)
    }

    fn split(&mut self, dead: &[Range<usize>]) {
        let (mut at, mut directive, mut dead) = (0, None, dead.iter().peekable());
        while let Some(first) = self.code[at..].chars().next() {
            if let Some(skipped) = dead.next_if(|bytes| bytes.start <= at) {
                at = at.max(skipped.end);
                continue;
            }
            let rest = &self.code[at..];
            let (len, is_token) = match first {
                '\\' if rest.starts_with("\\\n") => (2, false),
                '\n' => (1, directive.is_some()),
                '"' => (string_len(rest), true),
                _ if is_word(first) => (split_word(rest).0.len(), true),
                _ => (first.len_utf8(), !first.is_whitespace()),
            };
            if first == '#' {
                directive.get_or_insert(self.tokens.len());
            }
            if is_token {
                self.tokens.push(Token { start: at, end: at + len, depth: 0, directive });
            }
            directive = directive.filter(|_| first != '\n');
            at += len;
        }
    }

    /// Sets the depths. An unmatched bracket is reported here, since a compiler would notice it
    /// only in the code that follows, unless the preprocessor may yet mend it.
    fn match_brackets(&mut self) -> Result<()> {
        let is_macro = |(at, word)| self.before(at, 1) == "#" && matches!(word, "define" | "else");
        let strict = !self.words().any(is_macro);
        let mut open = Vec::new();
        for index in 0..self.tokens.len() {
            let word = if self.tokens[index].directive.is_none() { self.word(index) } else { "" };
            if let Some(kind) = [")", "]", "}"].iter().position(|&close| close == word) {
                let opener = open.pop().map(|at| self.word(at));
                if strict && opener != Some(["(", "[", "{"][kind]) {
                    let message = match opener {
                        Some(opener) => format!("found `{word}` while a `{opener}` is open"),
                        None => format!("this `{word}` closes nothing"),
                    };
                    return Err(self.error_at_token(index, message));
                }
            }
            let opens = matches!(word, "(" | "[" | "{");
            self.tokens[index].depth = open.len();
            open.extend(opens.then_some(index));
        }
        match open.pop().filter(|_| strict) {
            Some(at) => {
                Err(self.error_at_token(at, format!("this `{}` is never closed", self.word(at))))
            }
            None => Ok(()),
        }
    }
}

pub(super) fn is_identifier(word: &str) -> bool {
    word.starts_with(|c: char| c == '_' || c.is_alphabetic())
}
