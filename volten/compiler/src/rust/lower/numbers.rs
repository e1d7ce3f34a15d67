//! Arithmetic on numbers, with the meaning that it has in a release build.
//!
//! Integers that are known are folded, so that a branch on a type's width lowers only its own side.

use rspirv::spirv::{Decoration, GlslStd450Op as Glsl, Op, Word};
use volten_types::Scalar;

use super::super::syntax::{Binary, Math, Unary};
use super::value::{BOOL, Kind, Number, U32, Value, is_float, is_signed, unsigned, width};
use super::{Lowerer, Outcome};
use crate::link::scalar_type;
use crate::spirv::{InstructionExt, id_operands};

impl Lowerer<'_, '_> {
    pub(super) fn type_id(&mut self, kind: Kind) -> Word {
        match kind {
            Some(scalar) => scalar_type(self.code, scalar),
            None => self.code.bool_type(),
        }
    }

    /// The constant with these low bits.
    pub(super) fn constant(&mut self, kind: Kind, bits: u64) -> Number {
        let ty = self.type_id(kind);
        Number { id: self.code.constant(ty, bits), kind }
    }

    pub(super) fn uint(&mut self, value: u32) -> Number {
        self.constant(U32, value.into())
    }

    pub(super) fn bool(&mut self, value: bool) -> Number {
        self.constant(BOOL, value.into())
    }

    pub(super) fn float(&mut self, kind: Kind, value: f64) -> Number {
        if kind == Some(Scalar::F64) {
            return self.constant(kind, value.to_bits());
        }
        let single = self.constant(Some(Scalar::F32), (value as f32).to_bits().into());
        self.cast(single, kind)
    }

    /// The bits of a constant.
    pub(super) fn known(&self, number: Number) -> Option<u64> {
        self.code.value(number.id)
    }

    /// The value of a constant that is not a float.
    pub(super) fn known_integer(&self, number: Number) -> Option<i128> {
        let (bits, unused) =
            (self.known(number).filter(|_| !is_float(number.kind))?, 128 - width(number.kind));
        Some(if is_signed(number.kind) {
            i128::from(bits) << unused >> unused
        } else {
            bits.into()
        })
    }

    pub(super) fn number(&self, value: Value) -> Outcome<Number> {
        if let Value::Number(number) = value { Ok(number) } else { self.mismatch("a number") }
    }

    pub(super) fn emit(&mut self, op: Op, kind: Kind, operands: &[Number]) -> Number {
        let (ty, ids) = (self.type_id(kind), operands.iter().map(|it| it.id).collect::<Vec<_>>());
        let id = self.code.emit(op, ty, &ids);
        if self.must_round(op, kind, operands) {
            self.code.decorate(id, Decoration::NoContraction, None);
        }
        Number { id, kind }
    }

    /// Whether a driver must not merge this operation with others. Vulkan lets it regroup any, which undoes a
    /// compensated sum. The one way to forbid that also forbids a fused multiply-add, so those stay free.
    fn must_round(&self, op: Op, kind: Kind, operands: &[Number]) -> bool {
        // The library's functions of `f64` rely on each rounding.
        let is_exact = kind == Some(Scalar::F64) && self.frame.function.tree.file.is_none();
        match op {
            Op::FAdd | Op::FSub => is_exact || !operands.iter().any(|it| self.is_product(it.id)),
            Op::FMul => is_exact,
            Op::ConvertSToF | Op::ConvertUToF => width(kind) <= width(operands[0].kind),
            Op::FConvert => {
                width(kind) < width(operands[0].kind) && self.known(operands[0]).is_none()
            }
            _ => false,
        }
    }

    fn is_product(&self, id: Word) -> bool {
        let def = self.code.def(id);
        def.op() == Op::FMul || def.op() == Op::FNegate && self.is_product(def.word(0))
    }

    fn glsl(&mut self, op: Glsl, operands: &[Number]) -> Number {
        let (kind, ids) = (operands[0].kind, operands.iter().map(|it| it.id).collect::<Vec<_>>());
        let ty = self.type_id(kind);
        Number { id: self.code.glsl(op, ty, &ids), kind }
    }

    pub(super) fn select(&mut self, condition: Number, yes: Number, no: Number) -> Number {
        match self.known(condition) {
            Some(0) => no,
            Some(_) => yes,
            None if yes == no => yes,
            None => self.emit(Op::Select, yes.kind, &[condition, yes, no]),
        }
    }

