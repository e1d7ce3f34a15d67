//! `cargo xtask test`: every test and example, as is and with every fallback forced; or the suite on
//! other devices.
//!
//! A failing step does not stop the later ones, and a run in which nothing passed is a failure.

mod harness;
pub(crate) mod isolate;
mod log;
mod profile;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use anyhow::{Result, bail, ensure};

use self::harness::{Counts, Harness};
use self::log::Log;
use self::profile::Profile;
use crate::setup::Need;
use crate::workspace::{TESTED, Workspace, programs};
use crate::{mpi, precompiled};

/// The last line names this many failures. The summary above it names all.
const NAMED: usize = 10;

/// The file in which tests list what they skip.
const SKIPS: &str = "skips.txt";

/// Leaves out the tests that need cargo and no device.
const ON_DEVICE: [&str; 2] = ["--skip", "checkout"];

/// The tests that run only once, since a software driver takes minutes to compile their many or large
/// kernels. Others run some of each kind with the fallbacks forced, and so do these if a filter names them.
const SLOW: &[&str] = &[
    "frozen::",
    "algo::large",
    "gemm::kernels",
    "gemm::functions",
    "matmul::products_of",
    "fft::lengths",
    "checked_mode",
    "elements_too_long_for_subgroups",
    "graphs::in_",
    "memory::random_programs",
    "memory::a_loop_of_kernels",
    "plans::loops",
    "rust::checked",
    "rust::glam",
    "rust::refusals",
    "shaders::tables",
];

/// The example that needs an NVIDIA GPU. It is listed as skipped on any other device.
const CUBLAS: &str = "cublas";

const TESTS: &[&str] = &["--tests", "--example", "compositor"];
const DOCTESTS: &[&str] = &["--doc"];

/// What examples must print. Any other example must print something.
const EXPECTED: &[(&str, &str)] = &[
    ("bokeh", "as on the CPU"),
    ("compositor", "[12.0, 14.0, 16.0, 18.0]"),
    ("compositor", "composite.png"),
    (CUBLAS, "as on the CPU"),
    ("heat", "as on the CPU"),
    ("heat", "heat.png"),
    ("kmeans", "as on the CPU"),
    ("mpi", "2 ranks found 9592 primes, as on the CPU"),
    ("nbody", "as on the CPU"),
    ("plan", "[12.0, 14.0, 16.0, 18.0], as on the CPU"),
    ("pipeline", "= [12.0, 14.0, 16.0, 18.0], as on the CPU"),
    ("precompiled", "every result is right"),
    ("precompiled-manual", "[0.5, 1.0, 1.5]"),
    ("query", "as on the CPU"),
    ("solver", "with a residual of"),
    ("precompiled-rust", "[2, 12, 54]"),
];

/// One of the two ways in which everything runs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pass {
    AsIs,
    Fallbacks,
}

struct Session<'a> {
    workspace: Workspace,
    /// The variables that choose the device and the layer.
    device: Vec<(&'static str, OsString)>,
    /// Names to look for, and options for the test harness.
    args: &'a [&'a str],
    /// Where examples write their files, and tests list what they skip.
    scratch: PathBuf,
    /// The option for cargo that gives each test a process of its own.
    isolate: String,
    log: Log,
    started: Instant,
    counts: Counts,
    failures: Vec<String>,
}

pub(crate) fn run(args: &[&str]) -> Result<()> {
    match args {
        ["--profile", names, "--part", args @ ..] => on_profiles(names, Profile::part, args),
        ["--profile", names, args @ ..] => on_profiles(names, |_| Vec::new(), args),
        ["--profile"] => on_profiles("", |_| Vec::new(), &[]),
        ["--current", args @ ..] => everything(Some(&profile::CURRENT), args),
        args => everything(None, args),
    }
}

/// Runs the suite once on each profile, with the filters that `part` returns for it.
fn on_profiles(names: &str, part: fn(&Profile) -> Vec<&'static str>, args: &[&str]) -> Result<()> {
    let profiles = profile::named(names)?;
    let mut session = Session::start(&[Need::Lavapipe], args)?;
    for profile in profiles {
        session.log.heading(&format!("The suite on {}", profile.name));
        let (note, before) = (format!(" on {}", profile.name), session.counts);
        let outcome = profile.prepare(&session.workspace).and_then(|device| {
            session.device = device;
            let options = [&part(profile)[..], &ON_DEVICE].concat();
            session.tests(&["--test", "suite"], &options, Pass::AsIs, &note)
        });
        let is_idle =
            (session.counts.passed, session.counts.failed) == (before.passed, before.failed);
        match outcome {
            Err(error) => session.fail(format!("{}: {error:#}", profile.name)),
            Ok(()) if is_idle && !session.lists() => session.fail(format!("no test ran{note}")),
            Ok(()) => {}
        }
    }
    session.finish()
}

