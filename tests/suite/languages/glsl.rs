//! Expressions in GLSL.

use super::print::{Printer, function_name, holder_name, swizzle, symbol};
use super::syntax::{Binary, Expr, Function, Op, Scalar, Type};

pub(super) const HEAD: &str = "layout(binding = 0) readonly buffer Inputs { uint inputs[]; };
layout(binding = 1) buffer Outputs { uint outputs[]; };";

pub(super) const MAIN: &str = "void main()";

pub(super) fn ty(Type { scalar, columns, rows }: Type) -> String {
    let (name, prefix) = match scalar {
        Scalar::Bool => ("bool", "b"),
        Scalar::I32 => ("int", "i"),
        Scalar::U32 => ("uint", "u"),
        Scalar::F32 => ("float", ""),
    };
    match (columns, rows) {
        (1, 1) => name.to_owned(),
        (1, _) => format!("{prefix}vec{rows}"),
        _ => format!("mat{columns}x{rows}"),
    }
}

pub(super) fn holder(held: Type) -> String {
    format!("struct {} {{ uint first; {} held; }};\n", holder_name(held), ty(held))
}

pub(super) fn expr(printer: &mut Printer, expr: &Expr) -> String {
    let args: Vec<_> = expr.args.iter().map(|arg| printer.expr(arg)).collect();
    let (ty, list) = (ty(expr.ty), args.join(", "));
    let is_bool = expr.ty.scalar == Scalar::Bool;
    match expr.op {
        Op::Zero | Op::ZeroElement | Op::ZeroMember => format!("{ty}(0)"),
        Op::Named => {
            let name = printer.name();
            printer.locals += &format!("const {ty} {name} = {list};\n");
            name
        }
        Op::Member => format!("{}(1u, {list}).held", printer.holder(expr.ty)),
        Op::Element => format!("{ty}[]({})[{}]", args[1..].join(", "), args[0]),
        Op::Construct | Op::Splat | Op::Convert | Op::Bitcast => format!("{ty}({list})"),
        Op::Swizzle(pattern) => format!("{list}.{}", swizzle(pattern, expr.ty)),
        Op::Index => format!("{}[{}]", args[0], args[1]),
        Op::Negate => format!("(-{list})"),
        Op::Not if is_bool && expr.ty.rows > 1 => format!("not({list})"),
        Op::Not if is_bool => format!("(!{list})"),
        Op::Not => format!("(~{list})"),
        Op::Binary(op @ (Binary::And | Binary::Or)) if is_bool => {
            let bits = self::ty(Scalar::U32.times(expr.ty.rows));
            format!("{ty}({bits}({}) {} {bits}({}))", args[0], symbol(op), args[1])
        }
        Op::Binary(op) if is_bool && expr.ty.rows > 1 => format!("{}({list})", comparison(op)),
        Op::Binary(op) => format!("({} {} {})", args[0], symbol(op), args[1]),
        Op::Product => format!("({} * {})", args[0], args[1]),
        Op::Call(function) => call(function, expr, &args),
        Op::Rounded(function) => format!("round(4.0 * {}({list}))", function_name(function)),
        Op::Literal(_) | Op::Variable(_) => unreachable!(),
    }
}

fn comparison(op: Binary) -> String {
    match op {
        Binary::Less => "lessThan".to_owned(),
        Binary::LessEqual => "lessThanEqual".to_owned(),
        Binary::Greater => "greaterThan".to_owned(),
        Binary::GreaterEqual => "greaterThanEqual".to_owned(),
        _ => function_name(op),
    }
}

fn call(function: Function, expr: &Expr, args: &[String]) -> String {
    let (bits, ty, list) = (ty(Scalar::U32.times(expr.ty.rows)), ty(expr.ty), args.join(", "));
    match (function, args) {
        (Function::Abs, _) if expr.ty.scalar == Scalar::U32 => list,
        (Function::Select, [a, b, c]) if expr.args[2].ty.rows == 1 => format!("({c} ? {b} : {a})"),
        (Function::Select, _) => format!("mix({list})"),
        (Function::Round, _) => format!("roundEven({list})"),
        (Function::Saturate, _) => format!("clamp({list}, 0.0, 1.0)"),
        (Function::FaceForward, _) => format!("faceforward({list})"),
        (Function::CountOneBits, _) => format!("{ty}(bitCount({list}))"),
        (Function::CountLeadingZeros, _) => format!("{ty}(31 - findMSB({bits}({list})))"),
        (Function::CountTrailingZeros, _) => format!("{ty}(min({bits}(findLSB({list})), 32u))"),
        (Function::FirstLeadingBit, _) => format!("{ty}(findMSB({list}))"),
        (Function::FirstTrailingBit, _) => format!("{ty}(findLSB({list}))"),
        (Function::ReverseBits, _) => format!("bitfieldReverse({list})"),
        (Function::ExtractBits, [a, at, count]) => {
            format!("bitfieldExtract({a}, int({at}), int({count}))")
        }
        (Function::InsertBits, [a, b, at, count]) => {
            format!("bitfieldInsert({a}, {b}, int({at}), int({count}))")
        }
        _ => format!("{}({list})", function_name(function)),
    }
}
