//! What the matrix and random-number kernels share: their workgroups, and their buffers of words.

use bytemuck::Pod;

use crate::{Buffer, DeviceInfo, Error, Recorder, Result, Slice};

/// The threads in a workgroup of the kernels that have no tiles.
pub(super) const THREADS: usize = 128;

/// At least `count` workgroups, in rows that the device can take. The kernel numbers them row by
/// row, and skips the surplus.
pub(super) fn rows_of(device: &DeviceInfo, count: usize) -> [u32; 3] {
    let rows = count.div_ceil(device.limits.max_groups[0] as usize).max(1);
    [count.div_ceil(rows) as u32, rows as u32, 1]
}

/// Checks that one binding covers `len` elements, so that a `u32` can count their bytes.
pub(super) fn check_range<T>(device: &DeviceInfo, what: &str, len: usize) -> Result<()> {
    let needed = (len as u64).saturating_mul(size_of::<T>() as u64);
    let allowed = device.limits.max_storage_range;
    if needed <= allowed {
        return Ok(());
    }
    Err(Error::Limit {
        what: format!("the size in bytes of {what}"),
        limit: "max_storage_range",
        needed,
        allowed,
        advice: "make several calls, each on a part",
    })
}

/// A slice as whole words, which a kernel can read with no feature for narrow types.
pub(super) enum Words<'a, R: Recorder> {
    Same(Slice<'a, u32, R>),
    /// A copy with zeros up to the next word.
    Padded(Buffer<u32, R>),
}

impl<'a, R: Recorder> Words<'a, R> {
    pub(super) fn of<T: Pod>(r: &R, elements: Slice<'a, T, R>) -> Result<Self> {
        let bytes = elements.cast::<u8>()?;
        if bytes.len().is_multiple_of(4) {
            return bytes.cast().map(Self::Same);
        }
        let mut words = r.zeros::<u32>(bytes.len().div_ceil(4))?;
        r.copy(bytes, words.slice_mut(..).cast::<u8>()?.slice_mut(..bytes.len()))?;
        Ok(Self::Padded(words))
    }

    pub(super) fn get(&self) -> Slice<'_, u32, R> {
        match self {
            Self::Same(words) => *words,
            Self::Padded(words) => words.into(),
        }
    }
}
