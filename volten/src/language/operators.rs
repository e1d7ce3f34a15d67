//! Finds what an operator means for its operands.

use std::marker::PhantomData;

use volten_compiler::rust::{Operation, Site};

use super::slots::{Definition, Slot, instance};

/// That a device has the operator `O` with a `B` on its right.
#[diagnostic::on_unimplemented(
    message = "a device has no `{O}` for `{Self}`",
    note = "mark that `impl` with `#[volten::function]`; if a generic type has the operator through a supertrait, mark that trait"
)]
pub trait Operator<O, B: ?Sized> {
    /// What it does.
    fn operation() -> Operation;
}

/// A call of the function that this describes.
pub fn operation<D: Definition>(_: D) -> Operation {
    Operation::Function(instance::<D>)
}

/// A type for each operator trait.
#[expect(missing_docs, reason = "each is the trait of its name")]
pub mod op {
    /// An operator that Rust has built in for numbers.
    pub trait OnNumbers {}

    macro_rules! traits {
        ($($name:ident)*) => {$(
            #[derive(Debug)]
            pub enum $name {}
        )*};
        ($($name:ident)*: $kind:ident) => {$(
            traits!($name);
            impl $kind for $name {}
        )*};
    }

    traits!(Index IndexMut From);
    traits!(Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr Neg Not PartialEq PartialOrd: OnNumbers);
    traits!(AddAssign SubAssign MulAssign DivAssign RemAssign: OnNumbers);
    traits!(BitAndAssign BitOrAssign BitXorAssign ShlAssign ShrAssign: OnNumbers);
}

/// A number, a vector whose operators work on each number, or a reference to either.
pub trait Primitive {
    /// Whether it is a vector.
    const HAS_LANES: bool;
}

macro_rules! primitives {
    ($has_lanes:literal: $($ty:ty),*) => {$(
        impl $crate::language::operators::Primitive for $ty {
            const HAS_LANES: bool = $has_lanes;
        }

        impl $crate::language::operators::Primitive for &$ty {
            const HAS_LANES: bool = $has_lanes;
        }
    )*};
}

#[cfg(feature = "glam-0_34")]
pub(super) use primitives;

primitives!(false: u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, f32, f64, bool);
#[cfg(feature = "half-2")]
primitives!(false: half::f16);

impl<O: op::OnNumbers, A: Primitive, B: Primitive> Operator<O, B> for A {
    fn operation() -> Operation {
        if A::HAS_LANES || B::HAS_LANES { Operation::Lanes } else { Operation::BuiltIn }
    }
}

/// The types on the two sides of an operator.
#[derive(Debug)]
pub struct Operands<A: ?Sized, B: ?Sized>(Slot<A>, Slot<B>);

/// The same, with the operator.
#[derive(Debug)]
pub struct Use<O, A: ?Sized, B: ?Sized>(PhantomData<(O, Operands<A, B>)>);

impl<A: ?Sized, B: ?Sized> Slot<Operands<A, B>> {
    /// Adds the operator.
    #[inline]
    pub fn under<O>(self) -> Use<O, A, B> {
        Use(PhantomData)
    }

    /// The type on the left.
    #[inline]
    pub fn left_site(self) -> Site {
        Slot::<A>::new().site()
    }

    /// The type on the right.
    #[inline]
    pub fn right_site(self) -> Site {
        Slot::<B>::new().site()
    }
}

/// Ties a slot to the left operand.
pub fn left<A: ?Sized, B: ?Sized>(_: Slot<Operands<A, B>>, operand: &A) -> &A {
    operand
}

/// Ties a slot to the right operand.
pub fn right<A: ?Sized, B: ?Sized>(_: Slot<Operands<A, B>>, operand: &B) -> &B {
    operand
}

/// Ties a slot to the only operand.
pub fn only<A: ?Sized>(_: Slot<Operands<A, A>>, operand: &A) -> &A {
    operand
}

/// The first choice: an [`Operator`].
pub trait MarkedOperator {
    /// What the operator means.
    fn operator_site(&self) -> Site;
}

impl<O, A: Operator<O, B> + ?Sized, B: ?Sized> MarkedOperator for &&Use<O, A, B> {
    #[inline]
    fn operator_site(&self) -> Site {
        Site::Operator(A::operation())
    }
}

/// The second choice: one that Rust reaches through references.
pub trait ReferencedOperator {
    /// What the operator means.
    fn operator_site(&self) -> Site;
}

macro_rules! referenced {
    ($($op:ident: $left:ty, $right:ty;)*) => {$(
        impl<A: Operator<op::$op, B>, B> ReferencedOperator for &Use<op::$op, $left, $right> {
            #[inline]
            fn operator_site(&self) -> Site {
                Site::Operator(A::operation())
            }
        }
    )*};
}

referenced! {
    PartialEq: &A, &B;
    PartialOrd: &A, &B;
    Index: &A, B;
    Index: &mut A, B;
    IndexMut: &mut A, B;
}

/// The last choice: what Rust has built in. Lowering fails if that is nothing.
pub trait BuiltInOperator {
    /// What the operator means.
    #[inline]
    fn operator_site(&self) -> Site {
        Site::Operator(Operation::BuiltIn)
    }
}

impl<O, A: ?Sized, B: ?Sized> BuiltInOperator for Use<O, A, B> {}
