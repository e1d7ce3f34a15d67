//! Complete shaders in WGSL, GLSL and SPIR-V, and their options.

use std::fs;

use volten::{Args, Kernel, Shader, ShaderConstant, ShaderDefine, args};

use crate::support::{Outcome, gpu, path, spirv};

/// What one workgroup of `kernel` leaves in four words of `data`.
fn output(kernel: &Kernel) -> Outcome<Vec<u32>> {
    let gpu = gpu()?;
    let mut data = gpu.zeros::<u32>(4)?;
    gpu.run(kernel, args! { data: &mut data }.groups([1, 1, 1]))?;
    Ok(data.read()?)
}

#[test]
fn blocks_bind_whole_or_by_member() -> Outcome {
    let wgsl = Kernel::wgsl(
        "struct Settings { factor: u32, n: u32 }
        @group(2) @binding(5) var<storage, read_write> data: array<u32>;
        @group(0) @binding(1) var<uniform> settings: Settings;
        var<immediate> bias: u32;
        @compute @workgroup_size(64)
        fn main(@builtin(global_invocation_id) id: vec3u) {
            if id.x < settings.n { data[id.x] = data[id.x] * settings.factor + bias; }
        }",
    )?;
    let glsl = Kernel::glsl(
        "layout(local_size_x = 64) in;
        buffer Data { uint data[]; };
        uniform Settings { uint factor; uint n; } settings;
        layout(push_constant) uniform Push { uint bias; };
        void main() {
            uint i = gl_GlobalInvocationID.x;
            if (i < settings.n) data[i] = data[i] * settings.factor + bias;
        }",
    )?;
    let gpu = gpu()?;
    for kernel in [wgsl, glsl] {
        let (mut data, block) = (gpu.upload(&[1u32, 2, 3])?, gpu.upload(&[[10u32, 1]])?);
        gpu.run(&kernel, args! { data: &mut data, factor: 2u32, n: 3u32, bias: 1u32 }.threads(3))?;
        gpu.run(&kernel, args! { data: &mut data, settings: [3u32, 2], bias: 0u32 }.threads(3))?;
        gpu.run(&kernel, args! { data: &mut data, settings: &block, bias: 0u32 }.threads(3))?;
        assert_eq!(data.read()?, [90, 15, 7]);
    }
    Ok(())
}

#[test]
fn wgsl_has_a_preprocessor_and_overrides() -> Outcome {
    let source = r#"
        #include "ramp.wgsl"
        #include "ramp.wgsl"
        #define EXTRA 1
        #undef EXTRA
        #ifndef EXTRA
        #define EXTRA 5
        #else
        #error EXTRA is defined
        #endif
        override width: u32;
        @id(7) override on: bool;
        @group(0) @binding(0) var<storage, read_write> data: array<u32>;
        @compute @workgroup_size(width)
        fn rising(@builtin(local_invocation_index) i: u32) { if on { data[i] = ramp(i) + EXTRA; } }
        @compute @workgroup_size(1)
        fn other() {}"#;
    let kernel = Shader::wgsl(source)
        .name("ramp")
        .include("ramp.wgsl", "#pragma once\nfn ramp(i: u32) -> u32 { return i * SLOPE; }")
        .define("SLOPE", ShaderDefine::from(10))
        .constant("width", ShaderConstant::from(3usize))
        .constant(7, true)
        .entry_point("rising")
        .compile()?;
    assert_eq!((kernel.name(), output(&kernel)?), ("ramp", vec![5, 15, 25, 0]));
    Ok(())
}

#[test]
fn files_find_their_includes() -> Outcome {
    let wgsl = Shader::from_file(path("shaders/nested/count-up.wgsl"));
    let wgsl = wgsl.include_dir(path("shaders/_include")).define("BIAS", "1u").define("DOUBLE", "");
    let wgsl = wgsl.compile()?;
    assert_eq!((wgsl.name(), output(&wgsl)?), ("count-up", vec![2, 4, 6, 8]));

    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("data.glsl"), "buffer Data { uint data[]; };")?;
    let source = "#include \"data.glsl\"
        layout(local_size_x_id = 0) in;
        void fill() { data[gl_LocalInvocationIndex] = uint(5 / TWO * 2); }";
    fs::write(folder.path().join("fill.comp"), source)?;
    let file = Shader::from_file(folder.path().join("fill.comp"));
    for shader in [file, Shader::glsl(source).include_dir(folder.path())] {
        let kernel = shader.entry_point("fill").define("TWO", 2.0).constant(0, 2u32).compile()?;
        assert_eq!(output(&kernel)?, [5, 5, 0, 0]);
    }
    Ok(())
}

#[test]
fn spirv_binds_by_name_or_by_number() -> Outcome {
    let gpu = gpu()?;
    let mut data = gpu.upload(&[1.0f32, 2.0, 3.0, 4.0])?;
    // SAFETY: glslc made the module.
    let named = unsafe { Kernel::from_spirv(&spirv("scale.spv")?) }?;
    gpu.run(&named, args! { data: &mut data, factor: 2.0f32 })?;

    // SAFETY: glslc made the module, and its four threads stay inside the four numbers.
    let stripped = unsafe { Shader::spirv(spirv("scale.stripped.spv")?).unchecked() };
    let args = Args::new().set("set0.binding3", &mut data).set("push_constants", 10.0f32);
    gpu.run(&stripped.constant(1, 0.5f32).compile()?, args.threads(4))?;
    assert_eq!(data.read()?, [20.5, 40.5, 60.5, 80.5]);
    Ok(())
}
