//! Expressions and statements.

use std::rc::Rc;

use volten_types::Scalar;

use super::super::sites::Site;
use super::super::syntax::{Constructor, Expr, Label, Pattern, SiteId};
use super::value::{Callee, Number, Place, Record, Value};
use super::{Lowerer, Outcome, Stop, set};

/// The most expressions and variable accesses in a kernel, once every call is inlined.
const MAX_SIZE: usize = 1 << 21;

/// The most elements in `[value; length]`.
const MAX_REPEATS: u64 = 1 << 17;

impl Lowerer<'_, '_> {
    /// Counts a step of work, and returns the new time.
    pub(super) fn tick(&mut self) -> Outcome<usize> {
        self.clock += 1;
        let advice = "call its large functions from loops, and pass large arrays by reference";
        self.check_limit("operations in a Rust kernel", self.clock, MAX_SIZE, advice)
            .map(|()| self.clock)
    }

    pub(super) fn values(&mut self, exprs: &'static [Expr]) -> Outcome<Vec<Value>> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    pub(super) fn number_of(&mut self, expr: &'static Expr) -> Outcome<Number> {
        let value = self.value(expr)?;
        self.number(value)
    }

    /// Runs `lower` on this line, unless the function's errors belong to its caller.
    fn at<T>(&mut self, line: u32, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.position;
        if let Some(file) = self.frame.function.tree.file {
            (self.position.file, self.position.line) = (file, line);
        }
        let result = lower(self);
        self.position = outer;
        result
    }

    /// Where `expr` lies, which `is_written` or not. A temporary that is written gets a variable.
    pub(super) fn place(&mut self, expr: &'static Expr, is_written: bool) -> Outcome<Place> {
        match *expr {
            Expr::At(line, expr) => self.at(line, |this| this.place(expr, is_written)),
            Expr::Local(local) => {
                self.frame.locals.get(local).cloned().flatten().ok_or(Stop::Diverged)
            }
            Expr::Field(base, name) => {
                let base = self.place(base, is_written).and_then(|it| self.adjust(it, 0))?;
                self.field(&base, name)
            }
            Expr::Index(base, index, site) => self.index_operator(base, index, site, is_written),
            Expr::Dereference(reference, site) => {
                let references = self.type_at(site)?.references();
                let place = self.place(reference, false)?;
                let place = if references > 0 { self.adjust(place, references)? } else { place };
                self.dereference(&place)
            }
            _ => match self.value(expr)? {
                value @ (Value::Reference(_) | Value::Iterator(_)) => Ok(Place::Value(value)),
                value if is_written => self.variable(&value),
                value => Ok(Place::Value(value)),
            },
        }
    }

    pub(super) fn value(&mut self, expr: &'static Expr) -> Outcome<Value> {
        self.tick()?;
        match *expr {
            Expr::At(line, expr) => self.at(line, |this| this.value(expr)),
            Expr::Local(_) | Expr::Field(..) | Expr::Index(..) | Expr::Dereference(..) => {
                self.place(expr, false).and_then(|place| self.load(&place))
            }
            Expr::Reference(place, is_mutable) => {
                self.place(place, is_mutable).map(Value::reference)
            }
            Expr::Unary(op, operand, site) => self.unary_operator(op, operand, site),
            Expr::Binary(op, a, b, site) => self.binary_operator(op, [a, b], site),
            Expr::Update(op, place, value, site) => self.update(op, place, value, site),
            Expr::Call(callee, arguments) => self.call_expr(callee, arguments),
            Expr::Block(statements, value) => {
                statements.iter().try_for_each(|statement| self.value(statement).map(drop))?;
                self.value(value)
            }
            Expr::Labelled(label, body) => self.labelled(&mut |this, target| {
                set(&mut this.frame.labels, label, target);
                this.value(body)
            }),
            Expr::Let(pattern, value, otherwise) => self.let_else(pattern, value, otherwise),
            Expr::If(condition, yes, no) => self.if_else(condition, yes, no),
            Expr::Match(value, arms) => {
                self.place(value, false).and_then(|it| self.match_arms(&it, arms))
            }
            Expr::Loop(label, condition, body) => self.while_loop(label, condition, body),
            Expr::For(label, pattern, values, body) => self.for_loop(label, pattern, values, body),
            _ => self.plain_value(expr),
        }
    }

