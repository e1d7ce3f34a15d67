//! Indices far outside shared, local and storage arrays.

use volten::{Feature, Kernel, args};

use super::{both_gpus, glsl, wgsl};

/// Just past an array of 4, far past it, negative, and those whose byte offset wraps to 0 or 4.
const STRAY: [u32; 10] = [
    4,
    5,
    1 << 20,
    0x1000_0000,
    0x3fff_ffff,
    0x4000_0000,
    0x4000_0001,
    0x7fff_ffff,
    0x8000_0000,
    u32::MAX,
];

#[test]
fn a_stray_index_into_a_fixed_array_selects_the_last_element() {
    let kernels = [
        glsl(
            "layout(binding = 0) buffer Out { uint result[6]; uint fixed_size[4]; uint after; };
            layout(binding = 1) uniform Table { uvec4 table[4]; };
            layout(push_constant) uniform Push { uint list[4]; uint i; };
            shared uint tile[4];
            uint own[4];
            void main() {
                uint local[4];
                tile[i] = 1; own[int(i)] = 2; local[i] = 3; fixed_size[i] = 4;
                result = uint[](tile[3], own[3], local[3], table[i][i], list[i], (table[0] + 1)[i]);
            }",
        ),
        wgsl(
            "struct Out { result: array<u32, 6>, fixed_size: array<u32, 4>, after: u32 }
            struct Table { table: array<vec4u, 4> }
            struct Push { list: vec4u, i: u32 }
            @group(0) @binding(0) var<storage, read_write> o: Out;
            @group(0) @binding(1) var<uniform> t: Table;
            var<immediate> p: Push;
            var<workgroup> tile: array<u32, 4>;
            var<private> own: array<u32, 4>;
            @compute @workgroup_size(1) fn main() {
                var local: array<u32, 4>;
                let i = p.i;
                tile[i] = 1; own[i32(i)] = 2; local[i] = 3; o.fixed_size[i] = 4;
                o.result = array(tile[3], own[3], local[3], t.table[i][i], p.list[i], (t.table[0] + 1)[i]);
            }",
        ),
    ];
    let table: [[u32; 4]; 4] = [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11], [12, 13, 14, 15]];
    for gpu in both_gpus() {
        for (kernel, i) in kernels.iter().flat_map(|kernel| STRAY.map(|i| (kernel, i))) {
            let mut out = gpu.zeros::<u32>(11).unwrap();
            let args = args! { Out: &mut out, table: table, list: [20u32, 21, 22, 23], i: i };
            gpu.run(kernel, args.threads(1)).unwrap();
            assert_eq!(out.read().unwrap(), [1, 2, 3, 15, 23, 4, 0, 0, 0, 4, 0], "index {i:#x}");
        }
    }
}

#[test]
fn a_stray_storage_index_reads_zero_and_writes_nothing() {
    let kernels = [
        glsl(
            "layout(binding = 0) buffer Data { uint data[]; };
            layout(binding = 1) buffer Seen { uint seen[]; };
            layout(push_constant) uniform Push { uint i; };
            void main() {
                seen[0] = data[i];
                seen[1] = atomicAdd(data[int(i)], 1);
                seen[2] = data[0x40000000];
                data[i] = 9;
                seen[3] = data[3];
            }",
        ),
        wgsl(
            "@group(0) @binding(0) var<storage, read_write> data: array<atomic<u32>>;
            @group(0) @binding(1) var<storage, read_write> seen: array<u32>;
            @group(0) @binding(2) var<uniform> i: u32;
            @compute @workgroup_size(1) fn main() {
                seen[0] = atomicLoad(&data[i]);
                seen[1] = atomicAdd(&data[i32(i)], 1);
                seen[2] = atomicLoad(&data[0x40000000]);
                atomicStore(&data[i], 9);
                seen[3] = atomicLoad(&data[3]);
            }",
        ),
    ];
    for gpu in both_gpus() {
        for (kernel, i) in kernels.iter().flat_map(|kernel| STRAY.map(|i| (kernel, i))) {
            let mut whole = gpu.upload(&[7u32; 256]).unwrap();
            let mut seen = gpu.upload(&[1u32; 4]).unwrap();
            let args = args! { data: whole.slice_mut(64..68), seen: &mut seen, i: i };
            gpu.run(kernel, args.threads(1)).unwrap();
            assert_eq!(seen.read().unwrap(), [0, 0, 0, 7], "index {i:#x}");
            assert_eq!(whole.read().unwrap(), [7; 256], "index {i:#x}");
        }
    }
}

