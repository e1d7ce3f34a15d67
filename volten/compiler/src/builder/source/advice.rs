//! Explains a compile error by the builder's declarations, of which a compiler knows nothing.

use super::text::{Text, is_identifier};
use crate::builder::declaration::{Declaration, Kind, Named};
use crate::error::Error;
use crate::types::Type;

/// If the line of `error` misuses a declared name, the error for that.
pub(super) fn misuse(declaration: &Declaration, texts: &[Text], error: &Error) -> Option<Error> {
    let Error::Compile { file, line, .. } = error else { return None };
    let text = texts.iter().rfind(|text| text.name == *file)?;
    let mut lines = text.body.split_inclusive('\n');
    let start: usize = lines.by_ref().take(line.checked_sub(1)? as usize).map(str::len).sum();
    let bytes = start..start + lines.next()?.len();
    let mut on_line = text.words().filter(|&(at, _)| bytes.contains(&text.tokens[at].start));
    on_line.find_map(|(at, word)| {
        let named = declaration.named.iter().find(|named| named.name == word)?;
        let message = advice(named, text, at).filter(|_| means_declared(text, at))?;
        Some(text.error_at_token(at, message))
    })
}

/// Whether the word at `at` is not a field, and nothing before it may have declared the same name.
fn means_declared(text: &Text, at: usize) -> bool {
    let declares = |other: usize| {
        let before = text.before(other, 1);
        text.word(other + 1) == ":"
            || is_identifier(before) && !matches!(before, "return" | "if" | "else" | "while")
    };
    text.before(at, 1) != "." && !(0..=at).any(|it| text.word(it) == text.word(at) && declares(it))
}

fn advice(Named { name, kind, data }: &Named, text: &Text, at: usize) -> Option<String> {
    let is_measured = [3, 2, 1].map(|back| text.before(at, back)) == ["arrayLength", "(", "&"]
        || [1, 2, 3].map(|ahead| text.word(at + ahead)) == [".", "length", "("]
            && matches!(data.ty, Type::Scalar(_) | Type::Struct { .. });
    let is_indexed =
        text.word(at + 1) == "[" && matches!(data.ty, Type::Scalar(_) | Type::Struct { .. });
    let (method, whole) = match kind {
        Kind::Each => ("each", "input"),
        Kind::EachMut => ("each_mut", "output"),
        Kind::Scalar => ("scalar", "input"),
        Kind::Input if is_written(text, at) || is_atomic_operand(text, at) => {
            return Some(format!(
                "`{name}` is declared with `input`, so it is read-only; declare it with `output`"
            ));
        }
        _ => return None,
    };
    let what = if *kind == Kind::Scalar { "one value" } else { "this thread's element" };
    let advice = if is_indexed {
        format!("write `{name}` with no index, or declare it with `{whole}`")
    } else if is_measured && *kind != Kind::Scalar {
        format!("its buffer's size along each axis is `{name}_shape`, as in `{name}_shape.x`")
    } else if is_atomic_operand(text, at) {
        "for an atomic, declare it with `output`".to_owned()
    } else {
        return None;
    };
    Some(format!("`{name}` is declared with `{method}`, so it is {what}; {advice}"))
}

/// Whether an assignment, `++` or `--` follows the chain of accesses that starts at `at`.
fn is_written(text: &Text, at: usize) -> bool {
    let end = text.accesses(at).1;
    let after = text.tokens.get(end + 1).map_or("", |token| &text.code[token.start..]);
    let operator = crate::frontend::text::tokens(after).next().unwrap_or_default();
    matches!(operator, "++" | "--")
        || operator.ends_with('=') && !matches!(operator, "==" | "!=" | "<=" | ">=")
}

fn is_atomic_operand(text: &Text, at: usize) -> bool {
    text.follows_atomic(at - usize::from(text.before(at, 1) == "&"))
}
