//! Hooks: the loads or stores of a kernel that a function can replace.

use rspirv::dr::Instruction;
use rspirv::spirv::{Decoration, Op, Word};

use crate::error::{Error, Result};
use crate::interface::{Access, Role, Source};
use crate::program::Program;
use crate::spirv::{self, Editor, InstructionExt, is_access_chain};
use crate::types::Type;

/// The loads from one of a kernel's buffers, or the stores to it, which a function of the element's index
/// can replace.
///
/// Its type is a number of some size, whose bits the kernel may move as any type, alone or in vectors.
/// Past the function's last thread it reads zeros and drops stores, as it would past the end of a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Hook {
    buffer: usize,
    /// The size of its number.
    bytes: u32,
    coverage: Coverage,
    is_store: bool,
}

/// Which elements of a hooked buffer a dispatch loads, if its caller passes all its scalars by value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Coverage {
    /// Any of them, so the functions in its hook can only return values.
    Any,
    /// Each at least once, so they may store too.
    All,
    /// Each exactly once, so they may also change elements in place.
    Once,
}

impl Hook {
    /// The hook at the buffer of this name.
    ///
    /// # Errors
    ///
    /// If it is not an array of numbers or of vectors that the code only loads from.
    pub fn load(program: &Program, name: &str, coverage: Coverage) -> Result<Self> {
        Self::new(program, name, coverage, false)
    }

    /// The hook at the buffer of this name, each of whose elements a dispatch stores exactly once.
    ///
    /// # Errors
    ///
    /// If it is not an array of numbers or of vectors that the code only stores to, an element at a time.
    pub fn store(program: &Program, name: &str) -> Result<Self> {
        Self::new(program, name, Coverage::Once, true)
    }

    fn new(program: &Program, name: &str, coverage: Coverage, is_store: bool) -> Result<Self> {
        let invalid = |reason| Error::InvalidKernel {
            kernel: program.name.clone(),
            reason: format!("no function can stand in for `{name}`: {reason}"),
        };
        let interface = &program.interface;
        let buffer = interface.buffers.iter().position(|it| it.names.iter().any(|own| own == name));
        let buffer = buffer.ok_or_else(|| invalid("the kernel has no buffer of that name"))?;
        let storage = &interface.buffers[buffer];
        let has_shape = interface.members().any(|member| member.source == Source::Shape(buffer));
        let is_read = (storage.access, storage.role) == (Access::Read, Role::Whole);
        if !(is_store || is_read) || has_shape {
            return Err(invalid(
                "the kernel must read it by index, and not write it or use its shape",
            ));
        }
        let element = storage.ty.open_array().map(|(element, _)| element);
        let Some(&(Type::Scalar(scalar) | Type::Vector { scalar, .. })) = element else {
            return Err(invalid("it must be an array of numbers or vectors"));
        };
        let hook = Self { buffer, bytes: scalar.size(), coverage, is_store };
        let editor = Editor::new(spirv::parse(&program.spirv)?, &program.name);
        hook.views(&editor).map(|_| hook).map_err(invalid)
    }

    /// The index of its buffer.
    pub fn buffer(self) -> usize {
        self.buffer
    }

    /// What its kernel's author has said of the loads.
    pub fn coverage(self) -> Coverage {
        self.coverage
    }

    /// Whether it stands for stores, and not for loads.
    pub fn is_store(self) -> bool {
        self.is_store
    }

    /// Whether it can stand for a function's buffer of this type.
    pub fn accepts(self, result: &Type) -> bool {
        matches!(result.open_array(), Some((Type::Scalar(scalar), stride))
            if scalar.size() == self.bytes && stride == self.bytes)
    }

    /// How many of its numbers a `ty` has, and their type. It is one, a vector, or a struct of vectors in a row.
    pub(super) fn lanes(self, editor: &Editor, ty: Word) -> Option<(u32, Word)> {
        let of = |ty| {
            let fits =
                editor.def(ty).op() != Op::TypeMatrix && editor.width(ty) == Some(8 * self.bytes);
            fits.then(|| (editor.len(ty).unwrap_or(1) as u32, editor.scalar_type(ty)))
        };
        if editor.def(ty).op() != Op::TypeStruct {
            return of(ty);
        }
        let (first @ (lanes @ 1..=4, number), len) =
            (of(editor.parts(ty).next()?)?, editor.len(ty)? as u32)
        else {
            return None;
        };
        let is_in_row = |(index, part)| {
            of(part) == Some(first)
                && editor.member_decoration(ty, index, Decoration::Offset)
                    == Some(index * lanes * self.bytes)
        };
        (0..).zip(editor.parts(ty)).all(is_in_row).then_some((lanes * len, number))
    }

    /// The variables of its buffer in the kernel's code, each with the type of its elements.
    pub(super) fn views(self, editor: &Editor) -> Result<Vec<(Word, Word)>, &'static str> {
        if !self.is_store && !editor.has_plain_memory_model() {
            return Err("the kernel has the Vulkan memory model");
        }
        let view = |variable| {
            let block = editor.pointee(variable);
            let array = editor.def(block).word(0);
            let element = editor.def(array).word(0);
            let is_packed = editor.def(array).op() == Op::TypeRuntimeArray
                && editor.member_decoration(block, 0, Decoration::Offset) == Some(0)
                && self.lanes(editor, element).is_some_and(|(lanes, _)| {
                    editor.decoration(array, Decoration::ArrayStride)
                        == lanes.checked_mul(self.bytes)
                });
            is_packed.then_some((variable, element))
        };
        let views: Option<Vec<_>> =
            editor.variables_at(self.buffer as u32).into_iter().map(view).collect();
        let views =
            views.ok_or("each view of it must hold packed numbers of one size, and no header")?;

        let is_hooked = |id| views.iter().any(|&(variable, _)| editor.path(id).root == variable);
        let is_plain = |inst: &Instruction| match inst.op() {
            Op::Store if self.is_store => matches!(editor.path(inst.word(0)).indices[..],
                [_, index] if editor.width(editor.type_of(index)) == Some(32)),
            Op::Load if !self.is_store => match editor.path(inst.word(0)).indices[..] {
                [_, index, ref lane @ ..] => {
                    let root = editor.path(inst.word(0)).root;
                    let is_vector =
                        |it: &(Word, Word)| it.0 == root && editor.def(it.1).op() == Op::TypeVector;
                    editor.width(editor.type_of(index)) == Some(32)
                        && (lane.is_empty() || views.iter().any(is_vector))
                }
                _ => false,
            },
            Op::ArrayLength => !self.is_store,
            op => is_access_chain(op) || op == Op::CopyObject,
        };
        let is_plain = editor.code().filter(|inst| inst.ids().any(is_hooked)).all(is_plain);
        is_plain.then_some(views).ok_or(match self.is_store {
            true => "the kernel must only store to it, by 32-bit indices",
            false => "the kernel must only load from it, by 32-bit indices",
        })
    }
}
