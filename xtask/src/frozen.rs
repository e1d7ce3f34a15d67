//! Checks that the frozen programs are as they were when their release was made.
//!
//! Beside each release's folder `NAME` lies `NAME.sha256`, which lists its files as `sha256sum` does.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::releases::RELEASES;
use crate::workspace::Workspace;

/// Matches the package of each release's programs.
pub(crate) const PACKAGES: &str = "volten-frozen-*";

pub(crate) fn check(workspace: &Workspace) -> Result<()> {
    for release in RELEASES {
        // Only a member of the workspace is tested.
        workspace.features(&PACKAGES.replace('*', &release.name.replace('.', "-")))?;
        let differences = differences(&workspace.root.join("tests/frozen"), release.name)?;
        let remedy = match release.commit {
            Some(_) => "stands for users' programs, so restore it and change volten",
            None => "is not released yet, so restore it or renew its digests",
        };
        ensure!(
            differences.is_empty(),
            "tests/frozen/{} {remedy}:\n  {}",
            release.name,
            differences.join("\n  ")
        );
    }
    Ok(())
}

/// How the folder `name` in `parent` differs from its list.
fn differences(parent: &Path, name: &str) -> Result<Vec<String>> {
    let (folder, list) = (parent.join(name), parent.join(format!("{name}.sha256")));
    let list = fs::read_to_string(&list).with_context(|| format!("reading {}", list.display()))?;
    let entries = list.lines().filter_map(|line| line.split_once("  "));
    let listed: BTreeMap<_, _> = entries.map(|(digest, file)| (Path::new(file), digest)).collect();

    let mut found = BTreeMap::new();
    for entry in WalkDir::new(&folder) {
        let path = entry?.into_path();
        if !path.is_dir() {
            let digest = format!("{:x}", Sha256::digest(fs::read(&path)?));
            found.insert(path.strip_prefix(&folder)?.to_owned(), digest);
        }
    }

    let files: BTreeSet<_> = found.keys().map(Path::new).chain(listed.keys().copied()).collect();
    let difference = |file: &Path| {
        let what = match (listed.get(file), found.get(file)) {
            (None, _) => "added",
            (_, None) => "removed",
            (Some(listed), Some(found)) if listed != found => "changed",
            _ => return None,
        };
        Some(format!("{} was {what}", file.display()))
    };
    Ok(files.into_iter().filter_map(difference).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_is_changed_added_or_removed_is_named() -> Result<()> {
        const ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
        let parent = tempfile::tempdir()?;
        let path = |name: &str| parent.path().join(name);
        fs::create_dir_all(path("1.0/deep"))?;
        fs::write(path("1.0.sha256"), format!("{ABC}  a\n{ABC}  b\n{ABC}  deep/c\n"))?;
        for file in ["1.0/a", "1.0/b", "1.0/deep/c"] {
            fs::write(path(file), "abc")?;
        }
        assert_eq!(differences(parent.path(), "1.0")?, [""; 0]);

        fs::write(path("1.0/a"), "abc\n")?;
        fs::rename(path("1.0/b"), path("1.0/.b"))?;
        let expected = [".b was added", "a was changed", "b was removed"];
        assert_eq!(differences(parent.path(), "1.0")?, expected);

        fs::remove_file(path("1.0.sha256"))?;
        assert!(differences(parent.path(), "1.0").is_err());
        Ok(())
    }
}