    pub(super) fn least(&mut self, a: Number, b: Number) -> Number {
        match (self.known_integer(a), self.known_integer(b)) {
            (Some(x), Some(y)) => {
                if x < y {
                    a
                } else {
                    b
                }
            }
            _ if a == b => a,
            _ => self.math(Math::Min, &[a, b]),
        }
    }

    pub(super) fn unary(&mut self, op: Unary, a: Number) -> Number {
        let known = self.known_integer(a);
        match (op, known) {
            (Unary::Not, Some(value)) if a.kind == BOOL => self.bool(value == 0),
            (Unary::Not, Some(value)) => self.constant(a.kind, !value as u64),
            (Unary::Not, None) if a.kind == BOOL => self.emit(Op::LogicalNot, BOOL, &[a]),
            (Unary::Not, None) => self.emit(Op::Not, a.kind, &[a]),
            (Unary::Neg, Some(value)) => self.constant(a.kind, -value as u64),
            (Unary::Neg, None) => match self.known(a) {
                Some(bits) => self.constant(a.kind, bits ^ 1 << (width(a.kind) - 1)),
                None => self.emit(
                    if is_float(a.kind) { Op::FNegate } else { Op::SNegate },
                    a.kind,
                    &[a],
                ),
            },
        }
    }

    /// As [`Self::arithmetic`], and has checked mode report a division that would panic.
    pub(super) fn checked_arithmetic(&mut self, op: Binary, a: Number, b: Number) -> Number {
        if matches!(op, Binary::Div | Binary::Rem) && !is_float(a.kind) {
            let [by_zero, overflow] = match op {
                Binary::Div => ["attempt to divide by zero", "attempt to divide with overflow"],
                _ => [
                    "attempt to calculate the remainder with a divisor of zero",
                    "attempt to calculate the remainder with overflow",
                ],
            };
            let [zero, minus_one, least] =
                [0, u64::MAX, 1 << (width(a.kind) - 1)].map(|it| self.constant(a.kind, it));
            let is_right = self.arithmetic(Binary::Ne, b, zero);
            self.assert(is_right, by_zero.into(), &[]);
            let is_other = self.arithmetic(Binary::Ne, b, minus_one);
            if is_signed(a.kind) && self.known(is_other) != Some(1) {
                let is_above = self.arithmetic(Binary::Ne, a, least);
                let is_right = self.arithmetic(Binary::BitOr, is_other, is_above);
                self.assert(is_right, overflow.into(), &[]);
            }
        }
        self.arithmetic(op, a, b)
    }

    pub(super) fn arithmetic(&mut self, op: Binary, a: Number, mut b: Number) -> Number {
        use Binary::{
            Add, BitAnd, BitOr, BitXor, Div, Eq, Ge, Gt, Le, Lt, Mul, Ne, Rem, Shl, Shr, Sub,
        };
        if let Some(folded) = self.fold(op, a, b) {
            return folded;
        }
        let [float, signed, unsigned, logical] = match op {
            Add => [Op::FAdd, Op::IAdd, Op::IAdd, Op::Nop],
            Sub => [Op::FSub, Op::ISub, Op::ISub, Op::Nop],
            Mul => [Op::FMul, Op::IMul, Op::IMul, Op::Nop],
            Div => [Op::FDiv, Op::SDiv, Op::UDiv, Op::Nop],
            Rem if is_float(a.kind) => return self.float_remainder(a, b),
            Rem if is_signed(a.kind) => return self.signed_remainder(a, b),
            Rem => [Op::UMod; 4],
            BitAnd => [Op::Nop, Op::BitwiseAnd, Op::BitwiseAnd, Op::LogicalAnd],
            BitOr => [Op::Nop, Op::BitwiseOr, Op::BitwiseOr, Op::LogicalOr],
            BitXor => [Op::Nop, Op::BitwiseXor, Op::BitwiseXor, Op::LogicalNotEqual],
            Shl => [Op::ShiftLeftLogical; 4],
            Shr => [Op::Nop, Op::ShiftRightArithmetic, Op::ShiftRightLogical, Op::Nop],
            Eq => [Op::FOrdEqual, Op::IEqual, Op::IEqual, Op::LogicalEqual],
            Ne => [Op::FUnordNotEqual, Op::INotEqual, Op::INotEqual, Op::LogicalNotEqual],
            Lt | Le | Gt | Ge if a.kind == BOOL => {
                let [a, b] = [a, b].map(|it| self.cast(it, U32));
                return self.arithmetic(op, a, b);
            }
            Lt => [Op::FOrdLessThan, Op::SLessThan, Op::ULessThan, Op::Nop],
            Le => [Op::FOrdLessThanEqual, Op::SLessThanEqual, Op::ULessThanEqual, Op::Nop],
            Gt => [Op::FOrdGreaterThan, Op::SGreaterThan, Op::UGreaterThan, Op::Nop],
            Ge => [Op::FOrdGreaterThanEqual, Op::SGreaterThanEqual, Op::UGreaterThanEqual, Op::Nop],
        };
        if matches!(op, Shl | Shr) {
            // Hardening masks a count that is not known.
            b = self.cast(b, U32);
            b = self.known(b).map_or(b, |count| self.uint(count as u32 % width(a.kind)));
        }
        let chosen = match a.kind {
            BOOL => logical,
            kind if is_float(kind) => float,
            kind if is_signed(kind) => signed,
            _ => unsigned,
        };
        self.emit(chosen, if is_comparison(op) { BOOL } else { a.kind }, &[a, b])
    }

