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
        let binding =
            |handle| Some(editor.decoration(editor.origin(handle)?, Decoration::Binding)? as usize);
        for inst in editor.code().filter(|inst| inst.op() == Op::SampledImage) {
            // A handle that cannot be followed may be any.
            let sampler = binding(inst.word(1)).and_then(|it| it.checked_sub(first + images));
            let samplers = sampler.and_then(|it| 1u64.checked_shl(it as u32)).unwrap_or(!0);
            match binding(inst.word(0)).and_then(|it| self.interface.image_at(it)) {
                Some(image) => sets[image] |= samplers,
                None => sets.iter_mut().for_each(|set| *set |= samplers),
            }
        }
        sets
    }
}
