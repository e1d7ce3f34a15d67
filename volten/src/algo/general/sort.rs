//! Sorts by keys that are computed, as ranks that the radix sort takes for unsigned numbers.
//!
//! Segments are sorted by key all together, and then by segment, so their lengths do not matter.

use std::ops::Range;

use super::super::check::{countable, width_of, wrong_size};
use super::super::number::Number;
use super::super::sort::{Order, Sort};
use super::fit::length_of;
use super::gather::{copy_items, gathered, stored, threads};
use super::rank::{Rank, flip_for, rank};
use super::search::partition_point;
use super::segments::check_offsets;
use crate::algo_support::{Length, SourceMut, here};
use crate::rust::support::templates::{borrowed, mapped};
use crate::rust::{Closure, Elements};
use crate::{Buffer, Element, Gpu, Recorder, Result, Slice, SliceMut, closure};

/// An [`Order`], with the bits of the keys that count and the segments that are sorted apart. Start with
/// [`Order::bits`] or [`Order::segments`].
#[derive(Debug)]
#[must_use]
pub struct Sorting<'a, R: Recorder = Gpu> {
    order: Order,
    bits: Option<Range<u32>>,
    offsets: Option<Slice<'a, u32, R>>,
}

impl<R: Recorder> From<Order> for Sorting<'_, R> {
    fn from(order: Order) -> Self {
        Self { order, bits: None, offsets: None }
    }
}

impl Order {
    /// As [`Sorting::bits`].
    pub fn bits<'a, R: Recorder>(self, bits: Range<u32>) -> Sorting<'a, R> {
        Sorting::from(self).bits(bits)
    }

    /// As [`Sorting::segments`].
    pub fn segments<'a, R: Recorder>(
        self,
        offsets: impl Into<Slice<'a, u32, R>>,
    ) -> Sorting<'a, R> {
        Sorting::from(self).segments(offsets)
    }
}

impl<'a, R: Recorder> Sorting<'a, R> {
    /// Compares only these bits of each key, counted from the lowest, which saves a pass for every eight
    /// others. A signed or floating key's bits are first changed so that they rise with the key.
    pub fn bits(self, bits: Range<u32>) -> Self {
        Self { bits: Some(bits), ..self }
    }

    /// Sorts each segment by itself. `offsets` are as for [`scan_segments`](super::scan_segments). If they
    /// decrease, the elements end in some other order, and none is lost.
    pub fn segments(self, offsets: impl Into<Slice<'a, u32, R>>) -> Self {
        Self { offsets: Some(offsets.into()), ..self }
    }

    /// The bits that count, for keys of type `K`.
    fn check<K>(&self, operation: &str) -> Result<Range<u32>> {
        let all = 8 * size_of::<K>() as u32;
        self.offsets.iter().try_for_each(|&it| check_offsets(operation, it))?;
        match self.bits.clone().unwrap_or(0..all) {
            bits if bits.start <= bits.end && bits.end <= all => Ok(bits),
            bits => {
                let reason = format!("expected a range within the keys' {all} bits, got {bits:?}");
                Err(wrong_size(operation, "order", reason))
            }
        }
    }
}

/// Sorts `items` in place by what `key` returns for each. It is stable, in a descending order too. To sort
/// by a buffer of keys, as Thrust's function of this name does, use [`sort_pairs`](crate::algo::sort_pairs).
///
/// ```
/// use volten::algo::{self, Order};
/// use volten::closure;
///
/// let gpu = volten::Gpu::new()?;
/// let mut numbers = gpu.upload(&[-3i32, 1, -2, 9, 4])?;
/// let offsets = gpu.upload(&[0, 3, 5])?;
/// algo::sort_by_key(&gpu, &mut numbers, Order::Ascending.segments(&offsets), closure!(|x| x.abs()))?;
/// assert_eq!(numbers.read()?, [1, -2, -3, 4, 9]);
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// If the bits are not the keys', there are no offsets, `items` is over the [limit](crate::algo#limits),
/// `key` does what the device cannot, or memory runs out.
#[track_caller]
pub fn sort_by_key<'a, 'b, 'c, T: Element, K: Number, R: Recorder>(
    r: &R,
    items: impl SourceMut<'a, T, R>,
    order: impl Into<Sorting<'b, R>>,
    key: impl Closure<'c, (T,), K, R>,
) -> Result<()> {
    here(|| {
        // SAFETY: only the elements that count are moved among those.
        let ((mut items, len), order) = (unsafe { items.with_length() }, order.into());
        let bits = order.check::<K>("sort_by_key")?;
        countable(["sort_by_key", "items"], items.len() * size_of::<T>().div_ceil(4))?;
        let cut = Cut::of::<K>(order.order, bits);
        if order.offsets.is_none() && width_of::<T>("sort_by_key", "items").is_ok() {
            let all = items.as_slice();
            return cut.keyed::<K, T, R>(r, (&mapped(all, &key), &all), &len)?.sort(
                r,
                &len,
                items.cast()?,
            );
        }
        let indices = cut.order(r, &mapped(items.as_slice(), &key), &len, order.offsets)?;
        let sorted = gathered(r, (&items.as_slice(), &len), (&&indices, &len))?;
        copy_items::<T>::run(r, threads(&len), &&sorted, &len, &mut items)
    })
}

