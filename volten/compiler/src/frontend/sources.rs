//! A shader's text and all that it may include, read once before anything is compiled.
//!
//! Every `#include` line is followed, whatever conditional it is in, so the set needs no compiler
//! and is never too small. A compiler sees this snapshot alone, so its digest is true to the result
//! even if a file changes meanwhile. An include that fails is an error only once it is reached.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use super::Syntax;
use super::limits::{MAX_SOURCE_BYTES, check_size};
use super::text::{Text, decode};
use crate::error::{Error, Result};

/// Where a shader's own text is.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Origin<'a> {
    Text(&'a str),
    File(&'a Path),
}

/// Where includes are looked for.
#[derive(Clone, Debug, Default)]
pub(crate) struct Search {
    /// Text by name, which comes before any file.
    pub texts: BTreeMap<PathBuf, String>,
    pub dirs: Vec<PathBuf>,
}

/// A file that a shader is made of.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceFile {
    /// As it was found: relative if the shader's path or the include folder is.
    pub path: PathBuf,
    /// Its text, with no byte-order mark and with `\n` line ends.
    pub contents: String,
}

/// What an `#include` asks for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Target {
    pub name: String,
    /// `"name"`, which is also looked for beside the including text, and not `<name>`.
    pub quoted: bool,
}

impl Target {
    /// Parses what follows `#include`.
    pub(super) fn parse(rest: &str) -> Option<Self> {
        let between = |open, close| rest.strip_prefix(open)?.strip_suffix(close);
        let name = between('"', '"').or_else(|| between('<', '>'))?;
        Some(Self { name: name.to_owned(), quoted: rest.starts_with('"') })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Place {
    /// The shader's own text, given as a string.
    Nowhere,
    Memory(PathBuf),
    Disk(PathBuf),
}

#[derive(Debug)]
pub(super) struct Unit {
    pub text: Text,
    place: Place,
    /// The unit that each include leads to, or why it leads nowhere.
    pub includes: BTreeMap<Target, Result<usize, String>>,
}

/// The snapshot. Unit 0 is the shader's own text.
#[derive(Debug)]
pub(crate) struct Sources {
    pub(super) syntax: Syntax,
    pub(super) units: Vec<Unit>,
    /// The unit of each location, with files by their canonical path.
    known: HashMap<Place, usize>,
    bytes: usize,
}

impl Sources {
    /// `name` is what errors call text that is in no file.
    pub(crate) fn read(
        syntax: Syntax,
        name: &str,
        origin: Origin<'_>,
        search: &Search,
    ) -> Result<Self> {
        let mut sources = Self { syntax, units: Vec::new(), known: HashMap::new(), bytes: 0 };
        match origin {
            Origin::Text(text) => sources.add(Place::Nowhere, name, text)?,
            Origin::File(path) => sources.add_file(path)?,
        };
        let mut next = 0;
        while let Some(Unit { text, place, .. }) = sources.units.get(next) {
            let includes = text.directives().filter(|directive| directive.name == "include");
            let targets: Vec<_> = includes.filter_map(|line| Target::parse(line.rest)).collect();
            let from = place.clone();
            for target in targets {
                if !sources.units[next].includes.contains_key(&target) {
                    let found = sources.find(&from, &target, search)?;
                    sources.units[next].includes.insert(target, found);
                }
            }
            next += 1;
        }
        Ok(sources)
    }

    /// The shader's own file, if it has one, then each file that it may include.
    pub(crate) fn files(&self) -> Vec<SourceFile> {
        let file = |unit: &Unit| match &unit.place {
            Place::Disk(path) => {
                Some(SourceFile { path: path.clone(), contents: unit.text.body.clone() })
            }
            _ => None,
        };
        self.units.iter().filter_map(file).collect()
    }

    /// Covers each text and where each include leads, and no path, so it is the same everywhere.
    pub(super) fn digest(&self) -> [u8; 32] {
        let parts = self.units.iter().flat_map(|unit| {
            let leads = unit.includes.values().map(|found| *found.as_ref().unwrap_or(&usize::MAX));
            let leads: Vec<_> = leads.flat_map(|index| (index as u32).to_le_bytes()).collect();
            [unit.text.body.clone().into_bytes(), leads]
        });
        crate::cache::digest(parts)
    }

    fn find(
        &mut self,
        from: &Place,
        target: &Target,
        search: &Search,
    ) -> Result<Result<usize, String>> {
        // Source written on Windows may have backslashes.
        let name = target.name.replace('\\', "/");
        let beside = |path: &Path| path.with_file_name(&name);
        let (near_text, near_file) = match from {
            Place::Memory(path) if target.quoted => (Some(beside(path)), None),
            Place::Disk(path) if target.quoted => (None, Some(beside(path))),
            _ => (None, None),
        };
        for key in near_text.into_iter().chain([PathBuf::from(&name)]).map(|key| tidy(&key)) {
            if let Some(text) = search.texts.get(&key) {
                let name = key.display().to_string();
                return self.add(Place::Memory(key), &name, text).map(Ok);
            }
        }
        let paths = near_file.into_iter().chain(search.dirs.iter().map(|dir| dir.join(&name)));
        let paths: Vec<_> = paths.collect();
        match paths.iter().find(|path| path.is_file()).map(|path| self.add_file(path)) {
            Some(Err(error @ Error::Io { .. })) => Ok(Err(format!("cannot read {error}"))),
            Some(added) => added.map(Ok),
            None => {
                let tried: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
                let at = if tried.is_empty() { "" } else { " at " };
                Ok(Err(format!(
                    "cannot find `{}`{at}{}; add its folder with `Shader::include_dir`, or its \
                     text with `Shader::include`",
                    target.name,
                    tried.join(" or "),
                )))
            }
        }
    }

    fn add_file(&mut self, path: &Path) -> Result<usize> {
        let io = |error| Error::Io { path: path.to_owned(), error };
        let identity = Place::Disk(path.canonicalize().map_err(io)?);
        if let Some(&index) = self.known.get(&identity) {
            return Ok(index);
        }
        let (name, file) = (path.display().to_string(), File::open(path).map_err(io)?);
        check_size(&name, file.metadata().map_err(io)?.len())?;
        let mut bytes = Vec::new();
        file.take(MAX_SOURCE_BYTES + 1).read_to_end(&mut bytes).map_err(io)?;
        check_size(&name, bytes.len() as u64)?;
        let index = self.add(identity, &name, &decode(&bytes))?;
        self.units[index].place = Place::Disk(path.to_owned());
        Ok(index)
    }

    fn add(&mut self, place: Place, name: &str, source: &str) -> Result<usize> {
        if let Some(&index) = self.known.get(&place) {
            return Ok(index);
        }
        self.bytes += source.len();
        check_size(self.units.first().map_or(name, |main| &main.text.name), self.bytes as u64)?;
        self.known.insert(place.clone(), self.units.len());
        let text = Text::new(self.syntax, name, source);
        self.units.push(Unit { text, place, includes: BTreeMap::new() });
        Ok(self.units.len() - 1)
    }
}

/// The name of an in-memory include with `.` and `..` worked out.
pub(crate) fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if tidy.file_name().is_some() => drop(tidy.pop()),
            _ => tidy.push(part),
        }
    }
    tidy
}
