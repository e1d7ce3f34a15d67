//! Turns specialisation constants into plain ones.
//!
//! Operations on them are evaluated, since array lengths and the workgroup size may depend on them.
//! One that only a driver can fold, such as the length of a cooperative matrix, stays, but nothing
//! is left that a pipeline could specialise.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, Op, Word};
use rustc_hash::FxHashMap;

use super::editor::sign_extend;
use super::{ConstantValue, Editor, InstructionExt, id_operands};
use crate::error::Result;

/// The longest composite whose elements are spelled out to evaluate an operation.
const MAX_ELEMENTS: u64 = 1 << 12;

/// The opcode and operands of a plain constant.
type Constant = (Op, Vec<Operand>);

pub(super) fn freeze(editor: &mut Editor, given: &[(String, ConstantValue)]) -> Result<()> {
    let given = resolve(editor, given)?;
    let globals = std::mem::take(&mut editor.module.types_global_values);
    // From here on, only what is already back in the module can be found and reused.
    editor.forget_interned();
    for mut inst in globals {
        let plain = match inst.op() {
            _ if given.contains_key(&inst.id()) => {
                Some(editor.scalar_literal(inst.ty(), given[&inst.id()]))
            }
            Op::SpecConstantTrue => Some((Op::ConstantTrue, vec![])),
            Op::SpecConstantFalse => Some((Op::ConstantFalse, vec![])),
            Op::SpecConstant => Some((Op::Constant, inst.operands.clone())),
            Op::SpecConstantComposite if inst.ids().all(|id| is_plain(editor, id)) => {
                Some((Op::ConstantComposite, inst.operands.clone()))
            }
            Op::SpecConstantOp if inst.ids().all(|id| is_plain(editor, id)) => {
                evaluate(editor, &inst)
            }
            _ => None,
        };
        if let Some((op, operands)) = plain {
            editor.undecorate(inst.id(), Decoration::SpecId);
            inst = Instruction::new(op, inst.result_type, inst.result_id, operands);
        }
        editor.push_global(inst);
    }
    for array in &editor.module.types_global_values {
        let (len, ty) = (editor.len(array.id()), editor.type_of(array.word(1)));
        if let (Op::TypeArray, Some(len), Some(width)) = (array.op(), len, editor.width(ty)) {
            let len =
                if editor.is_signed(ty) { sign_extend(len, width).into() } else { i128::from(len) };
            if len < 1 && editor.reached().contains(&array.id()) {
                return Err(editor.invalid(format!(
                    "an array has the length {len}; set the constants so that it is 1 or more"
                )));
            }
        }
    }
    Ok(())
}

fn is_plain(editor: &Editor, id: Word) -> bool {
    !matches!(editor.def(id).op(), Op::SpecConstantOp | Op::SpecConstantComposite)
}

/// The bits that the caller gives to each constant.
fn resolve(editor: &Editor, given: &[(String, ConstantValue)]) -> Result<FxHashMap<Word, u64>> {
    let globals = editor.module.types_global_values.iter().map(InstructionExt::id);
    let declared: Vec<(Word, u32)> =
        globals.filter_map(|id| Some((id, editor.decoration(id, Decoration::SpecId)?))).collect();
    let mut values = FxHashMap::default();
    for (key, value) in given {
        let named = declared.iter().find(|&&(id, _)| editor.name(id) == Some(key));
        let number = named.map(|&(_, number)| number).or_else(|| key.parse().ok());
        // Several constants can share a number, as a named one and a workgroup size do in GLSL.
        let mut targets = declared.iter().filter(|&&(_, other)| Some(other) == number).peekable();
        if targets.peek().is_none() {
            let describe = |&(id, number): &(Word, u32)| match editor.name(id) {
                Some(name) => format!("`{name}` (id {number})"),
                None => format!("id {number}"),
            };
            let known = declared.iter().map(describe).collect::<Vec<_>>().join(", ");
            let known = if known.is_empty() { "none" } else { &known };
            return Err(editor.invalid(format!("it has no constant `{key}`; it has {known}")));
        }
        for &(id, _) in targets {
            let ty = editor.type_of(id);
            let Some(bits) = convert(editor, ty, *value) else {
                let ty = super::layout::scalar(editor, ty).filter(|_| editor.width(ty).is_some());
                let ty = ty.map_or("bool".to_owned(), |scalar| scalar.to_string());
                let value = match value {
                    ConstantValue::Bool(value) => value.to_string(),
                    ConstantValue::Int(value) => value.to_string(),
                    ConstantValue::Float(value) => format!("{value:?}"),
                };
                return Err(editor.invalid(format!(
                    "the constant `{key}` has the type {ty}, which cannot hold {value}"
                )));
            };
            if values.insert(id, bits).is_some_and(|earlier| earlier != bits) {
                return Err(editor.invalid(format!("the constant `{key}` is given two values")));
            }
        }
    }
    Ok(values)
}

