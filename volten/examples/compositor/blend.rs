//! The GPU's part: one dispatch a layer, with the next frame queued while this one is read.

use std::cmp::Reverse;

use anyhow::Result;
use image::{RgbaImage, imageops};
use volten::rust::{Texture, Thread, Threads};
use volten::{Format, Gpu, Image, Readback};

use crate::layer::Layer;

/// Every device takes images of this size. Larger pictures are held as several.
pub(crate) const TILE: u32 = 4096;

/// Straight-alpha source-over, in integers so that every device rounds alike: to the nearest.
#[volten::kernel(format = Rgba8)]
fn over(
    thread: Thread,
    #[each_pixel] below: [f32; 4],
    layer: &Texture,
    corner: [i32; 2],
    opacity: u32,
    is_keyed: bool,
    is_first: bool,
) -> [f32; 4] {
    let bytes = |pixel: [f32; 4]| pixel.map(|it| (it * 255.0).round() as u32);
    // Outside the layer the load returns 0, which is transparent.
    let at = [0, 1].map(|axis| (thread.id()[axis] as i32 - corner[axis]) as usize);
    let ([red, mut green, blue, mut alpha], bottom) = (bytes(layer.load(at)), bytes(below));
    if is_keyed {
        // The greener a pixel the clearer, and what stays loses its green fringe.
        let excess = green.saturating_sub(red.max(blue));
        green -= excess;
        alpha = alpha * (96 - excess.clamp(32, 96)) / 64;
    }
    let top = [red, green, blue, (alpha * opacity + 127) / 255];
    if top[3] == 0 {
        return if is_first { top.map(|it| it as f32 / 255.0) } else { below };
    }
    let (top_weight, bottom_weight) = (top[3] * 255, bottom[3] * (255 - top[3]));
    let weight = top_weight + bottom_weight;
    let colour =
        |at: usize| (top[at] * top_weight + bottom[at] * bottom_weight + weight / 2) / weight;
    [colour(0), colour(1), colour(2), (weight + 127) / 255].map(|it| it as f32 / 255.0)
}

/// Writes every `shrink`-th pixel of a tile over black, since a window has no alpha.
#[volten::kernel]
fn paste(
    thread: Thread,
    #[each_pixel] pixel: [f32; 4],
    origin: [u32; 2],
    shrink: u32,
    #[format(Rgba8)] whole: &mut Texture,
) {
    let [x, y] = [0, 1].map(|axis| origin[axis] + thread.id()[axis] as u32);
    if x.is_multiple_of(shrink) && y.is_multiple_of(shrink) {
        whole.store([x, y].map(|it| (it / shrink) as usize), pixel.map(|it| it * pixel[3]));
    }
}

/// The top left corner of part of a picture, and its size.
type Tile = ([u32; 2], [u32; 2]);

pub(crate) struct Compositor {
    gpu: Gpu,
    /// Bottom first, each with its current frame on the device.
    layers: Vec<(Layer, Vec<(Tile, Image)>)>,
    tile: u32,
    pub size: [u32; 2],
}

impl Compositor {
    pub(crate) fn new(gpu: &Gpu, layers: Vec<Layer>, tile: u32) -> Result<Self> {
        let mut compositor = Self { gpu: gpu.clone(), layers: Vec::new(), tile, size: [0; 2] };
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

    /// A frame as one image on the device, shrunk if it is larger than a tile.
    pub(crate) fn preview(&mut self, frame: usize) -> Result<Image> {
        self.load(frame)?;
        let shrink = self.size[0].max(self.size[1]).div_ceil(self.tile);
        let mut whole =
            self.gpu.image(Format::Rgba8, self.size.map(|side| side.div_ceil(shrink) as usize))?;
        for tile in tiles(self.size, self.tile) {
            paste::run(
                &self.gpu,
                Threads::inferred(),
                &self.blend(tile)?,
                tile.0,
                shrink,
                &mut whole,
            )?;
        }
        Ok(whole)
    }

    fn queue(&mut self, frame: usize) -> Result<Vec<(Tile, Readback<u8>)>> {
        self.load(frame)?;
        tiles(self.size, self.tile)
            .map(|tile| Ok((tile, self.blend(tile)?.read_later()?)))
            .collect()
    }

    fn load(&mut self, frame: usize) -> Result<()> {
        for (layer, images) in &mut self.layers {
            if frame > 0 && layer.files().len() > 1 {
                // The last frame's kernels may still read the old images, and run beside this.
                *images = upload(&self.gpu, &*layer.picture(frame)?, self.tile)?;
            }
        }
        Ok(())
    }

    fn blend(&self, (origin, size): Tile) -> Result<Image> {
        let mut current = self.gpu.image(Format::Rgba8, size.map(|side| side as usize))?;
        let mut is_first = true;
        for (layer, images) in &self.layers {
            for ((start, extent), image) in images {
                let corner = [0, 1].map(|i| {
                    i64::from(layer.position[i]) + i64::from(start[i]) - i64::from(origin[i])
                });
                if (0..2).any(|i| corner[i] >= size[i].into() || -corner[i] >= extent[i].into()) {
                    continue;
                }
                let (corner, opacity) = (corner.map(|it| it as i32), u32::from(255 - layer.fade));
                let (threads, is_first) = (Threads::inferred(), std::mem::take(&mut is_first));
                // This drops the old image while the dispatch that reads it is pending. volten
                // reuses it when that is safe.
                current = over::call(
                    &self.gpu,
                    threads,
                    &current,
                    image,
                    corner,
                    opacity,
                    layer.is_keyed,
                    is_first,
                )?;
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
