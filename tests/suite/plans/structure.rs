//! Ports, nesting, devices and explanations.

use volten::{Feature, Handle, Kernel, LazyKernel, Param, Plan, Recorder, args};
use volten_tests::gpu;

use super::{ADD, APPEND, Words, add};

volten::ports! {
    struct Given { x: Words, more: Vec<Words>, k: Param<u32> }
    struct Made { sum: Words, bytes: Handle<u8> }
}

#[test]
fn inputs_and_outputs_can_be_named_and_nested() {
    let gpu = gpu();
    let plan = Plan::new(|p, given: Given| {
        let start = p.call::<u32>(&ADD, args! { x: &given.x, k: &given.k })?;
        let sum =
            given.more.iter().try_fold(start, |sum, k| p.call(&ADD, args! { x: &sum, k: k }))?;
        Ok(Made { sum, bytes: p.upload(&[1, 2, 3])? })
    });
    let (mut job, one) = (plan.job(&gpu), gpu.upload(&[1]).unwrap());
    for count in [0, 3] {
        let made = job.run(Given { x: &one, more: vec![&one; count], k: 10 }).unwrap();
        let made = gpu.read(&made).unwrap();
        assert_eq!((made.sum, made.bytes), (vec![11 + count as u32], vec![1, 2, 3]));
    }
}

#[test]
fn a_plan_may_be_empty_or_return_its_input() {
    let gpu = gpu();
    Plan::new(|_, ()| Ok(())).job(&gpu).run(()).unwrap();
    let mut x = gpu.upload(&[1]).unwrap();
    let same = Plan::new(|_, x: Words| Ok(x)).job(&gpu).run(&x).unwrap();
    x.write(&[2]).unwrap();
    assert_eq!(same.read().unwrap(), [1]);
}

#[test]
fn plans_nest_and_fuse_across_the_seam() {
    let gpu = gpu();
    let inner =
        Plan::new(|p, (x, k): (Words, Param<u32>)| p.call::<u32>(&ADD, args! { x: &x, k: &k }));
    let outer = Plan::new(move |p, (x, k): (Words, Param<u32>)| {
        let once = p.apply(&inner, (&x, &k))?;
        p.apply(&inner, (&once, 100))
    });
    let (mut job, x) = (outer.job(&gpu), gpu.upload(&[1, 2]).unwrap());
    assert_eq!(job.run((&x, 10)).unwrap().read().unwrap(), [111, 112]);
    assert_eq!(gpu.stats().dispatches, 1);
}

#[test]
fn a_nested_plan_writes_through_what_it_is_lent_and_returns_its_own() {
    let gpu = gpu();
    let inner =
        Plan::new(|p, mut x: Words| p.run(&APPEND, args! { x: &mut x, k: 1u32 }).map(|()| x));
    let outer = Plan::new(move |p, mut x: Words| {
        let first = p.apply(&inner, &mut x)?;
        Ok((first, p.apply(&inner, x.slice_mut(1..2))?))
    });
    let mut x = gpu.upload(&[1, 2, 3]).unwrap();
    let outputs = outer.job(&gpu).run(&mut x).unwrap();
    assert_eq!(
        gpu.read(&(outputs, x)).unwrap(),
        ((vec![11, 21, 31], vec![211]), vec![11, 211, 31])
    );
}

#[test]
fn a_builder_and_a_kernel_see_the_device() {
    let gpu = gpu();
    let third = LazyKernel::new(|device| {
        let body = if device.has(Feature::F64) {
            "return float(double(x) / 3.0lf);"
        } else {
            "return x / 3.0;"
        };
        Kernel::builder().each::<f32>("x").returns::<f32>().glsl(body)
    });
    let plan = Plan::new(move |p, x: Handle<f32>| {
        let lanes = p.upload(&[p.device().limits.subgroup_size])?;
        Ok((p.call::<f32>(&third.get(p.device())?, args! { x: &x })?, lanes))
    });
    let x = gpu.upload(&[0.75f32]).unwrap();
    for _ in 0..2 {
        let (third, lanes) = gpu.read(&plan.job(&gpu).run(&x).unwrap()).unwrap();
        assert!((third[0] - 0.25).abs() < 1e-6 && lanes == [gpu.device().limits.subgroup_size]);
    }
    assert_eq!(gpu.stats().pipelines, 1, "the second job found the kernel made");
}

#[test]
fn chains_issued_one_after_another_share_their_barriers() {
    let gpu = gpu();
    let plan = Plan::new(|p, mut chains: [Words; 4]| {
        chains.iter_mut().try_for_each(|x| {
            (1..=5u32).try_for_each(|k| p.run(&APPEND, args! { x: &mut *x, k: k }))
        })
    });
    let mut chains = [(); 4].map(|()| gpu.zeros::<u32>(1).unwrap());
    gpu.wait().unwrap();
    let before = gpu.stats().barriers;
    plan.job(&gpu).run(chains.each_mut()).unwrap();
    assert_eq!(gpu.stats().barriers - before, 4);
    assert_eq!(gpu.read(&chains).unwrap(), [[12345]; 4]);
}

#[test]
fn an_explanation_shows_levels_barriers_fusions_and_memory() {
    let gpu = gpu();
    let lines = [4, 5, 6, 7].map(|below| format!("{}:{}", file!(), line!() + below));
    let [first, second, third, last] = lines;
    let plan = Plan::new(|p, x: Words| {
        add(p, &x, 0)?;
        let y = p.call::<u32>(&ADD, args! { x: &x, k: 1u32 })?;
        let mut y = p.call::<u32>(&ADD, args! { x: &y, k: 2u32 })?;
        p.run(&APPEND, args! { x: &mut y, k: 3u32 })?;
        p.call::<u32>(&ADD, args! { x: &y, k: 4u32 })
    });
    let explanation =
        plan.named("say \"hi\"").job(&gpu).explain(&gpu.zeros::<u32>(8).unwrap()).unwrap();
    let expected = format!(
        "plan `say \"hi\"`
  dispatches: 3, levels: 3, barriers: 2
  pruned: 1, fused: 2 kernels into 1
  temporaries: 32 bytes, constants: 0 bytes
`add` is fused with `add`
`add` is not fused with `append`: the second is no value kernel, and has no load hook for the result
`append` is not fused with `add`: the first is no value kernel with a known thread count
level 0
  add + add on 8 threads: [input 0] -> [block 0] (at {first}, {second})
barrier {{Compute}} -> {{Compute}}
level 1
  append on 8 threads: [] -> [block 0] (at {third})
barrier {{Compute}} -> {{Compute}}
level 2
  add on 8 threads: [block 0] -> [output 0] (at {last})
"
    );
    assert_eq!(explanation.to_string(), expected);
    let dot = explanation.to_dot();
    for part in [
        r#"digraph "say \"hi\"" {"#,
        r#""input 0" -> n1;"#,
        "n1 -> n2 [",
        "n2 -> n3 [",
        r#"n3 -> "output 0";"#,
    ] {
        assert!(dot.contains(part), "{part} is not in {dot}");
    }
    assert_eq!((gpu.stats().dispatches, gpu.stats().pipelines), (0, 0));
}
