//! A module under edit: definitions, names and decorations by id, and new declarations.
//!
//! Queries are total. An unknown id has the definition `OpNop` and a missing operand reads as 0,
//! which is not an id, so a pass needs no error path for a module that makes no sense.
//! [`Editor::def`] answers from copies, which [`Editor::declare`], [`Editor::redeclare`] and
//! [`Editor::rewrite`] keep current. Call [`Editor::reindex`] after editing `module` by hand.

use std::collections::BTreeMap;

use rspirv::binary::Assemble;
use rspirv::dr::{Instruction, Module, ModuleHeader, Operand};
use rspirv::spirv::{Capability, Decoration, Op, StorageClass, Word};
use rustc_hash::{FxHashMap, FxHashSet};
use volten_types::sort::sort_by_key;

use super::{InstructionExt, Walkable, instruction};
use crate::error::Error;

/// A module with an index.
#[derive(Debug)]
pub(crate) struct Editor {
    /// The module, less its names and decorations, which [`Editor::finish`] puts back.
    pub module: Module,
    /// The kernel's name, for errors.
    pub kernel: String,
    bound: Word,
    /// The first is the `OpNop` of unknown ids.
    defs: Vec<Instruction>,
    /// Each id's index in `defs`.
    places: Vec<u32>,
    /// Names and decorations by their target.
    notes: BTreeMap<Word, Vec<Instruction>>,
    interned: FxHashMap<(Op, Option<Word>, Vec<Operand>), Word>,
}

impl Editor {
    /// Indexes a module that came from [`parse`](super::parse()).
    pub(crate) fn new(module: Module, kernel: &str) -> Self {
        let mut editor = Self {
            bound: module.header.as_ref().map_or(1, |header| header.bound),
            module,
            kernel: kernel.to_owned(),
            defs: vec![instruction(Op::Nop, [])],
            places: Vec::new(),
            notes: BTreeMap::new(),
            interned: FxHashMap::default(),
        };
        editor.reindex();
        editor
    }

    /// Builds the index anew, and takes in any names and decorations added to `module`.
    pub(crate) fn reindex(&mut self) {
        for note in self.module.debug_names.drain(..).chain(self.module.annotations.drain(..)) {
            self.notes.entry(note.word(0)).or_default().push(note);
        }
        self.defs.truncate(1);
        self.places.clear();
        self.interned.clear();
        let module = std::mem::take(&mut self.module);
        module.walk().for_each(|inst| self.record(inst));
        self.module = module;
    }

    #[inline(never)]
    pub(crate) fn record(&mut self, inst: &Instruction) {
        let Some(id) = inst.result_id else { return };
        self.bound = self.bound.max(id + 1);
        self.places.resize(self.bound as usize, 0);
        match &mut self.places[id as usize] {
            place @ 0 => {
                *place = self.defs.len() as u32;
                self.defs.push(inst.clone());
            }
            place => self.defs[*place as usize] = inst.clone(),
        }
        // Arrays and structs that look alike differ in their decorations.
        let is_aggregate =
            matches!(inst.op(), Op::TypeArray | Op::TypeRuntimeArray | Op::TypeStruct);
        if (inst.op().is_type() || inst.op().is_constant()) && !is_aggregate {
            self.interned.entry((inst.op(), inst.result_type, inst.operands.clone())).or_insert(id);
        }
    }

    pub(super) fn forget_interned(&mut self) {
        self.interned.clear();
    }

    /// An [`Error::InvalidKernel`] about this module.
    #[inline(never)]
    pub(crate) fn invalid(&self, reason: impl Into<String>) -> Error {
        Error::InvalidKernel { kernel: self.kernel.clone(), reason: reason.into() }
    }

    /// An id that nothing has yet.
    pub(crate) fn fresh_id(&mut self) -> Word {
        self.bound += 1;
        self.bound - 1
    }

    /// The instruction that defines `id`.
    #[inline(never)]
    pub(crate) fn def(&self, id: Word) -> &Instruction {
        &self.defs[self.places.get(id as usize).map_or(0, |&place| place as usize)]
    }

