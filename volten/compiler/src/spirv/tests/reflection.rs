//! Entry points, bindings, names, layouts and access.

use rspirv::spirv::{Decoration, StorageClass};

use super::*;
use crate::error::Error;
use crate::interface::{Access, BlockKind};

/// Each buffer as `names: type`.
fn buffers(program: &Program) -> Vec<String> {
    program.interface.buffers.iter().map(|b| format!("{}: {}", b.names.join(" "), b.ty)).collect()
}

/// Each member as `name: type at offset`, with `?` if it is optional.
fn members(program: &Program) -> Vec<String> {
    let members = program.interface.members();
    members
        .map(|m| {
            format!("{}{}: {} at {}", m.name, if m.required { "" } else { "?" }, m.ty, m.offset)
        })
        .collect()
}

fn accesses(program: &Program) -> Vec<(Access, bool)> {
    program.interface.buffers.iter().map(|buffer| (buffer.access, buffer.required)).collect()
}

#[test]
fn sets_are_flattened_with_storage_first() {
    let program = glsl(
        "layout(local_size_x = 8, local_size_y = 4) in;
        layout(set = 0, binding = 0) uniform Params { float k; float spare; } params;
        layout(set = 2, binding = 7) buffer Out { float y[]; };
        layout(set = 1, binding = 3) buffer In { vec3 values[]; } x;
        layout(push_constant) uniform Push { uint n; layout(offset = 16) vec3 v; };
        void main() { y[n] = x.values[0].x * params.k; }",
    );
    assert_eq!(
        buffers(&program),
        [
            "x values In set1.binding3: [vec3<f32>] (elements 16 bytes apart)",
            "y Out set2.binding7: [f32]"
        ]
    );
    assert_eq!(
        members(&program),
        ["k: f32 at 0", "spare?: f32 at 4", "n: u32 at 0", "v?: vec3<f32> at 16"]
    );
    let blocks = program.interface.blocks.iter().map(|b| (b.names.join(" "), b.kind, b.size));
    assert_eq!(
        blocks.collect::<Vec<_>>(),
        [
            ("params Params set0.binding0".into(), BlockKind::Uniform, 8),
            ("Push push_constants".into(), BlockKind::Push, 28)
        ]
    );
    assert_eq!(program.interface.workgroup_size, [8, 4, 1]);
    let editor = editor(&program.spirv);
    let names = [0, 1, 2].map(|binding| {
        let variable = editor.variables_at(binding)[0];
        assert_eq!(editor.decoration(variable, Decoration::DescriptorSet), Some(0));
        editor.name(editor.pointee(variable)).unwrap()
    });
    assert_eq!(names, ["In", "Out", "Params"]);
}

#[test]
fn headers_matrices_and_nested_structs_keep_their_layout() {
    let program = glsl(
        "struct Body { vec3 at; bool alive; };
        layout(binding = 0) buffer World { uint count; layout(row_major) mat2x3 m; Body bodies[]; };
        layout(binding = 1) buffer Frames { mat3 frames[2]; };
        void main() { count = uint(frames[1][0].x); }",
    );
    assert_eq!(
        buffers(&program),
        [
            "World set0.binding0: World { count: u32 at 0, m: mat2x3<f32> (rows 8 bytes apart) at 8, \
             bodies: [Body { at: vec3<f32> at 0, alive: u32 at 12 }] at 32 }",
            "frames Frames set0.binding1: [mat3x3<f32> (columns 16 bytes apart); 2] \
             (elements 48 bytes apart)"
        ]
    );
}

