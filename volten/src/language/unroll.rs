//! An unrolled loop.

use volten_macros::twin;

/// Calls `body` on each index below `count`, as `for` would. On a device the loop is unrolled: each call is a
/// copy of the code with its index as a constant. So arrays that it indexes stay in registers, and a branch
/// on it costs nothing.
///
/// `count` must be known when the kernel is compiled: from literals, constants and `#[constant]` parameters,
/// through variables that are not `mut`.
///
/// ```
/// use volten::rust::unroll;
///
/// #[volten::kernel]
/// fn power(#[constant] exponent: usize, #[each] x: u32) -> u32 {
///     let mut product = 1;
///     unroll(exponent, |_| product *= x);
///     product
/// }
///
/// let gpu = volten::Gpu::new()?;
/// assert_eq!(power::call(&gpu, 3, &gpu.upload(&[2, 5])?)?.read()?, [8, 125]);
/// # Ok::<(), volten::Error>(())
/// ```
pub fn unroll(count: usize, body: impl FnMut(usize)) {
    (0..count).for_each(body);
}

#[twin]
pub fn unroll(count: usize, body: impl FnMut(usize)) {
    let _: [(); 0] = intrinsic!(FromFn, count, body);
}
