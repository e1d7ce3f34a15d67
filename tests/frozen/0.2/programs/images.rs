//! Images of integers, with layers, depth and levels.

use volten::rust::{Atomic, Texture, Texture3d, TextureArray, Thread};
use volten::{Format, Image, ImageDesc, Sampler, algo, closure};

use crate::support::{Outcome, assert_near, on_gpu};

#[test]
fn kernels_return_store_and_count_pixels() -> Outcome {
    #[volten::kernel(format = Rgba8U, dimension = D2Array)]
    fn number(thread: Thread) -> [u32; 4] {
        [thread.x() as u32, thread.z() as u32, 300, 0]
    }

    #[volten::kernel]
    fn copy(
        thread: Thread,
        #[each_pixel] pixel: [f32; 4],
        #[format(R32F)] to: &mut Texture,
        counts: &Texture<Atomic<u32>>,
    ) {
        to.store([thread.x(), 0], pixel);
        counts[[0, 0]].fetch_add(1);
    }

    on_gpu(|gpu| {
        let layers = number::call(gpu, [2, 1, 2])?;
        assert_eq!(layers.desc(), ImageDesc::layered(Format::Rgba8U, [2, 1, 2]));
        assert_eq!(layers.read::<[u8; 4]>()?[3], [1, 1, 255, 0]);
        let texture = layers.as_texture::<TextureArray<[u32; 4]>>();
        let loaded = gpu.generate(3, closure!(|layer| texture.load([0, 0, layer])[2]))?;
        assert_eq!(loaded.read()?, [255, 255, 0]);

        let from = gpu.upload_image(Format::Bgra8, [2, 1], &[[255u8, 0, 0, 0], [0, 0, 255, 0]])?;
        let (mut to, mut counts) =
            (gpu.image(Format::R32F, [2, 1])?, gpu.image(Format::R32U, [1, 1])?);
        counts.fill_integers([5; 4])?;
        copy::run(gpu, [2, 1], &from, &mut to, &mut counts)?;
        assert_eq!((to.read::<f32>()?, counts.read::<u32>()?), (vec![0.0, 1.0], vec![7]));
        Ok(())
    })
}

#[test]
fn a_volume_has_levels_and_is_sampled() -> Outcome {
    #[volten::kernel]
    fn probe(volume: &Texture3d, how: Sampler, #[each] level: f32) -> f32 {
        volume.sample_level(how, [0.5, 0.5, 0.25], level)[0]
    }

    on_gpu(|gpu| {
        let desc = ImageDesc::volume(Format::Rgba8, [1, 1, 4]).with_all_levels();
        let mut volume = Image::upload(gpu, desc, &[0, 204, 51, 51].map(|it: u8| [it; 4]))?;
        algo::generate_mipmaps(gpu, &mut volume)?;
        assert_eq!(volume.level(1)?.read::<[u8; 4]>()?, [[102; 4], [51; 4]]);
        volume.level_mut(2)?.write(&[255u8; 4])?;
        let levels = gpu.upload(&[0.0, 1.0, 9.0])?;
        assert_near(
            &probe::call(gpu, &volume, Sampler::LINEAR, &levels)?.read()?,
            &[0.4, 0.4, 1.0],
        );
        Ok(())
    })
}
