//! Numbers that many threads change at once.

use parking_lot::Mutex;
use volten_macros::twin;

use super::number::{Integer, Primitive};

/// A number that many threads can change at once. A kernel takes a buffer of `T` as `&[Atomic<T>]`,
/// and shared memory as `#[shared] x: &[Atomic<T>; N]` or `&Atomic<T>`.
///
/// Each operation is relaxed, and returns the value that it found. Floats and 64-bit integers need
/// their device [features](crate::Feature).
///
/// ```
/// use volten::rust::Atomic;
///
/// #[volten::kernel]
/// fn count(#[each] digit: u32, counts: &[Atomic<u32>]) {
///     counts[digit as usize].fetch_add(1);
/// }
///
/// let gpu = volten::Gpu::new()?;
/// let mut counts = gpu.zeros(3)?;
/// count::run(&gpu, &gpu.upload(&[2, 0, 2])?, &mut counts)?;
/// assert_eq!(counts.read()?, [1, 0, 2]);
/// # Ok::<(), volten::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct Atomic<T>(Mutex<T>);

impl<T: Primitive> Atomic<T> {
    /// Makes one, for running a kernel on the CPU.
    pub const fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    fn update(&self, change: impl FnOnce(T) -> T) -> T {
        let mut value = self.0.lock();
        let new = change(*value);
        std::mem::replace(&mut value, new)
    }

    /// Returns the value.
    pub fn load(&self) -> T {
        *self.0.lock()
    }

    /// Sets the value.
    pub fn store(&self, value: T) {
        self.swap(value);
    }

    /// Sets the value, and returns the previous one.
    pub fn swap(&self, value: T) -> T {
        self.update(|_| value)
    }

    /// Adds to it. An integer wraps around.
    pub fn fetch_add(&self, value: T) -> T {
        self.update(|old| old.plus(value))
    }

    /// Subtracts from it. An integer wraps around.
    pub fn fetch_sub(&self, value: T) -> T {
        self.update(|old| old.minus(value))
    }

    /// Sets it to the minimum of itself and `value`.
    pub fn fetch_min(&self, value: T) -> T {
        self.update(|old| old.least(value))
    }

    /// Sets it to the maximum of itself and `value`.
    pub fn fetch_max(&self, value: T) -> T {
        self.update(|old| old.greatest(value))
    }
}

impl<T: Integer> Atomic<T> {
    /// Bitwise AND with `value`.
    pub fn fetch_and(&self, value: T) -> T {
        self.update(|old| old & value)
    }

    /// Bitwise OR with `value`.
    pub fn fetch_or(&self, value: T) -> T {
        self.update(|old| old | value)
    }

    /// Bitwise XOR with `value`.
    pub fn fetch_xor(&self, value: T) -> T {
        self.update(|old| old ^ value)
    }

    /// Replaces it with `new` if it is `current`.
    ///
    /// # Errors
    ///
    /// The value that it found, if that is not `current`.
    pub fn compare_exchange(&self, current: T, new: T) -> Result<T, T> {
        let old = self.update(|old| if old == current { new } else { old });
        if old == current { Ok(old) } else { Err(old) }
    }
}

#[twin]
impl<T: Primitive> Atomic<T> {
    pub fn load(&self) -> T {
        intrinsic!(Atomic(Atomic::Load), self)
    }

    pub fn store(&self, value: T) {
        let () = intrinsic!(Atomic(Atomic::Store), self, value);
    }

    pub fn swap(&self, value: T) -> T {
        intrinsic!(Atomic(Atomic::Exchange), self, value)
    }

    pub fn fetch_add(&self, value: T) -> T {
        intrinsic!(Atomic(Atomic::Add), self, value)
    }

    pub fn fetch_sub(&self, value: T) -> T {
        let negated: T =
            intrinsic!(Arithmetic(Binary::Sub), super::library::cast::<u32, T>(0), value);
        self.fetch_add(negated)
    }

    pub fn fetch_min(&self, value: T) -> T {
        intrinsic!(Atomic(Atomic::Min), self, value)
    }

    pub fn fetch_max(&self, value: T) -> T {
        intrinsic!(Atomic(Atomic::Max), self, value)
    }
}

#[twin]
impl<T: Integer> Atomic<T> {
    pub fn fetch_and(&self, value: T) -> T {
        intrinsic!(Atomic(Atomic::And), self, value)
    }

    pub fn fetch_or(&self, value: T) -> T {
        intrinsic!(Atomic(Atomic::Or), self, value)
    }

    pub fn fetch_xor(&self, value: T) -> T {
        intrinsic!(Atomic(Atomic::Xor), self, value)
    }

    pub fn compare_exchange(&self, current: T, new: T) -> Result<T, T> {
        let old: T = intrinsic!(Atomic(Atomic::CompareExchange), self, new, current);
        if old == current { Ok(old) } else { Err(old) }
    }
}
