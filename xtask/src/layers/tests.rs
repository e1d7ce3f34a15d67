//! Each rule, on made-up crates.

use serde_json::json;

use super::{Banned, Between, Rules, Uses, crates};

const LAYERS: &[(&str, Uses)] = &[
    ("low", Uses::Only("")),
    ("high", Uses::Only("low volten_sys")),
    ("algo", Uses::PublicApi("")),
];

const LIB: &str = "mod algo; mod high; mod low; const OWN: u32 = 1;
    pub use high::Thing; pub(crate) use high::Inner; pub mod __private { pub use crate::high::X; }";

/// The errors in a crate of these files. Of two with one name, the first counts.
fn errors(
    layers: &'static [(&str, Uses)],
    acyclic: &'static [(&str, Between)],
    files: &[(&str, &str)],
) -> Vec<String> {
    Rules { folder: "src", layers, acyclic }.check(&|wanted| {
        let file = files.iter().find(|(name, _)| format!("src/{name}") == wanted);
        file.map(|(_, text)| (*text).to_owned())
    })
}

/// The errors in a crate of three layers, one of whose files has this text.
fn layered(file: &str, text: &str) -> Vec<String> {
    let high = ("high.rs", "#[macro_export] macro_rules! exported { () => {} }");
    let low = [("low/mod.rs", "mod deep;"), ("low/deep.rs", "")];
    errors(LAYERS, &[], &[(file, text), ("lib.rs", LIB), high, ("algo.rs", ""), low[0], low[1]])
}

#[track_caller]
fn assert_one(errors: &[String], ending: &str, case: &str) {
    assert!(matches!(errors, [error] if error.ends_with(ending)), "{case}: {errors:#?}");
}

#[test]
fn an_error_has_the_place_the_path_and_the_rule() {
    assert_eq!(
        layered("low/deep.rs", "use crate::{\n    low::A,\n    high::{B as C},\n};"),
        ["src/low/deep.rs:3: `crate::high::B`: `low` may not name `high`"]
    );
}

#[test]
fn every_way_to_name_a_higher_layer_is_seen() {
    for code in [
        "use crate::high::{self};",
        "pub(crate) use crate::high::*;",
        "use super::super::high::A;",
        "use self::super::super::high::A;",
        "use ::volten::high::A;",
        "fn f() { use crate::high::A; }",
        "fn f(a:crate::high::A) {}",
        "fn f(a: *const crate::high::A, b: &'static u8) {}",
        "fn f(b: &'static crate::high::A) {}",
        "struct S(pub (crate::high::A, u8));",
        "fn f() { 0..crate::high::N; }",
        "fn f() { assert!(g::<crate::high::A>()); }",
        "fn f() { crate::exported!(); }",
        "macro_rules! m { () => { $crate::high::f() } }",
        "#[macro_export] macro_rules! m { () => { $crate::high::f() } }",
        "mod inline { use super::super::super::high::A; }",
        "#[cfg(not(test))] use crate::high::A;",
        "#[cfg(any(test, unix))] use crate::high::A;",
        "#[cfg(test)] fn f() {} use crate::high::A;",
        "struct S { #[cfg(test)] a: u8, b: crate::high::A }",
    ] {
        assert_one(&layered("low/deep.rs", code), "`low` may not name `high`", code);
    }
    for code in ["use volten_sys::A;", "fn f() -> ::volten_sys::A {}", "extern crate volten_sys;"] {
        assert_one(&layered("low/deep.rs", code), "`low` may not name `volten_sys`", code);
    }
}

#[test]
fn tests_comments_and_lower_layers_are_free() {
    for code in [
        "// crate::high::A\n/// [`crate::high::A`]\nconst A: &str = \"crate::high::A\";",
        "#[cfg(test)] use crate::{high::A, Thing};",
        "#[cfg(all(unix, test))] #[inline] pub(crate) fn f<A, B>() { crate::high::f() }",
        "#[cfg(test)] mod helpers;",
        "#![cfg(test)] use crate::high::A;",
        "mod tests;",
        "use super::high::A; pub(in crate::low) fn f() { crate::OWN }",
    ] {
        assert_eq!(layered("low/deep.rs", code), [""; 0], "{code}");
    }
    assert_eq!(layered("high.rs", "use crate::low::A; use volten_sys::B;"), [""; 0]);
}

#[test]
fn nothing_is_imported_through_the_root() {
    for code in [
        "use crate::{Thing, low::A};",
        "fn f() -> crate::Thing {}",
        "use super::Thing;",
        "use crate::*;",
        "use crate as root;",
        "use crate::__private::X;",
        "#[macro_export] macro_rules! a { () => {} } macro_rules! b { () => { $crate::Thing } }",
    ] {
        assert_one(&layered("high.rs", code), "not the crate's root", code);
    }
    let exported = "#[macro_export] macro_rules! m { () => { use $crate::Thing; $crate::Thing } }";
    assert_eq!(layered("high.rs", exported), [""; 0]);
}

