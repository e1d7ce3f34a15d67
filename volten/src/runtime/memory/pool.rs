//! The books of every block of memory: which are in use, and which are cached for reuse.
//!
//! A released block joins the queue of its size class at once, with its hazard history and the
//! serial of its last use. It is destroyed only when that submission has finished.

use std::collections::{BTreeMap, VecDeque};
use std::ops::{Index, IndexMut};
use std::sync::Arc;
use std::time::Instant;

use volten_types::{ImageDesc, sort::sort_by_key};

use super::tenure::Tenure;
use crate::ir::hazard::History;
use crate::ir::{MemoryId, ResourceDesc};
use crate::report::Holding;
use crate::runtime::resource::Resource;
use crate::runtime::sync::SyncPoint;

/// What a block is for. Each purpose has its own cache and its own accounts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// A user's buffer or image, or a temporary.
    Device,
    /// Staging that the host writes.
    Upload,
    /// Staging that the host reads.
    Readback,
    /// Host memory that a user holds.
    Pinned,
    /// The application's own object, which is never reused.
    Foreign,
}

impl Purpose {
    pub(crate) const ALL: [Self; 5] =
        [Self::Device, Self::Upload, Self::Readback, Self::Pinned, Self::Foreign];

    /// Whether the host writes to a new block at once, so that it must be idle.
    pub(crate) fn needs_idle(self) -> bool {
        matches!(self, Self::Upload | Self::Pinned)
    }
}

/// MemoryBlock sizes that are interchangeable. There are eight classes to each doubling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Class(u32);

impl Class {
    const SMALLEST: u64 = 256;

    /// The smallest class whose blocks hold `bytes`.
    #[inline]
    pub(crate) fn holding(bytes: u64) -> Self {
        if bytes <= Self::SMALLEST { Self(0) } else { Self(Self::within(bytes - 1).0 + 1) }
    }

    /// The largest class that a block of `bytes`, at least the smallest size, can serve.
    #[inline]
    fn within(bytes: u64) -> Self {
        let log = bytes.ilog2();
        Self((log - Self::SMALLEST.ilog2()) * 8 + (bytes >> (log - 3) & 7) as u32)
    }

    #[inline]
    pub(crate) fn bytes(self) -> u64 {
        (Self::SMALLEST / 8 * u64::from(8 + self.0 % 8)) << (self.0 / 8)
    }

    /// The size of a block for `bytes` when there is no room to round up to a class.
    pub(crate) fn tight(bytes: u64) -> u64 {
        bytes.next_multiple_of(Self::SMALLEST).max(Self::SMALLEST)
    }
}

/// Blocks that are interchangeable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bin {
    Bytes(Class),
    Image(ImageDesc),
}

impl Bin {
    #[inline]
    pub(crate) fn meeting(desc: ResourceDesc) -> Self {
        match desc {
            ResourceDesc::Bytes(bytes) => Self::Bytes(Class::holding(bytes)),
            ResourceDesc::Image(image_desc) => Self::Image(image_desc),
        }
    }

    pub(crate) fn bytes(self) -> u64 {
        match self {
            Self::Bytes(class) => class.bytes(),
            Self::Image(image_desc) => image_desc.bytes(),
        }
    }
}

#[derive(Debug)]
#[repr(C)] // What a dispatch touches comes first, to share cache lines.
pub(crate) struct MemoryBlock {
    /// The last submissions that use it, perhaps the one being recorded.
    pub last_use: SyncPoint,
    pub history: History,
    pub resource: Resource,
    pub bin: Bin,
    /// Unlike its `MemoryId`, never given to another block.
    pub number: u64,
    pub purpose: Purpose,
    /// Its owner's name for it.
    pub label: Option<Arc<str>>,
    /// Set if its owner can do without it.
    pub tenure: Option<Arc<Tenure>>,
    state: State,
}

#[derive(Clone, Copy, Debug)]
enum State {
    /// For an owner who asked for this many bytes.
    Taken(u64),
    /// Since this time.
    Cached(Instant),
}

/// The bytes of the blocks of one purpose.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Accounts {
    /// What the owners of blocks asked for.
    pub requested: u64,
    /// The most that `requested` has been.
    pub peak: u64,
    /// All blocks.
    pub reserved: u64,
    /// The blocks with no owner.
    pub cached: u64,
}

