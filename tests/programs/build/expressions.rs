//! Expressions of a given type. Each needs no context to be typed, and can take a method call.

use crate::forms::{self, bare};
use crate::generator::{Access, Callee, Generator};
use crate::types::{Ty, list};

impl Generator {
    pub(crate) fn expr(&mut self, ty: &Ty) -> String {
        self.scoped(|g| {
            g.scope.depth -= 1;
            let inner = if g.scope.depth < 0 { None } else { g.operation(ty) };
            inner.or_else(|| g.read(ty)).unwrap_or_else(|| g.construct(ty))
        })
    }

    /// Mostly a value that is not known until run time.
    fn read(&mut self, ty: &Ty) -> Option<String> {
        if self.chance(12) {
            return None;
        }
        if let Some((place, _)) = self.place(Access::Read, &|it| it == ty) {
            return Some(place);
        }
        let (int, _) =
            self.place(Access::Read, &|it| it.int().is_some() && ty.variants().is_empty())?;
        match ty {
            Ty::Bool => Some(format!("({int} & {} == 0)", self.pick(&[1, 2, 4]))),
            Ty::Int(_) => Some(format!("({int} as {ty})")),
            Ty::Float(_) => Some(format!("(({int} % 100) as {ty} * 0.25)")),
            _ => None,
        }
    }

    fn operation(&mut self, ty: &Ty) -> Option<String> {
        let (mut types, function) = (vec![ty.clone()], self.scope.targets.first().cloned());
        let table = match (self.rng.u32(..100), ty) {
            (..12, _) => return None,
            (..24, _) if self.scope.callees.iter().any(|it| it.types[0] == *ty) => {
                return self.call_any(ty);
            }
            (24..31, _) => return Some(format!("({})", self.control(ty))),
            (31..34, _) => return self.consume(ty),
            (34..40, _) => forms::ANY.into(),
            (40..52, _) if function.as_ref().is_some_and(|it| matches!(it.ty, Ty::Option(_))) => {
                "$eo?".into()
            }
            (52..57, Ty::Int(_)) if function.is_some() => "(note($eu, &mut hash) as $t0)".into(),
            (57..60, Ty::Int(_)) => {
                types.push(self.number(true));
                let ((is_signed, bits), (was_signed, had)) = (ty.int()?, types[1].int()?);
                let is_lossless = had < bits && (is_signed || !was_signed);
                let from = "$t0::from($e1)  ({ let t: $t0 = $e1.into(); t })";
                if is_lossless { from } else { "($e1 as $t0)" }.into()
            }
            (_, Ty::Int(name)) => {
                let own = if name.starts_with('i') { forms::SIGNED } else { forms::UNSIGNED };
                format!("{}  {own}", forms::INT)
            }
            (_, Ty::Float(_)) => forms::FLOAT.into(),
            (_, Ty::Bool) => forms::BOOL.into(),
            (..85, Ty::Option(some)) => {
                types.push((**some).clone());
                format!("{}  {}", forms::OPTION, some.int().map_or("", |_| forms::INT_OPTION))
            }
            (..55, Ty::Array(element, len)) => {
                types.push((**element).clone());
                format!("[$e1; {len}]")
            }
            (..60, Ty::Named(name, variants)) if variants.len() == 1 => {
                types.push(variants[0].fields[1].clone());
                let field = if variants[0].bracket == '{' { "f1" } else { "1" };
                format!("({name} {{ {field}: $l1, ..$e0 }})")
            }
            _ => return Some(self.construct(ty)),
        };
        Some(self.one_of(&table, &types))
    }

    pub(crate) fn call_any(&mut self, ty: &Ty) -> Option<String> {
        let callees = self.scope.callees.clone().into_iter();
        let callee = self.choose(callees.filter(|callee| callee.types[0] == *ty))?;
        self.call(&callee)
    }

    pub(crate) fn call(&mut self, callee: &Callee) -> Option<String> {
        self.spend(callee.iterations).then(|| self.fill(&callee.form, &callee.types))
    }

    pub(crate) fn construct(&mut self, ty: &Ty) -> String {
        let Some(mut variant) = self.choose(ty.variants().into_iter()) else {
            return self.literal(ty, true);
        };
        match ty {
            Ty::Option(_) if self.chance(50) => variant = ty.variants().remove(0),
            Ty::Option(some) => variant.path += &format!("::<{some}>"),
            Ty::Result(ok, err) => variant.path += &format!("::<{ok}, {err}>"),
            _ => {}
        }
        let text = variant.spell(variant.fields.iter().map(|it| bare(&self.expr(it)).into()));
        if text.ends_with('}') { format!("({text})") } else { text }
    }

