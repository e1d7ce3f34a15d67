//! Source text in the one form that the compilers see, and errors that point into it.
//!
//! A [`Text`] has no byte-order mark and no NUL, ends its lines with `\n` alone, and is within
//! [`MAX_SOURCE_BYTES`]. Its lines and columns are those that an editor shows for the original.

use crate::{Error, Result};

/// The most source that one kernel may have, with its includes and WGSL defines expanded.
pub(crate) const MAX_SOURCE_BYTES: usize = 4 << 20;

/// Longer lines are generated, and would bury the message that quotes them.
const MAX_QUOTED_BYTES: usize = 1000;

/// One file or string of source.
#[derive(Clone, Debug)]
pub(super) struct Text {
    /// What errors call it.
    pub name: String,
    pub body: String,
}

impl Text {
    pub(super) fn new(name: &str, source: &str) -> Result<Self> {
        check_size(name, source.len())?;
        let body = source.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        let text = Self { name: name.to_owned(), body };
        match text.body.find('\0') {
            Some(at) => Err(text.error_at(at, "the source has a NUL byte; save it as UTF-8 text")),
            None => Ok(text),
        }
    }

    /// An error at a byte of the body.
    pub(super) fn error_at(&self, offset: usize, message: impl Into<String>) -> Error {
        let before = (0..=offset.min(self.body.len())).rev().find_map(|at| self.body.get(..at));
        let before = before.unwrap_or_default();
        let start = before.rfind('\n').map_or(0, |at| at + 1);
        let line = before.matches('\n').count() + 1;
        self.error_in(line as u32, before[start..].chars().count() as u32 + 1, message)
    }

    /// An error at a line and a column, both from 1, or 0 if unknown.
    pub(super) fn error_in(&self, line: u32, column: u32, message: impl Into<String>) -> Error {
        let quoted = self.line(line).filter(|line| line.len() <= MAX_QUOTED_BYTES);
        Error::Compile {
            file: self.name.clone(),
            line,
            column,
            message: message.into(),
            source_line: quoted.unwrap_or_default().to_owned(),
        }
    }

    /// A line by its number, from 1.
    pub(super) fn line(&self, number: u32) -> Option<&str> {
        self.body.split('\n').nth((number as usize).checked_sub(1)?)
    }
}

pub(super) fn check_size(name: &str, bytes: usize) -> Result<()> {
    if bytes <= MAX_SOURCE_BYTES {
        return Ok(());
    }
    Err(Error::Limit {
        what: format!("the size in bytes of the source of `{name}`"),
        limit: "max_source_bytes",
        needed: bytes as u64,
        allowed: MAX_SOURCE_BYTES as u64,
        advice: "pass large tables in a buffer, and guard files that are included many times",
    })
}

/// `source` with a space for each byte of each comment, so that offsets stay as they are.
/// Block comments `nest` in WGSL, and do not in GLSL.
pub(super) fn blank_comments(source: &str, nest: bool) -> String {
    let mut code = String::with_capacity(source.len());
    let (mut depth, mut in_line, mut in_quotes) = (0usize, false, false);
    let mut chars = source.chars().peekable();
    while let Some(c) = chars.next() {
        let active = !in_line && !in_quotes;
        match (c, chars.peek()) {
            ('\n', _) => {
                (in_line, in_quotes) = (false, false);
                code.push(c);
            }
            ('/', Some('*')) if active && (nest || depth == 0) => {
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
            _ if in_line || depth > 0 => code.extend(std::iter::repeat_n(' ', c.len_utf8())),
            _ => {
                in_quotes ^= c == '"';
                code.push(c);
            }
        }
    }
    code
}

/// Whether `c` can be part of a name or a number.
pub(super) fn is_word(c: char) -> bool {
    c == '_' || c.is_alphanumeric()
}

/// The name and the rest of a line such as `# define A 1`, whose comments are blank.
pub(super) fn directive(line: &str) -> Option<(&str, &str)> {
    let (name, rest) = split_word(line.trim_start().strip_prefix('#')?.trim_start());
    Some((name, rest.trim()))
}

/// The word at the start of `text`, which may be empty, and what follows it.
pub(super) fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c| !is_word(c)).unwrap_or(text.len()))
}
