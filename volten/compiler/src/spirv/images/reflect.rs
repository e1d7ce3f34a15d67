//! Reflects images and samplers, and numbers them after the buffers and blocks.
//!
//! Variables at one binding are views of one image, as those of a buffer are. A sampler that shares
//! a binding with an image gets one of its own.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Dim, ImageFormat, Op, StorageClass, Word};
use rustc_hash::{FxHashMap, FxHashSet};
use volten_types::Format;

use super::super::bindings::{View, bind, mark_aliased, names, slots};
use super::super::{Editor, InstructionExt};
use super::{bind_parameters, passes_on, storage_format};
use crate::error::{Error, Result};
use crate::interface::{Access, ImageKind, ImageSlot, MAX_IMAGES, Role, SamplerSlot};

const SUPPORTED: &str = "volten binds samplers, and 2D images of floats with one layer and one \
    sample, each declared on its own";

type Views<T> = Vec<View<T>>;

/// `first` is the number of the first image's binding.
pub(crate) fn flatten(
    editor: &mut Editor,
    first: u32,
) -> Result<(Vec<ImageSlot>, Vec<SamplerSlot>)> {
    let variables = editor.variables(StorageClass::UniformConstant);
    if variables.is_empty() {
        return Ok(Default::default());
    }
    let (images, samplers) = views(editor, &variables, &editor.reached())?;
    bind_parameters(editor)?;
    let images = slots(editor, images, |a, b| a.ty == b.ty);
    let samplers = slots(editor, samplers, |_, _| true);
    for (what, count) in [("images", images.len()), ("samplers", samplers.len())] {
        if count > MAX_IMAGES {
            return Err(Error::Limit {
                what: format!("the number of {what} in `{}`", editor.kernel),
                limit: "images or samplers in a kernel",
                needed: count as u64,
                allowed: MAX_IMAGES as u64,
                advice: "split the kernel",
            });
        }
    }

    let uses = uses(editor)?;
    let (mut reflected, mut numbers) = ((Vec::new(), Vec::new()), first..);
    for (views, binding) in images.iter().zip(&mut numbers) {
        let used = || views.iter().filter_map(|view| uses.get(&view.variable));
        let mut image = ImageSlot {
            names: names(views, views.iter().map(|view| view.instance.as_ref())),
            kind: common_kind(editor, views)?,
            access: used().map(|&(access, _)| access).max().unwrap_or(Access::None),
            role: Role::Whole,
            is_filtered: used().any(|&(_, is_filtered)| is_filtered),
            required: views[0].is_used,
        };
        match image.kind {
            ImageKind::Storage(_) => image.is_filtered = false,
            _ => image.access = image.access.min(Access::Read),
        }
        for view in views {
            bind(editor, view.variable, binding);
            if image.access == Access::Write && used().count() > 1 {
                mark_aliased(editor, view.variable);
            }
        }
        reflected.0.push(image);
    }
    for (views, binding) in samplers.iter().zip(numbers) {
        views.iter().for_each(|view| bind(editor, view.variable, binding));
        let names = names(views, views.iter().map(|view| view.instance.as_ref()));
        reflected.1.push(SamplerSlot { names, required: views[0].is_used });
    }
    Ok(reflected)
}

/// The images and the samplers. What cannot be bound is an error if it is used, and else left out.
fn views(
    editor: &Editor,
    variables: &[Word],
    reached: &FxHashSet<Word>,
) -> Result<(Views<ImageKind>, Views<()>)> {
    let (mut images, mut samplers) = (Vec::new(), Vec::new());
    for &variable in variables {
        let (ty, is_used) = (editor.def(editor.pointee(variable)), reached.contains(&variable));
        if ty.op() == Op::TypeSampler {
            samplers.push(View::new(editor, variable, is_used, ()));
            continue;
        }
        match kind(editor, ty) {
            Ok(kind) => images.push(View::new(editor, variable, is_used, kind)),
            Err(problem) if is_used => return Err(refusal(editor, Some(variable), &problem)),
            Err(_) => {}
        }
    }
    Ok((images, samplers))
}

fn refusal(editor: &Editor, variable: Option<Word>, problem: &str) -> Error {
    editor.invalid(match variable.map(|variable| View::new(editor, variable, true, ())) {
        Some(view) => format!("`{}` {problem}", view.instance.unwrap_or(view.place)),
        None => format!("one of its images {problem}"),
    })
}

