//! Arguments find their place by the names in the source, however the author declared them.

use bytemuck::{Pod, Zeroable};
use volten::{Args, Feature, Kernel, Shader, args};
use volten_tests::gpu;

use super::Language::{self, Glsl, Wgsl};
use super::stored;

#[test]
fn a_buffer_answers_to_its_instance_its_only_member_and_its_block() {
    let gpu = gpu();
    let kernel = Kernel::glsl(
        "#version 450
        layout(local_size_x = 32) in;
        layout(std430, binding = 0) readonly buffer Source { uint words[]; } src;
        layout(std430, binding = 1) writeonly buffer Target { uint squares[]; };
        void main() {
            uint i = gl_GlobalInvocationID.x;
            if (i < squares.length()) squares[i] = src.words[i] * src.words[i];
        }",
    )
    .unwrap();
    let input = gpu.upload(&[2u32, 3, 4]).unwrap();
    for (from, to) in [("src", "squares"), ("words", "Target"), ("Source", "squares")] {
        let mut output = gpu.zeros::<u32>(3).unwrap();
        gpu.run(&kernel, Args::new().set(from, &input).set(to, &mut output).threads(3)).unwrap();
        assert_eq!(output.read().unwrap(), [4, 9, 16]);
    }
}

#[test]
fn a_header_may_come_before_an_open_array() {
    let gpu = gpu();
    let wgsl = "
        struct Queue { count: atomic<u32>, room: u32, items: array<u32> }
        @group(0) @binding(0) var<storage, read_write> queue: Queue;
        @compute @workgroup_size(4) fn main() {
            queue.items[atomicAdd(&queue.count, 1u)] = 7u;
            queue.room = arrayLength(&queue.items);
        }";
    let glsl = "
        layout(local_size_x = 4) in;
        buffer Queue { uint count; uint room; uint items[]; } queue;
        void main() {
            queue.items[atomicAdd(queue.count, 1)] = 7;
            queue.room = queue.items.length();
        }";
    for kernel in [Kernel::wgsl(wgsl), Kernel::glsl(glsl)] {
        let mut queue = gpu.zeros::<u32>(7).unwrap();
        gpu.run(&kernel.unwrap(), args! { queue: &mut queue }.groups([1, 1, 1])).unwrap();
        assert_eq!(queue.read().unwrap(), [4, 5, 7, 7, 7, 7, 0]);
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Params {
    gain: f32,
    n: u32,
    bias: [f32; 2],
}

#[test]
fn a_block_is_given_whole_or_member_by_member() {
    let gpu = gpu();
    let wgsl = "
        struct Params { gain: f32, n: u32, bias: vec2f }
        SPACE params: Params;
        @group(0) @binding(0) var<storage, read_write> data: array<f32>;
        @compute @workgroup_size(8) fn main(@builtin(global_invocation_id) id: vec3u) {
            if id.x < params.n { data[id.x] = data[id.x] * params.gain + params.bias[id.x % 2]; }
        }";
    let glsl = "
        layout(local_size_x = 8) in;
        layout(SPACE) uniform Params { float gain; uint n; vec2 bias; } params;
        layout(binding = 0) buffer Data { float data[]; };
        void main() {
            uint i = gl_GlobalInvocationID.x;
            if (i < params.n) data[i] = data[i] * params.gain + params.bias[i % 2];
        }";
    for shader in [
        Shader::wgsl(wgsl).define("SPACE", "@group(1) @binding(0) var<uniform>"),
        Shader::wgsl(wgsl).define("SPACE", "var<immediate>"),
        Shader::glsl(glsl).define("SPACE", "std140, binding = 1"),
        Shader::glsl(glsl).define("SPACE", "push_constant"),
    ] {
        let kernel = shader.compile().unwrap();
        let mut data = gpu.upload(&[1.0f32, 2.0, 3.0, 4.0]).unwrap();
        let params = Params { gain: 2.0, n: 3, bias: [10.0, 20.0] };
        gpu.run(&kernel, args! { data: &mut data, params: params }).unwrap();
        assert_eq!(data.read().unwrap(), [12.0, 24.0, 16.0, 4.0]);
        let members = args! { bias: [0.0f32, 1.0], n: 2u32, data: &mut data, gain: 0.5f32 };
        gpu.run(&kernel, members).unwrap();
        assert_eq!(data.read().unwrap(), [6.0, 13.0, 16.0, 4.0]);
    }
}

#[test]
fn sets_and_bindings_may_be_sparse_and_in_any_order() {
    let gpu = gpu();
    let wgsl = "
        @group(9) @binding(700) var<storage> a: array<i32>;
        @group(0) @binding(2) var<uniform> k: i32;
        @group(2) @binding(2) var<storage, read_write> result: i32;
        @group(2) @binding(0) var<storage> b: array<i32, 2>;
        @group(1) @binding(2) var<uniform> m: vec2i;
        var<immediate> p: i32;
        @compute @workgroup_size(1) fn main() { result = a[0] + b[1] + k + m.y + p; }";
    let glsl = "
        layout(set = 9, binding = 700) buffer A { int a[]; };
        layout(set = 0, binding = 2) uniform K { int k; };
        layout(set = 2, binding = 2) buffer Result { int result; };
        layout(set = 2, binding = 0) buffer B { int b[2]; };
        layout(set = 1, binding = 2) uniform M { ivec2 m; };
        layout(push_constant) uniform P { layout(offset = 16) int p; };
        void main() { result = a[0] + b[1] + k + m.y + p; }";
    let (a, b) = (gpu.upload(&[1]).unwrap(), gpu.upload(&[0, 20]).unwrap());
    for kernel in [Kernel::wgsl(wgsl), Kernel::glsl(glsl)] {
        let mut result = gpu.zeros::<i32>(1).unwrap();
        let args = args! { a: &a, b: &b, k: 300, m: [0, 4000], p: 50_000, result: &mut result };
        gpu.run(&kernel.unwrap(), args.threads(1)).unwrap();
        assert_eq!(result.read().unwrap(), [54_321]);
    }
}

#[test]
fn a_matrix_in_a_uniform_block_keeps_its_layout() {
    let gpu = gpu();
    let wgsl = "
        struct View { turn: mat2x2f, place: mat4x4f }
        @group(0) @binding(0) var<uniform> view: View;
        @group(0) @binding(1) var<storage, read_write> points: array<vec4f>;
        @compute @workgroup_size(1) fn main() {
            points[0] = view.place * vec4(view.turn * points[0].xy, 0, 1);
        }";
    let mut points = gpu.upload(&[[1.0f32, 2.0, 0.0, 0.0]]).unwrap();
    let place = glam::Mat4::from_translation(glam::vec3(10.0, 20.0, 30.0));
    let turn = [[0.0f32, 1.0], [-1.0, 0.0]];
    gpu.run(&Kernel::wgsl(wgsl).unwrap(), args! { points: &mut points, turn: turn, place: place })
        .unwrap();
    assert_eq!(points.read().unwrap(), [[8.0, 21.0, 30.0, 1.0]]);
}

#[test]
fn what_the_code_never_uses_may_be_given_or_left_out() {
    let gpu = gpu();
    let wgsl = "@group(0) @binding(1) var<storage, read_write> spare: array<f32>;
                @group(0) @binding(2) var<uniform> time: f32;
                var<immediate> frame: u32;
                struct Lamp { turn: mat2x2f, places: array<vec4f, 2> }
                @group(0) @binding(3) var<uniform> lamp: Lamp;";
    let glsl = "buffer Spare { float spare[]; }; uniform Clock { float time; };
                layout(push_constant) uniform Push { uint frame; };";
    // naga drops what is unused only where there is an override or a second entry point.
    let sources = [
        (Wgsl, wgsl.to_owned()),
        (Wgsl, format!("{wgsl} override o = 1;")),
        (Wgsl, format!("{wgsl} @compute @workgroup_size(1) fn other() {{ spare[0] = time; }}")),
        (Glsl, glsl.to_owned()),
    ];
    let spare = gpu.zeros::<f32>(1).unwrap();
    for (language, head) in sources {
        let shader = language.shader(&language.storing(&head, "result[0] + 3"));
        assert_eq!(stored(&gpu, &shader), 3);
        let mut result = gpu.upload(&[1]).unwrap();
        let args = args! { result: &mut result, spare: &spare, time: 0.5f32, frame: 2u32 };
        gpu.run(&shader.compile().unwrap(), args.threads(1)).unwrap();
        assert_eq!(result.read().unwrap(), [4], "{head}");
    }
}

#[test]
fn glsl_blocks_with_no_binding_never_share_one() {
    let gpu = gpu();
    let kernel = Kernel::glsl(
        "buffer Result { int result[]; };
        buffer Trace { int trace[]; };
        uniform Level { int level; };
        layout(binding = 1) buffer First { int first[]; };
        buffer Second { int second[]; };
        void main() {
            result[0] = first[0] - second[0];
            if (false) trace[0] = level;
        }",
    )
    .unwrap();
    let [mut result, mut trace, first, second] = [0, 0, 9, 2].map(|n| gpu.upload(&[n]).unwrap());
    let args =
        args! { result: &mut result, trace: &mut trace, level: 1, first: &first, second: &second };
    gpu.run(&kernel, args.threads(1)).unwrap();
    assert_eq!((result.read().unwrap(), trace.read().unwrap()), (vec![7], vec![0]));
}

#[test]
fn a_buffer_that_is_only_read_needs_no_readonly() {
    let gpu = gpu();
    let table = gpu.upload(&[5, 6]).unwrap();
    for language in Language::BOTH {
        let head = language.pick(
            "@group(0) @binding(1) var<storage, read_write> table: array<i32>;",
            "buffer Table { int table[]; };",
        );
        let kernel = language.shader(&language.storing(head, "table[1]")).compile().unwrap();
        let mut result = gpu.zeros::<i32>(1).unwrap();
        gpu.run(&kernel, args! { table: &table, result: &mut result }.threads(1)).unwrap();
        assert_eq!(result.read().unwrap(), [6]);
    }
}

#[test]
fn a_tiled_shader_runs_on_a_grid_of_threads() {
    let gpu = gpu();
    let kernel = Kernel::glsl(
        "layout(local_size_x = 4, local_size_y = 4) in;
        readonly buffer From { uint src[]; };
        writeonly buffer To { uint dst[]; };
        layout(push_constant) uniform Size { uvec2 size; };
        shared uint tile[4][5];
        void main() {
            uvec2 at = gl_GlobalInvocationID.xy, l = gl_LocalInvocationID.xy;
            if (all(lessThan(at, size))) tile[l.y][l.x] = src[at.y * size.x + at.x];
            barrier();
            at = gl_WorkGroupID.yx * 4 + l;
            if (all(lessThan(at, size.yx))) dst[at.y * size.y + at.x] = tile[l.x][l.y];
        }",
    )
    .unwrap();
    let src = gpu.upload(&(0..54).collect::<Vec<u32>>()).unwrap();
    let mut dst = gpu.zeros::<u32>(54).unwrap();
    gpu.run(&kernel, args! { src: &src, dst: &mut dst, size: [9u32, 6] }.threads([9, 6])).unwrap();
    assert_eq!(dst.read().unwrap(), (0..54).map(|i| i % 6 * 9 + i / 6).collect::<Vec<u32>>());
}

/// Compiles WGSL that stores `value`, and checks for 5 if the device has the features.
fn wgsl_gives_five(features: &[Feature], head: &str, value: &str) {
    let (gpu, shader) = (gpu(), Wgsl.shader(&Wgsl.storing(head, value)));
    shader.compile().unwrap();
    if gpu.supports(features) {
        assert_eq!(stored(&gpu, &shader), 5);
    }
}

#[test]
fn wgsl_has_16_bit_floats() {
    wgsl_gives_five(&[Feature::F16], "enable f16;", "i32(f16(result[0] + 2) * 2.5h)");
}

#[test]
fn wgsl_has_64_bit_numbers() {
    let value = "i32(f64(i64(result[0] + 5) << 40) / 1099511627776.0lf)";
    wgsl_gives_five(&[Feature::F64, Feature::Int64], "enable wgpu_f64;", value);
}

#[test]
fn wgsl_has_subgroups() {
    wgsl_gives_five(&[Feature::SubgroupArithmetic], "", "subgroupAdd(result[0] + 5)");
}
