//! Reflects buffers and blocks, and renumbers them into one dense descriptor set.
//!
//! Variables that the entry point uses at one set and binding are views of one buffer, which
//! answers to all their names. A variable that it does not use may belong to another entry point,
//! so unless it has the type of such a view it gets an optional binding of its own. A call that passes
//! only that one has it bound in place of the view.

use std::collections::BTreeMap;

use rspirv::spirv::{Decoration, Op, StorageClass, Word};
use rustc_hash::FxHashMap;
use volten_types::sort::sort_by_key;

use super::usage::{self, Usage};
use super::{Code, Editor, InstructionExt, id_operands, layout, load};
use crate::error::{Error, Result};
use crate::interface::{Access, Block, BlockKind, MAX_BUFFERS, Member, Role, Source, Storage};
use crate::types::{Field, Type};

/// One variable, reflected.
pub(super) struct View<T = Type> {
    pub variable: Word,
    class: StorageClass,
    pub is_used: bool,
    pub instance: Option<String>,
    /// A name that it has even in a stripped module, made of its set and binding.
    pub place: String,
    /// The type that the author wrote: without naga's wrapper.
    pub ty: T,
}

impl<T> View<T> {
    pub(super) fn new(editor: &Editor, variable: Word, is_used: bool, ty: T) -> Self {
        let class = editor.class_of(variable).unwrap_or(StorageClass::UniformConstant);
        let instance = editor.name(variable).map(str::to_owned);
        Self { variable, class, is_used, instance, place: place(editor, variable), ty }
    }
}

pub(super) fn flatten(editor: &mut Editor) -> Result<(Vec<Storage>, Vec<Block>)> {
    let reached = editor.reached();
    let mut all = Vec::new();
    for class in [StorageClass::StorageBuffer, StorageClass::Uniform, StorageClass::PushConstant] {
        for variable in editor.variables(class) {
            match view(editor, variable, class, reached.contains(&variable)) {
                Ok(view) => all.push(view),
                Err(error) if reached.contains(&variable) => return Err(error),
                Err(_) => {}
            }
        }
    }
    sort_by_key(&mut all, |view| !view.is_used);
    let (mut pushes, bound): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|view| view.class == StorageClass::PushConstant);
    let (mut storage, mut uniform) = (Vec::new(), Vec::new());
    for mut views in slots(editor, bound, |a, b| (a.class, a.content()) == (b.class, b.content())) {
        if views.iter().any(|view| view.class != views[0].class) {
            return Err(editor.invalid(format!(
                "{} is both a storage buffer and a uniform block; give each a binding of its own",
                views[0].place
            )));
        }
        // The runtime makes sure that a binding covers the first view, so that must be the largest.
        // It also wants whole elements of that view, so among equals it is the finest.
        let stride = |view: &View| view.ty.open_array().map(|(_, stride)| stride);
        sort_by_key(&mut views, |view| (std::cmp::Reverse(view.ty.size()), stride(view)));
        if views[0].class == StorageClass::Uniform { &mut uniform } else { &mut storage }
            .push(views);
    }
    if storage.len() > MAX_BUFFERS {
        return Err(Error::Limit {
            what: format!("the number of storage buffers in `{}`", editor.kernel),
            limit: "buffers in a kernel",
            needed: storage.len() as u64,
            allowed: MAX_BUFFERS as u64,
            advice: "join some buffers, or split the kernel",
        });
    }

    if pushes.get(1).is_some_and(|view| view.is_used) {
        return Err(editor.invalid("it uses several push-constant blocks; join them into one"));
    }
    pushes.truncate(1);

    for (binding, views) in (0..).zip(storage.iter().chain(&uniform)) {
        for view in views {
            bind(editor, view.variable, binding);
            // Without this, a driver may assume that a write through one view misses the others.
            if views.iter().filter(|view| view.is_used).count() > 1
                && view.class == StorageClass::StorageBuffer
            {
                mark_aliased(editor, view.variable);
            }
        }
    }
    let usages = usage::find(editor);
    let blocks = uniform.iter().map(Vec::as_slice).chain(pushes.chunks(1));
    Ok((
        storage.iter().map(|views| buffer(views, &usages)).collect(),
        blocks.map(|views| block(views, &usages)).collect(),
    ))
}

