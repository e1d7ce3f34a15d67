//! Loads the kernels of `volten-shaders`, each on its first use.

use std::sync::OnceLock;

use crate::algo_support::Coverage;
use crate::{Kernel, Result};

pub(super) type Loaded = Result<&'static Kernel>;

/// Loads the kernel in a constant of `volten_shaders`, as a [`Loaded`]. Each buffer that is named
/// gets a load hook with the given [`Coverage`].
///
/// Each use has a static of its own, so the linker drops the kernels that a program cannot reach.
macro_rules! built_in {
    ($name:ident) => { built_in!(volten_shaders::$name, Any:) };
    ($bytes:path, $coverage:ident: $($hook:literal),*) => {{
        static KERNEL: std::sync::OnceLock<$crate::Kernel> = std::sync::OnceLock::new();
        let hooks = ($crate::algo_support::Coverage::$coverage, &[$($hook),*][..]);
        // SAFETY: volten's own build saved these bytes, and each coverage is that of its template.
        unsafe { $crate::algo::built_in::load(&KERNEL, $bytes, hooks) }
    }};
}

/// Defines functions that return the tuned instance of a template or the portable one.
macro_rules! by_path {
    ($($name:ident: $tuned:ident, $portable:ident, $coverage:ident: $($hook:literal),*;)*) => {$(
        fn $name(path: Path) -> Loaded {
            match path {
                Path::Tuned(_) => built_in!(volten_shaders::instances::$tuned, $coverage: $($hook),*),
                Path::Portable => built_in!(volten_shaders::instances::$portable, $coverage: $($hook),*),
            }
        }
    )*};
}

pub(super) use {built_in, by_path};

/// # Safety
///
/// The bytes must come from [`Kernel::to_bytes`], and the kernel must load each of `hooks` as
/// `coverage` says.
pub(super) unsafe fn load(
    slot: &'static OnceLock<Kernel>,
    bytes: &[u8],
    (coverage, hooks): (Coverage, &[&str]),
) -> Loaded {
    if let Some(kernel) = slot.get() {
        return Ok(kernel);
    }
    // SAFETY: the caller vouches for the bytes.
    let kernel = unsafe { Kernel::from_bytes(bytes) }?;
    // SAFETY: the caller vouches for the coverage.
    let hooked = |kernel: Kernel, hook: &&str| unsafe { kernel.with_covering_hook(hook, coverage) };
    // These kernels rely on what a read past the end returns.
    let kernel = hooks.iter().try_fold(kernel.allow_out_of_range(), hooked)?;
    Ok(slot.get_or_init(|| kernel))
}
