//! The disk cache saves work and never changes a result. All of this runs in child processes.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use volten::{DiskCache, Kernel, Shader};
use volten_tests::gpu;

use super::Shared;
use crate::shaders::Language::{self, Wgsl};
use crate::shaders::stored;

/// Each entry with its inode, which changes whenever it is stored again.
fn entries(folder: &Path) -> BTreeMap<PathBuf, u64> {
    let files = fs::read_dir(folder).into_iter().flatten().map(Result::unwrap);
    let files = files.filter(|file| file.path().extension().is_some_and(|e| e == "volten-entry"));
    files.map(|file| (file.path(), file.metadata().unwrap().ino())).collect()
}

fn constant(language: Language, value: i32) -> Shader {
    language.shader(&language.storing("", &value.to_string()))
}

/// Complete shaders and built kernels, in both languages.
fn compile_four() -> Vec<u8> {
    let builder = Kernel::builder().each::<f32>("x").returns::<f32>();
    let built = [builder.wgsl("return x + 1.0;"), builder.glsl("return x + 1.0;")];
    let complete = Language::BOTH.map(|language| constant(language, 5).compile());
    built.into_iter().chain(complete).flat_map(|kernel| kernel.unwrap().to_bytes()).collect()
}

fn chmod(path: &Path, mode: u32) {
    fs::set_permissions(path, PermissionsExt::from_mode(mode)).unwrap();
}

#[test]
fn a_second_process_compiles_nothing() {
    let shared = Shared::new();
    let (cache, cold) = (shared.path.join("a/b"), shared.path.join("cold"));
    shared.process(&cache, || fs::write(&cold, compile_four()).unwrap());
    shared.process(&cache, || {
        let before = entries(&cache);
        assert_eq!((before.len(), cache.metadata().unwrap().mode() & 0o777), (4, 0o700));
        assert!(compile_four() == fs::read(&cold).unwrap());
        assert_eq!(entries(&cache), before);
    });
}

#[test]
fn a_damaged_cache_is_compiled_again_and_mended() {
    let shared = Shared::new();
    let cache = shared.path.join("cache");
    shared.process(&cache, || {
        let right = compile_four();
        let damages: [fn(&mut Vec<u8>); 4] =
            [Vec::clear, |b| b.truncate(b.len() - 4), |b| b[300] ^= 4, |b| b.fill(0)];
        for damage in damages {
            let read = || entries(&cache).into_keys().map(|path| (fs::read(&path).unwrap(), path));
            let whole: Vec<_> = read().collect();
            for (mut bytes, path) in whole.clone() {
                damage(&mut bytes);
                fs::write(path, bytes).unwrap();
            }
            assert!(compile_four() == right);
            assert!(read().eq(whole));
        }
    });
}

#[test]
fn an_edited_or_shadowed_include_is_compiled_again() {
    let shared = Shared::new();
    let dir = &shared.path;
    let write = |name: &str, text: &str| fs::write(dir.join(name), text).unwrap();
    let check = |right| {
        let gpu = gpu();
        for language in Language::BOTH {
            let shader = Shader::from_file(dir.join(language.file())).include_dir(dir.join("lib"));
            assert_eq!(stored(&gpu, &shader), right);
        }
    };
    shared.process(dir.join("cache"), || {
        fs::create_dir(dir.join("lib")).unwrap();
        for language in Language::BOTH {
            write(language.file(), &language.storing("#include \"outer\"", "N"));
        }
        write("outer", "#include \"inner\"");
        write("lib/inner", "#define N 1");
        check(1);
    });
    shared.process(dir.join("cache"), || {
        // Neither the size nor the time gives the edit away.
        let time = dir.join("lib/inner").metadata().unwrap().modified().unwrap();
        write("lib/inner", "#define N 2");
        fs::File::open(dir.join("lib/inner")).unwrap().set_modified(time).unwrap();
        check(2);
        write("inner", "#define N 3");
        check(3);
    });
}

