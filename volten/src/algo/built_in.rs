//! Loads the kernels of `volten-shaders`, each on its first use.

use std::sync::OnceLock;

use crate::{Kernel, Result};

pub(super) type Loaded = Result<&'static Kernel>;

/// The kernel that a constant of `volten_shaders` holds, as a [`Loaded`], with a load hook at each
/// buffer that is named.
///
/// Each use has a static of its own, so the linker drops the kernels that a program cannot reach.
macro_rules! built_in {
    ($name:ident $(, $hook:literal)*) => {{
        static KERNEL: std::sync::OnceLock<$crate::Kernel> = std::sync::OnceLock::new();
        // SAFETY: volten's own shader build saved these bytes.
        unsafe { $crate::algo::built_in::load(&KERNEL, volten_shaders::$name, &[$($hook),*]) }
    }};
}

/// Functions that return the tuned kernel or the portable one.
macro_rules! by_path {
    ($($name:ident: $tuned:ident, $portable:ident $(, $hook:literal)*;)*) => {$(
        fn $name(path: Path) -> Loaded {
            match path {
                Path::Tuned(_) => built_in!($tuned $(, $hook)*),
                Path::Portable => built_in!($portable $(, $hook)*),
            }
        }
    )*};
}

pub(super) use {built_in, by_path};

/// # Safety
///
/// As for [`Kernel::from_bytes`].
pub(super) unsafe fn load(slot: &'static OnceLock<Kernel>, bytes: &[u8], hooks: &[&str]) -> Loaded {
    if let Some(kernel) = slot.get() {
        return Ok(kernel);
    }
    // SAFETY: the caller vouches for the bytes.
    let kernel = unsafe { Kernel::from_bytes(bytes) }?;
    // These kernels count on what a read past the end returns.
    let kernel =
        hooks.iter().try_fold(kernel.allow_out_of_range(), |it, hook| it.with_load_hook(hook))?;
    Ok(slot.get_or_init(|| kernel))
}
