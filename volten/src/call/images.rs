//! Checks the images and samplers of a call.

use super::{Call, mistakes};
use crate::args::{Lent, List, Loan};
use crate::backend::{BackendId, Canvas, View};
use crate::kernel::interface::{Access, ImageKind};
use crate::{
    ArgumentProblem as Problem, DeviceInfo, Error, Format, ImageUse, Kernel, Result, Sampler,
};

/// An image in a call.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BoundImage {
    pub view: View,
    pub format: Format,
    /// Set just if it is bound together with its sampler.
    pub sampler: Option<Sampler>,
}

impl Call {
    /// As [`Self::bind`], but leaves out the image that is the result, and describes it.
    pub(super) fn bind_for_image(
        &mut self,
        kernel: &Kernel,
        args: &List,
        owner: BackendId,
        device: &DeviceInfo,
    ) -> Result<(usize, Canvas)> {
        let result = kernel.params().result_image.map(|at| (at, &kernel.interface().images[at]));
        let Some((index, name, ImageKind::Storage(Some(format)))) =
            result.map(|(index, slot)| (index, &slot.names[0], slot.kind))
        else {
            return Err(mistakes::returns_otherwise(kernel, "call_image", "returns_image"));
        };
        check_use(kernel, name, format, ImageUse::Storage, device)?;
        self.bind_arguments(kernel, args, owner, device)?;
        if self.images[index].is_some() {
            return Err(mistakes::result_given(kernel, name));
        }
        let shape = self.size_result(kernel, args, owner, &device.limits)?;
        let [width, height, 1] = shape.dims() else {
            let reason = format!("an image has two axes, and the threads are {shape}");
            return Err(Error::Threads { kernel: kernel.name().into(), reason });
        };
        Ok((index, Canvas::checked(format, [width, height], &device.limits)?))
    }

    pub(super) fn bind_image(
        &mut self,
        kernel: &Kernel,
        (name, index): (&str, usize),
        contents: Lent<'_>,
        device: &DeviceInfo,
    ) -> Result<()> {
        let slot = &kernel.interface().images[index];
        let mistake =
            |problem, reason: String| Error::argument(kernel.name(), name, problem, reason);
        let is_combined = slot.kind == ImageKind::Combined;
        let (view, is_mutable, format, sampler) = match contents {
            Lent::Image(Loan { view, is_mutable, canvas: Some(canvas), .. }, sampler)
                if sampler.is_some() == is_combined || is_combined && !slot.is_filtered =>
            {
                (view, is_mutable, canvas.format, sampler)
            }
            _ => {
                let expected = match is_combined {
                    true => "an image with its sampler, as in `image.sampled(Sampler::LINEAR)`",
                    false => "an image",
                };
                let reason = format!("expected {expected}, got {}", contents.kind());
                return Err(mistake(Problem::Kind, reason));
            }
        };
        let sampler = is_combined.then(|| sampler.unwrap_or(Sampler::NEAREST));
        if self.images[index].replace(BoundImage { view, format, sampler }).is_some() {
            return Err(mistakes::repeated(kernel, name));
        }
        if slot.access == Access::Write && !is_mutable {
            let reason = "the kernel writes to it, but it was lent for reading; pass `&mut image`";
            return Err(mistake(Problem::ReadOnly, reason.into()));
        }
        match (slot.kind, format) {
            (ImageKind::Storage(Some(Format::Rgba8)), Format::Srgba8) => Ok(()),
            (ImageKind::Storage(Some(expected)), _) if expected != format => Err(mistake(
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
        contents: Lent<'_>,
    ) -> Result<()> {
        let Lent::Sampler(sampler) = contents else {
            let reason = format!("expected a `Sampler`, got {}", contents.kind());
            return Err(Error::argument(kernel.name(), name, Problem::Kind, reason));
        };
        match self.samplers[index].replace(sampler) {
            Some(_) => Err(mistakes::repeated(kernel, name)),
            None => Ok(()),
        }
    }

    /// Any sampler that is bound on its own may meet any image that is.
    pub(super) fn check_filters(&self, kernel: &Kernel, device: &DeviceInfo) -> Result<()> {
        let any_is_linear = self.samplers.iter().flatten().any(|sampler| sampler.0.is_linear());
        for (image, slot) in self.images.iter().zip(&kernel.interface().images) {
            if let Some(image) = image
                && slot.is_filtered
                && image.sampler.map_or(any_is_linear, |sampler| sampler.0.is_linear())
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
