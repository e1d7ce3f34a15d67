//! The variants of a program.

use rspirv::spirv::{Decoration, StorageClass};

use super::super::lower::MAX_BINDING_BYTES;
use super::*;

const GUARDED: Variant = Variant {
    guard_storage: true,
    spill_push: false,
    redirected: 0,
    empty: 0,
    addressed: 0,
    trusts_loads: false,
    windowed: false,
    gated: false,
    folded: false,
    probes: NO_PROBES,
};

const ADD: &str = "layout(binding = 0) buffer A { float a[]; };
    layout(binding = 1) buffer B { uint header[5]; vec4 b[]; };
    layout(binding = 2) buffer C { float c[]; };
    void main() { uint i = gl_GlobalInvocationID.x; c[i] = a[i] + b[i].y + a[7] + header[1] + a.length(); }";

#[test]
fn a_robust_device_gets_one_min_an_index_and_no_branch() {
    let editor = lowered(&glsl(ADD), Variant::default());
    assert_eq!(count(&editor, Op::Label), 1);
    let limits = clamps(&editor);
    assert_eq!(limits.len(), 3);
    for (limit, (start, stride)) in limits.into_iter().zip([(0, 4), (32, 16), (0, 4)]) {
        let offset = start + limit * stride;
        assert!(offset >= MAX_BINDING_BYTES && offset + stride < 1 << 32, "{offset:#x}");
    }
}

#[test]
fn guards_cover_each_access_to_an_open_array() {
    let program = glsl(ADD);
    let editor = lowered(&program, GUARDED);
    assert_eq!(
        [Op::BranchConditional, Op::Phi, Op::ArrayLength].map(|op| count(&editor, op)),
        [4, 3, 5]
    );
    let editor = lowered(&program, Variant { empty: 0b001, ..GUARDED });
    assert_eq!(count(&editor, Op::ArrayLength), 2);
}

#[test]
fn huge_and_narrow_elements_are_checked_even_on_a_robust_device() {
    let program = glsl(
        "struct Big { float x[100000]; }; layout(binding = 0) buffer B { uint i; Big big[]; };
        void main() { big[i].x[0] = 1; }",
    );
    assert_eq!(count(&lowered(&program, Variant::default()), Op::BranchConditional), 1);

    let program = glsl(
        "#extension GL_EXT_shader_16bit_storage : require
        #extension GL_EXT_shader_8bit_storage : require
        layout(binding = 0) buffer A { f16vec2 a[]; };
        layout(binding = 1) buffer B { int8_t b[]; };
        layout(binding = 2) buffer C { f16vec2 c[]; };
        void main() { c[0] = a[int(b[1])]; }",
    );
    let editor = lowered(&program, Variant::default());
    assert_eq!([Op::Select, Op::BranchConditional].map(|op| count(&editor, op)), [1, 0]);
    // These types have no arithmetic here, so they cannot have a phi.
    let editor = lowered(&program, GUARDED);
    let phis = editor.code().filter(|inst| inst.op() == Op::Phi);
    assert_eq!(phis.map(|phi| editor.width(phi.ty())).collect::<Vec<_>>(), [Some(32); 2]);
}

#[test]
fn a_guarded_loop_header_keeps_its_merge_and_phis() {
    let one_block = "OpLoopMerge %end %loop None
        OpBranchConditional %more %loop %end";
    let two_blocks = "OpLoopMerge %end %latch None
        OpBranchConditional %more %latch %end
        %latch = OpLabel
        OpBranch %loop";
    for (latch, rest) in [("%loop", one_block), ("%latch", two_blocks)] {
        let body = format!(
            "OpStore %first %one
            OpBranch %loop
            %loop = OpLabel
            %i = OpPhi %uint %zero %entry %next {latch}
            %at = OpAccessChain %to_uint %data %zero %i
            %next = OpLoad %uint %at
            OpCopyMemory %first %at
            %more = OpINotEqual %bool %next %zero
            {rest}
            %end = OpLabel
            OpReturn"
        );
        let editor = lowered(&prepared(&module_with("", "", &body), unchecked()).unwrap(), GUARDED);
        let blocks = &editor.module.functions[0].blocks;
        let header = blocks
            .iter()
            .find(|block| block.instructions.iter().any(|inst| inst.op() == Op::LoopMerge))
            .unwrap();
        assert_eq!(
            header.instructions.iter().map(InstructionExt::op).collect::<Vec<_>>(),
            [Op::Phi, Op::LoopMerge, Op::Branch]
        );
        let enters = |label| {
            let block = blocks.iter().find(|block| block.label_id() == Some(label)).unwrap();
            block.instructions.last().unwrap().ids().any(|id| Some(id) == header.label_id())
        };
        assert!(enters(header.instructions[0].word(1)) && enters(header.instructions[0].word(3)));
    }
}

