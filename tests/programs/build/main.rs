//! Writes `programs.rs`: one random Rust kernel for each seed, in a module of its own.
//!
//! Every program compiles, ends, and never panics once overflow checks are off.

mod control;
mod expressions;
mod forms;
mod generator;
mod items;
mod patterns;
mod statements;
mod types;

use std::path::Path;
use std::{env, fs, io};

use crate::generator::Generator;

const SEEDS: &str = "VOLTEN_TEST_PROGRAMS";

const ALLOW: &str =
    "#[allow(warnings, unused, arithmetic_overflow, unconditional_panic, clippy::all)]";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed={SEEDS}");
    let (mut text, mut list) = (String::new(), String::new());
    for seed in seeds() {
        let module = Generator::new(seed).module();
        text += &format!("\n{ALLOW}\nmod seed_{seed} {{\n{module}}}\n");
        list += &format!("program!({seed}, seed_{seed}),\n");
    }
    text += &format!("\nconst PROGRAMS: &[Program] = &[\n{list}];\n");
    let folder = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&folder).join("programs.rs"), indent(&text))
}

fn seeds() -> Vec<u64> {
    // The last swaps the bytes of a `u16` beside a 64-bit division, which NVIDIA's driver gets wrong by itself.
    let Ok(setting) = env::var(SEEDS) else { return (0..48).chain([2635]).collect() };
    let parse = |(first, count): (&str, &str)| first.parse().ok().zip(count.parse().ok());
    let (first, count): (u64, u64) =
        setting.split_once(',').and_then(parse).expect("VOLTEN_TEST_PROGRAMS is FIRST,COUNT");
    (first..first + count).collect()
}

fn indent(text: &str) -> String {
    let (mut indented, mut level) = (String::new(), 0);
    for line in text.lines().map(str::trim) {
        level -= usize::from(line.starts_with(['}', ']']));
        indented += format!("{}{line}", "    ".repeat(level)).trim_end();
        indented.push('\n');
        level += usize::from(line.ends_with(['{', '[']));
    }
    indented
}
