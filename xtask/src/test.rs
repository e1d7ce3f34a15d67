//! `cargo xtask test`: every test and example, as is and with every fallback forced.
//!
//! A failing step does not stop the later ones, and a run in which nothing passed is a failure.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::setup::{Need, conda};
use crate::workspace::{TESTED, Workspace, heading, programs};
use crate::{mpi, precompiled};

/// What examples must print. Any other example must print something.
const EXPECTED: &[(&str, &str)] = &[
    ("compositor", "[12.0, 14.0, 16.0, 18.0]"),
    ("compositor", "composite.png"),
    ("heat", "heat.png"),
    ("kmeans", "as on the CPU"),
    ("mpi", "2 ranks found 9592 primes, as on the CPU"),
    ("nbody", "as on the CPU"),
    ("plan", "[12.0, 14.0, 16.0, 18.0]"),
    ("pipeline", "= [12.0, 14.0, 16.0, 18.0]"),
    ("precompiled", "every result is right"),
    ("precompiled-manual", "[0.5, 1.0, 1.5]"),
];

/// One of the two ways in which everything runs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pass {
    AsIs,
    Fallbacks,
}

/// Whose lavapipe and validation layer the tests run on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Vulkan {
    System,
    /// conda-forge's.
    Current,
}

struct Session<'a> {
    workspace: Workspace,
    /// The variables that choose the driver and the layer.
    vulkan: Vec<(&'static str, PathBuf)>,
    /// Names to look for, and options for the test harness.
    args: &'a [&'a str],
    /// Where examples write their files, and tests list what they skip.
    scratch: PathBuf,
    counts: Counts,
    failures: Vec<String>,
}

pub(crate) fn run(vulkan: Vulkan, args: &[&str]) -> Result<()> {
    let driver = if chosen_device().is_some() { Need::Driver } else { Need::Lavapipe };
    let needs =
        [Need::Loader, driver, Need::ValidationLayer, Need::Shaderc, Need::SpirvVal, Need::Screen];
    let workspace = Workspace::prepare(&needs)?;
    let vulkan =
        if vulkan == Vulkan::Current { conda::current_vulkan(&workspace)? } else { Vec::new() };
    let started = Instant::now();
    let scratch = workspace.target.join("test-output");
    if scratch.exists() {
        fs::remove_dir_all(&scratch)?;
    }
    fs::create_dir_all(&scratch)?;
    let mut session = Session {
        workspace,
        vulkan,
        args,
        scratch,
        counts: Counts::default(),
        failures: Vec::new(),
    };

    heading("Building");
    let mut build = session.workspace.cargo("build");
    let mut examples = programs(build.args(TESTED).args(["--tests", "--examples"]), "example")?;
    if session.selects("precompiled") {
        let built =
            precompiled::build(&session.workspace).map(|programs| examples.extend(programs));
        session.record("the precompiled project builds with no compiler linked", built);
        let refused = precompiled::check_mistakes(&session.workspace);
        session.record("wrong arguments to a precompiled kernel do not compile", refused);
    }
    if session.selects(mpi::NAME) {
        let built = mpi::build(&session.workspace).map(|program| examples.push(program));
        session.record("the MPI example builds", built);
    }
    examples.retain(|(name, _)| session.selects(name));

    for pass in [Pass::AsIs, Pass::Fallbacks] {
        let note = if pass == Pass::AsIs { "" } else { ", with every fallback forced" };
        heading(&format!("Tests{note}"));
        session.tests(pass, note)?;
        for (name, program) in &examples {
            heading(&format!("Example {name}{note}"));
            let outcome = session.example(name, program, pass);
            session.record(&format!("example {name}{note}"), outcome);
        }
    }
    heading(&format!("Summary, after {} s", started.elapsed().as_secs()));
    session.summarise()
}

fn chosen_device() -> Option<String> {
    env::var("VOLTEN_DEVICE").ok().filter(|device| !device.is_empty())
}

