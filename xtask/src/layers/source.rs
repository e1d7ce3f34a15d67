//! A crate's modules, the paths that they name, and where those lead.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// The segments of a path. A module's start at the crate's root, without `crate`.
pub(super) type Segments = Vec<String>;

#[derive(Default)]
pub(super) struct Source {
    pub modules: BTreeMap<Segments, Module>,
    /// The module that defines each `#[macro_export]` macro.
    pub macros: BTreeMap<String, Segments>,
}

#[derive(Default)]
pub(super) struct Module {
    pub file: String,
    /// The module that the whole file is: this one, unless it is written inline.
    pub owner: Segments,
    /// The names of its own items.
    pub defined: BTreeSet<String>,
    pub mentions: Vec<Mention>,
}

/// A path, as it is written.
pub(super) struct Mention {
    pub line: usize,
    pub path: Segments,
    /// The name that a `use` gives it, or `*`.
    pub binding: Option<String>,
    pub visibility: Visibility,
    /// Whether it starts with `$crate` in a `#[macro_export]` macro.
    pub is_for_users: bool,
}

/// That of a `use`. Any other path is `Private`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Visibility {
    Private,
    Restricted,
    Public,
}

impl Module {
    /// An error about one of its paths.
    pub(super) fn blame(&self, mention: &Mention, rule: impl fmt::Display) -> String {
        format!("{}:{}: `{}`: {rule}", self.file, mention.line, mention.path.join("::"))
    }

    fn imports<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Segments> {
        let binds = move |mention: &&Mention| mention.binding.as_deref() == Some(name);
        self.mentions.iter().filter(binds).map(|mention| &mention.path)
    }
}

/// Bounds a chain of imports, which can be circular: `use log::log;`, or two globs.
const MAX_IMPORTS: usize = 8;

impl Source {
    pub(super) fn root(&self) -> &Module {
        &self.modules[&Segments::new()]
    }

    /// The module that a path leads to when it is written in `from`, or `None` for another crate's.
    ///
    /// The imports of `from` and of its ancestors are followed. Any other module answers for what it
    /// re-exports.
    pub(super) fn target(&self, from: &[String], mention: &Mention) -> Option<Segments> {
        let path = self.follow(from, from, &mention.path, MAX_IMPORTS)?;
        // Only a `use` can end in a module. Elsewhere that name is a function's.
        let is_function = mention.binding.is_none()
            && path.split_last().is_some_and(|(name, holder)| {
                self.modules.get(holder).is_some_and(|module| module.defined.contains(name))
            });
        Some(self.split(&path[..path.len() - usize::from(is_function)]).0.to_vec())
    }

    /// Resolves `path` in `scope` on behalf of `from`, to a path from the root.
    fn follow(
        &self,
        from: &[String],
        scope: &[String],
        path: &[String],
        fuel: usize,
    ) -> Option<Segments> {
        let fuel = fuel.checked_sub(1)?;
        let anchored = anchor(scope, path);
        let whole = anchored.clone().unwrap_or_else(|| [scope, path].concat());
        let (holder, rest) = self.split(&whole);
        let [name, rest @ ..] = rest else { return Some(whole) };
        let module = &self.modules[holder];
        if !from.starts_with(holder) {
            return Some(whole);
        }
        if let Some(import) = module.imports(name).next() {
            return self.follow(from, holder, &[import, rest].concat(), fuel);
        }
        if module.defined.contains(name) {
            return Some(whole);
        }
        if let Some(home) = self.macros.get(name).filter(|_| holder.is_empty()) {
            return Some(home.clone());
        }
        let by_glob = module.imports("*").find_map(|glob| {
            let path = [&glob[..glob.len() - 1], std::slice::from_ref(name), rest].concat();
            self.follow(from, holder, &path, fuel / 2).filter(|found| {
                let (holder, rest) = self.split(found);
                let module = &self.modules[holder];
                let has = |name: &String| {
                    module.defined.contains(name) || module.imports(name).count() > 0
                };
                rest.first().is_none_or(has)
            })
        });
        // What a path names in a module that shows no such item, a macro has defined there.
        by_glob.or_else(|| anchored.map(|_| whole.clone()))
    }

    /// Splits a path from the root into the innermost module that it names, and the rest.
    fn split<'a>(&self, path: &'a [String]) -> (&'a [String], &'a [String]) {
        let depth = (1..=path.len()).take_while(|&n| self.modules.contains_key(&path[..n])).count();
        path.split_at(depth)
    }
}

/// `path` from the root, if it starts with `crate`, `self` or `super`. volten also names itself.
pub(super) fn anchor(scope: &[String], path: &[String]) -> Option<Segments> {
    let (first, rest) = path.split_first()?;
    let scope = match first.as_str() {
        "crate" | "volten" => &[],
        "self" => scope,
        "super" => scope.split_last()?.1,
        _ => return None,
    };
    let is_super = rest.first().is_some_and(|next| next == "super");
    if is_super { anchor(scope, rest) } else { Some([scope, rest].concat()) }
}