    /// Apart from [`Self::value`], so that deeply nested code takes less of the stack.
    fn plain_value(&mut self, expr: &'static Expr) -> Outcome<Value> {
        Ok(match *expr {
            Expr::Bool(value) => self.bool(value).into(),
            Expr::Literal(digits, site, has_suffix) => {
                let number = self.literal(digits, self.kind_named(self.type_at(site)?)?)?;
                if number.kind == Some(Scalar::F64) && !has_suffix {
                    self.note_f64_literal(digits, number);
                }
                number.into()
            }
            Expr::Item(site) => self.item(site)?,
            Expr::Tuple(values) => Value::tuple(self.values(values)?),
            Expr::Array(values) => Value::Array(self.values(values)?.into()),
            Expr::Repeat(value, len) => {
                let (value, len) = (self.value(value)?, self.number_of(len)?);
                match self.known(len) {
                    Some(len @ ..=MAX_REPEATS) => Value::Array(vec![value; len as usize].into()),
                    _ => return self.fail("this array is too large for a thread; use a buffer"),
                }
            }
            Expr::Construct(constructor, fields, base) => {
                self.construct(constructor, fields, base)?
            }
            Expr::Closure(parameters, body, moved) => {
                let mut frame = self.frame.clone();
                for &local in moved {
                    if let Some(Some(place @ Place::Cell(..))) = frame.locals.get_mut(local) {
                        *place = self.load(place).and_then(|value| self.variable(&value))?;
                    }
                }
                Value::Function(Rc::new(Callee::Closure(parameters, body, frame, self.position)))
            }
            Expr::And(first, second) | Expr::Or(first, second) => {
                let (first, goes_on) = (self.number_of(first)?, matches!(expr, Expr::And(..)));
                self.short_circuit(first, goes_on, &mut |this| this.number_of(second))?.into()
            }
            Expr::Assign(place, value) => {
                let (value, place) = (self.value(value)?, self.place(place, true)?);
                self.store(&place, &value).map(|()| Value::unit())?
            }
            Expr::Cast(value, site) => {
                let value = self.value(value)?;
                self.cast_value(value, self.type_at(site)?)?
            }
            Expr::Convert(value, site) => {
                self.value(value).and_then(|it| self.convert(it, site))?
            }
            Expr::Intrinsic(intrinsic, arguments, site) => {
                let arguments = self.values(arguments)?;
                self.intrinsic(intrinsic, &arguments, self.type_at(site)?)?
            }
            Expr::Break(label, value) => {
                let value = self.value(value)?;
                return self.leave(self.frame.labels[label], value);
            }
            Expr::Print(message) => self.print(message).map(|()| Value::unit())?,
            Expr::Assert(condition, message) => self.assert_macro(condition, message)?,
            Expr::Panic(message) => {
                let (text, numbers) = self.message(message, true)?;
                return self.panic(text, &numbers);
            }
            _ => return self.fail("`let` is not a value"),
        })
    }

    pub(super) fn item(&mut self, site: SiteId) -> Outcome<Value> {
        let function = self.frame.function.clone();
        match function.sites.get(site) {
            Some(Site::Constant(constant)) => self.host_constant(constant),
            Some(&Site::Function(definition)) => Ok(self.function(definition)),
            _ => self.mismatch("a constant or a function"),
        }
    }

    fn construct(
        &mut self,
        constructor: Constructor,
        fields: &'static [(&'static str, Expr)],
        base: Option<&'static Expr>,
    ) -> Outcome<Value> {
        let fields = fields.iter().map(|(name, expr)| Ok((*name, self.value(expr)?)));
        let mut record = Record { is_tuple: false, fields: fields.collect::<Outcome<_>>()? };
        if let Some(base) = base {
            let base = self.place(base, false)?;
            for name in self.field_names(&base) {
                if record.get(name).is_none() {
                    let value = self.field(&base, name).and_then(|it| self.load(&it))?;
                    record.fields.push((name, value));
                }
            }
        }
        let variant = match constructor {
            Constructor::Struct => None,
            Constructor::Variant(name) => Some(name),
            Constructor::Parentheses(site) => {
                self.type_at(site + 1)?.variant_of(self.type_at(site)?)
            }
            Constructor::Braces(name, site) => match self.type_at(site)?.last_name() {
                own if own == name => None,
                // That struct is mostly known by its aliases.
                _ if self.type_at(site)?.0.starts_with("num_complex::") => None,
                own => {
                    return self.fail(format!(
                        "a device cannot tell what `{name}` is; write `{own}` for that struct, or \
                         `{own}::{name}` for a variant"
                    ));
                }
            },
        };
        let record = Value::Record(Rc::new(record));
        Ok(match variant {
            Some(name) => self.variant(name, None, record),
            None => record,
        })
    }

    fn let_else(
        &mut self,
        pattern: &'static Pattern,
        value: Option<&'static Expr>,
        otherwise: Option<&'static Expr>,
    ) -> Outcome<Value> {
        let Some(value) = value else {
            self.declare(pattern);
            return Ok(Value::unit());
        };
        let place = self.place(value, false)?;
        if let Some(otherwise) = otherwise {
            let matches = self.test(pattern, &place)?;
            self.branch(matches, &mut |this, side| {
                if side { Ok(Value::unit()) } else { this.value(otherwise) }
            })?;
        }
        self.bind(pattern, &place).map(|()| Value::unit())
    }

    fn while_loop(
        &mut self,
        label: Label,
        condition: Option<&'static Expr>,
        body: &'static Expr,
    ) -> Outcome<Value> {
        self.repeat(&mut |this, target| {
            set(&mut this.frame.labels, label, target);
            condition.iter().try_for_each(|condition| this.condition(condition, target))?;
            this.value(body).map(drop)
        })
    }

    fn for_loop(
        &mut self,
        label: Label,
        pattern: &'static Pattern,
        values: &'static Expr,
        body: &'static Expr,
    ) -> Outcome<Value> {
        let sequence = self.value(values).and_then(|it| self.sequence(it))?;
        let count = self.count(&sequence);
        self.count_up(count, &mut |this, index, target| {
            set(&mut this.frame.labels, label, target);
            let mut iteration = |this: &mut Self, skipped| {
                let item = this.item_at(&sequence, index, skipped)?;
                this.bind(pattern, &Place::Value(item))?;
                this.value(body)
            };
            this.labelled(&mut iteration).map(drop)
        })
    }
}
