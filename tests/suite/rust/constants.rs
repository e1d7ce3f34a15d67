//! Parameters that a kernel is compiled for, and loops that are written out.

use volten::rust::{Thread, unroll, workgroup};
use volten::{Handle, Plan, Result};
use volten_tests::gpu;

use super::validate;

#[volten::kernel]
fn polynomial(#[constant] terms: &[i32], #[constant] bias: Option<i32>, #[each] x: i32) -> i32 {
    let mut sum = 0;
    unroll(terms.len(), |at| sum = sum * x + terms[at]);
    sum + bias.unwrap_or(0)
}

#[test]
fn each_value_has_a_kernel_that_is_compiled_once() -> Result<()> {
    let (gpu, x) = (gpu(), [3, -2, 0]);
    let on_device = gpu.upload(&x)?;
    let cases: [(&[i32], _); 5] = [
        (&[], None),
        (&[], Some(0)),
        (&[1, 0, -2], None),
        (&[-2, 0, 1], None),
        (&[1, 0], Some(-2)),
    ];
    for new_pipelines in [1, 0] {
        for (terms, bias) in cases {
            let before = gpu.stats().pipelines;
            let found = polynomial::call(&*gpu, terms, bias, &on_device)?.read()?;
            assert_eq!(found, x.map(|x| polynomial(terms, bias, x)), "{terms:?}, {bias:?}");
            assert_eq!(gpu.stats().pipelines - before, new_pipelines, "{terms:?}, {bias:?}");
            validate(polynomial::kernel(terms, bias));
        }
    }
    Ok(())
}

#[test]
fn floats_are_told_apart_by_their_bits() -> Result<()> {
    #[volten::kernel]
    fn bits(_: Thread, #[constant] value: f32) -> u32 {
        value.to_bits()
    }

    let gpu = gpu();
    for value in [0.0, -0.0, 1.0] {
        assert_eq!(bits::call(&*gpu, 1, value)?.read()?, [value.to_bits()]);
    }
    Ok(())
}

#[test]
fn a_constant_can_size_the_workgroup() -> Result<()> {
    #[volten::kernel(workgroup_size = [width, 1, 1])]
    fn totals(#[constant] width: u32, #[each] x: u32) -> u32 {
        workgroup::reduce(x, 0, |a, b| a + b) / width
    }

    let gpu = gpu();
    let x = gpu.upload(&[1, 3, 5, 7])?;
    assert_eq!(totals::call(&*gpu, 2, &x)?.read()?, [2, 2, 6, 6]);
    assert_eq!(totals::call(&*gpu, 4, &x)?.read()?, [4; 4]);
    assert!(totals::call(&*gpu, 0, &x).is_err());
    Ok(())
}

#[test]
fn a_plan_fuses_two_values_of_one_kernel() -> Result<()> {
    let gpu = gpu();
    let plan = Plan::new(|p, x: Handle<i32>| {
        polynomial::call(p, &[2, 1], None, &polynomial::call(p, &[1, 0, 0], None, &x)?)
    });
    let (mut job, x) = (plan.job(&gpu), gpu.upload(&[3, 4])?);
    assert_eq!(job.explain(&x)?.dispatches(), 1);
    assert_eq!(job.run(&x)?.read()?, [19, 33]);
    Ok(())
}
