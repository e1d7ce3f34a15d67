//! Buffers, arguments and the stream.

mod arguments;

use volten::{Kernel, args};
#[test]
fn smoke() {
    let gpu = volten_tests::gpu();
    let k = Kernel::wgsl("@group(0) @binding(0) var<storage, read_write> data: array<u32>; @group(0) @binding(1) var<uniform> k: u32;
    @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) g: vec3u) { if g.x < arrayLength(&data) { data[g.x] += k; } }").unwrap();
    let mut b = gpu.upload(&[1u32, 2, 3, 4, 5]).unwrap();
    gpu.run(&k, args! { data: &mut b, k: 3u32 }).unwrap();
    gpu.run(&k, args! { data: b.slice_mut(1..4), k: 10u32 }).unwrap();
    assert_eq!(b.read().unwrap(), [4, 15, 16, 17, 8]);
    let add = Kernel::builder()
        .each::<u32>("x")
        .scalar::<u32>("k")
        .returns::<u32>()
        .wgsl("return x + k;")
        .unwrap();
    let r = gpu.call::<u32>(&add, args! { x: &b, k: 1u32 }).unwrap();
    assert_eq!(r.read().unwrap(), [5, 16, 17, 18, 9]);
}
