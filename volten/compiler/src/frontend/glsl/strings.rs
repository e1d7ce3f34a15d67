//! Carries the strings of log statements past glslang, which garbles any that is not ASCII and
//! takes a long one for unclosed. glslang sees a number in place of each string that is not plain.

use std::cell::RefCell;

use rspirv::binary::Assemble;
use rspirv::dr::Instruction;
use rspirv::spirv::Op;

use super::QUALIFIERS;
use crate::frontend::Syntax;
use crate::frontend::text::{Directive, Text, is_word, tokens, unescape};
use crate::spirv::marks::MAX_TEXT_BYTES;
use crate::spirv::split_words;

const STAND_IN: &str = "volten-string-";

/// The longest string that glslang is trusted with.
const MAX_PLAIN_BYTES: usize = 512;

#[derive(Default)]
pub(super) struct Strings(RefCell<Vec<String>>);

impl Strings {
    /// `source` with stand-ins, and with only words and brackets in its pragmas. It has the same lines.
    pub(super) fn hide(&self, source: &str) -> String {
        let text = Text::new(Syntax::Glsl, "", source);
        let (mut hidden, mut done, mut last) = (String::new(), 0, ' ');
        let ends_line = |c| std::mem::replace(&mut last, c) != '\\' && c == '\n';
        for line in text.code.split(ends_line) {
            let joined = line.replace("\\\n", "");
            let directive = Directive::parse(&joined).map(|directive| directive.name);
            if !matches!(directive, None | Some("define" | "pragma")) {
                continue;
            }
            for token in tokens(line) {
                let stand_in = match token.strip_prefix('"').and_then(|it| it.strip_suffix('"')) {
                    // glslang's preprocessor writes any other token of a pragma as a byte that is
                    // not UTF-8, and shaderc panics on that.
                    _ if directive == Some("pragma") && !is_simple(token) => {
                        " ".to_owned() + &"\\\n".repeat(token.matches('\n').count())
                    }
                    Some(inside) if !is_plain(inside) => self.stand_in(inside),
                    _ => continue,
                };
                let at = text.offset_of(token);
                hidden.extend([&text.body[done..at], &stand_in]);
                done = at + token.len();
            }
        }
        hidden + &text.body[done..]
    }

    fn stand_in(&self, inside: &str) -> String {
        let mut strings = self.0.borrow_mut();
        // A string that is over the limit can be cut, as long as it stays over it.
        strings.push(unescape(inside).chars().take(MAX_TEXT_BYTES + 1).collect());
        let lines = "\\\n".repeat(inside.matches('\n').count());
        format!("\"{STAND_IN}{}{lines}\"", strings.len() - 1)
    }

    /// Puts the strings back in glslang's output.
    pub(super) fn restore(&self, words: &[u32]) -> Vec<u32> {
        let (header, instructions) = split_words(words);
        let mut restored = header.to_vec();
        for inst in instructions {
            match self.original(inst) {
                Some(inst) => inst.assemble_into(&mut restored),
                None => restored.extend(inst),
            }
        }
        restored
    }

    fn original(&self, inst: &[u32]) -> Option<Instruction> {
        let (&[_, id], text) = inst
            .split_first_chunk()
            .filter(|([first, _], _)| first & 0xffff == Op::String as u32)?;
        let bytes: Vec<_> = text.iter().flat_map(|word| word.to_le_bytes()).collect();
        let number = str::from_utf8(&bytes).ok()?.strip_prefix(STAND_IN)?.trim_end_matches('\0');
        let text = self.0.borrow().get(number.parse::<usize>().ok()?)?.clone();
        Some(Instruction::new(Op::String, None, Some(id), vec![text.into()]))
    }
}

fn is_simple(token: &str) -> bool {
    matches!(token, "#" | "(" | ")" | "," | "\\") || token.is_ascii() && token.chars().all(is_word)
}

/// Whether glslang keeps the inside of a string as it is, in its preprocessor's output too.
fn is_plain(inside: &str) -> bool {
    inside.is_ascii() && inside.len() <= MAX_PLAIN_BYTES && !inside.contains('\\')
}

/// Whether each string of preprocessed code is a log statement's message, or is in a qualifier of
/// `GL_EXT_spirv_intrinsics`. glslang takes one for a number elsewhere, and crashes on `"a" + "b"`.
pub(super) fn are_in_place(code: &str) -> bool {
    let lines = code.lines().filter(|line| Directive::parse(line).is_none());
    let code: Vec<_> = ["", ""].into_iter().chain(lines.flat_map(tokens)).chain([""]).collect();
    // What comes before each bracket that is open.
    let mut callees = Vec::new();
    code.windows(4).all(|near| {
        match near[2] {
            "(" => callees.push(near[1]),
            ")" => drop(callees.pop()),
            _ => {}
        }
        !near[2].starts_with('"')
            || matches!(near[3], "," | ")" | "]")
                && (near[..2] == ["debugPrintfEXT", "("]
                    || matches!(near[1], "," | "=" | "[")
                        && callees.last().is_some_and(|callee| QUALIFIERS.contains(callee)))
    })
}
