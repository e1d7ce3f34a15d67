//! The rules on what a top-level module may name: its layers, and nothing through the crate's root.

use super::graph;
use super::source::{Mention, Source, Visibility, anchor};

/// What a top-level module may name, besides itself.
pub(super) enum Uses {
    /// These top-level modules and layered crates, with spaces between them.
    Only(&'static str),
    /// What the root re-exports to users, through the root, and these modules of re-exports.
    PublicApi(&'static str),
}

/// Lists what breaks the rules. `crates` are those that a row must list for its module to name them.
pub(super) fn check(source: &Source, table: &[(&str, Uses)], crates: &[&str]) -> Vec<String> {
    let mut errors = check_table(source, table);
    for (at, module) in source.modules.iter().filter(|(_, module)| !module.owner.is_empty()) {
        let uses = table.iter().find(|(name, _)| *name == at[0]).map(|(_, uses)| uses);
        errors.extend(module.mentions.iter().filter_map(|mention| {
            let reach = reach(source, at, mention, crates)?;
            Some(module.blame(mention, broken_rule(source, &at[0], uses, reach, mention)?))
        }));
    }
    errors
}

/// The rule that the top-level module `from` breaks with a path, if any.
fn broken_rule(
    source: &Source,
    from: &str,
    uses: Option<&Uses>,
    reach: Reach,
    mention: &Mention,
) -> Option<String> {
    let layer = match (reach, uses) {
        (Reach::Layer(layer), _) => layer,
        (Reach::Root(_), _) if mention.is_for_users => return None,
        (Reach::Root(name), Some(Uses::PublicApi(_))) if is_public(source, &name) => return None,
        (Reach::Root(name), Some(Uses::PublicApi(_))) => name,
        (Reach::Root(name), _) if source.root().defined.contains(&name) => return None,
        (Reach::Root(name), _) => match source.macros.get(&name) {
            // An exported macro has no path but the root's.
            Some(home) => home.first()?.clone(),
            None => return Some("import it from where it is defined, not the crate's root".into()),
        },
    };
    match uses.filter(|_| layer != from)? {
        Uses::Only(names) | Uses::PublicApi(names)
            if names.split_whitespace().any(|name| name == layer) =>
        {
            None
        }
        Uses::Only(_) => Some(format!("`{from}` may not name `{layer}`")),
        Uses::PublicApi(_) => {
            Some(format!("`{from}` may name only what the crate's root re-exports"))
        }
    }
}

/// What a path starts with.
enum Reach {
    /// A top-level module or a layered crate.
    Layer(String),
    /// Any other name in the crate's root.
    Root(String),
}

/// `None` for a path that starts with an imported name, since the import is checked.
fn reach(source: &Source, at: &[String], mention: &Mention, crates: &[&str]) -> Option<Reach> {
    let Some(path) = anchor(at, &mention.path) else {
        let first = &mention.path[0];
        return crates.contains(&first.as_str()).then(|| Reach::Layer(first.clone()));
    };
    let name = path.first().cloned().unwrap_or_default();
    // A macro may share its name with a module.
    let is_macro = path.len() == 1 && is_public(source, &name);
    let is_layer = !is_macro && layers(source).any(|layer| *layer == name);
    Some(if is_layer { Reach::Layer(name) } else { Reach::Root(name) })
}

/// The top-level modules, but for those that are written in `lib.rs`.
fn layers(source: &Source) -> impl Iterator<Item = &String> {
    let files = source.modules.iter().filter(|(at, module)| at.len() == 1 && module.owner == **at);
    files.map(|(at, _)| &at[0])
}

fn is_public(source: &Source, name: &str) -> bool {
    let exports = |mention: &Mention| {
        mention.visibility == Visibility::Public && mention.binding.as_deref() == Some(name)
    };
    source.macros.contains_key(name) || (name != "*" && source.root().mentions.iter().any(exports))
}

/// A table that has rows has one for each top-level module and no others, and no cycle.
fn check_table(source: &Source, table: &[(&str, Uses)]) -> Vec<String> {
    let root = &source.root().file;
    let mut errors = Vec::new();
    for layer in layers(source).filter(|_| !table.is_empty()) {
        if table.iter().all(|(name, _)| name != layer) {
            errors.push(format!("{root}: `{layer}` is missing from the table of layers"));
        }
    }
    let mut edges = Vec::new();
    for (name, uses) in table {
        if let Uses::Only(names) = uses {
            edges.extend(names.split_whitespace().map(|used| (*name, used)));
        }
    }
    for (name, _) in table {
        if layers(source).all(|layer| layer != name) {
            errors.push(format!("{root}: the table of layers names `{name}`, which is no module"));
        }
        if let Some(cycle) = graph::paths(&edges, name).get(name) {
            errors.push(format!("the table of layers has a cycle: {}", cycle.join(" → ")));
        }
    }
    errors
}
