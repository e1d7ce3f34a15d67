//! Kernels: source → SPIR-V → interface. Nothing here knows a device.

pub(crate) mod builder;
pub(crate) mod compile;
#[cfg(feature = "fuzzing")]
pub(crate) mod fuzz;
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
use interface::{Interface, Probes};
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
    probes: Probes,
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
        Self::with_checks(program, true)
    }

    /// Loads one of volten's own kernels, which checked mode leaves alone: they count on what a
    /// read past the end gives.
    ///
    /// # Safety
    /// As for [`Self::from_bytes`].
    pub(crate) unsafe fn built_in(bytes: &[u8]) -> crate::Result<Self> {
        Ok(Self::with_checks(saved::decode(bytes)?, false))
    }

    fn with_checks(program: Program, checks: bool) -> Self {
        let params = Params::new(&program.interface);
        let probes = Probes { logs: spirv::marks::has_logs(&program.spirv), checks };
        Self(Arc::new(Shared { identity: Identity::new(), program, params, probes }))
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

    #[inline]
    pub(crate) fn probes(&self) -> Probes {
        self.0.probes
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kernel").field("name", &self.name()).finish_non_exhaustive()
    }
}
