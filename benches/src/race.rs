//! Times the contenders of a workload against each other.
//!
//! Each contender is checked and warmed up, then takes one turn a round, in an order that rotates.
//! A turn is an untimed run, which wakes the contender's queue and refills the caches after its
//! rivals, and then timed runs for a few milliseconds. The first contender takes a second turn in
//! each round as the control: how far that is from 1.0× shows how far to trust the other ratios.

use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::stopwatch::Sample;
use crate::sweep::{Case, Sweep, Worst};
use crate::target::{Bound, Target, Verdict};
use crate::{Contender, Effort};

pub(crate) const CONTROL: &str = "control";

/// How long the device is kept busy before any timing. After 2 s of idling, as in a compilation or
/// a check, an H100 runs slowly for about 300 ms.
pub const WARM_UP: Duration = Duration::from_millis(500);

/// A pause shorter than this, which is half of what slows an H100, leaves the device warm.
const STAYS_WARM: Duration = Duration::from_secs(1);

/// The contenders of a workload, volten first, and its targets.
#[derive(Debug)]
pub struct Race<'a> {
    work: String,
    contenders: Vec<Contender<'a>>,
    targets: Vec<Target>,
    operations: usize,
    bytes: Option<u64>,
    slow: bool,
    checks_twice: bool,
    /// Whether it is one case of many.
    is_brief: bool,
    /// When the case before it ended, which left the device warm.
    warm_at: Option<Instant>,
    sweep: Option<Sweep<'a>>,
}

/// How one contender did.
#[derive(Debug)]
pub(crate) struct Timing {
    pub name: &'static str,
    /// For one operation: the median over the rounds of each turn's median.
    pub seconds: f64,
    /// The interquartile range over the rounds, as a share of `seconds`.
    pub spread: f64,
    /// A named part of `seconds`.
    pub part: Option<(&'static str, f64)>,
    /// The median for a whole run.
    pub allocations: f64,
}

/// How a race went.
#[derive(Debug)]
pub(crate) struct Outcome {
    pub work: String,
    /// The memory traffic of one operation, where bandwidth is the point.
    pub bytes: Option<u64>,
    pub rounds: usize,
    pub timings: Vec<Timing>,
    pub control: Verdict,
    pub verdicts: Vec<Verdict>,
    /// Those of a sweep.
    pub cases: Vec<Self>,
}

struct Pace {
    /// With none, a turn has no untimed run either.
    warm_up: Option<Duration>,
    /// As many as fit in `budget`, within these bounds.
    rounds: RangeInclusive<usize>,
    budget: Duration,
    turn: Duration,
}

impl<'a> Race<'a> {
    /// `work` says what a reported time covers.
    pub(crate) fn new(
        work: impl Into<String>,
        contenders: impl Into<Vec<Contender<'a>>>,
        targets: impl Into<Vec<Target>>,
    ) -> Self {
        let (work, contenders, targets) = (work.into(), contenders.into(), targets.into());
        Self {
            work,
            contenders,
            targets,
            operations: 1,
            bytes: None,
            slow: false,
            checks_twice: true,
            is_brief: false,
            warm_at: None,
            sweep: None,
        }
    }

    /// Cases that have the same contenders. `targets` are for the geometric means of their times.
    pub(crate) fn sweep(
        work: impl Into<String>,
        cases: impl IntoIterator<Item = Case<'a>>,
        targets: impl Into<Vec<Target>>,
        worst: Worst,
    ) -> Self {
        let sweep = Sweep { cases: cases.into_iter().collect(), worst, without: Vec::new() };
        Self { sweep: Some(sweep), ..Self::new(work, [], targets) }
    }

    /// It takes a few short rounds. If it is slow too, it takes one, and its contenders must check themselves.
    /// Its warm-up is short too, if it comes soon after `warm_at`.
    pub(crate) fn brief(self, warm_at: Option<Instant>) -> Self {
        Self { is_brief: true, checks_twice: false, warm_at, ..self }
    }

    pub(crate) fn work(&self) -> &str {
        &self.work
    }

    /// A run is this many operations, and times are given for one.
    pub(crate) fn per(self, operations: usize) -> Self {
        Self { operations, ..self }
    }

    /// An operation reads and writes this many bytes in all.
    pub(crate) fn moving(self, bytes: u64) -> Self {
        Self { bytes: Some(bytes), ..self }
    }

    /// A check reads this many bytes of each output.
    pub(crate) fn reading(self, bytes: u64) -> Self {
        Self { checks_twice: bytes < 1 << 30, ..self }
    }

    /// A run takes about a second and needs no warm-up, so a turn is one run and rounds are few.
    pub(crate) fn slow(self) -> Self {
        Self { slow: true, ..self }
    }

