//! Kernels whose source depends on the device.

use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::device::DeviceInfo;
use crate::error::{Result, here};
use crate::kernel::Kernel;

/// A kernel that is made when it is first needed, once for each device. Clones share what has been
/// made.
///
/// ```
/// # #[cfg(feature = "wgsl")] {
/// use volten::{Gpu, Kernel, LazyKernel, args};
///
/// let lanes = LazyKernel::new(|device| {
///     Kernel::builder().returns::<u32>().wgsl(&format!("return {}u;", device.limits.subgroup_size))
/// });
/// let gpu = Gpu::new()?;
/// let result = gpu.call::<u32>(&lanes.get(gpu.device())?, args! {}.threads(1))?;
/// assert_eq!(result.read()?, [gpu.device().limits.subgroup_size]);
/// # } Ok::<(), volten::Error>(())
/// ```
#[derive(Clone)]
pub struct LazyKernel(Arc<Shared<Make>>);

type Make = dyn Fn(&DeviceInfo) -> Result<Kernel> + Send + Sync;

struct Shared<F: ?Sized> {
    made: Mutex<Vec<(DeviceInfo, Kernel)>>,
    make: F,
}

impl LazyKernel {
    /// Wraps `make`, without calling it.
    pub fn new(make: impl Fn(&DeviceInfo) -> Result<Kernel> + Send + Sync + 'static) -> Self {
        Self(Arc::new(Shared { made: Mutex::default(), make }))
    }

    /// The kernel for `device`.
    ///
    /// # Errors
    ///
    /// The error that the function returns. An error is not cached, so the next `get` calls the
    /// function again.
    #[track_caller]
    pub fn get(&self, device: &DeviceInfo) -> Result<Kernel> {
        here(|| {
            let known = self
                .0
                .made
                .lock()
                .iter()
                .find(|(other, _)| other == device)
                .map(|(_, kernel)| kernel.clone());
            known.map_or_else(
                || {
                    (self.0.make)(device)
                        .inspect(|kernel| self.0.made.lock().push((device.clone(), kernel.clone())))
                },
                Ok,
            )
        })
    }
}

impl fmt::Debug for LazyKernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LazyKernel").finish_non_exhaustive()
    }
}
