//! Kernels that this release saved, in `saved/`, and the same as the running release saves them.

use volten::rust::{Atomic, Grid, Texture3d, Thread, workgroup};
use volten::{Format, Handle, Image, ImageDesc, Kernel, Plan, Recorder, args, closure};

use crate::support::{Outcome, on_gpu};

#[volten::kernel]
fn value(#[each] x: u32, table: &Grid<u32>, offset: usize) -> u32 {
    table[[x as usize, offset]] + 1
}

#[volten::kernel(workgroup_size = [2, 1, 1])]
fn grouped(thread: Thread, #[each] x: u32, sum: &[Atomic<u32>]) {
    let most = workgroup::reduce(x, 0, |a, b| a.max(b));
    if thread.local_index() == 0 {
        sum[0].fetch_add(most);
    }
}

/// It needs format 2.
#[volten::kernel(format = Rgba16I, dimension = D3)]
fn coarse(thread: Thread, volume: &Texture3d<[i32; 4]>) -> [i32; 4] {
    volume.load_level(thread.id(), 1).map(|it| -it)
}

fn versions(shipped: &[u8], now: volten::Result<Kernel>) -> volten::Result<[Kernel; 3]> {
    // SAFETY: `to_bytes` wrote all of them.
    let load = |bytes: &[u8]| unsafe { Kernel::from_bytes(bytes) };
    Ok([load(shipped)?, load(&load(shipped)?.to_bytes())?, load(&now?.to_bytes())?])
}

#[test]
fn a_value_kernel_runs_and_fuses() -> Outcome {
    on_gpu(|gpu| {
        let table = gpu.upload(&[1u32, 2, 3, 4])?.with_shape([2, 2])?;
        let x = gpu.upload(&[1u32, 0])?;
        for value in versions(include_bytes!("../saved/value.kernel"), value::kernel())? {
            let plan = Plan::new(move |p, (x, table): (Handle<u32>, Handle<u32>)| {
                let found = p.call::<u32>(&value, args! { x: &x, table: &table, offset: 1u32 })?;
                p.map(&found, closure!(|it| it * 10))
            });
            let mut job = plan.job(gpu);
            assert_eq!(job.run((&x, &table))?.read()?, [50, 40]);
            assert_eq!(job.explain((&x, &table))?.dispatches(), 1);
        }
        Ok(())
    })
}

#[test]
fn a_kernel_keeps_its_workgroup() -> Outcome {
    on_gpu(|gpu| {
        let x = gpu.upload(&[1u32, 5, 3, 2, 7])?;
        for grouped in versions(include_bytes!("../saved/grouped.kernel"), grouped::kernel())? {
            let mut sum = gpu.zeros::<u32>(1)?;
            gpu.run(&grouped, args! { x: &x, sum: &mut sum })?;
            assert_eq!(sum.read()?, [15]);
        }
        Ok(())
    })
}

#[test]
fn a_kernel_keeps_its_volumes_levels_and_integers() -> Outcome {
    on_gpu(|gpu| {
        let mut volume = Image::new(gpu, ImageDesc::volume(Format::R8I, [2, 2, 4]).with_levels(2))?;
        volume.level_mut(1)?.write(&[5i8, -6])?;
        for coarse in versions(include_bytes!("../saved/coarse.kernel"), coarse::kernel())? {
            let image = gpu.call_image(&coarse, args! { volume: &volume }.threads([1, 1, 2]))?;
            assert_eq!(image.desc(), ImageDesc::volume(Format::Rgba16I, [1, 1, 2]));
            assert_eq!(image.read::<[i16; 4]>()?, [[-5, 0, 0, -1], [6, 0, 0, -1]]);
        }
        Ok(())
    })
}