/// The views of each binding, those in use first, in the order of sets and bindings.
pub(super) fn slots<T>(
    editor: &Editor,
    mut views: Vec<View<T>>,
    are_alike: impl Fn(&View<T>, &View<T>) -> bool,
) -> Vec<Vec<View<T>>> {
    sort_by_key(&mut views, |view| !view.is_used);
    // By set and binding, and then 0 for the views in use or the id of a variable on its own.
    let mut slots = BTreeMap::<_, Vec<View<T>>>::new();
    for view in views {
        let address = address(editor, view.variable);
        let mut in_use = slots.get(&(address, 0)).into_iter().flatten();
        let joins = view.is_used || in_use.any(|other| are_alike(other, &view));
        slots.entry((address, if joins { 0 } else { view.variable })).or_default().push(view);
    }
    slots.into_values().collect()
}

impl Editor {
    /// Adds a storage buffer that is an open array of `u32`s.
    pub(crate) fn add_word_buffer(&mut self, binding: u32) -> Word {
        let uint = self.uint_type(32);
        let array = self.declare(Op::TypeRuntimeArray, None, id_operands(&[uint]));
        self.decorate(array, Decoration::ArrayStride, Some(4));
        let block = self.declare(Op::TypeStruct, None, id_operands(&[array]));
        self.decorate(block, Decoration::Block, None);
        self.decorate_member(block, 0, Decoration::Offset, Some(0));
        let buffer = self.add_variable(StorageClass::StorageBuffer, block);
        bind(self, buffer, binding);
        buffer
    }
}

impl Code<'_> {
    /// A pointer to the word at `index` of a buffer from [`Editor::add_word_buffer`].
    pub(crate) fn word_pointer(&mut self, buffer: Word, index: Word) -> Word {
        let (uint, member) = (self.uint_type(32), self.uint(0));
        let ty = self.pointer_type(StorageClass::StorageBuffer, uint);
        self.emit(Op::AccessChain, ty, &[buffer, member, index])
    }

    /// The word at a constant index of such a buffer.
    pub(crate) fn load_word(&mut self, buffer: Word, index: u32) -> Word {
        let index = self.uint(index);
        let pointer = self.word_pointer(buffer, index);
        load(self, pointer)
    }
}

/// Puts `variable` at a binding of the one descriptor set.
pub(crate) fn bind(editor: &mut Editor, variable: Word, binding: u32) {
    editor.decorate(variable, Decoration::DescriptorSet, Some(0));
    editor.decorate(variable, Decoration::Binding, Some(binding));
}

pub(super) fn mark_aliased(editor: &mut Editor, variable: Word) {
    for id in [variable, editor.pointee(variable)] {
        editor.notes_mut(id).retain(|note| !note.operands.contains(&Decoration::Restrict.into()));
    }
    editor.decorate(variable, Decoration::Aliased, None);
}

fn address(editor: &Editor, variable: Word) -> [u32; 2] {
    [Decoration::DescriptorSet, Decoration::Binding]
        .map(|which| editor.decoration(variable, which).unwrap_or(0))
}

fn place(editor: &Editor, variable: Word) -> String {
    match (editor.class_of(variable), address(editor, variable)) {
        (Some(StorageClass::PushConstant), _) => "push_constants".to_owned(),
        (_, [set, binding]) => format!("set{set}.binding{binding}"),
    }
}

