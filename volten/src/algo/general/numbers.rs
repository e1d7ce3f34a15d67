//! Sums and extremes of what is no plain buffer of numbers: mapped and counted input, `f16` and vectors.

use super::super::check::wrong_size;
use super::super::number::{Lanes, Number, Ordered, ranking};
use super::super::sort::Order;
use super::super::spans::Rows;
use super::fit::{divisible_length, length_of};
use super::rank::{beats, flip_for, key, lesser};
use super::rows::{reduce_into, reduce_rows};
use super::scan::scan_into_buffers;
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
    let narrow =
        closure!(|x: T::Wide| zip_lanes::<T::Wide, T, Wide<T>, T::Lane>(x, x, |x, _| convert(x)));
    let len = divisible_length(r, [operation, "input"], input)?;
    // SAFETY: a thread writes it.
    let mut total = unsafe { r.uninit(1) }?;
    reduce_into::<_, T::Wide, T, R>(
        r,
        (&wide, Rows::one(&len)),
        (zero, &op),
        &narrow,
        &mut &mut total,
    )?;
    Ok(total)
}

pub(in super::super) fn dot<T: Number, R: Recorder>(
    r: &R,
    a: impl Elements<R, Item = T>,
    b: impl Elements<R, Item = T>,
) -> Result<Buffer<T, R>> {
    sum(r, "dot", &mapped((a, b), closure!(|(a, b): (T, T)| multiply(a, b))))
}

pub(in super::super) fn running_sums<T: Number, R: Recorder>(
    r: &R,
    operation: &str,
    input: &impl Elements<R, Item = T>,
    is_inclusive: bool,
) -> Result<Buffer<T, R>> {
    let len = Length::of(r, [operation, "input"], input)?;
    if len.count().is_some() {
        let reason = "it cannot return a `Counted`; use `scan` or `scan_with`".into();
        return Err(wrong_size(operation, "input", reason));
    }
    scan_into_buffers(
        r,
        (input, &len),
        is_inclusive,
        T::zeroed(),
        &closure!(|a: T, b: T| add(a, b)),
    )
}

/// The number that comes first in `order`, in each lane.
pub(in super::super) fn extreme<T: Lanes, R: Recorder>(
    r: &R,
    operation: &str,
    input: &impl Elements<R, Item = T>,
    order: Order,
) -> Result<Buffer<T, R>> {
    let (mut last, flip) = ([T::zeroed()], flip_for(order));
    let len = divisible_length(r, [operation, "input"], input)?;
    if is_empty(&len) {
        return r.zeros(0);
    }
    bytemuck::cast_slice_mut(&mut last).fill(last_in::<T::Lane>(order));
    let op = closure!(|a: T, b: T| {
        zip_lanes::<T, T, T::Lane, T::Lane>(a, b, |a, b| if beats(b, a, flip) { b } else { a })
    });
    reduce_rows(r, input, (Rows::one(&len), 1.into()), last[0], &op)
}

/// The index of the first such number.
pub(in super::super) fn place_of_extreme<T: Number, R: Recorder>(
    r: &R,
    operation: &str,
    input: impl Elements<R, Item = T>,
    order: Order,
) -> Result<Buffer<u32, R>> {
    let len = length_of(r, [operation, "input"], &input)?;
    if is_empty(&len) {
        return r.zeros(0);
    }
    let (ranking, last) = (ranking::<T>(order == Order::Descending), T::Bits::LAST[0]);
    let keyed = closure!(|(item, index): (T, u32)| (key(item, ranking, last), index));
    let (pairs, op) = (
        mapped((input, 0..len.capacity() as u32), keyed),
        closure!(|a, b| lesser::<T::Bits>(a, b)),
    );
    // SAFETY: a thread writes it.
    let mut place = unsafe { r.uninit(1) }?;
    let index = closure!(|(_, index): (T::Bits, u32)| index);
    reduce_into::<_, _, u32, R>(
        r,
        (&pairs, Rows::one(&len)),
        ((last, u32::MAX), &op),
        &index,
        &mut &mut place,
    )?;
    Ok(place)
}

/// Whether the host knows that there are no elements. A `Counted` always has a result.
fn is_empty(len: &Length<impl Recorder>) -> bool {
    len.capacity() == 0 && len.count().is_none()
}

fn last_in<T: Ordered>(order: Order) -> T {
    T::LAST[usize::from(order == Order::Descending)]
}
