//! One kernel sizes the next.

use volten::{ArgumentProblem as Problem, Error, Kernel, args};
use volten_tests::gpu;

use super::{add, add_in_place, blames, shader, twice};

#[test]
fn a_computed_count_sizes_each_form_of_kernel() {
    let (gpu, add) = (gpu(), add());
    let input = gpu.upload(&[1u32; 300]).unwrap();
    for count in [0, 1, 130] {
        // It sits at an offset that cannot be bound.
        let counts = gpu
            .call::<u32>(&add, args! { x: &gpu.zeros::<u32>(2).unwrap(), k: count as u32 })
            .unwrap();
        let counts = counts.slice(1..);
        let [mut short, mut value, mut complete] = [(); 3].map(|()| gpu.zeros::<u32>(300).unwrap());
        gpu.run(&twice(), args! { input: &input, output: &mut short }.threads_from(counts))
            .unwrap();
        gpu.run(&add, args! { x: &input, k: 1u32, result: &mut value }.threads_from(counts))
            .unwrap();
        gpu.run(&add_in_place(), args! { data: &mut complete, k: 2u32 }.threads_from(counts))
            .unwrap();
        for (buffer, count) in
            [(short, count), (value, count), (complete, usize::next_multiple_of(count, 64))]
        {
            assert_eq!(buffer.read().unwrap(), [vec![2; count], vec![0; 300 - count]].concat());
        }
    }
}

#[test]
fn counts_of_workgroups_are_clamped_to_the_limit() {
    let gpu = gpu();
    let source = "@group(0) @binding(0) var<storage, read_write> seen: vec4u;
        @compute @workgroup_size(1)
        fn main(@builtin(num_workgroups) n: vec3u, @builtin(workgroup_id) id: vec3u) {
            if all(id == vec3u()) { seen = vec4u(n, 1u); }
        }";
    let (kernel, mut seen) = (Kernel::wgsl(source).unwrap(), gpu.zeros::<u32>(4).unwrap());
    let counts = gpu.upload(&[2, u32::MAX]).unwrap();
    gpu.run(&kernel, args! { seen: &mut seen }.groups_from(&counts)).unwrap();
    assert_eq!(seen.read().unwrap(), [2, gpu.device().limits.max_groups[1], 1, 1]);
}

#[test]
fn unusable_counts_are_errors() {
    let (gpu, other) = (gpu(), gpu());
    let (four, foreign) = (gpu.zeros::<u32>(4).unwrap(), other.zeros::<u32>(1).unwrap());
    let idle = shader("", "");
    blames(gpu.run(&idle, args! {}.groups_from(&four)), "groups_from", Problem::Size);
    blames(gpu.run(&idle, args! {}.threads_from(&foreign)), "threads_from", Problem::Foreign);
    let result = gpu.call::<u32>(&add(), args! { x: &four, k: 1u32 }.threads_from(four.slice(..1)));
    assert!(matches!(result, Err(Error::Threads { .. })));
}
