//! What filling any [`Hook`] takes: the nodes' code, buffers and scalars beside the kernel's own.
//!
//! The kernel and the functions are hardened already, and the code between them indexes only open
//! arrays, which lowering guards. The functions' scalars get a block of their own, so the kernel's
//! blocks stay as they are.

use rspirv::spirv::{Decoration, Op, StorageClass, Word};
use rustc_hash::FxHashMap;

use super::chain::{self, Chain, Elements};
use super::function::Signature;
use super::hook::Hook;
use super::import::{Imported, import};
use super::memory::{self, pointer, store, take_apart};
use super::threads;
use super::wires::Node;
use crate::error::Result;
use crate::interface::{Access, Block, BlockKind, MAX_BUFFERS, Member, Role, Source};
use crate::program::Program;
use crate::spirv::{self, Code, Editor, features, load};

/// Nodes that have been added to a kernel's module.
pub(super) struct Guests<'a> {
    signature: Signature,
    nodes: Vec<Imported<'a>>,
    block: Word,
    members: Vec<Member>,
}

impl<'a> Guests<'a> {
    /// `editor` holds `template`. The nodes may write the buffers whose role `may_write` allows.
    pub(super) fn add(
        editor: &mut Editor,
        template: &Program,
        (signature, nodes): (Signature, &[Node<'a>]),
        may_write: impl Fn(Role) -> bool,
    ) -> Result<Self> {
        let (own, all) = (template.interface.buffers.len(), signature.buffers.len());
        let mut written = signature.buffers[own..].iter().filter(|it| it.access == Access::Write);
        let is_plain = editor.has_plain_memory_model();
        let suits = |node: &Node<'_>| {
            !node.function.signature.has_images() && (is_plain || node.function.suits_any_model())
        };
        if all > MAX_BUFFERS || !nodes.iter().all(suits) || !written.all(|it| may_write(it.role)) {
            return Err(editor
                .invalid("the functions in its hooks write what they may not, or read too much"));
        }

        // The new buffers and the new block come before these in the order of bindings.
        for class in [StorageClass::Uniform, StorageClass::UniformConstant] {
            for variable in editor.variables(class) {
                let binding = editor.decoration(variable, Decoration::Binding).unwrap_or(0);
                spirv::bind(editor, variable, binding + (all - own + 1) as u32);
            }
        }
        let model = editor.module.memory_model.clone();
        let nodes = import(editor, nodes);
        editor.module.memory_model = model;
        editor.reindex();
        chain::bind_whole_buffers(editor, &signature, &nodes);
        let wanted = chain::members(&signature, &nodes, vec![Source::Threads, Source::Batch]);
        let (block, members) = memory::declare_block(editor, StorageClass::Uniform, wanted);
        spirv::bind(editor, block, all as u32);
        Ok(Self { signature, nodes, block, members })
    }

    pub(super) fn chain(&self, code: &mut Code<'_>) -> Chain<'_> {
        Chain {
            signature: &self.signature,
            nodes: &self.nodes,
            handles: &[],
            members: chain::read_block(code, self.block, &self.members),
            is_batched: true,
            in_range: None,
        }
    }

    /// The linked kernel, which no longer uses the buffers of `hooks`.
    pub(super) fn finish(
        self,
        mut editor: Editor,
        template: &Program,
        hooks: impl Iterator<Item = Hook>,
    ) -> Result<Program> {
        editor.prune();
        let (mut interface, members) = (template.interface.clone(), self.members);
        interface.features.extend(features::settle(&mut editor)?.iter());
        interface.buffers = self.signature.buffers;
        for hook in hooks {
            let hooked = &mut interface.buffers[hook.buffer()];
            (hooked.access, hooked.required) = (Access::None, false);
        }
        let size =
            members.last().map_or(0, |last| last.offset + last.ty.size()).next_multiple_of(4);
        let block = Block { names: Vec::new(), kind: BlockKind::Uniform, size, members };
        interface.blocks.insert(0, block);
        let name = editor.kernel.clone();
        Ok(Program { name, spirv: editor.assemble(), interface, linkage: None })
    }
}

/// How many runs of `lanes` threads the nodes have.
pub(super) fn runs(code: &mut Code<'_>, chain: &Chain<'_>, lanes: u32) -> Word {
    let (call, lanes) = (chain.call_size(code), code.uint(lanes));
    let total = threads::total(code, call);
    threads::uint(code, Op::UDiv, total, lanes)
}

/// The neighbouring threads that one access of the kernel stands for. Their own loads and stores are as wide.
pub(super) struct Run<'a> {
    chain: &'a Chain<'a>,
    index: Word,
    /// For each thread.
    pub inputs: Vec<Elements>,
    views: FxHashMap<usize, Word>,
}

impl<'a> Run<'a> {
    /// Loads the inputs of the run `index` of `lanes` threads.
    pub(super) fn load(code: &mut Code<'_>, chain: &'a Chain<'a>, index: Word, lanes: u32) -> Self {
        let inputs = vec![Elements::new(); lanes as usize];
        let mut run = Self { chain, index, inputs, views: FxHashMap::default() };
        for buffer in chain.inputs() {
            let pointer = run.pointer(code, buffer);
            let value = load(code, pointer);
            let numbers = take_apart(code, value);
            let each = numbers.chunks(numbers.len() / lanes as usize);
            run.inputs
                .iter_mut()
                .zip(each)
                .for_each(|(it, own)| drop(it.insert(buffer, own.into())));
        }
        run
    }

    fn pointer(&mut self, code: &mut Code<'_>, buffer: usize) -> Word {
        let (storage, lanes) = (&self.chain.signature.buffers[buffer], self.inputs.len() as u32);
        let declare = || memory::declare_buffer(code, buffer, storage, lanes);
        let (view, member) = (*self.views.entry(buffer).or_insert_with(declare), code.uint(0));
        pointer(code, view, &[member, self.index])
    }

    /// Runs the threads and stores what they write. It returns the internal results of each, and its
    /// elements as it has left them.
    pub(super) fn perform(&mut self, code: &mut Code<'_>) -> Vec<[Elements; 2]> {
        let step = code.uint(self.inputs.len() as u32);
        let (first, mut stored) =
            (threads::uint(code, Op::IMul, self.index, step), Elements::new());
        let lane = |(lane, inputs): (u32, &Elements)| {
            let lane = code.uint(lane);
            let index = threads::uint(code, Op::IAdd, first, lane);
            let thread = self.chain.thread_in_row(code, index);
            let (results, outputs) = self.chain.run(code, &thread, inputs);
            outputs.iter().for_each(|(&at, numbers)| stored.entry(at).or_default().extend(numbers));
            [results, inputs.clone().into_iter().chain(outputs).collect()]
        };
        let threads = (0..).zip(&self.inputs).map(lane).collect();
        for (buffer, numbers) in stored {
            let pointer = self.pointer(code, buffer);
            store(code, pointer, &numbers);
        }
        threads
    }
}
