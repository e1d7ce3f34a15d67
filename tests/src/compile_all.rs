//! `volten-compile-all`: has a driver compile every built-in kernel, under the validation layer.
//!
//! It reads no result, so it also runs on a driver that has a shim in place of its GPU.

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Parser;
use half::f16;
use volten::algo::{self, Factor, Fft, Transposed};
use volten::{Error, Gpu, Kernel};

/// Compiles the built-in kernels on the device that the environment chooses.
#[derive(Parser)]
struct Options {
    /// The folder of the committed kernels
    compiled: PathBuf,
    /// Records few products and transforms, and submits none, for a shim that takes no dispatch
    #[arg(long)]
    no_submit: bool,
}

fn main() -> Result<()> {
    let Options { compiled, no_submit } = Options::parse();
    let gpu = Gpu::builder().validation(true).build()?;
    println!("{}", gpu.device());

    let entries = fs::read_dir(&compiled)?.chain(fs::read_dir(compiled.join("instances"))?);
    let entries = entries.map(|entry| Ok(entry?.path()));
    let mut files = entries.collect::<Result<Vec<_>>>()?;
    files.sort();
    let (mut accepted, mut failed) = (0, Vec::new());
    for (file, name) in
        files.iter().filter_map(|it| Some((it, it.file_name()?.to_str()?.strip_suffix(".kernel")?)))
    {
        // SAFETY: volten's own shader build saved these bytes.
        let kernel = unsafe { Kernel::from_bytes(&fs::read(file)?) }?;
        let complaints = gpu.stats().validation_errors;
        match gpu.compile(&kernel) {
            Ok(()) if gpu.stats().validation_errors == complaints => accepted += 1,
            Ok(()) => failed.push(format!("{name} (the layer objects)")),
            // The driver never sees these.
            Err(error @ (Error::MissingFeature { .. } | Error::Limit { .. })) => {
                println!("  left out: {error}");
            }
            Err(error) => failed.push(format!("{name} ({error})")),
        }
    }
    ensure!(failed.is_empty(), "these kernels failed: {}", failed.join(", "));
    ensure!(accepted > 0, "{} has no kernel for this device", compiled.display());

    // The library sizes the kernels of products and transforms for the device.
    gpu.wait()?;
    let before = gpu.stats().pipelines;
    if no_submit {
        record::<f32>(&gpu, 100, Transposed::Neither)?;
        record::<f16>(&gpu, 100, Transposed::Neither)?;
        transform(&gpu, [60, 1])?;
    } else {
        multiply::<f32>(&gpu)?;
        multiply::<f16>(&gpu)?;
        for size in [[1024, 1], [1009, 1], [1 << 20, 1], [1000, 62]] {
            transform(&gpu, size)?;
        }
    }
    let stats = gpu.stats();
    ensure!(stats.validation_errors == 0, "the layer objects to a product or a transform");
    println!(
        "  compiled {accepted} kernels, and {} for products and transforms",
        stats.pipelines - before
    );
    if no_submit {
        // A drop waits for the device, which Mesa does with an empty submission.
        std::mem::forget(gpu);
    }
    Ok(())
}

/// Submits small and large products, regular and not, in each order.
fn multiply<T: Factor>(gpu: &Gpu) -> Result<()> {
    for side in [1, 8, 100, 2047, 2048] {
        for order in [Transposed::Neither, Transposed::A, Transposed::B, Transposed::Both] {
            record::<T>(gpu, side, order)?;
            gpu.wait()?;
        }
    }
    Ok(())
}

fn record<T: Factor>(gpu: &Gpu, side: usize, order: Transposed) -> Result<()> {
    let matrix = gpu.zeros::<T>(side * side)?.with_shape([side, side])?;
    algo::matmul_transposed(gpu, &matrix, &matrix, order)?;
    Ok(())
}

fn transform(gpu: &Gpu, size: [usize; 2]) -> Result<()> {
    algo::fft(gpu, &gpu.zeros::<[f32; 2]>(size[0] * size[1])?, Fft::forward(size))?;
    Ok(())
}
