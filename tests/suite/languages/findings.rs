//! What the languages once disagreed on, each at its smallest.

use volten::{Error, Feature, Gpu, Kernel};
use volten_tests::gpu;

use super::run::run;
use super::{GLSLANG_REFUSAL, glsl, wgsl};
use crate::shaders::{Language, stored};

/// Checks expressions of type `u32`, which come after the declarations and the statements.
#[track_caller]
fn check(
    gpu: &Gpu,
    language: Language,
    [declarations, statements]: [&str; 2],
    inputs: &[u32],
    rows: &[(&str, u32)],
) {
    let (head, main) = language.pick((wgsl::HEAD, wgsl::MAIN), (glsl::HEAD, glsl::MAIN));
    let stores = rows.iter().enumerate().map(|(at, (it, _))| format!("outputs[{at}] = {it};\n"));
    let stores: String = stores.collect();
    let source = format!("{declarations}\n{head}\n{main} {{\n{statements}\n{stores}}}");
    let got = run(gpu, language, &source, inputs, rows.len()).unwrap_or_else(|e| panic!("{e}"));
    for (got, (expression, right)) in got.into_iter().zip(rows) {
        assert_eq!(got, *right, "{expression}");
    }
}

#[test]
fn a_zero_vector_inside_a_constant_counts_as_its_components() {
    let declarations = "
        alias Colour = Rgba; alias Rgba = vec4<u32>;
        struct Light { tint: vec3u }
        const CLEAR = vec4u(vec3u(), 9);
        const TABLE = array(vec3(vec2(), 5), vec3(6, vec2()));
        const UNLIT = Light();
        var<private> start = vec4u(7, vec2u(), 8);";
    let rows = [
        ("CLEAR.g", 0),
        ("CLEAR[3]", 9),
        ("CLEAR.wx.x", 9),
        ("CLEAR[inputs[0]]", 9),
        ("start[inputs[0]] + start.z", 8),
        ("TABLE[0].y + TABLE[1][0]", 6),
        ("Colour(vec2<u32,>(), 3, 4,).y", 0),
        ("vec4u(UNLIT.tint, 2).y", 0),
        ("vec4u(array<vec2u, 3>()[1], 2, 3).z", 2),
        ("vec3(vec2(u32()), 4).z + vec3(vec2u(UNLIT.tint.x), 1).y", 4),
        ("u32(vec3(mat2x2f()[0], 4).y)", 0),
        ("u32(vec3(vec2<bool>(), true).y)", 0),
    ];
    check(&gpu(), Language::Wgsl, [declarations, ""], &[3], &rows);
}

#[test]
fn nested_vectors_fold_by_component() {
    let declarations = "
        const M = mat2x3(vec3(vec2(1.0, 2.0), 3.0), vec3(4.0, vec2(5.0)));
        const ABSTRACT = vec3(vec2(1, 2), 3);";
    let rows = [
        ("select(vec3u(1, 2, 3), vec3u(vec2u(4, 5), 6), vec3(true, false, true)).y", 2),
        ("select(vec3u(vec2u(1), 3), vec3u(4), vec3(vec2(true), false)).z", 3),
        ("u32((M * vec2(10.0, 1.0)).y)", 25),
        ("u32((vec3(1.0, 10.0, 100.0) * M).x)", 321),
        ("u32((ABSTRACT * 0.5f).y) + (ABSTRACT + 1u).z", 5),
    ];
    check(&gpu(), Language::Wgsl, [declarations, ""], &[0], &rows);
}

