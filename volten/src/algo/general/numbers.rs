//! Sums and extremes of what is no plain buffer of numbers: mapped and counted input, `f16` and vectors.

use super::super::number::{Lanes, Number, Ordered};
use super::super::sort::Order;
use super::fit::length_of;
use super::rank::{beats, flip_for};
use super::reduce::reduce_all;
use crate::algo_support::Length;
use crate::rust::Elements;
use crate::rust::support::templates::{add, borrowed, convert, mapped, multiply, zip_lanes};
use crate::{Buffer, Recorder, Result, closure};

type Wide<T> = <<T as Lanes>::Lane as Ordered>::Wide;

pub(in super::super) fn sum<T: Lanes, R: Recorder>(
    r: &R,
    operation: &str,
    input: &impl Elements<R, Item = T>,
) -> Result<Buffer<T, R>> {
    let widen = closure!(|x: T| zip_lanes::<T, T::Wide, T::Lane, Wide<T>>(x, x, |x, _| convert(x)));
    let op = closure!(|a: T::Wide, b: T::Wide| {
        zip_lanes::<T::Wide, T::Wide, Wide<T>, Wide<T>>(a, b, |a, b| add(a, b))
    });
    let (wide, zero) = (mapped(borrowed(input, None), widen), bytemuck::Zeroable::zeroed());
    let total = reduce_all::<T::Wide, R>(r, [operation, "input"], &wide, zero, &op)?;
    if const { size_of::<T::Wide>() == size_of::<T>() } {
        return Ok(total.cast());
    }
    r.map(&total, closure!(|x| zip_lanes::<T::Wide, T, Wide<T>, T::Lane>(x, x, |x, _| convert(x))))
}

pub(in super::super) fn dot<T: Number, R: Recorder>(
    r: &R,
    a: impl Elements<R, Item = T>,
    b: impl Elements<R, Item = T>,
) -> Result<Buffer<T, R>> {
    sum(r, "dot", &mapped((a, b), closure!(|(a, b): (T, T)| multiply(a, b))))
}

/// The number that comes first in `order`, in each lane.
pub(in super::super) fn extreme<T: Lanes, R: Recorder>(
    r: &R,
    operation: &str,
    input: &impl Elements<R, Item = T>,
    order: Order,
) -> Result<Buffer<T, R>> {
    let (mut last, flip) = ([T::zeroed()], flip_for(order));
    if Length::of(r, [operation, "input"], input).map(|it| is_empty(&it))? {
        return r.zeros(0);
    }
    bytemuck::cast_slice_mut(&mut last).fill(last_in::<T::Lane>(order));
    let op = closure!(|a: T, b: T| {
        zip_lanes::<T, T, T::Lane, T::Lane>(a, b, |a, b| if beats(b, a, flip) { b } else { a })
    });
    reduce_all(r, [operation, "input"], input, last[0], &op)
}

/// The index of the first such number.
pub(in super::super) fn place_of_extreme<T: Number, R: Recorder>(
    r: &R,
    operation: &str,
    input: impl Elements<R, Item = T>,
    order: Order,
) -> Result<Buffer<u32, R>> {
    let (len, flip) = (length_of(r, [operation, "input"], &input)?, flip_for(order));
    if is_empty(&len) {
        return r.zeros(0);
    }
    let op = closure!(|a: (T, u32), b: (T, u32)| {
        if (a.1 == u32::MAX) | beats(b.0, a.0, flip) { b } else { a }
    });
    let (pairs, none) = ((input, 0..len.capacity() as u32), (last_in(order), u32::MAX));
    Ok(reduce_all(r, [operation, "input"], &pairs, none, &op)?.1)
}

/// Whether the host knows that there are no elements. A `Counted` always has a result.
fn is_empty(len: &Length<impl Recorder>) -> bool {
    len.capacity() == 0 && len.count().is_none()
}

fn last_in<T: Ordered>(order: Order) -> T {
    T::LAST[usize::from(order == Order::Descending)]
}