    fn fold(&mut self, op: Binary, a: Number, b: Number) -> Option<Number> {
        use Binary::{
            Add, BitAnd, BitOr, BitXor, Div, Eq, Ge, Gt, Le, Lt, Mul, Ne, Rem, Shl, Shr, Sub,
        };
        if a.kind == Some(Scalar::F32) && op == Div && self.known(a) == Some(1f32.to_bits().into())
        {
            // One instruction, and no less exact than Vulkan's division.
            let root = self.code.def(b.id);
            let square = Number { id: root.word(2), ..b };
            let is_root = root.op() == Op::ExtInst && root.word(1) == Glsl::Sqrt as u32;
            return is_root.then(|| self.glsl(Glsl::InverseSqrt, &[square]));
        }
        let (x, y) = match (op, self.known_integer(a), self.known_integer(b)) {
            (_, Some(x), Some(y)) => (x, y),
            (Add | BitOr, Some(0), _) | (Mul, Some(1), _) | (Mul, _, Some(0)) => return Some(b),
            (Add | Sub | BitOr | Shl | Shr, _, Some(0)) | (Mul | Div, _, Some(1)) => {
                return Some(a);
            }
            (BitAnd, Some(known), _) if a.kind == BOOL => {
                return Some(if known == 0 { a } else { b });
            }
            (BitAnd, _, Some(known)) if a.kind == BOOL => {
                return Some(if known == 0 { b } else { a });
            }
            _ => return None,
        };
        let count = y as u32 % width(a.kind);
        let value = match op {
            Add => x + y,
            Sub => x - y,
            Mul => x.wrapping_mul(y),
            Div => x.checked_div(y).unwrap_or(x),
            Rem => x.checked_rem(y).unwrap_or(0),
            BitAnd => x & y,
            BitOr => x | y,
            BitXor => x ^ y,
            Shl => x << count,
            Shr => x >> count,
            Eq => (x == y).into(),
            Ne => (x != y).into(),
            Lt => (x < y).into(),
            Le => (x <= y).into(),
            Gt => (x > y).into(),
            Ge => (x >= y).into(),
        };
        Some(self.constant(if is_comparison(op) { BOOL } else { a.kind }, value as u64))
    }

    /// Vulkan leaves `OpSRem` of a negative number open.
    fn signed_remainder(&mut self, a: Number, b: Number) -> Number {
        let zero = self.constant(a.kind, 0);
        let [x, y] = [a, b].map(|it| {
            let (is_negative, negated) =
                (self.arithmetic(Binary::Lt, it, zero), self.unary(Unary::Neg, it));
            let size = self.select(is_negative, negated, it);
            self.cast(size, unsigned(a.kind))
        });
        let size = self.arithmetic(Binary::Rem, x, y);
        let size = self.cast(size, a.kind);
        let (is_negative, negated) =
            (self.arithmetic(Binary::Lt, a, zero), self.unary(Unary::Neg, size));
        self.select(is_negative, negated, size)
    }

