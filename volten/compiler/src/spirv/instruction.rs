//! Making and reading single instructions.

use rspirv::dr::{Function, Instruction, Module, Operand};
use rspirv::grammar::INSTRUCTION_TABLE;
use rspirv::spirv::{Op, Word};

/// Short, total accessors. Operands are counted after the result type and id.
pub(crate) trait InstructionExt {
    fn op(&self) -> Op;
    fn set_op(&mut self, op: Op);
    /// Whether its opcode lies in a run from a first to a last, in SPIR-V's numbering.
    fn is_among(&self, runs: &[(Op, Op)]) -> bool;
    /// The result id, or 0.
    fn id(&self) -> Word;
    /// The result type, or 0.
    fn ty(&self) -> Word;
    /// An operand that is an id or a 32-bit literal, or 0.
    fn word(&self, index: usize) -> Word;
    /// An operand that is a string, or "".
    fn text(&self, index: usize) -> &str;
    /// The operands that are ids.
    fn ids(&self) -> impl Iterator<Item = Word>;
}

impl InstructionExt for Instruction {
    fn op(&self) -> Op {
        self.class.opcode
    }

    fn set_op(&mut self, op: Op) {
        self.class = INSTRUCTION_TABLE.get(op);
    }

    fn is_among(&self, runs: &[(Op, Op)]) -> bool {
        runs.iter().any(|&(first, last)| (first as u32..=last as u32).contains(&(self.op() as u32)))
    }

    fn id(&self) -> Word {
        self.result_id.unwrap_or(0)
    }

    fn ty(&self) -> Word {
        self.result_type.unwrap_or(0)
    }

    #[inline(never)]
    fn word(&self, index: usize) -> Word {
        match self.operands.get(index) {
            Some(&(Operand::LiteralBit32(word) | Operand::LiteralExtInstInteger(word))) => word,
            other => other.and_then(Operand::id_ref_any).unwrap_or(0),
        }
    }

    fn text(&self, index: usize) -> &str {
        match self.operands.get(index) {
            Some(Operand::LiteralString(text)) => text,
            _ => "",
        }
    }

    fn ids(&self) -> impl Iterator<Item = Word> {
        self.operands.iter().filter_map(Operand::id_ref_any)
    }
}

/// A walk over instructions. It is boxed, since rspirv's are deep nests of adapters, which would be
/// compiled again for each closure that they meet.
pub(crate) type Walk<'a> = Box<dyn Iterator<Item = &'a Instruction> + 'a>;

/// rspirv's `all_inst_iter`, as a [`Walk`].
pub(crate) trait Walkable {
    fn walk(&self) -> Walk<'_>;
}

impl Walkable for Function {
    #[inline(never)]
    fn walk(&self) -> Walk<'_> {
        Box::new(self.all_inst_iter())
    }
}

impl Walkable for Module {
    #[inline(never)]
    fn walk(&self) -> Walk<'_> {
        Box::new(self.all_inst_iter())
    }
}

/// An instruction with no result.
#[inline(never)]
pub(crate) fn instruction(op: Op, operands: impl Into<Vec<Operand>>) -> Instruction {
    Instruction::new(op, None, None, operands.into())
}

#[inline(never)]
pub(crate) fn id_operands(ids: &[Word]) -> Vec<Operand> {
    ids.iter().copied().map(Operand::IdRef).collect()
}

/// A module's header, and the words of each instruction up to any that is cut short.
pub(crate) fn split_words(words: &[u32]) -> (&[u32], impl Iterator<Item = &[u32]>) {
    const HEADER_WORDS: usize = 5;
    let (header, mut rest) = words.split_at(HEADER_WORDS.min(words.len()));
    (header, std::iter::from_fn(move || rest.split_off(..(rest.first()? >> 16).max(1) as usize)))
}
