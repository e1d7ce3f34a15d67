//! Every format, loaded, stored and filled in every language.

use half::f16;
use volten::rust::{Texture, Thread};
use volten::{Element, Feature, Format, Image, ImageUse, Kernel, Result, Vector, args};
use volten_tests::{TestGpu, gpu};

use super::{noise, three};
use crate::builder::both;

const SIZE: [usize; 2] = [5, 3];

/// A format's channels, bits and kind, which is read from its name and not from the library's table.
fn parts(format: Format) -> (usize, usize, char) {
    let name = format.to_string();
    let letters = name.trim_start_matches('S').find(|c: char| c.is_numeric()).unwrap();
    let bits = name.trim_matches(char::is_alphabetic).parse().unwrap();
    (letters, bits, name.chars().last().filter(|c| c.is_alphabetic()).unwrap_or('N'))
}

/// The formats that kernels can store to on this device.
pub(super) fn storable(gpu: &TestGpu) -> impl Iterator<Item = Format> {
    Format::all().iter().copied().filter(|&format| {
        let (channels, bits, _) = parts(format);
        let needed = match format {
            Format::Bgra8 | Format::Sbgra8 => &[Feature::ImageWriteWithoutFormat][..],
            _ if channels == 4 || (channels, bits) == (1, 32) => &[],
            _ => &[Feature::ExtendedImageFormats],
        };
        gpu.supports(needed) && gpu.supports_image(format, ImageUse::Storage)
    })
}

/// What a kernel sees of each pixel.
fn decode(format: Format, bytes: &[u8]) -> Vec<[f64; 4]> {
    let (channels, bits, kind) = parts(format);
    let number = |bytes: &[u8]| {
        let word = bytes.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte));
        match (kind, bits) {
            ('U', _) => f64::from(word),
            ('I', _) => f64::from((word << (32 - bits)) as i32 >> (32 - bits)),
            ('F', 16) => f16::from_bits(word as u16).into(),
            ('F', _) => f32::from_bits(word).into(),
            _ => f64::from(word) / 255.0,
        }
    };
    let pixel = |bytes: &[u8]| {
        let mut pixel = [0.0, 0.0, 0.0, 1.0];
        bytes.chunks(bits / 8).zip(&mut pixel).for_each(|(bytes, to)| *to = number(bytes));
        if format.to_string().to_lowercase().contains("bgra") {
            pixel.swap(0, 2);
        }
        for c in pixel[..3].iter_mut().filter(|_| format.to_string().starts_with('S')) {
            *c = if *c <= 0.04045 { *c / 12.92 } else { ((*c + 0.055) / 1.055).powf(2.4) };
        }
        pixel
    };
    bytes.chunks(channels * bits / 8).map(pixel).collect()
}

/// What `format` keeps of a pixel, but for rounding.
fn kept(format: Format, pixel: [f64; 4]) -> [f64; 4] {
    let (channels, bits, kind) = parts(format);
    let count = 2f64.powi(bits as i32);
    std::array::from_fn(|channel| match kind {
        _ if channel >= channels => f64::from(channel == 3),
        'U' => pixel[channel].trunc().clamp(0.0, count - 1.0),
        'I' => pixel[channel].trunc().clamp(-count / 2.0, count / 2.0 - 1.0),
        'N' => pixel[channel].clamp(0.0, 1.0),
        _ => pixel[channel],
    })
}

#[track_caller]
fn assert_pixels(format: Format, found: &[[f64; 4]], right: &[[f64; 4]]) {
    let slack = match parts(format) {
        (.., 'N') if format.is_srgb() => 0.01,
        (.., 'N') => 1.0 / 255.0,
        (_, 16, 'F') => 1e-3,
        _ => 0.0,
    };
    let is_near = |(a, b): (&f64, &f64)| (a - b).abs() <= slack;
    let pairs = found.as_flattened().iter().zip(right.as_flattened());
    assert!(
        found.len() == right.len() && { pairs }.all(is_near),
        "{format}: {found:?}, not {right:?}"
    );
}

#[track_caller]
fn assert_holds(image: &Image, pixels: impl Iterator<Item = [f64; 4]>) {
    let (format, bytes) = (image.format(), image.read::<u8>().unwrap());
    assert_pixels(
        format,
        &decode(format, &bytes),
        &Vec::from_iter(pixels.map(|it| kept(format, it))),
    );
}

