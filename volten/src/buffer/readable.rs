//! Reading a structure of buffers in one submission.

use bytemuck::Pod;

use super::{Buffer, Readback, Slice};
use crate::args::Loan;
use crate::backend::Backend;
use crate::stream::Snapshot;
use crate::{Error, Gpu, Image, Result};

/// What [`Gpu::read`] takes: a buffer, a slice or an image, or a tuple, array, `Vec` or
/// [`ports!`](crate::ports) struct of such things.
///
/// Only volten and its macros implement it. Its items are hidden, and are not part of the API.
pub trait Readable {
    /// The same structure, with a `Vec` for each buffer, and one of bytes for each image.
    type Host;

    #[doc(hidden)]
    fn list<'a>(&'a self, reads: &mut Reads<'a>);

    #[doc(hidden)]
    fn collect(&self, reader: &mut Reader) -> Result<Self::Host>;
}

/// The buffers of a [`Readable`], in order.
#[derive(Debug)]
pub struct Reads<'a>(Vec<Loan>, std::marker::PhantomData<&'a Gpu>);

/// Their snapshots.
pub struct Reader(std::vec::IntoIter<Snapshot>);

impl Reader {
    fn next<T: Pod>(&mut self) -> Result<Vec<T>> {
        Readback::of(self.0.next().expect("each buffer was listed")).wait()
    }
}

impl std::fmt::Debug for Reader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Reader").field(&self.0.len()).finish()
    }
}

pub(crate) fn read_all<B: Readable>(gpu: &Gpu, buffers: &B) -> Result<B::Host> {
    let mut reads = Reads(Vec::new(), std::marker::PhantomData);
    buffers.list(&mut reads);
    if let Some(index) = reads.0.iter().position(|loan| loan.owner != gpu.id()) {
        return Err(Error::foreign("read", &index.to_string()));
    }
    let regions: Vec<_> = reads.0.iter().map(|loan| loan.view.region).collect();
    buffers.collect(&mut Reader(Snapshot::take_all(gpu.context(), &regions)?.into_iter()))
}

macro_rules! leaves {
    ($($ty:ty),*) => {$(
        impl<T: Pod> Readable for $ty {
            type Host = Vec<T>;

            fn list<'a>(&'a self, reads: &mut Reads<'a>) {
                reads.0.push(Loan::of(self.as_slice(), false));
            }

            fn collect(&self, reader: &mut Reader) -> Result<Vec<T>> {
                reader.next()
            }
        }
    )*};
}

leaves!(Buffer<T>, Slice<'_, T>);

impl Readable for Image {
    type Host = Vec<u8>;

    fn list<'a>(&'a self, reads: &mut Reads<'a>) {
        reads.0.push(Loan::of_image(self, false));
    }

    fn collect(&self, reader: &mut Reader) -> Result<Vec<u8>> {
        reader.next()
    }
}

impl<B: Readable> Readable for &B {
    type Host = B::Host;

    fn list<'a>(&'a self, reads: &mut Reads<'a>) {
        B::list(self, reads);
    }

    fn collect(&self, reader: &mut Reader) -> Result<B::Host> {
        B::collect(self, reader)
    }
}

impl<B: Readable> Readable for Vec<B> {
    type Host = Vec<B::Host>;

    fn list<'a>(&'a self, reads: &mut Reads<'a>) {
        self.iter().for_each(|item| item.list(reads));
    }

    fn collect(&self, reader: &mut Reader) -> Result<Self::Host> {
        self.iter().map(|item| item.collect(reader)).collect()
    }
}

impl<B: Readable, const N: usize> Readable for [B; N] {
    type Host = [B::Host; N];

    fn list<'a>(&'a self, reads: &mut Reads<'a>) {
        self.iter().for_each(|item| item.list(reads));
    }

    fn collect(&self, reader: &mut Reader) -> Result<Self::Host> {
        let items: Vec<_> = self.iter().map(|item| item.collect(reader)).collect::<Result<_>>()?;
        Ok(items.try_into().unwrap_or_else(|_| unreachable!("there are `N` items")))
    }
}
