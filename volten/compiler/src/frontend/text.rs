//! Source text in the one form that the compilers see, and errors that point into it.
//!
//! A [`Text`] has no byte-order mark and ends its lines with `\n` alone. Its lines and columns are
//! those that an editor shows for the original.

use std::borrow::Cow;
use std::iter::repeat_n;

use super::Syntax;
use crate::error::{Error, Result};

/// Longer lines are generated, and would bury the message that quotes them.
const MAX_QUOTED_BYTES: usize = 1000;

/// One file or string of source.
#[derive(Clone, Debug)]
pub(crate) struct Text {
    /// What errors call it.
    pub name: String,
    pub body: String,
    /// The body with a space for each byte of each comment, so that offsets are the same in both.
    pub code: String,
    /// Where a block comment starts that never ends.
    open_comment: Option<usize>,
}

impl Text {
    pub(crate) fn new(syntax: Syntax, name: &str, source: &str) -> Self {
        let body = source.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        let (code, open_comment) = blank_comments(syntax, &body);
        Self { name: name.to_owned(), body, code, open_comment }
    }

    /// Refuses what no compiler may see.
    pub(crate) fn check(&self) -> Result<()> {
        match (self.body.find('\0'), self.open_comment) {
            (Some(at), _) => Err(self.error_at(at, "the source has a NUL byte; save it as UTF-8")),
            (_, Some(at)) => Err(self.error_at(at, "this comment never ends; close it with `*/`")),
            _ => Ok(()),
        }
    }

    /// Each line of the code, without its end, and the offset at which it starts.
    pub(super) fn lines(&self) -> impl Iterator<Item = (usize, &str)> {
        self.code.split('\n').map(|line| (self.offset_of(line), line))
    }

    pub(super) fn directives(&self) -> impl Iterator<Item = Directive<'_>> {
        self.lines().filter_map(|(_, line)| Directive::parse(line))
    }

    /// Where a slice of the code starts.
    pub(super) fn offset_of(&self, part: &str) -> usize {
        part.as_ptr().addr() - self.code.as_ptr().addr()
    }

    /// An error at a byte of the body.
    pub(crate) fn error_at(&self, offset: usize, message: impl Into<String>) -> Error {
        let before = (0..=offset.min(self.body.len())).rev().find_map(|at| self.body.get(..at));
        let before = before.unwrap_or_default();
        let start = before.rfind('\n').map_or(0, |at| at + 1);
        let line = self.body[start..].lines().next().filter(|line| line.len() <= MAX_QUOTED_BYTES);
        Error::Compile {
            file: self.name.clone(),
            line: before.matches('\n').count() as u32 + 1,
            column: before[start..].chars().count() as u32 + 1,
            message: message.into(),
            source_line: line.unwrap_or_default().replace('\0', " "),
        }
    }
}

/// An error that has no column, nor a line if `line` is 0.
pub(super) fn error_in(file: &str, line: u32, message: impl Into<String>) -> Error {
    let (file, message) = (file.to_owned(), message.into());
    Error::Compile { file, line, column: 0, message, source_line: String::new() }
}

/// The text of a file in UTF-8, in UTF-16, or in an 8-bit encoding, which is read as Latin-1.
pub(super) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        let units = bytes.as_chunks().0.iter().map(|&pair| unit(pair));
        char::decode_utf16(units).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
    };
    // Source starts in ASCII, so that its first bytes give UTF-16 away even with no mark.
    match bytes {
        [0xff, 0xfe, ..] | [1..128, 0, 1..128, 0, ..] => utf16(u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..128, 0, 1..128, ..] => utf16(u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, ..] => String::from_utf8_lossy(bytes),
        _ => str::from_utf8(bytes)
            .map_or_else(|_| bytes.iter().map(|&byte| char::from(byte)).collect(), Cow::Borrowed),
    }
}

/// Block comments nest in WGSL alone, and a backslash carries a line comment on in GLSL alone.
fn blank_comments(syntax: Syntax, source: &str) -> (String, Option<usize>) {
    let mut code = String::with_capacity(source.len());
    let (mut depth, mut opened, mut in_line, mut in_quotes) = (0usize, 0, false, false);
    let mut chars = source.chars().peekable();
    while let Some(c) = chars.next() {
        let active = !in_line && !in_quotes;
        match (c, chars.peek()) {
            ('\n', _) => {
                in_line &= syntax == Syntax::Glsl && source[..code.len()].ends_with('\\');
                in_quotes = false;
                code.push(c);
            }
            ('/', Some('*')) if active && (depth == 0 || syntax == Syntax::Wgsl) => {
                opened = if depth == 0 { code.len() } else { opened };
                depth += 1;
                chars.next();
                code.push_str("  ");
            }
            ('*', Some('/')) if depth > 0 => {
                depth -= 1;
                chars.next();
                code.push_str("  ");
            }
            ('/', Some('/')) if active && depth == 0 => {
                in_line = true;
                code.push(' ');
            }
            _ if in_line || depth > 0 => code.extend(repeat_n(' ', c.len_utf8())),
            ('\\', Some(&next @ ('"' | '\\' | '\n'))) if in_quotes => {
                chars.next();
                code.extend([c, next]);
            }
            _ => {
                in_quotes ^= c == '"';
                code.push(c);
            }
        }
    }
    (code, (depth > 0).then_some(opened))
}

