//! Turns a page of the manual into documentation for rustdoc, whose links differ from a checkout's.

use std::path::Path;
use std::{env, fs};

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, Ident, Result};

/// The text of the page whose module is `name`, as an expression.
pub(crate) fn page(name: TokenStream) -> Result<TokenStream> {
    let name: Ident = syn::parse2(name)?;
    let variable = |key| env::var(key).map_err(|error| Error::new(name.span(), error));
    let file = format!("docs/{}.md", name.to_string().replace('_', "-"));
    let path = Path::new(&variable("CARGO_MANIFEST_DIR")?).join(&file);
    let text = fs::read_to_string(path)
        .map_err(|error| Error::new(name.span(), format!("{file}: {error}")))?;
    let text = relink(&text, &variable("CARGO_PKG_VERSION")?);
    Ok(quote!(#text))
}

/// Points links at pages to their modules, and those at examples to the published source. Other files are not
/// published, so only the text of such a link stays.
fn relink(page: &str, version: &str) -> String {
    let (mut done, mut is_code) = (String::new(), false);
    for mut line in page.split_inclusive('\n').filter(|it| !it.starts_with("![")) {
        is_code ^= line.starts_with("```");
        while let Some((before, text, target, after)) = first_link(line).filter(|_| !is_code) {
            let (file, anchor) = target.split_at(target.find('#').unwrap_or(target.len()));
            let target = if file.is_empty() || file.contains("://") {
                Some(target.to_owned())
            } else if let Some(source) = file.strip_prefix("../volten/") {
                let is_project = ["mpi", "precompiled"].iter().any(|it| source.contains(it));
                (!is_project)
                    .then(|| format!("https://docs.rs/crate/volten/{version}/source/{source}"))
            } else {
                let name = file.strip_suffix(".md").filter(|it| !it.contains('/'));
                name.map(|it| format!("crate::guide::{}{anchor}", it.replace('-', "_")))
            };
            done += before;
            done += &target.map_or_else(|| text.to_owned(), |it| format!("[{text}]({it})"));
            line = after;
        }
        done += line;
    }
    done
}

/// What comes before a line's first link, that link's text and target, and the rest.
fn first_link(line: &str) -> Option<(&str, &str, &str, &str)> {
    let is_outside_code =
        |&(at, _): &(usize, &str)| line[..at].matches('`').count().is_multiple_of(2);
    let (middle, _) = line.match_indices("](").find(is_outside_code)?;
    let (start, _) = line[..middle].rmatch_indices('[').find(is_outside_code)?;
    let (target, after) = line[middle + 2..].split_once(')')?;
    Some((&line[..start], &line[start + 1..middle], target, after))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_link_is_rewritten_and_code_is_not() {
        for (page, expected) in [
            ("[a](coming-from.md#cuda), [b](#c)", "[a](crate::guide::coming_from#cuda), [b](#c)"),
            ("[`#[x]`](rust.md) `f[0](1)`", "[`#[x]`](crate::guide::rust) `f[0](1)`"),
            (
                "[a](../volten/examples/heat.rs)",
                "[a](https://docs.rs/crate/volten/1.2.3/source/examples/heat.rs)",
            ),
            ("[a](../xtask/src/layers.rs) [b](../volten/examples/mpi).", "a b."),
            (
                "![a](a.png)\n```rust\nf[0](1)\n```\n[a](fft.md)",
                "```rust\nf[0](1)\n```\n[a](crate::guide::fft)",
            ),
        ] {
            assert_eq!(relink(page, "1.2.3"), expected);
        }
    }
}
