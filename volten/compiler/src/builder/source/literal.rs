//! The bytes of a constant as source text.

use volten_types::Scalar;

use super::Dialect;
use crate::link::numbers;
use crate::types::Type;

/// A number that both languages can spell exactly.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Literal {
    Signed(i64),
    Unsigned(u64),
    Float(f64),
}

/// The bits of each number in a value, in the order of its declaration.
pub(super) fn bits(ty: &Type, bytes: &[u8]) -> Vec<(Scalar, u64)> {
    let read = |(offset, scalar): (u32, Scalar)| {
        let bytes = &bytes[offset as usize..][..scalar.size() as usize];
        (scalar, bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    };
    numbers(ty).into_iter().map(read).collect()
}

/// A constant expression for a value, unless some number or array in it has no literal.
pub(super) fn expression(dialect: &dyn Dialect, ty: &Type, bytes: &[u8]) -> Option<String> {
    let spell = |(scalar, bits)| dialect.literal(scalar, literal(scalar, bits)?);
    let literals: Option<Vec<_>> = bits(ty, bytes).into_iter().map(spell).collect();
    construct(dialect, ty, &mut literals?.into_iter())
}

fn construct(
    dialect: &dyn Dialect,
    ty: &Type,
    literals: &mut impl Iterator<Item = String>,
) -> Option<String> {
    let parts: Option<Vec<_>> = match ty {
        Type::Scalar(_) => return literals.next(),
        Type::Vector { len, .. } => (0..*len).map(|_| literals.next()).collect(),
        Type::Matrix { columns, rows, .. } => {
            (0..columns * rows).map(|_| literals.next()).collect()
        }
        Type::Array { element, len, .. } => (0..len
            .filter(|&len| len <= dialect.longest_array())?)
            .map(|_| construct(dialect, element, literals))
            .collect(),
        Type::Struct { fields, .. } => {
            fields.iter().map(|field| construct(dialect, &field.ty, literals)).collect()
        }
    };
    Some(format!("{}({})", dialect.type_name(ty), parts?.join(", ")))
}

/// `None` for what a compiler would refuse or change: an infinity, a NaN, a subnormal float or -0.
fn literal(scalar: Scalar, bits: u64) -> Option<Literal> {
    let width = scalar.size() * 8;
    let fraction_bits = match scalar {
        Scalar::U8 | Scalar::U16 | Scalar::U32 | Scalar::U64 => {
            return Some(Literal::Unsigned(bits));
        }
        Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 => {
            return Some(Literal::Signed((bits << (64 - width)).cast_signed() >> (64 - width)));
        }
        Scalar::F16 => 10,
        Scalar::F32 => 23,
        Scalar::F64 => 52,
        _ => return None,
    };
    let top = (1 << (width - 1 - fraction_bits)) - 1;
    let exponent = bits >> fraction_bits & top;
    let widened = match exponent {
        _ if bits == 0 => 0,
        _ if exponent == 0 || exponent == top => return None,
        _ => {
            let (sign, fraction) = (bits >> (width - 1), bits & ((1 << fraction_bits) - 1));
            sign << 63 | (exponent + 1023 - top / 2) << 52 | fraction << (52 - fraction_bits)
        }
    };
    Some(Literal::Float(f64::from_bits(widened)))
}
