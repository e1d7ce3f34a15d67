//! Paths in a directed graph.

use std::collections::{BTreeMap, VecDeque};

/// A shortest path from `start` to each node that it reaches, both ends included. The path to
/// `start` itself, if there is one, is a cycle.
pub(super) fn paths<'a>(
    edges: &[(&'a str, &'a str)],
    start: &'a str,
) -> BTreeMap<&'a str, Vec<&'a str>> {
    let mut paths = BTreeMap::new();
    let mut queue = VecDeque::from([vec![start]]);
    while let Some(path) = queue.pop_front() {
        for &(_, next) in edges.iter().filter(|(from, _)| path.last() == Some(from)) {
            paths.entry(next).or_insert_with(|| {
                let longer = [&path[..], &[next]].concat();
                queue.push_back(longer.clone());
                longer
            });
        }
    }
    paths
}
