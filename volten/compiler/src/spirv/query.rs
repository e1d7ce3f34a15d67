//! Questions about the types, constants, pointers and functions of a module.

use rspirv::dr::{Block, Instruction, Operand};
use rspirv::spirv::{BuiltIn, Decoration, MemoryModel, Op, StorageClass, Word};

use super::editor::truncate;
use super::instruction::walk;
use super::{Editor, InstructionExt, Walk};

/// A pointer, followed back through access chains and copies.
#[derive(Clone, Debug)]
pub(crate) struct Path {
    /// Where the trail ends: a variable, or a parameter, phi or the like.
    pub root: Word,
    /// The ids of the indices that lead from `root` to the pointer.
    pub indices: Vec<Word>,
}

/// Whether `op` indexes into what its first operand points to.
pub(crate) fn is_access_chain(op: Op) -> bool {
    matches!(op, Op::AccessChain | Op::InBoundsAccessChain)
}

/// Whether a thread waits for others in `inst`, or trades values with them.
#[inline(never)]
pub(crate) fn is_collective(inst: &Instruction) -> bool {
    let families = ["ControlBarrier", "Group", "Subgroup", "Cooperative"];
    families.iter().any(|family| inst.class.opname.starts_with(family))
}

/// The blocks to which `block` branches.
#[inline(never)]
pub(super) fn successors(block: &Block) -> Vec<Word> {
    match block.instructions.last() {
        Some(last) if last.op() == Op::Branch => last.ids().collect(),
        Some(last) if matches!(last.op(), Op::BranchConditional | Op::Switch) => {
            last.ids().skip(1).collect()
        }
        _ => Vec::new(),
    }
}

/// Whether `op` is an atomic. Its first operand is the pointer.
pub(crate) fn is_atomic(op: Op) -> bool {
    (Op::AtomicLoad as u32..=Op::AtomicXor as u32).contains(&(op as u32))
        || matches!(op, Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT)
}

impl Editor {
    /// The type of a value.
    #[inline(never)]
    pub(crate) fn type_of(&self, value: Word) -> Word {
        self.def(value).ty()
    }

    /// The storage class of a value that is a pointer.
    #[inline(never)]
    pub(crate) fn class_of(&self, pointer: Word) -> Option<StorageClass> {
        match self.def(self.type_of(pointer)).operands.first() {
            Some(&Operand::StorageClass(class)) => Some(class),
            _ => None,
        }
    }

    /// The type that a value points to.
    #[inline(never)]
    pub(crate) fn pointee(&self, pointer: Word) -> Word {
        let ty = self.def(self.type_of(pointer));
        if ty.op() == Op::TypePointer { ty.word(1) } else { 0 }
    }

    /// The component type of a vector or matrix type. Any other type is its own.
    pub(crate) fn scalar_type(&self, ty: Word) -> Word {
        match self.def(ty).op() {
            Op::TypeVector | Op::TypeMatrix => self.scalar_type(self.def(ty).word(0)),
            _ => ty,
        }
    }

    /// The bits in a number type, or in each component of a vector or matrix type.
    #[inline(never)]
    pub(crate) fn width(&self, ty: Word) -> Option<u32> {
        let scalar = self.def(self.scalar_type(ty));
        matches!(scalar.op(), Op::TypeInt | Op::TypeFloat).then(|| scalar.word(0))
    }

    pub(crate) fn is_signed(&self, ty: Word) -> bool {
        let scalar = self.def(self.scalar_type(ty));
        scalar.op() == Op::TypeInt && scalar.word(1) == 1
    }

    /// The bits of a scalar constant, extended with zeros. `true` is 1.
    #[inline(never)]
    pub(crate) fn value(&self, constant: Word) -> Option<u64> {
        let def = self.def(constant);
        match (def.op(), def.operands.first()) {
            (Op::Constant, Some(&Operand::LiteralBit64(bits))) => Some(bits),
            (Op::Constant, _) => Some(truncate(def.word(0).into(), self.width(def.ty())?)),
            (Op::ConstantTrue, _) => Some(1),
            (Op::ConstantFalse, _) => Some(0),
            (Op::ConstantNull, _) => {
                matches!(self.def(def.ty()).op(), Op::TypeBool | Op::TypeInt | Op::TypeFloat)
                    .then_some(0)
            }
            _ => None,
        }
    }