#[test]
fn pointers_that_cannot_be_followed_are_left() {
    let program = prepared(&assembled(reflection::VARIABLE_POINTERS), unchecked()).unwrap();
    assert_eq!(count(&lowered(&program, GUARDED), Op::BranchConditional), 0);
}

/// The binding of each storage buffer, with the offsets of its members.
fn storage(editor: &Editor) -> Vec<(u32, Vec<u32>)> {
    let describe = |variable| {
        let block = editor.pointee(variable);
        let offsets =
            (0..).map_while(|member| editor.member_decoration(block, member, Decoration::Offset));
        (editor.decoration(variable, Decoration::Binding).unwrap(), offsets.collect())
    };
    let mut all: Vec<_> =
        editor.variables(StorageClass::StorageBuffer).into_iter().map(describe).collect();
    all.sort();
    all
}

#[test]
fn spilled_and_redirected_members_are_bound_after_the_blocks() {
    let program = glsl(
        "#extension GL_EXT_shader_16bit_storage : require
        layout(binding = 0) buffer B { float x; };
        layout(binding = 1) uniform U { float unused; layout(row_major) mat2 m; float k; };
        layout(push_constant) uniform P { float a; float16_t h; float list[2]; };
        void main() { x = m[1].x + k + a + float(h) + list[int(x)]; }",
    );
    let editor = lowered(&program, Variant { spill_push: true, redirected: 0b100011, ..GUARDED });
    assert_eq!(storage(&editor), [(0, vec![0]), (2, vec![0, 4, 8]), (4, vec![0]), (5, vec![0])]);
    assert_eq!(editor.variables(StorageClass::PushConstant), []);
    let matrix = editor.pointee(editor.variables_at(4)[0]);
    assert_eq!(editor.member_decoration(matrix, 0, Decoration::RowMajor), Some(0));

    let editor = lowered(&program, Variant { redirected: 0b010000, ..Variant::default() });
    assert_eq!(storage(&editor), [(0, vec![0]), (2, vec![0])]);
    assert_says(lower(&program, Variant { redirected: 1 << 6, ..GUARDED }), "does not have");
}

#[test]
fn a_whole_struct_is_rebuilt_round_redirected_members() {
    let program = wgsl(
        "struct Params { a: f32, m: mat2x2f, b: f32 }
        @group(0) @binding(0) var<storage, read_write> x: f32;
        @group(0) @binding(1) var<uniform> params: Params;
        @group(0) @binding(2) var<uniform> k: f32;
        @compute @workgroup_size(1) fn main() { let all = params; x = all.m[1].x + params.b + k; }",
    );
    let editor = lowered(&program, Variant { redirected: 0b1110, ..Variant::default() });
    assert_eq!(storage(&editor), [(0, vec![0]), (3, vec![0, 8]), (4, vec![0]), (5, vec![0])]);
    let inserts = editor.code().filter(|inst| inst.op() == Op::CompositeInsert);
    assert_eq!(inserts.map(|inst| inst.word(2)).collect::<Vec<_>>(), [1, 2, 3]);
}

#[test]
fn a_load_from_an_array_that_is_stored_to_checks_its_index() {
    let program = glsl("layout(binding = 0) buffer A { uint a[]; }; void main() { a[a[0]] = 1; }");
    let editor = lowered(&program, Variant::default());
    assert_eq!([Op::Select, Op::BranchConditional].map(|op| count(&editor, op)), [1, 0]);
}
