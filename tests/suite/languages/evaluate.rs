//! Runs programs on the CPU. `None` means that one has no single right result.
//!
//! Every float is a multiple of 1/8 up to 128. Sums of products of those are exact in an `f32`, in
//! any order and fused or not, so every device must agree to the bit, but for the sign of zero.

use std::ops::ControlFlow;

use super::syntax::{
    Binary, Case, Expr, Function, Inexact, Liberties, Op, Scalar, Statement, Type, Value,
};

#[derive(Clone, Debug)]
pub(super) struct Machine {
    pub liberties: Liberties,
    pub variables: Vec<(Type, Value)>,
}

/// How a statement leaves its block.
enum Jump {
    Break,
    Continue,
    Return,
}

/// The components of all the results of `case`.
pub(super) fn evaluate(case: &Case) -> Option<Vec<(Scalar, f64)>> {
    let mut machine = Machine { liberties: case.liberties, variables: Vec::new() };
    for result in &case.results {
        machine.variables.push((result.ty, machine.value(result)?));
    }
    let _ = machine.block(&case.body)?;
    let results = machine.variables.into_iter();
    Some(results.flat_map(|(ty, value)| value.into_iter().map(move |x| (ty.scalar, x))).collect())
}

impl Machine {
    fn block(&mut self, block: &[Statement]) -> Option<ControlFlow<Jump>> {
        let (outer, mut flow) = (self.variables.len(), ControlFlow::Continue(()));
        for statement in block {
            flow = self.statement(statement)?;
            if flow.is_break() {
                break;
            }
        }
        self.variables.truncate(outer);
        Some(flow)
    }

    fn statement(&mut self, statement: &Statement) -> Option<ControlFlow<Jump>> {
        match statement {
            Statement::Declare(ty, None) => self.variables.push((*ty, vec![0.0; ty.len()])),
            Statement::Declare(ty, Some(value)) => self.variables.push((*ty, self.value(value)?)),
            Statement::Assign { variable, indices, op, value } => {
                let (start, new) = self.assigned(*variable, indices, *op, value)?;
                self.variables[*variable].1[start..][..new.len()].copy_from_slice(&new);
            }
            Statement::If(condition, then, otherwise) => {
                return self.block(if self.value(condition)?[0] != 0.0 { then } else { otherwise });
            }
            Statement::Switch(selector, arms) => {
                let arm = (self.value(selector)?[0] as usize).div_ceil(2).min(2);
                match self.block(&arms[arm])? {
                    ControlFlow::Break(Jump::Break) => {}
                    flow => return Some(flow),
                }
            }
            Statement::Loop { count, body, .. } => {
                for counter in 0..*count {
                    self.variables.push((Scalar::U32.times(1), vec![counter.into()]));
                    let flow = self.block(body)?;
                    self.variables.pop();
                    match flow {
                        ControlFlow::Break(Jump::Break) => break,
                        ControlFlow::Break(Jump::Return) => return Some(flow),
                        _ => {}
                    }
                }
            }
            Statement::Break => return Some(ControlFlow::Break(Jump::Break)),
            Statement::Continue => return Some(ControlFlow::Break(Jump::Continue)),
            Statement::Return => return Some(ControlFlow::Break(Jump::Return)),
        }
        Some(ControlFlow::Continue(()))
    }

    /// The first component that an assignment changes, and the new values from there on.
    pub(super) fn assigned(
        &self,
        variable: usize,
        indices: &[Expr],
        op: Option<Binary>,
        value: &Expr,
    ) -> Option<(usize, Value)> {
        let (mut ty, ref old) = self.variables[variable];
        let mut start = 0;
        for index in indices {
            let (part, count) = ty.parts();
            start += self.index(self.value(index)?[0], count)? * part.len();
            ty = part;
        }
        let new = self.value(value)?;
        let Some(op) = op else { return Some((start, new)) };
        let combine = |(&a, b)| exact(ty.scalar, self.binary(op, ty.scalar, a, b)?);
        Some((start, old[start..].iter().zip(new).map(combine).collect::<Option<_>>()?))
    }

