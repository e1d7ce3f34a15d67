//! A workload of many cases, each a brief race of its own.

use std::fmt;
use std::time::Instant;

use anyhow::{Context, Result};

use crate::race::{Outcome, Timing};
use crate::target::{Bound, Verdict};
use crate::{Effort, Race};

/// Sets a case up. That waits for its turn, since all of them would not fit in memory.
pub(crate) type Case<'a> = Box<dyn FnOnce() -> Result<Race<'a>> + 'a>;

pub(crate) struct Sweep<'a> {
    pub cases: Vec<Case<'a>>,
    pub worst: Worst,
    /// How the names of the peers that are left out start.
    pub without: Vec<String>,
}

/// A demand on every case.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Worst {
    /// On its speed as a multiple of its peer's, if that was measured.
    Speed(Bound),
    Milliseconds(Bound),
}

impl fmt::Debug for Sweep<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sweep").field("cases", &self.cases.len()).finish_non_exhaustive()
    }
}

impl Sweep<'_> {
    /// The geometric mean of each contender's times, the verdicts on single cases, and their outcomes.
    pub(crate) fn run(self, effort: Effort) -> Result<(Vec<Timing>, Vec<Verdict>, Vec<Outcome>)> {
        let mut warm_at = None;
        let run = |case: Case<'_>| {
            let race = case()?.without(&self.without).brief(warm_at);
            let work = race.work().to_owned();
            race.run(effort).context(work).inspect(|_| warm_at = Some(Instant::now()))
        };
        let mut cases = self.cases.into_iter().map(run).collect::<Result<Vec<_>>>()?;
        let first = cases.first().context("the sweep has no case")?;
        let mean = |(index, timing): (usize, &Timing)| {
            let all = || cases.iter().map(|it| &it.timings[index]);
            let seconds = (all().map(|it| it.seconds.ln()).sum::<f64>() / cases.len() as f64).exp();
            let spread = all().map(|it| it.spread).sum::<f64>() / cases.len() as f64;
            Timing { seconds, spread, part: None, ..*timing }
        };
        let timings: Vec<_> = first.timings.iter().enumerate().map(mean).collect();
        let mut verdicts = Vec::from_iter(self.worst.judge(&cases));
        for case in &mut cases {
            let named = |it: Verdict| Verdict { what: format!("{}: {}", case.work, it.what), ..it };
            verdicts.extend(case.verdicts.drain(..).map(named));
        }
        Ok((timings, verdicts, cases))
    }
}

impl Worst {
    fn judge(self, cases: &[Outcome]) -> Option<Verdict> {
        let badness = |case: &Outcome| match (self, &case.timings[..]) {
            (Self::Speed(_), [own, peer, _control]) => Some(own.seconds / peer.seconds),
            (Self::Milliseconds(_), [own, ..]) => Some(own.seconds * 1e3),
            _ => None,
        };
        let all = cases.iter().filter_map(|case| Some((badness(case)?, &case.work)));
        let (badness, work) = all.max_by(|a, b| a.0.total_cmp(&b.0))?;
        Some(match self {
            Self::Speed(bound) => {
                Verdict { what: format!("the worst, {work}"), value: 1.0 / badness, bound }
            }
            Self::Milliseconds(bound) => Verdict {
                what: format!("milliseconds of the worst, {work}"),
                value: badness,
                bound,
            },
        })
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::Contender;
    use crate::stopwatch::Sample;
    use crate::target::Target;

    #[test]
    fn a_sweep_has_the_geometric_mean_and_names_its_worst_case() -> Result<()> {
        let case = |(work, times): (&'static str, [u64; 2])| -> Case<'_> {
            let contender = |(name, seconds)| {
                Contender::self_checking(name, move || {
                    Ok(Sample { time: Duration::from_secs(seconds), ..Sample::default() })
                })
            };
            Box::new(move || {
                Ok(Race::new(work, [("own", times[0]), ("peer", times[1])].map(contender), [])
                    .slow())
            })
        };
        let (cases, bound) = ([("good", [1, 8]), ("bad", [4, 2])].map(case), Bound::AtLeast(1.0));
        let race = Race::sweep("", cases, [Target::Speed(&["peer"], bound)], Worst::Speed(bound));
        let found: Vec<_> = race
            .run(Effort::Full)?
            .verdicts
            .into_iter()
            .map(|it| (it.what, (it.value * 100.0).round()))
            .collect();
        assert_eq!(found, [("speed ÷ peer".into(), 200.0), ("the worst, bad".into(), 50.0)]);
        Ok(())
    }
}
