//! Seeded random programs of writes, fills, copies, dispatches, drops and reads, against the CPU.

use std::ops::Range;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use volten::args;
use volten_tests::gpu;

use super::{add, add_in_place, twice};

const BUFFERS: usize = 4;
const LEN: usize = 4096;

#[derive(Clone, Debug)]
enum Action {
    Write(u32),
    Fill(u32),
    AddInPlace(u32),
    /// These take the same range of the next buffer.
    Copy,
    Twice,
    /// Drops the buffer, for a fresh one made from the next.
    Replace(u32),
    Snapshot,
    Flush,
    Wait,
}

fn step() -> impl Strategy<Value = (usize, Range<usize>, Action)> {
    let action = prop_oneof![
        2 => any::<u32>().prop_map(Action::Write),
        2 => any::<u32>().prop_map(Action::Fill),
        5 => any::<u32>().prop_map(Action::AddInPlace),
        2 => Just(Action::Copy),
        5 => Just(Action::Twice),
        3 => any::<u32>().prop_map(Action::Replace),
        1 => Just(Action::Snapshot),
        1 => Just(Action::Flush),
        1 => Just(Action::Wait),
    ];
    let bound =
        || prop_oneof![1 => 0..=LEN, 4 => (0..=4usize).prop_map(|quarter| quarter * LEN / 4)];
    (0..BUFFERS, (bound(), bound()).prop_map(|(a, b)| a.min(b)..a.max(b)), action)
}

#[test]
fn random_programs_match_the_cpu() {
    let (gpu, add, add_in_place, twice) = (gpu(), add(), add_in_place(), twice());
    let config = Config {
        cases: 30,
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&prop::collection::vec(step(), 80), |steps| {
        let mut model = vec![vec![0u32; LEN]; BUFFERS];
        let mut buffers: Vec<_> = (0..BUFFERS).map(|_| gpu.zeros::<u32>(LEN).unwrap()).collect();
        let mut snapshots = Vec::new();
        for (index, range, action) in steps {
            let pair = [index, (index + 1) % BUFFERS];
            let ([this, next], [ours, theirs]) =
                (buffers.get_disjoint_mut(pair)?, model.get_disjoint_mut(pair)?);
            let (mut to, from) = (this.slice_mut(range.clone()), next.slice(range.clone()));
            let cells = ours[range.clone()].iter_mut().zip(&theirs[range.clone()]);
            match action {
                Action::Write(seed) => {
                    cells.zip(0..).for_each(|((to, _), i)| *to = seed ^ i);
                    to.write(&ours[range])?;
                }
                Action::Fill(value) => {
                    ours[range].fill(value);
                    to.fill(value)?;
                }
                Action::AddInPlace(k) => {
                    cells.for_each(|(to, _)| *to = to.wrapping_add(k));
                    gpu.run(&add_in_place, args! { data: to, k: k })?;
                }
                Action::Copy => {
                    cells.for_each(|(to, from)| *to = *from);
                    gpu.copy(from, to)?;
                }
                Action::Twice => {
                    cells.for_each(|(to, from)| *to = from.wrapping_mul(2));
                    gpu.run(&twice, args! { input: from, output: to })?;
                }
                Action::Replace(k) => {
                    *ours = theirs.iter().map(|x| x.wrapping_add(k)).collect();
                    *this = gpu.call(&add, args! { x: &*next, k: k })?;
                }
                Action::Snapshot => snapshots.push((to.read_later()?, ours[range].to_vec())),
                Action::Flush => gpu.flush()?,
                Action::Wait => gpu.wait()?,
            }
        }
        for (snapshot, expected) in snapshots {
            prop_assert!(snapshot.wait()? == expected);
        }
        for (buffer, expected) in buffers.iter().zip(model) {
            prop_assert!(buffer.read()? == expected);
        }
        Ok(())
    });
    outcome.unwrap();
}
