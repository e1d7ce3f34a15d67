//! Shows the contents of buffers in a window.
//!
//! Pixels reach its images by a copy, since a queue without graphics cannot blit, and few of their formats
//! allow storage. Each image has its own semaphore, which is free again when that image is next acquired.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use ash::{khr, vk};
use parking_lot::Mutex;

use crate::{CommandPool, Error, Fence, QueueKind, Result, Reuse, Signal, Submission, Surface};

const WHOLE: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: 1,
    base_array_layer: 0,
    layer_count: 1,
};

/// How a pixel lies in a 32-bit word. Its colours are encoded as sRGB, and its highest bits are alpha.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Packing {
    /// The bits of each colour.
    pub bits: u32,
    /// Whether the lowest are blue, and not red.
    pub is_blue_first: bool,
}

/// The formats that serve, the best first.
const FORMATS: [(vk::Format, u32, bool); 6] = [
    (vk::Format::B8G8R8A8_UNORM, 8, true),
    (vk::Format::R8G8B8A8_UNORM, 8, false),
    (vk::Format::B8G8R8A8_SRGB, 8, true),
    (vk::Format::R8G8B8A8_SRGB, 8, false),
    (vk::Format::A2R10G10B10_UNORM_PACK32, 10, true),
    (vk::Format::A2B10G10R10_UNORM_PACK32, 10, false),
];

/// One of its images, and what fills that.
struct Frame {
    image: vk::Image,
    pool: CommandPool,
    /// For the host, and for the window system.
    copied: (Fence, vk::Semaphore),
    is_pending: bool,
}

/// A `VkSwapchainKHR` of one size. Dropping it waits until the device's queues are idle.
pub struct Swapchain {
    functions: khr::swapchain::Device,
    raw: vk::SwapchainKHR,
    size: [u32; 2],
    packing: Packing,
    frames: Vec<Frame>,
    acquired: Fence,
    surface: Arc<Surface>,
}

