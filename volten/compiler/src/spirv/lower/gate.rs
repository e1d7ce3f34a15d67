//! Lets the device itself cancel a dispatch.

use rspirv::spirv::{Decoration, Op};

use super::super::Editor;

/// `binding` is that of the buffer which [`Variant::gated`](crate::interface::Variant) describes.
pub(super) fn apply(editor: &mut Editor, binding: u32) {
    let (gate, main) = (editor.add_word_buffer(binding), editor.main());
    editor.decorate(gate, Decoration::NonWritable, None);
    editor.rewrite(|code, inst| {
        if code.at_entry && code.function == main {
            let (word, zero, bool) = (code.load_word(gate, 0), code.uint(0), code.bool_type());
            let is_shut = code.emit(Op::INotEqual, bool, &[word, zero]);
            code.return_if(is_shut);
        }
        code.push(inst);
    });
}
