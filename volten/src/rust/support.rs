//! What the macros for Rust kernels expand to. Not part of the API.
//!
//! Several of these traits choose by a type's bounds, which Rust allows only in method lookup: each is
//! for one reference fewer than the one before it, and so is tried after it.

pub use volten_compiler::Coverage;
pub use volten_compiler::rust::{Instance, Kernel, Operation, Parameter, Returns, syntax};

pub use crate::language::constants::{Length, constant, constant_of, repeat};
pub use crate::language::library::{functions, iterable};
pub use crate::language::operators::{Operator, left, only, op, operation, right};
pub use crate::language::slots::{
    Definition, Same, Slot, Tag, Unmarked, any, call, function, is, never, refers_to, tagged, tie,
    tried,
};
pub use crate::resource::typed::cache::{Compiled, compiled, compiled_with};
pub use crate::resource::typed::call::{Call, closure_parameter, describe};
pub use crate::resource::typed::captures::{self, capture};
pub use crate::resource::typed::elements::{Passed, items_parameter, key_of};
pub use crate::resource::typed::parameters::{
    Argument, Each, EachMut, EachPixel, Shared, Value, Whole, WholeMut, declare, returns,
};
pub use crate::resource::typed::textures::{returns_pixel, written_texture};

/// What the templates of `algo` are made with.
pub mod templates {
    pub use volten_compiler::rust::Constant;

    pub use crate::language::constants::{Other, ToConstant};
    pub use crate::language::items::{
        Items, add, chain, convert, fence, high_half, list, multiply, round_exactly, scratch,
        zip_lanes, zip_words,
    };
    pub use crate::resource::typed::adapters::{Borrowed, Mapped, borrowed, borrowed_mut, mapped};
    pub use crate::resource::typed::elements::widest_of;
    pub use crate::resource::typed::row::{widest_in, words_in};
}

/// The traits that a shadow needs in scope.
pub mod methods {
    pub use crate::language::constants::{
        AnyConstant as _, DebugConstant as _, KnownConstant as _,
    };
    pub use crate::language::library::methods::*;
    pub use crate::language::operators::{
        BuiltInOperator as _, MarkedOperator as _, ReferencedOperator as _,
    };
}
