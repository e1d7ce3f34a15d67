//! Checks the images and samplers of a call.

use volten_compiler::interface::{Access, ImageKind};
use volten_types::Format;

use super::argument::{Argument, Borrowed};
use super::errors;
use super::list::{Contents, List};
use crate::device::{DeviceInfo, ImageUse, SamplerDesc};
use crate::error::{ArgumentProblem as Problem, Error, Result};
use crate::ir::{BackendId, BoundImage, Call, ImageDesc};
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
        let Some((index, name, ImageKind::Storage(Some(format)))) =
            result.map(|(index, slot)| (index, &slot.names[0], slot.kind))
        else {
            return Err(errors::returns_otherwise(kernel, "call_image", "returns_image"));
        };
        check_use(kernel, name, format, ImageUse::Storage, device)?;
        self.bind_arguments(kernel, args, owner, device)?;
        if self.images[index].is_some() {
            return Err(errors::result_given(kernel, name));
        }
        let shape = self.size_result(kernel, args, owner, &device.limits)?;
        let [width, height, 1] = shape.dims() else {
            let reason = format!("an image has two axes, and the threads are {shape}");
            return Err(Error::Threads {
                kernel: kernel.name().into(),
                reason,
                at: Caller::default(),
            });
        };
        Ok((index, ImageDesc::checked(format, [width, height], &device.limits)?))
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
        let (view, is_mutable, format, sampler) = match *contents {
            Argument::Image(
                Borrowed { view, is_mutable, image_desc: Some(image_desc), .. },
                sampler,
            ) if sampler.is_some() == is_combined || is_combined && !slot.is_filtered => {
                (view, is_mutable, image_desc.format, sampler)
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
        if self.images[index].replace(BoundImage { view, format, sampler }).is_some() {
            return Err(errors::repeated(kernel, name));
        }
        if slot.access == Access::Write && !is_mutable {
            let reason = "the kernel writes to it, but it was passed read-only; pass `&mut image`";
            return Err(error(Problem::ReadOnly, reason.into()));
        }
        match (slot.kind, format) {
            (ImageKind::Storage(Some(Format::Rgba8)), Format::Srgba8) => Ok(()),
            (ImageKind::Storage(Some(expected)), _) if expected != format => Err(error(
                Problem::Type,
                format!(
                    "expected an image of {expected}, got one of {format}; convert it, or declare that format"
                ),
            )),
            (ImageKind::Storage(_), _) => {
                check_use(kernel, name, format, ImageUse::Storage, device)
            }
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

    /// Any sampler that is bound on its own may meet any image that is.
    pub(super) fn check_filters(&self, kernel: &Kernel, device: &DeviceInfo) -> Result<()> {
        let any_is_linear = self.samplers.iter().flatten().any(|sampler| sampler.is_linear());
        for (image, slot) in self.images.iter().zip(&kernel.interface().images) {
            if let Some(image) = image
                && slot.is_filtered
                && image.sampler.map_or(any_is_linear, |sampler| sampler.is_linear())
            {
                check_use(kernel, &slot.names[0], image.format, ImageUse::Linear, device)?;
            }
        }
        Ok(())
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
