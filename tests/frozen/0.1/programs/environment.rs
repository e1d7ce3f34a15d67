//! The `VOLTEN_*` variables, and the disk cache that one of them sets.

use std::env;
use std::path::{Path, PathBuf};

use volten::{DiskCache, Error, Feature, Gpu, Kernel, Vendor, args};

use crate::support::{Outcome, add, gpu, in_child, path};

#[test]
fn volten_device_must_match_a_device() -> Outcome {
    in_child("none", &[("VOLTEN_DEVICE", &"no such device")], || {
        assert!(matches!(Gpu::new(), Err(Error::NoDevice { .. })));
        Ok(())
    })
}

#[test]
fn volten_device_is_an_index_or_a_name() -> Outcome {
    let device = gpu()?.device().clone();
    for (label, value) in
        [("index", device.index.to_string()), ("name", device.name.to_uppercase())]
    {
        in_child(label, &[("VOLTEN_DEVICE", &value), ("EXPECTED", &device.name)], || {
            assert_eq!(device.name, env::var("EXPECTED")?);
            Ok(())
        })?;
    }
    Ok(())
}

#[test]
fn volten_validation_asks_for_the_layer() -> Outcome {
    let no_layers = path("spirv");
    for (value, is_on) in [("1", true), ("true", true), ("0", false), ("off", false)] {
        in_child(value, &[("VOLTEN_VALIDATION", &value), ("VK_LAYER_PATH", &no_layers)], || {
            match Gpu::new() {
                Err(Error::NotInstalled { .. }) => assert!(is_on),
                opened => assert!(opened.is_ok() && !is_on),
            }
            Gpu::builder().validation(false).build()?;
            Ok(())
        })?;
    }
    Ok(())
}

#[test]
fn volten_checked_switches_checked_mode() -> Outcome {
    for (value, is_on) in [("1", true), ("0", false)] {
        in_child(value, &[("VOLTEN_CHECKED", &value)], || {
            let (gpu, past) = (gpu()?, Kernel::builder().output::<u32>("x").wgsl("x[1] = 1u;")?);
            gpu.run(&past, args! { x: &mut gpu.zeros::<u32>(1)? })?;
            assert_eq!(matches!(gpu.wait(), Err(Error::OutOfRange(_))), is_on);
            Ok(())
        })?;
    }
    Ok(())
}

#[test]
fn volten_fallbacks_is_all_or_a_list() -> Outcome {
    for value in ["all", "staging,descriptor-pools, storage-guards,portable-algorithms"] {
        in_child(value, &[("VOLTEN_FALLBACKS", &value)], || {
            let gpu = gpu()?;
            assert_eq!(gpu.upload(&[7u32; 1 << 16])?.read()?, [7; 1 << 16]);
            assert!(gpu.stats().bytes_staging > 0);
            assert!(!gpu.device().has(Feature::PushDescriptors));
            assert!(!gpu.device().has(Feature::RobustAccess2));
            assert_eq!(gpu.device().vendor, Vendor::Other);
            Ok(())
        })?;
    }
    Ok(())
}

#[test]
fn a_value_with_no_meaning_is_an_error() -> Outcome {
    for name in ["VOLTEN_VALIDATION", "VOLTEN_CHECKED", "VOLTEN_FALLBACKS"] {
        in_child(name, &[(name, &"perhaps")], || {
            let Err(Error::Environment { variable, value, .. }) = Gpu::new() else { panic!() };
            assert_eq!((variable, &*value), (name, "perhaps"));
            Ok(())
        })?;
    }
    Ok(())
}

/// Which of the environment's folder and the program's hold something after a compilation.
fn caches(
    variable: Option<&str>,
    settings: fn(&Path) -> DiskCache,
    expected: [bool; 2],
) -> Outcome {
    let root = tempfile::tempdir()?;
    let value = variable.map_or_else(|| root.path().join("environment"), Into::into);
    in_child("cache", &[("VOLTEN_CACHE", &value), ("ROOT", &root.path())], || {
        // The child uses its parent's folder, and ends without dropping its own.
        std::fs::remove_dir(root.path())?;
        let root = PathBuf::from(env::var("ROOT")?);
        settings(&root.join("program")).install();
        add()?;
        let is_used = |name| root.join(name).read_dir().is_ok_and(|files| files.count() > 0);
        assert_eq!(["environment", "program"].map(is_used), expected);
        Ok(())
    })
}

#[test]
fn the_program_chooses_the_cache_folder() -> Outcome {
    caches(Some(""), |folder| DiskCache::default().folder(folder).max_bytes(1 << 20), [false, true])
}

#[test]
fn volten_cache_comes_before_the_programs_folder() -> Outcome {
    caches(None, |folder| DiskCache::new().folder(folder), [true, false])
}

#[test]
fn volten_cache_switches_the_cache_off() -> Outcome {
    caches(Some("off"), |folder| DiskCache::new().folder(folder), [false, false])
}

#[test]
fn the_program_switches_the_cache_off() -> Outcome {
    caches(None, |_| DiskCache::off(), [false, false])
}
