//! Checks the images and samplers of a call.

use volten_compiler::interface::{Access, ImageKind, ImageSlot, Role};
use volten_types::{Dimension, Format, ImageDesc};

use super::argument::{Argument, Borrowed};
use super::errors;
use super::list::{Contents, List};
use crate::device::{DeviceInfo, Edge, ImageUse, SamplerDesc};
use crate::error::{ArgumentProblem as Problem, Error, Result};
use crate::ir::{BackendId, BoundImage, Call};
use crate::kernel::Kernel;
use crate::report::Caller;

impl Call {
    /// As [`Self::bind`], but leaves out the image that is the result, and describes it.
    pub(super) fn bind_for_image(
        &mut self,
        kernel: &Kernel,
        args: &List,
        owner: BackendId,
        device: &DeviceInfo,
    ) -> Result<(usize, ImageDesc)> {
        let result = kernel.params().result_image.map(|at| (at, &kernel.interface().images[at]));
        let Some((index, name, ImageKind::Storage(Some(format)), dimension)) =
            result.map(|(index, slot)| (index, &slot.names[0], slot.kind, slot.dimension))
        else {
            return Err(errors::returns_otherwise(kernel, "call_image", "returns_image"));
        };
        check_use(kernel, name, format, ImageUse::Storage, device)?;
        self.bind_arguments(kernel, args, owner, device)?;
        if self.images[index].is_some() {
            return Err(errors::result_given(kernel, name));
        }
        let shape = self.size_result(kernel, args, owner, &device.limits)?;
        let desc = match (dimension, shape.dims()) {
            (Dimension::D3, size) => ImageDesc::volume(format, size),
            (Dimension::D2Array, size) => ImageDesc::layered(format, size),
            (_, [width, height, 1]) => ImageDesc::new(format, [width, height]),
            _ => {
                let reason = format!(
                    "a 2D image has two axes, and the threads are {shape}; declare another `dimension`"
                );
                return Err(Error::Threads {
                    kernel: kernel.name().into(),
                    reason,
                    at: Caller::default(),
                });
            }
        };
        Ok((index, desc))
    }

    pub(super) fn bind_image(
        &mut self,
        kernel: &Kernel,
        (name, index): (&str, usize),
        contents: &Contents,
        device: &DeviceInfo,
    ) -> Result<()> {
        let slot = &kernel.interface().images[index];
        let error = |problem, reason: String| Error::argument(kernel.name(), name, problem, reason);
        let is_combined = slot.kind == ImageKind::Combined;
        let (mut view, is_mutable, desc, sampler) = match *contents {
            Argument::Image(
                Borrowed { view, is_mutable, image_desc: Some(image_desc), .. },
                sampler,
            ) if sampler.is_some() == is_combined || is_combined && !slot.is_filtered => {
                (view, is_mutable, image_desc, sampler)
            }
            _ => {
                let expected = match is_combined {
                    true => "an image with its sampler, as in `image.sampled(Sampler::LINEAR)`",
                    false => "an image",
                };
                let reason = format!("expected {expected}, got {}", contents.kind());
                return Err(error(Problem::Kind, reason));
            }
        };
        let sampler = is_combined.then(|| sampler.unwrap_or(SamplerDesc::NEAREST));
        if slot.role != Role::Whole || matches!(slot.kind, ImageKind::Storage(_)) {
            view = view.first_level(desc);
        }
        let format = desc.format();
        if self.images[index].replace(BoundImage { view, format, sampler }).is_some() {
            return Err(errors::repeated(kernel, name));
        }
        if slot.access == Access::Write && !is_mutable {
            let reason = "the kernel writes to it, but it was passed read-only; pass `&mut image`";
            return Err(error(Problem::ReadOnly, reason.into()));
        }
        if let Some(reason) = mismatch(slot, desc) {
            return Err(error(Problem::Type, reason));
        }
        match slot.kind {
            ImageKind::Storage(_) => check_use(kernel, name, format, ImageUse::Storage, device),
            _ => Ok(()),
        }
    }

    pub(super) fn bind_sampler(
        &mut self,
        kernel: &Kernel,
        (name, index): (&str, usize),
        contents: &Contents,
    ) -> Result<()> {
        let Argument::Sampler(sampler) = *contents else {
            let reason = format!("expected a `Sampler`, got {}", contents.kind());
            return Err(Error::argument(kernel.name(), name, Problem::Kind, reason));
        };
        match self.samplers[index].replace(sampler) {
            Some(_) => Err(errors::repeated(kernel, name)),
            None => Ok(()),
        }
    }

    /// Checks each image against its own sampler, or else against those that the code combines it with.
    pub(super) fn check_filters(&self, kernel: &Kernel, device: &DeviceInfo) -> Result<()> {
        let images = self.images.iter().zip(&kernel.interface().images).enumerate();
        for (index, (image, slot)) in images.filter(|(_, (_, slot))| slot.is_filtered) {
            let (Some(image), name) = (image, &slot.names[0]) else { continue };
            let meets = |&at: &usize| image.sampler.is_none() && kernel.combines(index, at);
            let others = (0..self.samplers.len()).filter(meets).flat_map(|at| &self.samplers[at]);
            for sampler in image.sampler.iter().chain(others) {
                if sampler.is_linear() {
                    check_use(kernel, name, image.format, ImageUse::Linear, device)?;
                }
                if image.format.is_integer() && sampler.address_mode() == Edge::Zero {
                    let reason = format!(
                        "an image of {} cannot be sampled with `Edge::Zero`; load its pixels, which are \
                         zero outside it",
                        image.format
                    );
                    return Err(Error::argument(kernel.name(), name, Problem::Type, reason));
                }
            }
        }
        Ok(())
    }
}

/// Why the code that declared `slot` cannot take an image of `desc`, if it cannot.
fn mismatch(slot: &ImageSlot, desc: ImageDesc) -> Option<String> {
    let (format, dimension) = (desc.format(), desc.dimension());
    match slot.kind {
        _ if slot.dimension != dimension => Some(format!(
            "expected a {} image, got a {dimension} one; declare that dimension",
            slot.dimension
        )),
        ImageKind::Storage(Some(expected))
            if ![format, format.without_srgb()].contains(&expected) =>
        {
            Some(format!(
                "expected an image of {expected}, got one of {format}; convert it, or declare that format"
            ))
        }
        _ if slot.scalar != format.sampled_type() => Some(format!(
            "expected an image whose channels are read as `{}`, got one of {format}, whose are `{}`; \
             declare that type",
            slot.scalar,
            format.sampled_type()
        )),
        _ => None,
    }
}

fn check_use(
    kernel: &Kernel,
    name: &str,
    format: Format,
    purpose: ImageUse,
    device: &DeviceInfo,
) -> Result<()> {
    if device.supports(format, purpose) {
        return Ok(());
    }
    let reason = format!(
        "{} lacks `ImageUse::{purpose:?}` for {format}; check `gpu.device().supports(..)`, and use \
         another format",
        device.name
    );
    Err(Error::argument(kernel.name(), name, Problem::Type, reason))
}
