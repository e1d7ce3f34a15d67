//! Composites image files on the GPU: `cargo xtask demo [LAYER ...] [-o OUT.png]`.

mod files;
mod scene;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use image::{RgbaImage, imageops};
use volten::{Buffer, Gpu, Kernel, args};

/// Composites PNG and JPEG files on the GPU.
#[derive(Parser)]
#[command(bin_name = "cargo xtask demo")]
struct Options {
    /// The layers, aligned top left. The first is the bottom and sets the size. With none, a
    /// landscape is drawn.
    #[arg(value_name = "LAYER")]
    layers: Vec<PathBuf>,
    /// The file to write.
    #[arg(short, long, value_name = "OUT.png", default_value = "composite.png")]
    output: PathBuf,
}

fn main() -> ExitCode {
    run(&Options::parse()).map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(Options { layers, output }: &Options) -> Result<()> {
    files::check_output(output, layers)?;
    let gpu = Gpu::new()?;
    println!("device: {}", gpu.device());
    println!("[1, 2, 3, 4] * 2 + 10 = {:?}", double_then_add(&gpu)?);

    let max_pixels = gpu.device().limits.max_storage_range / 4;
    let before = gpu.stats().dispatches;
    let picture = match layers.as_slice() {
        [] => composite(&gpu, scene::layers().into_iter().map(Ok), max_pixels)?,
        paths => composite(&gpu, paths.iter().map(|path| files::load(path)), max_pixels)?,
    };
    files::save(&picture, output)?;
    let ((width, height), dispatches) = (picture.dimensions(), gpu.stats().dispatches - before);
    println!("wrote {} ({width} x {height}, dispatches: {dispatches})", output.display());
    Ok(())
}

/// Two chained kernels. The first one's result never leaves the device.
fn double_then_add(gpu: &Gpu) -> volten::Result<Vec<f32>> {
    let of_x = || Kernel::builder().each::<f32>("x").returns::<f32>();
    let double = of_x().wgsl("return x * 2.0;")?;
    let add = of_x().scalar::<f32>("k").wgsl("return x + k;")?;

    let input = gpu.upload(&[1.0f32, 2.0, 3.0, 4.0])?;
    let doubled = gpu.call::<f32>(&double, args! { x: &input })?;
    let result = gpu.call::<f32>(&add, args! { x: &doubled, k: 10.0f32 })?;
    drop(doubled);
    result.read()
}

/// Straight-alpha source-over, in integers so that every device rounds alike: to the nearest.
const OVER: &str = "
    // Below the layer's last row the read is out of range. That gives 0, which is transparent.
    let pixel = select(0u, layer[gid.y * layer_width + gid.x], gid.x < layer_width);
    let shifts = vec4(0u, 8u, 16u, 24u);
    let top = (vec4(pixel) >> shifts) & vec4(255u);
    let bottom = (vec4(below) >> shifts) & vec4(255u);
    if top.a == 0u { return below; }

    let top_weight = top.a * 255u;
    let bottom_weight = bottom.a * (255u - top.a);
    let weight = top_weight + bottom_weight;
    let colour = (top.rgb * top_weight + bottom.rgb * bottom_weight + weight / 2u) / weight;
    return colour.r | (colour.g << 8u) | (colour.b << 16u) | (((weight + 127u) / 255u) << 24u);
";

/// Lays each layer over those before it, with one dispatch a layer.
///
/// A device binds only so much at once, so a picture of more than `max_pixels` is held as several
/// bands of rows, and takes a dispatch for each.
fn composite(
    gpu: &Gpu,
    mut layers: impl Iterator<Item = Result<RgbaImage>>,
    max_pixels: u64,
) -> Result<RgbaImage> {
    let over = Kernel::builder()
        .each::<u32>("below")
        .input::<u32>("layer")
        .scalar::<u32>("layer_width")
        .returns::<u32>()
        .wgsl(OVER)?;

    let mut picture = layers.next().context("there are no layers")??;
    let (width, height) = picture.dimensions();
    let rows = (max_pixels / u64::from(width)).clamp(1, height.into()) as usize;
    let mut bands = upload_bands(gpu, &picture, rows)?;

    for layer in layers {
        let mut layer = layer?;
        if layer.width() > width || layer.height() > height {
            layer = imageops::crop_imm(&layer, 0, 0, width, height).to_image();
        }
        for (band, part) in bands.iter_mut().zip(upload_bands(gpu, &layer, rows)?) {
            let args = args! { below: &*band, layer: &part, layer_width: layer.width() };
            // This drops the old band, and then `part`, while the dispatch that reads them is
            // pending. volten frees them when the device has finished with them.
            *band = gpu.call::<u32>(&over, args)?;
        }
    }

    for (band, bytes) in bands.iter().zip(picture.chunks_mut(rows * width as usize * 4)) {
        bytes.copy_from_slice(bytemuck::cast_slice(&band.read()?));
    }
    Ok(picture)
}

/// An image as 2D buffers of `rows` rows each, with a `u32` for each pixel.
fn upload_bands(gpu: &Gpu, image: &RgbaImage, rows: usize) -> volten::Result<Vec<Buffer<u32>>> {
    let width = image.width() as usize;
    let upload = |bytes: &[u8]| {
        let pixels: Vec<u32> = bytemuck::pod_collect_to_vec(bytes);
        gpu.upload(&pixels)?.with_shape([width, pixels.len() / width])
    };
    image.chunks(rows * width * 4).map(upload).collect()
}