    pub(super) fn value(&self, expr: &Expr) -> Option<Value> {
        let args: Vec<_> = expr.args.iter().map(|arg| self.value(arg)).collect::<Option<_>>()?;
        let (ty, from) = (expr.ty, expr.args.first().map_or(expr.ty, |arg| arg.ty));
        // A scalar argument stands for all components.
        let each = |f: &dyn Fn(&[f64]) -> Option<f64>| -> Option<Value> {
            let column = |at: usize| args.iter().map(|arg| arg[at % arg.len()]).collect::<Value>();
            (0..ty.len()).map(|at| f(&column(at))).collect()
        };
        let value = match expr.op {
            Op::Literal(value) => vec![value],
            Op::Variable(index) => self.variables[index].1.clone(),
            Op::Zero | Op::ZeroElement | Op::ZeroMember => vec![0.0; ty.len()],
            Op::Named | Op::Member | Op::Construct => args.concat(),
            Op::Element => args[1 + self.index(args[0][0], args.len() - 1)?].clone(),
            Op::Splat => vec![args[0][0]; ty.len()],
            Op::Convert | Op::Bitcast => each(&|x| self.convert(from.scalar, ty.scalar, x[0]))?,
            Op::Swizzle(pattern) => pattern[..ty.len()].iter().map(|&at| args[0][at]).collect(),
            Op::Index => {
                args[0].chunks(ty.len()).nth(self.index(args[1][0], from.parts().1)?)?.to_vec()
            }
            Op::Negate => each(&|x| self.binary(Binary::Subtract, ty.scalar, 0.0, x[0]))?,
            Op::Not if ty.scalar == Scalar::Bool => each(&|x| Some(1.0 - x[0]))?,
            Op::Not => each(&|x| Some(wrap(ty.scalar, !(x[0] as i64))))?,
            Op::Binary(op) => each(&|x| self.binary(op, from.scalar, x[0], x[1]))?,
            Op::Product => {
                let inner = if from.is_matrix() { from.columns } else { from.rows };
                let rows = transpose(&args[0], args[0].len() / inner);
                let columns = args[1].chunks(inner);
                columns.flat_map(|column| rows.chunks(inner).map(|row| dot(row, column))).collect()
            }
            Op::Call(function) => match self.whole(function, from, &args) {
                Some(value) => value?,
                None => each(&|x| self.component(function, ty.scalar, x))?,
            },
            Op::Rounded(function) => rounded(function, &args)?,
        };
        value.into_iter().map(|x| exact(ty.scalar, x)).collect()
    }

    fn index(&self, index: f64, count: usize) -> Option<usize> {
        if (0.0..count as f64).contains(&index) {
            return Some(index as usize);
        }
        self.liberties.run_time_only.then_some(count - 1)
    }

    fn convert(&self, from: Scalar, to: Scalar, x: f64) -> Option<f64> {
        match (from, to) {
            (_, Scalar::Bool) => Some(truth(x != 0.0)),
            (_, Scalar::F32) => Some(x),
            (Scalar::F32, Scalar::U32) if x < 0.0 => self.liberties.wgsl_only.then_some(0.0),
            _ => Some(wrap(to, x as i64)),
        }
    }

