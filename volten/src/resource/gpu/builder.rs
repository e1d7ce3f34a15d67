//! Opening a device.

use std::fmt;
use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use volten_sys::{Device, DeviceOptions, InstanceOptions, MessageHandler};
use volten_types::Feature;

use super::choice::warn_of_unsuitable;
use super::environment::{self, switch, variable};
use super::{DeviceChoice, Gpu};
use crate::device::{DeviceInfo, DeviceKind, Vendor};
use crate::error::{Error, Result, here};
use crate::report::Caller;
use crate::runtime::{Context, Settings};

/// A wait on a GPU polls for this long, since a sleeping thread is slow to wake.
const SPIN: Duration = Duration::from_millis(4);

/// A slower way of working that volten takes by itself on devices that need it. Forcing one tests
/// a program as it would run there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Fallback {
    /// Every read and write goes through staging memory, and long ones take the path of a transfer
    /// queue. `staging` in `VOLTEN_FALLBACKS`.
    Staging,
    /// Descriptors come from pools and are not pushed. `descriptor-pools` in `VOLTEN_FALLBACKS`.
    DescriptorPools,
    /// Kernels check their own storage indices and pixels, and robustness2 is off. `storage-guards`
    /// in `VOLTEN_FALLBACKS`.
    StorageGuards,
    /// The device reports no vendor and no cooperative matrices, so that code which is tuned by
    /// those takes its portable path. `portable-algorithms` in `VOLTEN_FALLBACKS`.
    PortableAlgorithms,
}

const FALLBACKS: [(&str, Fallback); 4] = [
    ("staging", Fallback::Staging),
    ("descriptor-pools", Fallback::DescriptorPools),
    ("storage-guards", Fallback::StorageGuards),
    ("portable-algorithms", Fallback::PortableAlgorithms),
];

/// Describes a [`Gpu`].
///
/// ```
/// let gpu = volten::Gpu::builder()
///     .memory_budget(512 << 20)
///     .wait_timeout(std::time::Duration::from_secs(30))
///     .build()?;
/// println!("running on {}", gpu.device());
/// # Ok::<(), volten::Error>(())
/// ```
///
/// | Variable | Effect |
/// |---|---|
/// | `VOLTEN_DEVICE` | The device, by index or by part of its name, ignoring case, unless [`Self::device`] names one |
/// | `VOLTEN_VALIDATION=1` | As [`Self::validation`], unless that was called |
/// | `VOLTEN_CHECKED=1` | As [`Self::checked`], unless that was called |
/// | `VOLTEN_FALLBACKS` | `all`, or [`Fallback`]s to force, separated by commas |
#[derive(Clone, Default)]
#[must_use = "a builder does nothing until `build` is called"]
pub struct GpuBuilder {
    device: DeviceChoice,
    memory_budget: Option<u64>,
    wait_timeout: Option<Duration>,
    spin: Option<Duration>,
    copy_threads: Option<usize>,
    max_submission_work: Option<u64>,
    validation: Option<bool>,
    checked: Option<bool>,
    log_records: u32,
    #[cfg(feature = "raw-window-handle-0_6")]
    is_presentable: bool,
    fallbacks: Vec<Fallback>,
    on_message: Option<MessageHandler>,
    #[cfg(feature = "faults")]
    imitations: Option<volten_sys::Imitations>,
}

impl GpuBuilder {
    /// Chooses the device.
    pub fn device(mut self, choice: impl Into<DeviceChoice>) -> Self {
        self.device = choice.into();
        self
    }

    /// Bounds [`Stats::bytes_reserved`](crate::Stats::bytes_reserved): a buffer that cannot fit is
    /// an error. By default the bound is the device's memory.
    pub fn memory_budget(mut self, bytes: u64) -> Self {
        self.memory_budget = Some(bytes);
        self
    }

    /// Makes any wait for the device fail after this long. By default there is no timeout.
    ///
    /// Dropping the last owner of the `Gpu` waits as long, and then leaks what is still in use.
    pub fn wait_timeout(mut self, timeout: Duration) -> Self {
        self.wait_timeout = Some(timeout);
        self
    }

    /// Sets how long a wait polls before its thread sleeps. The default is 4 ms, or 0 on a software
    /// device. Futures never poll.
    pub fn spin(mut self, time: Duration) -> Self {
        self.spin = Some(time);
        self
    }

    /// Sets the most threads that share one long copy between a buffer and the host's own memory,
    /// the calling thread among them. The others start with the first such copy, and end with the
    /// `Gpu`. With 1 or 0 there are no others. The default is the number of cores, from 2 to 8.
    pub fn copy_threads(mut self, threads: usize) -> Self {
        self.copy_threads = Some(threads);
        self
    }

