//! How many threads and workgroups a call runs.

use super::{Call, mistakes};
use crate::args::{Size, Unit};
use crate::backend::{BackendId, Region, View};
use crate::kernel::interface::{Grid, Role, Shaped, Source};
use crate::{ArgumentProblem, Error, Kernel, Limits, Result, Shape};

/// From this many threads on, an invocation of a value kernel handles several elements. Below it,
/// a large device would have too few invocations to hide its latency.
const BATCH_FROM: u64 = 1 << 18;

/// Every device takes this many workgroups along each axis.
const SURE_GROUPS: u32 = 65_535;

/// The most dispatches into which one call is split.
const MAX_PIECES: u64 = 1 << 17;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Launch {
    /// Meaningful only with [`Groups::Direct`].
    pub threads: [u32; 3],
    pub groups: Groups,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Groups {
    /// Perhaps more than one dispatch can take.
    Direct([u32; 3]),
    /// The user's counts, which [`adapt`](super::adapt) turns into `Indirect`.
    Unclamped(View, Unit),
    /// Three counts within the device's limits.
    Indirect(Region),
}

impl Default for Groups {
    fn default() -> Self {
        Self::Direct([0; 3])
    }
}

impl Launch {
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
            Groups::Direct(groups) if (0..3).any(|axis| groups[axis] > max[axis]) => {
                (0..3).map(|axis| u64::from(groups[axis].div_ceil(max[axis]))).product()
            }
            _ => 1,
        }
    }
}

impl Call {
    /// Settles the thread count once the buffers are bound, and supplies the members that follow
    /// from it.
    #[inline]
    pub(super) fn size(
        &mut self,
        kernel: &Kernel,
        size: Option<&Size>,
        owner: BackendId,
        limits: &Limits,
    ) -> Result<()> {
        let interface = kernel.interface();
        let threads = match size {
            None => self.default_threads(kernel)?,
            Some(&Size::Threads(shape)) => shape,
            // A complete shader is told nothing of its size, so there is nothing to work out.
            Some(&Size::Groups(groups @ [1..=SURE_GROUPS, 1..=SURE_GROUPS, 1..=SURE_GROUPS]))
                if interface.grid == Grid::Unguarded && kernel.params().supplied.is_empty() =>
            {
                let threads =
                    std::array::from_fn(|i| groups[i].saturating_mul(interface.workgroup_size[i]));
                self.launch = Launch { threads, groups: Groups::Direct(groups) };
                return Ok(());
            }
            Some(&Size::Groups(groups)) => {
                let axis = |i: usize| {
                    (groups[i] as usize).saturating_mul(interface.workgroup_size[i] as usize)
                };
                Shape::from([axis(0), axis(1), axis(2)])
            }
            Some(&Size::Indirect(loan, unit)) => {
                let name = if unit == Unit::Threads { "threads_from" } else { "groups_from" };
                if loan.owner != owner {
                    return Err(Error::foreign(kernel.name(), name));
                }
                let counts = loan.view.shape.count();
                if !(1..=3).contains(&counts) {
                    let reason =
                        format!("expected 1 to 3 counts, got {counts}; pass a slice of them");
                    return Err(Error::argument(
                        kernel.name(),
                        name,
                        ArgumentProblem::Size,
                        reason,
                    ));
                }
                self.launch.groups = Groups::Unclamped(loan.view, unit);
                self.needs_adapting = true;
                self.supply(kernel, [0; 3], 1);
                return Ok(());
            }
        };
        if threads.dims()[1..] != [1, 1] {
            self.check_rows(kernel, threads)?;
        }
        self.launch_threads(kernel, threads, limits)
    }

