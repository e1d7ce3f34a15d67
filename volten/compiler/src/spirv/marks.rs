//! Marks: what a kernel's code says to [`lower`](crate::Program::lower) about logging, checked mode and loops.
//!
//! A mark is a debug name that no source can spell, on a value or on an empty function that the
//! code calls. So marked code is plain SPIR-V, and keeps its marks through linking, fusion and
//! saving. They are part of saved kernels: a name, once given, keeps its meaning.

use rspirv::dr::{Block, Instruction, Operand};
use rspirv::spirv::{Decoration, Op, StorageClass, Word};

use super::{Editor, InstructionExt, instruction, split_words};
use crate::interface::{BlockKind, Probes};
use crate::program::{Port, Program};

/// The longest text in a mark.
pub(crate) const MAX_TEXT_BYTES: usize = 1024;

const LOG: &str = "volten.log:";
const PRINT: &str = "volten.print:";
const ASSERT: &str = "volten.assert:";
const AT: &str = "volten.at:";
const LITERAL: &str = "volten.literal:";
const ORIGIN: &str = "volten.stage:";
const KNOWN_AS: &str = "volten.as:";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark<'a> {
    /// A function whose call logs this message with its arguments.
    Log(&'a str),
    /// The same for a message that is one of Rust's format strings, with its values in order.
    Print(&'a str),
    /// A function whose call is an error in checked mode unless its first argument holds. The text is
    /// a location in Rust source, a line end, and a format string for the other arguments.
    Assert(&'a str),
    /// A pointer whose index was applied at this location in Rust source.
    At(&'a str),
    /// A pointer that checked mode leaves alone, since a template of volten's keeps it in range.
    InRange,
    /// An `f64` constant that a literal with no suffix stands for: that literal, and its source location.
    Literal(&'a str),
    /// A log statement that reports a thread count which cannot be run, whatever is switched on.
    TooManyThreads,
    /// A function whose call starts a thread: its x, y and z, and whether it is in range, and so
    /// not surplus.
    Tile,
    /// The same for threads in a row: its index, and the width and height of the call.
    Row,
    /// An index that hardening has clamped.
    Clamp,
    /// The header of a loop that needs no bound: it is volten's own, or its kernel has no guards.
    Finite,
    /// Whether a pixel that is to be read, or written, is in its image.
    Pixel { writes: bool },
    /// A function of a fused kernel that came from the kernel of this name.
    Origin(&'a str),
    /// A variable of a fused kernel that had this name in the kernel that it came from.
    KnownAs(&'a str),
}

impl<'a> Mark<'a> {
    const PLAIN: [(&'static str, Self); 8] = [
        ("volten.log:volten.too_many_threads", Self::TooManyThreads),
        ("volten.tile", Self::Tile),
        ("volten.row", Self::Row),
        ("volten.clamp", Self::Clamp),
        ("volten.in_range", Self::InRange),
        ("volten.finite", Self::Finite),
        ("volten.read", Self::Pixel { writes: false }),
        ("volten.write", Self::Pixel { writes: true }),
    ];

    pub(crate) fn name(self) -> String {
        let (prefix, text) = match self {
            Self::Log(text) => (LOG, text),
            Self::Print(text) => (PRINT, text),
            Self::Assert(text) => (ASSERT, text),
            Self::At(text) => (AT, text),
            Self::Literal(text) => (LITERAL, text),
            Self::Origin(text) => (ORIGIN, text),
            Self::KnownAs(text) => (KNOWN_AS, text),
            _ => (Self::PLAIN.iter().find(|plain| plain.1 == self).map_or("", |it| it.0), ""),
        };
        let fitting = text.char_indices().take_while(|&(at, _)| at < MAX_TEXT_BYTES);
        prefix.chars().chain(fitting.map(|(_, c)| if c == '\0' { ' ' } else { c })).collect()
    }

    fn parse(name: &'a str) -> Option<Self> {
        let plain = Self::PLAIN.iter().find(|plain| plain.0 == name).map(|plain| plain.1);
        plain
            .or_else(|| name.strip_prefix(LOG).map(Self::Log))
            .or_else(|| name.strip_prefix(PRINT).map(Self::Print))
            .or_else(|| name.strip_prefix(ASSERT).map(Self::Assert))
            .or_else(|| name.strip_prefix(AT).map(Self::At))
            .or_else(|| name.strip_prefix(LITERAL).map(Self::Literal))
            .or_else(|| name.strip_prefix(ORIGIN).map(Self::Origin))
            .or_else(|| name.strip_prefix(KNOWN_AS).map(Self::KnownAs))
    }
}

/// What a module can record. It reads the names alone, so it costs less than loading a kernel does.
pub(crate) fn probes(words: &[u32]) -> Probes {
    let is = |inst: &[u32], op: Op| inst[0] & 0xffff == op as u32;
    let mut probes = Probes::new(false, true);
    let before_types = split_words(words).1.take_while(|inst| !is(inst, Op::TypeVoid));
    for inst in before_types.filter(|inst| is(inst, Op::Name)) {
        let name =
            || inst.iter().skip(2).flat_map(|word| word.to_le_bytes()).take_while(|&it| it != 0);
        if [LOG, PRINT].iter().any(|prefix| name().take(prefix.len()).eq(prefix.bytes())) {
            let is_error = name().eq(Mark::TooManyThreads.name().bytes());
            (probes.errors, probes.logs) = (probes.errors | is_error, probes.logs | !is_error);
        }
    }
    probes
}

impl Editor {
    /// Marks `id`, in place of any name that it has.
    pub(crate) fn mark(&mut self, id: Word, mark: Mark<'_>) {
        let notes = self.notes_mut(id);
        notes.retain(|note| note.op() != Op::Name);
        notes.push(instruction(Op::Name, [Operand::IdRef(id), mark.name().into()]));
    }

    /// Marks every loop as [`Mark::Finite`].
    pub(super) fn trust_loops(&mut self) {
        let blocks = self.module.functions.iter().flat_map(|function| &function.blocks);
        let headers =
            blocks.filter(|it| it.instructions.iter().any(|inst| inst.op() == Op::LoopMerge));
        let headers: Vec<_> = headers.filter_map(Block::label_id).collect();
        headers.into_iter().for_each(|header| self.mark(header, Mark::Finite));
    }

    pub(crate) fn mark_of(&self, id: Word) -> Option<Mark<'_>> {
        Mark::parse(self.name(id)?)
    }

    /// The mark that `inst` calls, if it does.
    pub(super) fn called_mark(&self, inst: &Instruction) -> Option<Mark<'_>> {
        let is_call = inst.op() == Op::FunctionCall && self.def(inst.ty()).op() == Op::TypeVoid;
        let is_callable = |mark: &Mark<'_>| {
            matches!(mark, Mark::Log(_) | Mark::Print(_) | Mark::Assert(_))
                || matches!(mark, Mark::TooManyThreads | Mark::Tile | Mark::Row)
        };
        is_call.then(|| self.mark_of(inst.word(0)).filter(is_callable)).flatten()
    }

    /// The name by which the author knows a variable of `program`.
    pub(crate) fn known_name<'a>(
        &'a self,
        program: &'a Program,
        variable: Word,
    ) -> Option<&'a str> {
        if let Some(Mark::KnownAs(name)) = self.mark_of(variable) {
            return Some(name);
        }
        let interface = &program.interface;
        let binding = self.decoration(variable, Decoration::Binding).map(|index| index as usize);
        let names = match self.class_of(variable)? {
            StorageClass::StorageBuffer => &interface.buffers.get(binding?)?.names,
            StorageClass::UniformConstant => &interface.images[interface.image_at(binding?)?].names,
            StorageClass::Uniform => {
                &interface.blocks.get(binding?.checked_sub(interface.buffers.len())?)?.names
            }
            StorageClass::PushConstant => {
                &interface.blocks.last().filter(|block| block.kind == BlockKind::Push)?.names
            }
            _ => match program.linkage.as_ref().and_then(|linkage| linkage.port(variable)) {
                Some(Port::Buffer(index)) => &interface.buffers.get(index)?.names,
                Some(Port::Argument(index)) => return Some(&interface.members().nth(index)?.name),
                _ => return self.name(variable).filter(|name| !name.starts_with("volten")),
            },
        };
        names.first().map(String::as_str)
    }
}
