//! The entry point: which one, its workgroup size, and the functions that it calls.

use rspirv::dr::{Function, Instruction, Operand};
use rspirv::spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass, Word};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Editor, InstructionExt, Walkable, instruction, is_access_chain};
use crate::error::Result;

/// Keeps one entry point, named `main`, and the functions that it reaches.
pub(super) fn choose(editor: &mut Editor, wanted: Option<&str>) -> Result<()> {
    let (compute, others): (Vec<_>, Vec<_>) = (editor.module.entry_points.iter())
        .partition(|entry| entry.operands.first() == Some(&ExecutionModel::GLCompute.into()));
    let name = wanted.unwrap_or(if let [only] = compute[..] { only.text(2) } else { "main" });
    let Some(&entry) = compute.iter().find(|entry| entry.text(2) == name) else {
        let list = |entries: &[&Instruction]| {
            entries
                .iter()
                .map(|entry| format!("`{}`", entry.text(2)))
                .collect::<Vec<_>>()
                .join(", ")
        };
        let problem = match wanted {
            _ if compute.is_empty() && others.is_empty() => "it has no entry point".to_owned(),
            _ if compute.is_empty() => {
                format!("it has no compute entry point, only {}", list(&others))
            }
            None => "it has several entry points and none is `main`".to_owned(),
            Some(_) if others.iter().any(|entry| entry.text(2) == name) => {
                format!("the entry point `{name}` is not a compute shader")
            }
            Some(_) => format!("it has no entry point `{name}`"),
        };
        return Err(editor.invalid(match compute[..] {
            [] => format!("{problem}; volten runs compute shaders"),
            _ => format!("{problem}; choose one of {}", list(&compute)),
        }));
    };
    let main = entry.word(1);
    if editor.def(main).op() != Op::Function {
        return Err(editor.invalid(format!("the entry point `{name}` is not a function")));
    }
    let operands = [ExecutionModel::GLCompute.into(), Operand::IdRef(main), "main".into()];
    editor.module.entry_points = vec![instruction(Op::EntryPoint, operands)];
    editor.module.execution_modes.retain(|mode| mode.word(0) == main);
    let reached = editor.reached();
    editor.module.functions.retain(|f| f.def_id().is_some_and(|id| reached.contains(&id)));
    drop_idle_pointers(editor);
    callees_first(editor).map(drop)
}

/// Drops pointers that nothing uses, which would make their variables look used.
fn drop_idle_pointers(editor: &mut Editor) {
    let mut used = FxHashSet::default();
    let blocks = editor.module.functions.iter().flat_map(|function| &function.blocks);
    // Only a phi can come before what it uses.
    let phis = blocks.flat_map(|block| &block.instructions).filter(|inst| inst.op() == Op::Phi);
    used.extend(phis.flat_map(InstructionExt::ids));
    for block in editor.module.functions.iter_mut().flat_map(|function| &mut function.blocks).rev()
    {
        block.instructions.reverse();
        block.instructions.retain(|inst| {
            let is_kept = !is_access_chain(inst.op()) || used.contains(&inst.id());
            used.extend(inst.ids().filter(|_| is_kept));
            is_kept
        });
        block.instructions.reverse();
    }
}

/// The functions that `function` calls or passes on, once for each mention.
pub(super) fn callees(editor: &Editor, function: &Function) -> Vec<Word> {
    let operands = function.walk().flat_map(InstructionExt::ids);
    operands.filter(|&id| editor.def(id).op() == Op::Function).collect()
}