#[derive(Debug, Default)]
pub(crate) struct Pool {
    blocks: Vec<Option<MemoryBlock>>,
    vacant: Vec<MemoryId>,
    /// By purpose and class, in the order of their release.
    queues: [Vec<VecDeque<MemoryId>>; Purpose::ALL.len()],
    /// The same for images, which are all of [`Purpose::Device`].
    images: BTreeMap<ImageDesc, VecDeque<MemoryId>>,
    accounts: [Accounts; Purpose::ALL.len()],
    made: u64,
}

impl Pool {
    #[inline]
    pub(crate) fn accounts(&self, purpose: Purpose) -> &Accounts {
        &self.accounts[purpose as usize]
    }

    /// Adds a new block, for an owner who asked for `bytes`.
    pub(crate) fn add(&mut self, resource: Resource, purpose: Purpose, bytes: u64) -> MemoryId {
        let id = self.vacant.pop().unwrap_or_else(|| {
            self.blocks.push(None);
            MemoryId(self.blocks.len() as u32 - 1)
        });
        self.made += 1;
        self.accounts[purpose as usize].reserved += resource.size();
        self.accounts[purpose as usize].charge(bytes);
        let (history, last_use, state) =
            (History::default(), SyncPoint::default(), State::Taken(bytes));
        let bin = match &resource {
            Resource::Image(image) if purpose == Purpose::Device => Bin::Image(image.desc()),
            _ => Bin::Bytes(Class::within(resource.size().max(Class::SMALLEST))),
        };
        self.blocks[id.index()] = Some(MemoryBlock {
            resource,
            bin,
            history,
            last_use,
            number: self.made,
            purpose,
            label: None,
            tenure: None,
            state,
        });
        id
    }

    /// The cached blocks of a bin, oldest first.
    #[inline]
    pub(crate) fn queue(&self, purpose: Purpose, bin: Bin) -> &VecDeque<MemoryId> {
        static EMPTY: VecDeque<MemoryId> = VecDeque::new();
        match bin {
            Bin::Bytes(class) => self.queues[purpose as usize].get(class.0 as usize),
            Bin::Image(image_desc) => self.images.get(&image_desc),
        }
        .unwrap_or(&EMPTY)
    }

    #[inline]
    fn queue_of(&mut self, id: MemoryId) -> &mut VecDeque<MemoryId> {
        let MemoryBlock { purpose, bin, .. } = self[id];
        match bin {
            Bin::Bytes(Class(class)) => {
                let (queues, class) = (&mut self.queues[purpose as usize], class as usize);
                if queues.len() <= class {
                    queues.resize_with(class + 1, VecDeque::new);
                }
                &mut queues[class]
            }
            Bin::Image(image_desc) => self.images.entry(image_desc).or_default(),
        }
    }

    /// Each block that has an owner, with the bytes that the owner asked for.
    fn taken(&self) -> impl Iterator<Item = (&MemoryBlock, u64)> {
        self.blocks.iter().flatten().filter_map(|block| match block.state {
            State::Taken(bytes) => Some((block, bytes)),
            State::Cached(_) => None,
        })
    }

    /// Ends the tenure of each block that is idle, and returns those blocks.
    pub(crate) fn reclaim(&self) -> Vec<MemoryId> {
        let ends = |block: &MemoryBlock| block.tenure.as_ref().is_some_and(|it| it.reclaim());
        let blocks = (0..).map(MemoryId).zip(&self.blocks);
        blocks.filter(|(_, block)| block.as_ref().is_some_and(ends)).map(|(id, _)| id).collect()
    }

    /// The device memory in use, by label, largest first.
    pub(crate) fn holdings(&self) -> Vec<Holding> {
        let mut sums = BTreeMap::<_, (u64, u64)>::new();
        for (block, bytes) in self.taken().filter(|(it, _)| it.purpose == Purpose::Device) {
            let sum = sums.entry(&block.label).or_default();
            *sum = (sum.0 + 1, sum.1 + bytes);
        }
        let holding = |(label, (count, bytes)): (&Option<_>, _)| Holding {
            label: label.clone(),
            count,
            bytes,
        };
        let mut holdings: Vec<_> = sums.into_iter().map(holding).collect();
        sort_by_key(&mut holdings, |holding| std::cmp::Reverse(holding.bytes));
        holdings
    }

    /// The oldest cached block of each bin.
    pub(crate) fn oldest(&self, purpose: Purpose) -> impl Iterator<Item = MemoryId> {
        let images = self.images.values().filter(move |_| purpose == Purpose::Device);
        self.queues[purpose as usize]
            .iter()
            .chain(images)
            .filter_map(|queue| queue.front().copied())
    }

