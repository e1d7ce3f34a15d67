//! volten on an application's device, sharing objects and semaphores with it.

mod client;
#[cfg(unix)]
mod external;

use std::sync::Arc;

use ash::vk::{self, Handle};
use client::{Client, SIZE};
use volten::interop::{self, ForeignDevice, ImageLayout, Semaphore};
use volten::{Error, Feature, Format, Gpu, Kernel, Result, args};
use volten_tests::{Messages, gpu, in_child};

use crate::runtime::add_in_place;

const NO_SEMAPHORES: [&[vk::Semaphore]; 2] = [&[], &[]];

/// Runs `test` in a process of its own, since the client makes its device outside volten's lock.
fn with_client(test: impl FnOnce(&Client, &Gpu) -> Result<()>) {
    in_child(&[], || {
        let (index, messages) = (gpu().device().index, Messages::default());
        let client = Client::new(index, &messages);
        let device = ForeignDevice::new(client.raw).features([Feature::Timelines]);
        let queue = client.queue.clone();
        let device = device
            .queue_lock(move |work| {
                let _held = queue.lock();
                work();
            })
            .owner(client.clone());
        // SAFETY: the client made the device as the contract asks, and is its owner.
        let gpu = unsafe { interop::adopt(Gpu::builder(), device) }.unwrap();
        test(&client, &gpu).unwrap();
        let client = Arc::downgrade(&{ client });
        assert!(client.upgrade().is_some());
        drop(gpu);
        assert!(client.upgrade().is_none());
    });
}

#[test]
fn an_adopted_device_has_only_the_features_named_and_shares_its_queue() {
    with_client(|client, gpu| {
        assert!(gpu.device().has(Feature::Timelines) && !gpu.device().has(Feature::F64));
        assert_eq!(interop::with_device(gpu, |raw| raw), client.raw);
        let (add, mut data) = (add_in_place(), gpu.zeros::<u32>(2)?);
        std::thread::scope(|scope| {
            scope.spawn(|| (0..200).for_each(|_| client.submit(NO_SEMAPHORES, |_, _| {})));
            (0..200).try_for_each(|_| {
                gpu.run(&add, args! { data: &mut data, k: 1u32 }).and_then(|()| gpu.flush())
            })
        })?;
        assert_eq!(data.read()?, [200; 2]);
        Ok(())
    });
}

#[test]
fn voltens_own_device_takes_an_applications_submission() -> Result<()> {
    let gpu = gpu();
    // SAFETY: the loader is the system's.
    let entry = unsafe { ash::Entry::load() }.unwrap();
    let mut data = gpu.upload(&[1u32, 2])?;
    // SAFETY: the fill stays inside the buffer, and has finished before its pool is destroyed.
    unsafe {
        let buffer = vk::Buffer::from_raw(interop::lend_buffer(&mut data)?);
        interop::with_device(&gpu, |raw| {
            let instance = ash::Instance::load(entry.static_fn(), Handle::from_raw(raw.instance));
            let device = ash::Device::load(instance.fp_v1_0(), Handle::from_raw(raw.device));
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(raw.queue_family);
            let pool = device.create_command_pool(&info, None)?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool);
            let commands = device.allocate_command_buffers(&info.command_buffer_count(1))?;
            device.begin_command_buffer(commands[0], &Default::default())?;
            device.cmd_fill_buffer(commands[0], buffer, 4, 4, 9);
            device.end_command_buffer(commands[0])?;
            let (queue, submit) =
                (Handle::from_raw(raw.queue), vk::SubmitInfo::default().command_buffers(&commands));
            device.queue_submit(queue, &[submit], vk::Fence::null())?;
            device.queue_wait_idle(queue).map(|()| device.destroy_command_pool(pool, None))
        })
        .unwrap();
        interop::reclaim_buffer(&mut data);
    }
    assert_eq!(data.read()?, [1, 9]);
    Ok(())
}

