//! What a Rust kernel takes and returns.

use std::sync::Arc;

use volten_types::{Dimension, Format};

use super::element::Element;
use super::linked::Linked;
use super::sites::{Constant, Instance};
use crate::cache::Digest;
use crate::error::Result;
use crate::link::{Coverage, Function};

/// A kernel written in Rust.
#[derive(Debug)]
pub struct Kernel {
    pub(super) name: String,
    /// What each thread runs.
    pub(super) function: Parameter,
    pub(super) parameters: Vec<Parameter>,
    pub(super) returns: Returns,
    pub(super) workgroup_size: Option<[u32; 3]>,
    /// That of the images of which a thread takes or returns its own pixel.
    pub(super) dimension: Dimension,
}

impl Kernel {
    /// A kernel whose threads call `function`, which is a [`Parameter::Closure`] or a
    /// [`Parameter::Linked`].
    pub fn new(
        name: String,
        function: Parameter,
        parameters: Vec<Parameter>,
        returns: Returns,
        workgroup_size: Option<[u32; 3]>,
    ) -> Self {
        Self { name, function, parameters, returns, workgroup_size, dimension: Dimension::D2 }
    }

    /// The same, where each thread's own pixels are those of images of this dimension.
    #[must_use]
    pub fn with_dimension(self, dimension: Dimension) -> Self {
        Self { dimension, ..self }
    }

    /// What its code depends on besides its types.
    pub fn variation(&self) -> Variation {
        let (mut pending, mut variation) = (vec![&self.function], Variation::default());
        pending.extend(self.parameters.iter().rev());
        while let Some(parameter) = pending.pop() {
            match parameter {
                Parameter::Linked(linked) => variation.linked.push(linked.digest),
                Parameter::Constant(constant) => variation.constants.push(constant.clone()),
                other => pending.extend(other.parts()),
            }
        }
        variation
    }
}

/// The [`Linked`] functions and the constants of a kernel. The default has none.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct Variation {
    pub(super) linked: Vec<Digest>,
    constants: Vec<Constant>,
}

impl Variation {
    /// That of a kernel with no linked functions, and these constants in the order of its parameters.
    pub fn of_constants(constants: Vec<Constant>) -> Self {
        Self { linked: Vec::new(), constants }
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
    /// The first elements of a buffer that is only read. It takes the buffer, and then their number.
    Prefix(&'static str, Element),
    /// A whole buffer, as the field `items` of a struct whose field `shape` is three numbers.
    Grid(&'static str, Element, bool),
    /// A reference to an image with channels of this type, which may be written if it has a format.
    Texture(&'static str, Element, Dimension, Option<Format>),
    /// This thread's pixel, as an array of this type.
    Pixel(&'static str, Element),
    /// A sampler.
    Sampler(&'static str),
    /// A reference to shared memory, with the name that reports show.
    Shared(&'static str, Element),
    /// A value that the code is compiled for.
    Constant(Constant),
    /// A value that holds nothing.
    Nothing,
    /// The thread's index among all, with x fastest.
    Index,
    /// The sum of that and a `u32`.
    Counter(&'static str),
    /// An array of this many of the thread's coordinates.
    Coordinates(usize),
    /// A reference to another.
    Reference(Box<Parameter>),
    /// A tuple.
    Tuple(Vec<Parameter>),
    /// A closure, and what it has captured.
    Closure(Instance, Vec<Parameter>),
    /// A function in another language.
    Linked(Arc<Linked>),
    /// What the second, a function, returns for the first.
    Mapped(Box<[Parameter; 2]>),
    /// A reference to the values that another has in all threads, to load or store by index. That is
    /// an `Each`, a `Counter`, or a `Tuple` or `Mapped` of such. With a coverage, its buffers get hooks.
    Items(Box<Parameter>, Option<Coverage>),
}

impl Parameter {
    /// Those that it is made of.
    pub(super) fn parts(&self) -> &[Self] {
        match self {
            Self::Reference(inner) | Self::Items(inner, _) => std::slice::from_ref(inner),
            Self::Tuple(parts) | Self::Closure(_, parts) => parts,
            Self::Mapped(parts) => &**parts,
            _ => &[],
        }
    }

    /// The types of the values in it. A `bool` is a `u32`.
    fn elements(self) -> Vec<Element> {
        match self {
            Self::Scalar(_, element) => vec![element],
            Self::Bool(_) => vec![Element::word()],
            Self::Tuple(parts) => parts.into_iter().flat_map(Self::elements).collect(),
            _ => Vec::new(),
        }
    }

    /// `function`, which asks for no thread's coordinates and which `digest` identifies, as a closure that
    /// takes the values in this and returns `result`.
    ///
    /// # Errors
    ///
    /// If it takes or returns other types, or writes to a buffer.
    pub fn link(self, function: Arc<Function>, digest: Digest, result: Self) -> Result<Linked> {
        let is_predicate = matches!(result, Self::Bool(_));
        Linked::new(function, digest, [self.elements(), result.elements()], is_predicate)
    }
}

/// What a kernel's function returns.
#[derive(Debug)]
#[non_exhaustive]
pub enum Returns {
    /// `()`.
    Nothing,
    /// This thread's element of a buffer.
    Element(Element),
    /// This thread's pixel of an image of this format, as an array of this type.
    Pixel(Format, Element),
}
