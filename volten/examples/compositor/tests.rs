//! The compositor against a CPU reference, and on files good and bad.

use std::fs;
use std::io::Cursor;

use image::{DynamicImage, ImageBuffer, ImageFormat, LumaA, Rgb, RgbImage, Rgba, RgbaImage};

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

/// Compares the GPU with the reference, and returns the number of dispatches.
fn check(layers: &[RgbaImage], tile: u32) -> u64 {
    let gpu = Gpu::builder().validation(true).build().unwrap();
    let drawn = layers.iter().cloned().map(Layer::drawn).collect();
    let picture = Compositor::new(&gpu, drawn, tile).unwrap().frames(1).next().unwrap().unwrap();
    let expected = reference(layers);
    assert_eq!(picture.dimensions(), expected.dimensions());
    for (x, y, pixel) in expected.enumerate_pixels() {
        assert_eq!(picture.get_pixel(x, y), pixel, "at ({x}, {y})");
    }
    assert_eq!(gpu.stats().validation_errors, 0);
    gpu.stats().dispatches
}

#[test]
fn a_preview_has_every_tile_over_black() {
    let (gpu, layer) = (Gpu::builder().validation(true).build().unwrap(), noise(21, 10, 7));
    let mut compositor = Compositor::new(&gpu, vec![Layer::drawn(layer.clone())], 8).unwrap();
    let preview = compositor.preview(0).unwrap();
    assert_eq!(preview.size(), [7, 4]);
    for (at, found) in (0..).zip(preview.read::<[u8; 4]>().unwrap()) {
        let Rgba(pixel) = layer[(at % 7 * 3, at / 7 * 3)];
        let expected = pixel.map(|it| f32::from(it) * f32::from(pixel[3]) / 255.0);
        assert!((0..3).all(|it| (f32::from(found[it]) - expected[it]).abs() <= 1.0), "{found:?}");
    }
    assert_eq!(gpu.stats().validation_errors, 0);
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

fn demo(args: &[impl AsRef<Path>], output: &Path) -> Result<()> {
    let args = args.iter().map(AsRef::as_ref).chain([Path::new("-o"), output]);
    run(Options::try_parse_from([Path::new("demo")].into_iter().chain(args))?)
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
    assert_eq!(check(&[bottom, top], TILE), 2);
}

#[test]
fn layers_of_any_size_align_top_left() {
    let sizes = [(67, 41), (1, 1), (200, 7), (5, 90), (100, 100), (66, 40), (67, 41)];
    let layers: Vec<_> = (0..).zip(sizes).map(|(seed, (w, h))| noise(w, h, seed)).collect();
    assert_eq!(check(&layers, TILE), 7, "one dispatch a layer");
    assert!(check(&layers, 30) > 7, "the picture is held in tiles");
    assert_eq!(check(&layers[..1], TILE), 1);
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
    demo(&layers, &output).unwrap();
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
        let message = demo(&[&good, &bad], &output).unwrap_err().to_string();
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
    let error = demo(&[&layer; 2], &output).unwrap_err();
    assert!(error.to_string().contains("is one of the layers"), "{error}");
    assert_eq!(fs::read(layer).unwrap(), png);
}

fn row(pixels: &[[u8; 4]]) -> Vec<u8> {
    encode(RgbaImage::from_raw(pixels.len() as u32, 1, pixels.concat()).unwrap(), ImageFormat::Png)
}

#[test]
fn settings_place_order_fade_key_and_mute_layers() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, [red, green, blue]) =
        (folder.path(), [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255]]);
    write(folder, "a,key", &row(&[blue, blue, blue, blue, [0; 4]]));
    write(folder, "b.png", &row(&[red, green, [100, 164, 100, 255]]));
    write(folder, "c.png", &row(&[[255; 4]; 5]));
    let layers = [
        "a,key",
        "b.png,x=1,key",
        "b.png,x=-1,opacity=0.2,depth=-1",
        "c.png,depth=1",
        "c.png,mute",
        "c.png,y=1",
        "c.png,x=-2147483648",
    ];
    let output = folder.join("out.png");
    demo(&layers.map(|layer| folder.join(layer)), &output).unwrap();
    let expected = [[0, 51, 204, 255], [224, 33, 20, 255], blue, [50, 50, 178, 255], [255; 4]];
    assert_eq!(image::open(&output).unwrap().as_bytes(), expected.concat());

    for (bad, word) in [
        ("b.png,opacity=2", "0 to 1"),
        ("b.png,x=left", "x=left"),
        ("b.png,z=1", "z=1"),
        ("#.jpg", "no file"),
    ] {
        let error = demo(&[folder.join(bad)], &output).unwrap_err();
        assert!(error.to_string().contains(word), "{error}");
    }
}

