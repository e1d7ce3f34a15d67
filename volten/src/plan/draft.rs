//! A graph while a builder adds to it: who holds each slot, and which operations only repeat earlier ones.
//!
//! In a loop, a slot that has been dropped is handed out again, as a `Gpu` reuses its memory. Each
//! iteration then has the same operations as the first, and is only counted. An iteration that differs ends
//! the loop there, so the graph always does just what the builder said.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use crate::ir::{Graph, Kind, Loop, MemoryId, Operation, Region, ResourceDesc, Slot};

#[derive(Default)]
pub(super) struct Draft {
    pub graph: Graph,
    /// For each slot.
    holdings: Vec<Holding>,
    /// How many times a slot has been handed out, and the slots that were handed out last.
    clock: usize,
    latest: VecDeque<MemoryId>,
    rolling: Option<Rolling>,
}

#[derive(Clone, Copy)]
struct Holding {
    owners: u32,
    /// When it was last handed out.
    since: usize,
}

/// How far a draft had come.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    pub operations: usize,
    pub slots: usize,
    pub loops: usize,
    pub clock: usize,
}

/// A loop that is being recorded.
struct Rolling {
    start: Mark,
    /// How many slots an iteration takes.
    period: usize,
    is_gated: bool,
    /// After the first iteration: the number of complete iterations, and the number of operations
    /// of the next so far.
    repeated: Option<(usize, usize)>,
}

/// The most slots that one iteration can take.
const MAX_PERIOD: usize = 1 << 16;

impl Draft {
    pub(super) fn mark(&self) -> Mark {
        let Graph { operations, slots, loops, .. } = &self.graph;
        Mark {
            operations: operations.len(),
            slots: slots.len(),
            loops: loops.len(),
            clock: self.clock,
        }
    }

    /// A new slot with no owner.
    pub(super) fn add(&mut self, desc: ResourceDesc, kind: Kind) -> MemoryId {
        self.holdings.push(Holding { owners: 0, since: self.clock });
        self.graph.add(desc, kind)
    }

    /// A temporary with one owner.
    pub(super) fn allocate(&mut self, desc: ResourceDesc) -> MemoryId {
        let id = self.twin().filter(|id| self.graph.slots[id.index()].desc == desc);
        let id = id.unwrap_or_else(|| self.add(desc, Kind::Temporary));
        self.holdings[id.index()] = Holding { owners: 1, since: self.clock };
        self.clock += 1;
        if self.latest.len() == MAX_PERIOD {
            self.latest.pop_front();
        }
        self.latest.push_back(id);
        id
    }

    /// The slot that was handed out one iteration ago, if it should be reused. The first iteration reuses
    /// only the slots that the steps before it passed on, so that all others have one writer, and can be
    /// fused away.
    fn twin(&self) -> Option<MemoryId> {
        let Rolling { start, period, repeated, .. } = self.rolling.as_ref()?;
        let id = *self.latest.get(self.latest.len().checked_sub(*period)?)?;
        let was_passed = self.graph.slots[id.index()].dropped_at.is_some_and(|it| it > start.slots);
        let is_free = self.graph.is_temporary(id) && self.holdings[id.index()].owners == 0;
        (is_free && (repeated.is_some() || was_passed)).then_some(id)
    }

    pub(super) fn share(&mut self, id: MemoryId) {
        self.holdings[id.index()].owners += 1;
    }

    pub(super) fn release(&mut self, id: MemoryId) {
        let (owners, slots) = (&mut self.holdings[id.index()].owners, self.graph.slots.len());
        *owners -= 1;
        // The first iteration has shown how long a slot is held.
        let dropped_at = &mut self.graph.slots[id.index()].dropped_at;
        if *owners == 0 && (self.rolling.is_none() || dropped_at.is_none()) {
            *dropped_at = Some(slots);
        }
    }

    /// Whether it is a temporary that has been handed out since `mark`.
    pub(super) fn is_new(&self, id: MemoryId, mark: Mark) -> bool {
        self.graph.is_temporary(id) && self.holdings[id.index()].since >= mark.clock
    }

