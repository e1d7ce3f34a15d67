//! Buffers of 32-bit words, which is how kernels see most data.

use bytemuck::Pod;

use super::built_in::built_in;
use crate::{Buffer, Recorder, Result, Slice, args};

/// As [`Recorder::zeros`], with the cheaper barrier that follows a kernel.
pub(super) fn cleared<R: Recorder>(r: &R, len: usize) -> Result<Buffer<u32, R>> {
    // SAFETY: the kernel writes every word.
    let mut words = unsafe { r.uninit(len) }?;
    let groups = len.div_ceil(1024).min(8192) as u32;
    r.run(built_in!(CLEAR)?, args! { words: &mut words }.groups([groups, 1, 1]))?;
    Ok(words)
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