/// A line such as `# define A 1`, as slices of it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Directive<'a> {
    /// From the `#` on.
    pub whole: &'a str,
    pub name: &'a str,
    pub rest: &'a str,
}

impl<'a> Directive<'a> {
    /// `line` must have its comments blank.
    pub(crate) fn parse(line: &'a str) -> Option<Self> {
        let whole = line.trim();
        let (name, rest) = split_word(whole.strip_prefix('#')?.trim_start());
        Some(Self { whole, name, rest: rest.trim_start() })
    }
}

/// Whether `c` can be part of a name.
pub(crate) fn is_word(c: char) -> bool {
    c == '_' || c.is_alphanumeric()
}

pub(crate) fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_numeric()) && text.chars().all(is_word)
}

/// The word at the start of `text`, which may be empty, and what follows it.
pub(crate) fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c| !is_word(c)).unwrap_or(text.len()))
}

/// The bytes of the string that `code` starts with, or 1 if that does not end on its line. A
/// backslash carries a line on.
pub(crate) fn string_len(code: &str) -> usize {
    let mut bytes = code.bytes().enumerate().skip(1);
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'"' => return at + 1,
            b'\\' => drop(bytes.next()),
            b'\n' => break,
            _ => {}
        }
    }
    1
}

/// What the inside of a string stands for.
pub(super) fn unescape(written: &str) -> String {
    let joined = written.replace("\\\n", "");
    let mut chars = joined.chars();
    let next = || match chars.next()? {
        '\\' => chars.next().map(|escaped| match escaped {
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            other => other,
        }),
        plain => Some(plain),
    };
    std::iter::from_fn(next).collect()
}

/// The names, numbers, strings and operators of code whose comments are blank, as slices of it.
pub(crate) fn tokens(mut code: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || take_token(&mut code))
}

#[inline(never)]
fn take_token<'a>(rest: &mut &'a str) -> Option<&'a str> {
    let code = rest.trim_start();
    let first = code.chars().next()?;
    let len = match code.as_bytes() {
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => number_len(code),
        [b'"', ..] => string_len(code),
        _ if is_word(first) => split_word(code).0.len(),
        [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] => 3,
        [a, b'=', ..] if b"+-*/%&|^<>=!".contains(a) => 2,
        [a, b, ..] if a == b && b"+-&|^<>:#".contains(a) => 2,
        _ => first.len_utf8(),
    };
    let token;
    (token, *rest) = code.split_at(len);
    Some(token)
}

fn number_len(code: &str) -> usize {
    let is_hex = code.starts_with("0x") || code.starts_with("0X");
    let exponent = if is_hex { ['p', 'P'] } else { ['e', 'E'] };
    let ends = |&(at, c): &(usize, char)| match c {
        '+' | '-' => !code[..at].ends_with(exponent),
        _ => c != '.' && !is_word(c),
    };
    code.char_indices().find(ends).map_or(code.len(), |(at, _)| at)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_follow_their_language() {
        let code = |syntax, source| Text::new(syntax, "t", source).code;
        assert_eq!(code(Syntax::Wgsl, "a/*/*é*/*/b"), "a          b");
        assert_eq!(code(Syntax::Glsl, "a/*/*é*/b"), "a        b");
        assert_eq!(code(Syntax::Wgsl, "//\\\na"), "   \na");
        assert_eq!(code(Syntax::Glsl, "//\\\na\nb"), "   \n \nb");
        assert_eq!(code(Syntax::Glsl, "\"a//b\" // /*\nc"), "\"a//b\"      \nc");
    }

    #[test]
    fn tokens_keep_numbers_and_operators_whole() {
        let found: Vec<_> = tokens("a.x<<=1.5e-3f+.5- 0xe+é_1>=b++").collect();
        let right = ["a", ".", "x", "<<=", "1.5e-3f", "+", ".5", "-", "0xe", "+", "é_1", ">=", "b"];
        assert_eq!(found, [&right[..], &["++"]].concat());
    }
}
