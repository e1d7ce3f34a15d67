//! Complete shaders.

use super::compile::{Language, to_spirv};
use super::{Kernel, spirv};
use crate::Result;

impl Kernel {
    /// Compiles a complete WGSL shader.
    ///
    /// # Errors
    /// If the source does not compile.
    #[cfg(feature = "wgsl")]
    pub fn wgsl(source: &str) -> Result<Self> {
        Self::prepare(&to_spirv(Language::Wgsl, "kernel", source)?)
    }

    /// Compiles a complete GLSL shader.
    ///
    /// # Errors
    /// If the source does not compile.
    #[cfg(feature = "glsl")]
    pub fn glsl(source: &str) -> Result<Self> {
        Self::prepare(&to_spirv(Language::Glsl, "kernel", source)?)
    }

    /// Loads a SPIR-V module.
    ///
    /// # Errors
    /// If the words are not a compute shader.
    ///
    /// # Safety
    /// The module must be valid for Vulkan 1.2.
    pub unsafe fn from_spirv(words: &[u32]) -> Result<Self> {
        Self::prepare(words)
    }

    fn prepare(words: &[u32]) -> Result<Self> {
        let options = spirv::Options { name: "kernel", ..Default::default() };
        spirv::prepare(spirv::parse(words)?, &options).map(Self::new)
    }
}
