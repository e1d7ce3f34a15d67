//! One error, in both languages, for a value kernel that can end without returning a value.

use std::collections::{HashMap, HashSet};

use rspirv::spirv::Op;

use super::Dialect;
use super::text::Text;
use crate::Error;
use crate::kernel::builder::declaration::Declaration;
use crate::kernel::spirv::{Editor, InstructionExt};

/// The error, if the kernel has to return something.
pub(super) fn error(
    dialect: &dyn Dialect,
    declaration: &Declaration,
    text: &Text,
) -> Option<Error> {
    let ty = dialect.type_name(&declaration.returns.as_ref()?.ty);
    let message = format!("every path must end by returning a `{ty}`; add a `return` here");
    Some(text.error_at(text.end(), message))
}

/// Whether a compiler's `message` says that `function` lacks a `return`.
pub(super) fn is_complaint(message: &str, function: &str) -> bool {
    message.contains(function)
        && ["expression None", "does not return a value"].iter().any(|said| message.contains(said))
}

/// Whether `function` can reach its end. GLSL allows that, and makes the result undefined.
pub(super) fn falls_through(editor: &Editor, function: &str) -> bool {
    let is_named = |id| editor.name(id).is_some_and(|name| name.starts_with(function));
    let mut functions = editor.module.functions.iter();
    let Some(function) = functions.find(|f| f.def_id().is_some_and(is_named)) else { return false };
    let ends = function.blocks.iter().filter_map(|b| Some((b.label_id()?, b.instructions.last()?)));
    let ends: HashMap<_, _> = ends.collect();
    let mut pending: Vec<_> = function.blocks.iter().take(1).filter_map(|b| b.label_id()).collect();
    let mut seen = HashSet::new();
    while let Some(label) = pending.pop() {
        let Some(end) = ends.get(&label).filter(|_| seen.insert(label)) else { continue };
        match (end.op(), editor.value(end.word(0))) {
            (Op::ReturnValue, _) if editor.def(end.word(0)).op() == Op::Undef => return true,
            // As in `while (true)`.
            (Op::BranchConditional, Some(holds)) => pending.push(end.word(2 - holds as usize)),
            _ => pending.extend(end.ids()),
        }
    }
    false
}
