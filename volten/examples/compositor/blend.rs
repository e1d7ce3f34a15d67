//! The GPU's part: one dispatch a layer, with the next frame queued while this one is read.

use std::cmp::Reverse;

use anyhow::Result;
use image::{RgbaImage, imageops};
use volten::{Format, Gpu, Image, Kernel, Readback, Vector, args};

use crate::layer::Layer;

/// Every device takes images of this size. Larger pictures are held as several.
pub(crate) const TILE: u32 = 4096;

/// Straight-alpha source-over, in integers so that every device rounds alike: to the nearest.
const OVER: &str = "
    // Outside the layer the read gives 0, which is transparent.
    var top = vec4u(round(textureLoad(layer, vec2i(gid.xy) - corner, 0) * 255.0));
    let bottom = vec4u(round(below * 255.0));
    if keyed != 0u {
        // The greener a pixel the clearer, and what stays loses its green fringe.
        let excess = top.g - min(top.g, max(top.r, top.b));
        top.g -= excess;
        top.a = top.a * (96u - clamp(excess, 32u, 96u)) / 64u;
    }
    top.a = (top.a * opacity + 127u) / 255u;
    if top.a == 0u { return select(below, vec4f(top) / 255.0, is_first != 0u); }

    let top_weight = top.a * 255u;
    let bottom_weight = bottom.a * (255u - top.a);
    let weight = top_weight + bottom_weight;
    let colour = (top.rgb * top_weight + bottom.rgb * bottom_weight + weight / 2u) / weight;
    return vec4f(vec4(colour, (weight + 127u) / 255u)) / 255.0;
";

/// The top left corner of part of a picture, and its size.
type Tile = ([u32; 2], [u32; 2]);

pub(crate) struct Compositor {
    gpu: Gpu,
    over: Kernel,
    /// Bottom first, each with its current frame on the device.
    layers: Vec<(Layer, Vec<(Tile, Image)>)>,
    tile: u32,
    pub size: [u32; 2],
}

impl Compositor {
    pub(crate) fn new(gpu: &Gpu, layers: Vec<Layer>, tile: u32) -> Result<Self> {
        let over = Kernel::builder()
            .each_pixel("below")
            .input_image("layer")
            .scalar::<Vector<i32, 2>>("corner")
            .scalar::<u32>("opacity")
            .scalar::<u32>("keyed")
            .scalar::<u32>("is_first")
            .returns_image(Format::Rgba8)
            .wgsl(OVER)?;
        let mut compositor =
            Self { gpu: gpu.clone(), over, layers: Vec::new(), tile, size: [0; 2] };
        for (index, layer) in layers.into_iter().enumerate() {
            let picture = layer.picture(0)?;
            if index == 0 {
                compositor.size = picture.dimensions().into();
            }
            if !layer.is_muted {
                let images = upload(gpu, &picture, tile)?;
                compositor.layers.push((layer, images));
            }
        }
        compositor.layers.sort_by_key(|(layer, _)| Reverse(layer.depth));
        Ok(compositor)
    }

    /// The first `count` frames. The device works on each while the caller has the one before.
    pub(crate) fn frames(&mut self, count: usize) -> impl Iterator<Item = Result<RgbaImage>> {
        let [width, height] = self.size;
        let mut queued = (0..count).map(|frame| self.queue(frame)).peekable();
        std::iter::from_fn(move || {
            let parts = queued.next()?;
            queued.peek();
            Some(parts.and_then(|parts| assemble(RgbaImage::new(width, height), parts)))
        })
    }

    fn queue(&mut self, frame: usize) -> Result<Vec<(Tile, Readback<u8>)>> {
        for (layer, images) in &mut self.layers {
            if frame > 0 && layer.files().len() > 1 {
                // The last frame's kernels may still read the old images, and run beside this.
                *images = upload(&self.gpu, &*layer.picture(frame)?, self.tile)?;
            }
        }
        tiles(self.size, self.tile)
            .map(|tile| Ok((tile, self.blend(tile)?.read_later()?)))
            .collect()
    }

    fn blend(&self, (origin, size): Tile) -> Result<Image> {
        let mut current = self.gpu.image(Format::Rgba8, size.map(|side| side as usize))?;
        let mut is_first = 1u32;
        for (layer, images) in &self.layers {
            for ((start, extent), image) in images {
                let corner = [0, 1].map(|i| {
                    i64::from(layer.position[i]) + i64::from(start[i]) - i64::from(origin[i])
                });
                if (0..2).any(|i| corner[i] >= size[i].into() || -corner[i] >= extent[i].into()) {
                    continue;
                }
                let args = args! {
                    below: &current,
                    layer: image,
                    corner: Vector(corner.map(|c| c as i32)),
                    opacity: u32::from(255 - layer.fade),
                    keyed: u32::from(layer.is_keyed),
                    is_first: std::mem::take(&mut is_first),
                };
                // This drops the old image while the dispatch that reads it is pending. volten
                // reuses it when that is safe.
                current = self.gpu.call_image(&self.over, args)?;
            }
        }
        Ok(current)
    }
}

fn tiles([width, height]: [u32; 2], side: u32) -> impl Iterator<Item = Tile> {
    let cuts =
        move |len: u32| (0..len).step_by(side as usize).map(move |at| (at, side.min(len - at)));
    cuts(height).flat_map(move |(y, h)| cuts(width).map(move |(x, w)| ([x, y], [w, h])))
}

fn upload(gpu: &Gpu, picture: &RgbaImage, side: u32) -> Result<Vec<(Tile, Image)>> {
    let upload = |tile @ ([x, y], [w, h]): Tile| {
        let part = ((w, h) != picture.dimensions())
            .then(|| imageops::crop_imm(picture, x, y, w, h).to_image());
        let size = [w as usize, h as usize];
        Ok((tile, gpu.upload_image(Format::Rgba8, size, part.as_ref().unwrap_or(picture))?))
    };
    tiles(picture.dimensions().into(), side).map(upload).collect()
}

fn assemble(mut picture: RgbaImage, parts: Vec<(Tile, Readback<u8>)>) -> Result<RgbaImage> {
    let stride = picture.width() as usize * 4;
    for (([x, y], [width, _]), pixels) in parts {
        let rows = picture.chunks_mut(stride).skip(y as usize);
        for (to, from) in rows.zip(pixels.wait()?.chunks(width as usize * 4)) {
            to[x as usize * 4..][..from.len()].copy_from_slice(from);
        }
    }
    Ok(picture)
}
