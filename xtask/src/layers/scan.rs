//! Reads a crate's modules, from `lib.rs` down, and collects the paths outside its tests.
//!
//! It works on tokens, so that it sees into macros as it does into any other code. A `use` in a
//! function counts as its module's.

use anyhow::{Context, Result, anyhow};

use super::source::{Mention, Module, Segments, Source, Visibility};
use super::tokens::{Token, lex, peek};

/// The keywords that are followed by the name of a new item.
const DEFINING: [&str; 8] = ["const", "enum", "fn", "static", "struct", "trait", "type", "union"];

/// `read` returns the text of a file, if it exists.
pub(super) fn read_crate(folder: &str, read: &dyn Fn(&str) -> Option<String>) -> Result<Source> {
    let mut scanner = Scanner { folder, read, source: Source::default(), is_exported: false };
    scanner.file(&[])?;
    Ok(scanner.source)
}

struct Scanner<'a> {
    folder: &'a str,
    read: &'a dyn Fn(&str) -> Option<String>,
    source: Source,
    /// Whether it is between `#[macro_export]` and the end of that macro.
    is_exported: bool,
}

impl Scanner<'_> {
    fn file(&mut self, at: &[String]) -> Result<()> {
        let stem = at.iter().fold(self.folder.to_owned(), |stem, name| format!("{stem}/{name}"));
        let endings: &[_] = if at.is_empty() { &["/lib.rs"] } else { &[".rs", "/mod.rs"] };
        let files: Vec<_> = endings.iter().map(|ending| format!("{stem}{ending}")).collect();
        let found = files.iter().find_map(|file| Some((file.clone(), (self.read)(file)?)));
        let (file, text) = found.with_context(|| format!("cannot read {}", files.join(" or ")))?;
        let tokens = lex(&text).map_err(|e| anyhow!("{file}:{}: {e}", e.span().start().line))?;
        *self.module(at) = Module { file, owner: at.to_vec(), ..Module::default() };
        self.code(at, &tokens)
    }

    fn module(&mut self, at: &[String]) -> &mut Module {
        self.source.modules.entry(at.to_vec()).or_default()
    }

    fn code(&mut self, at: &[String], mut tokens: &[Token]) -> Result<()> {
        while !tokens.is_empty() {
            let (visibility, rest) = visibility(tokens);
            tokens = &rest[self.step(at, rest, visibility)?.min(rest.len())..];
        }
        Ok(())
    }

    /// Reads what `tokens` start with, and returns how many it took.
    fn step(&mut self, at: &[String], tokens: &[Token], visibility: Visibility) -> Result<usize> {
        let inner = |index: usize| &tokens[index].inner[..];
        let child = |name: &str| [at, &[name.to_owned()]].concat();
        Ok(match peek::<4>(tokens) {
            ["", ..] => 0,
            ["#", "!", "[", _] if is_for_tests(inner(2)) => tokens.len(),
            ["#", "[", ..] if is_for_tests(inner(1)) => 2 + item_length(&tokens[2..]),
            ["#", "[", ..] if peek(inner(1)) == ["macro_export"] => {
                self.is_exported = true;
                2
            }
            ["macro_rules", "!", name, "{" | "(" | "["] => {
                self.module(at).defined.insert(name.to_owned());
                if self.is_exported {
                    self.source.macros.insert(name.to_owned(), at.to_vec());
                }
                self.code(at, inner(3))?;
                self.is_exported = false;
                4
            }
            ["mod", "tests", ";", _] => 3,
            ["mod", name, ";", _] => self.file(&child(name)).map(|()| 3)?,
            ["mod", name, "{", _] => self.inline(at, &child(name), inner(2)).map(|()| 3)?,
            ["mod", "$", name, "{"] => self.inline(at, &child(name), inner(3)).map(|()| 4)?,
            ["use", next, ..] if next != "<" => self.import(at, tokens, 1, visibility),
            ["extern", "crate", ..] => self.import(at, tokens, 2, visibility),
            [keyword, name, ..]
                if DEFINING.contains(&keyword) && !matches!(name, "fn" | "unsafe" | "mut") =>
            {
                // `*const crate::A` and `const { .. }` define nothing.
                let is_item = tokens.get(1).is_some_and(|name| name.is_word)
                    && peek::<3>(tokens)[2] != "::"
                    && (keyword != "const" || peek::<3>(tokens)[2] == ":");
                if is_item {
                    self.module(at).defined.insert(name.to_owned());
                }
                1 + usize::from(is_item)
            }
            // A range, and then a field, a method, a lifetime or a macro's variable.
            [".", ".", ..] => 2,
            ["$", "crate", ..] => 1 + self.path(at, &tokens[1..], self.is_exported),
            ["." | "'" | "$", ..] if tokens.get(1).is_some_and(|next| next.is_word) => 2,
            _ if tokens[0].is_word => self.path(at, tokens, false),
            _ => self.code(at, inner(0)).map(|()| 1)?,
        })
    }

    fn inline(&mut self, parent: &[String], at: &[String], tokens: &[Token]) -> Result<()> {
        let parent = self.module(parent);
        let (file, owner) = (parent.file.clone(), parent.owner.clone());
        let module = self.module(at);
        (module.file, module.owner) = (file, owner);
        self.code(at, tokens)
    }

    /// Reads a path in an expression, a type or a pattern, and returns its length in tokens.
    fn path(&mut self, at: &[String], tokens: &[Token], is_for_users: bool) -> usize {
        let more = tokens[1..].chunks_exact(2).take_while(|p| p[0].text == "::" && p[1].is_word);
        let words = [&tokens[0]].into_iter().chain(more.map(|pair| &pair[1]));
        let path: Segments = words.map(|word| word.text.clone()).collect();
        let length = 2 * path.len() - 1;
        // A lone word in lower case is a variable, unless it is called.
        let is_called = matches!(peek(&tokens[length..]), ["(" | "::", _] | ["!", "(" | "[" | "{"]);
        if path.len() > 1 || is_called || path[0].starts_with(char::is_uppercase) {
            let (line, visibility) = (tokens[0].line, Visibility::Private);
            let mention = Mention { line, path, binding: None, visibility, is_for_users };
            self.module(at).mentions.push(mention);
        }
        length
    }

    /// Reads an import that starts with so many keywords, and returns its length in tokens.
    fn import(&mut self, at: &[String], tokens: &[Token], keywords: usize, v: Visibility) -> usize {
        let end = tokens.iter().position(|token| token.text == ";").unwrap_or(tokens.len());
        let is_for_users = self.is_exported && peek(&tokens[keywords..]) == ["$", "crate"];
        let mut leaves = Vec::new();
        use_tree(&[], &tokens[keywords..end], &mut leaves);
        self.module(at).mentions.extend(leaves.into_iter().map(|(line, path, name)| Mention {
            line,
            path,
            binding: Some(name),
            visibility: v,
            is_for_users,
        }));
        end
    }
}

