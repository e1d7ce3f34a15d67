//! Specialisation constants.

use super::super::ConstantValue::{self, Bool, Float, Int};
use super::*;

const SOURCE: &str = "#extension GL_EXT_shader_explicit_arithmetic_types : require
    layout(local_size_x_id = 0, local_size_y = 2) in;
    layout(constant_id = 1) const int N = 3;
    layout(constant_id = 2) const bool TWICE = false;
    layout(constant_id = 3) const float K = 1.0;
    layout(constant_id = 4) const float16_t H = 1.0hf;
    const float WIDE = float(H);
    const ivec2 PAIR = ivec2(N, 7).yx - ivec2(1, 0);
    shared float tile[gl_WorkGroupSize.x * (TWICE ? 2 : 1) + PAIR.x % 4 * PAIR.y];
    void main() { tile[0] = K + WIDE; tile[1] = float(H * float16_t(tile[0])); }";

fn with(constants: &[(&str, ConstantValue)]) -> Result<Program> {
    let constants: Vec<_> =
        constants.iter().map(|&(name, value)| (name.to_owned(), value)).collect();
    prepared(&glsl_words(SOURCE), Options { constants: &constants, ..Options::default() })
}

fn bits_of(program: &Program, name: &str) -> Option<u64> {
    let editor = editor(&program.spirv);
    let mut ids = editor.module.types_global_values.iter().map(InstructionExt::id);
    editor.value(ids.find(|&id| editor.name(id) == Some(name))?)
}

#[test]
fn lengths_and_workgroup_sizes_follow_the_constants() {
    let default = with(&[]).unwrap().interface;
    assert_eq!((default.workgroup_size, default.shared_bytes), ([1, 2, 1], 4 * (1 + 2 * 3)));
    let program =
        with(&[("0", Int(16)), ("N", Int(5)), ("TWICE", Bool(true)), ("K", Int(2))]).unwrap();
    assert_eq!(program.interface.workgroup_size, [16, 2, 1]);
    assert_eq!(program.interface.shared_bytes, 4 * (32 + 2 * 5));
    assert_eq!(bits_of(&program, "K"), Some(2f32.to_bits().into()));
    let module = parse(&program.spirv).unwrap();
    assert!(module.all_inst_iter().all(|inst| !inst.class.opname.starts_with("Spec")));
}

#[test]
fn halves_round_to_nearest() {
    let cases = [
        (1.0, 0x3c00),
        (-2.5, 0xc100),
        (0.1, 0x2e66),
        (65504.0, 0x7bff),
        (6e-8, 1),
        (0.0, 0),
        (2047.9, 0x6800),
    ];
    for (value, bits) in cases {
        assert_eq!(bits_of(&with(&[("H", Float(value))]).unwrap(), "H"), Some(bits), "{value}");
    }
    let program = with(&[("H", Float(-2.5))]).unwrap();
    assert_eq!(bits_of(&program, "WIDE"), Some((-2.5f32).to_bits().into()));
}

#[test]
fn wrong_constants_are_explained() {
    assert_says(with(&[("M", Int(1))]), "no constant `M`");
    assert_says(with(&[("9", Int(1))]), "`N` (id 1)");
    assert_says(with(&[("N", Int(1 << 31))]), "type i32, which cannot hold 2147483648");
    assert_says(with(&[("N", Float(0.5))]), "cannot hold 0.5");
    assert_says(with(&[("0", Int(-1))]), "type u32, which cannot hold -1");
    assert_says(with(&[("TWICE", Int(2))]), "type bool");
    assert_says(with(&[("K", Float(1e39))]), "type f32");
    assert_says(with(&[("H", Int(65520))]), "type f16");
    assert_says(with(&[("N", Int(1)), ("1", Int(2))]), "two values");
    assert_says(with(&[("0", Int(0))]), "workgroup size is [0, 2, 1]");
    assert_says(with(&[("0", Int(2)), ("N", Int(-1))]), "length 0");
}

#[test]
fn local_size_id_becomes_local_size() {
    let words = assembled(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        !0x6014b %main !38 %twice %one %one ; OpExecutionModeId LocalSizeId, for old assemblers
        OpEntryPoint GLCompute %main "run"
        OpDecorate %n SpecId 5
        %void = OpTypeVoid
        %uint = OpTypeInt 32 0
        %one = OpConstant %uint 1
        %n = OpSpecConstant %uint 4
        %twice = OpSpecConstantOp %uint IAdd %n %n
        %plain = OpTypeFunction %void
        %main = OpFunction %void None %plain
        %1 = OpLabel
        OpReturn
        OpFunctionEnd"#,
    );
    let program =
        prepared(&words, Options { constants: &[("5".into(), Int(6))], ..unchecked() }).unwrap();
    assert_eq!(program.interface.workgroup_size, [12, 1, 1]);
    let modes = parse(&program.spirv).unwrap().execution_modes;
    assert_eq!(
        modes.iter().map(|mode| (mode.op(), mode.word(2))).collect::<Vec<_>>(),
        [(Op::ExecutionMode, 12)]
    );
}
