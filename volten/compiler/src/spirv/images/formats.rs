//! SPIR-V's names for the formats of storage images.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::ImageFormat;
use volten_types::Format;

/// The format that a shader declares for a storage image. An sRGB image is stored to as plain bytes,
/// and BGRA has no name.
pub(crate) fn storage_format(format: Format) -> ImageFormat {
    use ImageFormat::*;
    const NAMES: [ImageFormat; Format::all().len()] = [
        Rgba8, Rgba8, R8, R32f, Rgba16f, Rgba32f, Rg8, Unknown, Unknown, R16f, Rg16f, Rg32f, R8ui,
        Rg8ui, Rgba8ui, R16ui, Rg16ui, Rgba16ui, R32ui, Rg32ui, Rgba32ui, R8i, Rg8i, Rgba8i, R16i,
        Rg16i, Rgba16i, R32i, Rg32i, Rgba32i,
    ];
    NAMES[format as usize]
}

/// The format that the image type `ty` names, if any. The error is one that volten lacks.
pub(crate) fn declared_format(ty: &Instruction) -> Result<Option<Format>, ImageFormat> {
    match ty.operands.get(6) {
        Some(&Operand::ImageFormat(declared)) if declared != ImageFormat::Unknown => {
            let found = Format::all().iter().find(|&&format| storage_format(format) == declared);
            found.copied().map(Some).ok_or(declared)
        }
        _ => Ok(None),
    }
}
