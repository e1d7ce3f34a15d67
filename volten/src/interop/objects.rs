//! Sharing buffers and images.

use bytemuck::Pod;
use volten_sys::ash::vk::{self, Handle};
use volten_types::{Format, ImageDesc};

use crate::error::{Error, Result, here};
use crate::ir::{Memory, ResourceDesc, bytes_of, checked_image};
use crate::report::Caller;
use crate::resource::buffer::Buffer;
use crate::resource::gpu::Gpu;
use crate::resource::image::Image;

/// The layout in which an image changes hands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ImageLayout {
    /// `VK_IMAGE_LAYOUT_GENERAL`, in which volten keeps its images.
    General,
    /// `VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL`.
    ShaderRead,
    /// `VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL`.
    TransferSource,
    /// `VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL`.
    TransferDestination,
    /// `VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL`, for a wrapped image with that usage.
    ColorAttachment,
    /// `VK_IMAGE_LAYOUT_PRESENT_SRC_KHR`, for a wrapped image of a swapchain.
    Present,
}

impl ImageLayout {
    fn raw(self) -> vk::ImageLayout {
        match self {
            Self::General => GENERAL,
            Self::ShaderRead => vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL,
            Self::TransferSource => vk::ImageLayout::TRANSFER_SRC_OPTIMAL,
            Self::TransferDestination => vk::ImageLayout::TRANSFER_DST_OPTIMAL,
            Self::ColorAttachment => vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL,
            Self::Present => vk::ImageLayout::PRESENT_SRC_KHR,
        }
    }
}

const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;

/// The handles of an image that has been lent. They stay the same for as long as it lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RawImage {
    /// The `VkImage`. For an sRGB format its own is UNORM.
    pub image: u64,
    /// A `VkImageView` for sampling all its levels and layers, in its true format.
    pub view: u64,
}

/// Submits what is queued, and returns the `VkBuffer`, whose contents start at offset 0. Whatever is
/// submitted to the queue from now on sees them.
///
/// It serves for storage, uniforms, vertices, indices, indirect commands and transfers. One that has been exported
/// or imported is released to `VK_QUEUE_FAMILY_EXTERNAL` instead, for those who share it.
///
/// # Errors
///
/// If memory runs out or the device is lost. It is then not lent.
///
/// # Safety
///
/// It is neither used nor dropped until [`reclaim_buffer`], unless it is a wrapped or a shared one, which may be
/// dropped. The application keeps within its length.
#[track_caller]
pub unsafe fn lend_buffer<T>(buffer: &mut Buffer<T>) -> Result<u64> {
    here(|| {
        let buffer = buffer.as_slice();
        Ok(buffer.recorder().context().lend(buffer.region().memory, GENERAL)?.object)
    })
}

/// Takes a buffer back. Later work on it, and the freeing of its memory, follow all that has been
/// submitted to the queue.
///
/// # Safety
///
/// Each use of it has finished, has been submitted to volten's queue, or precedes a semaphore that
/// has been given to [`wait`](super::wait).
pub unsafe fn reclaim_buffer<T>(buffer: &mut Buffer<T>) {
    let buffer = buffer.as_slice();
    buffer.recorder().context().reclaim(buffer.region().memory, GENERAL);
}

/// As [`lend_buffer`], for an image, which is put in `layout`. It serves for sampling, transfers
/// and, where the device allows its format, storage.
///
/// # Errors
///
/// If memory runs out or the device is lost. It is then not lent.
///
/// # Safety
///
/// It is neither used nor dropped until [`reclaim_image`], unless it is a wrapped one, which may be
/// dropped. The image's usage allows the layout.
#[track_caller]
pub unsafe fn lend_image(image: &mut Image, layout: ImageLayout) -> Result<RawImage> {
    here(|| {
        let memory = image.memory();
        let handles = memory.backend.context().lend(memory.id, layout.raw())?;
        Ok(RawImage { image: handles.object, view: handles.view })
    })
}

