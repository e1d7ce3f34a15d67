//! The layers that the demo draws when it is given none: a sunset behind hills.

use image::{Rgba, RgbaImage};

const WIDTH: u32 = 1280;
const HEIGHT: u32 = 720;

type Colour = [f32; 3];

pub(crate) fn layers() -> Vec<RgbaImage> {
    let sky = paint(WIDTH, HEIGHT, |_, y| {
        let dusk = mix([24.0, 24.0, 72.0], [196.0, 84.0, 120.0], y / 300.0);
        (mix(dusk, [255.0, 190.0, 112.0], (y - 220.0) / 240.0), 1.0)
    });
    // This one is smaller than the picture, and its glow fades out before its edges.
    let sun = paint(1160, 660, |x, y| {
        let distance = (x - 840.0).hypot(y - 340.0);
        let disc = (72.0 - distance).clamp(0.0, 1.0);
        let glow = (1.0 - distance / 320.0).max(0.0).powi(2);
        (mix([255.0, 208.0, 144.0], [255.0, 248.0, 224.0], disc), disc.max(glow))
    });
    let mut layers = vec![sky, sun];
    layers.extend([0.0, 0.33, 0.67, 1.0].map(hills));
    layers
}

/// A range of hills with mist at its foot. `nearness` runs from 0 at the horizon to 1.
fn hills(nearness: f32) -> RgbaImage {
    let wave =
        |x: f32, scale: f32| (x * scale / 210.0 + (nearness + 0.3) * scale * 7.0).sin() / scale;
    let height =
        |x: f32| [1.0, 2.3, 5.1, 11.7, 27.0].map(|scale| wave(x, scale)).iter().sum::<f32>();
    let base = 400.0 + 230.0 * nearness;
    let ridge: Vec<f32> = (0..WIDTH).map(|x| base + 38.0 * height(x as f32)).collect();
    let rock = mix([150.0, 78.0, 124.0], [18.0, 14.0, 44.0], nearness);
    paint(WIDTH, HEIGHT, |x, y| {
        let mist = (y - base + 30.0) / 260.0 * (1.0 - nearness);
        let cover = (y - ridge[x as usize]).clamp(0.0, 1.0);
        (mix(rock, [250.0, 160.0, 140.0], mist), cover * (0.88 + 0.5 * nearness).min(1.0))
    })
}

/// An image from the colour and the opacity at each point.
fn paint(width: u32, height: u32, at: impl Fn(f32, f32) -> (Colour, f32)) -> RgbaImage {
    RgbaImage::from_fn(width, height, |x, y| {
        let ([r, g, b], opacity) = at(x as f32, y as f32);
        Rgba([r as u8, g as u8, b as u8, (opacity * 255.0) as u8])
    })
}

fn mix(from: Colour, to: Colour, share: f32) -> Colour {
    let share = share.clamp(0.0, 1.0);
    let channel = |i: usize| from[i] + (to[i] - from[i]) * share;
    [channel(0), channel(1), channel(2)]
}
