//! Pixels survive every way into and out of an image.

use image::{DynamicImage, GrayImage, Rgb32FImage, RgbImage, RgbaImage};
use volten::{Fallback, Format, Image, Result, args};
use volten_tests::{gpu, gpu_with};

use super::{STEP_IN_PLACE, noise, step};
use crate::builder::pixels::{FORMATS, assert_image};

#[test]
fn any_width_round_trips_top_row_first() -> Result<()> {
    let gpu = gpu();
    for &format in Format::all() {
        for size @ [width, height] in [[1, 1], [1, 7], [3, 5], [257, 1], [255, 131]] {
            let bytes = noise(width * height * format.pixel_bytes(), width);
            let image = gpu.upload_image(format, size, &bytes)?;
            assert_eq!(image.read::<u8>()?, bytes, "{image:?}");
            assert_eq!(image.try_clone()?.read_later::<u8>()?.wait()?, bytes, "{image:?}");
            let buffer = image.to_buffer::<u8>()?;
            assert_eq!(buffer.shape().dims(), [bytes.len() / height, height, 1]);
            assert_eq!(gpu.read(&(&buffer, &image))?, (bytes.clone(), bytes));
        }
    }
    Ok(())
}

#[test]
fn an_image_of_many_chunks_round_trips_by_every_path() -> Result<()> {
    for gpu in [gpu(), gpu_with(|builder| builder.fallback(Fallback::Staging))] {
        for (format, size) in [(Format::R8, [3001, 3001]), (Format::Rgba32F, [1001, 601])] {
            let bytes = noise(size[0] * size[1] * format.pixel_bytes(), 1);
            let image = gpu.upload_image(format, size, &bytes)?;
            let (mut host, mut other) =
                (gpu.host_buffer::<u8>(bytes.len())?, gpu.image(format, size)?);
            image.read_to_host(&mut host)?;
            other.write_from_host(&host)?;
            drop(image);
            let mut out = vec![0; bytes.len()];
            other.read_into(&mut out)?;
            assert!(out == bytes && host.as_slice()? == bytes, "{format}");
        }
    }
    Ok(())
}

#[test]
fn slices_at_any_offset_are_copied_and_their_neighbours_kept() -> Result<()> {
    let gpu = gpu();
    for (format, start) in
        [(Format::R8, 1), (Format::Rgba32F, 4), (Format::Rgba16F, 3), (Format::Rgba8, 16)]
    {
        let (mut image, len) = (gpu.image(format, [3, 3])?, 9 * format.pixel_bytes());
        let bytes = noise(len + 40, start);
        image.copy_from(gpu.upload(&bytes)?.slice(start..start + len))?;
        let mut to = gpu.upload(&vec![255u8; len + 40])?;
        image.copy_to(to.slice_mut(start..start + len))?;
        let expected =
            [&vec![255; start], &bytes[start..start + len], &vec![255; 40 - start]].concat();
        assert_eq!(to.read()?, expected, "{format}");
    }
    Ok(())
}

#[test]
fn a_fill_stores_what_a_kernel_would_and_a_new_image_is_zero() -> Result<()> {
    let (gpu, colour) = (gpu(), [0.2, 0.001, 0.9, 0.6]);
    for &format in FORMATS {
        let mut image = gpu.image(format, [5, 3])?;
        image.fill(colour)?;
        assert_image(&image, 0.0, |_, _| colour);
        drop(image);
        assert!(gpu.image(format, [5, 3])?.read::<u8>()?.iter().all(|&byte| byte == 0));
    }
    Ok(())
}

#[test]
fn program_order_holds_with_barriers_only_for_hazards() -> Result<()> {
    let gpu = gpu();
    let mut image = gpu.upload_image(Format::R32F, [2, 1], &[1.0f32, 2.0])?;
    let mut others = [gpu.image(Format::R32F, [2, 1])?, gpu.image(Format::R32F, [2, 1])?];
    gpu.wait()?;
    let before = gpu.stats().barriers;
    for other in &mut others {
        gpu.run(&super::STEP, args! { p: &image, k: 0.0f32, result: other })?;
    }
    assert_eq!(gpu.stats().barriers, before, "two readers of one image");
    gpu.run(&STEP_IN_PLACE, args! { p: &mut image, k: 1.0f32 })?;
    assert_eq!(gpu.stats().barriers, before + 1);
    let second = step(&*gpu, &image, 0.0)?;
    image.write(&[7.0f32, 8.0])?;
    let third = step(&*gpu, &image, 0.0)?;
    drop(image);
    let seen = [&others[1], &second, &third].map(|image| image.read::<f32>().unwrap());
    assert_eq!(seen, [[2.0, 4.0], [6.0, 10.0], [14.0, 16.0]]);
    Ok(())
}

#[test]
fn the_image_crates_pictures_convert_both_ways() -> Result<()> {
    let gpu = gpu();
    let through =
        |format, picture: &DynamicImage| Image::from_dynamic(&*gpu, format, picture)?.to_dynamic();
    // Its container is longer than its pixels.
    let rgba = DynamicImage::from(RgbaImage::from_raw(3, 2, noise(30, 1)).unwrap());
    for format in [
        Format::Rgba8,
        Format::Srgba8,
        Format::Bgra8,
        Format::Sbgra8,
        Format::Rgba16F,
        Format::Rgba32F,
    ] {
        assert_eq!(
            through(format, &rgba)?.to_rgba8().into_raw()[..24],
            rgba.as_bytes()[..24],
            "{format}"
        );
    }
    let grey = DynamicImage::from(GrayImage::from_raw(3, 2, noise(6, 2)).unwrap());
    assert_eq!(through(Format::R8, &grey)?, grey);
    assert_eq!(through(Format::R32F, &grey)?.to_luma8(), grey.to_luma8());
    let rgb = DynamicImage::from(RgbImage::from_raw(1, 1, vec![1, 2, 3]).unwrap());
    assert_eq!(through(Format::Rgba8, &rgb)?.as_bytes(), [1, 2, 3, 255]);
    assert_eq!(Image::from_dynamic(&*gpu, Format::Bgra8, &rgb)?.read::<u8>()?, [3, 2, 1, 255]);
    for format in [Format::Rg8, Format::Rg16F, Format::Rg32F] {
        assert_eq!(*through(format, &rgb)?.to_rgb8(), [1, 2, 0], "{format}");
    }
    assert_eq!(through(Format::R16F, &grey)?.to_luma8(), grey.to_luma8());
    let volume = Image::new(&*gpu, volten::ImageDesc::volume(Format::R8, [1, 1, 1]))?;
    for refused in [through(Format::R8U, &grey), volume.to_dynamic()] {
        assert!(matches!(refused, Err(volten::Error::Image { .. })), "{refused:?}");
    }
    let bright = DynamicImage::from(Rgb32FImage::from_raw(1, 1, vec![8.0, 0.5, 2.0]).unwrap());
    assert_eq!(*through(Format::Rgba16F, &bright)?.into_rgba32f(), [8.0, 0.5, 2.0, 1.0]);
    Ok(())
}
