//! A buffer whose length is on the device.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use volten_compiler::rust::Parameter;

use crate::element::Element;
use crate::error::{ArgumentProblem, Error, Result, here};
use crate::resource::buffer::{Buffer, ReadSink, Readable, Slice, SnapshotSource};
use crate::resource::gpu::Gpu;
use crate::resource::length::{Count, Length};
use crate::resource::recorder::Recorder;
use crate::resource::typed::call::Call;
use crate::resource::typed::captures::{Capture, CaptureMemory};
use crate::resource::typed::elements::{Columns, Elements, Size};
use crate::resource::typed::measure::lesser;
use crate::resource::typed::parameters::{Each, EachMut, declare, element};
use crate::resource::typed::row::Row;

/// A buffer whose length only the device knows, such as [`algo::filter`](crate::algo::filter) returns.
///
/// Maps and algorithms take it as they take a buffer, with no read in between, and see only the elements
/// below its count. So does a closure that captures it. A plan can take and return it.
///
/// ```
/// use volten::{algo, closure};
///
/// let gpu = volten::Gpu::new()?;
/// let numbers = gpu.upload(&[7, -2, 4, -9])?;
/// let positive = algo::filter(&gpu, &numbers, closure!(|x| x > 0))?;
/// let doubled = gpu.map(&positive, closure!(|x| 2 * x))?;
/// assert_eq!(algo::min(&gpu, &doubled)?.read()?, [8]);
/// assert_eq!((doubled.read()?, doubled.capacity()), (vec![14, 8], 4));
/// # Ok::<(), volten::Error>(())
/// ```
pub struct Counted<T, R: Recorder = Gpu> {
    /// Those past the count may be unwritten, so no user may see them.
    items: Buffer<T, R>,
    /// At most the length of `items`.
    count: Count<R>,
}

impl<T, R: Recorder> Counted<T, R> {
    pub(crate) fn from_parts(items: Buffer<T, R>, count: Count<R>) -> Self {
        Self { items, count }
    }

    pub(crate) fn into_raw_parts(self) -> (Buffer<T, R>, Count<R>) {
        (self.items, self.count)
    }

    /// All its elements, up to its capacity.
    pub(crate) fn items(&self) -> &Buffer<T, R> {
        &self.items
    }

    /// The same, mutably, and the count.
    pub(crate) fn split_mut(&mut self) -> (&mut Buffer<T, R>, &Buffer<u32, R>) {
        (&mut self.items, &self.count)
    }

    pub(crate) fn length(&self) -> Length<R> {
        Length::new(self.capacity(), Some(self.count.clone()))
    }

    /// The most elements that it can have, which is what its memory holds.
    pub fn capacity(&self) -> usize {
        self.items.len()
    }

    /// Its length, as a buffer of one number.
    pub fn count(&self) -> &Buffer<u32, R> {
        &self.count
    }
}

impl<T: Element, R: Recorder> Counted<T, R> {
    /// The first `count` elements of `items`, or all of them if `count` is greater than that. `count` is
    /// a buffer of one number, which is read at this point of the stream.
    ///
    /// ```
    /// use volten::{Counted, algo};
    ///
    /// let gpu = volten::Gpu::new()?;
    /// let (kept, count) = algo::select(&gpu, &gpu.upload(&[5, 1, 3])?, &gpu.upload(&[1u8, 0, 1])?)?;
    /// assert_eq!(algo::min(&gpu, &Counted::new(kept, &count)?)?.read()?, [3]);
    /// # Ok::<(), volten::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `count` does not have exactly one element, `items` has over `u32::MAX` elements, the two
    /// belong to different devices, or memory runs out.
    #[track_caller]
    pub fn new<'a>(items: Buffer<T, R>, count: impl Into<Slice<'a, u32, R>>) -> Result<Self> {
        here(|| {
            let (count, len) = (count.into(), items.len());
            if count.len() != 1 {
                let reason =
                    format!("expected 1 element and got {}; pass a slice of one", count.len());
                return Err(Error::argument(
                    "Counted::new",
                    "count",
                    ArgumentProblem::Size,
                    reason,
                ));
            }
            let (what, most) = ("the number of elements of `items`", u32::MAX.into());
            Error::unless_within(
                "Counted::new",
                (what, len as u64),
                ("u32::MAX", most),
                "split it",
            )?;
            let count = lesser::call(items.as_slice().recorder(), count, len as u32)?;
            Ok(Self { items: items.with_shape(len)?, count: Arc::new(count) })
        })
    }

    /// A buffer as long as its capacity, with `padding` after its elements, and a buffer of their
    /// number. Those suit a kernel of your own, through [`Args::threads_from`](crate::Args::threads_from).
    ///
    /// # Errors
    ///
    /// If memory runs out or the device is lost.
    #[track_caller]
    pub fn into_padded(self, padding: T) -> Result<(Buffer<T, R>, Buffer<u32, R>)> {
        let Self { mut items, count } = self;
        let (r, len) = (count.as_slice().recorder(), items.len());
        pad::run(r, len, &*count, padding, &mut items)?;
        Ok((items, count.try_clone()?))
    }
}

