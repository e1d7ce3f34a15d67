//! Operators: Rust's own, glam's, and those that the user has written.

use std::rc::Rc;

use super::super::sites::{Operation, Site};
use super::super::syntax::{Binary, Expr, SiteId, Unary};
use super::numbers::is_comparison;
use super::value::{Number, Place, Record, Value};
use super::{Lowerer, Outcome};

impl Lowerer<'_, '_> {
    fn operation(&self, site: SiteId) -> Outcome<Operation> {
        if let &Site::Operator(it) = self.site(site)? {
            Ok(it)
        } else {
            self.mismatch("an operator")
        }
    }

    fn unmarked<T>(&self, name: &str) -> Outcome<T> {
        self.fail(format!(
            "a device has no `{name}` for this type; write that `impl` with `#[volten::function]`, and in \
             generic code name the trait in a bound, or in the supertraits of a marked trait"
        ))
    }

    pub(super) fn unary_operator(
        &mut self,
        op: Unary,
        operand: &'static Expr,
        site: SiteId,
    ) -> Outcome<Value> {
        let operand = self.value(operand)?;
        self.apply(self.operation(site)?, &format!("{op:?}"), vec![operand], &mut |this, it| {
            this.unary(op, it[0])
        })
    }

    pub(super) fn binary_operator(
        &mut self,
        op: Binary,
        [a, b]: [&'static Expr; 2],
        site: SiteId,
    ) -> Outcome<Value> {
        let (a, b, operation) = (self.value(a)?, self.value(b)?, self.operation(site)?);
        match operation {
            _ if !is_comparison(op) => self.operate(operation, op, a, b),
            Operation::Function(definition) => {
                let function = self.function(definition);
                let result = self.call(&function, vec![a, b])?;
                self.verdict(op, result).map(Value::from)
            }
            _ => self.compare(op, a, b, matches!(operation, Operation::Lanes)).map(Value::from),
        }
    }

    fn operate(&mut self, operation: Operation, op: Binary, a: Value, b: Value) -> Outcome<Value> {
        if let (Operation::BuiltIn, &Value::Number(a), &Value::Number(b)) = (operation, &a, &b) {
            return Ok(self.checked_arithmetic(op, a, b).into());
        }
        self.apply(operation, &format!("{op:?}"), vec![a, b], &mut |this, it| {
            this.checked_arithmetic(op, it[0], it[1])
        })
    }

    fn apply(
        &mut self,
        operation: Operation,
        name: &str,
        operands: Vec<Value>,
        on_numbers: &mut dyn FnMut(&mut Self, &[Number]) -> Number,
    ) -> Outcome<Value> {
        if let Operation::Function(definition) = operation {
            let function = self.function(definition);
            return self.call(&function, operands);
        }
        let operands = self.referents(&operands)?;
        if matches!(operation, Operation::BuiltIn)
            && !operands.iter().all(|it| matches!(it, Value::Number(_)))
        {
            return self.unmarked(name);
        }
        self.lanes(&operands, &mut |this, numbers| Ok(on_numbers(this, numbers).into()))
    }

    fn referents(&mut self, values: &[Value]) -> Outcome<Vec<Value>> {
        values.iter().map(|it| self.referent(it.clone())).collect()
    }

    /// Applies `action` to the numbers that have the same index in each of `values`. A number stands for
    /// all.
    pub(super) fn lanes(
        &mut self,
        values: &[Value],
        action: &mut dyn FnMut(&mut Self, &[Number]) -> Outcome<Value>,
    ) -> Outcome<Value> {
        let values = self.referents(values)?;
        let part = |pick: &dyn Fn(&Value) -> Option<Value>| -> Vec<_> {
            values.iter().map(|it| pick(it).unwrap_or_else(|| it.clone())).collect()
        };
        match values.iter().find(|it| !matches!(it, Value::Number(_))) {
            Some(Value::Record(first)) => {
                let lane = |&(name, _): &(&'static str, _)| {
                    let parts = part(&|it| {
                        if let Value::Record(it) = it { it.get(name).cloned() } else { None }
                    });
                    Ok((name, self.lanes(&parts, action)?))
                };
                let fields = first.fields.iter().map(lane).collect::<Outcome<_>>()?;
                Ok(Value::Record(Rc::new(Record { is_tuple: first.is_tuple, fields })))
            }
            Some(Value::Array(first)) => {
                let lane = |at| {
                    let parts = part(&|it| {
                        if let Value::Array(it) = it { it.get(at).cloned() } else { None }
                    });
                    self.lanes(&parts, action)
                };
                Ok(Value::Array((0..first.len()).map(lane).collect::<Outcome<_>>()?))
            }
            _ => {
                let numbers =
                    values.iter().map(|it| self.number(it.clone())).collect::<Outcome<Vec<_>>>()?;
                action(self, &numbers)
            }
        }
    }

    /// `place op= value`.
    pub(super) fn update(
        &mut self,
        op: Binary,
        place: &'static Expr,
        value: &'static Expr,
        site: SiteId,
    ) -> Outcome<Value> {
        let operation = self.operation(site)?;
        // Only between numbers does the right side come first.
        let early =
            matches!(operation, Operation::BuiltIn).then(|| self.value(value)).transpose()?;
        let place = self.place(place, true)?;
        let value = early.map_or_else(|| self.value(value), Ok)?;
        if let Operation::Function(_) = operation {
            return self.operate(operation, op, Value::reference(place), value);
        }
        let old = self.load(&place)?;
        let new = self.operate(operation, op, old, value)?;
        self.store(&place, &new).map(|()| Value::unit())
    }

    /// What `op` makes of the result of `eq` or `partial_cmp`.
    fn verdict(&mut self, op: Binary, result: Value) -> Outcome<Number> {
        let orderings: &[_] = match op {
            Binary::Eq => return self.number(result),
            Binary::Ne => return self.number(result).map(|it| self.unary(Unary::Not, it)),
            Binary::Lt => &["Less"],
            Binary::Le => &["Less", "Equal"],
            Binary::Gt => &["Greater"],
            _ => &["Greater", "Equal"],
        };
        orderings.iter().try_fold(self.bool(false), |earlier, name| {
            let ordering = self.variant(name, None, Value::unit());
            let wanted = self.variant("Some", None, Value::tuple([ordering]));
            let is_this = self.compare(Binary::Eq, result.clone(), wanted, false)?;
            Ok(self.arithmetic(Binary::BitOr, earlier, is_this))
        })
    }

    /// Compares as the standard library does. Structs go field by field only if `is_structural`.
    pub(super) fn compare(
        &mut self,
        op: Binary,
        a: Value,
        b: Value,
        is_structural: bool,
    ) -> Outcome<Number> {
        let pairs: Vec<_> = match (self.referent(a)?, self.referent(b)?) {
            (Value::Number(a), Value::Number(b)) => return Ok(self.arithmetic(op, a, b)),
            (a, b) if op == Binary::Ne => {
                return self
                    .compare(Binary::Eq, a, b, is_structural)
                    .map(|it| self.unary(Unary::Not, it));
            }
            (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
                a.iter().cloned().zip(b.iter().cloned()).collect()
            }
            (Value::Array(_), Value::Array(_)) if op == Binary::Eq => return Ok(self.bool(false)),
            (Value::Record(a), Value::Record(b)) if a.is_tuple || is_structural => a
                .fields
                .iter()
                .filter_map(|(name, it)| Some((it.clone(), b.get(name)?.clone())))
                .collect(),
            (Value::Enum(tag, a), Value::Enum(other, b)) if op == Binary::Eq => {
                let mut is_equal = self.arithmetic(Binary::Eq, tag, other);
                for variant in a.iter() {
                    let is_std =
                        matches!(&*self.variants[variant.tag as usize], "Some" | "Ok" | "Err");
                    let Value::Record(fields) = &variant.fields else { continue };
                    if !is_std && !fields.fields.is_empty() && !is_structural {
                        return self.unmarked("PartialEq");
                    }
                    let theirs = b.iter().find(|it| it.tag == variant.tag).map(|it| &it.fields);
                    let (Some(own), Some(Value::Record(theirs))) = (fields.get("0"), theirs) else {
                        continue;
                    };
                    let number = self.uint(variant.tag);
                    let is_this = self.arithmetic(Binary::Eq, tag, number);
                    let is_both = self.arithmetic(Binary::BitAnd, is_this, is_equal);
                    let result = self.branch(is_both, &mut |this, side| match theirs.get("0") {
                        Some(theirs) if side => this
                            .compare(op, own.clone(), theirs.clone(), is_structural)
                            .map(Value::from),
                        _ => Ok(is_equal.into()),
                    })?;
                    is_equal = self.number(result)?;
                }
                return Ok(is_equal);
            }
            _ => return self.unmarked(if op == Binary::Eq { "PartialEq" } else { "PartialOrd" }),
        };
        // The first pair that is not equal decides.
        let if_equal = self.bool(matches!(op, Binary::Eq | Binary::Le | Binary::Ge));
        pairs.into_iter().try_rfold(if_equal, |later, (a, b)| {
            let is_equal = self.compare(Binary::Eq, a.clone(), b.clone(), is_structural)?;
            if op == Binary::Eq {
                return Ok(self.arithmetic(Binary::BitAnd, is_equal, later));
            }
            let verdict = self.compare(op, a, b, is_structural)?;
            Ok(self.select(is_equal, later, verdict))
        })
    }

    pub(super) fn index_operator(
        &mut self,
        base: &'static Expr,
        index: &'static Expr,
        site: SiteId,
        is_written: bool,
    ) -> Outcome<Place> {
        let base = self.place(base, is_written).and_then(|it| self.adjust(it, 0))?;
        let index = self.value(index)?;
        // A place that is written may only hold a reference to what is.
        match (self.operation(site + usize::from(is_written))?, self.operation(site)?) {
            (Operation::Function(definition), _) | (_, Operation::Function(definition)) => {
                let function = self.function(definition);
                let reference = self.call(&function, vec![Value::reference(base), index])?;
                self.adjust(Place::Value(reference), 1).and_then(|it| self.dereference(&it))
            }
            _ => self.index(&base, index),
        }
    }

    /// `From` and `Into`.
    pub(super) fn convert(&mut self, value: Value, site: SiteId) -> Outcome<Value> {
        let (to, from) = (self.type_at(site + 1)?, self.type_at(site + 2)?);
        match (self.operation(site)?, &value) {
            (Operation::Function(definition), _) => {
                let function = self.function(definition);
                self.call(&function, vec![value])
            }
            _ if to == from => Ok(value),
            (_, Value::Number(_)) if to.scalar().is_some() => self.cast_value(value, to),
            _ => self.unmarked("From"),
        }
    }
}