    fn notes(&self, id: Word, op: Op) -> impl Iterator<Item = &Instruction> {
        self.notes_of(id).iter().filter(move |note| note.op() == op)
    }

    /// The name of `id`, unless it has none or an empty one.
    #[inline(never)]
    pub(crate) fn name(&self, id: Word) -> Option<&str> {
        self.notes(id, Op::Name).map(|note| note.text(1)).find(|name| !name.is_empty())
    }

    /// The name of a member of the struct `ty`.
    #[inline(never)]
    pub(crate) fn member_name(&self, ty: Word, member: u32) -> Option<&str> {
        let note = self.notes(ty, Op::MemberName).find(|note| note.word(1) == member)?;
        Some(note.text(2)).filter(|name| !name.is_empty())
    }

    /// The number that goes with a decoration of `id`, or 0 for one that has none.
    #[inline(never)]
    pub(crate) fn decoration(&self, id: Word, decoration: Decoration) -> Option<u32> {
        let mut notes = self.notes(id, Op::Decorate);
        Some(notes.find(|note| note.operands.get(1) == Some(&decoration.into()))?.word(2))
    }

    /// The same for a member of the struct `ty`.
    #[inline(never)]
    pub(crate) fn member_decoration(
        &self,
        ty: Word,
        member: u32,
        which: Decoration,
    ) -> Option<u32> {
        let mut notes = self.notes(ty, Op::MemberDecorate).filter(|note| note.word(1) == member);
        Some(notes.find(|note| note.operands.get(2) == Some(&which.into()))?.word(3))
    }

    /// The names and decorations of `id` and of its members, as instructions.
    #[inline(never)]
    pub(crate) fn notes_of(&self, id: Word) -> &[Instruction] {
        self.notes.get(&id).map_or(&[], Vec::as_slice)
    }

    /// The same, to edit.
    #[inline(never)]
    pub(crate) fn notes_mut(&mut self, id: Word) -> &mut Vec<Instruction> {
        self.notes.entry(id).or_default()
    }

    /// Sets a decoration of `id`, with its number if it takes one.
    #[inline(never)]
    pub(crate) fn decorate(&mut self, id: Word, decoration: Decoration, value: Option<u32>) {
        self.undecorate(id, decoration);
        let mut operands = vec![Operand::IdRef(id), decoration.into()];
        operands.extend(value.map(Operand::LiteralBit32));
        self.notes_mut(id).push(instruction(Op::Decorate, operands));
    }

    /// Sets a decoration of a member of the struct `ty`.
    pub(crate) fn decorate_member(
        &mut self,
        ty: Word,
        member: u32,
        which: Decoration,
        value: Option<u32>,
    ) {
        let mut operands = vec![Operand::IdRef(ty), Operand::LiteralBit32(member), which.into()];
        self.notes_mut(ty).retain(|note| !note.operands.starts_with(&operands));
        operands.extend(value.map(Operand::LiteralBit32));
        self.notes_mut(ty).push(instruction(Op::MemberDecorate, operands));
    }

    /// Takes a decoration off `id`.
    #[inline(never)]
    pub(crate) fn undecorate(&mut self, id: Word, decoration: Decoration) {
        self.notes_mut(id).retain(|note| note.operands.get(1) != Some(&decoration.into()));
    }

    /// Adds a type, constant or global variable, even if there is one like it.
    #[inline(never)]
    pub(crate) fn declare(
        &mut self,
        op: Op,
        ty: Option<Word>,
        operands: impl Into<Vec<Operand>>,
    ) -> Word {
        let id = self.fresh_id();
        self.push_global(Instruction::new(op, ty, Some(id), operands.into()));
        id
    }

    #[inline(never)]
    pub(super) fn push_global(&mut self, inst: Instruction) {
        self.record(&inst);
        self.module.types_global_values.push(inst);
    }

    /// Replaces the type, constant or global variable that has the id of `inst`. Only a variable
    /// may refer to what was declared after the original.
    pub(crate) fn redeclare(&mut self, inst: Instruction) {
        if inst.op() != Op::Variable {
            self.interned.retain(|_, id| *id != inst.id());
        }
        self.record(&inst);
        let globals = &mut self.module.types_global_values;
        if let Some(old) = globals.iter_mut().find(|old| old.result_id == inst.result_id) {
            *old = inst;
        }
    }

