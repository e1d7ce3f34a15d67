//! Decides where barriers go. It knows nothing of a device.
//!
//! Time is counted in epochs, and a barrier or a submission ends one. Each buffer keeps the epochs
//! of the last write and the last reads of its byte ranges. The tracker keeps, for each pair of
//! stages, the last epoch that a barrier has ordered. An access needs a barrier exactly when it
//! conflicts with a stamp that is later than that.

use std::ops::Range;

use super::range_map::{MAX_RANGES, RangeMap};
use crate::device::{Stage, Stages};

/// The stages that leave stamps. A host access is over before the next command is recorded.
const DEVICE_STAGES: [Stage; 3] = [Stage::Compute, Stage::Transfer, Stage::Indirect];

pub(crate) const EVERYTHING: Range<u64> = 0..u64::MAX;

/// A stretch of the stream with no barrier and no submission in it. 0 is before all work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Epoch(u64);

/// One operation's use of a range of bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Use {
    pub stage: Stage,
    pub writes: bool,
}

impl Use {
    pub(crate) const fn read(stage: Stage) -> Self {
        Self { stage, writes: false }
    }

    pub(crate) const fn write(stage: Stage) -> Self {
        Self { stage, writes: true }
    }
}

/// A global memory barrier. One with no stages is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Barrier {
    pub before: Stages,
    pub after: Stages,
}

impl Barrier {
    #[inline]
    pub(crate) fn is_needed(self) -> bool {
        !self.before.is_empty()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Stamps {
    /// For each device stage, the last write. Only a replay writes in two stages at once.
    writes: [Epoch; 3],
    /// For each device stage, the last read since.
    reads: [Epoch; 3],
}

/// What has been done to one buffer.
#[derive(Clone, Debug, Default)]
pub(crate) struct History(RangeMap<Stamps>);

impl Stamps {
    fn absorb(&mut self, other: &Self) {
        let theirs = other.writes.iter().chain(&other.reads);
        for (ours, theirs) in self.writes.iter_mut().chain(&mut self.reads).zip(theirs) {
            *ours = *theirs.max(ours);
        }
    }
}

#[derive(Debug)]
pub(crate) struct Tracker {
    now: Epoch,
    /// `[after][before]`: work in `before` up to this epoch precedes new work in `after`.
    ordered: [[Epoch; 3]; 4],
}

impl Default for Tracker {
    fn default() -> Self {
        Self { now: Epoch(1), ordered: Default::default() }
    }
}

impl Tracker {
    /// Widens `barrier` so that it allows this use. Check all of an operation's uses, then
    /// [`Self::pass`] the barrier, then [`Self::stamp`] them.
    #[inline(always)]
    pub(crate) fn check(
        &self,
        history: &History,
        range: Range<u64>,
        what: Use,
        barrier: &mut Barrier,
    ) {
        match history.0.only() {
            Some((stamped, stamps)) if *stamped == range => self.widen(stamps, what, barrier),
            _ => self.check_parts(history, range, what, barrier),
        }
    }

    fn check_parts(&self, history: &History, range: Range<u64>, what: Use, barrier: &mut Barrier) {
        history.0.overlapping(&range).for_each(|stamps| self.widen(stamps, what, barrier));
    }

    #[inline(always)]
    fn widen(&self, stamps: &Stamps, what: Use, barrier: &mut Barrier) {
        for stage in DEVICE_STAGES {
            let ordered = self.ordered[what.stage as usize][stage as usize];
            if stamps.writes[stage as usize] > ordered
                || what.writes && stamps.reads[stage as usize] > ordered
            {
                barrier.before.insert(stage);
                barrier.after.insert(what.stage);
            }
        }
    }

    /// Notes that `barrier` has been recorded.
    #[inline]
    pub(crate) fn pass(&mut self, barrier: Barrier) {
        let epoch = self.end_epoch();
        for &after in Stage::ALL {
            if barrier.after.contains(after) {
                for before in DEVICE_STAGES.into_iter().filter(|&it| barrier.before.contains(it)) {
                    self.ordered[after as usize][before as usize] = epoch;
                }
            }
        }
    }

    /// Notes a use by the device of a range that is not empty.
    #[inline(always)]
    pub(crate) fn stamp(&self, history: &mut History, range: Range<u64>, what: Use) {
        if history.0.len() > MAX_RANGES {
            // Forgetting where things were done costs at most a barrier for each stage.
            history.0.blur(Stamps::absorb);
        }
        history.0.update(range, |stamps| {
            if what.writes {
                // What follows this write also follows all that the write had to follow.
                for epochs in [&mut stamps.writes, &mut stamps.reads] {
                    epochs.iter_mut().filter(|it| **it != self.now).for_each(|it| *it = Epoch(0));
                }
                stamps.writes[what.stage as usize] = self.now;
            } else {
                stamps.reads[what.stage as usize] = self.now;
            }
        });
    }

    /// Ends the current epoch, and returns it.
    #[inline]
    pub(crate) fn end_epoch(&mut self) -> Epoch {
        self.now.0 += 1;
        Epoch(self.now.0 - 1)
    }

    /// Notes that the host has seen all work up to `epoch` finish. That orders it before whatever is
    /// submitted later, but does not make its writes visible to the host.
    pub(crate) fn settle(&mut self, epoch: Epoch) {
        for after in DEVICE_STAGES {
            self.ordered[after as usize]
                .iter_mut()
                .for_each(|ordered| *ordered = epoch.max(*ordered));
        }
    }
}

#[cfg(test)]
mod tests;
