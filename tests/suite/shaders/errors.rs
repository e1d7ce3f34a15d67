//! Faults in source come back with the user's own file, line and column.

use std::fs;

use tempfile::TempDir;
use volten::{Error, Shader};

use super::Language::{self, Glsl, Wgsl};
use super::{assert_mentions, fault, refusal};

/// `marked` without its `§`, and the line and column at which that stood.
fn unmark(marked: &str) -> (String, u32, u32) {
    let before = marked.split_once('§').unwrap().0;
    let column = before.rsplit('\n').next().unwrap().chars().count() + 1;
    (marked.replace('§', ""), before.matches('\n').count() as u32 + 1, column as u32)
}

/// The error is at the `§`, whatever the line ends, and in an include as in the shader itself.
#[track_caller]
fn assert_at_mark(language: Language, marked: &str, mention: &str) {
    let (source, line, column) = unmark(marked);
    let windows = format!("\u{feff}{}", source.replace('\n', "\r\n"));
    let including = language.shader("\n\n#include \"part\"\n").include("part", &source);
    let shaders = [
        (language.shader(&source).name("mine"), "mine"),
        (language.shader(&windows), "kernel"),
        (including, "part"),
    ];
    for (shader, name) in shaders {
        let (file, found_line, found_column, message) = fault(&shader);
        assert_eq!((&*file, found_line, found_column), (name, line, column), "{marked}\n{message}");
        assert_mentions(&message, &[mention]);
    }
}

#[test]
fn a_fault_in_an_expression_is_at_its_token() {
    for language in Language::BOTH {
        let check = |value, mention| {
            assert_at_mark(language, &language.storing("// größer", value), mention);
        };
        check("1 + /* π ≈ 3 */ §missing", "missing");
        check("result[1] + §res + result[2]", "res");
        check("max(1, 2) + §absent(3, 4) + 5", "absent");
        check("(1 + 2) * (3 + §) * (4)", "expected");
        check("1 + 2 §3", "expected");
        check("1 §\0", "NUL");
        check("1 /* done */ §/* never done", "never ends");
    }
}

#[test]
fn glsl_tells_apart_tokens_that_are_spelled_alike() {
    let check = |marked, mention| assert_at_mark(Glsl, marked, mention);
    check("void main() {\n  { int a = 1; } int b = §a; int a = 2;\n}", "undeclared");
    check("void main() {\n  int a = 1; float b §= vec2(1.5e-3); int c = 2;\n}", "cannot convert");
    check("void main() {\n  int a = 1\n  §int b = 2;\n}", "SEMICOLON");
    check("void main() {\n  float x = 2 * §π;\n}", "ASCII");
    check("#define TWICE(x) (x + x)\nvoid main() { int a = TWICE(§b); }", "undeclared");
    check("void main() {}\n  §#error no good", "no good");
}

#[test]
fn a_fault_that_naga_finds_after_parsing_has_its_place() {
    let source = "@group(0) @binding(0) var<storage> fixed: array<u32>;\n\
                  @compute @workgroup_size(1) fn main() {\n  let a = 1u;\n  §fixed[0] = a;\n}";
    assert_at_mark(Wgsl, source, "");
}

#[test]
fn source_that_stops_short_is_faulted_at_its_end() {
    for (language, start) in [(Wgsl, "fn main() {"), (Glsl, "void main() {")] {
        let (_, line, column, _) = fault(&language.shader(&format!("\n{start}\n\n// gone\n")));
        assert_eq!((line, column as usize), (2, start.len() + 1), "{language:?}");
    }
}

#[test]
fn macros_move_no_column() {
    for language in Language::BOTH {
        let head = "#define LONG (1 + 2 + 3 + 4)\n#define BAD (1 + missing)";
        assert_at_mark(language, &language.storing(head, "LONG + LONG + §nope"), "nope");
        assert_at_mark(language, &language.storing(head, "LONG + §BAD + 1"), "missing");
    }
}

#[test]
fn lines_after_an_include_keep_their_numbers() {
    for language in Language::BOTH {
        let (source, line, column) = unmark(&language.storing("#include \"pad\"", "§nope"));
        let (file, found_line, found_column, _) =
            fault(&language.shader(&source).include("pad", "\n\n\n// no line end"));
        assert_eq!((&*file, found_line, found_column), ("kernel", line, column));
    }
}

