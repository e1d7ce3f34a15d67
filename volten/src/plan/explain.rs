//! A compiled plan, for people.

use std::collections::HashMap;
use std::fmt::{self, Write};
use std::sync::Arc;

use crate::ir::{Groups, Kind, Level, Obstacle, Operation, RangeMap, Region, Script, Stretch};
use crate::report::{Caller, one_line};

/// What a [`Job`](super::Job) does for one set of input shapes. Displaying it lists the levels,
/// barriers and memory, and says why each kernel is or is not fused with those that read its result.
#[derive(Clone)]
pub struct Explanation {
    name: Arc<str>,
    script: Arc<Script>,
}

impl Explanation {
    pub(super) fn new(name: Arc<str>, script: Arc<Script>) -> Self {
        Self { name, script }
    }

    /// The number of dispatches in one run. A fused dispatch counts once. In these counts a loop counts
    /// for the most iterations that it can run.
    pub fn dispatches(&self) -> usize {
        self.total(|level| level.operations.iter().filter(|it| it.is_a_call()).count())
    }

    /// The number of levels, which are groups of operations that do not depend on each other.
    pub fn levels(&self) -> usize {
        self.total(|_| 1)
    }

    /// The number of pipeline barriers between levels. Levels that run in one workgroup need none. A run
    /// may need one more, to follow the work before it.
    pub fn barriers(&self) -> usize {
        self.total(|level| level.barrier.is_needed().into())
    }

    fn total(&self, count: impl Fn(&Level) -> usize) -> usize {
        let once = |stretch: &Stretch| {
            self.script.levels[stretch.levels.clone()].iter().map(&count).sum::<usize>()
        };
        self.script
            .stretches
            .iter()
            .fold(0, |sum, it| sum.saturating_add(once(it).saturating_mul(it.times)))
    }

    /// The number of operations that were dropped because nothing needs them.
    pub fn pruned(&self) -> usize {
        self.script.pruned
    }

    /// The memory that a run needs for temporaries, besides its outputs. Temporaries may also use the
    /// outputs' memory.
    pub fn temporary_bytes(&self) -> u64 {
        self.script.temporary_bytes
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
                    let is_outside = self.script.slots[slot].kind.port().is_some();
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

    /// A sentence for each kernel and each that reads what it wrote, with how often that comes up.
    fn pairs(&self) -> Vec<(String, usize)> {
        let (mut lines, mut indices) = (Vec::new(), HashMap::new());
        let mut writers = vec![None; self.script.slots.len()];
        for step in &self.script.steps {
            let operation = self.script.plain(step);
            let name = if let Operation::Dispatch { kernel, call } = operation
                && call.transfer.is_none()
            {
                Some(one_line(kernel.name()))
            } else {
                None
            };
            let mut sources = Vec::new();
            operation.uses(|region, what| {
                let writer = &mut writers[region.memory.index()];
                sources.extend(writer.clone().filter(|_| what.is_some()));
                if what.is_some_and(|what| what.writes) {
                    *writer = name.clone().map(|name| (step, name));
                }
            });
            sources.dedup_by(|a, b| std::ptr::eq(a.0, b.0));
            let Some(name) = name else { continue };
            for (source, from) in sources.into_iter().filter(|it| !std::ptr::eq(it.0, step)) {
                let line = if source.done_at == step.done_at {
                    format!("`{from}` is fused with `{name}`")
                } else {
                    let reason = reason(source.obstacle.unwrap_or(Obstacle::Stored));
                    format!("`{from}` is not fused with `{name}`: {reason}")
                };
                let index = *indices.entry(line).or_insert_with_key(|line| {
                    lines.push((line.clone(), 0));
                    lines.len() - 1
                });
                lines[index].1 += 1;
            }
        }
        lines
    }

    fn memory(&self, region: Region) -> String {
        let Script { first_output, first_block, .. } = *self.script;
        let place = self.script.place(region.memory);
        let is_constant =
            matches!(self.script.slots[region.memory.index()].kind, Kind::Constant(_));
        let memory = match place.memory {
            index if index < first_output => format!("input {index}"),
            index if index < first_block => format!("output {}", index - first_output),
            index if is_constant => format!("constant {}", index - first_block),
            index => format!("block {}", index - first_block),
        };
        let place =
            if place.offset == 0 { memory } else { format!("{memory} at {}", place.offset) };
        match self.script.labels.get(&region.memory) {
            Some(label) => format!("{} in {place}", one_line(label)),
            None => place,
        }
    }
}

fn reason(obstacle: Obstacle) -> &'static str {
    match obstacle {
        Obstacle::SwitchedOff => "fusion is switched off",
        Obstacle::Writer => "the first is no value kernel with a known thread count",
        Obstacle::Reader => "the second is no value kernel, and has no load hook for the result",
        Obstacle::Stored => "the first writes other than one element a thread",
        Obstacle::Shared => "several dispatches read the result",
        Obstacle::Gathered => {
            "a thread reads more than its own element of the result, or as another type"
        }
        Obstacle::Disturbed => "an input of the first changes before the second runs",
        Obstacle::Heavy => "the map is too long to run in a load or a store",
        Obstacle::Probed => "one of them logs or is checked",
        Obstacle::Limit => "one dispatch would be over a limit",
        Obstacle::Barriers => "it would hold other work back for longer than it saves",
        Obstacle::Loop => "a loop starts or ends between them",
        Obstacle::Memory => "it would keep too much memory alive",
    }
}

