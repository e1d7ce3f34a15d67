//! Which kernel makes a product on a device, and in how many parts.

use std::num::NonZero;
use std::sync::LazyLock;

use lru::LruCache;
use parking_lot::Mutex;

use super::device::Device;
use super::method::Method;
use super::product::Problem;
use super::{kernels, model};
use crate::{Kernel, Result};

/// Into how many parts a sum may be split.
const PARTS: [usize; 15] = [1, 2, 3, 4, 5, 6, 8, 11, 16, 22, 32, 44, 64, 128, 256];
/// The most elements of scratch memory, unless one part takes more.
const MAX_SCRATCH: usize = 8 << 20;
/// Some software drivers end a thread's loops after 65,535 iterations in all. Every kernel takes fewer than
/// 100 for each value of k, even with nothing unrolled.
const MAX_SOFTWARE_DEPTH: usize = 512;
/// The most parts that one thread adds up.
const MAX_PARTS: usize = 1024;

/// The latest choices, with their kernels.
static LATEST: LazyLock<Mutex<LruCache<(Device, Problem), Prepared>>> =
    LazyLock::new(|| Mutex::new(LruCache::new(NonZero::new(256).expect("it is not zero"))));

/// What measurements have found best for each [`class`].
static MEASURED: Mutex<Vec<((Device, Problem), Choice)>> = Mutex::new(Vec::new());

/// A kernel, and into how many parts it would best split each sum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Choice {
    pub method: Method,
    pub parts: usize,
}

/// A choice, made ready for one problem.
#[derive(Clone)]
pub(super) struct Prepared {
    pub method: Method,
    /// The values of k in a part.
    pub depth: usize,
    /// The most parts in one dispatch.
    pub at_once: usize,
    pub kernel: Kernel,
    /// Set if there are several parts.
    pub adding: Option<Kernel>,
}

impl Choice {
    /// All the choices worth considering, each with the time that the model estimates for it.
    pub(super) fn all(device: &Device, problem: &Problem) -> Vec<(Self, f64)> {
        let mut all = Vec::new();
        for method in Method::all(device, problem) {
            let groups = method.groups(problem, problem.batches);
            let is_useful = |&parts: &usize| {
                parts == 1
                    || groups < 4 * device.cores
                        && (groups * parts).saturating_mul(method.threads()) <= 4096 * device.cores
                        && parts * problem.len() <= MAX_SCRATCH
                        && parts * method.k_per_iteration().max(32) <= problem.k
            };
            for parts in PARTS.into_iter().take_while(is_useful) {
                let choice = Self { method, parts };
                let depth = choice.depth(device, problem);
                all.push((
                    choice,
                    model::cycles(device, problem, method, [problem.k.div_ceil(depth), depth]),
                ));
            }
        }
        all
    }

    fn depth(self, device: &Device, problem: &Problem) -> usize {
        let depth = problem.k.div_ceil(self.parts);
        let sharers = if let Method::Direct { slices, .. } = self.method { slices } else { 1 };
        let most = if device.is_software { MAX_SOFTWARE_DEPTH * sharers } else { depth };
        depth.min(most).next_multiple_of(self.method.k_per_iteration())
    }

    pub(super) fn prepare(self, device: &Device, problem: &Problem) -> Result<Prepared> {
        let depth = self.depth(device, problem);
        let room = (MAX_SCRATCH / problem.len()).clamp(1, MAX_PARTS);
        let (is_split, method) = (depth < problem.k, self.method);
        let is_in_quads = if is_split { problem.n.is_multiple_of(4) } else { problem.is_in_quads };
        Ok(Prepared {
            method,
            depth,
            at_once: problem.k.div_ceil(depth).min(room),
            kernel: kernels::multiplying(method, problem, is_in_quads)?,
            adding: is_split.then(|| kernels::adding(problem)).transpose()?,
        })
    }

    /// Makes every problem of the same [`class`] use this choice from now on. It must be among
    /// [`Self::all`].
    pub(super) fn adopt(self, device: &Device, problem: &Problem) {
        let (key, mut measured) = ((*device, class(problem)), MEASURED.lock());
        measured.retain(|it| it.0 != key);
        measured.push((key, self));
        LATEST.lock().clear();
    }
}

/// The problem that represents all those with nearly its sizes. They have the same [`Method::all`].
pub(super) fn class(problem: &Problem) -> Problem {
    let rounded = |size: usize| size.next_multiple_of((size.next_power_of_two() / 8).max(1));
    let [m, n, k, batches] = [problem.m, problem.n, problem.k, problem.batches].map(rounded);
    // That keeps which side is the longer.
    Problem { m: m + usize::from(m == n && problem.m > problem.n), n, k, batches, ..*problem }
}

/// The best choice that is known.
pub(super) fn best(device: &Device, problem: &Problem) -> Result<Prepared> {
    #[cfg(feature = "faults")]
    if let Some(choice) = super::super::injection::product(|| Choice::all(device, problem)) {
        return choice.prepare(device, problem);
    }
    if let Some(known) = LATEST.lock().get(&(*device, *problem)) {
        return Ok(known.clone());
    }
    // The lock is held, so that no older choice is cached after a newer one is adopted.
    let (key, measured) = ((*device, class(problem)), MEASURED.lock());
    let choice = measured.iter().find(|it| it.0 == key).map_or_else(
        || {
            let all = Choice::all(device, problem).into_iter();
            all.min_by(|a, b| a.1.total_cmp(&b.1)).expect("there is always a method").0
        },
        |it| it.1,
    );
    let prepared = choice.prepare(device, problem)?;
    LATEST.lock().put((*device, *problem), prepared.clone());
    Ok(prepared)
}

#[cfg(test)]
mod tests {
    use super::super::factor::Formatted;
    use super::super::product::Storage;
    use super::*;

    const SMALLEST: Device = Device {
        index: 0,
        cores: 1,
        is_software: false,
        threads: 128,
        shared_bytes: 16 << 10,
        registers: 48,
        matrices: None,
    };

    fn problem<T: Formatted>([batches, m, n, k]: [usize; 4], is_along_k: [bool; 2]) -> Problem {
        let storage = |(side, is_along_k): (usize, bool)| {
            let line = T::FORMAT.bytes * if is_along_k { k } else { side };
            Storage {
                format: T::FORMAT,
                is_along_k,
                alignment: 1 << (line | 16).trailing_zeros(),
                is_batched: batches > 1,
            }
        };
        let factors = [(m, is_along_k[0]), (n, is_along_k[1])].map(storage);
        Problem { m, n, k, batches, factors, is_in_quads: n % 4 == 0 }
    }

    #[test]
    fn a_device_with_few_registers_gets_no_tiles() {
        let mut rng = fastrand::Rng::with_seed(16);
        for _ in 0..200 {
            let (sizes, is_along_k) =
                ([(); 4].map(|()| (rng.f64() * 12.0).exp2() as usize), [rng.bool(), rng.bool()]);
            for problem in
                [problem::<f32>, problem::<f64>, problem::<i8>].map(|make| make(sizes, is_along_k))
            {
                let all = Choice::all(&SMALLEST, &problem);
                let suits = |&(choice, time): &(Choice, f64)| {
                    matches!(choice.method, Method::Direct { threads: 128, .. }) && time.is_normal()
                };
                assert!(!all.is_empty() && all.iter().all(suits), "{problem:?}: {all:?}");
            }
        }
    }
}