impl Swapchain {
    /// Without `vsync` it shows each frame at once, or else the latest at each refresh, if the device can.
    ///
    /// # Errors
    ///
    /// [`Error::CannotPresent`] if the window takes no copies or no usual format, [`Error::SurfaceLost`] if it is
    /// gone, or if memory runs out.
    ///
    /// # Safety
    ///
    /// `size` has just come from [`Surface::size`] and is not empty, and the surface has no other swapchain.
    pub unsafe fn new(surface: &Arc<Surface>, size: [u32; 2], vsync: bool) -> Result<Self> {
        use vk::{CompositeAlphaFlagsKHR as Alpha, PresentModeKHR as Mode};
        let (device, can, adapter) =
            (&surface.device, surface.capabilities()?, surface.device.adapter());
        // SAFETY: the adapter supports the surface.
        let formats = device.call("vkGetPhysicalDeviceSurfaceFormatsKHR", || unsafe {
            surface.functions.get_physical_device_surface_formats(adapter.raw(), surface.raw)
        })?;
        // SAFETY: likewise.
        let modes = device.call("vkGetPhysicalDeviceSurfacePresentModesKHR", || unsafe {
            surface.functions.get_physical_device_surface_present_modes(adapter.raw(), surface.raw)
        })?;
        let (color_space, usage) =
            (vk::ColorSpaceKHR::SRGB_NONLINEAR, vk::ImageUsageFlags::TRANSFER_DST);
        let is_offered = |&(format, ..): &(_, u32, bool)| {
            formats.contains(&vk::SurfaceFormatKHR { format, color_space })
        };
        let (format, bits, is_blue_first) = (FORMATS.into_iter().find(is_offered))
            .filter(|_| can.supported_usage_flags.contains(usage))
            .ok_or(Error::CannotPresent {
                reason: "the window takes no copies of 32-bit sRGB pixels",
            })?;
        let mode =
            [Mode::IMMEDIATE, Mode::MAILBOX].into_iter().find(|it| !vsync && modes.contains(it));
        let alphas = [Alpha::OPAQUE, Alpha::INHERIT, Alpha::PRE_MULTIPLIED];
        let alpha = alphas.into_iter().find(|&it| can.supported_composite_alpha.contains(it));
        let upright = Some(vk::SurfaceTransformFlagsKHR::IDENTITY)
            .filter(|&it| can.supported_transforms.contains(it));
        let most = if can.max_image_count == 0 { u32::MAX } else { can.max_image_count };
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(surface.raw)
            .min_image_count((can.min_image_count + 1).min(most))
            .image_format(format)
            .image_color_space(color_space)
            .image_extent(vk::Extent2D { width: size[0], height: size[1] })
            .image_array_layers(1)
            .image_usage(usage)
            .pre_transform(upright.unwrap_or(can.current_transform))
            .composite_alpha(alpha.unwrap_or(Alpha::POST_MULTIPLIED))
            .present_mode(mode.unwrap_or(Mode::FIFO))
            .clipped(true);

        let (functions, acquired) = (
            khr::swapchain::Device::new(adapter.instance().raw(), device.raw()),
            Fence::new(device)?,
        );
        // SAFETY: the surface allows all that `info` asks for.
        let raw = device
            .call("vkCreateSwapchainKHR", || unsafe { functions.create_swapchain(&info, None) })?;
        let (packing, surface) = (Packing { bits, is_blue_first }, surface.clone());
        let mut chain =
            Self { functions, raw, size, packing, frames: Vec::new(), acquired, surface };
        // SAFETY: it is alive.
        for image in device.call("vkGetSwapchainImagesKHR", || unsafe {
            chain.functions.get_swapchain_images(raw)
        })? {
            let (pool, fence) =
                (CommandPool::new(device, QueueKind::Compute)?, Fence::new(device)?);
            // SAFETY: the default describes a binary semaphore.
            let semaphore = device.call("vkCreateSemaphore", || unsafe {
                device.raw().create_semaphore(&Default::default(), None)
            })?;
            chain.frames.push(Frame { image, pool, copied: (fence, semaphore), is_pending: false });
        }
        Ok(chain)
    }

    /// Its width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// That of its pixels.
    pub fn packing(&self) -> Packing {
        self.packing
    }

    /// Submits a copy of `pixels` to the window. It returns false if no image comes free within `timeout`.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfDate`] if the window has changed, [`Error::SurfaceLost`] if it is gone, or if memory runs out
    /// or the device is lost.
    ///
    /// # Safety
    ///
    /// No earlier call has failed. `pixels` is a buffer of the device with a word for each pixel, which are visible to
    /// a transfer on the compute queue. It stays alive and unchanged until what has been submitted has finished.
    pub unsafe fn present(&mut self, pixels: vk::Buffer, timeout: Duration) -> Result<bool> {
        let (device, nanoseconds) =
            (&self.surface.device, timeout.as_nanos().try_into().unwrap_or(u64::MAX));
        let index = device.call("vkAcquireNextImageKHR", || {
            // SAFETY: the fence is unsignalled, and no image is held.
            match unsafe {
                self.functions.acquire_next_image(
                    self.raw,
                    nanoseconds,
                    vk::Semaphore::null(),
                    self.acquired.raw(),
                )
            } {
                Err(vk::Result::TIMEOUT | vk::Result::NOT_READY) => Ok(None),
                other => other.map(|(index, _)| Some(index)),
            }
        })?;
        let Some(index) = index else { return Ok(false) };
        let frame = &mut self.frames[index as usize];
        let last_copy = frame.is_pending.then_some(&mut frame.copied.0);
        for fence in [&mut self.acquired].into_iter().chain(last_copy) {
            // A shortage passes, and a fence that is pending could not be destroyed.
            let wait = || fence.wait(Duration::MAX);
            let is_final =
                |it: &Result<bool>| !matches!(it, Ok(false) | Err(Error::OutOfMemory { .. }));
            std::iter::repeat_with(wait).find(is_final).transpose()?;
            fence.reset()?;
        }
        frame.pool.reset()?;
        let mut encoder = frame.pool.begin(Reuse::Once)?;
        // SAFETY: the image is acquired, and the caller answers for the buffer.
        unsafe { copy(device.raw(), encoder.raw(), pixels, frame.image, self.size) };
        let (commands, signals) = ([encoder.end()?], [Signal::binary(frame.copied.1)]);
        // SAFETY: the image's last presentation has consumed the semaphore, and a drop waits for the queue.
        unsafe {
            device.submit(
                QueueKind::Compute,
                Submission { signals: &signals, ..Submission::of(&commands) },
                &frame.copied.0,
            )
        }?;
        frame.is_pending = true;

        let (waits, chains, indices) = ([frame.copied.1], [self.raw], [index]);
        let info = vk::PresentInfoKHR::default()
            .wait_semaphores(&waits)
            .swapchains(&chains)
            .image_indices(&indices);
        let present = |queue| {
            let _turn = device.turns.as_ref().map(Mutex::lock);
            // SAFETY: the queue is locked and reaches the surface, and the semaphore's signal has been submitted.
            unsafe { self.functions.queue_present(queue, &info) }
        };
        device
            .call("vkQueuePresentKHR", || device.with_queue(QueueKind::Compute, present))
            .map(|_| true)
    }
}

