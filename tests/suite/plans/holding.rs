//! Keeping a job: captured buffers, states, preparing, and inputs that keep moving.

use std::sync::Arc;

use volten::{
    ArgumentProblem, Error, Format, Handle, ImageHandle, Plan, Recorder, Result, algo, args,
    closure,
};
use volten_tests::gpu;

use super::{APPEND, Words, add};

#[test]
fn a_captured_buffer_is_read_where_it_lies_and_never_written() -> Result<()> {
    let gpu = gpu();
    let mut weights = Arc::new(add(&*gpu, &gpu.upload(&[1, 2, 3, 4])?, 10)?.with_shape([2, 2])?);
    let shared = weights.clone();
    let plan = Plan::new(move |p, x: Words| {
        let step = |x: &Words| p.map((x, &p.capture(&shared)?), closure!(|(x, w)| x + w));
        Ok((p.repeat(3, x, step)?, p.capture(&shared)?))
    });
    let (mut job, x) = (plan.job(&gpu), gpu.zeros(4)?.with_shape([2, 2])?);
    let (sums, mut copy) = job.run(&x)?;
    assert_eq!((sums.read()?, copy.read()?), (vec![33, 36, 39, 42], vec![11, 12, 13, 14]));
    copy.fill(0)?;
    assert_eq!((weights.read()?[0], job.explain(&x)?.temporary_bytes()), (11, 0));

    let other = volten_tests::gpu();
    let foreign = plan.job(&other).run(&other.zeros(4)?.with_shape([2, 2])?).unwrap_err();
    assert!(foreign.to_string().contains("a captured buffer"), "{foreign}");
    let shared = weights.clone();
    let writing =
        Plan::new(move |p, ()| p.run(&APPEND, args! { x: &mut p.capture(&shared)?, k: 1u32 }));
    let error = writing.job(&gpu).run(()).unwrap_err();
    assert!(matches!(error, Error::Argument { problem: ArgumentProblem::ReadOnly, .. }), "{error}");

    // A pending run has it first.
    let pending = job.run(&x)?.0;
    drop((job, plan, writing));
    Arc::get_mut(&mut weights).expect("nothing else has it").fill(0)?;
    assert_eq!(pending.read()?, [33, 36, 39, 42]);
    Ok(())
}

volten::ports! {
    struct Pair { left: Handle<u32>, right: [Handle<u32>; 1] }
}

#[test]
fn a_run_takes_a_reference_to_its_state() -> Result<()> {
    let gpu = &*gpu();
    let one = || gpu.upload(&[1u32]).unwrap();
    let mut job = Plan::new(|p, (a, [b]): (Words, [Words; 1])| Ok((add(p, &b, 1)?, [a]))).job(gpu);
    let state = gpu.repeat(5, (one(), [one()]), |state| job.run(state))?;
    assert_eq!(gpu.read(&state)?, (vec![4], [vec![3]]));

    let plan = Plan::new(|p, (mut pair, mut more): (Pair, Vec<Words>)| {
        [&mut pair.left, &mut pair.right[0], &mut more[1]]
            .into_iter()
            .try_for_each(|x| p.run(&APPEND, args! { x, k: 2u32 }))
    });
    let mut state = (Pair { left: one(), right: [one()] }, vec![one(), one()]);
    plan.job(gpu).run(&mut state)?;
    assert!(matches!(plan.job(gpu).run(&state), Err(Error::Argument { .. })));
    let (pair, more) = gpu.read(&state)?;
    assert_eq!((pair.left, pair.right, more), (vec![12], [vec![12]], vec![vec![1], vec![12]]));
    Ok(())
}

#[test]
fn a_prepared_job_compiles_nothing_more_at_any_length() -> Result<()> {
    let gpu = gpu();
    let plan = Plan::new(|p, x: Words| {
        let mut y = add(p, &add(p, &x, 1)?, 2)?;
        p.run(&APPEND, args! { x: &mut y, k: 3u32 })?;
        algo::sum(p, &add(p, &y, 4)?)
    });
    let mut job = plan.job(&gpu);
    job.prepare(&gpu.zeros(1)?)?;
    assert_eq!((gpu.stats().pipelines, gpu.stats().dispatches), (3, 0));
    for len in [1, 2, 33, 1000] {
        assert_eq!(job.run(&gpu.zeros(len)?)?.read()?, [37 * len as u32]);
    }
    assert_eq!(gpu.stats().pipelines, 3);
    Ok(())
}

#[test]
fn fresh_inputs_and_kept_outputs_settle_into_replays() -> Result<()> {
    let gpu = gpu();
    let plan = Plan::new(|p, (mut x, bytes, image): (Words, Handle<u8>, ImageHandle)| {
        p.run(&APPEND, args! { x: &mut x, k: 7u32 })?;
        Ok((algo::select(p, &x, &bytes)?.1, bytes, image))
    });
    let (mut job, mut kept) = (plan.job(&gpu), Vec::new());
    for round in 0..40 {
        // Keeping them all makes each a new block, as a device that is behind would.
        let (mut x, bytes) = (gpu.upload(&[round; 3])?, gpu.upload(&[1, round as u8 % 2, 0])?);
        let image = gpu.upload_image(Format::R8, [1, 1], &[round as u8])?;
        kept.push((job.run((&mut x, &bytes, &image))?, x, bytes, image));
    }
    for (((count, bytes, image), x, ..), round) in kept.iter().zip(0..) {
        let expected = (vec![1 + round % 2], vec![1, round as u8 % 2, 0], vec![10 * round + 7; 3]);
        assert_eq!((count.read()?, bytes.read()?, x.read()?), expected);
        assert_eq!(image.read::<u8>()?, [round as u8]);
    }
    assert_eq!(gpu.stats().recordings, 13);

    // Buffers that stay where they are need no copies.
    let (_, x, bytes, image) = &mut kept[0];
    let mut barriers = || {
        gpu.wait()?;
        let before = gpu.stats().barriers;
        job.run((&mut *x, &*bytes, &*image)).map(|_| gpu.stats().barriers - before)
    };
    let counts = (0..30).map(|_| barriers()).collect::<Result<Vec<_>>>()?;
    assert!(counts[29] < counts[1], "{counts:?}");
    Ok(())
}

#[test]
fn fusion_can_be_switched_off_for_one_plan() -> Result<()> {
    let gpu = gpu();
    let inner = Plan::new(|p, x: Words| algo::sum(p, &add(p, &add(p, &x, 1)?, 2)?));
    let around = |inner: Plan<Words, Words>| {
        Plan::new(move |p, x: Words| add(p, &add(p, &p.apply(&inner, &x)?, 3)?, 4))
    };
    let (apart, x) = (inner.clone().without_fusion(), gpu.upload(&[0, 0])?);
    for (plan, dispatches) in
        [(around(inner.clone()), 2), (around(apart), 4), (around(inner).without_fusion(), 5)]
    {
        let mut job = plan.job(&gpu);
        let explanation = job.explain(&x)?;
        assert_eq!((explanation.dispatches(), job.run(&x)?.read()?), (dispatches, vec![13]));
        assert_eq!(
            explanation.to_string().contains("switched off"),
            dispatches > 2,
            "{explanation}"
        );
    }
    Ok(())
}
