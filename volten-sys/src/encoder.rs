//! What can be recorded in a command buffer.

use ash::vk;

use crate::descriptor::DescriptorPools;
use crate::rows::Area;
use crate::{Descriptor, Device, Pipeline, Result, Rows, Span, Stages};

const COMPUTE: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;
const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;

/// A command buffer that is being recorded.
///
/// Every `unsafe` method also requires that its pipelines, spans and images are this device's and stay
/// alive for as long as the command buffer is used, and that the pool's queue supports it. Images
/// are in the general layout.
#[derive(Debug)]
pub struct Encoder<'a> {
    pub(crate) device: &'a Device,
    pub(crate) raw: vk::CommandBuffer,
    pub(crate) descriptors: &'a mut DescriptorPools,
}

impl Encoder<'_> {
    /// The handle, for commands that have no method here.
    pub fn raw(&mut self) -> vk::CommandBuffer {
        self.raw
    }

    /// Makes later work in the stages `after` wait for earlier work in the stages `before`, and see
    /// its writes to any buffer or image.
    ///
    /// # Safety
    ///
    /// Neither set is empty.
    #[inline]
    pub unsafe fn barrier(&mut self, before: Stages, after: Stages) {
        #[cfg(feature = "faults")]
        if self.device.faults().drops_barriers() {
            return;
        }
        let (source, _, written) = before.scope();
        let (destination, reads, writes) = after.scope();
        let memory =
            [vk::MemoryBarrier::default().src_access_mask(written).dst_access_mask(reads | writes)];
        let flags = vk::DependencyFlags::empty();
        // SAFETY: each access belongs to one of its stages.
        unsafe {
            self.device.raw().cmd_pipeline_barrier(
                self.raw,
                source,
                destination,
                flags,
                &memory,
                &[],
                &[],
            )
        };
    }

    /// Makes all later work of any kind, and the host, wait for all earlier work and see its writes.
    /// It can also take an image, with its contents, from one layout to another.
    ///
    /// # Safety
    ///
    /// The image is in the first layout, unless that is undefined, and its usage allows the second.
    pub unsafe fn full_barrier(&mut self, image: Option<(Rows, [vk::ImageLayout; 2])>) {
        use vk::{AccessFlags as Access, PipelineStageFlags as At};
        let any = Access::MEMORY_READ | Access::MEMORY_WRITE;
        let memory = vk::MemoryBarrier::default()
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_access_mask(any | Access::HOST_READ);
        let image = image.map(|(rows, [from, to])| {
            vk::ImageMemoryBarrier::default()
                .src_access_mask(Access::MEMORY_WRITE)
                .dst_access_mask(any)
                .old_layout(from)
                .new_layout(to)
                .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
                .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
                .image(rows.image)
                .subresource_range(rows.whole_image())
        });
        let (before, after) = (At::ALL_COMMANDS, At::ALL_COMMANDS | At::HOST);
        let (functions, flags) = (self.device.raw(), vk::DependencyFlags::empty());
        // SAFETY: the caller answers for the image.
        unsafe {
            functions.cmd_pipeline_barrier(
                self.raw,
                before,
                after,
                flags,
                &[memory],
                &[],
                image.as_slice(),
            )
        };
    }

    /// Releases a [shared](crate::Buffer::is_shared) buffer to its other users.
    ///
    /// # Safety
    ///
    /// This is for the compute queue, which has the buffer.
    pub unsafe fn release(&mut self, span: Span) {
        // SAFETY: the caller answers for the ownership.
        unsafe { self.transfer_ownership(span, true) };
    }

    /// Acquires a shared buffer from its other users.
    ///
    /// # Safety
    ///
    /// This is for the compute queue, and they have released the buffer.
    pub unsafe fn acquire(&mut self, span: Span) {
        // SAFETY: the caller answers for the ownership.
        unsafe { self.transfer_ownership(span, false) };
    }

    /// # Safety
    ///
    /// This is for the compute queue, which has the buffer just if it `is_release`.
    unsafe fn transfer_ownership(&mut self, span: Span, is_release: bool) {
        let own = self.device.queue_family(crate::QueueKind::Compute);
        let [from, to] = if is_release {
            [own, vk::QUEUE_FAMILY_EXTERNAL]
        } else {
            [vk::QUEUE_FAMILY_EXTERNAL, own]
        };
        let barrier = vk::BufferMemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE)
            .src_queue_family_index(from)
            .dst_queue_family_index(to)
            .buffer(span.buffer)
            .size(vk::WHOLE_SIZE);
        let (all, flags) = (vk::PipelineStageFlags::ALL_COMMANDS, vk::DependencyFlags::empty());
        // SAFETY: the caller answers for the ownership.
        unsafe {
            self.device.raw().cmd_pipeline_barrier(self.raw, all, all, flags, &[], &[barrier], &[])
        };
    }

    /// Chooses the pipeline for later dispatches.
    ///
    /// # Safety
    ///
    /// As for the type.
    #[inline]
    pub unsafe fn set_pipeline(&mut self, pipeline: &Pipeline) {
        // SAFETY: the caller answers for the pipeline.
        unsafe { self.device.raw().cmd_bind_pipeline(self.raw, COMPUTE, pipeline.raw) };
    }

    /// Binds `descriptors`, in order, to the bindings of `pipeline`.
    ///
    /// # Errors
    ///
    /// If a descriptor set is needed and memory runs out.
    ///
    /// # Safety
    ///
    /// There is a descriptor of the right kind for each binding. A span is not empty, and is aligned
    /// and sized as the device's limits require of that kind.
    #[inline]
    pub unsafe fn set_bindings(
        &mut self,
        pipeline: &Pipeline,
        descriptors: &[Descriptor],
    ) -> Result<()> {
        let (template, layout, data) =
            (pipeline.template, pipeline.layout, descriptors.as_ptr().cast());
        if template == vk::DescriptorUpdateTemplate::null() {
            return Ok(());
        }
        // SAFETY: the template matches the layout, and the caller answers for the descriptors.
        unsafe {
            if pipeline.pushes_descriptors {
                let push = &self.device.push_descriptor;
                push.cmd_push_descriptor_set_with_template(self.raw, template, layout, 0, data);
            } else {
                let (set, functions) = (self.descriptors.allocate(pipeline)?, self.device.raw());
                functions.update_descriptor_set_with_template(set, template, data);
                functions.cmd_bind_descriptor_sets(self.raw, COMPUTE, layout, 0, &[set], &[]);
            }
        }
        Ok(())
    }

    /// Sets the push constants of `pipeline`.
    ///
    /// # Safety
    ///
    /// `bytes` is as long as they are, and not empty.
    #[inline]
    pub unsafe fn set_push_constants(&mut self, pipeline: &Pipeline, bytes: &[u8]) {
        let stage = vk::ShaderStageFlags::COMPUTE;
        // SAFETY: the caller answers for the length.
        unsafe { self.device.raw().cmd_push_constants(self.raw, pipeline.layout, stage, 0, bytes) };
    }

    /// Runs the pipeline on `groups` workgroups.
    ///
    /// # Safety
    ///
    /// A pipeline, its bindings and its push constants are set, the counts are within the device's
    /// limits, and the shader has no undefined behaviour on this input.
    #[inline]
    pub unsafe fn dispatch(&mut self, [x, y, z]: [u32; 3]) {
        // SAFETY: the caller answers for the state and the counts.
        unsafe { self.device.raw().cmd_dispatch(self.raw, x, y, z) };
    }

    /// Runs the pipeline on as many workgroups as the three `u32`s in `groups` say at that time.
    ///
    /// # Safety
    ///
    /// As for [`Self::dispatch`], and the span starts at a multiple of 4 and has 12 bytes.
    #[inline]
    pub unsafe fn dispatch_indirect(&mut self, groups: Span) {
        // SAFETY: the caller answers for the state and the counts.
        unsafe { self.device.raw().cmd_dispatch_indirect(self.raw, groups.buffer, groups.offset) };
    }

    /// Copies `from` to `to`.
    ///
    /// # Safety
    ///
    /// They are equally long, not empty, and do not overlap.
    #[inline]
    pub unsafe fn copy(&mut self, from: Span, to: Span) {
        let region =
            vk::BufferCopy { src_offset: from.offset, dst_offset: to.offset, size: from.bytes };
        // SAFETY: the caller answers for the spans.
        unsafe { self.device.raw().cmd_copy_buffer(self.raw, from.buffer, to.buffer, &[region]) };
    }

    /// Copies the packed pixels in `from` to `to`.
    ///
    /// # Safety
    ///
    /// They are equally long and not empty. The span starts at a multiple of a pixel's size, and on
    /// the transfer queue each layer, slice and level in it starts at a multiple of 4.
    pub unsafe fn copy_to_image(&mut self, from: Span, to: Rows) {
        let functions = self.device.raw();
        for area in to.areas() {
            let regions = [packed(from, area)];
            // SAFETY: the caller answers for both.
            unsafe {
                functions.cmd_copy_buffer_to_image(
                    self.raw,
                    from.buffer,
                    to.image,
                    GENERAL,
                    &regions,
                )
            };
        }
    }

    /// Copies the pixels of `from` to `to`, packed.
    ///
    /// # Safety
    ///
    /// As for [`Self::copy_to_image`].
    pub unsafe fn copy_from_image(&mut self, from: Rows, to: Span) {
        let functions = self.device.raw();
        for area in from.areas() {
            let regions = [packed(to, area)];
            // SAFETY: the caller answers for both.
            unsafe {
                functions
                    .cmd_copy_image_to_buffer(self.raw, from.image, GENERAL, to.buffer, &regions)
            };
        }
    }

    /// Copies `from` to `to`.
    ///
    /// # Safety
    ///
    /// They have one format, dimension and size, are not empty, and do not overlap. If they reach into
    /// several layers or slices, they start at the same row of one.
    pub unsafe fn copy_image(&mut self, from: Rows, to: Rows) {
        let functions = self.device.raw();
        for (source, target) in from.areas().zip(to.areas()) {
            let regions = [vk::ImageCopy {
                src_subresource: source.subresource,
                src_offset: source.offset,
                dst_subresource: target.subresource,
                dst_offset: target.offset,
                extent: source.extent,
            }];
            // SAFETY: the caller answers for both.
            unsafe {
                functions.cmd_copy_image(self.raw, from.image, GENERAL, to.image, GENERAL, &regions)
            };
        }
    }

    /// Sets every pixel of the whole image that `rows` are of. No sRGB encoding is applied.
    ///
    /// # Safety
    ///
    /// As for the type.
    pub unsafe fn clear(&mut self, rows: Rows, colour: [f32; 4]) {
        // SAFETY: the caller answers for the image.
        unsafe { self.clear_to_bits(rows, colour.map(f32::to_bits)) };
    }

    /// The same, with the bits of four numbers of the type in which a kernel sees the image's channels.
    ///
    /// # Safety
    ///
    /// As for the type.
    pub unsafe fn clear_to_bits(&mut self, rows: Rows, bits: [u32; 4]) {
        let (colour, ranges) = (vk::ClearColorValue { uint32: bits }, [rows.whole_image()]);
        // SAFETY: the caller answers for the image.
        unsafe {
            self.device.raw().cmd_clear_color_image(self.raw, rows.image, GENERAL, &colour, &ranges)
        };
    }

    /// Fills `span` with copies of `word`.
    ///
    /// # Safety
    ///
    /// It is not empty, and starts and ends at multiples of 4.
    #[inline]
    pub unsafe fn fill(&mut self, span: Span, word: u32) {
        // SAFETY: the caller answers for the span.
        unsafe {
            self.device.raw().cmd_fill_buffer(self.raw, span.buffer, span.offset, span.bytes, word)
        };
    }

    /// Finishes the command buffer, for [`Device::submit`].
    ///
    /// # Errors
    ///
    /// If memory ran out at any point of the recording.
    pub fn end(self) -> Result<vk::CommandBuffer> {
        // SAFETY: the buffer is being recorded, and access to its pool is exclusive.
        self.device.call("vkEndCommandBuffer", || unsafe {
            self.device.raw().end_command_buffer(self.raw)
        })?;
        Ok(self.raw)
    }
}

fn packed(span: Span, area: Area) -> vk::BufferImageCopy {
    vk::BufferImageCopy::default()
        .buffer_offset(span.offset + area.packed_offset)
        .image_subresource(area.subresource)
        .image_offset(area.offset)
        .image_extent(area.extent)
}
