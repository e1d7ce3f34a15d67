//! Tells one compiler from another, for the disk cache. Neither states its version.

use std::any::TypeId;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::Syntax;

/// The code around the compilers, which can change in a git dependency with no new version.
const FRONT_END: u64 = fnv(&[
    include_bytes!("glsl/bindings.rs"),
    include_bytes!("glsl/mod.rs"),
    include_bytes!("glsl/strings.rs"),
    include_bytes!("include.rs"),
    include_bytes!("sources.rs"),
    include_bytes!("text.rs"),
    include_bytes!("wgsl/lend.rs"),
    include_bytes!("wgsl/log.rs"),
    include_bytes!("wgsl/mod.rs"),
    include_bytes!("wgsl/preprocess.rs"),
    include_bytes!("wgsl/unused.rs"),
]);

/// Bytes that change when the compiler of `syntax` does. `None` if it is absent or unknown.
pub(super) fn of(syntax: Syntax) -> Option<[u8; 8]> {
    // A type's id depends on the version of its crate.
    let (binding, library): (TypeId, u64) = match syntax {
        #[cfg(feature = "wgsl")]
        Syntax::Wgsl => Some((TypeId::of::<naga::Module>(), 0)),
        #[cfg(feature = "glsl")]
        Syntax::Glsl => shaderc_library().map(|stamp| (TypeId::of::<shaderc::Compiler>(), stamp)),
        #[cfg(not(all(feature = "wgsl", feature = "glsl")))]
        _ => None,
    }?;
    Some(hash((FRONT_END, binding, library)).to_le_bytes())
}

/// The size and age of the files that may hold shaderc: the executable, and on Linux the shared
/// libraries of that name.
#[cfg(feature = "glsl")]
fn shaderc_library() -> Option<u64> {
    use std::path::PathBuf;
    static STAMP: std::sync::OnceLock<Option<u64>> = std::sync::OnceLock::new();
    *STAMP.get_or_init(|| {
        let maps = std::fs::read_to_string("/proc/self/maps").unwrap_or_default();
        let mapped = maps.lines().filter_map(|line| line.get(line.find('/')?..));
        let shared =
            mapped.filter(|path| path.contains("libshaderc") || path.contains("libglslang"));
        let mut paths: Vec<_> = shared.map(PathBuf::from).collect();
        paths.push(std::env::current_exe().ok()?);
        paths.sort();
        let stamps = paths.iter().map(|path| {
            let file = path.metadata().ok()?;
            Some((file.len(), file.modified().ok()?))
        });
        Some(hash((stamps.collect::<Option<Vec<_>>>()?, shaderc::get_spirv_version())))
    })
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// A hash that a constant can take, so that the text stays out of the executable.
const fn fnv(mut files: &[&[u8]]) -> u64 {
    let mut hash = 0xcbf2_9ce4_8422_2325_u64;
    while let [file, later @ ..] = files {
        let mut bytes = *file;
        while let [byte, rest @ ..] = bytes {
            hash = (hash ^ *byte as u64).wrapping_mul(0x0100_0000_01b3);
            bytes = rest;
        }
        files = later;
    }
    hash
}