#[test]
fn nagas_wrappers_and_split_matrices_are_undone() {
    let program = wgsl(
        "struct Params { n: u32, turn: mat2x2f, spare: f32 }
        struct Data { values: array<f32> }
        struct Pair { a: u32, b: u32 }
        @group(0) @binding(0) var<storage, read_write> plain: array<f32>;
        @group(0) @binding(1) var<storage> data: Data;
        @group(0) @binding(2) var<storage, read_write> pair: Pair;
        @group(0) @binding(3) var<storage, read_write> count: atomic<u32>;
        @group(0) @binding(4) var<storage, read_write> unused: array<f32>;
        @group(1) @binding(0) var<uniform> params: Params;
        @group(1) @binding(1) var<uniform> k: f32;
        @group(1) @binding(2) var<uniform> m: mat3x2f;
        @compute @workgroup_size(2) fn main() {
            plain[params.n] = data.values[0] * k * params.turn[1].x * m[2].y;
            pair.a = atomicAdd(&count, 1);
        }",
    );
    assert_eq!(
        buffers(&program),
        [
            "plain set0.binding0: [f32]",
            "data values Data set0.binding1: [f32]",
            "pair Pair set0.binding2: Pair { a: u32 at 0, b: u32 at 4 }",
            "count set0.binding3: u32",
            "unused set0.binding4: [f32]"
        ]
    );
    assert_eq!(accesses(&program)[4], (Access::None, false));
    assert_eq!(
        members(&program),
        [
            "n: u32 at 0",
            "turn: mat2x2<f32> at 8",
            "spare?: f32 at 24",
            "k: f32 at 0",
            "m: mat3x2<f32> at 0"
        ]
    );
    let names: Vec<_> =
        program.interface.blocks.iter().map(|block| block.names.join(" ")).collect();
    assert_eq!(names, ["params Params set1.binding0", "set1.binding1", "set1.binding2"]);
}

#[test]
fn a_load_of_a_whole_block_requires_every_member() {
    let program = wgsl(
        "struct Params { a: u32, b: u32 }
        @group(0) @binding(0) var<storage, read_write> out: u32;
        @group(0) @binding(1) var<uniform> params: Params;
        @compute @workgroup_size(1) fn main() { let all = params; out = all.a; }",
    );
    assert_eq!(members(&program), ["a: u32 at 0", "b: u32 at 4"]);
}

#[test]
fn access_is_what_the_code_does() {
    let program = glsl(
        "layout(binding = 0) buffer A { uint read[]; };
        layout(binding = 1) buffer B { uint written[]; };
        layout(binding = 2) buffer C { uint counted[]; };
        layout(binding = 3) buffer D { uint measured[]; };
        layout(binding = 4) buffer E { uint unused[]; };
        void put(uint value) { written[0] = value; }
        void never() { read[0] = 1; unused[0] = 1; }
        void main() { put(read[0] + atomicAdd(counted[0], 1) + measured.length()); }",
    );
    let (none, read, write) = (Access::None, Access::Read, Access::Write);
    assert_eq!(
        accesses(&program),
        [(read, true), (write, true), (write, true), (none, true), (none, false)]
    );
}

/// `a` or `b` is chosen by a select and written in a callee; `c` comes from a call and is read.
pub(super) const VARIABLE_POINTERS: &str = r#"
    OpCapability Shader
    OpCapability VariablePointers
    OpExtension "SPV_KHR_variable_pointers"
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %array ArrayStride 4
    OpDecorate %block Block
    OpMemberDecorate %block 0 Offset 0
    OpDecorate %a Binding 0
    OpDecorate %b Binding 1
    OpDecorate %c Binding 2
    %void = OpTypeVoid
    %bool = OpTypeBool
    %uint = OpTypeInt 32 0
    %zero = OpConstant %uint 0
    %array = OpTypeRuntimeArray %uint
    %block = OpTypeStruct %array
    %to_block = OpTypePointer StorageBuffer %block
    %to_uint = OpTypePointer StorageBuffer %uint
    %a = OpVariable %to_block StorageBuffer
    %b = OpVariable %to_block StorageBuffer
    %c = OpVariable %to_block StorageBuffer
    %plain = OpTypeFunction %void
    %takes = OpTypeFunction %void %to_uint
    %gives = OpTypeFunction %to_uint
    %main = OpFunction %void None %plain
    %1 = OpLabel
    %in_a = OpAccessChain %to_uint %a %zero %zero
    %in_b = OpAccessChain %to_uint %b %zero %zero
    %got = OpFunctionCall %to_uint %give
    %value = OpLoad %uint %got
    %which = OpIEqual %bool %value %zero
    %either = OpSelect %to_uint %which %in_a %in_b
    %2 = OpFunctionCall %void %take %either
    OpReturn
    OpFunctionEnd
    %take = OpFunction %void None %takes
    %target = OpFunctionParameter %to_uint
    %3 = OpLabel
    OpStore %target %zero
    OpReturn
    OpFunctionEnd
    %give = OpFunction %to_uint None %gives
    %4 = OpLabel
    %in_c = OpAccessChain %to_uint %c %zero %zero
    OpReturnValue %in_c
    OpFunctionEnd"#;

