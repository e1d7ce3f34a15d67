//! The few kernels that volten runs on its own behalf.

use std::sync::OnceLock;

use super::Kernel;
use crate::error::Result;

/// Loads a kernel of `volten_shaders` on its first use.
pub(crate) struct OwnKernel(&'static [u8], OnceLock<Kernel>);

/// Turns counts into the sizes of a dispatch.
pub(crate) static SIZE_DISPATCH: OwnKernel =
    OwnKernel(volten_shaders::runtime::SIZE_DISPATCH, OnceLock::new());
pub(crate) static COUNT_STEP: OwnKernel =
    OwnKernel(volten_shaders::runtime::COUNT_STEP, OnceLock::new());
pub(crate) static WORDS_COPY: OwnKernel =
    OwnKernel(volten_shaders::runtime::WORDS_COPY, OnceLock::new());
pub(crate) static WORDS_FILL: OwnKernel =
    OwnKernel(volten_shaders::runtime::WORDS_FILL, OnceLock::new());

impl OwnKernel {
    pub(crate) fn get(&self) -> Result<&Kernel> {
        if let Some(kernel) = self.1.get() {
            return Ok(kernel);
        }
        // SAFETY: volten's own shader build saved these bytes.
        let kernel = unsafe { Kernel::from_bytes(self.0) }?;
        Ok(self.1.get_or_init(|| kernel.allow_out_of_range()))
    }
}
