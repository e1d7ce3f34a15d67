//! Finds the code that `#if` and `#ifdef` switch off, which the builder must not read.
//!
//! The language's own preprocessor decides. It gets the directives alone, with a marker after each
//! that starts or ends a branch, and the markers that come out are those of live code.

use std::collections::HashSet;
use std::ops::Range;

use crate::frontend::text::{Directive, Text, tokens};
use crate::frontend::{Language, preprocess};

const BRANCHES: [&str; 6] = ["if", "ifdef", "ifndef", "elif", "else", "endif"];

/// The dead bytes of each of `texts`, which are compiled in this order. If the directives are
/// wrong there are none, and the compiler will say why.
pub(super) fn dead_code(language: Language, texts: &[Text]) -> Vec<Vec<Range<usize>>> {
    let (mut version, mut outline) = ("", String::new());
    // The text and the bytes that follow each marker.
    let mut stretches: Vec<(usize, Range<usize>)> = Vec::new();
    for (index, text) in texts.iter().enumerate() {
        for (span, name) in directives(text) {
            let line = &text.code[span.clone()];
            if name == "version" {
                version = line;
            } else if matches!(name, "define" | "undef") {
                outline.extend([line, "\n"]);
            } else if BRANCHES.contains(&name) {
                if let Some((_, last)) = stretches.last_mut().filter(|last| last.0 == index) {
                    last.end = span.start;
                }
                outline += &format!("{line}\n{}\n", marker(stretches.len()));
                stretches.push((index, span.end..text.code.len()));
            }
        }
    }
    let mut dead = vec![Vec::new(); texts.len()];
    if !stretches.is_empty()
        && let Ok(output) = preprocess(language, &format!("{version}\n{outline}"))
    {
        let live: HashSet<_> = tokens(&output).collect();
        for (number, (index, bytes)) in stretches.into_iter().enumerate() {
            dead[index].extend((!live.contains(&*marker(number))).then_some(bytes));
        }
    }
    dead
}

fn marker(number: usize) -> String {
    format!("volten_live_{number}")
}

/// The bytes and the name of each directive, with its line break and the lines that carry it on.
fn directives(text: &Text) -> impl Iterator<Item = (Range<usize>, &str)> {
    let (mut lines, mut end) = (text.code.split_inclusive('\n'), 0);
    let whole_lines = std::iter::from_fn(move || {
        let start = end;
        for line in lines.by_ref() {
            end += line.len();
            if !line.ends_with("\\\n") {
                break;
            }
        }
        (start < end).then_some(start..end)
    });
    whole_lines.filter_map(|span| Some((span.clone(), Directive::parse(&text.code[span])?.name)))
}
