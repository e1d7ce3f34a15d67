//! Stores each constant table once.
//!
//! SPIR-V can index only a variable, so naga and glslang copy a constant array to a new local at
//! each look-up. A *table* is a local or private variable with an array in it that holds one
//! constant wherever it is read. All copies of one become one private variable with an initialiser.

use std::collections::BTreeMap;

use rspirv::dr::{Function, Instruction, Operand};
use rspirv::spirv::{Op, StorageClass, Word};
use rustc_hash::{FxHashMap, FxHashSet};

use super::marks::Mark;
use super::{Code, Editor, InstructionExt, Path, Walkable, is_access_chain};

/// What glslang calls its copies.
const COPY_NAME: &str = "indexable";

/// The constant in each table, by its variable.
pub(super) type Tables = BTreeMap<Word, Word>;

/// Merges the copies of each table. `ports` are variables that code yet to be linked may write.
pub(crate) fn share(editor: &mut Editor, ports: &[Word]) {
    let mut tables = find(editor);
    tables.retain(|variable, _| !ports.contains(variable));
    if tables.is_empty() {
        return;
    }
    let (first_equal, mut shared) = (first_equal(editor), FxHashMap::default());
    let mut homes = FxHashMap::default();
    for (&variable, &constant) in &tables {
        let constant = first_equal.get(&constant).copied().unwrap_or(constant);
        // Checked mode reports a table by its name.
        let name = editor.name(variable).filter(|&name| name != COPY_NAME);
        let name = name.or(editor.name(tables[&variable])).map(str::to_owned);
        let home = shared.entry((constant, name)).or_insert_with_key(|(_, name)| {
            let ty = editor.pointer_type(StorageClass::Private, editor.type_of(constant));
            let operands = [StorageClass::Private.into(), Operand::IdRef(constant)];
            let home = editor.declare(Op::Variable, Some(ty), operands);
            let note = |name: &String| vec![Operand::IdRef(home), name.as_str().into()];
            let note = name.iter().map(|name| Instruction::new(Op::Name, None, None, note(name)));
            editor.notes_mut(home).extend(note);
            home
        });
        homes.insert(variable, *home);
    }
    replace_loads(editor, &tables, |code, path, load| {
        let wanted = load.ty();
        let home = homes[&path.root];
        let ty = path.indices.iter().fold(code.pointee(home), |ty, &index| code.part(ty, index));
        let value = if path.indices.is_empty() {
            code.def(home).word(1)
        } else {
            let pointer = code.pointer_type(StorageClass::Private, ty);
            let chain = [&[home], &path.indices[..]].concat();
            let pointer = code.emit(Op::AccessChain, pointer, &chain);
            if let Some(Mark::At(position)) = code.mark_of(load.word(0)) {
                let position = position.to_owned();
                code.mark(pointer, Mark::At(&position));
            }
            code.emit(Op::Load, ty, &[pointer])
        };
        if ty == wanted { value } else { code.emit(Op::CopyLogical, wanted, &[value]) }
    });
    editor.prune();
}

