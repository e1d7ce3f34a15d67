//! The journal: the one buffer in which kernels leave log records and stray accesses, as both the
//! code that writes it and the host see it.
//!
//! It has two sections. Each starts with [`HEADER_WORDS`]: how many records threads have claimed,
//! which stops growing soon after the section is full, and in two words how many they wanted. A
//! record is the number of its [`Site`], the thread's x, y and z, and then its values.

use rspirv::dr::Operand;
use rspirv::spirv::{Op, Word};

use super::{Code, Editor, InstructionExt};

pub(crate) const HEADER_WORDS: u32 = 4;
pub(crate) const PLACE_WORDS: u32 = 4;
pub(crate) const MAX_VALUE_WORDS: u32 = 28;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Section {
    /// Its first word.
    pub start: u32,
    pub record_words: u32,
}

impl Section {
    /// Room for the first stray access.
    pub(crate) const STRAYS: Self = Self { start: 0, record_words: PLACE_WORDS + 4 };
    /// As many log records as the rest of the buffer holds.
    pub(crate) const LOG: Self =
        Self { start: Self::STRAYS.words(1) as u32, record_words: PLACE_WORDS + MAX_VALUE_WORDS };

    /// Its size, with room for so many records.
    pub(crate) const fn words(self, records: u32) -> u64 {
        HEADER_WORDS as u64 + records as u64 * self.record_words as u64
    }
}

/// What does not vary among the records of one place in a kernel's code.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Site {
    pub kernel: String,
    pub subject: Subject,
    pub values: Vec<Shape>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Subject {
    Log {
        message: String,
    },
    /// The values are an index and a length, or a pixel's place and the size of its image.
    Stray {
        name: Option<String>,
        writes: bool,
    },
}

/// The type of a recorded value. A scalar has the length 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Shape {
    pub number: Number,
    pub len: u32,
}

/// Narrower numbers are recorded as those of 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Number {
    Bool,
    U32,
    I32,
    F32,
    U64,
    I64,
    F64,
}

impl Number {
    pub(crate) fn words(self) -> u32 {
        1 + u32::from(matches!(self, Self::U64 | Self::I64 | Self::F64))
    }
}

impl Shape {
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
pub(super) fn widen(code: &mut Code<'_>, value: Word) -> Word {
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
pub(super) fn to_words(code: &mut Code<'_>, value: Word, shape: Shape) -> Vec<Word> {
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
