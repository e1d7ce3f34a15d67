//! What plans have gained.

use std::sync::Arc;

use volten::{Counted, Handle, Param, Plan, Planner, Recorder, algo, closure};

use crate::support::{Outcome, on_gpu};

#[test]
fn a_plan_captures_weights_and_fuses_unless_told_not_to() -> Outcome {
    on_gpu(|gpu| {
        let (weights, x) = (Arc::new(gpu.upload(&[1, 10, 100])?), gpu.upload(&[3, 2, 1])?);
        let plan = Plan::new(move |p, (x, k): (Handle<i32>, Param<i32>)| {
            let weighed = p.map((&x, &p.capture(&weights)?), closure!(|(x, w)| x * w))?;
            p.map(&weighed, closure!(|x| x + k))
        });
        for (plan, dispatches) in [(plan.clone(), 1), (plan.without_fusion(), 2)] {
            let mut job = plan.job(gpu);
            job.prepare((&x, 0))?;
            assert_eq!(job.run((&x, 5))?.read()?, [8, 25, 105]);
            assert_eq!(job.explain((&x, 5))?.dispatches(), dispatches);
        }
        Ok(())
    })
}

#[test]
fn a_loop_ends_at_the_step_where_its_condition_first_holds() -> Outcome {
    let halve = Plan::new(|p, (mut x, mut y): (Handle<u32>, Handle<u32>)| {
        p.loop_until(100, || {
            p.update((&mut x, &mut y), closure!(|(x, y)| (*x, *y) = (*x / 2, *y + 1)))?;
            p.map(&algo::max(p, &x)?, closure!(|most| u32::from(most < 10)))
        })
    });
    on_gpu(|gpu| {
        let mut state = (gpu.upload(&[72u32, 16])?, gpu.zeros::<u32>(2)?);
        assert_eq!(halve.job(gpu).run(&mut state)?.read()?, [3]);
        assert_eq!((state.0.read()?, state.1.read()?), (vec![9, 2], vec![3, 3]));
        Ok(())
    })
}

#[test]
fn counted_elements_go_into_and_out_of_a_job() -> Outcome {
    let thin = Plan::new(|p, x: Counted<u32, Planner>| {
        algo::filter(p, &p.map(&x, closure!(|x| x - 2))?, closure!(|x| x > 2))
    });
    on_gpu(|gpu| {
        let (mut job, count) = (thin.job(gpu), gpu.upload(&[3])?);
        let once = job.run(&Counted::new(gpu.upload(&[9, 3, 6, 50])?, &count)?)?;
        assert_eq!((once.read()?, job.run(&once)?.read()?), (vec![7, 4], vec![5]));
        Ok(())
    })
}
