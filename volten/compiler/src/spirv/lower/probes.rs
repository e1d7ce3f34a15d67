//! Makes a kernel record its log statements, and each access that is out of range.
//!
//! An index is checked where its pointer is used, since only there is it certain that no guard
//! applies. The access then goes on as it would have, bounded by hardening and by `storage`.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, Op, StorageClass, Word};
use volten_types::sort::distinct;

use super::super::debug_buffer::{Style, Subject};
use super::super::harden::{at_most, clamp, unclamped};
use super::super::marks::Mark;
use super::super::{Code, Editor, InstructionExt, is_access_chain, is_atomic, load};
use super::record::{Recorder, Register};
use crate::interface::{Access, Grid, Role, Storage, Variant};
use crate::program::Program;

struct Prober<'a> {
    program: &'a Program,
    recorder: Recorder<'a>,
    /// Where in Rust source the access that is being checked is.
    position: Option<String>,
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
    let (mut prober, main) = (Prober { program, recorder, position: None }, editor.main());
    let watches_loops =
        variant.probes.checks && editor.code().any(|inst| inst.op() == Op::LoopMerge);
    let by_element =
        if variant.probes.checks { prober.taken_by_element(editor) } else { Vec::new() };
    editor.rewrite(|code, inst| {
        if code.at_entry && code.function == main {
            prober.recorder.start_invocation(code);
        }
        match code.called_mark(&inst) {
            Some(mark @ (Mark::Log(message) | Mark::Print(message))) => {
                let style = if let Mark::Log(_) = mark { Style::C } else { Style::Rust };
                let subject = Subject::Log { message: message.to_owned(), style };
                let values: Vec<_> = inst.ids().skip(1).collect();
                prober.recorder.record(code, None, subject, &values);
            }
            Some(Mark::Assert(text)) => {
                let (position, message) = text.split_once('\n').unwrap_or(("", text));
                let subject = Subject::Panic { position: position.into(), message: message.into() };
                let values: Vec<_> = inst.ids().skip(2).collect();
                prober.recorder.record(code, Some(inst.word(1)), subject, &values);
            }
            Some(Mark::TooManyThreads) => {
                let values: Vec<_> = inst.ids().skip(1).collect();
                prober.recorder.record(code, None, Subject::TooManyThreads, &values);
            }
            Some(Mark::Tile) => {
                prober.recorder.start_tile(code, [1, 2, 3, 4].map(|n| inst.word(n)))
            }
            Some(_) => {
                prober.recorder.start_row(code, [1, 2, 3].map(|n| inst.word(n)));
                prober.check_row(code, &by_element, inst.word(1));
            }
            None if watches_loops && inst.op() == Op::Return && code.function == main => {
                prober.check_loops(code);
                code.push(inst);
            }
            None if variant.probes.checks => prober.check(code, inst),
            None => code.push(inst),
        }
    });
}

/// The length of the open array that is this member of `variable`.
fn open_len(code: &mut Code<'_>, variable: Word, member: u32) -> Word {
    let uint = code.uint_type(32);
    code.emit_with(Op::ArrayLength, uint, [Operand::IdRef(variable), Operand::LiteralBit32(member)])
}

