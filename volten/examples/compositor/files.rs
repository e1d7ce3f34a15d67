//! Reading layers and writing the result. Every error names its file.

use std::collections::HashSet;
use std::fs;
use std::io::Cursor;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, RgbaImage};

/// Over twice the largest phone's photo. A damaged header may claim more than any memory holds.
const MAX_PIXELS: u64 = 500_000_000;

const MAX_FRAMES: usize = 1_000_000;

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

/// What stands before the last run of `#` in a file's name, its length, and what follows it.
fn pattern(path: &Path) -> Option<(&str, usize, &str)> {
    let (head, after) = path.file_name()?.to_str()?.rsplit_once('#')?;
    let before = head.trim_end_matches('#');
    Some((before, head.len() - before.len() + 1, after))
}

/// The files of a sequence in the order of their numbers, or else just `path`.
pub(crate) fn frames(path: &Path) -> Result<Vec<PathBuf>> {
    let Some((before, _, after)) = pattern(path).filter(|_| !path.exists()) else {
        return Ok(vec![path.into()]);
    };
    let number = |file: &Path| {
        let name = file.file_name()?.to_str()?;
        name.strip_prefix(before)?.strip_suffix(after)?.parse::<u64>().ok()
    };
    let files = fs::read_dir(path.with_file_name(".")).into_iter().flatten().flatten();
    let mut frames: Vec<_> =
        files.map(|file| file.path()).filter(|file| number(file).is_some()).collect();
    frames.sort_by_cached_key(|file| (number(file), file.clone()));
    ensure!(!frames.is_empty(), "no file matches {}", path.display());
    Ok(frames)
}

/// The file for each frame. None is one of `inputs`, or has a name that promises another format.
pub(crate) fn outputs(
    output: &Path,
    frames: Option<usize>,
    longest: usize,
    inputs: &[PathBuf],
) -> Result<Vec<PathBuf>> {
    let name = output.display();
    let is_png = output.extension().is_none_or(|extension| extension.eq_ignore_ascii_case("png"));
    ensure!(is_png, "cannot write {name}: the result is a PNG, so end its name in .png");
    let count = frames.unwrap_or(longest);
    ensure!(
        count <= MAX_FRAMES,
        "{count} frames are more than the {MAX_FRAMES} that can be written"
    );
    let outputs = match pattern(output) {
        Some((before, width, after)) => (0..count)
            .map(|frame| output.with_file_name(format!("{before}{frame:0width$}{after}")))
            .collect(),
        None if count == 1 => vec![output.to_owned()],
        None => bail!("{name} cannot hold {count} frames; put #### in its name, or add --frames 1"),
    };
    let inputs: HashSet<_> = inputs.iter().flat_map(|input| input.canonicalize()).collect();
    for output in &outputs {
        let is_layer = output.canonicalize().is_ok_and(|output| inputs.contains(&output));
        ensure!(
            !is_layer,
            "{} is one of the layers; name another output with -o",
            output.display()
        );
    }
    Ok(outputs)
}

/// Writes a PNG. The file is not touched until all of its bytes are ready.
pub(crate) fn save(picture: &RgbaImage, path: &Path) -> Result<()> {
    let mut png = Cursor::new(Vec::new());
    picture.write_to(&mut png, ImageFormat::Png)?;
    fs::write(path, png.get_ref()).with_context(|| format!("cannot write {}", path.display()))
}
