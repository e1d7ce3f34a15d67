//! Takes any bytes through all that the host does with a kernel. None reaches a driver.

use rspirv::spirv::MAGIC_NUMBER;

use super::builder::fuse::{self, Stage, Wire};
use super::interface::{Probes, Variant};
use super::spirv::{self, Options, Trust};
use super::{Kernel, saved};

/// Loads `bytes` as a saved kernel whose length and checksum are right, and tells whether it is one.
///
/// # Panics
///
/// If volten does, or the kernel saves to other bytes.
pub fn saved(bytes: &[u8]) -> bool {
    let mut bytes = bytes.to_vec();
    let len = bytes.len();
    if len >= saved::HEADER_BYTES + saved::CHECKSUM_BYTES {
        bytes[saved::HEADER_BYTES - 4..][..4].copy_from_slice(&(len as u32).to_le_bytes());
        let (covered, checksum) = bytes.split_at_mut(len - saved::CHECKSUM_BYTES);
        checksum.copy_from_slice(&crc32fast::hash(covered).to_le_bytes());
    }
    let Ok(kernel) = saved::decode(&bytes).map(Kernel::new) else { return false };
    assert!(kernel.to_bytes() == bytes, "it saves to other bytes");
    lower(&kernel, len);
    if fuse::family(&kernel).is_some() {
        let wires: Vec<_> = (0..kernel.interface().buffers.len()).map(Wire::Buffer).collect();
        drop(fuse::fuse(&[Stage { kernel: &kernel, wires: &wires }]));
    }
    true
}

/// Makes a kernel of the SPIR-V in `bytes`, or in the saved kernel that they are, and tells whether
/// that succeeded.
///
/// # Panics
///
/// If volten does, or cannot load the kernel once it is saved.
pub fn spirv(bytes: &[u8]) -> bool {
    let start = bytes.windows(4).position(|word| word == MAGIC_NUMBER.to_le_bytes());
    let end = bytes.len() - start.filter(|&at| at > 0).map_or(0, |_| saved::CHECKSUM_BYTES);
    let code = bytes[start.unwrap_or(0)..end].as_chunks().0;
    let words: Vec<u32> = code.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let Ok(module) = spirv::parse(&words) else { return false };
    let prepare = |trust| spirv::prepare(module.clone(), &Options { trust, ..Options::default() });
    let Ok(program) = prepare(Trust::Harden).or_else(|_| prepare(Trust::Unchecked)) else {
        return false;
    };
    let kernel = Kernel::new(program);
    let loaded = saved::decode(&kernel.to_bytes()).expect("what is saved can be loaded");
    assert!(loaded == *kernel.program(), "it loads as another kernel");
    lower(&kernel, words.len());
    true
}

/// Lowers the variant that the bits of `choice` pick.
fn lower(kernel: &Kernel, choice: usize) {
    let bit = |index: u32| choice >> index & 1 == 1;
    let variant = Variant {
        trusts_loads: bit(6),
        guard_storage: bit(0),
        spill_push: bit(1),
        redirected: u64::from(bit(2)),
        empty: u64::from(bit(0) && bit(3)),
        probes: Probes { logs: bit(4), checks: bit(5) },
    };
    drop(spirv::lower(kernel.program(), variant));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changed_kernel_gets_past_the_checksum() {
        let mut bytes = volten_shaders::INDIRECT.to_vec();
        // The first letter of its name.
        bytes[saved::HEADER_BYTES + 4] ^= 1;
        assert!(saved::decode(&bytes).is_err());
        assert!(saved(&bytes) && spirv(&bytes));
        assert!(!saved(&bytes[..100]) && !spirv(&bytes[..100]));
    }

    #[test]
    #[cfg(feature = "wgsl")]
    fn a_label_that_leads_nowhere_stops_a_fusion() {
        let builder = Kernel::builder().each::<u32>("x").scalar::<u32>("k").returns::<u32>();
        let program = builder.wgsl("return x + k + x_shape.x;").unwrap().program().clone();
        for label in ["volten.element.0", "volten.argument.0", "volten.shape.0"] {
            let mut program = program.clone();
            let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut program.spirv);
            let at = bytes.windows(label.len()).position(|it| it == label.as_bytes()).unwrap();
            bytes[at + label.len() - 1] = b'9';
            let stage = Stage { kernel: &Kernel::new(program), wires: &[0, 1].map(Wire::Buffer) };
            let error = fuse::fuse(&[stage]).unwrap_err().to_string();
            assert!(error.contains("does not match its interface"), "{label}: {error}");
        }
    }
}
