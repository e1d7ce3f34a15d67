//! Points of the stream, and waiting for one as a reason to try again.

use volten_compiler::interface::Variant;
use volten_sys::QueueKind;

use super::queue::Serial;
use crate::error::Error;
use crate::ir::hazard::Epoch;
use crate::kernel::Kernel;

/// The queues of a stream.
pub(crate) const QUEUES: [QueueKind; 2] = [QueueKind::Compute, QueueKind::Transfer];

/// A submission of each queue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SyncPoint {
    pub compute: Serial,
    pub copy: Serial,
}

impl SyncPoint {
    #[inline]
    pub(crate) fn covers(self, other: Self) -> bool {
        self.compute >= other.compute && self.copy >= other.copy
    }

    pub(crate) fn later(self, other: Self) -> Self {
        Self { compute: self.compute.max(other.compute), copy: self.copy.max(other.copy) }
    }

    pub(crate) fn on(self, queue: QueueKind) -> Serial {
        if queue == QueueKind::Compute { self.compute } else { self.copy }
    }
}

/// A point of the stream that has been submitted.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Ticket {
    pub point: SyncPoint,
    /// The last epoch that it is known to cover.
    pub epoch: Epoch,
}

impl Ticket {
    pub(crate) fn at(point: SyncPoint) -> Self {
        Self { point, epoch: Epoch::default() }
    }
}

/// Why an operation cannot be recorded now.
#[derive(Debug)]
pub(crate) enum Stall {
    /// It can be tried again when these submissions have finished.
    Until(SyncPoint),
    /// It can be tried again when this pipeline has been compiled.
    Uncompiled(Box<(Kernel, Variant)>),
    Failed(Box<Error>),
}

pub(crate) type Attempt<T> = Result<T, Stall>;

impl From<Error> for Stall {
    fn from(error: Error) -> Self {
        Self::Failed(Box::new(error))
    }
}

impl From<volten_sys::Error> for Stall {
    fn from(error: volten_sys::Error) -> Self {
        Error::from_sys(error).into()
    }
}
