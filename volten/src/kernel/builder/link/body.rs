//! A body: the code for one thread, and the variables through which it meets the entry point.
//!
//! A value kernel that can be fused keeps its body findable in its SPIR-V, by debug names. These
//! are part of saved kernels, so a change to what they mean must change [`STEP`].

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, ExecutionMode, MemoryModel, Op, StorageClass, Word};

use super::import::Stage;
use crate::Result;
use crate::kernel::Program;
use crate::kernel::interface::{Interface, Role, Source};
use crate::kernel::spirv::marks::Mark;
use crate::kernel::spirv::{self, Editor, InstructionExt, instruction};

/// The name of the body's function.
const STEP: &str = "volten.step";

/// The most numbers in the arrays of a body that can be fused. The stages of a fusion must share a
/// thread's local memory.
const MAX_FUSED_NUMBERS: usize = 256;

/// The most bytes in a value that is copied whole. It keeps the generated code within what SPIR-V
/// allows.
pub(in super::super) const MAX_VALUE_BYTES: u32 = 8192;

/// What a variable of a body stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
// Only source can ask for what short kernels and images have.
#[cfg_attr(not(any(feature = "wgsl", feature = "glsl")), allow(dead_code))]
pub(in super::super) enum Port {
    /// The buffer of this index if the variable is a binding, or else the thread's element of it.
    Buffer(usize),
    /// The scalar of this index.
    Argument(usize),
    /// The shape of the buffer of this index.
    Shape(usize),
    /// The image of this index if the variable is a binding, or else the thread's pixel of it.
    Image(usize),
    ImageShape(usize),
    Sampler(usize),
    Threads,
    Gid,
    Lid,
    Wid,
    Nwg,
    InRange,
}

impl Port {
    fn label(self) -> Option<String> {
        Some(match self {
            Self::Buffer(index) => format!("volten.element.{index}"),
            Self::Argument(index) => format!("volten.argument.{index}"),
            Self::Shape(index) => format!("volten.shape.{index}"),
            Self::Threads => "volten.threads".to_owned(),
            Self::Gid => "volten.gid".to_owned(),
            // A kernel that has any other is never fused.
            _ => return None,
        })
    }

    fn from_label(label: &str) -> Option<Self> {
        let index = label.rsplit('.').next()?.parse().unwrap_or(0);
        [Self::Buffer(index), Self::Argument(index), Self::Shape(index), Self::Threads, Self::Gid]
            .into_iter()
            .find(|port| port.label().as_deref() == Some(label))
    }
}

/// A module whose entry point runs one thread, and which holds nothing else.
#[derive(Debug)]
pub(in super::super) struct Body {
    pub editor: Editor,
    /// The variables that the code uses. Several may stand for one port.
    pub ports: Vec<(Word, Port)>,
}

impl Body {
    /// `ports` may list variables that the entry point does not reach.
    pub(in super::super) fn new(mut editor: Editor, mut ports: Vec<(Word, Port)>) -> Self {
        editor.prune();
        ports.retain(|&(variable, _)| editor.def(variable).op() == Op::Variable);
        Self { editor, ports }
    }

    /// Whether [`Body::recover`] will find a body.
    pub(in super::super) fn is_in(program: &Program) -> bool {
        let name = [STEP.as_bytes(), &[0]].concat();
        let name: Vec<_> =
            name.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        program.spirv.windows(name.len()).any(|words| words[0] == name[0] && words == name)
    }

