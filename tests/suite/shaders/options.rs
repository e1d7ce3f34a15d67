//! Names, entry points, constants and the switch for hardening.

use tempfile::TempDir;
use volten::{Error, Shader, args};
use volten_tests::gpu;

use super::Language::{self, Glsl, Wgsl};
use super::{assert_mentions, refusal, stored};

#[test]
fn a_kernel_takes_its_name_from_the_option_the_file_or_the_entry_point() {
    let dir = TempDir::new().unwrap();
    let (path, source) = (dir.path().join("Blur.WGSL"), Wgsl.storing("", "1"));
    std::fs::write(&path, &source).unwrap();
    let (name, line) = (|shader: Shader| shader.compile().unwrap().name().to_owned(), line!());
    assert_eq!(name(Wgsl.shader(&source)), format!("kernel ({}:{line})", file!()));
    assert_eq!(name(Shader::wgsl(&source).entry_point("main")), "main");
    assert_eq!(name(Shader::from_file(&path).entry_point("main")), "Blur");
    assert_eq!(name(Shader::from_file(&path).name("soft")), "soft");
}

#[test]
fn an_entry_point_is_chosen_by_name() {
    let gpu = gpu();
    for language in Language::BOTH {
        let other = language.pick("@compute @workgroup_size(1) fn other()", "void other()");
        let shader =
            language.shader(&format!("{}{other} {{ result[0] = 2; }}", language.storing("", "1")));
        assert_eq!(stored(&gpu, &shader), 1);
        assert_eq!(stored(&gpu, &shader.clone().entry_point("main")), 1);
        assert_eq!(stored(&gpu, &shader.clone().entry_point("other")), 2);
        assert_mentions(&refusal(&shader.entry_point("absent")), &["absent"]);

        let renamed = language.shader(&language.storing("", "3").replace("main", "start"));
        assert_eq!(stored(&gpu, &renamed.entry_point("start")), 3);
    }
}

#[test]
fn wgsl_with_several_entry_points_is_not_guessed_at() {
    let entry = |name| format!("@compute @workgroup_size(1) fn {name}() {{}}");
    let reason = refusal(&Shader::wgsl(entry("up") + &entry("down")));
    assert_mentions(&reason, &["`up`, `down`", "`Shader::entry_point`"]);
    assert_mentions(&refusal(&Shader::wgsl("")), &["@compute"]);
}

#[test]
fn wgsl_may_hold_other_stages_and_other_passes() {
    let head = "
        @group(0) @binding(1) var picture: texture_2d<f32>;
        @group(0) @binding(0) var<storage, read_write> other: array<f32>;
        override unset: f32;
        var<workgroup> vast: array<f32, 1000000>;
        @fragment fn paint() -> @location(0) vec4f { return textureLoad(picture, vec2(0), 0); }
        @compute @workgroup_size(1) fn earlier() { other[0] = unset + vast[0]; }";
    assert_eq!(stored(&gpu(), &Shader::wgsl(Wgsl.storing(head, "6"))), 6);
}

fn with_constants(language: Language) -> Shader {
    let head = language.pick(
        "@id(0) override count = 3u; @id(7) override shift = -1; override scale = 1.0;
         override negate = false; override twice = count * 2u;
         fn value() -> i32 { return i32(f32(twice) * scale) * select(1, -1, negate) + shift; }",
        "layout(constant_id = 0) const uint count = 3; layout(constant_id = 7) const int shift = -1;
         layout(constant_id = 1) const float scale = 1.0;
         layout(constant_id = 2) const bool negate = false; const uint twice = count * 2;
         int value() { return int(float(twice) * scale) * (negate ? -1 : 1) + shift; }",
    );
    language.shader(&language.storing(head, "value()"))
}

#[test]
fn constants_are_set_by_name_or_by_id() {
    let gpu = gpu();
    for shader in Language::BOTH.map(with_constants) {
        assert_eq!(stored(&gpu, &shader), 5);
        assert_eq!(stored(&gpu, &shader.clone().constant("count", 10).constant(7, -4)), 16);
        assert_eq!(stored(&gpu, &shader.clone().constant("scale", 9).constant("scale", 2.5)), 14);
        assert_eq!(stored(&gpu, &shader.clone().constant(0, 2_usize)), 3);
        assert_eq!(stored(&gpu, &shader.constant("negate", true).constant("scale", 2)), -13);
    }
}