fn everything(profile: Option<&Profile>, args: &[&str]) -> Result<()> {
    let chosen = env::var_os("VOLTEN_DEVICE").filter(|device| !device.is_empty());
    let driver = if chosen.is_some() { Need::Driver } else { Need::Lavapipe };
    let mut session = Session::start(&[driver, Need::Screen], args)?;
    session.device = match profile {
        Some(profile) => profile.prepare(&session.workspace)?,
        None => vec![("VOLTEN_DEVICE", chosen.unwrap_or("llvmpipe".into()))],
    };

    if session.lists() {
        session.tests(TESTS, &[], Pass::AsIs, "")?;
        session.tests(DOCTESTS, &[], Pass::AsIs, "")?;
        return session.finish();
    }

    session.log.heading("Building");
    let examples = session.build_examples()?;
    for pass in [Pass::AsIs, Pass::Fallbacks] {
        let note = if pass == Pass::AsIs { "" } else { ", with every fallback forced" };
        session.log.heading(&format!("Tests{note}"));
        if pass == Pass::AsIs {
            session.tests(TESTS, &[], pass, note)?;
            session.tests(DOCTESTS, &[], pass, note)?;
        } else {
            let slow = SLOW.iter().filter(|_| session.selects("")).flat_map(|it| ["--skip", it]);
            let options = Vec::from_iter(slow.chain(ON_DEVICE));
            session.tests(&["--test", "*", "--example", "compositor"], &options, pass, note)?;
        }
        for (name, program) in &examples {
            session.log.heading(&format!("Example {name}{note}"));
            let outcome = session.example(name, program, pass);
            session.record(&format!("example {name}{note}"), outcome);
        }
    }
    session.finish()
}

