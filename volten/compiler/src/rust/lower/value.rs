//! What lowering knows of a value, and of where one lies.

use std::cell::{OnceCell, RefCell};
use std::fmt;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use rspirv::spirv::{StorageClass, Word};
use volten_types::{Form, Scalar};

use super::super::linked::Linked;
use super::super::sites::Instance;
use super::super::syntax::{Expr, Pattern};
use super::Frame;
use crate::link::Embedded;

/// A line of the user's source.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub file: &'static str,
    pub line: u32,
}

impl fmt::Display for Position {
    /// It may be saved with a kernel, so it holds no absolute path.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = Path::new(self.file);
        let file = path.file_name().filter(|_| path.is_absolute()).map_or(path, Path::new);
        write!(f, "{}:{}", file.display(), self.line)
    }
}

/// The type of a number. `None` is `bool`.
pub(super) type Kind = Option<Scalar>;

pub(super) const BOOL: Kind = None;
pub(super) const U32: Kind = Some(Scalar::U32);

/// A number or a `bool` on the device.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Number {
    pub id: Word,
    pub kind: Kind,
}

impl Number {
    pub(super) fn uint(id: Word) -> Self {
        Self { id, kind: U32 }
    }
}

pub(super) fn is_float(kind: Kind) -> bool {
    matches!(kind, Some(Scalar::F16 | Scalar::F32 | Scalar::F64))
}

pub(super) fn is_signed(kind: Kind) -> bool {
    matches!(kind, Some(Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64))
}

pub(super) fn width(kind: Kind) -> u32 {
    kind.map_or(1, |scalar| 8 * scalar.size())
}

/// The unsigned integer of the same width.
pub(super) fn unsigned(kind: Kind) -> Kind {
    Some(match width(kind) {
        8 => Scalar::U8,
        16 => Scalar::U16,
        64 => Scalar::U64,
        _ => Scalar::U32,
    })
}

#[derive(Clone)]
pub(super) enum Value {
    Number(Number),
    Record(Rc<Record<Value>>),
    Array(Rc<[Value]>),
    /// The tag, and each variant that it may stand for.
    Enum(Number, Rc<[Variant<Value>]>),
    Reference(Rc<Place>),
    Iterator(Rc<Sequence>),
    Function(Rc<Callee>),
    /// The variable of an image, a sampler or a buffer of items.
    Handle(Word),
}

/// A tuple or a struct.
#[derive(Clone)]
pub(super) struct Record<T> {
    /// Only a tuple is known to compare field by field.
    pub is_tuple: bool,
    pub fields: Vec<(&'static str, T)>,
}

impl<T> Record<T> {
    pub(super) fn get(&self, name: &str) -> Option<&T> {
        self.fields.iter().find(|field| field.0 == name).map(|field| &field.1)
    }
}

#[derive(Clone)]
pub(super) struct Variant<T> {
    pub tag: u32,
    pub discriminant: Option<i64>,
    /// A record.
    pub fields: T,
}

/// The name of a tuple's field.
pub(super) fn numbered(index: usize) -> &'static str {
    const NAMES: &str = "0 1 2 3 4 5 6 7 8 9 10 11";
    NAMES.split(' ').nth(index).unwrap_or_default()
}

impl Value {
    pub(super) fn unit() -> Self {
        Self::tuple([])
    }

    /// A tuple of at most 12 values.
    pub(super) fn tuple(values: impl IntoIterator<Item = Self>) -> Self {
        let fields = values.into_iter().enumerate().map(|(at, it)| (numbered(at), it)).collect();
        Self::Record(Rc::new(Record { is_tuple: true, fields }))
    }

    pub(super) fn record(fields: Vec<(&'static str, Self)>) -> Self {
        Self::Record(Rc::new(Record { is_tuple: false, fields }))
    }

    pub(super) fn reference(place: Place) -> Self {
        Self::Reference(Rc::new(place))
    }

    /// Whether the two are plain data with the very same numbers.
    pub(super) fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => a == b,
            (Self::Record(a), Self::Record(b)) => Rc::ptr_eq(a, b),
            (Self::Array(a), Self::Array(b)) => Rc::ptr_eq(a, b),
            (Self::Enum(_, a), Self::Enum(_, b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }
}

impl From<Number> for Value {
    fn from(number: Number) -> Self {
        Self::Number(number)
    }
}

pub(super) enum Callee {
    /// A function, and the arguments that come before those of a call.
    Function(Rc<Instance>, Vec<Value>),
    /// A closure, and the variables as they were bound where it was made.
    Closure(&'static [Pattern], &'static Expr, Frame, Position),
    /// A function in another language, and its code in this module.
    Linked(Arc<Linked>, Embedded),
}

/// An iterator. Any item can be computed from its index, so every `for` loop is counted.
pub(super) struct Sequence {
    pub has_items: Number,
    /// The index of the last item, which unlike a count cannot overflow. It is unsigned.
    pub last: Number,
    /// How many items it has, where that takes less to compute than from `last`.
    pub len: Option<Number>,
    pub items: Items,
}

pub(super) enum Items {
    /// The numbers from this one.
    Range(Number),
    /// References to the elements of an array or a slice.
    Elements(Place),
    /// The elements themselves.
    Copies(Place),
    /// The items of another from an index, by a step, which is backwards if `None`.
    Every(Rc<Sequence>, Number, Option<Number>),
    Enumerate(Rc<Sequence>),
    Zip(Rc<Sequence>, Rc<Sequence>),
    Map(Rc<Sequence>, Value),
    Filter(Rc<Sequence>, Value),
}

#[derive(Clone)]
pub(super) enum Place {
    /// A value that never changes.
    Value(Value),
    /// A cell, with an index for each of its dimensions.
    Cell(Rc<Cell>, Vec<Index>),
    /// A variable that has the host's type, the path into it, and the form of what lies there.
    /// With no form it is a buffer's open array, whose elements have the last form.
    Memory(Word, Vec<Index>, Option<&'static Form>, &'static Form),
    /// Part of an array or a buffer: the first index, and the length.
    Slice(Rc<Place>, Word, Word),
    /// The one of these whose index is the number.
    Either(Number, Rc<[Place]>),
}

#[derive(Clone, Copy)]
pub(super) enum Index {
    Member(u32),
    /// A `u32`, and where it was applied.
    Element(Word, Position),
}

/// Variables for a value. An array is an array for each number in it, so a cell inside one has
/// dimensions.
pub(super) struct Cell {
    pub class: StorageClass,
    pub dimensions: Vec<u32>,
    pub made: usize,
    /// When its alternatives were last asked for.
    pub seen: std::cell::Cell<usize>,
    pub shape: RefCell<Shape>,
    /// What it holds, if it is a variable that never changes.
    pub fixed: OnceCell<Value>,
}

#[derive(Clone)]
pub(super) enum Shape {
    /// Nothing has been stored.
    Unknown,
    Number(Word, Kind),
    Record(Record<Rc<Cell>>),
    Array(u32, Rc<Cell>),
    /// The tag, and each variant that has been stored.
    Enum(Rc<Cell>, Vec<Variant<Rc<Cell>>>),
    /// Which referent it is, and each that has been stored. A referent is a place with a cell for its
    /// indices, or else a cell for a value that never changes.
    Reference(Rc<Cell>, Vec<(Option<Place>, Rc<Cell>)>),
    /// A function or a handle, which no variable can hold.
    Fixed(Value),
}
