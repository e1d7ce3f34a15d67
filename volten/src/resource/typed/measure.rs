//! Finds the one length of several columns.

use std::sync::Arc;

use super::call::Call;
use super::elements::{Elements, Size};
use super::parameters::{Argument, Value};
use super::threads::Threads;
use crate::error::{ArgumentProblem, Error, Result};
use crate::resource::length::{Count, Length};
use crate::resource::recorder::Recorder;
use crate::shape::Shape;

impl<R: Recorder> Length<R> {
    /// The length of `elements`, which are this argument of this operation.
    pub fn of(r: &R, names: [&str; 2], elements: &impl Elements<R>) -> Result<Self> {
        let mut sizes = Vec::new();
        elements.measure(&mut sizes);
        Self::shared_by(r, names, &sizes)
    }

    /// The same for two arguments, either of which may be the `Counted` one. A result must not take its
    /// type from one that is not.
    pub fn of_both(
        r: &R,
        names: [&str; 2],
        a: &impl Elements<R>,
        b: &impl Elements<R>,
    ) -> Result<Self> {
        let mut sizes = Vec::new();
        a.measure(&mut sizes);
        b.measure(&mut sizes);
        sizes.sort_by_key(|size| !matches!(size, Size::Counted(..)));
        Self::shared_by(r, names, &sizes)
    }

    /// Whether a result that takes its type from `elements` is `Counted`.
    pub fn is_counted(elements: &impl Elements<R>) -> bool {
        let mut sizes = Vec::new();
        elements.measure(&mut sizes);
        matches!(sizes[0], Size::Counted(..))
    }

    fn shared_by(r: &R, [operation, argument]: [&str; 2], sizes: &[Size<'_, R>]) -> Result<Self> {
        let error = |reason| Error::argument(operation, argument, ArgumentProblem::Size, reason);
        let shape_of = |size: &Size<'_, R>| match *size {
            Size::Buffer(shape) => shape,
            Size::Range(len) | Size::Counted(len, _) => Shape::from(len),
        };
        let is_range = |size: &Size<'_, R>| matches!(size, Size::Range(_));
        let shape = shape_of(sizes.iter().find(|it| !is_range(it)).unwrap_or(&sizes[0]));
        let differs = |size: &&Size<'_, R>| match is_range(size) {
            true => shape_of(size).count() != shape.count(),
            false => shape_of(size) != shape,
        };
        if let Some(other) = sizes.iter().find(differs).map(shape_of) {
            return Err(error(format!(
                "its columns have the shapes {shape} and {other}; slice or reshape them to agree"
            )));
        }

        let mut counts = Vec::<&Count<R>>::new();
        for size in sizes {
            if let Size::Counted(_, count) = size
                && !counts.iter().any(|known| Arc::ptr_eq(known, count))
            {
                counts.push(count);
            }
        }
        let Some((&first, others)) = counts.split_first() else {
            return Ok(Self::new(shape, None));
        };
        if !matches!(sizes[0], Size::Counted(..)) {
            return Err(error(
                "a column is `Counted` and the first is not; put that one first".into(),
            ));
        }
        let least = others.iter().try_fold(first.clone(), |least, &other| {
            lesser::call(r, &*least, &**other).map(Arc::new)
        });
        Ok(Self::new(shape, Some(least?)))
    }

    /// A thread for each element.
    pub fn threads(&self) -> Threads<'_, R> {
        self.count().map_or_else(|| Threads::new(self.shape()), |it| Threads::threads_from(&**it))
    }
}

#[volten_macros::kernel]
pub(crate) fn lesser(#[each] a: u32, b: u32) -> u32 {
    a.min(b)
}

#[diagnostic::do_not_recommend]
impl<R: Recorder> Argument<Value<usize>, R> for &Length<R> {
    fn pass<'a>(&'a self, call: &mut Call<'a, R>) {
        match self.count() {
            Some(count) => call.push_buffer(count.as_slice(), false),
            None => call.push_size::<u32, _>(self.capacity()),
        }
    }
}
