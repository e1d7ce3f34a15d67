//! The short cut for arguments whose names and types a kernel has accepted before.
//!
//! It only ever accepts what [`Call::bind_arguments`] would, and leaves all else to that.

use std::ptr;

use super::Call;
use crate::args::{Lent, List};
use crate::backend::BackendId;
use crate::kernel::interface::Access;
use crate::kernel::{Destination, Stop, Target};
use crate::{Kernel, Limits};

impl Call {
    /// Binds `args` along a known route, and says whether it could. If not, the call is half filled.
    #[inline]
    pub(super) fn follow_route(
        &mut self,
        kernel: &Kernel,
        args: &List,
        owner: BackendId,
        limits: &Limits,
    ) -> bool {
        let entries = args.entries();
        let fits = |route: &&[Stop]| {
            route.len() == entries.len()
                && route.iter().zip(entries).all(|(stop, entry)| {
                    entry.static_name().is_some_and(|name| ptr::eq(name, stop.name))
                        && entry.ty.key() == stop.key
                })
        };
        let mut routes =
            kernel.params().routes.iter().map_while(|route| route.get()).map(|route| &**route);
        let Some(route) = routes.find(fits) else { return false };
        let misalignment = limits.storage_alignment.max(4) - 1;
        route.iter().zip(entries).all(|(stop, entry)| match (&stop.to, args.contents(entry)) {
            (&Destination::Buffer { index, least, is_written }, Lent::Buffer(loan)) => {
                let region = loan.view.region;
                self.buffers[index] = Some(loan.view);
                (loan.owner == owner)
                    & (loan.is_mutable | !is_written)
                    & (region.offset & misalignment | region.bytes & 3 == 0)
                    & (region.bytes >= least)
                    & (region.bytes <= limits.max_storage_range)
            }
            (Destination::Data(to), Lent::Value(bytes)) => {
                copy_short(&bytes[..to.len()], &mut self.data[to.clone()]);
                true
            }
            _ => false,
        })
    }
}

/// Notes the route of `args`, which `kernel` has just accepted, if they have one and there is room.
pub(super) fn remember(kernel: &Kernel, args: &List) {
    let params = kernel.params();
    let Some(vacant) = params.routes.iter().find(|route| route.get().is_none()) else { return };
    let stops = args.entries().iter().map(|entry| {
        let name = entry.static_name()?;
        let to = match (params.find(name)?.target, args.contents(entry)) {
            // Elements that are smaller than the shader's must also be counted.
            (Target::Buffer(index), _) if params.extents[index].stride <= entry.ty.size() => {
                let extent = params.extents[index];
                let is_written = extent.access == Access::Write;
                Destination::Buffer { index, least: extent.fixed.max(1), is_written }
            }
            (Target::Member(index), Lent::Value(_)) => {
                Destination::Data(params.members[index].bytes.clone())
            }
            (Target::Block(index), Lent::Value(bytes)) => {
                let mut members = params.members.iter().filter(|place| place.block == index);
                let (block, end) = (&params.blocks[index], members.next_back()?.bytes.end);
                // Only then is it certain which of its bytes are taken.
                (end == block.end && bytes.len() >= block.len())
                    .then_some(Destination::Data(block.clone()))?
            }
            _ => return None,
        };
        Some(Stop { name, key: entry.ty.key(), to })
    });
    // Most calls that have no route are found out before anything is allocated.
    let is_known = |known: &[Stop]| stops.clone().flatten().eq(known.iter().cloned());
    if stops.clone().all(|stop| stop.is_some())
        && !params.routes.iter().filter_map(|route| route.get()).any(|route| is_known(route))
    {
        // Another thread may have been first.
        let _ = vacant.set(stops.flatten().collect());
    }
}

/// `copy_from_slice`, without the call for one word.
#[inline]
fn copy_short(from: &[u8], to: &mut [u8]) {
    match (<&[u8; 4]>::try_from(from), <&mut [u8; 4]>::try_from(&mut *to)) {
        (Ok(from), Ok(to)) => *to = *from,
        _ => to.copy_from_slice(from),
    }
}
