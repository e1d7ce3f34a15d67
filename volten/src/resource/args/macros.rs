//! `args!`, and what it expands to.

use std::marker::PhantomData;

use volten_types::Layout;

use super::arg::Typed;
use super::{Arg, Args};
use crate::bind::RustType;
use crate::element::Element;
use crate::resource::recorder::Recorder;

/// Names the arguments of a call.
///
/// Pass `&buffer` or a [`Slice`](crate::Slice) for reading, `&mut buffer` or a
/// [`SliceMut`](crate::SliceMut) for writing, and plain values for scalars and uniform blocks.
/// Where two blocks have a member of one name, write `block.member`. As in a struct literal, `k`
/// alone is short for `k: k`.
///
/// ```
/// # let gpu = volten::Gpu::new()?;
/// # let (x, mut y) = (gpu.zeros::<f32>(4)?, gpu.zeros::<f32>(4)?);
/// # use volten::args;
/// let args = args! { x: &x, y: &mut y, params.scale: 0.5f32 }.threads(4);
/// # Ok::<(), volten::Error>(())
/// ```
#[macro_export]
macro_rules! args {
    ($($first:ident $(. $rest:ident)* $(: $value:expr)?),* $(,)?) => {
        $crate::__private::collect($crate::__chain!($(
            // A `match` keeps the value's temporaries alive to the end of the caller's statement.
            match $crate::__value!([$first $(. $rest)*] $($value)?) {
                value => {
                    #[allow(unused_imports)]
                    use $crate::__private::{WithLayout as _, WithoutLayout as _};
                    let name = const {
                        $crate::__private::plain(::core::concat!(
                            ::core::stringify!($first) $(, ".", ::core::stringify!($rest))*
                        ))
                    };
                    let layout = (&$crate::__private::Probe::of(&value)).layout();
                    (name, layout, value)
                }
            }
        ),*))
    };
}

/// An argument's value, or its name as an expression if it has none.
#[doc(hidden)]
#[macro_export]
macro_rules! __value {
    ([$($name:tt)*]) => { $($name)* };
    ($name:tt $value:expr) => { $value };
}

/// `a, b` becomes `(a, (b, ()))`.
#[doc(hidden)]
#[macro_export]
macro_rules! __chain {
    () => { () };
    ($head:expr $(, $tail:expr)*) => { ($head, $crate::__chain!($($tail),*)) };
}

/// A name without the `r#` of a raw identifier.
pub const fn plain(name: &'static str) -> &'static str {
    if let [b'r', b'#', ..] = name.as_bytes() { name.split_at(2).1 } else { name }
}

/// Makes `Args` of a chain, in place.
#[inline(always)]
pub fn collect<'a, R: Recorder>(chain: impl Chain<'a, R>) -> Args<'a, R> {
    let mut args = Args::new();
    chain.add_to(&mut args);
    args
}

/// Named arguments as nested pairs.
pub trait Chain<'a, R: Recorder> {
    /// Adds them all.
    fn add_to(self, args: &mut Args<'a, R>);
}

impl<'a, R: Recorder> Chain<'a, R> for () {
    #[inline]
    fn add_to(self, _: &mut Args<'a, R>) {}
}

impl<'a, R: Recorder, A: Arg<'a, R>, Rest: Chain<'a, R>> Chain<'a, R>
    for ((&'static str, Option<&'static Layout>, A), Rest)
{
    #[inline(always)]
    fn add_to(self, args: &mut Args<'a, R>) {
        let ((name, layout, value), rest) = self;
        args.list.push(name, RustType::of::<A::Element>(layout), value.as_argument());
        rest.add_to(args);
    }
}

/// Finds out whether an argument's type is an [`Element`]: method lookup tries [`WithLayout`]
/// first, as it needs one reference fewer.
#[derive(Debug)]
pub struct Probe<A>(PhantomData<A>);

impl<A> Probe<A> {
    /// A probe for the type of a value.
    #[inline]
    pub fn of(_: &A) -> Self {
        Self(PhantomData)
    }
}

/// The answer for an [`Element`].
pub trait WithLayout {
    /// Its layout.
    fn layout(&self) -> Option<&'static Layout>;
}

impl<A: Typed<Element: Element>> WithLayout for Probe<A> {
    #[inline]
    fn layout(&self) -> Option<&'static Layout> {
        Some(A::Element::LAYOUT)
    }
}

/// The answer for any other type.
pub trait WithoutLayout {
    /// Nothing.
    #[inline]
    fn layout(&self) -> Option<&'static Layout> {
        None
    }
}

impl<A> WithoutLayout for &Probe<A> {}
