//! Sizes a template for a device and for the type that its threads pass to each other.

use super::super::check::countable;
use super::super::path::Path;
use crate::algo_support::Length;
use crate::rust::Elements;
use crate::{Recorder, Result};

/// The largest value that goes through subgroup shuffles.
const MAX_TUNED_BYTES: usize = 64;

/// The threads of a workgroup that exchanges `T`s. A template has room in shared memory for a few
/// exchanges on any device, and a tuned one has whole subgroups.
pub(super) const fn threads<T>(is_tuned: bool) -> u32 {
    let (room, most) = if is_tuned { (4096, 256) } else { (2048, 128) };
    match room / size_of::<T>().next_power_of_two() {
        ..2 => 2,
        fit if fit < most => fit as u32,
        _ => most as u32,
    }
}

/// How many quads of `T` a thread holds at once.
pub(super) const fn rows<T>(is_tuned: bool) -> usize {
    match size_of::<T>() {
        ..=4 if is_tuned => 8,
        ..=8 => 4,
        _ => 1,
    }
}

/// The sizes that [`fitted`] gives a kernel.
#[derive(Clone, Copy)]
pub(super) struct Fit {
    pub is_tuned: bool,
    pub threads: usize,
    /// The items that a thread holds at once.
    pub items: usize,
}

impl Fit {
    pub(super) fn of<T>(r: &impl Recorder) -> Self {
        let is_tuned = Path::of(r.device()).pick(size_of::<T>() <= MAX_TUNED_BYTES, false);
        Self { is_tuned, threads: threads::<T>(is_tuned) as usize, items: 4 * rows::<T>(is_tuned) }
    }

    /// The items that a workgroup holds at once. It is a power of two.
    pub(super) fn tile(self) -> usize {
        self.threads * self.items
    }
}

/// Runs a kernel whose last generic parameters are `TUNED` and `ROWS`, as `Fit::of::<$ty>` has sized it.
/// Only the instances that `$ty` can need are compiled.
macro_rules! fitted {
    ($fit:ident::<$ty:ty>, $kernel:ident::<$($generic:ty),*>::run $arguments:tt) => {
        if const { super::fit::rows::<$ty>(true) == 1 } {
            match $fit.is_tuned {
                true => $kernel::<$($generic,)* true, 1>::run $arguments,
                false => $kernel::<$($generic,)* false, 1>::run $arguments,
            }
        } else if !$fit.is_tuned {
            $kernel::<$($generic,)* false, 4>::run $arguments
        } else if const { super::fit::rows::<$ty>(true) == 4 } {
            $kernel::<$($generic,)* true, 4>::run $arguments
        } else {
            $kernel::<$($generic,)* true, 8>::run $arguments
        }
    };
}

pub(super) use fitted;

/// The length of an argument that one kernel takes whole.
pub(super) fn length_of<R: Recorder>(
    r: &R,
    names: [&str; 2],
    elements: &impl Elements<R>,
) -> Result<Length<R>> {
    let length = Length::of(r, names, elements)?;
    countable(names, length.capacity()).map(|_| length)
}
