//! The images and samplers of a linked kernel, each thread's own pixels, and the sRGB encoding.
//!
//! Hardening comes after linking, and guards these accesses like any other.

use rspirv::dr::Operand;
use rspirv::spirv::{Decoration, Dim, GlslStd450Op, ImageFormat, Op, StorageClass, Word};
use rustc_hash::FxHashSet;
use volten_types::{Dimension, Scalar};

use super::function::Signature;
use super::import::Imported;
use super::memory::{scalar_type, take_apart};
use super::threads::Thread;
use crate::interface::{ImageKind, ImageSlot, Role};
use crate::program::Port;
use crate::spirv::conceal::conceal;
use crate::spirv::images::storage_format;
use crate::spirv::{self, Code, Editor, InstructionExt, id_operands, load};

const MAX_HALF: f32 = 65_504.0;

/// Binds a variable for each image and then for each sampler, and gives them in that order.
pub(super) fn bind(
    editor: &mut Editor,
    signature: &Signature,
    nodes: &[Imported<'_>],
) -> Vec<Word> {
    let images =
        signature.images.iter().enumerate().map(|(at, slot)| (Port::Image(at), Some(slot)));
    let samplers = (0..signature.samplers.len()).map(|at| (Port::Sampler(at), None));
    let bind_one = |(binding, (port, image))| {
        let mut handles = nodes.iter().flat_map(|node| &node.handles);
        let found = handles.find(|handle| handle.1 == port).map(|handle| handle.0);
        let variable = found.unwrap_or_else(|| declare(editor, image));
        spirv::bind(editor, variable, binding);
        variable
    };
    (signature.buffers.len() as u32..).zip(images.chain(samplers)).map(bind_one).collect()
}

/// Declares an image, or else a sampler, that the function does not name.
pub(crate) fn declare(editor: &mut Editor, image: Option<&ImageSlot>) -> Word {
    let Some(image) = image else {
        let ty = editor.intern(Op::TypeSampler, None, []);
        return editor.add_variable(StorageClass::UniformConstant, ty);
    };
    let (sampled, format) = match image.kind {
        ImageKind::Storage(format) => (2, format.map_or(ImageFormat::Unknown, storage_format)),
        ImageKind::Sampled | ImageKind::Combined => (1, ImageFormat::Unknown),
    };
    let dim = if image.dimension == Dimension::D3 { Dim::Dim3D } else { Dim::Dim2D };
    let mut operands = vec![Operand::IdRef(scalar_type(editor, image.scalar)), dim.into()];
    operands.extend(
        [0, (image.dimension == Dimension::D2Array).into(), 0, sampled].map(Operand::LiteralBit32),
    );
    operands.push(format.into());
    let ty = editor.intern(Op::TypeImage, None, operands);
    let variable = editor.add_variable(StorageClass::UniformConstant, ty);
    if image.role == Role::Result {
        editor.decorate(variable, Decoration::NonReadable, None);
    }
    variable
}

/// The width, the height, and the depth, the number of layers or 1.
pub(super) fn shape(code: &mut Code<'_>, variable: Word) -> Vec<Word> {
    let image = load(code, variable);
    let size = code.image_size(image);
    let mut shape = take_apart(code, size);
    shape.resize(3, code.uint(1));
    shape
}

/// The thread's pixel of a sampled image, as a value of type `ty`.
pub(super) fn fetch(code: &mut Code<'_>, variable: Word, thread: &Thread, ty: Word) -> Word {
    let operands = [load(code, variable), coordinates(code, variable, thread)];
    code.emit(Op::ImageFetch, ty, &operands)
}

/// Stores the thread's pixel of a storage image.
pub(super) fn write(code: &mut Code<'_>, variable: Word, thread: &Thread, pixel: Word) {
    let operands = [load(code, variable), coordinates(code, variable, thread), pixel];
    code.effect(Op::ImageWrite, &operands);
}

/// Brings a pixel of floats into the range of an image of this kind. Vulkan leaves to the device what a store
/// makes of a NaN in a byte, and of a finite number that is too large for 16 bits.
pub(super) fn in_range(code: &mut Code<'_>, pixel: Word, kind: ImageKind) -> Word {
    let mut colours = Colours { ty: code.type_of(pixel), code };
    match kind {
        ImageKind::Storage(Some(format)) if !format.is_integer() => match format.stored_type() {
            Scalar::U8 => colours.function(GlslStd450Op::NClamp, pixel, &[0.0, 1.0]),
            Scalar::F16 => {
                let size = colours.function(GlslStd450Op::FAbs, pixel, &[]);
                let finite = colours.function(GlslStd450Op::NClamp, pixel, &[-MAX_HALF, MAX_HALF]);
                colours.choose(size, f32::MAX, [finite, pixel])
            }
            _ => pixel,
        },
        _ => pixel,
    }
}

/// The channels that a read would give, once `pixel`, which is [`in_range`], has been written to an image of
/// this kind. `zero` is as for [`conceal`].
pub(super) fn as_stored(
    code: &mut Code<'_>,
    pixel: Word,
    kind: ImageKind,
    zero: Word,
) -> Vec<Word> {
    let (ty, channels) = (code.type_of(pixel), take_apart(code, pixel));
    let channels: Vec<_> = channels.into_iter().map(|it| conceal(code, it, zero)).collect();
    let pixel = code.emit(Op::CompositeConstruct, ty, &channels);
    let (mut colours, ImageKind::Storage(Some(format))) = (Colours { code, ty }, kind) else {
        return channels;
    };
    let read = match format.stored_type() {
        _ if format.is_integer() => colours.code.saturate(pixel, format),
        _ if format.is_srgb() => {
            let encoded = colours.encode(pixel);
            let stored = colours.in_bytes(encoded, zero);
            colours.decode(stored)
        }
        Scalar::U8 => colours.in_bytes(pixel, zero),
        Scalar::F16 => colours.in_halves(&channels, zero),
        _ => pixel,
    };
    let (mut channels, number) = (take_apart(code, read), code.scalar_type(ty));
    let one = if format.is_integer() { 1 } else { 1f32.to_bits().into() };
    for (channel, missing) in channels.iter_mut().zip([0, 0, 0, one]).skip(format.channels()) {
        *channel = code.constant(number, missing);
    }
    channels.into_iter().map(|it| conceal(code, it, zero)).collect()
}

/// Those of the thread's pixel in the image `variable`.
fn coordinates(code: &mut Code<'_>, variable: Word, thread: &Thread) -> Word {
    let (uint, axes) = (code.uint_type(32), code.image_axes(code.pointee(variable)));
    let ty = code.vector_type(uint, axes);
    code.emit(Op::CompositeConstruct, ty, &thread.gid[..axes as usize])
}

/// Makes the code see linear values in each sRGB storage image, whose view converts nothing.
pub(super) fn convert_srgb(editor: &mut Editor, signature: &Signature, variables: &[Word]) {
    let images = signature.images.iter().zip(variables);
    let images = images
        .filter(|(image, _)| matches!(image.kind, ImageKind::Storage(Some(it)) if it.is_srgb()));
    let encoded: FxHashSet<_> = images.map(|(_, &variable)| Some(variable)).collect();
    if encoded.is_empty() {
        return;
    }
    editor.reindex();
    editor.rewrite(|code, mut inst| match inst.op() {
        Op::ImageRead if encoded.contains(&code.origin(inst.word(0))) => {
            let (result, ty) = (inst.id(), inst.ty());
            let stored = code.emit_with(Op::ImageRead, ty, inst.operands);
            let linear = Colours { code, ty }.decode(stored);
            code.alias(result, linear);
        }
        Op::ImageWrite if encoded.contains(&code.origin(inst.word(0))) => {
            let ty = code.type_of(inst.word(2));
            inst.operands[2] = Operand::IdRef(Colours { code, ty }.encode(inst.word(2)));
            code.push(inst);
        }
        _ => code.push(inst),
    });
}

/// Arithmetic on pixels of the type `ty`, which is four floats.
struct Colours<'a, 'b> {
    code: &'a mut Code<'b>,
    ty: Word,
}

impl Colours<'_, '_> {
    fn decode(&mut self, stored: Word) -> Word {
        let dark = self.with(Op::FMul, stored, 1.0 / 12.92);
        let shifted = self.with(Op::FAdd, stored, 0.055);
        let base = self.with(Op::FMul, shifted, 1.0 / 1.055);
        let bright = self.function(GlslStd450Op::Pow, base, &[2.4]);
        let linear = self.choose(stored, 0.04045, [dark, bright]);
        self.with_alpha(linear, stored)
    }

    fn encode(&mut self, pixel: Word) -> Word {
        let linear = self.function(GlslStd450Op::NClamp, pixel, &[0.0, 1.0]);
        let dark = self.with(Op::FMul, linear, 12.92 * 255.0);
        let root = self.function(GlslStd450Op::Pow, linear, &[1.0 / 2.4]);
        let scaled = self.with(Op::FMul, root, 1.055 * 255.0);
        let bright = self.with(Op::FSub, scaled, 0.055 * 255.0);
        let byte = self.choose(linear, 0.003_130_8, [dark, bright]);
        // Vulkan lets a store take either of the two nearest bytes.
        let nearest = self.function(GlslStd450Op::RoundEven, byte, &[]);
        let stored = self.with(Op::FMul, nearest, 1.0 / 255.0);
        self.with_alpha(stored, pixel)
    }

    fn in_bytes(&mut self, pixel: Word, zero: Word) -> Word {
        let word = self.code.uint_type(32);
        let bytes = self.code.glsl(GlslStd450Op::PackUnorm4x8, word, &[pixel]);
        let bytes = self.code.emit(Op::BitwiseOr, word, &[bytes, zero]);
        self.function(GlslStd450Op::UnpackUnorm4x8, bytes, &[])
    }

    /// `zero` keeps NVIDIA's compiler from dropping the round trip.
    fn in_halves(&mut self, channels: &[Word], zero: Word) -> Word {
        let (word, float) = (self.code.uint_type(32), scalar_type(self.code, Scalar::F32));
        let ty = self.code.vector_type(float, 2);
        let round = |pair| {
            let pair = self.code.emit(Op::CompositeConstruct, ty, pair);
            let halves = self.code.glsl(GlslStd450Op::PackHalf2x16, word, &[pair]);
            let halves = self.code.emit(Op::BitwiseOr, word, &[halves, zero]);
            self.code.glsl(GlslStd450Op::UnpackHalf2x16, ty, &[halves])
        };
        let pairs: Vec<_> = channels.chunks(2).map(round).collect();
        self.code.emit(Op::CompositeConstruct, self.ty, &pairs)
    }

    fn constant(&mut self, value: f32) -> Word {
        self.code.constant(self.ty, value.to_bits().into())
    }

    fn with(&mut self, op: Op, value: Word, constant: f32) -> Word {
        let constant = self.constant(constant);
        self.code.emit(op, self.ty, &[value, constant])
    }

    fn function(&mut self, op: GlslStd450Op, value: Word, constants: &[f32]) -> Word {
        let constants = constants.iter().map(|&constant| self.constant(constant));
        let arguments: Vec<_> = [value].into_iter().chain(constants).collect();
        self.code.glsl(op, self.ty, &arguments)
    }

    /// In each channel, `below` where `value` is at most `knee`, and otherwise `above`.
    fn choose(&mut self, value: Word, knee: f32, [below, above]: [Word; 2]) -> Word {
        let (knee, bool) = (self.constant(knee), self.code.bool_type());
        let flags = self.code.vector_type(bool, 4);
        let is_below = self.code.emit(Op::FOrdLessThanEqual, flags, &[value, knee]);
        self.code.emit(Op::Select, self.ty, &[is_below, below, above])
    }

    fn with_alpha(&mut self, colours: Word, alpha: Word) -> Word {
        let mut operands = id_operands(&[colours, alpha]);
        operands.extend([0, 1, 2, 7].map(Operand::LiteralBit32));
        self.code.emit_with(Op::VectorShuffle, self.ty, operands)
    }
}
