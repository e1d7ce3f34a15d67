//! Checks of arguments. An error names the operation and the argument, as a kernel's does.

use std::ops::Range;

use crate::algo_support::Length;
use crate::{ArgumentProblem, Error, Feature, Recorder, Result};

/// The most elements or words that one kernel takes. The margin lets an index run a span past the last
/// element and still fit a `u32`.
const MAX_LEN: usize = (u32::MAX - (1 << 23) + 1) as usize;

/// Returns `len` if one kernel can index that many elements. The error names this operation and
/// this argument.
pub(super) fn countable([operation, name]: [&str; 2], len: usize) -> Result<u32> {
    if len <= MAX_LEN {
        return Ok(len as u32);
    }
    let what = format!("`{operation}`: the number of elements or words of `{name}`");
    let advice = "make several calls, each on a part";
    Err(Error::limit(what, "32-bit indices", len as u64, MAX_LEN as u64, advice))
}

/// Whether kernels can reach a buffer that is over the storage range.
fn has_addresses(r: &impl Recorder) -> bool {
    r.device().has(Feature::DeviceAddress) && r.device().has(Feature::Int64)
}

/// Splits `length` into parts that a kernel can take, if it is too long and `may_be_cut`. It returns at
/// least one part, each with its own length. `bytes` is the size of an element. Each part starts at a
/// multiple of `grain`, which is a power of two.
pub(super) fn parts<R: Recorder>(
    r: &R,
    length: &Length<R>,
    may_be_cut: bool,
    bytes: usize,
    grain: usize,
) -> Vec<(Range<usize>, Length<R>)> {
    let (len, grain) = (length.capacity(), grain.max(256));
    let bound = (r.device().limits.max_storage_range as usize / bytes).min(MAX_LEN);
    let most = if has_addresses(r) { MAX_LEN } else { bound };
    if len <= most || length.count().is_some() || !may_be_cut {
        return vec![(0..len, length.clone())];
    }
    let step = (bound / grain).max(1) * grain;
    let part =
        |start: usize| (start..len.min(start + step), Length::new(step.min(len - start), None));
    (0..len).step_by(step).map(part).collect()
}

/// Returns `len` if one kernel can take that many `T`s, and index their words.
pub(super) fn checked_len<T>(
    r: &impl Recorder,
    operation: &str,
    name: &str,
    len: usize,
) -> Result<u32> {
    if !has_addresses(r) {
        return within_range::<T>(r, operation, name, len);
    }
    countable([operation, name], len.saturating_mul(size_of::<T>().div_ceil(4))).map(|_| len as u32)
}

/// Returns `len` if one binding covers that many `T`s. A `u32` can then count their bytes, and
/// kernels can count a little past their last word without overflow.
pub(super) fn within_range<T>(
    r: &impl Recorder,
    operation: &str,
    name: &str,
    len: usize,
) -> Result<u32> {
    let needed = (len as u64).saturating_mul(size_of::<T>() as u64);
    let allowed = r.device().limits.max_storage_range;
    if needed <= allowed {
        return Ok(len as u32);
    }
    let what = format!("`{operation}`: the size in bytes of `{name}`");
    Err(Error::limit(
        what,
        "max_storage_range",
        needed,
        allowed,
        "make several calls, each on a part",
    ))
}

/// The words in a `T`, for a kernel that only moves it.
pub(super) fn width_of<T>(operation: &str, argument: &str) -> Result<u32> {
    // A workgroup's loop over a tile of these stays within what lavapipe allows.
    const MOST: usize = 1024;
    let size = size_of::<T>();
    if size.is_multiple_of(4) && (4..=MOST).contains(&size) {
        return Ok(size as u32 / 4);
    }
    let reason = format!(
        "expected elements of 4, 8, … {MOST} bytes, got `{}` of {size}; pad them, or move their \
         indices instead",
        std::any::type_name::<T>()
    );
    Err(Error::argument(operation, argument, ArgumentProblem::Type, reason))
}

/// Checks that two arguments, each given as its name and length, are equally long.
pub(super) fn same_len(
    operation: &str,
    (model, expected): (&str, usize),
    (argument, found): (&str, usize),
) -> Result<()> {
    if expected == found {
        return Ok(());
    }
    let reason = format!(
        "expected {expected} elements, as `{model}` has, and got {found}; pass a slice of that length"
    );
    Err(wrong_size(operation, argument, reason))
}

pub(super) fn wrong_size(operation: &str, argument: &str, reason: String) -> Error {
    Error::argument(operation, argument, ArgumentProblem::Size, reason)
}