    /// Drops the peers whose names start with one of `prefixes`, and the targets that need them.
    pub(crate) fn without(mut self, prefixes: &[String]) -> Self {
        self.sweep.iter_mut().for_each(|sweep| sweep.without = prefixes.to_vec());
        let own = self.contenders.first().map(Contender::name);
        let keeps = |name: &'static str| {
            Some(name) == own || !prefixes.iter().any(|it| name.starts_with(it))
        };
        self.contenders.retain(|contender| keeps(contender.name()));
        self.targets.retain(|target| target.peers().into_iter().all(keeps));
        self
    }

    /// The contenders, to time some other way.
    pub fn contenders_mut(&mut self) -> &mut [Contender<'a>] {
        &mut self.contenders
    }

    fn pace(&self, effort: Effort) -> Pace {
        let (warm_up, rounds, turn, budget) = match effort {
            Effort::Quick => (Duration::ZERO, 1..=5, 2, 1),
            Effort::Full if self.is_brief => (WARM_UP, 5..=5, 2, 1),
            Effort::Full => (WARM_UP, 3..=21, 8, 5),
        };
        let (turn, budget) = (Duration::from_millis(turn), Duration::from_secs(budget));
        if self.slow {
            let rounds = if self.is_brief { 1..=1 } else { rounds };
            Pace { warm_up: None, rounds, turn: Duration::ZERO, budget: Duration::ZERO }
        } else {
            Pace { warm_up: Some(warm_up), rounds, turn, budget }
        }
    }

    pub(crate) fn run(mut self, effort: Effort) -> Result<Outcome> {
        let (timings, more, cases, rounds) = match self.sweep.take() {
            Some(sweep) => sweep.run(effort).map(|(means, more, cases)| {
                let rounds = cases[0].rounds;
                (means, more, cases, rounds)
            })?,
            None => self
                .time(effort)
                .map(|(timings, rounds)| (timings, Vec::new(), Vec::new(), rounds))?,
        };
        let verdicts = self.targets.iter().map(|it| it.judge(&timings));
        Ok(Outcome {
            control: Target::Speed(&[CONTROL], Bound::Between(0.9, 1.1)).judge(&timings)?,
            verdicts: verdicts.chain(more.into_iter().map(Ok)).collect::<Result<_>>()?,
            work: self.work,
            bytes: self.bytes,
            rounds,
            timings,
            cases,
        })
    }

    /// The timing of each contender and of the control, and the rounds.
    fn time(&mut self, effort: Effort) -> Result<(Vec<Timing>, usize)> {
        let pace = self.pace(effort);
        if !(self.slow && self.is_brief) {
            self.contenders.iter_mut().try_for_each(Contender::check)?;
        }
        if let Some(warm_up) = pace.warm_up {
            let mut round =
                || self.contenders.iter_mut().try_for_each(|it| take_turn(it, &pace).map(drop));
            // The first does not count, since it may still compile while the device idles.
            round()?;
            let is_warm = self.warm_at.is_some_and(|at| at.elapsed() < STAYS_WARM);
            let warm_up = if is_warm { warm_up / 25 } else { warm_up };
            let start = Instant::now();
            while start.elapsed() < warm_up {
                round()?;
            }
        }

        // The last lane is the control, which wraps round to the first contender.
        let count = self.contenders.len();
        let mut lanes: Vec<Vec<Vec<Sample>>> = vec![Vec::new(); count + 1];
        let start = Instant::now();
        for round in 0..*pace.rounds.end() {
            if round >= *pace.rounds.start() && start.elapsed() >= pace.budget {
                break;
            }
            for lane in (0..=count).map(|place| (place + round) % (count + 1)) {
                lanes[lane].push(take_turn(&mut self.contenders[lane % count], &pace)?);
            }
        }

        // The steady state may take other paths than a first run. Check it too, unless that
        // means reading gigabytes again.
        if !self.slow && self.checks_twice && self.bytes.is_none_or(|bytes| bytes <= 1 << 30) {
            self.contenders.iter_mut().try_for_each(Contender::check)?;
        }

        let names = self.contenders.iter().map(Contender::name).chain([CONTROL]);
        let timings: Vec<_> = names
            .zip(&lanes)
            .map(|(name, turns)| summarise(name, turns, self.operations))
            .collect();
        Ok((timings, lanes[0].len()))
    }
}

fn take_turn(contender: &mut Contender<'_>, pace: &Pace) -> Result<Vec<Sample>> {
    if pace.warm_up.is_some() {
        contender.sample()?;
    }
    let start = Instant::now();
    let mut samples = vec![contender.sample()?];
    while start.elapsed() < pace.turn {
        samples.push(contender.sample()?);
    }
    Ok(samples)
}