    /// The number of elements, columns or members of a type, if the module fixes it.
    pub(crate) fn len(&self, ty: Word) -> Option<u64> {
        let def = self.def(ty);
        match def.op() {
            Op::TypeVector | Op::TypeMatrix => Some(def.word(1).into()),
            Op::TypeArray => self.value(def.word(1)),
            Op::TypeStruct => Some(def.operands.len() as u64),
            _ => None,
        }
    }

    /// The type of the part of `ty` that the value `index` selects.
    pub(crate) fn part(&self, ty: Word, index: Word) -> Word {
        match self.def(ty).op() {
            Op::TypeStruct => {
                self.value(index).map_or(0, |member| self.def(ty).word(member as usize))
            }
            _ => self.parts(ty).next().unwrap_or(0),
        }
    }

    /// The member types of a struct, or the one element type of another composite.
    pub(crate) fn parts(&self, ty: Word) -> impl Iterator<Item = Word> {
        let count = match self.def(ty).op() {
            Op::TypeStruct => usize::MAX,
            Op::TypeVector | Op::TypeMatrix | Op::TypeArray | Op::TypeRuntimeArray => 1,
            Op::TypeCooperativeMatrixKHR => 1,
            _ => 0,
        };
        self.def(ty).ids().take(count)
    }

    /// Whether `test` holds for `ty` or for any type inside it. Pointers are not followed.
    pub(crate) fn contains(&self, ty: Word, test: &dyn Fn(&Instruction) -> bool) -> bool {
        test(self.def(ty)) || self.parts(ty).any(|part| self.contains(part, test))
    }

    /// Follows a pointer back.
    #[inline(never)]
    pub(crate) fn path(&self, pointer: Word) -> Path {
        let (mut root, mut indices) = (pointer, Vec::new());
        loop {
            let def = self.def(root);
            if !is_access_chain(def.op()) && def.op() != Op::CopyObject {
                indices.reverse();
                return Path { root, indices };
            }
            indices.extend((1..def.operands.len()).rev().map(|index| def.word(index)));
            root = def.word(0);
        }
    }

    /// The global variables of one storage class.
    #[inline(never)]
    pub(crate) fn variables(&self, class: StorageClass) -> Vec<Word> {
        let globals = self.module.types_global_values.iter();
        let variables = globals.filter(|inst| inst.op() == Op::Variable).map(InstructionExt::id);
        variables.filter(|&variable| self.class_of(variable) == Some(class)).collect()
    }

    /// The variables at one binding of a prepared module: none if the code never mentions it,
    /// several if it has several views.
    pub(crate) fn variables_at(&self, binding: u32) -> Vec<Word> {
        let mut variables = self.variables(StorageClass::StorageBuffer);
        variables.extend(self.variables(StorageClass::Uniform));
        variables
            .retain(|&variable| self.decoration(variable, Decoration::Binding) == Some(binding));
        variables
    }

    /// The global that is decorated as a built-in.
    #[inline(never)]
    pub(crate) fn built_in(&self, which: BuiltIn) -> Option<Word> {
        let mut globals = self.module.types_global_values.iter().map(InstructionExt::id);
        globals.find(|&id| {
            self.notes_of(id).iter().any(|note| note.operands.get(2) == Some(&which.into()))
        })
    }

    /// Whether any instruction [`is_collective`].
    pub(crate) fn is_collective(&self) -> bool {
        self.code().any(is_collective)
    }

    /// Whether the module has GLSL's memory model, and not Vulkan's.
    pub(crate) fn has_plain_memory_model(&self) -> bool {
        let model = self.module.memory_model.as_ref().and_then(|model| model.operands.get(1));
        model == Some(&MemoryModel::GLSL450.into())
    }

    /// The function of the first entry point.
    pub(crate) fn main(&self) -> Word {
        self.module.entry_points.first().map_or(0, |entry| entry.word(1))
    }

    /// Every instruction of every function.
    #[inline(never)]
    pub(crate) fn code(&self) -> Walk<'_> {
        walk(Vec::new(), &self.module.functions)
    }
}
