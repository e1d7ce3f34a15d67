//! Makes a well-formed case from a seed, by drawing each part again until it has a right result.

use fastrand::Rng;

use super::evaluate::{Machine, evaluate};
use super::syntax::Scalar::{Bool, F32, I32, U32};
use super::syntax::{
    Binary, Case, Expr, Function, Inexact, Liberties, Op, Scalar, Statement, Test, Type,
};

const ARITHMETIC: [Binary; 5] =
    [Binary::Add, Binary::Subtract, Binary::Multiply, Binary::Divide, Binary::Remainder];

struct Generator {
    rng: Rng,
    /// The variables in scope, with values that they may have.
    machine: Machine,
    /// Those of them that count loops, and are never assigned.
    counters: Vec<usize>,
}

pub(super) fn generate(seed: u64) -> Case {
    let mut rng = Rng::with_seed(seed);
    let liberties = Liberties { run_time_only: rng.u8(..5) == 0, wgsl_only: rng.u8(..6) == 0 };
    let machine = Machine { liberties, variables: Vec::new() };
    let mut generator = Generator { rng, machine, counters: Vec::new() };
    let mut case = Case { seed, liberties, results: Vec::new(), body: Vec::new() };
    let statements = generator.pick([0, 0, 2]);
    for _ in 0..2 {
        let ty = generator.ty();
        case.results.push(generator.expr(ty, if statements == 0 { 3 } else { 1 }));
    }
    case.results.iter().for_each(|result| generator.declare(result.ty, Some(result)));
    while case.body.len() < statements {
        case.body.push(generator.compound(2));
        if evaluate(&case).is_none() {
            case.body.pop();
        }
    }
    case
}

impl Generator {
    fn pick<T, const N: usize>(&mut self, choices: [T; N]) -> T {
        self.rng.choice(choices).unwrap()
    }

    fn size(&mut self) -> usize {
        self.rng.usize(2..=4)
    }

    fn ty(&mut self) -> Type {
        match self.rng.u8(..6) {
            0 => matrix(self.size(), self.size()),
            _ => self.pick([Bool, I32, I32, U32, U32, F32, F32]).times(self.rng.usize(1..=4)),
        }
    }

    fn declare(&mut self, ty: Type, value: Option<&Expr>) {
        let value = value.map_or(vec![0.0; ty.len()], |value| self.machine.value(value).unwrap());
        self.machine.variables.push((ty, value));
    }

    fn block(&mut self, depth: u32) -> Vec<Statement> {
        let (outer, mut block) = (self.machine.variables.len(), Vec::new());
        for _ in 0..self.rng.usize(1..=2) {
            if self.rng.u8(..4) == 0 {
                let ty = self.machine.variables[self.rng.usize(..outer)].0;
                let value = self.rng.bool().then(|| self.expr(ty, 1));
                self.declare(ty, value.as_ref());
                block.push(Statement::Declare(ty, value));
            }
            let nests = depth > 0 && self.rng.bool();
            block.push(if nests { self.compound(depth - 1) } else { self.assignment() });
        }
        self.machine.variables.truncate(outer);
        block
    }

    /// A block that may end with a jump.
    fn branch(&mut self, depth: u32) -> Vec<Statement> {
        let mut block = self.block(depth);
        block.extend(match self.rng.u8(..8) {
            0 => Some(Statement::Return),
            1 | 2 if !self.counters.is_empty() => Some(Statement::Break),
            3 | 4 if !self.counters.is_empty() => Some(Statement::Continue),
            _ => None,
        });
        block
    }

    fn compound(&mut self, depth: u32) -> Statement {
        match self.rng.u8(..5) {
            0 | 1 => {
                let otherwise = if self.rng.bool() { self.branch(0) } else { Vec::new() };
                Statement::If(self.expr(Bool.times(1), 2), self.branch(depth), otherwise)
            }
            2 => Statement::Switch(self.below(U32, 4, 1), [(); 3].map(|()| self.branch(0))),
            _ => {
                self.counters.push(self.machine.variables.len());
                self.declare(U32.times(1), None);
                let body = self.block(depth);
                self.machine.variables.pop();
                self.counters.pop();
                let test = self.pick([Test::First, Test::Last]);
                Statement::Loop { test, count: self.rng.u32(1..=4), body }
            }
        }
    }

