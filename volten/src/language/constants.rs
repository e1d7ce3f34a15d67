//! Values that the host computes for a kernel: `const` items, `const` blocks and variants with no fields.

use std::fmt::Debug;
use std::hash::{Hash, Hasher};
use std::ops::{Range, RangeInclusive};

use volten_compiler::rust::{Constant, Site};
use volten_types::{Format, Scalar};

use super::slots::{Slot, conjure, never};
use crate::element::Element;

/// Ties a slot to a closure that computes a constant.
pub fn constant<F: FnOnce() -> T + Copy, T>(_: Slot<(F, T)>, _: F) -> T {
    never()
}

/// The length of an array.
#[derive(Debug)]
pub struct Length<const N: usize>;

/// Ties a slot to the length in `[value; N]`.
pub fn repeat<T, const N: usize>(_: Slot<Length<N>>, _: T, _: [(); N]) -> [T; N] {
    never()
}

impl<const N: usize> Slot<Length<N>> {
    /// The length, as a site.
    pub fn length_site(self) -> Site {
        Site::Constant(N.to_constant())
    }
}

/// The value of the parameter `#[constant] x: T`.
pub fn constant_of<T: ToConstant<M>, M>(value: &T) -> Constant {
    value.to_constant()
}

/// A type whose values can be passed to the compiler as constants. `M` keeps apart `impl`s that Rust
/// would otherwise take to overlap.
#[diagnostic::on_unimplemented(
    message = "a device cannot be told a constant `{Self}`",
    note = "use an `Element`, a `usize` or a `bool`, or an array, a slice, a tuple or an `Option` of those"
)]
pub trait ToConstant<M> {
    /// The value.
    fn to_constant(&self) -> Constant;
}

/// The `M` of an [`Element`].
#[derive(Debug)]
pub enum Plain {}

/// The `M` of any other type, with those of its parts.
#[derive(Debug)]
pub struct Other<M>(M);

impl<T: Element> ToConstant<Plain> for T {
    fn to_constant(&self) -> Constant {
        Constant::of_element(bytemuck::bytes_of(self), T::LAYOUT, T::FORM)
    }
}

macro_rules! constants {
    ($([$($generics:tt)*] $ty:ty, $marker:ty: |$it:ident| $value:expr;)*) => {$(
        impl<$($generics)*> ToConstant<Other<$marker>> for $ty {
            fn to_constant(&self) -> Constant {
                let $it = self;
                $value
            }
        }
    )*};
}

fn too_long(value: impl std::fmt::Display) -> Constant {
    Constant::Unsupported(format!("{value} does not fit its type; on a device `usize` has 32 bits"))
}

fn variant(name: &str, fields: Vec<Constant>) -> Constant {
    Constant::Variant(name.to_owned(), 0, fields)
}

constants! {
    [] bool, (): |it| Constant::Bool(*it);
    [] Format, (): |it| Constant::Variant(it.to_string(), *it as u32 as _, Vec::new());
    [] usize, (): |it| match u32::try_from(*it) {
        Err(_) if *it < usize::MAX => too_long(it),
        _ => Constant::Number(Scalar::U32, *it as u64),
    };
    [] isize, (): |it| match *it {
        isize::MIN => i32::MIN.to_constant(),
        isize::MAX => i32::MAX.to_constant(),
        _ => i32::try_from(*it).map_or_else(|_| too_long(it), |it| it.to_constant()),
    };
    [T: ToConstant<M>, M] [T], M: |it| Constant::Array(it.iter().map(T::to_constant).collect());
    [T: ToConstant<Other<M>>, M, const N: usize] [T; N], M: |it| Constant::Array(it.iter().map(T::to_constant).collect());
    [T: ToConstant<M> + ?Sized, M] &T, M: |it| Constant::Reference(T::to_constant(it).into());
    [T: ToConstant<M>, M] Option<T>, M: |it| match it {
        Some(value) => variant("Some", vec![value.to_constant()]),
        None => variant("None", Vec::new()),
    };
    [T: ToConstant<M>, M] Range<T>, M: |it| Constant::Struct(vec![("start", it.start.to_constant()), ("end", it.end.to_constant())]);
    [T: ToConstant<M>, M] RangeInclusive<T>, M: |it| {
        Constant::Struct(vec![("start", it.start().to_constant()), ("last", it.end().to_constant())])
    };
}

macro_rules! tuples {
    ($([$($index:tt $ty:ident $marker:ident)*])*) => {$(
        constants! {
            [$($ty: ToConstant<$marker>, $marker),*] ($($ty,)*), ($($marker,)*):
                |it| Constant::Tuple(vec![$(it.$index.to_constant()),*]);
        }
    )*};
}

