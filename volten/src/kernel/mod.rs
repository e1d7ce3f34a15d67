//! Kernels: source → SPIR-V → interface. Nothing here knows a device.

pub(crate) mod builder;
pub(crate) mod compile;
mod identity;
pub(crate) mod interface;
mod params;
mod saved;
mod shader;
pub(crate) mod spirv;

use std::fmt;
use std::sync::Arc;

#[cfg(any(feature = "wgsl", feature = "glsl"))]
pub use builder::KernelBuilder;
use identity::Identity;
pub(crate) use identity::KernelId;
use interface::Interface;
pub(crate) use params::*;
#[cfg(feature = "serde-1")]
pub use saved::SavedKernel;
pub use shader::{Shader, ShaderConstant, ShaderDefine};

/// A compiled compute shader. It is immutable, cheap to clone and tied to no device.
#[derive(Clone)]
pub struct Kernel(Arc<Shared>);

struct Shared {
    identity: Identity,
    program: Program,
    params: Params,
}

/// All that a kernel is: what [`Kernel::to_bytes`] saves.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Program {
    pub name: String,
    /// One compute entry point named `main`, bound as [`interface`] describes, with no
    /// specialisation constant left. [`spirv::lower`] turns it into what a driver gets.
    pub spirv: Vec<u32>,
    pub interface: Interface,
}

impl Kernel {
    pub(crate) fn new(program: Program) -> Self {
        let params = Params::new(&program.interface);
        Self(Arc::new(Shared { identity: Identity::new(), program, params }))
    }

    /// The name that errors and debugging tools show.
    pub fn name(&self) -> &str {
        &self.0.program.name
    }

    #[inline]
    pub(crate) fn id(&self) -> KernelId {
        self.0.identity.id()
    }

    #[inline]
    pub(crate) fn program(&self) -> &Program {
        &self.0.program
    }

    #[inline]
    pub(crate) fn interface(&self) -> &Interface {
        &self.0.program.interface
    }

    #[inline]
    pub(crate) fn params(&self) -> &Params {
        &self.0.params
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kernel").field("name", &self.name()).finish_non_exhaustive()
    }
}
