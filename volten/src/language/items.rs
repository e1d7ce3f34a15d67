//! What the templates of `algo` need to be generic over their inputs and their element types.

use volten_macros::twin;

/// The parameter `#[items] x: &Items<T>` reads any [`Elements`](crate::rust::Elements) by index, and
/// `#[items] x: &mut Items<T>` writes buffers. A mapped element is computed each time that it is read.
///
/// `#[items(Any)]`, `#[items(All)]` and `#[items(Once)]` let a plan link a map into the loads, and say which
/// items the kernel loads, as a [`Coverage`](volten_compiler::Coverage). A wrong one leaves results unwritten.
#[derive(Debug)]
pub struct Items<T>(Vec<T>);

impl<T: Copy> Items<T> {
    /// The item of this index.
    pub fn get(&self, index: usize) -> T {
        self.0[index]
    }

    /// The four items from `4 * index`, which must all exist. They are loaded at once.
    pub fn quad(&self, index: usize) -> [T; 4] {
        std::array::from_fn(|at| self.0[4 * index + at])
    }

    /// Writes the item of this index.
    pub fn set(&mut self, index: usize, item: T) {
        self.0[index] = item;
    }

    /// Writes the four items from `4 * index`, which must all exist.
    pub fn set_quad(&mut self, index: usize, items: [T; 4]) {
        self.0[4 * index..][..4].copy_from_slice(&items);
    }
}

#[twin]
impl<T: Copy> Items<T> {
    pub fn get(&self, index: usize) -> T {
        intrinsic!(Get, self, index)
    }

    pub fn quad(&self, index: usize) -> [T; 4] {
        intrinsic!(GetQuad, self, index)
    }

    pub fn set(&mut self, index: usize, item: T) {
        let () = intrinsic!(Set, self, index, item);
    }

    pub fn set_quad(&mut self, index: usize, items: [T; 4]) {
        let () = intrinsic!(SetQuad, self, index, items);
    }
}

/// Calls `function` on the bits of `a` and `b`, 32 at a time, and returns the value whose bits are the
/// results. Each number starts a word, and they come in the order in which `a` was given its fields.
///
/// # Panics
///
/// On the CPU, which cannot see inside a `T`.
pub fn zip_words<T: Copy>(_a: T, _b: T, _function: impl FnMut(u32, u32) -> u32) -> T {
    panic!("`zip_words` runs only on a device")
}

#[twin]
pub fn zip_words<T: Copy>(a: T, b: T, function: impl FnMut(u32, u32) -> u32) -> T {
    intrinsic!(ZipWords, a, b, function)
}

/// A `B` like `a` and `b`, of what `function` returns for each pair of their numbers.
#[twin]
pub fn zip_lanes<A, B, X, Y>(a: A, b: A, function: impl Fn(X, X) -> Y) -> B {
    intrinsic!(Lanes, function, a, b)
}

/// `a + b`, for any number type. Integers wrap around.
#[twin]
pub fn add<T>(a: T, b: T) -> T {
    intrinsic!(Arithmetic(Binary::Add), a, b)
}

/// `a * b`, likewise.
#[twin]
pub fn multiply<T>(a: T, b: T) -> T {
    intrinsic!(Arithmetic(Binary::Mul), a, b)
}

/// `value as B`, likewise.
#[twin]
pub fn convert<A, B>(value: A) -> B {
    intrinsic!(Cast, value)
}

/// A device-wide memory fence. Every thread sees this one's earlier atomics on buffers before its later
/// ones, and its later atomics see all writes that its earlier ones have observed.
pub fn fence() {}

#[twin]
pub fn fence() {
    let () = intrinsic!(Barrier(Barrier::Fence));
}

/// Shared memory with a constant number of `T`s. Each call in the source has its own.
///
/// # Panics
///
/// On the CPU.
pub fn scratch<'a, T: 'a>(_len: usize) -> &'a mut [T] {
    panic!("`scratch` runs only on a device")
}

#[twin]
pub fn scratch<'a, T: 'a>(len: usize) -> &'a mut [T] {
    intrinsic!(Scratch, len)
}

/// What `element` returns for each index below a constant `len`. At constant indices they stay in registers.
///
/// # Panics
///
/// On the CPU.
pub fn list<'a, T: 'a>(_len: usize, _element: impl FnMut(usize) -> T) -> &'a [T] {
    panic!("`list` runs only on a device")
}

#[twin]
pub fn list<'a, T: 'a>(len: usize, element: impl FnMut(usize) -> T) -> &'a [T] {
    let all: [T; 0] = intrinsic!(FromFn, len, element);
    intrinsic!(Same, &all)
}

/// `(0..count).fold(start, step)` for a constant `count`, unrolled. So each step can return a [`list()`] of
/// another length.
pub fn chain<T>(count: usize, start: T, step: impl FnMut(T, usize) -> T) -> T {
    (0..count).fold(start, step)
}

#[twin]
pub fn chain<T>(count: usize, start: T, step: impl FnMut(T, usize) -> T) -> T {
    intrinsic!(Chain, count, start, step)
}

/// Makes each float operation of the kernel round by itself, so that two copies of its code agree.
pub fn round_exactly() {}

#[twin]
pub fn round_exactly() {
    let () = intrinsic!(Exact);
}

/// The upper half of a product, on a device that may have no `u64`.
pub fn high_half(a: u32, b: u32) -> u32 {
    ((u64::from(a) * u64::from(b)) >> 32) as u32
}

#[twin]
pub fn high_half(a: u32, b: u32) -> u32 {
    intrinsic!(Math(Math::MulHigh), a, b)
}
