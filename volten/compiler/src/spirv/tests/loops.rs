//! Loops that may never end get a counter, and counted ones a copy without their clamps.

use super::*;

/// How many loops got a counter, each of which has two phis.
fn counters(program: &Program) -> usize {
    let before = count(&editor(&program.spirv), Op::Phi);
    (count(&lowered(program, Variant::default()), Op::Phi) - before) / 2
}

/// How many clamps the test before a loop stands in for.
fn tested(program: &Program) -> usize {
    count(&lowered(program, Variant::default()), Op::UMulExtended)
}

fn glsl_main(code: &str) -> Program {
    glsl(&format!(
        "buffer B {{ uint data[]; }}; layout(push_constant) uniform P {{ uint n; int k; }};
        uint global;
        void skip(inout uint i) {{ i--; }}
        void main() {{ {code} }}"
    ))
}

fn wgsl_function(code: &str) -> Program {
    wgsl(&format!(
        "@group(0) @binding(0) var<storage, read_write> data: array<u32>;
        fn f(n: u32) -> u32 {{ {code} return n; }}
        @compute @workgroup_size(1) fn main() {{ data[0] = f(data[1]); }}"
    ))
}

fn in_glsl(code: &str) -> usize {
    counters(&glsl_main(code))
}

fn in_wgsl(code: &str) -> usize {
    counters(&wgsl_function(code))
}

#[test]
fn counted_loops_are_left_alone() {
    for code in [
        "for (uint i = 0; i < n; i++) data[i] = 1;",
        "for (int i = k; i >= 0; i--) data[i] = 1;",
        "for (uint i = n; 0 < i; --i) if (data[i] == 0) continue; else data[i] = 1;",
        "for (uint i = n; i <= 1000; i += 32) data[i] = 1;",
        "uint i = 0; while (i < n && data[i] > 0) { data[i] = 1; i++; }",
        "uint i = 0; while (data[i] > 0 && i < n + data[0]) i++;",
        "uint i = 0; while (true) { if (i >= n || data[i] == 0) break; i++; }",
        "uint i = 0; do { i++; } while (i < n);",
        "for (uint s = n; s > data[0]; s >>= 1) data[s] = 1;",
        "for (int s = k; s > 0; s /= 2) data[s] = 1;",
        "uint s = n; while (s != 0) { data[s] = 1; s /= 10; }",
        "for (uint s = 1; s < 256; s *= 2) data[s] = 1;",
        "for (int s = 1; s <= 1024; s <<= 1) data[s] = 1;",
        "for (uint i = 0; i < n; i++) for (uint j = i; j < n; j++) data[j] = i;",
    ] {
        assert_eq!(in_glsl(code), 0, "{code}");
    }
    for code in [
        "for (var i = 0u; i < n; i++) { data[i] = 1u; }",
        "var i = 0u; while i < n && data[i] > 0u { data[i] = 1u; i += 1u; }",
        "for (var s = n; s > 0u; s /= 2u) { data[s] = 1u; }",
        "for (var s = n; s >= 1u; s >>= 1u) { data[s] = 1u; }",
        "for (var s = 1u; s < 64u; s *= 2u) { data[s] = 1u; }",
        "var i = 0u; loop { data[i] = 1u; continuing { i++; break if i >= n; } }",
    ] {
        assert_eq!(in_wgsl(code), 0, "{code}");
    }
}

#[test]
fn every_other_loop_gets_a_counter() {
    for code in [
        "if (n > 4) { while (true) {} } data[n] = 1;",
        "for (uint i = 0; i <= n; i++) data[0] = 1;",
        "for (uint i = n; i >= 0; i--) data[0] = 1;",
        "for (uint i = 0; i < n; i += 2) data[0] = 1;",
        "for (uint i = 0; i < 0xffffffffu; i += 2) data[0] = 1;",
        "for (int i = 0; i < 0x7fffffff; i += 2) data[0] = 1;",
        "for (uint i = 0; i < n; i += 0) data[0] = 1;",
        "for (uint i = 0; i < n; i++) i--;",
        "for (uint s = n; s >= data[0]; s >>= 1) data[s] = 1;",
        "for (int s = k; s != 0; s >>= 1) data[s] = 1;",
        "for (uint s = n; s > 0; s /= 1) data[s] = 1;",
        "for (uint s = 1; s < n; s *= 2) data[s] = 1;",
        "for (uint s = n; s < 256; s *= 2) data[s] = 1;",
        "uint s = 1; if (k > 0) s = 0; for (; s < 256; s *= 2) data[s] = 1;",
        "for (uint i = 0, j = 9; i < n || j < n; i++, j++) data[0] = 1;",
        "for (uint i = 0; i < n; i++) skip(i);",
        "for (uint i = 0; i < n || data[0] > 0; i++) data[1] = 1;",
        "for (uint i = 0; i < n;) if (data[0] > 0) i++;",
        "for (uint i = 0; ; i++) if (data[0] > 0 && i >= n) break;",
        "for (uint i = 0; i < n;) for (uint j = 0; j < 2; j++) i++;",
        "uint i = 0; bool more = i < n; while (more) i++;",
        "uint i = 0; bool more = true; while (more) { if (data[0] > 0) more = i < n; i++; }",
    ] {
        assert_eq!(in_glsl(code), 1, "{code}");
    }
    assert_eq!(in_wgsl("if n >= 4u { loop {} }"), 1);
    assert_eq!(in_wgsl("loop { continuing { while data[0] > 0u {} break if data[1] > 0u; } }"), 2);
}

