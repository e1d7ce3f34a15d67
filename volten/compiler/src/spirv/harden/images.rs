//! Keeps each access to an image inside it, with no help from the device.
//!
//! An out-of-bounds load reads the first pixel and returns zero, which takes no branch. An out-of-bounds store or
//! atomic is skipped. A level that an image lacks stands for its last. Sampling needs no guard, since a
//! sampler says what lies beyond the edges.

use std::ops::RangeInclusive;

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{GlslStd450Op, ImageOperands as Mask, Op, Word};

use super::super::images::{OFFSETS, declared_format, operand, operand_mask};
use super::super::marks::Mark;
use super::super::{Code, Editor, InstructionExt, is_atomic};
use super::{Verdict, at_most, require};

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
        Op::ImageTexelPointer => Mask::NONE,
        Op::ImageRead | Op::ImageWrite => for_memory,
        Op::ImageFetch => Mask::LOD | Mask::CONST_OFFSET,
        Op::ImageGather => OFFSETS,
        Op::ImageSampleExplicitLod | Op::ImageSampleProjExplicitLod => {
            Mask::LOD | Mask::GRAD | Mask::CONST_OFFSET
        }
        _ => return Ok(()),
    };
    let image = image_type(editor, inst);
    let is_signed = editor.is_signed(editor.def(image).word(0));
    let allowed = allowed | if is_signed { Mask::SIGN_EXTEND } else { Mask::ZERO_EXTEND };
    require(allowed.contains(mask), || format!("Op{op:?} with {:?}", mask - allowed))?;
    if matches!(op, Op::ImageRead | Op::ImageWrite | Op::ImageFetch | Op::ImageTexelPointer) {
        let (ty, axes) = (editor.type_of(inst.word(1)), editor.image_axes(image));
        let is_plain = (editor.len(ty), editor.width(ty)) == (Some(axes.into()), Some(32));
        require(is_plain, || format!("a pixel's coordinates that are not {axes} 32-bit integers"))?;
        let has_sample = op == Op::ImageTexelPointer && editor.value(inst.word(2)) != Some(0);
        return require(!has_sample, || "an atomic on another sample than 0".into());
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

/// The type of the image that is the first operand of `inst`, or that it points to or samples.
fn image_type(editor: &Editor, inst: &Instruction) -> Word {
    let ty = editor.def(editor.type_of(inst.word(0)));
    match ty.op() {
        Op::TypePointer => ty.word(1),
        Op::TypeSampledImage => ty.word(0),
        _ => ty.id(),
    }
}

/// Writes `inst` with its guard if it needs one, and otherwise returns it.
pub(super) fn guard(code: &mut Code<'_>, mut inst: Instruction) -> Option<Instruction> {
    match inst.op() {
        Op::ImageQuerySizeLod if code.value(inst.word(1)) != Some(0) => {
            let level = existing_level(code, inst.word(0), inst.word(1));
            let mut size = code.level_size(inst.word(0), level);
            if code.type_of(size) != inst.ty() {
                let is_narrow_or_wide = code.width(inst.ty()) != Some(32);
                let op = if is_narrow_or_wide { Op::SConvert } else { Op::Bitcast };
                size = code.emit(op, inst.ty(), &[size]);
            }
            code.alias(inst.id(), size);
            return None;
        }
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
            if let Ok(Some(format)) = declared_format(code.def(image_type(code, &inst))) {
                inst.operands[2] = Operand::IdRef(code.saturate(inst.word(2), format));
            }
            let size = code.image_size(inst.word(0));
            let inside = is_inside(code, [inst.word(1), size], true);
            code.predicate(inside, inst);
            return None;
        }
        Op::ImageRead | Op::ImageFetch => {
            load(code, inst);
            return None;
        }
        op if is_atomic(op) && code.def(inst.word(0)).op() == Op::ImageTexelPointer => {
            let [variable, at] = [0, 1].map(|operand| code.def(inst.word(0)).word(operand));
            let image = super::super::load(code, variable);
            let size = code.image_size(image);
            let inside = is_inside(code, [at, size], true);
            code.predicate_write(inside, inst);
            return None;
        }
        _ => {}
    }
    Some(inst)
}

/// `level`, or the last of `image` if it has no such one. A negative level counts as huge.
fn existing_level(code: &mut Code<'_>, image: Word, level: Word) -> Word {
    if code.value(level) == Some(0) {
        return code.uint(0);
    }
    let (uint, one) = (code.uint_type(32), code.uint(1));
    let levels = code.emit(Op::ImageQueryLevels, uint, &[image]);
    let last = code.emit(Op::ISub, uint, &[levels, one]);
    let level = at_most(code, level, u32::MAX);
    code.glsl(GlslStd450Op::UMin, uint, &[level, last])
}

fn load(code: &mut Code<'_>, mut inst: Instruction) {
    let (result, ty, axes) = (inst.id(), inst.ty(), code.type_of(inst.word(1)));
    let (image, mut level) = (inst.word(0), code.uint(0));
    if inst.op() == Op::ImageFetch {
        if let Some(at) = operand(&inst, Mask::CONST_OFFSET) {
            let offset = with_layer(code, inst.word(at), axes);
            inst.operands[1] = Operand::IdRef(code.emit(Op::IAdd, axes, &[inst.word(1), offset]));
        }
        if let Some(at) = operand(&inst, Mask::LOD) {
            level = existing_level(code, image, inst.word(at));
        }
        inst.operands.truncate(2);
        inst.operands.extend([Mask::LOD.into(), Operand::IdRef(level)]);
    }
    let size = code.level_size(image, level);
    let inside = is_inside(code, [inst.word(1), size], false);
    let (first, zero) = (code.null(axes), code.null(ty));
    inst.operands[1] = Operand::IdRef(code.emit(Op::Select, axes, &[inside, inst.word(1), first]));
    let pixel = code.emit_with(inst.op(), ty, inst.operands);
    let value = code.emit(Op::Select, ty, &[inside, pixel, zero]);
    code.alias(result, value);
}

/// `offset`, with a 0 for the layer if coordinates of the type `axes` have one.
fn with_layer(code: &mut Code<'_>, offset: Word, axes: Word) -> Word {
    let ty = code.type_of(offset);
    if code.len(ty) == code.len(axes) {
        return offset;
    }
    let number = code.scalar_type(ty);
    let (triple, zero) = (code.vector_type(number, 3), code.null(number));
    code.emit(Op::CompositeConstruct, triple, &[offset, zero])
}

/// Whether the pixel `at` is in an image of `size`. A negative coordinate counts as huge.
fn is_inside(code: &mut Code<'_>, [at, size]: [Word; 2], writes: bool) -> Word {
    let (axes, bool) = (code.len(code.type_of(size)).unwrap_or(2), code.bool_type());
    let each = code.vector_type(bool, axes as u32);
    let each = code.emit(Op::ULessThan, each, &[at, size]);
    let inside = code.emit(Op::All, bool, &[each]);
    code.mark(inside, Mark::Pixel { writes });
    inside
}
