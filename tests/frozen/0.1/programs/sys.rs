//! volten-sys on its own.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use volten_sys::ash::vk::{self, Handle};
use volten_sys::{
    BindingKind, Buffer, CommandPool, Descriptor, Device, DeviceOptions, Edge, Feature, Fence,
    ForeignDevice, Format, Image, Location, Pipeline, PipelineCache, PipelineOptions, QueueKind,
    Reuse, Sampler, Samplers, Stage, Stages, Submission, Timeline, Timestamps,
};

use crate::support::sys::{on_device, submit, words};
use crate::support::{Outcome, spirv};

const TO_GENERAL: [vk::ImageLayout; 2] = [vk::ImageLayout::UNDEFINED, vk::ImageLayout::GENERAL];

#[test]
fn a_device_describes_itself_and_leaves_out_features() -> Outcome {
    let mut options = DeviceOptions::default();
    options.without.insert(Feature::F64);
    options.max_chunk_bytes = 1 << 20;
    on_device(options, |device| {
        let adapter = device.adapter();
        assert!(adapter.is_suitable() && !device.is_lost() && !device.info().has(Feature::F64));
        assert!(!device.cache_identity().is_empty() && !device.raw().handle().is_null());
        // SAFETY: the physical device is the instance's.
        let properties =
            unsafe { adapter.instance().raw().get_physical_device_properties(adapter.raw()) };
        assert_eq!(properties.device_name_as_c_str()?.to_str()?, adapter.info().name);

        let queues = [QueueKind::Compute, QueueKind::Transfer];
        let [compute, transfer] = queues.map(|kind| device.with_queue(kind, |queue| queue));
        assert_eq!(device.has_transfer_queue(), compute != transfer);
        if device.can_map() {
            assert!(Buffer::new(device, 4, Location::DeviceMapped)?.mapped().is_some());
        }
        Ok(())
    })
}

#[test]
fn buffers_are_filled_and_copied() -> Outcome {
    on_device(DeviceOptions::default(), |device| {
        let upload = Buffer::new(device, 8, Location::Upload)?;
        let mut middle = Buffer::new(device, 16, Location::Device)?;
        let readback = Buffer::new(device, 16, Location::Readback)?;
        middle.set_name("middle");
        assert!(device.allocated_bytes() >= 40);
        assert!(!middle.is_cached() || middle.mapped().is_some());
        let mapped = upload.mapped().ok_or("it is not mapped")?;
        assert_eq!(mapped.addr().get() % Buffer::MAPPED_ALIGNMENT, 0);
        let whole = middle.span(0, middle.size());
        assert_eq!(whole.part(8, 8).bytes(), 8);
        // SAFETY: every range is in bounds, and each buffer outlives the wait.
        unsafe {
            mapped.cast().write([1u32, 2]);
            let alias = Buffer::from_raw(device, middle.raw(), 8);
            submit(device, |encoder| {
                encoder.copy(upload.span(0, 8), alias.span(0, 8));
                encoder.fill(whole.part(8, 8), 7);
                encoder.barrier(Stage::Transfer.into(), Stage::Transfer.into());
                encoder.copy(whole, readback.span(0, 16));
                Ok(())
            })?;
            assert_eq!(words(&readback)?, [1, 2, 7, 7]);
        }
        Ok(())
    })
}

#[test]
fn images_are_cleared_and_copied_by_rows() -> Outcome {
    on_device(DeviceOptions::default(), |device| {
        let mut first = Image::new(device, Format::Rgba8, [1, 2])?;
        let second = Image::new(device, Format::Rgba8, [1, 2])?;
        let buffer = Buffer::new(device, 8, Location::Readback)?;
        first.set_name("first");
        assert_eq!((first.format(), first.size()), (Format::Rgba8, [1, 2]));
        assert_eq!((first.rows().row_bytes(), first.rows().bytes()), (4, 8));
        assert_ne!(first.raw_view(), second.raw_view());
        // SAFETY: each copy is between equal sizes, and everything outlives the wait.
        unsafe {
            let alias = Image::from_raw(device, second.raw(), Format::Rgba8, [1, 2])?;
            submit(device, |encoder| {
                encoder.fill(buffer.span(0, 4), 7);
                encoder.full_barrier(Some((first.rows(), TO_GENERAL)));
                encoder.full_barrier(Some((second.rows(), TO_GENERAL)));
                encoder.clear(first.rows(), [1.0; 4]);
                encoder.full_barrier(None);
                encoder.copy_to_image(buffer.span(0, 4), first.rows().part(4, 4));
                encoder.full_barrier(None);
                encoder.copy_image(first.rows(), second.rows());
                encoder.full_barrier(None);
                encoder.copy_from_image(alias.rows(), buffer.span(0, 8));
                Ok(())
            })?;
            assert_eq!(words(&buffer)?, [u32::MAX, 7]);
        }
        Ok(())
    })
}

