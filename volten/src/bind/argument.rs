//! One argument of a call, with its type and lifetime erased.

use std::ptr;

use bytemuck::Pod;
use volten_compiler::HostType;
use volten_types::{ImageDesc, Layout};

use crate::device::SamplerDesc;
use crate::element::known_layout;
use crate::ir::{BackendId, ResourceDesc, View};

/// An argument's contents. `V` stands for the bytes of a value.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Argument<V> {
    Buffer(Borrowed),
    Image(Borrowed, Option<SamplerDesc>),
    Sampler(SamplerDesc),
    Value(V),
}

impl<V> Argument<V> {
    /// What it is, for messages.
    pub(crate) fn kind(&self) -> &'static str {
        match self {
            Self::Buffer(_) => "a buffer",
            Self::Image(_, None) => "an image",
            Self::Image(_, Some(_)) => "an image with a sampler",
            Self::Sampler(_) => "a sampler",
            Self::Value(_) => "a value",
        }
    }
}

/// A buffer or an image that a call has borrowed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Borrowed {
    pub view: View,
    pub owner: BackendId,
    pub is_mutable: bool,
    /// Set if it is an image.
    pub image_desc: Option<ImageDesc>,
}

impl Borrowed {
    pub(crate) fn desc(&self) -> ResourceDesc {
        self.image_desc.map_or(ResourceDesc::Bytes(self.view.region.bytes), ResourceDesc::Image)
    }
}

/// What is known of a Rust type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RustType {
    /// `None` for a type that is only known to be `Pod`.
    pub layout: Option<&'static Layout>,
    facts: &'static (usize, fn() -> &'static str),
}

impl RustType {
    #[inline]
    pub(crate) fn of<T: Pod>(layout: Option<&'static Layout>) -> Self {
        let facts = const { &(size_of::<T>(), std::any::type_name::<T> as fn() -> _) };
        Self { layout: layout.or_else(known_layout::<T>), facts }
    }

    #[inline]
    pub(crate) fn size(self) -> u64 {
        self.facts.0 as u64
    }

    /// Never 0. Types with one key pass the same checks. Two of different sizes may share a layout.
    #[inline]
    pub(crate) fn key(self) -> u64 {
        let address =
            self.layout.map_or(ptr::from_ref(self.facts).addr(), |it| ptr::from_ref(it).addr());
        address as u64 ^ self.size().rotate_left(48)
    }

    /// What the compiler checks against a shader's type.
    #[cold]
    pub(crate) fn host(self) -> HostType {
        HostType::new(self.facts.1(), self.size(), self.layout)
    }
}
