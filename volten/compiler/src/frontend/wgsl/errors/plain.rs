//! Takes naga's internals out of a message: handles such as `[3]`, and types in Rust's debug form.

use crate::frontend::text::{is_word, split_word};

/// What is between backticks is the user's, and stays.
pub(super) fn plain(message: &str) -> String {
    let (mut out, mut rest) = (String::new(), message);
    while let Some(first) = rest.chars().next() {
        let len = if first == '`' {
            rest[1..].find('`').map_or(1, |end| end + 2)
        } else if let Some(after) = after_handle(rest) {
            rest = after;
            continue;
        } else if is_word(first) {
            let (word, after) = split_word(rest);
            let (fields, after) = after.split_at(group_len(after));
            if let Some(ty) = type_name(word, fields) {
                out += &ty;
                rest = after;
                continue;
            }
            word.len()
        } else {
            first.len_utf8()
        };
        out += &rest[..len];
        rest = &rest[len..];
    }
    out
}

/// What follows the handle at the start of `text`, with the word that leads up to it.
fn after_handle(text: &str) -> Option<&str> {
    let leads = [" of [", " by [", " to [", " with [", ", has type [", " [", "["];
    let (digits, rest) = split_word(leads.into_iter().find_map(|lead| text.strip_prefix(lead))?);
    digits.parse::<u32>().ok().and(rest.strip_prefix(']'))
}

/// The length of the `(..)` or ` {..}` at the start of `text`, or 0.
fn group_len(text: &str) -> usize {
    let mut depth = 0;
    let closes = |&(_, c): &(usize, char)| {
        depth += i32::from("({".contains(c)) - i32::from(")}".contains(c));
        depth == 0 && c != ' '
    };
    let mut chars = text.char_indices().filter(|_| text.starts_with('(') || text.starts_with(" {"));
    chars.find(closes).map_or(0, |(at, _)| at + 1)
}

/// WGSL for the debug form of a type or an address space.
fn type_name(variant: &str, fields: &str) -> Option<String> {
    let field = |name| Some(split_word(fields.split_once(name)?.1).0);
    let size = |name| Some(["Bi", "Tri", "Quad"].iter().position(|&n| field(name) == Some(n))? + 2);
    let scalar = || {
        let bits = field("width: ")?.parse::<u32>().ok()? * 8;
        Some(match field("kind: ")? {
            "Bool" => "bool".to_owned(),
            "Uint" => format!("u{bits}"),
            "Sint" => format!("i{bits}"),
            "AbstractInt" => "i32".to_owned(),
            "AbstractFloat" => "f32".to_owned(),
            _ => format!("f{bits}"),
        })
    };
    Some(match variant {
        _ if fields.is_empty() => return None,
        "Scalar" => format!("`{}`", scalar()?),
        "Atomic" => format!("`atomic<{}>`", scalar()?),
        "Vector" => format!("`vec{}<{}>`", size("size: ")?, scalar()?),
        "Matrix" => format!("`mat{}x{}<{}>`", size("columns: ")?, size("rows: ")?, scalar()?),
        "Array" | "BindingArray" => "an array".to_owned(),
        "Struct" => "a struct".to_owned(),
        "Pointer" | "ValuePointer" => "a pointer".to_owned(),
        "Image" => "a texture".to_owned(),
        "Sampler" => "a sampler".to_owned(),
        "Storage" => "`storage`".to_owned(),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::plain;

    #[test]
    fn handles_go_and_types_become_wgsl() {
        let said = "Type of [12] in `a[0]` is Vector { size: Tri, scalar: Scalar { kind: Sint, \
                    width: 8 } }, not Equal(Struct { members: [M { ty: [0] }] }, _) or Array [é]";
        let right = "Type in `a[0]` is `vec3<i64>`, not Equal(a struct, _) or Array [é]";
        assert_eq!(plain(said), right);
    }
}
