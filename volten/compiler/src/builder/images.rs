//! The images and samplers of a declaration.

use volten_types::{Dimension, Format, Scalar};

use super::declaration::{Data, Declaration};
use crate::interface::{Access, ImageKind, ImageSlot, Role, SamplerSlot};
use crate::types::Type;

/// The type of a pixel whose channels are `scalar`s.
pub(super) fn pixel_type(scalar: Scalar) -> Type {
    Type::Vector { scalar, len: 4 }
}

/// An image with the most access that its kind allows. One of no format has floats.
fn slot(name: String, kind: ImageKind, dimension: Dimension, role: Role) -> ImageSlot {
    let (access, scalar) = match kind {
        ImageKind::Storage(format) => {
            (Access::Write, format.map_or(Scalar::F32, Format::sampled_type))
        }
        ImageKind::Sampled | ImageKind::Combined => (Access::Read, Scalar::F32),
    };
    let names = vec![name];
    ImageSlot { names, kind, dimension, scalar, access, role, is_filtered: false, required: true }
}

impl Declaration {
    /// Declares a 2D image.
    pub fn add_image(&mut self, name: String, kind: ImageKind, role: Role) {
        self.images.push(slot(name, kind, Dimension::D2, role));
    }

    /// Declares that a value kernel returns a pixel of an image.
    pub fn set_result_image(&mut self, format: Format) {
        self.returns = Some(Data { ty: pixel_type(format.sampled_type()), size: 16 });
        self.result_format = Some(format);
    }

    /// Sets the dimension of the image `name`, which has been declared and may be the result.
    pub fn set_dimension(&mut self, name: &str, dimension: Dimension) {
        if self.is_result_image(name) {
            self.result_dimension = dimension;
        } else if let Some(index) = self.find_image("dimension", name) {
            self.images[index].dimension = dimension;
        }
    }

    /// Sets the type in which the code sees the channels of the image `name`, which has been declared.
    pub fn set_channel_type(&mut self, name: &str, data: &Data) {
        let Type::Scalar(scalar @ (Scalar::F32 | Scalar::U32 | Scalar::I32)) = data.ty else {
            let ty = &data.ty;
            return self
                .note(format!("the channels of `{name}` can be `f32`, `u32` or `i32`, not {ty}"));
        };
        let format = if self.is_result_image(name) {
            self.result_format
        } else {
            let Some(index) = self.find_image("channel_type", name) else { return };
            let image = &mut self.images[index];
            image.scalar = scalar;
            if let ImageKind::Storage(format) = image.kind { format } else { None }
        };
        if let Some(format) = format.filter(|it| it.sampled_type() != scalar) {
            let own = format.sampled_type();
            self.note(format!(
                "`{name}` has the format {format}, whose channels are `{own}`, not `{scalar}`"
            ));
        }
    }

    fn is_result_image(&self, name: &str) -> bool {
        self.result_format.is_some() && name == self.result_name()
    }

    fn find_image(&mut self, method: &str, name: &str) -> Option<usize> {
        let index = self.images.iter().position(|image| image.names[0] == name);
        if index.is_none() {
            self.note(format!(
                "`{method}` names `{name}`, but no image of that name is declared before it"
            ));
        }
        index
    }

    fn note(&mut self, fault: String) {
        self.fault.get_or_insert(fault);
    }

    /// All images, each with the most access that the source may have.
    pub(super) fn image_slots(&self) -> Vec<ImageSlot> {
        let result = self.result_format.map(|format| {
            let kind = ImageKind::Storage(Some(format));
            slot(self.result_name(), kind, self.result_dimension, Role::Result)
        });
        self.images.iter().cloned().chain(result).collect()
    }

    pub(super) fn sampler_slots(&self) -> Vec<SamplerSlot> {
        let slot = |name: &String| SamplerSlot { names: vec![name.clone()], required: true };
        self.samplers.iter().map(slot).collect()
    }
}
