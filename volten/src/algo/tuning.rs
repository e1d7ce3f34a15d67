//! The settings of the tuned primitives. They decide only how fast those run.

#[derive(Clone, Copy, Debug)]
pub(super) struct Tuning {
    pub width: Width,
    /// Whether workgroups start in the order of their ids, so that they need no tickets.
    pub starts_in_order: bool,
    /// How often a thread polls for another tile's result before it does that work itself.
    pub patience: u32,
    pub guess: Guess,
}

/// The size of a sort's tiles.
#[derive(Clone, Copy, Debug)]
pub(super) enum Width {
    /// For subgroups of 32 or more, with 48 KiB of shared memory.
    Wide,
    Narrow,
}

/// The order in which the device is thought to serve a subgroup's atomics on one shared word:
/// `guess` in `rank.glsl`.
#[derive(Clone, Copy, Debug)]
pub(super) enum Guess {
    None,
    LowestLaneFirst,
    #[cfg_attr(not(feature = "faults"), expect(dead_code, reason = "no known device does this"))]
    HighestLaneFirst,
}
