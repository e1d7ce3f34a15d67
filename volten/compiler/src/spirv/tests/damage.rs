//! Damaged words give an error or a module, and never a panic or a hang.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use super::*;
use crate::error::Error;

fn samples() -> [Vec<u32>; 4] {
    let glsl = glsl_words(
        "layout(local_size_x_id = 0) in;
        layout(constant_id = 1) const int N = 3;
        struct S { mat2x3 m; int list[2]; };
        layout(binding = 0) buffer B { uint n; S items[]; };
        layout(push_constant) uniform P { int i; vec2 v; };
        shared vec2 tile[ivec2(N, 2).yx.y * 2];
        int f(inout int a[N]) { return a[i] / i; }
        void main() {
            int a[N];
            for (int j = 0; j < i; j++) atomicAdd(items[j].list[i], f(a));
            tile[n].x = modf(v[i], items[i].m[i].x);
        }",
    );
    let wgsl = wgsl_words(
        "struct P { a: u32, m: mat2x2f }
        @group(0) @binding(0) var<storage, read_write> x: array<f32>;
        @group(0) @binding(1) var<uniform> p: P;
        @compute @workgroup_size(8) fn main() { let q = p; x[q.a] = p.m[q.a].x; }",
    );
    [glsl, wgsl, assembled(reflection::VARIABLE_POINTERS), glsl_words(images::EVERY_ACCESS)]
}

/// Runs every pass, and says whether all of them succeeded.
fn exercise(words: &[u32], trust: Trust) -> bool {
    let options = Options { trust, ..Options::default() };
    parse(words).and_then(|module| prepare(module, &options)).is_ok_and(|program| {
        let redirected = if program.interface.members().count() > 1 { 0b10 } else { 0 };
        let moved = Variant {
            guard_storage: true,
            spill_push: true,
            redirected,
            empty: 0,
            addressed: 0,
            trusts_loads: true,
            windowed: true,
            gated: true,
            folded: false,
            probes: ALL_PROBES,
        };
        lower(&program, moved).is_ok() & lower(&program, Variant::default()).is_ok()
    })
}

#[test]
fn mutated_words_never_panic() {
    let samples = samples();
    let cases = std::env::var("PROPTEST_CASES").map_or(600, |cases| cases.parse().unwrap());
    let config = Config { cases, failure_persistence: None, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let mutations = prop::collection::vec((any::<Index>(), 0..5, any::<u32>()), 1..3);
    let survivors = std::cell::Cell::new(0);
    let outcome =
        runner.run(&(any::<Index>(), mutations, any::<bool>()), |(sample, mutations, safe)| {
            let mut words = sample.get(&samples).clone();
            for (place, kind, noise) in mutations {
                let bound = words[3].max(1);
                let word = place.get_mut(&mut words);
                *word = match kind {
                    0 => noise,
                    1 => *word ^ 1 << (noise % 32),
                    2 => noise % bound,
                    3 => *word & 0xffff_0000 | (noise % 400),
                    _ => [0, 1, i32::MAX as u32, u32::MAX][noise as usize % 4],
                };
            }
            let survived = exercise(&words, if safe { Trust::Harden } else { Trust::Unchecked });
            survivors.set(survivors.get() + u32::from(survived));
            Ok(())
        });
    outcome.unwrap();
    // Enough mutants get past the parser to test the passes, and enough do not.
    assert!((cases / 20..cases * 19 / 20).contains(&survivors.get()), "{survivors:?}");
}

#[test]
fn a_module_cut_anywhere_is_an_error() {
    let [_, words, ..] = samples();
    assert!(exercise(&words, Trust::Harden));
    assert!((0..words.len()).all(|len| !exercise(&words[..len], Trust::Harden)));
}

#[test]
fn types_that_would_overflow_the_stack_or_explode_are_refused() {
    for (levels, members) in [(5000, 1), (40, 2)] {
        let level =
            |i: usize| format!("%s{} = OpTypeStruct{}\n", i + 1, format!(" %s{i}").repeat(members));
        let types =
            "%s0 = OpTypeFloat 32\n".to_owned() + &(0..levels).map(level).collect::<String>();
        assert!(matches!(parse(&module_with("", &types, "OpReturn")), Err(Error::Damaged { .. })));
    }
}

#[test]
fn an_early_use_gets_glslangs_advice_beside_any_specialisation_constant() {
    let advises = |constant: &str| {
        let globals = format!("%pair = OpTypeVector %uint 2\n%c = {constant}");
        let body = "%a = OpCopyObject %uint %b\n%b = OpCopyObject %uint %one\nOpReturn";
        let error = parse(&module_with("", &globals, body)).unwrap_err().to_string();
        assert!(error.contains("is used before it is defined"), "{error}");
        error.contains("glslang")
    };
    assert!(advises("OpSpecConstant %uint 1"));
    assert!(advises("OpSpecConstantTrue %bool"));
    assert!(advises("OpSpecConstantFalse %bool"));
    assert!(advises("OpSpecConstantComposite %pair %one %one"));
    assert!(advises("OpSpecConstantOp %uint IAdd %one %one"));
    assert!(!advises("OpConstantTrue %bool"));
}
