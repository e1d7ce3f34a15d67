//! What the threads of a workgroup compute together.
//!
//! A workgroup is split into teams: full subgroups of 4 to 64 lanes in a tuned kernel, and single threads
//! in a portable one. All its threads must make each of these calls.

use crate::rust::support::templates::scratch;
use crate::rust::{Thread, subgroup, workgroup};

/// A thread's place in its workgroup.
#[derive(Clone, Copy)]
pub(super) struct Team {
    pub is_tuned: bool,
    pub lane: usize,
    pub lanes: usize,
    /// The team's number.
    pub index: usize,
    /// Of the workgroup.
    pub threads: usize,
}

#[crate::function]
impl Team {
    pub(super) fn of(thread: Thread, is_tuned: bool) -> Self {
        let [lane, lanes, index] = if is_tuned {
            [subgroup::lane() as usize, subgroup::size() as usize, subgroup::id() as usize]
        } else {
            [0, 1, thread.local_index()]
        };
        Self { is_tuned, lane, lanes, index, threads: thread.workgroup_size()[0] }
    }

    /// The thread's number, in the order of teams and lanes.
    pub(super) fn thread(self) -> usize {
        self.index * self.lanes + self.lane
    }

    pub(super) fn least(self, value: usize) -> usize {
        if self.is_tuned { subgroup::min(value as u32) as usize } else { value }
    }

    pub(super) fn greatest(self, value: usize) -> usize {
        if self.is_tuned { subgroup::max(value as u32) as usize } else { value }
    }

    pub(super) fn sum(self, value: u32) -> u32 {
        if self.is_tuned { subgroup::sum(value) } else { value }
    }

    /// The `value` of the workgroup's first thread. It is for no loop, which could write again too soon.
    pub(super) fn broadcast(self, value: u32) -> u32 {
        let slot: &mut [u32] = scratch(1);
        if self.thread() == 0 {
            slot[0] = value;
        }
        workgroup::barrier();
        slot[0]
    }

    /// In how many earlier lanes `condition` holds, and in how many in all.
    pub(super) fn count(self, condition: bool) -> (u32, u32) {
        if !self.is_tuned {
            return (0, condition as u32);
        }
        let ([low, high, ..], earlier) = (subgroup::ballot(condition), (1 << (self.lane % 32)) - 1);
        let (high, is_high) = if self.lanes > 32 { (high, self.lane >= 32) } else { (0, false) };
        let (skipped, word) = if is_high { (low.count_ones(), high) } else { (0, low) };
        (skipped + (word & earlier).count_ones(), low.count_ones() + high.count_ones())
    }

    /// Joins each of `values` over each `width` neighbouring lanes, a power of two. All get the result.
    pub(super) fn join_lanes<T: Copy, const N: usize>(
        self,
        mut values: [T; N],
        width: usize,
        op: impl Fn(T, T) -> T,
    ) -> [T; N] {
        for step in 0..if self.is_tuned { 6 } else { 0 } {
            let reach = 1usize << step;
            if reach >= width {
                break;
            }
            values = values.map(|own| {
                let other = subgroup::shuffle(own, (self.lane ^ reach) as u32);
                let (a, b) = if self.lane & reach == 0 { (own, other) } else { (other, own) };
                op(a, b)
            });
        }
        values
    }

    /// The `value` of another lane.
    pub(super) fn take_from(self, lane: usize, value: u32) -> u32 {
        if self.is_tuned { subgroup::shuffle(value, lane as u32) } else { value }
    }

    /// Each of `values` joined over the earlier lanes, and over all.
    pub(super) fn scan_lanes<T: Copy, const N: usize>(
        self,
        mut values: [T; N],
        identity: T,
        op: impl Fn(T, T) -> T,
    ) -> [(T, T); N] {
        if !self.is_tuned {
            return values.map(|own| (identity, own));
        }
        let behind = |own, reach: usize| {
            let other =
                subgroup::shuffle(own, (self.lane.wrapping_sub(reach) & (self.lanes - 1)) as u32);
            if self.lane >= reach { other } else { identity }
        };
        for step in 0..6 {
            let reach = 1usize << step;
            if reach >= self.lanes {
                break;
            }
            values = values.map(|own| op(behind(own, reach), own));
        }
        values.map(|own| (behind(own, 1), subgroup::shuffle(own, self.lanes as u32 - 1)))
    }

    /// The teams' `value`s joined over the earlier teams among `group` neighbouring threads, a power of
    /// two, and over all of those.
    pub(super) fn across<T: Copy>(
        self,
        value: T,
        group: usize,
        identity: T,
        op: impl Fn(T, T) -> T,
    ) -> (T, T) {
        // A workgroup's shared memory counts against how many a core can hold, so there is little of it.
        let fold = |value, step: usize, group: usize, most: usize| {
            let (all, own): (&mut [T], _) = (scratch(most), self.thread());
            if own & (step - 1) == 0 {
                all[own / step] = value;
            }
            workgroup::barrier();
            let (first, mut before, mut total) = ((own & !(group - 1)) / step, identity, identity);
            for at in 0..group / step {
                if first + at <= own / step {
                    before = total;
                }
                total = op(total, all[first + at]);
            }
            workgroup::barrier();
            (before, total)
        };
        if self.is_tuned {
            return fold(value, self.lanes, group, self.threads / 4);
        }
        let (near, value) = fold(value, 1, group.min(8), self.threads);
        let (far, total) = fold(value, group.min(8), group, self.threads);
        (op(far, near), total)
    }
}
