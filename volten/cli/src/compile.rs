//! `volten compile`.

use std::path::PathBuf;

use anyhow::Result;
use volten::build::{Build, SpirvVal};

use crate::Preprocessor;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Shaders (.comp, .glsl, .wgsl), or folders of them.
    #[arg(required = true, value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    /// The folder to write to. Kernels of earlier builds that no source makes are removed from it.
    #[arg(short, long, value_name = "FOLDER")]
    out: PathBuf,
    #[command(flatten)]
    preprocessor: Preprocessor,
    /// Write nothing, and fail if the output is out of date.
    #[arg(long, conflicts_with = "force")]
    check: bool,
    /// Compile what has not changed too, and replace files that are in the way.
    #[arg(long)]
    force: bool,
    /// Write the saved kernels alone, without kernels.rs.
    #[arg(long)]
    no_rust: bool,
    /// Check every kernel with spirv-val, and fail if it is not installed.
    #[arg(long, conflicts_with = "no_spirv_val")]
    require_spirv_val: bool,
    /// Do not run spirv-val, even if it is installed.
    #[arg(long)]
    no_spirv_val: bool,
    /// Accept variants marked `unsafe:unchecked`. You vouch that they stay inside their memory.
    #[arg(long)]
    allow_unchecked: bool,
}

pub(crate) fn run(options: &Options) -> Result<String> {
    let spirv_val = match (options.require_spirv_val, options.no_spirv_val) {
        (true, _) => SpirvVal::Required,
        (_, true) => SpirvVal::Off,
        _ => SpirvVal::IfInstalled,
    };
    let build = Build::new().out_dir(&options.out).rust(!options.no_rust);
    let build = options.sources.iter().fold(build, Build::source);
    let build = options.preprocessor.include_dirs.iter().fold(build, Build::include_dir);
    let build =
        options.preprocessor.defines().fold(build, |b, (name, value)| b.define(name, value));
    let build = build.spirv_val(spirv_val).force(options.force);
    // SAFETY: the user has vouched for the shaders.
    let build = if options.allow_unchecked { unsafe { build.allow_unchecked() } } else { build };

    let out = options.out.display();
    if options.check {
        build.check()?;
        return Ok(format!("{out} is up to date"));
    }
    let report = build.compile()?;
    let compiled = report.compiled.iter().map(|name| format!("compiled {name}\n"));
    let removed = report.removed.iter().map(|path| format!("removed {}\n", path.display()));
    let lines: String = compiled.chain(removed).collect();
    let (new, old) = (report.compiled.len(), report.unchanged.len());
    Ok(format!("{lines}{out}: {new} compiled, {old} unchanged"))
}
