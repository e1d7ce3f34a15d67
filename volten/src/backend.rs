//! The few primitives that a `Gpu` performs and a plan's builder notes down.
//!
//! Everything else that is done to buffers is written once on top of these. A backend trusts its
//! callers: each [`Region`] lies inside live memory of that backend, and the borrows that produced
//! it rule out an overlap between what one operation writes and what else it touches.

use std::ops::Range;
use std::sync::Arc;

use crate::call::Call;
use crate::{DeviceInfo, Error, Format, Kernel, Result, Shape};

/// Names memory within its backend.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct MemoryId(pub u32);

impl MemoryId {
    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// Tells live backends apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BackendId(pub usize);

/// A range of bytes in some memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Region {
    pub memory: MemoryId,
    pub offset: u64,
    pub bytes: u64,
}

impl Region {
    #[inline]
    pub(crate) fn whole(memory: MemoryId, bytes: u64) -> Self {
        Self { memory, offset: 0, bytes }
    }

    #[inline]
    pub(crate) fn range(self) -> Range<u64> {
        self.offset..self.offset + self.bytes
    }

    /// `bytes` bytes of it, from `offset` on.
    #[inline]
    pub(crate) fn part(self, offset: u64, bytes: u64) -> Self {
        debug_assert!(offset + bytes <= self.bytes);
        Self { offset: self.offset + offset, bytes, ..self }
    }
}

/// A region as a kernel sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct View {
    pub region: Region,
    pub shape: Shape,
    /// Whether it ends where its memory does, so that the padding after it is its own.
    pub is_tail: bool,
}

impl View {
    /// Its region, with the padding that completes the last word. It must be bindable.
    #[inline]
    pub(crate) fn in_words(&self) -> Region {
        Region { bytes: (self.region.bytes + 3) & !3, ..self.region }
    }

    /// Whether it can be bound where it lies. Devices check bounds by the word, so it must share
    /// no word with a neighbour.
    #[inline]
    pub(crate) fn is_bindable(&self, alignment: u64) -> bool {
        let Region { offset, bytes, .. } = self.region;
        offset & (alignment.max(4) - 1) == 0 && bytes > 0 && (bytes % 4 == 0 || self.is_tail)
    }
}

/// The format and size of an image, within the device's limits. Its bytes are its rows, packed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Canvas {
    pub format: Format,
    pub size: [u32; 2],
}

impl Canvas {
    #[inline]
    pub(crate) fn bytes(self) -> u64 {
        u64::from(self.size[0]) * u64::from(self.size[1]) * self.format.pixel_bytes() as u64
    }

    #[inline]
    pub(crate) fn shape(self) -> Shape {
        self.size.map(|side| side as usize).into()
    }
}

/// What some memory must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Need {
    /// A buffer of this size, padded to a multiple of 4.
    Bytes(u64),
    Image(Canvas),
}

impl Need {
    /// Without padding.
    #[inline]
    pub(crate) fn bytes(self) -> u64 {
        match self {
            Self::Bytes(bytes) => bytes,
            Self::Image(canvas) => canvas.bytes(),
        }
    }

    pub(crate) fn padded(self) -> Self {
        if let Self::Bytes(bytes) = self { Self::Bytes(bytes.next_multiple_of(4)) } else { self }
    }

    #[inline]
    pub(crate) fn canvas(self) -> Option<Canvas> {
        if let Self::Image(canvas) = self { Some(canvas) } else { None }
    }
}

/// Who will first write to new memory. It steers the choice among cached blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FirstWriter {
    Host,
    Device,
}

/// Operations that take effect in the order in which they are called. No region is empty.
pub(crate) trait Backend: Clone {
    fn id(&self) -> BackendId;

    fn info(&self) -> &DeviceInfo;

    /// Memory that may hold anything. The caller overwrites all of it before a user can read it.
    fn allocate(&self, need: Need, writer: FirstWriter) -> Result<MemoryId>;

    /// Gives up what `allocate` gave. Operations already issued on it still take effect.
    fn release(&self, memory: MemoryId);