#[test]
fn every_option_takes_effect_on_a_warm_cache() {
    let shared = Shared::new();
    shared.process(shared.path.join("cache"), || {
        let gpu = gpu();
        for language in Language::BOTH {
            let (head, other) = language.pick(
                ("override c = 0;", "@compute @workgroup_size(1) fn other()"),
                ("layout(constant_id = 0) const int c = 0;", "void other()"),
            );
            let source = language.storing(&format!("#include <i>\n{head}"), "D + I + c");
            let source = format!("{source}{other} {{ result[0] = -1; }}");
            let base = || language.shader(&source).define("D", 0).include("i", "#define I 0");
            assert_eq!(stored(&gpu, &base()), 0);
            assert_eq!(stored(&gpu, &base().define("D", 1)), 1);
            assert_eq!(stored(&gpu, &base().include("i", "#define I 2")), 2);
            assert_eq!(stored(&gpu, &base().constant("c", 3)), 3);
            assert_eq!(stored(&gpu, &base().entry_point("other")), -1);
            assert_eq!(base().name("mine").compile().unwrap().name(), "mine");
        }
    });
}

#[test]
fn the_folder_comes_from_the_environment_the_program_or_the_default() {
    let shared = Shared::new();
    let default = if cfg!(target_os = "macos") { "Library/Caches/volten" } else { "volten" };
    let folders = [default, "program", "variable"].map(|name| shared.path.join(name));
    let store = |value| {
        constant(Wgsl, value).compile().unwrap();
        folders.each_ref().map(|folder| entries(folder).len())
    };
    shared.process("off", || {
        DiskCache::new().folder(&folders[1]).install();
        store(0);
        assert_eq!(fs::read_dir(&shared.path).unwrap().count(), 0);
    });
    shared.process("", || {
        assert_eq!(store(1), [1, 0, 0]);
        DiskCache::new().folder(&folders[1]).install();
        assert_eq!(store(2), [1, 1, 0]);
    });
    shared.process(&folders[2], || {
        DiskCache::new().folder(&folders[1]).install();
        assert_eq!(store(3), [1, 1, 1]);
        DiskCache::off().install();
        assert_eq!(store(4), [1, 1, 1]);
    });
}

#[test]
fn a_folder_that_cannot_be_used_does_no_harm() {
    let shared = Shared::new();
    shared.process("", || {
        let [open, fixed, file] = ["open", "fixed", "file"].map(|name| shared.path.join(name));
        for (folder, mode) in [(&open, 0o777), (&fixed, 0o500)] {
            fs::create_dir(folder).unwrap();
            chmod(folder, mode);
        }
        fs::write(&file, "mine").unwrap();
        for folder in [&open, &fixed, &file, &file.join("under")] {
            DiskCache::new().folder(folder).install();
            assert_eq!(stored(&gpu(), &constant(Wgsl, 6)), 6);
        }
        assert_eq!(fs::read_dir(open).unwrap().count(), 0);
        assert_eq!(fs::read(file).unwrap(), b"mine");
    });
}

#[test]
fn processes_that_share_a_small_cache_get_the_right_kernels() {
    let shared = Shared::new();
    let cache = shared.path.join("cache");
    let compile = |n| constant(Wgsl, n % 24).compile().unwrap().to_bytes();
    let work = || {
        shared.process(&cache, || {
            DiskCache::off().install();
            let right: Vec<_> = (0..24).map(compile).collect();
            DiskCache::new().max_bytes(16 * 4096).install();
            assert!((0..96).map(compile).eq(right.into_iter().cycle().take(96)));
        });
    };
    // `in_child` knows the test by the name of its thread.
    let name = std::thread::current().name().unwrap().to_owned();
    std::thread::scope(|scope| {
        let copies = if shared.owner.is_some() { 3 } else { 1 };
        for _ in 0..copies {
            std::thread::Builder::new().name(name.clone()).spawn_scoped(scope, work).unwrap();
        }
    });
    // Each process may have an entry that the last listing missed.
    assert!((1..=16 + 3).contains(&entries(&cache).len()), "{:?}", entries(&cache));
}

#[test]
fn a_call_works_though_the_drivers_pipeline_cache_fails() {
    let shared = Shared::new();
    shared.process(shared.path.join("cache"), || {
        let (gpu, mut survived) = (gpu(), 0);
        for calls in 0.. {
            let kernel = constant(Wgsl, calls as i32).compile().unwrap();
            gpu.faults().fail_after(calls, volten_sys::Fault::OutOfHostMemory);
            let compiled = gpu.compile(&kernel);
            if gpu.faults().cancel() {
                break;
            }
            survived += u32::from(compiled.is_ok());
        }
        assert_eq!(survived, 2, "one call makes that cache, and one reads it");
    });
}
