//! Writes the code that leaves a record in the [debug buffer](super::super::debug_buffer).
//!
//! A thread claims a record with an atomic and fills it with plain stores, which only a barrier
//! after the dispatch makes visible. No thread waits for another.

use rspirv::dr::Operand;
use rspirv::spirv::{BuiltIn, MemoryModel, Op, Scope, StorageClass, Word};

use super::super::debug_buffer::{
    CALL_WORD, HEADER_WORDS, PLACE_WORDS, Section, Site, Subject, ValueType, to_words,
};
use super::super::marks::Mark;
use super::super::{Code, Editor, load, when};

/// Gives each site the number that its records start with.
pub(crate) type Register<'a> = &'a mut dyn FnMut(Site) -> u32;

pub(super) struct Recorder<'a> {
    register: Register<'a>,
    buffer: Word,
    /// The private variables that hold the thread's coordinates, and whether it is in range, and so
    /// not surplus.
    thread: Word,
    is_live: Word,
    /// The scope of the atomics.
    scope: Word,
}

impl<'a> Recorder<'a> {
    pub(super) fn new(editor: &mut Editor, binding: u32, register: Register<'a>) -> Self {
        let (uint, bool) = (editor.uint_type(32), editor.bool_type());
        let buffer = editor.add_word_buffer(binding);
        let triple = editor.vector_type(uint, 3);
        // Vulkan's own memory model needs a feature for the device's scope.
        let mut model = editor.module.memory_model.iter();
        let is_vulkan = model.any(|inst| inst.operands.contains(&MemoryModel::Vulkan.into()));
        Self {
            register,
            buffer,
            thread: editor.add_variable(StorageClass::Private, triple),
            is_live: editor.add_variable(StorageClass::Private, bool),
            scope: editor.uint(if is_vulkan { Scope::QueueFamily } else { Scope::Device } as u32),
        }
    }

    /// Makes the invocation itself the thread, which it stays in a complete shader.
    pub(super) fn start_invocation(&self, code: &mut Code<'_>) {
        let (triple, bool) = (code.pointee(self.thread), code.bool_type());
        let id = code.load_built_in(BuiltIn::GlobalInvocationId, triple);
        let yes = code.constant(bool, 1);
        code.effect(Op::Store, &[self.thread, id]);
        code.effect(Op::Store, &[self.is_live, yes]);
    }

    /// Stands in for the call of a [`Mark::Tile`].
    pub(super) fn start_tile(&self, code: &mut Code<'_>, [x, y, z, is_live]: [Word; 4]) {
        let id = code.emit(Op::CompositeConstruct, code.pointee(self.thread), &[x, y, z]);
        code.effect(Op::Store, &[self.thread, id]);
        code.effect(Op::Store, &[self.is_live, is_live]);
    }

    /// Stands in for the call of a [`Mark::Row`]. Since the thread exists, no side is 0.
    pub(super) fn start_row(&self, code: &mut Code<'_>, [index, width, height]: [Word; 3]) {
        let (uint, bool) = (code.uint_type(32), code.bool_type());
        let [x, row] = [Op::UMod, Op::UDiv].map(|op| code.emit(op, uint, &[index, width]));
        let [y, z] = [Op::UMod, Op::UDiv].map(|op| code.emit(op, uint, &[row, height]));
        let yes = code.constant(bool, 1);
        self.start_tile(code, [x, y, z, yes]);
    }

    /// A zero that no compiler can see to be one: the last word of the log's header, which is unused.
    pub(super) fn opaque_zero(&self, code: &mut Code<'_>) -> Word {
        self.atomic(code, Op::AtomicLoad, Section::LOG.start + HEADER_WORDS - 1)
    }