#[test]
fn an_index_cannot_wrap_into_the_header() {
    let kernel = glsl(
        "layout(binding = 0) buffer Data { uvec4 header; uvec4 items[]; };
        layout(push_constant) uniform Push { uint i; };
        void main() { items[i] = uvec4(9); header.x += items[i].y + items[i + 1][i]; }",
    );
    for gpu in both_gpus() {
        for i in [2, 0x0fff_ffff, 0x1000_0000, u32::MAX - 1] {
            let mut data = gpu.upload(&[7u32; 12]).unwrap();
            gpu.run(&kernel, args! { Data: &mut data, i: i }.threads(1)).unwrap();
            assert_eq!(data.read().unwrap(), [7; 12], "index {i:#x}");
        }
    }
}

#[test]
fn a_stray_struct_reads_as_zero_even_after_a_write() {
    let kernel = glsl(
        "struct Item { mat2 m; float list[4]; };
        layout(binding = 0) buffer Data { Item items[]; };
        layout(push_constant) uniform Push { uint i; };
        void main() { items[i] = items[1]; items[0] = items[i]; }",
    );
    for gpu in both_gpus() {
        let mut items = gpu.upload(&[[1f32; 8], [2.0; 8]]).unwrap();
        for (i, first) in [(1u32, 2.0), (2, 0.0)] {
            gpu.run(&kernel, args! { items: &mut items, i: i }.threads(1)).unwrap();
            assert_eq!(items.read().unwrap(), [[first; 8], [2.0; 8]]);
        }
    }
}

#[test]
fn a_stray_byte_misses_the_neighbouring_slice() {
    let kernel = glsl(
        "#extension GL_EXT_shader_8bit_storage : require
        layout(local_size_x = 8) in;
        layout(binding = 0) buffer Data { uint8_t data[]; };
        void main() { uint i = gl_LocalInvocationID.x; data[i] = uint8_t(uint(data[i]) + uint(data[3]) + 1); }",
    );
    for gpu in both_gpus().into_iter().filter(|gpu| gpu.supports(&[Feature::Storage8])) {
        let mut whole = gpu.upload(&[200u8; 8]).unwrap();
        gpu.run(&kernel, args! { data: whole.slice_mut(..3) }.threads(8)).unwrap();
        assert_eq!(whole.read().unwrap(), [201, 201, 201, 200, 200, 200, 200, 200]);
    }
}

#[test]
fn an_empty_buffer_reads_as_zero() {
    let kernel = glsl(
        "layout(binding = 0) buffer Data { float data[]; };
        layout(binding = 1) buffer Seen { float seen[]; };
        void main() { data[0] = 5; seen[0] = data[0]; seen[1] = data.length(); seen[2] = modf(1.5, data[0]); }",
    );
    for gpu in both_gpus() {
        let (mut data, mut seen) = (gpu.zeros::<f32>(0).unwrap(), gpu.upload(&[1f32; 3]).unwrap());
        gpu.run(&kernel, args! { data: &mut data, seen: &mut seen }.threads(1)).unwrap();
        assert_eq!(seen.read().unwrap(), [0.0, 0.0, 0.5]);
    }
}

#[test]
fn a_short_kernel_reads_zero_out_of_range() {
    let builder =
        || volten::Kernel::builder().each::<u32>("i").input::<u32>("table").returns::<u32>();
    let kernels =
        [builder().wgsl("return table[i];").unwrap(), builder().glsl("return table[i];").unwrap()];
    for gpu in both_gpus() {
        let (indices, table) = (gpu.upload(&STRAY).unwrap(), gpu.upload(&[7u32; 4]).unwrap());
        for kernel in &kernels {
            let found = gpu.call::<u32>(kernel, args! { i: &indices, table: &table }).unwrap();
            assert_eq!(found.read().unwrap(), [0; STRAY.len()]);
        }
    }
}

#[test]
fn a_stray_atomic_returns_zero() {
    let builder = Kernel::builder().each::<u32>("i").output::<u32>("counts").returns::<u32>();
    let in_wgsl = builder.wgsl("atomicAdd(&counts[i], 5u); return atomicMax(&counts[i], 1u);");
    let in_glsl = builder.glsl("atomicAdd(counts[i], 5u); return atomicExchange(counts[i], 12u);");
    for gpu in both_gpus() {
        for kernel in [in_wgsl.as_ref().unwrap(), in_glsl.as_ref().unwrap()] {
            let i = gpu.upload(&[1, 2, 1 << 30, u32::MAX]).unwrap();
            let mut counts = gpu.upload(&[7u32, 7]).unwrap();
            let old = gpu.call::<u32>(kernel, args! { i: &i, counts: &mut counts }).unwrap();
            assert_eq!(
                (old.read().unwrap(), counts.read().unwrap()),
                (vec![12, 0, 0, 0], vec![7, 12])
            );
        }
    }
}

