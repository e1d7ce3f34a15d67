//! Lays a plan's slots out in memory. Temporaries that are never alive in the same level share it, with
//! each other and with outputs that are not yet written.
//!
//! It goes from the last level to the first, so an output is just memory that is taken from the start.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};
use std::ops::Range;
use std::sync::Arc;

use volten_types::{ImageDesc, sort::sort_by_key};

use super::memory::ALIGNMENT;
use crate::ir::graph::{Graph, Kind, Slot};
use crate::ir::region::ResourceDesc;
use crate::ir::script::{Place, Port};

/// A constant of this size has a block of its own, which other scripts can share.
pub(crate) const TABLE_BYTES: usize = 64 << 10;

/// The most that a block grows to: what every device can allocate at once.
const BLOCK_BYTES: u64 = 1 << 30;

/// The place of each slot, and the memory that those are in: the ports, and then blocks.
pub(super) struct Layout {
    pub places: Vec<Option<Place>>,
    pub memory: Vec<Port>,
    /// The size of the blocks for temporaries.
    pub temporary_bytes: u64,
}

/// Temporaries share only within one of these.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tier {
    Small,
    Large,
    Image(ImageDesc),
}

/// Temporaries under `small` bytes are kept apart, so that none splits the room for a large one.
pub(super) fn lay_out(
    graph: &Graph,
    lives: &[Option<Range<usize>>],
    small: u64,
    max_buffer_bytes: u64,
) -> Layout {
    let mut layout = Layout::of_ports_and_constants(graph, lives);
    let tier = |desc: ResourceDesc| match desc {
        ResourceDesc::Image(image) => Tier::Image(image),
        ResourceDesc::Bytes(bytes) if bytes < small => Tier::Small,
        ResourceDesc::Bytes(_) => Tier::Large,
    };
    // What is taken, by the first level in which it is.
    let (mut taken, mut temporaries) = (BinaryHeap::new(), Vec::new());
    for (index, (slot, life)) in graph.slots.iter().zip(lives).enumerate() {
        let (Some(life), desc) = (life, slot.desc.padded()) else { continue };
        match slot.kind {
            Kind::Output(port) => taken.push((life.start, tier(desc), port, 0, desc.bytes())),
            Kind::Temporary => temporaries.push((life.clone(), desc, index)),
            _ => {}
        }
    }
    sort_by_key(&mut temporaries, |(life, desc, _)| Reverse((life.end, desc.bytes())));

    let mut gaps = Gaps { most: BLOCK_BYTES.min(max_buffer_bytes), ..Gaps::default() };
    let first_block = layout.memory.len();
    for (life, desc, slot) in temporaries {
        while let Some(&(_, tier, memory, start, end)) = taken.peek().filter(|it| it.0 >= life.end)
        {
            taken.pop();
            gaps.add(tier, memory, start..end);
        }
        let (tier, bytes) = (tier(desc), desc.bytes());
        let room = bytes.next_multiple_of(ALIGNMENT);
        let found = gaps.take_snuggest(tier, bytes).or_else(|| gaps.grow(tier, room));
        let (memory, gap) = found.unwrap_or_else(|| {
            gaps.growing.insert(tier, (layout.memory.len(), room));
            layout.memory.push(Port::new(desc, None));
            (layout.memory.len() - 1, 0..room)
        });
        let end = gap.end.min(gap.start + room);
        gaps.add(tier, memory, end..gap.end);
        taken.push((life.start, tier, memory, gap.start, end));
        layout.places[slot] = Some(Place { memory, offset: gap.start });
        if let ResourceDesc::Bytes(size) = &mut layout.memory[memory].desc
            && memory >= first_block
        {
            *size = (gap.start + bytes).max(*size);
        }
    }
    layout.temporary_bytes = layout.memory[first_block..].iter().map(|it| it.desc.bytes()).sum();
    layout
}

