//! Vulkan's names for the formats of images, and what a device can do with each.

use ash::vk::{self, FormatFeatureFlags2 as Flags};
use volten_types::{Feature, Features, Format};

/// The format in which an image is sampled.
pub(crate) fn sampled(format: Format) -> vk::Format {
    const RAW: [vk::Format; Format::all().len()] = [
        vk::Format::R8G8B8A8_UNORM,
        vk::Format::R8G8B8A8_SRGB,
        vk::Format::R8_UNORM,
        vk::Format::R32_SFLOAT,
        vk::Format::R16G16B16A16_SFLOAT,
        vk::Format::R32G32B32A32_SFLOAT,
        vk::Format::R8G8_UNORM,
        vk::Format::B8G8R8A8_UNORM,
        vk::Format::B8G8R8A8_SRGB,
        vk::Format::R16_SFLOAT,
        vk::Format::R16G16_SFLOAT,
        vk::Format::R32G32_SFLOAT,
        vk::Format::R8_UINT,
        vk::Format::R8G8_UINT,
        vk::Format::R8G8B8A8_UINT,
        vk::Format::R16_UINT,
        vk::Format::R16G16_UINT,
        vk::Format::R16G16B16A16_UINT,
        vk::Format::R32_UINT,
        vk::Format::R32G32_UINT,
        vk::Format::R32G32B32A32_UINT,
        vk::Format::R8_SINT,
        vk::Format::R8G8_SINT,
        vk::Format::R8G8B8A8_SINT,
        vk::Format::R16_SINT,
        vk::Format::R16G16_SINT,
        vk::Format::R16G16B16A16_SINT,
        vk::Format::R32_SINT,
        vk::Format::R32G32_SINT,
        vk::Format::R32G32B32A32_SINT,
    ];
    RAW[format as usize]
}

/// The format of the image itself, and of its storage view.
pub(crate) fn stored(format: Format) -> vk::Format {
    sampled(format.without_srgb())
}

/// What not every device can do with every [`Format`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ImageUse {
    /// Binding it as a storage image. Every device can for the RGBA formats and for `R32F`, `R32U` and `R32I`.
    /// A kernel that declares another format may need a [`Feature`] too.
    Storage,
    /// Sampling it with [`Sampler::LINEAR`](crate::Sampler::LINEAR). No integer format allows that,
    /// and the formats of `f32`s may not.
    Linear,
}

/// For each use, the set of formats that a device supports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FormatTable([u64; 2]);

impl FormatTable {
    /// `query` returns a format's features with optimal tiling.
    pub(crate) fn new(features: Features, query: impl Fn(vk::Format) -> Flags) -> Self {
        let those = |is_among: &dyn Fn(Format) -> bool| {
            let formats = Format::all().iter().filter(|&&format| is_among(format));
            formats.map(|&format| 1 << format as u32).sum()
        };
        // SPIR-V cannot name BGRA, and the features for unnamed formats do not cover it.
        let mut for_bgra = Flags::STORAGE_IMAGE | Flags::STORAGE_WRITE_WITHOUT_FORMAT;
        if features.contains(Feature::ImageReadWithoutFormat) {
            for_bgra |= Flags::STORAGE_READ_WITHOUT_FORMAT;
        }
        let is_storable = |format: Format| {
            let needed = if format.is_bgra() { for_bgra } else { Flags::STORAGE_IMAGE };
            query(stored(format)).contains(needed)
        };
        let is_filterable = |format: Format| {
            !format.is_integer()
                && query(sampled(format)).contains(Flags::SAMPLED_IMAGE_FILTER_LINEAR)
        };
        Self([those(&is_storable), those(&is_filterable)])
    }

    #[inline]
    pub(crate) fn supports(self, format: Format, purpose: ImageUse) -> bool {
        self.0[purpose as usize] >> format as u32 & 1 == 1
    }
}

/// The features of a format with optimal tiling. Only a device that `has_flags2` tells those above bit 31.
///
/// # Safety
///
/// `device` belongs to `instance`, and lists `VK_KHR_format_feature_flags2` if it `has_flags2`.
pub(crate) unsafe fn features_of(
    (instance, device): (&ash::Instance, vk::PhysicalDevice),
    has_flags2: bool,
    format: vk::Format,
) -> Flags {
    // SAFETY: the caller answers for the device and the extension.
    unsafe {
        if !has_flags2 {
            let plain = instance.get_physical_device_format_properties(device, format);
            return Flags::from_raw(plain.optimal_tiling_features.as_raw().into());
        }
        let mut all = vk::FormatProperties3::default();
        let mut head = vk::FormatProperties2::default().push_next(&mut all);
        instance.get_physical_device_format_properties2(device, format, &mut head);
        all.optimal_tiling_features
    }
}
