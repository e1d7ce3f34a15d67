//! Reflects images and samplers, and numbers them after the buffers and blocks.
//!
//! Variables at one binding are views of one image, as those of a buffer are. A sampler that shares
//! a binding with an image gets one of its own.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, Dim, Op, StorageClass, Word};
use rustc_hash::{FxHashMap, FxHashSet};
use volten_types::{Dimension, Format, Scalar};

use super::super::bindings::{View, bind, mark_aliased, names, slots};
use super::super::{Editor, InstructionExt};
use super::{bind_parameters, declared_format, passes_on};
use crate::error::{Error, Result};
use crate::interface::{Access, ImageKind, ImageSlot, MAX_IMAGES, Role, SamplerSlot};

const SUPPORTED: &str = "volten binds samplers, and 2D, layered and 3D images of 32-bit numbers with \
    one sample, each declared on its own";

/// What the type of an image says.
#[derive(Clone, Copy, PartialEq)]
struct ImageType {
    kind: ImageKind,
    dimension: Dimension,
    scalar: Scalar,
}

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
        let ImageType { kind, dimension, scalar } = common_type(editor, views)?;
        let mut image = ImageSlot {
            names: names(views, views.iter().map(|view| view.instance.as_ref())),
            kind,
            dimension,
            scalar,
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
            // Such a qualifier spares the feature for reads of no format.
            if view.ty.kind == ImageKind::Storage(None) && !may_be_loaded(editor, view.variable) {
                editor.decorate(view.variable, Decoration::NonReadable, None);
            }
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
) -> Result<(Views<ImageType>, Views<()>)> {
    let (mut images, mut samplers) = (Vec::new(), Vec::new());
    for &variable in variables {
        let (ty, is_used) = (editor.def(editor.pointee(variable)), reached.contains(&variable));
        if ty.op() == Op::TypeSampler {
            samplers.push(View::new(editor, variable, is_used, ()));
            continue;
        }
        match image_type(editor, ty) {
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
fn image_type(editor: &Editor, ty: &Instruction) -> Result<ImageType, String> {
    let is_combined = ty.op() == Op::TypeSampledImage;
    let image = if is_combined { editor.def(ty.word(0)) } else { ty };
    let [depth, layered, multisampled, sampled] = [2, 3, 4, 5].map(|at| image.word(at));
    let refuse = |what| Err(format!("is {what}; {SUPPORTED}"));
    let dimension = match (image.op(), image.operands.get(1)) {
        (Op::TypeArray | Op::TypeRuntimeArray, _) => return refuse("an array of bindings"),
        (Op::TypeImage, Some(Operand::Dim(dim))) => match dim {
            Dim::Dim1D => return refuse("a 1D image"),
            Dim::DimCube => return refuse("a cube image"),
            Dim::DimBuffer => return refuse("a texel buffer"),
            _ if multisampled != 0 => return refuse("a multisampled image"),
            _ if depth == 1 => return refuse("a depth image"),
            Dim::Dim2D if layered == 0 => Dimension::D2,
            Dim::Dim2D => Dimension::D2Array,
            Dim::Dim3D if layered == 0 => Dimension::D3,
            _ => return refuse("an image for a graphics pipeline"),
        },
        _ => return refuse("no buffer, image or sampler"),
    };
    let number = image.word(0);
    let scalar = match (editor.def(number).op(), editor.width(number)) {
        (Op::TypeFloat, Some(32)) => Scalar::F32,
        (Op::TypeInt, Some(32)) if editor.is_signed(number) => Scalar::I32,
        (Op::TypeInt, Some(32)) => Scalar::U32,
        _ => return refuse("an image whose channels are not read as 32-bit numbers"),
    };
    let kind = match declared_format(image) {
        _ if is_combined => ImageKind::Combined,
        _ if sampled == 1 => ImageKind::Sampled,
        Ok(Some(format)) if format.sampled_type() != scalar => {
            return Err(format!("has the format {format}, whose channels are not `{scalar}`"));
        }
        Ok(format) => ImageKind::Storage(format),
        Err(declared) => {
            return Err(format!(
                "has the format {declared:?}; a storage image has 1, 2 or 4 channels, of normalised \
                 unsigned bytes, of 16-bit or 32-bit floats, or of 8-bit, 16-bit or 32-bit integers"
            ));
        }
    };
    Ok(ImageType { kind, dimension, scalar })
}

/// What satisfies all views of one image.
fn common_type(editor: &Editor, views: &[View<ImageType>]) -> Result<ImageType> {
    let unnamed = |ty: ImageType| match ty.kind {
        ImageKind::Storage(_) => ImageType { kind: ImageKind::Storage(None), ..ty },
        _ => ty,
    };
    views.iter().try_fold(views[0].ty, |so_far, view| match view.ty {
        own if own == so_far || own == unnamed(so_far) => Ok(so_far),
        own if so_far == unnamed(own) => Ok(own),
        _ => Err(refusal(
            editor,
            Some(view.variable),
            "shares its binding with an image of another kind or format; give each its own",
        )),
    })
}

fn may_be_loaded(editor: &Editor, variable: Word) -> bool {
    let mut loads = editor.code().filter(|inst| inst.op() == Op::ImageRead);
    loads.any(|inst| editor.origin(inst.word(0)).is_none_or(|origin| origin == variable))
}

/// For each variable that the code uses, its access and whether it goes through a sampler. A handle
/// that goes where it cannot be followed counts as written and filtered.
fn uses(editor: &Editor) -> Result<FxHashMap<Word, (Access, bool)>> {
    let mut uses = FxHashMap::default();
    for inst in editor.code().filter(|inst| !passes_on(inst.op())) {
        for handle in inst.ids().filter(|&id| editor.is_handle(id)) {
            let variable = editor.origin(handle);
            let (access, is_filtered) =
                effect(editor, inst).map_err(|p| refusal(editor, variable, p))?;
            if let Some(variable) = variable {
                let known = uses.entry(variable).or_insert((Access::None, false));
                *known = (known.0.max(access), known.1 || is_filtered);
            }
        }
    }
    Ok(uses)
}

fn effect(editor: &Editor, inst: &Instruction) -> Result<(Access, bool), &'static str> {
    Ok(match inst.op() {
        Op::ImageQuerySize | Op::ImageQuerySizeLod | Op::ImageQueryLevels => (Access::None, false),
        Op::ImageFetch | Op::ImageRead => (Access::Read, false),
        Op::ImageSampleExplicitLod | Op::ImageSampleProjExplicitLod | Op::ImageGather => {
            (Access::Read, true)
        }
        Op::ImageTexelPointer => match declared_format(editor.def(editor.pointee(inst.word(0)))) {
            Ok(Some(Format::R32U | Format::R32I)) => (Access::Write, false),
            _ => return Err("has atomics, which need the format R32U or R32I"),
        },
        _ if inst.class.opname.contains("Dref") => {
            return Err("is sampled with a depth comparison, which volten's samplers do not make");
        }
        _ => (Access::Write, true),
    })
}
