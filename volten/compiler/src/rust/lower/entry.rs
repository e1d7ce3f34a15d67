//! From a kernel's signature to its declarations, and to the values that its function is called with.

use std::rc::Rc;

use rspirv::dr::{Module, Operand};
use rspirv::spirv::{
    AddressingModel, Capability, Decoration, ExecutionModel, MemoryModel, Op, StorageClass,
};
use rustc_hash::FxHashMap;
use volten_types::Form;

use super::super::element::Element;
use super::super::signature::{Kernel, Parameter, Returns};
use super::super::sites::Instance;
use super::super::syntax::{Binary, Coordinates, Expr, Tree};
use super::declare::Declarer;
use super::device::PIXEL;
use super::value::{Callee, Index, Number, Place, Position, Value};
use super::{Frame, Lowerer, Outcome, Stop, flow, reached};
use crate::builder::Declaration;
use crate::error::Result;
use crate::link::{Hook, declare_handle};
use crate::program::{Port, Program};
use crate::spirv::{Editor, InstructionExt, instruction};
use crate::types::Type;

/// The largest struct that is loaded whole, whichever fields are used.
const MAX_COPIED_BYTES: u32 = 64;

/// Stands for the Rust code of a kernel that has none.
static NO_FUNCTION: Tree = Tree::new("kernel", None, &[], Expr::Tuple(&[]));

pub(in super::super) fn compile(kernel: Kernel) -> Result<(Program, Vec<String>, Vec<Hook>)> {
    let has_linked = !kernel.variation().linked.is_empty();
    let Kernel { name, function, parameters, returns, workgroup_size, dimension } = kernel;
    let mut declaration = Declaration::default();
    (declaration.name, declaration.workgroup_size) = (name, workgroup_size);
    let mut declarer = Declarer { declaration, names: Vec::new(), streamed: Vec::new(), dimension };
    [&function].into_iter().chain(&parameters).for_each(|it| declarer.declare(it, None));
    let Declarer { mut declaration, mut names, streamed, .. } = declarer;
    match &returns {
        Returns::Nothing => {}
        Returns::Element(element) => declaration.set_result(element.data.clone()),
        Returns::Pixel(format, channel) => {
            declaration.set_result_image(*format);
            let name = declaration.result_name();
            declaration.set_dimension(&name, dimension);
            declaration.set_channel_type(&name, &channel.data);
        }
    }
    declaration.check_limits()?;
    names.extend((!matches!(returns, Returns::Nothing)).then(|| declaration.result_name()));

    let mut editor = Editor::new(Module::new(), &declaration.name);
    let model = [AddressingModel::Logical.into(), MemoryModel::GLSL450.into()];
    editor.module.memory_model = Some(instruction(Op::MemoryModel, model));
    editor.enable(Capability::Shader);
    let tree = if let Parameter::Closure(it, _) = &function { it.tree } else { &NO_FUNCTION };
    let void = editor.intern(Op::TypeVoid, None, []);
    let (mut outcome, mut is_exact) = (Ok(Vec::new()), false);
    let main = editor.define(void, &[], |code, _| {
        let mut lowerer = Lowerer {
            code,
            steps: Vec::new(),
            variables: Vec::new(),
            targets: Vec::new(),
            depth: 0,
            frame: Frame {
                function: Instance::new(tree, &[], &[]).into(),
                locals: Vec::new(),
                labels: Vec::new(),
            },
            position: Position { file: tree.file.unwrap_or(tree.name), line: 0 },
            calls: Vec::new(),
            instances: FxHashMap::default(),
            clock: 1,
            growth: Vec::new(),
            variants: Vec::new(),
            ports: Vec::new(),
            copied: Vec::new(),
            columns: Vec::new(),
            is_in_template: parameters.iter().any(|it| matches!(it, Parameter::Items(..))),
            given: Vec::new(),
            workgroup_size: declaration.workgroup_size(),
            is_fenced: false,
            is_exact: false,
        };
        let mut entry =
            Entry { lowerer: &mut lowerer, declaration: &declaration, used: Used::default() };
        let ran = reached(entry.run(function, parameters, returns));
        is_exact = lowerer.is_exact;
        outcome = ran.and_then(|_| lowerer.finish());
        None
    });
    let ports = match outcome {
        Err(Stop::Failed(error)) => return Err(*error),
        ports => ports.unwrap_or_default(),
    };
    if is_exact {
        forbid_contraction(&mut editor);
    }
    if has_linked {
        editor.reindex();
    }
    let entry = [ExecutionModel::GLCompute.into(), Operand::IdRef(main), "main".into()];
    editor.module.entry_points.push(instruction(Op::EntryPoint, entry));
    let program = declaration.link_rust(editor, ports)?;
    // Only a buffer of numbers can have one.
    let hooks =
        streamed.iter().filter_map(|(name, it)| Hook::load(&program, name, *it).ok()).collect();
    Ok((program, names, hooks))
}

