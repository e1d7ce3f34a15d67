//! From a declaration and its source to a program.

use std::collections::HashMap;

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{AddressingModel, Decoration, Op, StorageClass, Word};

use super::declaration::Declaration;
use super::map::{map, workgroup_use};
use super::source::{
    self, ATOMIC_SET, BUFFER_SET, Compiled, Content, IMAGE_SET, SAMPLER_SET, Variable,
};
use crate::cache::Cache;
use crate::error::{Error, Result};
use crate::frontend::Language;
use crate::interface::{Access, Role, Storage};
use crate::link::{Function, Signature};
use crate::program::{Port, Program};
use crate::spirv::{Editor, InstructionExt, id_operands, images, tables};
use crate::types::Type;

impl Declaration {
    /// Compiles a short kernel if `text` has a `main`, and otherwise the body of a value kernel.
    ///
    /// # Errors
    ///
    /// If the source is wrong or cannot be hardened, or contradicts what is declared.
    pub fn compile(
        &self,
        language: Language,
        text: &str,
        cache: Option<&dyn Cache>,
    ) -> Result<Program> {
        self.check()?;
        self.threads()?;
        let buffers = self.storage();
        let Compiled { mut editor, is_short, variables } =
            source::compile(self, language, text, cache)?;
        check_addressing(&editor)?;
        editor.prune();
        let mut ports = bindings(&mut editor, &buffers)?;
        ports.extend(handles(&editor, self)?);
        images::bind_parameters(&mut editor)?;
        ports.extend(private_ports(&mut editor, variables));
        tables::share(&mut editor, &ports.iter().map(|&(id, _)| id).collect::<Vec<_>>());

        let function = self.function(editor, ports, is_short)?;
        if !is_short {
            check_value_kernel(&function)?;
        }
        map(&function)
    }
}

/// Refuses device addresses early, since linking cannot follow the types that they bring.
fn check_addressing(editor: &Editor) -> Result<()> {
    match editor.module.memory_model.as_ref().and_then(|model| model.operands.first()) {
        Some(Operand::AddressingModel(AddressingModel::Logical)) => Ok(()),
        _ => Err(Error::UnsafeKernel {
            kernel: editor.kernel.clone(),
            what: "raw device addresses".to_owned(),
        }),
    }
}

/// Finds the variables of the whole buffers, and gives them the host's layout.
fn bindings(editor: &mut Editor, buffers: &[Storage]) -> Result<Vec<(Word, Port)>> {
    use StorageClass::{PushConstant, StorageBuffer, Uniform};
    let classes = [StorageBuffer, Uniform, PushConstant];
    let variables: Vec<_> = classes.into_iter().flat_map(|class| editor.variables(class)).collect();
    let (mut ports, mut placed) = (Vec::new(), Placed::default());
    for variable in variables {
        let set = editor.decoration(variable, Decoration::DescriptorSet);
        let index = editor.decoration(variable, Decoration::Binding).unwrap_or(0) as usize;
        let block = editor.pointee(variable);
        // A name that the user could have chosen would not be in volten's sets as well.
        let is_ours = |buffer: &&Storage| {
            let name = editor.name(variable).or(editor.name(block)).unwrap_or_default();
            matches!(set, Some(BUFFER_SET | ATOMIC_SET))
                && (name.starts_with("volten_") || buffer.names[0] == name)
        };
        let Some(buffer) = buffers.get(index).filter(is_ours) else {
            return Err(bound_by_source(editor, variable, "`input`, `output` or `scalar`"));
        };
        if !placed.lay_out(editor, editor.def(block).word(0), &buffer.ty, (block, 0)) {
            return Err(editor.invalid(format!(
                "`{}` has the shader type of another `input` or `output` but other padding, as \
                 `Vec3` and `Vec3A` do; use one of the two types",
                buffer.names[0]
            )));
        }
        ports.push((variable, Port::Buffer(index)));
    }
    Ok(ports)
}