    fn assignment(&mut self) -> Statement {
        loop {
            let variable = self.rng.usize(..self.machine.variables.len());
            let (mut ty, mut indices) = (self.machine.variables[variable].0, Vec::new());
            while ty.len() > 1 && self.rng.bool() {
                indices.push(self.index(ty.parts().1, 1));
                ty = ty.parts().0;
            }
            let op = match ty.scalar {
                Bool => None,
                _ if ty.is_matrix() => self.pick([None, Some(Binary::Add)]),
                _ => Some(self.pick(ARITHMETIC)).filter(|_| self.rng.u8(..3) > 0),
            };
            let value = self.expr(ty, 2);
            if !self.counters.contains(&variable)
                && self.machine.assigned(variable, &indices, op, &value).is_some()
            {
                return Statement::Assign { variable, indices, op, value };
            }
        }
    }

    fn expr(&mut self, ty: Type, depth: u32) -> Expr {
        for _ in 0..if depth == 0 { 0 } else { 20 } {
            let expr = self.operation(ty, depth - 1);
            if let Some(expr) = expr.filter(|expr| self.machine.value(expr).is_some()) {
                return expr;
            }
        }
        self.leaf(ty)
    }

    fn leaf(&mut self, ty: Type) -> Expr {
        let variables = self.machine.variables.iter().enumerate();
        let fitting: Vec<_> = variables.filter(|(_, it)| it.0 == ty).map(|(at, _)| at).collect();
        if let Some(variable) = self.rng.choice(fitting).filter(|_| self.rng.u8(..4) > 0) {
            return node(ty, Op::Variable(variable), []);
        }
        let leaf = match self.rng.u8(..if ty.len() == 1 { 20 } else { 7 }) {
            0 => node(ty, self.pick([Op::Zero, Op::Zero, Op::ZeroElement, Op::ZeroMember]), []),
            _ if ty.len() > 1 => self.construct(ty, 0),
            _ => literal(ty.scalar, self.number(ty.scalar)),
        };
        if self.rng.u8(..8) == 0 { named(leaf) } else { leaf }
    }

    fn number(&mut self, scalar: Scalar) -> f64 {
        let edge = self.pick([u32::MAX, 1 << 31, (1 << 31) - 1, 31, 32, 0xffff]);
        let any = self.rng.u32(..);
        match (scalar, self.rng.u8(..8)) {
            (Bool, _) => self.rng.u8(..2).into(),
            (F32, 0 | 1) => f64::from(self.rng.i8(-20..=20)) / 4.0,
            (F32 | I32, 2..) => self.rng.i8(-4..=6).into(),
            (U32, 2..) => self.rng.u8(..9).into(),
            (I32, _) => (self.pick([edge, any]) as i32).into(),
            (U32, _) => self.pick([edge, any]).into(),
        }
    }

    fn construct(&mut self, ty: Type, depth: u32) -> Expr {
        let (part, count) = ty.parts();
        let parts = match self.rng.u8(..5) {
            0 if ty.is_matrix() => vec![F32.times(1); ty.len()],
            0 => return node(ty, Op::Splat, [self.expr(part, depth)]),
            _ if ty.is_matrix() => vec![part; count],
            _ => {
                let (mut parts, mut left) = (Vec::new(), count);
                while left > 0 {
                    let rows = self.rng.usize(1..=left.min(count - 1));
                    parts.push(ty.scalar.times(rows));
                    left -= rows;
                }
                parts
            }
        };
        self.apply(ty, Op::Construct, &parts, depth)
    }

    /// An integer that is mostly below `count`.
    fn below(&mut self, scalar: Scalar, count: usize, depth: u32) -> Expr {
        let ty = scalar.times(1);
        match self.rng.u8(..4) {
            0 => self.expr(ty, depth),
            1 => {
                let args = [self.expr(U32.times(1), depth), literal(U32, count as f64)];
                node(ty, Op::Convert, [node(U32.times(1), Op::Binary(Binary::Remainder), args)])
            }
            _ => literal(scalar, self.rng.usize(..count) as f64),
        }
    }

