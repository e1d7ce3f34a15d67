//! Kernels written in Rust. The random programs of `tests/programs` cover the language itself.
#![expect(
    clippy::op_ref,
    clippy::cast_abs_to_unsigned,
    clippy::double_ended_iterator_last,
    clippy::manual_contains,
    reason = "each way to write a thing is under test"
)]

mod algorithms;
mod calls;
mod checked;
mod closures;
mod constants;
mod floats;
mod glam;
mod images;
mod integers;
mod items;
mod plans;
mod refusals;
mod threads;
mod workgroups;

use volten::Kernel;

/// Runs spirv-val on a kernel.
fn validate(kernel: volten::Result<Kernel>) {
    let program = volten_compiler::Program::from_bytes(&kernel.unwrap().to_bytes()).unwrap();
    volten_tests::spirv_val(&program).unwrap();
}

/// One expression on one input.
struct Outcome<I, O> {
    source: &'static str,
    input: I,
    device: O,
    cpu: O,
}

/// The [`Outcome`] of each expression on each input, in one kernel.
macro_rules! outcomes {
    ($gpu:expr, $inputs:expr, |$input:tt: $ty:ty| -> $result:ty { $($expr:expr;)* }) => {{
        const SOURCES: &[&str] = &[$(stringify!($expr)),*];

        #[volten::kernel]
        fn all(#[each] $input: $ty) -> [$result; SOURCES.len()] {
            [$($expr),*]
        }

        let (gpu, inputs): (&volten::Gpu, &[$ty]) = (&$gpu, &$inputs);
        assert!(!inputs.is_empty());
        $crate::rust::validate(all::kernel());
        let results = all::call(gpu, &gpu.upload(inputs).unwrap()).unwrap().read().unwrap();
        let rows = inputs.iter().zip(results).flat_map(|(&input, results)| {
            let each = SOURCES.iter().zip(results).zip(all(input));
            each.map(move |((source, device), cpu)| $crate::rust::Outcome { source, input, device, cpu })
        });
        rows.collect::<Vec<_>>()
    }};
}

use outcomes;

/// Fails with the first wrong result of each expression. `agree` is given the device's, then the CPU's.
#[track_caller]
fn check<I: std::fmt::Debug, O: std::fmt::Debug>(
    outcomes: &[Outcome<I, O>],
    agree: impl Fn(&O, &O) -> bool,
) {
    let mut wrong = std::collections::BTreeMap::new();
    for Outcome { source, input, device, cpu } in outcomes {
        if !agree(device, cpu) {
            let line = || format!("`{source}` of {input:?} is {device:?}, not {cpu:?}\n");
            wrong.entry(source).or_insert_with(line);
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.into_values().collect::<String>());
}

/// Each pair of `values`.
fn pairs<T: Copy>(values: &[T]) -> Vec<[T; 2]> {
    values.iter().flat_map(|&a| values.iter().map(move |&b| [a, b])).collect()
}

/// Whether two floats differ by at most `share` of the right one, or of `floor` if that is more.
fn is_near(found: f64, right: f64, share: f64, floor: f64) -> bool {
    found == right
        || found.is_nan() && right.is_nan()
        || right.is_finite() && (found - right).abs() <= share * right.abs().max(floor)
}