#[test]
fn a_bad_directive_in_wgsl_is_explained() {
    for (marked, mention) in [
        ("\n  §#ifdef A\n", "no `#endif`"),
        ("§#endif", "no `#ifdef`"),
        ("#ifdef A\n#else\n§#else\n#endif", "`#else`"),
        ("#ifdef A\n#else §ifdef B\n#endif", "nothing but a comment"),
        ("#ifdef §A && B\n#endif", "one name"),
        ("#ifdef A\n§#if B\n#endif\n#endif", "`#ifdef`"),
        ("#define F§(x) x", "no parameters"),
        ("#define §1 2", "takes a name"),
        ("#define A 1\n#define A  1\n#define §A 2", "already `1`"),
        ("#include §common.wgsl", "takes \"name\""),
        ("§#import common", "`#include`"),
        ("#ifndef N\n§#error define N\n#endif", "define N"),
    ] {
        assert_at_mark(Wgsl, marked, mention);
    }
}

#[test]
fn a_missing_include_says_where_it_was_looked_for() {
    let dir = TempDir::new().unwrap();
    for language in Language::BOTH {
        assert_at_mark(language, "\n#include §\"gone.inc\"\n", "`Shader::include_dir`");
        let path = dir.path().join(language.file());
        fs::write(&path, "#include \"gone.inc\"").unwrap();
        let (file, line, _, message) = fault(&Shader::from_file(&path).include_dir("elsewhere"));
        assert_eq!((&*file, line), (path.to_str().unwrap(), 1));
        let beside = dir.path().join("gone.inc");
        assert_mentions(&message, &[beside.to_str().unwrap(), "elsewhere"]);
    }
}

#[test]
fn an_include_cycle_is_faulted_where_it_closes() {
    // A colon and a number in a name must not pass for a line.
    let dir = TempDir::with_prefix(if cfg!(unix) { "a:7: error: " } else { "a" }).unwrap();
    fs::write(dir.path().join("a.inc"), "#include \"b.inc\"\n").unwrap();
    fs::write(dir.path().join("b.inc"), "\n\n  #include \"./a.inc\"\n").unwrap();
    for language in Language::BOTH {
        let shader = language.shader("#include <a.inc>").include_dir(dir.path());
        let (file, line, column, message) = fault(&shader);
        assert_eq!((&*file, line, column), (dir.path().join("b.inc").to_str().unwrap(), 3, 12));
        assert_mentions(&message, &["cycle", "a.inc includes", "b.inc includes", "#pragma once"]);
    }
}

#[test]
fn the_message_shows_the_line_with_a_caret() {
    let error = Glsl.shader("void main() {\n\tint a = b;\n}").name("k").compile().unwrap_err();
    let right = "k:2:10: `b`: undeclared identifier\n  | \tint a = b;\n  | \t        ^";
    assert_eq!(error.with_location(None).to_string(), right);
}

#[test]
fn glsl_faults_with_no_place_name_the_shader() {
    for (source, mention) in [
        ("", "entry point"),
        ("void helper();\nvoid main() { helper(); }", "helper"),
        ("#version 330\nvoid main() {}", "420"),
    ] {
        let (file, _, _, message) = fault(&Glsl.shader(source));
        assert_eq!(file, "kernel");
        assert_mentions(&message, &[mention]);
    }
    let (file, line, ..) = fault(&Glsl.shader("#line 70 \"origin.py\"\nvoid main() { x; }"));
    assert_eq!((&*file, line), ("origin.py", 70));
}

#[test]
fn a_file_that_cannot_be_used_is_named() {
    let dir = TempDir::new().unwrap();
    fs::create_dir(dir.path().join("folder.wgsl")).unwrap();
    for name in ["absent.wgsl", "folder.wgsl"] {
        match Shader::from_file(dir.path().join(name)).compile() {
            Err(Error::Io { path, .. }) => assert_eq!(path, dir.path().join(name)),
            other => panic!("{other:?}"),
        }
    }
    assert_mentions(&refusal(&Shader::from_file("a.hlsl")), &["a.hlsl", "`.comp`"]);
    assert_mentions(&refusal(&Shader::from_file("a.spv")), &["`Shader::spirv`"]);
}

#[test]
fn an_option_cannot_spill_into_the_source() {
    for language in Language::BOTH {
        let shader = || language.shader(&language.storing("", "1"));
        for name in ["", "A=1", "1A", "A\0"] {
            assert_mentions(&refusal(&shader().define(name, 1)), &["cannot name"]);
            assert_mentions(&refusal(&shader().entry_point(name)), &["cannot name"]);
        }
        for value in ["1\n#error", "1\0", "1 /*", "1 \\"] {
            assert_mentions(&refusal(&shader().define("A", value)), &["`A`", "one line"]);
        }
    }
}
