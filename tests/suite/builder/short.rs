//! Short kernels.

use volten::{Error, Fallback, Feature, Kernel, Result, Vector, args};
use volten_tests::{gpu, gpu_with};

use super::{assert_each, both, count};

#[test]
fn a_call_past_the_group_limit_runs_each_thread_once() -> Result<()> {
    let (gpu, len) = (gpu(), 4_194_305);
    let builder = Kernel::builder().output::<u32>("out").workgroup_size([64, 1, 1]);
    let kernels = both(
        &builder,
        "fn main(nwg: vec3u, lid: vec3u, gid: vec3u, wid: vec3<u32>,) {
             out[gid.x] += wid.x * 64u + lid.x + nwg.x;
         }",
        "void main() { out[gid.x] += wid.x * 64u + lid.x + nwg.x; }",
    );
    for kernel in kernels {
        let mut out = gpu.zeros::<u32>(len)?;
        gpu.run(&kernel, args! { out: &mut out })?;
        assert_each(&out.read()?, len, |i| i as u32 + 65_537);
    }
    Ok(())
}

#[test]
fn the_languages_own_built_ins_are_right_in_a_split_call() -> Result<()> {
    let (gpu, rows) = (gpu(), 2 * 65_536 + 1);
    let builder = Kernel::builder().output::<Vector<u32, 3>>("ids").workgroup_size([1, 2, 1]);
    let kernels = both(
        &builder,
        "@compute fn main(
             @builtin(global_invocation_id) id: vec3<u32>,
             @builtin(local_invocation_index) index: u32,
             @builtin(workgroup_id) group: vec3u,
             @builtin(num_workgroups) groups: vec3u,
         ) { ids[id.y] = vec3u(index, group.y, groups.y); }",
        "#version 450
         layout(local_size_y = 2) in;
         void main(void) {
             uint index = gl_LocalInvocationID.y * (gl_WorkGroupSize.y - 1);
             ids[gl_GlobalInvocationID.y] = uvec3(index, gl_WorkGroupID.y, gl_NumWorkGroups.y);
         }",
    );
    for kernel in kernels {
        let mut ids = gpu.zeros::<Vector<u32, 3>>(rows)?;
        gpu.run(&kernel, args! { ids: &mut ids }.threads([1, rows]))?;
        assert_each(&ids.read()?, rows, |i| Vector([i as u32 % 2, i as u32 / 2, 65_537]));
    }
    Ok(())
}

#[test]
fn the_guard_skips_no_barrier_and_drops_surplus_writes() -> Result<()> {
    let builder = Kernel::builder()
        .input::<u32>("ones")
        .output::<u32>("totals")
        .output::<u32>("marks")
        .threads("ones")
        .workgroup_size([64, 1, 1]);
    let kernels = both(
        &builder,
        "var<workgroup> part: array<u32, 64>;
         var<workgroup> surplus: atomic<u32>;
         fn sync() { workgroupBarrier(); }
         fn main(gid: vec3u, lid: vec3u) {
             part[lid.x] = ones[gid.x];
             if !in_range { atomicAdd(&surplus, 1u); }
             for (var half = 32u; half > 0u; half /= 2u) {
                 sync();
                 if lid.x < half { part[lid.x] += part[lid.x + half]; }
                 marks[gid.x] += 1u;
             }
             atomicAdd(&totals[1], 1u);
             if lid.x == 0u {
                 atomicAdd(&totals[0], part[0]);
                 atomicAdd(&totals[2], atomicLoad(&surplus));
             }
         }",
        "shared uint part[64];
         shared uint surplus;
         void sync() { barrier(); }
         void main() {
             part[lid.x] = ones[gid.x];
             if (!in_range) atomicAdd(surplus, 1u);
             for (uint span = 32u; span > 0u; span /= 2u) {
                 sync();
                 if (lid.x < span) part[lid.x] += part[lid.x + span];
                 marks[gid.x] += 1u;
             }
             atomicAdd(totals[1], 1u);
             if (lid.x == 0u) {
                 atomicAdd(totals[0], part[0]);
                 atomicAdd(totals[2], surplus);
             }
         }",
    );
    for gpu in [gpu(), gpu_with(|builder| builder.fallback(Fallback::StorageGuards))] {
        let ones = gpu.upload(&[1u32; 200])?;
        for kernel in &kernels {
            let (mut totals, mut marks) = (gpu.zeros::<u32>(3)?, gpu.zeros::<u32>(200)?);
            gpu.run(
                kernel,
                args! { ones: ones.slice(..65), totals: &mut totals, marks: &mut marks },
            )?;
            assert_eq!(totals.read()?, [65, 65, 63]);
            assert_each(&marks.read()?, 200, |i| if i < 65 { 6 } else { 0 });
        }
    }
    Ok(())
}