#[test]
fn a_spent_loop_returns_only_if_later_code_needs_its_values() {
    let returns = |program| count(&lowered(&program, Variant::default()), Op::Return);
    let body = |last| {
        format!(
            "OpBranch %loop
            %loop = OpLabel
            OpLoopMerge %end %latch None
            OpBranch %latch
            %latch = OpLabel
            %value = OpLoad %uint %first
            %more = OpINotEqual %bool %value %zero
            OpBranchConditional %more %loop %end
            %end = OpLabel
            OpStore %first {last}
            OpReturn"
        )
    };
    let program = |last, options| prepared(&module_with("", "", &body(last)), options).unwrap();
    assert_eq!(returns(program("%one", Options::default())), 1);
    assert_eq!(returns(program("%value", Options::default())), 2);
    assert_eq!(counters(&program("%value", unchecked())), 0);
}

#[test]
fn a_loop_of_one_block_gets_a_counter() {
    let words = assembled(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1
        %void = OpTypeVoid
        %type = OpTypeFunction %void
        %bool = OpTypeBool
        %true = OpConstantTrue %bool
        %main = OpFunction %void None %type
        %entry = OpLabel
        OpBranch %loop
        %loop = OpLabel
        %more = OpPhi %bool %true %entry %more %loop
        OpLoopMerge %end %loop None
        OpBranchConditional %more %loop %end
        %end = OpLabel
        OpReturn
        OpFunctionEnd"#,
    );
    assert_eq!(counters(&prepared(&words, Options::default()).unwrap()), 1);
}

#[test]
fn an_index_that_moves_evenly_is_tested_before_its_loop() {
    for (code, expected) in [
        ("for (uint i = 0; i < n; i++) data[i] = data[i * n + gl_LocalInvocationID.x];", 2),
        ("for (int i = k; i > 0; i--) { int j = (k - i) << 2; data[j + 1] = 1; }", 1),
        ("uint i = 0; while (i < data.length()) { data[i + global] = 1; i++; }", 1),
        ("uvec2 v = uvec2(n); for (uint i = 0; i < 999; i += 3) data[data[v.y * i]] = 1;", 1),
        ("for (uint i = 0; i < n; i++) for (uint j = 0; j < i; j++) data[i * i + j] = 1;", 1),
        ("for (uint i = 0; i < n; i++) data[i * i] = data[n];", 0),
        ("for (uint i = 0; i < n; i++) data[i >> 1] = data[i + global++];", 0),
        ("uint j = 0; for (uint i = 0; i < n; i++) { data[j] = 1; j = i; }", 0),
        ("uint j = 0; for (uint i = 0; i < n; i++) { if (k > 0) j = i; data[j] = 1; }", 0),
        ("uvec2 v = uvec2(n); for (uint i = 0; i < n; i++) data[i + v.y++] = 1;", 0),
        ("uint i = 0; while (i < n) { i++; data[i] = 1; }", 0),
        ("uint i = 0; do { data[i] = 1; i++; } while (i < n);", 0),
        ("for (uint i = 0; i < data[0]; i++) data[i] = 1;", 0),
        ("for (uint i = 0; i < n; i++) { data[i] = 1; barrier(); }", 0),
        ("for (uint i = 0; i < n; i++) { data[i + global] = 1; skip(global); }", 0),
        ("for (uint i = 0; i < 8; i++) data[i] = 1;", 0),
    ] {
        assert_eq!(tested(&glsl_main(code)), expected, "{code}");
    }
    let code = "for (var i = 0u; i < n; i++) { if data[i] == 0u { return i; } data[n * i] = 1u; }";
    assert_eq!(tested(&wgsl_function(code)), 2);
}
