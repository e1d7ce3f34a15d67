//! Complete shaders, and the options that they are compiled with.

mod values;

use std::fmt::Display;
use std::path::Path;

use volten_compiler::{Code, Trust};

use super::{Kernel, unnamed};
use crate::cache::with_cache;
use crate::error::Result;

pub use values::{ShaderConstant, ShaderDefine};

/// A complete shader with its options, from which [`compile`](Self::compile) makes a [`Kernel`].
///
/// Nothing is read or checked until then. Setting an option again replaces its value, so clones of
/// one `Shader` make its variants.
///
/// ```
/// # #[cfg(feature = "wgsl")] {
/// let source = r#"
///     #include "bindings.wgsl"
///     override width = 64u;
///
///     @compute @workgroup_size(width)
///     fn scale(@builtin(global_invocation_id) gid: vec3u) { data[gid.x] *= FACTOR; }
/// "#;
/// let kernel = volten::Shader::wgsl(source)
///     .include("bindings.wgsl", "@group(0) @binding(0) var<storage, read_write> data: array<f32>;")
///     .define("FACTOR", 0.5)
///     .constant("width", 128)
///     .entry_point("scale")
///     .compile()?;
/// assert_eq!(kernel.name(), "scale");
/// # }
/// # Ok::<(), volten::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "a `Shader` does nothing until it is compiled"]
pub struct Shader(pub(crate) volten_compiler::Shader);

impl Shader {
    fn new(code: Code) -> Self {
        Self(volten_compiler::Shader::new(code))
    }

    /// A shader in WGSL, which may also use `#include`, `#define` and `#ifdef`.
    #[cfg(feature = "wgsl")]
    pub fn wgsl(source: impl Into<String>) -> Self {
        Self::new(Code::Text(volten_compiler::Syntax::Wgsl, source.into()))
    }

    /// A shader in GLSL. With no `#version`, it is version 460.
    #[cfg(any(feature = "glsl", all(doc, docsrs)))]
    #[cfg_attr(docsrs, doc(cfg(feature = "glsl")))]
    pub fn glsl(source: impl Into<String>) -> Self {
        Self::new(Code::Text(volten_compiler::Syntax::Glsl, source.into()))
    }

    /// A shader in a file: WGSL if its name ends in `.wgsl`, GLSL if in `.comp` or `.glsl`.
    pub fn from_file(path: impl AsRef<Path>) -> Self {
        Self::new(Code::File(path.as_ref().to_owned()))
    }

    /// A shader in SPIR-V, of either byte order. It is hardened as source is.
    ///
    /// # Safety
    /// The words must be a module that is valid for Vulkan 1.2 with the constants that it is given.
    /// volten reports much damage, but it is not a validator, and a driver may do anything with the
    /// rest.
    pub unsafe fn spirv(words: impl Into<Vec<u32>>) -> Self {
        Self::new(Code::Spirv(words.into()))
    }

