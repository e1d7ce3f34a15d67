//! Descriptor sets, for pipelines that cannot push their descriptors.

use std::sync::Arc;

use ash::vk;

use crate::{BindingKind, Device, Pipeline, Result};

const SETS_PER_POOL: u32 = 128;
/// Of each kind.
const DESCRIPTORS_PER_POOL: u32 = 1024;

/// As many descriptor pools as the sets since the last reset have needed.
///
/// It counts what each pool has left, because not every driver reports a full one.
#[derive(Debug)]
pub(crate) struct DescriptorPools {
    device: Arc<Device>,
    /// Each pool with the descriptors that it was made for.
    pools: Vec<(vk::DescriptorPool, u32)>,
    /// The pool being filled, and the sets and descriptors taken from it.
    current: usize,
    sets: u32,
    descriptors: u32,
}

impl DescriptorPools {
    pub(crate) fn new(device: &Arc<Device>) -> Self {
        Self { device: device.clone(), pools: Vec::new(), current: 0, sets: 0, descriptors: 0 }
    }

    /// A set for `pipeline`, which is this device's and does not push its descriptors.
    pub(crate) fn allocate(&mut self, pipeline: &Pipeline) -> Result<vk::DescriptorSet> {
        let needed = pipeline.bindings.len() as u32;
        let pool = loop {
            match self.pools.get(self.current) {
                None => self.grow(needed.max(DESCRIPTORS_PER_POOL))?,
                Some(&(pool, size))
                    if self.sets < SETS_PER_POOL && self.descriptors + needed <= size =>
                {
                    break pool;
                }
                Some(_) => (self.current, self.sets, self.descriptors) = (self.current + 1, 0, 0),
            }
        };
        self.sets += 1;
        self.descriptors += needed;

        let layouts = [pipeline.set_layout];
        let info =
            vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
        let functions = self.device.raw();
        let mut set = vk::DescriptorSet::null();
        // SAFETY: the pool has room, and `set` has room for one. ash's wrapper would allocate.
        self.device.call("vkAllocateDescriptorSets", || unsafe {
            (functions.fp_v1_0().allocate_descriptor_sets)(functions.handle(), &info, &mut set)
                .result()
        })?;
        Ok(set)
    }

    /// Takes every set back. None may be in use.
    pub(crate) fn reset(&mut self) -> Result<()> {
        for &(pool, _) in self.pools.iter().take(self.current + 1) {
            // SAFETY: access is exclusive, and `Device::submit` forbids a reset while in use.
            self.device.call("vkResetDescriptorPool", || unsafe {
                self.device.raw().reset_descriptor_pool(pool, vk::DescriptorPoolResetFlags::empty())
            })?;
        }
        (self.current, self.sets, self.descriptors) = (0, 0, 0);
        Ok(())
    }

    fn grow(&mut self, descriptor_count: u32) -> Result<()> {
        let sizes = BindingKind::ALL
            .map(|kind| vk::DescriptorPoolSize { ty: kind.raw(), descriptor_count });
        let info =
            vk::DescriptorPoolCreateInfo::default().max_sets(SETS_PER_POOL).pool_sizes(&sizes);
        // SAFETY: `info` is valid.
        let pool = self.device.call("vkCreateDescriptorPool", || unsafe {
            self.device.raw().create_descriptor_pool(&info, None)
        })?;
        self.pools.push((pool, descriptor_count));
        Ok(())
    }
}

impl Drop for DescriptorPools {
    fn drop(&mut self) {
        for &(pool, _) in &self.pools {
            // SAFETY: `Device::submit` forbids a drop while a set is in use.
            unsafe { self.device.raw().destroy_descriptor_pool(pool, None) };
        }
    }
}
