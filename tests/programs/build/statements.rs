//! Statements and blocks. A block folds its variables into `hash` before it ends.

use crate::forms::{self, bare};
use crate::generator::{Access, Callee, Generator, Target};
use crate::patterns::Binding;
use crate::types::{Ty, UNIT, mix};

impl Generator {
    /// A function's or closure's body, whose parameters are the variables from `base` on.
    pub(crate) fn body(&mut self, ty: &Ty, base: usize, statements: u32) -> String {
        let start = self.begin(ty, base);
        let statements: String = (0..statements).map(|_| self.statement()).collect();
        format!("{start}{statements}{}", self.end(ty, base))
    }

    pub(crate) fn begin(&mut self, ty: &Ty, base: usize) -> String {
        let label = String::new();
        self.scope.targets = vec![Target { label, is_loop: false, ty: ty.clone(), base }];
        let words = self.scope.vars[base..].iter().map(|var| var.ty.digest(&var.place));
        format!("{{\nlet mut hash = {};\n", mix("1u32", words))
    }

    pub(crate) fn end(&mut self, ty: &Ty, base: usize) -> String {
        self.scope.depth = 0;
        let result = if *ty == UNIT { String::new() } else { self.result(ty) + "\n" };
        format!("{}{result}}}", self.fold(base))
    }

    /// A block that starts with `text`, and folds the variables from `base` on.
    pub(crate) fn block(&mut self, ty: &Ty, base: usize, text: &str) -> String {
        self.scoped(|g| {
            let least = u32::from(*ty == UNIT);
            let count = if g.may_nest() { g.rng.u32(least..least + 2) } else { least };
            let text = (0..count).fold(text.to_owned(), |text, _| text + &g.statement());
            match (text + &g.fold(base), *ty == UNIT) {
                (text, true) => format!("{{\n{text}}}"),
                (text, false) if text.is_empty() => format!("{{ {} }}", bare(&g.expr(ty))),
                (text, false) => format!("{{\n{text}{}\n}}", g.expr(ty)),
            }
        })
    }

    pub(crate) fn statement(&mut self) -> String {
        let (may_nest, has_target) = (self.may_nest(), self.scope.targets.len() > 1);
        let depth = self.pick(&[1, 1, 2, 2, 3]);
        let outer = std::mem::replace(&mut self.scope.depth, depth);
        self.fuel -= 1;
        let text = match self.rng.u32(..100) {
            0..18 if has_target => Some(self.exit()),
            0..3 => Some(self.exit()),
            3..48 if may_nest => Some(self.control(&UNIT)),
            48..55 if may_nest => self.scoped(Self::reference),
            55..59 if may_nest => Some(self.scoped(Self::local_closure)),
            59..62 => self.call_any(&UNIT).map(|call| call + ";"),
            62 => Some(self.fill("assert!($eu | 1 != 0);", &[])),
            63..78 => None,
            _ => self.scoped(Self::assignment),
        };
        let text = text.unwrap_or_else(|| self.declaration());
        self.scope.depth = outer;
        text + "\n"
    }

    fn exit(&mut self) -> String {
        match self.jump() {
            (jump, false) if self.chance(25) => {
                let ty = self.pick(&self.compounds.clone());
                let value = self.expr(&ty);
                format!("let {} = {value} else {jump};", self.pattern(&ty, true, Binding::Value))
            }
            // Most threads must get to the rest of the function.
            (jump, true) => format!("if hash & 3 == 0 && {} {jump}", self.expr(&Ty::Bool)),
            (jump, false) => format!("if {} {jump}", self.expr(&Ty::Bool)),
        }
    }

    fn declaration(&mut self) -> String {
        let (ty, mut name) = (self.ty(), self.name("v"));
        let form = match (self.rng.u32(..10), &ty) {
            (0, _) => "let mut @;\nif $eb { @ = $e0; } else { @ = $e0; }",
            (1 | 2, Ty::Int(_)) => {
                "let mut @ = $k0;\n@ = (@ * $k0) >> 1;\n@ ^= $e0;\nlet _: $t0 = @;"
            }
            (1 | 2, Ty::Option(_)) => "let mut @ = None;\nif $eb { @ = $e0; }",
            (3..6, _) => {
                let value = self.expr(&ty);
                return format!(
                    "let {} = {};",
                    self.pattern(&ty, false, Binding::Value),
                    bare(&value)
                );
            }
            (6, _) => {
                let vars = self.scope.vars.clone().into_iter().enumerate();
                let own =
                    vars.filter(|(_, it)| it.place.starts_with('v') && it.access != Access::None);
                let Some((index, old)) = self.choose(own) else { return self.declaration() };
                let (word, value) = (old.ty.digest(&old.place), self.expr(&ty));
                (name, self.scope.vars[index].access) = (old.place, Access::None);
                self.declare(&name, &ty, Access::Write);
                return format!("hash = mix(hash, {word});\nlet mut {name} = {};", bare(&value));
            }
            _ => "let mut @: $t0 = $l0;",
        };
        self.define(&name, &form.replace('@', &name), &ty)
    }

