//! Lets each step of a sequence see what the ones before it wrote.
//!
//! GLSL's memory model can only make a buffer coherent for the whole device, which bypasses the core's own
//! cache. Vulkan's can keep that to the workgroup.

use rspirv::dr::Operand;
use rspirv::spirv::{
    Capability, Decoration, MemoryAccess, MemoryModel, MemorySemantics, Op, Scope, StorageClass,
    Word,
};

use crate::spirv::{Editor, InstructionExt};

/// Takes back what the declarations of `buffers` say of their use, which held for one dispatch alone.
pub(super) fn forget_promises(editor: &mut Editor, buffers: &[Word]) {
    use Decoration::{Coherent, NonReadable, NonWritable, Restrict, Volatile};
    let promises = [Coherent, NonReadable, NonWritable, Restrict, Volatile].map(Operand::from);
    let globals = editor.module.types_global_values.iter();
    let structs = globals.filter(|it| it.op() == Op::TypeStruct).map(InstructionExt::id);
    for id in structs.chain(buffers.iter().copied()).collect::<Vec<_>>() {
        editor.notes_mut(id).retain(|note| !note.operands.iter().any(|it| promises.contains(it)));
    }
}

/// Changes the module to Vulkan's memory model, with each barrier ordering all accesses of the workgroup.
pub(super) fn order_by_barriers(editor: &mut Editor) {
    editor.enable(Capability::VulkanMemoryModel);
    if let Some(model) = &mut editor.module.memory_model {
        model.operands[1] = MemoryModel::Vulkan.into();
    }
    editor.rewrite(|code, mut inst| {
        let is_shared = matches!(
            code.class_of(inst.word(0)),
            Some(StorageClass::Workgroup | StorageClass::PhysicalStorageBuffer)
        );
        if is_shared && matches!(inst.op(), Op::Load | Op::Store) {
            let at = 1 + usize::from(inst.op() == Op::Store);
            match inst.operands.get_mut(at) {
                Some(Operand::MemoryAccess(access)) => *access |= MemoryAccess::NON_PRIVATE_POINTER,
                _ => inst.operands.push(MemoryAccess::NON_PRIVATE_POINTER.into()),
            }
        }
        let is_barrier = matches!(inst.op(), Op::ControlBarrier | Op::MemoryBarrier);
        for operand in &mut inst.operands {
            match operand {
                Operand::IdScope(id) if code.value(*id) != Some(Scope::Subgroup as u64) => {
                    *id = code.uint(Scope::Workgroup as u32);
                }
                Operand::IdMemorySemantics(id) if is_barrier => {
                    use MemorySemantics as M;
                    let order = M::ACQUIRE_RELEASE | M::MAKE_AVAILABLE | M::MAKE_VISIBLE;
                    let asked = M::from_bits_truncate(code.value(*id).unwrap_or(0) as u32);
                    *id =
                        code.uint((order | M::WORKGROUP_MEMORY | asked & M::UNIFORM_MEMORY).bits());
                }
                _ => {}
            }
        }
        code.push(inst);
    });
}
