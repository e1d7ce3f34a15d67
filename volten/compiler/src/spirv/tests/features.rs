//! The features that a module is found to need.

use volten_types::Feature::{self, *};

use super::*;

fn needs(program: &Program) -> Vec<Feature> {
    program.interface.features.iter().collect()
}

#[test]
fn glsl_needs_what_it_uses() {
    let types = "EXT_shader_explicit_arithmetic_types";
    let cases: &[(&str, &str, &str, &[Feature])] = &[
        (types, "float x;", "x = 1;", &[]),
        (types, "double x;", "x = 1;", &[F64]),
        (types, "float16_t x;", "x *= x;", &[F16, Storage16]),
        (types, "uint8_t x;", "x *= x;", &[Int8, Storage8]),
        (
            "EXT_shader_16bit_storage",
            "float16_t x[];",
            "x[0] = float16_t(float(x[1]) * 2);",
            &[Storage16],
        ),
        ("EXT_shader_atomic_float", "float x;", "atomicAdd(x, 1.0);", &[AtomicAddF32]),
        ("EXT_shader_atomic_float", "float x;", "atomicExchange(x, 1.0);", &[AtomicF32]),
        ("EXT_shader_atomic_float", "float x;", "x = atomicAdd(tile, 1.0);", &[SharedAtomicAddF32]),
        ("EXT_shader_atomic_float2", "float x;", "atomicMax(x, 1.0);", &[AtomicMinMaxF32]),
        ("KHR_shader_subgroup_basic", "uint x;", "x = gl_SubgroupSize;", &[Subgroup]),
        (
            "KHR_shader_subgroup_arithmetic",
            "uint x;",
            "x = subgroupAdd(x);",
            &[Subgroup, SubgroupArithmetic],
        ),
        (
            "KHR_shader_subgroup_clustered",
            "uint x;",
            "x = subgroupClusteredAdd(x, 2);",
            &[Subgroup, SubgroupClustered],
        ),
        (
            "KHR_shader_subgroup_ballot",
            "uint x;",
            "x = gl_SubgroupEqMask.x;",
            &[Subgroup, SubgroupBallot],
        ),
    ];
    for (extension, members, body, expected) in cases {
        let program = glsl(&format!(
            "#extension GL_{extension} : require
            layout(binding = 0) buffer B {{ {members} }}; shared float tile; void main() {{ {body} }}"
        ));
        assert_eq!(needs(&program), *expected, "{body}");
    }
}

#[test]
fn wide_atomics_and_subgroup_operations_need_their_own_features() {
    let program = glsl(
        "#extension GL_EXT_shader_explicit_arithmetic_types : require
        #extension GL_EXT_shader_atomic_int64 : require
        #extension GL_KHR_shader_subgroup_arithmetic : require
        #extension GL_EXT_shader_subgroup_extended_types_int64 : require
        layout(binding = 0) buffer B { uint64_t x; };
        void main() { atomicAdd(x, subgroupAdd(x)); }",
    );
    assert_eq!(
        needs(&program),
        [Int64, AtomicInt64, Subgroup, SubgroupArithmetic, SubgroupExtendedTypes]
    );
}

#[test]
fn only_layouts_that_break_std430_need_scalar_layout() {
    for (members, expected) in [
        ("vec3 x[];", true),
        ("float a, b; vec3 c; float x[];", true),
        ("mat3 m; float x[];", true),
        ("float a; vec3 b; float x[];", false),
        ("vec4 x[];", false),
    ] {
        let program = glsl(&format!(
            "#extension GL_EXT_scalar_block_layout : require
            layout(binding = 0, scalar) buffer B {{ {members} }}; void main() {{ x[0] = x[1]; }}"
        ));
        assert_eq!(program.interface.features.contains(ScalarBlockLayout), expected, "{members}");
    }
}

#[test]
fn capabilities_that_naga_declares_in_vain_are_dropped() {
    let program = wgsl(
        "enable f16;
        @group(0) @binding(0) var<storage, read_write> x: array<f32>;
        @compute @workgroup_size(1) fn main() { x[0] = f32(f16(x[1]) * 2h); }",
    );
    assert_eq!(needs(&program), [F16]);
}

#[test]
fn a_capability_with_no_feature_never_reaches_the_driver() {
    let words = glsl_words(
        "#extension GL_ARB_shader_clock : require
        layout(binding = 0) buffer B { uvec2 x; }; void main() { x = clock2x32ARB(); }",
    );
    assert_says(prepared(&words, unchecked()), "the capability ShaderClockKHR");
    let extension = r#"OpExtension "SPV_X_new" OpMemoryModel"#;
    let words = assembled(&reflection::VARIABLE_POINTERS.replace("OpMemoryModel", extension));
    assert_says(prepared(&words, unchecked()), "the extension SPV_X_new");
}
