//! Presenting to a window under Xvfb. It is a binary of its own, since the suite also runs where there is none.
#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

mod window;

use half::f16;
use volten::present::{Encoding, Surface};
use volten::{Error, Format, Gpu, Image, ImageDesc, Result};
use volten_tests::{TestGpu, gpu, gpu_with};

use self::window::Window;

const SIZE: [u32; 2] = [32, 8];

fn presentable() -> TestGpu {
    gpu_with(|builder| builder.presentable(true))
}

/// Every byte in each channel, and an alpha that must make no difference.
fn ramps() -> Vec<[u8; 4]> {
    (0..=255u8).map(|it| [it, 255 - it, it.wrapping_mul(7), it / 2]).collect()
}

fn encoded(light: f64) -> u8 {
    (255.0
        * if light <= 0.003_130_8 { 12.92 * light } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 })
    .round() as u8
}

fn plain(gpu: &Gpu, colour: [u8; 3]) -> Result<Image> {
    gpu.upload_image(Format::Srgba8, [1, 1], &[[colour[0], colour[1], colour[2], 255]])
}

#[test]
fn every_format_has_the_right_colours() -> Result<()> {
    let (window, gpu, bytes, size) = (Window::new(SIZE), presentable(), ramps(), [32, 8]);
    let mut surface = Surface::new(&gpu, &window, SIZE)?;
    let floats: Vec<_> = bytes.iter().map(|it| it.map(|it| f32::from(it) / 255.0)).collect();
    let halves: Vec<_> = floats.iter().map(|it| it.map(f16::from_f32)).collect();
    for image in [
        gpu.upload_image(Format::Srgba8, size, &bytes)?,
        gpu.upload_image(Format::Rgba8, size, &bytes)?,
        gpu.upload_image(Format::R8, size, &Vec::from_iter(0..=255u8))?,
        gpu.upload_image(Format::Rgba16F, size, &halves)?,
        gpu.upload_image(Format::R32F, size, &Vec::from_iter(floats.iter().map(|it| it[0])))?,
        gpu.upload_image(Format::Rgba32F, size, &floats)?,
    ] {
        for encoding in [Encoding::Linear, Encoding::Srgb] {
            let is_grey = matches!(image.format(), Format::R8 | Format::R32F);
            let is_linear = encoding == Encoding::Linear && image.format() != Format::Srgba8;
            let colour = |byte: u8| if is_linear { encoded(f64::from(byte) / 255.0) } else { byte };
            let expected: Vec<_> = bytes
                .iter()
                .map(|it| [0, 1, 2].map(|at| colour(it[if is_grey { 0 } else { at }])))
                .collect();
            surface.present(&plain(&gpu, [9; 3])?)?;
            surface.set_encoding(encoding);
            assert!(surface.present(&image)?);
            window.assert_shows(&expected, is_linear.into());
        }
    }
    Ok(())
}

#[test]
fn light_that_no_screen_has_is_clamped() -> Result<()> {
    let (window, gpu) = (Window::new([4, 1]), presentable());
    let image = gpu.upload_image(Format::R32F, [4, 1], &[-3.0, f32::NAN, 40.0, f32::INFINITY])?;
    let mut surface = Surface::new(&gpu, &window, [4, 1])?;
    surface.present(&image)?;
    window.assert_shows(&[[0; 3], [0; 3], [255; 3], [255; 3]], 0);
    Ok(())
}

#[test]
fn an_image_is_scaled_in_linear_light_and_centred_in_each_new_size() -> Result<()> {
    let (window, gpu) = (Window::new([2, 1]), presentable());
    let image =
        gpu.upload_image(Format::Srgba8, [2, 1], &[[0u8, 0, 255, 255], [255, 0, 255, 255]])?;
    let mut surface = Surface::new(&gpu, &window, [2, 1])?;
    let (black, row) = ([[0; 3]; 4], [0.0, 0.25, 0.75, 1.0].map(|it| [encoded(it), 0, 255]));
    let wide = [&black[..2], &row, &black[..2]].concat().repeat(2);
    for (size, expected, is_told) in [
        ([2, 1], vec![row[0], row[3]], true),
        ([4, 4], [black, row, row, black].concat(), true),
        ([8, 2], wide, false),
        ([1, 1], vec![[encoded(0.5), 0, 255]], true),
    ] {
        window.resize(size);
        if is_told {
            surface.resize(size);
        }
        assert!(surface.present(&image)?);
        window.assert_shows(&expected, 1);
    }
    Ok(())
}

