//! The kernel, which transforms lines that fit in a workgroup.
//!
//! Longer ones take several passes, which are to memory what a [`Stage`] is to shared memory. So every pass
//! sees its input as planes of `len` rows, and transforms each column. It writes planes of another width.

use super::butterfly::{ROOTS, transformed};
use super::number::{Float, Parts, Z};
use super::roots::Circle;
use super::tile::{Stage, constants};
use crate::Element;
use crate::rust::support::templates::{Items, chain, list, scratch};
use crate::rust::{Thread, unroll, workgroup};

constants! {
    /// What a pass does as it loads, or as it stores.
    struct Edge {
        /// Whether a plane has one column.
        is_packed: bool,
        /// Whether memory holds only the start of each plane. The rest is zeros, or is dropped.
        is_cropped: bool,
        /// Whether each element is multiplied by a weight for its place along the axis.
        is_weighted: bool,
    }

    /// All that a pass is compiled for, but its stages.
    struct Kind {
        threads: usize,
        shared: usize,
        load: Edge,
        store: Edge,
        /// Whether the input lacks the elements that are the conjugates of others.
        is_mirrored: bool,
        /// Whether an earlier pass has worked along this axis.
        is_twiddled: bool,
        /// Whether the axis is x.
        is_innermost: bool,
    }
}

/// For the input and for the output, the columns of a plane and its elements in memory. Then the lines in all, the
/// elements between two along the axis, and what they span before any padding. Then the order of the twiddles,
/// and the width and the height of the output. Then the last index into each table of weights.
pub(super) type Layout = ([[u32; 2]; 2], [u32; 3], [u32; 3], [u32; 2]);

/// The step of the twiddles, a factor for the imaginary part of what is loaded, and one for each part of what
/// is stored.
pub(super) type Factors<T> = [T; 4];

/// Where a line starts: in memory, and in its plane. And how far apart its elements are.
#[crate::function]
fn locate(edge: Edge, [columns, stored]: [u32; 2], line: u32) -> [u32; 3] {
    let columns = if edge.is_packed { 1 } else { columns };
    let plane = line / columns;
    [plane * stored, if edge.is_packed { 0 } else { line - plane * columns }, columns]
}

