//! Loads the kernels of `volten-shaders`, each on its first use.

use crate::{Kernel, Result};

pub(super) type Loaded = Result<&'static Kernel>;

/// The kernel that a constant of `volten_shaders` holds, as a [`Loaded`].
///
/// Each use has a static of its own, so the linker drops the kernels that a program cannot reach.
macro_rules! built_in {
    ($name:ident) => {{
        use $crate::build::embed::Embedded;
        // SAFETY: volten's own shader build saved these bytes.
        static KERNEL: Embedded = unsafe { Embedded::built_in(volten_shaders::$name) };
        KERNEL.get()
    }};
}

/// Functions that give the tuned kernel or the portable one.
macro_rules! by_path {
    ($($name:ident: $tuned:ident, $portable:ident;)*) => {$(
        fn $name(path: Path) -> Loaded {
            match path {
                Path::Tuned(_) => built_in!($tuned),
                Path::Portable => built_in!($portable),
            }
        }
    )*};
}

pub(super) use {built_in, by_path};
