//! Rewriting function bodies, one instruction at a time.
//!
//! A pass may open branches and loops anywhere but among a block's phis or a function's variables.
//! The block is then split, and the phis and loop headers that the split disturbs are mended here.

use std::ops::{Deref, DerefMut};

use rspirv::dr::{Block, Function, Instruction, Operand};
use rspirv::spirv::{
    BuiltIn, Decoration, FunctionControl, GlslStd450Op, LoopControl, Op, SelectionControl,
    StorageClass, Word,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::marks::Mark;
use super::{Editor, InstructionExt, id_operands, instruction};

/// The position in a function at which a pass is writing. It derefs to the [`Editor`], whose
/// `module.functions` holds only those that the pass adds meanwhile.
#[derive(Debug)]
pub(crate) struct Code<'a> {
    editor: &'a mut Editor,
    /// The id of the function being rewritten.
    pub function: Word,
    /// Whether this is the function's first instruction after its variables.
    pub at_entry: bool,
    done: Vec<Block>,
    label: Word,
    current: Vec<Instruction>,
    /// The phis that splits made, which name their parents rightly already.
    new_phis: FxHashSet<Word>,
}

type Body<'a> = Box<dyn FnOnce(&mut Code<'_>, &[Word]) -> Option<Word> + 'a>;

