//! Holds the description of an image to a device's limits.

use volten_types::{Dimension, ImageDesc};

use super::region::ResourceDesc;
use crate::device::Limits;
use crate::error::{Error, Result};
use crate::report::Caller;

/// `desc`, if a device with these limits can have such an image.
pub(crate) fn checked_image(desc: ImageDesc, limits: &Limits) -> Result<ResourceDesc> {
    let [width, height, depth] = desc.size();
    if desc.size().contains(&0) {
        let reason = format!("an image of {desc} is empty; each side needs a pixel");
        return Err(Error::image(reason));
    }
    let within = |what, needed: usize, limit, allowed: u32| {
        let (needed, allowed, advice) =
            (needed as u64, allowed.into(), "cut it into tiles, or use a buffer");
        if needed <= allowed {
            return Ok(());
        }
        Err(Error::Limit {
            what: format!("{what} an image of {desc}"),
            limit,
            needed,
            allowed,
            advice,
            at: Caller::default(),
        })
    };
    if desc.dimension() == Dimension::D3 {
        within(
            "the longest side of",
            width.max(height).max(depth),
            "max_volume_size",
            limits.max_volume_size,
        )?;
    } else {
        within("the longer side of", width.max(height), "max_image_size", limits.max_image_size)?;
        within("the number of layers in", depth, "max_image_layers", limits.max_image_layers)?;
    }
    let most = desc.with_all_levels().levels();
    if !(1..=most).contains(&desc.levels()) {
        let (size, levels) = (desc.with_levels(1), desc.levels());
        let reason =
            format!("an image of {size} can have from 1 to {most} mip levels, not {levels}");
        return Err(Error::image(reason));
    }
    Ok(ResourceDesc::Image(desc))
}