    /// Finds or adds a constant, or a type other than an array or a struct.
    #[inline(never)]
    pub(crate) fn intern(
        &mut self,
        op: Op,
        ty: Option<Word>,
        operands: impl Into<Vec<Operand>>,
    ) -> Word {
        let key = (op, ty, operands.into());
        self.interned.get(&key).copied().unwrap_or_else(|| self.declare(op, ty, key.2))
    }

    #[inline(never)]
    pub(crate) fn bool_type(&mut self) -> Word {
        self.intern(Op::TypeBool, None, [])
    }

    /// The unsigned integer type of `bits` bits.
    #[inline(never)]
    pub(crate) fn uint_type(&mut self, bits: u32) -> Word {
        self.intern(Op::TypeInt, None, [bits, 0].map(Operand::LiteralBit32))
    }

    #[inline(never)]
    pub(crate) fn vector_type(&mut self, component: Word, len: u32) -> Word {
        self.intern(Op::TypeVector, None, [Operand::IdRef(component), Operand::LiteralBit32(len)])
    }

    #[inline(never)]
    pub(crate) fn pointer_type(&mut self, class: StorageClass, pointee: Word) -> Word {
        self.intern(Op::TypePointer, None, [class.into(), Operand::IdRef(pointee)])
    }

    /// A `u32` constant.
    #[inline(never)]
    pub(crate) fn uint(&mut self, value: u32) -> Word {
        let ty = self.uint_type(32);
        self.constant(ty, value.into())
    }

    /// The scalar constant of type `ty` with these low bits, or a vector of it.
    #[inline(never)]
    pub(crate) fn constant(&mut self, ty: Word, bits: u64) -> Word {
        let (op, operands) = if self.def(ty).op() == Op::TypeVector {
            let (component, len) = (self.def(ty).word(0), self.def(ty).word(1));
            let component = Operand::IdRef(self.constant(component, bits));
            (Op::ConstantComposite, vec![component; len as usize])
        } else {
            self.scalar_literal(ty, bits)
        };
        self.intern(op, Some(ty), operands)
    }

    /// The opcode and operands of a scalar constant.
    pub(super) fn scalar_literal(&self, ty: Word, bits: u64) -> (Op, Vec<Operand>) {
        let literal = match self.width(ty) {
            None if bits == 0 => return (Op::ConstantFalse, vec![]),
            None => return (Op::ConstantTrue, vec![]),
            Some(64) => Operand::LiteralBit64(bits),
            Some(width) if self.is_signed(ty) => {
                Operand::LiteralBit32(sign_extend(bits, width) as u32)
            }
            Some(width) => Operand::LiteralBit32(truncate(bits, width) as u32),
        };
        (Op::Constant, vec![literal])
    }

    /// The zero of any type.
    #[inline(never)]
    pub(crate) fn null(&mut self, ty: Word) -> Word {
        self.intern(Op::ConstantNull, Some(ty), [])
    }

    /// Adds a global variable.
    #[inline(never)]
    pub(crate) fn add_variable(&mut self, class: StorageClass, pointee: Word) -> Word {
        let ty = self.pointer_type(class, pointee);
        self.declare(Op::Variable, Some(ty), [class.into()])
    }

    /// Declares a capability, unless the module has.
    pub(crate) fn enable(&mut self, capability: Capability) {
        if self.module.capabilities.iter().all(|inst| inst.operands != [capability.into()]) {
            self.module.capabilities.push(instruction(Op::Capability, [capability.into()]));
        }
    }

    /// Finds or adds the import of `GLSL.std.450`.
    pub(crate) fn glsl_std(&mut self) -> Word {
        const NAME: &str = "GLSL.std.450";
        if let Some(set) = self.module.ext_inst_imports.iter().find(|set| set.text(0) == NAME) {
            return set.id();
        }
        let set =
            Instruction::new(Op::ExtInstImport, None, Some(self.fresh_id()), vec![NAME.into()]);
        self.record(&set);
        self.module.ext_inst_imports.push(set.clone());
        set.id()
    }

