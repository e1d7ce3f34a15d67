//! Loads the kernels of `volten-shaders`, each on its first use.

/// The kernel that a constant of `volten_shaders` holds, as a `Result<&'static Kernel>`.
///
/// Each use has a static of its own, so the linker drops the kernels that a program cannot reach.
macro_rules! built_in {
    ($name:ident) => {{
        use $crate::build::embed::Embedded;
        // SAFETY: volten's own shader build saved these bytes.
        static KERNEL: Embedded = unsafe { Embedded::new(volten_shaders::$name) };
        KERNEL.get()
    }};
}

pub(super) use built_in;
