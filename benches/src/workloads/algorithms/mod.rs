//! The algorithms that take a closure, on 2²⁶ `f32`.
//!
//! The floats are small whole numbers where they are added, so that sums in any order are exact.

mod axes;
mod closures;
mod large;
mod runs;

use std::rc::Rc;

use anyhow::Result;
use volten::Counted;

pub(super) use self::axes::{columns, copy, fill, rows, softmax};
pub(super) use self::closures::{reduce, scan, top_k};
pub(super) use self::large::{gather as large_gather, map as large_map, sum as large_sum};
pub(super) use self::runs::{MIXED, by_key, filter, segments};
use crate::contender::{Check, Output, compare};

const MEBIBYTES: u64 = 256;

/// Random whole numbers from −3 to 3, different on every call.
fn small_floats(len: usize) -> Vec<f32> {
    let mut rng = fastrand::Rng::new();
    (0..len).map(|_| rng.i8(-3..=3).into()).collect()
}

fn bits(floats: impl IntoIterator<Item = f32>) -> Vec<u32> {
    floats.into_iter().map(f32::to_bits).collect()
}

/// Checks that outputs hold `expected`. If there is one more, it is their count, and they may be longer.
fn equal_to(expected: Vec<Vec<u32>>) -> Check {
    Rc::new(move |parts| {
        let count = parts.get(expected.len()).map(|it| it[0] as usize);
        let counted =
            parts.iter().map(|part| part.get(..count.unwrap_or(part.len())).unwrap_or(part));
        counted.zip(&expected).try_for_each(|(part, expected)| compare(part, expected))
    })
}

/// A result that each run makes afresh, as an [`Option`] of it does.
impl<T: volten::Element> Output for Counted<T> {
    fn poison(&mut self) -> Result<()> {
        Ok(())
    }

    fn words(&self) -> Result<Vec<u32>> {
        Ok(bytemuck::pod_collect_to_vec(&self.read()?))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_right_elements_and_count_pass() {
        let check = super::equal_to(vec![vec![4, 5]]);
        let cases: [&[&[u32]]; 5] =
            [&[&[4, 5]], &[&[4, 5, 9], &[2]], &[&[4, 5, 9]], &[&[4, 5, 9], &[1]], &[&[4, 6]]];
        let passes =
            |parts: &[&[u32]]| check(&Vec::from_iter(parts.iter().map(|it| it.to_vec()))).is_ok();
        assert_eq!(cases.map(passes), [true, true, false, false, false]);
    }
}
