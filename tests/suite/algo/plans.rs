//! The primitives inside plans, where their scratch memory is reused from run to run.

use volten::algo::{self, Order};
use volten::{Buffer, Handle, Plan, Recorder, Result};
use volten_tests::gpu;

use super::numbers::{assert_same, random};

/// Every primitive, each on an earlier one's result where it can be.
fn everything<R: Recorder>(
    r: &R,
    x: &Buffer<u32, R>,
    flags: &Buffer<u8, R>,
) -> Result<Vec<Buffer<u32, R>>> {
    let (mut kept, count) = algo::select(r, x, flags)?;
    let mut sums = algo::exclusive_scan(r, &kept)?;
    algo::sort_pairs(r, &mut kept, &mut sums, Order::Descending)?;
    let mut counts = algo::histogram(r, &sums, 100, ..)?;
    algo::sort(r, &mut counts, Order::Ascending)?;
    let (total, dot) = (algo::sum(r, &kept)?, algo::dot(r, &kept, &sums)?);
    Ok(vec![algo::argmax(r, &sums)?, algo::min(r, x)?, kept, count, sums, counts, total, dot])
}

#[test]
fn a_plan_gives_what_eager_calls_do_on_each_run() {
    let gpu = gpu();
    let plan = Plan::new(|p, (x, flags): (Handle<u32>, Handle<u8>)| everything(p, &x, &flags));
    let mut job = plan.job(&gpu);
    for (seed, len) in (1..).zip([30_001, 30_001, 30_001, 7, 0]) {
        let x = gpu.upload(&random(len, seed, |bits| bits as u32)).unwrap();
        let flags = gpu.upload(&random(len, seed, |bits| (bits >> 63) as u8)).unwrap();
        let (planned, eager) = (job.run((&x, &flags)), everything(&*gpu, &x, &flags));
        for (i, (planned, eager)) in planned.unwrap().iter().zip(eager.unwrap()).enumerate() {
            let case = format!("result {i} of run {seed}");
            assert_same(&planned.read().unwrap(), &eager.read().unwrap(), &case);
        }
    }
}

#[test]
fn a_plan_sorts_its_input_in_place() {
    let gpu = gpu();
    let plan = Plan::new(|p, mut keys: Handle<i32>| algo::sort(p, &mut keys, Order::Ascending));
    let mut job = plan.job(&gpu);
    for seed in [1, 2] {
        let mut expected = random(20_000, seed, |bits| bits as i32);
        let mut keys = gpu.upload(&expected).unwrap();
        job.run(&mut keys).unwrap();
        expected.sort_unstable();
        assert_same(&keys.read().unwrap(), &expected, "planned");
    }
}
