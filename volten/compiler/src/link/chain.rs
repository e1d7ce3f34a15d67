//! Writes the calls of the nodes for one thread, which every template shares: it fills each
//! function's ports, calls it, and hands its result on.

use std::collections::BTreeMap;

use rspirv::spirv::{Op, Word};
use rustc_hash::FxHashMap;
use volten_types::Scalar;
use volten_types::sort::distinct;

use super::function::Signature;
use super::images;
use super::import::Imported;
use super::memory::{self, pointer, store, take_apart};
use super::threads::{self, Axes, Call, Thread};
use super::wires::Wire;
use crate::interface::{Access, Member, Role, Source};
use crate::program::Port;
use crate::spirv::conceal::conceal;
use crate::spirv::marks::Mark;
use crate::spirv::{Code, Editor, InstructionExt, load, when};
use crate::types::Type;

/// The numbers of one thread's element of some buffers, by the buffer's index.
pub(super) type Elements = BTreeMap<usize, Vec<Word>>;

/// The index among [`Elements`] of what is at [`Wire::Stored`].
pub(super) const STORED: usize = usize::MAX;

/// The nodes, with what code has at hand once it has read their block of scalars.
pub(super) struct Chain<'a> {
    pub signature: &'a Signature,
    pub nodes: &'a [Imported<'a>],
    /// A variable for each image, and then for each sampler.
    pub handles: &'a [Word],
    /// The source and the numbers of each member of the block. The arguments are first.
    pub members: Vec<(Source, Vec<Word>)>,
    /// Whether an invocation may run several threads.
    pub is_batched: bool,
    /// The variable on which the writes of surplus threads depend, if those threads run.
    pub in_range: Option<Word>,
}

/// Reads a block that [`memory::declare_block`] declared.
pub(super) fn read_block(
    code: &mut Code<'_>,
    block: Word,
    members: &[Member],
) -> Vec<(Source, Vec<Word>)> {
    let read = |(index, member): (u32, &Member)| {
        let index = code.uint(index);
        let pointer = pointer(code, block, &[index]);
        let value = load(code, pointer);
        (member.source, take_apart(code, value))
    };
    (0..).zip(members).map(read).collect()
}