/// How an image of the type `ty` is bound, or why it cannot be.
fn kind(editor: &Editor, ty: &Instruction) -> Result<ImageKind, String> {
    let is_combined = ty.op() == Op::TypeSampledImage;
    let image = if is_combined { editor.def(ty.word(0)) } else { ty };
    let number = editor.def(image.word(0));
    let [depth, layered, multisampled, sampled] = [2, 3, 4, 5].map(|at| image.word(at));
    let what = match (image.op(), image.operands.get(1)) {
        (Op::TypeArray | Op::TypeRuntimeArray, _) => "an array of bindings",
        (Op::TypeImage, Some(Operand::Dim(dimensions))) => match dimensions {
            Dim::Dim1D => "a 1D image",
            Dim::Dim3D => "a 3D image",
            Dim::DimCube => "a cube image",
            Dim::DimBuffer => "a texel buffer",
            Dim::Dim2D if layered != 0 => "an image with layers",
            Dim::Dim2D if multisampled != 0 => "a multisampled image",
            Dim::Dim2D if depth == 1 => "a depth image",
            Dim::Dim2D if number.op() == Op::TypeInt => "an image of integers",
            Dim::Dim2D if number.word(0) != 32 => "an image that gives no 32-bit floats",
            Dim::Dim2D if is_combined => return Ok(ImageKind::Combined),
            Dim::Dim2D if sampled == 1 => return Ok(ImageKind::Sampled),
            Dim::Dim2D => return format(image).map(ImageKind::Storage),
            _ => "an image for a graphics pipeline",
        },
        _ => "no buffer, image or sampler",
    };
    Err(format!("is {what}; {SUPPORTED}"))
}

fn format(image: &Instruction) -> Result<Option<Format>, String> {
    match image.operands.get(6) {
        Some(&Operand::ImageFormat(declared)) if declared != ImageFormat::Unknown => {
            let found = Format::ALL.iter().find(|&&format| storage_format(format) == declared);
            found.copied().map(Some).ok_or_else(|| {
                format!(
                    "has the format {declared:?}; a storage image can be rgba8, r8, r32f, rgba16f \
                     or rgba32f, which WGSL calls rgba8unorm, r8unorm, r32float, rgba16float and \
                     rgba32float"
                )
            })
        }
        _ => Ok(None),
    }
}

/// What satisfies all views of one image.
fn common_kind(editor: &Editor, views: &[View<ImageKind>]) -> Result<ImageKind> {
    views.iter().try_fold(views[0].ty, |kind, view| match (kind, view.ty) {
        (a, b) if a == b => Ok(a),
        (ImageKind::Storage(None), known @ ImageKind::Storage(_))
        | (known @ ImageKind::Storage(_), ImageKind::Storage(None)) => Ok(known),
        _ => Err(refusal(
            editor,
            Some(view.variable),
            "shares its binding with an image of another kind or format; give each its own",
        )),
    })
}

/// For each variable that the code uses, its access and whether it goes through a sampler. A handle
/// that goes where it cannot be followed counts as written and filtered.
fn uses(editor: &Editor) -> Result<FxHashMap<Word, (Access, bool)>> {
    let mut uses = FxHashMap::default();
    for inst in editor.code().filter(|inst| !passes_on(inst.op())) {
        for handle in inst.ids().filter(|&id| editor.is_handle(id)) {
            let variable = editor.origin(handle);
            let (access, is_filtered) = effect(inst).map_err(|p| refusal(editor, variable, p))?;
            if let Some(variable) = variable {
                let known = uses.entry(variable).or_insert((Access::None, false));
                *known = (known.0.max(access), known.1 || is_filtered);
            }
        }
    }
    Ok(uses)
}

fn effect(inst: &Instruction) -> Result<(Access, bool), &'static str> {
    Ok(match inst.op() {
        Op::ImageQuerySize | Op::ImageQuerySizeLod | Op::ImageQueryLevels => (Access::None, false),
        Op::ImageFetch | Op::ImageRead => (Access::Read, false),
        Op::ImageSampleExplicitLod | Op::ImageSampleProjExplicitLod | Op::ImageGather => {
            (Access::Read, true)
        }
        Op::ImageTexelPointer => {
            return Err("has atomics, which volten's images do not take; use a buffer for them");
        }
        _ if inst.class.opname.contains("Dref") => {
            return Err("is sampled with a depth comparison, which volten's samplers do not make");
        }
        _ => (Access::Write, true),
    })
}
