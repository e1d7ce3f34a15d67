//! Kernels: the compiler's programs, with what calls and devices need to find them quickly.

#[cfg(any(feature = "wgsl", feature = "glsl"))]
mod builder;
#[cfg(feature = "serde-1")]
mod carrier;
#[cfg(feature = "fuzzing")]
pub(crate) mod fuzz;
mod identity;
pub(crate) mod link;
pub(crate) mod own;
mod params;
mod saved;
mod shader;
mod unnamed;

use std::fmt;
use std::sync::{Arc, OnceLock};

#[cfg(any(feature = "wgsl", feature = "glsl"))]
pub use builder::KernelBuilder;
#[cfg(feature = "serde-1")]
pub use carrier::SavedKernel;
use identity::Identity;
pub(crate) use identity::KernelId;
pub(crate) use params::{Extent, Param, Params, Target, name_key};
pub use shader::{Shader, ShaderConstant, ShaderDefine};
use volten_compiler::interface::{Interface, Probes};
use volten_compiler::sequence::Traits;
use volten_compiler::{Coverage, Digest, Function, Hook, Program};

use crate::error::{Error, Result, here};

/// A compiled compute shader. It is immutable, cheap to clone and tied to no device.
#[derive(Clone)]
pub struct Kernel(Arc<Shared>);

struct Shared {
    identity: Identity,
    program: Program,
    params: Params,
    probes: Probes,
    hooks: Vec<Hook>,
    /// What linking needs, made when it first does.
    digest: OnceLock<Digest>,
    function: OnceLock<Arc<Function>>,
    straight_len: OnceLock<Option<u64>>,
    overwritten: OnceLock<u64>,
    traits: OnceLock<Option<Traits>>,
    samplers_of_images: OnceLock<Vec<u64>>,
}

impl Kernel {
    pub(crate) fn new(program: Program) -> Self {
        Self::with_settings(program, true, Vec::new())
    }

    pub(crate) fn with_settings(program: Program, checks: bool, hooks: Vec<Hook>) -> Self {
        let (params, probes) =
            (Params::new(program.interface()), program.probes().and(Probes::new(true, checks)));
        let (identity, digest, function) = (Identity::new(), OnceLock::new(), OnceLock::new());
        Self(Arc::new(Shared {
            identity,
            program,
            params,
            probes,
            hooks,
            digest,
            function,
            straight_len: OnceLock::new(),
            overwritten: OnceLock::new(),
            traits: OnceLock::new(),
            samplers_of_images: OnceLock::new(),
        }))
    }

    /// As [`Program::straight_len`].
    pub(crate) fn straight_len(&self) -> Option<u64> {
        *self.0.straight_len.get_or_init(|| self.program().straight_len())
    }

    /// As [`Program::overwritten_buffers`].
    pub(crate) fn overwritten_buffers(&self) -> u64 {
        *self.0.overwritten.get_or_init(|| self.program().overwritten_buffers())
    }

    /// Whether the code may sample this image with this sampler.
    pub(crate) fn combines(&self, image: usize, sampler: usize) -> bool {
        let sets = self.0.samplers_of_images.get_or_init(|| self.program().samplers_of_images());
        sets[image] >> sampler & 1 == 1
    }

    /// As [`Traits::of`].
    pub(crate) fn traits(&self) -> Option<Traits> {
        *self.0.traits.get_or_init(|| Traits::of(self.program()))
    }

    /// The name that errors and debugging tools show.
    pub fn name(&self) -> &str {
        self.0.program.name()
    }

    /// The same kernel under another name, for the instances that `algo` precompiles.
    #[doc(hidden)]
    #[must_use]
    pub fn renamed(&self, name: &str) -> Self {
        Self::with_settings(
            self.program().renamed(name),
            self.0.probes.checks,
            self.0.hooks.clone(),
        )
    }

    /// The same kernel, which [checked mode](crate::GpuBuilder::checked) leaves alone. It is for
    /// code that relies on a read past the end being zero, and on such a write being dropped.
    ///
    /// [`to_bytes`](Self::to_bytes) does not save this setting.
    #[must_use]
    pub fn allow_out_of_range(&self) -> Self {
        Self::with_settings(self.program().clone(), false, self.0.hooks.clone())
    }

    /// The same kernel, in which a [`Plan`](crate::Plan) may compute the elements of `buffer` as they are
    /// loaded, if a short value kernel makes them and nothing else needs them. They then never reach
    /// memory. Results are the same, and it is faster if each element is loaded about once.
    ///
    /// [`to_bytes`](Self::to_bytes) does not save this setting.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidKernel`] unless `buffer` names an array of numbers or vectors that the code
    /// only loads from.
    #[track_caller]
    pub fn with_load_hook(&self, buffer: &str) -> Result<Self> {
        // SAFETY: this coverage promises nothing.
        unsafe { self.with_covering_hook(buffer, Coverage::Any) }
    }

    /// As [`Self::with_load_hook`], for `algo`.
    ///
    /// # Safety
    ///
    /// The kernel must load as `coverage` says. Otherwise a plan leaves results unwritten.
    #[doc(hidden)]
    #[track_caller]
    pub unsafe fn with_covering_hook(&self, buffer: &str, coverage: Coverage) -> Result<Self> {
        here(|| self.with_hook(Hook::load(self.program(), buffer, coverage)))
    }

    /// Lets a map of what it stores to `buffer` run in place of those stores. Not part of the API.
    ///
    /// # Safety
    ///
    /// Every call must store each element of that buffer exactly once.
    ///
    /// # Errors
    ///
    /// If the code does anything but store to the buffer, or the buffer holds anything but numbers
    /// or vectors.
    #[doc(hidden)]
    #[track_caller]
    pub unsafe fn with_store_hook(&self, buffer: &str) -> Result<Self> {
        here(|| self.with_hook(Hook::store(self.program(), buffer)))
    }

    fn with_hook(&self, hook: Result<Hook, volten_compiler::Error>) -> Result<Self> {
        let hook = hook.map_err(Error::from_compiler)?;
        let others = self.0.hooks.iter().copied().filter(|it| it.buffer() != hook.buffer());
        let hooks = others.chain([hook]).collect();
        Ok(Self::with_settings(self.program().clone(), self.0.probes.checks, hooks))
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
        self.0.program.interface()
    }

    #[inline]
    pub(crate) fn params(&self) -> &Params {
        &self.0.params
    }

    #[inline]
    pub(crate) fn probes(&self) -> Probes {
        self.0.probes
    }

    #[inline]
    pub(crate) fn load_hooks(&self) -> impl Iterator<Item = Hook> {
        self.0.hooks.iter().copied().filter(|hook| !hook.is_store())
    }

    pub(crate) fn store_hook(&self) -> Option<Hook> {
        self.0.hooks.iter().copied().find(|hook| hook.is_store())
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kernel").field("name", &self.name()).finish_non_exhaustive()
    }
}
