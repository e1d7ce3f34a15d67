//! Patterns, and the values that they are matched against.

use crate::generator::{Access, Generator};
use crate::types::{Ty, Variant};

/// How a pattern binds.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Binding {
    None,
    Value,
    /// With `ref` or `ref mut`.
    Ref(Access),
    /// Through a reference, by the default binding mode.
    Default(Access),
}

impl Generator {
    /// Something to match, which stays borrowed if the binding is by reference.
    pub(crate) fn scrutinee(&mut self) -> (String, Ty, Binding) {
        let compound = self.pick(&self.compounds.clone());
        let ty = if self.chance(50) { compound } else { self.ty() };
        let (access, borrow) = self.pick(&[(Access::Read, "&"), (Access::Write, "&mut ")]);
        if self.chance(45)
            && let Some((place, _)) = self.place(access, &|it| *it == ty)
        {
            let default = (format!("{borrow}{place}"), ty.clone(), Binding::Default(access));
            return self.pick(&[default, (place, ty, Binding::Ref(access))]);
        }
        let form = if ty.int().is_some() && self.chance(60) { "($e0 % 8)" } else { "$e0" };
        (self.fill(form, std::slice::from_ref(&ty)), ty, Binding::Value)
    }

    /// Declares a variable, and returns the pattern that binds it.
    pub(crate) fn bind(&mut self, ty: &Ty, binding: Binding) -> String {
        let name = self.name("v");
        let (prefix, access) = match binding {
            Binding::None => return "_".into(),
            Binding::Value if self.chance(50) => ("mut ", Access::Write),
            Binding::Value => ("", Access::Read),
            Binding::Ref(Access::Write) => ("ref mut ", Access::Write),
            Binding::Ref(access) => ("ref ", access),
            Binding::Default(access) => ("", access),
        };
        let place = if binding == Binding::Value { name.clone() } else { format!("(*{name})") };
        self.declare(&place, ty, access);
        format!("{prefix}{name}")
    }

    pub(crate) fn pattern(&mut self, ty: &Ty, may_fail: bool, binding: Binding) -> String {
        let variants = ty.variants();
        let plain = |g: &mut Self, ty: &Ty| g.pattern(ty, may_fail, Binding::None);
        match (self.rng.u32(..20), ty, &variants[..]) {
            (..2, ..) if may_fail => format!("({} | {})", plain(self, ty), plain(self, ty)),
            (..5, ..) if may_fail && binding != Binding::None => {
                format!("{} @ {}", self.bind(ty, binding), plain(self, ty))
            }
            (..9, Ty::Array(element, _), _) if may_fail => {
                let (both, other) = (self.bind(element, binding), plain(self, element));
                format!("([{both}, {other}, ..] | [.., {}, {both}])", plain(self, element))
            }
            (..12, Ty::Array(element, len @ 3..), _) if binding != Binding::None => {
                let rest = self.bind(&Ty::Array(element.clone(), len - 1), binding);
                format!("[{}, {rest} @ ..]", self.pattern(element, may_fail, binding))
            }
            (..10, _, [a, b, ..])
                if may_fail && !a.fields.is_empty() && a.fields.first() == b.fields.first() =>
            {
                let both = self.bind(&a.fields[0], binding);
                let [a, b] = [a, b].map(|it| {
                    let rest = it.fields[1..].iter().map(|ty| plain(self, ty));
                    it.spell([both.clone()].into_iter().chain(rest))
                });
                format!("({a} | {b})")
            }
            (_, Ty::Bool, _) if may_fail => self.rng.bool().to_string(),
            (roll, Ty::Int(_), _) if may_fail => {
                let (a, b) = (self.value(ty), self.value(ty));
                match roll % 5 {
                    0 => a.to_string(),
                    1 => format!("({a}..)"),
                    2 => format!("(..={a})"),
                    3 if a != b => format!("{}..{}", a.min(b), a.max(b)),
                    _ => format!("{}..={}", a.min(b), a.max(b)),
                }
            }
            (_, _, [_, ..]) if may_fail => {
                let variant = self.pick(&variants);
                self.unpack(&variant, true, binding)
            }
            (..10, _, [only]) => self.unpack(only, false, binding),
            (19, ..) => "_".into(),
            _ => self.bind(ty, binding),
        }
    }

    pub(crate) fn unpack(&mut self, variant: &Variant, may_fail: bool, binding: Binding) -> String {
        let parts = variant.fields.iter().map(|ty| {
            let may_fail = may_fail && self.chance(45);
            self.pattern(ty, may_fail, binding)
        });
        variant.spell(parts)
    }
}