    /// Fills `form`, which declares `name`.
    pub(crate) fn define(&mut self, name: &str, form: &str, ty: &Ty) -> String {
        let text = self.fill(form, std::slice::from_ref(ty));
        self.declare(name, ty, Access::Write);
        text
    }

    fn assignment(&mut self) -> Option<String> {
        let (before, roll) = (self.scope.clone(), self.rng.u32(..10));
        let (place, ty) = self.place(Access::Write, &|it| !matches!(it, Ty::Slice(_)))?;
        let types = std::slice::from_ref(&ty);
        match (roll, &ty) {
            (0, _) => {
                Some(format!("std::mem::swap(&mut {place}, {}", self.fill("&mut $m0);", types)))
            }
            (1, _) => {
                let (other, other_ty) = self.place(Access::Write, &|it| it.element().is_none())?;
                self.scope = before;
                Some(format!("({place}, {other}) = {}", self.fill("($l0, $l1);", &[ty, other_ty])))
            }
            (2..7, Ty::Array(_, len)) => {
                Some(place + &self.fill(&format!(".swap($n{len}, $n{len});"), &[]))
            }
            _ => {
                // The right side is evaluated first, and may change the left.
                self.scope = before;
                let table = match ty {
                    Ty::Int(_) => forms::INT_ASSIGN,
                    Ty::Bool => "= $eb  &= $eb  |= $eb  ^= $eb",
                    _ => "= $l0",
                };
                Some(format!("{place} {};", self.one_of(table, types)))
            }
        }
    }

    fn reference(&mut self) -> Option<String> {
        let (name, base) = (self.name("r"), self.scope.vars.len());
        let access = self.pick(&[Access::Read, Access::Write, Access::Write]);
        let (borrow, pick) =
            if access == Access::Write { ("&mut ", "pick_mut") } else { ("&", "pick") };
        // An index is read through a cast, whose result does not live long enough.
        let casts = self.scope.vars.iter_mut().filter(|var| var.place.contains(" as "));
        casts.for_each(|var| var.access = Access::None);
        let (condition, is_slice) = (self.expr(&Ty::Bool), self.chance(30));
        let (place, mut ty) = self.place(access, &|it| !is_slice || it.element().is_some())?;
        let mut value = format!("{borrow}{place}");
        if let Some(element) = ty.element().filter(|_| is_slice || matches!(ty, Ty::Slice(_))) {
            value = format!("{borrow}{}", self.subslice(&place, &ty));
            ty = Ty::Slice(element.clone().into());
        } else if let Some((other, _)) = self.place(access, &|it| *it == ty) {
            let branch = format!("if {condition} {{ {value} }} else {{ {borrow}{other} }}");
            let call = format!("{pick}({condition}, {value}, {borrow}{other})");
            value = self.pick(&[branch, call, value]);
        }
        self.declare(&format!("(*{name})"), &ty, access);
        let write = self.scoped(|g| {
            g.scope.vars[..base].iter_mut().for_each(|var| var.access = Access::None);
            g.assignment().map_or(String::new(), |it| it + "\n")
        });
        Some(self.block(&UNIT, base, &format!("let {name} = {value};\n{write}")))
    }

    fn local_closure(&mut self) -> String {
        let (name, base) = (self.name("call"), self.scope.vars.len());
        let (types, mutates) = (vec![self.ty(), self.ty()], self.chance(60));
        let pattern = format!("{}: {}", self.pattern(&types[1], false, Binding::Value), types[1]);
        let before = self.iterations;
        let closure = self.closure(&pattern, base, &types[0], mutates);
        let iterations = self.iterations - before;
        let mut text = format!("let mut {name} = {closure};\n");
        for _ in 0..2 {
            let (result, argument) = (self.name("v"), self.fill("($l0);\n", &types[1..]));
            text += &format!("let {result} = {name}{argument}");
            self.declare(&result, &types[0], Access::Read);
        }
        // Only a pure closure can be called anywhere, such as in its own argument.
        if !mutates {
            self.scope.callees.push(Callee { form: format!("{name}($l1)"), types, iterations });
        }
        self.block(&UNIT, base, &text)
    }
}
