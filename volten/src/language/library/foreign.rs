//! Implements operators for the types of other crates.

use volten_compiler::rust::Operation;
use volten_macros::twin;

use crate::language::operators::{Operator, op};
use crate::language::slots::{Definition, Tag, instance};

/// A call of the twin that `call` would make.
pub(super) fn function<R, D: Definition>(_call: impl FnOnce() -> Tag<R, D>) -> Operation {
    Operation::Function(instance::<D>)
}

/// `*a *= b`, for a type that multiplies by a function.
#[twin]
pub(super) fn multiply<T: Copy + std::ops::Mul<Output = T> + Operator<op::Mul, T>>(
    a: &mut T,
    b: T,
) {
    *a = *a * b;
}

/// Implements each operator for `$a` with a `$b`, and with references on either side.
macro_rules! operators {
    ($($op:ident)*: $a:ty, $b:ty => $operation:expr) => {$(
        operators!(@exactly $op: $a, $b => $operation);
        operators!(@exactly $op: $a, &$b => $operation);
        operators!(@exactly $op: &$a, $b => $operation);
        operators!(@exactly $op: &$a, &$b => $operation);
    )*};
    (@exactly $op:ident: $a:ty, $b:ty => $operation:expr) => {
        impl Operator<op::$op, $b> for $a {
            #[inline]
            fn operation() -> Operation {
                $operation
            }
        }
    };
}

pub(super) use operators;
