//! The methods of textures.

use rspirv::dr::Operand;
use rspirv::spirv::{ImageOperands, Op, StorageClass, Word};
use volten_types::Form;

use super::super::syntax::Image;
use super::device::{PIXEL, TRIPLE};
use super::memory::flatten;
use super::value::{Index, Number, Place, U32, Value};
use super::{Lowerer, Outcome};
use crate::spirv::{InstructionExt, id_operands, load};

const PAIR: &Form = &Form::Array(&Form::Number, 2);

impl Lowerer<'_, '_> {
    /// The first argument is the image.
    pub(super) fn image(&mut self, op: Image, arguments: &[Value]) -> Outcome<Value> {
        if op == Image::Index {
            return self.atomic_pixel(arguments);
        }
        let ids = arguments.iter().map(|it| self.image_operand(it)).collect::<Outcome<Vec<_>>>()?;
        let image = self.code.type_of(ids[0]);
        let (is_sampled, channel) = (self.code.is_sampled(image), self.code.def(image).word(0));
        let pixel = self.code.vector_type(channel, 4);
        let at_level = |operands: &[Word], level| {
            [id_operands(operands), vec![ImageOperands::LOD.into(), Operand::IdRef(level)]].concat()
        };
        let result = match op {
            Image::Size => {
                let size = self.code.image_size(ids[0]);
                let form = if self.code.image_axes(image) == 2 { PAIR } else { TRIPLE };
                return Ok(self.with_form(size, form));
            }
            Image::Levels if is_sampled => {
                let uint = self.type_id(U32);
                return Ok(Number::uint(self.code.emit(Op::ImageQueryLevels, uint, &ids)).into());
            }
            Image::Levels => return Ok(self.uint(1).into()),
            Image::Store => {
                self.code.effect(Op::ImageWrite, &ids);
                return Ok(Value::unit());
            }
            Image::LoadLevel if is_sampled => {
                self.code.emit_with(Op::ImageFetch, pixel, at_level(&ids[..2], ids[2]))
            }
            Image::LoadLevel => self.code.emit(Op::ImageRead, pixel, &ids[..2]),
            Image::SampleLevel if is_sampled => {
                let ty = self.code.intern(Op::TypeSampledImage, None, id_operands(&[image]));
                let both = self.code.emit(Op::SampledImage, ty, &ids[..2]);
                self.code.emit_with(
                    Op::ImageSampleExplicitLod,
                    pixel,
                    at_level(&[both, ids[2]], ids[3]),
                )
            }
            Image::SampleLevel | Image::Index => {
                return self
                    .fail("a device cannot sample an image that the kernel writes; use `load`");
            }
        };
        Ok(self.with_form(result, PIXEL))
    }

    /// An image, a sampler, a number, or an array as a vector.
    fn image_operand(&mut self, argument: &Value) -> Outcome<Word> {
        Ok(match self.referent(argument.clone())? {
            Value::Handle(variable) => load(self.code, variable),
            Value::Number(number) => number.id,
            array @ Value::Array(_) => {
                let mut parts = Vec::new();
                flatten(PIXEL, &array, &mut parts);
                self.vector_of(&parts)
            }
            _ => return self.not_a_parameter(),
        })
    }

    fn not_a_parameter<T>(&mut self) -> Outcome<T> {
        self.fail("an image or a sampler on a device must be a parameter of the kernel")
    }

    fn vector_of(&mut self, parts: &[Word]) -> Word {
        let ty = self.vector_type(self.kind_of(parts[0]), parts.len() as u32);
        self.code.emit(Op::CompositeConstruct, ty, parts)
    }

    /// A reference to a pixel. Its path is its coordinates, so it can be kept and chosen as any other can.
    fn atomic_pixel(&mut self, arguments: &[Value]) -> Outcome<Value> {
        let (Value::Handle(variable), Value::Array(at)) =
            (self.referent(arguments[0].clone())?, &arguments[1])
        else {
            return self.not_a_parameter();
        };
        let at = self.numbers(at)?;
        let path = at.iter().map(|it| Index::Element(it.id, self.position)).collect();
        Ok(Value::reference(Place::Memory(variable, path, Some(&Form::Number), &Form::Number)))
    }

    /// The pointer that an atomic takes for such a reference.
    pub(super) fn texel_pointer(&mut self, variable: Word, path: &[Index]) -> Word {
        let coordinate = |index: &Index| match *index {
            Index::Element(id, _) => id,
            Index::Member(value) => self.code.uint(value),
        };
        let at: Vec<_> = path.iter().map(coordinate).collect();
        let channel = self.code.def(self.code.pointee(variable)).word(0);
        let ty = self.code.pointer_type(StorageClass::Image, channel);
        let operands = [variable, self.vector_of(&at), self.code.uint(0)];
        self.code.emit(Op::ImageTexelPointer, ty, &operands)
    }
}