    /// The body of a value kernel.
    pub(in super::super) fn recover(program: &Program) -> Result<Self> {
        let mut editor = Editor::new(spirv::parse(&program.spirv)?, &program.name);
        let mut functions = editor.module.functions.iter().filter_map(|f| f.def_id());
        let step = functions.find(|&function| editor.name(function) == Some(STEP));
        let step = step.ok_or_else(|| editor.invalid("it is no value kernel that can be fused"))?;
        editor.module.execution_modes.clear();
        for entry in &mut editor.module.entry_points {
            entry.operands[1] = Operand::IdRef(step);
        }

        let labelled = |id| Some((id, Port::from_label(editor.name(id)?)?));
        let whole = |id| {
            let index = editor.decoration(id, Decoration::Binding)? as usize;
            (program.interface.buffers.get(index)?.role == Role::Whole)
                .then_some((id, Port::Buffer(index)))
        };
        let private = editor.variables(StorageClass::Private).into_iter().filter_map(labelled);
        let bound = editor.variables(StorageClass::StorageBuffer).into_iter().filter_map(whole);
        let ports: Vec<_> = private.chain(bound).collect();
        if !fits(&editor, &ports, &program.interface) {
            return Err(editor.invalid("its code does not match its interface"));
        }
        // With its labels, a fused kernel would pass for its first stage. These marks take their
        // place, so that what it logs and reports has the stage's own names.
        for &(id, _) in &ports {
            let name = editor.known_name(&program.interface, id).map(str::to_owned);
            editor.notes_mut(id).retain(|note| note.op() != Op::Name);
            name.inspect(|name| editor.mark(id, Mark::KnownAs(name)));
        }
        let functions = editor.module.functions.iter().filter_map(|function| function.def_id());
        for id in functions.filter(|&id| editor.mark_of(id).is_none()).collect::<Vec<_>>() {
            editor.mark(id, Mark::Stage(&program.name));
        }
        Ok(Self::new(editor, ports))
    }

    /// Names the copy of this body in `editor` so that it can be recovered, if it can be fused.
    pub(super) fn label(&self, editor: &mut Editor, stage: &Stage<'_>) {
        let model =
            self.editor.module.memory_model.as_ref().and_then(|model| model.operands.get(1));
        if model != Some(&MemoryModel::GLSL450.into())
            || self.modes().next().is_some()
            || self.array_numbers() > MAX_FUSED_NUMBERS
        {
            return;
        }
        let ports = stage.ports.iter().filter_map(|&(id, port)| Some((id, port.label()?)));
        for (id, label) in ports.chain([(stage.step, STEP.to_owned())]) {
            let notes = editor.notes_mut(id);
            notes.retain(|note| note.op() != Op::Name);
            notes.push(instruction(Op::Name, [Operand::IdRef(id), label.into()]));
        }
    }

    /// The execution modes other than the workgroup size.
    pub(super) fn modes(&self) -> impl Iterator<Item = &Instruction> {
        self.editor.module.execution_modes.iter().filter(|mode| {
            mode.op() == Op::ExecutionMode
                && !mode.operands.contains(&ExecutionMode::LocalSize.into())
        })
    }

    /// Whether a thread waits for others or trades values with them, so that none may leave early.
    pub(in super::super) fn is_collective(&self) -> bool {
        self.editor.code().any(|inst| {
            let families = ["ControlBarrier", "Group", "Subgroup", "Cooperative"];
            families.iter().any(|family| inst.class.opname.starts_with(family))
        })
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
    pub(super) fn work(&self) -> Option<usize> {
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

/// Whether linking can connect `ports` to `interface`, which may both have come as bytes.
fn fits(editor: &Editor, ports: &[(Word, Port)], interface: &Interface) -> bool {
    let arguments = interface.members().filter(|member| member.source == Source::Argument).count();
    let is_known = |&(variable, port): &(Word, Port)| {
        let is_bound = editor.class_of(variable) == Some(StorageClass::StorageBuffer);
        let exists = match port {
            Port::Buffer(index) => {
                interface.buffers.get(index).is_some_and(|it| is_bound == (it.role == Role::Whole))
            }
            Port::Shape(index) => index < interface.buffers.len(),
            Port::Argument(index) => index < arguments,
            _ => true,
        };
        exists
            && (is_bound
                || count_numbers(editor, editor.pointee(variable)) <= MAX_VALUE_BYTES as usize)
    };
    let mut elements = interface.buffers.iter().filter(|buffer| buffer.role != Role::Whole);
    ports.iter().all(is_known)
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
