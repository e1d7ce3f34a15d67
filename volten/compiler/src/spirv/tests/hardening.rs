//! What hardening adds and refuses. What it does on a device is tested with the runtime.

use rspirv::spirv::StorageClass;
use volten_types::Feature;

use super::*;
use crate::error::Error;

const FIXED_GLSL: &str = "#extension GL_EXT_shader_explicit_arithmetic_types : require
    layout(binding = 0) buffer B { int i; int64_t wide; int16_t narrow; float fixed_size[5]; float open[]; };
    layout(binding = 1) uniform U { vec4 uniforms[6]; };
    layout(push_constant) uniform P { float pushed[7]; };
    shared float tile[8];
    float own[9];
    void main() {
        float local[10];
        mat3x2 m = mat3x2(1);
        open[i] = fixed_size[i] + uniforms[i].x + pushed[i] + tile[i] + own[narrow] + local[i];
        open[0] = m[i][i] + (uniforms[0] + 1)[i] + local[9];
    }";

#[test]
fn every_dynamic_index_of_fixed_size_is_clamped() {
    assert_eq!(clamps(&editor(&glsl(FIXED_GLSL).spirv)), [4, 5, 6, 7, 8, 9, 2, 1, 3]);
    let program = wgsl(
        "@group(0) @binding(0) var<storage, read_write> open: array<i32>;
        var<workgroup> tile: array<array<i32, 3>, 8>;
        fn pick(from_caller: ptr<function, array<i32, 5>>, i: i32) -> i32 { return from_caller[i]; }
        @compute @workgroup_size(4) fn main() {
            let i = open[0];
            var local: array<i32, 5>;
            let by_value = array(i, 1, 2, 3, 4, 5);
            open[i] = tile[i][i] + pick(&local, i) + by_value[i] + vec4(i)[i];
        }",
    );
    let mut found = clamps(&editor(&program.spirv));
    found.sort_unstable();
    assert_eq!(found, [2, 3, 4, 5, 7]);
}

#[test]
fn an_unchecked_module_is_left_alone() {
    let editor = editor(&prepared(&glsl_words(FIXED_GLSL), unchecked()).unwrap().spirv);
    assert_eq!(
        (clamps(&editor), count(&editor, Op::ControlBarrier), count(&editor, Op::ConstantNull)),
        (vec![], 0, 0)
    );
}

#[test]
fn wide_and_constant_indices_are_clamped() {
    let words = module_with(
        "OpCapability Int64",
        "%long = OpTypeInt 64 1
        %three = OpConstant %uint 3
        %far = OpConstant %long 4294967296
        %fixed = OpTypeArray %uint %three
        %to_fixed = OpTypePointer Private %fixed
        %to_own = OpTypePointer Private %uint
        %own = OpVariable %to_fixed Private",
        "%i = OpLoad %uint %first
        %wide = OpSConvert %long %i
        %a = OpInBoundsAccessChain %to_own %own %wide
        %b = OpAccessChain %to_own %own %far
        %all = OpLoad %fixed %own
        %c = OpCompositeExtract %uint %all 7
        OpStore %a %c
        OpStore %b %c
        OpReturn",
    );
    let editor = editor(&prepared(&words, Options::default()).unwrap().spirv);
    assert_eq!(clamps(&editor), [2, 2]);
    let last = |op| editor.code().rfind(|inst| inst.op() == op).unwrap();
    let constant = editor.def(last(Op::AccessChain).word(1));
    assert_eq!((constant.op(), editor.value(constant.word(3))), (Op::ExtInst, Some(2)));
    assert_eq!(last(Op::CompositeExtract).word(1), 2);
}

#[test]
fn small_variables_get_an_initialiser_and_large_ones_a_loop() {
    let program = glsl(
        "layout(local_size_x = 64) in;
        struct Cell { float a[3][5]; vec2 b; };
        shared Cell cells[7];
        float own; float own_large[1000];
        float f() { float large[2000]; float small[4]; return large[1] + small[1]; }
        void main() { cells[0].b.x = f() + own + own_large[1]; }",
    );
    let editor = editor(&program.spirv);
    let variables = editor.module.all_inst_iter().filter(|inst| inst.op() == Op::Variable);
    let bare =
        variables.filter(|inst| inst.operands.len() == 1).filter_map(|inst| editor.name(inst.id()));
    assert_eq!(bare.collect::<Vec<_>>(), ["cells", "own_large", "large"]);
    assert_eq!((count(&editor, Op::LoopMerge), count(&editor, Op::ControlBarrier)), (2, 1));
    assert_eq!(editor.variables(StorageClass::Input).len(), 1);
}

#[test]
fn nothing_undefined_is_left() {
    let words = module_with(
        "",
        "%any = OpUndef %uint",
        "%other = OpUndef %uint
        %sum = OpIAdd %uint %any %other
        OpStore %first %sum
        OpUnreachable",
    );
    let editor = editor(&prepared(&words, Options::default()).unwrap().spirv);
    assert_eq!([Op::Undef, Op::Unreachable, Op::Return].map(|op| count(&editor, op)), [0, 0, 1]);
}

