//! Seeded random graphs. A plan, the same calls made one by one, and the CPU must all agree.

use std::fmt::Debug;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use volten::{
    Buffer, Element, Handle, Kernel, Param, Plan, Recorder, Result, Slice, args, closure,
};
use volten_tests::gpu;

use super::sequences::{NEEDED, has_sequence};

/// Long enough for siblings to fuse, and short enough for one workgroup.
const LONG: usize = 16_400;
const SHORT: usize = 70;
const VARIABLES: usize = 5;

/// Arithmetic that Vulkan and Rust both round correctly. No expression has a product inside a sum,
/// so only fusion across kernels could contract one, and results must match to the bit.
trait Number: Element + PartialEq + Debug + Send + Sync {
    fn from_seed(seed: u32) -> Self;
    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
}

impl Number for u32 {
    fn from_seed(seed: u32) -> Self {
        seed.wrapping_mul(0x9e37_79b9) | 1
    }
    fn plus(self, other: Self) -> Self {
        self.wrapping_add(other)
    }
    fn times(self, other: Self) -> Self {
        self.wrapping_mul(other)
    }
}

impl Number for f32 {
    fn from_seed(seed: u32) -> Self {
        0.5 + u32::from_seed(seed) as f32 / u32::MAX as f32
    }
    fn plus(self, other: Self) -> Self {
        self + other
    }
    fn times(self, other: Self) -> Self {
        self * other
    }
}

/// Sets variable `to`, from `a` and `b`.
#[derive(Clone, Copy, Debug)]
struct Step {
    action: Action,
    to: usize,
    a: usize,
    b: usize,
}

#[derive(Clone, Copy, Debug)]
enum Action {
    Sum,
    Scale(u32),
    ScaleByParameter,
    /// Scales by one element of `b`.
    ScaleByElement(usize),
    Reverse,
    /// These change `to` in place, from this element on.
    Accumulate(usize),
    Copy(usize),
    Fill(usize, u32),
    Upload(u32),
}

struct Kernels {
    sum: Kernel,
    scale: Kernel,
    reverse: Kernel,
    accumulate: Kernel,
}

impl Kernels {
    fn new<T: Number>() -> Result<Self> {
        let value = || Kernel::builder().returns::<T>();
        Ok(Self {
            sum: value().each::<T>("a").each::<T>("b").wgsl("return a + b;")?,
            scale: value().each::<T>("a").scalar::<T>("k").glsl("return a * k;")?,
            reverse: value().input::<T>("a").wgsl("return a[arrayLength(&a) - 1u - gid.x];")?,
            accumulate: Kernel::builder().each_mut::<T>("sum").each::<T>("a").wgsl("sum += a;")?,
        })
    }

    fn perform<T: Number, R: Recorder>(
        &self,
        r: &R,
        steps: &[Step],
        variables: &mut [Buffer<T, R>],
        parameter: Slice<T, R>,
    ) -> Result<()> {
        for &Step { action, to, a, b } in steps {
            let (x, y) = (&variables[a], &variables[b]);
            variables[to] = match action {
                Action::Sum => r.call(&self.sum, args! { a: x, b: y })?,
                Action::Scale(seed) => {
                    r.call(&self.scale, args! { a: x, k: T::from_seed(seed) })?
                }
                Action::ScaleByParameter => r.call(&self.scale, args! { a: x, k: parameter })?,
                Action::ScaleByElement(at) => {
                    r.call(&self.scale, args! { a: x, k: y.slice(at..=at) })?
                }
                Action::Reverse => r.call(&self.reverse, args! { a: x })?,
                Action::Upload(seed) => r.upload(&numbers::<T>(seed, x.len()))?,
                Action::Accumulate(start) | Action::Copy(start) | Action::Fill(start, _) => {
                    let [to, from] =
                        variables.get_disjoint_mut([to, (to + 1) % VARIABLES]).unwrap();
                    let (mut to, from) = (to.slice_mut(start..), from.slice(start..));
                    match action {
                        Action::Fill(_, seed) => to.fill(T::from_seed(seed))?,
                        Action::Copy(_) => r.copy(from, to)?,
                        _ => r.run(&self.accumulate, args! { sum: to, a: from })?,
                    }
                    continue;
                }
            };
        }
        Ok(())
    }
}

