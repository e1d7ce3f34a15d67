//! Checks of arguments. An error names the operation and the argument, as a kernel's does.

use crate::{ArgumentProblem, Error, Recorder, Result};

/// `len`, if one binding covers that many `T`s. A `u32` can then count their bytes, and kernels can
/// count a little past their last word without overflow.
pub(super) fn checked_len<T>(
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
