//! The preprocessor that volten gives WGSL: includes, conditionals and macros with no parameters.
//!
//! Each byte of its output knows where it came from. What a macro yields comes from its use.

use std::collections::HashMap;
use std::ops::Range;

use super::constructors::Insertion;
use crate::error::{Error, Result};
use crate::frontend::include::{Includes, MAX_DEPTH};
use crate::frontend::limits::check_size;
use crate::frontend::sources::{Sources, Target};
use crate::frontend::text::{Directive, Text, error_in, is_name, split_word, tokens};

/// Plain WGSL with no comments.
#[derive(Clone)]
pub(super) struct Expanded<'a> {
    pub code: String,
    main: &'a Text,
    /// In the order of their starts.
    pieces: Vec<Piece<'a>>,
    /// What was added to the code after the pieces were, which their starts do not count.
    inserted: Vec<Range<usize>>,
}

/// A stretch of the output.
#[derive(Clone)]
struct Piece<'a> {
    start: usize,
    text: &'a Text,
    offset: usize,
    /// Copied byte for byte, and not the value of a macro.
    verbatim: bool,
}

impl Expanded<'_> {
    /// Adds text to the code, once. An error inside it is reported at what follows.
    pub(super) fn insert(&mut self, insertions: &[Insertion]) {
        let (old, mut done) = (std::mem::take(&mut self.code), 0);
        for (at, text) in insertions {
            self.code.extend([&old[done..*at], text]);
            self.inserted.push(self.code.len() - text.len()..self.code.len());
            done = *at;
        }
        self.code.push_str(&old[done..]);
    }

    /// An error at the source of a byte of the code, or with no location.
    pub(super) fn error(&self, at: Option<usize>, message: String) -> Error {
        // A compiler that runs out of source points past the end, where the user sees nothing.
        let at = at.map(|at| at.min(self.code.trim_end().len()));
        let added =
            |at: usize| self.inserted.iter().map(move |it| (it.start..at.min(it.end)).len());
        let at = at.map(|at| at - added(at).sum::<usize>());
        let piece = at.and_then(|at| Some((at, self.pieces.iter().rfind(|p| p.start <= at)?)));
        match piece {
            Some((at, piece)) => {
                let within = if piece.verbatim { at - piece.start } else { 0 };
                piece.text.error_at(piece.offset + within, message)
            }
            None => error_in(&self.main.name, 0, message),
        }
    }
}

pub(super) fn expand<'a>(
    sources: &'a Sources,
    defines: impl Iterator<Item = (&'a str, &'a str)>,
) -> Result<Expanded<'a>> {
    let main = &sources.units[0].text;
    let mut pass = Pass {
        sources,
        includes: Includes::new(sources)?,
        macros: defines.collect(),
        out: Expanded { code: String::new(), main, pieces: Vec::new(), inserted: Vec::new() },
    };
    pass.read(main, 1)?;
    check_size(&main.name, pass.out.code.trim_end().len() as u64)?;
    Ok(pass.out)
}

struct Pass<'a> {
    sources: &'a Sources,
    includes: Includes<'a>,
    macros: HashMap<&'a str, &'a str>,
    out: Expanded<'a>,
}

/// An `#ifdef` or `#ifndef` whose `#endif` is still to come.
struct Conditional<'a> {
    start: Directive<'a>,
    /// Whether the lines around it are kept, and whether those of its present branch are.
    outside: bool,
    inside: bool,
    in_else: bool,
}

impl<'a> Pass<'a> {
    fn read(&mut self, text: &'a Text, depth: usize) -> Result<()> {
        let fail = |at: &str, message: &str| Err(text.error_at(text.offset_of(at), message));
        let mut open: Vec<Conditional<'a>> = Vec::new();
        for (_, line) in text.lines() {
            let kept = open.last().is_none_or(|conditional| conditional.inside);
            let Some(directive @ Directive { whole, name, rest }) = Directive::parse(line) else {
                if kept {
                    self.copy(text, line)?;
                }
                continue;
            };
            match name {
                "ifdef" | "ifndef" | "undef" if !is_name(rest) => {
                    return fail(rest, &format!("`#{name}` takes one name"));
                }
                "ifdef" | "ifndef" => {
                    let inside = kept && self.macros.contains_key(rest) == (name == "ifdef");
                    open.push(Conditional {
                        start: directive,
                        outside: kept,
                        inside,
                        in_else: false,
                    });
                }
                "else" | "endif" if !rest.is_empty() => {
                    return fail(rest, &format!("nothing but a comment may follow `#{name}`"));
                }
                "else" => match open.last_mut() {
                    Some(last) if !last.in_else => {
                        (last.inside, last.in_else) = (last.outside && !last.inside, true);
                    }
                    _ => return fail(whole, "this `#else` has no `#ifdef` or `#ifndef`"),
                },
                "endif" if open.pop().is_some() => {}
                "endif" => return fail(whole, "this `#endif` has no `#ifdef` or `#ifndef`"),
                // Even where it is skipped, these would pair with the wrong `#endif`.
                "if" | "elif" => {
                    let advice = "use `#ifdef`, or WGSL's own `if` on a constant";
                    return fail(whole, &format!("WGSL source cannot have `#{name}`; {advice}"));
                }
                _ if kept => self.obey(text, directive, depth)?,
                _ => {}
            }
        }
        open.pop().map_or(Ok(()), |last| fail(last.start.whole, "this has no `#endif`"))
    }