#[test]
fn the_public_api_is_all_that_algo_sees() {
    assert_eq!(layered("algo.rs", "use crate::{Thing, algo::A, exported};"), [""; 0]);
    for path in ["crate::high::Thing", "crate::Inner", "crate::__private::X", "volten_sys::A"] {
        assert_one(&layered("algo.rs", &format!("use {path};")), "root re-exports", path);
    }
}

#[test]
fn the_tables_match_the_crate_and_have_no_cycle() {
    let files = [("lib.rs", "mod a; mod b;"), ("a.rs", ""), ("b.rs", "")];
    assert_eq!(
        errors(
            &[("a", Uses::Only("c")), ("c", Uses::Only("a"))],
            &[("d", Between::Children)],
            &files
        ),
        [
            "src/lib.rs: `b` is missing from the table of layers",
            "the table of layers has a cycle: a → c → a",
            "src/lib.rs: the table of layers names `c`, which is no module",
            "the table of layers has a cycle: c → a → c",
            "src/lib.rs: the table of cycles names `d`, which is no module",
        ]
    );
    assert_eq!(errors(&[], &[], &files[..2]), ["cannot read src/b.rs or src/b/mod.rs"]);
}

/// The errors in a folder two levels down, given the code of its `mod.rs` and of two children.
fn nested(acyclic: &'static [(&str, Between)], [parent, a, b]: [&str; 3]) -> Vec<String> {
    let parent = format!("mod a; mod b; {parent}");
    let above = [("lib.rs", "mod top;"), ("top/mod.rs", "mod x; pub use x::b::Far;")];
    let files = [("top/x/mod.rs", &*parent), ("top/x/a.rs", a), ("top/x/b.rs", b)];
    errors(&[], acyclic, &[&above[..], &files].concat())
}

#[test]
fn children_form_no_cycle() {
    let b = "use super::a::A; pub struct B;";
    assert_eq!(
        nested(&[("top", Between::Children)], ["", "use super::b::B;", b]),
        [
            "src/top/x/a.rs:1: `super::b::B`: a cycle under src/top/x/mod.rs: a → b → a",
            "src/top/x/b.rs:1: `super::a::A`: a cycle under src/top/x/mod.rs: b → a → b",
        ]
    );
    for [parent, a] in [
        ["pub use b::B;", "use super::B;"],
        ["use self::b::B as C;", "fn f(_: super::C) {}"],
        ["pub use b::*;", "use super::B;"],
        ["pub use b::B;", "use super::*; fn f(_: B) {}"],
        ["", "use crate::top::x; fn f(_: x::b::B) {}"],
        ["", "use crate::top::Far;"],
    ] {
        assert_eq!(nested(&[("", Between::Children)], [parent, a, b]).len(), 2, "{parent} {a}");
        assert_eq!(nested(&[("", Between::Children)], [parent, a, "pub struct B;"]), [""; 0]);
        assert_eq!(nested(&[], [parent, a, b]), [""; 0]);
    }
}

#[test]
fn a_cycle_with_the_parent_counts_where_the_table_says() {
    const STRICT: &[(&str, Between)] = &[("top", Between::ChildrenAndParent)];
    for parent in ["use a::A;", "fn f() { a::f() }", "pub use a::A; fn f(_: A) {}"] {
        let files = [&*format!("struct Own; {parent}"), "use super::Own;", ""];
        let errors = nested(STRICT, files);
        assert!(errors.iter().any(|e| e.ends_with("a → super → a")), "{parent}: {errors:?}");
        assert_eq!(nested(&[("top", Between::Children)], files), [""; 0]);
    }
    for files in [
        ["struct Own; pub(crate) use a::A; fn f(a: u8) { a; }", "use super::Own;", ""],
        ["fn a() { a() }", "fn f() { super::a() }", ""],
        ["use a::A; use std::fmt;", "use super::fmt;", ""],
        ["use a::A; use b::B;", "use super::B;", ""],
        ["", "struct A(sealed::S); mod sealed { use super::A; }", ""],
    ] {
        assert_eq!(nested(STRICT, files), [""; 0], "{files:?}");
    }
}

#[test]
fn crates_are_followed_through_all_but_dev_dependencies() {
    let package = |name| json!({ "id": name, "name": name, "manifest_path": "Cargo.toml" });
    let on = |name, kind: Option<&str>| json!({ "pkg": name, "dep_kinds": [{ "kind": kind }] });
    let metadata = json!({
        "packages": (["a", "b", "c", "d"].map(package)),
        "resolve": { "nodes": [
            { "id": "a", "deps": [on("b", None), on("d", Some("dev"))] },
            { "id": "b", "deps": [on("c", Some("build"))] },
            { "id": "c", "deps": [on("d", Some("dev"))] },
        ] },
    });
    let table = [
        ("a", Banned::These(&["c", "d"])),
        ("b", Banned::Everything),
        ("c", Banned::Everything),
        ("e", Banned::Everything),
    ];
    assert_eq!(
        crates::check(&metadata, &table),
        [
            "Cargo.toml: a → b → c: a must not depend on c",
            "Cargo.toml: b → c: b must not depend on anything",
            "the table of crates names `e`, which does not exist",
        ]
    );
}
