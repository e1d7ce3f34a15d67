//! What is in scope, and what may be done with it.
//!
//! A borrow lowers the [`Access`] of a whole variable until the enclosing [`Generator::scoped`]
//! ends. That is stricter than the borrow checker, so every program passes it.

use crate::types::{Ty, U32, mix};

/// The most iterations of one loop.
pub(crate) const LOOP_LEN: u32 = 7;
/// The most iterations of all loops in one call of a function, with those of its callees.
const MAX_ITERATIONS: u32 = 1000;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Access {
    None,
    Read,
    Write,
}

#[derive(Clone)]
pub(crate) struct Var {
    /// How to reach the value: `v1`, `(*v1)` or `(v1 as u32)`.
    pub(crate) place: String,
    pub(crate) ty: Ty,
    pub(crate) access: Access,
}

/// A way to call an item or a closure: a form, and the types of its holes, the result's first.
#[derive(Clone)]
pub(crate) struct Callee {
    pub(crate) form: String,
    pub(crate) types: Vec<Ty>,
    pub(crate) iterations: u32,
}

/// Where a `break` or a `return` can go.
#[derive(Clone)]
pub(crate) struct Target {
    /// Empty for the function.
    pub(crate) label: String,
    pub(crate) is_loop: bool,
    pub(crate) ty: Ty,
    /// The first variable that a jump leaves behind.
    pub(crate) base: usize,
}

#[derive(Clone, Default)]
pub(crate) struct Scope {
    pub(crate) vars: Vec<Var>,
    pub(crate) callees: Vec<Callee>,
    /// The function comes first. Empty where there is no `hash`, and so no statements.
    pub(crate) targets: Vec<Target>,
    /// How many loops are around this point.
    pub(crate) loops: u32,
    /// How much deeper expressions may nest.
    pub(crate) depth: i32,
}

#[derive(Default)]
pub(crate) struct Generator {
    pub(crate) rng: fastrand::Rng,
    pub(crate) scope: Scope,
    pub(crate) numbers: Vec<Ty>,
    /// A few compound types, so that values of one type meet often.
    pub(crate) compounds: Vec<Ty>,
    /// How many more statements may hold others.
    pub(crate) fuel: i32,
    /// An upper bound for the current function.
    pub(crate) iterations: u32,
    names: u32,
}

impl Generator {
    pub(crate) fn new(seed: u64) -> Self {
        let mut new = Self { rng: fastrand::Rng::with_seed(seed), ..Self::default() };
        new.numbers = vec![U32, Ty::Int("i32"), Ty::Float("f32")];
        for _ in 0..seed % 2 * 3 {
            let name = new.pick(&["u8", "i8", "u16", "i16", "u64", "i64", "f64"]);
            new.numbers.push(if name == "f64" { Ty::Float(name) } else { Ty::Int(name) });
        }
        new
    }

    pub(crate) fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    pub(crate) fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.u32(..choices.len() as u32) as usize].clone()
    }

    pub(crate) fn choose<T: Clone>(&mut self, choices: impl Iterator<Item = T>) -> Option<T> {
        let choices: Vec<_> = choices.collect();
        (!choices.is_empty()).then(|| self.pick(&choices))
    }

    pub(crate) fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub(crate) fn number(&mut self, is_int: bool) -> Ty {
        let numbers = self.numbers.clone().into_iter();
        self.choose(numbers.filter(|ty| ty.int().is_some() == is_int)).unwrap_or(U32)
    }

    pub(crate) fn ty(&mut self) -> Ty {
        match self.rng.u32(..20) {
            0 => Ty::Bool,
            1 | 2 => self.number(false),
            3..11 => self.choose(self.compounds.clone().into_iter()).unwrap_or(U32),
            _ => self.number(true),
        }
    }

    pub(crate) fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let result = inside(self);
        self.scope = outer;
        result
    }

    pub(crate) fn declare(&mut self, place: &str, ty: &Ty, access: Access) {
        self.scope.vars.push(Var { place: place.into(), ty: ty.clone(), access });
    }

    /// Leaves of a variable what a borrow with `access` leaves.
    pub(crate) fn borrow(&mut self, var: usize, access: Access) {
        let left = &mut self.scope.vars[var].access;
        if *left != Access::None {
            *left = if access == Access::Write { Access::None } else { Access::Read };
        }
    }

    pub(crate) fn borrow_all(&mut self) {
        (0..self.scope.vars.len()).for_each(|var| self.borrow(var, Access::Read));
    }

    /// Counts `iterations` at this point, unless that would be too many.
    pub(crate) fn spend(&mut self, iterations: u32) -> bool {
        let total = self.iterations + iterations * LOOP_LEN.pow(self.scope.loops);
        self.iterations = if total <= MAX_ITERATIONS { total } else { self.iterations };
        total <= MAX_ITERATIONS
    }

    pub(crate) fn may_nest(&self) -> bool {
        self.fuel > 0 && (1..5).contains(&self.scope.targets.len())
    }

    /// A statement that folds the variables from `base` on into `hash`.
    pub(crate) fn fold(&self, base: usize) -> String {
        let live = self.scope.vars[base..].iter().filter(|var| var.access != Access::None);
        let hash = mix("hash", live.map(|var| var.ty.digest(&var.place)));
        let is_idle = hash == "hash" || self.scope.targets.is_empty();
        if is_idle { String::new() } else { format!("hash = {hash};\n") }
    }
}
