//! Types that rustc infers from a shadow, and the functions that tie them to it.

use std::marker::PhantomData;

use volten_compiler::rust::{Instance, Site, TypeName};

/// A type, with no value.
#[derive(Debug)]
pub struct Slot<T: ?Sized>(PhantomData<fn() -> T>);

impl<T: ?Sized> Clone for Slot<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Slot<T> {}

impl<T: ?Sized> Slot<T> {
    /// One for whatever type is inferred.
    #[inline]
    #[expect(clippy::new_without_default, reason = "only macros make one")]
    pub fn new() -> Self {
        Self(PhantomData)
    }

    /// The type's name.
    #[inline]
    pub fn name(self) -> TypeName {
        TypeName::of::<T>()
    }

    /// The same, as a site.
    #[inline]
    pub fn site(self) -> Site {
        Site::Type(self.name())
    }
}

impl<T> Slot<T> {
    /// The type of a value.
    #[inline]
    pub fn of(_: T) -> Self {
        Self::new()
    }

    /// A value, for a shadow.
    pub fn get(self) -> T {
        never()
    }
}

/// `T`, as a path that can start a struct expression.
pub type Same<T> = T;

/// A value, for a shadow.
pub fn never<T>() -> T {
    unreachable!("a shadow never runs")
}

/// The one value of a closure that has captured nothing but slots.
pub(super) fn conjure<F: Copy>() -> F {
    const {
        assert!(
            size_of::<F>() == 0,
            "`closure!` takes a capitalised name for a constant; rename this variable"
        )
    };
    // SAFETY: it has no bytes. The macros pass only closures whose captures are `PhantomData`, which
    // stands for nothing, and `zeroed` panics for a type that has no values.
    unsafe { std::mem::zeroed() }
}

/// The type of the closure that describes a function.
pub trait Definition: FnOnce() -> Instance + Copy {}

impl<F: FnOnce() -> Instance + Copy> Definition for F {}

pub(super) fn instance<D: Definition>() -> Instance {
    conjure::<D>()()
}

impl<D: Definition> Slot<D> {
    /// Describes the function.
    pub fn instance(self) -> Instance {
        instance::<D>()
    }

    /// The function, as a site.
    #[inline]
    pub fn function_site(self) -> Site {
        Site::Function(instance::<D>)
    }
}

/// What a twin returns: the type that its original returns, and its [`Definition`].
#[derive(Debug)]
pub struct Tag<R, D>(PhantomData<fn() -> (R, D)>);

impl<R, D> Tag<R, D> {
    /// One for the type of this closure.
    pub fn new(_: D) -> Self {
        Self(PhantomData)
    }
}

/// The result of a `closure!`, with a closure that gives it a type of its own.
#[inline(always)]
pub fn tagged<R, D>(_: Slot<R>, code: D) -> Tag<R, D> {
    Tag::new(code)
}

/// Ties a slot to the type of a value.
pub fn is<T>(_: Slot<T>, value: T) -> T {
    value
}

/// Ties a slot to the type of a place.
pub fn refers_to<T: ?Sized>(_: Slot<T>, place: &T) -> &T {
    place
}

/// Ties a slot to the function that is called.
pub fn call<R, D>(_: Slot<D>, _: Tag<R, D>) -> R {
    never()
}

/// Ties two slots to a closure's arguments and result.
pub fn tie<A, R>(_: Slot<A>, _: Slot<R>, _: impl FnOnce(A) -> R) {}

/// A value of any type.
pub fn any<A, T>(_: A) -> T {
    never()
}

/// Ties a slot to a function that is used as a value.
pub fn function<F: HasTwin<G, M, D>, G, M, D>(_: Slot<D>, function: F, _: G) -> F {
    function
}

/// A function that takes what its twin `G` does. `M` tells the numbers of arguments apart.
pub trait HasTwin<G, M, D> {}

/// Stands in for the struct of a function that has none, and takes `N` arguments.
#[derive(Debug)]
pub struct Unmarked<const N: usize>;

/// A bound that fails for every function that falls back on [`Unmarked`].
#[diagnostic::on_unimplemented(
    message = "this function cannot run on a device",
    label = "it has no `#[volten::function]`",
    note = "mark it, or if it is a `const fn`, call it in `const {{ .. }}`",
    note = "of std's functions, a device has `cmp::min`, `cmp::max`, `mem::swap`, `mem::replace` and `array::from_fn`, written so"
)]
pub trait Marked {}

macro_rules! arities {
    ($($count:literal: $($argument:ident)*;)*) => {$(
        impl<F, G, R, D, $($argument),*> HasTwin<G, fn($($argument),*) -> R, D> for F
        where
            F: FnOnce($($argument),*) -> R,
            G: FnOnce($($argument),*) -> Tag<R, D>,
        {
        }

        impl Unmarked<$count> {
            /// Cannot be called.
            #[allow(clippy::too_many_arguments)]
            pub fn on_device<R, $($argument),*>($(_: $argument),*) -> Tag<R, fn() -> Instance>
            where
                Slot<R>: Marked,
            {
                never()
            }
        }
    )*};
}

arities! {
    0: ;
    1: A;
    2: A B;
    3: A B C;
    4: A B C E;
    5: A B C E H;
    6: A B C E H I;
    7: A B C E H I J;
    8: A B C E H I J K;
}

/// What `?` works on.
#[diagnostic::on_unimplemented(
    message = "on a device `?` works only on an `Option`",
    label = "use `match` or `let else` for this"
)]
pub trait Tried {}

impl<T> Tried for Option<T> {}

/// Checks what is before a `?`.
pub fn tried<T: Tried>(value: T) -> T {
    value
}
