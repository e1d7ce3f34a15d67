//! Variables that have the host's types: buffers, ports and shared memory.

use rspirv::dr::Operand;
use rspirv::spirv::{Decoration, Op, StorageClass, Word};
use volten_types::{Form, Scalar};

use super::value::{Index, Kind, Number, Value};
use super::{Lowerer, Outcome};
use crate::link::{pointer, scalar_type, store, take_apart};
use crate::spirv::marks::Mark;
use crate::spirv::{InstructionExt, id_operands, load};
use crate::types::Type;

impl Lowerer<'_, '_> {
    /// A type that has each number where `host` has it. `steps` are the offsets and strides that lead
    /// to it, joined by bitwise or.
    ///
    /// A matrix is an array, and so is a vector that is not aligned, so no layout needs a feature.
    pub(super) fn host_type(&mut self, host: &Type, steps: u32) -> Word {
        let array = |element: Type, len, stride| Type::Array {
            element: element.into(),
            len: Some(len),
            stride,
        };
        match *host {
            Type::Scalar(scalar) => scalar_type(self.code, scalar),
            Type::Vector { scalar, len }
                if steps.is_multiple_of(len.next_power_of_two() * scalar.size()) =>
            {
                let number = scalar_type(self.code, scalar);
                self.code.vector_type(number, len)
            }
            Type::Vector { scalar, len } => {
                self.host_type(&array(Type::Scalar(scalar), len, scalar.size()), steps)
            }
            Type::Matrix { scalar, columns, rows, stride, .. } => {
                self.host_type(&array(Type::Vector { scalar, len: rows }, columns, stride), steps)
            }
            Type::Array { ref element, len, stride } => {
                let element = self.host_type(element, steps | stride);
                let len = len.map(|len| self.code.uint(len));
                let op = if len.is_some() { Op::TypeArray } else { Op::TypeRuntimeArray };
                let operands: Vec<_> = [element].into_iter().chain(len).collect();
                let ty = self.code.declare(op, None, id_operands(&operands));
                self.code.decorate(ty, Decoration::ArrayStride, Some(stride));
                ty
            }
            Type::Struct { ref fields, .. } => {
                let members: Vec<_> =
                    fields.iter().map(|it| self.host_type(&it.ty, steps | it.offset)).collect();
                let ty = self.code.declare(Op::TypeStruct, None, id_operands(&members));
                for (index, field) in (0..).zip(fields) {
                    self.code.decorate_member(ty, index, Decoration::Offset, Some(field.offset));
                }
                ty
            }
        }
    }

    /// The variable of a buffer, whose one member is the open array `host`.
    pub(super) fn buffer_variable(&mut self, host: &Type) -> Word {
        let array = self.host_type(host, 0);
        let block = self.code.declare(Op::TypeStruct, None, id_operands(&[array]));
        self.code.decorate_member(block, 0, Decoration::Offset, Some(0));
        self.code.decorate(block, Decoration::Block, None);
        self.code.add_variable(StorageClass::StorageBuffer, block)
    }

    pub(super) fn open_len(&mut self, variable: Word) -> Number {
        let (uint, operands) =
            (self.code.uint_type(32), [Operand::IdRef(variable), Operand::LiteralBit32(0)]);
        Number::uint(self.code.emit_with(Op::ArrayLength, uint, operands))
    }

    /// A pointer into `variable`, which tells checked mode where its last index was applied.
    pub(super) fn pointer(&mut self, variable: Word, path: &[Index]) -> Word {
        if path.is_empty() {
            return variable;
        }
        let (mut ids, mut position) = (Vec::new(), None);
        for &index in path {
            ids.push(match index {
                Index::Member(member) => self.code.uint(member),
                Index::Element(id, at) => {
                    let is_open = ids.len() == 1
                        && self.code.class_of(variable) == Some(StorageClass::StorageBuffer);
                    position =
                        (is_open || self.code.value(id).is_none()).then_some(at).or(position);
                    id
                }
            });
        }
        let pointer = pointer(self.code, variable, &ids);
        match position {
            Some(_) if self.is_in_template => self.code.mark(pointer, Mark::InRange),
            Some(position) => self.code.mark(pointer, Mark::At(&position.to_string())),
            None => {}
        }
        pointer
    }

    /// The type of the number `id`.
    pub(super) fn kind_of(&self, id: Word) -> Kind {
        let ty = self.code.type_of(id);
        let is_like = |scalar: &Scalar| {
            let kind = Some(*scalar);
            self.code.width(ty) == Some(8 * scalar.size())
                && self.code.is_signed(ty) == super::value::is_signed(kind)
                && (self.code.def(ty).op() == Op::TypeFloat) == super::value::is_float(kind)
        };
        Scalar::ALL.iter().copied().find(is_like)
    }

    pub(super) fn load_memory(&mut self, variable: Word, path: &[Index], form: &Form) -> Value {
        let pointer = self.pointer(variable, path);
        let whole = load(self.code, pointer);
        self.with_form(whole, form)
    }

    /// The value `id`, as Rust sees it.
    pub(super) fn with_form(&mut self, id: Word, form: &Form) -> Value {
        let ids = take_apart(self.code, id);
        assemble(form, &mut ids.into_iter().map(|id| Number { id, kind: self.kind_of(id) }))
    }

    pub(super) fn store_memory(
        &mut self,
        variable: Word,
        path: &[Index],
        form: &Form,
        value: &Value,
    ) -> Outcome<()> {
        let mut ids = Vec::new();
        if flatten(form, value, &mut ids).is_none() {
            return self.mismatch("a value of the element type");
        }
        let pointer = self.pointer(variable, path);
        store(self.code, pointer, &ids);
        Ok(())
    }
}

pub(super) fn assemble(form: &Form, numbers: &mut dyn Iterator<Item = Number>) -> Value {
    match *form {
        Form::Array(form, len) => Value::Array((0..len).map(|_| assemble(form, numbers)).collect()),
        Form::Fields(fields) => {
            Value::record(fields.iter().map(|it| (it.0, assemble(it.1, numbers))).collect())
        }
        Form::Wrapper(name, form) => Value::record(vec![(name, assemble(form, numbers))]),
        _ => numbers.next().map_or_else(Value::unit, Value::from),
    }
}

/// Lists the numbers of `value` in the order of their declaration.
pub(super) fn flatten(form: &Form, value: &Value, ids: &mut Vec<Word>) -> Option<()> {
    match (form, value) {
        (Form::Number, Value::Number(number)) => ids.push(number.id),
        (Form::Array(form, _), Value::Array(values)) => {
            values.iter().try_for_each(|it| flatten(form, it, ids))?
        }
        (Form::Fields(fields), Value::Record(record)) => {
            fields.iter().try_for_each(|(name, form)| flatten(form, record.get(name)?, ids))?;
        }
        (Form::Wrapper(name, form), Value::Record(record)) => {
            flatten(form, record.get(name)?, ids)?
        }
        _ => return None,
    }
    Some(())
}
