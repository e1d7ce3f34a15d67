//! The debug buffer: the one buffer in which kernels leave log records and out-of-bounds accesses, as both the
//! code that writes it and the host see it.
//!
//! It has two sections. Each starts with [`HEADER_WORDS`]: how many records threads have claimed,
//! which stops growing soon after the section is full, and in two words how many they wanted. A
//! record is the number of its [`Site`], the thread's x, y and z, and then its values.

use rspirv::dr::Operand;
use rspirv::spirv::{Op, Word};

use super::{Code, Editor, InstructionExt};

/// The words before a section's records.
pub const HEADER_WORDS: u32 = 4;
/// Where the host puts a number for each dispatch that is checked.
pub const CALL_WORD: u32 = Section::ERROR.start + HEADER_WORDS - 1;
pub(crate) const PLACE_WORDS: u32 = 4;
pub(crate) const MAX_VALUE_WORDS: u32 = 28;
/// The words for the values of a record that is no log statement.
pub(crate) const MAX_ERROR_WORDS: u32 = 6;

/// A header, and records of one size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Section {
    /// Its first word.
    pub start: u32,
    /// The size of a record.
    pub record_words: u32,
}

impl Section {
    /// Room for the first record that is no log statement. Its last word is a copy of [`CALL_WORD`].
    pub const ERROR: Self = Self { start: 0, record_words: PLACE_WORDS + MAX_ERROR_WORDS + 1 };
    /// As many log records as the rest of the buffer holds.
    pub const LOG: Self =
        Self { start: Self::ERROR.words(1) as u32, record_words: PLACE_WORDS + MAX_VALUE_WORDS };

    /// Its size, with room for this many records.
    pub const fn words(self, records: u32) -> u64 {
        HEADER_WORDS as u64 + records as u64 * self.record_words as u64
    }
}

/// What does not vary among the records of one statement or access in a kernel's code.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Site {
    /// The name of the kernel that the code was written in.
    pub kernel: String,
    /// What a record reports.
    pub subject: Subject,
    /// The type of each of its values.
    pub values: Vec<ValueType>,
}

/// What a record reports.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Subject {
    /// A log statement.
    #[non_exhaustive]
    Log {
        /// Its string.
        message: String,
        /// How that says where the values go.
        style: Style,
    },
    /// Rust code did what would panic.
    #[non_exhaustive]
    Panic {
        /// Its file and line.
        position: String,
        /// A format string for the values.
        message: String,
    },
    /// An access. The values are an index and a length, or a pixel's coordinates and its image's size.
    #[non_exhaustive]
    OutOfBounds {
        /// The name of what was indexed.
        name: Option<String>,
        /// Whether it changes memory.
        writes: bool,
        /// Its file and line, if it is in Rust.
        position: Option<String>,
    },
    /// The driver has ended a thread's loops early.
    LoopsCut,
    /// A thread count cannot be run. The values are its three axes, and the number of its call.
    TooManyThreads,
}

/// How a message says where its values go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Style {
    /// As `printf` does.
    C,
    /// As `format!` does, with the values in order.
    Rust,
}

/// The type of a recorded value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ValueType {
    /// The type of its numbers.
    pub number: Number,
    /// How many it has: 1 for a scalar.
    pub len: u32,
}

/// The type of a recorded number. Narrower ones are recorded as those of 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is the Rust type of its name")]
pub enum Number {
    Bool,
    U32,
    I32,
    F32,
    U64,
    I64,
    F64,
}

impl Number {
    /// The words that it takes, of which the low one is first.
    pub fn words(self) -> u32 {
        1 + u32::from(matches!(self, Self::U64 | Self::I64 | Self::F64))
    }
}

impl ValueType {
    /// `None` unless `ty` is a scalar or a vector.
    pub(super) fn of(editor: &Editor, ty: Word) -> Option<Self> {
        let def = editor.def(ty);
        let (scalar, len) =
            if def.op() == Op::TypeVector { (def.word(0), def.word(1)) } else { (ty, 1) };
        let number = match (editor.def(scalar).op(), editor.width(scalar), editor.is_signed(ty)) {
            (Op::TypeBool, ..) => Number::Bool,
            (Op::TypeFloat, Some(64), _) => Number::F64,
            (Op::TypeFloat, ..) => Number::F32,
            (Op::TypeInt, Some(64), true) => Number::I64,
            (Op::TypeInt, Some(64), false) => Number::U64,
            (Op::TypeInt, _, true) => Number::I32,
            (Op::TypeInt, _, false) => Number::U32,
            _ => return None,
        };
        Some(Self { number, len })
    }

    pub(crate) fn words(self) -> u32 {
        self.number.words() * self.len
    }
}

/// A scalar or vector, with numbers of at least 32 bits.
pub(crate) fn widen(code: &mut Code<'_>, value: Word) -> Word {
    let ty = code.type_of(value);
    if code.width(ty).is_none_or(|width| width >= 32) {
        return value;
    }
    let mut scalar = code.def(code.scalar_type(ty)).clone();
    let integer = if code.is_signed(ty) { Op::SConvert } else { Op::UConvert };
    let convert = if scalar.op() == Op::TypeFloat { Op::FConvert } else { integer };
    scalar.operands[0] = Operand::LiteralBit32(32);
    let wide = code.intern(scalar.op(), None, scalar.operands);
    let wide = code.len(ty).map_or(wide, |len| code.vector_type(wide, len as u32));
    code.emit(convert, wide, &[value])
}

/// A value of this shape as `u32`s, with the low half of a 64-bit number first.
pub(super) fn to_words(code: &mut Code<'_>, value: Word, shape: ValueType) -> Vec<Word> {
    let (value, uint) = (widen(code, value), code.uint_type(32));
    let split = |code: &mut Code<'_>, value: Word, len: u32| -> Vec<Word> {
        let ty = code.scalar_type(code.type_of(value));
        let part = |at| [Operand::IdRef(value), Operand::LiteralBit32(at)];
        match len {
            1 => vec![value],
            _ => (0..len).map(|at| code.emit_with(Op::CompositeExtract, ty, part(at))).collect(),
        }
    };
    let mut words = Vec::new();
    for number in split(code, value, shape.len) {
        match shape.number {
            Number::U32 => words.push(number),
            Number::I32 | Number::F32 => words.push(code.emit(Op::Bitcast, uint, &[number])),
            Number::Bool => {
                let operands = [number, code.uint(1), code.uint(0)];
                words.push(code.emit(Op::Select, uint, &operands));
            }
            Number::U64 | Number::I64 | Number::F64 => {
                let pair = code.vector_type(uint, 2);
                let halves = code.emit(Op::Bitcast, pair, &[number]);
                words.extend(split(code, halves, 2));
            }
        }
    }
    words
}
