//! Kernels as bytes. `docs/format.md` describes the format, which every later release must read.
//!
//! This module is the envelope, which is the same in every version: so damage is told from a later
//! format, even where it hits the version. A kernel that loads has passed [`check`].

mod body;
mod check;
mod features;
pub(crate) mod labels;
mod wire;

use self::wire::{Decoder, Wire, damaged};
use crate::error::{Error, Result};
use crate::program::Program;

/// The first byte has its top bit set and the last is a line end, to detect a transfer in text mode.
const MAGIC: [u8; 8] = *b"\x89volten\n";
/// The latest version.
const VERSION: u32 = 2;
const HEADER_BYTES: usize = 16;
const CHECKSUM_BYTES: usize = 4;

/// The most bytes that a saved kernel may have.
pub const MAX_SAVED_BYTES: u64 = 64 << 20;

impl Program {
    /// Saves it. The same program always saves to the same bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        encode(self)
    }

    /// Loads what [`Self::to_bytes`] saved, in this release or an earlier one. Its interface is
    /// checked, and its code is not.
    ///
    /// # Errors
    ///
    /// If the bytes are damaged, too many, or of a later format.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        decode(bytes)
    }
}

fn encode(program: &Program) -> Vec<u8> {
    let mut body = Vec::new();
    program.put(&mut body);
    let mut bytes = MAGIC.to_vec();
    body::version(&program.interface).put(&mut bytes);
    (HEADER_BYTES + body.len() + CHECKSUM_BYTES).put(&mut bytes);
    bytes.extend(body);
    crc32fast::hash(&bytes).put(&mut bytes);
    bytes
}

fn decode(bytes: &[u8]) -> Result<Program> {
    let (version, body) = open(bytes)?;
    let mut decoder = Decoder::new(body);
    let program: Program = decoder.get()?;
    decoder.finish()?;
    if version != body::version(&program.interface) {
        return Err(damaged(format!("its contents are not those of format {version}")));
    }
    check::program(&program).map_err(damaged)?;
    Ok(program)
}

/// The version and the body, if the envelope is whole and of a version that this release reads.
fn open(bytes: &[u8]) -> Result<(u32, &[u8])> {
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
    let mut header = Decoder::new(&bytes[MAGIC.len()..]);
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
        1..=VERSION => Ok((version, &covered[HEADER_BYTES..])),
        _ => Err(Error::LaterFormat { found: version, supported: VERSION }),
    }
}

#[cfg(test)]
mod tests;
