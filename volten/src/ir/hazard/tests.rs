//! The tracker against a model that keeps every access to every byte.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

const BUFFERS: usize = 3;
const BYTES: u64 = 12;

#[derive(Clone, Debug)]
enum Step {
    /// An operation's uses, each of a range of a buffer.
    Operation(Vec<(usize, Range<u64>, Use)>),
    Submit,
    /// The host waits for the submission this many before the latest.
    Wait(usize),
}

/// A past access to one byte, and the stages whose new work is known to follow it.
#[derive(Clone, Debug)]
struct Past {
    what: Use,
    step: usize,
    precedes: Stages,
}

#[derive(Default)]
struct Model {
    bytes: [[Vec<Past>; BYTES as usize]; BUFFERS],
}

impl Model {
    /// The narrowest barrier that orders `uses` after all that they conflict with.
    fn needs(&self, uses: &[(usize, Range<u64>, Use)]) -> Barrier {
        let mut barrier = Barrier::default();
        for (buffer, range, what) in uses {
            for past in range.clone().flat_map(|byte| &self.bytes[*buffer][byte as usize]) {
                if (past.what.writes || what.writes) && !past.precedes.contains(what.stage) {
                    barrier.before.insert(past.what.stage);
                    barrier.after.insert(what.stage);
                }
            }
        }
        barrier
    }

    fn order(&mut self, which: impl Fn(&Past) -> bool, after: Stages) {
        let all = self.bytes.iter_mut().flatten().flatten();
        all.filter(|past| which(past)).for_each(|past| past.precedes.insert(after));
    }

    fn perform(&mut self, step: usize, (buffer, range, what): (usize, Range<u64>, Use)) {
        for byte in range {
            let pasts = &mut self.bytes[buffer][byte as usize];
            // Whatever follows a write also follows all that the write had to follow.
            pasts.retain(|past| !what.writes || past.step == step);
            pasts.push(Past { what, step, precedes: Stages::default() });
        }
    }
}

fn step() -> impl Strategy<Value = Step> {
    let place = || {
        (0..BUFFERS, 0..BYTES, 1..=BYTES)
            .prop_map(|(buffer, start, len)| (buffer, start..BYTES.min(start + len)))
    };
    let with = move |what| place().prop_map(move |(buffer, range)| (buffer, range, what));
    let in_kernel = prop_oneof![
        4 => with(Use::read(Stage::Compute)),
        2 => with(Use::write(Stage::Compute)),
        1 => with(Use::read(Stage::Indirect)),
    ];
    let copy = (with(Use::read(Stage::Transfer)), with(Use::write(Stage::Transfer)));
    prop_oneof![
        8 => prop::collection::vec(in_kernel, 1..4).prop_map(Step::Operation),
        3 => copy.prop_map(|(from, to)| Step::Operation(vec![from, to])),
        1 => with(Use::read(Stage::Host)).prop_map(|read| Step::Operation(vec![read])),
        2 => Just(Step::Submit),
        1 => (0..3usize).prop_map(Step::Wait),
    ]
}

proptest! {
    #![proptest_config(Config { cases: 512, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_barrier_is_missing_and_none_is_needless(steps in prop::collection::vec(step(), 1..60)) {
        let (mut tracker, mut model) = (Tracker::default(), Model::default());
        let mut histories: [History; BUFFERS] = Default::default();
        let mut submissions = Vec::new();
        for (number, step) in steps.into_iter().enumerate() {
            match step {
                Step::Operation(uses) => {
                    let mut barrier = Barrier::default();
                    for (buffer, range, what) in &uses {
                        tracker.check(&histories[*buffer], range.clone(), *what, &mut barrier);
                    }
                    prop_assert_eq!(barrier, model.needs(&uses), "at step {}", number);
                    if barrier.is_needed() {
                        tracker.pass(barrier);
                        model.order(|past| barrier.before.contains(past.what.stage), barrier.after);
                    }
                    for (buffer, range, what) in uses.into_iter().filter(|(.., what)| what.stage != Stage::Host) {
                        tracker.stamp(&mut histories[buffer], range.clone(), what);
                        model.perform(number, (buffer, range, what));
                    }
                }
                Step::Submit => submissions.push((number, tracker.end_epoch())),
                Step::Wait(back) => {
                    if let Some(&(end, epoch)) = submissions.iter().rev().nth(back) {
                        tracker.settle(epoch);
                        DEVICE_STAGES.into_iter().for_each(|stage| model.order(|past| past.step < end, stage.into()));
                    }
                }
            }
        }
    }
}

#[test]
fn a_history_of_scattered_writes_stays_small_and_forgets_no_hazard() {
    let (tracker, mut history) = (Tracker::default(), History::default());
    let places = (0..3 * MAX_RANGES as u64).map(|index| 2 * index..2 * index + 1);
    places
        .clone()
        .for_each(|place| tracker.stamp(&mut history, place, Use::write(Stage::Transfer)));
    assert!(history.0.len() <= MAX_RANGES + 1);
    for place in places {
        let mut barrier = Barrier::default();
        tracker.check(&history, place, Use::read(Stage::Compute), &mut barrier);
        assert_eq!(barrier.before, Stage::Transfer.into());
    }
}
