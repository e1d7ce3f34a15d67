//! The passes of a whole transform, and what each reads and writes.

use std::sync::Arc;

use super::super::check::checked_len;
use super::number::{Float, Parts, Z};
use super::pass::{Edge, Factors, Kind, Layout, transform_lines};
use super::roots::{Circle, step};
use super::split::{padded, room, tiles};
use super::tile::Tile;
use crate::rust::{Closure, Elements, Thread, Threads};
use crate::{Buffer, Element, Recorder, Result, Shape, closure};

/// The transforms along one axis.
#[derive(Clone, Copy)]
pub(super) struct Lines {
    pub len: usize,
    /// The stride between neighbouring elements of a line. `outer` is the number of planes of lines.
    pub inner: usize,
    pub outer: usize,
    /// How many elements of a line the input holds, and how many the output does. Those that the input
    /// lacks are conjugates of those that it holds.
    pub held: [usize; 2],
}

/// What is done to the elements before the first pass of an axis, or after its last.
#[derive(Clone, Copy)]
struct End {
    /// The elements of a line that memory holds, and that are not padding.
    held: usize,
    unpadded: usize,
    /// An index into the tables, and the last index into that table.
    weights: Option<[usize; 2]>,
    /// For the real part and for the imaginary one.
    factors: [f64; 2],
}

struct Step {
    /// The tiles of its axis, and the index of its own.
    tile: (Arc<[Tile]>, usize),
    kind: Kind,
    layout: Layout,
    factors: Factors<f64>,
    /// The tables of the loads' weights, the filter and the stores' weights.
    tables: [Option<usize>; 3],
    /// The elements that it writes.
    len: usize,
}

/// A transform that is being put together.
pub(super) struct Steps<'r, T, R: Recorder> {
    r: &'r R,
    operation: &'static str,
    steps: Vec<Step>,
    tables: Vec<Buffer<[T; 2], R>>,
}

impl<'r, T: Float, R: Recorder> Steps<'r, T, R> {
    pub(super) fn new(r: &'r R, operation: &'static str) -> Self {
        Self { r, operation, steps: Vec::new(), tables: Vec::new() }
    }

    /// Adds the transforms along an axis. An inverse transform conjugates its input and its output, and
    /// divides by the length.
    pub(super) fn add(&mut self, lines: Lines, is_inverse: bool) -> Result<()> {
        let Lines { len, held, .. } = lines;
        let (sign, scale) = if is_inverse { (-1.0, 1.0 / len as f64) } else { (1.0, 1.0) };
        let load = End { held: held[0], unpadded: len, weights: None, factors: [1.0, sign] };
        let store = End { held: held[1], factors: [scale, sign * scale], ..load };
        match padded(len) {
            Some(long) => self.add_convolution(lines, long, [load, store]),
            None => self.add_passes(lines, [load, store], None),
        }
    }

    /// Bluestein's algorithm: between two products with a chirp, a transform is a convolution with that chirp.
    fn add_convolution(
        &mut self,
        lines: Lines,
        long: usize,
        [load, store]: [End; 2],
    ) -> Result<()> {
        let all = long.saturating_mul(lines.inner * lines.outer);
        checked_len::<[T; 2]>(self.r, self.operation, "the padded input", all)?;
        let (chirp, filter) = (self.tables.len(), self.tables.len() + 1);
        self.tables.push(chirp::call(self.r, long, lines.len, T::of(step(2 * lines.len)))?);
        let room = room::<T>(self.r.device());
        let is_one_pass = |inner| tiles(room, long, inner, false).len() == 1;
        // An end that needs no weights takes the chirp's first, which is 1, so that all passes share their kernels.
        let whole =
            End { held: long, unpadded: long, weights: Some([chirp, 0]), factors: [1.0; 2] };
        // The filter is scaled, and not the result, so that nothing on the way is much larger than that.
        let scale = 1.0 / long as f64;
        let scaled = |sign: f64| End { factors: [scale, sign * scale], ..whole };

        let (earlier, one) = (
            std::mem::take(&mut self.steps),
            Lines { len: long, inner: 1, outer: 1, held: [long; 2] },
        );
        if is_one_pass(1) && lines.inner == 1 {
            // So does this, which filters a lone 1 by the chirp. That is symmetric, so the result is its spectrum.
            self.add_passes(
                one,
                [End { held: 1, unpadded: 1, ..whole }, scaled(-1.0)],
                Some(chirp),
            )?;
        } else {
            self.add_passes(one, [whole, scaled(1.0)], None)?;
        }
        let spectrum =
            self.run::<[T; 2], [T; 2], _>(&&self.tables[chirp], &unchanged(), long.into())?;
        self.steps = earlier;
        self.tables.push(spectrum);

        let (lines, [re, im]) = (Lines { len: long, ..lines }, store.factors);
        let weights = Some([chirp, long - 1]);
        let (load, store) = (End { weights, ..load }, End { weights, factors: [re, -im], ..store });
        if is_one_pass(lines.inner) {
            return self.add_passes(lines, [load, store], Some(filter));
        }
        self.add_passes(
            lines,
            [load, End { weights: Some([filter, long - 1]), factors: [1.0, -1.0], ..whole }],
            None,
        )?;
        self.add_passes(lines, [whole, store], None)
    }

