//! What every workload starts from: one physical device, opened through each of the three APIs.

use std::fmt;

use anyhow::{Context, Result};
use volten::{DeviceKind, Gpu};

use crate::peers::DeviceName;
use crate::peers::ash::Ash;
use crate::peers::wgpu::Wgpu;

/// How much time a run may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effort {
    /// Small buffers and few rounds.
    Quick,
    /// The sizes that the targets are set for, as far as the device allows.
    Full,
}

/// The device that volten picks, as volten, ash and wgpu each see it.
pub struct Bench {
    pub(crate) gpu: Gpu,
    pub(crate) ash: Ash,
    pub(crate) wgpu: Wgpu,
    pub(crate) effort: Effort,
}

impl Bench {
    /// Opens the device three times.
    ///
    /// # Errors
    /// If there is no device, or a peer cannot open the one that volten picked.
    pub fn new(effort: Effort) -> Result<Self> {
        let gpu = Gpu::new()?;
        let picked = gpu.device();
        let twins_before = (Gpu::devices()?.iter())
            .filter(|other| other.name == picked.name && other.index < picked.index)
            .count();
        let device = DeviceName { name: &picked.name, twins_before };
        let ash = Ash::new(device).with_context(|| format!("ash cannot open {picked}"))?;
        let wgpu = Wgpu::new(device).with_context(|| format!("wgpu cannot open {picked}"))?;
        Ok(Self { gpu, ash, wgpu, effort })
    }

    /// `full` in a full run on a real GPU, and otherwise `small`.
    pub(crate) fn choose(&self, small: usize, full: usize) -> usize {
        if self.is_small() { small } else { full }
    }

    /// Whether it is no full run on a real GPU.
    pub(crate) fn is_small(&self) -> bool {
        self.effort == Effort::Quick || self.gpu.device().kind == DeviceKind::Software
    }

    /// The size of a large buffer: `mebibytes`, or less where the device or the effort demands.
    pub(crate) fn fit(&self, mebibytes: u64) -> Size {
        let limits = &self.gpu.device().limits;
        let wanted = mebibytes << 20;
        let most = match self.effort {
            Effort::Quick => 1 << 20,
            // All the contenders' buffers exist at once.
            Effort::Full => limits.memory_bytes / 16,
        };
        let bytes = wanted.min(most).min(limits.max_storage_range).min(self.wgpu.max_binding());
        Size { bytes: 1 << bytes.ilog2(), wanted }
    }
}

impl fmt::Debug for Bench {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bench").field("device", self.gpu.device()).finish_non_exhaustive()
    }
}

/// A power of two of bytes, which says so when it is less than the workload asked for.
#[derive(Clone, Copy)]
pub(crate) struct Size {
    pub bytes: u64,
    wanted: u64,
}

impl Size {
    pub(crate) fn words(self) -> usize {
        (self.bytes / 4) as usize
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} MiB", self.bytes >> 20)?;
        if self.bytes < self.wanted {
            write!(f, " (shrunk from {})", self.wanted >> 20)?;
        }
        Ok(())
    }
}
