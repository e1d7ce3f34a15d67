//! The errors in a value kernel's statements that a compiler would miss, or would find only in the
//! function that volten puts them in.

use std::collections::{HashMap, HashSet};

use rspirv::spirv::Op;

use super::Dialect;
use super::text::Text;
use crate::builder::declaration::Declaration;
use crate::error::{Error, Result};
use crate::spirv::{Editor, InstructionExt};

/// Checks that `text` has the look of statements.
pub(super) fn check(dialect: &dyn Dialect, text: &Text) -> Result<()> {
    let mut code = (0..text.tokens.len()).filter(|&at| text.tokens[at].directive.is_none());
    let is_function = |&at: &usize| text.tokens[at].depth == 0 && dialect.starts_function(text, at);
    if let Some(at) = code.clone().find(is_function) {
        let message = "a source with no `main` is the statements of a value kernel; name this \
                       function `main`, or move it to a `helper`";
        return Err(text.error_at_token(at, message));
    }
    match code.next_back().map(|at| text.word(at)) {
        None | Some(";" | "}") => Ok(()),
        Some(_) => {
            let message = "expected `;`; a value kernel is statements, such as `return x * 2.0;`";
            Err(text.error_at(text.end(), message))
        }
    }
}

/// The error for statements that can end without a value, if the kernel has to return one.
pub(super) fn no_return(
    dialect: &dyn Dialect,
    declaration: &Declaration,
    text: &Text,
) -> Option<Error> {
    let ty = dialect.type_name(&declaration.returns.as_ref()?.ty);
    let message =
        format!("every path must end by returning a value of type `{ty}`; add a `return` here");
    Some(text.error_at(text.end(), message))
}

/// Whether a compiler's `message` says that `function` lacks a `return`.
pub(super) fn lacks_return(message: &str, function: &str) -> bool {
    message.contains(function) && message.contains("does not return a value")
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
