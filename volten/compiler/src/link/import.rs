//! Copies a function into another module, under new ids.
//!
//! Only what SPIR-V forbids to declare twice is shared. So functions may use the same names, and a
//! buffer that several read has a variable for each, at one binding.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, Op, StorageClass, Word};
use rustc_hash::FxHashMap;

use super::wires::{Node, Wire};
use crate::interface::{ImageSlot, Storage};
use crate::program::Port;
use crate::spirv::marks::Mark;
use crate::spirv::{Editor, InstructionExt};

/// A body in the module being linked.
#[derive(Debug)]
pub(super) struct Imported<'a> {
    pub wires: &'a [Wire],
    /// Its own view of the buffer or the image at each wire.
    pub buffers: &'a [Storage],
    pub images: &'a [ImageSlot],
    /// The index of its first scalar among those of all nodes.
    pub first_argument: usize,
    /// The function that runs one thread.
    pub step: Word,
    /// The private variables that are ports.
    pub ports: Vec<(Word, Port)>,
    /// The function's own private variables.
    pub state: Vec<Word>,
    /// The variable for each whole buffer, and that buffer's index in the linked kernel.
    pub bindings: Vec<(Word, usize)>,
    /// The variables of images and samplers, with their ports in the linked kernel.
    pub handles: Vec<(Word, Port)>,
}

impl Imported<'_> {
    pub(super) fn image_wire(&self, index: usize) -> Wire {
        self.wires[self.buffers.len() + index]
    }
}

/// The new id of each old one.
#[derive(Default)]
pub(super) struct Ids(FxHashMap<Word, Word>);

impl Ids {
    pub(super) fn get(&mut self, editor: &mut Editor, old: Word) -> Word {
        *self.0.entry(old).or_insert_with(|| editor.fresh_id())
    }

    fn rename(&mut self, editor: &mut Editor, inst: &mut Instruction) {
        let operands = inst.operands.iter_mut().filter_map(Operand::id_ref_any_mut);
        for id in operands.chain(&mut inst.result_type).chain(&mut inst.result_id) {
            *id = self.get(editor, *id);
        }
    }

    fn copy(&mut self, editor: &mut Editor, inst: &Instruction) -> Instruction {
        let mut inst = inst.clone();
        self.rename(editor, &mut inst);
        inst
    }

    fn copy_notes(&mut self, editor: &mut Editor, from: &Editor, old: Word) {
        for note in from.notes_of(old) {
            let note = self.copy(editor, note);
            editor.notes_mut(note.word(0)).push(note);
        }
    }
}

/// Adds the functions to `editor`, whose index lacks their code until it is built anew.
pub(super) fn import<'a>(editor: &mut Editor, nodes: &[Node<'a>]) -> Vec<Imported<'a>> {
    let (mut arguments, mut samplers) = (0, 0);
    let import = |node: &Node<'a>| {
        let imported = import_one(editor, *node, [arguments, samplers]);
        arguments += node.function.signature.arguments.len();
        samplers += node.function.signature.samplers.len();
        imported
    };
    nodes.iter().map(import).collect()
}

/// Adds all of a module but its entry point's declaration.
pub(super) fn copy_module(editor: &mut Editor, from: &Editor) -> Ids {
    let mut ids = Ids::default();
    import_header(editor, from, &mut ids);
    for global in &from.module.types_global_values {
        if global.result_id.is_some() {
            import_global(editor, from, &mut ids, global);
        }
    }
    for function in &from.module.functions {
        let mut function = function.clone();
        for block in &mut function.blocks {
            block.instructions.retain(|inst| !matches!(inst.op(), Op::Line | Op::NoLine));
        }
        for inst in function.all_inst_iter_mut() {
            ids.copy_notes(editor, from, inst.id());
            ids.rename(editor, inst);
        }
        editor.module.functions.push(function);
    }
    ids
}

fn import_one<'a>(
    editor: &mut Editor,
    Node { function, wires }: Node<'a>,
    [first_argument, first_sampler]: [usize; 2],
) -> Imported<'a> {
    let from = &function.editor;
    let mut ids = copy_module(editor, from);
    let step = ids.get(editor, from.main());
    let mut node = Imported {
        buffers: &function.signature.buffers,
        images: &function.signature.images,
        wires,
        first_argument,
        step,
        ports: vec![],
        state: vec![],
        bindings: vec![],
        handles: vec![],
    };
    let ports: FxHashMap<_, _> = function.ports.iter().copied().collect();
    for old in from.variables(StorageClass::Private) {
        let new = ids.get(editor, old);
        match ports.get(&old) {
            Some(&port) => node.ports.push((new, port)),
            None => node.state.push(new),
        }
    }
    for old in from.variables(StorageClass::StorageBuffer) {
        if let Some(&Port::Buffer(index)) = ports.get(&old)
            && let Some(&Wire::Buffer(buffer)) = wires.get(index)
        {
            node.bindings.push((ids.get(editor, old), buffer));
        }
    }
    for old in from.variables(StorageClass::UniformConstant) {
        let port = match ports.get(&old) {
            Some(&Port::Sampler(index)) => Port::Sampler(first_sampler + index),
            Some(&Port::Image(index)) => match node.image_wire(index) {
                Wire::Image(image) => Port::Image(image),
                _ => continue,
            },
            _ => continue,
        };
        node.handles.push((ids.get(editor, old), port));
    }
    node
}

fn import_header(editor: &mut Editor, from: &Editor, ids: &mut Ids) {
    let (module, old) = (&mut editor.module, &from.module);
    module.memory_model.clone_from(&old.memory_model);
    for (list, wanted) in
        [(&mut module.capabilities, &old.capabilities), (&mut module.extensions, &old.extensions)]
    {
        for inst in wanted {
            if list.iter().all(|present| present.operands != inst.operands) {
                list.push(inst.clone());
            }
        }
    }
    for set in &old.ext_inst_imports {
        match editor.module.ext_inst_imports.iter().find(|same| same.operands == set.operands) {
            Some(same) => drop(ids.0.insert(set.id(), same.id())),
            None => {
                let set = ids.copy(editor, set);
                editor.module.ext_inst_imports.push(set);
            }
        }
    }
    for string in old.debug_string_source.iter().filter(|inst| inst.op() == Op::String) {
        let string = ids.copy(editor, string);
        editor.module.debug_string_source.push(string);
    }
}

fn import_global(editor: &mut Editor, from: &Editor, ids: &mut Ids, global: &Instruction) {
    let (op, old) = (global.op(), global.id());
    let mut inst = Instruction { result_id: None, ..global.clone() };
    ids.rename(editor, &mut inst);
    let is_aggregate = matches!(op, Op::TypeArray | Op::TypeRuntimeArray | Op::TypeStruct);
    if (op.is_type() && !is_aggregate) || global.class.opname.starts_with("Constant") {
        let new = editor.intern(op, inst.result_type, inst.operands);
        ids.0.insert(old, new);
        if let Some(mark @ Mark::Literal(_)) = from.mark_of(old) {
            editor.mark(new, mark);
        }
        return;
    }
    let new = editor.declare(op, inst.result_type, inst.operands);
    ids.0.insert(old, new);
    ids.copy_notes(editor, from, old);
    if op != Op::Variable {
        // The workgroup size is the linked kernel's to state.
        editor.undecorate(new, Decoration::BuiltIn);
        // The interface has the host's types, so nothing needs the names of these.
        editor.notes_mut(new).retain(|note| !matches!(note.op(), Op::Name | Op::MemberName));
    }
}
