//! A typed call, which is given its arguments in the order of the kernel's parameters.

use volten_compiler::rust::{Instance, Parameter};
use volten_types::Layout;

use super::cache::Compiled;
use super::threads::Threads;
use crate::bind::{Argument, RustType};
use crate::element::Element;
use crate::error::{ArgumentProblem, Error, Result, here};
use crate::kernel::{Kernel, Param};
use crate::language::slots::{Definition, Slot};
use crate::resource::args::Args;
use crate::resource::buffer::Buffer;
use crate::resource::gpu::Gpu;
use crate::resource::image::Image;
use crate::resource::recorder::Recorder;

/// What [`closure!`](crate::closure) makes: a function for a device, from the tuple of arguments `A` to
/// an `O`, which borrows what it has captured for `'a`.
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
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no closure for a device",
    note = "write it in `volten::closure!(..)`"
)]
pub trait Closure<'a, A, O, R: Recorder = Gpu>: Fn(Slot<A>, &mut Call<'a, R>) -> Slot<O> {}

#[diagnostic::do_not_recommend]
impl<'a, F: Fn(Slot<A>, &mut Call<'a, R>) -> Slot<O>, A, O, R: Recorder> Closure<'a, A, O, R>
    for F
{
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
    Describe(Box<(Option<Instance>, Vec<Parameter>)>),
    /// An argument was at fault.
    Fail(Box<Error>),
}

impl<'a, R: Recorder> Call<'a, R> {
    /// One with no arguments yet.
    #[inline]
    pub fn new(compiled: &'static Compiled) -> Self {
        Self { args: Args::new(), purpose: Purpose::Run(compiled.kernel, &compiled.params) }
    }

    /// Adds the next argument, whose elements have this layout.
    #[inline(always)]
    pub(crate) fn push<T: bytemuck::Pod>(
        &mut self,
        layout: Option<&'static Layout>,
        argument: Argument<&[u8]>,
    ) {
        if let Purpose::Run(_, params) = &mut self.purpose
            && let Some(param) = params.split_off_first()
        {
            self.args.list_mut().push_found(param, RustType::of::<T>(layout), argument);
        }
    }

    /// Adds a `usize` or an `isize`, as the `T` that a device has for it.
    #[inline]
    pub(super) fn push_size<T: Element, S: TryInto<T> + Copy + std::fmt::Display>(
        &mut self,
        size: S,
    ) {
        match (size.try_into(), &self.purpose) {
            (Ok(value), _) => {
                self.push::<T>(Some(T::LAYOUT), Argument::Value(bytemuck::bytes_of(&value)))
            }
            (Err(_), Purpose::Run(kernel, [param, ..])) => {
                let reason =
                    format!("{size} does not fit its type; on a device `usize` has 32 bits");
                self.purpose = Purpose::Fail(
                    Error::argument(kernel.name(), &param.name, ArgumentProblem::Size, reason)
                        .into(),
                );
            }
            (Err(_), _) => {}
        }
    }

    /// Notes what a closure has captured, if that is being asked.
    #[inline]
    pub(super) fn note(&mut self, parameter: impl FnOnce() -> Parameter) {
        if let Purpose::Describe(description) = &mut self.purpose {
            description.1.push(parameter());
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

    #[inline(always)]
    #[track_caller]
    fn finish(self) -> Result<(&'static Kernel, Args<'a, R>)> {
        here(|| match self.purpose {
            Purpose::Run(kernel, _) => Ok((kernel, self.args)),
            Purpose::Fail(error) => Err(*error),
            Purpose::Describe(_) => Err(Error::other("a closure is being described, not called")),
        })
    }

    /// Queues it.
    #[inline]
    #[track_caller]
    pub fn run(self, r: &R) -> Result<()> {
        let (kernel, args) = self.finish()?;
        r.run(kernel, args)
    }

    /// Queues it, with a new buffer for the result.
    #[inline]
    #[track_caller]
    pub fn call<T: Element>(self, r: &R) -> Result<Buffer<T, R>> {
        let (kernel, args) = self.finish()?;
        r.call(kernel, args)
    }

    /// Queues it, with a new image for the result.
    #[track_caller]
    pub fn call_image(self, r: &R) -> Result<Image<R>> {
        let (kernel, args) = self.finish()?;
        r.call_image(kernel, args)
    }
}

/// Has a closure describe itself, if that is being asked.
#[inline]
pub fn describe<R: Recorder>(call: &mut Call<'_, R>, definition: impl Definition) {
    if let Purpose::Describe(description) = &mut call.purpose {
        description.0 = Some(definition());
    }
}

/// A closure's function, and what it has captured.
pub(super) fn describe_closure<'a, A, O, R: Recorder>(
    closure: &impl Closure<'a, A, O, R>,
) -> (Instance, Vec<Parameter>) {
    let call =
        Call { args: Args::new(), purpose: Purpose::Describe(Box::default()) }.closure(closure);
    let description = if let Purpose::Describe(description) = call.purpose {
        *description
    } else {
        Default::default()
    };
    (description.0.expect("`closure!` makes every closure for a device"), description.1)
}

/// A closure, as a parameter of a kernel.
pub fn closure_parameter<'a, A, O, R: Recorder>(closure: &impl Closure<'a, A, O, R>) -> Parameter {
    let (function, captures) = describe_closure(closure);
    Parameter::Closure(function, captures)
}
