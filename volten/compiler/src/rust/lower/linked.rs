//! Calls of functions in other languages.

use rspirv::spirv::{Op, Word};

use super::super::linked::Linked;
use super::super::syntax::Binary;
use super::memory::flatten;
use super::value::Value;
use super::{Lowerer, Outcome};
use crate::interface::Role;
use crate::link::{Embedded, store};
use crate::program::Port;
use crate::spirv::load;

impl Lowerer<'_, '_> {
    /// Copies a function in. What it has captured becomes the kernel's buffers and scalars, from those
    /// of these indices on.
    pub(super) fn embed(&mut self, linked: &Linked, [buffers, scalars]: [usize; 2]) -> Embedded {
        let copy = Embedded::new(self.code, &linked.function);
        let outer = |&(variable, port): &(Word, Port)| match port {
            Port::Argument(index) => Some((variable, Port::Argument(scalars + index))),
            Port::Buffer(index) => {
                let at = linked.whole_buffers().position(|it| it.0 == index)?;
                Some((variable, Port::Buffer(buffers + at)))
            }
            _ => None,
        };
        self.ports.extend(copy.ports.iter().filter_map(outer));
        copy
    }

    pub(super) fn call_linked(
        &mut self,
        linked: &Linked,
        copy: &Embedded,
        arguments: Vec<Value>,
    ) -> Outcome<Value> {
        let variables = |role| {
            let buffers = linked.function.signature.buffers.iter().enumerate();
            buffers.filter(move |it| it.1.role == role).map(|(index, _)| {
                copy.ports.iter().filter(move |it| it.1 == Port::Buffer(index)).map(|it| it.0)
            })
        };
        let values = arguments.into_iter().flat_map(untupled);
        for ((value, element), ports) in values.zip(&linked.arguments).zip(variables(Role::Each)) {
            let mut ids = Vec::new();
            if flatten(element.form, &value, &mut ids).is_none() {
                return self.mismatch("a value of the element type");
            }
            ports.for_each(|port| store(self.code, port, &ids));
        }
        // A function that never sets its result returns zero.
        let port = variables(Role::Result).flatten().next();
        let ty = match port {
            Some(port) => self.code.pointee(port),
            None => self.host_type(&linked.result.data.ty, 0),
        };
        let zero = self.code.null(ty);
        port.inspect(|&port| self.code.effect(Op::Store, &[port, zero]));
        copy.call(self.code);
        let result = port.map_or(zero, |port| load(self.code, port));
        let result = self.with_form(result, linked.result.form);
        if !linked.is_predicate {
            return Ok(result);
        }
        let (word, zero) = (self.number(result)?, self.uint(0));
        Ok(self.arithmetic(Binary::Ne, word, zero).into())
    }
}

/// The values in nested tuples.
fn untupled(value: Value) -> Vec<Value> {
    match value {
        Value::Record(record) if record.is_tuple => {
            record.fields.iter().flat_map(|it| untupled(it.1.clone())).collect()
        }
        other => vec![other],
    }
}
