//! Checks of an image's size, and of the host types that stand for its pixels.

use bytemuck::Pod;
use volten_compiler::Type;
use volten_types::{Format, Scalar};

use crate::element::known_layout;
use crate::error::{Error, Result};
use crate::ir::ImageDesc;
use crate::report::Caller;

impl ImageDesc {
    /// How many `T`s it holds, if a `T` can be a pixel or a part of one.
    pub(super) fn count<T: Pod>(self) -> Result<usize> {
        let (format, name) = (self.format, std::any::type_name::<T>());
        let channel = match format {
            Format::R32F | Format::Rgba32F => Scalar::F32,
            Format::Rgba16F => Scalar::F16,
            _ => Scalar::U8,
        };
        // Integers may stand for any bits.
        let is_other_float =
            |it| matches!(it, Scalar::F16 | Scalar::F32 | Scalar::F64) && it != channel;
        let scalar = known_layout::<T>().and_then(|layout| scalar_of(&layout.into()));
        if format.pixel_bytes().checked_rem(size_of::<T>()) != Some(0)
            || scalar.is_some_and(is_other_float)
        {
            let channels = format.pixel_bytes() / channel.size() as usize;
            let reason = format!(
                "a pixel of {format} is `[{channel}; {channels}]`, and not made of `{name}`"
            );
            return Err(Error::Image { reason, at: Caller::default() });
        }
        Ok(self.bytes() as usize / size_of::<T>())
    }

    /// Checks that `len` `T`s are just its pixels.
    pub(super) fn holds<T: Pod>(self, operation: &'static str, len: usize) -> Result<()> {
        crate::resource::buffer::check_length(operation, self.count::<T>()?, len)
    }
}

fn scalar_of(ty: &Type) -> Option<Scalar> {
    match ty {
        Type::Scalar(scalar) | Type::Vector { scalar, .. } => Some(*scalar),
        Type::Array { element, .. } => scalar_of(element),
        _ => None,
    }
}

/// What an image stores for a colour that a kernel sees.
pub(super) fn stored(format: Format, [r, g, b, a]: [f32; 4]) -> [f32; 4] {
    let encode = |c: f32| match format {
        Format::Srgba8 if c <= 0.003_130_8 => c * 12.92,
        Format::Srgba8 => 1.055 * c.powf(1.0 / 2.4) - 0.055,
        _ => c,
    };
    [encode(r), encode(g), encode(b), a]
}
