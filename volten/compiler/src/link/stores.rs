//! Fills a kernel's store [`Hook`]: each store to the hooked buffer becomes a call that runs the nodes on
//! the value.

use rspirv::spirv::{Op, Word};
use rustc_hash::FxHashMap;

use super::chain::STORED;
use super::function::Signature;
use super::hook::Hook;
use super::hooked::{Guests, Run, runs};
use super::memory::take_apart;
use super::threads;
use super::wires::Node;
use crate::error::Result;
use crate::interface::Role;
use crate::program::Program;
use crate::spirv::conceal::conceal;
use crate::spirv::{self, Editor, InstructionExt, when};

pub(super) fn link(
    name: &str,
    signature: Signature,
    nodes: &[Node<'_>],
    template: &Program,
    hook: Hook,
) -> Result<Program> {
    let mut editor = Editor::new(spirv::parse(&template.spirv)?, name);
    let is_known = hook.buffer() < template.interface.buffers.len();
    if !is_known || !nodes.iter().flat_map(Node::stored_types).all(|ty| hook.accepts(ty)) {
        return Err(editor.invalid("a function must take what is stored as a type of its size"));
    }
    let views = hook.views(&editor).map_err(|reason| editor.invalid(reason))?;
    let guests = Guests::add(&mut editor, template, (signature, nodes), |it| it != Role::Whole)?;

    let (uint, void) = (editor.uint_type(32), editor.intern(Op::TypeVoid, None, []));
    let mut stand_ins = FxHashMap::<Word, Word>::default();
    for (variable, element) in views {
        let lanes = hook.lanes(&editor, element).map_or(1, |it| it.0);
        let store = editor.define(void, &[uint, element], |code, given| {
            let (chain, index) = (guests.chain(code), given[0]);
            let (len, zero) = (runs(code, &chain, lanes), chain.unknown_zero(code));
            let inside = threads::test(code, Op::ULessThan, index, len);
            when(code, inside, |code| {
                let mut run = Run::load(code, &chain, index, lanes);
                for (inputs, number) in run.inputs.iter_mut().zip(take_apart(code, given[1])) {
                    inputs.insert(STORED, vec![conceal(code, number, zero)]);
                }
                run.perform(code);
            });
            None
        });
        stand_ins.insert(variable, store);
    }
    editor.rewrite(|code, inst| {
        let path = code.path(inst.ids().next().unwrap_or(0));
        match (stand_ins.get(&path.root), inst.op(), &path.indices[..]) {
            (None, ..) => code.push(inst),
            (Some(&store), Op::Store, &[_, index]) => {
                let index = code.emit(Op::Bitcast, uint, &[index]);
                code.emit(Op::FunctionCall, void, &[store, index, inst.word(1)]);
            }
            // What is left only leads to those, as `Hook::views` has checked.
            _ => {}
        }
    });
    guests.finish(editor, template, [hook].into_iter())
}
