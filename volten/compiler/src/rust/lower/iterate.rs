//! Iterators, as functions of an index.

use std::rc::Rc;

use volten_types::Scalar;

use super::super::syntax::{Adapter, Binary};
use super::flow::Label;
use super::value::{Items, Number, Place, Sequence, U32, Value, unsigned, width};
use super::{Lowerer, Outcome};

impl<'a, 'b> Lowerer<'a, 'b> {
    /// Lowers a loop that runs `body` for each index below `count`.
    pub(super) fn count_up(
        &mut self,
        count: Number,
        body: &mut dyn FnMut(&mut Self, Number, Label) -> Outcome<()>,
    ) -> Outcome<Value> {
        if self.known(count) == Some(0) {
            return Ok(Value::unit());
        }
        let [zero, one] = [0, 1].map(|it| self.constant(count.kind, it));
        let counter = self.variable(&zero.into())?;
        self.repeat(&mut |this, label| {
            let index = this.load(&counter).and_then(|it| this.number(it))?;
            let goes_on = this.arithmetic(Binary::Lt, index, count);
            this.require(goes_on, label)?;
            body(this, index, label)?;
            let next = this.arithmetic(Binary::Add, index, one);
            this.store(&counter, &next.into())
        })
    }

    /// How many items it has, or one less if the type cannot count them.
    pub(super) fn count(&mut self, sequence: &Sequence) -> Number {
        let Sequence { has_items, last, len, .. } = *sequence;
        if let Some(len) = len {
            return len;
        }
        let [zero, one, most] = [0, 1, u64::MAX - 1].map(|it| self.constant(last.kind, it));
        let last = self.least(last, most);
        let count = self.arithmetic(Binary::Add, last, one);
        self.select(has_items, count, zero)
    }

    /// The iterator over a range, an array, a slice or an iterator.
    pub(super) fn sequence(&mut self, value: Value) -> Outcome<Rc<Sequence>> {
        let place = match value {
            Value::Iterator(sequence) => return Ok(sequence),
            Value::Record(range) => {
                let bound = |name| range.get(name).cloned().map(|it| self.number(it)).transpose();
                let (Some(start), end, last) = (bound("start")?, bound("end")?, bound("last")?)
                else {
                    return self.mismatch("a range with a start");
                };
                return Ok(Rc::new(self.range(start, end, last)));
            }
            _ => self.adjust(Place::Value(value.clone()), 0)?,
        };
        let place = if let Place::Value(array) = &place { self.spill(array)? } else { place };
        let (len, zero) = (self.len(&place)?, self.uint(0));
        let is_owned = matches!(value, Value::Array(_));
        let items = if is_owned { Items::Copies(place) } else { Items::Elements(place) };
        Ok(Rc::new(Sequence { items, ..self.range(zero, Some(len), None) }))
    }

    /// The numbers from `start` to before `end`, or else up to `last`, or else without end.
    fn range(&mut self, start: Number, end: Option<Number>, last: Option<Number>) -> Sequence {
        let one = self.constant(start.kind, 1);
        let (has_items, last) = match (end, last) {
            (Some(end), _) => {
                (self.arithmetic(Binary::Lt, start, end), self.arithmetic(Binary::Sub, end, one))
            }
            (_, Some(last)) => (self.arithmetic(Binary::Le, start, last), last),
            _ => (self.bool(true), self.arithmetic(Binary::Sub, start, one)),
        };
        let distance = self.arithmetic(Binary::Sub, last, start);
        let distance = self.cast(distance, unsigned(start.kind));
        let last =
            self.cast(distance, if width(start.kind) == 64 { Some(Scalar::U64) } else { U32 });
        let len = end.filter(|end| end.kind == last.kind && self.known(start) == Some(0));
        Sequence { has_items, last, len, items: Items::Range(start) }
    }

