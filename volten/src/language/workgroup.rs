//! What the threads of a workgroup do together.
//!
//! Every thread of the workgroup must reach each of these, as it must any barrier. On the CPU a thread
//! is alone in its workgroup.
//!
//! ```
//! use volten::rust::workgroup;
//!
//! /// Each number's share of the sum of its workgroup's.
//! #[volten::kernel(workgroup_size = [2, 1, 1])]
//! fn share(#[each] x: f32) -> f32 {
//!     x / workgroup::reduce(x, 0.0, |a, b| a + b)
//! }
//!
//! let gpu = volten::Gpu::new()?;
//! let shares = share::call(&gpu, &gpu.upload(&[1.0, 3.0, 8.0])?)?;
//! assert_eq!(shares.read()?, [0.25, 0.75, 1.0]);
//! # Ok::<(), volten::Error>(())
//! ```

use volten_macros::twin;

use super::items::scratch;
use super::thread::Thread;

/// Waits for the whole workgroup, and makes each thread's writes to shared memory visible to the others.
pub fn barrier() {}

/// As [`barrier()`], for buffers and images too. It makes all the kernel's accesses to those slower.
pub fn storage_barrier() {}

/// Combines the `value`s of the whole workgroup with `op`, in the order of the threads. Every thread
/// gets the result.
///
/// `op` must be associative, and need not commute. A surplus thread counts as `identity`. Each call in
/// the source takes shared memory for one `T` a thread.
pub fn reduce<T: Copy>(value: T, identity: T, op: impl Fn(T, T) -> T) -> T {
    op(identity, value)
}

/// As [`reduce()`], for this thread and those before it.
pub fn inclusive_scan<T: Copy>(value: T, identity: T, op: impl Fn(T, T) -> T) -> T {
    op(identity, value)
}

/// As [`reduce()`], for the threads before this one.
pub fn exclusive_scan<T: Copy>(_value: T, identity: T, _op: impl Fn(T, T) -> T) -> T {
    identity
}

/// Puts each thread's `value` at its `index` in a slice, and returns what `read` makes of that.
///
/// The slice has an element for each thread, and no two threads may pass the same index. Each call
/// in the source takes shared memory for it.
pub fn exchange<T: Copy, U>(_index: usize, value: T, read: impl FnOnce(&[T]) -> U) -> U {
    read(&[value])
}

#[twin]
fn threads() -> usize {
    let thread: Thread = intrinsic!(Same);
    let [x, y, z] = thread.workgroup_size();
    x * y * z
}

#[twin]
pub fn exchange<T: Copy, U>(index: usize, value: T, read: impl FnOnce(&[T]) -> U) -> U {
    let all: &mut [T] = scratch(threads());
    all[index] = value;
    barrier();
    let result = read(all);
    barrier();
    result
}

#[twin]
pub fn barrier() {
    let () = intrinsic!(Barrier(Barrier::Workgroup));
}

#[twin]
pub fn storage_barrier() {
    let () = intrinsic!(Barrier(Barrier::Storage));
}

/// Puts each thread's value in shared memory. Returns that, and the thread's index in it.
#[twin]
fn gather<'a, T: Copy + 'a>(value: T, identity: T) -> (&'a mut [T], usize) {
    let (all, thread): (&mut [T], Thread) = (scratch(threads()), intrinsic!(Same));
    all[thread.local_index()] = if thread.in_range() { value } else { identity };
    barrier();
    (all, thread.local_index())
}

#[twin]
pub fn reduce<T: Copy>(value: T, identity: T, op: impl Fn(T, T) -> T) -> T {
    let (all, own) = gather(value, identity);
    let mut span = 1;
    while span < all.len() {
        let first = 2 * span * own;
        if first + span < all.len() {
            all[first] = op(all[first], all[first + span]);
        }
        barrier();
        span *= 2;
    }
    let total = all[0];
    // A loop may come back to write here.
    barrier();
    total
}

/// The inclusive scan of the thread that is `behind` this one, or `identity` if there is none.
#[twin]
fn scan<T: Copy>(value: T, identity: T, op: impl Fn(T, T) -> T, behind: usize) -> T {
    let (all, own) = gather(value, identity);
    let mut span = 1;
    while span < all.len() {
        let joined = if own >= span { op(all[own - span], all[own]) } else { all[own] };
        barrier();
        all[own] = joined;
        barrier();
        span *= 2;
    }
    let result = if own >= behind { all[own - behind] } else { identity };
    barrier();
    result
}

#[twin]
pub fn inclusive_scan<T: Copy>(value: T, identity: T, op: impl Fn(T, T) -> T) -> T {
    scan(value, identity, op, 0)
}

#[twin]
pub fn exclusive_scan<T: Copy>(value: T, identity: T, op: impl Fn(T, T) -> T) -> T {
    scan(value, identity, op, 1)
}
