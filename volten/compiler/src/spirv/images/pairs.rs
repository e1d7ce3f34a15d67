//! Which samplers meet which images.

use rspirv::spirv::{Decoration, Op};

use super::super::{Editor, InstructionExt, parse};
use crate::program::Program;

impl Program {
    /// For each image, the set of the samplers that its code may combine it with.
    pub fn samplers_of_images(&self) -> Vec<u64> {
        let (first, images) = (self.interface.first_image_binding(), self.interface.images.len());
        let Ok(module) = parse(&self.spirv) else { return vec![!0; images] };
        let (editor, mut sets) = (Editor::new(module, &self.name), vec![0; images]);
        let index = |handle, first: usize| {
            let binding = editor.decoration(editor.origin(handle)?, Decoration::Binding)?;
            (binding as usize).checked_sub(first).filter(|&index| index < u64::BITS as usize)
        };
        for inst in editor.code().filter(|inst| inst.op() == Op::SampledImage) {
            // A handle that cannot be followed may be any.
            let samplers = index(inst.word(1), first + images).map_or(!0, |index| 1 << index);
            match index(inst.word(0), first).and_then(|index| sets.get_mut(index)) {
                Some(set) => *set |= samplers,
                None => sets.iter_mut().for_each(|set| *set |= samplers),
            }
        }
        sets
    }
}
