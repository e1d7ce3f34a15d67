//! Absurd source gets an error, and never ends the process.

use std::fs::File;

use tempfile::TempDir;
use volten::{Error, Kernel, Shader};

use super::Language::{self, Glsl};
use super::{assert_mentions, fault};

#[track_caller]
fn limit_of(result: volten::Result<Kernel>) -> &'static str {
    match result {
        Err(Error::Limit { limit, needed, allowed, .. }) if needed > allowed => limit,
        other => panic!("expected a limit, got {other:?}"),
    }
}

#[test]
fn huge_input_is_refused() {
    let dir = TempDir::new().unwrap();
    for language in Language::BOTH {
        let path = dir.path().join(language.file());
        File::create(&path).unwrap().set_len(1 << 28).unwrap();
        let including = language.shader(&format!("#include <{}>", language.file()));
        for shader in [
            language.shader(&" ".repeat(5 << 20)),
            language.shader("").define("A", " ".repeat(5 << 20)),
            Shader::from_file(&path),
            including.include_dir(dir.path()),
        ] {
            assert_eq!(limit_of(shader.compile()), "max_source_bytes");
        }
    }
    // SAFETY: the size is refused before any word is read.
    assert_eq!(limit_of(unsafe { Kernel::from_spirv(&vec![0; 9 << 20]) }), "max_spirv_bytes");
}

#[test]
fn includes_that_double_are_refused() {
    for language in Language::BOTH {
        let leaf = format!("// {}", "-".repeat(20_000));
        let mut shader = language.shader("#include \"40\"").include("0", leaf);
        for n in 1..=40 {
            shader = shader.include(n.to_string(), format!("#include \"{}\"\n", n - 1).repeat(2));
        }
        assert_eq!(limit_of(shader.compile()), "max_source_bytes");
    }
}

#[test]
fn macros_that_double_are_refused() {
    let doubling: String = (0..40).map(|n| format!("#define M{} M{n} M{n}\n", n + 1)).collect();
    for language in Language::BOTH {
        let shader = language.shader(&format!("{doubling}M40")).define("M0", "x".repeat(200));
        assert_eq!(limit_of(shader.compile()), "max_source_bytes");
    }
    for (body, depth) in [("x x", 40), ("x", 10_000)] {
        let nested = format!("#define D(x) {body}\n{}1{}", "D(".repeat(depth), ")".repeat(depth));
        assert_eq!(limit_of(Glsl.shader(&nested).compile()), "max_source_bytes");
    }
}

#[test]
fn long_headers_and_lists_of_macros_are_not_deep() {
    let defines: String = (0..5000).map(|n| format!("#define C{n} (-{n})\n")).collect();
    for language in Language::BOTH {
        language.shader(&language.storing(&defines, "C4999")).compile().unwrap();
    }
    let list = format!("#define X(n) n,\nconst int all[] = {{ {} 0 }};", "X(-1) ".repeat(5000));
    Glsl.shader(&Glsl.storing(&list, "all[result[0]]")).compile().unwrap();
}

#[test]
fn a_long_chain_of_includes_is_refused() {
    for language in Language::BOTH {
        let link = |shader: Shader, n: u32| {
            shader.include(n.to_string(), format!("#include \"{}\"", n + 1))
        };
        let (.., message) = fault(&(0..1000).fold(language.shader("#include \"0\""), link));
        assert_mentions(&message, &["64 deep"]);
    }
}

#[test]
fn deep_source_is_refused() {
    for language in Language::BOTH {
        for (open, close) in [("(", ")"), ("1 + ", ""), ("~", ""), ("result[", "]")] {
            let value = format!("{}1{}", open.repeat(5000), close.repeat(5000));
            let shader = language.shader(&language.storing("", &value));
            assert_eq!(limit_of(shader.compile()), "max_source_nesting", "{open}");
        }
        let hidden = language.shader(&language.storing("", &format!("{}1", "X ".repeat(100))));
        let hidden = hidden.define("X", "result[1] + ".repeat(100));
        assert_eq!(limit_of(hidden.compile()), "max_source_nesting");
    }
}

#[test]
fn deep_source_within_the_limit_compiles_from_a_small_stack() {
    let compile = || {
        for language in Language::BOTH {
            let sum = format!("{}1", "one + ".repeat(2000));
            let head = language.pick("var<private> one = 1;", "int one = 1;");
            language.shader(&language.storing(head, &sum)).compile().unwrap();
        }
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(compile).unwrap().join().unwrap();
}
