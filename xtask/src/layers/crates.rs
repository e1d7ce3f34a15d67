//! The rule on which crates a crate may depend on.

use std::collections::BTreeMap;

use serde_json::Value;

use super::graph;

/// What a crate must not depend on.
pub(super) enum Banned {
    Everything,
    These(&'static [&'static str]),
}

/// Lists what breaks `table` in the output of `cargo metadata`.
pub(super) fn check(metadata: &Value, table: &[(&str, Banned)]) -> Vec<String> {
    let packages: BTreeMap<_, _> =
        list(&metadata["packages"]).map(|package| (text(&package["id"]), package)).collect();
    let name = |id: &str| text(&packages[id]["name"]);
    let mut edges = Vec::new();
    for node in list(&metadata["resolve"]["nodes"]) {
        let needed = list(&node["deps"])
            .filter(|dependency| list(&dependency["dep_kinds"]).any(|k| k["kind"] != "dev"));
        edges.extend(needed.map(|dependency| (text(&node["id"]), text(&dependency["pkg"]))));
    }

    let mut errors = Vec::new();
    for (member, banned) in table {
        let Some(&id) = packages.keys().find(|id| name(id) == *member) else {
            errors.push(format!("the table of crates names `{member}`, which does not exist"));
            continue;
        };
        for (dependency, path) in graph::paths(&edges, id) {
            let what = match banned {
                Banned::Everything if path.len() == 2 => "anything",
                Banned::These(names) if names.contains(&name(dependency)) => name(dependency),
                _ => continue,
            };
            let path = path.into_iter().map(name).collect::<Vec<_>>().join(" → ");
            let manifest = text(&packages[id]["manifest_path"]);
            errors.push(format!("{manifest}: {path}: {member} must not depend on {what}"));
        }
    }
    errors
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