    /// The ids that the entry points reach: functions, all that is in them, and globals.
    pub(crate) fn reached(&self) -> FxHashSet<Word> {
        let functions: FxHashMap<_, _> =
            self.module.functions.iter().map(|f| (f.def_id(), f)).collect();
        let mut pending: Vec<Word> = self.module.entry_points.iter().map(|e| e.word(1)).collect();
        pending.extend(self.module.execution_modes.iter().flat_map(InstructionExt::ids));
        let mut reached = FxHashSet::with_capacity_and_hasher(self.defs.len(), Default::default());
        let has_id_notes = self.notes.values().flatten().any(|note| note.op() == Op::DecorateId);
        while let Some(id) = pending.pop() {
            if !reached.insert(id) {
                continue;
            }
            let mut visit = |inst: &Instruction| {
                if let Some(id) = inst.result_id {
                    reached.insert(id);
                }
                inst.ids().chain(inst.result_type).for_each(|id| {
                    if !reached.contains(&id) {
                        pending.push(id);
                    }
                });
                if has_id_notes {
                    self.notes(inst.id(), Op::DecorateId).for_each(|it| pending.extend(it.ids()));
                }
            };
            match functions.get(&Some(id)) {
                Some(function) => function.walk().for_each(visit),
                None => visit(self.def(id)),
            }
        }
        reached
    }

    /// Drops what no entry point reaches, and lists the variables left in each entry point.
    pub(crate) fn prune(&mut self) {
        let reached = self.reached();
        let module = &mut self.module;
        module
            .functions
            .retain(|function| function.def_id().is_some_and(|id| reached.contains(&id)));
        module.ext_inst_imports.retain(|set| reached.contains(&set.id()));
        let globals = &mut module.types_global_values;
        globals.retain(|inst| reached.contains(&inst.result_id.unwrap_or(inst.word(0))));
        // Variables go last, since a pass may have given one a newer type or initialiser.
        sort_by_key(globals, |inst| inst.op() == Op::Variable);
        let variables = globals.iter().filter(|inst| inst.op() == Op::Variable);
        for entry in &mut module.entry_points {
            entry.operands.truncate(3);
            entry.operands.extend(variables.clone().map(|variable| Operand::IdRef(variable.id())));
        }
        for dead in self.defs[1..].iter().filter(|def| !reached.contains(&def.id())) {
            self.places[dead.id() as usize] = 0;
        }
        self.notes.retain(|id, _| reached.contains(id));
        self.interned.retain(|_, id| reached.contains(id));
    }

    /// The pruned module, as SPIR-V 1.5, or as 1.6 if it has an extension that needs that.
    pub(crate) fn finish(mut self) -> Module {
        self.prune();
        let mut header = ModuleHeader::new(self.bound);
        let mut extensions = self.module.extensions.iter().map(|inst| inst.text(0));
        let is_late =
            |name| matches!(name, "SPV_NV_cooperative_matrix2" | "SPV_NV_tensor_addressing");
        header.set_version(1, if extensions.any(is_late) { 6 } else { 5 });
        self.module.header = Some(header);
        self.into_module()
    }

    /// The module as it is, with its names and decorations.
    pub(super) fn into_module(mut self) -> Module {
        let notes = self.notes.into_values().flatten();
        (self.module.debug_names, self.module.annotations) =
            notes.partition(|note| matches!(note.op(), Op::Name | Op::MemberName));
        if let Some(header) = &mut self.module.header {
            header.bound = self.bound;
        }
        self.module
    }

    /// The words of [`Editor::finish`].
    pub(crate) fn assemble(self) -> Vec<u32> {
        self.finish().assemble()
    }
}

/// The low `width` bits.
pub(super) fn truncate(bits: u64, width: u32) -> u64 {
    bits & u64::MAX >> (64 - width)
}

/// The low `width` bits, read as a signed number.
pub(super) fn sign_extend(bits: u64, width: u32) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}
