//! A function: the code for one thread, with a typed signature.
//!
//! Its code takes and returns values through private variables, its ports, which every front end
//! can express and every driver turns into registers.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, ExecutionMode, Op, StorageClass, Word};

use crate::error::{Error, Result};
use crate::interface::{
    ImageKind, ImageSlot, Interface, Role, SamplerSlot, Shaped, Source, Storage,
};
use crate::program::{Port, Program};
use crate::spirv::marks::Mark;
use crate::spirv::{self, Editor, InstructionExt};
use crate::types::Type;

/// The most numbers in the arrays of a function that can be fused. Fused functions must share a
/// thread's local memory.
const MAX_FUSED_NUMBERS: usize = 256;

/// The most bytes in a value that is copied whole. It keeps the generated code within what SPIR-V
/// allows.
pub(crate) const MAX_VALUE_BYTES: u32 = 8192;

/// What a function takes and returns, or a map of several.
#[derive(Debug)]
pub(crate) struct Signature {
    /// Each is an open array. Its access is the most that the code may have.
    pub buffers: Vec<Storage>,
    pub images: Vec<ImageSlot>,
    pub samplers: Vec<SamplerSlot>,
    /// The name and the type of each scalar.
    pub arguments: Vec<(String, Type)>,
    pub threads: Option<Shaped>,
    pub workgroup_size: [u32; 3],
    /// Whether its threads may be laid in other workgroups.
    pub is_movable: bool,
}

impl Signature {
    pub(super) fn has_images(&self) -> bool {
        !self.images.is_empty() || !self.samplers.is_empty()
    }

    /// Whether its threads are laid in one row, and not in tiles.
    pub(super) fn is_linear(&self) -> bool {
        self.is_movable && !self.has_images()
    }
}

/// The code for one thread with a typed signature, which [`link`](crate::link()) puts in a
/// [`Template`](crate::Template).
#[derive(Debug)]
pub struct Function {
    pub(crate) signature: Signature,
    /// A module whose entry point runs one thread, and which holds nothing else.
    pub(crate) editor: Editor,
    /// The variables that the code uses. Several may stand for one port.
    pub(crate) ports: Vec<(Word, Port)>,
}

impl Function {
    /// `ports` may list variables that the entry point does not reach.
    pub(crate) fn new(
        mut editor: Editor,
        mut ports: Vec<(Word, Port)>,
        signature: Signature,
    ) -> Self {
        editor.prune();
        ports.retain(|&(variable, _)| editor.def(variable).op() == Op::Variable);
        Self { signature, editor, ports }
    }

    /// The function of a value kernel. It takes all that the kernel does, in the same order.
    ///
    /// # Errors
    ///
    /// Unless [`Program::has_function`], or if the program came from bytes whose code is damaged.
    pub fn of(program: &Program) -> Result<Self> {
        let Program { name, interface, .. } = program;
        let invalid =
            |reason: &str| Error::InvalidKernel { kernel: name.clone(), reason: reason.into() };
        let linkage = program.linkage.as_ref();
        let linkage = linkage.ok_or_else(|| invalid("it is no value kernel that can be fused"))?;
        let mut editor = Editor::new(spirv::parse(&program.spirv)?, name);
        editor.module.execution_modes.clear();
        for entry in &mut editor.module.entry_points {
            entry.operands[1] = Operand::IdRef(linkage.step);
        }

        let whole = |id| {
            let index = editor.decoration(id, Decoration::Binding)? as usize;
            (interface.buffers.get(index)?.role == Role::Whole).then_some((id, Port::Buffer(index)))
        };
        let private = editor.variables(StorageClass::Private).into_iter();
        let private = private.filter_map(|id| Some((id, linkage.port(id)?)));
        let bound = editor.variables(StorageClass::StorageBuffer).into_iter().filter_map(whole);
        let handle = |id| {
            let binding = editor.decoration(id, Decoration::Binding)? as usize;
            let index = binding.checked_sub(interface.first_image_binding())?;
            match interface.images.get(index) {
                Some(image) => (image.role == Role::Whole).then_some((id, Port::Image(index))),
                None => Some((id, Port::Sampler(index - interface.images.len()))),
            }
        };
        let handles =
            editor.variables(StorageClass::UniformConstant).into_iter().filter_map(handle);
        let ports: Vec<_> = private.chain(bound).chain(handles).collect();
        if editor.def(linkage.step).op() != Op::Function || !fits(&editor, &ports, interface) {
            return Err(invalid("its code does not match its interface"));
        }

        // What it logs and reports keeps this kernel's names, wherever it is linked.
        for &(id, _) in &ports {
            let name = editor.known_name(program, id).map(str::to_owned);
            editor.notes_mut(id).retain(|note| note.op() != Op::Name);
            name.inspect(|name| editor.mark(id, Mark::KnownAs(name)));
        }
        let functions = editor.module.functions.iter().filter_map(|function| function.def_id());
        for id in functions.filter(|&id| editor.mark_of(id).is_none()).collect::<Vec<_>>() {
            editor.mark(id, Mark::Origin(name));
        }

        let arguments = interface.members().filter(|member| member.source == Source::Argument);
        let signature = Signature {
            buffers: interface.buffers.clone(),
            images: interface.images.clone(),
            samplers: interface.samplers.clone(),
            arguments: arguments.map(|member| (member.name.clone(), member.ty.clone())).collect(),
            threads: interface.threads,
            workgroup_size: interface.workgroup_size,
            is_movable: true,
        };
        Ok(Self::new(editor, ports, signature))
    }