#[test]
fn buffers_change_hands_both_ways_with_no_wait() {
    with_client(|client, gpu| {
        let (add, theirs) = (add_in_place(), client.buffer(16));
        let mut ours = gpu.upload(&[1u32, 2, 3, 4])?;
        gpu.run(&add, args! { data: &mut ours, k: 10u32 })?;
        // SAFETY: each use is submitted to the one queue, and the client outlives the `Gpu`.
        let mut wrapped = unsafe {
            let lent = vk::Buffer::from_raw(interop::lend_buffer(&mut ours)?);
            client.submit(NO_SEMAPHORES, |device, commands| {
                device.cmd_copy_buffer(
                    commands,
                    lent,
                    theirs,
                    &[vk::BufferCopy::default().size(16)],
                );
            });
            interop::reclaim_buffer(&mut ours);
            assert!(matches!(
                interop::wrap_buffer::<u8>(gpu, theirs.as_raw(), 15),
                Err(Error::Cast { .. })
            ));
            interop::wrap_buffer::<u32>(gpu, theirs.as_raw(), 4)?
        };
        gpu.run(&add, args! { data: &mut ours, k: 1000u32 })?;
        gpu.run(&add, args! { data: &mut wrapped, k: 100u32 })?;
        assert_eq!((ours.read()?[0], wrapped.read()?), (1011, vec![111, 112, 113, 114]));
        drop(wrapped);
        gpu.zeros::<u32>(4)?;
        // SAFETY: as above.
        let again = unsafe { interop::wrap_buffer::<u32>(gpu, theirs.as_raw(), 1) }?;
        assert_eq!(again.read()?, [111], "a wrapped buffer is neither reused nor destroyed");
        Ok(())
    });
}

#[test]
fn a_chain_of_small_steps_on_a_wrapped_buffer_needs_no_address() {
    let features = [Feature::DeviceAddress, Feature::Int64, Feature::MemoryModel];
    let gpu = gpu();
    let (add, mut ours) = (add_in_place(), gpu.zeros::<u32>(4).unwrap());
    let plan = volten::Plan::new(move |p, mut data: volten::Handle<u32>| {
        (0..10u32).try_for_each(|k| volten::Recorder::run(p, &add, args! { data: &mut data, k }))
    });
    let mut job = plan.job(&gpu);
    // SAFETY: the buffer is reclaimed after the last use of its wrapper.
    let mut wrapped = unsafe {
        interop::wrap_buffer::<u32>(&gpu, interop::lend_buffer(&mut ours).unwrap(), 4).unwrap()
    };
    assert!(!gpu.supports(&features) || job.explain(&mut wrapped).unwrap().barriers() == 0);
    job.run(&mut wrapped).unwrap();
    assert_eq!(wrapped.read().unwrap(), [45; 4]);
    drop(wrapped);
    // SAFETY: the read has waited for all work.
    unsafe { interop::reclaim_buffer(&mut ours) };
}

#[test]
fn a_wrapped_buffer_is_never_asked_for_its_address() {
    if !gpu().supports(crate::runtime::large::ADDRESSES) {
        return;
    }
    with_client(|client, gpu| {
        let len = super::runtime::large::over_the_range(gpu, 4);
        let theirs = client.buffer(4 * len as u64);
        // SAFETY: nothing reads it, and the client outlives the `Gpu`.
        let mut wrapped = unsafe { interop::wrap_buffer::<u32>(gpu, theirs.as_raw(), len) }?;
        let add = Kernel::builder().output::<u32>("data").wgsl("data[gid.x] = 1;")?;
        let eager = gpu.run(&add, args! { data: &mut wrapped }.threads(1));
        let plan = volten::Plan::new(move |p, mut data: volten::Handle<u32>| {
            volten::Recorder::run(p, &add, args! { data: &mut data }.threads(1))
        });
        for result in [eager, plan.job(gpu).run(&mut wrapped)] {
            assert!(
                matches!(result, Err(Error::Limit { limit: "max_storage_range", .. })),
                "{result:?}"
            );
        }
        Ok(())
    });
}

