//! Calls, which are all inlined.

use std::rc::Rc;

use super::super::sites::{Definition, Instance};
use super::super::syntax::{Expr, Pattern};
use super::value::{Callee, Place, Value};
use super::{Frame, Lowerer, Outcome};

impl Lowerer<'_, '_> {
    pub(super) fn function(&mut self, definition: Definition) -> Value {
        let instance =
            self.instances.entry(definition as usize).or_insert_with(|| Rc::new(definition()));
        Value::Function(Rc::new(Callee::Function(instance.clone(), Vec::new())))
    }

    pub(super) fn call_expr(
        &mut self,
        callee: &'static Expr,
        arguments: &'static [Expr],
    ) -> Outcome<Value> {
        let callee = self.value(callee).and_then(|it| self.referent(it))?;
        let types = match &callee {
            Value::Function(callee) => match &**callee {
                Callee::Function(instance, _) => &instance.parameters[..],
                Callee::Closure(..) | Callee::Linked(..) => &[],
            },
            _ => &[],
        };
        let mut values = Vec::with_capacity(arguments.len());
        for (index, argument) in arguments.iter().enumerate() {
            // A receiver is borrowed or dereferenced as the method needs.
            values.push(match types.get(index) {
                Some(ty) => {
                    let place = self.place(argument, ty.is_mutable_reference())?;
                    self.adjust(place, ty.references()).and_then(|it| self.load(&it))?
                }
                None => self.value(argument)?,
            });
        }
        self.call(&callee, values)
    }

    pub(super) fn call(&mut self, callee: &Value, arguments: Vec<Value>) -> Outcome<Value> {
        let Value::Function(callee) = self.referent(callee.clone())? else {
            return self.mismatch("a function or a closure");
        };
        match &*callee {
            Callee::Function(instance, captured) => {
                self.check_recursion(instance)?;
                let mut arguments = [captured.clone(), arguments].concat();
                for (argument, ty) in arguments.iter_mut().zip(&instance.parameters) {
                    let place = self.adjust(Place::Value(argument.clone()), ty.references())?;
                    *argument = self.load(&place)?;
                }
                let frame =
                    Frame { function: instance.clone(), locals: Vec::new(), labels: Vec::new() };
                let (tree, outer) = (instance.tree, self.is_in_template);
                self.is_in_template &= !self.given.iter().any(|it| Rc::ptr_eq(it, instance));
                let code = (tree.parameters, &tree.body);
                let result = self.inline(Some(instance.clone()), frame, code, arguments);
                self.is_in_template = outer;
                result
            }
            Callee::Closure(parameters, body, frame, position) => {
                let outer = std::mem::replace(&mut self.position, *position);
                let result = self.inline(None, frame.clone(), (parameters, body), arguments);
                self.position = outer;
                result
            }
            Callee::Linked(linked, copy) => self.call_linked(linked, copy, arguments),
        }
    }

    fn inline(
        &mut self,
        function: Option<Rc<Instance>>,
        frame: Frame,
        (parameters, body): (&'static [Pattern], &'static Expr),
        arguments: Vec<Value>,
    ) -> Outcome<Value> {
        let outer = std::mem::replace(&mut self.frame, frame);
        self.calls.push(function);
        let mut pairs = parameters.iter().zip(arguments);
        let bound = pairs.try_for_each(|(pattern, value)| self.bind(pattern, &Place::Value(value)));
        let result = bound.and_then(|()| self.value(body));
        self.calls.pop();
        self.frame = outer;
        result
    }

    /// A closure may call the function that called it, as one `map` inside another does, but not for ever.
    fn check_recursion(&self, instance: &Rc<Instance>) -> Outcome<()> {
        const MAX_NESTED: usize = 8;
        let is_same = |call: &&Rc<Instance>| Rc::ptr_eq(call, instance);
        let mut direct = self.calls.iter().rev().map_while(Option::as_ref);
        if direct.find(is_same).is_none()
            && self.calls.iter().flatten().filter(is_same).count() < MAX_NESTED
        {
            return Ok(());
        }
        self.fail(format!(
            "`{}` calls itself, and a device has no stack for that; write it as a loop",
            instance.tree.name
        ))
    }
}
