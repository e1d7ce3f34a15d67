//! What volten should achieve in a race, and whether it did.

use std::fmt;

use anyhow::{Context, Result};

use crate::race::Timing;

/// The values that meet a target.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Bound {
    AtMost(f64),
    AtLeast(f64),
    Between(f64, f64),
    Exactly(f64),
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AtMost(most) => write!(f, "≤ {most}"),
            Self::AtLeast(least) => write!(f, "≥ {least}"),
            Self::Between(least, most) => write!(f, "{least}–{most}"),
            Self::Exactly(value) => write!(f, "= {value}"),
        }
    }
}

/// A demand on the first contender of a race.
#[derive(Debug)]
pub(crate) enum Target {
    /// Its time as a multiple of a peer's.
    Time(&'static str, Bound),
    /// Its speed as a multiple of the fastest of these peers'.
    Speed(&'static [&'static str], Bound),
    /// Its own time.
    Milliseconds(Bound),
    /// As `Speed`, for the contender of this name in place of the first.
    SpeedOf(&'static str, &'static str, Bound),
    /// A typical run does not allocate.
    NoAllocation,
    /// Something that the workload counted itself.
    Count(&'static str, f64, Bound),
}

/// A target with its measured value.
#[derive(Debug)]
pub(crate) struct Verdict {
    pub what: String,
    pub value: f64,
    pub bound: Bound,
}

impl Target {
    /// The contenders that it needs, beside the first.
    pub(crate) fn peers(&self) -> Vec<&'static str> {
        match *self {
            Self::Time(peer, _) => vec![peer],
            Self::Speed(peers, _) => peers.to_vec(),
            Self::SpeedOf(own, peer, _) => vec![own, peer],
            Self::Milliseconds(_) | Self::NoAllocation | Self::Count(..) => Vec::new(),
        }
    }

    pub(crate) fn judge(&self, timings: &[Timing]) -> Result<Verdict> {
        let own = timings.first().context("the race has no contender")?;
        let fastest = |names: &[&str]| {
            (timings.iter().filter(|timing| names.contains(&timing.name)))
                .min_by(|a, b| a.seconds.total_cmp(&b.seconds))
                .with_context(|| format!("no contender is named {names:?}"))
        };
        let (what, value, bound) = match *self {
            Self::Time(peer, bound) => {
                (format!("time ÷ {peer}"), own.seconds / fastest(&[peer])?.seconds, bound)
            }
            Self::Speed(peers, bound) => {
                let peer = fastest(peers)?;
                (format!("speed ÷ {}", peer.name), peer.seconds / own.seconds, bound)
            }
            Self::Milliseconds(bound) => ("milliseconds".into(), own.seconds * 1e3, bound),
            Self::SpeedOf(own, peer, bound) => {
                let speed = fastest(&[peer])?.seconds / fastest(&[own])?.seconds;
                (format!("{own}'s speed ÷ {peer}"), speed, bound)
            }
            Self::NoAllocation => {
                ("heap allocations a run".into(), own.allocations, Bound::Exactly(0.0))
            }
            Self::Count(what, value, bound) => (what.into(), value, bound),
        };
        Ok(Verdict { what, value, bound })
    }
}

impl Verdict {
    pub(crate) fn met(&self) -> bool {
        match self.bound {
            Bound::AtMost(most) => self.value <= most,
            Bound::AtLeast(least) => self.value >= least,
            Bound::Between(least, most) => (least..=most).contains(&self.value),
            Bound::Exactly(value) => self.value == value,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judge(target: Target) -> Result<(f64, bool)> {
        let timings = [("own", 2.0), ("slow", 8.0), ("fast", 1.0)].map(|(name, seconds)| Timing {
            name,
            seconds,
            spread: 0.0,
            part: None,
            allocations: 3.0,
        });
        target.judge(&timings).map(|verdict| (verdict.value, verdict.met()))
    }

    #[test]
    fn ratios_point_the_right_way() {
        assert_eq!(judge(Target::Time("fast", Bound::AtMost(1.25))).unwrap(), (2.0, false));
        assert_eq!(judge(Target::Speed(&["slow"], Bound::AtLeast(4.0))).unwrap(), (4.0, true));
        assert_eq!(
            judge(Target::SpeedOf("fast", "slow", Bound::AtLeast(1.0))).unwrap(),
            (8.0, true)
        );
        assert_eq!(judge(Target::Milliseconds(Bound::AtMost(2.0))).unwrap(), (2000.0, false));
        assert_eq!(judge(Target::NoAllocation).unwrap(), (3.0, false));
    }

    #[test]
    fn the_fastest_peer_counts() {
        let target = Target::Speed(&["slow", "fast"], Bound::AtLeast(0.97));
        assert_eq!(judge(target).unwrap(), (0.5, false));
    }

    #[test]
    fn an_unknown_peer_is_an_error() {
        assert!(judge(Target::Time("absent", Bound::AtMost(1.0))).is_err());
    }
}
