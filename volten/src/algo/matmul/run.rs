//! The dispatches of a product.
//!
//! If its sums are split along k, the parts go to scratch memory and are added in a fixed order. So a result
//! depends on the device and the choice of kernel, and never on timing.

use super::super::grid::{THREADS, rows_of};
use super::choice::{Prepared, best};
use super::device::Device;
use super::product::{Problem, Product};
use crate::{Args, Element, Kernel, Recorder, Result, args};

/// Queues the last dispatch of a product, whose arguments lack only the result, `c`.
pub(super) type Finish<'f, R> = &'f mut dyn FnMut(&Kernel, Args<'_, R>) -> Result<()>;

/// Queues a product whose sums are `S`s.
pub(super) fn multiply<S: Element, R: Recorder>(
    r: &R,
    product: &Product<'_, R>,
    finish: Finish<'_, R>,
) -> Result<()> {
    let prepared = best(&Device::of(r.device(), &product.problem), &product.problem)?;
    multiply_by::<S, R>(r, product, &prepared, finish)
}

/// The same with a choice that has been made.
pub(super) fn multiply_by<S: Element, R: Recorder>(
    r: &R,
    product: &Product<'_, R>,
    &Prepared { method, depth, at_once, ref kernel, ref adding }: &Prepared,
    finish: Finish<'_, R>,
) -> Result<()> {
    let (problem @ Problem { m, n, k, batches, .. }, len) =
        (product.problem, product.problem.len());
    let ([a, b], [a_layout, b_layout, c_layout]) = (product.factors, product.layouts);
    let sizes = |c_layout: [u32; 3], first_depth: usize, parts: usize| {
        args! {
            a_layout: a_layout, b_layout: b_layout, c_layout: c_layout,
            m: m as u32, n: n as u32, k: k as u32,
            batches: batches as u32, slots: (parts * batches) as u32,
            first_depth: first_depth as u32, part_depth: depth.min(k) as u32,
        }
    };
    let multiplying = |c_layout, first_depth: usize, parts: usize| {
        let args = sizes(c_layout, first_depth, parts).set_words("a", a).set_words("b", b);
        let work = (2 * len as u64).saturating_mul((k - first_depth).min(parts * depth) as u64);
        args.work(work).groups(rows_of(r.device(), method.groups(&problem, parts * batches)))
    };
    let Some(adding) = adding else { return finish(kernel, multiplying(c_layout, 0, 1)) };

    // If the parts take several dispatches, the first slots of each but the first hold the sum so far.
    let has_rounds = at_once * depth < k;
    // SAFETY: an addition reads only what a copy and a product have just written.
    let mut scratch = unsafe { r.uninit::<S>((at_once + usize::from(has_rounds)) * len) }?;
    let packed = |start: usize| [start, n, m * n].map(|it| it as u32);
    let threads = if problem.is_in_quads { len / 4 } else { len };
    for first_depth in (0..k).step_by(at_once * depth) {
        let (earlier, parts) =
            (usize::from(first_depth > 0), (k - first_depth).div_ceil(depth).min(at_once));
        r.run(
            kernel,
            multiplying(packed(earlier * len), first_depth, parts).set("c", &mut scratch),
        )?;
        let sum = |c_layout| {
            let args = sizes(c_layout, 0, earlier + parts).set("parts", &scratch);
            args.groups(rows_of(r.device(), threads.div_ceil(THREADS)))
        };
        if first_depth + parts * depth >= k {
            return finish(adding, sum(c_layout));
        }
        // SAFETY: an addition writes all of it.
        let mut so_far = unsafe { r.uninit::<S>(len) }?;
        r.run(adding, sum(packed(0)).set("c", &mut so_far))?;
        r.copy(&so_far, scratch.slice_mut(..len))?;
    }
    Ok(())
}