/// Loads and stores each format that is read as a `T`. `rust` are the kernels that do so.
fn round_trip<T: Element + Into<f64>>(
    kinds: &str,
    channel: impl Fn(usize) -> T,
    rust: (Result<Kernel>, impl Fn(Format) -> Result<Kernel>),
) -> Result<()>
where
    Vector<T, 4>: Element,
{
    let (gpu, len) = (gpu(), SIZE[0] * SIZE[1]);
    let is_ours = |format: &Format| kinds.contains(parts(*format).2);
    let builder =
        Kernel::builder().each_pixel("p").channel_type::<T>("p").returns::<Vector<T, 4>>();
    let loads = three(&builder, "return p;", "return p;", rust.0);
    for format in Format::all().iter().copied().filter(is_ours) {
        // Integers get their top bits too.
        let bytes = noise(len * format.pixel_bytes(), 3).into_iter();
        let bytes: Vec<_> = bytes
            .map(|it| if kinds == "NF" && parts(format).2 == 'F' { it } else { it * 4 + 3 })
            .collect();
        let image = gpu.upload_image(format, SIZE, &bytes)?;
        for kernel in &loads {
            let mut found = gpu.zeros::<[T; 4]>(len)?.with_shape(SIZE)?;
            gpu.run(kernel, args! { p: &image, result: &mut found })?;
            let found: Vec<_> = found.read()?.into_iter().map(|it| it.map(Into::into)).collect();
            assert_pixels(format, &found, &decode(format, &bytes));
        }
    }

    let pixels: Vec<[T; 4]> =
        (0..len).map(|at| [0, 1, 2, 3].map(|c| channel(4 * at + c))).collect();
    let x = gpu.upload(&pixels)?.with_shape(SIZE)?;
    for format in storable(&gpu).filter(is_ours) {
        let builder = Kernel::builder().each::<Vector<T, 4>>("x").output_image("to", format);
        let [wgsl, glsl] =
            both(&builder, "textureStore(to, gid.xy, x);", "imageStore(to, ivec2(gid), x);");
        for kernel in [wgsl, glsl, rust.1(format)?] {
            let mut to = gpu.image(format, SIZE)?;
            gpu.run(&kernel, args! { x: &x, to: &mut to })?;
            assert_holds(&to, pixels.iter().map(|it| it.map(Into::into)));
        }
    }
    Ok(())
}

macro_rules! round_trips {
    ($($name:ident: $ty:ty, $kinds:literal, $channel:expr;)*) => {$(
        #[test]
        fn $name() -> Result<()> {
            #[volten::kernel]
            fn load(#[each_pixel] p: [$ty; 4]) -> [$ty; 4] {
                p
            }

            #[volten::kernel]
            fn store(
                thread: Thread,
                #[constant] _format: Format,
                #[each] x: [$ty; 4],
                #[format(_format)] to: &mut Texture<[$ty; 4]>,
            ) {
                to.store([thread.x(), thread.y()], x);
            }

            round_trip::<$ty>($kinds, $channel, (load::kernel(), store::kernel))
        }
    )*};
}

round_trips! {
    formats_of_floats_are_loaded_and_stored: f32, "NF", |at| at as f32 / 48.0 - 0.125;
    unsigned_formats_are_loaded_and_saturate: u32, "U", |at| u32::MAX >> (at * 7 % 32);
    signed_formats_are_loaded_and_saturate: i32, "I", |at| (i32::MAX >> (at * 7 % 32)) ^ -(at as i32 % 3 % 2);
}

#[test]
fn a_fill_saturates_as_a_store_does() -> Result<()> {
    let gpu = gpu();
    for &format in Format::all() {
        assert_eq!(format.channels(), parts(format).0);
        let mut image = gpu.image(format, [2, 1])?;
        let colour =
            if format.is_integer() { [-2.5, 300.75, 1e10, 7.0] } else { [0.25, 0.5, 0.75, 0.125] };
        image.fill(colour)?;
        assert_holds(&image, [colour.map(f64::from); 2].into_iter());

        let integers = [(1 << 24) + 1, -(1 << 24) - 1, i64::MAX, 100];
        match image.fill_integers(integers) {
            Ok(()) => assert_holds(&image, [integers.map(|it| it as f64); 2].into_iter()),
            Err(error) => {
                assert!(!format.is_integer() && error.to_string().contains("use `fill`"), "{error}")
            }
        }
    }
    Ok(())
}

#[test]
fn a_complete_shader_stores_to_bgra() -> Result<()> {
    let gpu = gpu();
    if storable(&gpu).any(|format| format == Format::Bgra8) {
        let kernel = Kernel::wgsl(
            "@group(0) @binding(0) var to: texture_storage_2d<bgra8unorm, write>;
            @compute @workgroup_size(1) fn main() { textureStore(to, vec2(0), vec4(1, 0.2, 0, 0.6)); }",
        )?;
        let mut to = gpu.image(Format::Bgra8, [1, 1])?;
        gpu.run(&kernel, args! { to: &mut to })?;
        assert_eq!(to.read::<u8>()?, [0, 51, 255, 153]);
    }
    Ok(())
}