    pub(crate) fn name(&self) -> &str {
        &self.editor.kernel
    }

    /// Whether it can share a kernel with other code.
    pub(super) fn can_be_shared(&self) -> bool {
        self.signature.is_movable
            && self.signature.images.iter().all(is_read_or_returned)
            && self.editor.has_plain_memory_model()
            && self.modes().next().is_none()
            && self.array_numbers() <= MAX_FUSED_NUMBERS
    }

    /// Whether its code means the same under the Vulkan memory model, which forbids these decorations.
    pub(super) fn suits_any_model(&self) -> bool {
        let is_ordering = |it: &Operand| {
            matches!(it, Operand::Decoration(Decoration::Coherent | Decoration::Volatile))
        };
        let globals = self.editor.module.types_global_values.iter();
        let mut notes = globals.flat_map(|it| self.editor.notes_of(it.id()));
        !notes.any(|note| note.operands.iter().any(is_ordering))
    }

    /// The execution modes other than the workgroup size.
    pub(super) fn modes(&self) -> impl Iterator<Item = &Instruction> {
        self.editor.module.execution_modes.iter().filter(|mode| {
            mode.op() == Op::ExecutionMode
                && !mode.operands.contains(&ExecutionMode::LocalSize.into())
        })
    }

    /// Whether a thread waits for others or trades values with them, so that none may leave early.
    pub(crate) fn is_collective(&self) -> bool {
        self.editor.is_collective()
    }

    /// How many numbers its arrays hold.
    fn array_numbers(&self) -> usize {
        let editor = &self.editor;
        let instructions = editor.module.types_global_values.iter().chain(editor.code());
        let is_own = |id| {
            matches!(editor.class_of(id), Some(StorageClass::Private | StorageClass::Function))
        };
        let variables = instructions.filter(|inst| inst.op() == Op::Variable && is_own(inst.id()));
        let types = variables.map(|variable| editor.pointee(variable.id()));
        let arrays = types.filter(|&ty| editor.contains(ty, &|def| def.op() == Op::TypeArray));
        arrays.map(|ty| count_numbers(editor, ty)).fold(0, usize::saturating_add)
    }

    /// About how many operations and array elements it has, or `None` if it has a loop.
    pub fn work(&self) -> Option<usize> {
        let cost = |inst: &Instruction| match inst.op() {
            Op::LoopMerge => None,
            Op::Load | Op::Variable | Op::AccessChain | Op::CompositeExtract => Some(0),
            Op::Function | Op::FunctionParameter | Op::FunctionCall => Some(0),
            _ => Some(usize::from(inst.result_type.is_some())),
        };
        let operations: Option<usize> = self.editor.code().map(cost).sum();
        operations?.checked_add(self.array_numbers())
    }
}

/// A function that writes to an image by itself stays alone.
fn is_read_or_returned(image: &ImageSlot) -> bool {
    match image.role {
        Role::Result => matches!(image.kind, ImageKind::Storage(Some(_))),
        _ => image.kind == ImageKind::Sampled,
    }
}

/// Whether linking can connect `ports` to `interface`, which may both have come as bytes.
fn fits(editor: &Editor, ports: &[(Word, Port)], interface: &Interface) -> bool {
    let arguments = interface.members().filter(|member| member.source == Source::Argument).count();
    let is_pixel = |ty| editor.def(ty).op() == Op::TypeVector && editor.len(ty) == Some(4);
    let is_known = |&(variable, port): &(Word, Port)| {
        let is_bound = editor.class_of(variable) == Some(StorageClass::StorageBuffer);
        let exists = match port {
            Port::Buffer(index) => {
                interface.buffers.get(index).is_some_and(|it| is_bound == (it.role == Role::Whole))
            }
            Port::Shape(index) => index < interface.buffers.len(),
            Port::Argument(index) => index < arguments,
            Port::Image(index) => interface.images.get(index).is_some_and(|it| {
                let is_handle = editor.class_of(variable) == Some(StorageClass::UniformConstant);
                if it.role == Role::Whole {
                    is_handle
                } else {
                    !is_handle && is_pixel(editor.pointee(variable))
                }
            }),
            Port::ImageShape(index) => index < interface.images.len(),
            Port::Sampler(index) => index < interface.samplers.len(),
            _ => true,
        };
        exists
            && (is_bound
                || count_numbers(editor, editor.pointee(variable)) <= MAX_VALUE_BYTES as usize)
    };
    let mut elements = interface.buffers.iter().filter(|buffer| buffer.role != Role::Whole);
    ports.iter().all(is_known)
        && interface.images.iter().all(is_read_or_returned)
        && elements
            .all(|it| it.ty.open_array().is_some_and(|(_, stride)| stride <= MAX_VALUE_BYTES))
        && interface.members().all(|member| member.ty.size() <= MAX_VALUE_BYTES)
}

fn count_numbers(editor: &Editor, ty: Word) -> usize {
    let parts = editor.parts(ty).map(|part| count_numbers(editor, part));
    let in_parts = parts.fold(0, usize::saturating_add);
    match (editor.def(ty).op(), editor.len(ty)) {
        (Op::TypeStruct, _) => in_parts,
        (_, Some(len)) => in_parts.saturating_mul(len as usize),
        (_, None) => 1,
    }
}
