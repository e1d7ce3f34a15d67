//! Expressions in WGSL.

use super::print::{Printer, Stage, function_name, holder_name, swizzle, symbol};
use super::syntax::{Expr, Function, Op, Scalar, Type};

pub(super) const HEAD: &str = "@group(0) @binding(0) var<storage> inputs: array<u32>;
@group(0) @binding(1) var<storage, read_write> outputs: array<u32>;";

pub(super) const MAIN: &str = "@compute @workgroup_size(1) fn main()";

pub(super) fn ty(ty: Type) -> String {
    let scalar = format!("{:?}", ty.scalar).to_lowercase();
    if ty.len() == 1 { scalar } else { format!("{}<{scalar}>", generic(ty)) }
}

fn generic(Type { columns, rows, .. }: Type) -> String {
    if columns == 1 { format!("vec{rows}") } else { format!("mat{columns}x{rows}") }
}

pub(super) fn holder(held: Type) -> String {
    format!("struct {} {{ first: u32, held: {} }}\n", holder_name(held), ty(held))
}

pub(super) fn expr(printer: &mut Printer, expr: &Expr) -> String {
    if matches!(expr.op, Op::Construct | Op::Splat) {
        return construct(printer, expr, false);
    }
    let args: Vec<_> = expr.args.iter().map(|arg| printer.expr(arg)).collect();
    let (ty, list) = (spelling(printer, expr.ty), args.join(", "));
    match expr.op {
        Op::Zero => format!("{ty}()"),
        Op::ZeroElement => format!("array<{ty}, 2>()[1]"),
        Op::ZeroMember => format!("{}().held", printer.holder(expr.ty)),
        Op::Named => name(printer, &expr.args[0], &list),
        Op::Member => format!("{}(1, {list}).held", printer.holder(expr.ty)),
        Op::Element if printer.rng.bool() => {
            format!("array({})[{}]", args[1..].join(", "), args[0])
        }
        Op::Element => format!("array<{ty}, 2>({})[{}]", args[1..].join(", "), args[0]),
        Op::Convert => format!("{ty}({list})"),
        Op::Bitcast => format!("bitcast<{ty}>({list})"),
        Op::Swizzle(pattern) => format!("{list}.{}", swizzle(pattern, expr.ty)),
        Op::Index => format!("{}[{}]", args[0], args[1]),
        Op::Negate => format!("(-{list})"),
        Op::Not if expr.ty.scalar == Scalar::Bool => format!("(!{list})"),
        Op::Not => format!("(~{list})"),
        Op::Binary(op) => format!("({} {} {})", args[0], symbol(op), args[1]),
        Op::Product => format!("({} * {})", args[0], args[1]),
        Op::Call(function) => format!("{}({list})", function_name(function)),
        Op::Rounded(function) => format!("round(4 * {}({list}))", function_name(function)),
        Op::Literal(_) | Op::Variable(_) | Op::Construct | Op::Splat => unreachable!(),
    }
}

/// One of the names of a type.
fn spelling(printer: &mut Printer, of: Type) -> String {
    match printer.rng.u8(..8) {
        0 => {
            let name = printer.name();
            printer.globals += &format!("alias {name} = {};\n", ty(of));
            name
        }
        1..=4 if of.len() > 1 && of.scalar != Scalar::Bool => {
            generic(of) + &ty(of.scalar.times(1))[..1]
        }
        _ => ty(of),
    }
}

/// A constructor. If its type `is_given` from outside, its literals may be abstract.
fn construct(printer: &mut Printer, expr: &Expr, is_given: bool) -> String {
    // volten refuses to infer a vector from part of a zero array or struct.
    let may_infer =
        expr.ty.len() > 1 && expr.all(&|op| !matches!(op, Op::ZeroElement | Op::ZeroMember));
    let is_inferred = may_infer && printer.rng.u8(..3) == 0;
    let is_given = is_given || !is_inferred;
    let may_be_abstract =
        is_given && printer.stage != Stage::RunTime && expr.ty.scalar != Scalar::Bool;
    let arg = |arg: &Expr| match arg.op {
        Op::Literal(value) if may_be_abstract && printer.rng.bool() => value.to_string(),
        Op::Zero if may_be_abstract && arg.ty.len() > 1 && printer.rng.bool() => {
            generic(arg.ty) + "()"
        }
        Op::Construct | Op::Splat => construct(printer, arg, is_given),
        _ => printer.expr(arg),
    };
    let list = expr.args.iter().map(arg).collect::<Vec<_>>().join(", ");
    format!("{}({list})", if is_inferred { generic(expr.ty) } else { spelling(printer, expr.ty) })
}

/// Declares `value` as a `let`, or as a `const` of the function or the module.
fn name(printer: &mut Printer, expr: &Expr, value: &str) -> String {
    // naga evaluates these at run time only. A name inside may be that of a `let`.
    let folds = |op| {
        use Function::{Determinant, Mix, Transpose};
        !matches!(op, Op::Named | Op::Bitcast | Op::Call(Mix | Transpose | Determinant))
    };
    let is_constant =
        expr.all(&folds) && printer.stage != Stage::Override && !value.contains("inputs");
    let name = printer.name();
    match printer.rng.u8(..4) {
        0 | 1 if is_constant => printer.globals += &format!("const {name} = {value};\n"),
        2 if is_constant => printer.locals += &format!("const {name} = {value};\n"),
        _ => printer.locals += &format!("let {name} = {value};\n"),
    }
    if printer.rng.u8(..3) > 0 {
        return name;
    }
    let again = printer.name();
    printer.locals += &format!("let {again} = {name};\n");
    again
}
