//! Stable sorts for code off the dispatch path.
//!
//! std's sort is compiled afresh for each element type and comparison, and each copy is large. These
//! sort indices instead, so they share one.

use std::cmp::Ordering;

/// As [`slice::sort_by`].
pub fn sort_by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    let swaps = swaps(items.len(), &|a, b| compare(&items[a], &items[b]));
    for &[a, b] in &swaps {
        items.swap(a, b);
    }
}

/// As [`slice::sort_by_key`].
pub fn sort_by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    sort_by(items, |a, b| key(a).cmp(&key(b)));
}

/// Each of `items` once, ascending. Collecting a `BTreeSet` would compile a sort and a tree.
pub fn distinct<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    sort_by(&mut items, T::cmp);
    items.dedup();
    items
}

/// The swaps that sort `len` items, which `compare` takes by index.
#[inline(never)]
fn swaps(len: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<[usize; 2]> {
    let mut sources: Vec<_> = (0..len).collect();
    sources.sort_by(|&a, &b| compare(a, b));
    let mut swaps = Vec::new();
    for start in 0..len {
        // Follows one cycle. A place that has its item becomes its own source.
        let mut at = start;
        loop {
            let source = std::mem::replace(&mut sources[at], at);
            if source == start {
                break;
            }
            swaps.push([at, source]);
            at = source;
        }
    }
    swaps
}

#[cfg(test)]
mod tests {
    use super::sort_by_key;

    #[test]
    fn every_short_list_sorts_as_in_std() {
        for len in 0..=6 {
            for digits in 0..len.max(1u32).pow(len) {
                let mut ours: Vec<_> =
                    (0..len).map(|at| (digits / len.pow(at) % len, at)).collect();
                let mut expected = ours.clone();
                expected.sort_by_key(|&(key, _)| key);
                sort_by_key(&mut ours, |&(key, _)| key);
                assert_eq!(ours, expected);
            }
        }
    }
}
