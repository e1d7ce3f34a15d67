//! WGSL and GLSL in place of a closure.

use std::sync::Arc;

use volten_compiler::rust::{Linked, Parameter};

use super::call::{Call, Closure};
use super::parameters::{Declared, Value};
use super::row::Row;
use crate::bind::List;
use crate::element::Element;
use crate::error::{ArgumentProblem, Error, Result, here};
use crate::kernel::Kernel;
use crate::language::slots::{Slot, Tag};
use crate::report::Caller;
use crate::resource::args::Args;
use crate::resource::recorder::Recorder;

/// What a [`Kernel::closure`] can return: an [`Element`], or a `bool`, for which the kernel returns a
/// `u32` that is true unless it is zero.
#[expect(private_bounds, reason = "this seals the trait")]
pub trait Returned: Described {}

trait Described {
    fn parameter() -> Parameter;
}

impl<T: Element> Returned for T {}

impl Returned for bool {}

impl<T: Element> Described for T {
    fn parameter() -> Parameter {
        Value::<T>::parameter("result")
    }
}

impl Described for bool {
    fn parameter() -> Parameter {
        Value::<Self>::parameter("result")
    }
}

impl Kernel {
    /// A value kernel as a closure, for an algorithm, a map or a Rust kernel.
    ///
    /// Its `each` buffers, in the order of their declaration, are the closure's arguments, and a tuple
    /// counts as its fields. `captures` has its scalars and its `input` buffers.
    ///
    /// ```
    /// # #[cfg(feature = "wgsl")] {
    /// use volten::{Gpu, Kernel, algo, args};
    ///
    /// let add = Kernel::builder().each::<u32>("a").each::<u32>("b").scalar::<u32>("modulus");
    /// let add = add.returns::<u32>().wgsl("return (a + b) % modulus;")?;
    ///
    /// let gpu = Gpu::new()?;
    /// let numbers = gpu.upload(&[5u32, 6, 3])?;
    /// let sums = algo::scan(&gpu, &numbers, 0, add.closure(args! { modulus: 7u32 })?)?;
    /// assert_eq!(sums.read()?, [5, 4, 0]);
    /// # } Ok::<(), volten::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::InvalidKernel`] if it takes or returns other types, writes to a buffer, asks for its
    /// thread's coordinates or a shape, or is not a value kernel that a plan could fuse.
    /// [`Error::Argument`] if `captures` lacks a name, repeats one or has an unknown one.
    #[track_caller]
    pub fn closure<'a, A: Row, O: Returned, R: Recorder>(
        &self,
        captures: Args<'a, R>,
    ) -> Result<impl Closure<'a, A, O, R> + use<'a, A, O, R>> {
        let (linked, order) = here(|| {
            let linked = self.linked(A::parameter("argument"), O::parameter())?;
            Ok((linked.clone(), order(self, &linked, captures.list())?))
        })?;
        Ok(move |_: Slot<A>, call: &mut Call<'a, R>| {
            call.note(|| Parameter::Linked(linked.clone()));
            let list = captures.list();
            for entry in order.iter().map(|&index| &list.entries()[index]) {
                call.push_as(entry.ty, list.argument(entry));
            }
            // Its kernels are cached by the digest of `linked` too.
            Tag::new(())
        })
    }

    fn linked(&self, arguments: Parameter, result: Parameter) -> Result<Arc<Linked>> {
        if !self.program().is_element_wise() {
            let reason = "it cannot be a closure, which is a value kernel with no images and no long \
                          local arrays, and asks for neither its thread's place nor a shape";
            let (kernel, at) = (self.name().into(), Caller::default());
            return Err(Error::InvalidKernel { kernel, reason: reason.into(), at });
        }
        let linked = arguments.link(self.function()?.clone(), self.digest(), result);
        linked.map(Arc::new).map_err(Error::from_compiler)
    }
}

/// The index in `list` of each capture.
fn order(kernel: &Kernel, linked: &Linked, list: &List) -> Result<Vec<usize>> {
    let given: Vec<_> = list.entries().iter().map(|entry| list.name(entry)).collect();
    let error = |name, problem, reason| Error::argument(kernel.name(), name, problem, reason);
    for (index, &name) in given.iter().enumerate() {
        if linked.captures().all(|own| own != name) {
            let reason = "a closure captures only the kernel's scalars and its `input` buffers";
            return Err(error(name, ArgumentProblem::Unknown, reason));
        }
        if given[..index].contains(&name) {
            return Err(error(name, ArgumentProblem::Repeated, "given twice; give it once"));
        }
    }
    let find = |name| {
        let missing = || error(name, ArgumentProblem::Missing, "missing; pass it to `closure`");
        given.iter().position(|&it| it == name).ok_or_else(missing)
    };
    linked.captures().map(find).collect()
}
