//! The rule against cycles among the children of a module.
//!
//! A child is a file, or a folder with all that is in it. What the parent's own file defines is a
//! node too, which depends on all that the file names except in its re-exports.

use std::collections::BTreeMap;

use super::graph;
use super::source::{Mention, Module, Source, Visibility};

/// What must form no cycle.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Between {
    Children,
    ChildrenAndParent,
}

/// The parent's node.
const PARENT: &str = "super";

/// The first path that makes each edge.
type Edges<'a> = BTreeMap<(&'a str, &'a str), (&'a Module, &'a Mention)>;

/// Lists each dependency that is part of a cycle in or below a module of `table`. The last row that
/// covers a module applies.
pub(super) fn check(source: &Source, table: &[(&str, Between)]) -> Vec<String> {
    let segments = |name: &str| name.split_terminator("::").map(String::from).collect::<Vec<_>>();
    let mut errors = Vec::new();
    for (name, _) in table.iter().filter(|(name, _)| !source.modules.contains_key(&segments(name)))
    {
        let root = &source.root().file;
        errors.push(format!("{root}: the table of cycles names `{name}`, which is no module"));
    }
    for (parent, mut edges) in edges(source) {
        let row = table.iter().rfind(|(name, _)| parent.starts_with(&segments(name)));
        let Some(&(_, between)) = row else { continue };
        if between == Between::Children {
            edges.retain(|&(from, to), _| from != PARENT && to != PARENT);
        }
        let pairs: Vec<_> = edges.keys().copied().collect();
        for ((from, to), (module, mention)) in edges {
            if let Some(back) = graph::paths(&pairs, to).get(from) {
                let (file, back) = (&source.modules[parent].file, back.join(" → "));
                errors
                    .push(module.blame(mention, format!("a cycle under {file}: {from} → {back}")));
            }
        }
    }
    errors
}

/// A path makes an edge in the innermost module that holds both of its ends.
fn edges(source: &Source) -> BTreeMap<&[String], Edges<'_>> {
    let mut edges = BTreeMap::<_, Edges<'_>>::new();
    for (at, module) in &source.modules {
        for mention in &module.mentions {
            let Some(target) = source.target(at, mention) else { continue };
            let (from, to) = (&module.owner, &source.modules[&target].owner);
            let depth = from.iter().zip(to).take_while(|(a, b)| a == b).count();
            let [a, b] = [from, to].map(|end| end.get(depth).map_or(PARENT, String::as_str));
            let is_reexport = a == PARENT && mention.visibility != Visibility::Private;
            // Of `use super::*`, the names that are used count.
            let is_glob = b == PARENT && mention.binding.as_deref() == Some("*");
            if a != b && !is_reexport && !is_glob {
                edges.entry(&from[..depth]).or_default().entry((a, b)).or_insert((module, mention));
            }
        }
    }
    edges
}
