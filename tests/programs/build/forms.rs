//! The grammar's rules, as Rust text with typed holes. In a table, two spaces separate forms.
//!
//! A hole is `$`, a kind and a type. A borrow lasts until the end of its form.
//!
//! | Kind | |
//! |---|---|
//! | `e`, `p` | An expression, and one that changes no variable |
//! | `l`, `k` | An expression or a literal without a suffix, and always such a literal |
//! | `r`, `m`, `s` | A place to borrow, one to borrow mutably, and an array or slice of the type |
//! | `d`, `n` | A divisor that is neither 0 nor -1, and a `usize` below a digit |
//! | `c`, `C`, `q` | A closure between two types: pure, mutating, and taking a reference |
//! | `t`, `P` | The type's name, and a pattern without bindings |
//!
//! A type is a digit, which indexes the given ones, `b` for `bool`, `u` for `u32`, or one drawn
//! for the form: `i` an integer, `f` a float, `a` any. `o` and `O` are options of `0` and `a`.

use std::collections::HashMap;

use crate::generator::{Access, Generator};
use crate::patterns::Binding;
use crate::types::{Ty, U32};

pub(crate) const ANY: &str = "$eo.unwrap_or($l0)  $eO.map_or($e0, $Ca0)  [$e0, $l0, $l0][$n3]
    ($ea, $e0).1  std::mem::replace(&mut $m0, $l0)  $s0.get($n6).copied().unwrap_or($l0)";
pub(crate) const INT: &str = "($e0 + $l0)  ($e0 - $l0)  ($e0 * $l0)  ($e0 / $d0)  ($e0 % $d0)
    ($e0 & $l0)  ($e0 | $l0)  ($e0 ^ $l0)  ($e0 << $ei)  ($e0 >> $ei)  (!$e0)  ($k0 - $e0)
    ($e0 + $e0 * $l0 ^ $e0 >> 3)  ($ei as $t0)  ($ei as $t0)  ($eb as $t0)  $t0::from($eb)
    ($ef as $t0)  (($ef * 33554432.0) as $t0)  (($ef * 144115188075855872.0) as $t0)
    $e0.wrapping_add($l0)  $e0.wrapping_sub($l0)  $e0.wrapping_mul($l0)  $e0.wrapping_neg()
    $e0.saturating_add($l0)  $e0.saturating_sub($l0)  $e0.saturating_mul($l0)
    $e0.overflowing_add($l0).0  $e0.overflowing_sub($l0).0  $e0.overflowing_mul($l0).0
    $e0.checked_add($l0).unwrap_or($l0)  $e0.checked_mul($l0).unwrap_or($l0)
    $e0.pow($eu & 7)  $e0.min($l0)  $e0.max($l0)  $e0.clamp($e0.min(9), $e0.max(9))
    $e0.rem_euclid($d0)  $e0.div_euclid($d0)  ($ei.abs_diff($li) as $t0)
    ($ei.count_ones() as $t0)  ($ei.count_zeros() as $t0)  ($ei.leading_zeros() as $t0)
    ($ei.trailing_zeros() as $t0)  $e0.rotate_left($eu)  $e0.rotate_right($eu)
    $e0.reverse_bits()  $e0.swap_bytes()  ($sa.len() as $t0)  (($n9 as isize - 4) as $t0)
    ({ let mut t = $e0; t - { t ^= $e0; t } })  ({ let mut t = $e0; t -= { t += $e0; t >> 1 }; t })";
pub(crate) const SIGNED: &str = "(-$e0)  $e0.wrapping_abs()  $e0.signum()
    (($e0.unsigned_abs() >> 1) as $t0)";
pub(crate) const UNSIGNED: &str = "$e0.div_ceil($d0)  ($e0.is_power_of_two() as $t0)";
pub(crate) const FLOAT: &str = "($e0 + $l0).min(256.0).max(-256.0)  (-$e0)  $e0.abs()
    ($e0 - $l0).max(-256.0).min(256.0)  ($e0 * $e0.floor()).min(256.0).max(-256.0)
    $e0.min($l0)  $e0.max($l0)  $e0.floor()  $e0.ceil()  $e0.round()  $e0.trunc()  ($ef as $t0)
    (($ei % 127) as $t0 * 0.25)  (($ei % 100) as $t0)
    ({ let mut t = $e0; t *= 3.0; t += $l0; t -= $l0; t.min(256.0).max(-256.0) })";
pub(crate) const BOOL: &str = "($ei == $li)  ($ei != $li)  ($ei < $li)  ($ei <= $li)  ($ei > $li)
    ($ei >= $li)  ($ei & 1 == 0)  ($ef < $lf)  ($ef >= $lf)  ($ef == $lf)  ($ef != $lf)  (!$eb)
    ($eb && $eb)  ($eb || $eb)  ($eb && $eb || $eb)  ($eb & $eb)  ($eb | $eb)  ($eb ^ $eb)
    ($eb == $eb)  ($eb < $eb)  $eO.is_some()  $eO.is_none()  $ei.overflowing_add($li).1
    $ei.overflowing_sub($li).1  $ei.overflowing_mul($li).1  matches!($ea, $Pa)
    matches!($ea, $Pa if $pb)  (($ei, $eb) == ($ei, $eb))  (($eb, $ei) < ($eb, $ei))
    ([$ei & 1, $ei & 1] == [$ei & 1; 2])  ($ei.checked_sub($li) == Some($ki))";