#[test]
fn vectors_nest_through_lets_and_overrides() {
    let statements = "let zero = vec3u(); let pair = PAIR; let unlit = Light().tint;";
    let rows = [
        ("vec4(zero, 1).y", 0),
        ("vec4(pair, pair)[inputs[0]]", 5),
        ("vec4u(1, unlit)[inputs[0]]", 0),
        ("vec3(vec2u(), LAST).y", 0),
        ("vec3(vec2u(), LAST).z", 7),
    ];
    // naga folds every function again if the module has an override.
    for last in ["const", "override"] {
        let declarations =
            format!("struct Light {{ tint: vec3u }} const PAIR = vec2u(4, 5); {last} LAST = 7u;");
        check(&gpu(), Language::Wgsl, [&declarations, statements], &[3], &rows);
    }
}

#[test]
fn an_override_may_index_a_constant() {
    let declarations = "@id(7) override AT = 1u; override LOW: i32 = -2147483647 - i32(AT);
        override TENTH = 0.1; override UNUSED: u32;";
    let statements = "var v = vec2u(); v[array(0, 1)[AT]] = u32(LOW); let w = vec2(3u, 4u);";
    let rows = [
        ("v.y", 1 << 31),
        ("w.x + inputs[w[AT] - 4]", 5),
        ("bitcast<u32>(TENTH)", 0.1f32.to_bits()),
    ];
    let gpu = gpu();
    check(&gpu, Language::Wgsl, [declarations, statements], &[2], &rows);

    let source = Language::Wgsl.storing(declarations, "array(5, 6, 7)[AT] * i32(LOW != 0)");
    let shader = Language::Wgsl.shader(&source.replace("-2147483647", "0")).constant("AT", 2);
    assert_eq!(stored(&gpu, &shader), 7);
}

#[test]
fn a_variable_may_start_as_any_function_of_an_override() {
    let statements = "var v = mix(2.0, 6.0, PART); var w = vec2(bitcast<u32>(PART), 1);";
    let rows = [("u32(v)", 3), ("w.x", 0.25f32.to_bits())];
    check(&gpu(), Language::Wgsl, ["override PART = 0.25;", statements], &[0], &rows);
}

#[test]
fn a_vector_inferred_from_a_zero_struct_is_refused_with_advice() {
    for value in ["vec3(S().pair, 1).y", "vec3(vec2(S().pair.x), 1).y"] {
        let source = Language::Wgsl.storing("struct S { pair: vec2i }", value);
        let Err(Error::Compile { line: 4, message, .. }) = Language::Wgsl.shader(&source).compile()
        else {
            panic!("`{value}` is not refused at its line");
        };
        assert!(message.contains("name its type"), "{message}");
    }
}

#[test]
fn a_specialisation_constant_as_an_index_is_right_or_refused_with_advice() {
    let (gpu, head) = (gpu(), "layout(constant_id = 0) const int AT = 1;");
    let shader = |value| Language::Glsl.shader(&Language::Glsl.storing(head, value));
    for folded in ["ivec2(AT, 5)[AT] + AT", "ivec3(int[](0, 6)[AT]).y"].map(shader) {
        match folded.compile() {
            // That depends on the version of glslang.
            Ok(_) => assert_eq!(stored(&gpu, &folded), 6),
            Err(error) => assert!(error.to_string().contains(GLSLANG_REFUSAL), "{error}"),
        }
    }
    assert_eq!(stored(&gpu, &shader("0; int at = AT; result[0] = ivec2(AT, 5)[at] + AT")), 6);
}

#[test]
fn a_function_may_have_the_name_of_a_vector() {
    let declarations =
        "fn vec3(a: u32, b: u32) -> u32 { return a + b; } fn vec2f() -> u32 { return 4; }";
    check(&gpu(), Language::Wgsl, [declarations, ""], &[0], &[("vec3(1, 2) + vec2f()", 7)]);
}

#[test]
fn an_error_after_a_nested_vector_keeps_its_column() {
    crate::shaders::leave_the_users_cache_alone();
    let source = "const A = vec4f(vec3f(), 1.0).x + absent;";
    let Err(Error::Compile { column, .. }) = Kernel::wgsl(source) else { panic!("it compiled") };
    assert_eq!(column as usize, source.find("absent").unwrap() + 1);
}

