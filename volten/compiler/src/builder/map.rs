//! From one thread's code, in any language, to a kernel.

use rspirv::spirv::{StorageClass, Word};

use super::declaration::Declaration;
use crate::error::Result;
use crate::link::{Function, Node, Signature, Template, link};
use crate::program::{Port, Program};
use crate::spirv::Editor;

impl Declaration {
    /// The function in `editor`. One that `is_short` runs in the workgroups that are declared.
    pub(super) fn function(
        &self,
        editor: Editor,
        ports: Vec<(Word, Port)>,
        is_short: bool,
    ) -> Result<Function> {
        let (buffers, threads) = (self.storage(), self.threads()?);
        let (images, samplers) = (self.image_slots(), self.sampler_slots());
        let workgroup_size = self.workgroup_size();
        let is_movable = !is_short
            && (!images.is_empty() || samplers.is_empty() && workgroup_size[1..] == [1, 1]);
        let arguments = self.scalars().map(|it| (it.name.clone(), it.data.ty.clone())).collect();
        let signature =
            Signature { buffers, images, samplers, arguments, threads, workgroup_size, is_movable };
        Ok(Function::new(editor, ports, signature))
    }

    /// The kernel of a Rust function, which is a short kernel if it uses its workgroup.
    #[cfg(feature = "rust")]
    pub(crate) fn link_rust(
        &self,
        mut editor: Editor,
        ports: Vec<(Word, Port)>,
    ) -> Result<Program> {
        editor.prune();
        crate::spirv::tables::share(&mut editor, &ports.iter().map(|it| it.0).collect::<Vec<_>>());
        let is_short = workgroup_use(&editor, &ports).is_some()
            || ports.iter().any(|(_, port)| matches!(port, Port::Lid | Port::InRange));
        map(&self.function(editor, ports, is_short)?)
    }
}

/// The kernel that runs `function` once for each thread.
pub(super) fn map(function: &Function) -> Result<Program> {
    link(Template::Map, &[Node::new(function, &function.own_wires())])
}

/// What pruned code does that only threads in a workgroup can.
pub(super) fn workgroup_use(editor: &Editor, ports: &[(Word, Port)]) -> Option<&'static str> {
    let has = |class| !editor.variables(class).is_empty();
    if editor.is_collective() {
        Some("barriers or subgroup operations")
    } else if has(StorageClass::Workgroup) {
        Some("shared memory")
    } else {
        let has_place = ports.iter().any(|(_, port)| matches!(port, Port::Wid | Port::Nwg));
        (has_place || has(StorageClass::Input)).then_some("the built-ins of a workgroup")
    }
}
