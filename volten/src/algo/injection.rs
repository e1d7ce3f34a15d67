//! Forces the fallbacks inside the tuned primitives, and a product's choice of kernel, for volten's own tests.

use std::cell::{Cell, RefCell};
use std::fmt::Debug;

use super::tuning::{Guess, Tuning};

thread_local!(static FAULT: Cell<Option<InjectedFault>> = const { Cell::new(None) });
thread_local!(static CHOICES: RefCell<Vec<(String, f64)>> = const { RefCell::new(Vec::new()) });

/// A fault to inject into the tuned primitives. Not part of the stable API.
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
    /// A product takes its choice of this index, or else its last.
    ProductChoice(usize),
}

impl InjectedFault {
    /// Applies to what this thread records in `body`.
    pub fn during<T>(self, body: impl FnOnce() -> T) -> T {
        let outer = FAULT.replace(Some(self));
        let result = body();
        FAULT.set(outer);
        result
    }

    /// Takes the choices of the first product that this thread has run under [`Self::ProductChoice`] since
    /// the last call, each with its estimated time.
    pub fn product_choices() -> Vec<(String, f64)> {
        CHOICES.take()
    }
}

pub(super) fn adjust(tuning: Tuning) -> Tuning {
    match FAULT.get() {
        Some(InjectedFault::LateTiles(_)) => {
            Tuning { starts_in_order: true, patience: 2, ..tuning }
        }
        Some(InjectedFault::ReversedGuess) => Tuning { guess: Guess::HighestLaneFirst, ..tuning },
        Some(InjectedFault::NoGuess) => Tuning { guess: Guess::None, ..tuning },
        Some(InjectedFault::ProductChoice(_)) | None => tuning,
    }
}

/// The order in which to run `tiles` tiles one by one, if some are to be late.
pub(super) fn tile_order(tiles: u32) -> Option<Vec<u32>> {
    let Some(InjectedFault::LateTiles(late)) = FAULT.get() else { return None };
    let mut order: Vec<_> = (0..tiles).collect();
    order.sort_by_key(|tile| late.contains(tile));
    Some(order)
}

/// The choice that a product must take among `all`, if any.
pub(super) fn product<T: Copy + Debug>(all: impl FnOnce() -> Vec<(T, f64)>) -> Option<T> {
    let Some(InjectedFault::ProductChoice(index)) = FAULT.get() else { return None };
    let all = all();
    if CHOICES.with_borrow(Vec::is_empty) {
        CHOICES.set(all.iter().map(|(choice, time)| (format!("{choice:?}"), *time)).collect());
    }
    all.get(index).or(all.last()).map(|it| it.0)
}
