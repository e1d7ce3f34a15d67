//! The names that the shader has for the user's, where a language will not take those.
//!
//! A name changes only if it must, so that nearly all source reaches the compiler as written.

use std::collections::{HashMap, HashSet};

use super::Dialect;
use super::text::Text;
use crate::builder::declaration::Declaration;
use crate::types::Type;

#[derive(Debug, Default)]
pub(super) struct Names {
    /// Reserved words. They change wherever they are used as names, as fields too.
    reserved: HashMap<String, String>,
    /// Names that functions also have. They change only where they mean a variable.
    shared: HashMap<String, String>,
    /// Each name that was made up, and what the user knows it as.
    aliases: Vec<(String, String)>,
}

impl Names {
    pub(super) fn new(dialect: &dyn Dialect, declaration: &Declaration, texts: &[Text]) -> Self {
        let mut names = Self::default();
        let variables = || declaration.names();
        let fields = declaration.structs().into_iter().flat_map(|(_, ty)| match ty {
            Type::Struct { fields, .. } => &fields[..],
            _ => &[],
        });
        for name in variables().chain(fields.map(|field| &field.name)) {
            if dialect.is_reserved(name) && !names.reserved.contains_key(name) {
                let alias = names.alias(name);
                names.reserved.insert(name.clone(), alias);
            }
        }
        let called: HashSet<_> = (texts.iter())
            .flat_map(|text| text.words().filter(|&(at, _)| text.word(at + 1) == "("))
            .map(|(_, word)| word)
            .collect();
        for name in variables().filter(|name| !dialect.is_reserved(name)) {
            if called.contains(name.as_str()) || dialect.is_predeclared(name) {
                let alias = names.alias(name);
                names.shared.insert(name.clone(), alias);
            }
        }
        names
    }

    /// Makes up a name that errors will show as `name`. None is a part of another.
    pub(super) fn alias(&mut self, name: &str) -> String {
        let alias = format!("volten_{}_n", self.aliases.len());
        self.aliases.push((alias.clone(), name.to_owned()));
        alias
    }

    pub(super) fn variable<'a>(&'a self, name: &'a str) -> &'a str {
        self.shared.get(name).map_or_else(|| self.field(name), String::as_str)
    }

    pub(super) fn field<'a>(&'a self, name: &'a str) -> &'a str {
        self.reserved.get(name).map_or(name, String::as_str)
    }

    /// Changes the names in `text`.
    pub(super) fn apply(&self, dialect: &dyn Dialect, text: &mut Text) {
        // The depth of the struct declaration that the token is in.
        let mut in_struct = None;
        for at in 0..text.tokens.len() {
            let (word, depth) = (text.word(at), text.tokens[at].depth);
            match word {
                "{" if text.before(at, 1) == "struct" || text.before(at, 2) == "struct" => {
                    in_struct = Some(depth);
                }
                "}" if in_struct == Some(depth) => in_struct = None,
                _ => {}
            }
            let declares_field = in_struct.is_some_and(|outer| depth == outer + 1)
                && dialect.follows_field(text.word(at + 1));
            let is_field = declares_field || text.before(at, 1) == ".";
            let new = if is_field { self.field(word) } else { self.variable(word) };
            if new != word && text.word(at + 1) != "(" && !dialect.is_syntax(text, at) {
                text.replace(at..at + 1, new.to_owned());
            }
        }
    }

    /// A compiler's message in the user's words.
    pub(super) fn restore(&self, message: String) -> String {
        self.aliases.iter().fold(message, |message, (alias, name)| message.replace(alias, name))
    }
}
