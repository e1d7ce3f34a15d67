//! `reduce` and `scan` with a closure, and Philox.

use volten::rust::{philox, philox_normal, philox_uniform};
use volten::{Handle, Plan, Result, algo, closure};
use volten_tests::gpu;

pub(super) const IDENTITY: [u32; 2] = [1, 0];

/// The map `x * a + b` that does `first` and then `second`. It does not commute.
#[volten::function]
pub(super) fn compose(first: [u32; 2], [a, b]: [u32; 2]) -> [u32; 2] {
    [first[0].wrapping_mul(a), first[1].wrapping_mul(a).wrapping_add(b)]
}

/// Maps that lose nothing, so that each shows in a result.
pub(super) fn maps(len: usize) -> Vec<[u32; 2]> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| [random.u32(..) | 1, random.u32(..)]).collect()
}

#[test]
fn an_operator_captures_and_runs_in_a_plan() -> Result<()> {
    let gpu = gpu();
    let plan = Plan::new(|p, (x, modulus): (Handle<u32>, volten::Param<u32>)| {
        let add = closure!(|a: u32, b: u32| (a + b) % modulus);
        Ok((algo::reduce(p, x.slice(1..), 0, add)?, algo::scan(p, &x, 0, add)?))
    });
    let (mut job, x) = (plan.job(&gpu), gpu.upload(&[3u32; 3000])?.with_shape([100, 30])?);
    for modulus in [7, 1000] {
        let (total, running) = job.run((&x, modulus))?;
        assert_eq!((total.read()?, running.shape()), (vec![3 * 2999 % modulus], x.shape()));
        assert!(running.read()?.into_iter().eq((1..=3000).map(|count| 3 * count % modulus)));
    }
    Ok(())
}

#[test]
fn philox_is_the_built_in_generator() -> Result<()> {
    let (gpu, key) = (gpu(), [0x89ab_cdef, 0x0123_4567]);
    let on_cpu: Vec<_> = (0..100).map(|at| philox([at, 0, 0, 0], key)).collect();
    let bits = gpu.generate(100, closure!(|at| philox([at as u32, 0, 0, 0], key)))?;
    assert_eq!(bits.read()?, on_cpu);
    assert_eq!(
        algo::random_bits(&*gpu, 0x0123_4567_89ab_cdef, 400)?.read()?,
        on_cpu.as_flattened()
    );

    let floats = gpu.map(&bits, closure!(|bits| [philox_uniform(bits), philox_normal(bits)]))?;
    for ([uniform, normal], bits) in floats.read()?.into_iter().zip(on_cpu) {
        assert_eq!(uniform, philox_uniform(bits));
        let is_near = normal.iter().zip(philox_normal(bits)).all(|(a, b)| (a - b).abs() < 5e-3);
        assert!(is_near, "{normal:?} from {bits:?}");
    }
    Ok(())
}