    /// Records `values`, except in surplus threads and in those for which `unless` holds.
    pub(super) fn record(
        &mut self,
        code: &mut Code<'_>,
        unless: Option<Word>,
        subject: Subject,
        values: &[Word],
    ) {
        let is_log = matches!(subject, Subject::Log { .. });
        let section = if is_log { Section::LOG } else { Section::ERROR };
        let shapes = values.iter().map(|&value| ValueType::of(code, code.type_of(value)));
        let fits = |shapes: &Vec<ValueType>| {
            let words: u64 = shapes.iter().map(|shape| u64::from(shape.words())).sum();
            words <= (section.record_words - PLACE_WORDS).into()
        };
        // Only SPIR-V that imitates a mark has values that do not fit.
        let Some(shapes) = shapes.collect::<Option<_>>().filter(fits) else { return };
        let kernel = match code.mark_of(code.function) {
            Some(Mark::Origin(name)) => name.to_owned(),
            _ => code.kernel.clone(),
        };
        let site = (self.register)(Site { kernel, subject, values: shapes.clone() });

        let bool = code.bool_type();
        let mut condition = load(code, self.is_live);
        if let Some(unless) = unless {
            let applies = code.emit(Op::LogicalNot, bool, &[unless]);
            condition = code.emit(Op::LogicalAnd, bool, &[condition, applies]);
        }
        when(code, condition, |code| {
            self.count(code, section);
            self.claim(code, section, |code| {
                let (mut words, thread) = (vec![code.uint(site)], load(code, self.thread));
                let place = ValueType::of(code, code.type_of(thread)).map(|shape| (thread, shape));
                for (value, shape) in place.into_iter().chain(values.iter().copied().zip(shapes)) {
                    words.extend(to_words(code, value, shape));
                }
                if !is_log {
                    words.resize(section.record_words as usize - 1, code.uint(0));
                    words.push(self.atomic(code, Op::AtomicLoad, CALL_WORD));
                }
                words
            });
        });
    }

    /// Adds 1 to the 64-bit count of records wanted.
    fn count(&self, code: &mut Code<'_>, section: Section) {
        let (bool, most) = (code.bool_type(), code.uint(u32::MAX));
        let low = self.atomic(code, Op::AtomicIIncrement, section.start + 1);
        let carries = code.emit(Op::IEqual, bool, &[low, most]);
        when(code, carries, |code| {
            self.atomic(code, Op::AtomicIIncrement, section.start + 2);
        });
    }

    /// Fills the next record with what `words` computes, if there is one. The look before the claim
    /// keeps that count from wrapping.
    fn claim(
        &self,
        code: &mut Code<'_>,
        section: Section,
        words: impl FnOnce(&mut Code<'_>) -> Vec<Word>,
    ) {
        let (uint, bool) = (code.uint_type(32), code.bool_type());
        let (first, size) =
            (code.uint(section.start + HEADER_WORDS), code.uint(section.record_words));
        let capacity = if section == Section::LOG {
            let operands = [Operand::IdRef(self.buffer), Operand::LiteralBit32(0)];
            let len = code.emit_with(Op::ArrayLength, uint, operands);
            let room = code.emit(Op::ISub, uint, &[len, first]);
            code.emit(Op::UDiv, uint, &[room, size])
        } else {
            code.uint(1)
        };
        let claimed = self.atomic(code, Op::AtomicLoad, section.start);
        let may_fit = code.emit(Op::ULessThan, bool, &[claimed, capacity]);
        when(code, may_fit, |code| {
            let slot = self.atomic(code, Op::AtomicIIncrement, section.start);
            let fits = code.emit(Op::ULessThan, bool, &[slot, capacity]);
            when(code, fits, |code| {
                let skipped = code.emit(Op::IMul, uint, &[slot, size]);
                for (offset, word) in (section.start + HEADER_WORDS..).zip(words(code)) {
                    let offset = code.uint(offset);
                    let index = code.emit(Op::IAdd, uint, &[skipped, offset]);
                    let pointer = self.word(code, index);
                    code.effect(Op::Store, &[pointer, word]);
                }
            });
        });
    }

    /// A relaxed atomic that takes no value, on one word of the debug buffer.
    fn atomic(&self, code: &mut Code<'_>, op: Op, index: u32) -> Word {
        let (uint, index, relaxed) = (code.uint_type(32), code.uint(index), code.uint(0));
        let pointer = Operand::IdRef(self.word(code, index));
        let operands = [pointer, Operand::IdScope(self.scope), Operand::IdMemorySemantics(relaxed)];
        code.emit_with(op, uint, operands)
    }

    fn word(&self, code: &mut Code<'_>, index: Word) -> Word {
        code.word_pointer(self.buffer, index)
    }
}
