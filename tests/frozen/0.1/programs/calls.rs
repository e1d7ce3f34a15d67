//! Each form of `args!`, and each way to size a call.

use volten::{Args, Kernel, args};

use crate::support::{Outcome, add, gpu};

#[test]
fn arguments_are_values_buffers_and_slices() -> Outcome {
    let (gpu, add) = (gpu()?, add()?);
    let (mut data, k) = (gpu.upload(&[1u32, 2, 0, 0])?, 10u32);
    let (left, mut right) = data.split_at_mut(2);
    gpu.run(&add, args! { x: &left, k, result: &mut right, })?;
    gpu.run(&add, args!(x: right.as_slice(), k: &gpu.upload(&[100u32])?, result: left))?;
    assert_eq!(data.read()?, [111, 112, 11, 12]);

    let x = &data.slice(2..);
    assert_eq!(gpu.call::<u32>(&add, volten::args![x, k])?.read()?, [21, 22]);
    let name = String::from("x");
    let args: Args<'_> = Args::new().set(name, &data).set("k", 1u32);
    assert_eq!(gpu.call::<u32>(&add, args)?.read()?, [112, 113, 12, 13]);
    let args = args! { k }.set("x", &mut data);
    assert_eq!(gpu.call::<u32>(&add, args)?.read()?, [121, 122, 21, 22]);
    Ok(())
}

#[test]
fn names_may_be_keywords_or_have_dots() -> Outcome {
    struct Settings {
        n: u32,
    }
    let kernel = Kernel::glsl(
        "layout(binding = 0) buffer Out { uint type[]; };
        layout(binding = 1) uniform Left { uint n; uint fn; } left;
        layout(binding = 2) uniform Right { uint n; } right;
        void main() { type[0] = left.n + left.fn + right.n; }",
    )?;
    let gpu = gpu()?;
    let (mut sum, right) = (gpu.zeros::<u32>(1)?, Settings { n: 300 });
    gpu.run(&kernel, args! { r#type: &mut sum, left.n: 1u32, fn: 20u32, right.n }.threads(1))?;
    assert_eq!(sum.read()?, [321]);
    Ok(())
}

#[test]
fn the_host_gives_threads_in_up_to_three_dimensions() -> Outcome {
    let gpu = gpu()?;
    let place =
        Kernel::builder().returns::<u32>().wgsl("return gid.x + 10 * gid.y + 100 * gid.z;")?;
    assert_eq!(gpu.call::<u32>(&place, args! {}.threads(3))?.read()?, [0, 1, 2]);
    assert_eq!(gpu.call::<u32>(&place, Args::default().threads([2, 2]))?.read()?, [0, 1, 10, 11]);
    let deep = gpu.call::<u32>(&place, args! {}.threads([1, 2, 2]))?;
    assert_eq!((deep.shape().dims(), deep.read()?), ([1, 2, 2], vec![0, 10, 100, 110]));
    Ok(())
}

#[test]
fn workgroups_and_counts_on_the_device_size_a_call() -> Outcome {
    let gpu = gpu()?;
    let count = Kernel::builder().output::<u32>("n").workgroup_size([4, 1, 1]);
    let count = count.wgsl("fn main() { atomicAdd(&n[0], 1u); }")?;
    let (counts, mut n) = (gpu.upload(&[3u32, 2])?, gpu.zeros::<u32>(1)?);
    gpu.run(&count, args! { n: &mut n }.groups([2, 3, 1]))?;
    assert_eq!(n.read()?, [24]);
    gpu.run(&count, args! { n: &mut n }.threads_from(&counts))?;
    assert_eq!(n.read()?, [30]);
    gpu.run(&count, args! { n: &mut n }.groups_from(counts.slice(..1)))?;
    assert_eq!(n.read()?, [42]);
    Ok(())
}
