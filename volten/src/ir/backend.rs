//! What takes operations: a `Gpu`, which performs them, or a plan's builder, which notes them down.
//!
//! Everything that is done to buffers is written once on top of this. A backend trusts its callers:
//! each [`Region`] lies inside live memory of that backend, and the borrows that produced it rule out
//! an overlap between what one operation writes and what else it touches.

use std::sync::Arc;

use volten_compiler::interface::Probes;
use volten_types::ImageDesc;

use super::operation::Operation;
use super::region::{MemoryId, Region, ResourceDesc, View};
use crate::device::DeviceInfo;
use crate::error::{Error, Result};
use crate::report::Caller;
use crate::shape::Shape;

/// Tells live backends apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BackendId(pub usize);

/// Who will first write to new memory. It steers the choice among cached blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FirstWriter {
    Host,
    Device,
}

/// Memory, and operations on it.
pub(crate) trait Backend: Clone {
    fn id(&self) -> BackendId;

    fn info(&self) -> &DeviceInfo;

    /// What its kernels will record.
    #[cfg_attr(not(feature = "rust"), expect(dead_code, reason = "only typed calls ask"))]
    fn probes(&self) -> Probes;

    /// Memory that may hold anything. The caller overwrites all of it before a user can read it.
    fn allocate(&self, desc: ResourceDesc, writer: FirstWriter) -> Result<MemoryId>;

    /// Gives up what `allocate` gave. Operations already issued on it still take effect.
    fn release(&self, memory: MemoryId);

    /// The caller has borrowed the memory exclusively.
    fn set_label(&self, memory: MemoryId, label: Arc<str>);

    fn label(&self, memory: MemoryId) -> Option<Arc<str>>;

    /// It takes effect after all earlier ones.
    fn perform(&self, operation: Operation<'_>) -> Result<()>;

    /// Zeroes the last word of memory that is about to be given so many bytes, if those do not fill it.
    #[inline]
    fn clear_padding(&self, memory: MemoryId, bytes: u64) -> Result<()> {
        if bytes.is_multiple_of(4) {
            return Ok(());
        }
        self.perform(Operation::Fill {
            to: Region { memory, offset: bytes / 4 * 4, bytes: 4 },
            word: 0,
        })
    }

    /// Calls `step` so many times, or until it fails.
    fn iterate(&self, times: usize, step: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        (0..times).try_for_each(|_| step())
    }

    /// Has the work of `step` done until the word that it returns is not zero, and 1 to `at_most` times.
    /// It returns a word that says how often.
    fn iterate_until(
        &self,
        at_most: u32,
        step: &mut dyn FnMut() -> Result<Memory<Self>>,
    ) -> Result<Memory<Self>>;

    /// The copy that completes an operation which has been accepted, so it waits for no room.
    fn copy_back(&self, from: Region, to: Region) -> Result<()> {
        self.perform(Operation::Copy { from, to })
    }
}

/// Owns memory of a backend.
pub(crate) struct Memory<B: Backend> {
    pub backend: B,
    pub id: MemoryId,
    pub bytes: u64,
    /// Set if it is an image.
    pub image_desc: Option<ImageDesc>,
}

impl<B: Backend> Memory<B> {
    /// Takes `id`, which meets `need`, over.
    #[inline]
    pub(crate) fn adopt(backend: &B, id: MemoryId, desc: ResourceDesc) -> Self {
        Self { backend: backend.clone(), id, bytes: desc.bytes(), image_desc: desc.image() }
    }

    /// Memory that the caller must overwrite, padding included.
    #[inline]
    pub(crate) fn unwritten(backend: &B, desc: ResourceDesc, writer: FirstWriter) -> Result<Self> {
        Ok(Self::adopt(backend, backend.allocate(desc, writer)?, desc))
    }

    /// Memory whose padding is zero, and whose `bytes` bytes the caller must overwrite.
    #[inline]
    pub(crate) fn new(backend: &B, bytes: u64, writer: FirstWriter) -> Result<Self> {
        let memory = Self::unwritten(backend, ResourceDesc::Bytes(bytes), writer)?;
        backend.clear_padding(memory.id, bytes).map(|()| memory)
    }

    pub(crate) fn zeroed(backend: &B, bytes: u64) -> Result<Self> {
        let memory = Self::unwritten(backend, ResourceDesc::Bytes(bytes), FirstWriter::Host)?;
        if bytes > 0 {
            backend.perform(Operation::Fill {
                to: Region::whole(memory.id, bytes.next_multiple_of(4)),
                word: 0,
            })?;
        }
        Ok(memory)
    }

    /// New memory that holds what `region` holds now.
    pub(crate) fn copy_of(backend: &B, region: Region) -> Result<Self> {
        let memory = Self::new(backend, region.bytes, FirstWriter::Device)?;
        if region.bytes > 0 {
            backend.perform(Operation::Copy { from: region, to: memory.region() })?;
        }
        Ok(memory)
    }

    /// New memory of the same kind, that holds what this holds now.
    pub(crate) fn duplicate(&self) -> Result<Self> {
        if self.image_desc.is_none() {
            return Self::copy_of(&self.backend, self.region());
        }
        let copy = Self::unwritten(&self.backend, self.desc(), FirstWriter::Device)?;
        self.backend
            .perform(Operation::Copy { from: self.region(), to: copy.region() })
            .map(|()| copy)
    }

    pub(crate) fn desc(&self) -> ResourceDesc {
        self.image_desc.map_or(ResourceDesc::Bytes(self.bytes), ResourceDesc::Image)
    }

    #[inline]
    pub(crate) fn region(&self) -> Region {
        Region::whole(self.id, self.bytes)
    }

    #[inline]
    pub(crate) fn view(&self, shape: Shape) -> View {
        View { region: self.region(), shape, is_tail: true }
    }
}

impl<B: Backend> Drop for Memory<B> {
    #[inline]
    fn drop(&mut self) {
        self.backend.release(self.id);
    }
}

/// The size of `len` elements of `T`, if a buffer can hold them at all.
#[inline]
pub(crate) fn bytes_of<T>(len: usize) -> Result<u64> {
    let name = std::any::type_name::<T>();
    match len.checked_mul(size_of::<T>()) {
        _ if size_of::<T>() == 0 => Err(Error::ZeroSized { name, at: Caller::default() }),
        Some(bytes) if bytes <= isize::MAX as usize => Ok(bytes as u64),
        _ => Err(Error::OutOfMemory {
            reason: format!("the size of {len} elements of `{name}` overflows"),
            at: Caller::default(),
        }),
    }
}
