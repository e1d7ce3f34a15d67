//! What checked mode finds.

use std::fmt;

use super::Caller;

/// An access that was out of range, from [`Error::OutOfRange`](crate::Error::OutOfRange).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StrayAccess {
    /// The name of the kernel. A kernel that a plan has fused with others keeps its own.
    pub kernel: String,
    /// The name of the buffer, image, block or variable. `None` for a value that has no name.
    pub binding: Option<String>,
    /// The index that the kernel used, and its bound.
    pub index: StrayIndex,
    /// The thread's `gid`.
    pub thread: [u32; 3],
    /// Whether it was a store or an atomic that changes memory.
    pub writes: bool,
    /// How many accesses have been out of range since the last report, including this one. This one
    /// comes from the first dispatch that made any.
    pub count: u64,
    /// For a kernel in Rust, the file and line of the index, as in `src/main.rs:12`.
    pub position: Option<String>,
    pub(crate) at: Caller,
}

/// The index of a [`StrayAccess`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StrayIndex {
    /// An index into an array, a vector or a matrix.
    #[non_exhaustive]
    Element {
        /// The index. An unsigned one of 2⁶³ or more shows as negative.
        index: i64,
        /// The number of elements.
        len: u32,
    },
    /// Into a 2D image.
    #[non_exhaustive]
    Pixel {
        /// Its x and y.
        at: [i64; 2],
        /// The width and the height.
        size: [u32; 2],
    },
    /// Into a 3D image or a layered one.
    #[non_exhaustive]
    Voxel {
        /// Its x, its y, and its z or its layer.
        at: [i64; 3],
        /// The width, the height, and the depth or the number of layers.
        size: [u32; 3],
    },
}

impl fmt::Display for StrayAccess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kernel, thread, .. } = self;
        let verb = if self.writes { "wrote" } else { "read" };
        let name = self.binding.as_ref().map_or("an unnamed value".into(), |it| format!("`{it}`"));
        let position = self.position.as_ref().map_or(String::new(), |it| format!(", at {it}"));
        write!(f, "`{kernel}`, thread {thread:?}{position}: {verb} {name} at ")?;
        match self.index {
            StrayIndex::Element { index, len } => {
                write!(f, "index {index}, where the length is {len}")
            }
            StrayIndex::Pixel { at, size } => write!(f, "pixel {at:?}, where the size is {size:?}"),
            StrayIndex::Voxel { at, size } => write!(f, "pixel {at:?}, where the size is {size:?}"),
        }?;
        if self.count > 1 {
            write!(f, " ({} accesses in all were out of range)", self.count)?;
        }
        f.write_str("; guard the access, or check the thread count and the sizes")
    }
}
