//! Settles how many threads a call runs, from what it asks for or from its buffers.

use volten_compiler::interface::{Grid, Role, Shaped};

use super::errors;
use super::list::Size;
use crate::device::Limits;
use crate::error::{ArgumentProblem, Error, Result};
use crate::ir::{BackendId, Call, Groups, Launch, Unit};
use crate::kernel::Kernel;
use crate::shape::Shape;

/// Every device takes this many workgroups along each axis.
const SURE_GROUPS: u32 = 65_535;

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
                self.launch = Launch { threads, groups: Groups::Direct(groups), batch: 1 };
                return Ok(());
            }
            Some(&Size::Groups(groups)) => {
                let axis = |i: usize| {
                    (groups[i] as usize).saturating_mul(interface.workgroup_size[i] as usize)
                };
                Shape::from([axis(0), axis(1), axis(2)])
            }
            Some(&Size::Indirect(borrowed, unit)) => {
                let name = if unit == Unit::Threads { "threads_from" } else { "groups_from" };
                if borrowed.owner != owner {
                    return Err(Error::foreign(kernel.name(), name));
                }
                let counts = borrowed.view.shape.count();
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
                self.launch = Launch {
                    threads: [0; 3],
                    groups: Groups::Unclamped(borrowed.view, unit),
                    batch: 1,
                };
                self.needs_adapting = true;
                self.supply(kernel);
                return Ok(());
            }
        };
        if threads.dims()[1..] != [1, 1] {
            self.check_rows(kernel, threads)?;
        }
        self.launch_threads(kernel, threads, limits)
            .or_else(|error| self.leave_to_parts(kernel, threads).ok_or(error))
    }

    /// Notes threads that are too many for one launch, if buffers have an element for each and the
    /// kernel can run on parts of those.
    #[cold]
    fn leave_to_parts(&mut self, kernel: &Kernel, threads: Shape) -> Option<()> {
        let has_all = self.by_element(kernel).any(|(_, shape)| shape.count() >= threads.count());
        (has_all && kernel.program().is_element_wise())
            .then(|| (self.excess, self.needs_adapting) = (Some(threads.into()), true))
    }

    /// The kernel's `threads` binding, else those taken by element, else the only one.
    #[inline]
    fn default_threads(&self, kernel: &Kernel) -> Result<Shape> {
        let interface = kernel.interface();
        let named = interface.threads.and_then(|shaped| match shaped {
            Shaped::Buffer(index) => self.buffers[index].as_ref(),
            Shaped::Image(index) => self.images[index].as_ref().map(|image| &image.view),
            _ => None,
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
                Some(other) => Err(errors::shapes_differ(kernel, (Some(first), shape), other)),
                None => Ok(shape),
            };
        }
        let images = self.images.iter().flatten().map(|image| &image.view);
        let mut bound = self.buffers.iter().flatten().chain(images);
        match (bound.next(), bound.count()) {
            (Some(only), 0) => Ok(only.shape),
            (first, rest) => Err(errors::no_thread_count(kernel, first.iter().count() + rest)),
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
            Some(other) => Err(errors::shapes_differ(kernel, (None, threads), other)),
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
}