#[test]
fn pointers_are_followed_through_selects_and_calls() {
    let program = prepared(&assembled(VARIABLE_POINTERS), unchecked()).unwrap();
    assert_eq!(
        accesses(&program),
        [(Access::Write, true), (Access::Write, true), (Access::Read, true)]
    );
    assert_eq!(buffers(&program)[2], "set0.binding2: [u32]");
}

#[test]
fn views_of_one_binding_are_one_buffer() {
    let program = glsl(
        "layout(binding = 0) buffer A { float floats[]; };
        layout(binding = 0) restrict buffer B { vec4 vectors[]; };
        layout(binding = 0) buffer C { int unused[]; };
        void main() { vectors[1] = vec4(floats[0]); }",
    );
    assert_eq!(accesses(&program), [(Access::Write, true), (Access::None, false)]);
    let names = &program.interface.buffers[0].names;
    assert!(names.contains(&"floats".into()) && names.contains(&"vectors".into()), "{names:?}");
    let coarse_first = glsl(
        "layout(binding = 0) buffer A { vec4 vectors[]; };
        layout(binding = 0) buffer B { float floats[]; };
        void main() { float x = vectors[0].x; floats[9] = x; }",
    );
    assert_eq!(coarse_first.interface.buffers[0].ty.to_string(), "[f32]");
    let editor = editor(&program.spirv);
    let aliased = editor
        .variables_at(0)
        .into_iter()
        .filter_map(|v| editor.decoration(v, Decoration::Aliased));
    assert_eq!(aliased.count(), 2);
}

const TWO_ENTRY_POINTS: &str = r#"
    OpCapability Shader
    OpCapability Float64
    OpCapability Geometry
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %first "first"
    OpEntryPoint GLCompute %second "second"
    OpEntryPoint Vertex %draw "draw"
    OpExecutionMode %first LocalSize 1 1 1
    OpExecutionMode %second LocalSize 2 1 1
    OpName %wide "wide"
    OpDecorate %block BufferBlock
    OpMemberDecorate %block 0 Offset 0
    OpDecorate %wide Binding 0
    %void = OpTypeVoid
    %double = OpTypeFloat 64
    %block = OpTypeStruct %double
    %to_block = OpTypePointer Uniform %block
    %wide = OpVariable %to_block Uniform
    %zero = OpConstantNull %block
    %plain = OpTypeFunction %void
    %first = OpFunction %void None %plain
    %1 = OpLabel
    OpStore %wide %zero
    OpReturn
    OpFunctionEnd
    %second = OpFunction %void None %plain
    %2 = OpLabel
    OpReturn
    OpFunctionEnd
    %draw = OpFunction %void None %plain
    %3 = OpLabel
    OpReturn
    OpFunctionEnd"#;

#[test]
fn one_entry_point_stays_with_only_what_it_needs() {
    let words = assembled(TWO_ENTRY_POINTS);
    let choose = |entry_point| prepared(&words, Options { entry_point, ..Options::default() });
    let (first, second) = (choose(Some("first")).unwrap(), choose(Some("second")).unwrap());
    assert_eq!(accesses(&first), [(Access::Write, true)]);
    assert_eq!(first.interface.features.iter().collect::<Vec<_>>(), [volten_types::Feature::F64]);
    assert_eq!(accesses(&second), [(Access::None, false)]);
    assert_eq!(second.interface.features.iter().count(), 0);
    assert_eq!(second.interface.workgroup_size, [2, 1, 1]);
    assert_eq!(parse(&second.spirv).unwrap().functions.len(), 1);
    assert_says(choose(None), "none is `main`; choose one of `first`, `second`");
    assert_says(choose(Some("draw")), "`draw` is not a compute shader");
    assert_says(choose(Some("third")), "no entry point `third`");
}

