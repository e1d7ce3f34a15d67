//! The type of every public item that this release adds. These only have to compile.
//!
//! A line's generic parameters come first, in braces. It is checked for every type that they allow.

/// A function or a constant, and its type.
macro_rules! signatures {
    ($($({$($generics:tt)*})? $item:path: $ty:ty;)*) => {$(
        const _: () = {
            fn holds<$($($generics)*)?>() {
                let _: $ty = $item;
            }
        };
    )*};
}

/// A struct, and the types of its public fields.
macro_rules! fields {
    ($($({$($generics:tt)*})? $owner:path { $($field:tt: $ty:ty),* $(,)? })*) => {$(
        const _: () = {
            fn holds<$($($generics)*)?>(it: &mut $owner) {
                $(let field = Some(&mut it.$field);
                let _: Option<&mut $ty> = field;)*
            }
        };
    )*};
}

/// An enum, and its variants that have no fields.
macro_rules! unit_variants {
    ($($owner:ident { $($variant:ident),* $(,)? })*) => {$($(
        const _: fn($owner) -> bool = |it| matches!(it, $owner::$variant);
        const _: fn() -> $owner = || $owner::$variant;
    )*)*};
}

/// A variant, and the types of its fields.
macro_rules! variants {
    ($($owner:ident::$variant:ident { $($field:tt: $ty:ty),* $(,)? })*) => {$($(
        const _: fn($owner) -> Option<$ty> = |it| match it {
            $owner::$variant { $field: field, .. } => Some(field),
            _ => None,
        };
    )*)*};
}

/// A type, and traits that it implements.
macro_rules! traits {
    ($($({$($generics:tt)*})? $ty:ty: $($bound:path),+;)*) => {$(
        const _: () = {
            fn holds<$($($generics)*)?>(it: $ty) -> impl Sized $(+ $bound)+ {
                it
            }
        };
    )*};
}

mod algo;
mod errors;
mod images;
#[cfg(unix)]
mod interop;
mod plans;
mod present;
mod root;
mod rust;
#[cfg(unix)]
mod sys;
mod types;
