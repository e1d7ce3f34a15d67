//! The type of what a Rust kernel takes from memory.

use volten_types::{Form, Layout, Scalar};

use crate::builder::Data;

/// An element type.
#[derive(Clone, Debug)]
pub struct Element {
    pub(super) data: Data,
    pub(super) form: &'static Form,
}

impl Element {
    /// The type `T`, which has this layout and this form.
    pub fn of<T>(layout: &Layout, form: &'static Form) -> Self {
        Self { data: Data::of::<T>(layout), form }
    }

    pub(super) fn word() -> Self {
        Self::of::<u32>(&Layout::Scalar(Scalar::U32), &Form::Number)
    }

    /// How many 32-bit words its numbers take, if none shares one.
    pub fn words(&self) -> usize {
        crate::link::numbers(&self.data.ty).iter().map(|it| it.1.size().div_ceil(4) as usize).sum()
    }
}