    fn index(&mut self, count: usize, depth: u32) -> Expr {
        let scalar = self.pick([I32, U32]);
        self.below(scalar, count, depth)
    }

    fn apply(&mut self, ty: Type, op: Op, types: &[Type], depth: u32) -> Expr {
        // One argument is deep, which keeps the size near linear in the depth.
        let deep = self.rng.usize(..types.len());
        let arg = |(at, &ty)| self.expr(ty, if at == deep { depth } else { depth / 2 });
        Expr { ty, op, args: types.iter().enumerate().map(arg).collect() }
    }

    /// `None` if the operation that was drawn cannot give `ty`.
    fn operation(&mut self, ty: Type, depth: u32) -> Option<Expr> {
        let (op, types) = match self.rng.u8(..24) {
            0 => return Some(named(self.expr(ty, depth + 1))),
            1 => (Op::Member, vec![ty]),
            2 => {
                let args = [self.index(2, depth), self.expr(ty, depth), self.expr(ty, 0)];
                return Some(node(ty, Op::Element, args));
            }
            3 | 4 if ty.len() > 1 => return Some(self.construct(ty, depth)),
            5..=7 if ty.scalar == F32 && ty.len() > 1 => {
                let inner = self.size();
                let types = match self.rng.bool() {
                    _ if ty.is_matrix() => [matrix(inner, ty.rows), matrix(ty.columns, inner)],
                    true => [matrix(inner, ty.rows), F32.times(inner)],
                    false => [F32.times(inner), matrix(ty.rows, inner)],
                };
                (Op::Product, types.to_vec())
            }
            _ if ty.is_matrix() => match self.rng.u8(..5) {
                0 => (Op::Call(Function::Transpose), vec![matrix(ty.rows, ty.columns)]),
                1 => (Op::Binary(Binary::Multiply), vec![ty, F32.times(1)]),
                2 => (Op::Binary(Binary::Multiply), vec![F32.times(1), ty]),
                _ => (Op::Binary(self.pick([Binary::Add, Binary::Subtract])), vec![ty; 2]),
            },
            8 | 9 => {
                let rows = self.size();
                (Op::Swizzle([(); 4].map(|()| self.rng.usize(..rows))), vec![ty.scalar.times(rows)])
            }
            10 => {
                let whole = match ty.rows {
                    1 => ty.scalar.times(self.size()),
                    rows => Some(matrix(self.size(), rows)).filter(|_| ty.scalar == F32)?,
                };
                let args = [self.expr(whole, depth), self.index(whole.parts().1, depth / 2)];
                return Some(node(ty, Op::Index, args));
            }
            11 | 12 => (Op::Convert, vec![self.pick([Bool, I32, U32, F32]).times(ty.rows)]),
            13 => {
                let rows = self.pick([1, ty.rows]);
                (Op::Call(Function::Select), vec![ty, ty, Bool.times(rows)])
            }
            _ if ty.scalar == Bool => self.logical(ty)?,
            14..=17 => {
                let one = ty.scalar.times(1);
                let types = self.pick([[ty, ty], [ty, ty], [ty, one], [one, ty]]);
                (Op::Binary(self.pick(ARITHMETIC)), types.to_vec())
            }
            18 => match self.rng.u8(..7) {
                0 => (Op::Call(Function::Abs), vec![ty]),
                1 | 2 => (Op::Call(self.pick([Function::Min, Function::Max])), vec![ty; 2]),
                3 => (Op::Call(Function::Clamp), vec![ty; 3]),
                4 if ty.rows == 1 => {
                    (Op::Call(Function::Dot), vec![ty.scalar.times(self.size()); 2])
                }
                _ if ty.scalar == U32 => return None,
                _ => (self.pick([Op::Negate, Op::Call(Function::Sign)]), vec![ty]),
            },
            _ if ty.scalar == F32 => self.float(ty)?,
            _ => self.bitwise(ty),
        };
        Some(self.apply(ty, op, &types, depth))
    }