impl Prober<'_> {
    /// The buffers of which threads in a row each take an element, and whether they only write it.
    /// A batch loads before its threads start, so these are checked as each does.
    fn taken_by_element(&self, editor: &Editor) -> Vec<(Word, bool)> {
        let chains = editor.code().filter(|inst| is_access_chain(inst.op()));
        let variables = distinct(chains.map(|chain| editor.path(chain.id()).root).collect());
        let taken = |variable| {
            let role = self.buffer(editor, variable).filter(|it| self.is_checked_by_row(it))?.role;
            Some((variable, role == Role::Result))
        };
        variables.into_iter().filter_map(taken).collect()
    }

    fn buffer(&self, editor: &Editor, variable: Word) -> Option<&Storage> {
        let binding = editor.decoration(variable, Decoration::Binding)?;
        let is_storage = editor.class_of(variable) == Some(StorageClass::StorageBuffer);
        self.program.interface.buffers.get(binding as usize).filter(|_| is_storage)
    }

    fn is_checked_by_row(&self, buffer: &Storage) -> bool {
        buffer.role != Role::Whole && matches!(self.program.interface.grid, Grid::Linear { .. })
    }

    /// Some drivers allow a thread a limited number of iterations in all, after which each loop ends at its
    /// first. So one more loop, whose length no compiler can know, shows whether that has happened.
    fn check_loops(&mut self, code: &mut Code<'_>) {
        let (uint, bool) = (code.uint_type(32), code.bool_type());
        let [zero, one, two] = [0, 1, 2].map(|value| code.uint(value));
        let (len, done) =
            (self.recorder.opaque_zero(code), code.add_variable(StorageClass::Private, uint));
        let len = code.emit(Op::IAdd, uint, &[len, two]);
        code.effect(Op::Store, &[done, zero]);
        code.repeat([zero, len, one], |code, index| code.effect(Op::Store, &[done, index]));
        let last = load(code, done);
        let is_whole = code.emit(Op::INotEqual, bool, &[last, zero]);
        self.recorder.record(code, Some(is_whole), Subject::LoopsCut, &[]);
    }

    /// Checks the elements that the thread `index` takes. A thread that is past them all is not an
    /// error if it can change nothing else.
    fn check_row(&mut self, code: &mut Code<'_>, taken: &[(Word, bool)], index: Word) {
        let interface = &self.program.interface;
        let scatters = interface.has_images()
            || interface
                .buffers
                .iter()
                .any(|it| it.role == Role::Whole && it.access > Access::Read);
        let bool = code.bool_type();
        let lens: Vec<_> = taken.iter().map(|&(variable, _)| open_len(code, variable, 0)).collect();
        let is_idle = lens.iter().fold(code.constant(bool, (!scatters).into()), |so_far, &len| {
            let is_past = code.emit(Op::UGreaterThanEqual, bool, &[index, len]);
            code.emit(Op::LogicalAnd, bool, &[so_far, is_past])
        });
        for (&(variable, writes), len) in taken.iter().zip(lens) {
            let inside = code.emit(Op::ULessThan, bool, &[index, len]);
            let is_right = code.emit(Op::LogicalOr, bool, &[inside, is_idle]);
            self.report(code, is_right, variable, [index, len], writes);
        }
    }

    fn check(&mut self, code: &mut Code<'_>, mut inst: Instruction) {
        if let Some(Mark::At(position)) = code.mark_of(inst.ids().next().unwrap_or(0)) {
            self.position = Some(position.to_owned());
        }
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
        self.position = None;
        // An unchecked kernel has no clamps, and must live to make its report.
        clamp(code, &mut inst);
        let (id, op) = (inst.id(), inst.op());
        code.push(inst);
        if let (Op::All, Some(Mark::Pixel { writes })) = (op, code.mark_of(id)) {
            self.check_pixel(code, id, writes);
        }
    }

    fn check_pointer(&mut self, code: &mut Code<'_>, pointer: Word, writes: bool) {
        let Some(path) = code.class_of(pointer).map(|_| code.path(pointer)) else { return };
        let buffer = self.buffer(code, path.root);
        let is_trusted = code.mark_of(pointer) == Some(Mark::InRange);
        if is_trusted || buffer.is_some_and(|buffer| self.is_checked_by_row(buffer)) {
            return;
        }
        let is_buffer = buffer.is_some();
        let mut ty = code.pointee(path.root);
        for (depth, &index) in path.indices.iter().enumerate() {
            match (code.def(ty).op(), code.value(path.indices[0])) {
                (Op::TypeRuntimeArray, Some(member)) if depth == 1 && is_buffer => {
                    let len = open_len(code, path.root, member as u32);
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

    /// `inside` is hardening's own test, which compares a pixel's coordinates with a query of the size.
    fn check_pixel(&mut self, code: &mut Code<'_>, inside: Word, writes: bool) {
        let axes = code.def(code.def(inside).word(0));
        let (place, size) = (axes.word(0), axes.word(1));
        let variable = code.origin(code.def(size).word(0)).unwrap_or(0);
        self.report(code, inside, variable, [place, size], writes);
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
        let subject = Subject::OutOfBounds { name, writes, position: self.position.clone() };
        self.recorder.record(code, Some(inside), subject, &values);
    }
}
