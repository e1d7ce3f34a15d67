//! Gives a function that takes images or samplers a copy for each set of variables that it gets.
//!
//! Each access then names its variable, so passes can treat images apart. It also mends glslang's
//! output, in which a parameter's type lacks the format of the image that is passed.

use rspirv::dr::{Function, Instruction, Operand};
use rspirv::spirv::{Op, StorageClass, Word};
use rustc_hash::FxHashMap;

use super::super::{Editor, InstructionExt, Walkable, id_operands};
use crate::error::Result;

/// The most instructions in all copies together.
const MAX_COPIED: usize = 1 << 18;

/// Takes the parameters that point to handles out of every function.
pub(crate) fn bind_parameters(editor: &mut Editor) -> Result<()> {
    let is_handle = |editor: &Editor, parameter: &Instruction| {
        editor.class_of(parameter.id()) == Some(StorageClass::UniformConstant)
    };
    let (templates, mut functions): (Vec<_>, Vec<_>) = std::mem::take(&mut editor.module.functions)
        .into_iter()
        .partition(|function| function.parameters.iter().any(|p| is_handle(editor, p)));
    let templates: FxHashMap<_, _> = templates.iter().map(|f| (f.def_id(), f)).collect();
    let (mut copies, mut copied, mut next) = (FxHashMap::default(), 0, 0);
    while let Some(function) = functions.get_mut(next) {
        let mut made = Vec::new();
        for call in function.all_inst_iter_mut().filter(|inst| inst.op() == Op::FunctionCall) {
            let Some(template) = templates.get(&Some(call.word(0))) else { continue };
            let (mut bound, mut passed) = (Vec::new(), Vec::new());
            for (parameter, argument) in template.parameters.iter().zip(call.ids().skip(1)) {
                match is_handle(editor, parameter) {
                    true => bound.push((parameter.id(), argument)),
                    false => passed.push(argument),
                }
            }
            if bound.iter().any(|&(_, argument)| editor.def(argument).op() != Op::Variable) {
                return Err(editor.invalid(
                    "it passes a function an image or a sampler that is no variable; pass it by name",
                ));
            }
            let callee = *copies.entry((call.word(0), bound)).or_insert_with_key(|(_, bound)| {
                copied += template.walk().count();
                made.push(copy(editor, template, bound));
                made.last().and_then(Function::def_id).unwrap_or(0)
            });
            if copied > MAX_COPIED {
                return Err(editor.invalid(
                    "its functions are called with too many combinations of images; split it",
                ));
            }
            call.operands = id_operands(&[&[callee], &passed[..]].concat());
        }
        functions.extend(made);
        next += 1;
    }
    editor.module.functions = functions;
    if !templates.is_empty() {
        editor.reindex();
    }
    Ok(())
}

/// `template` under new ids, with a variable in the place of each parameter in `bound`.
fn copy(editor: &mut Editor, template: &Function, bound: &[(Word, Word)]) -> Function {
    let mut ids: FxHashMap<Word, Word> = bound.iter().copied().collect();
    let mut function = template.clone();
    function.parameters.retain(|parameter| !ids.contains_key(&parameter.id()));
    for inst in function.all_inst_iter_mut() {
        if let (Op::Load, Some(&(_, variable))) =
            (inst.op(), bound.iter().find(|pair| pair.0 == inst.word(0)))
        {
            inst.result_type = Some(editor.pointee(variable));
        }
        let Some(old) = inst.result_id else { continue };
        let (new, mut notes) = (editor.fresh_id(), editor.notes_of(old).to_vec());
        notes.iter_mut().for_each(|note| note.operands[0] = Operand::IdRef(new));
        *editor.notes_mut(new) = notes;
        inst.result_id = Some(new);
        ids.insert(old, new);
    }
    let operands = function.all_inst_iter_mut().flat_map(|inst| &mut inst.operands);
    for id in operands.filter_map(Operand::id_ref_any_mut) {
        *id = ids.get(id).copied().unwrap_or(*id);
    }
    let types: Vec<_> = function.def.iter().chain(&function.parameters).map(|i| i.ty()).collect();
    if let Some(ty) = function.def.as_mut().and_then(|def| def.operands.get_mut(1)) {
        *ty = Operand::IdRef(editor.intern(Op::TypeFunction, None, id_operands(&types)));
    }
    function
}
