//! Makes a read past the end of a buffer return zero, and drops such a write or atomic.
//!
//! Without robustBufferAccess2, each access runs only if its index is below the length. With it the
//! device checks, but it checks a byte offset that may have wrapped around 32 bits, so a large
//! index is first lowered to one that is still past every binding. A pointer that cannot be
//! followed back to its buffer, which only an `unsafe` kernel has, is left as it is.
//!
//! A robust driver's optimiser may still answer an out-of-bounds load with what the thread has just stored
//! there. So in an array that the code stores to, a load checks its index on every device.
//! So does an atomic whose result is used, for which Vulkan promises no value.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Capability, Decoration, GlslStd450Op, Op, StorageClass, Word};
use rustc_hash::{FxHashMap, FxHashSet};

use super::super::harden::at_most;
use super::super::{
    Code, Editor, InstructionExt, features, id_operands, instruction, is_access_chain, is_atomic,
};
use super::MAX_BINDING_BYTES;
use crate::interface::Variant;

/// Where the last element that an index can reach must end: a little short of 4 GiB, so that a
/// driver's own sum of offset and size cannot wrap either.
const MAX_END: u64 = (1 << 32) - 256;

/// The open array at the end of a buffer.
#[derive(Clone, Copy)]
struct OpenArray {
    variable: Word,
    member: u32,
    is_empty: bool,
    is_stored_to: bool,
    defence: Defence,
}

#[derive(Clone, Copy)]
enum Defence {
    /// The index is lowered to this one.
    Clamp(u32),
    /// An index past the length becomes this one. A device may round a binding up to 4 bytes, and
    /// so take in a narrow element of the neighbouring slice.
    Divert(u32),
    /// The access is skipped.
    Guard,
    /// The same, but [`addresses`](super::addresses) keeps a load inside the array, so that may run.
    GuardWrites,
}

/// Returns the clamps that it has added.
pub(super) fn bound(editor: &mut Editor, variant: Variant) -> FxHashSet<Word> {
    let variables = editor.variables(StorageClass::StorageBuffer).into_iter();
    let arrays: FxHashMap<Word, OpenArray> = variables
        .filter_map(|variable| Some((variable, open_array(editor, variable, variant)?)))
        .collect();
    let used: FxHashSet<_> = editor.code().flat_map(InstructionExt::ids).collect();
    let mut clamps = FxHashSet::default();
    editor.rewrite(|code, mut inst| match inst.op() {
        op if is_access_chain(op) => {
            clamps.extend(move_index(code, &arrays, &mut inst));
            code.push(inst);
        }
        Op::ArrayLength
            if arrays.get(&code.path(inst.word(0)).root).is_some_and(|array| array.is_empty) =>
        {
            let zero = code.null(inst.ty());
            code.alias(inst.id(), zero);
        }
        op if is_atomic(op)
            || matches!(op, Op::Load | Op::Store | Op::CopyMemory | Op::ExtInst) =>
        {
            let is_used = used.contains(&inst.id());
            guard(code, &arrays, inst, is_used);
        }
        _ => code.push(inst),
    });
    clamps
}

/// Where the open array lies in a buffer.
#[derive(Clone, Copy)]
pub(super) struct OpenLayout {
    pub member: u32,
    pub start: u64,
    /// Not 0.
    pub stride: u64,
}

impl OpenLayout {
    pub(super) fn of(editor: &Editor, variable: Word) -> Option<Self> {
        let block = editor.pointee(variable);
        let (member, array) = (0..).zip(editor.parts(block)).last()?;
        let start = editor.member_decoration(block, member, Decoration::Offset)?.into();
        let stride = editor.decoration(array, Decoration::ArrayStride)?.into();
        (editor.def(array).op() == Op::TypeRuntimeArray && stride > 0).then_some(Self {
            member,
            start,
            stride,
        })
    }
}

