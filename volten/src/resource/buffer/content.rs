//! Writing, filling and copying, in terms of a backend's primitives.

use std::borrow::Cow;

use bytemuck::Pod;

use super::{Slice, SliceMut, check_fit};
use crate::error::{Error, Result};
use crate::ir::{Backend, Operation, Region};
use crate::resource::recorder::Recorder;

/// How much of a fill the host writes before the device starts doubling it.
const SEED_BYTES: u64 = 64 << 10;

pub(super) fn write<T: Pod, R: Recorder>(to: SliceMut<'_, T, R>, data: &[T]) -> Result<()> {
    let to = to.as_slice();
    check_fit::<T>("a write", to.recorder(), to.region(), data.len())?;
    if data.is_empty() {
        return Ok(());
    }
    to.recorder().perform(Operation::Write {
        to: to.region(),
        bytes: Cow::Borrowed(bytemuck::cast_slice(data)),
    })
}

pub(crate) fn copy<T, R: Recorder>(
    recorder: &R,
    from: Slice<'_, T, R>,
    to: SliceMut<'_, T, R>,
) -> Result<()> {
    let to = to.as_slice();
    for (name, slice) in [("from", from), ("to", to)] {
        if slice.recorder().id() != recorder.id() {
            return Err(Error::foreign("copy", name));
        }
    }
    check_fit::<T>("a copy", recorder, to.region(), from.len())?;
    if to.is_empty() {
        return Ok(());
    }
    recorder.perform(Operation::Copy { from: from.region(), to: to.region() })
}

pub(super) fn fill<T: Pod, R: Recorder>(to: SliceMut<'_, T, R>, value: T) -> Result<()> {
    let to = to.as_slice();
    if to.is_empty() {
        return Ok(());
    }
    fill_bytes(to.recorder(), to.region(), bytemuck::bytes_of(&value))
}

/// Fills `to`, a whole number of `pattern`s long, with `pattern`.
fn fill_bytes(backend: &impl Backend, to: Region, pattern: &[u8]) -> Result<()> {
    let word: [u8; 4] = std::array::from_fn(|i| pattern[i % pattern.len()]);
    let repeats_by_the_word =
        (0..pattern.len() * 4).all(|i| pattern[i % pattern.len()] == word[i % 4]);
    if repeats_by_the_word && to.offset.is_multiple_of(4) && to.bytes.is_multiple_of(4) {
        return backend.perform(Operation::Fill { to, word: u32::from_ne_bytes(word) });
    }

    let copies = SEED_BYTES.min(to.bytes) as usize / pattern.len();
    let seed = pattern.repeat(copies.max(1));
    let mut done = seed.len() as u64;
    backend.perform(Operation::Write { to: to.part(0, done), bytes: Cow::Borrowed(&seed) })?;
    while done < to.bytes {
        let bytes = done.min(to.bytes - done);
        backend.perform(Operation::Copy { from: to.part(0, bytes), to: to.part(done, bytes) })?;
        done += bytes;
    }
    Ok(())
}
