//! Finding the Vulkan loader.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::{Error, Result};

/// The loader, which stays in the process once it is there.
pub(crate) fn entry() -> Result<&'static ash::Entry> {
    static ENTRY: OnceLock<ash::Entry> = OnceLock::new();
    if let Some(entry) = ENTRY.get() {
        return Ok(entry);
    }
    let sdk = env::var_os("VULKAN_SDK").map(PathBuf::from);
    let entry = load_first(&places(env::consts::OS, sdk.as_deref()))?;
    Ok(ENTRY.get_or_init(|| entry))
}

/// Where the loader may be on the system `os`, best first. The system searches for a bare name.
fn places(os: &str, sdk: Option<&Path>) -> Vec<PathBuf> {
    match os {
        "windows" => vec!["vulkan-1.dll".into()],
        "android" | "fuchsia" => vec!["libvulkan.so".into()],
        "macos" | "ios" => {
            // The system searches none of these: the SDK's, Homebrew's two, and MacPorts'.
            let prefixes = ["/usr/local", "/opt/homebrew", "/opt/local"].map(Path::new);
            let prefixes = sdk.filter(|sdk| sdk.is_absolute()).into_iter().chain(prefixes);
            let folders: Vec<_> =
                [PathBuf::new()].into_iter().chain(prefixes.map(|it| it.join("lib"))).collect();
            // MoltenVK also works with no loader, though then with no layers.
            let names = ["libvulkan.1.dylib", "libMoltenVK.dylib"];
            let found = names.iter().flat_map(|name| folders.iter().map(move |it| it.join(name)));
            ["libvulkan.dylib".into()].into_iter().chain(found).collect()
        }
        _ => vec!["libvulkan.so.1".into()],
    }
}

fn load_first(places: &[PathBuf]) -> Result<ash::Entry> {
    let mut failures = Vec::new();
    for place in places {
        // SAFETY: the system's Vulkan loader is trusted, and stays loaded while the entry lives.
        match unsafe { ash::Entry::load_from(place) } {
            Ok(entry) => return Ok(entry),
            Err(_) if place.is_absolute() && !place.exists() => {
                failures.push(format!("{}: no such file", place.display()));
            }
            Err(error) => failures.push(format!("{}: {error}", place.display())),
        }
    }
    Err(Error::NoLoader { reason: format!("tried {}", failures.join("; ")) })
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn the_error_lists_the_usual_places_on_macos() {
        let error = load_first(&places("macos", Some(Path::new("/sdk/macOS")))).err().unwrap();
        for folder in ["/sdk/macOS", "/usr/local", "/opt/homebrew"] {
            let place = format!("{folder}/lib/libvulkan.1.dylib");
            assert!(error.to_string().contains(&place), "{error}");
        }
    }

    #[test]
    fn a_later_place_is_tried_when_earlier_ones_fail() {
        assert!(load_first(&[places("macos", None), places("linux", None)].concat()).is_ok());
    }
}
