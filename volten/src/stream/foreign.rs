//! Where the stream meets work and objects that are not its own.

use volten_sys::ash::vk::{self, Handle};
use volten_sys::{Device, Signal};

use super::batch::Transfer;
use super::pool::Purpose;
use super::resource::{Part, Resource};
use super::{Context, Stream};
use crate::backend::{MemoryId, Region};
use crate::{Error, Result};

/// The handles of a block.
pub(crate) struct Handles {
    /// The buffer or the image.
    pub object: u64,
    /// An image's view.
    pub view: u64,
}

impl Context {
    pub(crate) fn device(&self) -> &std::sync::Arc<Device> {
        &self.device
    }

    fn handles(&self, id: MemoryId) -> Handles {
        match &self.stream().pool[id].resource {
            Resource::Buffer(buffer) => Handles { object: buffer.raw().as_raw(), view: 0 },
            Resource::Image(image) => {
                Handles { object: image.raw().as_raw(), view: image.raw_view().as_raw() }
            }
        }
    }

    pub(crate) fn wrap_buffer(&self, buffer: volten_sys::Buffer) -> Result<MemoryId> {
        self.wrap(Resource::Buffer(buffer))
    }

    pub(crate) fn wrap_image(&self, image: volten_sys::Image) -> Result<MemoryId> {
        self.wrap(Resource::Image(image))
    }

    fn wrap(&self, resource: Resource) -> Result<MemoryId> {
        let bytes = resource.size();
        Ok(self.lock()?.pool.add(resource, Purpose::Foreign, bytes))
    }

    /// Orders all use of a block, on either queue, against all other work on the compute queue, and
    /// takes an image from one layout to another.
    pub(crate) fn fence_off(&self, id: MemoryId, layouts: [vk::ImageLayout; 2]) {
        self.stream().fence_off(id, layouts);
    }

    /// Submits all work so far, after which a block is in `layout` and free for other work.
    pub(crate) fn lend(&self, id: MemoryId, layout: vk::ImageLayout) -> Result<Handles> {
        self.fence_off(id, [vk::ImageLayout::GENERAL, layout]);
        self.flush().inspect_err(|_| self.fence_off(id, [layout, vk::ImageLayout::GENERAL]))?;
        Ok(self.handles(id))
    }

    /// Has later work wait for `signal`.
    pub(crate) fn wait_on(&self, signal: Signal) -> Result<()> {
        let mut stream = self.lock()?;
        // Earlier work must not wait too, since the signal may depend on it.
        stream.submit().map_err(Error::from_sys)?;
        stream.batch.waits.push(signal);
        Ok(())
    }

    /// Submits all work so far, to be followed by `signal`. If that fails, nothing will signal.
    pub(crate) fn signal(&self, signal: Signal) -> Result<()> {
        let mut stream = self.lock()?;
        stream.awaited_copy = stream.copies.submitted();
        stream.batch.signals.push(signal);
        let submitted = stream.flush().map_err(Error::from_sys);
        stream.batch.signals.clear();
        submitted.map(drop)
    }
}

impl Stream {
    pub(super) fn fence_off(&mut self, id: MemoryId, layouts: [vk::ImageLayout; 2]) {
        self.stamp(Region::whole(id, 0), None);
        let image = match self.pool[id].resource.whole() {
            Part::Rows(rows) if layouts[0] != layouts[1] => Some((rows, layouts)),
            _ => None,
        };
        self.batch.transfer(Transfer::FullBarrier(image));
        self.weight += super::BARRIER_WEIGHT;
    }
}
