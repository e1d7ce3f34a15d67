//! Images. Commands and descriptors take them in the general layout.

use std::sync::Arc;

use ash::vk;
use volten_types::{Dimension, ImageDesc};

use crate::format::{sampled, stored};
use crate::memory::{Memory, Tenant, no_room};
use crate::rows::{Rows, Views};
use crate::{Device, Format, ImageUse, Location, Result};

/// A `VkImage` with its memory and views. It serves for sampling, transfers and, where its format
/// allows, storage, on each of the device's queues.
///
/// An sRGB image is a UNORM one that is sampled through an sRGB view, since few devices store to
/// sRGB.
#[derive(Debug)]
pub struct Image {
    rows: Rows,
    /// The views of each level, if it has several.
    levels: Vec<Views>,
    is_foreign: bool,
    memory: Option<Memory>,
    device: Arc<Device>,
}

impl Image {
    /// Makes a 2D image with one level, whose layout and contents are undefined.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory) if there is no room, or a side is 0 or
    /// over the device's limit.
    pub fn new(device: &Arc<Device>, format: Format, size: [u32; 2]) -> Result<Self> {
        Self::with_desc(device, ImageDesc::new(format, size.map(|side| side as usize)))
    }

    /// Makes any image. Its layout and contents are undefined.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory) if there is no room, a side is 0 or over the
    /// device's limit, or it has no level or more than its size allows.
    pub fn with_desc(device: &Arc<Device>, desc: ImageDesc) -> Result<Self> {
        use vk::ImageUsageFlags as Usage;
        let (format, limits) = (desc.format(), &device.info().limits);
        let [width, height, depth] = desc.size().map(|side| side as u32);
        let (image_type, most, [depth, layers]) = match desc.dimension() {
            Dimension::D3 => (vk::ImageType::TYPE_3D, limits.max_volume_size, [depth, 1]),
            _ => (vk::ImageType::TYPE_2D, limits.max_image_size, [1, depth]),
        };
        if [width, height, depth].iter().any(|side| !(1..=most).contains(side))
            || !(1..=limits.max_image_layers).contains(&layers)
            || !(1..=desc.with_all_levels().levels()).contains(&desc.levels())
            || desc.bytes() > limits.max_buffer_bytes
        {
            return Err(no_room());
        }
        let mut usage = Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        if device.info().supports(format, ImageUse::Storage) {
            usage |= Usage::STORAGE;
        }
        let (formats, (sharing, families)) = ([stored(format), sampled(format)], device.sharing());
        let mut list = vk::ImageFormatListCreateInfo::default().view_formats(&formats);
        let mut info = vk::ImageCreateInfo::default()
            .image_type(image_type)
            .format(stored(format))
            .extent(vk::Extent3D { width, height, depth })
            .mip_levels(desc.levels() as u32)
            .array_layers(layers)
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
        let mut image = Self::without_views(device, raw, desc, false);

        // SAFETY: the image is alive.
        let requirements = unsafe { functions.get_image_memory_requirements(raw) };
        if requirements.size > limits.max_buffer_bytes {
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

    /// Stands for a 2D image that its maker will destroy.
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
        let desc = ImageDesc::new(format, size.map(|side| side as usize));
        Self::without_views(device, raw, desc, true).with_views()
    }

    fn without_views(
        device: &Arc<Device>,
        raw: vk::Image,
        desc: ImageDesc,
        is_foreign: bool,
    ) -> Self {
        let rows = Rows::new(raw, Views::default(), desc, None);
        Self { rows, levels: Vec::new(), is_foreign, memory: None, device: device.clone() }
    }

    fn with_views(mut self) -> Result<Self> {
        let (device, whole, desc) = (&self.device, self.rows, self.rows.desc);
        let view = |format, usage, base_mip_level, level_count| {
            let mut usage = vk::ImageViewUsageCreateInfo::default().usage(usage);
            let range =
                vk::ImageSubresourceRange { base_mip_level, level_count, ..whole.whole_image() };
            let info = vk::ImageViewCreateInfo::default()
                .image(whole.image)
                .view_type(match desc.dimension() {
                    Dimension::D3 => vk::ImageViewType::TYPE_3D,
                    Dimension::D2Array => vk::ImageViewType::TYPE_2D_ARRAY,
                    _ => vk::ImageViewType::TYPE_2D,
                })
                .format(format)
                .subresource_range(range)
                .push_next(&mut usage);
            // SAFETY: the image has memory, these levels and this usage, and allows this format.
            device.call("vkCreateImageView", || unsafe {
                device.raw().create_image_view(&info, None)
            })
        };
        // Each view is kept as soon as it is made, so that a failure destroys it.
        let fill = |views: &mut Views, level, levels| -> Result<()> {
            views.sampled =
                view(sampled(desc.format()), vk::ImageUsageFlags::SAMPLED, level, levels)?;
            if device.info().supports(desc.format(), ImageUse::Storage) {
                views.storage =
                    view(stored(desc.format()), vk::ImageUsageFlags::STORAGE, level, 1)?;
            }
            Ok(())
        };
        fill(&mut self.rows.views, 0, desc.levels() as u32)?;
        if desc.levels() > 1 {
            self.levels.resize(desc.levels(), Views::default());
            (0..).zip(&mut self.levels).try_for_each(|(level, views)| fill(views, level, 1))?;
        }
        Ok(self)
    }

    /// The handle. It stays its maker's to destroy.
    pub fn raw(&self) -> vk::Image {
        self.rows.image
    }

    /// The view through which it is sampled. It stays this object's to destroy.
    pub fn raw_view(&self) -> vk::ImageView {
        self.rows.views.sampled
    }

    /// Names it for debugging tools.
    pub fn set_name(&mut self, name: &str) {
        // SAFETY: the image is alive, and access is exclusive.
        unsafe { self.device.set_name(self.rows.image, name) };
    }

    /// Its format.
    pub fn format(&self) -> Format {
        self.rows.desc.format()
    }

    /// Its width and height.
    pub fn size(&self) -> [u32; 2] {
        let [width, height, _] = self.rows.desc.size();
        [width as u32, height as u32]
    }

    /// Its format, size and levels.
    #[inline]
    pub fn desc(&self) -> ImageDesc {
        self.rows.desc
    }

    /// All of one mip level. Its descriptors show that level alone.
    ///
    /// # Panics
    ///
    /// If it has no such level.
    pub fn level(&self, level: usize) -> Rows {
        let Rows { image, views, desc, .. } = self.rows;
        assert!(level < desc.levels(), "level out of bounds");
        Rows::new(image, self.levels.get(level).copied().unwrap_or(views), desc, Some(level as u8))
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
            for views in self.levels.iter().chain([&self.rows.views]) {
                functions.destroy_image_view(views.sampled, None);
                functions.destroy_image_view(views.storage, None);
            }
            if !self.is_foreign {
                functions.destroy_image(self.rows.image, None);
            }
        }
    }
}
