//! The code for logging and checked mode is valid, and absent unless it is asked for.

use super::*;

fn opcodes(editor: &Editor) -> Vec<Op> {
    editor.code().map(InstructionExt::op).collect()
}

/// Validates the program under every set of probes, with and without the other variations.
fn lower_all(program: &Program) {
    for bits in 1..8 {
        let [logs, checks, is_moved] = [1, 2, 4].map(|bit| bits & bit != 0);
        let probes = Probes::new(logs, checks);
        let spill_push = is_moved && program.interface.push_bytes() > 0;
        let variant = Variant { guard_storage: is_moved, spill_push, probes, ..Variant::default() };
        let editor = lowered(program, variant);
        assert!(editor.code().all(|inst| editor.called_mark(inst).is_none()));
        assert_eq!(count(&editor, Op::AtomicIIncrement) > 0, probes.any());
    }
}

#[test]
fn a_statement_that_is_off_leaves_no_instruction() {
    let mut value = Declaration::default();
    value.add("x".into(), Kind::Each, float());
    value.add("table".into(), Kind::Input, float());
    value.returns = Some(float());
    let compile =
        |language, log: &str| value.compile(language, &format!("{log} return x + table[0];"), None);
    let in_wgsl = |log| compile(Language::Wgsl, log).unwrap();
    let in_glsl = |log| compile(Language::Glsl, log).unwrap();
    for (plain, logging) in [
        (
            in_wgsl(""),
            in_wgsl(r#"debugPrintf("", sqrt(table[u32(x)]), vec2(x, 2.0 * x), x < 1.0);"#),
        ),
        (
            in_glsl(""),
            in_glsl(r#"debugPrintfEXT("", sqrt(table[int(x)]), vec2(x, 2 * x), x < 1);"#),
        ),
    ] {
        assert_eq!([plain.probes().logs, logging.probes().logs], [false, true]);
        for guard_storage in [false, true] {
            let variant = Variant { guard_storage, ..Variant::default() };
            let [plain, logging] = [&plain, &logging].map(|it| lowered(it, variant));
            assert_eq!(opcodes(&plain), opcodes(&logging));
            assert!(plain.code().all(|inst| plain.called_mark(inst).is_none()));
        }
        lower_all(&logging);
    }
}

#[test]
fn an_argument_keeps_its_side_effects() {
    let program = glsl(
        r#"#extension GL_EXT_debug_printf : enable
        buffer B { uint n; float whole; };
        void main() { debugPrintfEXT("", atomicAdd(n, 1), modf(float(n), whole)); }"#,
    );
    let editor = lowered(&program, Variant::default());
    assert_eq!([Op::AtomicIAdd, Op::FunctionCall].map(|op| count(&editor, op)), [1, 0]);
}

#[test]
fn probes_are_valid_wherever_they_stand() {
    for model in ["", "#pragma use_vulkan_memory_model"] {
        lower_all(&glsl(&format!(
            r#"{model}
            #extension GL_KHR_memory_scope_semantics : enable
            #extension GL_EXT_debug_printf : enable
            #extension GL_EXT_shader_8bit_storage : enable
            #extension GL_EXT_shader_16bit_storage : enable
            #extension GL_EXT_shader_explicit_arithmetic_types_int64 : enable
            layout(local_size_x = 8) in;
            buffer B {{ uint8_t bytes[4]; f16vec2 halves[]; }};
            layout(push_constant) uniform P {{ int i; int64_t far; mat3 m; }};
            shared dvec2 tile[8];
            int f(inout int a[3]) {{ debugPrintfEXT("in f"); return a[i]; }}
            void main() {{
                int a[3];
                for (int j = 0; j < a[j] && m[j][i] > 0; j += f(a), debugPrintfEXT("%d", j)) {{
                    debugPrintfEXT("", bytes[j], halves[j], tile[j], far, (m[0] * 2)[j]);
                }}
                switch (a[i]) {{ case 1: tile[i].x = 1; default: debugPrintfEXT(""); }}
            }}"#
        )));
    }
    let images = prepared(&glsl_words(images::EVERY_ACCESS), Options::default()).unwrap();
    assert!(
        count(
            &lowered(&images, Variant { probes: ALL_PROBES, ..Variant::default() }),
            Op::AtomicIIncrement
        ) > 0
    );
    let pointers = prepared(&assembled(reflection::VARIABLE_POINTERS), unchecked()).unwrap();
    lowered(&pointers, Variant { probes: ALL_PROBES, ..Variant::default() });
}
