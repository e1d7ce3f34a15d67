//! Composites stills and frame sequences on the GPU: `cargo xtask demo [LAYER ...] [-o OUT.png]`.

mod blend;
mod files;
mod layer;
mod scene;
#[cfg(test)]
mod tests;
mod window;

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use blend::{Compositor, TILE};
use clap::Parser;
use clap::builder::{PathBufValueParser, TypedValueParser};
use indicatif::ProgressBar;
use layer::Layer;
use volten::{Gpu, closure};

/// Composites PNG and JPEG files on the GPU.
#[derive(Parser)]
#[command(bin_name = "cargo xtask demo", after_help = layer::HELP)]
struct Options {
    /// The layers, bottom first. The first sets the size. With none, a landscape is drawn
    #[arg(value_name = "LAYER", value_parser = PathBufValueParser::new().try_map(Layer::parse))]
    layers: Vec<Layer>,
    /// The file to write. With a run of # in its name, a file for each frame
    #[arg(short, long, value_name = "OUT.png", default_value = "composite.png")]
    output: PathBuf,
    /// Play in a window, until it is closed or Escape is pressed, and write nothing
    #[arg(long, conflicts_with = "output")]
    window: bool,
    /// How many frames to write or play [default: those of the longest sequence]
    #[arg(long)]
    frames: Option<NonZero<usize>>,
}

fn main() -> ExitCode {
    // Prints volten's warnings, such as that of a driver which cuts loops short.
    env_logger::init_from_env(env_logger::Env::new().default_filter_or("volten=warn"));
    run(Options::parse()).map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(Options { mut layers, output, window, frames }: Options) -> Result<()> {
    if layers.is_empty() {
        layers = scene::layers().into_iter().map(Layer::drawn).collect();
    }
    let inputs: Vec<_> = layers.iter().flat_map(Layer::files).cloned().collect();
    let longest = layers.iter().map(|layer| layer.files().len()).fold(1, usize::max);
    let frames = frames.map(NonZero::get);
    let outputs = match window {
        true => Vec::new(),
        false => files::outputs(&output, frames, longest, &inputs)?,
    };

    let gpu = Gpu::builder().presentable(window).build()?;
    println!("device: {}", gpu.device());
    println!("[1, 2, 3, 4] * 2 + 10 = {:?}", double_then_add(&gpu)?);
    let before = gpu.stats().dispatches;
    let mut compositor = Compositor::new(&gpu, layers, TILE)?;
    if window {
        return window::play(&gpu, &mut compositor, frames.unwrap_or(usize::MAX));
    }
    write(&mut compositor, &outputs)?;
    let ([width, height], dispatches) = (compositor.size, gpu.stats().dispatches - before);
    let count = outputs.len();
    println!(
        "wrote {} ({width} x {height}, frames: {count}, dispatches: {dispatches})",
        output.display()
    );
    Ok(())
}

/// Two chained kernels. The first one's result never leaves the device.
fn double_then_add(gpu: &Gpu) -> volten::Result<Vec<f32>> {
    let (input, k) = (gpu.upload(&[1.0f32, 2.0, 3.0, 4.0])?, 10.0);
    let doubled = gpu.map(&input, closure!(|x| x * 2.0))?;
    let result = gpu.map(&doubled, closure!(|x| x + k))?;
    drop(doubled);
    result.read()
}

fn write(compositor: &mut Compositor, outputs: &[impl AsRef<Path>]) -> Result<()> {
    let bar = if outputs.len() > 1 {
        ProgressBar::new(outputs.len() as u64)
    } else {
        ProgressBar::hidden()
    };
    for (picture, path) in bar.wrap_iter(compositor.frames(outputs.len())).zip(outputs) {
        files::save(&picture?, path.as_ref())?;
    }
    bar.finish_and_clear();
    Ok(())
}