#[test]
fn frames_follow_each_other_with_and_without_vsync() -> Result<()> {
    let (window, gpu) = (Window::new([8, 8]), presentable());
    let (mut surface, mut image) = (Surface::new(&gpu, &window, [8, 8])?, plain(&gpu, [0; 3])?);
    for (round, vsync) in [(0, true), (1, false), (2, true)] {
        surface.set_vsync(vsync);
        for frame in 0..20u8 {
            image.write(&[[frame, round, 0, 255]])?;
            assert!(surface.present(&image)?);
        }
        // What is written later is not shown.
        image.fill([1.0; 4])?;
        window.assert_shows(&[[19, round, 0]; 64], 0);
    }
    Ok(())
}

#[test]
fn a_minimised_window_drops_frames() -> Result<()> {
    let (window, gpu) = (Window::new([8, 8]), presentable());
    let mut surface = Surface::new(&gpu, &window, [0, 0])?;
    for (size, is_shown) in [([0, 0], false), ([8, 8], true), ([8, 0], false), ([8, 8], true)] {
        surface.resize(size);
        let before = gpu.stats().dispatches;
        assert_eq!(surface.present(&plain(&gpu, [before as u8; 3])?)?, is_shown);
        assert_eq!(gpu.stats().dispatches > before, is_shown);
        if is_shown {
            window.assert_shows(&[[before as u8; 3]; 64], 0);
        }
    }
    Ok(())
}

#[test]
fn a_lost_window_is_an_error_until_it_is_back() -> Result<()> {
    let (window, gpu) = (Window::new([8, 8]), presentable());
    let (mut surface, image) = (Surface::new(&gpu, &window, [8, 8])?, plain(&gpu, [1, 2, 3])?);
    surface.present(&image)?;
    window.assert_shows(&[[1, 2, 3]; 64], 0);
    window.close();
    for _ in 0..2 {
        let (error, line) = (surface.present(&image).unwrap_err(), line!());
        assert!(matches!(error, Error::Present { .. }), "{error}");
        assert_eq!(error.location().map(|it| it.line()), Some(line));
    }
    window.open([4, 4]);
    assert!(surface.present(&image)?);
    window.assert_shows(&[[1, 2, 3]; 16], 0);
    Ok(())
}

#[test]
fn the_wrong_gpu_is_an_error_that_names_the_way_out() -> Result<()> {
    let (window, other, gpu) = (Window::new([8, 8]), gpu(), presentable());
    let error = Surface::new(&other, &window, [8, 8]).unwrap_err();
    assert!(
        matches!(error, Error::Present { .. }) && error.to_string().contains("presentable(true)"),
        "{error}"
    );
    let mut surface = Surface::new(&gpu, &window, [8, 8])?;
    let error = surface.present(&plain(&other, [0; 3])?).unwrap_err();
    assert!(error.to_string().contains("another"), "{error}");
    assert!(surface.present(&plain(&gpu, [5; 3])?)?);
    window.assert_shows(&[[5; 3]; 64], 0);
    Ok(())
}

#[test]
fn integers_layers_and_volumes_are_refused_even_while_minimised() -> Result<()> {
    let (window, gpu) = (Window::new([8, 8]), presentable());
    let mut surface = Surface::new(&gpu, &window, [0, 0])?;
    for desc in [
        ImageDesc::new(Format::Rgba8U, [2, 2]),
        ImageDesc::layered(Format::Rgba8, [2, 2, 1]),
        ImageDesc::volume(Format::Rgba8, [2, 2, 2]),
    ] {
        let error = surface.present(&Image::new(&*gpu, desc)?).unwrap_err();
        assert!(matches!(error, Error::Image { .. }), "{error}");
    }
    Ok(())
}

#[test]
fn a_frame_that_runs_out_of_memory_at_any_call_can_be_shown_again() -> Result<()> {
    let (window, gpu) = (Window::new([8, 8]), presentable());
    for calls in 0..=u8::MAX {
        let (mut surface, image) = (Surface::new(&gpu, &window, [8, 8])?, plain(&gpu, [calls; 3])?);
        gpu.faults().fail_after(calls.into(), volten_sys::Fault::OutOfHostMemory);
        let (outcome, is_past_the_end) = (surface.present(&image), gpu.faults().cancel());
        assert!(matches!(outcome, Ok(true) | Err(Error::OutOfMemory { .. })), "{outcome:?}");
        assert!(surface.present(&image)?);
        window.assert_shows(&[[calls; 3]; 64], 0);
        if is_past_the_end {
            assert!(calls > 10, "a first frame makes only {calls} calls");
            return Ok(());
        }
    }
    panic!("a frame makes too many calls");
}
