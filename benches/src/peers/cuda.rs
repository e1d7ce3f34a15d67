//! The peers in `benches/cuda/`, each a shared library that is loaded at run time.
//!
//! `cargo xtask bench` builds them where there is an `nvcc`. They are looked for in the folder that
//! `VOLTEN_BENCH_CUDA` names, else beside the executable. `common.cuh` has the C side.

use std::ffi::{CStr, CString, c_char, c_void};
use std::path::PathBuf;
use std::rc::Rc;
use std::{env, ptr};

use anyhow::{Context, Result, bail, ensure};
use bytemuck::Pod;
use libloading::{Library, library_filename};
use volten::Gpu;

use crate::contender::{Output, POISON};

/// What every exported function returns: null, or why it failed.
#[repr(transparent)]
#[must_use]
pub(crate) struct Status(*const c_char);

impl Status {
    pub(crate) fn check(self) -> Result<()> {
        if self.0.is_null() {
            return Ok(());
        }
        // SAFETY: only a peer makes a `Status`, of a C string that lives as long as it is loaded.
        bail!("CUDA: {}", unsafe { CStr::from_ptr(self.0) }.to_string_lossy())
    }
}

/// One peer's library, on the device that volten uses.
#[derive(Clone)]
pub(crate) struct Cuda(Rc<Functions>);

struct Functions {
    /// Never unloaded, since CUDA's runtime leaves threads and exit handlers behind.
    library: &'static Library,
    allocate: unsafe extern "C" fn(*mut *mut c_void, usize) -> Status,
    free: unsafe extern "C" fn(*mut c_void) -> Status,
    copy: unsafe extern "C" fn(*mut c_void, *const c_void, usize) -> Status,
    fill: unsafe extern "C" fn(*mut c_void, usize, u32) -> Status,
}

impl Cuda {
    /// Loads the library that was built from `benches/cuda/NAME.cu`. An error means that the peer
    /// cannot be measured here, and says why in a few words.
    pub(crate) fn open(name: &str, gpu: &Gpu) -> Result<Self> {
        let folder = match env::var_os("VOLTEN_BENCH_CUDA") {
            Some(folder) => PathBuf::from(folder),
            None => env::current_exe()?.with_file_name(""),
        };
        let path = folder.join(library_filename(name));
        ensure!(path.exists(), "building it needs nvcc");
        // SAFETY: the library is one of ours, which does nothing unsound as it loads.
        let library = &*Box::leak(Box::new(unsafe { Library::new(&path) }?));

        let device = gpu.device();
        let twins_before = (Gpu::devices()?.iter())
            .filter(|other| other.name == device.name && other.index < device.index)
            .count();
        let device = CString::new(device.name.as_str())?;
        // SAFETY: the signatures are those of `common.cuh`, and `device` is a C string.
        unsafe {
            let open: unsafe extern "C" fn(*const c_char, usize) -> Status =
                find(library, "peer_open")?;
            open(device.as_ptr(), twins_before).check()?;
            Ok(Self(Rc::new(Functions {
                library,
                allocate: find(library, "peer_allocate")?,
                free: find(library, "peer_free")?,
                copy: find(library, "peer_copy")?,
                fill: find(library, "peer_fill")?,
            })))
        }
    }

    /// An exported function.
    ///
    /// # Safety
    /// `F` is an `unsafe extern "C" fn` with that function's signature.
    pub(crate) unsafe fn function<F: Copy>(&self, name: &str) -> Result<F> {
        // SAFETY: the caller keeps the same contract.
        unsafe { find(self.0.library, name) }
    }

    /// Device memory with unspecified contents.
    pub(crate) fn buffer(&self, bytes: usize) -> Result<Buffer> {
        let mut memory = ptr::null_mut();
        // SAFETY: `memory` can be written.
        unsafe { (self.0.allocate)(&raw mut memory, bytes) }.check()?;
        Ok(Buffer { cuda: self.clone(), memory, bytes })
    }

    pub(crate) fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer> {
        let buffer = self.buffer(size_of_val(data))?;
        // SAFETY: both sides have that many bytes.
        unsafe { (self.0.copy)(buffer.memory, data.as_ptr().cast(), buffer.bytes) }.check()?;
        Ok(buffer)
    }
}

/// # Safety
/// As for [`Cuda::function`].
unsafe fn find<F: Copy>(library: &'static Library, name: &str) -> Result<F> {
    // SAFETY: the caller vouches for the type, and the library stays loaded.
    let symbol = unsafe { library.get::<F>(name.as_bytes()) };
    Ok(*symbol.with_context(|| format!("the CUDA peer has no `{name}`; build it again"))?)
}

/// Memory on the device.
pub(crate) struct Buffer {
    cuda: Cuda,
    memory: *mut c_void,
    bytes: usize,
}

impl Buffer {
    /// Its address on the device.
    pub(crate) fn pointer(&self) -> *mut c_void {
        self.memory
    }

    /// Sets it to `other`, and waits.
    pub(crate) fn copy_from(&mut self, other: &Self) -> Result<()> {
        ensure!(self.bytes == other.bytes, "a copy between buffers of different sizes");
        // SAFETY: both have that many bytes.
        unsafe { (self.cuda.0.copy)(self.memory, other.memory, self.bytes) }.check()
    }

    /// The `len` elements from `start` on.
    pub(crate) fn read<T: Pod>(&self, start: usize, len: usize) -> Result<Vec<T>> {
        ensure!((start + len) * size_of::<T>() <= self.bytes, "a read past the end of a buffer");
        let mut data = vec![T::zeroed(); len];
        let from = self.memory.cast::<T>().wrapping_add(start).cast();
        // SAFETY: both ranges have been checked.
        unsafe { (self.cuda.0.copy)(data.as_mut_ptr().cast(), from, size_of_val(&*data)) }
            .check()?;
        Ok(data)
    }
}

impl Output for Buffer {
    fn poison(&mut self) -> Result<()> {
        // SAFETY: it has that many words.
        unsafe { (self.cuda.0.fill)(self.memory, self.bytes / 4, POISON) }.check()
    }

    fn words(&self) -> Result<Vec<u32>> {
        self.read(0, self.bytes / 4)
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: it came from `allocate`, and is not used again.
        _ = unsafe { (self.cuda.0.free)(self.memory) };
    }
}
