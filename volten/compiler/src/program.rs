//! A compiled kernel, as data.

use rspirv::spirv::Word;

use crate::interface::Interface;

/// A hardened kernel that is tied to no device.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program {
    pub(crate) name: String,
    /// One compute entry point named `main`, bound as `interface` describes, with no specialisation
    /// constant left. [`Program::lower`] turns it into what a driver gets.
    pub(crate) spirv: Vec<u32>,
    pub(crate) interface: Interface,
    /// Set if it is the map of one function that can be linked again.
    pub(crate) linkage: Option<Linkage>,
}

impl Program {
    /// The name that errors and debugging tools show.
    #[inline]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The same under another name.
    #[must_use]
    pub fn renamed(&self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self.clone() }
    }

    /// What it binds, touches and needs.
    #[inline]
    pub fn interface(&self) -> &Interface {
        &self.interface
    }

    /// Whether it is a value kernel whose [`Function`](crate::Function) can be linked elsewhere.
    pub fn has_function(&self) -> bool {
        self.linkage.is_some()
    }

    /// Whether it [has a function](Self::has_function) that asks for no image, no shape and not its
    /// thread's place, so that a thread's work depends on its arguments alone.
    pub fn is_element_wise(&self) -> bool {
        let is_argument = |&(_, port): &(_, _)| matches!(port, Port::Buffer(_) | Port::Argument(_));
        !self.interface.has_images()
            && self.linkage.as_ref().is_some_and(|linkage| linkage.ports.iter().all(is_argument))
    }
}

/// Where a function is in a program's code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Linkage {
    /// The SPIR-V function that runs one thread.
    pub step: Word,
    /// The private variables through which it takes and returns values, by ascending id.
    pub ports: Vec<(Word, Port)>,
}

impl Linkage {
    pub(crate) fn port(&self, variable: Word) -> Option<Port> {
        self.ports.iter().find(|(id, _)| *id == variable).map(|&(_, port)| port)
    }
}

/// What a variable of a function stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
// Only source can ask for what short kernels and images have.
#[cfg_attr(not(any(feature = "wgsl", feature = "glsl")), allow(dead_code))]
pub(crate) enum Port {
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
