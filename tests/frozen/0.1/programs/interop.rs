//! volten on an application's device. The application is written in volten-sys.

use std::sync::Arc;
use std::time::Duration;

use volten::interop::{self, ForeignDevice, ImageLayout, RawDevice, RawImage, Semaphore};
use volten::{Error, Feature, Format, Gpu, Kernel, args};
use volten_sys::ash::vk::{self, Handle};
use volten_sys::{
    Buffer, Device, DeviceOptions, Fence, Image, Location, QueueKind, Signal, Submission,
};

use crate::support::sys::{on_device, submit, words};
use crate::support::{Outcome, add};

/// Runs `test` with the application's device and a `Gpu` on it, which has no optional feature but
/// timelines.
fn on_both(test: impl FnOnce(&Arc<Device>, &Gpu) -> Outcome) -> Outcome {
    on_device(DeviceOptions::default(), |device| {
        let raw = RawDevice::new(
            device.adapter().instance().raw().handle().as_raw(),
            device.adapter().raw().as_raw(),
            device.raw().handle().as_raw(),
            device.with_queue(QueueKind::Compute, Handle::as_raw),
            device.queue_family(QueueKind::Compute),
        );
        let (maker, owner) = (device.clone(), Arc::new(()));
        let foreign = ForeignDevice::new(raw)
            .features(device.info().features.iter().filter(|&it| it == Feature::Timelines))
            .queue_lock(move |work| maker.with_queue(QueueKind::Compute, |_| work()))
            .owner(owner.clone());
        // SAFETY: volten-sys switched on all that the device offers, and the lock is its own.
        let gpu = unsafe { interop::adopt(Gpu::builder(), foreign) }?;
        assert_eq!(interop::with_device(&gpu, |seen| seen), raw);
        assert!(Arc::strong_count(&owner) > 1);
        test(device, &gpu)?;
        drop(gpu);
        assert_eq!(Arc::strong_count(&owner), 1);
        Ok(())
    })
}

#[test]
fn an_adopted_device_has_only_the_features_named() -> Outcome {
    on_both(|_, gpu| {
        let wide = Kernel::builder().each_mut::<f64>("x").wgsl("x += x;")?;
        let result = gpu.run(&wide, args! { x: &mut gpu.zeros::<f64>(1)? });
        assert!(matches!(result, Err(Error::MissingFeature { feature: Feature::F64, .. })));
        Ok(())
    })
}

#[test]
fn buffers_change_hands_both_ways() -> Outcome {
    on_both(|device, gpu| {
        let (mut ours, theirs) =
            (gpu.upload(&[1u32, 2])?, Buffer::new(device, 8, Location::Device)?);
        // SAFETY: each use has finished before a buffer changes hands, and both outlive the wait.
        let wrapped = unsafe {
            let lent =
                Buffer::from_raw(device, Handle::from_raw(interop::lend_buffer(&mut ours)?), 8);
            submit(device, |encoder| {
                encoder.copy(lent.span(0, 8), theirs.span(0, 8));
                encoder.full_barrier(None);
                encoder.fill(lent.span(4, 4), 9);
                Ok(())
            })?;
            interop::reclaim_buffer(&mut ours);
            interop::wrap_buffer::<u32>(gpu, theirs.raw().as_raw(), 2)?
        };
        assert_eq!(gpu.call::<u32>(&add()?, args! { x: &wrapped, k: 10u32 })?.read()?, [11, 12]);
        assert_eq!(ours.read()?, [1, 9]);
        drop(wrapped);
        Ok(gpu.wait()?)
    })
}

#[test]
fn images_change_hands_both_ways() -> Outcome {
    on_both(|device, gpu| {
        let mut ours = gpu.upload_image(Format::Rgba8, [1, 1], &[7u32])?;
        let theirs = Image::new(device, Format::Rgba8, [1, 1])?;
        let seen = Buffer::new(device, 4, Location::Readback)?;
        // SAFETY: each image is in the layout named for it, and both outlive the wait.
        unsafe {
            use ImageLayout::{General, ShaderRead, TransferDestination, TransferSource};
            for layout in [ShaderRead, TransferSource, TransferDestination] {
                assert_ne!(interop::lend_image(&mut ours, layout)?.view, 0);
                interop::reclaim_image(&mut ours, layout);
            }
            let RawImage { image, .. } = interop::lend_image(&mut ours, General)?;
            let lent = Image::from_raw(device, Handle::from_raw(image), Format::Rgba8, [1, 1])?;
            submit(device, |encoder| {
                encoder.copy_from_image(lent.rows(), seen.span(0, 4));
                Ok(())
            })?;
            drop(lent);
            interop::reclaim_image(&mut ours, General);
            assert_eq!(words(&seen)?, [7]);

            let wrap = |layout| {
                interop::wrap_image(gpu, theirs.raw().as_raw(), Format::Rgba8, [1, 1], layout)
            };
            let mut wrapped = wrap(None)?;
            assert_eq!(wrapped.read::<u32>()?, [0]);
            wrapped.write(&[5u32])?;
            drop(wrapped);
            gpu.wait()?;
            assert_eq!(wrap(Some(General))?.read::<u32>()?, [5]);
        }
        Ok(gpu.wait()?)
    })
}

#[test]
fn semaphores_order_the_two_sides() -> Outcome {
    on_both(|device, gpu| {
        let semaphore = |kind| {
            let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(kind);
            let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
            // SAFETY: Vulkan 1.2 has both kinds, and volten-sys has switched timelines on.
            unsafe { device.raw().create_semaphore(&info, None) }
        };
        let binary = semaphore(vk::SemaphoreType::BINARY)?;
        let timeline = semaphore(vk::SemaphoreType::TIMELINE)?;
        let (waits, signals) = ([Signal::binary(binary)], [Signal::timeline(timeline, 3)]);
        let (fence, mut submission) = (Fence::new(device)?, Submission::default());
        (submission.waits, submission.signals) = (&waits, &signals);
        // SAFETY: each wait follows its signal, and the semaphores outlive all work.
        unsafe {
            interop::signal(gpu, Semaphore::binary(binary.as_raw()))?;
            device.submit(QueueKind::Compute, submission, &fence)?;
            interop::wait(gpu, Semaphore::timeline(timeline.as_raw(), 3))?;
            interop::signal(gpu, Semaphore::timeline(timeline.as_raw(), 4))?;
            gpu.wait()?;
            assert!(fence.wait(Duration::MAX)?);
            device.wait_idle()?;
            assert_eq!(device.raw().get_semaphore_counter_value(timeline)?, 4);
            device.raw().destroy_semaphore(binary, None);
            device.raw().destroy_semaphore(timeline, None);
        }
        Ok(())
    })
}
