//! Keeps a driver from merging the operations on either side of a float.

use rspirv::dr::Operand;
use rspirv::spirv::{Op, Word};

use super::{Code, InstructionExt};

/// `number` with its bits as they are, but of an origin that the driver cannot see, given a `zero`
/// that it cannot see either. So the number is rounded to its type, and no operation after it is
/// merged with one before it, just as if it had been through memory.
pub(crate) fn conceal(code: &mut Code<'_>, number: Word, zero: Word) -> Word {
    let ty = code.type_of(number);
    if code.def(ty).op() != Op::TypeFloat {
        return number;
    }
    let uint = code.uint_type(32);
    let (value, bits, zero) = match code.width(ty) {
        Some(16) => {
            let pair = code.vector_type(ty, 2);
            (code.emit(Op::CompositeConstruct, pair, &[number; 2]), uint, zero)
        }
        Some(64) => {
            let pair = code.vector_type(uint, 2);
            (number, pair, code.emit(Op::CompositeConstruct, pair, &[zero; 2]))
        }
        _ => (number, uint, zero),
    };
    let float = code.type_of(value);
    let value = code.emit(Op::Bitcast, bits, &[value]);
    // Two exclusive ors would cancel, where a function only passes a number on.
    let value = code.emit(Op::BitwiseOr, bits, &[value, zero]);
    let value = code.emit(Op::Bitcast, float, &[value]);
    if float == ty {
        return value;
    }
    code.emit_with(Op::CompositeExtract, ty, [Operand::IdRef(value), Operand::LiteralBit32(0)])
}