/// The indices of `keys` in the order in which a stable sort would leave them, in their shape.
/// [`gather`](super::gather()) puts any number of columns in that order.
///
/// ```
/// use volten::algo::{self, Order};
///
/// let gpu = volten::Gpu::new()?;
/// let prices = gpu.upload(&[2.5f32, 1.0, 9.0])?;
/// assert_eq!(algo::argsort(&gpu, &prices, Order::Descending)?.read()?, [2, 0, 1]);
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// If the bits are not the keys', there are no offsets, `keys` is over the [limit](crate::algo#limits), a
/// closure in it does what the device cannot, the device lacks its type, or memory runs out.
#[track_caller]
pub fn argsort<'a, I: Elements<R, Item = K>, K: Number, R: Recorder>(
    r: &R,
    keys: I,
    order: impl Into<Sorting<'a, R>>,
) -> Result<I::Output<u32>> {
    here(|| {
        let (len, order) = (length_of(r, ["argsort", "keys"], &keys)?, order.into());
        let cut = Cut::of::<K>(order.order, order.check::<K>("argsort")?);
        Ok(keys.output::<u32>(cut.order(r, &keys, &len, order.offsets)?, &len))
    })
}

/// The bits of a rank that count.
#[derive(Clone, Copy)]
struct Cut {
    flip: u32,
    shift: u32,
    bits: u32,
}

/// Unsigned numbers to sort by, of one word each or of two if they have over 32 bits.
struct Keys<R: Recorder> {
    words: Buffer<u32, R>,
    bits: u32,
    /// Of the values, if the sort takes an odd number of passes.
    copy: Option<Buffer<u8, R>>,
}

impl Cut {
    fn of<K>(order: Order, range: Range<u32>) -> Self {
        Self {
            flip: flip_for(order),
            shift: range.start + 64 - 8 * size_of::<K>() as u32,
            bits: range.len() as u32,
        }
    }

    /// Stores the keys, and in the same pass any copy of the values that their sort needs.
    fn keyed<K: Number, T: Element, R: Recorder>(
        self,
        r: &R,
        (keys, values): (&impl Elements<R, Item = K>, &impl Elements<R, Item = T>),
        len: &Length<R>,
    ) -> Result<Keys<R>> {
        fn store<W: Element, T: Element, R: Recorder>(
            r: &R,
            (words, values): (impl Elements<R, Item = W>, &impl Elements<R, Item = T>),
            len: &Length<R>,
            (bits, is_odd): (u32, bool),
        ) -> Result<Keys<R>> {
            if !is_odd {
                return Ok(Keys { words: stored(r, &words, len)?.cast(), bits, copy: None });
            }
            let (words, copy) = stored(r, &(words, borrowed(values, None)), len)?;
            Ok(Keys { words: words.cast(), bits, copy: Some(copy.cast()) })
        }
        let (Self { flip, shift, bits }, sort) = (self, Sort::of_low_bits(r, len, self.bits));
        let mask = u64::MAX.checked_shr(64 - bits).unwrap_or(0);
        let (mask, keys) = ([mask as u32, (mask >> 32) as u32], borrowed(keys, None));
        if const { size_of::<K>() > 4 } && bits > 32 {
            countable(["a sort", "keys"], 2 * len.capacity())?;
            let long = closure!(|key: K| extract(rank(key, flip), shift, mask));
            store::<[u32; 2], T, R>(
                r,
                (mapped(keys, long), values),
                len,
                (bits, sort.is_odd::<u64>()),
            )
        } else {
            let short = closure!(|key: K| extract(rank(key, flip), shift, mask)[0]);
            store::<u32, T, R>(r, (mapped(keys, short), values), len, (bits, sort.is_odd::<u32>()))
        }
    }

    /// The indices of `keys` in their order, within each segment if there are `offsets`.
    fn order<K: Number, R: Recorder>(
        self,
        r: &R,
        keys: &impl Elements<R, Item = K>,
        len: &Length<R>,
        offsets: Option<Slice<'_, u32, R>>,
    ) -> Result<Buffer<u32, R>> {
        let all = 0..len.capacity() as u32;
        let mut indices = stored(r, &all, len)?;
        self.keyed(r, (keys, &all), len)?.sort(r, len, indices.as_mut_slice())?;
        if let Some(offsets) = offsets {
            let segment =
                closure!(|index: u32| partition_point(0, offsets.len(), |at| offsets[at] <= index)
                    as u32);
            let cut = Self::of::<u32>(Order::Ascending, 0..offsets.len().ilog2() + 1);
            cut.keyed(r, (&mapped(&indices, segment), &&indices), len)?.sort(
                r,
                len,
                indices.as_mut_slice(),
            )?;
        }
        Ok(indices)
    }
}

impl<R: Recorder> Keys<R> {
    /// Moves `values`, which are words, into their order.
    fn sort(mut self, r: &R, len: &Length<R>, values: SliceMut<'_, u32, R>) -> Result<()> {
        let (sort, keys) = (Sort::of_low_bits(r, len, self.bits), self.words.as_mut_slice());
        if self.bits > 32 {
            sort.pairs::<u64>(keys, values, self.copy)
        } else {
            sort.pairs::<u32>(keys, values, self.copy)
        }
    }
}

/// The bits of `mask` in a rank that is shifted down, low word first.
#[crate::function]
fn extract((high, low): Rank, shift: u32, mask: [u32; 2]) -> [u32; 2] {
    let (high, low) = if shift >= 32 { (0, high) } else { (high, low) };
    let shift = shift % 32;
    [(low >> shift | high << 1 << (31 - shift)) & mask[0], high >> shift & mask[1]]
}