impl Session<'_> {
    fn selects(&self, name: &str) -> bool {
        // What follows an option may be its value.
        let mut filters = self.args.iter().take_while(|arg| !arg.starts_with('-')).peekable();
        filters.peek().is_none() || filters.any(|filter| name.contains(filter))
    }

    fn skips(&self) -> PathBuf {
        self.scratch.join("skips.txt")
    }

    fn configure(&self, command: &mut Command, pass: Pass) {
        command.env("VOLTEN_DEVICE", chosen_device().as_deref().unwrap_or("llvmpipe"));
        command.env("VOLTEN_VALIDATION", "1").env("VOLTEN_CACHE", "off");
        command.env("VOLTEN_TEST_SKIPS", self.skips()).envs(self.vulkan.clone());
        match pass {
            Pass::AsIs => command.env_remove("VOLTEN_FALLBACKS"),
            Pass::Fallbacks => command.env("VOLTEN_FALLBACKS", "all"),
        };
    }

    fn tests(&mut self, pass: Pass, note: &str) -> Result<()> {
        // Each run is the targets to test and the harness's options.
        let runs: &[(&[&str], &[&str])] = match pass {
            Pass::AsIs => &[(&["--tests", "--example", "compositor"], &[]), (&["--doc"], &[])],
            Pass::Fallbacks => {
                &[(&["--test", "*", "--example", "compositor"], &["--skip", "checkout"])]
            }
        };
        for &(targets, options) in runs {
            let mut cargo = self.workspace.cargo("test");
            cargo.args(TESTED).arg("--no-fail-fast").args(targets);
            cargo.arg("--").args(options).args(self.args);
            self.configure(&mut cargo, pass);
            let mut child = cargo.stdout(Stdio::piped()).spawn().context("cannot start cargo")?;
            let known = self.failures.len();
            let mut log = Log::default();
            for line in BufReader::new(child.stdout.take().context("no output")?).split(b'\n') {
                let line = String::from_utf8_lossy(&line?).into_owned();
                println!("{line}");
                self.failures
                    .extend(log.read(&line, &mut self.counts).map(|n| n.to_owned() + note));
            }
            if !child.wait()?.success() && self.failures.len() == known {
                // It did not build, or it crashed before it could report.
                self.counts.failed += 1;
                self.failures.push(format!("cargo test {}{note}", targets.join(" ")));
            }
        }
        Ok(())
    }

    fn example(&self, name: &str, program: &Path, pass: Pass) -> Result<()> {
        let mut example =
            if name == mpi::NAME { mpi::two_ranks(program)? } else { Command::new(program) };
        self.configure(example.current_dir(&self.scratch), pass);
        let output = example.output()?;
        let [stdout, stderr] = [&output.stdout, &output.stderr].map(|o| String::from_utf8_lossy(o));
        print!("{stdout}");
        eprint!("{stderr}");
        ensure!(output.status.success(), "it failed ({})", output.status);
        ensure!(!stdout.trim().is_empty(), "it printed nothing");
        for (_, expected) in EXPECTED.iter().filter(|(example, _)| *example == name) {
            ensure!(stdout.contains(expected), "it did not print `{expected}`");
        }
        let complains =
            |text: &&str| ["VUID-", "SYNC-", "Validation "].iter().any(|m| text.contains(m));
        ensure!(![&*stdout, &*stderr].iter().any(complains), "the validation layer complained");
        Ok(())
    }

    fn record(&mut self, name: &str, outcome: Result<()>) {
        match outcome {
            Ok(()) => self.counts.passed += 1,
            Err(error) => {
                self.counts.failed += 1;
                self.failures.push(format!("{name}: {error:#}"));
            }
        }
    }

    fn summarise(&self) -> Result<()> {
        let skips = fs::read_to_string(self.skips()).unwrap_or_default();
        let distinct: BTreeSet<_> = skips.lines().collect();
        if !distinct.is_empty() {
            println!("Skipped, in whole or in part, because the device lacks a feature:");
            distinct.iter().for_each(|skip| println!("  {skip}"));
        }
        if !self.failures.is_empty() {
            println!("Failed:");
            self.failures.iter().for_each(|failure| println!("  {failure}"));
        }
        // The harness counts a test that skips as one that passes.
        let Counts { passed, failed, ignored } = self.counts;
        let skipped = skips.lines().count().min(passed);
        println!("{} passed, {failed} failed, {} skipped", passed - skipped, skipped + ignored);
        ensure!(self.failures.is_empty(), "the tests failed");
        ensure!(passed > 0, "no test or example matches `{}`", self.args.join(" "));
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Counts {
    passed: usize,
    failed: usize,
    ignored: usize,
}

/// Follows the output of the test harness.
#[derive(Default)]
struct Log {
    /// Whether the lines are what a failed test printed, which may be a child harness's output.
    quoting: bool,
    /// How many tests the harness said that it would run.
    running: Option<usize>,
}

impl Log {
    /// Adds what `line` reports to `counts`, and gives the name of the test if it reports a failure.
    fn read<'a>(&mut self, line: &'a str, counts: &mut Counts) -> Option<&'a str> {
        let number = |before: &str| -> Option<usize> {
            line.split_once(before)?.0.rsplit(' ').next()?.parse().ok()
        };
        if line.starts_with("running ") && self.running.is_none() {
            self.running = number(" test");
        } else if line == "failures:" {
            self.quoting = true;
        } else if line.starts_with("test result: ") {
            let (passed, failed) = (number(" passed;")?, number(" failed;")?);
            let ignored = number(" ignored;")?;
            if !self.quoting || self.running == Some(passed + failed + ignored) {
                *self = Self::default();
                counts.passed += passed;
                counts.failed += failed;
                counts.ignored += ignored;
            }
        } else if !self.quoting {
            return line.strip_prefix("test ")?.strip_suffix(" ... FAILED");
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_child_harness_is_not_counted_twice() {
        let output = "\
running 3 tests
test a ... ok
test b::c ... FAILED
test d ... ignored
failures:
running 1 test
test b::c ... FAILED
test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 2 filtered out
failures:
    b::c
test result: FAILED. 1 passed; 1 failed; 1 ignored; 0 measured; 0 filtered out
running 12 tests
test result: ok. 12 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out";
        let (mut log, mut counts) = (Log::default(), Counts::default());
        let failed: Vec<_> = output.lines().filter_map(|l| log.read(l, &mut counts)).collect();
        assert_eq!(failed, ["b::c"]);
        assert_eq!(counts, Counts { passed: 13, failed: 1, ignored: 1 });
    }
}
