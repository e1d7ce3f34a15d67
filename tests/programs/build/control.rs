//! Branches, loops, jumps and iterators. With the unit type, each is a statement.

use crate::forms::bare;
use crate::generator::{Access, Generator, LOOP_LEN, Target};
use crate::patterns::Binding;
use crate::types::{Ty, U32, UNIT};

/// An iterator of at most [`LOOP_LEN`] items.
struct Iter {
    text: String,
    /// Binds an item to the variables that were declared last.
    pattern: String,
    /// Whether it is an `ExactSizeIterator`, which `rev` needs after most adapters.
    is_exact: bool,
}

impl Generator {
    pub(crate) fn control(&mut self, ty: &Ty) -> String {
        let (base, may_nest) = (self.scope.vars.len(), self.may_nest());
        self.scoped(|g| match g.rng.u32(..if *ty == UNIT { 20 } else { 12 }) {
            0..3 => g.match_on(ty),
            3 | 4 if may_nest => format!("{}: {}", g.enter(ty, false), g.block(ty, base, "")),
            5 if may_nest => g.block(ty, base, ""),
            6 | 7 if may_nest && g.spend(LOOP_LEN) => {
                // A `continue` in the value would never let the loop end.
                let (limit, value) = (g.rng.u32(1..5), g.without_labels(|g| g.break_value(ty)));
                let (count, label) = (g.name("n"), g.enter(ty, true));
                let exit = format!("{count} += 1;\nif {count} > {limit} {{ break{value}; }}\n");
                g.declare(&count, &U32, Access::Read);
                let body = g.block(&UNIT, base, &exit);
                format!("{{\nlet mut {count} = 0u32;\n{label}: loop {body}\n}}")
            }
            12..17 if g.spend(LOOP_LEN) => {
                let Iter { mut text, pattern, .. } = g.iterator(true);
                for (call, borrow) in
                    [(".iter()", "&"), (".iter_mut()", "&mut "), (".into_iter()", "")]
                {
                    if let Some(source) = text.strip_suffix(call) {
                        text = format!("{borrow}{source}");
                    }
                }
                let label = g.enter(ty, true);
                format!("{label}: for {pattern} in {} {}", head(&text), g.block(ty, base, ""))
            }
            17.. if g.spend(LOOP_LEN) => {
                let (count, start) = (g.name("n"), g.expr(&U32));
                g.scope.loops += 1;
                let (mut test, step) = g.pick(&[
                    (format!("{count} > 0"), format!("{count} -= 1;\n")),
                    (format!("let Some(t) = {count}.checked_sub(1)"), format!("{count} = t;\n")),
                ]);
                if g.chance(40) {
                    // A condition cannot hold a plain `break`.
                    test += &format!(" && {}", g.without_labels(Self::test));
                }
                g.scope.loops -= 1;
                let (label, body) = (g.enter(ty, true), g.block(ty, base, &step));
                format!("let mut {count} = {start} % 5;\n{label}: while {test} {body}")
            }
            _ => {
                let then = g.scoped(|g| format!("if {} {}", g.condition(), g.block(ty, base, "")));
                let is_whole = *ty == UNIT && g.chance(50);
                if is_whole { then } else { format!("{then} else {}", g.block(ty, base, "")) }
            }
        })
    }

    fn enter(&mut self, ty: &Ty, is_loop: bool) -> String {
        let (label, base) = (self.name("'l"), self.scope.vars.len());
        self.scope.targets.push(Target { label: label.clone(), is_loop, ty: ty.clone(), base });
        self.scope.loops += u32::from(is_loop);
        label
    }

    fn without_labels(&mut self, inside: impl FnOnce(&mut Self) -> String) -> String {
        let labels = self.scope.targets.split_off(self.scope.targets.len().min(1));
        let text = inside(self);
        self.scope.targets.extend(labels);
        text
    }

    fn break_value(&mut self, ty: &Ty) -> String {
        if *ty == UNIT { String::new() } else { format!(" {}", self.expr(ty)) }
    }