fn open_array(editor: &Editor, variable: Word, variant: Variant) -> Option<OpenArray> {
    let OpenLayout { member, start, stride } = OpenLayout::of(editor, variable)?;
    let binding = editor.decoration(variable, Decoration::Binding)?;
    let is_in = |set: u64| set.checked_shr(binding).is_some_and(|bits| bits & 1 == 1);
    let last = (MAX_END.saturating_sub(start) / stride).saturating_sub(1);
    let defence = if is_in(variant.addressed) {
        Defence::GuardWrites
    } else if variant.guard_storage || last == 0 || start + last * stride < MAX_BINDING_BYTES {
        Defence::Guard
    } else if (start | stride) % 4 == 0 {
        Defence::Clamp(last as u32)
    } else {
        Defence::Divert(last as u32)
    };
    let is_empty = is_in(variant.empty);
    let mut stores = editor.code().filter(|inst| inst.op() == Op::Store);
    let is_stored_to = stores.any(|store| editor.path(store.word(0)).root == variable);
    Some(OpenArray { variable, member, is_empty, is_stored_to, defence })
}

/// The open array that `indices` lead into from `root`, and the index of the element.
fn element(
    editor: &Editor,
    arrays: &FxHashMap<Word, OpenArray>,
    root: Word,
    indices: &[Word],
) -> Option<(OpenArray, Word)> {
    let (&array, &[member, index, ..]) = (arrays.get(&root)?, indices) else { return None };
    (editor.value(member) == Some(array.member.into())).then_some((array, index))
}

/// Applies `Clamp` or `Divert`, if this chain is the one that picks the element. Returns the
/// `UMin` of a clamp.
fn move_index(
    code: &mut Code<'_>,
    arrays: &FxHashMap<Word, OpenArray>,
    chain: &mut Instruction,
) -> Option<Word> {
    let mut path = code.path(chain.word(0));
    let position @ 1.. = 2usize.saturating_sub(path.indices.len()) else { return None };
    path.indices.extend(chain.ids().skip(1));
    let (array, index) = element(code, arrays, path.root, &path.indices)?;
    let moved = match array.defence {
        Defence::Clamp(last) => at_most(code, index, last),
        Defence::Divert(last) => {
            let index = at_most(code, index, u32::MAX);
            let (in_range, ty) = (is_in_range(code, array, index), code.type_of(index));
            let last = code.constant(ty, last.into());
            code.emit(Op::Select, ty, &[in_range, index, last])
        }
        Defence::Guard | Defence::GuardWrites => index,
    };
    chain.operands[position] = Operand::IdRef(moved);
    chain.set_op(Op::AccessChain);
    Some(moved).filter(|_| moved != index && code.def(moved).op() == Op::ExtInst)
}

fn is_in_range(code: &mut Code<'_>, array: OpenArray, index: Word) -> Word {
    let (uint, bool) = (code.uint_type(32), code.bool_type());
    if array.is_empty {
        return code.constant(bool, 0);
    }
    let operands = [Operand::IdRef(array.variable), Operand::LiteralBit32(array.member)];
    let len = code.emit_with(Op::ArrayLength, uint, operands);
    let index = at_most(code, index, u32::MAX);
    code.emit(Op::ULessThan, bool, &[index, len])
}

