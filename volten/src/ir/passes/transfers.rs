//! Replaces copies and fills with a kernel, where that is faster. A kernel also needs a cheaper barrier,
//! or none in a sequence.

use crate::device::DeviceInfo;
use crate::ir::graph::{Graph, Kind};

/// One that needs several dispatches stays as it is, as does an upload.
pub(super) fn use_kernels(Graph { operations, slots, .. }: &mut Graph, device: &DeviceInfo) {
    for operation in operations.iter_mut().filter(|it| it.is_faster_by_kernel(device)) {
        let mut suits = true;
        operation.uses(|region, _| {
            let slot = &slots[region.memory.index()];
            suits &= slot.desc.image().is_none() && !matches!(slot.kind, Kind::Constant(_));
        });
        if suits
            && let Ok(Ok([dispatch])) = operation.by_kernel(&device.limits).map(<[_; 1]>::try_from)
        {
            *operation = dispatch;
        }
    }
}
