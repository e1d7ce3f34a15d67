//! Linking kernels, through a cache that the whole process shares.
//!
//! The cache is keyed by contents. So every job and every shape gets the same kernel, and with it
//! the same pipelines, also where a plan's builder compiles its kernels anew each time.

use std::num::NonZero;
use std::sync::{Arc, LazyLock};

use lru::LruCache;
use parking_lot::Mutex;
use volten_compiler::interface::{Access, Role};
use volten_compiler::sequence::{self, Part};
use volten_compiler::{Digest, Function, Hook, Node, Program, Template, Wire, digest};

use super::Kernel;
use crate::error::{Error, Result};

/// How many linked kernels are kept.
pub(crate) const KEPT: NonZero<usize> = NonZero::new(256).expect("it is not zero");

static LINKED: LazyLock<Mutex<LruCache<Recipe, Kernel>>> =
    LazyLock::new(|| Mutex::new(LruCache::new(KEPT)));

/// All that goes into a linked kernel.
#[derive(PartialEq, Eq, Hash)]
enum Recipe {
    Fused { template: Option<(Digest, Vec<(Hook, Wire)>)>, nodes: Vec<(Digest, Vec<Wire>)> },
    Sequence { parts: Vec<(Digest, u64)>, invocations: u32 },
}

impl Recipe {
    fn kernel(self, link: &dyn Fn() -> Result<Program>) -> Result<Kernel> {
        if let Some(kernel) = LINKED.lock().get(&self) {
            return Ok(kernel.clone());
        }
        let program = link()?;
        let hooks = self.store_hook(&program).into_iter().collect();
        let kernel = Kernel::with_settings(program, true, hooks);
        // Another thread may have been first.
        Ok(LINKED.lock().get_or_insert(self, || kernel).clone())
    }

    /// Nodes in a store hook store each of their results once too, so further ones can follow them.
    fn store_hook(&self, linked: &Program) -> Option<Hook> {
        let Self::Fused { template: Some((_, hooks)), .. } = self else { return None };
        let mut written = linked.interface().buffers.iter().filter(|it| it.access == Access::Write);
        match (&hooks[..], written.next()?, written.next()) {
            ([(_, Wire::Stored)], only, None) if only.role == Role::Result => {
                Hook::store(linked, &only.names[0]).ok()
            }
            _ => None,
        }
    }
}

/// Links the functions of value kernels into the hooks of a kernel, each filled from its
/// wire, or else into a map. The contract is that of [`volten_compiler::link()`].
pub(crate) fn link(
    template: Option<(&Kernel, &[(Hook, Wire)])>,
    nodes: &[(&Kernel, &[Wire])],
) -> Result<Kernel> {
    let recipe = Recipe::Fused {
        template: template.map(|(kernel, hooks)| (kernel.digest(), hooks.to_vec())),
        nodes: nodes.iter().map(|(kernel, wires)| (kernel.digest(), wires.to_vec())).collect(),
    };
    recipe.kernel(&|| {
        let nodes = nodes.iter().map(|(kernel, wires)| Ok(Node::new(kernel.function()?, wires)));
        let template = template
            .map_or(Template::Map, |(kernel, hooks)| Template::Kernel(kernel.program(), hooks));
        volten_compiler::link(template, &nodes.collect::<Result<Vec<_>>>()?)
            .map_err(Error::from_compiler)
    })
}

/// Links kernels, each with its redirected members, as [`sequence::link`] does.
pub(crate) fn link_sequence(parts: &[(&Kernel, u64)], invocations: u32) -> Result<Kernel> {
    let digests = parts.iter().map(|&(kernel, redirected)| (kernel.digest(), redirected)).collect();
    Recipe::Sequence { parts: digests, invocations }.kernel(&|| {
        let parts =
            parts.iter().map(|&(kernel, redirected)| Part::new(kernel.program(), redirected));
        sequence::link(&Vec::from_iter(parts), invocations).map_err(Error::from_compiler)
    })
}

impl Kernel {
    /// Whether it can be a node. A map is checked as a whole, so all its nodes must allow that.
    pub(crate) fn can_be_linked(&self) -> bool {
        self.program().has_function() && self.probes().checks
    }

    pub(crate) fn function(&self) -> Result<&Arc<Function>> {
        if let Some(function) = self.0.function.get() {
            return Ok(function);
        }
        let function = Function::of(self.program()).map_err(Error::from_compiler)?;
        Ok(self.0.function.get_or_init(|| function.into()))
    }

    pub(crate) fn digest(&self) -> Digest {
        *self.0.digest.get_or_init(|| digest([self.to_bytes()]))
    }
}

#[cfg(all(test, feature = "wgsl", feature = "glsl", feature = "derive", feature = "half-2"))]
mod tests;
