//! What may depend on what: the tables, and the step of `lint` that holds the code to them.
//!
//! Tests, comments and doc links may name anything.

mod crates;
mod cycles;
mod graph;
mod imports;
mod scan;
mod source;
#[cfg(test)]
mod tests;
mod tokens;

use std::fs;

use anyhow::{Result, ensure};

use self::crates::Banned;
use self::cycles::Between;
use self::imports::Uses;
use crate::workspace::{Run, Workspace};

/// What each crate must not depend on, even through others, to build or to run.
const CRATES: &[(&str, Banned)] = &[
    ("volten-types", Banned::Everything),
    ("volten-compiler", Banned::These(&["ash", "volten-sys", "volten"])),
    ("volten-sys", Banned::These(&["volten-compiler"])),
];

/// The rules inside one crate. In each, a module imports from the module that defines a thing, and
/// not through the crate's root.
struct Rules {
    /// The folder of `lib.rs`.
    folder: &'static str,
    /// What each top-level module may name. With no rows, anything.
    layers: &'static [(&'static str, Uses)],
    /// The modules inside which there is no cycle, at any depth. `""` is the root.
    acyclic: &'static [(&'static str, Between)],
}

/// The crates that a module may name only if its row lists them.
const LAYERED_CRATES: &[&str] = &["volten_sys", "volten_compiler"];

#[rustfmt::skip]
const SOURCES: &[Rules] = &[
    Rules {
        folder: "volten/src",
        layers: &[
            ("shape", Uses::Only("")),
            ("guide", Uses::Only("")),
            ("recycled", Uses::Only("")),
            ("report", Uses::Only("")),
            ("element", Uses::Only("")),
            ("device", Uses::Only("volten_sys")),
            ("cache", Uses::Only("volten_compiler")),
            ("error", Uses::Only("report volten_sys volten_compiler")),
            ("kernel", Uses::Only("cache element error report volten_compiler")),
            ("language", Uses::Only("device element shape volten_compiler")),
            ("ir", Uses::Only("kernel device error recycled report shape volten_compiler")),
            ("bind", Uses::Only("ir kernel device element error recycled report shape volten_compiler")),
            ("runtime", Uses::Only("ir kernel cache device error report volten_sys volten_compiler")),
            ("resource", Uses::Only("language bind runtime ir kernel device element error recycled report \
                                     shape volten_sys volten_compiler")),
            ("rust", Uses::Only("resource language volten_compiler")),
            ("plan", Uses::Only("resource bind runtime ir kernel device element error report shape volten_compiler")),
            ("debug", Uses::Only("resource runtime error report")),
            ("interop", Uses::Only("resource ir error report volten_sys")),
            ("present", Uses::Only("interop rust resource error report volten_sys")),
            ("build", Uses::Only("kernel cache error report volten_compiler")),
            ("algo_support", Uses::Only("resource cache error report volten_compiler")),
            ("algo", Uses::PublicApi("rust algo_support")),
        ],
        acyclic: &[
            ("algo", Between::ChildrenAndParent),
            ("ir", Between::Children),
            ("bind", Between::Children),
            ("runtime", Between::Children),
        ],
    },
    Rules { folder: "volten/compiler/src", layers: &[], acyclic: &[("", Between::Children)] },
];

pub(crate) fn check(workspace: &Workspace) -> Result<()> {
    let metadata =
        workspace.cargo("metadata").args(["--all-features", "--format-version=1"]).read()?;
    let mut errors = crates::check(&serde_json::from_str(&metadata)?, CRATES);
    for rules in SOURCES {
        errors.extend(rules.check(&|file| fs::read_to_string(workspace.root.join(file)).ok()));
    }
    let list = errors.join("\n  ");
    ensure!(errors.is_empty(), "against the tables in xtask/src/layers.rs:\n  {list}");
    Ok(())
}

impl Rules {
    /// Lists what breaks them. `read` returns the text of a file of the checkout, if it exists.
    fn check(&self, read: &dyn Fn(&str) -> Option<String>) -> Vec<String> {
        match scan::read_crate(self.folder, read) {
            Ok(source) => {
                let mut errors = imports::check(&source, self.layers, LAYERED_CRATES);
                errors.extend(cycles::check(&source, self.acyclic));
                errors
            }
            Err(error) => vec![format!("{error:#}")],
        }
    }
}
