//! The `volten` command: compiles shaders ahead of time, inspects kernels and lists devices.

mod compile;
mod devices;
mod inspect;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

/// Compiles and inspects GPU kernels for the volten library.
#[derive(Parser)]
#[command(name = "volten", version)]
enum Command {
    /// Compiles shaders into saved kernels and a Rust module with a typed function for each.
    Compile(compile::Options),
    /// Shows a kernel's arguments, workgroup size and needed features.
    Inspect(inspect::Options),
    /// Lists the Vulkan devices.
    Devices(devices::Options),
}

/// How shader source is preprocessed.
#[derive(clap::Args)]
struct Preprocessor {
    /// A folder in which `#include` looks.
    #[arg(short = 'I', long = "include", value_name = "FOLDER")]
    include_dirs: Vec<std::path::PathBuf>,
    /// A macro to define. With no value, it is 1.
    #[arg(short = 'D', long = "define", value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
}

impl Preprocessor {
    fn defines(&self) -> impl Iterator<Item = (&str, &str)> {
        self.defines.iter().map(|define| define.split_once('=').unwrap_or((define, "1")))
    }
}

fn main() -> ExitCode {
    let text = match Command::parse() {
        Command::Compile(options) => compile::run(&options),
        Command::Inspect(options) => inspect::run(&options),
        Command::Devices(options) => devices::run(&options),
    };
    let print = |text| match writeln!(io::stdout(), "{text}") {
        // A reader such as `head` has had enough.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written?),
    };
    if let Err(error) = text.and_then(print) {
        eprintln!("error: {error:#}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

/// A location in this program's source would mean nothing to its user.
fn unlocated(error: volten::Error) -> volten::Error {
    error.with_location(None)
}