    /// Carries out a directive other than a conditional.
    fn obey(&mut self, text: &'a Text, directive: Directive<'a>, depth: usize) -> Result<()> {
        let error = |at: &str, message: &str| text.error_at(text.offset_of(at), message);
        let Directive { whole, name, rest } = directive;
        match (name, rest) {
            ("include", _) => {
                let target = Target::parse(rest)
                    .ok_or_else(|| error(rest, "`#include` takes \"name\" or <name>"))?;
                let unit = self.includes.follow(depth, &target, |reason| error(rest, &reason))?;
                if let Some(unit) = unit {
                    self.read(&self.sources.units[unit].text, depth + 1)?;
                }
            }
            ("define", _) => {
                let (name, value) = split_word(rest);
                if !is_name(name) {
                    return Err(error(rest, "`#define` takes a name, then a value or nothing"));
                }
                if value.starts_with('(') {
                    return Err(error(value, "a WGSL macro has no parameters; write a function"));
                }
                let value = value.trim();
                let old = self.macros.insert(name, value);
                if let Some(old) = old.filter(|old| !tokens(old).eq(tokens(value))) {
                    let advice = "put a default inside `#ifndef`, or `#undef` it first";
                    return Err(error(name, &format!("`{name}` is already `{old}`; {advice}")));
                }
            }
            ("undef", _) => drop(self.macros.remove(rest)),
            ("error", _) => return Err(error(whole, whole)),
            ("pragma", "once") => {}
            _ => {
                let message = "unknown directive; WGSL source can have `#include`, `#define`, \
                               `#undef`, `#ifdef`, `#ifndef`, `#else`, `#endif`, `#error` and \
                               `#pragma once`";
                return Err(error(whole, message));
            }
        }
        Ok(())
    }

    /// Copies a line of `text`, with its macros replaced.
    fn copy(&mut self, text: &'a Text, line: &'a str) -> Result<()> {
        let mut done = text.offset_of(line);
        let end = done + line.len();
        for token in tokens(line) {
            if self.macros.contains_key(token) {
                let at = text.offset_of(token);
                self.begin(text, done, true).push_str(&text.code[done..at]);
                self.begin(text, at, false);
                self.replace(token, &mut Vec::new())?;
                done = at + token.len();
            }
        }
        self.begin(text, done, true).extend([&text.code[done..end], "\n"]);
        Ok(())
    }

    fn begin(&mut self, text: &'a Text, offset: usize, verbatim: bool) -> &mut String {
        self.out.pieces.push(Piece { start: self.out.code.len(), text, offset, verbatim });
        &mut self.out.code
    }

    /// Writes the value of a macro, spaced from its neighbours. Inside its own value, as in C, a
    /// macro is a plain name.
    fn replace(&mut self, name: &'a str, active: &mut Vec<&'a str>) -> Result<()> {
        check_size(&self.out.main.name, self.out.code.len() as u64)?;
        self.out.code.push(' ');
        if active.len() == MAX_DEPTH {
            let message = format!("macros nest more than {MAX_DEPTH} deep");
            self.out.code.push_str(name);
            return Err(self.out.error(Some(self.out.code.len()), message));
        }
        active.push(name);
        let value = self.macros[name];
        let mut done = 0;
        for token in tokens(value) {
            if self.macros.contains_key(token) && !active.contains(&token) {
                let at = token.as_ptr().addr() - value.as_ptr().addr();
                self.out.code.push_str(&value[done..at]);
                self.replace(token, active)?;
                done = at + token.len();
            }
        }
        active.pop();
        self.out.code.extend([&value[done..], " "]);
        Ok(())
    }
}
