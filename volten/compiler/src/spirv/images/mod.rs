//! Images and samplers: what they are, where they go, and the operands of their instructions.
//!
//! A *handle* is an image, a sampler or the two combined, or a pointer to one. In a prepared module
//! no function takes a pointer to a handle, so [`Editor::origin`] finds the variable behind all that
//! volten's compilers write.

mod calls;
mod formats;
mod pairs;
mod reflect;

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{
    Capability, Decoration, Dim, GlslStd450Op, ImageFormat, ImageOperands, Op, StorageClass, Word,
};
use volten_types::Format;

use super::{Code, Editor, InstructionExt};

pub(crate) use self::calls::bind_parameters;
pub(crate) use self::formats::{declared_format, storage_format};
pub(super) use self::reflect::flatten;

/// The operands that move an access by whole pixels.
pub(super) const OFFSETS: ImageOperands =
    ImageOperands::CONST_OFFSET.union(ImageOperands::OFFSET).union(ImageOperands::CONST_OFFSETS);

/// Whether `ty` declares an image, a sampler or the two combined.
pub(super) fn is_handle_type(ty: &Instruction) -> bool {
    matches!(ty.op(), Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage)
}

/// The optional operands that an instruction has, and the place of their mask.
pub(super) fn operand_mask(inst: &Instruction) -> Option<(usize, ImageOperands)> {
    inst.operands.iter().enumerate().find_map(|(at, operand)| match operand {
        Operand::ImageOperands(mask) => Some((at, *mask)),
        _ => None,
    })
}

/// The place of a level or an offset among the operands of `inst`, if it has that one.
pub(super) fn operand(inst: &Instruction, which: ImageOperands) -> Option<usize> {
    let (at, mask) = operand_mask(inst).filter(|(_, mask)| mask.contains(which))?;
    // Each lower bit has one operand, and a gradient has two.
    let lower = mask & ImageOperands::from_bits_retain(which.bits() - 1);
    Some(at + 1 + lower.iter().count() + usize::from(lower.contains(ImageOperands::GRAD)))
}

/// What the images of a pruned module need, whatever its compiler declared.
pub(super) fn capabilities(editor: &Editor) -> Vec<Capability> {
    let mut needed = Vec::new();
    for variable in editor.variables(StorageClass::UniformConstant) {
        // The guards ask for sizes.
        needed.push(Capability::ImageQuery);
        let ty = editor.def(editor.pointee(variable));
        match ty.operands.get(6) {
            // Vulkan goes by a storage image's qualifiers here, and not by its use.
            Some(Operand::ImageFormat(ImageFormat::Unknown)) if ty.word(5) != 1 => {
                let lacks = |which| editor.decoration(variable, which).is_none();
                let read = Capability::StorageImageReadWithoutFormat;
                needed.extend(lacks(Decoration::NonReadable).then_some(read));
                let write = Capability::StorageImageWriteWithoutFormat;
                needed.extend(lacks(Decoration::NonWritable).then_some(write));
            }
            Some(format) => {
                let extended = Capability::StorageImageExtendedFormats;
                needed
                    .extend(format.required_capabilities().contains(&extended).then_some(extended));
            }
            None => {}
        }
    }
    // A device without this feature need not allow a gather any offset, even a constant one.
    let gathers = editor.code().filter(|inst| inst.op() == Op::ImageGather);
    if gathers.filter_map(operand_mask).any(|(_, mask)| mask.intersects(OFFSETS)) {
        needed.push(Capability::ImageGatherExtended);
    }
    needed
}

impl Editor {
    /// How many integers name a pixel in an image of the type `ty`.
    pub(crate) fn image_axes(&self, ty: Word) -> u32 {
        let ty = self.def(ty);
        2 + u32::from(ty.operands.get(1) == Some(&Dim::Dim3D.into()) || ty.word(3) != 0)
    }

    /// Whether an image of the type `ty` is a sampled one, which alone has levels.
    pub(crate) fn is_sampled(&self, ty: Word) -> bool {
        self.def(ty).word(5) == 1
    }

    fn is_handle(&self, id: Word) -> bool {
        is_handle_type(self.def(self.type_of(id)))
            || self.class_of(id) == Some(StorageClass::UniformConstant)
    }

    /// The variable from which a handle comes. Of a combined one, that is the image's.
    pub(crate) fn origin(&self, mut handle: Word) -> Option<Word> {
        loop {
            let def = self.def(handle);
            match def.op() {
                Op::Variable => return Some(handle),
                op if passes_on(op) => handle = def.word(0),
                _ => return None,
            }
        }
    }
}

impl Code<'_> {
    /// Writes a query of the size of an image's level 0, as a vector of two or three `u32`s.
    pub(crate) fn image_size(&mut self, image: Word) -> Word {
        let (uint, first, ty) = (self.uint_type(32), self.uint(0), self.type_of(image));
        let axes = self.image_axes(ty);
        let size = self.vector_type(uint, axes);
        match self.is_sampled(ty) {
            true => self.emit(Op::ImageQuerySizeLod, size, &[image, first]),
            false => self.emit(Op::ImageQuerySize, size, &[image]),
        }
    }

    /// The same for a level that it has. That is computed from level 0's size, since Mesa 22's lavapipe
    /// answers a query with the level of the subgroup's first thread.
    pub(crate) fn level_size(&mut self, image: Word, level: Word) -> Word {
        let first = self.image_size(image);
        if self.value(level) == Some(0) {
            return first;
        }
        let (size, ty) = (self.type_of(first), self.type_of(image));
        let has_layers = self.def(ty).word(3) != 0;
        let shifts = [level, level, if has_layers { self.uint(0) } else { level }];
        let axes = self.image_axes(ty) as usize;
        let shifts = self.emit(Op::CompositeConstruct, size, &shifts[..axes]);
        let (halved, one) =
            (self.emit(Op::ShiftRightLogical, size, &[first, shifts]), self.constant(size, 1));
        self.glsl(GlslStd450Op::UMax, size, &[halved, one])
    }

    /// Writes the conversion of four integers to the nearest that `format` can store. Vulkan leaves it
    /// open what a store of any others does.
    pub(crate) fn saturate(&mut self, pixel: Word, format: Format) -> Word {
        let Some(range) = format.integer_range().filter(|_| format.stored_type().size() < 4) else {
            return pixel;
        };
        let ty = self.type_of(pixel);
        let [least, most] = range.map(|end| self.constant(ty, end as u64));
        let clamp = if range[0] < 0 { GlslStd450Op::SClamp } else { GlslStd450Op::UClamp };
        self.glsl(clamp, ty, &[pixel, least, most])
    }
}

/// Whether `op` only makes a handle of the one that is its first operand.
fn passes_on(op: Op) -> bool {
    matches!(op, Op::Load | Op::CopyObject | Op::SampledImage | Op::Image)
}

/// Combines each image with its sampler just before it is used. SPIR-V wants the two steps in one
/// block, and a branch of the compiler's or a guard of volten's may come between them.
pub(super) fn combine_at_use(editor: &mut Editor) {
    if editor.code().all(|inst| inst.op() != Op::SampledImage) {
        return;
    }
    editor.rewrite(|code, mut inst| {
        if inst.op() == Op::SampledImage {
            return;
        }
        if inst.op() != Op::Phi {
            for id in inst.operands.iter_mut().filter_map(Operand::id_ref_any_mut) {
                let def = code.def(*id);
                if def.op() == Op::SampledImage {
                    let (ty, operands) = (def.ty(), def.operands.clone());
                    *id = code.emit_with(Op::SampledImage, ty, operands);
                }
            }
        }
        code.push(inst);
    });
}