impl<'a> Session<'a> {
    fn start(needs: &[Need], args: &'a [&'a str]) -> Result<Self> {
        let always = [Need::Loader, Need::ValidationLayer, Need::Shaderc, Need::SpirvVal];
        let workspace = Workspace::prepare(&[&always, needs].concat())?;
        let scratch = workspace.target.join("test-output");
        if scratch.exists() {
            fs::remove_dir_all(&scratch)?;
        }
        fs::create_dir_all(&scratch)?;
        Ok(Self {
            log: Log::create(&workspace.target.join("test-logs"))?,
            workspace,
            device: Vec::new(),
            args,
            scratch,
            isolate: isolate::cargo_option()?,
            started: Instant::now(),
            counts: Counts::default(),
            failures: Vec::new(),
        })
    }

    /// Builds the tests too, and returns the examples that the filters select.
    fn build_examples(&mut self) -> Result<Vec<(String, PathBuf)>> {
        let mut build = self.workspace.cargo("build");
        let mut examples = programs(build.args(TESTED).args(["--tests", "--examples"]), "example")?;
        if self.selects("precompiled") {
            let built = precompiled::build(&self.workspace).map(|built| examples.extend(built));
            self.record("the precompiled project builds with no compiler linked", built);
            let refused = precompiled::check_mistakes(&self.workspace);
            self.record("wrong arguments to a precompiled kernel do not compile", refused);
        }
        if self.selects(mpi::NAME) {
            let built = mpi::build(&self.workspace).map(|program| examples.push(program));
            self.record("the MPI example builds", built);
        }
        examples.retain(|(name, _)| self.selects(name));
        Ok(examples)
    }

    fn lists(&self) -> bool {
        self.args.contains(&isolate::LIST)
    }

    fn selects(&self, name: &str) -> bool {
        // What follows an option may be its value.
        let mut filters = self.args.iter().take_while(|arg| !arg.starts_with('-')).peekable();
        filters.peek().is_none() || filters.any(|filter| name.contains(filter))
    }

    fn configure(&self, command: &mut Command, pass: Pass) {
        command.env("VOLTEN_VALIDATION", "1").env("VOLTEN_CACHE", "off");
        command
            .env("VOLTEN_SPIRV_VAL", env::var_os("VOLTEN_SPIRV_VAL").unwrap_or("spirv-val".into()));
        command.env("VOLTEN_TEST_SKIPS", self.scratch.join(SKIPS)).envs(self.device.clone());
        match pass {
            Pass::AsIs => command.env_remove("VOLTEN_FALLBACKS"),
            Pass::Fallbacks => command.env("VOLTEN_FALLBACKS", "all"),
        };
    }

    /// Tests `targets`, with `options` for the harness. `note` follows the name of each failure.
    fn tests(&mut self, targets: &[&str], options: &[&str], pass: Pass, note: &str) -> Result<()> {
        let mut cargo = self.workspace.cargo("test");
        cargo.args(TESTED).arg("--no-fail-fast").args(targets);
        // rustdoc already runs each of its tests alone.
        if targets != DOCTESTS {
            cargo.arg(&self.isolate);
        }
        cargo.arg("--").args(options).args(self.args);
        self.configure(&mut cargo, pass);
        let (mut harness, mut failed) = (Harness::default(), Vec::new());
        let status = self.log.follow(
            &mut cargo,
            |line| failed.extend(harness.read(line, &mut self.counts).map(str::to_owned)),
            |_| {},
        )?;
        if !status.success() && failed.is_empty() {
            self.fail(format!("cargo test {}{note}", targets.join(" ")));
        }
        self.failures.extend(failed.into_iter().map(|name| name + note));
        Ok(())
    }

    fn example(&self, name: &str, program: &Path, pass: Pass) -> Result<()> {
        if name == CUBLAS
            && !self.device.iter().any(|it| {
                it.0 == "VOLTEN_DEVICE" && it.1.to_string_lossy().to_lowercase().contains("nvidia")
            })
        {
            let mut skips =
                fs::File::options().create(true).append(true).open(self.scratch.join(SKIPS))?;
            return Ok(writeln!(
                skips,
                "example {CUBLAS}: it needs cuBLAS and VOLTEN_DEVICE=nvidia"
            )?);
        }
        let mut example =
            if name == mpi::NAME { mpi::two_ranks(program)? } else { Command::new(program) };
        self.configure(example.current_dir(&self.scratch), pass);
        let (mut stdout, mut stderr) = (String::new(), String::new());
        let status = self.log.follow(
            &mut example,
            |line| stdout.extend([line, "\n"]),
            |line| stderr.extend([line, "\n"]),
        )?;
        ensure!(status.success(), "it failed ({status})");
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
            Err(error) => self.fail(format!("{name}: {error:#}")),
        }
    }

    fn fail(&mut self, what: String) {
        self.counts.failed += 1;
        self.failures.push(what);
    }

    /// Prints the summary. The error, which is the command's last line, names what failed.
    fn finish(self) -> Result<()> {
        if self.lists() && self.failures.is_empty() {
            return Ok(());
        }
        let log = self.log;
        log.heading(&format!("Summary, after {} s", self.started.elapsed().as_secs()));
        let skips = fs::read_to_string(self.scratch.join(SKIPS)).unwrap_or_default();
        let distinct: BTreeSet<_> = skips.lines().collect();
        if !distinct.is_empty() {
            log.print("Skipped, in whole or in part, because the device lacks a feature:");
            distinct.iter().for_each(|skip| log.print(&format!("  {skip}")));
        }
        if !self.failures.is_empty() {
            log.print("Failed:");
            self.failures.iter().for_each(|failure| log.print(&format!("  {failure}")));
        }
        // The harness counts a test that skips as one that passes.
        let Counts { passed, failed, ignored } = self.counts;
        let skipped = skips.lines().count().min(passed);
        log.print(&format!(
            "{} passed, {failed} failed, {} skipped",
            passed - skipped,
            skipped + ignored
        ));
        if !self.failures.is_empty() {
            bail!("failed: {} (the log is {})", in_one_line(&self.failures), log.path().display());
        }
        log.keep_as_passed()?;
        ensure!(passed > 0, "no test or example matches `{}`", self.args.join(" "));
        Ok(())
    }
}

fn in_one_line(failures: &[String]) -> String {
    let named = failures.iter().take(NAMED).filter_map(|failure| failure.lines().next());
    let line = named.collect::<Vec<_>>().join("; ");
    match failures.len().saturating_sub(NAMED) {
        0 => line,
        more => format!("{line}; and {more} more"),
    }
}
