//! How many threads and workgroups a call runs.

use volten_compiler::interface::Grid;

use super::region::{Region, View};
use crate::device::Limits;
use crate::error::{Error, Result};
use crate::kernel::Kernel;
use crate::shape::Shape;

/// From this many threads on, an invocation of a value kernel handles several elements. Below it,
/// a large device would have too few invocations to hide its latency.
const BATCH_FROM: u64 = 1 << 18;

/// The most dispatches into which one call is split.
const MAX_PIECES: u64 = 1 << 17;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Launch {
    /// Meaningful only with [`Groups::Direct`].
    pub threads: [u32; 3],
    pub groups: Groups,
    /// The elements that an invocation handles.
    pub batch: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Groups {
    /// Perhaps more than one dispatch can take.
    Direct([u32; 3]),
    /// The user's counts, which become `Indirect` before a backend sees them.
    Unclamped(View, Unit),
    /// Three counts within the device's limits.
    Indirect(Region),
}

/// What the numbers in a buffer count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit {
    Threads,
    Groups,
}

impl Default for Groups {
    fn default() -> Self {
        Self::Direct([0; 3])
    }
}

impl Launch {
    /// The workgroups for `shape` threads of `kernel`.
    #[inline]
    pub(super) fn of(kernel: &Kernel, shape: Shape, limits: &Limits) -> Result<Self> {
        let interface = kernel.interface();
        let size = interface.workgroup_size.map(u64::from);
        let mut counts = shape.dims().map(|count| count as u64);
        let threads = counts.map(|count| count.min(u32::MAX.into()) as u32);
        let mut batch = 1;
        if let Grid::Linear { batch: most, .. } = interface.grid {
            counts = [shape.count() as u64, 1, 1];
            batch = if counts[0] >= BATCH_FROM { most } else { 1 };
        }
        let per_group = [size[0] * u64::from(batch), size[1], size[2]];
        let along = |axis: usize| divide_up(counts[axis], per_group[axis]);
        let groups = [along(0), along(1), along(2)];
        if groups.contains(&0) {
            return Ok(Self { threads, groups: Groups::Direct([0; 3]), batch });
        }
        let launch =
            Self { threads, groups: Groups::Direct(groups.map(|count| count as u32)), batch };
        let over = |axis: usize| {
            groups[axis] > limits.max_groups[axis].into() || counts[axis] > u32::MAX.into()
        };
        if let Some(axis) = (0..3).find(|&axis| over(axis)) {
            launch.check_large(kernel, axis, counts, groups, limits)?;
        }
        Ok(launch)
    }

    /// Checks a launch that one dispatch may be unable to take.
    #[cold]
    fn check_large(
        &self,
        kernel: &Kernel,
        axis: usize,
        threads: [u64; 3],
        groups: [u64; 3],
        limits: &Limits,
    ) -> Result<()> {
        let check = |what: String, limit, needed, allowed, advice| {
            Error::unless_within(kernel.name(), (&what, needed), (limit, allowed), advice)
        };
        let along =
            |what, axis: usize| format!("the number of {what} along {}", ["x", "y", "z"][axis]);
        if kernel.interface().grid == Grid::Unguarded {
            let advice = "use more axes or larger workgroups, or `Kernel::builder()`, whose kernels volten splits";
            return (axis..3).try_for_each(|axis| {
                check(
                    along("workgroups", axis),
                    "max_groups",
                    groups[axis],
                    limits.max_groups[axis].into(),
                    advice,
                )
            });
        }
        let advice = "make several calls";
        for (axis, &count) in threads.iter().enumerate() {
            check(along("threads", axis), "u32::MAX", count, u32::MAX.into(), advice)?;
        }
        let pieces = self.pieces(limits.max_groups);
        check(
            "the number of dispatches that `max_groups` calls for".into(),
            "dispatches a call",
            pieces,
            MAX_PIECES,
            advice,
        )
    }

    pub(crate) fn shape(&self) -> Shape {
        self.threads.map(|count| count as usize).into()
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        matches!(self.groups, Groups::Direct([x, y, z]) if x == 0 || y == 0 || z == 0)
    }

    /// How many dispatches it takes on a device with this group limit.
    #[inline]
    pub(crate) fn pieces(&self, max: [u32; 3]) -> u64 {
        match self.groups {
            Groups::Direct(groups @ [x, y, z]) if (x > max[0]) | (y > max[1]) | (z > max[2]) => {
                (0..3).map(|axis| u64::from(groups[axis].div_ceil(max[axis]))).product()
            }
            _ => 1,
        }
    }
}

/// Writes as many of `words` as fit.
#[inline]
pub(crate) fn put_words(to: &mut [u8], words: [u32; 3]) {
    for (to, word) in to.chunks_exact_mut(4).zip(words) {
        to.copy_from_slice(&word.to_ne_bytes());
    }
}

/// `div_ceil`, without the slow instruction for the usual workgroup sizes.
#[inline]
fn divide_up(count: u64, by: u64) -> u64 {
    match by.is_power_of_two() {
        true => (count >> by.trailing_zeros()) + u64::from(count & (by - 1) != 0),
        false => count.div_ceil(by),
    }
}