    /// Whether a temporary that was made since `mark` still has an owner.
    pub(super) fn keeps_any(&self, mark: Mark) -> bool {
        let is_kept =
            |(slot, holding): (&Slot, &Holding)| slot.kind == Kind::Temporary && holding.owners > 0;
        self.graph.slots.iter().zip(&self.holdings).skip(mark.slots).any(is_kept)
    }

    /// A constant with these contents, to copy to `to` next.
    pub(super) fn constant(&mut self, contents: Arc<[u8]>, to: Region) -> MemoryId {
        let kind = Kind::Constant(contents);
        match self.expected() {
            Some(&Operation::Copy { from, to: same })
                if same == to && self.graph.slots[from.memory.index()].kind == kind =>
            {
                from.memory
            }
            _ => self.add(ResourceDesc::Bytes(to.bytes), kind),
        }
    }

    pub(super) fn push(&mut self, operation: Operation<'static>) {
        let len = self.graph.operations.len();
        if self.expected().is_some_and(|it| it.repeats(&operation))
            && let Some(Rolling { start, repeated: Some((iterations, done)), .. }) =
                &mut self.rolling
        {
            *done = (*done + 1) % (len - start.operations);
            *iterations += usize::from(*done == 0);
            return;
        }
        if self.expected().is_some() {
            self.end_loop();
        }
        self.graph.operations.push(operation);
    }

    /// The operation that would go on with the loop.
    fn expected(&self) -> Option<&Operation<'static>> {
        let Rolling { start, repeated, .. } = self.rolling.as_ref()?;
        self.graph.operations.get(start.operations + repeated.as_ref()?.1)
    }

    pub(super) fn is_in_loop(&self) -> bool {
        self.rolling.is_some()
    }

    /// The first slot of the loop that is being recorded, if that has a gate.
    pub(super) fn first_gated_slot(&self) -> Option<usize> {
        self.rolling.as_ref().filter(|it| it.is_gated).map(|it| it.start.slots)
    }

    /// Starts the first iteration of a loop, which is expected to take `period` slots.
    pub(super) fn start_loop(&mut self, period: usize, is_gated: bool) {
        self.rolling = Some(Rolling { start: self.mark(), period, is_gated, repeated: None });
    }

    /// Ends the first iteration. It ends the loop too, if no later iteration can equal that one.
    pub(super) fn repeat_loop(&mut self) {
        let Some(start) = self.rolling.as_ref().map(|it| it.start) else { return };
        if self.keeps_any(start) || self.graph.operations.len() == start.operations {
            self.end_loop();
        } else if let Some(rolling) = &mut self.rolling {
            (rolling.period, rolling.repeated) = (self.clock - start.clock, Some((1, 0)));
        }
    }

    /// Ends the loop, if there is one, and appends the operations of any incomplete iteration.
    pub(super) fn end_loop(&mut self) {
        let Some(Rolling { start, repeated, .. }) = self.rolling.take() else { return };
        for id in self.latest.iter().rev().take(self.clock - start.clock) {
            self.graph.slots[id.index()]
                .dropped_at
                .take_if(|_| self.holdings[id.index()].owners > 0);
        }
        let Some((times, done)) = repeated else { return };
        let positions = start.operations..self.graph.operations.len();
        self.graph.operations.extend_from_within(positions.start..positions.start + done);

        // The loop gets slots of its own for those that are used again, or all would be alive at once.
        let mut again = Vec::new();
        for operation in &self.graph.operations[positions.end..] {
            operation.uses(|region, _| again.push(region.memory));
        }
        let mut copies = BTreeMap::new();
        for id in again.into_iter().filter(|id| id.index() >= start.slots) {
            let Slot { desc, kind, .. } = self.graph.slots[id.index()].clone();
            if kind.port().is_none() && !copies.contains_key(&id) {
                let copy = self.add(desc, kind);
                self.graph.slots[copy.index()].dropped_at = Some(copy.index());
                copies.insert(id, copy);
            }
        }
        let rename = |region: Region| Region {
            memory: *copies.get(&region.memory).unwrap_or(&region.memory),
            ..region
        };
        for operation in self.graph.operations[positions.clone()].iter_mut().filter(|_| done > 0) {
            *operation = operation.moved(rename).into_owned();
        }
        self.graph.loops.push(Loop { positions, times, first_slot: start.slots, gate: None });
    }
}