/// The bits of `value` as a `ty`, if it fits. Floats are rounded.
fn convert(editor: &Editor, ty: Word, value: ConstantValue) -> Option<u64> {
    use ConstantValue::{Bool, Float, Int};
    match (editor.def(ty).op(), value) {
        (Op::TypeBool, Bool(value)) => Some(value.into()),
        (Op::TypeBool, Int(value @ 0..=1)) => Some(value as u64),
        (Op::TypeInt, Int(value)) => {
            let count = 1i128 << editor.width(ty)?;
            let least = if editor.is_signed(ty) { -count / 2 } else { 0 };
            (least..least + count).contains(&value).then_some(value as u64)
        }
        (Op::TypeInt, Float(value)) if value.fract() == 0.0 => {
            convert(editor, ty, Int(value as i128))
        }
        (Op::TypeFloat, Int(value)) => convert(editor, ty, Float(value as f64)),
        (Op::TypeFloat, Float(value)) => match editor.width(ty)? {
            64 => Some(value.to_bits()),
            32 => ((value as f32).is_finite() == value.is_finite())
                .then(|| (value as f32).to_bits().into()),
            _ => half_bits(value),
        },
        _ => None,
    }
}

/// The nearest 16-bit float, unless a finite value is too large for one.
fn half_bits(value: f64) -> Option<u64> {
    const INFINITY: u64 = 0x7c00;
    let sign = value.to_bits() >> 63 << 15;
    if !value.is_finite() {
        return Some(sign | INFINITY | u64::from(value.is_nan()) << 9);
    }
    let exponent = ((value.to_bits() >> 52 & 0x7ff) as i32 - 1023).max(-14);
    // The leading 1 of a normal number, and any carry from rounding, land in the exponent.
    let steps = (value.abs() / 2f64.powi(exponent - 10)).round_ties_even() as u64;
    let bits = (((exponent + 14) as u64) << 10) + steps;
    (bits < INFINITY).then_some(sign | bits)
}

/// The value of a float's bits, except for a half that is not finite.
fn float(bits: u64, width: u32) -> Option<f64> {
    let (exponent, fraction) = ((bits >> 10 & 0x1f) as i32, (bits & 0x3ff) as f64);
    let sign = if bits >> 15 == 1 { -1.0 } else { 1.0 };
    match (width, exponent) {
        (64, _) => Some(f64::from_bits(bits)),
        (32, _) => Some(f32::from_bits(bits as u32).into()),
        (_, 0) => Some(sign * fraction * 2f64.powi(-24)),
        (_, 1..31) => Some(sign * (1024.0 + fraction) * 2f64.powi(exponent - 25)),
        _ => None,
    }
}

fn evaluate(editor: &mut Editor, inst: &Instruction) -> Option<Constant> {
    let Some(&Operand::LiteralSpecConstantOpInteger(op)) = inst.operands.first() else {
        return None;
    };
    let ids: Vec<Word> = inst.ids().collect();
    let literals: Vec<usize> =
        (1 + ids.len()..inst.operands.len()).map(|i| inst.word(i) as usize).collect();
    let result = match (op, &ids[..]) {
        (Op::CompositeExtract, &[composite]) => literals
            .iter()
            .try_fold(composite, |id, &index| elements(editor, id)?.get(index).copied())?,
        (Op::CompositeInsert, &[part, composite]) => insert(editor, composite, &literals, part)?,
        (Op::VectorShuffle, &[a, b]) => {
            let both = [elements(editor, a)?, elements(editor, b)?].concat();
            // An index past the end asks for any value.
            let picked = literals.iter().map(|&index| both.get(index).or(both.first()).copied());
            return Some((
                Op::ConstantComposite,
                id_operands(&picked.collect::<Option<Vec<_>>>()?),
            ));
        }
        (Op::Select, &[condition, a, b]) if editor.value(condition).is_some() => {
            if editor.value(condition) == Some(0) { b } else { a }
        }
        _ if editor.def(inst.ty()).op() == Op::TypeVector => {
            let ty = editor.scalar_type(inst.ty());
            let vectors = ids.iter().map(|&id| elements(editor, id)).collect::<Option<Vec<_>>>()?;
            let mut components = Vec::new();
            for lane in 0..editor.len(inst.ty())? as usize {
                let ids =
                    vectors.iter().map(|v| v.get(lane).copied()).collect::<Option<Vec<_>>>()?;
                components.push(editor.constant(ty, scalar(editor, op, ty, &ids)?));
            }
            return Some((Op::ConstantComposite, id_operands(&components)));
        }
        _ => return Some(editor.scalar_literal(inst.ty(), scalar(editor, op, inst.ty(), &ids)?)),
    };
    let result = editor.def(result);
    result.op().is_constant().then(|| (result.op(), result.operands.clone()))
}

