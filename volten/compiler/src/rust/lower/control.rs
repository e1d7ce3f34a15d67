//! Blocks, branches and loops.

use super::super::syntax::{Expr, Pattern};
use super::flow::{Label, Step};
use super::value::{Number, Place, Value};
use super::{Lowerer, Outcome, Stop, Target, reached};

/// How often a loop is lowered again because a variable has gained an alternative in it.
const MAX_PASSES: usize = 32;

/// A piece of code to lower.
pub(super) type Body<'f, 'a, 'b, T> = &'f mut dyn FnMut(&mut Lowerer<'a, 'b>, Label) -> Outcome<T>;

impl<'a, 'b> Lowerer<'a, 'b> {
    /// Lowers `body`, which can [`leave`](Self::leave) by the label that it is given.
    pub(super) fn labelled(&mut self, body: Body<'_, 'a, 'b, Value>) -> Outcome<Value> {
        let label = self.open_target();
        let (steps, value) = self.apart(|this| {
            let value = body(this, label)?;
            if this.targets[label].is_reached { this.leave(label, value) } else { Ok(value) }
        });
        let value = reached(value)?;
        self.push_block(steps, label);
        let result = self.close_target(label);
        value.map_or(result, Ok)
    }

    /// Lowers a loop around `body`, which can leave by the label that it is given.
    pub(super) fn repeat(&mut self, body: Body<'_, 'a, 'b, ()>) -> Outcome<Value> {
        let label = self.open_target();
        for _ in 0..MAX_PASSES {
            let (start, known) = (self.tick()?, self.growth.len());
            let (steps, outcome) = self.nested(|this| body(this, label));
            reached(outcome)?;
            // The code knows only the alternatives that a cell had then, and meets the others in the next
            // iteration.
            if !self.growth[known..].iter().any(|&[made, seen]| made < start && seen >= start) {
                self.push_loop(steps, label);
                return self.close_target(label);
            }
        }
        self.fail("a reference here can lead to ever more places; keep an index in its place")
    }

    /// Returns the steps of an arm or of a loop's body.
    fn nested<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> (Vec<Step>, T) {
        self.depth += 1;
        let written = self.apart(write);
        self.depth -= 1;
        written
    }

    fn open_target(&mut self) -> Label {
        let (result, depth) = (self.new_cell(), self.depth);
        self.targets.push(Target { result, is_reached: false, only_value: None, depth });
        self.targets.len() - 1
    }

    fn close_target(&mut self, label: Label) -> Outcome<Value> {
        let target = self.targets.drain(label..).next().ok_or(Stop::Diverged)?;
        if target.is_reached {
            self.load(&Place::Cell(target.result, Vec::new()))
        } else {
            target.only_value.ok_or(Stop::Diverged)
        }
    }

    /// Jumps to the end of `label`, whose value is then `value`.
    pub(super) fn leave<T>(&mut self, label: Label, value: Value) -> Outcome<T> {
        let inner = &mut self.targets[label..];
        if inner[0].depth == self.depth && inner.iter().all(|target| !target.is_reached) {
            inner[0].only_value = Some(value);
            return Err(Stop::Diverged);
        }
        self.targets[label].is_reached = true;
        self.store_cell(&self.targets[label].result.clone(), &[], &value)?;
        self.push_step(Step::Exit(label));
        Err(Stop::Diverged)
    }

    /// Goes on only if `condition` holds, and otherwise leaves `label`.
    pub(super) fn require(&mut self, condition: Number, label: Label) -> Outcome<()> {
        match self.known(condition) {
            Some(0) => self.leave(label, Value::unit()),
            Some(_) => Ok(()),
            None => {
                self.targets[label].is_reached = true;
                self.store_cell(&self.targets[label].result.clone(), &[], &Value::unit())?;
                self.push_step(Step::If(condition.id, Vec::new(), vec![Step::Exit(label)]));
                Ok(())
            }
        }
    }

