//! Making and reading single instructions.

use std::sync::OnceLock;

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

/// A walk over instructions. It is collected, since rspirv's are deep nests of adapters, which are slow
/// to step through and would be compiled again for each closure that they meet.
pub(crate) type Walk<'a> = std::vec::IntoIter<&'a Instruction>;

/// A walk over `before`, then over `functions`.
#[inline(never)]
pub(super) fn walk<'a>(mut before: Vec<&'a Instruction>, functions: &'a [Function]) -> Walk<'a> {
    for function in functions {
        before.extend(function.def.iter().chain(&function.parameters));
        for block in &function.blocks {
            before.extend(&block.label);
            before.extend(&block.instructions);
        }
        before.extend(&function.end);
    }
    before.into_iter()
}

/// rspirv's `all_inst_iter`, as a [`Walk`].
pub(crate) trait Walkable {
    fn walk(&self) -> Walk<'_>;
}

impl Walkable for Function {
    #[inline(never)]
    fn walk(&self) -> Walk<'_> {
        walk(Vec::new(), std::slice::from_ref(self))
    }
}

impl Walkable for Module {
    #[inline(never)]
    fn walk(&self) -> Walk<'_> {
        walk(self.global_inst_iter().collect(), &self.functions)
    }
}

/// An instruction with no result.
#[inline(never)]
pub(crate) fn instruction(op: Op, operands: impl Into<Vec<Operand>>) -> Instruction {
    // rspirv searches its whole grammar for each.
    static CLASSES: [OnceLock<Instruction>; 256] = [const { OnceLock::new() }; 256];
    let new = || Instruction::new(op, None, None, Vec::new());
    let bare = CLASSES.get(op as usize).map_or_else(new, |class| class.get_or_init(new).clone());
    Instruction { operands: operands.into(), ..bare }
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
