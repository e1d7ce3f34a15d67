//! Reads from `/proc/interrupts` how many of the GPU's interrupts each core has taken.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result, ensure};

const FILE: &str = "/proc/interrupts";

/// The names under which GPU drivers register their handlers.
const DRIVERS: [&str; 7] = ["amdgpu", "i915", "nouveau", "nvidia", "nvkm", "radeon", "xe"];

/// The sum over all lines of GPU drivers, by core.
#[derive(Debug, PartialEq)]
pub(super) struct Counts(BTreeMap<usize, u64>);

impl Counts {
    pub(super) fn read() -> Result<Self> {
        Self::parse(&fs::read_to_string(FILE).with_context(|| format!("cannot read {FILE}"))?)
    }

    fn parse(text: &str) -> Result<Self> {
        let mut lines = text.lines();
        // A core that is offline has no column.
        let cores = (lines.next().unwrap_or_default().split_whitespace())
            .map(|heading| heading.trim_start_matches("CPU").parse())
            .collect::<Result<Vec<usize>, _>>()?;
        // Handlers that share a line are listed with commas.
        let is_gpu = |line: &&str| line.split([' ', ',']).any(|word| DRIVERS.contains(&word));
        let mut counts = BTreeMap::new();
        for line in lines.filter(is_gpu) {
            for (&core, count) in cores.iter().zip(line.split_whitespace().skip(1)) {
                *counts.entry(core).or_default() += count.parse::<u64>()?;
            }
        }
        ensure!(!counts.is_empty(), "{FILE} lists no GPU driver");
        Ok(Self(counts))
    }

    /// The cores that took more than a twentieth of the interrupts since `before`.
    pub(super) fn busy_since(&self, before: &Self) -> Vec<usize> {
        let taken = self.0.iter().map(|(&core, count)| {
            (core, count.saturating_sub(before.0.get(&core).copied().unwrap_or(0)))
        });
        let total: u64 = taken.clone().map(|(_, count)| count).sum();
        taken.filter(|&(_, count)| 20 * count > total).map(|(core, _)| core).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lines_of_gpu_drivers_are_summed_by_core() {
        let text = "       CPU0  CPU2  CPU3
             16:     1     0     0  IO-APIC  16-fasteoi  i915, ehci_hcd:usb1
             36:   900   900   900  PCI-MSIX-0000:00:02.0  1-edge  virtio1-req.0
             37:   900   900   900  xen-dyn  -event  xenbus
             40:     0    20     0  PCI-MSIX-0000:00:06.0  0-edge  nvidia
             41:     0   300     4  PCI-MSIX-0000:00:06.0  1-edge  nvidia
            ERR:     0";
        assert_eq!(Counts::parse(text).unwrap(), Counts([(0, 1), (2, 320), (3, 4)].into()));
    }

    #[test]
    fn a_machine_without_a_gpu_is_an_error() {
        for text in ["", "CPU0\n 26: 2 IO-APIC 4-edge ttyS0"] {
            let error = Counts::parse(text).unwrap_err();
            assert_eq!(error.to_string(), "/proc/interrupts lists no GPU driver");
        }
    }

    #[test]
    fn old_and_stray_interrupts_do_not_make_a_core_busy() {
        let counts = |counts: [u64; 4]| Counts(counts.into_iter().enumerate().collect());
        let before = counts([9000, 0, 0, 5]);
        assert_eq!(counts([9000, 400, 2, 105]).busy_since(&before), [1, 3]);
        assert!(before.busy_since(&before).is_empty());
    }
}