#[crate::kernel(workgroup_size = [kind.threads as u32, 1, 1])]
#[expect(clippy::too_many_arguments, reason = "a kernel takes each buffer and closure by itself")]
pub(super) fn transform_lines<T: Float, X: Element + Parts<T>, Y: Parts<T>, U: Element>(
    thread: Thread,
    #[constant] kind: Kind,
    #[constant] stages: &[Stage],
    layout: Layout,
    factors: Factors<T>,
    #[items] input: &Items<X>,
    #[items] load_weights: &Items<[T; 2]>,
    #[items] filter: &Items<[T; 2]>,
    #[items] store_weights: &Items<[T; 2]>,
    finish: impl Fn(Y, [usize; 3]) -> U,
    #[items] output: &mut Items<U>,
) {
    let ([from, to], [lines, inner, unpadded], [order, width, height], weights) = layout;
    let ([step, load_sign, store_re, store_im], roots) = (factors, ROOTS);
    let inner = if kind.is_innermost { 1 } else { inner };
    let (shared, own): (&mut [T], _) = (scratch(kind.shared), thread.local_index() % kind.threads);
    let first_line = (thread.workgroup_id()[0] * stages[0].lines) as u32;

    let load = |stage: Stage, [line, j]: [usize; 2]| {
        let line = (first_line + line as u32).min(lines - 1);
        let [start, column, gap] = locate(kind.load, from, line);
        let values = list(stage.radix, |m| {
            let at = column + j as u32 * gap + (m * stage.per_line()) as u32 * gap;
            let is_image = kind.is_mirrored & (at >= from[1]);
            let source = if is_image { unpadded.wrapping_sub(at) } else { at };
            let source = if kind.load.is_cropped { source.min(from[1] - 1) } else { source };
            let z: Z<T> = input.get((start + source) as usize).parts();
            let im = z.im * if is_image { -load_sign } else { load_sign };
            // These two are their own conjugates.
            let is_real = kind.is_mirrored & ((at == 0) | (at == unpadded.wrapping_sub(at)));
            let z = Z { re: z.re, im: if is_real { T::of(0.0) } else { im } };
            let z = if kind.load.is_weighted {
                z * load_weights.get((at / inner).min(weights[0]) as usize).parts().conj()
            } else {
                z
            };
            let kept =
                |part: T| if kind.load.is_cropped & (at >= unpadded) { T::of(0.0) } else { part };
            Z { re: kept(z.re), im: kept(z.im) }
        });
        if kind.is_twiddled {
            let k = locate(kind.store, to, line)[1] / inner;
            Circle { order, step }.twiddled(values, Some(k * j as u32), k * stage.per_line() as u32)
        } else {
            values
        }
    };
    let mut store = |stage: Stage, [line, j]: [usize; 2], values: &[Z<T>]| {
        let line = first_line + line as u32;
        let [start, column, gap] = locate(kind.store, to, line);
        if line < lines {
            unroll(stage.radix, |m| {
                let at = column + j as u32 * gap + (m * stage.per_line()) as u32 * gap;
                if !kind.store.is_cropped || at < to[1] {
                    let z = values[m];
                    let z = if kind.store.is_weighted {
                        z * store_weights.get((at / inner).min(weights[1]) as usize).parts()
                    } else {
                        z
                    };
                    let (index, z) = (start + at, Z { re: z.re * store_re, im: z.im * store_im });
                    let place = [index % width, index / width % height, index / width / height];
                    output
                        .set(index as usize, finish(Y::from_parts(z), place.map(|it| it as usize)));
                }
            });
        }
    };

    // A thread that has no butterfly in the last iteration of a stage repeats the last, and keeps nothing.
    let iterations = |stage: Stage| stage.butterflies().div_ceil(kind.threads);
    let is_whole =
        |stage: Stage, iteration: usize| (iteration + 1) * kind.threads <= stage.butterflies();
    let is_kept = |stage: Stage, iteration: usize| {
        is_whole(stage, iteration) || own + iteration * kind.threads < stage.butterflies()
    };
    let butterfly = |stage: Stage, iteration: usize| {
        let butterfly = own + iteration * kind.threads;
        if is_whole(stage, iteration) { butterfly } else { butterfly.min(stage.butterflies() - 1) }
    };
    let place = |stage: Stage, iteration: usize| stage.place(butterfly(stage, iteration));

    let (first, last) = (stages[0], stages[stages.len() - 1]);
    let start = list(iterations(first), |iteration| {
        transformed(&roots, load(first, place(first, iteration)))
    });
    let results = chain(stages.len() - 1, start, |results, index| {
        let (stage, next) = (stages[index], stages[index + 1]);
        if next.is_restart {
            return list(iterations(next), |iteration| {
                let weight =
                    |m: usize| filter.get(place(next, iteration)[1] + m * next.per_line()).parts();
                transformed(
                    &roots,
                    list(next.radix, |m| (results[iteration][m] * weight(m)).conj()),
                )
            });
        }
        // The real parts pass through shared memory and then the imaginary ones, since more workgroups then fit.
        let [re, im] = [true, false].map(|is_real| {
            if index > 0 || !is_real {
                workgroup::barrier();
            }
            unroll(iterations(stage), |iteration| {
                if is_kept(stage, iteration) {
                    let part = |m: usize| {
                        if is_real { results[iteration][m].re } else { results[iteration][m].im }
                    };
                    unroll(stage.radix, |m| {
                        shared[m * stage.pitch + butterfly(stage, iteration)] = part(m)
                    });
                }
            });
            workgroup::barrier();
            list(iterations(next), |iteration| {
                let first = stage.address(place(next, iteration));
                list(next.radix, |m| shared[first + m * stage.gap(next)])
            })
        });
        let circle = Circle { order: (next.span * next.radix) as u32, step: T::of(next.step) };
        list(iterations(next), |iteration| {
            let values = list(next.radix, |m| Z { re: re[iteration][m], im: im[iteration][m] });
            let k = (place(next, iteration)[1] % next.span) as u32;
            transformed(
                &roots,
                if next.span > 1 { circle.twiddled(values, None, k) } else { values },
            )
        })
    });
    unroll(iterations(last), |iteration| {
        if is_kept(last, iteration) {
            store(last, place(last, iteration), results[iteration]);
        }
    });
}
