//! Value kernels and short kernels, in both languages.

use volten::{Kernel, KernelBuilder, args};

use crate::support::{Outcome, gpu};

#[test]
fn a_value_kernel_sees_each_declaration() -> Outcome {
    let gpu = gpu()?;
    let builder: KernelBuilder = Kernel::builder()
        .name("all")
        .each::<u32>("x")
        .each_mut::<u32>("total")
        .input::<u32>("table")
        .output::<u32>("reversed")
        .scalar::<u32>("step")
        .constant("LAST", 2u32)
        .returns::<u32>();
    let body = "total += x; reversed[LAST - gid.x] = x; return twice(table[x]) + step;";
    for kernel in [
        builder.clone().helper("twice", "fn twice(n: u32) -> u32 { return 2u * n; }").wgsl(body)?,
        builder.helper("twice", "uint twice(uint n) { return 2u * n; }").glsl(body)?,
    ] {
        assert_eq!(kernel.name(), "all");
        let (x, table) = (gpu.upload(&[1u32, 0, 9])?, gpu.upload(&[10u32, 20])?);
        let (mut total, mut reversed) = (gpu.upload(&[5u32; 3])?, gpu.zeros::<u32>(3)?);
        let args =
            args! { x: &x, total: &mut total, table: &table, reversed: &mut reversed, step: 1u32 };
        assert_eq!(gpu.call::<u32>(&kernel, args)?.read()?, [41, 21, 1]);
        assert_eq!(gpu.read(&[total, reversed])?, [[6, 5, 14], [9, 0, 1]]);
    }
    Ok(())
}

#[test]
fn a_kernel_knows_shapes_and_lengths() -> Outcome {
    let gpu = gpu()?;
    let grid = gpu.zeros::<u32>(6)?.with_shape([3, 2])?;
    let builder = Kernel::builder().input::<u32>("grid").returns::<u32>();
    let sum = "return 100u * grid_shape.x + 10u * thread_count.y +";
    for kernel in [
        builder.wgsl(&format!("{sum} arrayLength(&grid);"))?,
        builder.glsl(&format!("{sum} uint(grid.length());"))?,
    ] {
        let result = gpu.call::<u32>(&kernel, args! { grid: &grid })?;
        assert_eq!((result.shape(), result.read()?), (grid.shape(), vec![326; 6]));
    }
    Ok(())
}

#[test]
fn a_declared_result_moves_the_returned_one_aside() -> Outcome {
    let gpu = gpu()?;
    let kernel = Kernel::builder().each::<u32>("result").returns::<u32>();
    let kernel = kernel.wgsl("return result + 1u;")?;
    let mut out = gpu.zeros::<u32>(1)?;
    gpu.run(&kernel, args! { result: &gpu.upload(&[4u32])?, result_: &mut out })?;
    assert_eq!(out.read()?, [5]);
    Ok(())
}

#[test]
fn a_short_kernel_has_a_workgroup() -> Outcome {
    let gpu = gpu()?;
    let builder = Kernel::builder()
        .input::<u32>("values")
        .output::<u32>("sums")
        .output::<u32>("groups")
        .threads("values")
        .workgroup_size([2, 1, 1]);
    let wgsl = builder.wgsl(
        "var<workgroup> part: array<u32, 2>;
        fn main(nwg: vec3u, gid: vec3u, lid: vec3u, wid: vec3u) {
            part[lid.x] = select(1000u, values[gid.x], in_range);
            workgroupBarrier();
            if lid.x == 0u { sums[wid.x] = part[0] + part[1]; }
            atomicAdd(&groups[0], nwg.x);
        }",
    )?;
    let glsl = builder.glsl(
        "shared uint part[2];
        void main() {
            part[lid.x] = in_range ? values[gid.x] : 1000u;
            barrier();
            if (lid.x == 0u) sums[wid.x] = part[0] + part[1];
            atomicAdd(groups[0], nwg.x);
        }",
    )?;
    for kernel in [wgsl, glsl] {
        let values = gpu.upload(&[1u32, 2, 3])?;
        let (mut sums, mut groups) = (gpu.zeros::<u32>(2)?, gpu.zeros::<u32>(1)?);
        gpu.run(&kernel, args! { values: &values, sums: &mut sums, groups: &mut groups })?;
        assert_eq!((sums.read()?, groups.read()?), (vec![3, 1003], vec![6]));
    }
    Ok(())
}