fn forbid_contraction(editor: &mut Editor) {
    use Op::{
        Dot, FAdd, FDiv, FMul, FSub, MatrixTimesMatrix, MatrixTimesScalar, MatrixTimesVector,
        VectorTimesMatrix, VectorTimesScalar,
    };
    let ops = [
        FAdd,
        FSub,
        FMul,
        FDiv,
        Dot,
        VectorTimesScalar,
        VectorTimesMatrix,
        MatrixTimesScalar,
        MatrixTimesVector,
        MatrixTimesMatrix,
    ];
    let results = editor.code().filter(|inst| ops.contains(&inst.op())).map(InstructionExt::id);
    for id in results.collect::<Vec<_>>() {
        editor.decorate(id, Decoration::NoContraction, None);
    }
}

fn is_struct_of_numbers(form: &Form) -> bool {
    let is_plain = |form| matches!(form, &Form::Number) || is_struct_of_numbers(form);
    match *form {
        Form::Fields(fields) => fields.iter().all(|field| is_plain(field.1)),
        Form::Wrapper(_, form) => is_plain(form),
        _ => false,
    }
}

/// How many of each thing that was declared have been given their variables.
#[derive(Default)]
struct Used {
    buffers: usize,
    scalars: usize,
    images: usize,
    samplers: usize,
}

fn next(count: &mut usize) -> usize {
    std::mem::replace(count, *count + 1)
}

struct Entry<'e, 'a, 'b> {
    lowerer: &'e mut Lowerer<'a, 'b>,
    declaration: &'e Declaration,
    used: Used,
}

