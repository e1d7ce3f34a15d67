//! What the programs share: a `Gpu` under validation, child processes and this folder's files.

pub mod sys;

use std::ffi::OsStr;
use std::ops::Deref;
use std::path::PathBuf;
use std::process::{self, Command};
use std::{env, thread};

use volten::{Gpu, GpuBuilder, Kernel};

/// What a test returns.
pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// A `Gpu` under validation. Dropping it panics if the layer has said anything.
pub struct Validated(Gpu);

/// Opens the device that the environment chooses.
pub fn gpu() -> volten::Result<Validated> {
    gpu_with(Gpu::builder())
}

pub fn gpu_with(builder: GpuBuilder) -> volten::Result<Validated> {
    builder.validation(true).build().map(Validated)
}

impl Deref for Validated {
    type Target = Gpu;

    fn deref(&self) -> &Gpu {
        &self.0
    }
}

impl Drop for Validated {
    fn drop(&mut self) {
        if !thread::panicking() {
            self.0.wait().expect("the last work finishes");
            assert_eq!(self.0.stats().validation_errors, 0, "the validation layer complained");
        }
    }
}

/// A value kernel that adds `k` to each `x`.
pub fn add() -> volten::Result<Kernel> {
    let builder = Kernel::builder().name("add").each::<u32>("x").scalar::<u32>("k");
    builder.returns::<u32>().wgsl("return x + k;")
}

/// A file or a folder of this package.
pub fn path(name: &str) -> PathBuf {
    let folder = env::var_os("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into());
    PathBuf::from(folder).join(name)
}

/// The words of a module in `spirv/`.
pub fn spirv(name: &str) -> Outcome<Vec<u32>> {
    let bytes = std::fs::read(path("spirv").join(name))?;
    Ok(bytes.chunks(4).map(bytemuck::pod_read_unaligned).map(u32::from_le).collect())
}

/// Runs `body` in a child process that has these variables.
///
/// The child runs the test from its start, and passes over the calls that have another `label`.
pub fn in_child(
    label: &str,
    variables: &[(&str, &dyn AsRef<OsStr>)],
    body: impl FnOnce() -> Outcome,
) -> Outcome {
    const DONE: &str = "the child reached its end";
    match env::var("FROZEN_CHILD") {
        Ok(wanted) if wanted == label => {
            body()?;
            println!("{DONE}");
            process::exit(0)
        }
        Ok(_) => Ok(()),
        Err(_) => {
            let mut child = Command::new(env::current_exe()?);
            child.arg(thread::current().name().ok_or("the test has no name")?);
            child.args(["--exact", "--nocapture"]).env("FROZEN_CHILD", label);
            let output = child.envs(variables.iter().copied()).output()?;
            let [out, err] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
            assert!(output.status.success() && out.contains(DONE), "{label}:\n{out}\n{err}");
            Ok(())
        }
    }
}
