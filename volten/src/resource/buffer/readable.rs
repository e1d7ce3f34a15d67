//! Reading a structure of buffers in one submission.

use bytemuck::Pod;

use super::{Buffer, Readback, Slice};
use crate::bind::Borrowed;
use crate::error::{Error, Result};
use crate::ir::Backend;
use crate::resource::gpu::Gpu;
use crate::resource::image::Image;
use crate::runtime::Snapshot;

/// What [`Gpu::read`] takes: a buffer, a slice or an image, or a tuple, array, `Vec` or
/// [`ports!`](crate::ports) struct of such things.
///
/// Only volten and its macros implement it. Its items are hidden, and are not part of the API.
pub trait Readable {
    /// The same structure, with a `Vec` for each buffer, and one of bytes for each image.
    type Host;

    #[doc(hidden)]
    fn list<'a>(&'a self, sink: &mut ReadSink<'a>);

    #[doc(hidden)]
    fn collect(&self, source: &mut SnapshotSource) -> Result<Self::Host>;
}

/// The buffers of a [`Readable`], in order.
#[derive(Debug)]
pub struct ReadSink<'a>(Vec<Borrowed>, std::marker::PhantomData<&'a Gpu>);

/// Their snapshots.
pub struct SnapshotSource(std::vec::IntoIter<Snapshot>);

impl SnapshotSource {
    fn next<T: Pod>(&mut self) -> Result<Vec<T>> {
        Readback::of(self.0.next().expect("each buffer was listed")).wait()
    }
}

impl std::fmt::Debug for SnapshotSource {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("SnapshotSource").field(&self.0.len()).finish()
    }
}

pub(crate) fn read_all<B: Readable>(gpu: &Gpu, buffers: &B) -> Result<B::Host> {
    let mut sink = ReadSink(Vec::new(), std::marker::PhantomData);
    buffers.list(&mut sink);
    if let Some(index) = sink.0.iter().position(|borrowed| borrowed.owner != gpu.id()) {
        return Err(Error::foreign("read", &index.to_string()));
    }
    let regions: Vec<_> = sink.0.iter().map(|borrowed| borrowed.view.region).collect();
    buffers.collect(&mut SnapshotSource(Snapshot::take_all(gpu.context(), &regions)?.into_iter()))
}

macro_rules! leaves {
    ($($ty:ty),*) => {$(
        impl<T: Pod> Readable for $ty {
            type Host = Vec<T>;

            fn list<'a>(&'a self, sink: &mut ReadSink<'a>) {
                sink.0.push(self.as_slice().borrowed(false));
            }

            fn collect(&self, source: &mut SnapshotSource) -> Result<Vec<T>> {
                source.next()
            }
        }
    )*};
}

leaves!(Buffer<T>, Slice<'_, T>);

impl Readable for Image {
    type Host = Vec<u8>;

    fn list<'a>(&'a self, sink: &mut ReadSink<'a>) {
        sink.0.push(self.first_level().borrowed(false));
    }

    fn collect(&self, source: &mut SnapshotSource) -> Result<Vec<u8>> {
        source.next()
    }
}

impl<B: Readable> Readable for &B {
    type Host = B::Host;

    fn list<'a>(&'a self, sink: &mut ReadSink<'a>) {
        B::list(self, sink);
    }

    fn collect(&self, source: &mut SnapshotSource) -> Result<B::Host> {
        B::collect(self, source)
    }
}

impl<B: Readable> Readable for Vec<B> {
    type Host = Vec<B::Host>;

    fn list<'a>(&'a self, sink: &mut ReadSink<'a>) {
        self.iter().for_each(|item| item.list(sink));
    }

    fn collect(&self, source: &mut SnapshotSource) -> Result<Self::Host> {
        self.iter().map(|item| item.collect(source)).collect()
    }
}

impl<B: Readable, const N: usize> Readable for [B; N] {
    type Host = [B::Host; N];

    fn list<'a>(&'a self, sink: &mut ReadSink<'a>) {
        self.iter().for_each(|item| item.list(sink));
    }

    fn collect(&self, source: &mut SnapshotSource) -> Result<Self::Host> {
        let items: Vec<_> = self.iter().map(|item| item.collect(source)).collect::<Result<_>>()?;
        Ok(items.try_into().unwrap_or_else(|_| unreachable!("there are `N` items")))
    }
}
