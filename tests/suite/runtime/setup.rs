//! Finding and choosing a device.

use volten::{Error, Fallback, Feature, Gpu};
use volten_tests::{gpu, gpu_with, in_child};

#[track_caller]
fn says_what_to_install(builder: volten::GpuBuilder, package: &str) {
    let error = builder.build().unwrap_err();
    assert!(
        matches!(error, Error::NotInstalled { .. }) && error.to_string().contains(package),
        "{error}"
    );
}

#[cfg(target_os = "linux")]
#[test]
fn without_a_loader_the_error_says_what_to_install() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("libvulkan.so.1"), "not a library").unwrap();
    in_child(&[("LD_LIBRARY_PATH", folder.path().to_str().unwrap())], || {
        says_what_to_install(Gpu::builder(), "libvulkan1");
    });
}

#[test]
fn without_a_driver_or_the_layer_the_error_says_what_to_install() {
    in_child(
        &[("VK_DRIVER_FILES", "/no/such.json"), ("VK_ICD_FILENAMES", "/no/such.json")],
        || {
            says_what_to_install(Gpu::builder(), "mesa-vulkan-drivers");
            assert!(matches!(Gpu::devices(), Err(Error::NotInstalled { .. })));
        },
    );
    in_child(&[("VK_LAYER_PATH", "/no/such"), ("VOLTEN_VALIDATION", "1")], || {
        says_what_to_install(Gpu::builder(), "vulkan-validationlayers");
    });
}

#[test]
fn a_device_is_chosen_by_index_name_or_kind() {
    let devices = Gpu::devices().unwrap();
    let last = devices.last().unwrap();
    assert_eq!(gpu_with(|builder| builder.device(last)).device().name, last.name);
    assert_eq!(gpu_with(|builder| builder.device(last.kind)).device().kind, last.kind);
    in_child(&[("VOLTEN_DEVICE", &last.name[1..6].to_uppercase())], || {
        assert_eq!(gpu().device().name, last.name)
    });
    in_child(&[("VOLTEN_DEVICE", &last.index.to_string())], || {
        assert_eq!(gpu().device().index, last.index)
    });

    for builder in [Gpu::builder().device(devices.len()), Gpu::builder().device("no such card")] {
        let error = builder.build().unwrap_err();
        assert!(
            matches!(error, Error::NoDevice { .. }) && error.to_string().contains(&last.name),
            "{error}"
        );
    }
}

#[test]
fn a_meaningless_variable_is_an_error() {
    for (name, value) in [("VOLTEN_VALIDATION", "maybe"), ("VOLTEN_FALLBACKS", "staging,typo")] {
        in_child(&[(name, value)], || {
            assert!(
                matches!(Gpu::new(), Err(Error::Environment { variable, .. }) if variable == name)
            );
        });
    }
}

#[test]
fn forced_fallbacks_switch_their_features_off() {
    let lacks_both = |gpu: &Gpu| {
        !gpu.device().has(Feature::PushDescriptors) && !gpu.device().has(Feature::RobustAccess2)
    };
    assert!(lacks_both(&gpu_with(|builder| builder
        .fallback(Fallback::DescriptorPools)
        .fallback(Fallback::StorageGuards))));
    in_child(&[("VOLTEN_FALLBACKS", "all")], || {
        let gpu = gpu();
        assert!(lacks_both(&gpu));
        let _buffer = gpu.upload(&[1u32]).unwrap();
        assert!(gpu.stats().bytes_staging > 0);
    });
}
