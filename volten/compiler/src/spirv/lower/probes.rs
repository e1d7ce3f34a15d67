//! Makes a kernel record its log statements, and each access that is out of range.
//!
//! An index is checked where its pointer is used, since only there is it certain that no guard
//! applies. The access then goes on as it would have, bounded by hardening and by `storage`.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, Op, StorageClass, Word};

use super::super::debug_buffer::Subject;
use super::super::harden::{at_most, clamp, unclamped};
use super::super::marks::Mark;
use super::super::{Code, Editor, InstructionExt, is_atomic};
use super::record::{Recorder, Register};
use crate::interface::{Role, Variant};
use crate::program::Program;

struct Prober<'a> {
    program: &'a Program,
    recorder: Recorder<'a>,
}

/// The code has no [`Mark::Log`] left unless the variant logs.
pub(super) fn insert(
    editor: &mut Editor,
    program: &Program,
    variant: Variant,
    register: Register<'_>,
) {
    let binding = program.interface.first_extra_binding() + variant.extra_bindings() - 1;
    let recorder = Recorder::new(editor, binding, register);
    let (mut prober, main) = (Prober { program, recorder }, editor.main());
    editor.rewrite(|code, inst| {
        if code.at_entry && code.function == main {
            prober.recorder.start_invocation(code);
        }
        match code.called_mark(&inst) {
            Some(Mark::Log(message)) => {
                let subject = Subject::Log { message: message.to_owned() };
                let values: Vec<_> = inst.ids().skip(1).collect();
                prober.recorder.record(code, None, subject, &values);
            }
            Some(Mark::Tile) => {
                prober.recorder.start_tile(code, [1, 2, 3, 4].map(|n| inst.word(n)))
            }
            Some(_) => prober.recorder.start_row(code, [1, 2, 3].map(|n| inst.word(n))),
            None if variant.probes.checks => prober.check(code, inst),
            None => code.push(inst),
        }
    });
}

impl Prober<'_> {
    fn check(&mut self, code: &mut Code<'_>, mut inst: Instruction) {
        match inst.op() {
            Op::Load | Op::AtomicLoad => self.check_pointer(code, inst.word(0), false),
            op if op == Op::Store || is_atomic(op) => self.check_pointer(code, inst.word(0), true),
            // `modf` and `frexp` write through a pointer.
            Op::ExtInst => inst.ids().for_each(|id| self.check_pointer(code, id, true)),
            op @ (Op::VectorExtractDynamic | Op::VectorInsertDynamic) => {
                let (vector, writes) = (code.def(inst.word(0)), op == Op::VectorInsertDynamic);
                let variable = if vector.op() == Op::Load { vector.word(0) } else { 0 };
                let (variable, ty) = (code.path(variable).root, vector.ty());
                self.check_fixed(code, variable, ty, inst.word(1 + usize::from(writes)), writes);
            }
            _ => {}
        }
        // An unchecked kernel has no clamps, and must live to make its report.
        clamp(code, &mut inst);
        let (id, op) = (inst.id(), inst.op());
        code.push(inst);
        if let (Op::All, Some(Mark::Pixel { writes })) = (op, code.mark_of(id)) {
            self.check_pixel(code, id, writes);
        }
    }

    fn check_pointer(&mut self, code: &mut Code<'_>, pointer: Word, writes: bool) {
        let Some(class) = code.class_of(pointer) else { return };
        let path = code.path(pointer);
        let binding = code.decoration(path.root, Decoration::Binding);
        let buffer = binding.filter(|_| class == StorageClass::StorageBuffer);
        let buffer = buffer.and_then(|index| self.program.interface.buffers.get(index as usize));
        // Only volten's entry point touches the others.
        if buffer.is_some_and(|buffer| buffer.role != Role::Whole) {
            return;
        }
        let mut ty = code.pointee(path.root);
        for (depth, &index) in path.indices.iter().enumerate() {
            match (code.def(ty).op(), code.value(path.indices[0])) {
                (Op::TypeRuntimeArray, Some(member)) if depth == 1 && buffer.is_some() => {
                    let uint = code.uint_type(32);
                    let operands =
                        [Operand::IdRef(path.root), Operand::LiteralBit32(member as u32)];
                    let len = code.emit_with(Op::ArrayLength, uint, operands);
                    self.check_index(code, path.root, [index, len], writes);
                }
                (Op::TypeStruct, _) => {}
                _ => self.check_fixed(code, path.root, ty, index, writes),
            }
            ty = code.part(ty, index);
        }
    }

    /// Checks an index into a part of `variable` that has the type `ty`, if that fixes its length.
    fn check_fixed(
        &mut self,
        code: &mut Code<'_>,
        variable: Word,
        ty: Word,
        index: Word,
        writes: bool,
    ) {
        let (Some(len), index) = (code.len(ty), unclamped(code, index)) else { return };
        if code.value(index).is_none_or(|index| index >= len) {
            let len = code.uint(len.min(u32::MAX.into()) as u32);
            self.check_index(code, variable, [index, len], writes);
        }
    }

    fn check_index(
        &mut self,
        code: &mut Code<'_>,
        variable: Word,
        values: [Word; 2],
        writes: bool,
    ) {
        let (bool, index) = (code.bool_type(), at_most(code, values[0], u32::MAX));
        let inside = code.emit(Op::ULessThan, bool, &[index, values[1]]);
        self.report(code, inside, variable, values, writes);
    }

    /// `inside` is hardening's own test, which compares a pixel's place with a query of the size.
    fn check_pixel(&mut self, code: &mut Code<'_>, inside: Word, writes: bool) {
        let axes = code.def(code.def(inside).word(0));
        let (place, size) = (axes.word(0), axes.word(1));
        let variable = code.origin(code.def(size).word(0)).unwrap_or(0);
        let binding = code.decoration(variable, Decoration::Binding);
        let image = binding.and_then(|binding| self.program.interface.image_at(binding as usize));
        if image.is_none_or(|image| self.program.interface.images[image].role == Role::Whole) {
            self.report(code, inside, variable, [place, size], writes);
        }
    }

    fn report(
        &mut self,
        code: &mut Code<'_>,
        inside: Word,
        variable: Word,
        values: [Word; 2],
        writes: bool,
    ) {
        let name = code.known_name(self.program, variable).map(str::to_owned);
        self.recorder.record(code, Some(inside), Subject::OutOfBounds { name, writes }, &values);
    }
}
