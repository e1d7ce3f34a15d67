//! The methods that buffers and slices have in common.

use std::ops::RangeBounds;

use bytemuck::Pod;

use super::{Buffer, HostBuffer, Readback, Slice, SliceMut, content, readback};
use crate::error::{Result, here};
use crate::resource::recorder::Recorder;
use crate::shape::Shape;

macro_rules! readable {
    ($($name:ident $(<$life:lifetime>)?),*) => {$(
        impl<T, R: Recorder> $name<$($life,)? T, R> {
            /// The number of elements.
            #[inline]
            pub fn len(&self) -> usize {
                self.shape().count()
            }

            /// Whether it has no elements.
            #[inline]
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// Its shape, which a kernel can read and which sets the default thread count.
            #[inline]
            pub fn shape(&self) -> Shape {
                self.as_slice().extent()
            }
        }

        impl<T: Pod> $name<$($life,)? T> {
            /// Waits for the work queued so far, and returns the contents.
            ///
            /// # Errors
            ///
            /// If memory runs out, the wait times out or the device is lost.
            #[track_caller]
            pub fn read(&self) -> Result<Vec<T>> {
                here(|| {
                    readback::read(self.as_slice().recorder(), self.as_slice().region())
                })
            }

            /// Waits for the work queued so far, and copies the contents to `out`.
            ///
            /// # Errors
            ///
            /// [`Error::Length`](crate::Error::Length) if `out` has another length. Also if memory
            /// runs out, the wait times out or the device is lost.
            #[track_caller]
            pub fn read_into(&self, out: &mut [T]) -> Result<()> {
                here(|| {
                    readback::read_into(self.as_slice().recorder(), self.as_slice().region(), out)
                })
            }

            /// Takes a snapshot at this point of the stream, and submits the work queued so far
            /// without waiting for it.
            ///
            /// # Errors
            ///
            /// If memory runs out or the device is lost.
            #[track_caller]
            pub fn read_later(&self) -> Result<Readback<T>> {
                Readback::new(self.as_slice().recorder(), self.as_slice().region())
            }

            /// Submits a copy into `host`, with the work queued so far, and does not wait for it.
            ///
            /// # Errors
            ///
            /// If `host` has another length or belongs to another `Gpu`, or the device is lost. If
            /// memory runs out, the copy may stay queued.
            #[track_caller]
            pub fn read_to_host(&self, host: &mut HostBuffer<T>) -> Result<()> {
                here(|| {
                    host.receive(self.as_slice().recorder(), self.as_slice().region())
                })
            }
        }
    )*};
}

macro_rules! writable {
    ($($name:ident $(<$life:lifetime>)?),*) => {$(
        impl<T, R: Recorder> $name<$($life,)? T, R> {
            /// The elements in `range`, in one dimension, for reading.
            ///
            /// # Panics
            ///
            /// If the range is reversed or ends past the end.
            #[inline]
            #[track_caller]
            pub fn slice(&self, range: impl RangeBounds<usize>) -> Slice<'_, T, R> {
                self.as_slice().slice(range)
            }

            /// The elements in `range`, in one dimension, for writing.
            ///
            /// # Panics
            ///
            /// If the range is reversed or ends past the end.
            #[inline]
            #[track_caller]
            pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> SliceMut<'_, T, R> {
                SliceMut::new(self.slice(range))
            }

            /// The elements before `mid`, and those from it on. One dispatch can take both.
            ///
            /// # Panics
            ///
            /// If `mid` is past the end.
            #[inline]
            #[track_caller]
            pub fn split_at_mut(&mut self, mid: usize) -> (SliceMut<'_, T, R>, SliceMut<'_, T, R>) {
                (SliceMut::new(self.slice(..mid)), SliceMut::new(self.slice(mid..)))
            }
        }

        impl<T: Pod, R: Recorder> $name<$($life,)? T, R> {
            /// Replaces the contents. Work queued earlier still sees the old ones.
            ///
            /// # Errors
            ///
            /// [`Error::Length`](crate::Error::Length) if `data` has another length. Also if memory
            /// runs out, a wait for staging memory times out or the device is lost; a write of many
            /// megabytes may then be partly done.
            #[track_caller]
            pub fn write(&mut self, data: &[T]) -> Result<()> {
                here(|| {
                    content::write(self.as_mut_slice(), data)
                })
            }

            /// Sets every element to `value`.
            ///
            /// # Errors
            ///
            /// If memory runs out or the device is lost.
            #[track_caller]
            pub fn fill(&mut self, value: T) -> Result<()> {
                here(|| {
                    content::fill(self.as_mut_slice(), value)
                })
            }
        }

        impl<T: Pod> $name<$($life,)? T> {
            /// Queues a copy of what `host` holds now. The host copies nothing and does not wait.
            ///
            /// # Errors
            ///
            /// If `host` has another length or belongs to another `Gpu`, or the device is lost. If memory
            /// runs out, the copy may stay queued.
            #[track_caller]
            pub fn write_from_host(&mut self, host: &HostBuffer<T>) -> Result<()> {
                here(|| {
                    host.send(self.as_slice().recorder(), self.as_slice().region())
                })
            }
        }
    )*};
}

readable!(Buffer, Slice<'_>, SliceMut<'_>);
writable!(Buffer, SliceMut<'_>);
