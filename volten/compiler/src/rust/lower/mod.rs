//! Runs a syntax tree on symbolic values, and writes the SPIR-V that does the same.
//!
//! Only numbers exist on the device. Structs, enums, references, closures and iterators are
//! [`Value`]s here, and every call is inlined. A value that must outlive a branch or an iteration goes
//! through a [`Cell`], which takes its shape from what is stored in it.

mod call;
mod cast;
mod cell;
mod control;
mod declare;
mod device;
mod entry;
mod expr;
mod flow;
mod images;
mod intrinsic;
mod items;
mod iterate;
mod linked;
mod memory;
mod numbers;
mod operators;
mod pattern;
mod place;
mod report;
mod value;
mod words;

use std::rc::Rc;

use rspirv::dr::Instruction;
use rspirv::spirv::Word;
use rustc_hash::FxHashMap;

pub(super) use self::entry::compile;
use self::flow::Step;
use self::value::{Cell, Place, Position, Value};
use super::sites::{Instance, Site, TypeName};
use super::syntax::SiteId;
use crate::error::Error;
use crate::program::Port;
use crate::spirv::Code;

/// Why lowering an expression returned no value.
enum Stop {
    /// Control never reaches its end.
    Diverged,
    Failed(Box<Error>),
}

type Outcome<T> = Result<T, Stop>;

struct Lowerer<'a, 'b> {
    /// Holds the instructions since the last of `steps`.
    code: &'a mut Code<'b>,
    steps: Vec<Step>,
    variables: Vec<Instruction>,
    /// What the expression being lowered is inside of and can leave, by [`flow::Label`].
    targets: Vec<Target>,
    /// How many of the device's branches and loops it is inside of.
    depth: usize,
    frame: Frame,
    /// Where in the user's source lowering is.
    position: Position,
    /// The functions being inlined, outermost first. A closure is `None`.
    calls: Vec<Option<Rc<Instance>>>,
    /// By the address of the definition.
    instances: FxHashMap<usize, Rc<Instance>>,
    /// How many expressions have been lowered, which also dates cells.
    clock: usize,
    /// Each cell that has gained an alternative: when it was made, and last looked at before that.
    growth: Vec<[usize; 2]>,
    /// The name of each variant, by its tag.
    variants: Vec<Rc<str>>,
    ports: Vec<(Word, Port)>,
    /// The buffers whose elements are loaded whole, as soon as they are indexed.
    copied: Vec<Word>,
    columns: Vec<items::Column>,
    /// Whether this is the code of a template, which is a kernel that has items, and not that of a closure
    /// which it was given. A check at each of its unrolled accesses would take a driver minutes to compile.
    is_in_template: bool,
    /// The closures that the kernel was given.
    given: Vec<Rc<Instance>>,
    workgroup_size: [u32; 3],
    /// Whether threads pass values to each other through buffers or images.
    is_fenced: bool,
    /// Whether each float operation must round by itself.
    is_exact: bool,
}

/// One call of a function or a closure.
#[derive(Clone)]
struct Frame {
    function: Rc<Instance>,
    locals: Vec<Option<Place>>,
    /// The target that each label of the tree stands for now.
    labels: Vec<flow::Label>,
}

struct Target {
    result: Rc<Cell>,
    /// Whether the code has a jump to it.
    is_reached: bool,
    /// The value of a `break` that is sure to be taken, and so needs no jump.
    only_value: Option<Value>,
    /// The `depth` at its start.
    depth: usize,
}

impl Lowerer<'_, '_> {
    fn fail<T>(&self, message: impl Into<String>) -> Outcome<T> {
        let Position { file, line } = self.position;
        let (file, message, source_line) = (file.to_owned(), message.into(), String::new());
        Err(Stop::Failed(Box::new(Error::Compile { file, line, column: 0, message, source_line })))
    }

    fn check_limit(
        &self,
        limit: &'static str,
        needed: usize,
        allowed: usize,
        advice: &'static str,
    ) -> Outcome<()> {
        if needed <= allowed {
            return Ok(());
        }
        Err(Stop::Failed(Box::new(Error::Limit {
            what: format!("the size of `{}` with every call inlined", self.code.kernel),
            limit,
            needed: needed as u64,
            allowed: allowed as u64,
            advice,
        })))
    }

    /// For a value of another kind than rustc has checked it to be.
    fn mismatch<T>(&self, wanted: &str) -> Outcome<T> {
        self.fail(format!(
            "a device needs {wanted} here; it cannot follow a `Deref` or an operator whose `impl` \
             lacks `#[volten::function]`"
        ))
    }

    fn site(&self, site: SiteId) -> Outcome<&Site> {
        self.frame.function.sites.get(site).map_or_else(|| self.mismatch("a known item"), Ok)
    }

    fn type_at(&self, site: SiteId) -> Outcome<TypeName> {
        if let &Site::Type(name) = self.site(site)? { Ok(name) } else { self.mismatch("a type") }
    }
}

/// Turns divergence into `None`.
fn reached<T>(outcome: Outcome<T>) -> Outcome<Option<T>> {
    match outcome {
        Ok(value) => Ok(Some(value)),
        Err(Stop::Diverged) => Ok(None),
        Err(failure) => Err(failure),
    }
}

/// Sets an entry of a table that grows as needed.
fn set<T: Clone + Default>(table: &mut Vec<T>, index: usize, value: T) {
    table.resize(table.len().max(index + 1), T::default());
    table[index] = value;
}
