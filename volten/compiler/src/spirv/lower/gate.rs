//! Lets the device itself call a dispatch off.

use rspirv::spirv::{Decoration, Op, StorageClass};

use super::super::{Editor, load};

/// `binding` is that of the buffer which [`Variant::gated`](crate::interface::Variant) describes.
pub(super) fn apply(editor: &mut Editor, binding: u32) {
    let (gate, main, uint) = (editor.add_word_buffer(binding), editor.main(), editor.uint_type(32));
    editor.decorate(gate, Decoration::NonWritable, None);
    editor.rewrite(|code, inst| {
        if code.at_entry && code.function == main {
            let (ty, zero) = (code.pointer_type(StorageClass::StorageBuffer, uint), code.uint(0));
            let pointer = code.emit(Op::AccessChain, ty, &[gate, zero, zero]);
            let (word, bool) = (load(code, pointer), code.bool_type());
            let is_shut = code.emit(Op::INotEqual, bool, &[word, zero]);
            code.return_if(is_shut);
        }
        code.push(inst);
    });
}
