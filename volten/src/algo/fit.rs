//! Sizes a template for a device and for the type that its threads pass to each other.

use super::path::Path;
use crate::Recorder;

/// The largest value that goes through subgroup shuffles.
const MAX_TUNED_BYTES: usize = 64;

/// The threads of a workgroup that exchanges `T`s. A template has room in shared memory for a few
/// exchanges on any device, and a tuned one has whole subgroups.
pub(super) const fn threads<T>(is_tuned: bool) -> u32 {
    let (room, most) = if is_tuned { (4096, 256) } else { (2048, 128) };
    match room / size_of::<T>().next_power_of_two() {
        ..2 => 2,
        fit if fit < most => fit as u32,
        _ => most as u32,
    }
}

/// How many quads of `T` a thread holds at once.
pub(super) const fn rows<T>(is_tuned: bool) -> usize {
    match size_of::<T>() {
        ..=4 if is_tuned => 8,
        ..=8 => 4,
        _ => 1,
    }
}

/// The sizes of a template's kernel.
#[derive(Clone, Copy)]
pub(super) struct Fit {
    pub is_tuned: bool,
    pub threads: usize,
    /// The items that a thread holds at once.
    pub items: usize,
}

impl Fit {
    pub(super) fn of<T>(r: &impl Recorder) -> Self {
        let is_tuned = Path::of(r.device()).pick(size_of::<T>() <= MAX_TUNED_BYTES, false);
        Self { is_tuned, threads: threads::<T>(is_tuned) as usize, items: 4 * rows::<T>(is_tuned) }
    }

    /// The items that a workgroup holds at once. It is a power of two.
    pub(super) fn tile(self) -> usize {
        self.threads * self.items
    }
}
