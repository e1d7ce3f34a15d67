//! From glslang's log to an error with a file, a line and a column.
//!
//! glslang reports only lines. So the source is compiled once more with each token of the faulty
//! line on a line of its own, and the line that it then names is the token.

use super::{LABEL, has_directive};
use crate::error::Error;
use crate::frontend::sources::Sources;
use crate::frontend::text::{Directive, Text, error_in, tokens};

/// The first error in a log.
pub(super) struct Fault {
    file: String,
    /// From 1, or 0 for none.
    line: usize,
    /// The token that glslang quotes, if any.
    token: String,
    message: String,
}

/// A unit with one of its lines spread over many.
pub(super) struct Spread {
    pub unit: usize,
    pub body: String,
}

impl Fault {
    /// Reads `file:line: error: 'token' : message`, of which all but the message may be absent.
    pub(super) fn parse(log: &str) -> Self {
        let is_error = |line: &&str| line.contains(": error: ");
        let lines = log.lines().filter(|line| is_error(line) || !line.contains(": warning: "));
        let mut lines = lines.skip_while(|line| !is_error(line));
        let first = lines.next().and_then(|line| line.split_once(": error: "));
        let (place, message) = first.unwrap_or(("", log));
        let numbered = place.rsplit_once(':').and_then(|(f, line)| Some((f, line.parse().ok()?)));
        let (file, line) = numbered.unwrap_or((place, 0));
        let quoted = message.strip_prefix('\'').and_then(|rest| rest.split_once("' :"));
        let (token, rest) = quoted.unwrap_or(("", message));
        let mut message = rest.split_whitespace().collect::<Vec<_>>().join(" ");
        if !token.is_empty() {
            message = format!("`{token}`: {message}");
        } else if message.starts_with("' (followed by invalid") {
            // glslang quotes one byte of a longer character.
            "GLSL has only ASCII outside its comments".clone_into(&mut message);
        } else if let Some((_, subject)) = lines.next().and_then(|line| line.split_once(":  ")) {
            // The linker names its subject on the next line.
            message = format!("{message} {}", subject.trim().trim_end_matches('('));
        }
        Self { file: file.to_owned(), line, token: token.to_owned(), message }
    }

    /// Words a refused `#include` as volten does.
    pub(super) fn of_include(self, message: String) -> Self {
        Self { message, ..self }
    }

    /// `retry` compiles the source again with a line spread, and returns the fault that comes.
    pub(super) fn explain(
        self,
        sources: &Sources,
        retry: impl FnOnce(&Spread) -> Option<Self>,
    ) -> Error {
        let unit = self.file.strip_prefix(LABEL).and_then(|index| index.parse::<usize>().ok());
        let Some((unit, text)) = unit.and_then(|i| Some((i, &sources.units.get(i)?.text))) else {
            // A `#line` has named another file.
            let file = if self.line == 0 { &sources.units[0].text.name } else { &self.file };
            return error_in(file, self.line as u32, self.message);
        };
        if self.line == 0 || has_directive(text, "line") {
            return error_in(&text.name, self.line as u32, self.message);
        }
        let line = text.lines().nth(self.line - 1).map_or("", |(_, line)| line);
        let offset = match Directive::parse(line) {
            _ if line.trim().is_empty() || self.message.contains("unexpected end of file") => {
                text.code.trim_end().len()
            }
            Some(directive) if directive.name == "include" => text.offset_of(directive.rest),
            Some(directive) => {
                let quoted = tokens(line).find(|token| *token == self.token);
                text.offset_of(quoted.unwrap_or(directive.whole))
            }
            None => text.offset_of(self.find_token(unit, text, line, retry)),
        };
        text.error_at(offset, self.message)
    }

    /// The token at fault in a line that is not blank.
    fn find_token<'a>(
        &self,
        unit: usize,
        text: &Text,
        line: &'a str,
        retry: impl FnOnce(&Spread) -> Option<Self>,
    ) -> &'a str {
        let mut code = tokens(line).filter(|token| !token.starts_with('"'));
        if let Some(rest) = code.find_map(|it| it.get(it.find(|c: char| !c.is_ascii())?..)) {
            return rest;
        }
        let tokens: Vec<_> = tokens(line).collect();
        let (mut body, mut done) = (String::new(), 0);
        for token in &tokens[1..] {
            let at = text.offset_of(token);
            body.extend([&text.body[done..at], "\n"]);
            done = at;
        }
        body.push_str(&text.body[done..]);
        let again = retry(&Spread { unit, body });
        let again =
            again.filter(|again| (&again.file, &again.message) == (&self.file, &self.message));
        let index = again.and_then(|again| again.line.checked_sub(self.line));
        let is_quoted = |token: &&&str| **token == self.token;
        match index.filter(|&index| index < tokens.len()) {
            // glslang points at the name before an initialiser's `=`, and at the end of a call.
            Some(index) => {
                let mut near = tokens[index..].iter().take(2).chain(tokens[..index].iter().rev());
                near.find(is_quoted).unwrap_or(&tokens[index])
            }
            None => tokens.iter().find(is_quoted).unwrap_or(&tokens[0]),
        }
    }
}