#[test]
fn a_surplus_thread_leaves_a_compare_exchange_loop() -> Result<()> {
    let gpu = gpu();
    let kernels = both(
        &Kernel::builder().output::<u32>("out").workgroup_size([4, 1, 1]),
        "var<workgroup> stuck: atomic<u32>;
         fn main(lid: vec3u) {
             for (var tries = 0;; tries++) {
                 let old = atomicLoad(&out[0]);
                 if atomicCompareExchangeWeak(&out[0], old, old * 2u).exchanged { break; }
                 if tries == 100 { atomicAdd(&stuck, 1u); break; }
             }
             workgroupBarrier();
             if lid.x == 0u { out[1] = atomicLoad(&stuck); }
         }",
        "shared uint stuck;
         void main() {
             uint old = out[0];
             for (int tries = 0;; tries++) {
                 uint found = atomicCompSwap(out[0], old, old * 2u);
                 if (found == old) break;
                 if (tries == 100 || found == 0u) { atomicAdd(stuck, 1u); break; }
                 old = found;
             }
             barrier();
             if (lid.x == 0u) out[1] = stuck;
         }",
    );
    for kernel in kernels {
        let mut out = gpu.upload(&[5u32, 9])?;
        gpu.run(&kernel, args! { out: &mut out }.threads(3))?;
        assert_eq!(out.read()?, [40, 0]);
    }
    Ok(())
}

#[test]
fn a_uniform_load_counts_as_a_barrier() -> Result<()> {
    let gpu = gpu();
    let kernel = Kernel::builder().each_mut::<u32>("x").wgsl(
        "var<workgroup> last: u32;
         fn main(lid: vec3u) {
             if lid.x == 127u { last = 7u + x; }
             x += workgroupUniformLoad(&last);
         }",
    )?;
    let mut x = gpu.upload(&[1u32; 128])?;
    gpu.run(&kernel, args! { x: x.slice_mut(..4) })?;
    assert_each(&x.read()?, 128, |i| if i < 4 { 8 } else { 1 });
    Ok(())
}

#[test]
fn surplus_threads_take_part_in_subgroup_operations() -> Result<()> {
    let gpu = gpu();
    if !gpu.supports(&[Feature::SubgroupArithmetic]) {
        return Ok(());
    }
    let kernels = both(
        &Kernel::builder().output::<u32>("out"),
        "fn main(gid: vec3u) { out[gid.x] = subgroupMax(u32(!in_range)) + 1u; }",
        "#extension GL_KHR_shader_subgroup_arithmetic : require
         void main() { out[gid.x] = subgroupMax(uint(!in_range)) + 1u; }",
    );
    for kernel in kernels {
        let mut out = gpu.zeros::<u32>(3)?;
        gpu.run(&kernel, args! { out: &mut out }.threads(1))?;
        assert_eq!(out.read()?, [2, 0, 0]);
    }
    Ok(())
}

#[test]
fn a_histogram_needs_a_thread_count() -> Result<()> {
    let gpu = gpu();
    let builder = Kernel::builder().input::<u32>("values").output::<u32>("hist");
    let kernels = both(
        &builder,
        "fn main(gid: vec3u) {
             let bin = &hist[values[gid.x] % 3u];
             atomicAdd(bin, 1u);
             atomicMax(&hist[3], gid.x);
             if gid.x == 0u { hist[4] = hist[4] + arrayLength(&hist); }
         }",
        "void main() {
             atomicAdd(hist[values[gid.x] % 3u], 1u);
             atomicMax(hist[3], gid.x);
             if (gid.x == 0u) hist[4] = hist[4] + hist.length();
         }",
    );
    let values = gpu.upload(&count(1000))?;
    for kernel in kernels {
        let mut hist = gpu.zeros::<u32>(5)?;
        let error = gpu.run(&kernel, args! { values: &values, hist: &mut hist }).unwrap_err();
        assert!(matches!(error, Error::Threads { .. }), "{error}");
        gpu.run(&kernel, args! { values: &values, hist: &mut hist }.threads(1000))?;
        assert_eq!(hist.read()?, [334, 333, 333, 999, 5]);
    }
    Ok(())
}

#[test]
fn floats_take_atomics_too() -> Result<()> {
    let gpu = gpu();
    if !gpu.supports(&[Feature::AtomicAddF32]) {
        return Ok(());
    }
    let builder = Kernel::builder().output::<f32>("sum");
    for kernel in both(
        &builder,
        "fn main() { atomicAdd(&sum[0], 0.5); }",
        "void main() { atomicAdd(sum[0], 0.5); }",
    ) {
        let mut sum = gpu.zeros::<f32>(1)?;
        gpu.run(&kernel, args! { sum: &mut sum }.threads(9))?;
        assert_eq!(sum.read()?, [4.5]);
    }
    Ok(())
}

