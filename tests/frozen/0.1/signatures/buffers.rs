//! Buffers, their slices and their transfers.

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::ops::RangeBounds;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::time::Duration;

use bytemuck::Pod;
use volten::{
    Buffer, Completion, Error, HostBuffer, Image, Readable, Readback, Recorder, Result, Shape,
    Slice, SliceMut,
};

signatures! {
    {T, R: Recorder} Buffer::len: fn(&Buffer<T, R>) -> usize;
    {T, R: Recorder} Buffer::is_empty: fn(&Buffer<T, R>) -> bool;
    {T, R: Recorder} Buffer::shape: fn(&Buffer<T, R>) -> Shape;
    {T: Pod} Buffer::read: fn(&Buffer<T>) -> Result<Vec<T>>;
    {T: Pod} Buffer::read_into: fn(&Buffer<T>, &mut [T]) -> Result<()>;
    {T: Pod} Buffer::read_later: fn(&Buffer<T>) -> Result<Readback<T>>;
    {T: Pod} Buffer::read_to_host: fn(&Buffer<T>, &mut HostBuffer<T>) -> Result<()>;
    {T, R: Recorder, X: RangeBounds<usize>} Buffer::slice: fn(&Buffer<T, R>, X) -> Slice<'_, T, R>;
    {T, R: Recorder, X: RangeBounds<usize>} Buffer::slice_mut:
        fn(&mut Buffer<T, R>, X) -> SliceMut<'_, T, R>;
    {T, R: Recorder} Buffer::split_at_mut:
        fn(&mut Buffer<T, R>, usize) -> (SliceMut<'_, T, R>, SliceMut<'_, T, R>);
    {T: Pod, R: Recorder} Buffer::write: fn(&mut Buffer<T, R>, &[T]) -> Result<()>;
    {T: Pod, R: Recorder} Buffer::fill: fn(&mut Buffer<T, R>, T) -> Result<()>;
    {T: Pod} Buffer::write_from_host: fn(&mut Buffer<T>, &HostBuffer<T>) -> Result<()>;
    {T, R: Recorder} Buffer::as_slice: fn(&Buffer<T, R>) -> Slice<'_, T, R>;
    {T, R: Recorder} Buffer::as_mut_slice: fn(&mut Buffer<T, R>) -> SliceMut<'_, T, R>;
    {T, R: Recorder} Buffer::set_label: fn(&mut Buffer<T, R>, &str);
    {T, R: Recorder} Buffer::with_label: fn(Buffer<T, R>, &str) -> Buffer<T, R>;
    {T, R: Recorder, X: Into<Shape>} Buffer::reshape: fn(&mut Buffer<T, R>, X) -> Result<()>;
    {T, R: Recorder, X: Into<Shape>} Buffer::with_shape:
        fn(Buffer<T, R>, X) -> Result<Buffer<T, R>>;
    {T: Pod, R: Recorder, U: Pod} Buffer::cast::<U>: fn(Buffer<T, R>) -> Buffer<U, R>;
    {T: Pod, R: Recorder} Buffer::try_clone: fn(&Buffer<T, R>) -> Result<Buffer<T, R>>;

    {T: Pod} HostBuffer::len: fn(&HostBuffer<T>) -> usize;
    {T: Pod} HostBuffer::is_empty: fn(&HostBuffer<T>) -> bool;
    {T: Pod} HostBuffer::as_slice: fn(&HostBuffer<T>) -> Result<&[T]>;
    {T: Pod} HostBuffer::as_mut_slice: fn(&mut HostBuffer<T>) -> Result<&mut [T]>;
    {T: Pod} HostBuffer::wait_later: fn(&HostBuffer<T>) -> Result<Completion>;

    {T: Pod} Readback::is_ready: fn(&Readback<T>) -> Result<bool>;
    {T: Pod} Readback::wait: fn(&Readback<T>) -> Result<Vec<T>>;
    {T: Pod} Readback::wait_timeout: fn(&Readback<T>, Duration) -> Result<Vec<T>>;

    {'a, T: 'a, R: Recorder} Slice::len: fn(&Slice<'a, T, R>) -> usize;
    {'a, T: 'a, R: Recorder} Slice::is_empty: fn(&Slice<'a, T, R>) -> bool;
    {'a, T: 'a, R: Recorder} Slice::shape: fn(&Slice<'a, T, R>) -> Shape;
    {'a, T: Pod} Slice::read: fn(&Slice<'a, T>) -> Result<Vec<T>>;
    {'a, T: Pod} Slice::read_into: fn(&Slice<'a, T>, &mut [T]) -> Result<()>;
    {'a, T: Pod} Slice::read_later: fn(&Slice<'a, T>) -> Result<Readback<T>>;
    {'a, T: Pod} Slice::read_to_host: fn(&Slice<'a, T>, &mut HostBuffer<T>) -> Result<()>;
    {'a, T: 'a, R: Recorder, X: RangeBounds<usize>} Slice::slice:
        fn(&Slice<'a, T, R>, X) -> Slice<'a, T, R>;
    {'a, T: 'a, R: Recorder, X: Into<Shape>} Slice::with_shape:
        fn(Slice<'a, T, R>, X) -> Result<Slice<'a, T, R>>;
    {'a, T: 'a, R: Recorder} Slice::to_buffer: fn(Slice<'a, T, R>) -> Result<Buffer<T, R>>;
    {'a, T: Pod, R: Recorder, U: Pod} Slice::cast::<U>:
        fn(Slice<'a, T, R>) -> Result<Slice<'a, U, R>>;

    {'a, T: 'a, R: Recorder} SliceMut::len: fn(&SliceMut<'a, T, R>) -> usize;
    {'a, T: 'a, R: Recorder} SliceMut::is_empty: fn(&SliceMut<'a, T, R>) -> bool;
    {'a, T: 'a, R: Recorder} SliceMut::shape: fn(&SliceMut<'a, T, R>) -> Shape;
    {'a, T: Pod} SliceMut::read: fn(&SliceMut<'a, T>) -> Result<Vec<T>>;
    {'a, T: Pod} SliceMut::read_into: fn(&SliceMut<'a, T>, &mut [T]) -> Result<()>;
    {'a, T: Pod} SliceMut::read_later: fn(&SliceMut<'a, T>) -> Result<Readback<T>>;
    {'a, T: Pod} SliceMut::read_to_host: fn(&SliceMut<'a, T>, &mut HostBuffer<T>) -> Result<()>;
    {'a, T: 'a, R: Recorder, X: RangeBounds<usize>} SliceMut::slice:
        for<'s> fn(&'s SliceMut<'a, T, R>, X) -> Slice<'s, T, R>;
    {'a, T: 'a, R: Recorder, X: RangeBounds<usize>} SliceMut::slice_mut:
        for<'s> fn(&'s mut SliceMut<'a, T, R>, X) -> SliceMut<'s, T, R>;
    {'a, T: 'a, R: Recorder} SliceMut::split_at_mut:
        for<'s> fn(&'s mut SliceMut<'a, T, R>, usize) -> (SliceMut<'s, T, R>, SliceMut<'s, T, R>);
    {'a, T: Pod, R: Recorder} SliceMut::write: fn(&mut SliceMut<'a, T, R>, &[T]) -> Result<()>;
    {'a, T: Pod, R: Recorder} SliceMut::fill: fn(&mut SliceMut<'a, T, R>, T) -> Result<()>;
    {'a, T: Pod} SliceMut::write_from_host: fn(&mut SliceMut<'a, T>, &HostBuffer<T>) -> Result<()>;
    {'a, T: Pod, R: Recorder, U: Pod} SliceMut::cast::<U>:
        fn(SliceMut<'a, T, R>) -> Result<SliceMut<'a, U, R>>;
    {'a, T: 'a, R: Recorder} SliceMut::as_slice:
        for<'s> fn(&'s SliceMut<'a, T, R>) -> Slice<'s, T, R>;
    {'a, T: 'a, R: Recorder} SliceMut::as_mut_slice:
        for<'s> fn(&'s mut SliceMut<'a, T, R>) -> SliceMut<'s, T, R>;
    {'a, T: 'a, R: Recorder, X: Into<Shape>} SliceMut::with_shape:
        fn(SliceMut<'a, T, R>, X) -> Result<SliceMut<'a, T, R>>;

    Shape::dims: fn(Shape) -> [usize; 3];
    Shape::count: fn(Shape) -> usize;
}

traits! {
    {T, R: Recorder} Buffer<T, R>: Send, Sync, Debug;
    {T, R: Recorder + Unpin} Buffer<T, R>: Unpin;
    {T, R: Recorder + UnwindSafe} Buffer<T, R>: UnwindSafe;
    {T, R: Recorder + RefUnwindSafe} Buffer<T, R>: RefUnwindSafe;
    {'a, T: 'a, R: Recorder} Slice<'a, T, R>: From<&'a Buffer<T, R>>;
    {'a, T: 'a, R: Recorder} SliceMut<'a, T, R>: From<&'a mut Buffer<T, R>>;

    {T: Send} HostBuffer<T>: Send;
    {T: Sync} HostBuffer<T>: Sync;
    {T: Unpin} HostBuffer<T>: Unpin;
    {T} HostBuffer<T>: Debug;

    {T: Pod} Buffer<T>: Readable<Host = Vec<T>>;
    {'a, T: Pod} Slice<'a, T>: Readable<Host = Vec<T>>;
    Image: Readable<Host = Vec<u8>>;
    {'a, B: Readable} &'a B: Readable<Host = B::Host>;
    {B: Readable} Vec<B>: Readable<Host = Vec<B::Host>>;
    {B: Readable, const N: usize} [B; N]: Readable<Host = [B::Host; N]>;
    (): Readable<Host = ()>;
    {P0: Readable} (P0,): Readable<Host = (P0::Host,)>;
    {P0: Readable, P1: Readable} (P0, P1): Readable<Host = (P0::Host, P1::Host)>;
    {P0: Readable, P1: Readable, P2: Readable} (P0, P1, P2):
        Readable<Host = (P0::Host, P1::Host, P2::Host)>;
    {P0: Readable, P1: Readable, P2: Readable, P3: Readable} (P0, P1, P2, P3):
        Readable<Host = (P0::Host, P1::Host, P2::Host, P3::Host)>;
    {P0: Readable, P1: Readable, P2: Readable, P3: Readable, P4: Readable} (P0, P1, P2, P3, P4):
        Readable<Host = (P0::Host, P1::Host, P2::Host, P3::Host, P4::Host)>;
    {P0: Readable, P1: Readable, P2: Readable, P3: Readable, P4: Readable, P5: Readable}
        (P0, P1, P2, P3, P4, P5):
        Readable<Host = (P0::Host, P1::Host, P2::Host, P3::Host, P4::Host, P5::Host)>;
    {P0: Readable, P1: Readable, P2: Readable, P3: Readable, P4: Readable, P5: Readable,
        P6: Readable} (P0, P1, P2, P3, P4, P5, P6):
        Readable<Host = (P0::Host, P1::Host, P2::Host, P3::Host, P4::Host, P5::Host, P6::Host)>;
    {P0: Readable, P1: Readable, P2: Readable, P3: Readable, P4: Readable, P5: Readable,
        P6: Readable, P7: Readable} (P0, P1, P2, P3, P4, P5, P6, P7):
        Readable<Host = (P0::Host, P1::Host, P2::Host, P3::Host, P4::Host, P5::Host, P6::Host,
            P7::Host)>;

    {T} Readback<T>: Send, Sync, Unpin, Debug;
    {T: Pod} Readback<T>: Future<Output = std::result::Result<Vec<T>, Error>>;

    {'a, T: 'a, R: Recorder} Slice<'a, T, R>:
        Send, Sync, Unpin, Clone, Copy, From<SliceMut<'a, T, R>>, Debug;
    {'a, T: 'a, R: Recorder + RefUnwindSafe} Slice<'a, T, R>: UnwindSafe, RefUnwindSafe;

    {'a, T: 'a, R: Recorder} SliceMut<'a, T, R>: Send, Sync, Unpin, Debug;
    {'a, T: 'a, R: Recorder + RefUnwindSafe} SliceMut<'a, T, R>: UnwindSafe, RefUnwindSafe;

    Shape: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, PartialEq, Eq, Hash,
        From<usize>, From<[usize; 2]>, From<[usize; 3]>, Display, Debug;
}

fn a_loan_can_be_shortened<'long: 'short, 'short, T>(
    slices: (Slice<'long, T>, SliceMut<'long, T>),
) -> (Slice<'short, T>, SliceMut<'short, T>) {
    slices
}
