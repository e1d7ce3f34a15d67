//! Chooses the instance of a template that has a [`Fit`].

use super::super::check::countable;
pub(super) use super::super::fit::{Fit, rows, threads};
use crate::algo_support::Length;
use crate::rust::Elements;
use crate::{Recorder, Result};

/// Runs a kernel whose last generic parameters are `TUNED` and `ROWS`, as `Fit::of::<$ty>` has sized it.
/// Only the instances that `$ty` can need are compiled.
macro_rules! fitted {
    ($fit:ident::<$ty:ty>, $kernel:ident::<$($generic:ty),*>::$method:ident $arguments:tt) => {
        if const { super::fit::rows::<$ty>(true) == 1 } {
            match $fit.is_tuned {
                true => $kernel::<$($generic,)* true, 1>::$method $arguments,
                false => $kernel::<$($generic,)* false, 1>::$method $arguments,
            }
        } else if !$fit.is_tuned {
            $kernel::<$($generic,)* false, 4>::$method $arguments
        } else if const { super::fit::rows::<$ty>(true) == 4 } {
            $kernel::<$($generic,)* true, 4>::$method $arguments
        } else {
            $kernel::<$($generic,)* true, 8>::$method $arguments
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

/// The length of an argument that may be cut into parts, unless it is on the device.
pub(super) fn divisible_length<R: Recorder>(
    r: &R,
    names: [&str; 2],
    elements: &impl Elements<R>,
) -> Result<Length<R>> {
    let length = Length::of(r, names, elements)?;
    length.count().map_or(Ok(0), |_| countable(names, length.capacity())).map(|_| length)
}
