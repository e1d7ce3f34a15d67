//! A typed call, which is given its arguments in the order of the kernel's parameters.

use std::borrow::Cow;
use std::sync::Arc;

use volten_compiler::rust::Parameter;
use volten_types::Layout;

use super::cache::{Compiled, Kept};
use super::threads::Threads;
use crate::bind::{Argument, List, RustType};
use crate::element::Element;
use crate::error::{ArgumentProblem, Error, Result, here};
use crate::kernel::{Kernel, Param};
use crate::language::slots::{Definition, Slot, Tag};
use crate::resource::args::Args;
use crate::resource::buffer::{Buffer, Slice};
use crate::resource::gpu::Gpu;
use crate::resource::image::Image;
use crate::resource::recorder::Recorder;

/// What [`closure!`](crate::closure) and [`Kernel::closure`] make: a function for a device, from the tuple
/// of arguments `A` to an `O`, which borrows what it has captured for `'a`.
///
/// ```
/// use volten::rust::Closure;
/// use volten::{Buffer, Gpu, closure};
///
/// fn twice<'a>(gpu: &Gpu, x: &Buffer<u32>, f: impl Closure<'a, (u32,), u32>) -> volten::Result<Buffer<u32>> {
///     gpu.map(&gpu.map(x, &f)?, &f)
/// }
///
/// let gpu = Gpu::new()?;
/// assert_eq!(twice(&gpu, &gpu.upload(&[3])?, closure!(|x| x * x))?.read()?, [81]);
/// # Ok::<(), volten::Error>(())
/// ```
///
/// Each has a type of its own. To choose one as the program runs, make the call in each branch, or capture a
/// `bool`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no closure for a device",
    note = "write it in `volten::closure!(..)`"
)]
pub trait Closure<'a, A, O, R: Recorder = Gpu>:
    Fn(Slot<A>, &mut Call<'a, R>) -> Tag<O, <Self as Closure<'a, A, O, R>>::Code>
{
    /// A type that no other `closure!` has. Kernels are cached by type, so with it no function pointer, `dyn` or
    /// wrapper can stand for two closures.
    #[doc(hidden)]
    type Code;
}

#[diagnostic::do_not_recommend]
impl<'a, F: Fn(Slot<A>, &mut Call<'a, R>) -> Tag<O, C>, A, O, C, R: Recorder> Closure<'a, A, O, R>
    for F
{
    type Code = C;
}

/// The arguments of a call so far, or else what a closure says of itself.
#[derive(Debug)]
pub struct Call<'a, R: Recorder> {
    args: Args<'a, R>,
    purpose: Purpose,
}