    /// The caller has borrowed the memory exclusively.
    fn set_label(&self, memory: MemoryId, label: Arc<str>);

    fn label(&self, memory: MemoryId) -> Option<Arc<str>>;

    fn write_bytes(&self, to: Region, bytes: &[u8]) -> Result<()>;

    /// `to` starts and ends at multiples of 4.
    fn fill_words(&self, to: Region, word: u32) -> Result<()>;

    /// `to` is a whole image.
    fn clear_image(&self, to: Region, colour: [f32; 4]) -> Result<()>;

    /// A buffer's side of a copy from or to an image starts at a multiple of 16.
    fn copy_bytes(&self, from: Region, to: Region) -> Result<()>;

    /// The copy that completes an operation which has been accepted, so it waits for no room.
    fn copy_back(&self, from: Region, to: Region) -> Result<()> {
        self.copy_bytes(from, to)
    }

    /// Every view in `call` is bindable, and it has threads to run.
    fn dispatch(&self, kernel: &Kernel, call: &Call) -> Result<()>;
}

/// Owns memory of a backend.
pub(crate) struct Memory<B: Backend> {
    pub backend: B,
    pub id: MemoryId,
    pub bytes: u64,
    /// Set if it is an image.
    pub canvas: Option<Canvas>,
}

impl<B: Backend> Memory<B> {
    /// Takes `id`, which meets `need`, over.
    #[inline]
    pub(crate) fn adopt(backend: &B, id: MemoryId, need: Need) -> Self {
        Self { backend: backend.clone(), id, bytes: need.bytes(), canvas: need.canvas() }
    }

    /// Memory that the caller must overwrite, padding included.
    #[inline]
    pub(crate) fn unwritten(backend: &B, need: Need, writer: FirstWriter) -> Result<Self> {
        Ok(Self::adopt(backend, backend.allocate(need, writer)?, need))
    }

    /// Memory whose padding is zero, and whose `bytes` bytes the caller must overwrite.
    #[inline]
    pub(crate) fn new(backend: &B, bytes: u64, writer: FirstWriter) -> Result<Self> {
        let memory = Self::unwritten(backend, Need::Bytes(bytes), writer)?;
        if !bytes.is_multiple_of(4) {
            backend.fill_words(Region { memory: memory.id, offset: bytes / 4 * 4, bytes: 4 }, 0)?;
        }
        Ok(memory)
    }

    pub(crate) fn zeroed(backend: &B, bytes: u64) -> Result<Self> {
        let memory = Self::unwritten(backend, Need::Bytes(bytes), FirstWriter::Host)?;
        if bytes > 0 {
            backend.fill_words(Region::whole(memory.id, bytes.next_multiple_of(4)), 0)?;
        }
        Ok(memory)
    }

    /// New memory that holds what `region` holds now.
    pub(crate) fn copy_of(backend: &B, region: Region) -> Result<Self> {
        let memory = Self::new(backend, region.bytes, FirstWriter::Device)?;
        if region.bytes > 0 {
            backend.copy_bytes(region, memory.region())?;
        }
        Ok(memory)
    }

    /// New memory of the same kind, that holds what this holds now.
    pub(crate) fn duplicate(&self) -> Result<Self> {
        if self.canvas.is_none() {
            return Self::copy_of(&self.backend, self.region());
        }
        let copy = Self::unwritten(&self.backend, self.need(), FirstWriter::Device)?;
        self.backend.copy_bytes(self.region(), copy.region()).map(|()| copy)
    }

    pub(crate) fn need(&self) -> Need {
        self.canvas.map_or(Need::Bytes(self.bytes), Need::Image)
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
        _ if size_of::<T>() == 0 => Err(Error::ZeroSized { name }),
        Some(bytes) if bytes <= isize::MAX as usize => Ok(bytes as u64),
        _ => Err(Error::OutOfMemory {
            reason: format!("the size of {len} elements of `{name}` overflows"),
        }),
    }
}
