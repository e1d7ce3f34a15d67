//! What generated code needs when the program runs. Only `include_kernels!` is part of the API.
//!
//! The `unsafe` blocks that generated code relies on are in these macros, so that it compiles in a
//! crate that forbids unsafe code.

use std::sync::OnceLock;

use crate::error::Result;
use crate::kernel::Kernel;

pub use bytemuck::{Pod, Zeroable};

/// Includes the kernels that the build script has compiled. Put it in a module of its own.
///
/// For a shader `scale.comp` it defines a struct `Scale`, with a field for each argument and a
/// method `run`, and a function `scale` that returns the [`Kernel`].
///
/// ```text
/// mod kernels {
///     volten::include_kernels!();
/// }
///
/// kernels::Scale { data: &mut buffer, factor: 0.5, n: 4 }.run(&gpu, 4)?;
/// ```
#[macro_export]
macro_rules! include_kernels {
    () => {
        ::core::include!(::core::concat!(::core::env!("OUT_DIR"), "/volten/kernels.rs"));
    };
}

/// A saved kernel inside the executable, loaded on first use.
#[derive(Debug)]
pub struct Embedded {
    bytes: &'static [u8],
    kernel: OnceLock<Kernel>,
}

impl Embedded {
    /// # Safety
    /// The bytes must come from [`Kernel::to_bytes`].
    pub const unsafe fn new(bytes: &'static [u8]) -> Self {
        Self { bytes, kernel: OnceLock::new() }
    }

    /// # Errors
    /// If the bytes are damaged, or from a later release.
    #[inline]
    #[track_caller]
    pub fn get(&self) -> Result<&Kernel> {
        if let Some(kernel) = self.kernel.get() {
            return Ok(kernel);
        }
        // SAFETY: its maker vouched for the bytes.
        let kernel = unsafe { Kernel::from_bytes(self.bytes) }?;
        Ok(self.kernel.get_or_init(|| kernel))
    }
}

/// A value without the padding at its end, which it has in an array but not in a block.
///
/// # Panics
/// If the value has fewer than `N` bytes.
#[inline]
pub fn unpadded<const N: usize>(value: impl Pod) -> [u8; N] {
    bytemuck::pod_read_unaligned(&bytemuck::bytes_of(&value)[..N])
}

/// The kernel saved in a file. Whoever writes the `unsafe` vouches for the file, as for
/// [`Kernel::from_bytes`].
#[doc(hidden)]
#[macro_export]
macro_rules! __embedded_kernel {
    (unsafe $file:literal) => {{
        static KERNEL: $crate::build::embed::Embedded = {
            // SAFETY: the macro's caller vouches for the file.
            unsafe { $crate::build::embed::Embedded::new(::core::include_bytes!($file)) }
        };
        KERNEL.get()
    }};
}

/// Declares a struct that is `Pod`, or fails to compile.
#[doc(hidden)]
#[macro_export]
macro_rules! __plain_struct {
    (#[doc = $doc:literal] $name:ident { $(#[doc = $about:literal] $field:ident: $ty:ty,)* }) => {
        #[doc = $doc]
        #[repr(C)]
        #[derive(Clone, Copy, Debug, PartialEq)]
        // It has the shader's names and fields, and a program may use only some kernels.
        #[allow(dead_code, non_camel_case_types, non_snake_case, unreachable_pub)]
        #[allow(clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
        pub struct $name {
            $(#[doc = $about] pub $field: $ty,)*
        }

        const _: () = ::core::assert!(
            ::core::mem::size_of::<$name>() == 0 $(+ ::core::mem::size_of::<$ty>())*
        );

        // SAFETY: each field is `Zeroable`.
        unsafe impl $crate::build::embed::Zeroable for $name
        where $($ty: $crate::build::embed::Zeroable,)* {}

        // SAFETY: it is `repr(C)`, each field is `Pod`, and the assertion rules out padding.
        unsafe impl $crate::build::embed::Pod for $name where $($ty: $crate::build::embed::Pod,)* {}

        impl ::core::default::Default for $name {
            fn default() -> Self {
                $crate::build::embed::Zeroable::zeroed()
            }
        }
    };
}
