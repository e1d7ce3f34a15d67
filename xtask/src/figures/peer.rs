//! The kinds of peer that a figure can be against, and volten's speed beside each.

use serde_json::Value;

use super::{list, number, text};

/// The name of the hand-tuned wgpu peer.
pub(super) const TUNED: &str = "wgpu, tuned";
/// The workloads that have one.
pub(super) const TUNED_WORKLOADS: &[&str] = &["chain", "upload", "branches", "fused", "composite"];

#[derive(Clone, Copy)]
pub(super) enum Peer {
    /// CUDA or one of its libraries.
    Cuda,
    /// Any wgpu peer but the hand-tuned one.
    PlainWgpu,
    TunedWgpu,
}

impl Peer {
    fn includes(self, name: &str) -> bool {
        match self {
            Self::Cuda => name.to_lowercase().starts_with("cu"),
            Self::PlainWgpu => name.starts_with("wgpu") && name != TUNED,
            Self::TunedWgpu => name == TUNED,
        }
    }

    /// volten's, over that of the fastest peer of this kind.
    pub(super) fn speed(self, workload: &Value) -> Option<f64> {
        let (own, others) = list(&workload["contenders"]).split_first()?;
        let peers = others.iter().filter(|it| self.includes(text(&it["name"])));
        Some(peers.map(|it| number(&it["seconds"])).reduce(f64::min)? / number(&own["seconds"]))
    }
}