tuples! {
    [0 A M]
    [0 A M 1 B N]
    [0 A M 1 B N 2 C O]
    [0 A M 1 B N 2 C O 3 D P]
    [0 A M 1 B N 2 C O 3 D P 4 E Q]
    [0 A M 1 B N 2 C O 3 D P 4 E Q 5 F R]
}

/// The first choice: a type that is known to have values for the compiler.
pub trait KnownConstant<M> {
    /// The value. `name` is that of the variant that the path would be, if any.
    fn constant_site(&self, name: &str) -> Site;
}

impl<F: FnOnce() -> T + Copy, T: ToConstant<M>, M> KnownConstant<M> for &&Slot<(F, T)> {
    fn constant_site(&self, _: &str) -> Site {
        Site::Constant(conjure::<F>()().to_constant())
    }
}

/// The second choice: a type that may be an enum which can name its variant.
pub trait DebugConstant {
    /// The value.
    fn constant_site(&self, name: &str) -> Site;
}

impl<F: FnOnce() -> T + Copy, T: Debug> DebugConstant for &Slot<(F, T)> {
    fn constant_site(&self, name: &str) -> Site {
        let value = conjure::<F>()();
        let shown = if name.is_empty() { format!("{value:?}") } else { name.to_owned() };
        let is_name = shown.starts_with(char::is_uppercase)
            && shown.chars().all(|it| it.is_alphanumeric() || it == '_');
        Site::Constant(unknown(&value, if is_name { &shown } else { "" }))
    }
}

/// The last choice.
pub trait AnyConstant {
    /// The value.
    fn constant_site(&self, name: &str) -> Site;
}

impl<F: FnOnce() -> T + Copy, T> AnyConstant for Slot<(F, T)> {
    fn constant_site(&self, name: &str) -> Site {
        Site::Constant(unknown(&conjure::<F>()(), name))
    }
}

/// A value of a type that generic code knows nothing of, or else the variant `name`.
fn unknown<T>(value: &T, name: &str) -> Constant {
    // SAFETY: the pointer is to a value of the type that has this id.
    let known = unsafe { of_known_type(typeid::of::<T>(), std::ptr::from_ref(value).cast()) };
    known.unwrap_or_else(|| {
        if name.is_empty() {
            return Constant::Unsupported(format!(
                "a device cannot be told this constant `{}`; derive `Element` for a struct and `Debug` for \
                 an enum with no fields, or build the value in a `#[volten::function]`",
                std::any::type_name::<T>()
            ));
        }
        let mut discriminant = Discriminant(0);
        std::mem::discriminant(value).hash(&mut discriminant);
        Constant::Variant(name.to_owned(), discriminant.0, Vec::new())
    })
}

/// # Safety
///
/// `value` must point to a value of the type `id`.
unsafe fn of_known_type(id: std::any::TypeId, value: *const ()) -> Option<Constant> {
    macro_rules! find {
        ($($ty:ty),*) => {$(
            if id == std::any::TypeId::of::<$ty>() {
                // SAFETY: the caller says that it is one.
                return Some(unsafe { &*value.cast::<$ty>() }.to_constant());
            }
        )*};
    }
    find!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, f32, f64, bool);
    #[cfg(feature = "half-2")]
    find!(half::f16);
    #[cfg(feature = "glam-0_34")]
    {
        use glam::{
            DVec2, DVec3, DVec4, IVec2, IVec3, IVec4, UVec2, UVec3, UVec4, Vec2, Vec3, Vec3A, Vec4,
        };
        find!(
            Vec2, Vec3, Vec3A, Vec4, DVec2, DVec3, DVec4, IVec2, IVec3, IVec4, UVec2, UVec3, UVec4
        );
    }
    None
}

/// Keeps the number that a `std::mem::Discriminant` hashes, which is the one that `as` returns.
struct Discriminant(i64);

macro_rules! integers {
    ($($method:ident $ty:ty)*) => {$(
        fn $method(&mut self, value: $ty) {
            self.0 = value as i64;
        }
    )*};
}

impl Hasher for Discriminant {
    integers!(write_u8 u8 write_u16 u16 write_u32 u32 write_u64 u64 write_u128 u128 write_usize usize);
    integers!(write_i8 i8 write_i16 i16 write_i32 i32 write_i64 i64 write_i128 i128 write_isize isize);

    fn write(&mut self, _: &[u8]) {}

    fn finish(&self) -> u64 {
        self.0.cast_unsigned()
    }
}