/// The functions, each after all that it calls. Recursion is an error.
pub(super) fn callees_first(editor: &Editor) -> Result<Vec<&Function>> {
    let functions = &editor.module.functions;
    let mut callers = FxHashMap::<Option<Word>, Vec<usize>>::default();
    let mut waiting = vec![0usize; functions.len()];
    for (index, function) in functions.iter().enumerate() {
        for callee in callees(editor, function) {
            callers.entry(Some(callee)).or_default().push(index);
            waiting[index] += 1;
        }
    }
    let mut ready: Vec<usize> = (0..functions.len()).filter(|&index| waiting[index] == 0).collect();
    let mut order = Vec::new();
    while let Some(index) = ready.pop() {
        order.push(&functions[index]);
        for caller in callers.remove(&functions[index].def_id()).unwrap_or_default() {
            waiting[caller] -= 1;
            if waiting[caller] == 0 {
                ready.push(caller);
            }
        }
    }
    if order.len() < functions.len() {
        return Err(editor.invalid("it is recursive, which Vulkan forbids; use a loop"));
    }
    Ok(order)
}

/// Finds the workgroup size, and states it as `LocalSize` alone. Constants must be frozen.
pub(super) fn fix_workgroup_size(editor: &mut Editor) -> Result<[u32; 3]> {
    let is = |inst: &Instruction, mode: ExecutionMode| inst.operands.get(1) == Some(&mode.into());
    let mode = |mode| editor.module.execution_modes.iter().find(|inst| is(inst, mode));
    let value = |id| editor.value(id).and_then(|value| u32::try_from(value).ok()).unwrap_or(0);
    let built_in = editor.built_in(BuiltIn::WorkgroupSize);
    let size = match (built_in, mode(ExecutionMode::LocalSizeId), mode(ExecutionMode::LocalSize)) {
        (Some(constant), ..) => [0, 1, 2].map(|axis| value(editor.def(constant).word(axis))),
        (_, Some(ids), _) => [2, 3, 4].map(|index| value(ids.word(index))),
        (.., Some(literals)) => [2, 3, 4].map(|index| literals.word(index)),
        _ => return Err(editor.invalid("its entry point has no workgroup size; declare one")),
    };
    if size.contains(&0) {
        return Err(
            editor.invalid(format!("its workgroup size is {size:?}; make each axis 1 or more"))
        );
    }
    if let Some(constant) = built_in {
        editor.undecorate(constant, Decoration::BuiltIn);
    }
    let mut operands = vec![Operand::IdRef(editor.main()), ExecutionMode::LocalSize.into()];
    operands.extend(size.map(Operand::LiteralBit32));
    let modes = &mut editor.module.execution_modes;
    modes.retain(|inst| {
        !is(inst, ExecutionMode::LocalSize) && !is(inst, ExecutionMode::LocalSizeId)
    });
    modes.push(instruction(Op::ExecutionMode, operands));
    Ok(size)
}

/// Moves the `BufferBlock`s of old SPIR-V, which 1.5 lacks, to the `StorageBuffer` class.
pub(super) fn modernise(editor: &mut Editor) {
    let mut old = editor.variables(StorageClass::Uniform);
    old.retain(|&variable| {
        editor.decoration(editor.pointee(variable), Decoration::BufferBlock).is_some()
    });
    for &variable in &old {
        editor.undecorate(editor.pointee(variable), Decoration::BufferBlock);
        editor.decorate(editor.pointee(variable), Decoration::Block, None);
    }
    if !old.is_empty() {
        move_to(editor, StorageClass::StorageBuffer, &old);
    }
}

/// Changes the class of `variables`, and gives that class to every pointer that
/// is derived from one that has it.
pub(crate) fn move_to(editor: &mut Editor, class: StorageClass, variables: &[Word]) {
    for &variable in variables {
        let ty = editor.pointer_type(class, editor.pointee(variable));
        editor.redeclare(Instruction::new(
            Op::Variable,
            Some(ty),
            Some(variable),
            vec![class.into()],
        ));
    }
    editor.rewrite(|code, mut inst| {
        let derives = is_access_chain(inst.op()) || inst.op() == Op::CopyObject;
        if derives
            && code.class_of(inst.word(0)) == Some(class)
            && code.class_of(inst.id()) != Some(class)
        {
            let pointee = code.pointee(inst.id());
            inst.result_type = Some(code.pointer_type(class, pointee));
        }
        code.push(inst);
    });
}
