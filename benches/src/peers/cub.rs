//! CUB's primitives, from `benches/cuda/cub.cu`.

use std::ffi::{c_int, c_void};
use std::ptr;

use anyhow::Result;

use super::cuda::{Buffer, Cuda, Status};

type Function = unsafe extern "C" fn(*mut c_void, *mut usize, *const *mut c_void, c_int) -> Status;

/// One primitive, with its arguments and its scratch memory.
pub(crate) struct Primitive {
    function: Function,
    buffers: Vec<*mut c_void>,
    len: c_int,
    scratch: Buffer,
    scratch_bytes: usize,
    _inputs: Vec<Buffer>,
}

impl Primitive {
    /// # Safety
    /// `name` is a primitive of `cub.cu`, and `inputs` and then `outputs` are the buffers that it
    /// takes, for `len` elements. The outputs outlive every run.
    pub(crate) unsafe fn new(
        cuda: &Cuda,
        name: &str,
        len: usize,
        inputs: Vec<Buffer>,
        outputs: &[Buffer],
    ) -> Result<Self> {
        let buffers: Vec<_> = inputs.iter().chain(outputs).map(Buffer::pointer).collect();
        let (len, mut scratch_bytes) = (c_int::try_from(len)?, 0);
        // SAFETY: every primitive has this signature.
        let function: Function = unsafe { cuda.function(name) }?;
        // SAFETY: with no scratch memory it only reads the list and writes the size.
        unsafe { function(ptr::null_mut(), &raw mut scratch_bytes, buffers.as_ptr(), len) }
            .check()?;
        let scratch = cuda.buffer(scratch_bytes.max(1))?;
        Ok(Self { function, buffers, len, scratch, scratch_bytes, _inputs: inputs })
    }

    /// Does the work, and waits.
    pub(crate) fn run(&mut self) -> Result<()> {
        let (scratch, buffers) = (self.scratch.pointer(), self.buffers.as_ptr());
        // SAFETY: the caller of `new` vouched for the buffers, and CUB sized the scratch memory.
        unsafe { (self.function)(scratch, &raw mut self.scratch_bytes, buffers, self.len) }.check()
    }
}
