//! What `#include` means while a preprocessor runs, the same for both languages.
//!
//! A text with `#pragma once` is entered once. A text may be entered while it is open, since a
//! guard then empties it, but not while it is open twice: that is a cycle.

use super::limits::check_size;
use super::sources::{Sources, Target};
use super::text::Text;
use crate::error::{Error, Result};

/// How deep includes and WGSL's macros may each nest.
pub(super) const MAX_DEPTH: usize = 64;

/// The state of one pass over a shader.
pub(super) struct Includes<'a> {
    sources: &'a Sources,
    /// The units that are open, outermost first.
    open: Vec<usize>,
    /// The units with `#pragma once` that have been entered.
    spent: Vec<bool>,
    bytes: u64,
}

impl<'a> Includes<'a> {
    /// Enters the shader's own text.
    pub(super) fn new(sources: &'a Sources) -> Result<Self> {
        let spent = vec![false; sources.units.len()];
        let mut includes = Self { sources, open: Vec::new(), spent, bytes: 0 };
        includes.enter(0)?;
        Ok(includes)
    }

    /// Enters the unit that `target` names in the text that is `depth` texts deep, from 1, unless
    /// there is no more of it to read. `fail` reports an error at the `#include`.
    pub(super) fn follow(
        &mut self,
        depth: usize,
        target: &Target,
        fail: impl FnOnce(String) -> Error,
    ) -> Result<Option<usize>> {
        self.open.truncate(depth);
        let from = &self.sources.units[self.open.last().copied().unwrap_or(0)];
        let unit = match from.includes.get(target) {
            Some(Ok(unit)) => *unit,
            Some(Err(reason)) => return Err(fail(reason.clone())),
            None => return Err(fail("write the `#include` on one line of its own".to_owned())),
        };
        if self.spent[unit] {
            return Ok(None);
        }
        let mut entries = (0..self.open.len()).filter(|&at| self.open[at] == unit);
        if let Some(start) = entries.nth(1) {
            let cycle = self.open[start..].iter().chain([&unit]);
            let names: Vec<_> = cycle.map(|&unit| self.text(unit).name.as_str()).collect();
            return Err(fail(format!(
                "include cycle: {}; break it, or add `#pragma once` or an include guard",
                names.join(" includes ")
            )));
        }
        if depth >= MAX_DEPTH {
            return Err(fail(format!("includes nest more than {MAX_DEPTH} deep")));
        }
        self.enter(unit).map(|()| Some(unit))
    }

    fn enter(&mut self, unit: usize) -> Result<()> {
        let text = self.text(unit);
        self.bytes += text.body.len() as u64;
        check_size(&self.text(0).name, self.bytes)?;
        text.check()?;
        self.spent[unit] = text.directives().any(|d| (d.name, d.rest) == ("pragma", "once"));
        self.open.push(unit);
        Ok(())
    }

    fn text(&self, unit: usize) -> &'a Text {
        &self.sources.units[unit].text
    }
}
