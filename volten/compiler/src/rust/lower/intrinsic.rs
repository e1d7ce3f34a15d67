//! The operations on which volten's library of methods is built.

use super::super::sites::TypeName;
use super::super::syntax::Intrinsic;
use super::value::{Number, Place, Value};
use super::{Lowerer, Outcome};

impl Lowerer<'_, '_> {
    pub(super) fn numbers(&mut self, values: &[Value]) -> Outcome<Vec<Number>> {
        values.iter().map(|it| self.referent(it.clone()).and_then(|it| self.number(it))).collect()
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
            Intrinsic::Len => {
                self.adjust(Place::Value(first), 0).and_then(|it| self.len(&it))?.into()
            }
            Intrinsic::FromFn => {
                let len = self.known(self.number(first)?).unwrap_or(0) as u32;
                let element = |index| {
                    let index = self.uint(index).into();
                    self.call(&arguments[1], vec![index])
                };
                Value::Array((0..len).map(element).collect::<Outcome<_>>()?)
            }
            Intrinsic::Lanes => self.lanes(&arguments[1..], &mut |this, numbers| {
                this.call(&first, numbers.iter().map(|&it| it.into()).collect())
            })?,
            Intrinsic::FoldLanes => {
                let Value::Record(record) = &arguments[1] else { return self.mismatch("a vector") };
                // A struct expression may list them in any order.
                let mut lanes =
                    ["x", "y", "z", "w"].into_iter().filter_map(|it| record.get(it).cloned());
                let start = lanes.next().unwrap_or_else(Value::unit);
                lanes.try_fold(start, |so_far, lane| self.call(&first, vec![so_far, lane]))?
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
            Intrinsic::Barrier | Intrinsic::StorageBarrier => {
                self.barrier(intrinsic == Intrinsic::StorageBarrier)
            }
            Intrinsic::Scratch => self.scratch(),
            Intrinsic::Subgroup(op) => self.subgroup(op, arguments)?,
            Intrinsic::Image(op) => self.image(op, arguments)?,
        })
    }
}