fn on_the_cpu<T: Number>(steps: &[Step], variables: &mut [Vec<T>], parameter: T) {
    for &Step { action, to, a, b } in steps {
        let (x, y, old, next) =
            (&variables[a], &variables[b], &variables[to], &variables[(to + 1) % VARIABLES]);
        let element = |i: usize| match action {
            Action::Sum => x[i].plus(y[i]),
            Action::Scale(seed) => x[i].times(T::from_seed(seed)),
            Action::ScaleByParameter => x[i].times(parameter),
            Action::ScaleByElement(at) => x[i].times(y[at]),
            Action::Reverse => x[x.len() - 1 - i],
            Action::Upload(seed) => T::from_seed(seed ^ i as u32),
            Action::Accumulate(start) | Action::Copy(start) | Action::Fill(start, _)
                if i < start =>
            {
                old[i]
            }
            Action::Accumulate(_) => old[i].plus(next[i]),
            Action::Copy(_) => next[i],
            Action::Fill(_, seed) => T::from_seed(seed),
        };
        variables[to] = (0..x.len()).map(element).collect();
    }
}

fn numbers<T: Number>(seed: u32, len: usize) -> Vec<T> {
    (0..len as u32).map(|i| T::from_seed(seed ^ i)).collect()
}

fn step() -> impl Strategy<Value = Step> {
    let start = || prop::sample::select(vec![0, 0, 3, 64]);
    let action = prop_oneof![
        8 => Just(Action::Sum),
        4 => any::<u32>().prop_map(Action::Scale),
        3 => Just(Action::ScaleByParameter),
        1 => start().prop_map(Action::ScaleByElement),
        2 => Just(Action::Reverse),
        2 => start().prop_map(Action::Accumulate),
        1 => start().prop_map(Action::Copy),
        1 => (start(), any::<u32>()).prop_map(|(start, seed)| Action::Fill(start, seed)),
        1 => any::<u32>().prop_map(Action::Upload),
    ];
    (action, 0..VARIABLES, 0..VARIABLES, 0..VARIABLES).prop_map(|(action, to, a, b)| Step {
        action,
        to,
        a,
        b,
    })
}

fn config(seed: u64) -> Config {
    Config {
        cases: 24,
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        ..Config::default()
    }
}

fn check<T: Number>(seed: u64, len: usize) {
    let (gpu, kernels) = (gpu(), Arc::new(Kernels::new::<T>().unwrap()));
    let [fused, sequences] = [0; 2].map(std::cell::Cell::new);
    let config = config(seed);
    let programs = prop::collection::vec(step(), 5..40).prop_map(move |mut steps| {
        // A sequence needs many levels in a row, and no transfer among them.
        if len == SHORT {
            steps.retain(|it| {
                !matches!(it.action, Action::Upload(_) | Action::Copy(_) | Action::Fill(..))
            });
            steps.truncate(10);
            steps.push(Step { action: Action::Reverse, to: 0, a: 0, b: 0 });
            steps = steps.repeat(10);
        }
        steps
    });
    let outcome = TestRunner::new(config).run(&programs, |steps| {
        let (shared, program) = (kernels.clone(), steps.clone());
        let plan = Plan::new(move |p, (mut variables, parameter): (Vec<Handle<T>>, Param<T>)| {
            shared.perform(p, &program, &mut variables, parameter.as_slice())?;
            variables.truncate(2);
            Ok(variables)
        });
        let mut job = plan.job(&gpu);
        for round in 1..=2 {
            let (mut model, parameter): (Vec<_>, _) = (
                (0..VARIABLES as u32).map(|i| numbers::<T>((round * 8 + i) << 8, len)).collect(),
                T::from_seed(round),
            );
            let upload = || model.iter().map(|data| gpu.upload(data)).collect::<Result<Vec<_>>>();
            let (mut eager, mut inputs) = (upload()?, upload()?);
            let start = gpu.stats().dispatches;
            let planned = job.run((inputs.iter_mut().collect::<Vec<_>>(), parameter))?;
            let middle = gpu.stats().dispatches;
            kernels.perform(&*gpu, &steps, &mut eager, gpu.upload(&[parameter])?.as_slice())?;
            // A plan may give a copy or a fill to a kernel.
            let moves =
                steps.iter().filter(|it| matches!(it.action, Action::Copy(_) | Action::Fill(..)));
            prop_assert!(middle - start <= gpu.stats().dispatches - middle + moves.count() as u64);
            on_the_cpu(&steps, &mut model, parameter);
            prop_assert!(gpu.read(&eager)? == model, "eager calls differ from the CPU");
            let explanation =
                job.explain((inputs.iter_mut().collect::<Vec<_>>(), parameter))?.to_string();
            prop_assert!(
                gpu.read(&planned)? == model[..2],
                "the plan differs from the CPU:\n{}",
                explanation
            );
            fused.set(fused.get() + usize::from(!explanation.contains("fused: 0")));
            sequences.set(sequences.get() + usize::from(has_sequence(&explanation)));
        }
        Ok(())
    });
    outcome.unwrap();
    assert!(fused.get() >= 16, "only {} runs had a fusion to test", fused.get());
    if len == SHORT && gpu.supports(&NEEDED) {
        assert!(sequences.get() >= 16, "only {} runs had a sequence to test", sequences.get());
    }
}

