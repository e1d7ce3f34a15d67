//! What a Rust kernel takes and returns.

use volten_types::{Form, Format, Layout};

use super::sites::Instance;
use crate::builder::Data;

/// A kernel written in Rust.
#[derive(Debug)]
pub struct Kernel {
    pub(super) name: String,
    /// The function that each thread runs, and what it has captured.
    pub(super) function: (Instance, Vec<Parameter>),
    pub(super) parameters: Vec<Parameter>,
    pub(super) returns: Returns,
    pub(super) workgroup_size: Option<[u32; 3]>,
}

impl Kernel {
    /// A kernel whose threads call `function`: a function, with what it has captured if it is a closure.
    pub fn new(
        name: String,
        function: (Instance, Vec<Parameter>),
        parameters: Vec<Parameter>,
        returns: Returns,
        workgroup_size: Option<[u32; 3]>,
    ) -> Self {
        Self { name, function, parameters, returns, workgroup_size }
    }
}

/// An element type.
#[derive(Clone, Debug)]
pub struct Element {
    pub(super) data: Data,
    pub(super) form: &'static Form,
}

impl Element {
    /// The type `T`, which has this layout and this form.
    pub fn of<T>(layout: &Layout, form: &'static Form) -> Self {
        Self { data: Data::of::<T>(layout), form }
    }
}

/// What a kernel's function is given for one parameter. One that has a name takes an argument.
#[derive(Debug)]
#[non_exhaustive]
pub enum Parameter {
    /// A value.
    Scalar(&'static str, Element),
    /// A `bool`, which is passed as a `u32`.
    Bool(&'static str),
    /// This thread's element, or a mutable reference to it if true.
    Each(&'static str, Element, bool),
    /// A slice of a whole buffer, which may be written if true.
    Slice(&'static str, Element, bool),
    /// The same, as the field `items` of a struct whose field `shape` is three numbers.
    Grid(&'static str, Element, bool),
    /// A reference to an image, which may be written if it has a format.
    Texture(&'static str, Option<Format>),
    /// This thread's pixel, as an array.
    Pixel(&'static str),
    /// A sampler.
    Sampler(&'static str),
    /// A reference to shared memory, with the name that reports show.
    Shared(&'static str, Element),
    /// A value that holds nothing.
    Nothing,
    /// The thread's index among all, with x fastest.
    Index,
    /// An array of so many of the thread's coordinates.
    Coordinates(usize),
    /// A reference to another.
    Reference(Box<Parameter>),
    /// A tuple.
    Tuple(Vec<Parameter>),
    /// A closure, and what it has captured.
    Closure(Instance, Vec<Parameter>),
}

/// What a kernel's function returns.
#[derive(Debug)]
#[non_exhaustive]
pub enum Returns {
    /// `()`.
    Nothing,
    /// This thread's element of a buffer.
    Element(Element),
    /// This thread's pixel of an image of this format, as an array.
    Pixel(Format),
}
