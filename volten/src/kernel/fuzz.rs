//! Runs arbitrary bytes through everything that the host does with a kernel. None reaches a driver.

use volten_compiler::interface::{Probes, Variant};
use volten_compiler::{Code, Program, Shader, Trust};

use super::Kernel;
use super::link::link;

/// The envelope of a saved kernel, and the first word of SPIR-V.
const HEADER_BYTES: usize = 16;
const CHECKSUM_BYTES: usize = 4;
const MAGIC_NUMBER: u32 = 0x0723_0203;

/// Loads `bytes` as a saved kernel whose length and checksum are right, and tells whether it is one.
///
/// # Panics
///
/// If volten panics, or the kernel saves to other bytes.
pub fn saved(bytes: &[u8]) -> bool {
    let bytes = sealed(bytes);
    let Ok(kernel) = Program::from_bytes(&bytes).map(Kernel::new) else { return false };
    assert!(kernel.to_bytes() == bytes, "it saves to other bytes");
    lower(&kernel, bytes.len());
    if kernel.can_be_linked()
        && let Ok(function) = kernel.function()
    {
        drop(link(None, &[(&kernel, &function.own_wires())]));
    }
    for buffer in &kernel.interface().buffers {
        drop(kernel.with_load_hook(&buffer.names[0]));
    }
    true
}

/// `bytes`, with their length and checksum put right.
fn sealed(bytes: &[u8]) -> Vec<u8> {
    let (mut bytes, len) = (bytes.to_vec(), bytes.len());
    if len >= HEADER_BYTES + CHECKSUM_BYTES {
        bytes[HEADER_BYTES - 4..][..4].copy_from_slice(&(len as u32).to_le_bytes());
        let (covered, checksum) = bytes.split_at_mut(len - CHECKSUM_BYTES);
        checksum.copy_from_slice(&crc32fast::hash(covered).to_le_bytes());
    }
    bytes
}

/// Makes a kernel of the SPIR-V in `bytes`, or in the saved kernel that they are, and tells whether
/// that succeeded.
///
/// # Panics
///
/// If volten panics, or cannot load the kernel once it is saved.
pub fn spirv(bytes: &[u8]) -> bool {
    let start = bytes.windows(4).position(|word| word == MAGIC_NUMBER.to_le_bytes());
    let end = bytes.len() - start.filter(|&at| at > 0).map_or(0, |_| CHECKSUM_BYTES);
    let code = bytes[start.unwrap_or(0)..end].as_chunks().0;
    let words: Vec<u32> = code.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let prepare = |trust| {
        let mut shader = Shader::new(Code::Spirv(words.clone()));
        shader.trust = trust;
        shader.read("kernel")?.compile(None)
    };
    let Ok(program) = prepare(Trust::Harden).or_else(|_| prepare(Trust::Unchecked)) else {
        return false;
    };
    let kernel = Kernel::new(program);
    let loaded = Program::from_bytes(&kernel.to_bytes()).expect("what is saved can be loaded");
    assert!(loaded == *kernel.program(), "it loads as another kernel");
    lower(&kernel, words.len());
    true
}

/// Lowers the variant that the bits of `choice` pick.
fn lower(kernel: &Kernel, choice: usize) {
    let bit = |index: u32| choice >> index & 1 == 1;
    let mut variant = Variant::default();
    (variant.guard_storage, variant.spill_push, variant.trusts_loads) = (bit(0), bit(1), bit(6));
    (variant.redirected, variant.empty) = (bit(2).into(), (bit(0) && bit(3)).into());
    variant.probes = Probes::new(bit(4), bit(5));
    drop(kernel.program().lower(variant, &mut |_| 0));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changed_kernel_gets_past_the_checksum() {
        let mut bytes = volten_shaders::INDIRECT.to_vec();
        // The first letter of its name.
        bytes[HEADER_BYTES + 4] ^= 1;
        assert!(Program::from_bytes(&bytes).is_err());
        assert!(saved(&bytes) && spirv(&bytes));
        assert!(!saved(&bytes[..100]) && !spirv(&bytes[..100]));
    }

    #[test]
    #[cfg(feature = "wgsl")]
    fn a_label_that_leads_nowhere_stops_a_fusion() {
        let builder = Kernel::builder().each::<u32>("x").scalar::<u32>("k").returns::<u32>();
        let saved = builder.wgsl("return x + k + x_shape.x;").unwrap().to_bytes();
        for label in ["volten.element.0", "volten.argument.0", "volten.shape.0"] {
            let mut bytes = saved.clone();
            let at = bytes.windows(label.len()).position(|it| it == label.as_bytes()).unwrap();
            bytes[at + label.len() - 1] = b'9';
            let kernel = Kernel::new(Program::from_bytes(&sealed(&bytes)).unwrap());
            let error = link(None, &[(&kernel, &[0, 1].map(volten_compiler::Wire::Buffer))])
                .unwrap_err()
                .to_string();
            assert!(error.contains("does not match its interface"), "{label}: {error}");
        }
    }
}