    /// Sets [`Limits::max_submission_work`](crate::Limits::max_submission_work): lower for a slow
    /// device with a watchdog, or `u64::MAX` for one with none.
    pub fn max_submission_work(mut self, operations: u64) -> Self {
        self.max_submission_work = Some(operations.max(1));
        self
    }

    /// Switches the Vulkan validation layer on or off, synchronisation checks included. Its messages
    /// go to standard error, and [`Stats::validation_errors`](crate::Stats::validation_errors)
    /// counts them.
    pub fn validation(mut self, on: bool) -> Self {
        self.validation = Some(on);
        self
    }

    /// Lets it show images in a [`Surface`](crate::present::Surface). That loads the driver's code for window
    /// systems. It has no effect on an [adopted](crate::interop::adopt) device.
    #[cfg(feature = "raw-window-handle-0_6")]
    pub fn presentable(mut self, on: bool) -> Self {
        self.is_presentable = on;
        self
    }

    /// Switches checked mode on or off. In it, an index that is out of range in a kernel makes the
    /// next wait or read fail with [`Error::OutOfRange`]. Kernels run more slowly, one at a time.
    pub fn checked(mut self, on: bool) -> Self {
        self.checked = Some(on);
        self
    }

    /// Keeps up to this many log records from kernels, for [`Gpu::take_log`]. Each takes 128 bytes
    /// on the device and as many on the host. With 0, the default, log statements are left out of
    /// the code that the device runs.
    pub fn logging(mut self, records: u32) -> Self {
        self.log_records = records;
        self
    }

    /// Forces a fallback.
    pub fn fallback(mut self, fallback: Fallback) -> Self {
        self.fallbacks.push(fallback);
        self
    }

    /// Sends validation messages to `handler`. For volten's own tests.
    ///
    /// # Safety
    ///
    /// It neither uses nor drops anything of volten's.
    #[cfg(feature = "faults")]
    #[doc(hidden)]
    pub unsafe fn on_validation_message(
        mut self,
        handler: impl Fn(&str) + Send + Sync + 'static,
    ) -> Self {
        self.on_message = Some(Arc::new(handler));
        self
    }

    /// Makes the device act like another, whatever `VOLTEN_IMITATE` says. For volten's own tests.
    #[cfg(feature = "faults")]
    #[doc(hidden)]
    pub fn imitate(mut self, imitations: &[volten_sys::Imitation]) -> Self {
        self.imitations = Some(imitations.iter().copied().collect());
        self
    }

    /// Opens the device.
    ///
    /// # Errors
    ///
    /// If the loader, a driver or a validation layer that was asked for is not installed, no device
    /// with Vulkan 1.2 matches the choice, or an environment variable has an invalid value.
    #[track_caller]
    pub fn build(mut self) -> Result<Gpu> {
        here(|| {
            self.fallbacks.extend(fallbacks_from_environment()?);
            let messages = Arc::new(AtomicU64::new(0));
            let mut options = InstanceOptions::default();
            if self.validation.map_or_else(|| switch("VOLTEN_VALIDATION"), Ok)? {
                // SAFETY: it counts and prints, or calls a handler whose author has promised the same.
                unsafe { options.validate(counting(messages.clone(), self.on_message.take())) };
            }
            #[cfg(feature = "raw-window-handle-0_6")]
            if self.is_presentable {
                options.enable_surfaces();
            }
            let device_options = self.options()?;
            let adapters = super::choice::adapters(options, device_options)?;
            if let (DeviceChoice::Best, Some(text)) = (&self.device, variable("VOLTEN_DEVICE")) {
                self.device = DeviceChoice::parse(&text, adapters.len());
            }
            let adapter = self.device.pick(&adapters)?;
            warn_of_unsuitable(adapter, &adapters);
            let device = adapter.open(device_options).map_err(Error::from_sys)?;
            self.finish(device, messages)
        })
    }

    /// Makes a `Gpu` of the device that `open` returns, whose instance is not ours.
    pub(crate) fn build_on(
        mut self,
        open: impl FnOnce(DeviceOptions) -> volten_sys::Result<Arc<Device>>,
    ) -> Result<Gpu> {
        self.fallbacks.extend(fallbacks_from_environment()?);
        self.finish(open(self.options()?).map_err(Error::from_sys)?, Arc::default())
    }

    fn options(&self) -> Result<DeviceOptions> {
        let mut options = environment::device_options()?;
        #[cfg(feature = "faults")]
        if let Some(imitations) = self.imitations {
            options.imitations = imitations;
        }
        options.max_chunk_bytes = self.memory_budget.unwrap_or(u64::MAX) / 8;
        for fallback in &self.fallbacks {
            match fallback {
                Fallback::Staging => {}
                Fallback::DescriptorPools => options.without.insert(Feature::PushDescriptors),
                Fallback::StorageGuards => {
                    options.without.extend([Feature::RobustAccess2, Feature::RobustImageAccess2])
                }
                Fallback::PortableAlgorithms => options.without.extend([
                    Feature::CooperativeMatrix,
                    Feature::CooperativeMatrixRobustness,
                    Feature::CooperativeMatrixNv2,
                ]),
            }
        }
        Ok(options)
    }