#[test]
fn sequences_play_in_the_order_of_their_numbers_and_loop() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, still) = (folder.path(), noise(8, 6, 0));
    write(folder, "still.png", &encode(still.clone(), ImageFormat::Png));
    let clip = [9, 10, 100].map(|number| {
        let frame = noise(5, number % 7 + 1, number.into());
        write(folder, &format!("clip{number}.png"), &encode(frame.clone(), ImageFormat::Png));
        frame
    });
    let args = [folder.join("still.png"), folder.join("clip#.png"), "--frames=5".into()];
    demo(&args, &folder.join("out##.png")).unwrap();
    for frame in 0..5 {
        let written = image::open(folder.join(format!("out0{frame}.png"))).unwrap().into_rgba8();
        assert_eq!(written, reference(&[still.clone(), clip[frame % 3].clone()]), "frame {frame}");
    }
    let error = demo(&args[..2], &folder.join("one.png")).unwrap_err();
    assert!(error.to_string().contains("cannot hold 3 frames"), "{error}");
    let error = demo(&[&args[1], Path::new("--frames=10")], &args[1]).unwrap_err();
    assert!(error.to_string().contains("clip9.png is one of the layers"), "{error}");
}

/// Plays a picture on a virtual screen, and looks for it in the screen's memory.
#[cfg(target_os = "linux")]
#[test]
fn the_window_shows_the_picture() {
    use std::io::{BufRead, BufReader};
    use std::process::{Child, Command, Stdio};
    use std::time::{Duration, Instant};

    const LAYER: &str = "COMPOSITOR_TEST_LAYER";
    if let Some(layer) = std::env::var_os(LAYER) {
        return run(Options::parse_from(["demo".into(), "--window".into(), layer])).unwrap();
    }
    struct Running(Child);
    impl Drop for Running {
        fn drop(&mut self) {
            let _ = self.0.kill().and_then(|()| self.0.wait());
        }
    }

    let folder = tempfile::tempdir().unwrap();
    let picture = DynamicImage::from(noise(64, 48, 6)).into_rgb8();
    let layer = write(folder.path(), "layer.png", &encode(picture.clone(), ImageFormat::Png));
    let mut screen = Command::new("Xvfb");
    screen.args(["-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "320x240x24", "-fbdir"]);
    let mut screen =
        Running(screen.arg(folder.path()).stdout(Stdio::piped()).spawn().expect("Xvfb starts"));
    let display = BufReader::new(screen.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let mut player = Command::new(std::env::current_exe().unwrap());
    player.args(["the_window_shows_the_picture", "--nocapture"]).stdout(Stdio::null());
    let mut player =
        Running(player.env(LAYER, layer).env("DISPLAY", format!(":{display}")).spawn().unwrap());

    let start = Instant::now();
    loop {
        // The file ends with the pixels: blue, green, red and a spare byte.
        let dump = fs::read(folder.path().join("Xvfb_screen0")).unwrap();
        let pixels = &dump[dump.len() - 320 * 240 * 4..];
        let shows_at = |corner: usize| {
            picture.enumerate_pixels().all(|(x, y, &Rgb([r, g, b]))| {
                let at = (corner + y as usize * 320 + x as usize) * 4;
                pixels.get(at..at + 3) == Some(&[b, g, r])
            })
        };
        if (0..320 * 240).any(shows_at) {
            return;
        }
        assert_eq!(player.0.try_wait().unwrap(), None, "the player ended");
        assert!(start.elapsed() < Duration::from_secs(120), "the picture never appeared");
        std::thread::sleep(Duration::from_millis(100));
    }
}