impl Entry<'_, '_, '_> {
    fn run(
        &mut self,
        function: Parameter,
        parameters: Vec<Parameter>,
        returns: Returns,
    ) -> Outcome<Value> {
        let function = self.value(function)?;
        self.lowerer.given.clear();
        let port = self.declaration.result_port();
        let result = match returns {
            Returns::Nothing => None,
            Returns::Element(element) => Some(self.copied(port, &element)),
            Returns::Pixel(_, channel) => Some(self.pixel(port, &channel)),
        };
        if let Some(Place::Memory(variable, ..)) = result {
            // The result of a thread that panics.
            let code = &mut *self.lowerer.code;
            let zero = code.pointee(variable);
            let zero = code.null(zero);
            code.effect(Op::Store, &[variable, zero]);
        }
        let arguments = self.values(parameters)?;
        self.lowerer.labelled(&mut |this, _| {
            let value = this.call(&function, arguments.clone())?;
            result.iter().try_for_each(|place| this.store(place, &value)).map(|()| Value::unit())
        })
    }

    fn values(&mut self, parameters: impl IntoIterator<Item = Parameter>) -> Outcome<Vec<Value>> {
        parameters.into_iter().map(|parameter| self.value(parameter)).collect()
    }

    fn value(&mut self, parameter: Parameter) -> Outcome<Value> {
        Ok(match parameter {
            Parameter::Scalar(_, element) => {
                let port = Port::Argument(next(&mut self.used.scalars));
                let place = self.copied(port, &element);
                self.lowerer.load(&place)?
            }
            Parameter::Bool(name) => {
                let (word, zero) = (self.word(name)?, self.lowerer.uint(0));
                self.lowerer.arithmetic(Binary::Ne, word, zero).into()
            }
            Parameter::Each(_, element, is_written) => {
                let port = Port::Buffer(next(&mut self.used.buffers));
                let place = self.copied(port, &element);
                if is_written { Value::reference(place) } else { self.lowerer.load(&place)? }
            }
            Parameter::Slice(_, element, is_written) => self.whole(&element, is_written),
            Parameter::Prefix(name, element) => {
                let (all, len) = (self.whole(&element, false), self.word(name)?);
                let (all, zero) =
                    (self.lowerer.adjust(Place::Value(all), 0)?, self.lowerer.uint(0));
                Value::reference(self.lowerer.slice(&all, zero, len)?)
            }
            Parameter::Grid(_, element, is_written) => {
                let shape = self.lowerer.triple(Port::Shape(self.used.buffers));
                Value::reference(Place::Value(Value::record(vec![
                    ("items", self.whole(&element, is_written)),
                    ("shape", shape),
                ])))
            }
            Parameter::Texture(..) => {
                let index = next(&mut self.used.images);
                Value::reference(Place::Value(self.handle(Port::Image(index), Some(index))))
            }
            Parameter::Pixel(_, channel) => {
                let port = Port::Image(next(&mut self.used.images));
                let place = self.pixel(port, &channel);
                self.lowerer.load(&place)?
            }
            Parameter::Sampler(_) => {
                let port = Port::Sampler(next(&mut self.used.samplers));
                self.handle(port, None)
            }
            Parameter::Shared(name, Element { data, form }) => {
                let ty = self.lowerer.host_type(&data.ty, data.size);
                let variable = self.lowerer.code.add_variable(StorageClass::Workgroup, ty);
                self.lowerer
                    .code
                    .notes_mut(variable)
                    .push(instruction(Op::Name, [Operand::IdRef(variable), name.into()]));
                Value::reference(Place::Memory(variable, Vec::new(), Some(form), form))
            }
            Parameter::Constant(constant) => self.lowerer.host_constant(&constant)?,
            Parameter::Nothing => Value::unit(),
            Parameter::Index => {
                let this = &mut *self.lowerer;
                let [id, count] =
                    [Coordinates::Id, Coordinates::Count].map(|it| this.coordinates(it));
                let (Value::Array(id), Value::Array(count)) = (id, count) else {
                    return Err(Stop::Diverged);
                };
                let (id, count) = (this.numbers(&id)?, this.numbers(&count)?);
                let index = [1, 0].into_iter().fold(id[2], |outer, axis| {
                    let start = this.arithmetic(Binary::Mul, outer, count[axis]);
                    this.arithmetic(Binary::Add, start, id[axis])
                });
                index.into()
            }
            Parameter::Counter(name) => {
                let (start, index) = (self.word(name)?, self.value(Parameter::Index)?);
                self.lowerer.arithmetic(Binary::Add, start, self.lowerer.number(index)?).into()
            }
            Parameter::Coordinates(len) => match self.lowerer.coordinates(Coordinates::Id) {
                Value::Array(axes) => Value::Array(axes.iter().take(len).cloned().collect()),
                other => other,
            },
            Parameter::Reference(inner) => Value::reference(Place::Value(self.value(*inner)?)),
            Parameter::Tuple(parts) => Value::tuple(self.values(parts)?),
            Parameter::Closure(instance, captures) => {
                let instance = Rc::new(instance);
                self.lowerer.given.push(instance.clone());
                Value::Function(Rc::new(Callee::Function(instance, self.values(captures)?)))
            }
            Parameter::Linked(linked) => {
                let copy = self.lowerer.embed(&linked, [self.used.buffers, self.used.scalars]);
                self.used.buffers += linked.whole_buffers().count();
                self.used.scalars += linked.function.signature.arguments.len();
                Value::Function(Rc::new(Callee::Linked(linked, copy)))
            }
            Parameter::Mapped(parts) => {
                let [source, function] = *parts;
                let (source, function) = (self.value(source)?, self.value(function)?);
                self.lowerer.call(&function, vec![source])?
            }
            Parameter::Items(inner, _) => Value::reference(Place::Value(self.items(*inner)?)),
        })
    }

    /// The tree that [`items`](super::items) walks.
    fn items(&mut self, parameter: Parameter) -> Outcome<Value> {
        Ok(match parameter {
            Parameter::Each(_, element, is_written) => {
                self.lowerer.column(next(&mut self.used.buffers), &element, is_written)
            }
            Parameter::Counter(name) => self.word(name)?.into(),
            Parameter::Tuple(parts) => Value::tuple(
                parts.into_iter().map(|it| self.items(it)).collect::<Outcome<Vec<_>>>()?,
            ),
            Parameter::Mapped(parts) => {
                let [source, function] = *parts;
                Value::record(vec![
                    ("source", self.items(source)?),
                    ("function", self.value(function)?),
                ])
            }
            _ => return self.lowerer.mismatch("a buffer"),
        })
    }

    /// The next scalar, which is a `u32`.
    fn word(&mut self, name: &'static str) -> Outcome<Number> {
        let word = self.value(Parameter::Scalar(name, Element::word()))?;
        self.lowerer.number(word)
    }

    /// The port that holds a copy of an element.
    fn copied(&mut self, port: Port, element: &Element) -> Place {
        let ty = self.lowerer.host_type(&element.data.ty, 0);
        Place::Memory(self.lowerer.port(port, ty), Vec::new(), Some(element.form), element.form)
    }

    fn pixel(&mut self, port: Port, channel: &Element) -> Place {
        let channel = self.lowerer.host_type(&channel.data.ty, 0);
        let ty = self.lowerer.code.vector_type(channel, 4);
        Place::Memory(self.lowerer.port(port, ty), Vec::new(), Some(PIXEL), PIXEL)
    }

    /// A reference to the next buffer.
    fn whole(&mut self, Element { data, form }: &Element, is_written: bool) -> Value {
        let ty = Type::Array { element: data.ty.clone().into(), len: None, stride: data.size };
        let variable = self.lowerer.buffer_variable(&ty);
        self.lowerer.ports.push((variable, Port::Buffer(next(&mut self.used.buffers))));
        // A driver drops the fields that are not used, but does not join the loads of those that are.
        if !is_written && data.size <= MAX_COPIED_BYTES && is_struct_of_numbers(form) {
            self.lowerer.copied.push(variable);
        }
        Value::reference(Place::Memory(variable, vec![Index::Member(0)], None, form))
    }

    /// The image of this index, or else a sampler.
    fn handle(&mut self, port: Port, image: Option<usize>) -> Value {
        let image = image.map(|index| &self.declaration.images[index]);
        let variable = declare_handle(self.lowerer.code, image);
        self.lowerer.ports.push((variable, port));
        Value::Handle(variable)
    }
}

impl Lowerer<'_, '_> {
    /// Writes the function, and returns its ports.
    fn finish(mut self) -> Outcome<Vec<(rspirv::spirv::Word, Port)>> {
        self.push_step(flow::Step::Code(Vec::new()));
        let advice = "use a loop or a table in place of its longest chain of branches";
        self.check_limit(
            "nested branches in a Rust kernel",
            flow::depth(&self.steps),
            flow::MAX_DEPTH,
            advice,
        )?;
        self.variables.into_iter().for_each(|variable| self.code.push(variable));
        flow::write(self.code, self.steps, 0);
        // A barrier orders accesses to coherent buffers and images alone.
        for &(variable, port) in self.ports.iter().filter(|_| self.is_fenced) {
            if self.code.class_of(variable) != Some(StorageClass::Private)
                && !matches!(port, Port::Sampler(_))
            {
                self.code.decorate(variable, Decoration::Coherent, None);
            }
        }
        Ok(self.ports)
    }
}
