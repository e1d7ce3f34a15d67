//! A plan's parameter, as an argument of a Rust kernel and as what a closure captures.

use super::{Param, Planner};
use crate::element::Element;
use crate::resource::args::AsArgument;
use crate::resource::typed::call::Call;
use crate::resource::typed::captures::{Capture, CaptureMemory};
use crate::resource::typed::parameters::{Argument, Value, declare};
use volten_compiler::rust::Parameter;

#[diagnostic::do_not_recommend]
impl<T: Element> Argument<Value<T>, Planner> for Param<T> {
    fn pass<'a>(&'a self, call: &mut Call<'a, Planner>) {
        Capture::pass(self, call);
    }
}

#[diagnostic::do_not_recommend]
impl<T: Element> Argument<Value<T>, Planner> for &Param<T> {
    fn pass<'a>(&'a self, call: &mut Call<'a, Planner>) {
        Capture::pass(*self, call);
    }
}

impl<'a, T> CaptureMemory<'a> for &'a Param<T> {
    type Captured = Self;

    fn captured_by_closure(self) -> Self {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<'a, 'b: 'a, T: Element> Capture<'a, Planner> for &'b Param<T> {
    type Inside = T;

    fn parameter(name: &'static str) -> Parameter {
        declare::<Value<T>>(name)
    }

    fn pass(self, call: &mut Call<'a, Planner>) {
        call.push::<T>(Some(T::LAYOUT), self.as_argument());
    }
}
