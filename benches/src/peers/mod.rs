//! What volten is compared with. Each harness hides set-up and nothing that is timed.
//!
//! Both run WGSL with one entry point, `main`, whose storage buffers are bindings 0, 1, … of group
//! 0, and which may take one `u32` as an immediate (a push constant).

pub(crate) mod ash;
pub(crate) mod cub;
pub(crate) mod cuda;
pub(crate) mod launcher;
pub(crate) mod wgpu;
pub(crate) mod wgpu_staging;

use std::time::Duration;

use anyhow::{Context, Result};

/// How long a peer waits for the device before it gives up.
const TIMEOUT: Duration = Duration::from_secs(60);

/// How the host waits for the device.
#[derive(Clone, Copy)]
pub(crate) enum Wait {
    /// Sleeps in the driver.
    Block,
    /// Asks again and again.
    Spin,
}

/// Picks out one physical device in any API's list, which keeps the loader's order.
#[derive(Clone, Copy)]
pub(crate) struct DeviceName<'a> {
    pub name: &'a str,
    /// How many devices with the same name come before it.
    pub twins_before: usize,
}

impl DeviceName<'_> {
    fn find<D>(self, devices: Vec<D>, name: impl Fn(&D) -> String) -> Result<D> {
        let mut twins = devices.into_iter().filter(|device| name(device) == self.name);
        twins.nth(self.twins_before).context("it is not in the list of devices")
    }
}