impl Layout {
    fn of_ports_and_constants(graph: &Graph, lives: &[Option<Range<usize>>]) -> Self {
        let ports = graph.slots.iter().filter_map(|slot| slot.kind.port()).count();
        let mut memory = vec![Port::new(ResourceDesc::Bytes(0), None); ports];
        let (mut places, mut packed, mut small) = (vec![None; lives.len()], Vec::new(), Vec::new());
        let mut tables = BTreeMap::new();
        let add = |memory: &mut Vec<_>, contents: Arc<[u8]>| {
            memory.push(Port::new(ResourceDesc::Bytes(contents.len() as u64), Some(contents)));
            memory.len() - 1
        };
        for (index, Slot { desc, kind, .. }) in graph.slots.iter().enumerate() {
            match *kind {
                Kind::Input(port) | Kind::Output(port) => {
                    memory[port].desc = *desc;
                    places[index] = Some(Place { memory: port, offset: 0 });
                }
                Kind::Constant(ref contents) if lives[index].is_some() => {
                    if contents.len() >= TABLE_BYTES {
                        let new = || add(&mut memory, contents.clone());
                        let block = *tables.entry(contents.as_ptr()).or_insert_with(new);
                        places[index] = Some(Place { memory: block, offset: 0 });
                    } else {
                        packed.resize(packed.len().next_multiple_of(ALIGNMENT as usize), 0);
                        small.push((index, packed.len() as u64));
                        packed.extend_from_slice(contents);
                    }
                }
                _ => {}
            }
        }
        if !small.is_empty() {
            let block = add(&mut memory, packed.into());
            for (index, offset) in small {
                places[index] = Some(Place { memory: block, offset });
            }
        }
        Self { places, memory, temporary_bytes: 0 }
    }
}

/// The free ranges of memory. No two touch.
#[derive(Default)]
struct Gaps {
    /// Each one's length, memory and start.
    by_size: BTreeSet<(Tier, u64, usize, u64)>,
    /// Each one's end, by its memory and start.
    by_place: BTreeMap<(usize, u64), u64>,
    /// The latest block, and its size.
    growing: BTreeMap<Tier, (usize, u64)>,
    /// The size that a block may grow to.
    most: u64,
}

impl Gaps {
    fn add(&mut self, tier: Tier, memory: usize, range: Range<u64>) {
        if !range.is_empty() {
            let start = self.take_before(tier, memory, range.start);
            let end = self.take(tier, memory, range.end).unwrap_or(range.end);
            self.by_size.insert((tier, end - start, memory, start));
            self.by_place.insert((memory, start), end);
        }
    }

    /// Removes the one that starts there, and returns its end.
    fn take(&mut self, tier: Tier, memory: usize, start: u64) -> Option<u64> {
        let end = self.by_place.remove(&(memory, start))?;
        self.by_size.remove(&(tier, end - start, memory, start));
        Some(end)
    }

    /// Removes the one that ends there, if any, and returns where the free range starts.
    fn take_before(&mut self, tier: Tier, memory: usize, end: u64) -> u64 {
        let last = self.by_place.range((memory, 0)..(memory, end)).next_back();
        let start = last.filter(|&(_, &it)| it == end).map(|(&(_, start), _)| start);
        start.inspect(|&start| _ = self.take(tier, memory, start)).unwrap_or(end)
    }

    fn take_snuggest(&mut self, tier: Tier, bytes: u64) -> Option<(usize, Range<u64>)> {
        let found = self.by_size.range((tier, bytes, 0, 0)..).next();
        let &(_, _, memory, start) = found.filter(|it| it.0 == tier)?;
        Some((memory, start..self.take(tier, memory, start)?))
    }

    /// Makes `room` at the end of the latest block, if that can grow.
    fn grow(&mut self, tier: Tier, room: u64) -> Option<(usize, Range<u64>)> {
        let &(memory, size) =
            self.growing.get(&tier).filter(|_| !matches!(tier, Tier::Image(_)))?;
        let start = self.take_before(tier, memory, size);
        if start > 0 && start + room > self.most {
            self.add(tier, memory, start..size);
            return None;
        }
        self.growing.insert(tier, (memory, start + room));
        Some((memory, start..start + room))
    }
}
