//! Lets WGSL apply atomics to a plain `output`.
//!
//! WGSL wants atomic types for atomics and plain types for all else. So such a buffer is declared
//! twice, and its twin takes its place in atomic calls. Linking makes one variable of the two.

use std::collections::HashSet;

use volten_types::Scalar;

use super::text::Text;
use super::{ATOMIC_SET, Dialect, Shader};
use crate::builder::declaration::Kind;
use crate::error::Result;
use crate::frontend::no_atomic;
use crate::types::Type;

/// The numbers that naga has atomics for.
const ATOMIC: [Scalar; 5] = [Scalar::U32, Scalar::I32, Scalar::F32, Scalar::U64, Scalar::I64];

/// Points the atomic calls in `texts` at twins, and returns the twins' declarations.
pub(super) fn redirect(
    wgsl: &dyn Dialect,
    shader: &mut Shader<'_>,
    texts: &mut [Text],
) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    let outputs = shader.declaration.buffers().enumerate();
    for (index, named) in outputs.filter(|(_, named)| named.kind == Kind::Output) {
        let (mut twin, mut fields) = (None, HashSet::new());
        for text in texts.iter_mut() {
            for at in atomic_uses(text, &named.name) {
                let (path, _) = text.accesses(at);
                check_operand(&named.data.ty, &path).map_err(|why| text.error_at_token(at, why))?;
                fields.extend(path.into_iter().map(str::to_owned));
                let twin = twin.get_or_insert_with(|| shader.names.alias(&named.name));
                text.replace(at..at + 1, twin.as_str());
            }
        }
        if let Some(twin) = twin {
            let ty = atomic_type(wgsl, shader, &named.data.ty, &fields, &mut lines);
            lines.push(format!(
                "@group({ATOMIC_SET}) @binding({index}) var<storage, read_write> {twin}: array<{ty}>;"
            ));
        }
    }
    Ok(lines)
}

/// Each offset at which `buffer` is in `atomicX(&buffer[`, or in `let p = &buffer[` in a function
/// that has `atomicX(p`.
fn atomic_uses(text: &Text, buffer: &str) -> Vec<usize> {
    let is_operand = |at| text.follows_atomic(at);
    let mut starts: Vec<_> = text.words().filter(|&(_, w)| w == "fn").map(|(at, _)| at).collect();
    starts.insert(0, 0);
    starts.push(text.tokens.len());

    let mut uses = Vec::new();
    for function in starts.windows(2).map(|pair| pair[0]..pair[1]) {
        let pointers: HashSet<_> =
            function.clone().filter(|&at| is_operand(at)).map(|at| text.word(at)).collect();
        for at in function.filter(|&at| text.word(at) == buffer) {
            let (before, after) = (text.before(at, 1), text.word(at + 1));
            // From here on the word may mean a local, which the twin must not stand in for.
            if matches!(before, "let" | "var") || (after == ":" && matches!(before, "(" | ",")) {
                break;
            }
            let is_named = text.before(at, 4) == "let" && pointers.contains(text.before(at, 3));
            if before == "&" && after == "[" && (is_named || is_operand(at - 1)) {
                uses.push(at);
            }
        }
    }
    uses
}

/// Refuses an atomic on what `fields` lead to from an element of type `ty`, if WGSL has none for it.
fn check_operand(mut ty: &Type, mut fields: &[&str]) -> Result<(), String> {
    loop {
        ty = match (ty, fields) {
            (Type::Array { element, .. }, _) => element,
            (Type::Struct { fields: members, .. }, [first, rest @ ..]) => {
                let Some(member) = members.iter().find(|it| it.name == *first) else {
                    return Ok(());
                };
                fields = rest;
                &member.ty
            }
            (Type::Scalar(scalar), _) if !ATOMIC.contains(scalar) => {
                return Err(no_atomic(&scalar.to_string()));
            }
            (Type::Vector { .. } | Type::Matrix { .. }, _) => {
                let advice = "declare the elements as arrays, such as `[u32; 4]`";
                return Err(format!("WGSL has no atomics on a vector or a matrix; {advice}"));
            }
            _ => return Ok(()),
        };
    }
}

/// `ty` with atomics for the numbers that `fields` lead to. Others stay plain, because an atomic
/// type can need a device feature.
fn atomic_type(
    wgsl: &dyn Dialect,
    shader: &mut Shader<'_>,
    ty: &Type,
    fields: &HashSet<String>,
    lines: &mut Vec<String>,
) -> String {
    match ty {
        Type::Scalar(scalar) if ATOMIC.contains(scalar) => format!("atomic<{scalar}>"),
        Type::Array { element, len: Some(len), .. } => {
            format!("array<{}, {len}>", atomic_type(wgsl, shader, element, fields, lines))
        }
        Type::Struct { name, fields: members } => {
            let mut list = String::new();
            for member in members {
                let ty = match fields.contains(&member.name) {
                    true => atomic_type(wgsl, shader, &member.ty, fields, lines),
                    false => wgsl.type_name(&member.ty),
                };
                list += &format!("{}: {ty}, ", shader.names.field(&member.name));
            }
            let name = shader.names.alias(name);
            lines.push(format!("struct {name} {{ {list}}}"));
            name
        }
        _ => wgsl.type_name(ty),
    }
}
