//! Counters.

/// What a [`Gpu`](crate::Gpu) has done so far, and the memory that it holds now.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Dispatches queued, those of plans included. A call with no threads does not count.
    pub dispatches: u64,
    /// Barriers queued for hazards, those of plans included.
    pub barriers: u64,
    /// Submissions to the device's queues.
    pub submissions: u64,
    /// Command buffers that jobs have recorded for replay.
    pub recordings: u64,
    /// The bytes of the buffers and images that exist, and of the temporaries of jobs.
    pub bytes_in_use: u64,
    /// The device memory behind those buffers, behind dropped ones that pending work still uses,
    /// and in the cache. The memory budget bounds it.
    pub bytes_reserved: u64,
    /// The memory that carries writes, reads and uniform blocks.
    pub bytes_staging: u64,
    /// The memory behind [`HostBuffer`](crate::HostBuffer)s, and their cache.
    pub bytes_pinned: u64,
    /// The pipelines that are kept for kernels.
    pub pipelines: u64,
    /// Errors and warnings from the validation layer, if it is on.
    pub validation_errors: u64,
}
