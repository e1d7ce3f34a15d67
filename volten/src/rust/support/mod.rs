//! What the macros for Rust kernels expand to. Not part of the API.
//!
//! Several of these traits choose by a type's bounds, which Rust allows only in method lookup: each is
//! for one reference fewer than the one before it, and so is tried after it.

#![allow(clippy::missing_errors_doc, clippy::exhaustive_enums, clippy::exhaustive_structs)]

mod cache;
pub(crate) mod call;
pub mod captures;
pub(super) mod constants;
pub(super) mod operators;
pub(crate) mod parameters;
pub(super) mod slots;

pub use volten_compiler::rust::{Instance, Kernel, Operation, Parameter, Returns, syntax};

pub use self::cache::{Compiled, compiled};
pub use self::call::{Call, closure_parameter, describe};
pub use self::captures::capture;
pub use self::constants::{Length, constant, repeat};
pub use self::operators::{Operator, left, only, op, operation, right};
pub use self::parameters::{
    Argument, Each, EachMut, EachPixel, Shared, Value, Whole, WholeMut, declare, returns,
    returns_pixel, written_texture,
};
pub use self::slots::{
    Definition, Same, Slot, Tag, Unmarked, any, call, function, is, never, refers_to, tie, tried,
};
pub use super::library::{functions, iterable};

/// The traits that a shadow needs in scope.
pub mod methods {
    pub use super::super::library::methods::*;
    pub use super::constants::{AnyConstant as _, DebugConstant as _, KnownConstant as _};
    pub use super::operators::{
        BuiltInOperator as _, MarkedOperator as _, ReferencedOperator as _,
    };
}
