//! The one form of a command, for eager calls and plans alike.

use std::borrow::Cow;
use std::ops::Deref;

use volten_compiler::interface::Access;

use super::call::Call;
use super::hazard::Use;
use super::launch::Groups;
use super::region::Region;
use crate::device::Stage;
use crate::kernel::Kernel;
use crate::report::Caller;

/// A batch's weight counts this many arithmetic operations as one unit. Every operation weighs at least
/// one unit.
pub(crate) const WORK_PER_WEIGHT: u64 = 1 << 20;

/// Something to do to memory. None of its regions is empty. An eager call borrows its parts, so it
/// allocates nothing, and a plan owns them.
#[derive(Clone, Debug)]
pub(crate) enum Operation<'a> {
    /// Every view in `call` is bindable, and it has threads to run.
    Dispatch {
        kernel: Cow<'a, Kernel>,
        call: HeldCall<'a>,
    },
    Write {
        to: Region,
        bytes: Cow<'a, [u8]>,
    },
    /// A buffer's side of a copy from or to an image starts at a multiple of
    /// [`COPY_ALIGNMENT`](super::COPY_ALIGNMENT).
    Copy {
        from: Region,
        to: Region,
    },
    /// `to` starts and ends at multiples of 4.
    Fill {
        to: Region,
        word: u32,
    },
    /// `to` is a whole image, and `colour` has the bits of the type in which a kernel sees its channels.
    Clear {
        to: Region,
        colour: [u32; 4],
    },
}

/// A `Cow` that boxes what it owns, since the passes move and scan many operations.
#[derive(Clone, Debug)]
pub(crate) enum HeldCall<'a> {
    Borrowed(&'a Call),
    Owned(Box<Call>),
}

impl Deref for HeldCall<'_> {
    type Target = Call;

    #[inline]
    fn deref(&self) -> &Call {
        match self {
            Self::Borrowed(call) => call,
            Self::Owned(call) => call,
        }
    }
}

impl<'a> Operation<'a> {
    #[inline]
    pub(crate) fn dispatch(kernel: &'a Kernel, call: &'a Call) -> Self {
        Self::Dispatch { kernel: Cow::Borrowed(kernel), call: HeldCall::Borrowed(call) }
    }

    pub(crate) fn into_owned(self) -> Operation<'static> {
        match self {
            Self::Dispatch { kernel, call } => Operation::Dispatch {
                kernel: Cow::Owned(kernel.into_owned()),
                call: HeldCall::Owned(Box::new(Call::clone(&call))),
            },
            Self::Write { to, bytes } => Operation::Write { to, bytes: bytes.into_owned().into() },
            Self::Copy { from, to } => Operation::Copy { from, to },
            Self::Fill { to, word } => Operation::Fill { to, word },
            Self::Clear { to, colour } => Operation::Clear { to, colour },
        }
    }

    /// The same operation on the regions that `place` returns for its own.
    pub(crate) fn moved(&self, place: impl Fn(Region) -> Region) -> Operation<'_> {
        match *self {
            Self::Dispatch { ref kernel, ref call } => {
                let mut call = Box::new(Call::clone(call));
                call.regions_mut(|region| *region = place(*region));
                Operation::Dispatch { kernel: Cow::Borrowed(kernel), call: HeldCall::Owned(call) }
            }
            Self::Write { to, ref bytes } => {
                Operation::Write { to: place(to), bytes: Cow::Borrowed(bytes) }
            }
            Self::Copy { from, to } => Operation::Copy { from: place(from), to: place(to) },
            Self::Fill { to, word } => Operation::Fill { to: place(to), word },
            Self::Clear { to, colour } => Operation::Clear { to: place(to), colour },
        }
    }

    /// Whether users see it as a dispatch.
    pub(crate) fn is_a_call(&self) -> bool {
        matches!(self, Self::Dispatch { call, .. } if call.transfer.is_none())
    }

    /// Its call, if it owns one.
    pub(crate) fn call_mut(&mut self) -> Option<&mut Call> {
        if let Self::Dispatch { call: HeldCall::Owned(call), .. } = self {
            Some(call)
        } else {
            None
        }
    }

    /// Whether both do the same to the same memory. Writes never do.
    pub(crate) fn repeats(&self, other: &Operation<'_>) -> bool {
        match (self, other) {
            (Self::Dispatch { kernel, call }, Operation::Dispatch { kernel: a, call: b }) => {
                kernel.id() == a.id() && **call == **b
            }
            (Self::Copy { from, to }, Operation::Copy { from: a, to: b }) => (from, to) == (a, b),
            (Self::Fill { to, word }, Operation::Fill { to: a, word: b }) => (to, word) == (a, b),
            (Self::Clear { to, colour }, Operation::Clear { to: a, colour: b }) => {
                (to, colour) == (a, b)
            }
            _ => false,
        }
    }

    /// About how much of the host's memory it owns.
    pub(crate) fn host_bytes(&self) -> usize {
        let Self::Dispatch { call, .. } = self else { return size_of::<Self>() };
        size_of::<(Self, Call)>() + size_of_val(&*call.buffers) + call.data.len()
    }

    /// The region that it overwrites, unless it is a dispatch.
    #[inline]
    pub(crate) fn destination(&self) -> Option<Region> {
        match *self {
            Self::Dispatch { .. } => None,
            Self::Write { to, .. }
            | Self::Copy { to, .. }
            | Self::Fill { to, .. }
            | Self::Clear { to, .. } => Some(to),
        }
    }

    /// Calls `visit` with each region that it binds, and with its use of the region, if any.
    #[inline(always)]
    pub(crate) fn uses(&self, mut visit: impl FnMut(Region, Option<Use>)) {
        let Self::Dispatch { kernel, call } = self else { return self.transfer_uses(&mut visit) };
        call.accesses(
            kernel,
            #[inline(always)]
            |region, access| {
                let what = Use { stage: Stage::Compute, writes: access == Access::Write };
                visit(region, (access != Access::None).then_some(what));
            },
        );
        if let Groups::Indirect(counts) = call.launch.groups {
            visit(counts, Some(Use::read(Stage::Indirect)));
        }
    }

    /// Where a dispatch was asked for.
    pub(crate) fn caller(&self) -> Caller {
        if let Self::Dispatch { call, .. } = self { call.at } else { Caller::default() }
    }

    /// Whether it writes to bytes that it also uses in another way.
    pub(crate) fn overlaps_itself(&self) -> bool {
        let (mut earlier, mut overlaps) = (Vec::<(Region, Use)>::new(), false);
        self.uses(|region, what| {
            let Some(what) = what else { return };
            overlaps |= earlier
                .iter()
                .any(|(other, how)| (what.writes || how.writes) && other.overlaps(region));
            earlier.push((region, what));
        });
        overlaps
    }

    fn transfer_uses(&self, visit: &mut dyn FnMut(Region, Option<Use>)) {
        if let Self::Copy { from, .. } = *self {
            visit(from, Some(Use::read(Stage::Transfer)));
        }
        self.destination().inspect(|&to| visit(to, Some(Use::write(Stage::Transfer))));
    }
}
