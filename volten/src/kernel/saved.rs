//! Kernels as bytes, in the format of `docs/format.md`.

use volten_compiler::Program;

use super::Kernel;
use crate::error::{Error, Result, here};

impl Kernel {
    /// Saves the kernel, whatever its form, for [`from_bytes`](Self::from_bytes) to load on any
    /// machine, in this release or a later one, with no shader compiler.
    ///
    /// The same kernel always saves to the same bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.program().to_bytes()
    }

    /// Loads a kernel that [`to_bytes`](Self::to_bytes) saved.
    ///
    /// ```
    /// # #[cfg(feature = "wgsl")] {
    /// use volten::Kernel;
    ///
    /// let bytes = Kernel::wgsl("@compute @workgroup_size(1) fn main() {}")?.to_bytes();
    /// // SAFETY: `to_bytes` wrote them.
    /// let loaded = unsafe { Kernel::from_bytes(&bytes) }?;
    /// assert_eq!(loaded.to_bytes(), bytes);
    /// # }
    /// # Ok::<(), volten::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Damaged`] if the bytes are cut short, changed, or not a saved kernel;
    /// [`Error::LaterFormat`] if only a later release can read them; [`Error::Limit`] if there are
    /// more than 64 MiB.
    ///
    /// # Safety
    /// The bytes must come from `to_bytes`. Accidental damage is caught, but a checksum proves no
    /// origin: forged bytes can hold code that reaches outside its buffers. Trust them as you would
    /// a shared library. A kernel from [`Shader::unchecked`](crate::Shader::unchecked) keeps that
    /// contract too.
    #[track_caller]
    pub unsafe fn from_bytes(bytes: &[u8]) -> Result<Self> {
        here(|| Program::from_bytes(bytes).map(Self::new).map_err(Error::from_compiler))
    }
}
