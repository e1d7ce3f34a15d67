//! Two-dimensional images with one level. Commands and descriptors take them in the general layout.

use std::sync::Arc;

use ash::vk;

use crate::format::{sampled, stored};
use crate::memory::{Memory, Tenant, no_room};
use crate::{Device, Format, ImageUse, Location, Result};

pub(crate) const WHOLE: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: 1,
    base_array_layer: 0,
    layer_count: 1,
};

/// Some whole rows of an image, as commands take them. It keeps nothing alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rows {
    pub(crate) image: vk::Image,
    pub(crate) sampled: vk::ImageView,
    pub(crate) storage: vk::ImageView,
    format: Format,
    width: u32,
    first: u32,
    count: u32,
}

impl Rows {
    /// The size of one row when its pixels are packed.
    pub fn row_bytes(self) -> u64 {
        u64::from(self.width) * self.format.pixel_bytes() as u64
    }

    /// The size of all of them.
    pub fn bytes(self) -> u64 {
        self.row_bytes() * u64::from(self.count)
    }

    /// The rows that take the `bytes` bytes from `offset` on when they are packed.
    ///
    /// # Panics
    ///
    /// Unless those are whole rows inside it.
    pub fn part(self, offset: u64, bytes: u64) -> Self {
        let row = self.row_bytes();
        assert!(offset <= self.bytes() && bytes <= self.bytes() - offset, "rows out of bounds");
        assert!(offset.is_multiple_of(row) && bytes.is_multiple_of(row), "part of a row");
        Self { first: self.first + (offset / row) as u32, count: (bytes / row) as u32, ..self }
    }

    pub(crate) fn area(self) -> (vk::ImageSubresourceLayers, vk::Offset3D, vk::Extent3D) {
        (
            vk::ImageSubresourceLayers::default().aspect_mask(WHOLE.aspect_mask).layer_count(1),
            vk::Offset3D { x: 0, y: self.first as i32, z: 0 },
            vk::Extent3D { width: self.width, height: self.count, depth: 1 },
        )
    }
}

/// A `VkImage` with its memory and views. It serves for sampling, transfers and, where its format
/// allows, storage, on each of the device's queues.
///
/// An sRGB image is a UNORM one that is sampled through an sRGB view, since few devices store to
/// sRGB.
#[derive(Debug)]
pub struct Image {
    rows: Rows,
    is_foreign: bool,
    memory: Option<Memory>,
    device: Arc<Device>,
}

impl Image {
    /// Makes an image whose layout and contents are undefined.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory) if there is no room, or a side is 0 or
    /// over the device's limit.
    pub fn new(device: &Arc<Device>, format: Format, [width, height]: [u32; 2]) -> Result<Self> {
        use vk::ImageUsageFlags as Usage;
        let sides = 1..=device.info().limits.max_image_size;
        if !sides.contains(&width) || !sides.contains(&height) {
            return Err(no_room());
        }
        let mut usage = Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        if device.info().supports(format, ImageUse::Storage) {
            usage |= Usage::STORAGE;
        }
        let (formats, (sharing, families)) = ([stored(format), sampled(format)], device.sharing());
        let mut list = vk::ImageFormatListCreateInfo::default().view_formats(&formats);
        let mut info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(stored(format))
            .extent(vk::Extent3D { width, height, depth: 1 })
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(usage)
            .sharing_mode(sharing)
            .queue_family_indices(&families);
        if stored(format) != sampled(format) {
            info = info.flags(vk::ImageCreateFlags::MUTABLE_FORMAT).push_next(&mut list);
        }
        let functions = device.raw();
        // SAFETY: every device samples and copies these formats, and the size is within its limit.
        let raw =
            device.call("vkCreateImage", || unsafe { functions.create_image(&info, None) })?;
        let mut image = Self::without_views(device, raw, format, [width, height], false);

        // SAFETY: the image is alive.
        let requirements = unsafe { functions.get_image_memory_requirements(raw) };
        if requirements.size > device.info().limits.max_buffer_bytes {
            return Err(no_room());
        }
        let memory = Memory::new(device, requirements, Location::Device, Tenant::Image)?;
        let allocation = &image.memory.insert(memory).allocation;
        // SAFETY: the memory meets the image's requirements, and is freed only with the image.
        device.call("vkBindImageMemory", || unsafe {
            functions.bind_image_memory(raw, allocation.memory(), allocation.offset())
        })?;
        image.with_views()
    }

    /// Stands for an image that its maker will destroy.
    ///
    /// # Errors
    ///
    /// If memory runs out.
    ///
    /// # Safety
    ///
    /// `raw` is an image of `device` with memory bound and with this format and size, has the usage
    /// and allows the views that [`Self::new`] returns, and is alive whenever this is used.
    pub unsafe fn from_raw(
        device: &Arc<Device>,
        raw: vk::Image,
        format: Format,
        size: [u32; 2],
    ) -> Result<Self> {
        Self::without_views(device, raw, format, size, true).with_views()
    }

    fn without_views(
        device: &Arc<Device>,
        image: vk::Image,
        format: Format,
        [width, count]: [u32; 2],
        is_foreign: bool,
    ) -> Self {
        let (sampled, storage) = Default::default();
        let rows = Rows { image, sampled, storage, format, width, first: 0, count };
        Self { rows, is_foreign, memory: None, device: device.clone() }
    }

    fn with_views(mut self) -> Result<Self> {
        let (device, Rows { image, format, .. }) = (&self.device, self.rows);
        let view = |format, usage| {
            let mut usage = vk::ImageViewUsageCreateInfo::default().usage(usage);
            let info = vk::ImageViewCreateInfo::default()
                .image(image)
                .view_type(vk::ImageViewType::TYPE_2D)
                .format(format)
                .subresource_range(WHOLE)
                .push_next(&mut usage);
            // SAFETY: the image has memory, has this usage and allows this format.
            device.call("vkCreateImageView", || unsafe {
                device.raw().create_image_view(&info, None)
            })
        };
        self.rows.sampled = view(sampled(format), vk::ImageUsageFlags::SAMPLED)?;
        if device.info().supports(format, ImageUse::Storage) {
            self.rows.storage = view(stored(format), vk::ImageUsageFlags::STORAGE)?;
        }
        Ok(self)
    }

    /// The handle. It stays its maker's to destroy.
    pub fn raw(&self) -> vk::Image {
        self.rows.image
    }

    /// The view through which it is sampled. It stays this object's to destroy.
    pub fn raw_view(&self) -> vk::ImageView {
        self.rows.sampled
    }

    /// Names it for debugging tools.
    pub fn set_name(&mut self, name: &str) {
        // SAFETY: the image is alive, and access is exclusive.
        unsafe { self.device.set_name(self.rows.image, name) };
    }

    /// Its format.
    pub fn format(&self) -> Format {
        self.rows.format
    }

    /// Its width and height.
    pub fn size(&self) -> [u32; 2] {
        [self.rows.width, self.rows.count]
    }

    /// All of it.
    #[inline]
    pub fn rows(&self) -> Rows {
        self.rows
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        let functions = self.device.raw();
        // SAFETY: each handle is ours or null, and `Device::submit` forbids a drop while in use.
        unsafe {
            functions.destroy_image_view(self.rows.sampled, None);
            functions.destroy_image_view(self.rows.storage, None);
            if !self.is_foreign {
                functions.destroy_image(self.rows.image, None);
            }
        }
    }
}
