//! What a caller must give a kernel, as the fields of a Rust struct.

use super::names::identifier;
use super::types::{Rust, Types};
use crate::Kernel;
use crate::kernel::interface::{Access, Source};

/// One field.
pub(super) struct Argument {
    /// The name by which the kernel knows it.
    pub name: String,
    pub field: String,
    pub kind: Kind,
    /// The type of the value, or of the buffer's elements.
    pub ty: Rust,
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Read,
    Write,
    Value,
}

/// The buffers and the members of blocks that the kernel's code uses.
pub(super) fn of(kernel: &Kernel, types: &mut Types) -> Result<Vec<Argument>, String> {
    let interface = kernel.interface();
    let mut arguments = Vec::new();
    let mut add = |name: &String, kind, ty| {
        arguments.push(Argument { name: name.clone(), field: identifier(name), kind, ty });
    };
    for buffer in interface.buffers.iter().filter(|buffer| buffer.required) {
        let kind = if buffer.access == Access::Write { Kind::Write } else { Kind::Read };
        add(&buffer.names[0], kind, types.element(&buffer.ty, kernel.name())?);
    }
    for member in interface.members().filter(|m| m.required && m.source == Source::Argument) {
        add(&member.name, Kind::Value, types.value(&member.ty, kernel.name())?);
    }
    match super::repeated(arguments.iter().map(|argument| &argument.field)) {
        Some(field) => Err(format!("two of its arguments are `{field}` in Rust; rename one")),
        None => Ok(arguments),
    }
}
