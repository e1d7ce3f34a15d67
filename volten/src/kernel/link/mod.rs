//! Linking kernels, through a cache that the whole process shares.
//!
//! The cache goes by contents. So every job and every shape gets the same kernel, and with it the
//! same pipelines, also where a plan's builder compiles its kernels anew each time.

use std::num::NonZero;
use std::sync::{Arc, LazyLock};

use lru::LruCache;
use parking_lot::Mutex;
use volten_compiler::{Digest, Function, Hook, Node, Template, Wire, digest};

use super::Kernel;
use crate::error::{Error, Result};

/// How many linked kernels are kept.
pub(crate) const KEPT: NonZero<usize> = NonZero::new(256).expect("it is not zero");

static LINKED: LazyLock<Mutex<LruCache<Recipe, Kernel>>> =
    LazyLock::new(|| Mutex::new(LruCache::new(KEPT)));

/// All that goes into a linked kernel.
#[derive(PartialEq, Eq, Hash)]
struct Recipe {
    template: Option<(Digest, Vec<(Hook, usize)>)>,
    nodes: Vec<(Digest, Vec<Wire>)>,
}

/// Links the functions of value kernels into the hooks of a kernel, each filled by the node of that
/// index, or else into a map. The contract is that of [`volten_compiler::link()`].
pub(crate) fn link(
    template: Option<(&Kernel, &[(Hook, usize)])>,
    nodes: &[(&Kernel, &[Wire])],
) -> Result<Kernel> {
    let recipe = Recipe {
        template: template.map(|(kernel, hooks)| (kernel.digest(), hooks.to_vec())),
        nodes: nodes.iter().map(|(kernel, wires)| (kernel.digest(), wires.to_vec())).collect(),
    };
    if let Some(kernel) = LINKED.lock().get(&recipe) {
        return Ok(kernel.clone());
    }
    let nodes = nodes.iter().map(|(kernel, wires)| Ok(Node::new(kernel.function()?, wires)));
    let template =
        template.map_or(Template::Map, |(kernel, hooks)| Template::Kernel(kernel.program(), hooks));
    let program = volten_compiler::link(template, &nodes.collect::<Result<Vec<_>>>()?);
    let kernel = Kernel::new(program.map_err(Error::from_compiler)?);
    // Another thread may have been first.
    Ok(LINKED.lock().get_or_insert(recipe, || kernel).clone())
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