fn title(operation: &Operation<'_>) -> String {
    match operation {
        Operation::Dispatch { kernel, call } => match (call.transfer, call.launch.groups) {
            (Some(it), _) => format!("{:?} {} bytes", it.activity, it.bytes).to_lowercase(),
            (_, Groups::Direct(_)) => {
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

/// Where a dispatch's calls were made, apart from those whose kernels are named after that line.
fn callers(operation: &Operation<'_>) -> String {
    let Operation::Dispatch { kernel, call } = operation else { return String::new() };
    let mut lines = Vec::new();
    for origin in call.origins(kernel) {
        let Some(at) = origin.location else { continue };
        let line = format!("{}:{}", at.file(), at.line());
        if !origin.kernel.ends_with(&Caller(Some(at)).name("")) && !lines.contains(&line) {
            lines.push(line);
        }
    }
    if lines.is_empty() { String::new() } else { format!(" (at {})", lines.join(", ")) }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Script { levels, steps, pruned, spare_bytes, .. } = &*self.script;
        let unfused = steps.iter().filter(|step| step.unfused.is_some()).count();
        writeln!(f, "plan `{}`", one_line(&self.name))?;
        writeln!(
            f,
            "  dispatches: {}, levels: {}, barriers: {}",
            self.dispatches(),
            self.levels(),
            self.barriers()
        )?;
        let fused = self.script.operations().count() + unfused - steps.len();
        writeln!(f, "  pruned: {pruned}, fused: {unfused} kernels into {fused}")?;
        let constant_bytes: usize = self.script.constants().map(|it| it.len()).sum();
        writeln!(
            f,
            "  temporaries: {} bytes, constants: {constant_bytes} bytes",
            self.temporary_bytes()
        )?;
        if spare_bytes.is_none() {
            writeln!(f, "  it runs step by step, since a recording would hold too much memory")?;
        }
        for (line, count) in self.pairs() {
            if count > 1 { writeln!(f, "{line} ({count} times)") } else { writeln!(f, "{line}") }?;
        }
        let mut loops = self.script.stretches.iter().filter(|it| it.times > 1).peekable();
        for (index, level) in levels.iter().enumerate() {
            if let Some(Stretch { levels, times, gate, .. }) =
                loops.next_if(|it| it.levels.start == index)
            {
                let (most, last) = (if gate.is_some() { "up to " } else { "" }, levels.end - 1);
                writeln!(f, "loop of levels {index} to {last}, {most}{times} times")?;
            }
            if level.barrier.is_needed() {
                writeln!(f, "barrier {:?} -> {:?}", level.barrier.before, level.barrier.after)?;
            }
            if let Some(sequence) = &level.sequence {
                writeln!(
                    f,
                    "levels {index} to {} run in one workgroup",
                    index + sequence.levels - 1
                )?;
            }
            writeln!(f, "level {index}")?;
            for operation in &level.operations {
                let mut sides = [Vec::new(), Vec::new()];
                operation.uses(|region, what| {
                    what.iter()
                        .for_each(|what| sides[usize::from(what.writes)].push(self.memory(region)))
                });
                let [reads, writes] = sides.map(|names| names.join(", "));
                writeln!(
                    f,
                    "  {}: [{reads}] -> [{writes}]{}",
                    title(operation),
                    callers(operation)
                )?;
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