/// The constants that make up a composite constant.
fn elements(editor: &mut Editor, composite: Word) -> Option<Vec<Word>> {
    let def = editor.def(composite);
    match def.op() {
        Op::ConstantComposite => Some(def.ids().collect()),
        Op::ConstantNull | Op::Undef => {
            let len = editor.len(def.ty()).filter(|&len| len <= MAX_ELEMENTS)?;
            let types: Vec<Word> = editor.parts(def.ty()).collect();
            Some(types.iter().cycle().take(len as usize).map(|&ty| editor.null(ty)).collect())
        }
        _ => None,
    }
}

fn insert(editor: &mut Editor, composite: Word, indices: &[usize], part: Word) -> Option<Word> {
    let (mut levels, mut inner) = (Vec::new(), composite);
    for &index in indices {
        let (ty, elements) = (editor.type_of(inner), elements(editor, inner)?);
        inner = *elements.get(index)?;
        levels.push((ty, elements, index));
    }
    Some(levels.into_iter().rev().fold(part, |part, (ty, mut elements, index)| {
        elements[index] = part;
        editor.intern(Op::ConstantComposite, Some(ty), id_operands(&elements))
    }))
}

/// An operation on scalars. Where SPIR-V leaves the result open, it is what hardened code returns.
fn scalar(editor: &Editor, op: Op, ty: Word, ids: &[Word]) -> Option<u64> {
    let operand = |index: usize| {
        let id = *ids.get(index).or(ids.first())?;
        let (bits, width) = (editor.value(id)?, editor.width(editor.type_of(id)).unwrap_or(64));
        Some((bits, sign_extend(bits, width), width))
    };
    let ((a, signed_a, width), (b, signed_b, _)) = (operand(0)?, operand(1)?);
    let (divisor, signed_divisor) = if b == 0 { (1, 1) } else { (b, signed_b) };
    let shift = b % u64::from(width);
    Some(match op {
        Op::FConvert => convert(editor, ty, ConstantValue::Float(float(a, width)?))?,
        Op::UConvert => a,
        Op::SConvert => signed_a as u64,
        Op::SNegate => a.wrapping_neg(),
        Op::Not => !a,
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv => a / divisor,
        Op::UMod => a % divisor,
        Op::SDiv => signed_a.wrapping_div(signed_divisor) as u64,
        Op::SRem => signed_a.wrapping_rem(signed_divisor) as u64,
        Op::SMod => match signed_a.wrapping_rem(signed_divisor) {
            rest if rest != 0 && (rest < 0) != (signed_divisor < 0) => {
                (rest + signed_divisor) as u64
            }
            rest => rest as u64,
        },
        Op::ShiftLeftLogical => a << shift,
        Op::ShiftRightLogical => a >> shift,
        Op::ShiftRightArithmetic => (signed_a >> shift) as u64,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseXor => a ^ b,
        Op::LogicalNot => (a == 0).into(),
        Op::IEqual | Op::LogicalEqual => (a == b).into(),
        Op::INotEqual | Op::LogicalNotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::ULessThanEqual => (a <= b).into(),
        Op::UGreaterThan => (a > b).into(),
        Op::UGreaterThanEqual => (a >= b).into(),
        Op::SLessThan => (signed_a < signed_b).into(),
        Op::SLessThanEqual => (signed_a <= signed_b).into(),
        Op::SGreaterThan => (signed_a > signed_b).into(),
        Op::SGreaterThanEqual => (signed_a >= signed_b).into(),
        Op::Select if a == 0 => operand(2)?.0,
        Op::Select => b,
        _ => return None,
    })
}
