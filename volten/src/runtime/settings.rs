//! What a runtime is told when it is made.

use std::time::Duration;

use volten_compiler::interface::Probes;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    /// The most bytes of device blocks.
    pub budget: u64,
    pub timeout: Duration,
    /// How long a wait polls before it blocks.
    pub spin: Duration,
    /// Make long copies between host and device on the transfer queue.
    pub uses_transfer_queue: bool,
    /// The most threads that share a long copy on the host, unless the default suits.
    pub copy_threads: Option<usize>,
    /// Never touch a buffer's own memory from the host.
    pub always_stages: bool,
    /// Put small blocks in device memory that the host can write.
    pub maps_device_memory: bool,
    /// The records that the log holds, or 0 for no logging.
    pub log_records: u32,
    pub is_checked: bool,
}

impl Settings {
    pub(crate) fn probes(&self) -> Probes {
        Probes::new(self.log_records > 0, self.is_checked)
    }
}
