//! A wrong argument to a complete shader is an error that names it, and changes nothing.

use volten::{ArgumentProblem, Error, Kernel, args};
use volten_tests::gpu;

use super::assert_mentions;

#[track_caller]
fn assert_refused(result: volten::Result<()>, name: &str, right: ArgumentProblem) -> String {
    match result {
        Err(Error::Argument { argument, problem, reason, .. }) => {
            assert_eq!((&*argument, problem), (name, right), "{reason}");
            reason
        }
        other => panic!("expected an error for `{name}`, got {other:?}"),
    }
}

#[test]
fn each_sort_of_wrong_argument_is_told_apart() {
    use ArgumentProblem::{Kind, Missing, ReadOnly, Repeated, Type, Unknown};
    let gpu = gpu();
    let wgsl = "
        struct Settings { factor: f32, n: u32 }
        @group(0) @binding(0) var<storage, read_write> data: array<f32>;
        @group(0) @binding(1) var<uniform> settings: Settings;
        @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
            if id.x < settings.n { data[id.x] *= settings.factor; }
        }";
    let glsl = include_str!("../../fixtures/shaders/scale.comp");
    for kernel in [Kernel::wgsl(wgsl).unwrap(), Kernel::glsl(glsl).unwrap()] {
        let (mut data, mut ints) = (gpu.upload(&[3.0f32]).unwrap(), gpu.upload(&[3u32]).unwrap());
        macro_rules! run {
            ($($all:tt)*) => { gpu.run(&kernel, args! { $($all)* }.threads(1)) };
        }
        let reason = assert_refused(run!(data: &mut data, factor: 2u32, n: 1u32), "factor", Type);
        assert_mentions(&reason, &["f32", "u32"]);
        assert_refused(run!(data: &mut data, factor: 2.0f64, n: 1u32), "factor", Type);
        assert_refused(run!(data: &mut ints, factor: 2.0f32, n: 1u32), "data", Type);
        assert_refused(run!(data: &data, factor: 2.0f32, n: 1u32), "data", ReadOnly);
        assert_refused(run!(data: 1.0f32, factor: 2.0f32, n: 1u32), "data", Kind);
        assert_refused(run!(data: &mut data, factor: 2.0f32), "n", Missing);
        assert_refused(run!(data: &mut data, factor: 2.0f32, n: 1u32, n: 1u32), "n", Repeated);
        let reason =
            assert_refused(run!(data: &mut data, facter: 2.0f32, n: 1u32), "facter", Unknown);
        assert_mentions(&reason, &["factor"]);

        run!(data: &mut data, factor: 2.0f32, n: 1u32).unwrap();
        assert_eq!((data.read().unwrap(), ints.read().unwrap()), (vec![6.0], vec![3]));
    }
}

#[test]
fn a_name_that_fits_two_buffers_is_not_guessed_at() {
    let gpu = gpu();
    let kernel = Kernel::glsl(
        "buffer A { int values[]; } a;
        buffer B { int values[]; } b;
        void main() { b.values[0] = a.values[0]; }",
    )
    .unwrap();
    let (a, mut b) = (gpu.upload(&[4]).unwrap(), gpu.zeros::<i32>(1).unwrap());
    let vague = gpu.run(&kernel, args! { values: &a, b: &mut b }.threads(1));
    assert_refused(vague, "values", ArgumentProblem::Ambiguous);
    gpu.run(&kernel, args! { a: &a, b: &mut b }.threads(1)).unwrap();
    assert_eq!(b.read().unwrap(), [4]);
}

#[test]
fn packed_triples_are_not_passed_off_as_padded_vectors() {
    let gpu = gpu();
    let kernel = Kernel::glsl("buffer P { vec3 points[]; }; void main() { points[1].x = 1; }");
    let mut packed = gpu.zeros::<[f32; 3]>(4).unwrap();
    let result = gpu.run(&kernel.unwrap(), args! { points: &mut packed }.threads(1));
    assert_mentions(&assert_refused(result, "points", ArgumentProblem::Type), &["12", "16"]);
}

#[test]
fn a_buffer_shorter_than_its_fixed_part_is_refused() {
    let gpu = gpu();
    let kernel = Kernel::glsl("buffer Bins { uint bins[16]; }; void main() { bins[15] = 1; }");
    let mut bins = gpu.zeros::<u32>(15).unwrap();
    let result = gpu.run(&kernel.unwrap(), args! { bins: &mut bins }.threads(1));
    assert_refused(result, "bins", ArgumentProblem::Size);
}