    /// With the table `filter`, the results are multiplied by that, and their conjugates are transformed again.
    fn add_passes(&mut self, lines: Lines, ends: [End; 2], filter: Option<usize>) -> Result<()> {
        let Lines { len, inner, outer, .. } = lines;
        checked_len::<[T; 2]>(self.r, self.operation, "input", len * inner * outer)?;
        let (tiles, mut span) =
            (tiles(room::<T>(self.r.device()), len, inner, filter.is_some()), 1);
        let middle = End { held: len, unpadded: len, weights: None, factors: [1.0; 2] };
        for (index, tile) in tiles.iter().enumerate() {
            let [load, store] = [(0, 0), (1, tiles.len() - 1)]
                .map(|(end, at)| if index == at { ends[end] } else { middle });
            let own = tile.stages[0].len;
            let columns = [len / own * inner, span * inner];
            let edge = |end: End, columns| Edge {
                is_packed: columns == 1,
                is_cropped: end.held < len || end.weights.is_some(),
                is_weighted: end.weights.is_some(),
            };
            let planes = [
                [columns[0], load.held * inner],
                [
                    columns[1],
                    if index + 1 < tiles.len() { columns[1] * own } else { store.held * inner },
                ],
            ];
            let counts = [outer * columns[0], inner, load.unpadded * inner];
            self.steps.push(Step {
                tile: (tiles.clone(), index),
                kind: Kind {
                    threads: tile.threads,
                    shared: tile.shared,
                    load: edge(load, columns[0]),
                    store: edge(store, columns[1]),
                    is_mirrored: load.held < load.unpadded,
                    is_twiddled: span > 1,
                    is_innermost: inner == 1,
                },
                layout: (
                    planes.map(|it| it.map(|it| it as u32)),
                    counts.map(|it| it as u32),
                    [(span * own) as u32, 1, 1],
                    [load, store].map(|it| it.weights.map_or(0, |it| it[1] as u32)),
                ),
                factors: [step(span * own), load.factors[1], store.factors[0], store.factors[1]],
                tables: [load.weights.map(|it| it[0]), filter, store.weights.map(|it| it[0])],
                len: outer * inner * store.held,
            });
            span *= own;
        }
        Ok(())
    }

    /// Queues all the passes, of which there must be at least one. It returns what `finish` makes of each
    /// output element, in `shape`.
    pub(super) fn run<'a, X: Element + Parts<T>, Y: Parts<T>, U: Element>(
        &self,
        input: &impl Elements<R, Item = X>,
        finish: &impl Closure<'a, (Y, [usize; 3]), U, R>,
        shape: Shape,
    ) -> Result<Buffer<U, R>> {
        // SAFETY: a pass that has no weights reads none.
        let no_weights = &unsafe { self.r.uninit(1) }?;
        let same = &unchanged::<[T; 2], R>();
        let [first, middle @ .., last] = &self.steps[..] else {
            return self.pass((&self.steps[0], no_weights), input, finish, shape);
        };
        let mut so_far = self.pass((first, no_weights), input, same, first.len.into())?;
        for step in middle {
            so_far = self.pass((step, no_weights), &&so_far, same, step.len.into())?;
        }
        self.pass((last, no_weights), &&so_far, finish, shape)
    }

    fn pass<'a, X: Element + Parts<T>, Y: Parts<T>, U: Element>(
        &self,
        (step, no_weights): (&Step, &Buffer<[T; 2], R>),
        input: &impl Elements<R, Item = X>,
        finish: &impl Closure<'a, (Y, [usize; 3]), U, R>,
        shape: Shape,
    ) -> Result<Buffer<U, R>> {
        // SAFETY: a pass writes every element.
        let mut output = unsafe { self.r.uninit::<U>(step.len) }?.with_shape(shape)?;
        let (stages, mut layout) = (&step.tile.0[step.tile.1].stages, step.layout);
        [layout.2[1], layout.2[2]] = [0, 1].map(|axis| shape.dims()[axis] as u32);
        let (lines, [before, filter, after]) =
            (layout.1[0], step.tables.map(|it| it.map_or(no_weights, |it| &self.tables[it])));
        let work = u64::from(lines) * (stages[0].len * stages.len()) as u64 * WORK;
        let threads = Threads::groups([lines.div_ceil(stages[0].lines as u32), 1, 1]).work(work);
        let factors = step.factors.map(T::of);
        transform_lines::<T, X, Y, U>::run(
            self.r,
            threads,
            step.kind,
            stages,
            layout,
            factors,
            input,
            &before,
            &filter,
            &after,
            finish,
            &mut &mut output,
        )?;
        Ok(output)
    }
}

/// The identity function. It has one type, so that all callers who pass it share their kernels.
pub(super) fn unchanged<'a, Y: Element, R: Recorder>() -> impl Closure<'a, (Y, [usize; 3]), Y, R> {
    closure!(|value: Y, _: [usize; 3]| value)
}

/// The operations for an element in a stage, with its share of the time that memory takes.
const WORK: u64 = 100;

/// exp(πi k² / len), where k is the distance to the nearer end of a ring, and zero if that is not below `len`.
#[crate::kernel]
fn chirp<T: Float>(thread: Thread, len: usize, step: T) -> [T; 2] {
    let (k, order) = (thread.x().min(thread.count()[0] - thread.x()) as u32, 2 * len as u32);
    let add = |a: u32, b: u32| if a >= order - b { a - (order - b) } else { a + b };
    if k as usize >= len {
        return Parts::from_parts(Z::zero());
    }
    let square = (0..32 - k.leading_zeros())
        .rev()
        .fold(0, |sum, bit| add(add(sum, sum), k * (k >> bit & 1)));
    Parts::from_parts(Circle { order, step }.root(square).conj())
}