/// Adds the line, the path and the bound name of each leaf.
fn use_tree(prefix: &[String], tokens: &[Token], leaves: &mut Vec<(usize, Segments, String)>) {
    for branch in tokens.split(|token| token.text == ",") {
        let Some(last) = branch.last() else { continue };
        let named = branch.iter().take_while(|token| token.text != "as");
        let words = named.filter(|token| token.is_word || token.text == "*");
        let mut path: Segments = prefix.iter().chain(words.map(|w| &w.text)).cloned().collect();
        if last.text == "{" {
            use_tree(&path, &last.inner, leaves);
            continue;
        }
        if path.len() > 1 {
            path.pop_if(|leaf| leaf == "self");
        }
        let Some(leaf) = path.last() else { continue };
        let name = if last.text == "self" { leaf } else { &last.text }.clone();
        leaves.push((last.line, path, name));
    }
}

/// The visibility that `tokens` start with, and what follows it.
fn visibility(tokens: &[Token]) -> (Visibility, &[Token]) {
    let is_scope =
        |group: &Token| matches!(peek(&group.inner), ["crate" | "self" | "super", ""] | ["in", _]);
    match peek(tokens) {
        ["pub", "("] if is_scope(&tokens[1]) => (Visibility::Restricted, &tokens[2..]),
        ["pub", _] => (Visibility::Public, &tokens[1..]),
        _ => (Visibility::Private, tokens),
    }
}

/// Whether the inside of an attribute is a `cfg` that holds only in tests.
fn is_for_tests(attribute: &[Token]) -> bool {
    fn needs_test(conditions: &[Token]) -> bool {
        conditions.split(|token| token.text == ",").any(|condition| match peek(condition) {
            ["all", "("] => needs_test(&condition[1].inner),
            other => other == ["test", ""],
        })
    }
    peek(attribute) == ["cfg", "("] && needs_test(&attribute[1].inner)
}

/// The length in tokens of the item, statement, field or arm that an attribute applies to.
fn item_length(tokens: &[Token]) -> usize {
    let mut rest = tokens;
    while peek(rest) == ["#", "["] {
        rest = &rest[2..];
    }
    let rest = visibility(rest).1;
    let ends: &[_] = match peek::<3>(rest) {
        ["const", _, ":"] | ["let" | "static" | "type" | "use", ..] => &[";"],
        ["async" | "const" | "enum" | "fn" | "impl" | "struct" | "trait" | "unsafe", ..] => {
            &[";", "{"]
        }
        _ => &[";", "{", ","],
    };
    let end = rest.iter().position(|token| ends.contains(&token.text.as_str()));
    end.map_or(tokens.len(), |end| tokens.len() - rest.len() + end + 1)
}