    fn condition(&mut self) -> String {
        let first = self.test();
        if self.chance(25) { format!("{first} && {}", self.test()) } else { head(&first).into() }
    }

    fn test(&mut self) -> String {
        if self.chance(55) {
            return self.expr(&Ty::Bool);
        }
        let (value, ty, binding) = self.scrutinee();
        format!("let {} = {value}", self.pattern(&ty, true, binding))
    }

    fn match_on(&mut self, ty: &Ty) -> String {
        let (value, matched, binding) = self.scrutinee();
        let (base, variants) = (self.scope.vars.len(), matched.variants());
        let is_listed = variants.len() > 1 && self.chance(50);
        let tests = self.rng.u32(if is_listed { 0..2 } else { 1..3 }) as usize;
        let mut text = format!("match {value} {{\n");
        for arm in 0..tests + if is_listed { variants.len() } else { 1 } {
            text += &self.scoped(|g| {
                let mut pattern = match arm.checked_sub(tests) {
                    Some(index) if is_listed => g.unpack(&variants[index], false, binding),
                    last => g.pattern(&matched, last.is_none(), binding),
                };
                if arm < tests && g.chance(40) {
                    pattern += &g.fill(" if $pb", &[]);
                }
                format!("{pattern} => {},\n", g.block(ty, base, ""))
            });
        }
        text + "}"
    }

    /// A block that ends in `break`, `continue` or `return`, and whether it is the last.
    pub(crate) fn jump(&mut self) -> (String, bool) {
        let last = self.scope.targets.len() as u32 - 1;
        let index = if last == 0 || self.chance(15) { 0 } else { self.rng.u32(1..=last) };
        let Target { label, is_loop, ty, base } = self.scope.targets[index as usize].clone();
        let is_implied = is_loop && index == last && self.chance(60);
        let label = if is_implied { String::new() } else { format!(" {label}") };
        self.scope.depth = 1;
        let jump = match index {
            0 if ty == UNIT => "return".into(),
            0 => format!("return {}", self.result(&ty)),
            _ if is_loop && self.chance(50) => format!("continue{label}"),
            _ => format!("break{label}{}", self.break_value(&ty)),
        };
        (format!("{{\n{}{jump};\n}}", self.fold(base)), index == 0)
    }

    /// A part of an array or slice that is neither empty nor longer than [`LOOP_LEN`].
    pub(crate) fn subslice(&mut self, place: &str, ty: &Ty) -> String {
        let range = match ty {
            Ty::Array(_, len @ 3..) => format!("$n2..{len} - $n2  $n2..  ..=$n{len}"),
            Ty::Array(..) => "$n2..2  ..".into(),
            _ if place == "(*table)" => "$n4..4 + $n4  12 + $n4..".into(),
            _ => "..  ..1".into(),
        };
        format!("{place}[{}]", self.one_of(&range, &[]))
    }

    fn source(&mut self, may_write: bool) -> Iter {
        let access = if may_write && self.chance(50) { Access::Write } else { Access::Read };
        if self.chance(10) {
            let (text, pattern) = (self.one_of("($n2..$n4 + 1)  (0..4usize)", &[]), self.name("v"));
            self.declare(&format!("({pattern} as u32)"), &U32, Access::Read);
            return Iter { text, pattern, is_exact: true };
        }
        let is_range = self.chance(30);
        let place = if is_range { None } else { self.place(access, &|it| it.element().is_some()) };
        let Some((mut place, ty)) = place else {
            let (ty, ranges) = (
                self.number(true),
                "($e0 % 2..($e0 & 3) + 2)  (0..$e0 & 7)
                ($e0 % 2..=$e0 & 3)  ($t0::MAX - ($e0 & 3)..=$t0::MAX)",
            );
            let text = self.one_of(ranges, std::slice::from_ref(&ty));
            let is_exact = !text.contains("..=") && !matches!(ty, Ty::Int("u64" | "i64"));
            return Iter { text, pattern: self.bind(&ty, Binding::Value), is_exact };
        };
        let is_array = matches!(ty, Ty::Array(..)) && self.chance(75);
        if !is_array {
            place = self.subslice(&place, &ty);
        }
        let (call, binding) = match self.rng.u32(..3) {
            _ if access == Access::Write => ("iter_mut()", Binding::Default(access)),
            0 => ("iter().copied()", Binding::Value),
            1 if is_array => ("into_iter()", Binding::Value),
            _ => ("iter()", Binding::Default(access)),
        };
        let pattern = self.pattern(ty.element().unwrap_or(&ty), false, binding);
        Iter { text: format!("{place}.{call}"), pattern, is_exact: true }
    }

