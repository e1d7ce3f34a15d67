//! The operations on which volten's library of methods is built.

use volten_types::sort::sort_by_key;

use super::super::sites::TypeName;
use super::super::syntax::Intrinsic;
use super::value::{Number, Place, Value};
use super::{Lowerer, Outcome};

impl Lowerer<'_, '_> {
    pub(super) fn numbers(&mut self, values: &[Value]) -> Outcome<Vec<Number>> {
        values.iter().map(|it| self.referent(it.clone()).and_then(|it| self.number(it))).collect()
    }

    fn constant_count(&self, count: Value) -> Outcome<u32> {
        let advice = "`unroll` needs a count that is known when the kernel is compiled; make it a `#[constant]`, or use `for`";
        self.known(self.number(count)?).map_or_else(|| self.fail(advice), |it| Ok(it as u32))
    }

    /// `result` is the Rust type of what it returns.
    pub(super) fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[Value],
        result: TypeName,
    ) -> Outcome<Value> {
        let first = arguments.first().cloned().unwrap_or_else(Value::unit);
        Ok(match intrinsic {
            Intrinsic::Same => first,
            Intrinsic::Cast => self.cast_value(first, result)?,
            Intrinsic::Bitcast => {
                self.bitcast(self.number(first)?, self.kind_named(result)?).into()
            }
            Intrinsic::Arithmetic(op) => {
                let operands = self.numbers(arguments)?;
                self.arithmetic(op, operands[0], operands[1]).into()
            }
            Intrinsic::Math(function) => {
                self.numbers(arguments).map(|it| self.math(function, &it))?.into()
            }
            Intrinsic::Exact => {
                self.is_exact = true;
                Value::unit()
            }
            Intrinsic::Len => {
                self.adjust(Place::Value(first), 0).and_then(|it| self.len(&it))?.into()
            }
            Intrinsic::FromFn => {
                let len = self.constant_count(first)?;
                let element = |index| {
                    let index = self.uint(index).into();
                    self.call(&arguments[1], vec![index])
                };
                Value::Array((0..len).map(element).collect::<Outcome<_>>()?)
            }
            Intrinsic::Chain => (0..self.constant_count(first)?).try_fold(
                arguments[1].clone(),
                |so_far, index| {
                    let index = self.uint(index).into();
                    self.call(&arguments[2], vec![so_far, index])
                },
            )?,
            Intrinsic::Lanes => self.lanes(&arguments[1..], &mut |this, numbers| {
                this.call(&first, numbers.iter().map(|&it| it.into()).collect())
            })?,
            Intrinsic::FoldLanes => {
                let mut lanes = lanes_of(&arguments[1]).into_iter();
                let start = lanes.next().unwrap_or_else(Value::unit);
                lanes.try_fold(start, |so_far, lane| self.call(&first, vec![so_far, lane]))?
            }
            Intrinsic::Regroup => {
                let mut lanes = lanes_of(&arguments[1]).into_iter();
                self.lanes(&[first], &mut |this, _| {
                    lanes.next().map_or_else(|| this.mismatch("more numbers"), Ok)
                })?
            }
            Intrinsic::Iterate => Value::Iterator(self.sequence(first)?),
            Intrinsic::Adapt(adapter) => self.adapt(adapter, arguments)?,
            Intrinsic::Atomic(op) => {
                let (place, operands) =
                    (self.adjust(Place::Value(first), 0)?, self.numbers(&arguments[1..])?);
                self.dispatch(&place, &mut |this, place| this.atomic(op, place, &operands))?
            }
            Intrinsic::Thread(which) => self.coordinates(which),
            Intrinsic::InRange => self.in_range(),
            Intrinsic::Barrier(kind) => self.barrier(kind),
            Intrinsic::Scratch => match self.known(self.number(first)?) {
                Some(len) => self.scratch(len as u32),
                None => return self.mismatch("a constant"),
            },
            Intrinsic::Get => self.get::<1>(first, &arguments[1])?.swap_remove(0),
            Intrinsic::GetQuad => Value::Array(self.get::<4>(first, &arguments[1])?.into()),
            Intrinsic::Set => self.set(first, &arguments[1], &arguments[2..])?,
            Intrinsic::SetQuad => match &arguments[2] {
                Value::Array(values) => self.set(first, &arguments[1], values)?,
                _ => return self.mismatch("an array"),
            },
            Intrinsic::ZipWords => self.zip_words(&arguments[..2], &arguments[2])?,
            Intrinsic::Subgroup(op) => self.subgroup(op, arguments)?,
            Intrinsic::Image(op) => self.image(op, arguments)?,
        })
    }
}

/// The numbers in a value, in order. A struct expression may list a vector's in any other.
fn lanes_of(value: &Value) -> Vec<Value> {
    match value {
        Value::Array(values) => values.iter().flat_map(lanes_of).collect(),
        Value::Record(record) => {
            let mut fields = record.fields.clone();
            sort_by_key(&mut fields, |field| "xyzw".find(&field.0[..1]));
            fields.iter().flat_map(|field| lanes_of(&field.1)).collect()
        }
        _ => vec![value.clone()],
    }
}
