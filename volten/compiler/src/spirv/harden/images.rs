//! Keeps each access to an image inside it, with no help from the device.
//!
//! An out-of-bounds load reads the first pixel and returns zero, which takes no branch. An out-of-bounds store is
//! skipped. Images have one level, so that is the level of every fetch and query. Sampling needs no
//! guard, since a sampler says what lies beyond the edges.

use std::ops::RangeInclusive;

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{GlslStd450Op, ImageOperands as Mask, Op, Word};

use super::super::images::{OFFSETS, operand, operand_mask};
use super::super::marks::Mark;
use super::super::{Code, Editor, InstructionExt};
use super::{Verdict, require};

/// The offsets that Vulkan promises in sampling, and in gathers where those have any.
const OFFSET_RANGE: RangeInclusive<i32> = -8..=7;

/// Refuses the operands that [`guard`] cannot make safe.
pub(super) fn check(editor: &Editor, inst: &Instruction) -> Verdict {
    let (op, mask) = (inst.op(), operand_mask(inst).map_or(Mask::NONE, |(_, mask)| mask));
    let for_memory = Mask::MAKE_TEXEL_AVAILABLE
        | Mask::MAKE_TEXEL_VISIBLE
        | Mask::NON_PRIVATE_TEXEL
        | Mask::VOLATILE_TEXEL;
    let allowed = match op {
        Op::ImageRead | Op::ImageWrite => for_memory,
        Op::ImageFetch => Mask::LOD | Mask::CONST_OFFSET,
        Op::ImageGather => OFFSETS,
        Op::ImageSampleExplicitLod | Op::ImageSampleProjExplicitLod => {
            Mask::LOD | Mask::GRAD | Mask::CONST_OFFSET
        }
        _ => return Ok(()),
    };
    require(allowed.contains(mask), || format!("Op{op:?} with {:?}", mask - allowed))?;
    if matches!(op, Op::ImageRead | Op::ImageWrite | Op::ImageFetch) {
        let ty = editor.type_of(inst.word(1));
        let is_pair = (editor.len(ty), editor.width(ty)) == (Some(2), Some(32));
        return require(is_pair, || "a pixel's place that is not two 32-bit integers".into());
    }
    let offsets = [Mask::CONST_OFFSET, Mask::CONST_OFFSETS].map(|which| operand(inst, which));
    require(offsets.iter().flatten().all(|&at| is_near(editor, inst.word(at), 2)), || {
        "an offset in an image that is not a constant from -8 to 7".into()
    })?;
    let is_channel = editor.value(inst.word(2)).is_some_and(|channel| channel < 4);
    require(op != Op::ImageGather || is_channel, || "a gather of no channel from 0 to 3".into())
}

/// Whether `constant` holds offsets in range alone, at most `depth` levels down.
fn is_near(editor: &Editor, constant: Word, depth: u32) -> bool {
    let def = editor.def(constant);
    match def.op() {
        Op::ConstantNull => true,
        Op::ConstantComposite => depth > 0 && def.ids().all(|id| is_near(editor, id, depth - 1)),
        _ => editor.value(constant).is_some_and(|bits| OFFSET_RANGE.contains(&(bits as i32))),
    }
}

/// Writes `inst` with its guard if it needs one, and otherwise gives it back.
pub(super) fn guard(code: &mut Code<'_>, mut inst: Instruction) -> Option<Instruction> {
    match inst.op() {
        Op::ImageQuerySizeLod => inst.operands[1] = Operand::IdRef(code.uint(0)),
        Op::ImageGather => {
            if let Some(at) = operand(&inst, Mask::OFFSET) {
                let ty = code.type_of(inst.word(at));
                let ends = [OFFSET_RANGE.start(), OFFSET_RANGE.end()];
                let [least, most] = ends.map(|&end| code.constant(ty, end as u64));
                let near = code.glsl(GlslStd450Op::SClamp, ty, &[inst.word(at), least, most]);
                inst.operands[at] = Operand::IdRef(near);
            }
        }
        Op::ImageWrite => {
            let inside = is_inside(code, &inst);
            code.predicate(inside, inst);
            return None;
        }
        Op::ImageRead | Op::ImageFetch => {
            load(code, inst);
            return None;
        }
        _ => {}
    }
    Some(inst)
}

fn load(code: &mut Code<'_>, mut inst: Instruction) {
    let (result, ty, pair) = (inst.id(), inst.ty(), code.type_of(inst.word(1)));
    if inst.op() == Op::ImageFetch {
        if let Some(at) = operand(&inst, Mask::CONST_OFFSET) {
            let moved = code.emit(Op::IAdd, pair, &[inst.word(1), inst.word(at)]);
            inst.operands[1] = Operand::IdRef(moved);
        }
        inst.operands.truncate(2);
        inst.operands.extend([Mask::LOD.into(), Operand::IdRef(code.uint(0))]);
    }
    let (inside, first, zero) = (is_inside(code, &inst), code.null(pair), code.null(ty));
    inst.operands[1] = Operand::IdRef(code.emit(Op::Select, pair, &[inside, inst.word(1), first]));
    let pixel = code.emit_with(inst.op(), ty, inst.operands);
    let value = code.emit(Op::Select, ty, &[inside, pixel, zero]);
    code.alias(result, value);
}

/// Whether the pixel that `inst` names is in its image. A negative coordinate counts as huge.
fn is_inside(code: &mut Code<'_>, inst: &Instruction) -> Word {
    let (size, bool) = (code.image_size(inst.word(0)), code.bool_type());
    let both = code.vector_type(bool, 2);
    let axes = code.emit(Op::ULessThan, both, &[inst.word(1), size]);
    let inside = code.emit(Op::All, bool, &[axes]);
    code.mark(inside, Mark::Pixel { writes: inst.op() == Op::ImageWrite });
    inside
}
