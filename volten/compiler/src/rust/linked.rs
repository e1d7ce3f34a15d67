//! A value kernel of any language, in place of a closure.

use std::sync::Arc;

use super::element::Element;
use crate::cache::Digest;
use crate::error::{Error, Result};
use crate::interface::{Access, Role, Storage};
use crate::link::{Function, numbers};

/// A [`Function`] that Rust code can call. Its `each` buffers are the arguments, and its other buffers
/// and its scalars are what it has captured.
#[derive(Debug)]
pub struct Linked {
    pub(super) function: Arc<Function>,
    pub(super) digest: Digest,
    pub(super) arguments: Vec<Element>,
    pub(super) result: Element,
    /// Whether the caller takes the result for a `bool`.
    pub(super) is_predicate: bool,
}

impl Linked {
    pub(super) fn new(
        function: Arc<Function>,
        digest: Digest,
        [arguments, mut results]: [Vec<Element>; 2],
        is_predicate: bool,
    ) -> Result<Self> {
        let buffers = &function.signature.buffers;
        let invalid = |reason: String| Error::InvalidKernel {
            kernel: function.name().to_owned(),
            reason: format!("it cannot be this closure, since {reason}"),
        };
        if let Some(written) =
            buffers.iter().find(|it| it.access == Access::Write && it.role != Role::Result)
        {
            return Err(invalid(format!("it writes to `{}`", written.names[0])));
        }
        for (role, verb, wanted) in
            [(Role::Each, "takes `each` of", &arguments), (Role::Result, "returns", &results)]
        {
            let own: Vec<_> = buffers.iter().filter(|it| it.role == role).collect();
            if own.len() != wanted.len() || !own.iter().zip(wanted).all(|(a, b)| holds(a, b)) {
                let own = own.iter().filter_map(|it| Some(it.ty.open_array()?.0.to_string()));
                let wanted = wanted.iter().map(|it| it.data.ty.to_string());
                let [own, wanted] =
                    [own.collect(), wanted.collect()].map(|it: Vec<_>| it.join(", "));
                return Err(invalid(format!("it {verb} ({own}), and the closure has ({wanted})")));
            }
        }
        let result = results.pop().ok_or_else(|| invalid("it returns nothing".into()))?;
        Ok(Self { function, digest, arguments, result, is_predicate })
    }

    /// The names of what it has captured, in the order in which a call passes that.
    pub fn captures(&self) -> impl Iterator<Item = &str> {
        let scalars = self.function.signature.arguments.iter().map(|it| &*it.0);
        self.whole_buffers().map(|(_, it)| &*it.names[0]).chain(scalars)
    }

    /// The buffers that it has captured, each with its index.
    pub(super) fn whole_buffers(&self) -> impl Iterator<Item = (usize, &Storage)> {
        self.function.signature.buffers.iter().enumerate().filter(|it| it.1.role == Role::Whole)
    }
}

fn holds(buffer: &Storage, element: &Element) -> bool {
    buffer.ty.open_array().is_some_and(|(own, _)| numbers(own) == numbers(&element.data.ty))
}