fn view(editor: &Editor, variable: Word, class: StorageClass, is_used: bool) -> Result<View> {
    let block = editor.pointee(variable);
    let (instance, place) = (editor.name(variable).map(str::to_owned), place(editor, variable));
    let refuse = |problem: &str| {
        let name = instance.as_deref().or(editor.name(block)).unwrap_or(&place);
        editor.invalid(format!("`{name}` {problem}"))
    };
    if editor.def(block).op() != Op::TypeStruct {
        return Err(refuse(
            "is an array of bindings, which volten cannot bind; declare each on its own",
        ));
    }
    let mut ty = layout::reflect(editor, block).map_err(refuse)?;
    let is_open = |ty: Word| editor.contains(ty, &|def| def.op() == Op::TypeRuntimeArray);
    let members: Vec<Word> = editor.parts(block).collect();
    let may_be_open = |index: usize, ty: Word| {
        class == StorageClass::StorageBuffer
            && index + 1 == members.len()
            && editor.def(ty).op() == Op::TypeRuntimeArray
            && !editor.parts(ty).any(is_open)
    };
    if members.iter().enumerate().any(|(index, &ty)| is_open(ty) && !may_be_open(index, ty)) {
        return Err(refuse("has an array with no length, which only a storage buffer can end in"));
    }
    if let Type::Struct { name, fields } = &mut ty
        && let [Field { offset: 0, name: field, ty: inner }] = &mut fields[..]
        && name.is_empty()
        && editor.member_name(block, 0).is_none()
    {
        match inner {
            Type::Struct { .. } => ty = inner.clone(),
            _ => *field = instance.clone().unwrap_or(field.clone()),
        }
    }
    Ok(View { variable, class, is_used, instance, place, ty })
}

impl View {
    fn type_name(&self) -> Option<&String> {
        match &self.ty {
            Type::Struct { name, .. } if !name.is_empty() => Some(name),
            _ => None,
        }
    }

    fn fields(&self) -> &[Field] {
        match &self.ty {
            Type::Struct { fields, .. } => fields,
            _ => &[],
        }
    }

    /// What it holds: a block with one member is that member.
    fn content(&self) -> &Type {
        self.only_field().map_or(&self.ty, |field| &field.ty)
    }

    fn only_field(&self) -> Option<&Field> {
        if let [field @ Field { offset: 0, .. }] = self.fields() { Some(field) } else { None }
    }
}

/// `names` and then the name made of its set and binding, each once.
pub(super) fn names<'a, T>(
    views: &'a [View<T>],
    names: impl Iterator<Item = Option<&'a String>>,
) -> Vec<String> {
    let mut all = Vec::new();
    for name in names.flatten().chain([&views[0].place]) {
        if !all.contains(name) {
            all.push(name.clone());
        }
    }
    all
}

fn buffer(views: &[View], usages: &FxHashMap<Word, Usage>) -> Storage {
    let candidates = views.iter().flat_map(|view| {
        // An index, which stands in for a missing name, would not tell buffers apart.
        let member = view.only_field().map(|field| &field.name).filter(|name| *name != "0");
        [view.instance.as_ref(), member, view.type_name()]
    });
    let accesses =
        views.iter().filter_map(|view| usages.get(&view.variable)).map(|usage| usage.access);
    Storage {
        names: names(views, candidates),
        ty: views[0].content().clone(),
        access: accesses.max().unwrap_or(Access::None),
        role: Role::Whole,
        required: views[0].is_used,
    }
}

fn block(views: &[View], usages: &FxHashMap<Word, Usage>) -> Block {
    let used = || {
        views.iter().filter_map(|view| usages.get(&view.variable)).flat_map(|usage| &usage.bytes)
    };
    let member = |Field { name, offset, ty }: &Field| Member {
        name: name.clone(),
        offset: *offset,
        ty: ty.clone(),
        source: Source::Argument,
        required: used().any(|bytes| bytes.start < offset + ty.size() && *offset < bytes.end),
    };
    let candidates = views.iter().flat_map(|view| {
        // A uniform that is not a struct has passed its name on to its one member.
        let member_name =
            view.only_field().filter(|_| view.type_name().is_none()).map(|field| &field.name);
        [view.instance.as_ref().filter(|&name| Some(name) != member_name), view.type_name()]
    });
    Block {
        names: names(views, candidates),
        kind: if views[0].class == StorageClass::Uniform {
            BlockKind::Uniform
        } else {
            BlockKind::Push
        },
        size: views[0].ty.size().next_multiple_of(4),
        members: views[0].fields().iter().map(member).collect(),
    }
}
