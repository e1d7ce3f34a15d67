//! Source as editors and other tools leave it: encodings, includes and defines.

use std::fs;
use std::path::Path;

use tempfile::TempDir;
use volten::Shader;
use volten_tests::gpu;

use super::Language::{self, Glsl, Wgsl};
use super::stored;

fn write(dir: &Path, name: &str, contents: impl AsRef<[u8]>) {
    let path = dir.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, contents).unwrap();
}

fn saved(shader: Shader) -> Vec<u8> {
    shader.name("same").compile().unwrap().to_bytes()
}

#[test]
fn the_form_of_the_text_does_not_change_the_kernel() {
    let dir = TempDir::new().unwrap();
    for language in Language::BOTH {
        let version = language.pick("", "#version 450\n");
        let clean = language.storing(&format!("{version}#define SEVEN 7\n// size"), "SEVEN * 6");
        assert_eq!(stored(&gpu(), &language.shader(&clean)), 42);
        let right = saved(language.shader(&clean));

        let accented = clean.replace("// size", "// Größe\n/* ÿ */");
        let path = dir.path().join(language.file());
        let from_file = |bytes: &[u8]| {
            fs::write(&path, bytes).unwrap();
            saved(Shader::from_file(&path))
        };
        for text in [
            format!("\u{feff}{clean}"),
            clean.replace('\n', "\r\n"),
            clean.replace('\n', "\r"),
            clean.replace(' ', "\t"),
            clean.replace('\n', " \t\n"),
            clean.trim_end().to_owned(),
            format!("{clean}// no line end"),
            format!("// 大小 🚀 \"\n\n{accented}"),
        ] {
            assert!(saved(language.shader(&text)) == right, "{text:?}");
            assert!(from_file(text.as_bytes()) == right, "{text:?}");
        }
        for text in [format!("\u{feff}{accented}"), accented.clone()] {
            for order in [u16::to_le_bytes, u16::to_be_bytes] {
                assert!(
                    from_file(&text.encode_utf16().flat_map(order).collect::<Vec<_>>()) == right
                );
            }
        }
        assert!(from_file(&accented.chars().map(|c| c as u8).collect::<Vec<_>>()) == right);
    }
}

#[test]
fn includes_are_found_in_memory_then_beside_then_in_folders() {
    let gpu = gpu();
    for language in Language::BOTH {
        let dir = TempDir::new().unwrap();
        let dir = dir.path();
        for (n, place) in [(2, "src"), (3, "first"), (4, "second")] {
            write(dir, &format!("{place}/n.inc"), format!("\u{feff}#define N {n}\r\n// end"));
        }
        let path = dir.join("src").join(language.file());
        let shader =
            Shader::from_file(&path).include_dir(dir.join("first")).include_dir(dir.join("second"));
        fs::write(&path, language.storing("#include <n.inc>", "N")).unwrap();
        assert_eq!(stored(&gpu, &shader), 3);
        fs::write(&path, language.storing("#include \"n.inc\" // which?", "N")).unwrap();
        assert_eq!(stored(&gpu, &shader.clone().include("n.inc", "#define N 1")), 1);
        for (n, place) in [(2, "src"), (3, "first"), (4, "second")] {
            assert_eq!(stored(&gpu, &shader), n);
            fs::remove_file(dir.join(place).join("n.inc")).unwrap();
        }
    }
}

#[test]
fn an_include_names_others_from_where_it_is() {
    let (gpu, dir) = (gpu(), TempDir::new().unwrap());
    let parts = [
        ("lib/deep/a", "#include \"b\"\n#include \"..\\c\""),
        ("lib/deep/b", "#define B 10"),
        ("lib/c", "#define C 3"),
        ("b", "#define B 1000"),
    ];
    parts.iter().for_each(|(name, text)| write(dir.path(), name, text));
    for language in Language::BOTH {
        let shader = language.shader(&language.storing("#include \"lib/deep/a\"", "B + C"));
        assert_eq!(stored(&gpu, &shader.clone().include_dir(dir.path())), 13);
        let in_memory =
            parts.iter().fold(shader, |shader, (name, text)| shader.include(name, *text));
        assert_eq!(stored(&gpu, &in_memory), 13);
    }
}

