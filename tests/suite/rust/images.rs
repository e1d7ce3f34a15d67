//! Images and samplers.

use volten::rust::{Texture, Thread, Threads};
use volten::{Edge, Format, Result, Sampler, closure};
use volten_tests::gpu;

use super::validate;

fn photo() -> Texture {
    let pixel = |at: u8| [at.into(), f32::from(at % 5), -f32::from(at % 3), 1.0];
    Texture::new([4, 3], (0..12).map(pixel).collect())
}

#[test]
fn a_kernel_takes_pixels_and_returns_them() -> Result<()> {
    #[volten::kernel(format = Rgba8)]
    fn invert(#[each_pixel] [red, green, blue, alpha]: [f32; 4]) -> [f32; 4] {
        [1.0 - red, 1.0 - green, 1.0 - blue, alpha]
    }

    let gpu = gpu();
    let image =
        gpu.upload_image(Format::Rgba8, [2, 1], &[[200u8, 100, 0, 255], [40, 80, 120, 9]])?;
    let inverted = invert::call(&*gpu, &image)?;
    assert_eq!(inverted.read::<[u8; 4]>()?, [[55, 155, 255, 255], [215, 175, 135, 9]]);
    let mut again = gpu.image(Format::Rgba8, [2, 1])?;
    invert::run(&*gpu, &inverted, &mut again)?;
    assert_eq!(again.read::<[u8; 4]>()?, image.read::<[u8; 4]>()?);
    Ok(())
}

#[test]
fn loads_and_stores_agree_with_the_cpu_inside_and_outside() -> Result<()> {
    #[volten::kernel]
    fn shift(thread: Thread, from: &Texture, #[format(Rgba32F)] to: &mut Texture) {
        let ([x, y, _], [width, _], [_, height]) = (thread.id(), from.size(), to.size());
        let (mut pixel, at) = (from.load([x.wrapping_sub(1), y]), [x, y + 1]);
        pixel[1] += to.load(at)[0] + (10 * width + height) as f32;
        to.store(at, pixel);
    }

    let (gpu, from, mut to) = (gpu(), photo(), photo());
    let upload = || gpu.upload_image(Format::Rgba32F, from.size(), from.pixels());
    let mut on_device = upload()?;
    shift::run(&*gpu, Threads::new([6, 4]), &upload()?, &mut on_device)?;
    Thread::all([6, 4]).for_each(|thread| shift(thread, &from, &mut to));
    assert_eq!(on_device.read::<[f32; 4]>()?, to.pixels());
    validate(shift::kernel());
    Ok(())
}

#[test]
fn samples_agree_with_the_cpu() -> Result<()> {
    let (gpu, photo) = (gpu(), photo());
    let halves: Vec<_> = photo.pixels().iter().map(|it| it.map(half::f16::from_f32)).collect();
    let image = gpu.upload_image(Format::Rgba16F, photo.size(), &halves)?;
    let places = super::pairs(&[-1.3f32, -0.1, 0.05, 0.3, 0.55, 0.95, 1.2]);
    let at = gpu.upload(&places)?;
    for filter in [Sampler::NEAREST, Sampler::LINEAR] {
        for edge in [Edge::Clamp, Edge::Repeat, Edge::Mirror, Edge::Zero] {
            let sampler = filter.edge(edge);
            let found = gpu.map(&at, closure!(|at| image.sample(sampler, at)))?.read()?;
            for (found, &at) in found.iter().zip(&places) {
                let right = photo.sample(sampler, at);
                let is_near = found.iter().zip(right).all(|(a, b)| (a - b).abs() < 0.1);
                assert!(is_near, "{sampler:?} at {at:?} is {found:?}, not {right:?}");
            }
        }
    }
    Ok(())
}
