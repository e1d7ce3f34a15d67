//! Reading layers and writing the result. Every error names its file.

use std::fs;
use std::io::Cursor;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, RgbaImage};

/// Over twice the largest phone's photo. A damaged header may claim more than any memory holds.
const MAX_PIXELS: u64 = 500_000_000;

/// A PNG or JPEG file, whatever its name, upright and with 8 bits a channel.
pub(crate) fn load(path: &Path) -> Result<RgbaImage> {
    decode(path).with_context(|| format!("cannot read {}", path.display()))
}

fn decode(path: &Path) -> Result<RgbaImage> {
    let bytes = fs::read(path)?;
    let format = image::guess_format(&bytes).ok().filter(ImageFormat::reading_enabled);
    let format = format.context("it is neither a PNG nor a JPEG")?;
    // The JPEG decoder would paint the missing part grey and say nothing.
    ensure!(format != ImageFormat::Jpeg || jpeg_is_whole(&bytes), "it is cut short or damaged");

    let mut decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder()?;
    let (width, height) = decoder.dimensions();
    let pixels = u64::from(width) * u64::from(height);
    ensure!((1..=MAX_PIXELS).contains(&pixels), "it claims to be {width} x {height} pixels");
    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    Ok(image.into_rgba8())
}

/// Follows the markers to the end of the image, past any thumbnail with an end of its own.
fn jpeg_is_whole(mut bytes: &[u8]) -> bool {
    loop {
        bytes = match *bytes {
            [0xff, 0xd9, ..] => return true,
            // A segment that states its length.
            [0xff, 0xc0..=0xcf | 0xda..=0xfe, high, low, ..] => {
                bytes.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default()
            }
            // No such marker, or no end.
            [0xff, 0x02..=0xbf, ..] | [] => return false,
            [_, ref rest @ ..] => rest,
        }
    }
}

/// Refuses an output that is one of the layers, or whose name promises another format.
pub(crate) fn check_output(output: &Path, layers: &[PathBuf]) -> Result<()> {
    let name = output.display();
    let is_png = output.extension().is_none_or(|extension| extension.eq_ignore_ascii_case("png"));
    ensure!(is_png, "cannot write {name}: the result is a PNG, so end its name in .png");
    if let Ok(output) = output.canonicalize() {
        let is_layer = layers.iter().any(|layer| layer.canonicalize().is_ok_and(|l| l == output));
        ensure!(!is_layer, "{name} is one of the layers; name another output with -o");
    }
    Ok(())
}

/// Writes a PNG. The file is not touched until all of its bytes are ready.
pub(crate) fn save(picture: &RgbaImage, path: &Path) -> Result<()> {
    let mut png = Cursor::new(Vec::new());
    picture.write_to(&mut png, ImageFormat::Png)?;
    fs::write(path, png.get_ref()).with_context(|| format!("cannot write {}", path.display()))
}
