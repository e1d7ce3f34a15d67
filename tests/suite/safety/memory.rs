//! Memory starts as zero, and arithmetic does not trap.

use volten::args;
use volten_tests::gpu;

use super::{glsl, wgsl};

#[test]
fn shared_memory_starts_as_zero_in_every_workgroup() {
    // Each thread counts what is not zero, and then leaves dirt for the next workgroup.
    let kernels = [
        glsl(
            "layout(local_size_x = 5, local_size_y = 3) in;
            layout(binding = 0) buffer Dirt { uint dirt[]; };
            struct Cell { uint grid[3][7]; uvec2 pair; };
            shared Cell cells[23];
            shared uint one;
            void main() {
                uint found = one;
                for (int i = 0; i < 483; i++) found += cells[i / 21].grid[i / 7 % 3][i % 7] + cells[i / 21].pair.y;
                atomicAdd(dirt[0], found);
                atomicAdd(dirt[1], 1);
                barrier();
                if (gl_LocalInvocationIndex > 0) return;
                one = 1;
                for (int i = 0; i < 483; i++) cells[i / 21].grid[i / 7 % 3][i % 7] = cells[i / 21].pair.y = 1;
            }",
        ),
        wgsl(
            "@group(0) @binding(0) var<storage, read_write> dirt: array<atomic<u32>>;
            var<workgroup> tile: array<u32, 1000>;
            var<workgroup> one: atomic<u32>;
            @compute @workgroup_size(5, 3) fn main(@builtin(local_invocation_index) lid: u32) {
                var found = atomicLoad(&one);
                for (var i = 0; i < 1000; i++) { found += tile[i]; }
                atomicAdd(&dirt[0], found);
                atomicAdd(&dirt[1], 1);
                workgroupBarrier();
                atomicAdd(&one, 1);
                for (var i = lid; i < 1000; i += 15) { tile[i] = 1; }
            }",
        ),
    ];
    let gpu = gpu();
    for kernel in &kernels {
        let mut dirt = gpu.zeros::<u32>(2).unwrap();
        gpu.run(kernel, args! { dirt: &mut dirt }.groups([64, 1, 1])).unwrap();
        assert_eq!(dirt.read().unwrap(), [0, 64 * 15]);
    }
}

#[test]
fn local_and_private_memory_starts_as_zero() {
    let kernel = glsl(
        "layout(local_size_x = 16) in;
        layout(binding = 0) buffer Dirt { uint dirt[]; };
        uint own[4];
        uint visit(uint i) {
            uint large[270], small[8], scalar;
            uint found = large[269 - i * 2] + small[i % 8] + scalar;
            for (uint j = 0; j < 270; j++) large[j] = small[j % 8] = scalar = 1;
            return found + large[i * 31 % 270];
        }
        void main() {
            uint i = gl_GlobalInvocationID.x;
            for (uint turn = 0; turn < 2; turn++) dirt[i] += visit(i + turn) - 1;
            dirt[i] += own[i % 4] + 1;
            for (uint j = 0; j < 4; j++) own[j] = dirt[i];
            dirt[i] = own[i % 4];
        }",
    );
    let gpu = gpu();
    let mut dirt = gpu.zeros::<u32>(128).unwrap();
    gpu.run(&kernel, args! { dirt: &mut dirt }).unwrap();
    assert_eq!(dirt.read().unwrap(), [1; 128]);
}

#[test]
fn a_division_that_would_trap_divides_by_one() {
    let kernels = [
        glsl(
            "layout(binding = 0) buffer Rows { ivec4 rows[]; };
            void main() {
                ivec4 r = rows[gl_GlobalInvocationID.x];
                rows[gl_GlobalInvocationID.x] = ivec4(r.x / r.y, r.x % r.y, uvec2(r.xx) / uvec2(r.y, 1));
            }",
        ),
        wgsl(
            "@group(0) @binding(0) var<storage, read_write> rows: array<vec4i>;
            @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) gid: vec3u) {
                let r = rows[gid.x];
                rows[gid.x] = vec4(r.x / r.y, r.x % r.y, vec2i(vec2u(r.xx) / vec2(u32(r.y), 1)));
            }",
        ),
    ];
    let gpu = gpu();
    for kernel in &kernels {
        let mut rows = gpu.upload(&[[7, 0, 0, 0], [i32::MIN, -1, 0, 0], [7, 2, 0, 0]]).unwrap();
        gpu.run(kernel, args! { rows: &mut rows }).unwrap();
        assert_eq!(rows.read().unwrap(), [[7, 0, 7, 7], [i32::MIN, 0, 0, i32::MIN], [3, 1, 3, 7]]);
    }
}
