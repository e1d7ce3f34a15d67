//! The host's types and values for pixels.

use std::any::TypeId;

use bytemuck::Pod;
use volten_compiler::Type;
use volten_types::{Format, ImageDesc, Scalar};

use crate::element::known_layout;
use crate::error::{Error, Result};

/// How many `T`s an image holds, if a `T` can be a pixel or a part of one.
pub(super) fn count<T: Pod>(desc: ImageDesc) -> Result<usize> {
    let (format, name) = (desc.format(), std::any::type_name::<T>());
    let (channel, channels) = (format.stored_type(), format.channels());
    // Integers may stand for any bits.
    let is_other_float =
        |it| matches!(it, Scalar::F16 | Scalar::F32 | Scalar::F64) && it != channel;
    let scalar = known_layout::<T>().and_then(|layout| scalar_of(&layout.into()));
    if format.pixel_bytes().checked_rem(size_of::<T>()) != Some(0)
        || scalar.is_some_and(is_other_float)
        || channel == Scalar::F16 && is_bfloat::<T>()
    {
        return Err(Error::image(format!(
            "a pixel of {format} is `[{channel}; {channels}]`, and not made of `{name}`"
        )));
    }
    Ok(desc.bytes() as usize / size_of::<T>())
}

/// Checks that `len` `T`s are just an image's pixels.
pub(super) fn check_len<T: Pod>(
    desc: ImageDesc,
    operation: &'static str,
    len: usize,
) -> Result<()> {
    crate::resource::buffer::check_length(operation, count::<T>(desc)?, len)
}

/// Whether `T` is a pixel of `bf16`s, which are as large as `f16`s and have a `u16`'s layout.
fn is_bfloat<T: Pod>() -> bool {
    let pixels: &[TypeId] = &[
        #[cfg(feature = "half-2")]
        TypeId::of::<half::bf16>(),
        #[cfg(feature = "half-2")]
        TypeId::of::<[half::bf16; 2]>(),
        #[cfg(feature = "half-2")]
        TypeId::of::<[half::bf16; 4]>(),
    ];
    pixels.contains(&TypeId::of::<T>())
}

fn scalar_of(ty: &Type) -> Option<Scalar> {
    match ty {
        Type::Scalar(scalar) | Type::Vector { scalar, .. } => Some(*scalar),
        Type::Array { element, .. } => scalar_of(element),
        _ => None,
    }
}

/// The bits that clear an image to a colour, as a kernel sees it.
pub(super) fn clear_value(format: Format, colour: [f64; 4]) -> [u32; 4] {
    if let Some([least, most]) = format.integer_range() {
        return colour.map(|it| (it as i64).clamp(least, most) as u32);
    }
    let [r, g, b, a] = colour.map(|it| it as f32);
    let encode = |c: f32| match format.is_srgb() {
        true if c <= 0.003_130_8 => c * 12.92,
        true => 1.055 * c.powf(1.0 / 2.4) - 0.055,
        false => c,
    };
    [encode(r), encode(g), encode(b), a].map(f32::to_bits)
}
