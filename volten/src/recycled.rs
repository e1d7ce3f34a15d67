//! Scratch values that each thread keeps between calls, so that a call allocates and moves nothing.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};
use std::thread::LocalKey;

/// How many values of one type a thread keeps.
const SPARES: usize = 8;

pub(crate) type Spares<T> = RefCell<Vec<Box<T>>>;

pub(crate) trait Recycle: Default + 'static {
    const SPARES: &'static LocalKey<Spares<Self>>;

    /// Makes it equal to the default, and keeps its memory.
    fn clear(&mut self);
}

/// A `T` that starts as the default. It is `None` only while it is dropped.
pub(crate) struct Recycled<T: Recycle>(Option<Box<T>>);

impl<T: Recycle> Default for Recycled<T> {
    #[inline]
    fn default() -> Self {
        let spare = T::SPARES.try_with(|spares| spares.borrow_mut().pop());
        Self(Some(spare.ok().flatten().unwrap_or_default()))
    }
}

impl<T: Recycle> Drop for Recycled<T> {
    #[inline]
    fn drop(&mut self) {
        let Some(mut value) = self.0.take() else { return };
        value.clear();
        // A thread that is ending keeps nothing.
        let _ = T::SPARES.try_with(|spares| {
            let mut spares = spares.borrow_mut();
            if spares.len() < SPARES {
                spares.push(value);
            }
        });
    }
}

impl<T: Recycle> Deref for Recycled<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.0.as_ref().expect("it has not been dropped")
    }
}

impl<T: Recycle> DerefMut for Recycled<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.0.as_mut().expect("it has not been dropped")
    }
}
