//! A device's pipelines, and finding one again with no hashing.

mod check;
mod compile;
mod fit;

use std::sync::Arc;

pub(crate) use compile::compile;
pub(crate) use fit::{FOLD_FROM, gains_by_folding};
use volten_compiler::interface::Variant;

use super::batch::{Batch, Pipeline, PipelineIndex};
use super::sync::Serial;
use crate::kernel::KernelId;

#[derive(Debug)]
struct Entry {
    kernel: KernelId,
    variant: Variant,
    pipeline: Arc<Pipeline>,
    /// The last batch that retained it, and where.
    retained: Option<(Serial, PipelineIndex)>,
}

/// The pipelines of live kernels. Batches hold their own references, so an entry can go any time.
#[derive(Debug, Default)]
pub(crate) struct Pipelines {
    /// By the kernel's slot.
    slots: Vec<Vec<Entry>>,
    deaths: u64,
}

impl Pipelines {
    /// Makes `batch`, whose serial is `serial`, retain a pipeline if it has been compiled.
    #[inline]
    pub(crate) fn retain(
        &mut self,
        kernel: KernelId,
        variant: Variant,
        batch: &mut Batch,
        serial: Serial,
    ) -> Option<PipelineIndex> {
        let entry = self.entry(kernel, variant)?;
        match entry.retained {
            Some((last, index)) if last == serial => Some(index),
            _ => Some(entry.retained.insert((serial, batch.retain(entry.pipeline.clone()))).1),
        }
    }

    pub(crate) fn get(&mut self, kernel: KernelId, variant: Variant) -> Option<Arc<Pipeline>> {
        self.entry(kernel, variant).map(|entry| entry.pipeline.clone())
    }

    #[inline]
    fn entry(&mut self, kernel: KernelId, variant: Variant) -> Option<&mut Entry> {
        self.slots
            .get_mut(kernel.slot)?
            .iter_mut()
            .find(|entry| entry.kernel == kernel && entry.variant == variant)
    }

    /// Keeps `pipeline`, unless another thread was first.
    pub(crate) fn insert(&mut self, kernel: KernelId, variant: Variant, pipeline: Arc<Pipeline>) {
        self.sweep();
        if self.entry(kernel, variant).is_none() {
            self.slots.resize_with(self.slots.len().max(kernel.slot + 1), Vec::new);
            self.slots[kernel.slot].push(Entry { kernel, variant, pipeline, retained: None });
        }
    }

    /// Forgets the pipelines of dropped kernels.
    pub(crate) fn sweep(&mut self) {
        let deaths = KernelId::deaths();
        if std::mem::replace(&mut self.deaths, deaths) != deaths {
            self.slots
                .iter_mut()
                .for_each(|entries| entries.retain(|entry| entry.kernel.is_alive()));
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.slots.iter().map(Vec::len).sum()
    }
}
