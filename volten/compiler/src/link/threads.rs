//! Which threads an invocation runs, and their coordinates.
//!
//! A thread count may be as large as `u32::MAX`, so no sum here goes past the count unless the
//! wrap is caught.

use rspirv::spirv::{BuiltIn, Op, Word};

use super::memory::take_apart;
use crate::spirv::{Code, when};

/// A `u32` for each axis.
pub(super) type Axes = [Word; 3];

/// One thread of a call.
#[derive(Clone, Copy, Debug)]
pub(super) struct Thread {
    /// Its linear index among all threads, with x fastest.
    pub index: Word,
    pub gid: Axes,
    pub lid: Axes,
    pub wid: Axes,
    pub in_range: Word,
}

/// What the push block says of a call.
#[derive(Clone, Copy, Debug)]
pub(super) struct Call {
    pub threads: Axes,
    pub first_group: Axes,
}

/// The thread of this invocation, where workgroups of `size` tile the call.
pub(super) fn tiled(code: &mut Code<'_>, call: Call, size: [u32; 3]) -> Thread {
    let group = built_in(code, BuiltIn::WorkgroupId);
    let lid = built_in(code, BuiltIn::LocalInvocationId);
    let wid = [0, 1, 2].map(|axis| uint(code, Op::IAdd, group[axis], call.first_group[axis]));
    let gid = [0, 1, 2].map(|axis| {
        let len = code.uint(size[axis]);
        let start = uint(code, Op::IMul, wid[axis], len);
        let gid = uint(code, Op::IAdd, start, lid[axis]);
        if size[axis].is_power_of_two() {
            return gid;
        }
        // The last workgroup can reach past 2³².
        let (wrapped, most) = (test(code, Op::ULessThan, gid, start), code.uint(u32::MAX));
        select(code, wrapped, most, gid)
    });
    let [x, y, z] = [0, 1, 2].map(|axis| test(code, Op::ULessThan, gid[axis], call.threads[axis]));
    let in_plane = test(code, Op::LogicalAnd, x, y);
    let index = [1, 0].into_iter().fold(gid[2], |index, axis| {
        let start = uint(code, Op::IMul, index, call.threads[axis]);
        uint(code, Op::IAdd, start, gid[axis])
    });
    Thread { index, gid, lid, wid, in_range: test(code, Op::LogicalAnd, in_plane, z) }
}

/// Writes `run` for the indices of this invocation's threads, where a workgroup of `size` covers a
/// stretch of one row. `batch` has the most threads that an invocation may handle, and the id of
/// the number that it does handle, which is either that or 1.
///
/// A whole batch goes to `run` at once, with no test between its threads.
pub(super) fn linear(
    code: &mut Code<'_>,
    call: Call,
    size: u32,
    batch: Option<(u32, Word)>,
    run: &dyn Fn(&mut Code<'_>, &[Word]),
) {
    let [group, ..] = built_in(code, BuiltIn::WorkgroupId);
    let [lid, ..] = built_in(code, BuiltIn::LocalInvocationId);
    let group = uint(code, Op::IAdd, group, call.first_group[0]);
    let step = code.uint(size);
    let stretch = batch.map_or(step, |(_, batch)| uint(code, Op::IMul, step, batch));
    let start = uint(code, Op::IMul, group, stretch);
    let total = total(code, call);
    let end = uint_max(code, total, start);
    let left = uint(code, Op::ISub, end, start);
    let run_one = |code: &mut Code<'_>, offset| {
        let index = uint(code, Op::IAdd, start, offset);
        run(code, &[index]);
    };

    let Some((most, batch)) = batch else {
        let in_range = test(code, Op::ULessThan, lid, left);
        return when(code, in_range, |code| run_one(code, lid));
    };
    let one = code.uint(1);
    let batched = test(code, Op::INotEqual, batch, one);
    let filled = test(code, Op::UGreaterThanEqual, left, stretch);
    let whole = test(code, Op::LogicalAnd, batched, filled);
    when(code, whole, |code| {
        let first = uint(code, Op::IAdd, start, lid);
        let index = |iteration| {
            let offset = code.uint(iteration * size);
            uint(code, Op::IAdd, first, offset)
        };
        let indices: Vec<_> = (0..most).map(index).collect();
        run(code, &indices);
    });
    let (end, zero) = (select(code, filled, stretch, left), code.uint(0));
    let end = select(code, whole, zero, end);
    code.repeat([lid, end, step], run_one);
}

/// The coordinates of the thread `index`. A call in one dimension divides nothing.
pub(super) fn coordinates(code: &mut Code<'_>, call: Call, index: Word) -> Axes {
    let [width, height, _] = call.threads;
    let past_first_row = test(code, Op::UGreaterThanEqual, index, width);
    let row_and_z = code.when(past_first_row, |code| {
        let row = uint(code, Op::UDiv, index, width);
        let z = uint(code, Op::UDiv, row, height);
        let ty = code.type_of(row);
        let pair = code.vector_type(ty, 2);
        Some(code.emit(Op::CompositeConstruct, pair, &[row, z]))
    });
    let [row, z, _] = axes(code, row_and_z.unwrap_or_default());
    let mut remainder = |whole, times, len| {
        let start = uint(code, Op::IMul, times, len);
        uint(code, Op::ISub, whole, start)
    };
    [remainder(index, row, width), remainder(row, z, height), z]
}

/// The numbers of a value that has up to three `u32`s, and 0 for those that it lacks.
pub(super) fn axes(code: &mut Code<'_>, value: Word) -> Axes {
    let numbers = take_apart(code, value);
    [0, 1, 2].map(|axis| numbers.get(axis).copied().unwrap_or_else(|| code.uint(0)))
}

/// An operation on two `u32`s that returns a third.
pub(super) fn uint(code: &mut Code<'_>, op: Op, a: Word, b: Word) -> Word {
    let ty = code.uint_type(32);
    code.emit(op, ty, &[a, b])
}

pub(super) fn test(code: &mut Code<'_>, op: Op, a: Word, b: Word) -> Word {
    let ty = code.bool_type();
    code.emit(op, ty, &[a, b])
}

fn select(code: &mut Code<'_>, condition: Word, then: Word, otherwise: Word) -> Word {
    let ty = code.uint_type(32);
    code.emit(Op::Select, ty, &[condition, then, otherwise])
}

fn uint_max(code: &mut Code<'_>, a: Word, b: Word) -> Word {
    let less = test(code, Op::ULessThan, a, b);
    select(code, less, b, a)
}

/// The number of threads in the call.
pub(super) fn total(code: &mut Code<'_>, call: Call) -> Word {
    let plane = uint(code, Op::IMul, call.threads[0], call.threads[1]);
    uint(code, Op::IMul, plane, call.threads[2])
}

fn built_in(code: &mut Code<'_>, which: BuiltIn) -> Axes {
    let uint = code.uint_type(32);
    let ty = code.vector_type(uint, 3);
    let value = code.load_built_in(which, ty);
    axes(code, value)
}