#[test]
fn a_nan_is_unequal_to_itself() {
    let (gpu, inputs) = (gpu(), [f32::NAN.to_bits(), 1f32.to_bits()]);
    let statements = "let v = bitcast<vec2f>(vec2(inputs[0], inputs[1]));";
    let rows = [
        ("u32(v.x != v.x)", 1),
        ("u32(v.x != v.y)", 1),
        ("u32(v.x == v.x)", 0),
        ("u32((v != v).x)", 1),
        ("u32((v != v).y)", 0),
    ];
    check(&gpu, Language::Wgsl, ["", statements], &inputs, &rows);
    let statements = "vec2 v = uintBitsToFloat(uvec2(inputs[0], inputs[1]));";
    let rows = [("uint(v.x != v.x)", 1), ("uint(notEqual(v, v).x)", 1), ("uint(v != v)", 1)];
    check(&gpu, Language::Glsl, ["", statements], &inputs, &rows);
}

#[test]
fn a_shift_counts_modulo_the_width() {
    let gpu = gpu();
    let rows = [("inputs[0] << inputs[1]", 12), ("inputs[0] >> inputs[1]", 3)];
    for language in Language::BOTH {
        check(&gpu, language, ["", ""], &[6, 33], &rows);
    }
}

#[test]
fn a_wider_integer_keeps_the_value_of_its_source() {
    let gpu = gpu();
    if !gpu.supports(&[Feature::Int64]) {
        return;
    }
    let rows = [
        ("u32(i64(inputs[0]) >> 32)", 0),
        ("u32(i64(inputs[0]))", u32::MAX),
        ("u32(vec2<i64>(vec2(inputs[0])).y >> 32)", 0),
        ("u32(u64(i32(inputs[0])) >> 32)", u32::MAX),
        ("u32(i64(0xffffffffu) == i64(inputs[0]))", 1),
        ("u32(u64(-1i) == u64(i32(inputs[0])))", 1),
    ];
    check(&gpu, Language::Wgsl, ["", ""], &[u32::MAX], &rows);
}

#[test]
fn transposed_matrices_multiply_in_any_shape() {
    let (gpu, inputs) = (gpu(), [2]);
    // `m` is the transpose of b × a, which has the columns (20, 29, 38) and (28, 40, 52).
    let rows = |cast| {
        [("[0][0]", 20), ("[0][1]", 28), ("[1][0]", 29), ("[1][1]", 40), ("[2][1]", 52)]
            .map(|(place, right)| (format!("{cast}(m{place})"), right))
    };
    let wgsl = "let a = mat2x2f(f32(inputs[0]), 4, 4, 4); let b = mat2x3f(4, 5.5, 7, 3, 4.5, 6);
        let m = transpose(a) * transpose(b);";
    let glsl = "mat2 a = mat2(inputs[0], 4, 4, 4); mat2x3 b = mat2x3(4, 5.5, 7, 3, 4.5, 6);
        mat3x2 m = transpose(a) * transpose(b);";
    for language in Language::BOTH {
        let rows = rows(language.pick("u32", "uint"));
        let rows = rows.each_ref().map(|(text, right)| (&**text, *right));
        check(&gpu, language, ["", language.pick(wgsl, glsl)], &inputs, &rows);
    }
}

#[test]
fn code_that_is_never_reached_may_hold_any_jump() {
    let statements = "
        var sum = 0u;
        for (var i = 0u; i < inputs[0]; i++) {
            switch i { case 0u { sum += 1; continue; } default { sum += 10; continue; } }
            if sum > 3 { switch i { case 1u { sum += 100; continue; } default { sum += 1000; } } }
        }
        loop {
            if sum > 0 { break; } else { break; }
            let step = inputs[0];
            continuing { sum += step; break if sum > 50; }
        }";
    check(&gpu(), Language::Wgsl, ["", statements], &[3], &[("sum", 21)]);
}
