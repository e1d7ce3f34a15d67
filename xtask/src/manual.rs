//! The step of `lint` that checks the manual: each link leads somewhere, and each page is published and tested.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::workspace::Workspace;

pub(crate) fn check(workspace: &Workspace) -> Result<()> {
    let root = &workspace.root;
    let read = |file: &str| fs::read_to_string(root.join(file));
    let (guide, tested) = (read("volten/src/guide.rs")?, read("tests/src/manual.rs")?);
    let (mut pages, mut errors) =
        (vec!["README.md".to_owned(), "CONTRIBUTING.md".into()], Vec::new());
    for entry in fs::read_dir(root.join("docs"))? {
        let file = entry?.file_name().to_string_lossy().into_owned();
        let Some(name) = file.strip_suffix(".md") else { continue };
        if !guide.split_whitespace().any(|it| it == name.replace('-', "_"))
            || !tested.contains(&format!("docs/{file}"))
        {
            errors.push(format!("volten/src/guide.rs or tests/src/manual.rs lacks {file}"));
        }
        pages.push(format!("docs/{file}"));
    }
    for page in pages {
        let text = read(&page)?;
        let broken = targets(&text).filter(|target| !exists(&root.join(&page), target));
        errors.extend(broken.map(|target| format!("{page}: `{target}` leads nowhere")));
    }
    ensure!(errors.is_empty(), "in the manual:\n  {}", errors.join("\n  "));
    Ok(())
}

/// The lines that are not in a block of code.
fn prose(text: &str) -> impl Iterator<Item = &str> {
    text.split("```").step_by(2).flat_map(str::lines)
}

fn targets(text: &str) -> impl Iterator<Item = &str> {
    let parts = prose(text).flat_map(|line| line.split('`').step_by(2));
    parts.flat_map(|it| it.split("](").skip(1)).filter_map(|it| Some(it.split_once(')')?.0))
}

fn exists(page: &Path, target: &str) -> bool {
    let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
    let path = if file.is_empty() { page.to_owned() } else { page.with_file_name(file) };
    let has_heading = |text: String| prose(&text).filter_map(anchor_of).any(|it| it == anchor);
    file.contains("://")
        || if anchor.is_empty() {
            path.exists()
        } else {
            fs::read_to_string(path).is_ok_and(has_heading)
        }
}

fn anchor_of(line: &str) -> Option<String> {
    let title =
        line.strip_prefix('#')?.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    Some(title.chars().filter(|&it| it.is_alphanumeric() || "-_".contains(it)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_needs_its_file_and_its_heading() {
        let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/plans.md");
        let text = "[a](#long-loops) [`b`](#short-loops) `f[0](1)` [c](fft.md) [d](none.md)\n```\nf[0](1)\n```";
        let broken: Vec<_> = targets(text).filter(|it| !exists(&page, it)).collect();
        assert_eq!(broken, ["#short-loops", "none.md"]);
    }
}