    fn iterator(&mut self, may_write: bool) -> Iter {
        let base = self.scope.vars.len();
        let Iter { mut text, mut pattern, mut is_exact } = self.source(may_write);
        for step in 0..self.rng.u32(..4) {
            // An adapter's arguments cannot see the item.
            let mut item = self.scope.vars.split_off(base);
            match self.rng.u32(..8) {
                0 | 1 if is_exact || step == 0 => text += ".rev()",
                2 => {
                    let index = self.name("v");
                    self.declare(&format!("({index} as u32)"), &U32, Access::Read);
                    (text, pattern) = (text + ".enumerate()", format!("({index}, {pattern})"));
                }
                3 => {
                    let other = self.source(may_write);
                    text += &format!(".zip({})", bare(&other.text));
                    pattern = format!("({pattern}, {})", other.pattern);
                    is_exact &= other.is_exact;
                }
                4 => {
                    self.scope.vars.append(&mut item);
                    self.scope.vars[base..].iter_mut().for_each(|var| var.access = Access::Read);
                    let ty = self.ty();
                    text += &format!(".map({})", self.closure(&pattern, base, &ty, false));
                    pattern = self.bind(&ty, Binding::Value);
                }
                _ => text += &self.one_of(".step_by($n3 + 1)  .take($n4 + 1)  .skip($n3)", &[]),
            }
            self.scope.vars.append(&mut item);
        }
        Iter { text, pattern, is_exact }
    }

    /// An iterator, consumed to a value of `ty`.
    pub(crate) fn consume(&mut self, ty: &Ty) -> Option<String> {
        let base = self.scope.vars.len();
        let start = self.scoped(|g| {
            g.scope.vars.iter_mut().for_each(|var| var.access = Access::None);
            g.construct(ty)
        });
        let Iter { text, mut pattern, .. } = self.spend(LOOP_LEN).then(|| self.iterator(false))?;
        // `sum` follows `map`, since another crate's instance of it would check for overflow.
        let (form, result) = match (self.rng.u32(..8), ty) {
            (..3, Ty::Bool) => (".any(#)".into(), ty),
            (..6, Ty::Bool) => (".all(#)".into(), ty),
            (0, Ty::Int(_)) => return Some(format!("({text}.count() as {ty})")),
            (1, Ty::Int(_)) => (format!(".position(#).map_or(9, |t| t as {ty})"), &Ty::Bool),
            (2 | 3, Ty::Int(_)) => (format!(".map(#).sum::<{ty}>()"), ty),
            (4, Ty::Int(_)) => (format!(".map(#).min().unwrap_or({start})"), ty),
            (5, Ty::Int(_)) => (format!(".map(#).max().unwrap_or({start})"), ty),
            _ => {
                pattern = format!("{}, {pattern}", self.bind(ty, Binding::Value));
                let closure = self.closure(&pattern, base, ty, true);
                return Some(format!("{text}.fold({start}, {closure})"));
            }
        };
        let closure = self.closure(&pattern, base, result, !form.starts_with(".map("));
        Some(text + &form.replacen('#', &closure, 1))
    }
}

/// `text` as it may stand before a block, where a struct literal needs its parentheses.
fn head(text: &str) -> &str {
    if text.contains('{') { text } else { bare(text) }
}