    pub(super) fn adapt(&mut self, adapter: Adapter, arguments: &[Value]) -> Outcome<Value> {
        let inner = self.sequence(arguments[0].clone())?;
        let other = arguments.get(1).cloned().unwrap_or_else(Value::unit);
        if !matches!(adapter, Adapter::Map | Adapter::Filter | Adapter::Rev) {
            self.check_unfiltered(&inner)?;
        }
        let Sequence { mut has_items, mut last, len, .. } = *inner;
        let len = len.filter(|_| {
            matches!(adapter, Adapter::Map | Adapter::Filter | Adapter::Enumerate | Adapter::Rev)
        });
        let [zero, one] = [0, 1].map(|it| self.constant(last.kind, it));
        let amount = if let Value::Number(it) = other { self.cast(it, last.kind) } else { zero };
        let items = match adapter {
            Adapter::Map => Items::Map(inner, other),
            Adapter::Filter => Items::Filter(inner, other),
            Adapter::Enumerate => Items::Enumerate(inner),
            Adapter::Rev => Items::Every(inner, last, None),
            Adapter::StepBy => {
                let is_right = self.arithmetic(Binary::Ne, amount, zero);
                self.assert(is_right, "assertion failed: step != 0".into(), &[]);
                last = self.arithmetic(Binary::Div, last, amount);
                Items::Every(inner, zero, Some(amount))
            }
            Adapter::Skip => {
                let is_left = self.arithmetic(Binary::Le, amount, last);
                has_items = self.arithmetic(Binary::BitAnd, has_items, is_left);
                last = self.arithmetic(Binary::Sub, last, amount);
                Items::Every(inner, amount, Some(one))
            }
            Adapter::Take => {
                let first = self.range(zero, Some(amount), None);
                (has_items, last) = self.shorter(&inner, &first);
                Items::Every(inner, zero, Some(one))
            }
            Adapter::Zip => {
                let other = self.sequence(other)?;
                self.check_unfiltered(&other)?;
                (has_items, last) = self.shorter(&inner, &other);
                Items::Zip(inner, other)
            }
        };
        Ok(Value::Iterator(Rc::new(Sequence { has_items, last, len, items })))
    }

    fn shorter(&mut self, a: &Sequence, b: &Sequence) -> (Number, Number) {
        let kind = if width(a.last.kind) == 64 { a.last.kind } else { b.last.kind };
        let [x, y] = [a, b].map(|it| self.cast(it.last, kind));
        (self.arithmetic(Binary::BitAnd, a.has_items, b.has_items), self.least(x, y))
    }

    fn check_unfiltered(&self, sequence: &Sequence) -> Outcome<()> {
        match &sequence.items {
            Items::Filter(..) => self
                .fail("on a device only `map`, `copied`, `rev` and `filter` can follow `filter`"),
            Items::Map(inner, _) | Items::Every(inner, ..) => self.check_unfiltered(inner),
            _ => Ok(()),
        }
    }

    /// The item of this index. If a filter drops it, the code leaves `skipped`.
    pub(super) fn item_at(
        &mut self,
        sequence: &Sequence,
        index: Number,
        skipped: Label,
    ) -> Outcome<Value> {
        let index = self.cast(index, sequence.last.kind);
        Ok(match &sequence.items {
            Items::Range(start) => {
                let offset = self.cast(index, start.kind);
                self.arithmetic(Binary::Add, *start, offset).into()
            }
            Items::Elements(place) => Value::reference(self.element(place, index, false)?),
            Items::Copies(place) => {
                self.element(place, index, false).and_then(|it| self.load(&it))?
            }
            Items::Every(inner, first, step) => {
                let index = match *step {
                    Some(step) => {
                        let offset = self.arithmetic(Binary::Mul, index, step);
                        self.arithmetic(Binary::Add, *first, offset)
                    }
                    None => self.arithmetic(Binary::Sub, *first, index),
                };
                self.item_at(inner, index, skipped)?
            }
            Items::Enumerate(inner) => {
                Value::tuple([self.cast(index, U32).into(), self.item_at(inner, index, skipped)?])
            }
            Items::Zip(a, b) => {
                Value::tuple([self.item_at(a, index, skipped)?, self.item_at(b, index, skipped)?])
            }
            Items::Map(inner, function) => {
                let item = self.item_at(inner, index, skipped)?;
                self.call(function, vec![item])?
            }
            Items::Filter(inner, function) => {
                let item = self.item_at(inner, index, skipped)?;
                let is_kept =
                    self.call(function, vec![Value::reference(Place::Value(item.clone()))])?;
                self.require(self.number(is_kept)?, skipped)?;
                item
            }
        })
    }
}
