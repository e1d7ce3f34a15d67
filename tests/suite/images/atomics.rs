//! Atomics on images of integers.

use volten::rust::{Atomic, Texture, Texture3d, Thread};
use volten::{Dimension, Error, Format, Image, ImageDesc, Kernel, Result, args};
use volten_tests::{gpu, gpu_with};

use super::three;

#[volten::kernel]
fn splat(#[each] x: u32, counts: &Texture3d<Atomic<u32>>, least: &Texture<Atomic<i32>>) {
    let at = [x % 4, x / 4 % 3, x / 12 % 3].map(|it| it as usize);
    counts[at].fetch_add(x);
    least[[at[0], at[2]]].fetch_min(-(x as i32));
}

#[test]
fn atomics_lose_no_update_and_are_dropped_outside() -> Result<()> {
    let builder = Kernel::builder().each::<u32>("x").output_image("counts", Format::R32U);
    let kernels = three(
        &builder.dimension("counts", Dimension::D3).output_image("least", Format::R32I),
        "let at = vec3(x % 4, x / 4 % 3, x / 12 % 3);
        textureAtomicAdd(counts, at, x);
        textureAtomicMin(least, at.xz, -i32(x));",
        "ivec3 at = ivec3(x % 4, x / 4 % 3, x / 12 % 3);
        imageAtomicAdd(counts, at, x);
        imageAtomicMin(least, at.xz, -int(x));",
        splat::kernel(),
    );
    let on_cpu = (
        Texture3d::new([3, 3, 2], (0..18).map(|_| Atomic::new(0)).collect()),
        Texture::new([3, 2], (0..6).map(|_| Atomic::new(0)).collect()),
    );
    (0..50_001)
        .filter(|x| x % 4 < 3 && x / 12 % 3 < 2)
        .for_each(|x| splat(x, &on_cpu.0, &on_cpu.1));
    let gpu = gpu();
    let x = gpu.upload(&Vec::from_iter(0..50_001u32))?;
    for kernel in &kernels {
        let mut counts = Image::new(&*gpu, ImageDesc::volume(Format::R32U, [3, 3, 2]))?;
        let mut least = gpu.image(Format::R32I, [3, 2])?;
        gpu.run(kernel, args! { x: &x, counts: &mut counts, least: &mut least })?;
        assert_eq!(
            counts.read::<u32>()?,
            Vec::from_iter(on_cpu.0.pixels().iter().map(Atomic::load))
        );
        assert_eq!(
            least.read::<i32>()?,
            Vec::from_iter(on_cpu.1.pixels().iter().map(Atomic::load))
        );
    }
    Ok(())
}

#[test]
fn a_retry_loop_ends_outside_the_image_and_references_can_be_chosen() -> Result<()> {
    #[volten::kernel]
    fn bump(thread: Thread, image: &Texture<Atomic<u32>>) -> u32 {
        let pixel = if thread.x() < 40 { &image[[thread.x() % 2, 0]] } else { &image[[0, 7]] };
        let mut seen = 9;
        while let Err(found) = pixel.compare_exchange(seen, seen + 3) {
            seen = found;
        }
        seen
    }

    let gpu = gpu();
    let mut image = gpu.upload_image(Format::R32U, [2, 1], &[0u32, 1])?;
    let mut seen = bump::call(&*gpu, 42, &mut image)?.read()?;
    assert_eq!((image.read::<u32>()?, seen.split_off(40)), (vec![60, 61], vec![9, 9]));
    seen.sort_unstable();
    assert!(seen.into_iter().eq((0..20).flat_map(|it| [3 * it, 3 * it + 1])));
    Ok(())
}

#[test]
fn surplus_threads_of_a_short_kernel_change_nothing() -> Result<()> {
    let gpu = gpu();
    let builder = Kernel::builder().output_image("count", Format::R32U).workgroup_size([8, 8, 1]);
    let kernel = builder.glsl("void main() { barrier(); imageAtomicAdd(count, ivec2(0), 1u); }")?;
    let mut count = gpu.image(Format::R32U, [1, 1])?;
    gpu.run(&kernel, args! { count: &mut count }.threads([9, 3]))?;
    assert_eq!(count.read::<u32>()?, [27]);
    Ok(())
}

#[test]
fn checked_mode_reports_an_atomic_outside() -> Result<()> {
    let gpu = gpu_with(|builder| builder.checked(true));
    let mut counts = Image::new(&*gpu, ImageDesc::volume(Format::R32U, [3, 3, 2]))?;
    splat::run(&*gpu, &gpu.upload(&[3u32])?, &mut counts, &mut gpu.image(Format::R32I, [4, 3])?)?;
    let Err(Error::OutOfRange(access)) = gpu.wait() else { panic!("the atomic was not reported") };
    assert!(access.to_string().contains("wrote `counts` at pixel [3, 0, 0]"), "{access}");
    Ok(())
}
