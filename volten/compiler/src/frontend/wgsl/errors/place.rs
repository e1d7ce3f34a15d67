//! Finds the source location of an error for which naga reports none, by bisection: it blanks the
//! end of the code, and asks whether the error recurs.

use std::ops::Range;

use volten_types::sort::sort_by_key;

use crate::frontend::text::{is_name, tokens};

/// Each token with its offset.
pub(super) fn placed(code: &str) -> impl Iterator<Item = (usize, &str)> {
    tokens(code).map(|token| (token.as_ptr().addr() - code.as_ptr().addr(), token))
}

/// The text between the semicolons or braces on either side of `at`.
pub(super) fn around(code: &str, at: usize) -> &str {
    let (before, after) = code.split_at_checked(at).unwrap_or_default();
    let start = before.rfind([';', '{', '}']).map_or(0, |end| end + 1);
    &code[start..before.len() + after.find([';', '{', '}']).unwrap_or(after.len())]
}

/// The first statement, head of a block or global declaration that makes the error recur.
pub(super) fn statement(code: &str, recurs: impl Fn(&str) -> bool) -> Option<Range<usize>> {
    let (mut statements, mut start) = (Vec::new(), None);
    let (mut braces, mut brackets, mut in_function) = (0usize, 0usize, false);
    // The inside of each function, and each pair of braces in one.
    let (mut bodies, mut blocks, mut open) = (Vec::new(), Vec::new(), Vec::new());
    // Each global declaration that has a value, and that value.
    let (mut globals, mut value) = (Vec::new(), None);
    for (at, token) in placed(code) {
        let first = *start.get_or_insert(at);
        match token {
            "fn" => in_function = true,
            "=" if braces == 0 => value = Some(at + 1),
            "(" | "[" => brackets += 1,
            ")" | "]" => brackets = brackets.saturating_sub(1),
            "{" | "}" | ";" if brackets == 0 => {
                if in_function && braces > 0 && token != "}" {
                    statements.push(first..at + 1);
                }
                globals.extend(value.take().map(|value| (first..at + 1, value..at)));
                start = None;
                if token == "{" {
                    braces += 1;
                    open.push(at);
                } else if token == "}" {
                    let opened = open.pop()?;
                    braces -= 1;
                    blocks.push(opened..at);
                    if braces == 0 && std::mem::take(&mut in_function) {
                        bodies.push(opened + 1..at);
                    }
                }
            }
            _ => {}
        }
    }
    let up_to = |end: usize| {
        let mut bytes = code.as_bytes().to_vec();
        for body in bodies.iter().filter(|body| body.end > end) {
            bytes[body.start.max(end)..body.end].fill(b' ');
        }
        blocks.iter().filter(|block| block.start < end).for_each(|block| bytes[block.end] = b'}');
        bytes
    };
    let recurs = |bytes: Vec<u8>| recurs(&String::from_utf8_lossy(&bytes));
    if !recurs(up_to(0)) {
        let first = statements.partition_point(|statement| !recurs(up_to(statement.end)));
        return statements.get(first).cloned();
    }
    let recurs_with = |kept: usize| {
        let mut bytes = up_to(0);
        for (_, value) in globals[kept..].iter().filter(|(_, value)| !value.is_empty()) {
            bytes[value.clone()].fill(b' ');
            bytes[value.start] = b'0';
        }
        recurs(bytes)
    };
    let counts: Vec<_> = (0..=globals.len()).collect();
    let needed = counts.partition_point(|&kept| !recurs_with(kept));
    globals.get(needed.checked_sub(1)?).map(|(declaration, _)| declaration.clone())
}

/// The offset and the text of the name in `statement` whose index makes the error recur.
pub(super) fn indexed(
    code: &str,
    statement: Range<usize>,
    recurs: impl Fn(&str) -> bool,
) -> Option<(usize, &str)> {
    let (mut indices, mut open, mut last) = (Vec::new(), Vec::new(), (0, ""));
    for (at, token) in placed(code).filter(|(at, _)| statement.contains(at)) {
        match token {
            "[" => open.push((last, at)),
            "]" => indices.extend(open.pop().map(|(base, start)| (base, start..at + 1))),
            _ => {}
        }
        last = (at, token);
    }
    sort_by_key(&mut indices, |(_, index)| index.start);
    let first = indices.partition_point(|(_, kept)| {
        let mut bytes = code.as_bytes().to_vec();
        let later = indices.iter().filter(|(_, index)| index.start > kept.start);
        later.for_each(|(_, index)| bytes[index.clone()].fill(b' '));
        !recurs(&String::from_utf8_lossy(&bytes))
    });
    indices.get(first).map(|&(base, _)| base).filter(|(_, name)| is_name(name))
}
