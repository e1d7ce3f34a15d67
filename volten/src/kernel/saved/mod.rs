//! Kernels as bytes. `docs/format.md` describes the format, which every later release must read.
//!
//! This module is the envelope, which is the same in every version: so damage is told from a later
//! format, even where it hits the version. A kernel that loads has passed [`check`].

mod body;
#[cfg(feature = "serde-1")]
mod carrier;
mod check;
mod features;
mod wire;

#[cfg(feature = "serde-1")]
pub use carrier::SavedKernel;
use wire::{Reader, Wire, damaged};

use super::{Kernel, Program};
use crate::{Error, Result};

/// The first byte has its top bit set and the last is a line end, to show a transfer as text.
const MAGIC: [u8; 8] = *b"\x89volten\n";
const VERSION: u32 = 1;
pub(super) const HEADER_BYTES: usize = 16;
pub(super) const CHECKSUM_BYTES: usize = 4;

pub(crate) const MAX_SAVED_BYTES: u64 = 64 << 20;

impl Kernel {
    /// Saves the kernel, whatever its form, for [`from_bytes`](Self::from_bytes) to load on any
    /// machine, in this release or a later one, with no shader compiler.
    ///
    /// The same kernel always gives the same bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        encode(self.program())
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
    /// [`Error::Damaged`] if the bytes are cut short, changed, or no saved kernel;
    /// [`Error::LaterFormat`] if only a later release can read them; [`Error::Limit`] if there are
    /// more than 64 MiB.
    ///
    /// # Safety
    /// The bytes must come from `to_bytes`. Accidental damage is caught, but a checksum proves no
    /// origin: forged bytes can hold code that reaches outside its buffers. Trust them as you would
    /// a shared library. A kernel from [`Shader::unchecked`](crate::Shader::unchecked) keeps that
    /// contract too.
    pub unsafe fn from_bytes(bytes: &[u8]) -> Result<Self> {
        decode(bytes).map(Self::new)
    }
}

fn encode(program: &Program) -> Vec<u8> {
    let mut body = Vec::new();
    program.put(&mut body);
    let mut bytes = MAGIC.to_vec();
    VERSION.put(&mut bytes);
    (HEADER_BYTES + body.len() + CHECKSUM_BYTES).put(&mut bytes);
    bytes.extend(body);
    crc32fast::hash(&bytes).put(&mut bytes);
    bytes
}

pub(super) fn decode(bytes: &[u8]) -> Result<Program> {
    let mut reader = Reader::new(open(bytes)?);
    let program = reader.get()?;
    reader.finish()?;
    check::program(&program).map_err(damaged)?;
    Ok(program)
}

/// The body, if the envelope is whole and of a version that this release reads.
fn open(bytes: &[u8]) -> Result<&[u8]> {
    let found = bytes.len();
    if found as u64 > MAX_SAVED_BYTES {
        return Err(Error::Limit {
            what: "the size in bytes of the saved kernel".to_owned(),
            limit: "max_saved_bytes",
            needed: found as u64,
            allowed: MAX_SAVED_BYTES,
            advice: "check that the bytes come from `Kernel::to_bytes`",
        });
    }
    if bytes.starts_with(&rspirv::spirv::MAGIC_NUMBER.to_le_bytes()) {
        return Err(damaged("the bytes are SPIR-V; load them with `Kernel::from_spirv`"));
    }
    if !bytes.iter().zip(MAGIC).all(|(&byte, magic)| byte == magic) {
        return Err(damaged("the bytes do not start as those of `Kernel::to_bytes` do"));
    }
    if found < HEADER_BYTES + CHECKSUM_BYTES {
        return Err(damaged(format!("it is cut short at {found} bytes; copy or save it again")));
    }
    let mut header = Reader::new(&bytes[MAGIC.len()..]);
    let (version, length): (u32, usize) = (header.get()?, header.get()?);
    if found != length {
        let reason =
            format!("it should have {length} bytes and has {found}; copy or save it again");
        return Err(damaged(reason));
    }
    let (covered, checksum) = bytes.split_at(found - CHECKSUM_BYTES);
    if checksum != crc32fast::hash(covered).to_le_bytes() {
        return Err(damaged("its checksum is wrong; copy or save it again"));
    }
    match version {
        0 => Err(damaged("there is no format 0")),
        VERSION => Ok(&covered[HEADER_BYTES..]),
        _ => Err(Error::LaterFormat { found: version, supported: VERSION }),
    }
}

#[cfg(test)]
mod tests;
