//! The wording of what can be wrong with a call.

use volten_compiler::Type;
use volten_compiler::interface::Role;

use super::argument::Argument;
use super::list::List;
use crate::error::{ArgumentProblem as Problem, Error};
use crate::ir::Backend;
use crate::kernel::{Kernel, Target};
use crate::report::Caller;
use crate::shape::Shape;

/// Adds the label of the buffer or image that `error` blames.
#[cold]
pub(crate) fn with_label(error: Error, backend: &impl Backend, args: &List) -> Error {
    let Error::Argument { argument, .. } = &error else { return error };
    let blamed = args.entries().iter().rfind(|entry| args.name(entry) == argument);
    match blamed.map(|entry| &entry.contents) {
        Some(Argument::Buffer(borrowed) | Argument::Image(borrowed, _))
            if borrowed.owner == backend.id() =>
        {
            error.about(backend.label(borrowed.view.region.memory))
        }
        _ => error,
    }
}

#[cold]
pub(super) fn unknown(kernel: &Kernel, name: &str) -> Error {
    let params = kernel.params();
    let (problem, opening) = match params.find(name) {
        Some(_) => (Problem::Ambiguous, "several things in the kernel have that name; it takes"),
        None => (Problem::Unknown, "the kernel has nothing of that name; it takes"),
    };
    let buffers = (0..params.extents.len()).map(Target::Buffer);
    let targets = buffers
        .chain((0..kernel.interface().images.len()).map(Target::Image))
        .chain((0..kernel.interface().samplers.len()).map(Target::Sampler))
        .chain((0..params.members.len()).map(Target::Member));
    let names: Vec<_> = targets
        .filter_map(|target| best_name(kernel, target))
        .map(|name| format!("`{name}`"))
        .collect();
    let names = if names.is_empty() { "no arguments".into() } else { names.join(", ") };
    Error::argument(kernel.name(), name, problem, format!("{opening} {names}"))
}

#[cold]
pub(super) fn missing(kernel: &Kernel, target: Target) -> Error {
    let interface = kernel.interface();
    let reason = match target {
        Target::Buffer(index) if interface.buffers[index].role == Role::Result => {
            "the kernel returns a value; use `call`, or pass a buffer for it under this name".into()
        }
        Target::Buffer(index) => {
            format!("missing; pass a buffer of {}", interface.buffers[index].ty)
        }
        Target::Image(index) if interface.images[index].role == Role::Result => {
            "the kernel returns a pixel; use `call_image`, or pass an image for it under this name"
                .into()
        }
        Target::Image(_) => "missing; pass an image".into(),
        Target::Sampler(_) => "missing; pass a `Sampler`".into(),
        Target::Member(index) | Target::Block(index) => {
            let place = &kernel.params().members[index];
            format!(
                "missing; pass a value of {}",
                interface.blocks[place.block].members[place.index].ty
            )
        }
    };
    Error::argument(
        kernel.name(),
        best_name(kernel, target).unwrap_or("?"),
        Problem::Missing,
        reason,
    )
}

#[cold]
pub(super) fn repeated(kernel: &Kernel, name: &str) -> Error {
    let reason =
        "given twice, under this name, another of its names or that of its block; give it once";
    Error::argument(kernel.name(), name, Problem::Repeated, reason)
}

#[cold]
pub(super) fn wrong_size(kernel: &Kernel, name: &str, expected: &Type, bytes: u64) -> Error {
    let needed = match (expected.size(), expected.open_array()) {
        (0, Some((_, stride))) => format!("a multiple of {stride}"),
        (size, _) => format!("at least {size}"),
    };
    let reason =
        format!("{expected} takes {needed} bytes, and the buffer has {bytes}; pad the buffer");
    Error::argument(kernel.name(), name, Problem::Size, reason)
}

#[cold]
pub(super) fn returns_otherwise(kernel: &Kernel, method: &str, declaration: &str) -> Error {
    let (returns, suited) = match (kernel.params().result, kernel.params().result_image) {
        (Some(_), _) => ("elements of a buffer", "call"),
        (_, Some(_)) => ("pixels", "call_image"),
        _ => ("nothing", "run"),
    };
    let reason = format!(
        "`{method}` needs a value kernel that declares `{declaration}`, and this one returns {returns}; use `{suited}`"
    );
    Error::InvalidKernel { kernel: kernel.name().into(), reason, at: Caller::default() }
}

#[cold]
pub(super) fn result_given(kernel: &Kernel, name: &str) -> Error {
    let reason = "the call makes the result itself; leave this out, or use `run`";
    Error::argument(kernel.name(), name, Problem::Repeated, reason)
}

#[cold]
pub(super) fn result_of_unknown_size(kernel: &Kernel) -> Error {
    let reason = "`call` must know the size of its result, which a count in a buffer hides; \
                  use `run`, and pass a buffer for the result";
    threads(kernel, reason.into())
}

#[cold]
pub(super) fn no_thread_count(kernel: &Kernel, buffers: usize) -> Error {
    let reason = format!(
        "the thread count is unknown, since the call binds {buffers} buffers or images and none is marked to \
         set it; add `.threads(n)` to the arguments"
    );
    threads(kernel, reason)
}

#[cold]
pub(super) fn shapes_differ(
    kernel: &Kernel,
    first: (Option<&str>, Shape),
    second: (&str, Shape),
) -> Error {
    let name = |name| format!("`{name}`");
    let reason = format!(
        "{} has shape {} and {} has shape {}; each thread takes one element, so slice or reshape \
         them to agree",
        first.0.map_or("the grid of threads".into(), name),
        first.1,
        name(second.0),
        second.1,
    );
    threads(kernel, reason)
}

fn threads(kernel: &Kernel, reason: String) -> Error {
    Error::Threads { kernel: kernel.name().into(), reason, at: Caller::default() }
}

fn best_name(kernel: &Kernel, target: Target) -> Option<&str> {
    let mut names = kernel.params().names.iter();
    names.find(|param| param.target == target && !param.is_ambiguous).map(|param| &*param.name)
}
