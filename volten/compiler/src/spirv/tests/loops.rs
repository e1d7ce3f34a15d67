//! Loops that may never end get a counter, and counted ones get nothing.

use super::*;

/// How many loops got a counter, each of which has two phis.
fn counters(program: &Program) -> usize {
    let before = count(&editor(&program.spirv), Op::Phi);
    (count(&lowered(program, Variant::default()), Op::Phi) - before) / 2
}

fn in_glsl(code: &str) -> usize {
    counters(&glsl(&format!(
        "buffer B {{ uint n; int k; uint data[]; }};
        void skip(inout uint i) {{ i--; }}
        void main() {{ {code} }}"
    )))
}

fn in_wgsl(code: &str) -> usize {
    counters(&wgsl(&format!(
        "@group(0) @binding(0) var<storage, read_write> data: array<u32>;
        fn f(n: u32) -> u32 {{ {code} return n; }}
        @compute @workgroup_size(1) fn main() {{ data[0] = f(data[1]); }}"
    )))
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
        "for (uint i = 0; i < n; i++) for (uint j = i; j < n; j++) data[j] = i;",
    ] {
        assert_eq!(in_glsl(code), 0, "{code}");
    }
    for code in [
        "for (var i = 0u; i < n; i++) { data[i] = 1u; }",
        "var i = 0u; while i < n && data[i] > 0u { data[i] = 1u; i += 1u; }",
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