    fn binary(&self, op: Binary, scalar: Scalar, a: f64, b: f64) -> Option<f64> {
        let Liberties { run_time_only, wgsl_only } = self.liberties;
        let (i, j) = (a as i64, b as i64);
        let int = |value| Some(wrap(scalar, value));
        let is_float = scalar == Scalar::F32;
        match op {
            Binary::Equal => Some(truth(a == b)),
            Binary::NotEqual => Some(truth(a != b)),
            Binary::Less => Some(truth(a < b)),
            Binary::LessEqual => Some(truth(a <= b)),
            Binary::Greater => Some(truth(a > b)),
            Binary::GreaterEqual => Some(truth(a >= b)),
            Binary::Add if is_float => Some(a + b),
            Binary::Subtract if is_float => Some(a - b),
            Binary::Multiply if is_float => Some(a * b),
            // A device may multiply by the reciprocal.
            Binary::Divide | Binary::Remainder if is_float && !is_power_of_two(b) => None,
            Binary::Divide if is_float => Some(a / b),
            Binary::Remainder if is_float => wgsl_only.then_some(a % b),
            Binary::Add => int(i + j),
            Binary::Subtract => int(i - j),
            Binary::Multiply => int(i.wrapping_mul(j)),
            Binary::Remainder if (i < 0 || j < 0) && !wgsl_only => None,
            Binary::Divide | Binary::Remainder if j == 0 || (i, j) == (i32::MIN.into(), -1) => {
                run_time_only.then_some(if op == Binary::Divide { a } else { 0.0 })
            }
            Binary::Divide => int(i / j),
            Binary::Remainder => int(i % j),
            Binary::And | Binary::AndThen => int(i & j),
            Binary::Or | Binary::OrElse => int(i | j),
            Binary::Xor => int(i ^ j),
            Binary::ShiftLeft | Binary::ShiftRight if j >= 32 && !run_time_only => None,
            Binary::ShiftLeft => {
                let whole = i << (j % 32);
                int(whole).filter(|&kept| run_time_only || kept as i64 == whole)
            }
            Binary::ShiftRight => int(i >> (j % 32)),
        }
    }

    /// The result of a function that does not work component by component.
    fn whole(&self, function: Function, from: Type, args: &[Value]) -> Option<Option<Value>> {
        let (a, b) = (&args[0], args.get(1).unwrap_or(&args[0]));
        Some(match function {
            Function::All => Some(vec![truth(a.iter().all(|&x| x != 0.0))]),
            Function::Any => Some(vec![truth(a.iter().any(|&x| x != 0.0))]),
            Function::Dot if from.scalar == Scalar::F32 => Some(vec![dot(a, b)]),
            Function::Dot => {
                let products = a.iter().zip(b).map(|(&x, &y)| (x as i64).wrapping_mul(y as i64));
                let sum = wrap(from.scalar, products.fold(0, i64::wrapping_add));
                self.liberties.wgsl_only.then(|| vec![sum])
            }
            Function::Cross => {
                Some([(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i]).to_vec())
            }
            Function::Reflect => exact(Scalar::F32, dot(a, b))
                .map(|along| a.iter().zip(b).map(|(x, n)| x - 2.0 * along * n).collect()),
            Function::FaceForward => {
                let sign = if dot(b, &args[2]) < 0.0 { 1.0 } else { -1.0 };
                Some(a.iter().map(|x| sign * x).collect())
            }
            Function::Transpose => Some(transpose(a, from.rows)),
            // Its products have up to four factors, which must be shorter.
            Function::Determinant => (a.iter().all(|x| (2.0 * x).fract() == 0.0 && x.abs() <= 8.0))
                .then(|| vec![determinant(a, from.rows)]),
            _ => return None,
        })
    }

    fn component(&self, function: Function, scalar: Scalar, x: &[f64]) -> Option<f64> {
        let bits = x[0] as i64 as u32;
        let int = |value: u32| wrap(scalar, value.into());
        Some(match function {
            Function::Abs if scalar == Scalar::F32 => x[0].abs(),
            Function::Abs => wrap(scalar, (x[0] as i64).abs()),
            Function::Sign => truth(x[0] > 0.0) - truth(x[0] < 0.0),
            Function::Min => x[0].min(x[1]),
            Function::Max => x[0].max(x[1]),
            Function::Clamp => (x[1] <= x[2]).then(|| x[0].clamp(x[1], x[2]))?,
            Function::Select => x[x[2] as usize],
            Function::Floor => x[0].floor(),
            Function::Ceil => x[0].ceil(),
            Function::Trunc => x[0].trunc(),
            Function::Round => x[0].round_ties_even(),
            Function::Fract => x[0] - x[0].floor(),
            Function::Saturate => x[0].clamp(0.0, 1.0),
            Function::Step => truth(x[0] <= x[1]),
            Function::Fma => x[0] * x[1] + x[2],
            Function::Mix => x[0] * (1.0 - x[2]) + x[1] * x[2],
            Function::CountOneBits => int(bits.count_ones()),
            Function::CountLeadingZeros => int(bits.leading_zeros()),
            Function::CountTrailingZeros => int(bits.trailing_zeros()),
            Function::FirstLeadingBit => {
                int(if x[0] < 0.0 { !bits } else { bits }.checked_ilog2().unwrap_or(u32::MAX))
            }
            Function::FirstTrailingBit => {
                int(if bits == 0 { u32::MAX } else { bits.trailing_zeros() })
            }
            Function::ReverseBits => int(bits.reverse_bits()),
            Function::ExtractBits => match self.field(x[1], x[2])? {
                (_, 0) => 0.0,
                (offset, count) => {
                    (wrap(scalar, (bits << (32 - offset - count)).into()) as i64 >> (32 - count))
                        as f64
                }
            },
            Function::InsertBits => {
                let (offset, count) = self.field(x[2], x[3])?;
                let mask = ((1i64 << count) - 1) << offset;
                wrap(scalar, x[0] as i64 & !mask | (x[1] as i64) << offset & mask)
            }
            _ => unreachable!("{function:?} takes whole values"),
        })
    }

