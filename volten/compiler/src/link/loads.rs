//! Fills a kernel's [`Hook`]s: each load from a hooked buffer becomes a call that computes the value.
//!
//! The kernel and the functions are hardened already, and the code between them indexes only open
//! arrays, which lowering guards. The functions' scalars get a block of their own, so the kernel's
//! blocks stay as they are.

use rspirv::spirv::{Decoration, Op, StorageClass, Word};
use rustc_hash::FxHashMap;

use super::chain::{self, Chain, Elements};
use super::function::Signature;
use super::hook::{Coverage, Hook};
use super::import::import;
use super::memory::{self, conceal, pointer, put_together, store, take_apart};
use super::threads;
use super::wires::{Node, Wire};
use crate::error::Result;
use crate::interface::{Access, Block, BlockKind, MAX_BUFFERS, Role, Source};
use crate::program::Program;
use crate::spirv::{self, Code, Editor, InstructionExt, features, load};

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
    let (own, all) = (template.interface.buffers.len(), signature.buffers.len());
    let may_write = |role| match (hooks, role) {
        ([(hook, _)], Role::Result) => hook.coverage() >= Coverage::All,
        ([(hook, _)], Role::Each) => hook.coverage() == Coverage::Once,
        _ => false,
    };
    let mut written = signature.buffers[own..].iter().filter(|it| it.access == Access::Write);
    if all > MAX_BUFFERS
        || nodes.iter().any(|it| it.function.signature.has_images())
        || !written.all(|it| may_write(it.role))
    {
        return Err(
            editor.invalid("the functions in its hooks write what they may not, or read too much")
        );
    }
    let mut views = Vec::new();
    for &(hook, wire) in hooks {
        let result = match wire {
            Wire::Node(node) => nodes.get(node).and_then(Node::internal_result),
            Wire::Buffer(index) if index >= own => signature
                .buffers
                .get(index)
                .filter(|it| it.access == Access::Write)
                .map(|it| &it.ty),
            _ => None,
        };
        if hook.buffer() >= own || !result.is_some_and(|result| hook.accepts(result)) {
            return Err(editor.invalid("a hook needs a result of its own type"));
        }
        let found = hook.views(&editor).map_err(|reason| editor.invalid(reason))?;
        views.extend(found.into_iter().map(|view| (view, hook, wire)));
    }

    // The new buffers and the new block come before these in the order of bindings.
    for class in [StorageClass::Uniform, StorageClass::UniformConstant] {
        for variable in editor.variables(class) {
            let binding = editor.decoration(variable, Decoration::Binding).unwrap_or(0);
            spirv::bind(&mut editor, variable, binding + (all - own + 1) as u32);
        }
    }
    let imported = import(&mut editor, nodes);
    editor.reindex();
    chain::bind_whole_buffers(&mut editor, &signature, &imported);
    let wanted = chain::members(&signature, &imported, vec![Source::Threads, Source::Batch]);
    let (block, members) = memory::declare_block(&mut editor, StorageClass::Uniform, wanted);
    spirv::bind(&mut editor, block, all as u32);

    let chain = |code: &mut Code<'_>| Chain {
        signature: &signature,
        nodes: &imported,
        handles: &[],
        members: chain::read_block(code, block, &members),
        is_batched: true,
        in_range: None,
    };
    let (uint, mut stand_ins) = (editor.uint_type(32), FxHashMap::default());
    for ((variable, element), hook, wire) in views {
        let (lanes, scalar) = hook.lanes(&editor, element).unwrap_or((1, element));
        let len = editor.define(uint, &[], |code, _| {
            let (call, lanes) = (chain(code).call_size(code), code.uint(lanes));
            let total = threads::total(code, call);
            Some(threads::uint(code, Op::UDiv, total, lanes))
        });
        let load = editor.define(element, &[uint], |code, index| {
            let (chain, len) = (chain(code), code.emit(Op::FunctionCall, uint, &[len]));
            compute(code, &chain, wire, (element, lanes, scalar), [index[0], len])
        });
        stand_ins.insert(variable, StandIn { load, len, element });
    }
    replace_loads(&mut editor, &stand_ins);
    editor.prune();

    let mut interface = template.interface.clone();
    interface.features.extend(features::settle(&mut editor)?.iter());
    interface.buffers = signature.buffers;
    for (hook, _) in hooks {
        let hooked = &mut interface.buffers[hook.buffer()];
        (hooked.access, hooked.required) = (Access::None, false);
    }
    let size = members.last().map_or(0, |last| last.offset + last.ty.size()).next_multiple_of(4);
    interface
        .blocks
        .insert(0, Block { names: Vec::new(), kind: BlockKind::Uniform, size, members });
    Ok(Program { name: name.to_owned(), spirv: editor.assemble(), interface, linkage: None })
}

/// Element `index` of `len`, of type `ty`, in which each number is what one thread leaves at `wire`.
fn compute(
    code: &mut Code<'_>,
    chain: &Chain<'_>,
    wire: Wire,
    (ty, lanes, scalar): (Word, u32, Word),
    [index, len]: [Word; 2],
) -> Option<Word> {
    // The loads are as wide as the kernel's own was, and come before the branch, so that those of
    // several calls can be in flight together.
    let (mut inputs, mut views) = (vec![Elements::new(); lanes as usize], FxHashMap::default());
    let mut group = |code: &mut Code<'_>, buffer: usize| {
        let declare =
            || memory::declare_buffer(code, buffer, &chain.signature.buffers[buffer], lanes);
        let (view, member) = (*views.entry(buffer).or_insert_with(declare), code.uint(0));
        pointer(code, view, &[member, index])
    };
    for buffer in chain.inputs() {
        let pointer = group(code, buffer);
        let value = load(code, pointer);
        let numbers = take_apart(code, value);
        for (inputs, numbers) in
            inputs.iter_mut().zip(numbers.chunks(numbers.len() / lanes as usize))
        {
            inputs.insert(buffer, numbers.to_vec());
        }
    }

    let inside = threads::test(code, Op::ULessThan, index, len);
    code.when(inside, |code| {
        let step = code.uint(lanes);
        let first = threads::uint(code, Op::IMul, index, step);
        let mut stored = Elements::new();
        let lane = |(lane, inputs): (u32, &Elements)| {
            let lane = code.uint(lane);
            let index = threads::uint(code, Op::IAdd, first, lane);
            let thread = chain.thread_in_row(code, index);
            let (results, outputs) = chain.run(code, &thread, inputs);
            let result = match wire {
                Wire::Node(node) => results.get(&node).map(|it| it[0]),
                Wire::Buffer(buffer) => outputs.get(&buffer).or(inputs.get(&buffer)).map(|it| {
                    let zero = chain.unknown_zero(code);
                    conceal(code, it[0], zero)
                }),
                Wire::Internal | Wire::Image(_) => None,
            };
            outputs
                .into_iter()
                .for_each(|(buffer, numbers)| stored.entry(buffer).or_default().extend(numbers));
            // A function that never sets its result returns zero.
            match result {
                Some(result) => code.emit(Op::Bitcast, scalar, &[result]),
                None => code.null(scalar),
            }
        };
        let numbers: Vec<_> = (0..).zip(&inputs).map(lane).collect();
        for (buffer, numbers) in stored {
            let pointer = group(code, buffer);
            store(code, pointer, &numbers);
        }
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