#[test]
fn images_change_hands_in_the_stated_layouts() {
    with_client(|client, gpu| {
        let builder = Kernel::builder().each_pixel("p").returns_image(Format::R32F);
        let (double, theirs) = (builder.wgsl("return p * 2.0;")?, client.image());
        let pixels = [1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0];
        let mut ours = gpu
            .call_image(&double, args! { p: &gpu.upload_image(Format::R32F, [3, 2], &pixels)? })?;
        let layers = vk::ImageSubresourceLayers::default()
            .aspect_mask(vk::ImageAspectFlags::COLOR)
            .layer_count(1);
        let region =
            vk::ImageCopy::default().src_subresource(layers).dst_subresource(layers).extent(SIZE);
        // SAFETY: each use is submitted to the one queue in the layout named, and the client outlives
        // the `Gpu`.
        let wrapped = unsafe {
            let mut blank = interop::wrap_image(gpu, theirs.as_raw(), Format::R32F, [3, 2], None)?;
            assert_eq!(blank.read::<f32>()?, [0.0; 6]);
            assert_eq!(
                interop::lend_image(&mut blank, ImageLayout::TransferDestination)?.image,
                theirs.as_raw()
            );
            drop(blank);
            let lent = interop::lend_image(&mut ours, ImageLayout::TransferSource)?;
            client.submit(NO_SEMAPHORES, |device, commands| {
                let (from, to) =
                    (vk::ImageLayout::TRANSFER_SRC_OPTIMAL, vk::ImageLayout::TRANSFER_DST_OPTIMAL);
                device.cmd_copy_image(
                    commands,
                    Handle::from_raw(lent.image),
                    from,
                    theirs,
                    to,
                    &[region],
                );
            });
            interop::reclaim_image(&mut ours, ImageLayout::TransferSource);
            interop::wrap_image(
                gpu,
                theirs.as_raw(),
                Format::R32F,
                [3, 2],
                Some(ImageLayout::TransferDestination),
            )?
        };
        gpu.run(&double, args! { p: &wrapped, result: &mut ours })?;
        assert_eq!(ours.read::<f32>()?, pixels.map(|pixel| pixel * 4.0));
        Ok(())
    });
}

#[test]
fn semaphores_hold_work_back_and_tell_of_its_end() {
    with_client(|client, gpu| {
        let (add, mut data) = (add_in_place(), gpu.zeros::<u32>(1)?);
        let timeline = client.semaphore(vk::SemaphoreType::TIMELINE);
        let [there, back] = [(); 2].map(|()| client.semaphore(vk::SemaphoreType::BINARY));
        // SAFETY: each signal is waited on once, and the client outlives the `Gpu`.
        unsafe {
            interop::signal(gpu, Semaphore::binary(there.as_raw()))?;
            client.submit([&[there], &[back]], |_, _| {});
            interop::wait(gpu, Semaphore::binary(back.as_raw()))?;
            gpu.run(&add, args! { data: &mut data, k: 1u32 })?;
            let earlier = gpu.wait_later()?;

            interop::wait(gpu, Semaphore::timeline(timeline.as_raw(), 1))?;
            gpu.run(&add, args! { data: &mut data, k: 1u32 })?;
            interop::signal(gpu, Semaphore::timeline(timeline.as_raw(), 2))?;
            earlier.wait()?;
            let held = gpu.wait_later()?.wait_timeout(std::time::Duration::from_millis(50));
            let release = vk::SemaphoreSignalInfo::default().semaphore(timeline).value(1);
            client.device.signal_semaphore(&release).unwrap();
            assert!(matches!(held, Err(Error::Timeout { .. })), "{held:?}");
            let (semaphores, values) = ([timeline], [2]);
            let done = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
            client.device.wait_semaphores(&done, 60_000_000_000).unwrap();
        }
        assert_eq!(data.read()?, [2]);
        Ok(())
    });
}

#[test]
fn a_drop_under_the_queues_lock_does_not_wait_for_a_submission() -> Result<()> {
    let (gpu, add) = (gpu(), add_in_place());
    let (mut data, doomed) = (gpu.zeros::<u32>(1)?, gpu.zeros::<u32>(100)?);
    gpu.run(&add, args! { data: &mut data, k: 1u32 })?;
    std::thread::scope(|scope| {
        interop::with_device(&gpu, |_| {
            scope.spawn(|| gpu.flush().unwrap());
            // By now that thread has most likely locked the stream, and waits for the queue.
            std::thread::sleep(std::time::Duration::from_millis(200));
            drop(doomed);
        });
    });
    assert_eq!((data.read()?, gpu.stats().bytes_in_use), (vec![1], 4));
    Ok(())
}
