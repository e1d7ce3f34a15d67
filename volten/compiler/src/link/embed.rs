//! A function inside code that is still being written, which calls it where it likes.

use rspirv::spirv::Word;

use super::chain;
use super::function::Function;
use super::import::import;
use super::wires::Node;
use crate::program::Port;
use crate::spirv::{Code, Editor};

/// A copy of a function in another module, whose index lacks its code until it is built anew.
pub(crate) struct Embedded {
    step: Word,
    state: Vec<Word>,
    /// The copies of its ports, those of whole buffers among them.
    pub ports: Vec<(Word, Port)>,
}

impl Embedded {
    pub(crate) fn new(editor: &mut Editor, function: &Function) -> Self {
        let wires = function.own_wires();
        let mut copy = import(editor, &[Node::new(function, &wires)]).remove(0);
        copy.ports.extend(copy.bindings.iter().map(|&(id, index)| (id, Port::Buffer(index))));
        Self { step: copy.step, state: copy.state, ports: copy.ports }
    }

    /// Writes a call, which sees nothing that an earlier one left behind.
    pub(crate) fn call(&self, code: &mut Code<'_>) {
        chain::call(code, self.step, &self.state);
    }
}