impl Editor {
    /// Adds a function and returns its id. `body` gets the parameters, and returns the result unless
    /// `result` is void.
    pub(crate) fn define(
        &mut self,
        result: Word,
        parameters: &[Word],
        body: impl FnOnce(&mut Code<'_>, &[Word]) -> Option<Word>,
    ) -> Word {
        self.define_dyn(result, parameters, Box::new(body))
    }

    fn define_dyn(&mut self, result: Word, parameters: &[Word], body: Body<'_>) -> Word {
        let ty =
            self.intern(Op::TypeFunction, None, id_operands(&[&[result], parameters].concat()));
        let mut define = |op, ty, operands| {
            let inst = Instruction::new(op, ty, Some(self.fresh_id()), operands);
            self.record(&inst);
            inst
        };
        let def = define(
            Op::Function,
            Some(result),
            vec![FunctionControl::NONE.into(), Operand::IdRef(ty)],
        );
        let parameter = |&ty: &Word| define(Op::FunctionParameter, Some(ty), vec![]);
        let parameters: Vec<_> = parameters.iter().map(parameter).collect();
        let (id, ids) = (def.id(), parameters.iter().map(InstructionExt::id).collect::<Vec<_>>());
        let label = Some(define(Op::Label, None, vec![]));
        let function = Function {
            def: Some(def),
            end: Some(instruction(Op::FunctionEnd, [])),
            parameters,
            blocks: vec![Block { label, instructions: vec![instruction(Op::Return, [])] }],
        };

        // The other functions need no rewriting, and are kept out of its way.
        let mut functions = std::mem::replace(&mut self.module.functions, vec![function]);
        let mut body = Some(body);
        self.rewrite(|code, end| match body.take().and_then(|body| body(code, &ids)) {
            Some(value) => code.effect(Op::ReturnValue, &[value]),
            None => code.push(end),
        });
        functions.append(&mut self.module.functions);
        self.module.functions = functions;
        id
    }

    /// Replaces each instruction of each block with what `pass` writes; `code.push(inst)` keeps it.
    /// A merge instruction and the branch after it are kept without asking, so that nothing comes
    /// between them, except that `pass` sees a merge instruction that is [`Code::at_entry`].
    pub(crate) fn rewrite(&mut self, mut pass: impl FnMut(&mut Code<'_>, Instruction)) {
        self.rewrite_dyn(&mut pass);
    }

    fn rewrite_dyn(&mut self, pass: &mut dyn FnMut(&mut Code<'_>, Instruction)) {
        let mut functions = std::mem::take(&mut self.module.functions);
        for function in &mut functions {
            let id = function.def_id().unwrap_or(0);
            let mut code = Code {
                editor: self,
                function: id,
                at_entry: false,
                done: vec![],
                label: 0,
                current: vec![],
                new_phis: FxHashSet::default(),
            };
            let (mut entered, mut last_pieces) = (false, FxHashMap::default());
            for block in std::mem::take(&mut function.blocks) {
                let (label, first_piece) = (block.label_id().unwrap_or(0), code.done.len());
                code.label = label;
                let mut merging = false;
                for inst in block.instructions {
                    code.at_entry = !entered && inst.op() != Op::Variable;
                    entered |= code.at_entry;
                    merging |= matches!(inst.op(), Op::SelectionMerge | Op::LoopMerge);
                    if merging && !code.at_entry { code.push(inst) } else { pass(&mut code, inst) }
                }
                let last = code.label;
                code.start(0);
                if last != label {
                    last_pieces.insert(label, last);
                    code.mend_loop_header(first_piece);
                }
            }
            let Code { done, new_phis, .. } = code;
            function.blocks = done;
            for phi in function.all_inst_iter_mut().filter(|inst| inst.op() == Op::Phi) {
                if !new_phis.contains(&phi.id()) {
                    for parent in phi.operands.iter_mut().filter_map(Operand::id_ref_any_mut) {
                        *parent = last_pieces.get(parent).copied().unwrap_or(*parent);
                    }
                }
                self.record(phi);
            }
        }
        functions.append(&mut self.module.functions);
        self.module.functions = functions;
    }
}

impl Code<'_> {
    /// Writes an instruction as it is.
    #[inline(never)]
    pub(crate) fn push(&mut self, inst: Instruction) {
        if inst.result_id.is_some_and(|id| !same(self.def(id), &inst)) {
            self.editor.record(&inst);
        }
        self.current.push(inst);
    }

    /// Takes back what has been written in the current block, to be pushed again elsewhere.
    #[cfg(feature = "rust")]
    pub(crate) fn take(&mut self) -> Vec<Instruction> {
        std::mem::take(&mut self.current)
    }

    /// Writes an instruction that has a result, and returns its id.
    #[inline(never)]
    pub(crate) fn emit_with(
        &mut self,
        op: Op,
        ty: Word,
        operands: impl Into<Vec<Operand>>,
    ) -> Word {
        let id = self.fresh_id();
        self.push(Instruction {
            result_type: Some(ty),
            result_id: Some(id),
            ..instruction(op, operands)
        });
        id
    }

    /// The same, where all operands are ids.
    #[inline(never)]
    pub(crate) fn emit(&mut self, op: Op, ty: Word, operands: &[Word]) -> Word {
        self.emit_with(op, ty, id_operands(operands))
    }

    /// Writes an instruction that has no result and only ids as operands.
    #[inline(never)]
    pub(crate) fn effect(&mut self, op: Op, operands: &[Word]) {
        self.push(instruction(op, id_operands(operands)));
    }

    /// Loads a built-in as `ty`, through the module's variable if it has one, since there may not be two.
    pub(crate) fn load_built_in(&mut self, which: BuiltIn, ty: Word) -> Word {
        let variable = self.built_in(which).unwrap_or_else(|| {
            let variable = self.add_variable(StorageClass::Input, ty);
            let note = [Operand::IdRef(variable), Decoration::BuiltIn.into(), which.into()];
            self.notes_mut(variable).push(instruction(Op::Decorate, note));
            variable
        });
        let value = load(self, variable);
        if self.type_of(value) == ty { value } else { self.emit(Op::Bitcast, ty, &[value]) }
    }

    /// Writes a call of a function of `GLSL.std.450`.
    pub(crate) fn glsl(&mut self, op: GlslStd450Op, ty: Word, arguments: &[Word]) -> Word {
        let head = [Operand::IdRef(self.glsl_std()), Operand::LiteralExtInstInteger(op as u32)];
        self.emit_with(Op::ExtInst, ty, [&head, &id_operands(arguments)[..]].concat())
    }

    /// Defines the id `result`, which the pass has dropped, as a copy of `value`.
    pub(crate) fn alias(&mut self, result: Word, value: Word) {
        let ty = self.type_of(value);
        self.push(Instruction::new(Op::CopyObject, Some(ty), Some(result), id_operands(&[value])));
    }

    /// Writes `inst` so that it runs only if `condition` holds. Otherwise its result is zero.
    pub(crate) fn predicate(&mut self, condition: Word, mut inst: Instruction) {
        let result = inst.result_id.filter(|_| self.def(inst.ty()).op() != Op::TypeVoid);
        if result.is_some() {
            inst.result_id = Some(self.fresh_id());
        }
        let value = self.when(condition, |code| {
            let value = result.and(inst.result_id);
            code.push(inst);
            value
        });
        if let (Some(result), Some(value)) = (result, value) {
            self.alias(result, value);
        }
    }

    /// The same for a store or an atomic. A compare-exchange that does not run must seem to succeed, or a
    /// loop that retries it would never end.
    pub(crate) fn predicate_write(&mut self, condition: Word, inst: Instruction) {
        if inst.op() != Op::AtomicCompareExchange {
            return self.predicate(condition, inst);
        }
        let (result, ty, expected, found) = (inst.id(), inst.ty(), inst.word(5), self.fresh_id());
        self.predicate(condition, Instruction { result_id: Some(found), ..inst });
        let value = self.emit(Op::Select, ty, &[condition, found, expected]);
        self.alias(result, value);
    }

    /// Writes code that runs only if `condition` holds. If `then` returns a value, so does this:
    /// that value, or zero.
    pub(crate) fn when(
        &mut self,
        condition: Word,
        then: impl FnOnce(&mut Self) -> Option<Word>,
    ) -> Option<Word> {
        let (before, body, merge) = (self.label, self.fresh_id(), self.fresh_id());
        self.push(selection_merge(merge));
        self.effect(Op::BranchConditional, &[condition, body, merge]);
        self.start(body);
        let value = then(self);
        let body_end = self.label;
        self.effect(Op::Branch, &[merge]);
        self.start(merge);
        let (value, id) = (value?, self.fresh_id());
        let zero = self.editor.null(self.editor.type_of(value));
        self.phi(id, self.type_of(value), [value, body_end, zero, before]);
        Some(id)
    }

    /// Writes a call of an empty function that has this mark.
    pub(crate) fn call_mark(&mut self, mark: Mark<'_>, arguments: &[Word]) {
        let void = self.intern(Op::TypeVoid, None, []);
        let types: Vec<_> = arguments.iter().map(|&argument| self.type_of(argument)).collect();
        let ty = self.intern(Op::TypeFunction, None, id_operands(&[&[void], &types[..]].concat()));
        let last = self.module.functions.last().and_then(Function::def_id);
        let fits = |&id: &Word| self.mark_of(id) == Some(mark) && self.def(id).word(1) == ty;
        let function = last.filter(fits).unwrap_or_else(|| {
            let id = self.define(void, &types, |_, _| None);
            self.mark(id, mark);
            id
        });
        self.emit(Op::FunctionCall, void, &[&[function], arguments].concat());
    }

    /// Writes `if (condition) return`, in a function that returns nothing.
    pub(crate) fn return_if(&mut self, condition: Word) {
        let (body, merge) = (self.fresh_id(), self.fresh_id());
        self.push(selection_merge(merge));
        self.effect(Op::BranchConditional, &[condition, body, merge]);
        self.start(body);
        self.effect(Op::Return, &[]);
        self.start(merge);
    }

    /// Writes `for (i = start; i < end; i += step) body(i)`, on `u32` values. It must end.
    pub(crate) fn repeat(
        &mut self,
        [start, end, step]: [Word; 3],
        body: impl FnOnce(&mut Self, Word),
    ) {
        let (uint, bool) = (self.uint_type(32), self.bool_type());
        let [header, inside, latch, merge, index, next] = [(); 6].map(|()| self.fresh_id());
        let before = self.label;
        self.effect(Op::Branch, &[header]);
        self.start(header);
        self.phi(index, uint, [start, before, next, latch]);
        let more = self.emit(Op::ULessThan, bool, &[index, end]);
        let targets = [Operand::IdRef(merge), Operand::IdRef(latch), LoopControl::NONE.into()];
        self.push(instruction(Op::LoopMerge, targets));
        self.effect(Op::BranchConditional, &[more, inside, merge]);
        self.start(inside);
        body(self, index);
        self.effect(Op::Branch, &[latch]);
        self.start(latch);
        self.push(Instruction::new(Op::IAdd, Some(uint), Some(next), id_operands(&[index, step])));
        self.effect(Op::Branch, &[header]);
        self.start(merge);
        self.mark(header, Mark::Finite);
    }

    fn phi(&mut self, id: Word, ty: Word, operands: [Word; 4]) {
        self.new_phis.insert(id);
        self.push(Instruction::new(Op::Phi, Some(ty), Some(id), id_operands(&operands)));
    }

    /// Ends the current block and starts the one labelled `next`.
    #[inline(never)]
    pub(crate) fn start(&mut self, next: Word) {
        let label = std::mem::replace(&mut self.label, next);
        let instructions = std::mem::take(&mut self.current);
        let block = self.block(label, instructions);
        self.done.push(block);
    }

    fn block(&mut self, label: Word, instructions: Vec<Instruction>) -> Block {
        let label = Instruction::new(Op::Label, None, Some(label), vec![]);
        self.editor.record(&label);
        Block { label: Some(label), instructions }
    }

    /// A loop's merge instruction must stay in the block that the back edge enters. If the block
    /// whose pieces start at `first` had one, this moves it to a new first piece, with the phis.
    fn mend_loop_header(&mut self, first: usize) {
        let Some(tail) = self.done.last_mut().map(|block| &mut block.instructions) else { return };
        let Some(at) = tail.iter().position(|inst| inst.op() == Op::LoopMerge) else { return };
        let mut merge = tail.remove(at);
        let (header, body) = (self.done[first].label_id().unwrap_or(0), self.fresh_id());
        if merge.word(1) == header {
            merge.operands[1] = Operand::IdRef(body);
        }
        let pieces = self.done[first + 1..].iter_mut().flat_map(|block| &mut block.instructions);
        for phi in pieces.filter(|inst| inst.op() == Op::Phi) {
            let parents = phi.operands.iter_mut().filter_map(Operand::id_ref_any_mut);
            parents.filter(|parent| **parent == header).for_each(|parent| *parent = body);
        }
        let head = &mut self.done[first].instructions;
        let rest = head.split_off(head.iter().take_while(|inst| inst.op() == Op::Phi).count());
        head.extend([merge, instruction(Op::Branch, id_operands(&[body]))]);
        let block = self.block(body, rest);
        self.done.insert(first + 1, block);
    }
}

impl Deref for Code<'_> {
    type Target = Editor;

    fn deref(&self) -> &Editor {
        self.editor
    }
}

impl DerefMut for Code<'_> {
    fn deref_mut(&mut self) -> &mut Editor {
        self.editor
    }
}

/// Equality that does not compare the grammar's tables.
fn same(a: &Instruction, b: &Instruction) -> bool {
    (a.op(), a.result_type, &a.operands) == (b.op(), b.result_type, &b.operands)
}

#[inline(never)]
fn selection_merge(merge: Word) -> Instruction {
    instruction(Op::SelectionMerge, [Operand::IdRef(merge), SelectionControl::NONE.into()])
}

#[inline(never)]
pub(crate) fn load(code: &mut Code<'_>, pointer: Word) -> Word {
    let ty = code.pointee(pointer);
    code.emit(Op::Load, ty, &[pointer])
}

/// [`Code::when`], for code that returns no value.
pub(crate) fn when(code: &mut Code<'_>, condition: Word, then: impl FnOnce(&mut Code<'_>)) {
    code.when(condition, |code| {
        then(code);
        None
    });
}
