//! Hand-written CUDA kernels, each behind a `LAUNCHER` of `benches/cuda/launcher.cuh`.

use std::ffi::{c_int, c_void};

use anyhow::Result;

use super::cuda::{Buffer, Cuda, Status};

type Function = unsafe extern "C" fn(*const *mut c_void, *const c_int, usize) -> Status;

/// One kernel, with its arguments.
pub(crate) struct Launcher {
    function: Function,
    buffers: Vec<*mut c_void>,
    scalars: Vec<c_int>,
    _inputs: Vec<Buffer>,
}

impl Launcher {
    /// # Safety
    /// `name` is a `LAUNCHER`, `scalars` are those that it takes, and `inputs` and then `output`
    /// are its buffers, of the sizes that the scalars imply. The output outlives every run.
    pub(crate) unsafe fn new(
        cuda: &Cuda,
        name: &str,
        scalars: &[usize],
        inputs: Vec<Buffer>,
        output: &Buffer,
    ) -> Result<Self> {
        let buffers = inputs.iter().chain([output]).map(Buffer::pointer).collect();
        let scalars = scalars.iter().map(|&it| c_int::try_from(it)).collect::<Result<_, _>>()?;
        // SAFETY: every launcher has this signature.
        let function = unsafe { cuda.function(name) }?;
        Ok(Self { function, buffers, scalars, _inputs: inputs })
    }

    /// Launches the kernel `times` times in a row, and waits.
    pub(crate) fn run(&self, times: usize) -> Result<()> {
        // SAFETY: the caller of `new` vouched for the arguments.
        unsafe { (self.function)(self.buffers.as_ptr(), self.scalars.as_ptr(), times) }.check()
    }
}
