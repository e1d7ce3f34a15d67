//! Writes cases as one shader. This holds what the languages share.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::syntax::{Binary, Case, Expr, Op, Scalar, Statement, Test, Type};
use super::{glsl, wgsl};
use crate::shaders::Language;

/// When the numbers in a case become known, which decides who evaluates it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    /// They are literals, which the front end folds.
    Constant,
    /// They are overrides or specialisation constants.
    Override,
    /// They are read from a buffer.
    RunTime,
    /// Some are literals, and some are read from a buffer.
    Mixed,
}

/// A shader that reads `inputs`, and writes the results of its cases to `outputs`.
pub(super) struct Module {
    pub source: String,
    pub inputs: Vec<u32>,
}

pub(super) struct Printer {
    language: Language,
    pub stage: Stage,
    /// Chooses among spellings.
    pub rng: Rng,
    /// Declarations that go before the present case, and at its start.
    pub globals: String,
    pub locals: String,
    /// The types for which `Holder_T` must be declared.
    holders: BTreeSet<Type>,
    inputs: Vec<u32>,
    names: usize,
    variables: usize,
    /// What the present case does before it returns.
    epilogue: String,
}

pub(super) fn print(cases: &[&Case], language: Language, stage: Stage) -> Module {
    let mut printer = Printer {
        language,
        stage,
        rng: Rng::with_seed(0),
        globals: String::new(),
        locals: String::new(),
        holders: BTreeSet::new(),
        // A buffer cannot be empty.
        inputs: vec![0],
        names: 0,
        variables: 0,
        epilogue: String::new(),
    };
    let (mut functions, mut calls, mut outputs) = (String::new(), String::new(), 0);
    for case in cases {
        functions += &printer.case(case, &mut outputs);
        calls += &format!("case_{}();\n", case.seed);
    }
    let holder = language.pick::<fn(Type) -> String>(wgsl::holder, glsl::holder);
    let holders: String = printer.holders.into_iter().map(holder).collect();
    let (head, main) = language.pick((wgsl::HEAD, wgsl::MAIN), (glsl::HEAD, glsl::MAIN));
    let source = format!("{head}\n{holders}{functions}{main} {{\n{calls}}}\n");
    Module { source, inputs: printer.inputs }
}

impl Printer {
    fn case(&mut self, case: &Case, outputs: &mut usize) -> String {
        (self.rng, self.variables) = (Rng::with_seed(case.seed), 0);
        let mut body = String::new();
        self.epilogue.clear();
        for (variable, result) in case.results.iter().enumerate() {
            body += &self.statement(&Statement::Declare(result.ty, Some(result.clone())));
            let Type { scalar, rows, .. } = result.ty;
            for at in 0..result.ty.len() {
                let component = match result.ty {
                    ty if ty.is_matrix() => format!("v{variable}[{}][{}]", at / rows, at % rows),
                    _ if rows > 1 => format!("v{variable}[{at}]"),
                    _ => format!("v{variable}"),
                };
                let to_bits = match scalar {
                    Scalar::F32 => self.language.pick("bitcast<u32>", "floatBitsToUint"),
                    _ => self.language.pick("u32", "uint"),
                };
                self.epilogue += &format!("outputs[{outputs}] = {to_bits}({component}); ");
                *outputs += 1;
            }
        }
        body += &self.block(&case.body);
        let (globals, locals) =
            (std::mem::take(&mut self.globals), std::mem::take(&mut self.locals));
        let (keyword, seed) = (self.language.pick("fn", "void"), case.seed);
        format!("{globals}{keyword} case_{seed}() {{\n{locals}{body}{}\n}}\n", self.epilogue)
    }

    fn block(&mut self, block: &[Statement]) -> String {
        let outer = self.variables;
        let text: String = block.iter().map(|statement| self.statement(statement)).collect();
        self.variables = outer;
        format!("{{\n{text}}}\n")
    }

    fn statement(&mut self, statement: &Statement) -> String {
        let next = format!("v{}", self.variables);
        match statement {
            Statement::Declare(ty, value) => {
                let value = value.as_ref().map(|value| self.expr(value));
                self.variables += 1;
                match (self.language, value) {
                    (Language::Wgsl, Some(value)) => format!("var {next} = {value};\n"),
                    (Language::Wgsl, None) => format!("var {next}: {};\n", wgsl::ty(*ty)),
                    (Language::Glsl, value) => {
                        let ty = glsl::ty(*ty);
                        format!("{ty} {next} = {};\n", value.unwrap_or(format!("{ty}(0)")))
                    }
                }
            }
            Statement::Assign { variable, indices, op, value } => {
                let path: String =
                    indices.iter().map(|at| format!("[{}]", self.expr(at))).collect();
                format!("v{variable}{path} {}= {};\n", op.map_or("", symbol), self.expr(value))
            }
            Statement::If(condition, then, otherwise) => {
                let condition = self.expr(condition);
                format!("if ({condition}) {}else {}", self.block(then), self.block(otherwise))
            }
            Statement::Switch(selector, arms) => {
                let (selector, [a, b, c]) =
                    (self.expr(selector), arms.each_ref().map(|arm| self.block(arm)));
                let arms = self.language.pick(
                    format!("case 0u {a}default {c}case 1u, 2u {b}"),
                    format!("case 0u: {a}break; default: {c}break; case 1u: case 2u: {b}break;"),
                );
                format!("switch ({selector}) {{\n{arms}}}\n")
            }
            Statement::Loop { test, count, body } => {
                let count = self.number(Scalar::U32, (*count).into());
                self.variables += 1;
                let body = self.block(body);
                self.variables -= 1;
                let start = format!("{} {next} = 0u;", self.language.pick("var", "uint"));
                match (test, self.language) {
                    (Test::First, _) => format!("for ({start} {next} < {count}; {next}++) {body}"),
                    (Test::Last, Language::Wgsl) => format!(
                        "{{ {start} loop {{ {body}continuing {{ {next}++; break if {next} >= {count}; }} }} }}\n"
                    ),
                    (Test::Last, Language::Glsl) => {
                        format!("{{ {start} do {body}while (++{next} < {count}); }}\n")
                    }
                }
            }
            Statement::Break => "break;\n".to_owned(),
            Statement::Continue => "continue;\n".to_owned(),
            Statement::Return => format!("{}return;\n", self.epilogue),
        }
    }

