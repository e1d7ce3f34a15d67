//! From the files and folders of a build to the kernels that it makes.
//!
//! Kernels come in the order of their names, whatever the order of the sources or of the disk.
//! Their names are ASCII, and differ even as Rust types and on a disk that ignores case.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use volten_compiler::ReadShader;

use super::rust::{camel_case, snake_case};
use super::{Build, invalid, io_error, variant};
use crate::cache::with_cache;
use crate::error::{Error, Result};
use crate::kernel::{Kernel, Shader};

/// One kernel to make.
#[derive(Debug)]
pub(super) struct Job {
    pub name: String,
    pub path: PathBuf,
    pub shader: Shader,
    is_variant: bool,
}

impl Job {
    pub(super) fn read(&self) -> Result<ReadShader<'_>> {
        self.shader.0.read("kernel").map_err(Error::from_compiler)
    }

    pub(super) fn compile(&self, read: &ReadShader<'_>) -> Result<Kernel> {
        let program = with_cache(|cache| read.compile(cache));
        program.map(Kernel::new).map_err(|error| self.blame(Error::from_compiler(error)))
    }

    /// Adds to a compile error the variant of its file in which it occurred.
    fn blame(&self, mut error: Error) -> Error {
        if let (Error::Compile { message, .. }, true) = (&mut error, self.is_variant) {
            *message = format!("{message} (in `{}`)", self.name);
        }
        error
    }
}

pub(super) fn jobs(build: &Build) -> Result<Vec<Job>> {
    if build.sources.is_empty() {
        return Err(invalid("the build has no shaders; add a file or folder with `Build::source`"));
    }
    for folder in &build.include_dirs {
        fs::read_dir(folder).map_err(io_error(folder))?;
    }
    let mut jobs = BTreeMap::new();
    for source in &build.sources {
        let mut found = Vec::new();
        if fs::metadata(source).map_err(io_error(source))?.is_dir() {
            for path in files_under(source, &mut Vec::new())? {
                let relative = path.strip_prefix(source).unwrap_or(&path);
                found.extend(jobs_of(build, &path, relative, true)?);
            }
        } else {
            found = jobs_of(build, source, source.file_name().unwrap_or_default().as_ref(), false)?;
        }
        if found.is_empty() {
            return Err(invalid(format!(
                "{} has no shader: no `.comp` file, no `.glsl` file with a `#version`, and no \
                 `.wgsl` file with a `@compute` function",
                source.display()
            )));
        }
        for job in found {
            let (name, path) = (job.name.clone(), job.path.clone());
            if let Some(other) = jobs.insert(camel_case(&name).to_lowercase(), job) {
                return Err(invalid(format!(
                    "the names of `{}`, from {}, and `{name}`, from {}, collide; rename one",
                    other.name,
                    other.path.display(),
                    path.display(),
                )));
            }
        }
    }
    let mut jobs: Vec<_> = jobs.into_values().collect();
    jobs.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(jobs)
}

/// The kernels of one file, named after its `relative` path. One that is only `in_folder` has none
/// unless it looks like a whole shader.
fn jobs_of(build: &Build, path: &Path, relative: &Path, in_folder: bool) -> Result<Vec<Job>> {
    let shader = build.include_dirs.iter().fold(Shader::from_file(path), Shader::include_dir);
    let shader =
        build.defines.iter().cloned().fold(shader, |s, (name, value)| s.define(name, value));
    let files = shader.0.read("kernel").map_err(Error::from_compiler)?.files();
    let own = files.first().map_or("", |file| file.contents.as_str());
    let variants = variant::parse(path, own, &shader, build)?;
    let is_whole = match extension(path).as_str() {
        "glsl" => mentions(own, "#version"),
        "wgsl" => files.iter().any(|file| mentions(&file.contents, "@compute")),
        _ => true,
    };
    if in_folder && !is_whole && variants.is_empty() {
        return Ok(Vec::new());
    }

    let stem = relative.with_extension("").to_string_lossy().into_owned();
    let stem = snake_case(stem.strip_suffix(".comp").unwrap_or(&stem));
    if stem.is_empty() || !stem.is_ascii() {
        let path = path.display();
        return Err(invalid(format!("{path} needs a name of ASCII letters and digits; rename it")));
    }
    let job = |name: String, shader: Shader, is_variant| Job {
        shader: shader.name(&name),
        name,
        path: path.to_owned(),
        is_variant,
    };
    if variants.is_empty() {
        return Ok(vec![job(stem, shader, false)]);
    }
    let named =
        |(name, shader): (&str, _)| job(snake_case(&format!("{stem}_{name}")), shader, true);
    Ok(variants.into_iter().map(named).collect())
}

/// Whether `word` is in the source, spaces and line comments aside.
fn mentions(source: &str, word: &str) -> bool {
    let code = source.lines().filter_map(|line| line.split("//").next());
    code.map(|line| line.split_whitespace().collect::<String>()).any(|line| line.contains(word))
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// The shader source in a folder. `open` holds the folders around it, so that a link back is skipped.
fn files_under(folder: &Path, open: &mut Vec<PathBuf>) -> Result<Vec<PathBuf>> {
    let identity = folder.canonicalize().map_err(io_error(folder))?;
    if open.contains(&identity) {
        return Ok(Vec::new());
    }
    open.push(identity);
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).map_err(io_error(folder))? {
        let entry = entry.map_err(io_error(folder))?;
        let path = entry.path();
        if entry.file_name().to_string_lossy().starts_with(['.', '_']) {
            continue;
        } else if path.is_dir() {
            files.extend(files_under(&path, open)?);
        } else if ["comp", "glsl", "wgsl"].contains(&extension(&path).as_str()) {
            files.push(path);
        }
    }
    open.pop();
    files.sort();
    Ok(files)
}
