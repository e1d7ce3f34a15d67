//! Decides where barriers go. It knows nothing of a device.
//!
//! Time is counted in epochs, and a barrier or a submission ends one. Each buffer keeps the epochs
//! of the last write and the last reads of its byte ranges. The tracker keeps, for each pair of
//! stages, the last epoch that a barrier has ordered. An access needs a barrier exactly when it
//! conflicts with a stamp that is later than that.

use std::ops::Range;

use smallvec::SmallVec;
use volten_sys::{Stage, Stages};

/// The stages that leave stamps. A host access is over before the next command is recorded.
const DEVICE_STAGES: [Stage; 3] = [Stage::Compute, Stage::Transfer, Stage::Indirect];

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
    /// The stage of the last write, and its epoch.
    write: Option<(Stage, Epoch)>,
    /// For each device stage, the last read since.
    reads: [Epoch; 3],
}

/// What has been done to one buffer: sorted ranges that do not overlap.
#[derive(Clone, Debug, Default)]
pub(crate) struct History(SmallVec<[(Range<u64>, Stamps); 1]>);

impl History {
    #[inline]
    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }

    /// The indices of the ranges that overlap `range`.
    #[inline]
    fn overlapping(&self, range: &Range<u64>) -> Range<usize> {
        let start = self.0.partition_point(|(old, _)| old.end <= range.start);
        start..start + self.0[start..].partition_point(|(old, _)| old.start < range.end)
    }

    #[inline]
    fn update(&mut self, range: Range<u64>, change: impl Fn(&mut Stamps)) {
        match &mut self.0[..] {
            [(old, stamps)] if *old == range => change(stamps),
            [] => {
                let mut stamps = Stamps::default();
                change(&mut stamps);
                self.0.push((range, stamps));
            }
            _ => self.update_parts(range, &change),
        }
    }

    fn update_parts(&mut self, range: Range<u64>, change: &dyn Fn(&mut Stamps)) {
        // The neighbours are rebuilt too, so that equal ones merge.
        let hit = self.overlapping(&range);
        let rebuilt = hit.start.saturating_sub(1)..(hit.end + 1).min(self.0.len());
        let mut parts = SmallVec::<[(Range<u64>, Stamps); 8]>::new();
        let mut emit = |part: Range<u64>, mut stamps, is_inside| {
            if is_inside {
                change(&mut stamps);
            }
            match parts.last_mut() {
                _ if part.is_empty() => {}
                Some((last, same)) if last.end == part.start && *same == stamps => {
                    last.end = part.end
                }
                _ => parts.push((part, stamps)),
            }
        };
        let mut done = range.start;
        for &(ref old, stamps) in &self.0[rebuilt.clone()] {
            emit(old.start..old.end.min(range.start), stamps, false);
            emit(done..old.start.min(range.end), Stamps::default(), true);
            emit(old.start.max(range.start)..old.end.min(range.end), stamps, true);
            emit(old.start.max(range.end)..old.end, stamps, false);
            done = done.max(old.end);
        }
        emit(done..range.end, Stamps::default(), true);

        let kept = parts.len().min(rebuilt.len());
        let split = rebuilt.start + kept;
        self.0[rebuilt.start..split].clone_from_slice(&parts[..kept]);
        self.0.drain(split..rebuilt.end);
        self.0.insert_many(split, parts.drain(kept..));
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
    #[inline]
    pub(crate) fn check(
        &self,
        history: &History,
        range: Range<u64>,
        what: Use,
        barrier: &mut Barrier,
    ) {
        let ordered = &self.ordered[what.stage as usize];
        let mut before = Stages::default();
        for (_, stamps) in &history.0[history.overlapping(&range)] {
            if let Some((stage, _)) =
                stamps.write.filter(|&(stage, epoch)| epoch > ordered[stage as usize])
            {
                before.insert(stage);
            }
            if what.writes {
                for stage in DEVICE_STAGES {
                    if stamps.reads[stage as usize] > ordered[stage as usize] {
                        before.insert(stage);
                    }
                }
            }
        }
        if !before.is_empty() {
            barrier.before.insert(before);
            barrier.after.insert(what.stage);
        }
    }

    /// Notes that `barrier` has been recorded.
    #[inline]
    pub(crate) fn pass(&mut self, barrier: Barrier) {
        let epoch = self.end_epoch();
        for after in barrier.after.iter() {
            for before in barrier.before.iter() {
                self.ordered[after as usize][before as usize] = epoch;
            }
        }
    }

    /// Notes a use by the device of a range that is not empty.
    #[inline]
    pub(crate) fn stamp(&self, history: &mut History, range: Range<u64>, what: Use) {
        history.update(range, |stamps| match what.writes {
            true => {
                *stamps = Stamps { write: Some((what.stage, self.now)), reads: Default::default() }
            }
            false => stamps.reads[what.stage as usize] = self.now,
        });
    }

    /// Ends the current epoch, and gives it.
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