#[test]
fn a_guard_or_pragma_once_makes_a_cycle_legal() {
    let (gpu, dir) = (gpu(), TempDir::new().unwrap());
    for language in Language::BOTH {
        let constant = language.pick("const", "const int");
        for guard in ["#pragma once\nBODY", "#ifndef NAME_H\n#define NAME_H\nBODY\n#endif"] {
            for (name, other, value) in [("a", "b", 5), ("b", "a", 7)] {
                let body = format!("#include \"sub/../{other}\"\n{constant} {name} = {value};");
                write(dir.path(), name, guard.replace("NAME", name).replace("BODY", &body));
            }
            write(dir.path(), "sub/empty", "");
            let source = language.storing("#include <a>\n#include <b>\n#include <./a>", "a * b");
            assert_eq!(stored(&gpu, &language.shader(&source).include_dir(dir.path())), 35);
        }
    }
}

#[test]
fn an_include_that_is_not_reached_need_not_be_sound() {
    let head = "#ifdef NEVER\n#include \"gone\"\n#include \"binary\"\n#endif\n\
                // #include \"gone\"\n/*\n#include \"gone\"\n*/";
    for language in Language::BOTH {
        let shader = language.shader(&language.storing(head, "8")).include("binary", "\0");
        assert_eq!(stored(&gpu(), &shader), 8);
    }
}

#[test]
fn glsl_needs_neither_a_version_nor_the_include_extension() {
    let gpu = gpu();
    for (head, version) in [
        ("// #version 100", 460),
        ("#version 450", 450),
        ("/* licence */\n  # version 430 core", 430),
        ("#version 450\n#extension GL_GOOGLE_include_directive : require", 450),
        ("#version 310 es", 310),
    ] {
        let source = Glsl.storing(&format!("{head}\n#include \"v\""), "V");
        let shader = Glsl.shader(&source).include("v", "#define V __VERSION__");
        assert_eq!(stored(&gpu, &shader), version);
    }
}

#[test]
fn defines_choose_branches_and_replace_whole_tokens() {
    let gpu = gpu();
    let head = "#ifndef N\n#define N 2\n#endif\n\
                #ifdef BIG\n  #ifndef HUGE\n    #define NN (N * 100)\n  #else\n    #define NN 9999\n  \
                #endif\n#else // small\n  #ifdef HUGE\n    #error\n  #endif\n  #define NN N\n#endif";
    for language in Language::BOTH {
        let shader = language.shader(&language.storing(head, "NN-N"));
        assert_eq!(stored(&gpu, &shader), 0);
        let big = shader.define("BIG", "");
        assert_eq!(stored(&gpu, &big), 198);
        assert_eq!(stored(&gpu, &big.clone().define("N", 1).define("N", -3)), -297);
        assert_eq!(stored(&gpu, &big.define("HUGE", 1)), 9997);

        let source =
            language.storing("#define e 1\n#undef e\n#define e 50", "INT(1.e2 / (5 / D) + e)");
        let shader = language.shader(&source).define("INT", language.pick("i32", "int"));
        assert_eq!(stored(&gpu, &shader.define("D", 2.0)), 90);
    }
}

#[test]
fn a_wgsl_macro_can_be_a_type_or_name_itself() {
    let head = "/* a /* nested */\n#error\n*/ const n = 4;\n#define n (n + 1)\n\
                var<private> pair: array<vec2<T>, 2>;";
    let shader = Wgsl.shader(&Wgsl.storing(head, "pair[1].x + n")).define("T", "i32");
    assert_eq!(stored(&gpu(), &shader), 5);
}
