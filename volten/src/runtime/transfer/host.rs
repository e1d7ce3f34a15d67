//! Copying on the host without filling its caches.

use std::mem::MaybeUninit;

/// Copies part of something too long for the caches. An ordinary store would first read the line
/// that it overwrites, which takes a third of the memory's bandwidth.
pub(crate) fn copy_past_caches(from: &[MaybeUninit<u8>], to: &mut [MaybeUninit<u8>]) {
    assert_eq!(from.len(), to.len());
    #[cfg(target_arch = "x86_64")]
    let (from, to) = {
        let head = to.as_ptr().align_offset(64).min(to.len());
        let end = head + (to.len() - head) / 64 * 64;
        to[..head].copy_from_slice(&from[..head]);
        if end > head {
            // SAFETY: it copies whole aligned lines within both slices, as bytes that it never looks
            // at, and fences its stores before anything else can touch them.
            unsafe {
                std::arch::asm!(
                    "2:",
                    "movdqu {a}, [{from}]",
                    "movdqu {b}, [{from} + 16]",
                    "movdqu {c}, [{from} + 32]",
                    "movdqu {d}, [{from} + 48]",
                    "movntdq [{to}], {a}",
                    "movntdq [{to} + 16], {b}",
                    "movntdq [{to} + 32], {c}",
                    "movntdq [{to} + 48], {d}",
                    "add {from}, 64",
                    "add {to}, 64",
                    "sub {left}, 64",
                    "jnz 2b",
                    "sfence",
                    from = inout(reg) from[head..].as_ptr() => _,
                    to = inout(reg) to[head..].as_mut_ptr() => _,
                    left = inout(reg) end - head => _,
                    a = out(xmm_reg) _, b = out(xmm_reg) _, c = out(xmm_reg) _, d = out(xmm_reg) _,
                    options(nostack),
                );
            }
        }
        (&from[end..], &mut to[end..])
    };
    to.copy_from_slice(from);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_past_the_caches_takes_any_length_at_any_offset() {
        let from: Vec<_> = (1..=255).map(MaybeUninit::new).collect();
        for (start, len) in
            (0..65).flat_map(|start| [0, 1, 63, 64, 65, 128, 190].map(|len| (start, len)))
        {
            let mut to = [MaybeUninit::new(0u8); 256];
            copy_past_caches(&from[..len], &mut to[start..start + len]);
            // SAFETY: every byte was initialised, and has at most been replaced by another such.
            let to = to.map(|byte| unsafe { byte.assume_init() });
            let expected = |at: usize| {
                if (start..start + len).contains(&at) { (at - start + 1) as u8 } else { 0 }
            };
            assert_eq!(to, std::array::from_fn(expected), "{start}, {len}");
        }
    }
}
