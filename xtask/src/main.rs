//! The workspace's commands. Each installs what it needs first, and none links shaderc or Vulkan.
//!
//! Progress goes to stderr, so that stdout holds only what the program being run prints.

mod bench;
mod drivers;
mod figures;
mod frozen;
mod layers;
mod lint;
mod manual;
mod mpi;
mod package;
mod precompiled;
mod releases;
mod semver;
mod setup;
mod shaders;
mod targets;
mod test;
mod workspace;

use std::env;
use std::ffi::OsString;
use std::process::{Command, ExitCode};

use anyhow::{Result, bail};

use setup::Need;
use workspace::Workspace;

const USAGE: &str = "\
usage: cargo xtask COMMAND

  demo [LAYER ...] [-o OUT.png]   composite PNG and JPEG files on the GPU, bottom layer first
  test [--current] [FILTER ...]   run the tests and examples under the validation layer; with
                                  --current, on conda-forge's lavapipe and layer
  test --profile NAMES [--part | FILTER ...]
                                  run the suite, or the part that CI runs, on other devices: `all`,
                                  or a comma list of swiftshader, subgroups-4, subgroups-16, current,
                                  minimum-limits, small-heap, non-coherent and wrong-subgroup-size
  drivers [GPU ...]               compile the built-in kernels with RADV, NVK and V3DV, with no GPU
  targets                         type-check the crates for Windows, macOS, Android and arm64 Linux
  soak [ARG ...]                  run the model-based test for long; see `soak --help`
  lint                            check formatting, clippy, feature sets, docs and shaders
  figures                         draw the table and the chart from benches/results.json
  shaders [--check | --force]     compile shaders/, or check that its output is current
  package [--compare]             package the crates, and run outside projects on them; with
                                  --compare, measure clean builds beside wgpu's
  semver [COMMIT]                 check that the crates keep each release's API, or a commit's
  semver --prepare                only build the tool for that check
  bench [ARG ...]                 run the benchmarks; `bench --help` lists their options";

/// What a program needs to open a device.
const DEVICE: [Need; 2] = [Need::Loader, Need::Driver];

fn main() -> ExitCode {
    let args: Vec<OsString> = env::args_os().skip(1).collect();
    run(&args).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn run(args: &[OsString]) -> Result<ExitCode> {
    let Some((command, args)) = args.split_first() else { bail!("no command\n\n{USAGE}") };
    let owned: Vec<_> = args.iter().map(|arg| arg.to_string_lossy()).collect();
    let words: Vec<&str> = owned.iter().map(AsRef::as_ref).collect();
    match (&*command.to_string_lossy(), &words[..]) {
        ("demo", _) => {
            let mut cargo = Workspace::prepare(&DEVICE)?.cargo("run");
            cargo.args(["--package", "volten", "--example", "compositor"]);
            cargo.args(["--features", "raw-window-handle-0_6"]);
            return launch(cargo, args);
        }
        ("soak", _) => {
            let mut cargo =
                Workspace::prepare(&[Need::Loader, Need::Driver, Need::Shaderc])?.cargo("run");
            cargo.args(["--package", "volten-tests", "--bin", "volten-soak"]);
            return launch(cargo, args);
        }
        ("bench", _) => return bench::run(&Workspace::prepare(&DEVICE)?, args),
        (test::isolate::COMMAND, [_, rest @ ..]) => return test::isolate::run(&args[0], rest),
        ("help" | "--help" | "-h", _) | (_, ["--help" | "-h"]) => println!("{USAGE}"),
        ("test", args) => test::run(args)?,
        ("drivers", names) => drivers::run(names)?,
        ("targets", []) => targets::check()?,
        ("figures", []) => figures::write(&Workspace::prepare(&[])?)?,
        ("lint", []) => lint::run()?,
        ("package", []) => package::check()?,
        ("package", ["--compare"]) => package::compare()?,
        ("semver", ["--prepare"]) => semver::prepare()?,
        ("semver", [] | [_]) => semver::run(words.first().copied())?,
        ("semver", _) => bail!("`semver` takes one commit at most\n\n{USAGE}"),
        ("shaders", []) => shaders::run(shaders::Mode::Write)?,
        ("shaders", ["--force"]) => shaders::run(shaders::Mode::Force)?,
        ("shaders", ["--check"]) => shaders::run(shaders::Mode::Check)?,
        (command @ ("figures" | "lint" | "package" | "shaders" | "targets"), _) => {
            bail!("`{command}` does not take `{}`\n\n{USAGE}", words.join(" "))
        }
        (command, _) => bail!("`{command}` is not a command\n\n{USAGE}"),
    }
    Ok(ExitCode::SUCCESS)
}

/// Runs a `cargo run` optimised and in the user's own folder, and ends as its program does.
fn launch(mut cargo: Command, args: &[OsString]) -> Result<ExitCode> {
    cargo.current_dir(env::current_dir()?).arg("--release");
    let status = cargo.arg("--").args(args).status()?;
    Ok(status.code().and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, Into::into))
}
