//! Rewriting a kernel for a device or a call does not change what it computes.

use volten::args;

use super::{both_gpus, glsl, wgsl};

#[test]
fn a_push_block_too_large_for_the_device_still_works() {
    let kernel = glsl(
        "layout(local_size_x = 4) in;
        layout(binding = 0) buffer Data { uint data[]; };
        layout(push_constant) uniform Push { uint k; uint table[128]; };
        void main() { data[gl_LocalInvocationID.x] = table[data[gl_LocalInvocationID.x]] * k; }",
    );
    let table: [u32; 128] = std::array::from_fn(|i| i as u32);
    for gpu in both_gpus() {
        let (mut data, k) =
            (gpu.upload(&[1u32, 100, 127, 5000]).unwrap(), gpu.upload(&[3u32]).unwrap());
        gpu.run(&kernel, args! { data: &mut data, k: 2u32, table: table }).unwrap();
        assert_eq!(data.read().unwrap(), [2, 200, 254, 254]);
        gpu.run(&kernel, args! { data: &mut data, k: &k, table: table }).unwrap();
        assert_eq!(data.read().unwrap(), [6, 381, 381, 381]);
    }
}

#[test]
fn a_member_from_a_buffer_reaches_a_load_of_the_whole_block() {
    let kernel = wgsl(
        "struct Params { a: f32, b: f32, c: f32 }
        @group(0) @binding(0) var<storage, read_write> data: array<f32>;
        @group(0) @binding(1) var<uniform> params: Params;
        fn sum(all: Params) -> f32 { var copy = all; return copy.a + copy.b + copy.c; }
        @compute @workgroup_size(1) fn main() { data[0] = sum(params); data[1] = params.b; }",
    );
    for gpu in both_gpus() {
        let (mut data, b) = (gpu.zeros::<f32>(2).unwrap(), gpu.upload(&[20f32]).unwrap());
        gpu.run(&kernel, args! { data: &mut data, a: 1f32, b: &b, c: 300f32 }.threads(1)).unwrap();
        assert_eq!(data.read().unwrap(), [321.0, 20.0]);
    }
}

#[test]
fn guards_inside_loop_conditions_and_short_circuits_keep_the_flow() {
    let kernel = glsl(
        "layout(local_size_x = 3) in;
        layout(binding = 0) buffer Next { uint next[]; };
        layout(binding = 1) buffer Steps { uint steps[]; };
        void main() {
            uint id = gl_LocalInvocationID.x, at = id;
            while (next[at] != 0 && next[at] != 77) { at = next[at]; steps[id] += 1; }
            do { steps[id] += 10; } while (steps[id] < 20 || next[id] == 77 && steps[id] < 40);
        }",
    );
    for gpu in both_gpus() {
        let (next, mut steps) =
            (gpu.upload(&[3u32, 77, 0, 900]).unwrap(), gpu.zeros::<u32>(3).unwrap());
        gpu.run(&kernel, args! { next: &next, steps: &mut steps }.threads(3)).unwrap();
        assert_eq!(steps.read().unwrap(), [22, 40, 20]);
    }
}

#[test]
fn views_of_one_buffer_see_each_others_writes() {
    let kernel = glsl(
        "layout(binding = 0) buffer Words { uint words[]; };
        layout(binding = 0) buffer Pairs { uvec2 pairs[]; };
        void main() { words[1] = 1; pairs[0] = uvec2(2, 3); words[2] = words[1]; pairs[1].y = pairs[2].x; }",
    );
    for gpu in both_gpus() {
        let mut data = gpu.upload(&[7u32; 4]).unwrap();
        gpu.run(&kernel, args! { words: &mut data }.threads(1)).unwrap();
        assert_eq!(data.read().unwrap(), [2, 3, 3, 0]);
    }
}

#[test]
fn one_struct_serves_buffers_and_variables() {
    let kernel = wgsl(
        "struct Inner { list: array<u32, 2> }
        struct Item { inner: Inner, pair: vec2u }
        @group(0) @binding(0) var<storage, read_write> items: array<Item, 2>;
        var<workgroup> tile: array<Item, 2>;
        var<private> own = Inner(array(8, 9));
        fn touch(item: ptr<function, Item>) { item.inner = own; }
        @compute @workgroup_size(1) fn main() {
            tile = items;
            var local = tile[0];
            touch(&local);
            items[0] = tile[1];
            items[1] = local;
        }",
    );
    let gpu = volten_tests::gpu();
    let mut items = gpu.upload(&[0u32, 1, 2, 3, 4, 5, 6, 7]).unwrap();
    gpu.run(&kernel, args! { items: &mut items }.threads(1)).unwrap();
    assert_eq!(items.read().unwrap(), [4, 5, 6, 7, 8, 9, 2, 3]);
}