    /// The value of `arm`, for true if `condition` holds and otherwise for false.
    pub(super) fn branch(
        &mut self,
        condition: Number,
        arm: &mut dyn FnMut(&mut Self, bool) -> Outcome<Value>,
    ) -> Outcome<Value> {
        if let Some(known) = self.known(condition) {
            return arm(self, known != 0);
        }
        let mut lower = |side| {
            let (steps, value) = self.nested(|this| arm(this, side));
            Ok((steps, reached(value)?))
        };
        let mut arms = [lower(true)?, lower(false)?];
        if let [(yes, Some(Value::Number(a))), (no, Some(Value::Number(b)))] = &arms
            && yes.is_empty()
            && no.is_empty()
        {
            return Ok(self.select(condition, *a, *b).into());
        }
        let result = self.new_cell();
        for (steps, value) in &mut arms {
            let (store, outcome) = self
                .apart(|this| value.iter().try_for_each(|it| this.store_cell(&result, &[], it)));
            outcome.map(|()| steps.extend(store))?;
        }
        let [(yes, _), (no, _)] = arms;
        self.push_step(Step::If(condition.id, yes, no));
        self.load(&Place::Cell(result, Vec::new()))
    }

    /// `first && second` if `goes_on`, and otherwise `first || second`.
    pub(super) fn short_circuit(
        &mut self,
        first: Number,
        goes_on: bool,
        second: &mut dyn FnMut(&mut Self) -> Outcome<Number>,
    ) -> Outcome<Number> {
        let value = self.branch(first, &mut |this, side| {
            Ok(if side == goes_on { second(this)? } else { this.bool(side) }.into())
        })?;
        self.number(value)
    }

    /// Goes on only if a condition holds, with the variables of its `let`s bound.
    pub(super) fn condition(&mut self, condition: &'static Expr, failed: Label) -> Outcome<()> {
        match *condition {
            // Drivers make better code of one exit than of two.
            Expr::And(first, second) if binds(condition) => {
                self.condition(first, failed)?;
                self.condition(second, failed)
            }
            Expr::Test(pattern, value) => {
                let place = self.place(value, false)?;
                let matches = self.test(pattern, &place)?;
                self.require(matches, failed)?;
                self.bind(pattern, &place)
            }
            _ => {
                let holds = self.number_of(condition)?;
                self.require(holds, failed)
            }
        }
    }

    pub(super) fn if_else(
        &mut self,
        condition: &'static Expr,
        yes: &'static Expr,
        no: Option<&'static Expr>,
    ) -> Outcome<Value> {
        let Some(no) = no else {
            return self.labelled(&mut |this, failed| {
                this.condition(condition, failed)?;
                this.value(yes)
            });
        };
        if !binds(condition) {
            let holds = self.number_of(condition)?;
            return self.branch(holds, &mut |this, side| this.value(if side { yes } else { no }));
        }
        self.labelled(&mut |this, done| {
            this.labelled(&mut |this, failed| {
                this.condition(condition, failed)?;
                let value = this.value(yes)?;
                this.leave(done, value)
            })?;
            this.value(no)
        })
    }

    pub(super) fn match_arms(
        &mut self,
        place: &Place,
        arms: &'static [(Pattern, Option<Expr>, Expr)],
    ) -> Outcome<Value> {
        self.labelled(&mut |this, done| {
            for (index, (pattern, guard, body)) in arms.iter().enumerate() {
                this.labelled(&mut |this, failed| {
                    let matches = this.test(pattern, place)?;
                    // The last arm takes what is left, unless it is for a variant that is never made.
                    if index + 1 < arms.len() || this.known(matches) == Some(0) {
                        this.require(matches, failed)?;
                    }
                    this.bind(pattern, place)?;
                    guard.iter().try_for_each(|guard| this.condition(guard, failed))?;
                    let value = this.value(body)?;
                    this.leave(done, value)
                })?;
            }
            Err(Stop::Diverged)
        })
    }
}

/// Whether a condition has a `let`.
fn binds(condition: &Expr) -> bool {
    match *condition {
        Expr::And(first, second) => binds(first) || binds(second),
        _ => matches!(condition, Expr::Test(..)),
    }
}
