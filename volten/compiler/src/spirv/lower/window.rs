//! Lets a dispatch run a range of the workgroups of a larger grid, which may exceed the device's limits.
//!
//! The code sees that grid's built-ins, so any kernel can be split or be larger than the group limit.

use rspirv::dr::Operand;
use rspirv::spirv::{BuiltIn, Decoration, Op, StorageClass, Word};
use rustc_hash::FxHashMap;

use super::super::{Code, Editor, InstructionExt, load};

/// The built-ins that depend on the grid, in the order in which [`place`] returns them.
const BUILT_INS: [BuiltIn; 3] =
    [BuiltIn::NumWorkgroups, BuiltIn::WorkgroupId, BuiltIn::GlobalInvocationId];

/// `binding` is that of the buffer which [`Variant::windowed`](crate::interface::Variant) describes.
pub(super) fn apply(editor: &mut Editor, binding: u32, workgroup_size: [u32; 3]) {
    let (window, main, uint) =
        (editor.add_word_buffer(binding), editor.main(), editor.uint_type(32));
    editor.decorate(window, Decoration::NonWritable, None);
    let triple = editor.vector_type(uint, 3);
    let stand_ins = BUILT_INS.map(|_| editor.add_variable(StorageClass::Private, triple));
    let replaced = BUILT_INS.into_iter().zip(stand_ins);
    let replaced: FxHashMap<_, _> =
        replaced.filter_map(|(which, to)| Some((editor.built_in(which)?, to))).collect();

    editor.rewrite(|code, inst| {
        if code.at_entry && code.function == main {
            for (variable, value) in stand_ins.into_iter().zip(place(code, window, workgroup_size))
            {
                code.effect(Op::Store, &[variable, value]);
            }
        }
        let path = code.path(inst.word(0));
        let Some(&stand_in) = replaced.get(&path.root).filter(|_| inst.op() == Op::Load) else {
            return code.push(inst);
        };
        let mut value = load(code, stand_in);
        if let [axis] = path.indices[..] {
            value = code.emit(Op::VectorExtractDynamic, uint, &[value, axis]);
        }
        let value = code.emit(Op::Bitcast, inst.ty(), &[value]);
        code.alias(inst.id(), value);
    });
}

/// The values of [`BUILT_INS`] in the larger grid. A workgroup that is past the range ends here.
fn place(code: &mut Code<'_>, window: Word, workgroup_size: [u32; 3]) -> [Word; 3] {
    let (uint, bool) = (code.uint_type(32), code.bool_type());
    let (triple, flags) = (code.vector_type(uint, 3), code.vector_type(bool, 3));
    let [width, height, depth, first, len] =
        [0, 1, 2, 3, 4].map(|index| code.load_word(window, index));
    let grid = code.emit(Op::CompositeConstruct, triple, &[width, height, depth]);
    let [size, id, local] =
        [BuiltIn::NumWorkgroups, BuiltIn::WorkgroupId, BuiltIn::LocalInvocationId]
            .map(|which| code.load_built_in(which, triple));

    // A dispatch that is the whole grid divides nothing.
    let differs = code.emit(Op::INotEqual, flags, &[size, grid]);
    let is_part = code.emit(Op::Any, bool, &[differs]);
    let moved = code.when(is_part, |code| {
        let [x, y, row_len] = [(id, 0), (id, 1), (size, 0)].map(|(value, axis)| {
            code.emit_with(
                Op::CompositeExtract,
                uint,
                [Operand::IdRef(value), Operand::LiteralBit32(axis)],
            )
        });
        let start = code.emit(Op::IMul, uint, &[y, row_len]);
        // No row starts past the range, so nothing here wraps.
        let left = code.emit(Op::ISub, uint, &[len, start]);
        let is_surplus = code.emit(Op::UGreaterThanEqual, bool, &[x, left]);
        code.return_if(is_surplus);
        let index =
            [start, x].into_iter().fold(first, |sum, it| code.emit(Op::IAdd, uint, &[sum, it]));
        let [x, row] = [Op::UMod, Op::UDiv].map(|op| code.emit(op, uint, &[index, width]));
        let [y, z] = [Op::UMod, Op::UDiv].map(|op| code.emit(op, uint, &[row, height]));
        Some(code.emit(Op::CompositeConstruct, triple, &[x, y, z]))
    });
    let id = code.emit(Op::Select, triple, &[is_part, moved.unwrap_or(id), id]);

    let sides = workgroup_size.map(|side| code.uint(side));
    let sides = code.emit(Op::CompositeConstruct, triple, &sides);
    let start = code.emit(Op::IMul, triple, &[id, sides]);
    [grid, id, code.emit(Op::IAdd, triple, &[start, local])]
}
