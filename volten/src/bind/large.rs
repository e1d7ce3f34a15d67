//! Runs a call whose buffers are over the storage range.
//!
//! An element-wise kernel can run on one part of its buffers at a time. Any kernel can reach a buffer by
//! its address, which keeps the call whole, so that a plan can still fuse it.

use volten_compiler::interface::Role;
use volten_types::Feature;

use crate::device::DeviceInfo;
use crate::error::{Error, Result};
use crate::ir::{Call, Groups, View};
use crate::kernel::Kernel;

/// The elements of a part are a multiple of this, so that each starts where a binding can.
const GRAIN: u64 = 256;

fn has_addresses(device: &DeviceInfo) -> bool {
    device.has(Feature::DeviceAddress) && device.has(Feature::Int64)
}

/// The buffers of which each thread takes one element, with their strides.
fn by_element(kernel: &Kernel) -> impl Iterator<Item = (usize, u64)> {
    let buffers = kernel.interface().buffers.iter().zip(&kernel.params().extents).enumerate();
    buffers.filter(|(_, (it, _))| it.role != Role::Whole).map(|(index, (_, it))| (index, it.stride))
}

impl Call {
    /// The calls that replace it, if it cannot run as one.
    pub(super) fn in_parts(
        &self,
        kernel: &Kernel,
        device: &DeviceInfo,
    ) -> Result<Option<Vec<Self>>> {
        let oversized = self.oversized(kernel, &device.limits);
        let is_cut = |(index, _)| oversized >> index & 1 == 1 && !has_addresses(device);
        let threads = match (&self.excess, self.launch.groups) {
            (Some(threads), _) => threads.count() as u64,
            (None, Groups::Direct(_))
                if by_element(kernel).any(is_cut) && kernel.program().is_element_wise() =>
            {
                self.launch.shape().count() as u64
            }
            _ => return Ok(None),
        };
        let widest = by_element(kernel).fold(1, |widest, (_, stride)| stride.max(widest));
        let step = (device.limits.max_storage_range / widest / GRAIN).max(1) * GRAIN;
        let part = |first: u64| {
            let len = step.min(threads - first);
            let mut part = Self { excess: None, work: self.work / threads * len, ..self.clone() };
            for (index, stride) in by_element(kernel) {
                part.buffers[index] = self.buffers[index].map(|it| it.elements(first, len, stride));
            }
            part.launch_threads(kernel, (len as usize).into(), &device.limits)?;
            part.address(kernel, device).map(|()| part)
        };
        (0..threads).step_by(step as usize).map(part).collect::<Result<_>>().map(Some)
    }

    /// Makes the kernel reach each buffer that is over the storage range by its address.
    pub(super) fn address(&mut self, kernel: &Kernel, device: &DeviceInfo) -> Result<()> {
        self.addressed = self.oversized(kernel, &device.limits);
        for index in (0..self.buffers.len()).filter(|index| self.addressed >> index & 1 == 1) {
            let (name, extent) =
                (&kernel.interface().buffers[index].names[0], kernel.params().extents[index]);
            let bytes = self.buffers[index].map_or(0, |view| view.region.bytes);
            let (what, needed, limit, advice) = match has_addresses(device) {
                true => (
                    "the number of elements",
                    (bytes - extent.fixed).checked_div(extent.stride).unwrap_or(0),
                    ("u32::MAX", u32::MAX.into()),
                    "process it in slices, or as longer elements",
                ),
                false => (
                    "the size in bytes",
                    bytes,
                    ("max_storage_range", device.limits.max_storage_range),
                    "process it in slices, since the device lacks device addresses or 64-bit integers",
                ),
            };
            let what = format!("{what} of argument `{name}`");
            Error::unless_within(kernel.name(), (&what, needed), limit, advice)?;
        }
        Ok(())
    }
}

impl View {
    /// The part of the view that holds `len` elements from `first`, or as many of those as it has.
    fn elements(self, first: u64, len: u64, stride: u64) -> Self {
        let [start, end] = [first, first + len].map(|it| (it * stride).min(self.region.bytes));
        Self {
            region: self.region.part(start, end - start),
            shape: (((end - start) / stride) as usize).into(),
            is_tail: self.is_tail && end == self.region.bytes,
        }
    }
}
