//! Shader files → saved kernels and a Rust module.
//!
//! Everything is compiled and generated in memory first, so a build that fails changes no file.

mod describe;
mod find;
mod output;
mod rust;
mod validate;
mod variant;

use std::path::{Path, PathBuf};
use std::{env, io, process};

use self::find::Job;
use self::output::{Change, Output, Saved};
use crate::cache::DiskCache;
use crate::error::{Error, Result};
use crate::kernel::{Kernel, ShaderDefine};
use crate::report::Caller;

pub use describe::describe;
pub use validate::SpirvVal;

/// Compiles shader files into saved kernels, and writes a Rust module with a typed function for
/// each.
///
/// In `build.rs`, for [`include_kernels!`](crate::include_kernels) to pick up:
///
/// ```no_run
/// volten::build::Build::new().source("shaders").build_script();
/// ```
///
/// Or into a folder to commit:
///
/// ```
/// # #[cfg(feature = "wgsl")] {
/// # let root = tempfile::tempdir()?;
/// # let (shader, compiled) = (root.path().join("clear.wgsl"), root.path().join("compiled"));
/// std::fs::write(&shader, "
///     // volten: variant f32 T=f32
///     // volten: variant u32 T=u32
///     @group(0) @binding(0) var<storage, read_write> data: array<T>;
///     @compute @workgroup_size(64)
///     fn main(@builtin(global_invocation_id) gid: vec3u) { data[gid.x] = T(0); }
/// ")?;
/// let build = volten::build::Build::new().source(shader).out_dir(compiled);
/// assert_eq!(build.compile()?.compiled, ["clear_f32", "clear_u32"]);
/// build.check()?;
/// # }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// A shader with lines `// volten: variant NAME SETTING...` makes a kernel for each. A setting is
/// `MACRO`, `MACRO=VALUE`, `const:NAME=VALUE`, `entry:FUNCTION` or `unsafe:unchecked`.
#[derive(Clone, Debug, Default)]
#[must_use = "a `Build` does nothing until it is run"]
pub struct Build {
    sources: Vec<PathBuf>,
    include_dirs: Vec<PathBuf>,
    defines: Vec<(String, ShaderDefine)>,
    out_dir: Option<PathBuf>,
    without_rust: bool,
    spirv_val: SpirvVal,
    force: bool,
    allow_unchecked: bool,
}

/// What [`Build::compile`] did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The kernels that were compiled.
    pub compiled: Vec<String>,
    /// The kernels that were up to date.
    pub unchanged: Vec<String>,
    /// The files of earlier builds that no shader makes any more.
    pub removed: Vec<PathBuf>,
    /// The shaders and all that they include.
    pub inputs: Vec<PathBuf>,
}

impl Build {
    /// A build with no sources yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a shader, or a folder of them with its subfolders.
    ///
    /// In a folder, a shader is a `.comp` file, a `.glsl` file with a `#version`, a `.wgsl` file
    /// with a `@compute` function, or a file that declares variants. Other files are left for
    /// `#include`, and so is anything whose name starts with `_` or `.`.
    pub fn source(mut self, path: impl AsRef<Path>) -> Self {
        self.sources.push(path.as_ref().to_owned());
        self
    }

    /// Adds a folder in which `#include` looks, after the including file's own.
    pub fn include_dir(mut self, folder: impl AsRef<Path>) -> Self {
        self.include_dirs.push(folder.as_ref().to_owned());
        self
    }

    /// Defines a macro in every shader. A variant's own value takes precedence.
    pub fn define(mut self, name: impl Into<String>, value: impl Into<ShaderDefine>) -> Self {
        self.defines.push((name.into(), value.into()));
        self
    }

    /// Sets the folder to write to. The default is `volten` in a build script's `OUT_DIR`.
    ///
    /// One folder serves one `Build`: kernels that an earlier one put there are removed.
    pub fn out_dir(mut self, folder: impl AsRef<Path>) -> Self {
        self.out_dir = Some(folder.as_ref().to_owned());
        self
    }

    /// Sets whether to write the Rust module, `kernels.rs`. The default is true.
    pub fn rust(mut self, write: bool) -> Self {
        self.without_rust = !write;
        self
    }

    /// Sets when `spirv-val` checks the output.
    pub fn spirv_val(mut self, when: SpirvVal) -> Self {
        self.spirv_val = when;
        self
    }

    /// Makes [`compile`](Self::compile) also recompile what has not changed, and overwrite files
    /// that it has no record of writing.
    pub fn force(mut self, force: bool) -> Self {
        self.force = force;
        self
    }

    /// Accepts variants with the setting `unsafe:unchecked`, which are otherwise an error.
    ///
    /// # Safety
    /// Each such variant is compiled with [`Shader::unchecked`](crate::Shader::unchecked). On any
    /// arguments, it must stay inside its arrays and buffers, and must read no shared or local
    /// memory that it has not written.
    pub unsafe fn allow_unchecked(mut self) -> Self {
        self.allow_unchecked = true;
        self
    }

    /// Compiles from a build script, and tells cargo which files to watch.
    ///
    /// On an error it prints the message and ends the process, which fails the build. It turns the
    /// [`DiskCache`] off, since a build script should write nowhere but in its output folder.
    pub fn build_script(&self) {
        DiskCache::off().install();
        let report = self.compile().unwrap_or_else(|error| {
            eprintln!("error: {error}");
            process::exit(1)
        });
        for path in self.sources.iter().chain(&self.include_dirs).chain(&report.inputs) {
            println!("cargo::rerun-if-changed={}", path.display());
        }
    }