/// Writes `inst`, under the condition that each of its guarded pointers is in range.
fn guard(
    code: &mut Code<'_>,
    arrays: &FxHashMap<Word, OpenArray>,
    mut inst: Instruction,
    is_used: bool,
) {
    // A raw address has no zero.
    if code.contains(inst.ty(), &|def| def.op() == Op::TypePointer) {
        return code.push(inst);
    }
    let paths = inst.ids().filter(|&id| code.class_of(id).is_some()).map(|id| code.path(id));
    let elements = paths.filter_map(|path| element(code, arrays, path.root, &path.indices));
    let must_skip = |array: &OpenArray| match array.defence {
        Defence::GuardWrites => inst.op() != Op::Load,
        defence => matches!(defence, Defence::Guard),
    };
    let may_be_garbage = |array: &OpenArray| match inst.op() {
        Op::Load => array.is_stored_to || matches!(array.defence, Defence::GuardWrites),
        op => is_atomic(op) && is_used,
    };
    let guarded: Vec<_> =
        elements.filter(|(array, _)| must_skip(array) || may_be_garbage(array)).collect();
    let may_run = !guarded.iter().any(|(array, _)| must_skip(array));
    let tests: Vec<Word> =
        guarded.into_iter().map(|(array, index)| is_in_range(code, array, index)).collect();
    let Some(in_range) =
        tests.into_iter().reduce(|a, b| code.emit(Op::LogicalAnd, code.type_of(a), &[a, b]))
    else {
        return code.push(inst);
    };
    if let Some(store) = split_result(code, &inst) {
        code.predicate(in_range, store);
    } else if let Some((wide, convert)) = widened(code, inst.ty()) {
        let (result, ty) = (inst.result_id.replace(code.fresh_id()), inst.result_type);
        let value = code.when(in_range, |code| {
            let narrow = inst.id();
            code.push(inst);
            Some(code.emit(convert, wide, &[narrow]))
        });
        code.push(Instruction::new(convert, ty, result, id_operands(value.as_slice())));
    } else if may_run {
        let (value, zero) =
            (code.emit_with(inst.op(), inst.ty(), inst.operands.clone()), code.null(inst.ty()));
        let operands = id_operands(&[in_range, value, zero]);
        code.push(Instruction::new(Op::Select, inst.result_type, inst.result_id, operands));
    } else {
        code.predicate(in_range, inst);
    }
}

/// `modf` and `frexp` return one result and store another. This writes the part that must run in
/// any case, and returns the store.
fn split_result(code: &mut Code<'_>, inst: &Instruction) -> Option<Instruction> {
    if inst.op() != Op::ExtInst || inst.word(0) != code.glsl_std() {
        return None;
    }
    let op = match GlslStd450Op::from_u32(inst.word(1))? {
        GlslStd450Op::Modf => GlslStd450Op::ModfStruct,
        GlslStd450Op::Frexp => GlslStd450Op::FrexpStruct,
        _ => return None,
    };
    let types = [inst.ty(), code.pointee(inst.word(3))];
    let pair_type = code.declare(Op::TypeStruct, None, id_operands(&types));
    let pair = code.glsl(op, pair_type, &[inst.word(2)]);
    let [returned, stored] = [0, 1].map(|part| {
        let operands = [Operand::IdRef(pair), Operand::LiteralBit32(part)];
        code.emit_with(Op::CompositeExtract, types[part as usize], operands)
    });
    code.alias(inst.id(), returned);
    Some(instruction(Op::Store, id_operands(&[inst.word(3), stored])))
}

/// A module that only stores a narrow type can have no constant or phi of it. For such a type, this
/// returns the 32-bit type to use, and the instruction that converts both ways.
fn widened(editor: &mut Editor, ty: Word) -> Option<(Word, Op)> {
    let mut scalar = editor.def(editor.scalar_type(ty)).clone();
    let integer = if editor.is_signed(ty) { Op::SConvert } else { Op::UConvert };
    let (arithmetic, convert) = match (scalar.op(), scalar.word(0)) {
        (Op::TypeInt, 8) => (Capability::Int8, integer),
        (Op::TypeInt, 16) => (Capability::Int16, integer),
        (Op::TypeFloat, 16) => (Capability::Float16, Op::FConvert),
        _ => return None,
    };
    if features::declared(editor).contains(&arithmetic) {
        return None;
    }
    scalar.operands[0] = Operand::LiteralBit32(32);
    let wide = editor.intern(scalar.op(), None, scalar.operands);
    Some((editor.len(ty).map_or(wide, |len| editor.vector_type(wide, len as u32)), convert))
}
