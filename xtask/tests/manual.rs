//! No Rust snippet of the README or the manual escapes the tests.

use std::fs;
use std::path::Path;

use anyhow::Result;

/// Snippets that cannot be doctests, by their first line, and the file of the precompiled project
/// that each is. `cargo xtask test` builds and runs that project.
const FILES: [(&str, &str); 3] = [
    ("// build.rs", "build.rs"),
    ("// shaders/multiply.wgsl", "shaders/multiply.wgsl"),
    ("// src/main.rs", "manual.rs"),
];

/// Tags of Rust that rustdoc does not run. It takes `rs` for another language.
const SKIPPED: [&str; 3] = ["ignore", "no_run", "rs"];

#[test]
fn every_rust_snippet_is_a_doctest_or_a_tested_file() -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let read = |path: &str| fs::read_to_string(root.join(path));
    let mut pages = vec!["README.md".to_owned()];
    for entry in fs::read_dir(root.join("docs"))? {
        pages.push(format!("docs/{}", entry?.file_name().display()));
    }
    let (doctests, mut files) = (read("tests/src/manual.rs")?, 0);
    for page in pages.iter().filter(|page| page.ends_with(".md")) {
        assert!(doctests.contains(&format!("{page:?}")), "tests/src/manual.rs lacks {page}");
        for block in read(page)?.split("```").skip(1).step_by(2) {
            let lines: Vec<_> = block.lines().collect();
            if let Some((_, file)) = FILES.iter().find(|(first, _)| lines.get(1) == Some(first)) {
                let text = read(&format!("volten/examples/precompiled/{file}"))?;
                assert_eq!(lines[2..], text.lines().collect::<Vec<_>>(), "{page} and {file}");
                files += 1;
            } else {
                let skipped = lines[0].split(',').any(|tag| SKIPPED.contains(&tag.trim()));
                assert!(!skipped, "{page} has a snippet that does not run:\n{block}");
            }
        }
    }
    assert_eq!(files, FILES.len());
    Ok(())
}
