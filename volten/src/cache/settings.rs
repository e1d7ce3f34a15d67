//! Where the cache is and how large it may grow.
//!
//! The cache is off if either the program or the environment says so. Otherwise the environment's
//! folder takes precedence over the program's, and that over the user's cache folder.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Once;

use parking_lot::Mutex;

use super::folder::Folder;

/// volten's own unit tests leave the user's cache alone.
static INSTALLED: Mutex<DiskCache> =
    Mutex::new(if cfg!(test) { DiskCache::off() } else { DiskCache::new() });

/// The settings of the cache that keeps compiled shaders and driver pipelines between runs.
///
/// By default it takes up to 256 MiB in `volten` under the user's cache folder. The environment
/// variable `VOLTEN_CACHE` overrides the folder, and `VOLTEN_CACHE=off` switches the cache off.
///
/// ```
/// use volten::DiskCache;
///
/// DiskCache::new().folder("/var/cache/my-service/kernels").max_bytes(32 << 20).install();
/// DiskCache::off().install();
/// ```
#[derive(Clone, Debug)]
#[must_use = "the settings do nothing until they are installed"]
pub struct DiskCache {
    folder: Option<PathBuf>,
    max_bytes: u64,
}

impl DiskCache {
    /// The default settings.
    pub const fn new() -> Self {
        Self { folder: None, max_bytes: 256 << 20 }
    }

    /// No cache: nothing is read or written, whatever the environment says.
    pub const fn off() -> Self {
        Self { folder: None, max_bytes: 0 }
    }

    /// Sets the folder, which is made if it is missing.
    ///
    /// What it holds is trusted as the executable is. On Unix it is ignored, with a warning in the
    /// log, if another user owns it or can write to it. Elsewhere, choose a private one.
    pub fn folder(mut self, path: impl AsRef<Path>) -> Self {
        self.folder = std::path::absolute(path).ok();
        self
    }

    /// Sets the size past which the least recently used entries are removed. 0 means off.
    pub fn max_bytes(mut self, bytes: u64) -> Self {
        self.max_bytes = bytes;
        self
    }

    /// Makes these the settings of the whole process, from now on.
    pub fn install(self) {
        *INSTALLED.lock() = self;
    }

    /// The folder to use, if any, given the means to read an environment variable.
    fn choose(&self, variable: impl Fn(&str) -> Option<OsString>) -> Option<PathBuf> {
        let setting = variable("VOLTEN_CACHE").unwrap_or_default();
        match setting.to_string_lossy().trim().to_lowercase().as_str() {
            _ if self.max_bytes == 0 => None,
            "off" | "0" | "false" | "no" | "none" => None,
            "" | "on" | "1" | "true" | "yes" => self.folder.clone().or_else(|| {
                let absolute = |name| variable(name).map(PathBuf::from).filter(|p| p.is_absolute());
                let base = match env::consts::OS {
                    "windows" => absolute("LOCALAPPDATA")?,
                    "macos" | "ios" => absolute("HOME")?.join("Library/Caches"),
                    _ => {
                        absolute("XDG_CACHE_HOME").or(absolute("HOME").map(|p| p.join(".cache")))?
                    }
                };
                Some(base.join("volten"))
            }),
            _ => Some(setting.into()),
        }
    }
}

impl Default for DiskCache {
    fn default() -> Self {
        Self::new()
    }
}

/// The cache, if it is on and its folder is fit for use just now.
pub(super) fn folder() -> Option<Folder> {
    static WARNING: Once = Once::new();
    let settings = INSTALLED.lock().clone();
    let path = settings.choose(|name| env::var_os(name))?;
    let warn = |error: &_| {
        WARNING.call_once(|| tracing::warn!(?path, %error, "running without the disk cache"));
    };
    Folder::open(&path, settings.max_bytes).inspect_err(warn).ok()
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    fn choice(settings: &DiskCache, variables: &[(&str, &str)]) -> Option<String> {
        let variable = |name: &str| Some(variables.iter().find(|(n, _)| *n == name)?.1.into());
        settings.choose(variable).map(|path| path.display().to_string())
    }

    #[test]
    fn the_default_is_the_users_cache_folder() {
        let default = |variables| choice(&DiskCache::new(), variables);
        assert_eq!(default(&[("HOME", "/h")]).unwrap(), "/h/.cache/volten");
        assert_eq!(default(&[("HOME", "/h"), ("XDG_CACHE_HOME", "/x")]).unwrap(), "/x/volten");
        assert_eq!(default(&[("HOME", "/h"), ("XDG_CACHE_HOME", "")]).unwrap(), "/h/.cache/volten");
        assert_eq!(default(&[]), None);
    }

    #[test]
    fn off_wins_and_then_the_environment() {
        let mine = DiskCache::new().folder("/mine");
        assert_eq!(choice(&mine, &[("HOME", "/h"), ("VOLTEN_CACHE", "")]).unwrap(), "/mine");
        assert_eq!(choice(&mine, &[("VOLTEN_CACHE", "/Theirs")]).unwrap(), "/Theirs");
        assert_eq!(choice(&mine, &[("VOLTEN_CACHE", "OFF")]), None);
        assert_eq!(choice(&mine, &[("VOLTEN_CACHE", "0")]), None);
        assert_eq!(choice(&DiskCache::off(), &[("VOLTEN_CACHE", "/theirs")]), None);
    }
}
