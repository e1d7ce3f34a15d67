//! The device's clock.

use std::sync::Arc;

use ash::vk;

use crate::{Device, Encoder, Error, Feature, QueueKind, Result};

/// Slots that the device writes its time to, each at most once.
#[derive(Debug)]
pub struct Timestamps {
    raw: vk::QueryPool,
    count: u32,
    device: Arc<Device>,
}

/// How a queue counts time.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Clock {
    /// The nanoseconds in a tick.
    pub period: f32,
    /// How many bits a timestamp has. It wraps round.
    pub bits: u32,
}

impl Device {
    /// The clock of a queue, if it can write [`Timestamps`].
    pub fn clock(&self, queue: QueueKind) -> Option<Clock> {
        let clock = self.adapter.clocks[self.queue_family(queue) as usize];
        (clock.bits > 0 && self.info().has(Feature::Timestamps)).then_some(clock)
    }
}

impl Timestamps {
    /// Makes `count` slots, or one for 0.
    ///
    /// # Errors
    ///
    /// If memory runs out, or the device lacks [`Feature::Timestamps`].
    pub fn new(device: &Arc<Device>, count: u32) -> Result<Self> {
        if !device.info().has(Feature::Timestamps) {
            let device = device.info().name.clone();
            return Err(Error::Unsuitable { device, missing: "timestamps" });
        }
        let (functions, count) = (device.raw(), count.max(1));
        let info = vk::QueryPoolCreateInfo::default()
            .query_type(vk::QueryType::TIMESTAMP)
            .query_count(count);
        // SAFETY: `info` is valid.
        let raw = device
            .call("vkCreateQueryPool", || unsafe { functions.create_query_pool(&info, None) })?;
        // SAFETY: the feature is on, and the pool is new.
        unsafe { functions.reset_query_pool(raw, 0, count) };
        Ok(Self { raw, count, device: device.clone() })
    }

    /// The ticks in every slot. It does not wait.
    ///
    /// # Errors
    ///
    /// If memory runs out, the device is lost, or a slot has yet to be written.
    pub fn read(&self) -> Result<Vec<u64>> {
        let mut ticks = vec![0; self.count as usize];
        // SAFETY: there is room for each slot, and all have been reset.
        self.device.call("vkGetQueryPoolResults", || unsafe {
            self.device.raw().get_query_pool_results(
                self.raw,
                0,
                &mut ticks,
                vk::QueryResultFlags::TYPE_64,
            )
        })?;
        Ok(ticks)
    }
}

impl Drop for Timestamps {
    fn drop(&mut self) {
        // SAFETY: `Device::submit` forbids a drop while a submission uses it.
        unsafe { self.device.raw().destroy_query_pool(self.raw, None) };
    }
}

impl Encoder<'_> {
    /// Writes the time at which all earlier commands have finished.
    ///
    /// # Safety
    ///
    /// The queue has a [`Device::clock`], and the slot exists and is written just this once.
    pub unsafe fn timestamp(&mut self, to: &Timestamps, slot: u32) {
        let stage = vk::PipelineStageFlags::BOTTOM_OF_PIPE;
        // SAFETY: the caller answers for the slot.
        unsafe { self.device.raw().cmd_write_timestamp(self.raw, stage, to.raw, slot) };
    }
}
