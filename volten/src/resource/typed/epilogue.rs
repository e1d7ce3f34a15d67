//! A typed call that maps what another kernel stores, in that kernel's own dispatch.

use super::call::Call;
use crate::bind::{Argument, RustType, run_with_epilogue, unstored};
use crate::element::Element;
use crate::error::Result;
use crate::kernel::Kernel;
use crate::report::Caller;
use crate::resource::args::Args;
use crate::resource::recorder::Recorder;
use crate::shape::Shape;

impl<R: Recorder> Call<'_, R> {
    /// Queues `kernel`, with this call in place of its stores to the buffer `hooked`. That has `T`s in
    /// `shape`, and is this call's next argument. `rest` adds those that follow.
    #[track_caller]
    pub fn run_after<T: Element>(
        mut self,
        r: &R,
        (kernel, mut args): (&Kernel, Args<'_, R>),
        (hooked, shape): (&str, Shape),
        rest: impl FnOnce(Self) -> Self,
    ) -> Result<()> {
        let result = |is_mutable| Argument::Buffer(unstored::<T>(r, shape, is_mutable));
        args.list_mut().push_named(hooked, RustType::of::<T>(Some(T::LAYOUT)), result(true));
        self.push::<T>(Some(T::LAYOUT), result(false));
        let (own, own_args) = rest(self).finish()?;
        run_with_epilogue(
            r,
            [(kernel, args.list()), (&own, own_args.list())],
            Caller::of_dispatch(),
        )
    }
}
