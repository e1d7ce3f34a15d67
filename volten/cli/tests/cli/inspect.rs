//! `volten inspect` on each sort of file, and `volten devices`.

use super::{ADD_ONE, Project, assert_mentions};

#[test]
fn source_and_its_saved_kernel_read_alike() {
    let source = "
        enable wgpu_f64;
        struct Settings { gain: f64, spare: u32 }
        @group(0) @binding(0) var<storage, read_write> samples: array<vec2f>;
        @group(0) @binding(1) var<storage, read_write> sums: array<f64>;
        @group(1) @binding(0) var<uniform> settings: Settings;
        var<workgroup> tile: array<f32, 16>;
        @compute @workgroup_size(8, 2)
        fn main() { tile[0] = samples[0].x; sums[0] = f64(tile[1]) * settings.gain; }";
    let project = Project::new(&[("mix.wgsl", source)]);
    let text = project.ok("inspect mix.wgsl");
    assert_mentions(&text, &["kernel mix", "8 x 2 x 1", "64 bytes", "shaderFloat64"]);
    assert_mentions(&text, &["[vec2<f32>], read\n", "[f64], written\n", "uniform block settings"]);
    assert_mentions(&text, &["gain: f64 at byte 0\n", "spare: u32 at byte 8, optional\n"]);

    project.ok("compile mix.wgsl --out out");
    assert_eq!(project.ok("inspect out/mix.kernel"), text);
}

#[test]
fn images_and_samplers_are_shown() {
    let project = Project::new(&[]);
    project.write("blend.kernel", include_bytes!("compiled/blend.kernel"));
    let text = project.ok("inspect blend.kernel");
    assert_mentions(&text, &["image plain or set0.binding1: sampled, filtered\n", "sampler how"]);
    assert_mentions(&text, &["R32F storage, read\n", "R32F storage, written\n"]);
    assert_mentions(&text, &["with its sampler, not read or written, optional\n"]);
}

#[test]
fn spirv_is_read_in_either_byte_order() {
    #[rustfmt::skip]
    let words: [u32; 35] = [
        0x0723_0203, 0x0001_0000, 0, 5, 0,
        0x0002_0011, 1,                             // OpCapability Shader
        0x0003_000e, 0, 1,                          // OpMemoryModel Logical GLSL450
        0x0005_000f, 5, 1, 0x6e69_616d, 0,          // OpEntryPoint GLCompute %1 "main"
        0x0006_0010, 1, 17, 7, 3, 1,                // OpExecutionMode %1 LocalSize 7 3 1
        0x0002_0013, 2,                             // %2 = OpTypeVoid
        0x0003_0021, 3, 2,                          // %3 = OpTypeFunction %2
        0x0005_0036, 2, 1, 0, 3,                    // %1 = OpFunction %2 None %3
        0x0002_00f8, 4, 0x0001_00fd, 0x0001_0038,   // OpLabel, OpReturn, OpFunctionEnd
    ];
    let project = Project::new(&[]);
    for order in [u32::to_le_bytes, u32::to_be_bytes] {
        project.write("empty.spv", words.map(order).concat());
        assert_mentions(&project.ok("inspect empty.spv"), &["kernel empty", "7 x 3 x 1"]);
    }
    project.write("cut.spv", &project.read("empty.spv")[..31]);
    project.fails("inspect cut.spv", &["cut.spv", "middle of a word"]);
}

#[test]
fn a_bad_file_is_named() {
    let project = Project::new(&[("a.wgsl", ADD_ONE), ("notes.txt", "hello"), ("empty", "")]);
    project.ok("compile a.wgsl --out out");
    let mut bytes = project.read("out/a.kernel");
    bytes[100] ^= 1;
    project.write("flipped.kernel", bytes);
    project.fails("inspect flipped.kernel", &["flipped.kernel", "checksum"]);
    for file in ["notes.txt", "empty", "out", "missing.kernel", "missing.wgsl"] {
        project.fails(&format!("inspect {file}"), &[file]);
    }
}

#[test]
fn devices_lists_the_one_that_the_tests_use() {
    let (project, gpu) = (Project::new(&[]), volten_tests::gpu());
    let device = gpu.device();
    assert_mentions(&project.ok("devices"), &[&format!("{}: {device}", device.index)]);
    let groups = format!("    max_groups: {:?}\n", device.limits.max_groups);
    assert_mentions(&project.ok("devices --verbose"), &[&groups, "Subgroup"]);
}
