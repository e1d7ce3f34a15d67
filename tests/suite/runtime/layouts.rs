//! Host types against shader types.

use bytemuck::{Pod, Zeroable};
use volten::{ArgumentProblem as Problem, Element, Kernel, args};
use volten_tests::gpu;

use super::{blames, shader};

#[derive(Clone, Copy, Pod, Zeroable, Element)]
#[repr(C)]
struct Packed {
    position: [f32; 3],
    normal: [f32; 3],
    uv: [f32; 2],
}

#[derive(Clone, Copy, Pod, Zeroable, Element)]
#[repr(C)]
struct Padded {
    position: [f32; 3],
    gap: u32,
    normal: [f32; 3],
    another_gap: u32,
    uv: [f32; 2],
    end: [u32; 2],
}

/// As long as the shader's, with all of its padding at the end.
#[derive(Clone, Copy, Pod, Zeroable, Element)]
#[repr(C)]
struct Shifted([f32; 3], [f32; 3], [f32; 2], [f32; 4]);

/// Not an `Element`, so known by its size alone.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Opaque([f32; 8]);

fn summing(ty: &str, sum: &str) -> Kernel {
    let declarations = format!(
        "struct Vertex {{ position: vec3f, normal: vec3f, uv: vec2f }}
         struct Counted {{ count: u32, values: array<f32> }}
         @group(0) @binding(0) var<storage> data: {ty};
         @group(0) @binding(1) var<storage, read_write> sum: f32;"
    );
    shader(&declarations, &format!("if i == 0u {{ sum = {sum}; }}"))
}

#[test]
fn a_struct_binds_only_with_the_shaders_layout() {
    let (gpu, kernel) = (gpu(), summing("array<Vertex>", "data[1].normal.x + data[1].uv.y"));
    let mut sum = gpu.zeros::<f32>(1).unwrap();
    let packed = gpu.zeros::<Packed>(3).unwrap();
    let message =
        blames(gpu.run(&kernel, args! { data: &packed, sum: &mut sum }), "data", Problem::Type);
    for part in ["48 bytes", "32 bytes", "normal: vec3<f32> at 16", "normal: [f32; 3] at 12"] {
        assert!(message.contains(part), "{message}");
    }
    blames(
        gpu.run(&kernel, args! { data: &gpu.zeros::<Shifted>(2).unwrap() }),
        "data",
        Problem::Type,
    );
    blames(
        gpu.run(&kernel, args! { data: &gpu.zeros::<Opaque>(3).unwrap() }),
        "data",
        Problem::Type,
    );
    blames(gpu.run(&kernel, args! { data: &gpu.zeros::<f32>(24).unwrap() }), "data", Problem::Type);

    let vertex = Padded { normal: [1.0; 3], uv: [0.0, 2.0], ..Padded::zeroed() };
    let data = gpu.upload(&[Padded::zeroed(), vertex]).unwrap();
    gpu.run(&kernel, args! { data: &data, sum: &mut sum }.threads(1)).unwrap();
    assert_eq!(sum.read().unwrap(), [3.0]);
}

#[test]
fn numbers_regroup_only_where_no_padding_shifts_them() {
    let gpu = gpu();
    let mut sum = gpu.zeros::<f32>(1).unwrap();
    let flat = gpu.upload(&[0.0f32, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]).unwrap();
    let (vec4s, vec3s) =
        (summing("array<vec4f>", "data[1].y"), summing("array<vec3f>", "data[1].y"));
    gpu.run(&vec4s, args! { data: &flat, sum: &mut sum }.threads(1)).unwrap();
    assert_eq!(sum.read().unwrap(), [5.0]);
    blames(gpu.run(&vec4s, args! { data: flat.slice(..7) }), "data", Problem::Size);
    blames(gpu.run(&vec3s, args! { data: &flat }), "data", Problem::Type);

    let triples = gpu.upload(&[[0.0f32, 1.0, 2.0], [3.0, 4.0, 5.0]]).unwrap();
    blames(gpu.run(&vec3s, args! { data: &triples }), "data", Problem::Type);
    gpu.run(&summing("array<f32>", "data[4]"), args! { data: &triples, sum: &mut sum }.threads(1))
        .unwrap();
    assert_eq!(sum.read().unwrap(), [4.0]);
}

#[test]
fn a_buffer_must_cover_the_fixed_part_of_its_type() {
    let gpu = gpu();
    let mut sum = gpu.zeros::<f32>(1).unwrap();
    let counted = summing("Counted", "f32(data.count) + data.values[0]");
    let words = gpu.upload(&[2u32, 0.5f32.to_bits()]).unwrap();
    gpu.run(&counted, args! { data: &words, sum: &mut sum }.threads(1)).unwrap();
    assert_eq!(sum.read().unwrap(), [2.5]);
    blames(gpu.run(&counted, args! { data: words.slice(..0) }), "data", Problem::Size);
    blames(gpu.run(&counted, args! { data: &gpu.zeros::<i32>(2).unwrap() }), "data", Problem::Type);
    blames(
        gpu.run(&summing("array<f32, 4>", "data[3]"), args! { data: &sum }),
        "data",
        Problem::Size,
    );
}

#[test]
fn a_type_is_not_accepted_for_sharing_a_layout_with_one_that_was() {
    use glam::{Vec3, Vec3A};
    let same =
        volten::Kernel::builder().each::<Vec3>("x").returns::<Vec3>().wgsl("return x;").unwrap();
    let gpu = gpu();
    let (packed, padded) = (gpu.zeros::<Vec3>(4).unwrap(), gpu.zeros::<Vec3A>(4).unwrap());
    for _ in 0..2 {
        gpu.call::<Vec3>(&same, args! { x: &packed }).unwrap();
        blames(
            gpu.call::<Vec3A>(&same, args! { x: &packed }),
            "result",
            volten::ArgumentProblem::Type,
        );
        blames(gpu.call::<Vec3>(&same, args! { x: &padded }), "x", volten::ArgumentProblem::Type);
    }
}