/// As [`reclaim_buffer`], for an image.
///
/// # Safety
///
/// Each use of it has finished, has been submitted to volten's queue, or precedes a semaphore that has been
/// given to [`wait`](super::wait). Those uses leave it in `layout`.
pub unsafe fn reclaim_image(image: &mut Image, layout: ImageLayout) {
    let memory = image.memory();
    memory.backend.context().reclaim(memory.id, layout.raw());
}

/// The first `len` elements of an application's `VkBuffer`, as a buffer that has just been
/// reclaimed. Dropping it destroys nothing.
///
/// # Errors
///
/// If `T` has no size, the elements are not a whole number of 4-byte words, or the device is lost.
///
/// # Safety
///
/// - It is a buffer of this device with memory bound, is that long, has been written, and has the
///   usage for all that is done with it: storage, uniforms, and transfers in both directions.
/// - It lives until the result has been dropped and a later [`Gpu::wait`] has returned.
/// - Its uses so far are as for [`reclaim_buffer`], and it has others only while it is lent.
#[track_caller]
pub unsafe fn wrap_buffer<T: Pod>(gpu: &Gpu, handle: u64, len: usize) -> Result<Buffer<T>> {
    here(|| {
        let (context, bytes) = (gpu.context(), whole_words::<T>(len)?);
        // SAFETY: the caller answers for the handle.
        let raw = unsafe {
            volten_sys::Buffer::from_raw(context.device(), Handle::from_raw(handle), bytes)
        };
        let memory = Memory::adopt(gpu, context.wrap_buffer(raw)?, ResourceDesc::Bytes(bytes));
        context.fence_off(memory.id, [GENERAL; 2]);
        Ok(Buffer::from_memory(memory, len.into()))
    })
}

/// The bytes of `len` elements, if they need no padding.
pub(super) fn whole_words<T>(len: usize) -> Result<u64> {
    match bytes_of::<T>(len)? {
        bytes if bytes % 4 == 0 => Ok(bytes),
        bytes => {
            Err(Error::Cast { bytes: bytes as usize, name: "u32", size: 4, at: Caller::default() })
        }
    }
}

/// As [`wrap_buffer`], for a `VkImage` that is in `layout`. With `None` its layout is undefined, and
/// it is cleared.
///
/// # Errors
///
/// If a side is 0 or over the limit `max_image_size`, memory runs out or the device is lost.
///
/// # Safety
///
/// It is an image of this device with memory bound: 2D, with optimal tiling, one sample, and this format
/// and size. It has the usage for sampling, transfers in both directions and, where the device allows its
/// format, storage. For an sRGB format it is a UNORM image that allows an sRGB view. It lives until the
/// result has been dropped and a later [`Gpu::wait`] has returned. Its uses so far meet the contract of
/// [`reclaim_image`], and it has others only while it is lent.
#[track_caller]
pub unsafe fn wrap_image(
    gpu: &Gpu,
    handle: u64,
    format: Format,
    size: [usize; 2],
    layout: Option<ImageLayout>,
) -> Result<Image> {
    here(|| {
        let (context, desc) =
            (gpu.context(), checked_image(ImageDesc::new(format, size), &gpu.device().limits)?);
        // SAFETY: the caller answers for the handle.
        let raw = unsafe {
            volten_sys::Image::from_raw(
                context.device(),
                Handle::from_raw(handle),
                format,
                size.map(|side| side as u32),
            )
        };
        let id = context.wrap_image(raw.map_err(Error::from_sys)?)?;
        context
            .fence_off(id, [layout.map_or(vk::ImageLayout::UNDEFINED, ImageLayout::raw), GENERAL]);
        let mut image = Image::from_memory(Memory::adopt(gpu, id, desc));
        if layout.is_none() {
            image.fill([0.0; 4])?;
        }
        Ok(image)
    })
}
