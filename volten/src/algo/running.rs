//! Runs the precompiled instances of the template for `scan`.

use super::chain::Chain;
use super::check::parts;
use super::fit::Fit;
use super::number::Summand;
use super::path::Path;
use crate::algo_support::Length;
use crate::{Buffer, Recorder, Result, Slice, args};

pub(super) fn scan<T: Summand, R: Recorder>(
    r: &R,
    items: Slice<'_, T, R>,
    is_inclusive: bool,
) -> Result<Buffer<T, R>> {
    // SAFETY: each tile writes all its sums.
    let mut sums = unsafe { r.uninit::<T>(items.len()) }?.with_shape(items.shape())?;
    if items.is_empty() {
        return Ok(sums);
    }
    let (kernel, tile) = (T::scan(Path::of(r.device()))?, Fit::of::<T>(r).tile());
    let mut chain = Chain::new(r, [items.len().div_ceil(tile), tile], size_of::<T>() / 4)?;
    for (part, _) in parts(r, &Length::new(items.len(), None), true, size_of::<T>(), tile) {
        let (len, is_inclusive, identity) =
            (part.len() as u32, u32::from(is_inclusive), T::zeroed());
        chain.run(part.start / tile..part.end.div_ceil(tile), &mut |groups, state, settings| {
            let (input, totals) = (items.slice(part.clone()), sums.slice_mut(part.clone()));
            r.run(
                kernel,
                args! { input, len, is_inclusive, identity, totals, state, settings }
                    .groups(groups)
                    .work(len.into()),
            )
        })?;
    }
    Ok(sums)
}
