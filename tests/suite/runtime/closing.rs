//! A `Gpu` that ends with work pending.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use volten::{Completion, DeviceKind, Kernel, Result, args};
use volten_tests::{Messages, gpu, in_child};

#[test]
fn the_process_outlives_the_work_on_a_software_device() {
    static PENDING: OnceLock<Completion> = OnceLock::new();
    unsafe extern "C" {
        safe fn atexit(handler: extern "C" fn()) -> i32;
    }
    extern "C" fn check() {
        assert!(PENDING.get().is_none_or(|work| work.is_ready().unwrap()));
    }

    in_child(&[], || {
        let gpu = Box::leak(Box::new(gpu()));
        // Handlers run in reverse, so this one follows volten's and precedes the validation layer's.
        atexit(check);
        let slow = Kernel::builder().returns::<f32>().wgsl(
            "var y = f32(gid.x); for (var i = 0u; i < 9000u; i++) { y = sin(y) + 1.0; } return y;",
        );
        gpu.call::<f32>(&slow.unwrap(), args! {}.threads(10_000)).unwrap();
        let work = gpu.wait_later().unwrap();
        if gpu.device().kind == DeviceKind::Software {
            PENDING.set(work).unwrap();
        }
    });
}

#[test]
fn the_last_drop_leaks_the_device_only_after_a_timeout() -> Result<()> {
    let messages = Messages::default();
    for (is_stalled, timeout) in [(false, 600_000), (true, 20)] {
        // The device holds the listener for as long as it lives.
        let (token, listener) = (Arc::new(()), messages.listener());
        let held = token.clone();
        let listen = move |message: &str| (_, _) = (&held, listener(message));
        let builder = messages.builder().wait_timeout(Duration::from_millis(timeout));
        // SAFETY: the listener only adds to a list.
        let gpu = unsafe { builder.on_validation_message(listen) }.build()?;
        gpu.faults().stall_fences(is_stalled);
        gpu.zeros::<u32>(1 << 20)?;
        gpu.flush()?;
        drop(gpu);
        assert_eq!(Arc::strong_count(&token) > 1, is_stalled);
    }
    Ok(())
}
