//! A frame loop whose layers differ in size, format and number.

use volten::{Format, Kernel, Result, args};
use volten_tests::gpu;

use crate::builder::pixels::Picture;

const SIZE: [usize; 2] = [12, 9];

#[test]
fn hundreds_of_frames_of_1_to_64_layers_are_right_in_flat_memory() -> Result<()> {
    let gpu = gpu();
    // Exact in floats, and each layer and its place in the order shows in the result.
    let overlay = Kernel::builder()
        .each_pixel("below")
        .input_image("layer")
        .returns_image(Format::R32F)
        .wgsl(
            "let value = round(textureLoad(layer, gid.xy, 0).r * 255.0);
         return vec4f(f32((u32(below.r) * 31u + u32(value)) % 65521u));",
        )?;
    let formats = [Format::Rgba8, Format::R8, Format::R32F, Format::Rgba16F, Format::Rgba32F];
    let picture = |i: usize| Picture(formats[i % 5], [1 + i * 7 % 15, 1 + i * 5 % 11]);
    let stills: Vec<_> = (0..64).map(|i| picture(i).upload(&gpu)).collect();
    let (mut pending, mut most) = (std::collections::VecDeque::new(), Vec::new());

    for frame in 0..256 {
        let layers = (0..1 + frame * 29 % 64).map(|i| (i, (i + frame) % 64));
        let mut current = gpu.image(Format::R32F, SIZE)?;
        let mut expected = [0u32; SIZE[0] * SIZE[1]];
        for (place, index) in layers {
            // Two layers are video, uploaded anew for each frame.
            let video = (place < 2).then(|| picture(index).upload(&gpu));
            let layer = video.as_ref().unwrap_or(&stills[index]);
            current = gpu.call_image(&overlay, args! { below: &current, layer: layer })?;
            for (at, pixel) in expected.iter_mut().enumerate() {
                let value = picture(index).at((at % SIZE[0]) as i64, (at / SIZE[0]) as i64)[0];
                *pixel = (*pixel * 31 + (value * 255.0).round_ties_even() as u32) % 65521;
            }
        }
        pending.push_back((frame, current.read_later::<f32>()?, expected));
        while pending.len() > if frame < 255 { 2 } else { 0 } {
            let (frame, pixels, expected) = pending.pop_front().unwrap();
            assert_eq!(pixels.wait()?, expected.map(|pixel| pixel as f32), "frame {frame}");
        }
        most.push(gpu.stats().bytes_reserved + gpu.stats().bytes_staging);
    }
    let [early, late] = [&most[..128], &most[128..]].map(|half| *half.iter().max().unwrap());
    // How many blocks are in flight depends on timing: a block of constants, and three frames.
    assert!(late <= early + (256 << 10) + 3 * 64 * 432, "{early} grew to {late}");
    Ok(())
}