#[test]
fn loops_that_may_never_end_keep_their_meaning() {
    let builder = Kernel::builder().each::<u32>("x").returns::<u32>();
    let in_wgsl = builder.wgsl(
        "if x == 0u { loop {} }
        var n = x; var steps = 0u;
        while n != 1u { n = select(n / 2u, 3u * n + 1u, n % 2u == 1u); steps++; }
        return steps;",
    );
    let in_glsl = builder.glsl(
        "if (x == 0u) while (true) {}
        uint steps = 0u;
        for (uint n = x; n != 1u; n = n % 2u == 1u ? 3u * n + 1u : n / 2u) steps++;
        return steps;",
    );
    let gpu = volten_tests::gpu();
    for kernel in [in_wgsl.unwrap(), in_glsl.unwrap()] {
        let steps = gpu.call::<u32>(&kernel, args! { x: &gpu.upload(&[1u32, 6, 27]).unwrap() });
        assert_eq!(steps.unwrap().read().unwrap(), [0, 8, 111]);
    }
}

#[test]
fn an_index_that_a_loop_steps_reads_zero_wherever_it_is_out_of_range() {
    // As byte offsets, indices near a multiple of 2³⁰ wrap into the buffer.
    let near =
        |rng: &mut fastrand::Rng| (rng.u32(..4) << 30).wrapping_add(rng.u32(..12)).wrapping_sub(6);
    let rng = &mut fastrand::Rng::with_seed(1);
    let walks: Vec<[u32; 4]> =
        (0..2000).map(|_| [near(rng), near(rng), near(rng), rng.u32(..6)]).collect();
    let mostly_plain = walks.iter().map(|&[first, stride, start, len]| match rng.u8(..4) {
        0 => [first, stride, start, len],
        1 => [first % 8, stride, 0, len],
        2 => [first, stride % 4, 0, len],
        _ => [first % 8, stride % 4, start % 4, len],
    });
    let (walks, table): (Vec<_>, Vec<_>) = (mostly_plain.collect(), (1..=16u32).collect());
    let right = walks.iter().map(|&[first, stride, start, len]| {
        let index = |i: u32| first.wrapping_add(i.wrapping_mul(stride)) as usize;
        (start..start.wrapping_add(len)).filter_map(|i| table.get(index(i))).sum()
    });
    let right: Vec<u32> = right.collect();

    let builder = Kernel::builder().each::<[u32; 4]>("w").input::<u32>("table").returns::<u32>();
    let in_wgsl = builder.wgsl(
        "var sum = 0u;
        for (var i = w[2]; i < w[2] + w[3]; i++) { sum += table[w[0] + i * w[1]]; }
        return sum;",
    );
    let in_glsl = builder.glsl(
        "uint sum = 0u, end = w[2] + w[3];
        for (uint left = end; left > w[2]; left--) {
            uint at = w[0] + (w[2] + end - left) * w[1];
            sum += table[at];
        }
        return sum;",
    );
    let gpu = volten_tests::gpu();
    let (w, table) = (gpu.upload(&walks).unwrap(), gpu.upload(&table).unwrap());
    for kernel in [in_wgsl.unwrap(), in_glsl.unwrap()] {
        let sums = gpu.call::<u32>(&kernel, args! { w: &w, table: &table }).unwrap();
        assert!(sums.read().unwrap() == right);
    }
}

#[test]
fn arithmetic_that_nearly_bounds_an_index_is_still_clamped() {
    type OnCpu = fn(u32) -> u32;
    let rows: [(&str, OnCpu); 9] = [
        ("i & 3", |i| i & 3),
        ("i & 4", |i| i & 4),
        ("i % 5", |i| i % 5),
        ("min(i, 4)", |i| i.min(4)),
        ("(i & 1) + i % 4", |i| (i & 1) + i % 4),
        ("i % 3 * 2", |i| i % 3 * 2),
        ("i % 9 / 2", |i| i % 9 / 2),
        ("(i & 1) + 0xffffffffu", |i| (i & 1).wrapping_sub(1)),
        ("(i & 3) * 0x80000001u", |i| (i & 3).wrapping_mul(0x8000_0001)),
    ];
    for gpu in both_gpus() {
        for (index, on_cpu) in rows {
            let kernel = glsl(&format!(
                "layout(binding = 0) buffer Out {{ uint fixed_size[4]; uint after; }};
                layout(push_constant) uniform Push {{ uint i; }};
                void main() {{ fixed_size[{index}] = 1; }}"
            ));
            for i in 0..9 {
                let mut out = gpu.zeros::<u32>(5).unwrap();
                gpu.run(&kernel, args! { Out: &mut out, i: i }.threads(1)).unwrap();
                let expected = [0, 1, 2, 3, 4].map(|at| u32::from(at == on_cpu(i).min(3)));
                assert_eq!(out.read().unwrap(), expected, "{index} of {i}");
            }
        }
    }
}