/// Drops `tables` from the code. `load` gets each load from one with its path, and
/// returns the value.
pub(super) fn replace_loads(
    editor: &mut Editor,
    tables: &Tables,
    mut load: impl FnMut(&mut Code<'_>, &Path, &Instruction) -> Word,
) {
    editor.rewrite(|code, inst| {
        let pointer = match inst.op() {
            Op::Load | Op::Store => inst.word(0),
            op if op == Op::Variable || derives_pointer(op) => inst.id(),
            _ => return code.push(inst),
        };
        let path = code.path(pointer);
        if !tables.contains_key(&path.root) {
            code.push(inst);
        } else if inst.op() == Op::Load {
            let value = load(code, &path, &inst);
            code.alias(inst.id(), value);
        }
    });
}

fn derives_pointer(op: Op) -> bool {
    is_access_chain(op) || op == Op::CopyObject
}

pub(super) fn find(editor: &Editor) -> Tables {
    let is_candidate = |inst: &&Instruction| {
        inst.op() == Op::Variable
            && matches!(
                editor.class_of(inst.id()),
                Some(StorageClass::Function | StorageClass::Private)
            )
            && editor.contains(editor.pointee(inst.id()), &|def| def.op() == Op::TypeArray)
    };
    let variables = editor.module.types_global_values.iter().chain(editor.code());
    // The one value that each is given, or 0 while it has none but the zero that it starts as.
    let initial = |variable: &Instruction| {
        Some(variable.word(1)).filter(|&id| editor.def(id).op() != Op::ConstantNull).unwrap_or(0)
    };
    let mut tables = Tables::new();
    tables.extend(variables.filter(is_candidate).map(|v| (v.id(), initial(v))));
    if tables.is_empty() {
        return tables;
    }

    let mut owners = FxHashMap::default();
    for function in &editor.module.functions {
        for inst in function.walk().filter(|inst| !derives_pointer(inst.op())) {
            for pointer in inst.ids().filter(|&id| editor.class_of(id).is_some()) {
                let root = editor.path(pointer).root;
                let Some(value) = tables.get_mut(&root) else { continue };
                match inst.op() {
                    Op::Load => {}
                    Op::Store if pointer == root && [0, inst.word(1)].contains(value) => {
                        *value = inst.word(1);
                        let is_local = editor.class_of(root) == Some(StorageClass::Function);
                        if is_local || function.def_id() == Some(editor.main()) {
                            owners.insert(root, function);
                        }
                    }
                    _ => drop(tables.remove(&root)),
                }
            }
        }
    }
    tables.retain(|&variable, &mut value| {
        editor.def(value).op() == Op::ConstantComposite
            && (editor.def(variable).word(1) == value
                || owners.get(&variable).is_some_and(|f| is_stored_first(editor, f, variable)))
    });
    tables
}

/// Whether every path through `function` stores to `variable` before anything can read it.
fn is_stored_first(editor: &Editor, function: &Function, variable: Word) -> bool {
    let is_global = editor.class_of(variable) == Some(StorageClass::Private);
    let touches = |inst: &&Instruction| match inst.op() {
        Op::Load | Op::Store => editor.path(inst.word(0)).root == variable,
        _ => is_global && inst.ids().any(|id| editor.def(id).op() == Op::Function),
    };
    let blocks: FxHashMap<_, _> = function.blocks.iter().map(|b| (b.label_id(), b)).collect();
    let (mut pending, mut seen) = (Vec::from_iter(function.blocks.first()), FxHashSet::default());
    while let Some(block) = pending.pop() {
        match block.instructions.iter().find(touches) {
            Some(first) if first.op() == Op::Store => {}
            Some(_) => return false,
            None => {
                let next = block.instructions.last().into_iter().flat_map(InstructionExt::ids);
                let next = next.filter(|&label| seen.insert(label));
                pending.extend(next.filter_map(|label| blocks.get(&Some(label))));
            }
        }
    }
    true
}

/// For each type and constant, the first that is the same but for ids. Linked functions each bring
/// their own array types.
fn first_equal(editor: &Editor) -> FxHashMap<Word, Word> {
    let (mut first, mut by_value) = (FxHashMap::<Word, Word>::default(), FxHashMap::default());
    for inst in &editor.module.types_global_values {
        if inst.op().is_type() || inst.op().is_constant() {
            let earliest = |id: Word| first.get(&id).copied().unwrap_or(id);
            let mut operands = inst.operands.clone();
            let ids = operands.iter_mut().filter_map(Operand::id_ref_any_mut);
            ids.for_each(|id| *id = earliest(*id));
            let key = (inst.op(), earliest(inst.ty()), operands);
            first.insert(inst.id(), *by_value.entry(key).or_insert(inst.id()));
        }
    }
    first
}