#[test]
fn each_and_shapes_work_in_three_dimensions() -> Result<()> {
    let gpu = gpu();
    let builder = Kernel::builder().input::<u32>("grid").each::<u32>("x").each_mut::<u32>("y");
    let body = "{
        if (gid.z == 0u) { return; }
        y = x + grid[gid.x + grid_shape.x * (gid.y + grid_shape.y * (gid.z - 1u))];
    }";
    for builder in [builder.clone(), builder.workgroup_size([3, 5, 2])] {
        let (wgsl, glsl) = (format!("fn main(gid: vec3u) {body}"), format!("void main() {body}"));
        for kernel in both(&builder, &wgsl, &glsl) {
            let x = gpu.upload(&count(7 * 6 * 3))?.with_shape([7, 6, 3])?;
            let mut y = gpu.upload(&[9u32; 7 * 6 * 3])?.with_shape([7, 6, 3])?;
            gpu.run(&kernel, args! { grid: &x, x: &x, y: &mut y })?;
            assert_each(&y.read()?, 126, |i| if i < 42 { 9 } else { 2 * i as u32 - 42 });
        }
    }
    Ok(())
}

#[test]
fn the_source_may_hold_directives_structs_and_constants() -> Result<()> {
    let gpu = gpu();
    let kernels = both(
        &Kernel::builder().output::<u32>("out"),
        "/* fn main() /* nested */ { */ diagnostic(off, derivative_uniformity);
         struct Pair { a: u32, b: u32 }
         const thread_count = 3u;
         override scale = 2u;
         fn in_range(i: u32) -> bool { return i < thread_count; }
         fn main(gid: vec3u) { if in_range(gid.x) { out[gid.x] = Pair(1u, scale).b; } }",
        "// void main() {
         #version 450 core
         #extension GL_EXT_control_flow_attributes : enable
         #define thread_count 3u
         #define BEGIN {
         struct Pair { uint a, b; };
         layout(constant_id = 0) const uint scale = 2u;
         bool in_range(uint i) { return i < thread_count; }
         void main() BEGIN if (in_range(gid.x)) out[gid.x] = Pair(1u, scale).b; }",
    );
    for kernel in kernels {
        let mut out = gpu.zeros::<u32>(4)?;
        gpu.run(&kernel, args! { out: &mut out })?;
        assert_eq!(out.read()?, [2, 2, 2, 0]);
    }
    Ok(())
}

#[test]
fn a_stray_index_into_a_shared_or_local_array_is_harmless() -> Result<()> {
    let gpu = gpu();
    let kernels = both(
        &Kernel::builder().scalar::<u32>("far").scalar::<[u32; 2]>("pair").each_mut::<u32>("x"),
        "var<workgroup> a: array<u32, 4>;
         fn main() { var b: array<u32, 4>; a[far] = 1u; b[far] = 1u; x = pair[far]; }",
        "shared uint a[4];
         void main() { uint b[4]; a[far] = 1u; b[far] = 1u; x = pair[far]; }",
    );
    for kernel in kernels {
        let mut x = gpu.zeros::<u32>(1)?;
        gpu.run(&kernel, args! { far: 500_000_000u32, pair: [4u32; 2], x: &mut x })?;
        assert_eq!(x.read()?, [4]);
    }
    Ok(())
}

/// On NVIDIA an invocation of so large a call runs several threads.
#[test]
fn the_threads_of_a_large_call_keep_their_ids_and_their_own_variables() {
    let (gpu, [width, height]) = (gpu(), [2051, 2049]);
    let builder = Kernel::builder().output::<u32>("seen").workgroup_size([32, 8, 1]);
    let kernel = builder.wgsl(
        "var<private> runs = 1u;
        fn main(gid: vec3u, lid: vec3u, wid: vec3u) {
            runs += 1u;
            seen[gid.y * 2051u + gid.x] += runs + (lid.x << 2u) + (lid.y << 8u) + (wid.x << 12u) + (wid.y << 20u);
        }",
    );
    let mut seen = gpu.zeros::<u32>(width * height).unwrap();
    gpu.run(&kernel.unwrap(), args! { seen: &mut seen }.threads([width, height])).unwrap();
    let places = (0..height as u32).flat_map(|y| (0..width as u32).map(move |x| (x, y)));
    let right = places
        .map(|(x, y)| 2 + ((x % 32) << 2) + ((y % 8) << 8) + ((x / 32) << 12) + ((y / 8) << 20));
    assert!(seen.read().unwrap().into_iter().eq(right));
}