    /// Whether the block with this id and number still exists, and is cached.
    pub(crate) fn is_cached(&self, id: MemoryId, number: u64) -> bool {
        let block = self.blocks[id.index()].as_ref();
        block.is_some_and(|block| block.number == number && block.cached_since().is_some())
    }

    /// Gives the cached block `id` to an owner who asks for `bytes`.
    #[inline]
    pub(crate) fn take(&mut self, id: MemoryId, bytes: u64) {
        self.dequeue(id).charge(bytes);
        self[id].state = State::Taken(bytes);
    }

    #[inline]
    pub(crate) fn release(&mut self, id: MemoryId, now: Instant) {
        let block = &mut self[id];
        let State::Taken(bytes) = std::mem::replace(&mut block.state, State::Cached(now)) else {
            unreachable!("a block has one owner");
        };
        block.tenure = None;
        let (purpose, size) = (block.purpose as usize, block.resource.size());
        self.accounts[purpose].requested -= bytes;
        self.accounts[purpose].cached += size;
        self.queue_of(id).push_back(id);
    }

    /// Destroys cached blocks for which `is_doomed` holds until at most `keep` bytes are cached, and says
    /// whether there was one. It must not hold for a block that the device may still use.
    pub(crate) fn evict(
        &mut self,
        purpose: Purpose,
        keep: u64,
        is_doomed: impl Fn(&MemoryBlock) -> bool,
    ) -> bool {
        let accounts = &mut self.accounts[purpose as usize];
        let (before, mut emptied) = (accounts.cached, Vec::new());
        let images = self.images.iter_mut().filter(|_| purpose == Purpose::Device);
        let buffers = self.queues[purpose as usize].iter_mut().rev().map(|queue| (None, queue));
        for (image, queue) in images.map(|(&image, queue)| (Some(image), queue)).chain(buffers) {
            let mut spared = Vec::new();
            while accounts.cached > keep
                && let Some(id) = queue.pop_front()
            {
                if let Some(block) = self.blocks[id.index()].take_if(|block| is_doomed(block)) {
                    accounts.cached -= block.resource.size();
                    accounts.reserved -= block.resource.size();
                    self.vacant.push(id);
                } else {
                    spared.push(id);
                }
            }
            spared.into_iter().rev().for_each(|id| queue.push_front(id));
            emptied.extend(image.filter(|_| queue.is_empty()));
            if accounts.cached <= keep {
                break;
            }
        }
        emptied.iter().for_each(|image| drop(self.images.remove(image)));
        accounts.cached < before
    }

    #[inline]
    fn dequeue(&mut self, id: MemoryId) -> &mut Accounts {
        let (purpose, size) = (self[id].purpose as usize, self[id].resource.size());
        let queue = self.queue_of(id);
        if queue.front() == Some(&id) {
            queue.pop_front();
        } else if let Some(at) = queue.iter().rposition(|&other| other == id) {
            queue.remove(at);
        }
        self.accounts[purpose].cached -= size;
        &mut self.accounts[purpose]
    }
}

impl MemoryBlock {
    pub(crate) fn cached_since(&self) -> Option<Instant> {
        match self.state {
            State::Cached(since) => Some(since),
            State::Taken(_) => None,
        }
    }
}

impl Accounts {
    #[inline]
    fn charge(&mut self, bytes: u64) {
        self.requested += bytes;
        self.peak = self.peak.max(self.requested);
    }
}

impl Index<MemoryId> for Pool {
    type Output = MemoryBlock;

    #[inline]
    fn index(&self, id: MemoryId) -> &MemoryBlock {
        self.blocks[id.index()].as_ref().expect("an id is used only while its block exists")
    }
}

impl IndexMut<MemoryId> for Pool {
    #[inline]
    fn index_mut(&mut self, id: MemoryId) -> &mut MemoryBlock {
        self.blocks[id.index()].as_mut().expect("an id is used only while its block exists")
    }
}

#[cfg(test)]
mod tests {
    use super::Class;

    #[test]
    fn a_class_holds_its_requests_and_wastes_at_most_an_eighth() {
        let near_powers = (9..60).flat_map(|log| [(1u64 << log) - 1, 1 << log, (1 << log) + 1]);
        for bytes in (256..5000).chain(near_powers) {
            let class = Class::holding(bytes);
            assert!((bytes..=bytes + bytes / 8).contains(&class.bytes()), "{bytes}");
            assert_eq!(Class::within(class.bytes()), class);
            assert!(Class::within(Class::tight(bytes)).bytes() <= Class::tight(bytes));
        }
        assert_eq!(Class::holding(0).bytes(), 256);
    }
}
