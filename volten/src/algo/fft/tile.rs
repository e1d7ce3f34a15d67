//! How one workgroup transforms its lines: the stages, and where each leaves its results in shared memory.
//!
//! It is Stockham's algorithm, which needs no reordering. In a stage of radix r a line of n has n / r
//! butterflies. The j-th takes the elements j + m n / r, for each m below r.

use super::butterfly::{MAX_COMPOSITE, MAX_PRIME};
use super::roots::step;

/// Lets structs of constants be passed as `#[constant]` parameters.
macro_rules! constants {
    ($($(#[$meta:meta])* struct $name:ident { $($(#[$doc:meta])* $field:ident: $ty:ty,)* })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default)]
        pub(super) struct $name {
            $($(#[$doc])* pub $field: $ty,)*
        }

        const _: () = {
            use $crate::rust::support::templates::{Constant, Other, ToConstant};

            impl ToConstant<Other<()>> for $name {
                fn to_constant(&self) -> Constant {
                    Constant::Struct(vec![$((stringify!($field), self.$field.to_constant())),*])
                }
            }
        };
    )*};
}

pub(super) use constants;

constants! {
    /// One butterfly for each `radix` elements of each of `lines` lines of `len`.
    struct Stage {
        len: usize,
        lines: usize,
        radix: usize,
        /// The product of the earlier radices.
        span: usize,
        /// Whether it starts a second transform, of the conjugates of the results times a filter. It has the radix
        /// of the stage before it, so each thread has its inputs already.
        is_restart: bool,
        /// Whether neighbouring threads take one line, and not neighbouring lines.
        is_along: bool,
        /// The m-th result of the butterfly b goes to m × `pitch` + b.
        pitch: usize,
        /// The angle step of its twiddle factors.
        step: f64,
    }
}

#[crate::function]
impl Stage {
    pub(super) fn per_line(self) -> usize {
        self.len / self.radix
    }

    pub(super) fn butterflies(self) -> usize {
        self.lines * self.per_line()
    }

    /// The line of a butterfly, and the butterfly's index in that line.
    pub(super) fn place(self, butterfly: usize) -> [usize; 2] {
        if self.is_along {
            [butterfly / self.per_line(), butterfly % self.per_line()]
        } else {
            [butterfly % self.lines, butterfly / self.lines]
        }
    }

    /// Where it has left the first input of the butterfly with this line and index in the next stage.
    pub(super) fn address(self, [line, j]: [usize; 2]) -> usize {
        let own = j / (self.span * self.radix) * self.span + j % self.span;
        j / self.span % self.radix * self.pitch
            + if self.is_along { line * self.per_line() + own } else { own * self.lines + line }
    }

    /// How far apart it has left the inputs of a butterfly of the `next` stage.
    pub(super) fn gap(self, next: Self) -> usize {
        next.per_line() / self.radix * if self.is_along { 1 } else { self.lines }
    }
}

/// What a workgroup can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Room {
    pub threads: usize,
    /// The real numbers that fit in shared memory.
    pub shared: usize,
    /// How many real numbers in a row lie in different banks of shared memory.
    pub banks: usize,
}

#[derive(Debug)]
pub(super) struct Tile {
    pub threads: usize,
    /// In real numbers.
    pub shared: usize,
    pub stages: Vec<Stage>,
}

/// The elements that a thread should hold.
const HELD: usize = 16;
/// The elements that a workgroup should hold.
const WANTED: usize = 2048;
/// The fewest neighbours that fill a sector of a cache line.
pub(super) const MIN_RUN: usize = 4;

impl Room {
    /// The most lines of `len` that fit in a workgroup, which may be 0.
    pub(super) fn lines(self, len: usize) -> usize {
        let padding = self.banks * radices(len).first().map_or(0, |it| *it);
        (self.shared.saturating_sub(padding)).min(self.threads * HELD) / len
    }
}

impl Tile {
    /// A tile for lines of `len`, of which at least one must fit in `room`. For the loads and for the stores,
    /// `is_along` says whether a line's elements are nearer to each other than to the next line's. If it
    /// `is_filtered`, it does two transforms.
    pub(super) fn new(room: Room, len: usize, is_along: [bool; 2], is_filtered: bool) -> Self {
        let mut radices = radices(len);
        if is_filtered {
            radices.extend(radices.clone().iter().rev());
        }
        // A stage of radix 1 only moves the elements, so that neighbouring threads reach neighbouring memory.
        let is_scattered = |radix: usize| len > 1 && len / radix < MIN_RUN;
        if is_along[0] && is_scattered(radices[0]) {
            radices.insert(0, 1);
        }
        if is_along[1] && is_scattered(radices[radices.len() - 1])
            || radices.len() == 1 && is_along[0] != is_along[1]
        {
            radices.push(1);
        }
        let (lines, threads) = share(room, len, &radices, is_along.contains(&false));
        let mut span = 1;
        let stage = |(index, &radix): (usize, &usize)| {
            let is_along = is_along[usize::from(index + 1 == radices.len())];
            let is_restart = span == len && radix > 1;
            span = if is_restart { radix } else { span * radix };
            let step = step(span);
            Stage { len, lines, radix, span: span / radix, is_restart, is_along, pitch: 0, step }
        };
        let mut stages: Vec<_> = radices.iter().enumerate().map(stage).collect();
        for index in 1..stages.len() {
            stages[index - 1].pitch = pitch(room.banks, stages[index - 1], stages[index]);
        }
        let shared = stages.iter().map(|it| it.radix * it.pitch).fold(1, usize::max);
        Self { threads, shared, stages }
    }
}

/// The prime factors of `len`, ascending, if each is a radix.
pub(super) fn primes(mut len: usize) -> Option<Vec<usize>> {
    let mut primes = Vec::new();
    for prime in 2..=MAX_PRIME {
        while len > 1 && len.is_multiple_of(prime) {
            primes.push(prime);
            len /= prime;
        }
    }
    (len == 1).then_some(primes)
}

/// `count` factors of nearly one size, descending, whose product is that of `primes`.
pub(super) fn balanced(primes: &[usize], count: usize) -> Vec<usize> {
    let mut factors = vec![1; count];
    for prime in primes.iter().rev() {
        factors[count - 1] *= prime;
        factors.sort_by(|a, b| b.cmp(a));
    }
    factors
}

/// The fewest radices whose product is `len`, descending. Each prime factor of `len` must be a radix.
fn radices(len: usize) -> Vec<usize> {
    let primes = primes(len).unwrap_or_default();
    let is_radix = |radix: &usize| *radix <= MAX_COMPOSITE || primes.contains(radix);
    let mut all = (1..).map(|count| balanced(&primes, count));
    all.find(|radices| radices.iter().all(is_radix)).unwrap_or_default()
}

/// The lines and the threads of a workgroup that leave the fewest threads idle. Lines that are `strided` come in
/// runs that fill cache lines.
fn share(room: Room, len: usize, radices: &[usize], is_strided: bool) -> (usize, usize) {
    let (most, held) = (room.lines(len), HELD.max(radices.iter().copied().fold(1, usize::max)));
    let wanted = (WANTED / len).max(if is_strided { room.banks / 2 } else { 1 });
    let lines = (1..=most.min(2 * wanted)).filter(|lines| !is_strided || lines.is_power_of_two());
    let pairs = lines.flat_map(|lines| {
        (32..=room.threads.min(512)).step_by(32).map(move |threads| (lines, threads))
    });
    let cost = |&(lines, threads): &(usize, usize)| {
        let own = radices.iter().map(|radix| (lines * len / radix).div_ceil(threads) * radix);
        let (sum, most) = own.fold((0, 0), |(sum, most), own| (sum + own, own.max(most)));
        let idleness = (sum * threads) as f64 / (lines * len * radices.len()) as f64;
        let distance = |from: usize, to: usize| (from as f64 / to as f64).log2().abs();
        let narrowness = if is_strided && lines < wanted { 0.5 } else { 0.08 };
        idleness
            + narrowness * distance(lines, wanted)
            + if most > held + held / 4 { 2.0 } else { 0.1 } * distance(most, held)
    };
    pairs.min_by(|a, b| cost(a).total_cmp(&cost(b))).unwrap_or((1, 32))
}

/// The pitch at which the first threads of the `next` stage have the fewest bank conflicts.
fn pitch(banks: usize, stage: Stage, next: Stage) -> usize {
    let conflicts = |&pitch: &usize| {
        let worst = |first: usize| {
            let mut counts = [0; 32];
            for butterfly in first..next.butterflies().min(first + banks) {
                counts[Stage { pitch, ..stage }.address(next.place(butterfly)) % banks] += 1;
            }
            counts.into_iter().fold(0, usize::max)
        };
        (0..4).map(|it| worst(it * banks)).sum::<usize>()
    };
    (stage.butterflies()..stage.butterflies() + banks).min_by_key(conflicts).unwrap_or_default()
}