/// # Safety
///
/// `commands` is being recorded, `to` is an image of a swapchain that has this size, and `from` holds as many pixels.
unsafe fn copy(
    device: &ash::Device,
    commands: vk::CommandBuffer,
    from: vk::Buffer,
    to: vk::Image,
    [width, height]: [u32; 2],
) {
    use vk::{AccessFlags as Access, ImageLayout as Layout, PipelineStageFlags as Stage};
    let transition = |[(stage, access, layout), (next_stage, next_access, next_layout)]: [_; 2]| {
        let barrier = vk::ImageMemoryBarrier::default()
            .src_access_mask(access)
            .dst_access_mask(next_access)
            .old_layout(layout)
            .new_layout(next_layout)
            .image(to)
            .subresource_range(WHOLE);
        // SAFETY: the image is in the first layout, or that is undefined.
        unsafe {
            device.cmd_pipeline_barrier(
                commands,
                stage,
                next_stage,
                Default::default(),
                &[],
                &[],
                &[barrier],
            )
        };
    };
    let copying = (Stage::TRANSFER, Access::TRANSFER_WRITE, Layout::TRANSFER_DST_OPTIMAL);
    let region = vk::BufferImageCopy::default()
        .image_subresource(
            vk::ImageSubresourceLayers::default().aspect_mask(WHOLE.aspect_mask).layer_count(1),
        )
        .image_extent(vk::Extent3D { width, height, depth: 1 });
    transition([(Stage::TRANSFER, Access::NONE, Layout::UNDEFINED), copying]);
    // SAFETY: the caller answers for both sizes.
    unsafe { device.cmd_copy_buffer_to_image(commands, from, to, copying.2, &[region]) };
    transition([copying, (Stage::BOTTOM_OF_PIPE, Access::NONE, Layout::PRESENT_SRC_KHR)]);
}

impl fmt::Debug for Swapchain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Swapchain").field(&self.size).field(&self.packing).finish()
    }
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        let device = &self.surface.device;
        // It can fail for lack of memory, and nothing may be destroyed until it has not.
        while matches!(device.wait_idle(), Err(Error::OutOfMemory { .. })) {}
        // SAFETY: the queue is idle or the device is lost, so nothing uses these.
        unsafe {
            self.functions.destroy_swapchain(self.raw, None);
            self.frames
                .iter()
                .for_each(|frame| device.raw().destroy_semaphore(frame.copied.1, None));
        }
    }
}
