//! Small heaps, memory that is not coherent or not cached, and transfer queues that take no image.

use volten::{Error, Fallback, Format, Gpu};
use volten_sys::Imitation::{CoarseTransfers, NonCoherent, SmallHeap, Uncached};
use volten_sys::{Buffer, CommandPool, DeviceOptions, Fence, Instance, Location};
use volten_sys::{QueueKind, Reuse, Stage, Submission};
use volten_tests::{gpu_with, in_child};

use super::imitating;

const MIB: usize = 1 << 20;

/// Runs `body` in a process that forces no fallback, since it looks at which way data goes.
fn without_fallbacks(body: impl FnOnce()) {
    in_child(&[("VOLTEN_FALLBACKS", "")], body);
}

#[test]
fn buffers_and_images_go_on_past_a_small_heap() {
    let gpu = imitating(SmallHeap);
    let marked = |mib: usize| {
        let mut buffer = gpu.zeros::<u8>(mib * MIB).unwrap();
        buffer.slice_mut(mib * MIB - 1..).write(&[mib as u8]).unwrap();
        buffer
    };
    // The first two fill the small heap, and the last could never have been in it.
    let buffers = [128, 120, 20, 260].map(|mib| (mib, marked(mib)));
    let image = gpu.upload_image(Format::R8, [4096, 4096], &vec![9u8; 16 * MIB]).unwrap();
    for (mib, buffer) in &buffers {
        assert_eq!(buffer.slice(mib * MIB - 2..).read().unwrap(), [0, *mib as u8]);
    }
    assert!(image.read::<u8>().unwrap() == vec![9; 16 * MIB]);
}

#[test]
fn a_budget_above_a_small_heap_is_the_bound() {
    let gpu = gpu_with(|builder| builder.imitate(&[SmallHeap]).memory_budget(300 * MIB as u64));
    let _held = gpu.zeros::<u8>(280 * MIB).unwrap();
    let error = gpu.zeros::<u8>(30 * MIB).unwrap_err();
    assert!(matches!(error, Error::OutOfMemory { .. }) && error.to_string().contains("budget"));
}

/// Shows that the tests on this imitation can fail.
#[test]
fn cached_memory_is_stale_until_it_is_flushed_or_invalidated() -> volten_sys::Result<()> {
    let mut options = DeviceOptions::default();
    options.imitations = [NonCoherent].into_iter().collect();
    let index = gpu_with(|builder| builder).device().index;
    let device = Instance::new(Default::default())?.adapters()?[index].open(options)?;
    let [from, to] = [(); 2].map(|()| Buffer::new(&device, 4, Location::Cached).unwrap());
    let coherent = Buffer::new(&device, 4, Location::Readback)?;
    assert!(from.is_cached() && !coherent.is_cached() && coherent.host_cache().is_none());
    let copy = || -> volten_sys::Result<()> {
        let (mut pool, fence) =
            (CommandPool::new(&device, QueueKind::Compute)?, Fence::new(&device)?);
        let mut encoder = pool.begin(Reuse::Once)?;
        // SAFETY: the ranges are in bounds, and everything outlives the wait.
        unsafe {
            encoder.copy(from.span(0, 4), to.span(0, 4));
            encoder.barrier(Stage::Transfer.into(), Stage::Host.into());
            device.submit(QueueKind::Compute, Submission::of(&[encoder.end()?]), &fence)?;
        }
        fence.wait(std::time::Duration::MAX).map(drop)
    };
    let [source, target] = [&from, &to].map(|it| it.mapped().unwrap().cast::<u32>());
    // SAFETY: both are mapped and alive, and each copy has finished when it returns.
    unsafe {
        source.write(1);
        from.host_cache().unwrap().flush(4)?;
        source.write(2);
        copy()?;
        to.host_cache().unwrap().invalidate(4)?;
        assert_eq!(target.read(), 1);
        from.host_cache().unwrap().flush(4)?;
        copy()?;
        assert_eq!(target.read(), 1);
        to.host_cache().unwrap().invalidate(4)?;
        assert_eq!(target.read(), 2);
    }
    Ok(())
}

#[test]
fn reads_are_staged_in_cached_memory_only_if_there_is_some() {
    let is_staged = |imitation| {
        let gpu = imitating(imitation);
        let data: Vec<u32> = (0..10_000).collect();
        let buffer = gpu.upload(&data).unwrap();
        assert_eq!(buffer.read().unwrap(), data);
        gpu.stats().bytes_staging > 0
    };
    without_fallbacks(|| {
        assert!(is_staged(NonCoherent));
        assert!(!is_staged(Uncached));
    });
}

#[test]
fn reused_staging_memory_is_never_stale() {
    let gpu = imitating(NonCoherent);
    for len in [1, 65, 100_001, 9 * MIB / 4 + 1] {
        let mut buffer = gpu.zeros::<u32>(len).unwrap();
        for value in 1..3 {
            buffer.fill(value).unwrap();
            let later = buffer.read_later().unwrap();
            assert!(buffer.read().unwrap() == vec![value; len], "{len}");
            assert!(later.wait().unwrap() == vec![value; len], "{len}");
        }
    }
}

#[test]
fn pinned_memory_is_flushed_and_invalidated_as_it_changes_hands() -> volten::Result<()> {
    let gpu = imitating(NonCoherent);
    let (mut host, mut buffer) = (gpu.host_buffer::<u32>(3)?, gpu.upload(&[9u32; 3])?);
    buffer.write_from_host(&host)?;
    assert_eq!(buffer.read()?, [0; 3]);

    host.as_mut_slice()?.copy_from_slice(&[1, 2, 3]);
    assert_eq!(host.as_slice()?, [1, 2, 3]);
    buffer.write_from_host(&host)?;
    buffer.slice_mut(..1).fill(7)?;
    buffer.read_to_host(&mut host)?;
    host.as_mut_slice()?[2] = 8;
    buffer.write_from_host(&host)?;
    assert_eq!(buffer.read()?, [7, 2, 8]);

    // From the device and back to it, with no look in between.
    host.as_mut_slice()?.fill(5);
    gpu.upload(&[4u32; 3])?.read_to_host(&mut host)?;
    buffer.write_from_host(&host)?;
    assert_eq!((buffer.read()?, host.as_slice()?), (vec![4; 3], &[4; 3][..]));
    Ok(())
}

#[test]
fn a_coarse_transfer_queue_takes_buffers_and_no_images() {
    // A copy on the transfer queue is submitted at once, and a short one in the stream is not.
    let submits = |upload: &dyn Fn(&Gpu) -> u64| {
        let gpu = gpu_with(|it| {
            it.imitate(&[CoarseTransfers]).fallback(Fallback::Staging).checked(false)
        });
        upload(&gpu) > 0
    };
    let data: Vec<u8> = (0..MIB).map(|i| (i % 251) as u8).collect();
    let buffer = |gpu: &Gpu| {
        let (buffer, submissions) = (gpu.upload(&data).unwrap(), gpu.stats().submissions);
        assert!(buffer.read().unwrap() == data);
        submissions
    };
    let image = |gpu: &Gpu| {
        let image = gpu.upload_image(Format::R8, [1024, 1024], &data).unwrap();
        let submissions = gpu.stats().submissions;
        assert!(image.read::<u8>().unwrap() == data);
        submissions
    };
    assert!(submits(&buffer));
    assert!(!submits(&image));
}