    /// Brings the output folder up to date. A kernel is compiled only if the contents of its source
    /// or includes, its options, or the release of volten have changed.
    ///
    /// # Errors
    /// - [`Error::Compile`], [`Error::InvalidKernel`], [`Error::UnsafeKernel`] or [`Error::Limit`] if
    ///   [`Shader::compile`](crate::Shader::compile) refuses a shader.
    /// - [`Error::Build`] if there is no shader, two names collide, spirv-val rejects a kernel, or a
    ///   file that volten did not write would be overwritten.
    /// - [`Error::Io`] if a file cannot be read or written.
    pub fn compile(&self) -> Result<Report> {
        let (jobs, output) = self.open()?;
        let (mut report, mut saved, mut kernels) = (Report::default(), Vec::new(), Vec::new());
        for job in &jobs {
            let shader = job.read()?;
            let input = input_digest(shader.digest());
            let current = if self.force { None } else { load(&output, job, &input)? };
            let is_new = current.is_none();
            let kernel = current.map_or_else(|| job.compile(&shader), Ok)?;
            self.spirv_val.check(kernel.program(), is_new)?;

            if is_new { &mut report.compiled } else { &mut report.unchanged }
                .push(job.name.clone());
            report.inputs.extend(shader.files().into_iter().map(|file| file.path));
            saved.push(Saved { name: job.name.clone(), input, bytes: kernel.to_bytes() });
            kernels.push(kernel);
        }
        report.inputs.sort();
        report.inputs.dedup();

        let changes = self.changes(&output, &saved, &kernels)?;
        if let Some(change) = changes.iter().find(|change| change.is_foreign && !self.force) {
            return Err(invalid(format!(
                "{} is in the way, and volten has no record of writing it; move it, or force the \
                 build to replace it",
                change.path.display()
            )));
        }
        output.apply(&changes)?;
        report.removed.extend(changes.into_iter().filter(|c| c.contents.is_none()).map(|c| c.path));
        Ok(report)
    }

    /// Checks that [`compile`](Self::compile) would have nothing to do. It writes nothing, and
    /// needs no shader compiler.
    ///
    /// # Errors
    /// - [`Error::Build`] if the output is out of date, with a list of what is. Also if there is no
    ///   shader, two names collide or spirv-val rejects a kernel.
    /// - [`Error::Io`] if a file cannot be read.
    /// - The error of [`Shader::compile`](crate::Shader::compile) for a source that is too large or of
    ///   no known language.
    pub fn check(&self) -> Result<()> {
        let (jobs, output) = self.open()?;
        let (mut stale, mut saved, mut kernels) = (Vec::new(), Vec::new(), Vec::new());
        for job in &jobs {
            let input = input_digest(job.read()?.digest());
            let Some(kernel) = load(&output, job, &input)? else {
                stale.push(format!("`{}`, from {}", job.name, job.path.display()));
                continue;
            };
            self.spirv_val.check(kernel.program(), false)?;
            saved.push(Saved { name: job.name.clone(), input, bytes: kernel.to_bytes() });
            kernels.push(kernel);
        }
        if stale.is_empty() {
            let changes = self.changes(&output, &saved, &kernels)?;
            stale.extend(changes.iter().map(|change| change.path.display().to_string()));
        }
        if stale.is_empty() {
            return Ok(());
        }
        let stale = stale.join("\n  ");
        Err(invalid(format!("compiled shaders are out of date; compile them again:\n  {stale}")))
    }

    fn open(&self) -> Result<(Vec<Job>, Output)> {
        let default = || env::var_os("OUT_DIR").map(|out| Path::new(&out).join("volten"));
        let folder = self.out_dir.clone().or_else(default).ok_or_else(|| {
            invalid("outside a build script, name the output folder with `Build::out_dir`")
        })?;
        Ok((find::jobs(self)?, Output::open(&folder)?))
    }

    fn changes(&self, output: &Output, saved: &[Saved], kernels: &[Kernel]) -> Result<Vec<Change>> {
        output.changes(saved, (!self.without_rust).then(|| rust::module(kernels)).transpose()?)
    }
}

/// A new release or revision of the compiler may harden or lay out a kernel differently, so it counts as a change.
fn input_digest(shader: [u8; 32]) -> [u8; 32] {
    let revision = volten_compiler::REVISION.to_le_bytes();
    volten_compiler::digest([env!("CARGO_PKG_VERSION").as_bytes(), &revision, &shader])
}

/// What an earlier build made of `job`, if that is still good.
fn load(output: &Output, job: &Job, input: &[u8; 32]) -> Result<Option<Kernel>> {
    let bytes = output.current(&job.name, input)?;
    // SAFETY: the kernel is only read and saved again. No device sees it.
    Ok(bytes.and_then(|bytes| unsafe { Kernel::from_bytes(&bytes) }.ok()))
}

fn invalid(reason: impl Into<String>) -> Error {
    Error::Build { reason: reason.into(), at: Caller::default() }
}

fn io_error(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |error| Error::Io { path: path.to_owned(), error, at: Caller::default() }
}