#[test]
fn only_divisors_that_may_trap_are_replaced() {
    for (expression, selects) in
        [("a / 3", 0), ("a % ivec2(2, 5)", 0), ("a / a", 1), ("a / -1", 1), ("ivec2(u % u)", 1)]
    {
        let program = glsl(&format!(
            "layout(binding = 0) buffer B {{ ivec2 a; uint u; }}; void main() {{ a = {expression}; }}"
        ));
        assert_eq!(count(&editor(&program.spirv), Op::Select), selects, "{expression}");
    }
}

#[test]
fn local_arrays_are_limited_across_calls() {
    let needed = |source: &str| match prepared(&glsl_words(source), Options::default()) {
        Err(Error::Limit { needed, .. }) => Some(needed),
        other => other.map(|_| None).unwrap(),
    };
    assert_eq!(needed("void main() { float a[32768]; a[0] = 1; }"), None);
    assert_eq!(needed("float b[1]; void main() { float a[32768]; a[0] = b[0]; }"), Some(4 * 32769));
    assert_eq!(
        needed("void f() { float a[20000]; a[0] = 1; } void main() { f(); f(); }"),
        Some(160_000)
    );
    assert_eq!(
        needed(
            "layout(binding = 0) buffer B { float a[100000], b[100000]; }; void main() { a = b; }"
        ),
        Some(400_000)
    );
    assert_eq!(
        needed("void main() { float a[2000000000][2000000000][9]; a[0][0][0] = 1; }"),
        Some(u64::MAX)
    );
}

#[test]
fn recursion_is_refused() {
    let words = module_with("", "", "%again = OpFunctionCall %void %main\nOpReturn");
    assert_says(prepared(&words, unchecked()), "recursive");
}

#[test]
fn what_cannot_be_bounded_needs_an_unsafe_constructor() {
    let addresses = glsl_words(
        "#extension GL_EXT_buffer_reference : require
        layout(buffer_reference) buffer Node;
        layout(buffer_reference) buffer Node { Node next; uint value; };
        layout(push_constant) uniform P { Node node; };
        layout(binding = 0) buffer B { Node nodes[]; };
        void main() { node.next.value = 1; nodes[0] = nodes[1]; }",
    );
    let program = prepared(&addresses, unchecked()).unwrap();
    assert!(program.interface.features.contains(Feature::DeviceAddress));
    lowered(&program, Variant { guard_storage: true, spill_push: true, ..Variant::default() });
    let selected = "%true = OpConstantTrue %bool";
    for (words, expected) in [
        (addresses, "raw device addresses"),
        (assembled(reflection::VARIABLE_POINTERS), "variable pointers"),
        (
            module_with("", selected, "%p = OpSelect %to_uint %true %first %first\nOpReturn"),
            "variable pointers",
        ),
        (module_with("", "", "%p = OpBitcast %to_uint %one\nOpReturn"), "variable pointers"),
        (
            module_with("", "", "%p = OpPtrAccessChain %to_uint %first %one\nOpReturn"),
            "OpPtrAccessChain",
        ),
        (module_with("", "", "OpKill"), "OpKill"),
        (
            module_with("", "", "%x = OpLoad %bool %first\nOpReturn"),
            "OpLoad with operands of the wrong type",
        ),
        (module_with("", "", "%x = OpIAdd %uint %first %one\nOpReturn"), "OpIAdd with operands"),
        (module_with("", "", "OpControlBarrier %one %one %zero\nOpReturn"), "a scope"),
        (
            module_with("OpDecorate %first Constant", "", "OpStore %first %one\nOpReturn"),
            "decoration Constant",
        ),
        (
            module_with(
                r#"%cl = OpExtInstImport "OpenCL.std""#,
                "",
                "%x = OpExtInst %uint %cl clz %one\nOpReturn",
            ),
            "OpenCL.std",
        ),
    ] {
        let result = prepared(&words, Options::default());
        assert!(matches!(result, Err(Error::UnsafeKernel { .. })), "{expected}: {result:?}");
        assert_says(result, expected);
    }
}

/// A kernel that squares a cooperative matrix at `place`, in WGSL since an old shaderc has none.
fn cooperative(place: &str) -> Vec<u32> {
    wgsl_words(&format!(
        "enable wgpu_cooperative_matrix;
        @group(0) @binding(0) var<storage, read_write> data: array<f32>;
        var<workgroup> tile: array<f32, 64>;
        @compute @workgroup_size(32) fn main() {{
            let a = coopLoad<coop_mat8x8<f32, A>>(&{place}[0]);
            let b = coopLoad<coop_mat8x8<f32, B>>(&data[0]);
            var c: coop_mat8x8<f32, C> = coopLoad<coop_mat8x8<f32, C>>(&data[0]);
            coopStore(coopMultiplyAdd(a, b, c), &data[0]);
            tile[0] = 1.0;
        }}"
    ))
}

#[test]
fn cooperative_matrices_are_safe_only_in_robust_buffers() {
    let robust = |program: &Program| {
        program.interface.features.contains(Feature::CooperativeMatrixRobustness)
    };
    assert!(robust(&prepared(&cooperative("data"), Options::default()).unwrap()));
    assert_says(prepared(&cooperative("tile"), Options::default()), "outside a storage buffer");
    let program = prepared(&cooperative("tile"), unchecked()).unwrap();
    assert!(program.interface.features.contains(Feature::CooperativeMatrix) && !robust(&program));
    let guarded = lowered(&program, Variant { guard_storage: true, ..Variant::default() });
    assert_eq!(count(&guarded, Op::CooperativeMatrixLoadKHR), 3);
}
