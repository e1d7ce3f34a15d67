//! Saved kernels and the disk cache.

#[cfg(unix)]
mod cache;
mod damage;
mod saved;

use std::path::{Path, PathBuf};

use tempfile::TempDir;
use volten_tests::in_child;

/// A folder that a test shares with its child processes.
struct Shared {
    path: PathBuf,
    /// `None` in a child.
    #[cfg_attr(not(unix), expect(dead_code, reason = "it is kept to remove the folder"))]
    owner: Option<TempDir>,
}

impl Shared {
    const VARIABLE: &str = "VOLTEN_TEST_FOLDER";

    fn new() -> Self {
        match std::env::var_os(Self::VARIABLE) {
            Some(path) => Self { path: path.into(), owner: None },
            None => {
                let dir = TempDir::new().unwrap();
                Self { path: dir.path().to_owned(), owner: Some(dir) }
            }
        }
    }

    /// Runs `body` in a new process, whose home is the folder and whose `VOLTEN_CACHE` is `cache`.
    fn process(&self, cache: impl AsRef<Path>, body: impl FnOnce()) {
        let (path, cache) = (self.path.to_str().unwrap(), cache.as_ref().to_str().unwrap());
        let home = [("HOME", path), ("XDG_CACHE_HOME", path), ("VOLTEN_CACHE", cache)];
        in_child(&[&home[..], &[(Self::VARIABLE, path)]].concat(), body);
    }
}
