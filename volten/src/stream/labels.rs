//! Users' names for their memory.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::batch::Note;
use super::pool::Purpose;
use super::{Context, Stream};
use crate::backend::{MemoryId, Region};
use crate::debug::{Activity, Holding};

impl Context {
    /// The caller has borrowed the memory exclusively.
    pub(crate) fn set_label(&self, id: MemoryId, label: Arc<str>) {
        let block = &mut self.stream().pool[id];
        block.resource.set_name(&label);
        block.label = Some(label);
    }

    pub(crate) fn label(&self, id: MemoryId) -> Option<Arc<str>> {
        self.stream().pool[id].label.clone()
    }

    pub(crate) fn holdings(&self) -> Vec<Holding> {
        self.stream().holdings()
    }
}

impl Stream {
    /// The device memory in use, by label, largest first.
    pub(super) fn holdings(&self) -> Vec<Holding> {
        let mut sums = BTreeMap::<_, (u64, u64)>::new();
        for (block, bytes) in self.pool.taken().filter(|(it, _)| it.purpose == Purpose::Device) {
            let sum = sums.entry(&block.label).or_default();
            *sum = (sum.0 + 1, sum.1 + bytes);
        }
        let holding = |(label, (count, bytes)): (&Option<_>, _)| Holding {
            label: label.clone(),
            count,
            bytes,
        };
        let mut holdings: Vec<_> = sums.into_iter().map(holding).collect();
        holdings.sort_by_key(|holding| std::cmp::Reverse(holding.bytes));
        holdings
    }

    pub(super) fn describe(&self, from: Option<Region>, to: Region) -> Note {
        let (from, to) = (from.map(|from| &self.pool[from.memory]), &self.pool[to.memory]);
        let activity = match (from.map(|from| from.purpose), to.purpose) {
            (Some(Purpose::Upload | Purpose::Pinned), _) => Some(Activity::Upload),
            (_, Purpose::Readback | Purpose::Pinned) => Some(Activity::Download),
            _ => None,
        };
        Note { activity, label: to.label.clone().or_else(|| from?.label.clone()) }
    }
}
