//! Messages for what naga's validator finds, made from the module that its handles point into.

use naga::common::wgsl::TypeContext;
use naga::front::Typifier;
use naga::proc::{ResolveContext, TypeResolution};
use naga::valid::{
    CallError, EntryPointError, ExpressionError, FunctionError, GlobalVariableError, TypeError,
    ValidationError,
};
use naga::{Block, Expression, Function, Handle, Module, ScalarKind, Span, Statement};

use super::place::placed;

/// The longest expression that a message quotes.
const MAX_QUOTED_BYTES: usize = 40;

/// The offset of the fault, if it is better than naga's, and the message.
type Explained = (Option<usize>, String);

/// naga's own words, without those that only lead from the module down to the fault.
pub(super) fn cause(error: &ValidationError) -> String {
    let causes = std::iter::successors(Some(error as &dyn std::error::Error), |it| it.source());
    let causes: Vec<_> = causes.map(ToString::to_string).collect();
    let leads = causes[..causes.len() - 1].iter().take_while(|it| it.ends_with(" is invalid"));
    causes[leads.count()..].join(": ")
}

pub(super) fn explain(error: &ValidationError, module: &Module, code: &str) -> Option<Explained> {
    let find = |test: &dyn Fn(&str) -> bool| placed(code).find(|it| test(it.1)).map(|it| it.0);
    match error {
        ValidationError::Function { handle, source, .. } => {
            Scope { module, function: &module.functions[*handle], code }.statement(source)
        }
        ValidationError::EntryPoint { name, source: EntryPointError::Function(source), .. } => {
            let entry = module.entry_points.iter().find(|entry| entry.name == *name)?;
            Scope { module, function: &entry.function, code }.statement(source)
        }
        ValidationError::EntryPoint {
            source: EntryPointError::ForbiddenStageOperations, ..
        } => {
            let at = find(&|word| {
                ["dpd", "fwidth"].iter().any(|start| word.starts_with(start))
                    || matches!(word, "discard" | "textureSample" | "textureSampleBias")
            });
            let message = "a compute shader has no derivatives and no `discard`; to sample a \
                           texture, use `textureSampleLevel`";
            Some((at, message.to_owned()))
        }
        ValidationError::Type { source: TypeError::InvalidAtomicWidth(kind, width), .. } => {
            let letter = match kind {
                ScalarKind::Float => 'f',
                ScalarKind::Sint => 'i',
                _ => 'u',
            };
            let scalar = format!("{letter}{}", width * 8);
            let words: Vec<_> = placed(code).collect();
            let mut uses = words.windows(3).filter(|it| it[0].1 == "atomic");
            let at = uses.clone().find(|it| it[2].1 == scalar).or(uses.next()).map(|it| it[0].0);
            Some((at, crate::frontend::no_atomic(&scalar)))
        }
        ValidationError::GlobalVariable { name, source, .. } => {
            let message = match source {
                GlobalVariableError::MissingTypeFlags { .. } => format!(
                    "the address space of `{name}` cannot hold its type; a buffer holds no `bool`, \
                     only a storage buffer holds an array with no length, and only that or \
                     workgroup memory holds an atomic"
                ),
                GlobalVariableError::InvalidBinding => format!(
                    "`{name}` needs `@group(..) @binding(..)` if it is a buffer, a texture or a \
                     sampler, and cannot have them otherwise"
                ),
                _ => return None,
            };
            Some((None, message))
        }
        _ => None,
    }
}

/// The function at fault.
struct Scope<'a> {
    module: &'a Module,
    function: &'a Function,
    code: &'a str,
}