    fn finish(&self, device: Arc<Device>, messages: Arc<AtomicU64>) -> Result<Gpu> {
        announce(device.info());
        let is_software = device.info().kind == DeviceKind::Software;
        let always_stages = self.fallbacks.contains(&Fallback::Staging);
        let is_checked = self.checked.map_or_else(|| switch("VOLTEN_CHECKED"), Ok)?;
        let settings = Settings {
            budget: device.info().limits.memory_bytes.min(self.memory_budget.unwrap_or(u64::MAX)),
            spin: self.spin.unwrap_or(if is_software { Duration::ZERO } else { SPIN }),
            uses_transfer_queue: device.info().has(Feature::Timelines)
                && (device.has_transfer_queue() || always_stages),
            timeout: self.wait_timeout.unwrap_or(Duration::MAX),
            copy_threads: self.copy_threads,
            always_stages,
            maps_device_memory: device.can_map() && !always_stages,
            log_records: self.log_records,
            is_checked,
        };
        let mut info = super::choice::as_offered(device.info());
        self.max_submission_work.inspect(|&work| info.limits.max_submission_work = work);
        // The debug buffer takes a binding.
        info.limits.max_storage_buffers -= u32::from(settings.probes().any());
        if self.fallbacks.contains(&Fallback::PortableAlgorithms) {
            info.vendor = Vendor::Other;
        }
        Ok(Gpu(Context::new(device, info, settings, messages)?))
    }
}

impl fmt::Debug for GpuBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GpuBuilder")
            .field("device", &self.device)
            .field("memory_budget", &self.memory_budget)
            .field("wait_timeout", &self.wait_timeout)
            .field("spin", &self.spin)
            .field("copy_threads", &self.copy_threads)
            .field("max_submission_work", &self.max_submission_work)
            .field("validation", &self.validation)
            .field("checked", &self.checked)
            .field("logging", &self.log_records)
            .field("fallbacks", &self.fallbacks)
            .finish_non_exhaustive()
    }
}

fn counting(count: Arc<AtomicU64>, handler: Option<MessageHandler>) -> MessageHandler {
    Arc::new(move |message| {
        count.fetch_add(1, Ordering::Relaxed);
        match &handler {
            Some(handler) => handler(message),
            // Whoever asks for validation wants to see it, with or without a logger.
            None => drop(writeln!(std::io::stderr(), "volten: {message}")),
        }
    })
}

fn announce(device: &DeviceInfo) {
    tracing::info!("using {device}");
    if device.kind == DeviceKind::Software {
        tracing::warn!("{} runs on the CPU, and is far slower than a GPU", device.name);
    }
    if cuts_loops_short(&device.driver) {
        tracing::warn!(
            "{} may silently end a thread's loops after about 65,535 iterations in all; use Mesa 26 or later for longer ones",
            device.driver
        );
    }
}

fn cuts_loops_short(driver: &str) -> bool {
    let major = driver.strip_prefix("llvmpipe Mesa ").and_then(|version| version.split('.').next());
    major.and_then(|major| major.parse::<u32>().ok()).is_some_and(|major| major < 26)
}

fn fallbacks_from_environment() -> Result<Vec<Fallback>> {
    const NAME: &str = "VOLTEN_FALLBACKS";
    let Some(value) = variable(NAME) else { return Ok(Vec::new()) };
    let mut fallbacks = Vec::new();
    for word in value.split(',').map(|word| word.trim().to_lowercase()) {
        let before = fallbacks.len();
        let named = FALLBACKS.into_iter().filter(|&(name, _)| word == name || word == "all");
        fallbacks.extend(named.map(|(_, fallback)| fallback));
        if fallbacks.len() == before {
            let expected = "`all`, or some of `staging`, `descriptor-pools`, `storage-guards` and `portable-algorithms` with commas between";
            return Err(Error::Environment {
                variable: NAME,
                value,
                expected,
                at: Caller::default(),
            });
        }
    }
    Ok(fallbacks)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_old_lavapipe_is_suspected_of_cutting_loops() {
        assert!(super::cuts_loops_short("llvmpipe Mesa 22.3.6 (LLVM 15.0.6)"));
        assert!(!super::cuts_loops_short("llvmpipe Mesa 26.2.3 (LLVM 23.1.0)"));
        assert!(!super::cuts_loops_short("radv Mesa 22.3.6"));
    }
}