    /// Sets the name that errors and debugging tools show. The default is the file's name without
    /// its extension, else the chosen entry point, else where it is compiled, as in
    /// `kernel (src/main.rs:12)`.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.0.name = Some(name.into());
        self
    }

    /// Chooses the function to run. The default is the only compute entry point, else `main`. In
    /// GLSL it can be any `void` function with no parameters.
    pub fn entry_point(mut self, name: impl Into<String>) -> Self {
        self.0.entry_point = Some(name.into());
        self
    }

    /// Defines a macro, as `#define name value` would before the first line. The value may be `""`.
    pub fn define(mut self, name: impl Into<String>, value: impl Into<ShaderDefine>) -> Self {
        self.0.defines.insert(name.into(), value.into().0);
        self
    }

    /// Adds a folder in which `#include` looks, after those added before.
    pub fn include_dir(mut self, folder: impl AsRef<Path>) -> Self {
        self.0.include_dir(folder.as_ref());
        self
    }

    /// Makes `#include "name"` expand to `text`, whatever files there are.
    pub fn include(mut self, name: impl AsRef<str>, text: impl Into<String>) -> Self {
        self.0.include(name.as_ref(), text.into());
        self
    }

    /// Sets a specialisation constant or a WGSL `override`, by its name or by its id.
    ///
    /// The value must fit the constant's type: an integer may stand for a float, but no float for
    /// an integer. A workgroup size that is a constant is set in the same way.
    pub fn constant(mut self, name_or_id: impl Display, value: impl Into<ShaderConstant>) -> Self {
        let key = name_or_id.to_string();
        self.0.constants.retain(|(earlier, _)| *earlier != key);
        self.0.constants.push((key, value.into().0));
        self
    }

    /// Leaves out volten's clamping of indices and zeroing of memory, and accepts what it cannot
    /// bound, such as raw device addresses.
    ///
    /// # Safety
    /// Running a kernel is safe code. So every kernel compiled from this shader or a clone of it,
    /// with any options set later and on any arguments that it is ever given, must stay inside its
    /// arrays and buffers, and must read no shared or local memory that it has not written.
    pub unsafe fn unchecked(mut self) -> Self {
        self.0.trust = Trust::Unchecked;
        self
    }

    /// Compiles the shader, or finds it in the [disk cache](crate::DiskCache). It needs no device.
    ///
    /// # Errors
    /// - [`Compile`](crate::Error::Compile), with the file, line and column, for an error in the
    ///   source or an include that fails.
    /// - [`InvalidKernel`](crate::Error::InvalidKernel) if an option does not suit the shader, the
    ///   shader binds what volten cannot, or this build has no compiler for the file.
    /// - [`UnsafeKernel`](crate::Error::UnsafeKernel) if it needs [`unchecked`](Self::unchecked).
    /// - [`Limit`](crate::Error::Limit) for more than 4 MiB of source or 32 MiB of SPIR-V.
    /// - [`Io`](crate::Error::Io) if the shader's file cannot be read.
    /// - [`Damaged`](crate::Error::Damaged) if the words are not SPIR-V.
    #[track_caller]
    pub fn compile(&self) -> Result<Kernel> {
        unnamed::compile(|name| {
            let read = self.0.read(name)?;
            with_cache(|cache| read.compile(cache))
        })
    }
}

impl Kernel {
    /// Compiles a complete WGSL shader. [`Shader`] does the same with options.
    ///
    /// ```
    /// let kernel = volten::Kernel::wgsl(
    ///     "@group(0) @binding(0) var<storage, read_write> data: array<u32>;
    ///
    ///      @compute @workgroup_size(64)
    ///      fn main(@builtin(global_invocation_id) gid: vec3u) { data[gid.x] = gid.x; }",
    /// )?;
    /// # Ok::<(), volten::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Compile`](crate::Error::Compile) for an error in the source,
    /// [`InvalidKernel`](crate::Error::InvalidKernel) if the shader binds what volten cannot,
    /// [`UnsafeKernel`](crate::Error::UnsafeKernel) if it needs [`Shader::unchecked`], and
    /// [`Limit`](crate::Error::Limit) if it is too large, as with more than 4 MiB of source.
    #[cfg(feature = "wgsl")]
    #[track_caller]
    pub fn wgsl(source: &str) -> Result<Self> {
        Shader::wgsl(source).compile()
    }

    /// Compiles a complete GLSL compute shader. [`Shader`] does the same with options.
    ///
    /// # Errors
    /// [`Compile`](crate::Error::Compile) for an error in the source,
    /// [`InvalidKernel`](crate::Error::InvalidKernel) if the shader binds what volten cannot,
    /// [`UnsafeKernel`](crate::Error::UnsafeKernel) if it needs [`Shader::unchecked`], and
    /// [`Limit`](crate::Error::Limit) if it is too large, as with more than 4 MiB of source.
    #[cfg(any(feature = "glsl", all(doc, docsrs)))]
    #[cfg_attr(docsrs, doc(cfg(feature = "glsl")))]
    #[track_caller]
    pub fn glsl(source: &str) -> Result<Self> {
        Shader::glsl(source).compile()
    }

    /// Loads a SPIR-V module. [`Shader::spirv`] does the same with options.
    ///
    /// # Errors
    /// [`Damaged`](crate::Error::Damaged) if the words are not SPIR-V,
    /// [`InvalidKernel`](crate::Error::InvalidKernel) if the shader binds what volten cannot,
    /// [`UnsafeKernel`](crate::Error::UnsafeKernel) if it needs [`Shader::unchecked`], and
    /// [`Limit`](crate::Error::Limit) if it is too large, as with more than 32 MiB of SPIR-V.
    ///
    /// # Safety
    /// The words must be a module that is valid for Vulkan 1.2. volten reports much damage, but it
    /// is not a validator, and a driver may do anything with an invalid module.
    #[track_caller]
    pub unsafe fn from_spirv(words: &[u32]) -> Result<Self> {
        // SAFETY: the caller makes the same promise.
        unsafe { Shader::spirv(words) }.compile()
    }
}