#[derive(Debug)]
enum Purpose {
    /// The kernel, and the parameters that have no argument yet.
    Run(&'static Kernel, &'static [&'static Param]),
    /// A kernel that is not kept for good, and how many of its parameters have an argument.
    RunByName(Arc<(Kernel, Vec<String>)>, usize),
    /// What a closure has captured so far, and in the end the closure.
    Describe(Vec<Parameter>),
    /// An argument was at fault.
    Fail(Box<Error>),
}

impl Purpose {
    #[cold]
    fn push_by_name(&mut self, list: &mut List, ty: RustType, argument: Argument<&[u8]>) {
        if let Self::RunByName(shared, given) = self {
            list.push_named(&shared.1[*given], ty, argument);
            *given += 1;
        }
    }

    #[cold]
    fn refuse_size(&mut self, size: &dyn std::fmt::Display) {
        let (kernel, name) = match self {
            Self::Run(kernel, [param, ..]) => (*kernel, &param.name),
            Self::RunByName(shared, given) => (&shared.0, &shared.1[*given]),
            _ => return,
        };
        let reason = format!("{size} does not fit its type; on a device `usize` has 32 bits");
        *self =
            Self::Fail(Error::argument(kernel.name(), name, ArgumentProblem::Size, reason).into());
    }
}

impl<'a, R: Recorder> Call<'a, R> {
    /// One with no arguments yet.
    #[inline]
    pub fn new(compiled: Compiled) -> Self {
        let purpose = match compiled.0 {
            Kept::ForGood(entry) => Purpose::Run(entry.kernel, &entry.params),
            Kept::ForNow(shared) => Purpose::RunByName(shared, 0),
        };
        Self { args: Args::new(), purpose }
    }

    fn describing() -> Self {
        Self { args: Args::new(), purpose: Purpose::Describe(Vec::new()) }
    }

    /// Adds the next argument, whose elements have this layout.
    #[inline(always)]
    pub(crate) fn push<T: bytemuck::Pod>(
        &mut self,
        layout: Option<&'static Layout>,
        argument: Argument<&[u8]>,
    ) {
        self.push_as(RustType::of::<T>(layout), argument);
    }

    #[inline(always)]
    pub(super) fn push_as(&mut self, ty: RustType, argument: Argument<&[u8]>) {
        match &mut self.purpose {
            Purpose::Run(_, params) => {
                if let Some(param) = params.split_off_first() {
                    self.args.list_mut().push_found(param, ty, argument);
                }
            }
            other => other.push_by_name(self.args.list_mut(), ty, argument),
        }
    }

    /// Adds a value.
    #[inline(always)]
    pub(super) fn push_value<T: Element>(&mut self, value: &T) {
        self.push::<T>(Some(T::LAYOUT), Argument::Value(bytemuck::bytes_of(value)));
    }

    /// Adds a buffer.
    #[inline(always)]
    pub(crate) fn push_buffer<T: Element>(&mut self, buffer: Slice<'_, T, R>, is_written: bool) {
        self.push::<T>(Some(T::LAYOUT), Argument::Buffer(buffer.borrowed(is_written)));
    }

    /// Adds a `usize` or an `isize`, as the `T` that a device has for it.
    #[inline]
    pub(super) fn push_size<T: Element, S: TryInto<T> + Copy + std::fmt::Display>(
        &mut self,
        size: S,
    ) {
        match size.try_into() {
            Ok(value) => self.push_value::<T>(&value),
            Err(_) => self.purpose.refuse_size(&size),
        }
    }

    /// Notes what a closure has captured, if that is being asked.
    #[inline]
    pub(super) fn note(&mut self, parameter: impl FnOnce() -> Parameter) {
        if let Purpose::Describe(parameters) = &mut self.purpose {
            parameters.push(parameter());
        }
    }

    #[inline]
    pub(super) fn threads(&mut self, threads: &Threads<'a, R>) {
        threads.apply(self.args.list_mut());
    }

    /// Adds what a closure has captured.
    #[inline]
    #[must_use]
    pub fn closure<'b: 'a, A, O>(self, closure: &impl Closure<'b, A, O, R>) -> Self {
        // The closure sees only its own lifetime, and cannot keep the call.
        let mut call = Call { args: self.args.with_lifetime(), purpose: self.purpose };
        closure(Slot::new(), &mut call);
        call
    }

    /// The same, in place.
    pub(super) fn push_closure<'b: 'a, A, O>(&mut self, closure: &impl Closure<'b, A, O, R>) {
        *self = std::mem::replace(self, Self::describing()).closure(closure);
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn finish(self) -> Result<(Cow<'static, Kernel>, Args<'a, R>)> {
        here(|| match self.purpose {
            Purpose::Run(kernel, _) => Ok((Cow::Borrowed(kernel), self.args)),
            Purpose::RunByName(shared, _) => Ok((Cow::Owned(shared.0.clone()), self.args)),
            Purpose::Fail(error) => Err(*error),
            Purpose::Describe(_) => Err(Error::other("a closure is being described, not called")),
        })
    }

    /// Queues it.
    #[inline]
    #[track_caller]
    pub fn run(self, r: &R) -> Result<()> {
        let (kernel, args) = self.finish()?;
        r.run(&kernel, args)
    }

    /// Queues it, with a new buffer for the result.
    #[inline]
    #[track_caller]
    pub fn call<T: Element>(self, r: &R) -> Result<Buffer<T, R>> {
        let (kernel, args) = self.finish()?;
        r.call(&kernel, args)
    }

    /// Queues it, with a new image for the result.
    #[track_caller]
    pub fn call_image(self, r: &R) -> Result<Image<R>> {
        let (kernel, args) = self.finish()?;
        r.call_image(&kernel, args)
    }
}

/// Has a closure describe itself, if that is being asked.
#[inline]
pub fn describe<R: Recorder>(call: &mut Call<'_, R>, definition: impl Definition) {
    if let Purpose::Describe(parameters) = &mut call.purpose {
        *parameters = vec![Parameter::Closure(definition(), std::mem::take(parameters))];
    }
}

/// A closure, as a parameter of a kernel.
///
/// # Panics
///
/// If neither `closure!` nor `Kernel::closure` made it.
pub fn closure_parameter<'a, A, O, R: Recorder>(closure: &impl Closure<'a, A, O, R>) -> Parameter {
    let parameter = match Call::describing().closure(closure).purpose {
        Purpose::Describe(mut parameters) => parameters.pop(),
        _ => None,
    };
    parameter.expect("volten makes every closure for a device")
}
