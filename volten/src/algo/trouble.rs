//! Forces the fallbacks inside the tuned primitives, for volten's own tests.

use std::cell::Cell;

use super::path::{Guess, Tuning};

thread_local!(static TROUBLE: Cell<Option<Trouble>> = const { Cell::new(None) });

/// What goes wrong for the tuned primitives. Not part of the stable API.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Trouble {
    /// These tiles make no progress until all others have finished.
    LateTiles(&'static [u32]),
    /// A sort guesses that atomics are served highest lane first.
    ReversedGuess,
    /// A sort makes no guess, as on an unfamiliar device.
    NoGuess,
}

impl Trouble {
    /// Applies to what this thread records in `body`.
    pub fn during<T>(self, body: impl FnOnce() -> T) -> T {
        let outer = TROUBLE.replace(Some(self));
        let result = body();
        TROUBLE.set(outer);
        result
    }
}

pub(super) fn adjust(tuning: Tuning) -> Tuning {
    match TROUBLE.get() {
        Some(Trouble::LateTiles(_)) => Tuning { starts_in_order: true, patience: 2, ..tuning },
        Some(Trouble::ReversedGuess) => Tuning { guess: Guess::HighestLaneFirst, ..tuning },
        Some(Trouble::NoGuess) => Tuning { guess: Guess::None, ..tuning },
        None => tuning,
    }
}

/// The order in which to run `tiles` tiles one by one, if some are to be late.
pub(super) fn tile_order(tiles: u32) -> Option<Vec<u32>> {
    let Some(Trouble::LateTiles(late)) = TROUBLE.get() else { return None };
    let mut order: Vec<_> = (0..tiles).collect();
    order.sort_by_key(|tile| late.contains(tile));
    Some(order)
}