#[test]
fn a_pipeline_takes_each_kind_of_binding() -> Outcome {
    use BindingKind::{CombinedImage, SampledImage, Storage, StorageImage, Uniform, Vacant};
    let kinds =
        [Storage, Uniform, StorageImage, SampledImage, CombinedImage, BindingKind::Sampler, Vacant];
    on_device(DeviceOptions::default(), |device| {
        // SAFETY: the first starts empty, and the second with what the first gave.
        let cache =
            unsafe { PipelineCache::new(device, &PipelineCache::new(device, &[])?.data()?) }?;
        let mut options = PipelineOptions::default();
        (options.name, options.bindings, options.push_constant_bytes) = ("sum", &kinds, 4);
        (options.full_subgroups, options.cache) = (false, Some(&cache));
        // SAFETY: glslc made the module, which uses what the options declare.
        let pipeline = unsafe { Pipeline::new(device, &spirv("bindings.spv")?, options) }?;
        assert_eq!((&**pipeline.name(), pipeline.bindings()), ("sum", &kinds[..]));
        assert!(!pipeline.raw().is_null());

        let sum = Buffer::new(device, 4, Location::Readback)?;
        let (term, groups) = (
            Buffer::new(device, 16, Location::Device)?,
            Buffer::new(device, 12, Location::Device)?,
        );
        let (image, samplers) = (Image::new(device, Format::R32F, [1, 1])?, Samplers::new(device)?);
        let nearest = Sampler::NEAREST.edge(Edge::Repeat);
        assert!(Sampler::LINEAR.is_linear() && !nearest.is_linear());
        let descriptors = [
            Descriptor::from(sum.span(0, 4)),
            Descriptor::from(term.span(0, 16)),
            Descriptor::storage_image(image.rows()),
            Descriptor::sampled_image(image.rows(), vk::Sampler::null()),
            Descriptor::sampled_image(image.rows(), samplers.raw(nearest)),
            Descriptor::sampler(samplers.raw(nearest)),
            Descriptor::NONE,
        ];
        // SAFETY: the descriptors suit the bindings, and everything outlives the wait.
        unsafe {
            submit(device, |encoder| {
                encoder.fill(sum.span(0, 4), 0);
                encoder.fill(term.span(0, 16), 10f32.to_bits());
                encoder.fill(groups.span(0, 12), 1);
                encoder.full_barrier(Some((image.rows(), TO_GENERAL)));
                encoder.clear(image.rows(), [1.0; 4]);
                encoder.full_barrier(None);
                encoder.set_pipeline(&pipeline);
                encoder.set_bindings(&pipeline, &descriptors)?;
                encoder.set_push_constants(&pipeline, &100f32.to_ne_bytes());
                encoder.dispatch([1, 1, 1]);
                encoder.barrier(Stage::Compute.into(), Stage::Compute.into());
                encoder.dispatch_indirect(groups.span(0, 12));
                Ok(())
            })?;
            assert_eq!(words(&sum)?.map(f32::from_bits), [226.0]);
        }
        Ok(())
    })
}

#[test]
fn a_command_buffer_is_submitted_twice_in_the_order_of_a_timeline() -> Outcome {
    on_device(DeviceOptions::default(), |device| {
        let (mut pool, mut fence) =
            (CommandPool::new(device, QueueKind::Transfer)?, Fence::new(device)?);
        let timeline =
            device.info().has(Feature::Timelines).then(|| Timeline::new(device)).transpose()?;
        let mut encoder = pool.begin(Reuse::Often)?;
        let commands = [encoder.raw()];
        assert_eq!([encoder.end()?], commands);
        for value in 0..2 {
            let at = |value| Vec::from_iter(timeline.iter().map(|it| it.at(value)));
            let (waits, signals, mut submission) =
                (at(value), at(value + 1), Submission::default());
            (submission.commands, submission.waits, submission.signals) =
                (&commands, &waits, &signals);
            assert!(
                !fence.is_signalled()? && !fence.wait(Duration::ZERO)? && !fence.raw().is_null()
            );
            // SAFETY: the fence is not signalled, and everything outlives the wait.
            unsafe { device.submit(QueueKind::Transfer, submission, &fence) }?;
            device.wait_idle()?;
            assert!(fence.wait(Duration::MAX)? && fence.is_signalled()?);
            fence.reset()?;
        }
        Ok(pool.reset()?)
    })
}

#[test]
fn a_queue_with_a_clock_writes_timestamps() -> Outcome {
    on_device(DeviceOptions::default(), |device| {
        let Some(clock) = device.clock(QueueKind::Compute) else { return Ok(()) };
        assert!(clock.period > 0.0 && clock.bits > 0);
        let slots = Timestamps::new(device, 2)?;
        // SAFETY: the queue has a clock, and each slot is written once.
        unsafe {
            submit(device, |encoder| {
                (0..2).for_each(|slot| encoder.timestamp(&slots, slot));
                Ok(())
            })
        }?;
        assert!(matches!(slots.read()?[..], [first, second] if first > 0 && second > 0));
        Ok(())
    })
}

#[test]
fn an_adopted_device_submits_under_its_makers_lock() -> Outcome {
    on_device(DeviceOptions::default(), |device| {
        let locked = Arc::new(AtomicU32::new(0));
        let (count, mut foreign) = (locked.clone(), ForeignDevice::default());
        foreign.instance = device.adapter().instance().raw().handle();
        foreign.physical_device = device.adapter().raw();
        foreign.device = device.raw().handle();
        foreign.queue = device.with_queue(QueueKind::Compute, |queue| queue);
        foreign.queue_family = device.queue_family(QueueKind::Compute);
        foreign.features = device.info().features;
        foreign.owner = Some(device.clone());
        foreign.queue_lock = Some(Arc::new(move |work: &mut dyn FnMut()| {
            count.fetch_add(1, Ordering::Relaxed);
            work();
        }));
        // SAFETY: the handles are those of the owner, which does not use its queue meanwhile.
        unsafe { submit(&Device::adopt(foreign, DeviceOptions::default())?, |_| Ok(())) }?;
        assert!(locked.load(Ordering::Relaxed) > 0);
        Ok(())
    })
}

#[test]
fn stages_are_a_set() {
    let mut stages = Stages::default();
    assert!(stages.is_empty());
    stages.insert(Stage::Indirect);
    stages.insert(Stages::from(Stage::Host));
    assert!(stages.contains(Stage::Host) && !stages.contains(Stage::Compute));
    assert_eq!(stages.iter().filter(|stage| Stage::ALL.contains(stage)).count(), 2);
}
