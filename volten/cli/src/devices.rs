//! `volten devices`.

use anyhow::{Result, ensure};
use volten::{DeviceInfo, Gpu};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Show each device's limits and features too.
    #[arg(short, long)]
    verbose: bool,
}

pub(crate) fn run(options: &Options) -> Result<String> {
    let devices = Gpu::devices().map_err(crate::unlocated)?;
    ensure!(!devices.is_empty(), "there is no Vulkan device; install a driver for your GPU");
    let entry = |device: &DeviceInfo| {
        let ((major, minor), mib) = (device.vulkan_version, device.limits.memory_bytes >> 20);
        let line = format!("{}: {device}, Vulkan {major}.{minor}, {mib} MiB", device.index);
        if options.verbose { line + &details(device) } else { line }
    };
    Ok(devices.iter().map(entry).collect::<Vec<_>>().join("\n"))
}

fn details(device: &DeviceInfo) -> String {
    // The derived form names every limit, whichever this release has.
    let limits = format!("{:#?}", device.limits);
    let limits = limits.replace("[\n        ", "[").replace(",\n        ", ", ");
    let limits = limits.replace(",\n    ]", "]");
    let limits = limits.lines().filter_map(|line| line.strip_suffix(','));
    let limits: String = limits.map(|limit| format!("\n{limit}")).collect();
    let features: String = device.features.iter().map(|f| format!("\n    {f}")).collect();
    format!("\n  limits:{limits}\n  features:{features}")
}
