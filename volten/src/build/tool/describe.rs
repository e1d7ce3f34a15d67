//! A kernel's outside, as text for people.

use volten_compiler::interface::{Access, BlockKind, ImageKind, Role, Source};
use volten_types::{Dimension, Scalar};

use crate::kernel::Kernel;

/// Describes a kernel for people: its workgroup size, the features that it needs, and the name, type
/// and access of each argument. The wording may change, so do not parse it.
///
/// ```
/// # #[cfg(feature = "wgsl")] {
/// let kernel = volten::Kernel::wgsl("@compute @workgroup_size(8, 4) fn main() {}")?;
/// assert!(volten::build::describe(&kernel).contains("8 x 4 x 1"));
/// # }
/// # Ok::<(), volten::Error>(())
/// ```
pub fn describe(kernel: &Kernel) -> String {
    let interface = kernel.interface();
    let [x, y, z] = interface.workgroup_size;
    let features: Vec<_> = interface.features.iter().map(|feature| feature.to_string()).collect();
    let mut lines = vec![
        format!("kernel {}", kernel.name()),
        format!("  workgroup size: {x} x {y} x {z}"),
        format!("  shared memory: {} bytes", interface.shared_bytes),
        format!(
            "  features: {}",
            if features.is_empty() { "none".into() } else { features.join(", ") }
        ),
    ];
    let unused = |required: bool| if required { "" } else { ", optional" };
    let usage = |role, access| match (role, access) {
        (Role::Result, _) => "the result",
        (_, Access::None) => "not read or written",
        (_, Access::Read) => "read",
        _ => "written",
    };

    for buffer in &interface.buffers {
        let access = usage(buffer.role, buffer.access);
        let each = if buffer.role == Role::Each { ", one element a thread" } else { "" };
        let (names, optional) = (buffer.names.join(" or "), unused(buffer.required));
        lines.push(format!("  buffer {names}: {}, {access}{each}{optional}", buffer.ty));
    }
    for image in &interface.images {
        let kind = match image.kind {
            ImageKind::Storage(Some(format)) => format!("{format} storage"),
            ImageKind::Storage(None) => "storage of any format".to_owned(),
            ImageKind::Combined => "sampled, with its sampler".to_owned(),
            _ => "sampled".to_owned(),
        };
        let kind = match (image.dimension, image.scalar) {
            (Dimension::D2, Scalar::F32) => kind,
            (dimension, scalar) => format!("{dimension} of {scalar}, {kind}"),
        };
        let access = if image.is_filtered { "filtered" } else { usage(image.role, image.access) };
        let each = if image.role == Role::Each { ", one pixel a thread" } else { "" };
        let (names, optional) = (image.names.join(" or "), unused(image.required));
        lines.push(format!("  image {names}: {kind}, {access}{each}{optional}"));
    }
    for sampler in &interface.samplers {
        lines.push(format!("  sampler {}{}", sampler.names.join(" or "), unused(sampler.required)));
    }
    for block in &interface.blocks {
        let mut given = block.members.iter().filter(|m| m.source == Source::Argument).peekable();
        if given.peek().is_none() {
            continue;
        }
        let kind = if block.kind == BlockKind::Push { "push constants" } else { "uniform block" };
        let title = format!("{kind} {}", block.names.join(" or "));
        lines.push(format!("  {}, {} bytes", title.trim_end(), block.size));
        lines.extend(given.map(|member| {
            let optional = unused(member.required);
            format!("    {}: {} at byte {}{optional}", member.name, member.ty, member.offset)
        }));
    }
    lines.join("\n")
}