    /// A value of an integer type: mostly small, and often at an edge.
    pub(crate) fn value(&mut self, ty: &Ty) -> i128 {
        let (is_signed, bits) = ty.int().expect("it is an integer");
        let min = if is_signed { -1 << (bits - 1) } else { 0 };
        let max = min + (1 << bits) - 1;
        match self.rng.u32(..10) {
            0 => self.pick(&[min, min + 1, max, max / 2 + 1, bits.into()]),
            1 | 2 => min + i128::from(self.rng.u64(..) >> (64 - bits)),
            _ => self.rng.i32(if is_signed { -4 } else { 0 }..9).into(),
        }
    }

    pub(crate) fn literal(&mut self, ty: &Ty, has_suffix: bool) -> String {
        let suffix = if has_suffix { ty.to_string() } else { String::new() };
        let text = match ty {
            Ty::Bool => self.rng.bool().to_string(),
            Ty::Int(_) => format!("{}{suffix}", self.value(ty)),
            Ty::Float(_) => format!("{:?}{suffix}", f64::from(self.rng.i32(-40..40)) / 4.0),
            _ => {
                let variant = self.pick(&ty.variants());
                variant.spell(variant.fields.iter().map(|it| self.literal(it, has_suffix)))
            }
        };
        if text.starts_with('-') { format!("({text})") } else { text }
    }

    /// Borrows a variable, or a part of one, whose type `fits`.
    pub(crate) fn place(
        &mut self,
        access: Access,
        fits: &dyn Fn(&Ty) -> bool,
    ) -> Option<(String, Ty)> {
        let vars = self.scope.vars.iter().enumerate().filter(|(_, var)| var.access >= access);
        let mut open: Vec<_> = vars.map(|(i, it)| (i, it.place.clone(), it.ty.clone())).collect();
        let mut found = Vec::new();
        while let Some((var, form, ty)) = open.pop() {
            let pointer = form.strip_prefix("(*").and_then(|it| it.strip_suffix(')'));
            let base = pointer.filter(|_| self.chance(80)).unwrap_or(&form);
            match (&ty, &ty.variants()[..]) {
                (Ty::Array(it, len), _) => {
                    open.push((var, format!("{base}[$n{len}]"), *it.clone()))
                }
                (Ty::Slice(_), _) if self.scope.depth < -1 => {}
                (Ty::Slice(it), _) => {
                    open.push((var, format!("{base}[$eu as usize % {base}.len()]"), *it.clone()));
                }
                (_, [only]) => {
                    let fields = only.fields.iter().cloned().enumerate();
                    open.extend(fields.map(|(i, ty)| (var, only.field(base, i), ty)));
                }
                _ => {}
            }
            found.extend(fits(&ty).then_some((var, form, ty)));
        }
        let (var, form, ty) = self.choose(found.into_iter())?;
        self.borrow(var, access);
        Some((self.fill(&form, &[]), ty))
    }

    /// A closure whose parameters are the variables from `base` on. It borrows what it captures.
    pub(crate) fn closure(&mut self, pattern: &str, base: usize, ty: &Ty, mutates: bool) -> String {
        let accesses = [Access::None, Access::Read, Access::Write, Access::Write];
        let choices = &accesses[..if mutates { 4 } else { 2 }];
        let captures: Vec<_> = (0..base).map(|_| self.pick(choices)).collect();
        let mut borrows = Vec::new();
        let body = self.scoped(|g| {
            for (index, (var, access)) in g.scope.vars.iter_mut().zip(captures).enumerate() {
                var.access = if access < var.access { access } else { var.access };
                borrows.extend((var.access != Access::None).then_some((index, var.access)));
            }
            // Calling another closure would capture it. This one may run once for each element.
            g.scope.callees.retain(|callee| !callee.form.starts_with("call"));
            g.scope.loops += 1;
            if g.may_nest() && g.chance(if mutates { 70 } else { 10 }) {
                return format!("-> {ty} {}", g.body(ty, base, 1));
            }
            g.scope.targets.clear();
            g.scope.depth = g.scope.depth.max(0) + i32::from(g.chance(50));
            g.expr(ty)
        });
        self.scope.vars.truncate(base);
        borrows.into_iter().for_each(|(var, access)| self.borrow(var, access));
        format!("|{pattern}| {}", bare(&body))
    }

    /// A function's result, which depends on `hash`.
    pub(crate) fn result(&mut self, ty: &Ty) -> String {
        match ty {
            Ty::Array(element, len) if element.int().is_some() => {
                format!("[{}]", list((0..*len).map(|_| self.result(element))))
            }
            Ty::Int(_) => self.fill("$e0 ^ hash as $t0", std::slice::from_ref(ty)),
            _ => self.fill("if hash & 8 == 0 { $e0 } else { $e0 }", std::slice::from_ref(ty)),
        }
    }
}
