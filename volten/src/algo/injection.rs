//! Forces the fallbacks inside the tuned primitives, for volten's own tests.

use std::cell::Cell;

use super::tuning::{Guess, Tuning};

thread_local!(static FAULT: Cell<Option<InjectedFault>> = const { Cell::new(None) });

/// What goes wrong for the tuned primitives. Not part of the stable API.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum InjectedFault {
    /// These tiles make no progress until all others have finished.
    LateTiles(&'static [u32]),
    /// A sort guesses that atomics are served highest lane first.
    ReversedGuess,
    /// A sort makes no guess, as on an unfamiliar device.
    NoGuess,
}

impl InjectedFault {
    /// Applies to what this thread records in `body`.
    pub fn during<T>(self, body: impl FnOnce() -> T) -> T {
        let outer = FAULT.replace(Some(self));
        let result = body();
        FAULT.set(outer);
        result
    }
}

pub(super) fn adjust(tuning: Tuning) -> Tuning {
    match FAULT.get() {
        Some(InjectedFault::LateTiles(_)) => {
            Tuning { starts_in_order: true, patience: 2, ..tuning }
        }
        Some(InjectedFault::ReversedGuess) => Tuning { guess: Guess::HighestLaneFirst, ..tuning },
        Some(InjectedFault::NoGuess) => Tuning { guess: Guess::None, ..tuning },
        None => tuning,
    }
}

/// The order in which to run `tiles` tiles one by one, if some are to be late.
pub(super) fn tile_order(tiles: u32) -> Option<Vec<u32>> {
    let Some(InjectedFault::LateTiles(late)) = FAULT.get() else { return None };
    let mut order: Vec<_> = (0..tiles).collect();
    order.sort_by_key(|tile| late.contains(tile));
    Some(order)
}
