//! Calls of the few kernels that volten runs on its own behalf.

use std::sync::OnceLock;

use super::argument::{Argument, Borrowed, RustType};
use super::list::List;
use crate::error::Result;
use crate::ir::{Backend, Region, View};
use crate::kernel::Kernel;

/// Loads a kernel of `volten_shaders` on its first use.
pub(crate) struct OwnKernel(&'static [u8], OnceLock<Kernel>);

/// Turns counts into the sizes of a dispatch.
pub(super) static SIZE_DISPATCH: OwnKernel =
    OwnKernel(volten_shaders::SIZE_DISPATCH, OnceLock::new());
pub(crate) static COPY_WORDS: OwnKernel = OwnKernel(volten_shaders::COPY_WORDS, OnceLock::new());
pub(crate) static COUNT_STEP: OwnKernel = OwnKernel(volten_shaders::COUNT_STEP, OnceLock::new());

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

impl List {
    /// Adds `region`, which is whole words of `backend`, as a buffer that may be written.
    pub(crate) fn push_words(
        &mut self,
        name: &'static str,
        region: Region,
        backend: &impl Backend,
    ) {
        let view = View::of_words(region, 0, region.bytes as usize / 4);
        let borrowed = Borrowed { view, owner: backend.id(), is_mutable: true, image_desc: None };
        self.push(name, RustType::of::<u32>(None), Argument::Buffer(borrowed));
    }
}