    /// A device's quotient can be one off where it is nearly whole, which `OpFRem` does not mend. A large one
    /// is further off, so what is left is divided again.
    fn float_remainder(&mut self, a: Number, b: Number) -> Number {
        let [x, y] = [a, b].map(|it| self.glsl(Glsl::FAbs, &[it]));
        let [zero, infinity, nan] = [0.0, f64::INFINITY, f64::NAN].map(|it| self.float(a.kind, it));
        let mut size = x;
        for _ in 0..2 {
            let quotient = self.arithmetic(Binary::Div, size, y);
            let quotient = self.glsl(Glsl::Trunc, &[quotient]);
            let quotient = self.unary(Unary::Neg, quotient);
            size = self.glsl(Glsl::Fma, &[quotient, y, size]);
        }
        for (test, limit, mend) in [(Binary::Lt, zero, Binary::Add), (Binary::Ge, y, Binary::Sub)] {
            let (is_off, mended) =
                (self.arithmetic(test, size, limit), self.arithmetic(mend, size, y));
            size = self.select(is_off, mended, size);
        }
        // What is still out of range is lost in the dividend's rounding.
        for (test, value, limit, otherwise) in [
            (Binary::Ge, size, zero, zero),
            (Binary::Lt, size, y, zero),
            (Binary::Lt, x, infinity, nan),
            (Binary::Gt, y, zero, nan),
        ] {
            let holds = self.arithmetic(test, value, limit);
            size = self.select(holds, size, otherwise);
        }
        let (is_negative, negated) =
            (self.arithmetic(Binary::Lt, a, zero), self.unary(Unary::Neg, size));
        let (signed, is_less) =
            (self.select(is_negative, negated, size), self.arithmetic(Binary::Lt, x, y));
        self.select(is_less, a, signed)
    }

    pub(super) fn math(&mut self, function: Math, operands: &[Number]) -> Number {
        let kind = operands[0].kind;
        let by_kind = |float, signed, unsigned| match kind {
            _ if is_float(kind) => float,
            _ if is_signed(kind) => signed,
            _ => unsigned,
        };
        let op = match function {
            Math::IsNan => return self.emit(Op::IsNan, BOOL, operands),
            Math::BitCount => return self.emit(Op::BitCount, kind, operands),
            Math::BitReverse => return self.emit(Op::BitReverse, kind, operands),
            Math::MulHigh => {
                let ty = self.type_id(kind);
                let pair = self.code.declare(Op::TypeStruct, None, id_operands(&[ty; 2]));
                let product =
                    self.code.emit(Op::UMulExtended, pair, &[operands[0].id, operands[1].id]);
                return Number { id: crate::link::take_apart(self.code, product)[1], kind };
            }
            Math::Min => by_kind(Glsl::NMin, Glsl::SMin, Glsl::UMin),
            Math::Max => by_kind(Glsl::NMax, Glsl::SMax, Glsl::UMax),
            Math::Abs => Glsl::FAbs,
            Math::Floor => Glsl::Floor,
            Math::Ceil => Glsl::Ceil,
            Math::Trunc => Glsl::Trunc,
            Math::RoundEven => Glsl::RoundEven,
            Math::Sqrt => Glsl::Sqrt,
            Math::InverseSqrt => Glsl::InverseSqrt,
            Math::Exp => Glsl::Exp,
            Math::Exp2 => Glsl::Exp2,
            Math::Log => Glsl::Log,
            Math::Log2 => Glsl::Log2,
            Math::Pow => Glsl::Pow,
            Math::Sin => Glsl::Sin,
            Math::Cos => Glsl::Cos,
            Math::Tan => Glsl::Tan,
            Math::Asin => Glsl::Asin,
            Math::Acos => Glsl::Acos,
            Math::Atan => Glsl::Atan,
            Math::Atan2 => Glsl::Atan2,
            Math::Fma => Glsl::Fma,
            Math::FindUMsb => Glsl::FindUMsb,
        };
        self.glsl(op, operands)
    }
}

pub(super) fn is_comparison(op: Binary) -> bool {
    matches!(op, Binary::Eq | Binary::Ne | Binary::Lt | Binary::Le | Binary::Gt | Binary::Ge)
}
