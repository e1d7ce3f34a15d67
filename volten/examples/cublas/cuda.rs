//! The little of CUDA's driver API and of cuBLAS that the example calls, loaded at run time.

use std::ffi::{c_int, c_void};
use std::os::fd::{IntoRawFd, OwnedFd};
use std::ptr::null_mut;

use anyhow::{Context, Result, ensure};
use libloading::Library;
use volten::interop::MemoryInfo;

type Handle = *mut c_void;

const OPAQUE_FD: u32 = 1;
const TIMELINE_SEMAPHORE_FD: u32 = 9;
const DEDICATED: u32 = 1;

/// `CUDA_EXTERNAL_MEMORY_HANDLE_DESC`. That of a semaphore is the same where it is not zero.
#[derive(Default)]
#[repr(C)]
struct Import {
    kind: [u32; 2],
    fd: [c_int; 4],
    size: u64,
    flags: u32,
    reserved: [u32; 16],
}

/// Calls a C function that returns 0 for success, with the types that its arguments have here.
macro_rules! call {
    ($library:expr, $name:ident($($argument:expr => $ty:ty),*)) => {{
        let function = $library.get::<unsafe extern "C" fn($($ty),*) -> c_int>(stringify!($name).as_bytes())?;
        let status = function($($argument),*);
        ensure!(status == 0, "{} returned {status}", stringify!($name));
    }};
}

/// CUDA's side of a shared buffer of `f32` and a shared semaphore. They last until the process ends.
pub(crate) struct Importer {
    driver: &'static Library,
    blas: (&'static Library, Handle),
    address: u64,
    len: c_int,
    semaphore: Handle,
}

impl Importer {
    pub(crate) fn new(memory: OwnedFd, info: MemoryInfo, semaphore: OwnedFd) -> Result<Self> {
        let load = |names: &[&str]| {
            // SAFETY: these libraries do nothing unsound as they load.
            let found = names.iter().find_map(|name| unsafe { Library::new(name) }.ok());
            found
                .map(|it| &*Box::leak(Box::new(it)))
                .with_context(|| format!("{} is not installed", names[0]))
        };
        let (driver, blas) = (
            load(&["libcuda.so.1"])?,
            load(&["libcublas.so", "libcublas.so.13", "libcublas.so.12"])?,
        );
        let (mut context, mut imported, mut shared, mut handle) =
            (null_mut(), null_mut(), null_mut(), null_mut());
        let (mut address, len) = (0, c_int::try_from(info.bytes / 4)?);
        let of = |kind, fd: OwnedFd| Import {
            kind: [kind, 0],
            fd: [fd.into_raw_fd(), 0, 0, 0],
            ..Import::default()
        };
        let (size, mut whole) = (info.allocation_bytes, [0u64; 11]);
        whole[1] = info.bytes;
        // SAFETY: the signatures and layouts are those of `cuda.h` and `cublas_api.h`.
        unsafe {
            call!(driver, cuInit(0 => u32));
            let device = Self::find(driver, info.device_uuid)?;
            call!(driver, cuDevicePrimaryCtxRetain(&mut context => &mut Handle, device => c_int));
            call!(driver, cuCtxSetCurrent(context => Handle));
            let memory = Import { size, flags: DEDICATED, ..of(OPAQUE_FD, memory) };
            call!(driver, cuImportExternalMemory(&mut imported => &mut Handle, &memory => &Import));
            call!(driver, cuExternalMemoryGetMappedBuffer(&mut address => &mut u64, imported => Handle, &whole => &[u64; 11]));
            call!(driver, cuImportExternalSemaphore(&mut shared => &mut Handle, &of(TIMELINE_SEMAPHORE_FD, semaphore) => &Import));
            call!(blas, cublasCreate_v2(&mut handle => &mut Handle));
        }
        Ok(Self { driver, blas: (blas, handle), address, len, semaphore: shared })
    }

    /// # Safety
    ///
    /// `driver` is CUDA's, and has been initialised.
    unsafe fn find(driver: &Library, uuid: [u8; 16]) -> Result<c_int> {
        let (mut count, mut device, mut found) = (0, 0, [0; 16]);
        // SAFETY: the signatures are those of `cuda.h`.
        unsafe {
            call!(driver, cuDeviceGetCount(&mut count => &mut c_int));
            for ordinal in 0..count {
                call!(driver, cuDeviceGet(&mut device => &mut c_int, ordinal => c_int));
                call!(driver, cuDeviceGetUuid_v2(&mut found => &mut [u8; 16], device => c_int));
                if found == uuid {
                    return Ok(device);
                }
            }
        }
        anyhow::bail!("CUDA does not have volten's device; choose another with VOLTEN_DEVICE")
    }

    /// Queues a wait for one value, a doubling of every element, and a signal of another value.
    ///
    /// # Safety
    ///
    /// No one else touches the buffer between those two values.
    pub(crate) unsafe fn double(&self, after: u64, done: u64) -> Result<()> {
        let [after, done] = [after, done]
            .map(|value| std::array::from_fn::<u64, 18, _>(|at| if at == 0 { value } else { 0 }));
        let (stream, (blas, handle)) = (null_mut(), self.blas);
        // SAFETY: the signatures and layouts are those of the headers, and all three use the default stream.
        unsafe {
            call!(self.driver, cuWaitExternalSemaphoresAsync(&self.semaphore => &Handle, &after => &[u64; 18], 1 => u32, stream => Handle));
            call!(blas, cublasSscal_v2(handle => Handle, self.len => c_int, &2.0 => &f32, self.address => u64, 1 => c_int));
            call!(self.driver, cuSignalExternalSemaphoresAsync(&self.semaphore => &Handle, &done => &[u64; 18], 1 => u32, stream => Handle));
        }
        Ok(())
    }
}
