//! One kernel sizes the next.

use volten::{ArgumentProblem as Problem, Error, Handle, Kernel, Plan, Recorder, Result, args};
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
fn every_thread_of_a_count_over_the_group_limit_runs() -> Result<()> {
    let gpu = gpu();
    let one_each = Kernel::builder().output::<u32>("seen").workgroup_size([1, 1, 1]);
    let one_each = one_each.wgsl("fn main(gid: vec3u) { atomicAdd(&seen[gid.x + gid.y], 1u); }")?;
    // Some devices have no such limit along x.
    let len = gpu.device().limits.max_groups[1].min(1 << 20) * 2 + 7;
    for count in [[len, 1], [1, len]] {
        let (counts, mut seen) = (gpu.upload(&count)?, gpu.zeros::<u32>(len as usize + 9)?);
        gpu.run(&one_each, args! { seen: &mut seen }.threads_from(&counts))?;
        assert!(seen.read()? == [vec![1; len as usize], vec![0; 9]].concat(), "{count:?}");
    }

    let (count, mut x) = (gpu.upload(&[20_000_001u32])?, gpu.zeros::<u32>(20_000_002)?);
    let bump =
        Kernel::builder().each_mut::<u32>("x").workgroup_size([32, 1, 1]).wgsl("x += 1u;")?;
    let plan = Plan::new(move |p, (count, mut x): (Handle<u32>, Handle<u32>)| {
        p.run(&bump, args! { x: &mut x }.threads_from(&count))
    });
    plan.job(&gpu).run((&count, &mut x))?;
    assert!(x.read()? == [vec![1; 20_000_001], vec![0]].concat());
    Ok(())
}

#[test]
fn a_complete_shader_sees_the_grid_that_was_asked_for() -> Result<()> {
    let gpu = gpu();
    let kernel = Kernel::wgsl(
        "@group(0) @binding(0) var<storage, read_write> seen: array<vec4u>;
        @compute @workgroup_size(1, 2)
        fn main(@builtin(num_workgroups) n: vec3u, @builtin(workgroup_id) group: vec3u,
                @builtin(global_invocation_id) id: vec3u) {
            seen[id.x + n.x * id.y] = vec4u(n.xy, group.xy);
        }",
    )?;
    let rows = gpu.device().limits.max_groups[1].min(1 << 20) + 2;
    let mut seen = gpu.zeros::<[u32; 4]>(4 * rows as usize + 1)?;
    gpu.run(&kernel, args! { seen: &mut seen }.groups_from(&gpu.upload(&[2, rows])?))?;
    let right = (0..4 * rows).map(|i| [2, rows, i % 2, i / 4]).chain([[0; 4]]);
    assert!(seen.read()?.into_iter().eq(right));
    Ok(())
}

#[test]
fn a_count_that_cannot_be_run_fails_the_next_wait() -> Result<()> {
    let (gpu, kernel) = (gpu(), add_in_place());
    let (counts, mut data) = (gpu.upload(&[2, u32::MAX])?, gpu.zeros::<u32>(4)?);
    let line = line!() + 1;
    gpu.run(&kernel, args! { data: &mut data, k: 1u32 }.groups_from(&counts))?;
    let error = data.read().unwrap_err();
    assert!(matches!(&error, Error::Threads { kernel: name, .. } if name == kernel.name()));
    assert!(error.to_string().contains("2×4294967295×1"), "{error}");
    assert_eq!(error.location().map(|it| it.line()), Some(line));
    assert_eq!(data.read()?, [0; 4]);
    Ok(())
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
