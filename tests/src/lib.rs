//! What the integration tests share: a `Gpu` that fails its test on any validation message, a
//! way to run part of a test in a child process, spirv-val, and a model of the whole API.

#[cfg(doctest)]
mod manual;
pub mod model;
mod spirv_val;

use std::fs::OpenOptions;
use std::io::Write;
use std::ops::Deref;
use std::process::Command;
use std::sync::{Arc, Mutex, Once};
use std::time::Duration;
use std::{env, thread};

use volten::{Feature, Format, Gpu, GpuBuilder, ImageUse};

pub use self::spirv_val::spirv_val;

/// Holds the call of [`in_child`] that a child process is to run.
const CHILD: &str = "VOLTEN_TEST_CHILD";

/// A `Gpu` under validation. Dropping it panics if the layer has said anything.
#[derive(Debug)]
pub struct TestGpu {
    gpu: Gpu,
    /// After the `Gpu`, so that it hears the teardown too.
    messages: Messages,
}

/// What the validation layer has said. Dropping it panics unless that is nothing.
#[derive(Debug, Default)]
pub struct Messages(Arc<Mutex<Vec<String>>>);

/// Opens the device that the environment chooses.
pub fn gpu() -> TestGpu {
    gpu_with(|builder| builder)
}

/// As [`gpu`], with settings.
///
/// # Panics
///
/// If there is no device or no validation layer.
pub fn gpu_with(configure: impl FnOnce(GpuBuilder) -> GpuBuilder) -> TestGpu {
    static PREPARE: Once = Once::new();
    PREPARE.call_once(|| {
        // The user's cache is left alone.
        if env::var_os("VOLTEN_CACHE").is_none() {
            volten::DiskCache::off().install();
        }
    });
    let messages = Messages::default();
    let gpu = configure(messages.builder()).build().unwrap_or_else(|error| panic!("{error}"));
    // Cached memory would otherwise expire sooner on a busy machine, and change what a test counts.
    gpu.faults().step_clock(Duration::ZERO);
    TestGpu { gpu, messages }
}

impl TestGpu {
    /// Whether the device has all of `features`. If not, the test is listed as skipped.
    ///
    /// # Panics
    ///
    /// If that list cannot be written, or the profile promises the feature.
    pub fn supports(&self, features: &[Feature]) -> bool {
        let device = self.gpu.device();
        let Some(feature) = features.iter().find(|&&feature| !device.has(feature)) else {
            return true;
        };
        let is_required =
            env::var("VOLTEN_TEST_REQUIRES").is_ok_and(|it| it == feature.vulkan_name());
        assert!(
            !is_required,
            "the profile is there to test {feature}, which {} lacks",
            device.name
        );
        self.skip(feature);
        false
    }

    /// The same for a use of images of one format.
    ///
    /// # Panics
    ///
    /// If the list of skipped tests cannot be written.
    pub fn supports_image(&self, format: Format, purpose: ImageUse) -> bool {
        let is_supported = self.gpu.device().supports(format, purpose);
        if !is_supported {
            self.skip(&format_args!("`ImageUse::{purpose:?}` for {format}"));
        }
        is_supported
    }

    /// Notes for the summary that this test leaves out what needs `lacking`.
    ///
    /// # Panics
    ///
    /// If the list of skipped tests cannot be written.
    pub fn skip(&self, lacking: &dyn std::fmt::Display) {
        let line =
            format!("{}: skipped, as {} lacks {lacking}\n", test_name(), self.gpu.device().name);
        match env::var_os("VOLTEN_TEST_SKIPS") {
            Some(path) => (OpenOptions::new().create(true).append(true).open(path))
                .and_then(|mut file| file.write_all(line.as_bytes())),
            // Unlike `eprint!`, this gets past the test runner's capture.
            None => std::io::stderr().write_all(line.as_bytes()),
        }
        .expect("the list of skipped tests can be written");
    }

    /// The `Gpu` and its watcher, for a test that drops them apart or expects a message.
    pub fn split(self) -> (Gpu, Messages) {
        (self.gpu, self.messages)
    }
}

impl Deref for TestGpu {
    type Target = Gpu;

    fn deref(&self) -> &Gpu {
        &self.gpu
    }
}

impl Messages {
    /// A builder whose `Gpu` adds to them.
    pub fn builder(&self) -> GpuBuilder {
        // SAFETY: the listener only adds to a list.
        unsafe { Gpu::builder().validation(true).on_validation_message(self.listener()) }
    }

    /// A function that adds to them.
    ///
    /// # Panics
    ///
    /// Never, since no holder of the list does.
    pub fn listener(&self) -> impl Fn(&str) + Send + Sync + use<> {
        let sink = self.0.clone();
        move |message| sink.lock().expect("no holder panics").push(message.into())
    }

    /// Takes the messages so far, which then no longer fail the test.
    ///
    /// # Panics
    ///
    /// Never, since no holder of the list does.
    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().expect("no holder panics"))
    }
}

impl Drop for Messages {
    fn drop(&mut self) {
        let messages = self.take();
        if let Some(first) = messages.first() {
            eprintln!("{} validation messages, the first being:\n{first}", messages.len());
            assert!(thread::panicking(), "the validation layer was not silent");
        }
    }
}

/// Runs `body` in a child process with these variables set, and fails if it does.
///
/// The child runs the test again from its start, skips any earlier calls of this function, and ends
/// with this one. What the two processes share, such as a folder, must travel in `variables`.
///
/// # Panics
///
/// If the child cannot be started, fails, or never reaches this call.
pub fn in_child(variables: &[(&str, &str)], body: impl FnOnce()) {
    thread_local!(static CALLS: std::cell::Cell<u32> = const { std::cell::Cell::new(0) });
    const DONE: &str = "the child reached its end";
    let call = CALLS.replace(CALLS.get() + 1).to_string();
    match env::var(CHILD) {
        Ok(wanted) if wanted == call => {
            body();
            println!("{DONE}");
            std::process::exit(0);
        }
        Ok(_) => {}
        Err(_) => {
            let output = Command::new(env::current_exe().expect("the test binary has a path"))
                .args([&test_name(), "--exact", "--nocapture", "--include-ignored"])
                .env(CHILD, call)
                .envs(variables.iter().copied())
                .output()
                .expect("the test binary can be run");
            let [out, err] =
                [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
            assert!(
                output.status.success() && out.contains(DONE),
                "the child failed ({}):\n{out}\n{err}",
                output.status
            );
        }
    }
}

fn test_name() -> String {
    thread::current().name().unwrap_or("a test").into()
}
