//! Choosing imitations, and choosing among devices that do not all suit.

use std::fmt::Debug;
use std::sync::{Arc, Mutex};

use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Level, Metadata, Subscriber};
use volten::{DeviceKind, Error, Gpu};
use volten_sys::Imitation;
use volten_tests::{gpu, gpu_with, in_child};

#[test]
fn the_variable_lists_imitations() {
    in_child(&[("VOLTEN_IMITATE", "minimum-limits, wrong-subgroup-size")], || {
        let (gpu, real) = (gpu(), gpu_with(|builder| builder.imitate(&[])).device().limits);
        for device in [gpu.device(), &Gpu::devices().unwrap()[gpu.device().index]] {
            assert_eq!(device.limits.max_workgroup_threads, 128);
            assert_eq!(device.limits.subgroup_size, 2 * real.subgroup_size);
        }
    });
    in_child(&[("VOLTEN_IMITATE", "small-heap,typo")], || {
        assert!(matches!(Gpu::new(), Err(Error::Environment { variable: "VOLTEN_IMITATE", .. })));
    });
}

struct Warnings(Arc<Mutex<Vec<String>>>);

impl Subscriber for Warnings {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        *metadata.level() == Level::WARN
    }

    fn event(&self, event: &Event<'_>) {
        let mut list = self.0.lock().unwrap();
        event.record(&mut |_: &Field, value: &dyn Debug| list.push(format!("{value:?}")));
    }

    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

#[test]
fn a_card_that_is_passed_over_is_named_with_the_reason() {
    // A subscriber is for a whole process.
    in_child(&[], || {
        let warnings = Arc::default();
        tracing::subscriber::set_global_default(Warnings(Arc::clone(&warnings))).unwrap();
        let gpu = gpu_with(|builder| builder.imitate(&[Imitation::OldCard]));
        assert_ne!(gpu.device().name, "Old Card");
        let warnings = warnings.lock().unwrap().clone();
        let explains = |warning: &String| {
            warning.contains("Vulkan 1.1") && warning.contains("Old Card lacks Vulkan 1.2")
        };
        // Beside another card it is no loss.
        let is_missed = gpu.device().kind != DeviceKind::Discrete;
        assert_eq!(warnings.iter().any(explains), is_missed, "{warnings:?}");
    });
    let error = Gpu::builder().imitate(&[Imitation::OldCard]).device("old card").build();
    assert!(error.unwrap_err().to_string().contains("Old Card lacks Vulkan 1.2"));
}