    /// The offset and count of a bit field. WGSL cuts it to the word at run time.
    fn field(&self, offset: f64, count: f64) -> Option<(u32, u32)> {
        let may_cut = self.liberties.run_time_only && self.liberties.wgsl_only;
        let start = offset.min(32.0);
        (offset + count <= 32.0 || may_cut).then(|| (start as u32, count.min(32.0 - start) as u32))
    }
}

/// Vulkan's loosest bound among these is 2⁻¹¹, for a sine between −π and π.
fn rounded(function: Inexact, args: &[Value]) -> Option<Value> {
    let a = &args[0];
    let length = |v: &[f64]| dot(v, v).sqrt();
    let map = |f: fn(f64) -> f64, low: f64, high: f64| -> Option<Value> {
        a.iter().map(|&x| (low..=high).contains(&x).then(|| f(x))).collect()
    };
    let value = match function {
        Inexact::Sqrt => map(f64::sqrt, 0.125, 128.0)?,
        Inexact::Exp2 => map(f64::exp2, -8.0, 5.0)?,
        Inexact::Log2 => map(f64::log2, 0.125, 128.0)?,
        Inexact::Sin => map(f64::sin, -3.0, 3.0)?,
        Inexact::Cos => map(f64::cos, -3.0, 3.0)?,
        Inexact::Length => vec![length(a)],
        Inexact::Distance => {
            vec![length(&a.iter().zip(&args[1]).map(|(x, y)| x - y).collect::<Value>())]
        }
        Inexact::Normalize => a.iter().map(|x| x / length(a)).collect(),
    };
    let round = |x: f64| Some(x.round()).filter(|whole| (x - whole).abs() < 0.48);
    value.into_iter().map(|x| round(4.0 * x)).collect()
}

fn exact(scalar: Scalar, x: f64) -> Option<f64> {
    (scalar != Scalar::F32 || x.abs() <= 128.0 && (8.0 * x).fract() == 0.0).then_some(x)
}

fn wrap(scalar: Scalar, value: i64) -> f64 {
    if scalar == Scalar::I32 { (value as i32).into() } else { (value as u32).into() }
}

fn truth(holds: bool) -> f64 {
    u8::from(holds).into()
}

fn is_power_of_two(x: f64) -> bool {
    ((8.0 * x.abs()) as u32).is_power_of_two()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(x, y)| x * y).sum()
}

fn transpose(matrix: &[f64], rows: usize) -> Value {
    (0..rows).flat_map(|row| matrix.iter().skip(row).step_by(rows)).copied().collect()
}

fn determinant(matrix: &[f64], size: usize) -> f64 {
    if size == 0 {
        return 1.0;
    }
    let term = |row: usize| {
        let rest = (size..matrix.len()).filter(|at| at % size != row);
        let minor: Value = rest.map(|at| matrix[at]).collect();
        [1.0, -1.0][row % 2] * matrix[row] * determinant(&minor, size - 1)
    };
    (0..size).map(term).sum()
}