    /// Sets the launch to `shape` threads, and supplies the members that follow from it.
    #[inline]
    pub(crate) fn launch_threads(
        &mut self,
        kernel: &Kernel,
        shape: Shape,
        limits: &Limits,
    ) -> Result<()> {
        let interface = kernel.interface();
        let size = interface.workgroup_size.map(u64::from);
        let mut counts = shape.dims().map(|count| count as u64);
        let threads = counts.map(|count| count.min(u32::MAX.into()) as u32);
        let mut batch = 1;
        if let Grid::Linear { batch: most } = interface.grid {
            counts = [shape.count() as u64, 1, 1];
            batch = if counts[0] >= BATCH_FROM { most } else { 1 };
        }
        let per_group = [size[0] * u64::from(batch), size[1], size[2]];
        let along = |axis: usize| divide_up(counts[axis], per_group[axis]);
        let groups = [along(0), along(1), along(2)];
        self.launch = Launch { threads, groups: Groups::Direct(groups.map(|count| count as u32)) };

        let over = |axis: usize| {
            groups[axis] > limits.max_groups[axis].into() || counts[axis] > u32::MAX.into()
        };
        if groups.contains(&0) {
            self.launch.groups = Groups::Direct([0; 3]);
            self.needs_adapting = true;
        } else if let Some(axis) = (0..3).find(|&axis| over(axis)) {
            self.check_large(kernel, axis, counts, groups, limits)?;
        }
        self.supply(kernel, groups.map(|count| count as u32), batch);
        Ok(())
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
        let pieces = self.launch.pieces(limits.max_groups);
        check(
            "the number of dispatches that `max_groups` calls for".into(),
            "dispatches a call",
            pieces,
            MAX_PIECES,
            advice,
        )
    }

    /// The kernel's `threads` binding, else those taken by element, else the only one.
    #[inline]
    fn default_threads(&self, kernel: &Kernel) -> Result<Shape> {
        let interface = kernel.interface();
        let named = interface.threads.and_then(|shaped| match shaped {
            Shaped::Buffer(index) => self.buffers[index].as_ref(),
            Shaped::Image(index) => self.images[index].as_ref().map(|image| &image.view),
        });
        if let Some(view) = named {
            return Ok(view.shape);
        }
        let images = self.images.iter().zip(&interface.images);
        let by_pixel = images
            .filter(|(_, slot)| slot.role != Role::Whole)
            .filter_map(|(image, slot)| Some((&*slot.names[0], image.as_ref()?.view.shape)));
        let mut each = self.by_element(kernel).chain(by_pixel);
        if let Some((first, shape)) = each.next() {
            return match each.find(|&(_, other)| other != shape) {
                Some(other) => Err(mistakes::shapes_differ(kernel, (Some(first), shape), other)),
                None => Ok(shape),
            };
        }
        let images = self.images.iter().flatten().map(|image| &image.view);
        let mut bound = self.buffers.iter().flatten().chain(images);
        match (bound.next(), bound.count()) {
            (Some(only), 0) => Ok(only.shape),
            (first, rest) => Err(mistakes::no_thread_count(kernel, first.iter().count() + rest)),
        }
    }

    /// A grid of threads takes elements in order, so a buffer with other rows would be sheared.
    fn check_rows(&self, kernel: &Kernel, threads: Shape) -> Result<()> {
        let [width, height, depth] = threads.dims();
        let is_sheared = |shape: Shape| match shape.dims() {
            [_, 1, 1] => false,
            [x, y, _] => x != width || (depth > 1 && y != height),
        };
        match self.by_element(kernel).find(|&(_, shape)| is_sheared(shape)) {
            Some(other) => Err(mistakes::shapes_differ(kernel, (None, threads), other)),
            None => Ok(()),
        }
    }

    /// The name and shape of each bound buffer of which a thread takes one element.
    #[inline]
    fn by_element<'a>(&'a self, kernel: &'a Kernel) -> impl Iterator<Item = (&'a str, Shape)> {
        let buffers = self.buffers.iter().zip(&kernel.interface().buffers);
        buffers
            .filter(|(_, storage)| storage.role != Role::Whole)
            .filter_map(|(view, storage)| Some((&*storage.names[0], view.as_ref()?.shape)))
    }

    #[inline]
    fn supply(&mut self, kernel: &Kernel, groups: [u32; 3], batch: u32) {
        for &(member, source) in &kernel.params().supplied {
            let words = match source {
                Source::Threads => self.launch.threads,
                Source::Groups => groups,
                Source::Batch => [batch; 3],
                Source::FirstGroup | Source::Argument => continue,
                // Only a result is still unbound, and it takes the shape of the threads.
                Source::Shape(index) => (self.buffers[index].as_ref())
                    .map_or(self.launch.threads, |view| {
                        view.shape.dims().map(|count| count as u32)
                    }),
            };
            put_words(&mut self.data[kernel.params().members[member].bytes.clone()], words);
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