#[test]
fn a_constant_that_does_not_fit_is_refused() {
    for shader in Language::BOTH.map(with_constants) {
        let with =
            |name, value: volten::ShaderConstant| refusal(&shader.clone().constant(name, value));
        assert_mentions(&with("cuont", 1.into()), &["cuont", "count"]);
        assert_mentions(&with("count", (-1).into()), &["count", "-1"]);
        assert_mentions(&with("count", (1_u64 << 32).into()), &["count", "4294967296"]);
        assert_mentions(&with("count", 1.5.into()), &["count", "1.5"]);
        assert_mentions(&with("shift", true.into()), &["shift", "true"]);
        assert_mentions(&with("scale", 1e300.into()), &["scale"]);
        let twice = shader.constant(0, 1).constant("count", 2);
        assert_mentions(&refusal(&twice), &["count", "two values"]);
    }
    let unset = Shader::wgsl(Wgsl.storing("@id(4) override needed: i32;", "needed"));
    assert_mentions(&refusal(&unset), &["`needed`", "`Shader::constant`"]);
}

#[test]
fn a_constant_sizes_the_workgroup_and_its_shared_memory() {
    let gpu = gpu();
    let wgsl = "
        override width = 1u;
        @group(0) @binding(0) var<storage, read_write> data: array<u32>;
        var<workgroup> tile: array<u32, width>;
        @compute @workgroup_size(width)
        fn main(@builtin(global_invocation_id) g: vec3u, @builtin(local_invocation_index) l: u32) {
            tile[l] = data[g.x];
            workgroupBarrier();
            data[g.x] = tile[width - 1 - l];
        }";
    let glsl = "
        layout(local_size_x_id = 0) in;
        buffer Data { uint data[]; };
        shared uint tile[gl_WorkGroupSize.x];
        void main() {
            tile[gl_LocalInvocationIndex] = data[gl_GlobalInvocationID.x];
            barrier();
            data[gl_GlobalInvocationID.x] = tile[gl_WorkGroupSize.x - 1 - gl_LocalInvocationIndex];
        }";
    for (shader, key) in [(Shader::wgsl(wgsl), "width"), (Shader::glsl(glsl), "0")] {
        for (width, right) in [(2, [2, 1, 4, 3, 6, 5]), (3, [3, 2, 1, 6, 5, 4])] {
            let kernel = shader.clone().constant(key, width).compile().unwrap();
            let mut data = gpu.upload(&[1u32, 2, 3, 4, 5, 6]).unwrap();
            gpu.run(&kernel, args! { data: &mut data }).unwrap();
            assert_eq!(data.read().unwrap(), right);
        }
        let empty = shader.constant(key, 0).compile();
        assert!(
            matches!(empty, Err(Error::InvalidKernel { .. } | Error::Compile { .. })),
            "{empty:?}"
        );
    }
}

#[test]
fn only_an_unchecked_shader_may_use_raw_addresses() {
    let head = "#extension GL_EXT_buffer_reference : require
        #extension GL_EXT_buffer_reference_uvec2 : require
        layout(buffer_reference) buffer Far { int value; };
        layout(push_constant) uniform Push { uvec2 address; };";
    let source = Glsl.storing(head, "Far(address).value");
    assert!(matches!(Glsl.shader(&source).compile(), Err(Error::UnsafeKernel { .. })));
    // SAFETY: the kernel is never run.
    unsafe { Shader::glsl(source).unchecked() }.compile().unwrap();
}

#[test]
fn an_unchecked_shader_has_less_code_and_the_same_result() {
    let gpu = gpu();
    for language in Language::BOTH {
        let head = language.pick("var<private> t = array(4, 5);", "int t[2] = int[](4, 5);");
        let checked = language.shader(&language.storing(head, "t[result[0] & 1]"));
        // SAFETY: the index is masked, and `result` is bound by `stored` alone, to one element.
        let unchecked = unsafe { checked.clone().unchecked() };
        assert_eq!((stored(&gpu, &checked), stored(&gpu, &unchecked)), (4, 4));

        let checked = language.shader(&language.storing(head, "t[result[0]]"));
        // SAFETY: the kernel is never run.
        let unchecked = unsafe { checked.clone().unchecked() };
        let size = |shader: Shader| shader.compile().unwrap().to_bytes().len();
        assert!(size(unchecked) < size(checked));
    }
}