/// Type 1 is what the option holds.
pub(crate) const OPTION: &str = "$eO.map($Ca1)  $eO.and_then($ca0)  $e0.filter($q1b)  $e0.or($e0)
    $m0.take()  $s1.get($n6).copied()  $s1.first().copied()  $s1.last().copied()";
pub(crate) const INT_OPTION: &str = "$e1.checked_add($l1)  $e1.checked_sub($l1)
    $e1.checked_mul($l1)  $e1.checked_div($l1)";
pub(crate) const INT_ASSIGN: &str = "+= $l0  -= $l0  *= $l0  /= $d0  %= $d0  &= $l0  |= $l0
    ^= $l0  <<= $ei  >>= $ei  = $l0";
const DIVISOR: &str = "($e0 & !2 | 1)  ($e0 & !1 | 2)  (($e0 & 7) + 1)  3  8";

impl Generator {
    /// Fills one of the forms in `table`.
    pub(crate) fn one_of(&mut self, table: &str, types: &[Ty]) -> String {
        let forms = table.split("  ").map(str::trim).filter(|form| !form.is_empty());
        let form = self.choose(forms).expect("no table is empty");
        self.fill(form, types)
    }

    pub(crate) fn fill(&mut self, form: &str, types: &[Ty]) -> String {
        self.scoped(|g| g.fill_and_keep_borrows(form, types))
    }

    pub(crate) fn fill_and_keep_borrows(&mut self, form: &str, types: &[Ty]) -> String {
        let (any, option) = (self.ty(), |ty: &Ty| Ty::Option(ty.clone().into()));
        let mut named: HashMap<_, _> = (b'0'..).zip(types.iter().cloned()).collect();
        named.extend([(b'b', Ty::Bool), (b'u', U32), (b'O', option(&any)), (b'a', any)]);
        named.extend([(b'i', self.number(true)), (b'f', self.number(false))]);
        named.extend(types.first().map(|ty| (b'o', option(ty))));
        let mut pieces = form.split('$');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let ty = |position: usize| &named[&piece.as_bytes()[position]];
            let (kind, rest) = (&piece[..1], &piece[2..]);
            let (part, rest) = match kind {
                "n" if self.scope.depth < 0 || self.chance(25) => {
                    (format!("{}usize", self.rng.u8(..piece.as_bytes()[1] - b'0')), rest)
                }
                "n" => (format!("({} as usize % {})", self.expr(&U32), &piece[1..2]), rest),
                "c" | "C" | "q" => {
                    let (name, base) = (self.name("v"), self.scope.vars.len());
                    self.declare(&name, ty(1), Access::Read);
                    let pattern = if kind == "q" { format!("&{name}") } else { name };
                    (self.closure(&pattern, base, ty(2), kind == "C"), &rest[1..])
                }
                _ => (self.hole(kind, ty(1)), rest),
            };
            let is_alone = ["(", "[", ", ", " = ", "{ "].iter().any(|it| text.ends_with(it))
                && [")", "]", ",", ";", " }"].iter().any(|it| rest.starts_with(it));
            text += if is_alone && kind != "P" { bare(&part) } else { &part };
            text += rest;
        }
        text
    }

    fn hole(&mut self, kind: &str, ty: &Ty) -> String {
        match kind {
            "t" => ty.to_string(),
            "k" => self.literal(ty, false),
            "l" if matches!(ty, Ty::Int(_) | Ty::Float(_)) && self.chance(25) => self.hole("k", ty),
            "e" | "l" => self.expr(ty),
            "d" => self.one_of(DIVISOR, std::slice::from_ref(ty)),
            "P" => self.pattern(ty, true, Binding::None),
            "p" => self.scoped(|g| {
                g.borrow_all();
                g.expr(ty)
            }),
            "r" | "m" => {
                let access = if kind == "m" { Access::Write } else { Access::Read };
                let place = self.place(access, &|it| it == ty);
                place.map_or_else(|| format!("({{ {} }})", self.expr(ty)), |(place, _)| place)
            }
            "s" => match self.place(Access::Read, &|it| it.element() == Some(ty)) {
                Some((place, _)) => place,
                None => self.construct(&Ty::Array(ty.clone().into(), 2)),
            },
            _ => panic!("`{kind}` is no kind of hole"),
        }
    }
}

/// `text` without parentheses around the whole, unless they make a tuple.
pub(crate) fn bare(text: &str) -> &str {
    let inner = text.strip_prefix('(').and_then(|it| it.strip_suffix(')')).unwrap_or(")");
    let level = inner.chars().try_fold(0_u32, |level, c| match c {
        '(' | '[' | '{' => Some(level + 1),
        ')' | ']' | '}' => level.checked_sub(1),
        _ => (c != ',' || level > 0).then_some(level),
    });
    if level.is_some() { inner } else { text }
}