/// Finds the variables of the images and samplers.
fn handles(editor: &Editor, declaration: &Declaration) -> Result<Vec<(Word, Port)>> {
    let port = |variable| {
        let index = editor.decoration(variable, Decoration::Binding)? as usize;
        let (declared, port) = match editor.decoration(variable, Decoration::DescriptorSet)? {
            IMAGE_SET => {
                let image = declaration.images.get(index).filter(|i| i.role == Role::Whole)?;
                (&image.names[0], Port::Image(index))
            }
            SAMPLER_SET => (declaration.samplers.get(index)?, Port::Sampler(index)),
            _ => return None,
        };
        let name = editor.name(variable)?;
        (name.starts_with("volten_") || name == declared).then_some((variable, port))
    };
    let methods = "`input_image`, `output_image` or `sampler`";
    let find = |variable| port(variable).ok_or_else(|| bound_by_source(editor, variable, methods));
    editor.variables(StorageClass::UniformConstant).into_iter().map(find).collect()
}

fn bound_by_source(editor: &Editor, variable: Word, methods: &str) -> Error {
    let name = editor.name(variable).or(editor.name(editor.pointee(variable)));
    editor.invalid(format!(
        "its source binds `{}` itself; declare that with {methods}, or compile the source as a \
         complete shader",
        name.unwrap_or("a variable")
    ))
}

/// The host's type for each shader type that has been laid out.
#[derive(Default)]
struct Placed<'a>(HashMap<Word, &'a Type>);

impl<'a> Placed<'a> {
    /// Decorates `ty`, which is in `member` of a struct, as `host` is laid out. Fails if `ty` has
    /// to have another layout too.
    fn lay_out(
        &mut self,
        editor: &mut Editor,
        ty: Word,
        host: &'a Type,
        member: (Word, u32),
    ) -> bool {
        let is_aggregate = matches!(host, Type::Array { .. } | Type::Struct { .. });
        if is_aggregate && *self.0.entry(ty).or_insert(host) != host {
            return false;
        }
        match host {
            Type::Scalar(_) | Type::Vector { .. } => true,
            Type::Matrix { stride, .. } => {
                editor.decorate_member(member.0, member.1, Decoration::MatrixStride, Some(*stride));
                true
            }
            Type::Array { element, stride, .. } => {
                editor.decorate(ty, Decoration::ArrayStride, Some(*stride));
                self.lay_out(editor, editor.def(ty).word(0), element, member)
            }
            Type::Struct { fields, .. } => (0..).zip(fields).all(|(index, field)| {
                editor.decorate_member(ty, index, Decoration::Offset, Some(field.offset));
                self.lay_out(editor, editor.def(ty).word(index as usize), &field.ty, (ty, index))
            }),
        }
    }
}

/// Finds the private variables that are ports, and gives the constants among them their values.
fn private_ports(editor: &mut Editor, variables: Vec<Variable>) -> Vec<(Word, Port)> {
    let ids = editor.variables(StorageClass::Private).into_iter();
    let ids: HashMap<_, _> = ids.filter_map(|id| Some((editor.name(id)?.to_owned(), id))).collect();
    let mut ports = Vec::new();
    for Variable { name, content, .. } in variables {
        let Some(&id) = ids.get(&name) else { continue };
        match content {
            Content::Port(port) => ports.push((id, port)),
            Content::Constant(bits) => {
                let value = constant(editor, editor.pointee(id), &mut bits.into_iter());
                let operands = vec![StorageClass::Private.into(), Operand::IdRef(value)];
                let ty = Some(editor.type_of(id));
                editor.redeclare(Instruction::new(Op::Variable, ty, Some(id), operands));
            }
        }
    }
    ports
}

fn constant(editor: &mut Editor, ty: Word, bits: &mut impl Iterator<Item = u64>) -> Word {
    let parts = crate::link::parts(editor, ty);
    if parts.is_empty() {
        return editor.constant(ty, bits.next().unwrap_or(0));
    }
    let parts: Vec<_> = parts.into_iter().map(|part| constant(editor, part, bits)).collect();
    editor.intern(Op::ConstantComposite, Some(ty), id_operands(&parts))
}

/// A value kernel's threads have no workgroup: volten deals them out to invocations as it likes.
fn check_value_kernel(function: &Function) -> Result<()> {
    let Function { editor, signature: Signature { buffers, images, .. }, .. } = function;
    let what = if let Some(what) = workgroup_use(editor, &function.ports) {
        what
    } else if buffers.iter().all(|buffer| buffer.access != Access::Write)
        && images.iter().all(|image| image.access != Access::Write)
    {
        return Err(editor.invalid(
            "it has no `main` and gives nothing; declare `returns`, `each_mut` or an `output`",
        ));
    } else {
        return Ok(());
    };
    Err(editor.invalid(format!(
        "a value kernel cannot use {what}; write a short kernel, which has a `main`"
    )))
}
