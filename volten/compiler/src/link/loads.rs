//! Fills a kernel's load [`Hook`]s: each load from a hooked buffer becomes a call that computes the value.

use rspirv::spirv::{Op, Word};
use rustc_hash::FxHashMap;

use super::chain::{Chain, Elements};
use super::function::Signature;
use super::hook::{Coverage, Hook};
use super::hooked::{Guests, Run, runs};
use super::memory::put_together;
use super::threads;
use super::wires::{Node, Wire};
use crate::error::Result;
use crate::interface::{Access, Role};
use crate::program::Program;
use crate::spirv::conceal::conceal;
use crate::spirv::{self, Code, Editor, InstructionExt};

/// The functions that stand in for one view of a hooked buffer.
struct StandIn {
    /// From an element's index to the element.
    load: Word,
    /// The number of elements.
    len: Word,
    element: Word,
}

pub(super) fn link(
    name: &str,
    signature: Signature,
    nodes: &[Node<'_>],
    template: &Program,
    hooks: &[(Hook, Wire)],
) -> Result<Program> {
    let mut editor = Editor::new(spirv::parse(&template.spirv)?, name);
    let (own, mut views) = (template.interface.buffers.len(), Vec::new());
    for &(hook, wire) in hooks {
        let result = match wire {
            _ if hook.is_store() => None,
            Wire::Node(node) => nodes.get(node).and_then(Node::internal_result),
            Wire::Buffer(index) if index >= own => signature
                .buffers
                .get(index)
                .filter(|it| it.access == Access::Write)
                .map(|it| &it.ty),
            _ => None,
        };
        let takes_stores = nodes.iter().flat_map(Node::stored_types).next().is_some();
        if hook.buffer() >= own || takes_stores || !result.is_some_and(|it| hook.accepts(it)) {
            return Err(editor.invalid("a hook needs a result of its own type"));
        }
        let found = hook.views(&editor).map_err(|reason| editor.invalid(reason))?;
        views.extend(found.into_iter().map(|view| (view, hook, wire)));
    }
    let guests =
        Guests::add(&mut editor, template, (signature, nodes), |role| match (hooks, role) {
            ([(hook, _)], Role::Result) => hook.coverage() >= Coverage::All,
            ([(hook, _)], Role::Each) => hook.coverage() == Coverage::Once,
            _ => false,
        })?;

    let (uint, mut stand_ins) = (editor.uint_type(32), FxHashMap::default());
    for ((variable, element), hook, wire) in views {
        let (lanes, scalar) = hook.lanes(&editor, element).unwrap_or((1, element));
        let len = editor.define(uint, &[], |code, _| {
            let chain = guests.chain(code);
            Some(runs(code, &chain, lanes))
        });
        let load = editor.define(element, &[uint], |code, index| {
            let (chain, len) = (guests.chain(code), code.emit(Op::FunctionCall, uint, &[len]));
            compute(code, &chain, wire, (element, lanes, scalar), [index[0], len])
        });
        stand_ins.insert(variable, StandIn { load, len, element });
    }
    replace_loads(&mut editor, &stand_ins);
    guests.finish(editor, template, hooks.iter().map(|it| it.0))
}

/// Element `index` of `len`, of type `ty`, in which each number is what one thread leaves at `wire`.
fn compute(
    code: &mut Code<'_>,
    chain: &Chain<'_>,
    wire: Wire,
    (ty, lanes, scalar): (Word, u32, Word),
    [index, len]: [Word; 2],
) -> Option<Word> {
    // The loads come before the branch, so that those of several calls can be in flight together.
    let mut run = Run::load(code, chain, index, lanes);
    let inside = threads::test(code, Op::ULessThan, index, len);
    code.when(inside, |code| {
        let threads = run.perform(code);
        let number = |[results, elements]: &[Elements; 2]| {
            let result = match wire {
                Wire::Node(node) => results.get(&node).map(|it| it[0]),
                Wire::Buffer(buffer) => elements.get(&buffer).map(|it| {
                    let zero = chain.unknown_zero(code);
                    conceal(code, it[0], zero)
                }),
                _ => None,
            };
            // A function that never sets its result returns zero.
            match result {
                Some(result) => code.emit(Op::Bitcast, scalar, &[result]),
                None => code.null(scalar),
            }
        };
        let numbers: Vec<_> = threads.iter().map(number).collect();
        Some(put_together(code, ty, &mut numbers.into_iter()))
    })
}

/// Replaces all that uses the variables, which [`Hook::views`] has checked, with calls.
fn replace_loads(editor: &mut Editor, stand_ins: &FxHashMap<Word, StandIn>) {
    editor.rewrite(|code, inst| {
        let path = code.path(inst.ids().next().unwrap_or(0));
        let Some(stand_in) = stand_ins.get(&path.root) else { return code.push(inst) };
        let uint = code.uint_type(32);
        let value = match (inst.op(), &path.indices[..]) {
            (Op::ArrayLength, _) => code.emit(Op::FunctionCall, uint, &[stand_in.len]),
            (Op::Load, &[_, index, ref lane @ ..]) => {
                let index = code.emit(Op::Bitcast, uint, &[index]);
                let element =
                    code.emit(Op::FunctionCall, stand_in.element, &[stand_in.load, index]);
                match *lane {
                    [lane] => code.emit(Op::VectorExtractDynamic, inst.ty(), &[element, lane]),
                    _ => element,
                }
            }
            // What is left only leads to those.
            _ => return,
        };
        code.alias(inst.id(), value);
    });
}
