//! What a pipeline's bindings take.

use ash::vk;

use crate::{Rows, Span};

/// What a binding holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BindingKind {
    /// A storage buffer.
    Storage,
    /// A uniform buffer.
    Uniform,
    /// A storage image.
    StorageImage,
    /// A sampled image.
    SampledImage,
    /// A sampled image with its sampler.
    CombinedImage,
    /// A sampler.
    Sampler,
    /// Nothing: the number is skipped.
    Vacant,
}

impl BindingKind {
    pub(crate) const ALL: [Self; 6] = [
        Self::Storage,
        Self::Uniform,
        Self::StorageImage,
        Self::SampledImage,
        Self::CombinedImage,
        Self::Sampler,
    ];

    #[inline]
    pub(crate) fn raw(self) -> vk::DescriptorType {
        match self {
            Self::Storage => vk::DescriptorType::STORAGE_BUFFER,
            Self::Uniform => vk::DescriptorType::UNIFORM_BUFFER,
            Self::StorageImage => vk::DescriptorType::STORAGE_IMAGE,
            Self::SampledImage => vk::DescriptorType::SAMPLED_IMAGE,
            Self::CombinedImage => vk::DescriptorType::COMBINED_IMAGE_SAMPLER,
            Self::Sampler | Self::Vacant => vk::DescriptorType::SAMPLER,
        }
    }
}

/// The contents of one binding. It keeps nothing alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)] // A `VkDescriptorBufferInfo` or a `VkDescriptorImageInfo`.
pub struct Descriptor([u64; 3]);

impl Descriptor {
    /// For [`BindingKind::Vacant`].
    pub const NONE: Self = Self([0; 3]);

    /// For [`BindingKind::StorageImage`]: the whole level that `rows` are of, or the first of several.
    #[inline]
    pub fn storage_image(rows: Rows) -> Self {
        Self::of(vk::Sampler::null(), rows.views.storage)
    }

    /// For [`BindingKind::CombinedImage`], or with a null sampler for [`BindingKind::SampledImage`].
    #[inline]
    pub fn sampled_image(rows: Rows, sampler: vk::Sampler) -> Self {
        Self::of(sampler, rows.views.sampled)
    }

    /// For [`BindingKind::Sampler`].
    #[inline]
    pub fn sampler(sampler: vk::Sampler) -> Self {
        Self::of(sampler, vk::ImageView::null())
    }

    #[inline]
    fn of(sampler: vk::Sampler, view: vk::ImageView) -> Self {
        use vk::Handle;
        // The layout takes half a word. Which half depends on the byte order, so it fills both.
        let layout = vk::ImageLayout::GENERAL.as_raw() as u64 * 0x1_0000_0001;
        Self([sampler.as_raw(), view.as_raw(), layout])
    }
}

impl From<Span> for Descriptor {
    #[inline]
    fn from(span: Span) -> Self {
        Self([vk::Handle::as_raw(span.buffer), span.offset, span.bytes])
    }
}