#[test]
fn on_integers() {
    check::<u32>(3, LONG);
}

#[test]
fn on_floats() {
    check::<f32>(4, LONG);
}

#[test]
fn in_one_workgroup() {
    check::<u32>(6, SHORT);
}

/// The steps are repeated often enough to become a loop, or until a count runs out.
#[test]
fn in_loops() {
    let (gpu, kernels) = (gpu(), Arc::new(Kernels::new::<u32>().unwrap()));
    let (rolled, config) =
        (std::cell::Cell::new(0), Config { cases: 12, max_shrink_iters: 50, ..config(5) });
    let outcome = TestRunner::new(config).run(&prop::collection::vec(step(), 3..12), |steps| {
        for (is_gated, times) in [(false, 4400 / steps.len()), (true, 5)] {
            let (kernels, program) = (kernels.clone(), steps.clone());
            let plan =
                Plan::new(move |p, (mut variables, parameter): (Vec<Handle<u32>>, Param<u32>)| {
                    let perform = |variables: &mut [_]| {
                        kernels.perform(p, &program, variables, parameter.as_slice())
                    };
                    if is_gated {
                        let mut left = p.upload(&[times as u32])?;
                        p.loop_until(1000, || {
                            let mut next = variables
                                .iter()
                                .map(Buffer::try_clone)
                                .collect::<Result<Vec<_>>>()?;
                            perform(&mut next)?;
                            next.iter()
                                .zip(&mut variables)
                                .try_for_each(|(from, to)| p.copy(from, to))?;
                            p.update(&mut left, closure!(|it| *it -= 1))?;
                            p.map(&left, closure!(|it| u32::from(it == 0)))
                        })?;
                    } else {
                        p.repeat(times, (), |()| perform(&mut variables))?;
                    }
                    variables.truncate(2);
                    Ok(variables)
                });
            let mut model =
                Vec::from_iter((0..VARIABLES as u32).map(|i| numbers::<u32>(i << 8, SHORT)));
            let mut inputs =
                model.iter().map(|data| gpu.upload(data)).collect::<Result<Vec<_>>>()?;
            (0..times).for_each(|_| on_the_cpu(&steps, &mut model, 3));
            let mut job = plan.job(&gpu);
            let explanation = job.explain((&mut inputs, 3))?.to_string();
            prop_assert!(gpu.read(&job.run((&mut inputs, 3))?)? == model[..2], "{}", explanation);
            rolled.set(rolled.get() + usize::from(!is_gated && explanation.contains("loop of")));
        }
        Ok(())
    });
    outcome.unwrap();
    assert!(rolled.get() >= 6, "only {} became loops", rolled.get());
}
