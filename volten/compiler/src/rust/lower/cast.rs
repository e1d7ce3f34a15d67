//! Literals, constants and `as`.

use std::rc::Rc;

use rspirv::spirv::Op;
use volten_types::Scalar;

use super::super::sites::{Constant, TypeName};
use super::super::syntax::{Binary, Math};
use super::value::{
    BOOL, Kind, Number, Place, U32, Value, Variant, is_float, is_signed, unsigned, width,
};
use super::{Lowerer, Outcome};
use crate::spirv::marks::Mark;

impl Lowerer<'_, '_> {
    pub(super) fn kind_named(&self, name: TypeName) -> Outcome<Kind> {
        match name.scalar() {
            None if name.0 != "bool" => {
                self.fail(format!("a device has no number type `{}`", name.0))
            }
            kind => Ok(kind),
        }
    }

    /// The number that `digits` spell.
    pub(super) fn literal(&mut self, digits: &str, kind: Kind) -> Outcome<Number> {
        let bits = match kind {
            Some(Scalar::F32) => digits.parse::<f32>().ok().map(|it| it.to_bits().into()),
            Some(Scalar::F64) => digits.parse::<f64>().ok().map(f64::to_bits),
            // Only `usize` and `isize` take a literal that is too long.
            _ => digits
                .parse::<i128>()
                .ok()
                .filter(|it| it.unsigned_abs() >> width(kind) == 0)
                .map(|it| it as u64),
        };
        match bits {
            Some(bits) => Ok(self.constant(kind, bits)),
            None => self
                .fail(format!("{digits} does not fit its type; on a device `usize` has 32 bits")),
        }
    }

    /// Notes a literal that may be an `f64` only because nothing says otherwise.
    pub(super) fn note_f64_literal(&mut self, digits: &str, number: Number) {
        if self.frame.function.tree.file.is_some() && self.code.name(number.id).is_none() {
            self.code.mark(number.id, Mark::Literal(&format!("`{digits}` at {}", self.position)));
        }
    }

    pub(super) fn host_constant(&mut self, constant: &Constant) -> Outcome<Value> {
        let mut all = |constants: &[Constant]| {
            constants.iter().map(|it| self.host_constant(it)).collect::<Outcome<Vec<_>>>()
        };
        Ok(match constant {
            Constant::Tuple(constants) => Value::tuple(all(constants)?),
            Constant::Array(constants) => Value::Array(all(constants)?.into()),
            Constant::Variant(name, discriminant, fields) => {
                let fields = Value::tuple(all(fields)?);
                self.variant(name, Some(*discriminant), fields)
            }
            Constant::Bool(value) => self.bool(*value).into(),
            Constant::Number(scalar, bits) => self.constant(Some(*scalar), *bits).into(),
            Constant::Struct(fields) => {
                let fields = fields.iter().map(|(name, it)| Ok((*name, self.host_constant(it)?)));
                Value::record(fields.collect::<Outcome<_>>()?)
            }
            Constant::Reference(constant) => {
                Value::reference(Place::Value(self.host_constant(constant)?))
            }
            Constant::Unsupported(reason) => return self.fail(reason),
        })
    }

    /// The tag of the variants of this name, in any enum.
    pub(super) fn tag(&mut self, name: &str) -> u32 {
        self.variants.iter().position(|known| **known == *name).unwrap_or_else(|| {
            self.variants.push(name.into());
            self.variants.len() - 1
        }) as u32
    }

    pub(super) fn variant(
        &mut self,
        name: &str,
        discriminant: Option<i64>,
        fields: Value,
    ) -> Value {
        let tag = self.tag(name);
        Value::Enum(self.uint(tag), Rc::new([Variant { tag, discriminant, fields }]))
    }

    /// `value as T`.
    pub(super) fn cast_value(&mut self, value: Value, to: TypeName) -> Outcome<Value> {
        if to.references() > 0 {
            return Ok(value);
        }
        let kind = self.kind_named(to)?;
        let Value::Enum(tag, variants) = value else {
            let number = self.referent(value).and_then(|it| self.number(it))?;
            return Ok(self.cast(number, kind).into());
        };
        let mut result = None;
        for variant in variants.iter() {
            let Some(discriminant) = variant.discriminant else {
                return self.mismatch("an enum with no fields");
            };
            let (own, number) = (self.uint(variant.tag), self.constant(kind, discriminant as u64));
            let is_this = self.arithmetic(Binary::Eq, tag, own);
            result = Some(self.select(is_this, number, result.unwrap_or(number)));
        }
        Ok(result.unwrap_or(tag).into())
    }

    pub(super) fn cast(&mut self, number: Number, to: Kind) -> Number {
        let from = number.kind;
        if from == to {
            return number;
        }
        match (self.known_integer(number), to) {
            (Some(value), Some(Scalar::F32)) => {
                return self.constant(to, (value as f32).to_bits().into());
            }
            (Some(value), Some(Scalar::F64)) => return self.float(to, value as f64),
            (Some(value), _) if !is_float(to) => return self.constant(to, value as u64),
            _ => {}
        }
        match (is_float(from), is_float(to)) {
            (true, true) => match self.known(number) {
                Some(bits) if from == Some(Scalar::F64) => self.float(to, f64::from_bits(bits)),
                _ => self.emit(Op::FConvert, to, &[number]),
            },
            (true, false) => self.saturate(number, to),
            (false, _) if from == BOOL => {
                let [one, zero] = [1, 0].map(|it| {
                    let value = self.uint(it);
                    self.cast(value, to)
                });
                self.select(number, one, zero)
            }
            (false, true) => self.emit(
                if is_signed(from) { Op::ConvertSToF } else { Op::ConvertUToF },
                to,
                &[number],
            ),
            _ if width(from) == width(to) => self.emit(Op::Bitcast, to, &[number]),
            _ if is_signed(from) => self.emit(Op::SConvert, to, &[number]),
            _ => {
                let resized = self.emit(Op::UConvert, unsigned(to), &[number]);
                self.cast(resized, to)
            }
        }
    }

    /// A float as the nearest integer towards zero that the type has. NaN becomes 0.
    fn saturate(&mut self, number: Number, to: Kind) -> Number {
        let number =
            if width(number.kind) < 32 { self.cast(number, Some(Scalar::F32)) } else { number };
        let (signed, bits) = (is_signed(to), width(to) - u32::from(is_signed(to)));
        let wide = match to {
            _ if width(to) == 64 => to,
            _ if signed => Some(Scalar::I32),
            _ => U32,
        };
        let converted =
            self.emit(if signed { Op::ConvertFToS } else { Op::ConvertFToU }, wide, &[number]);
        let converted = self.cast(converted, to);
        let (end, most) = (2f64.powi(bits as i32), u64::MAX >> (64 - bits));
        let [low, high] =
            [if signed { -end } else { 0.0 }, end].map(|it| self.float(number.kind, it));
        let [least, most, zero] =
            [if signed { !most } else { 0 }, most, 0].map(|it| self.constant(to, it));
        let (is_above, is_over) =
            (self.arithmetic(Binary::Gt, number, low), self.arithmetic(Binary::Ge, number, high));
        let result = self.select(is_above, converted, least);
        let result = self.select(is_over, most, result);
        if !signed {
            return result;
        }
        let is_nan = self.math(Math::IsNan, &[number]);
        self.select(is_nan, zero, result)
    }

    pub(super) fn bitcast(&mut self, number: Number, to: Kind) -> Number {
        match self.known(number) {
            Some(bits) => self.constant(to, bits),
            None if number.kind == to => number,
            None => self.emit(Op::Bitcast, to, &[number]),
        }
    }
}
