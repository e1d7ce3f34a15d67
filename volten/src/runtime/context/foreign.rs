//! Where the stream meets work and objects that are not its own.

use volten_sys::ash::vk::{self, Handle};
use volten_sys::{Device, Signal};

use super::Context;
use crate::error::{Error, Result};
use crate::ir::{MemoryId, Region};
use crate::runtime::batch::Transfer;
use crate::runtime::memory::Purpose;
use crate::runtime::resource::Resource;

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
        match &self.stream().allocator.pool[id].resource {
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
        Ok(self.lock()?.allocator.pool.add(resource, Purpose::Foreign, bytes))
    }

    /// Orders all use of a block against all other work, and changes an image's layout.
    pub(crate) fn fence_off(&self, id: MemoryId, layouts: [vk::ImageLayout; 2]) {
        self.stream().fence_off(id, layouts);
    }

    /// Submits all work so far, after which a block is in `layout` and free for other work.
    pub(crate) fn lend(&self, id: MemoryId, layout: vk::ImageLayout) -> Result<Handles> {
        self.fence_off(id, [vk::ImageLayout::GENERAL, layout]);
        self.hand_over(id, true);
        self.flush().inspect_err(|_| self.reclaim(id, layout))?;
        Ok(self.handles(id))
    }

    /// Takes back a block that is in `layout`.
    pub(crate) fn reclaim(&self, id: MemoryId, layout: vk::ImageLayout) {
        self.hand_over(id, false);
        self.fence_off(id, [layout, vk::ImageLayout::GENERAL]);
    }

    fn hand_over(&self, id: MemoryId, is_release: bool) {
        let mut stream = self.stream();
        let resource = &stream.allocator.pool[id].resource;
        if resource.buffer().is_some_and(volten_sys::Buffer::is_shared) {
            let span = resource.whole().span();
            stream.stamp(Region::whole(id, 0), None);
            stream.batch.transfer(Transfer::HandOver { span, is_release }, Default::default());
        }
    }

    /// Waits for all work so far, and reports none of its errors. It returns false if some may still be running.
    #[cfg(unix)]
    pub(crate) fn finishes(&self) -> bool {
        self.flush().is_ok() && self.finishes_in_time() || self.device.is_lost()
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
        let last_copy = stream.transfers.queue.submitted();
        stream.transfers.await_copy(last_copy);
        stream.batch.signals.push(signal);
        let submitted = stream.flush().map_err(Error::from_sys);
        stream.batch.signals.clear();
        submitted.map(drop)
    }
}
