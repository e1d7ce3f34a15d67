//! How format 1 holds a [`Linkage`]: as debug names in the code.
//!
//! Only the loader reads them. A name, once given, keeps its meaning.

use rspirv::dr::Operand;
use rspirv::spirv::Op;

use crate::interface::{Grid, Interface};
use crate::program::{Linkage, Port};
use crate::spirv::{Editor, InstructionExt, instruction, split_words};

/// The name of the function that runs one thread.
const STEP: &str = "volten.step";

/// Names the function and its ports in the module that is being linked.
pub(crate) fn write(editor: &mut Editor, linkage: &Linkage) {
    let ports = linkage.ports.iter().filter_map(|&(id, port)| Some((id, label(port)?)));
    for (id, label) in ports.chain([(linkage.step, STEP.to_owned())]) {
        let notes = editor.notes_mut(id);
        notes.retain(|note| note.op() != Op::Name);
        notes.push(instruction(Op::Name, [Operand::IdRef(id), label.into()]));
    }
}

/// What [`write`](write()) left in a kernel's code.
pub(super) fn read(words: &[u32], interface: &Interface) -> Option<Linkage> {
    if !matches!(
        (interface.grid, interface.has_images()),
        (Grid::Linear { .. }, false) | (Grid::Tiled, true)
    ) {
        return None;
    }
    let (mut step, mut ports) = (None, Vec::new());
    for inst in split_words(words).1.filter(|inst| inst[0] & 0xffff == Op::Name as u32) {
        let &[_, id, ref text @ ..] = inst else { continue };
        let bytes = text.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0);
        match &*bytes.map(char::from).collect::<String>() {
            STEP => step = Some(id),
            name => ports.extend(port(name).map(|port| (id, port))),
        }
    }
    Some(Linkage { step: step?, ports })
}

fn label(port: Port) -> Option<String> {
    Some(match port {
        Port::Buffer(index) => format!("volten.element.{index}"),
        Port::Argument(index) => format!("volten.argument.{index}"),
        Port::Shape(index) => format!("volten.shape.{index}"),
        Port::Image(index) => format!("volten.pixel.{index}"),
        Port::ImageShape(index) => format!("volten.size.{index}"),
        Port::Threads => "volten.threads".to_owned(),
        Port::Gid => "volten.gid".to_owned(),
        // A kernel that has any other keeps no linkage.
        _ => return None,
    })
}

fn port(name: &str) -> Option<Port> {
    let index = name.strip_prefix("volten.")?.rsplit('.').next()?.parse().unwrap_or(0);
    [
        Port::Buffer(index),
        Port::Argument(index),
        Port::Shape(index),
        Port::Image(index),
        Port::ImageShape(index),
        Port::Threads,
        Port::Gid,
    ]
    .into_iter()
    .find(|&port| label(port).as_deref() == Some(name))
}