    fn logical(&mut self, ty: Type) -> Option<(Op, Vec<Type>)> {
        use Binary::{
            And, AndThen, Equal, Greater, GreaterEqual, Less, LessEqual, NotEqual, Or, OrElse,
        };
        Some(match self.rng.u8(..8) {
            0 => (Op::Not, vec![ty]),
            1 => (Op::Binary(self.pick([And, Or, Equal, NotEqual])), vec![ty; 2]),
            2 | 3 if ty.rows > 1 => return None,
            2 => (Op::Binary(self.pick([AndThen, OrElse])), vec![ty; 2]),
            3 => {
                (Op::Call(self.pick([Function::All, Function::Any])), vec![Bool.times(self.size())])
            }
            _ => (
                Op::Binary(self.pick([Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual])),
                vec![self.pick([I32, U32, F32]).times(ty.rows); 2],
            ),
        })
    }

    fn float(&mut self, ty: Type) -> Option<(Op, Vec<Type>)> {
        use Function::{Ceil, Floor, Fract, Round, Saturate, Trunc};
        use Inexact::{Cos, Exp2, Log2, Sin, Sqrt};
        let size = self.size();
        Some(match (self.rng.u8(..11), ty.rows) {
            (0..=2, _) => {
                (Op::Call(self.pick([Floor, Ceil, Trunc, Round, Fract, Saturate])), vec![ty])
            }
            (3, _) => (Op::Call(Function::Step), vec![ty; 2]),
            (4, _) => (Op::Call(self.pick([Function::Fma, Function::Mix])), vec![ty; 3]),
            (5, _) => (Op::Rounded(self.pick([Sqrt, Exp2, Log2, Sin, Cos])), vec![ty]),
            (6, 1) => (Op::Rounded(Inexact::Length), vec![F32.times(size)]),
            (7, 1) => (Op::Rounded(Inexact::Distance), vec![F32.times(size); 2]),
            (_, 1) => (Op::Call(Function::Determinant), vec![matrix(size, size)]),
            (6, _) => (Op::Rounded(Inexact::Normalize), vec![ty]),
            (7, _) => (Op::Call(Function::Reflect), vec![ty; 2]),
            (8, _) => (Op::Call(Function::FaceForward), vec![ty; 3]),
            (_, 3) => (Op::Call(Function::Cross), vec![ty; 2]),
            _ => return None,
        })
    }

    fn bitwise(&mut self, ty: Type) -> (Op, Vec<Type>) {
        let counts = [
            Function::CountOneBits,
            Function::CountLeadingZeros,
            Function::CountTrailingZeros,
            Function::FirstLeadingBit,
            Function::FirstTrailingBit,
            Function::ReverseBits,
        ];
        let (one, shifts) = (U32.times(1), [Binary::ShiftLeft, Binary::ShiftRight]);
        match self.rng.u8(..11) {
            0 => (Op::Not, vec![ty]),
            1 => (Op::Bitcast, vec![self.pick([I32, U32]).times(ty.rows)]),
            2 | 3 => (Op::Binary(self.pick([Binary::And, Binary::Or, Binary::Xor])), vec![ty; 2]),
            4..=6 => (Op::Binary(self.pick(shifts)), vec![ty, U32.times(ty.rows)]),
            7 => (Op::Call(Function::ExtractBits), vec![ty, one, one]),
            8 => (Op::Call(Function::InsertBits), vec![ty, ty, one, one]),
            _ => (Op::Call(self.pick(counts)), vec![ty]),
        }
    }
}

fn matrix(columns: usize, rows: usize) -> Type {
    Type { scalar: F32, columns, rows }
}

fn node<const N: usize>(ty: Type, op: Op, args: [Expr; N]) -> Expr {
    Expr { ty, op, args: args.into() }
}

fn literal(scalar: Scalar, value: f64) -> Expr {
    node(scalar.times(1), Op::Literal(value), [])
}

/// Gives `expr` a name, unless it depends on a variable.
fn named(expr: Expr) -> Expr {
    if expr.all(&|op| !matches!(op, Op::Variable(_))) {
        node(expr.ty, Op::Named, [expr])
    } else {
        expr
    }
}