#[test]
fn old_optimised_and_stripped_modules_bind_by_place() {
    let source = "#version 450
        layout(binding = 1) buffer Data { float data[]; };
        layout(push_constant) uniform Push { uint n; float k; };
        void main() { for (uint i = 0; i < n; i++) data[i] *= k; }";
    let mut options = shaderc::CompileOptions::new().unwrap();
    options.set_optimization_level(shaderc::OptimizationLevel::Performance);
    let compiler = shaderc::Compiler::new().unwrap();
    let old = compiler.compile_into_spirv(
        source,
        shaderc::ShaderKind::Compute,
        "test",
        "main",
        Some(&options),
    );
    let words = old.unwrap().as_binary().to_vec();
    assert_eq!(words[1], 0x1_0000);
    let program = prepared(&words, unchecked()).unwrap();
    assert_eq!(buffers(&program), ["set0.binding1: [f32]"]);
    assert_eq!(members(&program), ["0: u32 at 0", "1: f32 at 4"]);
    assert_eq!(editor(&program.spirv).variables(StorageClass::StorageBuffer).len(), 1);

    let swapped: Vec<u32> = words.iter().map(|word| word.swap_bytes()).collect();
    assert_eq!(prepared(&swapped, unchecked()).unwrap(), program);
}

#[test]
fn what_cannot_be_bound_is_refused_if_it_is_used() {
    let image = "layout(binding = 0, r32f) uniform imageCube picture;";
    let array = "layout(binding = 0) buffer B { uint x; } many[2];";
    for (declaration, statement, expected) in [
        (image, "imageStore(picture, ivec3(0), vec4(0));", "`picture` is a cube"),
        (array, "many[1].x = 1;", "`many` is an array of bindings"),
    ] {
        let result = prepared(
            &glsl_words(&format!("{declaration} void main() {{ {statement} }}")),
            Options::default(),
        );
        assert!(matches!(result, Err(Error::InvalidKernel { .. })));
        assert_says(result, expected);
        assert_eq!(glsl(&format!("{declaration} void main() {{}}")).interface.buffers, []);
    }
}

#[test]
fn too_many_buffers_are_refused() {
    let source: String =
        (0..65).map(|i| format!("layout(binding = {i}) buffer B{i} {{ uint b{i}; }};")).collect();
    let result = prepared(&glsl_words(&(source + "void main() {}")), Options::default());
    assert!(matches!(result, Err(Error::Limit { needed: 65, allowed: 64, .. })));
}

#[test]
fn shared_bytes_count_padding_and_only_what_is_used() {
    let program = glsl(
        "shared bool flag; shared vec3 points[10]; shared float unused[100];
        void main() { flag = true; points[0] = vec3(0); }",
    );
    assert_eq!(program.interface.shared_bytes, 16 + 160);
}

#[test]
fn variables_lose_the_layout_that_buffers_keep() {
    let program = wgsl(
        "struct Item { m: mat3x3f, list: array<u32, 2> }
        @group(0) @binding(0) var<storage, read_write> items: array<Item>;
        var<workgroup> tile: array<Item, 4>;
        var<private> own = Item(mat3x3f(), array(1, 2));
        fn touch(item: ptr<function, Item>) { item.list = own.list; }
        @compute @workgroup_size(1) fn main() {
            var local = items[0];
            touch(&local);
            tile[1] = local;
            items[1] = tile[1];
        }",
    );
    let editor = editor(&program.spirv);
    for variable in editor.module.all_inst_iter().filter(|inst| inst.op() == Op::Variable) {
        let has_stride = |def: &rspirv::dr::Instruction| {
            editor.decoration(def.id(), Decoration::ArrayStride).is_some()
        };
        let is_buffer = editor.class_of(variable.id()) == Some(StorageClass::StorageBuffer);
        assert_eq!(editor.contains(editor.pointee(variable.id()), &has_stride), is_buffer);
    }
    assert_eq!(count(&editor, Op::CopyLogical), 6);
}
