//! Compiles a kernel and saves it, then starts a second process that loads it and runs it.
//!
//! The second process compiles nothing, so it could be another program on another machine, built
//! with `default-features = false`.

use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use volten::{Gpu, Kernel, args};

fn main() -> Result<()> {
    match env::args_os().nth(1) {
        None => save_and_send(),
        Some(path) => load_and_run(path.as_ref()),
    }
}

/// Needs a compiler and no GPU.
#[cfg(feature = "wgsl")]
fn save_and_send() -> Result<()> {
    let divide = Kernel::builder()
        .name("divide")
        .input::<u32>("numbers")
        .scalar::<u32>("divisor")
        .output::<u32>("quotients")
        .output::<u32>("remainders")
        .threads("numbers")
        .wgsl(
            "fn main(gid: vec3u) {
                quotients[gid.x] = numbers[gid.x] / divisor;
                remainders[gid.x] = numbers[gid.x] % divisor;
            }",
        )?;
    let folder = tempfile::tempdir()?;
    let (path, bytes) = (folder.path().join("divide.volten"), divide.to_bytes());
    fs::write(&path, &bytes)?;
    println!("saved `{}` in {} bytes", divide.name(), bytes.len());

    let status = std::process::Command::new(env::current_exe()?).arg(&path).status()?;
    ensure!(status.success(), "the second process failed: {status}");
    Ok(())
}

#[cfg(not(feature = "wgsl"))]
fn save_and_send() -> Result<()> {
    anyhow::bail!("this build has no compiler; give it the path of a saved kernel")
}

/// Needs a GPU and no compiler.
fn load_and_run(path: &Path) -> Result<()> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    // SAFETY: the first process wrote the file with `to_bytes`, in a folder of its own. Whoever
    // passes another path trusts that file as they would a program.
    let divide = unsafe { Kernel::from_bytes(&bytes) }?;

    let gpu = Gpu::new()?;
    let numbers = gpu.upload(&[7u32, 20, 33, 100])?;
    let (mut q, mut r) = (gpu.zeros::<u32>(4)?, gpu.zeros::<u32>(4)?);
    gpu.run(
        &divide,
        args! { numbers: &numbers, divisor: 6u32, quotients: &mut q, remainders: &mut r },
    )?;
    let (q, r) = (q.read()?, r.read()?);
    println!("ran `{}` on {}: quotients {q:?}, remainders {r:?}", divide.name(), gpu.device());
    ensure!(q == [1, 3, 5, 16] && r == [1, 2, 3, 4], "that is not the right result");
    Ok(())
}