fn summarise(name: &'static str, turns: &[Vec<Sample>], operations: usize) -> Timing {
    let over_rounds = |value: &dyn Fn(&Sample) -> f64| {
        quartiles(turns.iter().map(|turn| quartiles(turn.iter().map(value))[1]))
    };
    let each = |time: Duration| time.as_secs_f64() / operations as f64;
    let [low, seconds, high] = over_rounds(&|sample| each(sample.time));
    let part = over_rounds(&|sample| each(sample.part.unwrap_or_default().1))[1];
    Timing {
        name,
        seconds,
        spread: (high - low) / seconds,
        part: turns[0][0].part.map(|(name, _)| (name, part)),
        allocations: over_rounds(&|sample| sample.allocations as f64)[1],
    }
}

/// The lower quartile, median and upper quartile of at least one value.
fn quartiles(values: impl Iterator<Item = f64>) -> [f64; 3] {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    [0.25, 0.5, 0.75].map(|share| {
        let at = share * (values.len() - 1) as f64;
        let (below, above) = (values[at.floor() as usize], values[at.ceil() as usize]);
        below + (above - below) * at.fract()
    })
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::rc::Rc;

    use super::*;

    fn taking(seconds: u64) -> Result<Sample> {
        Ok(Sample { time: Duration::from_secs(seconds), ..Sample::default() })
    }

    fn assert_only_warm_runs_are_timed(adjust: fn(Race<'_>) -> Race<'_>) {
        let mut first_run = None;
        let waking = Contender::self_checking("waking", move || {
            let is_awake = first_run.get_or_insert_with(Instant::now).elapsed() >= WARM_UP;
            taking(if is_awake { 1 } else { 9 })
        });
        let outcome = adjust(Race::new("", [waking], [])).run(Effort::Full).unwrap();
        assert_eq!((outcome.timings[0].seconds, outcome.timings[0].spread), (1.0, 0.0));
    }

    #[test]
    fn quartiles_interpolate() {
        assert_eq!(quartiles([5.0, 1.0, 3.0, 100.0, 2.0].into_iter()), [2.0, 3.0, 5.0]);
        assert_eq!(quartiles([2.0, 4.0].into_iter()), [2.5, 3.0, 3.5]);
        assert_eq!(quartiles([7.0].into_iter()), [7.0; 3]);
    }

    #[test]
    fn the_order_rotates_and_the_first_contender_is_the_control() {
        let order = &RefCell::new(String::new());
        let contenders = [("a", 2), ("b", 6)].map(|(name, seconds)| {
            Contender::self_checking(name, move || {
                order.borrow_mut().push_str(name);
                taking(seconds)
            })
        });
        let outcome = Race::new("", contenders, []).per(2).slow().run(Effort::Full).unwrap();
        assert_eq!(*order.borrow(), ["ab", "aba", "baa", "aab"].concat());
        let times: Vec<_> = outcome.timings.iter().map(|it| (it.name, it.seconds)).collect();
        assert_eq!(times, [("a", 1.0), ("b", 3.0), ("control", 1.0)]);
        assert!(outcome.control.met());
    }

    #[test]
    fn runs_soon_after_the_check_are_not_timed() {
        assert_only_warm_runs_are_timed(|race| race);
    }

    #[test]
    fn a_case_warms_up_in_full_if_it_is_the_first_or_follows_a_pause() {
        assert_only_warm_runs_are_timed(|race| race.brief(None));
        assert_only_warm_runs_are_timed(|race| race.brief(Some(Instant::now() - STAYS_WARM)));
    }

    #[test]
    fn a_dropped_peer_takes_its_targets_with_it_and_the_first_contender_stays() {
        let contenders =
            ["a", "ash, f32", "wgpu"].map(|name| Contender::self_checking(name, || taking(1)));
        let targets = ["ash, f32", "wgpu"].map(|peer| Target::Time(peer, Bound::AtMost(1.0)));
        let race = Race::new("", contenders, targets).slow().without(&["a".into()]);
        let outcome = race.run(Effort::Quick).unwrap();
        let names: Vec<_> = outcome.timings.iter().map(|it| it.name).collect();
        assert_eq!(names, ["a", "wgpu", "control"]);
        assert_eq!(outcome.verdicts.iter().map(|it| &it.what).collect::<Vec<_>>(), ["time ÷ wgpu"]);
    }

    #[test]
    fn a_contender_that_works_only_once_fails_the_race() {
        let mut answer = Some(7);
        let lazy = Contender::new("lazy", &Rc::new(vec![7]), vec![0], |output| {
            output[0] = answer.take().unwrap_or(output[0]);
            taking(1)
        });
        let error = Race::new("", [lazy], []).run(Effort::Quick).unwrap_err();
        assert_eq!(format!("{error:#}"), "checking lazy: word 0 was never written");
    }
}