    pub(super) fn expr(&mut self, expr: &Expr) -> String {
        match expr.op {
            Op::Literal(value) => self.number(expr.ty.scalar, value),
            Op::Variable(index) => format!("v{index}"),
            // A zero value is a constant, and so could not be a divisor.
            Op::Zero | Op::ZeroElement | Op::ZeroMember if self.stage == Stage::RunTime => {
                let zero = Expr { ty: expr.ty.scalar.times(1), op: Op::Literal(0.0), args: vec![] };
                self.expr(&Expr { ty: expr.ty, op: Op::Construct, args: vec![zero; expr.ty.len()] })
            }
            _ if self.language == Language::Wgsl => wgsl::expr(self, expr),
            _ => glsl::expr(self, expr),
        }
    }

    fn number(&mut self, scalar: Scalar, value: f64) -> String {
        let is_read =
            self.stage == Stage::RunTime || self.stage == Stage::Mixed && self.rng.u8(..4) == 0;
        if is_read {
            self.inputs.push(match scalar {
                Scalar::F32 => (value as f32).to_bits(),
                _ => value as i64 as u32,
            });
            let from_bits = match scalar {
                Scalar::Bool => "bool",
                Scalar::I32 => self.language.pick("i32", "int"),
                Scalar::U32 => "",
                Scalar::F32 => self.language.pick("bitcast<f32>", "uintBitsToFloat"),
            };
            return format!("{from_bits}(inputs[{}])", self.inputs.len() - 1);
        }
        let suffix = self.language.pick("i", "");
        let literal = match scalar {
            Scalar::Bool => (value != 0.0).to_string(),
            Scalar::I32 if value == f64::from(i32::MIN) => format!("(-2147483647{suffix} - 1)"),
            Scalar::I32 => format!("({value}{suffix})"),
            Scalar::U32 => format!("{value}u"),
            Scalar::F32 => format!("({value:?}f)"),
        };
        if self.stage != Stage::Override || self.rng.bool() {
            return literal;
        }
        let (name, id, ty) = (self.name(), self.names, glsl::ty(scalar.times(1)));
        self.globals += &self.language.pick(
            format!("override {name} = {literal};\n"),
            format!("layout(constant_id = {id}) const {ty} {name} = {literal};\n"),
        );
        name
    }

    /// A name that nothing has yet.
    pub(super) fn name(&mut self) -> String {
        self.names += 1;
        format!("n{}", self.names)
    }

    /// The name of a struct with a `u32`, and then `held` of type `ty`.
    pub(super) fn holder(&mut self, ty: Type) -> String {
        self.holders.insert(ty);
        holder_name(ty)
    }
}

pub(super) fn holder_name(ty: Type) -> String {
    format!("Holder_{}", glsl::ty(ty))
}

/// A function's name in WGSL, and in GLSL for most.
pub(super) fn function_name(function: impl std::fmt::Debug) -> String {
    let name = format!("{function:?}");
    name[..1].to_lowercase() + &name[1..]
}

pub(super) fn swizzle(pattern: [usize; 4], ty: Type) -> String {
    pattern[..ty.rows].iter().map(|&at| ['x', 'y', 'z', 'w'][at]).collect()
}

pub(super) fn symbol(op: Binary) -> &'static str {
    match op {
        Binary::Add => "+",
        Binary::Subtract => "-",
        Binary::Multiply => "*",
        Binary::Divide => "/",
        Binary::Remainder => "%",
        Binary::And => "&",
        Binary::Or => "|",
        Binary::Xor => "^",
        Binary::ShiftLeft => "<<",
        Binary::ShiftRight => ">>",
        Binary::Equal => "==",
        Binary::NotEqual => "!=",
        Binary::Less => "<",
        Binary::LessEqual => "<=",
        Binary::Greater => ">",
        Binary::GreaterEqual => ">=",
        Binary::AndThen => "&&",
        Binary::OrElse => "||",
    }
}