#[volten_macros::kernel]
fn pad<T: Element>(
    thread: crate::language::thread::Thread,
    count: u32,
    padding: T,
    items: &mut [T],
) {
    if thread.x() >= count as usize {
        items[thread.x()] = padding;
    }
}

impl<T: Element> Counted<T> {
    /// Waits for the work queued so far, and returns its elements. It reads the count first, and then only
    /// those. [`Gpu::read`] waits once, but copies its whole capacity.
    ///
    /// # Errors
    ///
    /// If memory runs out, a wait times out or the device is lost.
    #[track_caller]
    pub fn read(&self) -> Result<Vec<T>> {
        let len = self.count.read()?[0] as usize;
        self.items.slice(..len.min(self.capacity())).read()
    }
}

impl<T: Element> Readable for Counted<T> {
    type Host = Vec<T>;

    fn list<'a>(&'a self, sink: &mut ReadSink<'a>) {
        self.items.list(sink);
        self.count.list(sink);
    }

    fn collect(&self, source: &mut SnapshotSource) -> Result<Vec<T>> {
        let mut items = Readable::collect(&self.items, source)?;
        items.truncate(Readable::collect(self.count(), source)?[0] as usize);
        items.shrink_to_fit();
        Ok(items)
    }
}

impl<T, R: Recorder> fmt::Debug for Counted<T, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Counted<{}>[at most {}]", std::any::type_name::<T>(), self.capacity())
    }
}

macro_rules! elements {
    ($($ty:ty: $marker:ident, $is_written:literal => $item:ty,)*) => {$(
        impl<T: Element, R: Recorder> Elements<R> for $ty {
            type Item = $item;
            type Output<U: Row> = U::Counted<R>;

            fn output<U: Row>(&self, buffers: U::Buffers<R>, length: &Length<R>) -> U::Counted<R> {
                U::counted(buffers, length.count().unwrap_or(&self.count))
            }
        }

        impl<T: Element, R: Recorder> Columns<R> for $ty {
            type Key = $marker<T>;
            const IS_PLAIN: bool = false;
            const WIDEST: usize = size_of::<T>();

            fn parameter(&self, name: &'static str) -> Parameter {
                declare::<$marker<T>>(name)
            }

            fn pass<'a>(&'a self, call: &mut Call<'a, R>, part: Option<&Range<usize>>) {
                let all = self.items.as_slice();
                call.push_buffer(part.map_or(all, |part| all.slice(part.clone())), $is_written);
            }

            fn measure<'a>(&'a self, sizes: &mut Vec<Size<'a, R>>) {
                sizes.push(Size::Counted(self.capacity(), &self.count));
            }
        }
    )*};
}

elements! {
    &Counted<T, R>: Each, false => T,
    &mut Counted<T, R>: EachMut, true => &'static mut T,
}

impl<'a, T, R: Recorder> CaptureMemory<'a> for &'a Counted<T, R> {
    type Captured = Self;

    fn captured_by_closure(self) -> Self {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<'a, 'b: 'a, T: Element, R: Recorder> Capture<'a, R> for &'b Counted<T, R> {
    type Inside = &'static [T];

    fn parameter(name: &'static str) -> Parameter {
        Parameter::Prefix(name, element::<T>())
    }

    fn pass(self, call: &mut Call<'a, R>) {
        call.push_buffer(self.items.as_slice(), false);
        call.push_buffer(self.count.as_slice(), false);
    }
}
