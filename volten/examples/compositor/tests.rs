//! The compositor against a CPU reference, and on files good and bad.

use std::fs;
use std::io::Cursor;
use std::path::Path;

use image::{DynamicImage, ImageBuffer, ImageFormat, LumaA, Rgb, RgbImage, Rgba};

use super::*;

/// Source-over as the textbook has it. The nudge settles exact halves upwards, and is far below
/// the distance from any other result to a half.
fn over(top: Rgba<u8>, bottom: Rgba<u8>) -> Rgba<u8> {
    if top[3] == 0 {
        return bottom;
    }
    let round = |value: f64| (value + 1e-9).round() as u8;
    let (t, b) = (f64::from(top[3]) / 255.0, f64::from(bottom[3]) / 255.0);
    let alpha = t + b * (1.0 - t);
    let colour = |i| round((f64::from(top[i]) * t + f64::from(bottom[i]) * b * (1.0 - t)) / alpha);
    Rgba([colour(0), colour(1), colour(2), round(alpha * 255.0)])
}

fn reference(layers: &[RgbaImage]) -> RgbaImage {
    RgbaImage::from_fn(layers[0].width(), layers[0].height(), |x, y| {
        let stack = layers.iter().filter_map(|layer| layer.get_pixel_checked(x, y).copied());
        stack.reduce(|bottom, top| over(top, bottom)).unwrap()
    })
}

fn noise(width: u32, height: u32, seed: u64) -> RgbaImage {
    let mut state = seed;
    RgbaImage::from_fn(width, height, |_, _| {
        state = state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
        Rgba(((state >> 32) as u32).to_le_bytes())
    })
}

/// Compares the GPU with the reference, and gives the number of dispatches.
fn check(layers: &[RgbaImage], max_pixels: u64) -> u64 {
    let gpu = Gpu::builder().validation(true).build().unwrap();
    let picture = composite(&gpu, layers.iter().cloned().map(Ok), max_pixels).unwrap();
    let expected = reference(layers);
    assert_eq!(picture.dimensions(), expected.dimensions());
    for (x, y, pixel) in expected.enumerate_pixels() {
        assert_eq!(picture.get_pixel(x, y), pixel, "at ({x}, {y})");
    }
    assert_eq!(gpu.stats().validation_errors, 0);
    gpu.stats().dispatches
}

fn encode(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

/// Red on the left and blue on the right, with EXIF data that asks for a quarter turn clockwise
/// and holds the marker that ends an image, as a thumbnail would.
fn turned_jpeg() -> Vec<u8> {
    let halves =
        RgbImage::from_fn(64, 32, |x, _| Rgb(if x < 32 { [255, 0, 0] } else { [0, 0, 255] }));
    let jpeg = encode(halves, ImageFormat::Jpeg);
    let exif =
        b"Exif\0\0MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0\xff\xd9";
    [&jpeg[..2], &[0xff, 0xe1, 0, exif.len() as u8 + 2], exif, &jpeg[2..]].concat()
}

fn write(folder: &Path, name: &str, bytes: &[u8]) -> PathBuf {
    fs::write(folder.join(name), bytes).unwrap();
    folder.join(name)
}

#[test]
fn every_pair_of_alphas_is_rounded_correctly() {
    let [mut bottom, mut top] = [1, 2].map(|seed| noise(256, 256, seed));
    bottom.enumerate_pixels_mut().for_each(|(x, _, pixel)| pixel[3] = x as u8);
    top.enumerate_pixels_mut().for_each(|(_, y, pixel)| pixel[3] = y as u8);
    assert_eq!(check(&[bottom, top], u64::MAX), 1);
}

#[test]
fn layers_of_any_size_align_top_left() {
    let sizes = [(67, 41), (1, 1), (200, 7), (5, 90), (100, 100), (66, 40), (67, 41)];
    let layers: Vec<_> = (0..).zip(sizes).map(|(seed, (w, h))| noise(w, h, seed)).collect();
    assert_eq!(check(&layers, u64::MAX), 6, "one dispatch for each layer over the bottom");
    assert!(check(&layers, 67 * 9) > 6, "the picture is held in bands");
    assert_eq!(check(&layers[..1], u64::MAX), 0);
}

#[test]
fn files_are_composited_whatever_their_depth_and_name() {
    let folder = tempfile::tempdir().unwrap();
    let bottom = noise(9, 5, 3);
    let grey = ImageBuffer::from_pixel(4, 8, LumaA([100u16 * 257, 128 * 257]));
    let layers = vec![
        write(folder.path(), "really-a-png.jpg", &encode(bottom.clone(), ImageFormat::Png)),
        write(folder.path(), "grey", &encode(grey, ImageFormat::Png)),
    ];
    let output = folder.path().join("out.png");
    run(&Options { layers, output: output.clone() }).unwrap();
    let grey = RgbaImage::from_pixel(4, 8, Rgba([100, 100, 100, 128]));
    assert_eq!(image::open(output).unwrap().into_rgba8(), reference(&[bottom, grey]));
}

#[test]
fn a_photo_is_turned_upright() {
    let folder = tempfile::tempdir().unwrap();
    let photo = files::load(&write(folder.path(), "photo.jpg", &turned_jpeg())).unwrap();
    assert_eq!(photo.dimensions(), (32, 64));
    let (upper, lower) = (photo.get_pixel(16, 8), photo.get_pixel(16, 56));
    assert!(upper[0] > 240 && upper[2] < 16 && lower[0] < 16 && lower[2] > 240);
}

#[test]
fn a_bad_file_is_named_and_the_output_is_kept() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, png, jpeg) =
        (folder.path(), encode(noise(32, 32, 4), ImageFormat::Png), turned_jpeg());
    let (good, output) = (write(folder, "good.png", &png), write(folder, "out.png", b"precious"));
    for bad in [
        folder.join("missing.png"),
        folder.to_owned(),
        write(folder, "empty.png", b""),
        write(folder, "text.jpg", b"not a picture"),
        write(folder, "short.png", &png[..png.len() / 2]),
        write(folder, "short.jpg", &jpeg[..jpeg.len() - 20]),
        write(folder, "noisy.jpg", &[&jpeg[..jpeg.len() - 20], b"\xff\x11\xff\xd9"].concat()),
    ] {
        let options = Options { layers: vec![good.clone(), bad.clone()], output: output.clone() };
        let message = run(&options).unwrap_err().to_string();
        assert!(message.ends_with(bad.to_str().unwrap()), "{message}");
        assert_eq!(fs::read(&output).unwrap(), b"precious");
    }
}

#[test]
fn a_layer_is_never_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let png = encode(noise(2, 2, 5), ImageFormat::Png);
    let layer = write(folder.path(), "composite.png", &png);
    let output = folder.path().join(".").join("composite.png");
    let error = run(&Options { layers: vec![layer.clone(); 2], output }).unwrap_err();
    assert!(error.to_string().contains("is one of the layers"), "{error}");
    assert_eq!(fs::read(layer).unwrap(), png);
}
