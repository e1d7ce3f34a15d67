//! A compiled plan, for people.

use std::fmt::{self, Write};
use std::sync::Arc;

use crate::ir::{Form, Groups, Operation, Place, RangeMap, Region, Script};
use crate::report::one_line;

/// What a [`Job`](super::Job) does for one set of input shapes. Displaying it lists the levels,
/// barriers, fusions and memory.
#[derive(Clone)]
pub struct Explanation {
    name: Arc<str>,
    script: Arc<Script>,
}

impl Explanation {
    pub(super) fn new(name: Arc<str>, script: Arc<Script>) -> Self {
        Self { name, script }
    }

    /// The dispatches in one run, a fused one counting once.
    pub fn dispatches(&self) -> usize {
        self.operations()
            .filter(|operation| matches!(operation, Operation::Dispatch { .. }))
            .count()
    }

    /// The levels: groups of operations that do not depend on each other.
    pub fn levels(&self) -> usize {
        self.script.levels.len()
    }

    /// The barriers between levels. A run may need one more, to follow the work before it.
    pub fn barriers(&self) -> usize {
        self.script.levels.iter().filter(|level| level.barrier.is_needed()).count()
    }

    /// The operations that were dropped because nothing needs them.
    pub fn pruned(&self) -> usize {
        self.script.pruned
    }

    /// The memory that the job keeps for temporaries.
    pub fn temporary_bytes(&self) -> u64 {
        self.script
            .blocks
            .iter()
            .filter(|block| block.contents.is_none())
            .map(|block| block.desc.bytes())
            .sum()
    }

    /// The flow of data between operations, level by level, in Graphviz's DOT language.
    pub fn to_dot(&self) -> String {
        let mut dot = String::new();
        // Writing to a string cannot fail.
        let _ = self.write_dot(&mut dot);
        dot
    }

    fn write_dot(&self, dot: &mut String) -> fmt::Result {
        writeln!(dot, "digraph {} {{\n  node [shape=box];", Quoted(&self.name))?;
        // For each slot, the operation that last wrote each range, counted from 1.
        let mut writers = vec![RangeMap::<usize>::default(); self.script.places.len()];
        let mut number = 0;
        for (index, level) in self.script.levels.iter().enumerate() {
            let mut edges = Vec::new();
            writeln!(dot, "  subgraph cluster_{index} {{\n    label=\"level {index}\";")?;
            for operation in &level.operations {
                number += 1;
                writeln!(dot, "    n{number} [label={}];", Quoted(&title(operation)))?;
                operation.uses(|region, what| {
                    let (Some(what), slot) = (what, region.memory.index()) else { return };
                    let (name, before) = (self.memory(region), edges.len());
                    let name = Quoted(&name);
                    let earlier = writers[slot].overlapping(&region.range());
                    edges.extend(
                        earlier.map(|writer| format!("n{writer} -> n{number} [label={name}]")),
                    );
                    let is_outside = matches!(self.script.places[slot], Place::Outside(_));
                    if is_outside && (what.writes || edges.len() == before) {
                        edges.push(format!("{name} [shape=ellipse]"));
                        edges.push(if what.writes {
                            format!("n{number} -> {name}")
                        } else {
                            format!("{name} -> n{number}")
                        });
                    }
                    if what.writes {
                        writers[slot].update(region.range(), |writer| *writer = number);
                    }
                });
            }
            writeln!(dot, "  }}")?;
            edges.iter().try_for_each(|edge| writeln!(dot, "  {edge};"))?;
        }
        writeln!(dot, "}}")
    }

    fn operations(&self) -> impl Iterator<Item = &Operation<'static>> {
        self.script.levels.iter().flat_map(|level| &level.operations)
    }

    fn memory(&self, region: Region) -> String {
        let outputs = self.script.outputs.iter().filter(|form| matches!(form, Form::Memory { .. }));
        let inputs = self.script.ports.len() - outputs.count();
        let place = match self.script.places[region.memory.index()] {
            Place::Outside(index) if index < inputs => format!("input {index}"),
            Place::Outside(index) => format!("output {}", index - inputs),
            Place::Block(index) if self.script.blocks[index].contents.is_some() => {
                format!("constant {index}")
            }
            Place::Block(index) => format!("block {index}"),
            Place::Nowhere => unreachable!("no operation uses such memory"),
        };
        match self.script.labels.get(&region.memory) {
            Some(label) => format!("{} in {place}", one_line(label)),
            None => place,
        }
    }
}

fn title(operation: &Operation<'_>) -> String {
    match operation {
        Operation::Dispatch { kernel, call } => match call.launch.groups {
            Groups::Direct(_) => {
                format!("{} on {} threads", one_line(kernel.name()), call.launch.shape())
            }
            _ => format!("{} on a computed number of threads", one_line(kernel.name())),
        },
        Operation::Write { to, .. } | Operation::Copy { to, .. } => {
            format!("copy {} bytes", to.bytes)
        }
        Operation::Fill { to, .. } => format!("fill {} bytes", to.bytes),
        Operation::Clear { to, .. } => format!("fill an image of {} bytes", to.bytes),
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Script { levels, blocks, fusions, pruned, .. } = &*self.script;
        let (constants, shared): (Vec<_>, Vec<_>) =
            blocks.iter().partition(|block| block.contents.is_some());
        writeln!(f, "plan `{}`", one_line(&self.name))?;
        writeln!(
            f,
            "  dispatches: {}, levels: {}, barriers: {}",
            self.dispatches(),
            self.levels(),
            self.barriers()
        )?;
        writeln!(
            f,
            "  pruned: {pruned}, fused: {} kernels into {}",
            fusions.iter().sum::<usize>(),
            fusions.len()
        )?;
        let constant_bytes: u64 = constants.iter().map(|block| block.desc.bytes()).sum();
        writeln!(
            f,
            "  temporaries: {} bytes in {} blocks, constants: {constant_bytes} bytes",
            self.temporary_bytes(),
            shared.len()
        )?;
        for (index, level) in levels.iter().enumerate() {
            if level.barrier.is_needed() {
                writeln!(f, "barrier {:?} -> {:?}", level.barrier.before, level.barrier.after)?;
            }
            writeln!(f, "level {index}")?;
            for operation in &level.operations {
                let mut sides = [Vec::new(), Vec::new()];
                operation.uses(|region, what| {
                    what.iter()
                        .for_each(|what| sides[usize::from(what.writes)].push(self.memory(region)))
                });
                let [reads, writes] = sides.map(|names| names.join(", "));
                writeln!(f, "  {}: [{reads}] -> [{writes}]", title(operation))?;
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Text as a DOT string that shows just those characters.
struct Quoted<'a>(&'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for c in self.0.chars() {
            match c {
                '"' | '\\' => write!(f, "\\{c}"),
                '&' => f.write_str("&amp;"),
                c if c.is_control() => f.write_char(' '),
                c => f.write_char(c),
            }?;
        }
        f.write_char('"')
    }
}