/// Binds the variables of whole buffers, and returns one for each buffer that has any.
pub(super) fn bind_whole_buffers(
    editor: &mut Editor,
    signature: &Signature,
    nodes: &[Imported<'_>],
) -> Vec<Option<Word>> {
    let mut variables = vec![None; signature.buffers.len()];
    for &(variable, index) in nodes.iter().flat_map(|node| &node.bindings) {
        memory::bind(editor, variable, index, &signature.buffers[index]);
        variables[index] = Some(variable);
    }
    variables
}

/// The members of the block: the arguments, then `sources`, then whatever else the nodes ask of
/// volten. Each costs time in every call, so there is none to spare.
pub(super) fn members(
    signature: &Signature,
    nodes: &[Imported<'_>],
    mut sources: Vec<Source>,
) -> Vec<(String, Type, Source)> {
    for node in nodes {
        for source in node.ports.iter().filter_map(|&(_, port)| source_of(node, port)) {
            if !sources.contains(&source) {
                sources.push(source);
            }
        }
    }
    let member = |source| {
        let ty = match (source, signature.is_linear()) {
            (Source::Batch, _) | (Source::FirstGroup, true) => Type::Scalar(Scalar::U32),
            _ => Type::Vector { scalar: Scalar::U32, len: 3 },
        };
        (format!("volten.{source:?}"), ty, source)
    };
    let arguments = signature.arguments.iter().cloned();
    let arguments = arguments.map(|(name, ty)| (name, ty, Source::Argument));
    arguments.chain(sources.into_iter().map(member)).collect()
}

/// The value of volten's that a port stands for.
fn source_of(node: &Imported<'_>, port: Port) -> Option<Source> {
    match port {
        Port::Shape(index) => Some(match node.wires[index] {
            Wire::Buffer(buffer) => Source::Shape(buffer),
            _ => Source::Threads,
        }),
        Port::Threads => Some(Source::Threads),
        Port::Nwg => Some(Source::Groups),
        _ => None,
    }
}

/// Writes a call of `step`, after setting the variables of `state` back to their first values.
pub(super) fn call(code: &mut Code<'_>, step: Word, state: &[Word]) {
    for &variable in state {
        let (initial, ty) = (code.def(variable).word(1), code.pointee(variable));
        let initial = if initial == 0 { code.null(ty) } else { initial };
        code.effect(Op::Store, &[variable, initial]);
    }
    let void = code.intern(Op::TypeVoid, None, []);
    code.emit(Op::FunctionCall, void, &[step]);
}

impl Chain<'_> {
    /// What the block says of the call.
    pub(super) fn call_size(&self, code: &mut Code<'_>) -> Call {
        let zero = code.uint(0);
        let axes = |source| -> Axes {
            std::array::from_fn(|axis| self.supplied(source).get(axis).copied().unwrap_or(zero))
        };
        Call { threads: axes(Source::Threads), first_group: axes(Source::FirstGroup) }
    }

    /// The thread of this index, among threads in a row.
    pub(super) fn thread_in_row(&self, code: &mut Code<'_>, index: Word) -> Thread {
        let (call, none, bool) = (self.call_size(code), [code.uint(0); 3], code.bool_type());
        let mut ports = self.nodes.iter().flat_map(|node| &node.ports);
        let needs_gid = ports.any(|&(_, port)| port == Port::Gid);
        let gid = if needs_gid { threads::coordinates(code, call, index) } else { none };
        Thread { index, gid, lid: none, wid: none, in_range: code.constant(bool, 1) }
    }

    /// The buffers of which the nodes read each thread's element, ascending.
    pub(super) fn inputs(&self) -> Vec<usize> {
        let wires = self.nodes.iter().flat_map(|node| node.wires().map(|(_, wire, _)| wire));
        let read = |wire| match wire {
            Wire::Buffer(index) if self.signature.buffers[index].role == Role::Each => Some(index),
            _ => None,
        };
        distinct(wires.filter_map(read).collect())
    }

    pub(super) fn supplied(&self, source: Source) -> &[Word] {
        self.members.iter().find(|member| member.0 == source).map_or(&[], |member| &member.1)
    }

    /// Runs the nodes for one thread, and returns the internal results by node, and the elements to store.
    pub(super) fn run(
        &self,
        code: &mut Code<'_>,
        thread: &Thread,
        inputs: &Elements,
    ) -> (Elements, Elements) {
        let (mut results, mut outputs, mut current) =
            (Elements::new(), Elements::new(), inputs.clone());
        // What later nodes find at a wire.
        let mut pixels = FxHashMap::default();
        match (self.signature.is_linear(), self.supplied(Source::Threads), thread.gid) {
            (true, &[width, height, _], _) => {
                code.call_mark(Mark::Row, &[thread.index, width, height])
            }
            (.., [x, y, z]) => code.call_mark(Mark::Tile, &[x, y, z, thread.in_range]),
        }
        for (place, node) in self.nodes.iter().enumerate() {
            for &(variable, port) in &node.ports {
                let numbers = match port {
                    Port::Buffer(index) => match node.wires[index] {
                        _ if node.buffers[index].role == Role::Result => None,
                        Wire::Buffer(buffer) => current.get(&buffer).map(Vec::as_slice),
                        Wire::Node(earlier) => results.get(&earlier).map(Vec::as_slice),
                        Wire::Stored => {
                            let (ty, number) = (code.pointee(variable), current.get(&STORED));
                            let number = number.map(|it| code.emit(Op::Bitcast, ty, it));
                            number.inspect(|&it| code.effect(Op::Store, &[variable, it]));
                            None
                        }
                        Wire::Internal | Wire::Image(_) => None,
                    },
                    Port::Argument(index) => Some(&self.members[node.first_argument + index].1[..]),
                    Port::Image(index) if node.images[index].role == Role::Each => {
                        let wire = node.image_wire(index);
                        match (pixels.get(&wire), wire) {
                            (None, Wire::Image(image)) => self.fetch(code, thread, variable, image),
                            (pixel, _) => {
                                pixel.into_iter().for_each(|it: &Vec<_>| store(code, variable, it))
                            }
                        }
                        None
                    }
                    Port::ImageShape(index) => match node.image_wire(index) {
                        Wire::Image(image) => {
                            let numbers = images::shape(code, self.handles[image]);
                            store(code, variable, &numbers);
                            None
                        }
                        _ => Some(self.supplied(Source::Threads)),
                    },
                    Port::Image(_) | Port::Sampler(_) => None,
                    Port::Gid => Some(&thread.gid[..]),
                    Port::Lid => Some(&thread.lid[..]),
                    Port::Wid => Some(&thread.wid[..]),
                    Port::InRange => Some(std::slice::from_ref(&thread.in_range)),
                    Port::Shape(_) | Port::Threads | Port::Nwg => {
                        source_of(node, port).map(|source| self.supplied(source))
                    }
                };
                if let Some(numbers) = numbers {
                    store(code, variable, numbers);
                }
            }
            // A thread must not see what the one before it in the batch left behind.
            call(code, node.step, if self.is_batched { &node.state } else { &[] });
            for &(variable, port) in &node.ports {
                if let Port::Image(index) = port
                    && node.images[index].role == Role::Result
                {
                    let (pixel, kind) = (load(code, variable), node.images[index].kind);
                    let (pixel, mut wire) =
                        (images::in_range(code, pixel, kind), Wire::Node(place));
                    if let Wire::Image(image) = node.image_wire(index) {
                        images::write(code, self.handles[image], thread, pixel);
                        wire = Wire::Image(image);
                    }
                    if self.nodes[place + 1..].iter().any(|later| later.wires.contains(&wire)) {
                        let zero = self.unknown_zero(code);
                        pixels.insert(wire, images::as_stored(code, pixel, kind, zero));
                    }
                }
            }
            for (variable, wire, access) in node.wires() {
                match wire {
                    Wire::Buffer(index) if access == Access::Write => {
                        let value = load(code, variable);
                        outputs.insert(index, take_apart(code, value));
                        if self.nodes[place + 1..].iter().any(|later| later.wires.contains(&wire)) {
                            current.insert(index, self.hand_on(code, variable));
                        }
                    }
                    Wire::Internal => drop(results.insert(place, self.hand_on(code, variable))),
                    _ => {}
                }
            }
        }
        (results, outputs)
    }

    /// Sets `variable` to the thread's pixel of an image, which is zero in a surplus one.
    fn fetch(&self, code: &mut Code<'_>, thread: &Thread, variable: Word, image: usize) {
        let fill = |code: &mut Code<'_>| {
            let ty = code.pointee(variable);
            let pixel = images::fetch(code, self.handles[image], thread, ty);
            code.effect(Op::Store, &[variable, pixel]);
        };
        if self.in_range.is_some() { when(code, thread.in_range, fill) } else { fill(code) }
    }

    /// The numbers of a result that later nodes read.
    fn hand_on(&self, code: &mut Code<'_>, variable: Word) -> Vec<Word> {
        let (zero, value) = (self.unknown_zero(code), load(code, variable));
        take_apart(code, value).into_iter().map(|number| conceal(code, number, zero)).collect()
    }

    /// What [`conceal`] needs.
    pub(super) fn unknown_zero(&self, code: &mut Code<'_>) -> Word {
        let (batch, shift) = (self.supplied(Source::Batch)[0], code.uint(31));
        threads::uint(code, Op::ShiftRightLogical, batch, shift)
    }
}

impl Imported<'_> {
    /// The variable and the wire of each element that the node uses, and how it does.
    fn wires(&self) -> impl Iterator<Item = (Word, Wire, Access)> {
        self.ports.iter().filter_map(|&(variable, port)| match port {
            Port::Buffer(index) => Some((variable, self.wires[index], self.buffers[index].access)),
            _ => None,
        })
    }
}