impl Scope<'_> {
    fn statement(&self, error: &FunctionError) -> Option<Explained> {
        let at = |test: &dyn Fn(&Statement) -> bool| start(find(&self.function.body, test)?);
        let stores =
            |to| at(&|it| matches!(*it, Statement::Store { pointer, .. } if pointer == to));
        let types = self.module.to_ctx();
        Some(match *error {
            FunctionError::Expression { handle, ref source } => {
                (start(self.function.expressions.get_span(handle)), self.expression(source)?)
            }
            FunctionError::InvalidStorePointer(pointer) => {
                let name = self.variable(pointer).map_or("this".to_owned(), |it| format!("`{it}`"));
                let advice = "only a `var` in a function, in `private` or `workgroup` memory, or \
                              in `storage` with `read_write` can be written";
                (stores(pointer), format!("{name} is read-only; {advice}"))
            }
            FunctionError::InvalidStoreTypes { pointer, value } => {
                let held = self.resolve(pointer)?.inner_with(types.types).pointer_base_type()?;
                let (held, found) = (types.type_resolution_to_string(&held), self.ty(value)?);
                (stores(pointer), format!("expected `{held}`, found `{found}`; convert it"))
            }
            FunctionError::InvalidReturnType { expression, expected_ty } => {
                let name = self.function.name.as_ref()?;
                let message = match (expression, expected_ty) {
                    (None, _) => format!("`{name}` does not return a value on every path"),
                    (Some(_), None) => format!("`{name}` has no return type, and returns a value"),
                    (Some(value), Some(ty)) => {
                        let (ty, found) = (types.type_to_string(ty), self.ty(value)?);
                        format!("`{name}` returns `{ty}`, and this is `{found}`; convert it")
                    }
                };
                (
                    at(&|it| matches!(*it, Statement::Return { value } if value == expression)),
                    message,
                )
            }
            FunctionError::InvalidIfType(test) => (
                at(&|it| matches!(*it, Statement::If { condition, .. } if condition == test)),
                format!(
                    "a condition must be `bool`, and this is `{}`; compare it, or reduce a vector \
                     with `all` or `any`",
                    self.ty(test)?
                ),
            ),
            FunctionError::InvalidCall { function, ref error } => {
                let name = self.module.functions[function].name.as_ref()?;
                let message = match *error {
                    CallError::ArgumentCount { required, seen } => {
                        format!("the number of arguments of `{name}` is {required}, not {seen}")
                    }
                    CallError::ArgumentType { index, required, seen_expression } => format!(
                        "argument {} of `{name}` must be `{}`, not `{}`",
                        index + 1,
                        types.type_to_string(required),
                        self.ty(seen_expression)?
                    ),
                    _ => return None,
                };
                (None, message)
            }
            FunctionError::InvalidArgumentPointerSpace { ref name, .. } => (
                None,
                format!(
                    "naga takes pointers as parameters only into `function` and `private` memory; \
                     pass an index in place of `{name}`"
                ),
            ),
            FunctionError::InvalidAtomic(_) => {
                let said = std::error::Error::source(error)?.to_string();
                let message = "naga has only `atomicAdd`, `atomicSub` and `atomicExchange` on \
                               `f32`, and only in a storage buffer; GLSL has the others";
                (None, said.ends_with("is not supported.").then(|| message.to_owned())?)
            }
            _ => return None,
        })
    }

    fn expression(&self, error: &ExpressionError) -> Option<String> {
        Some(match *error {
            ExpressionError::InvalidBinaryOperandTypes {
                lhs_expr,
                ref lhs_type,
                rhs_expr,
                ref rhs_type,
                ..
            } => {
                let (left, right) = (self.ty(lhs_expr)?, self.ty(rhs_expr)?);
                let scalar = |scalar| {
                    let ty = TypeResolution::Value(naga::TypeInner::Scalar(scalar));
                    self.module.to_ctx().type_resolution_to_string(&ty)
                };
                let advice = match (lhs_type.scalar(), rhs_type.scalar()) {
                    (Some(wanted), Some(found)) if wanted != found => format!(
                        "; convert one of them, as in `{}({})`",
                        right.replace(&scalar(found), &scalar(wanted)),
                        self.text(rhs_expr)
                    ),
                    _ => String::new(),
                };
                format!("this operator cannot take `{left}` and `{right}`{advice}")
            }
            ExpressionError::InvalidArrayType(pointer) => format!(
                "`arrayLength` takes a pointer to a storage buffer's array that has no length, as \
                 in `arrayLength(&data)`, and this is `{}`",
                self.ty(pointer)?
            ),
            ExpressionError::InvalidPointerType(pointer) => format!(
                "`{0}` cannot be copied whole; index it, or take its address with `&{0}`",
                self.variable(pointer)?
            ),
            ExpressionError::InvalidIndexType(index) => format!(
                "an index must be an integer, and this is `{}`; convert it, as in `u32({})`",
                self.ty(index)?,
                self.text(index)
            ),
            ExpressionError::IndexOutOfBounds(base, index) => {
                format!("the index {index} is out of bounds for `{}`", self.ty(base)?)
            }
            ExpressionError::InvalidImageCoordinateType(_, coordinate) => format!(
                "`{}` cannot be these coordinates; a load or a store takes integers and a sample \
                 takes floats, one for each axis",
                self.ty(coordinate)?
            ),
            _ => return None,
        })
    }

    fn resolve(&self, expression: Handle<Expression>) -> Option<TypeResolution> {
        let Function { local_variables, arguments, expressions, .. } = self.function;
        let context = ResolveContext::with_locals(self.module, local_variables, arguments);
        let mut typifier = Typifier::new();
        typifier.grow(expression, expressions, &context).ok()?;
        Some(typifier[expression].clone())
    }

    fn ty(&self, expression: Handle<Expression>) -> Option<String> {
        Some(self.module.to_ctx().type_resolution_to_string(&self.resolve(expression)?))
    }

    /// Its name or its source, or `..` if that is long.
    fn text(&self, expression: Handle<Expression>) -> &str {
        let name = self.function.named_expressions.get(&expression).map(String::as_str);
        let span = self.function.expressions.get_span(expression).to_range();
        let text = name.or(span.and_then(|span| self.code.get(span)));
        text.filter(|text| text.len() <= MAX_QUOTED_BYTES && !text.contains('\n')).unwrap_or("..")
    }

    /// The name of the global variable that `pointer` points into.
    fn variable(&self, pointer: Handle<Expression>) -> Option<&String> {
        self.module.global_variables[self.function.originating_global(pointer)?].name.as_ref()
    }
}

fn start(span: Span) -> Option<usize> {
    span.to_range().map(|span| span.start)
}

/// The span of the first statement that passes `test`.
fn find(block: &Block, test: &dyn Fn(&Statement) -> bool) -> Option<Span> {
    block.span_iter().find_map(|(statement, &span)| match statement {
        _ if test(statement) => Some(span),
        Statement::Block(body) => find(body, test),
        Statement::If { accept: first, reject: second, .. }
        | Statement::Loop { body: first, continuing: second, .. } => {
            find(first, test).or_else(|| find(second, test))
        }
        Statement::Switch { cases, .. } => cases.iter().find_map(|case| find(&case.body, test)),
        _ => None,
    })
}
