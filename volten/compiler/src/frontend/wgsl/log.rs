//! Turns each `debugPrintf` into the call of a [`Mark::Log`], since naga's own takes no vectors and
//! no `bool`.

use naga::front::Typifier;
use naga::proc::ResolveContext;
use naga::{
    Arena, Block, Expression, Function, FunctionArgument, Handle, Module, ScalarKind, Span,
    Statement, Type, TypeInner,
};

use crate::frontend::text::unescape;
use crate::spirv::debug_buffer::{Number, ValueType};
use crate::spirv::marks::Mark;
use crate::spirv::printf;

/// The error is the location of a statement that fits no record, and the reason.
pub(super) fn to_marks(module: &mut Module) -> Result<(), (Span, String)> {
    if !module.uses_debug_printf() {
        return Ok(());
    }
    let mut logs = Vec::new();
    let entries = module.entry_points.iter().map(|entry| &entry.function);
    for function in module.functions.iter().map(|(_, function)| function).chain(entries) {
        let context =
            ResolveContext::with_locals(module, &function.local_variables, &function.arguments);
        let mut typifier = Typifier::new();
        visit(&mut function.body.clone(), &mut |statement, span| {
            let Statement::DebugPrintf { format, arguments } = statement else { return };
            let mut resolve = |&value: &Handle<Expression>| {
                typifier.grow(value, &function.expressions, &context).ok()?;
                Some(typifier.get(value, &module.types).clone())
            };
            logs.push((
                unescape(format),
                arguments.iter().map(&mut resolve).collect::<Vec<_>>(),
                span,
            ));
        });
    }

    // A function must come before those that call it.
    let (mut functions, mut marks) = (Arena::new(), Vec::new());
    for (message, types, span) in logs {
        printf::check(&message, types.iter().map(|ty| shape(ty.as_ref()?)))
            .map_err(|reason| (span, reason))?;
        let argument = |inner| {
            let ty = module.types.insert(Type { name: None, inner }, span);
            FunctionArgument { name: None, ty, binding: None }
        };
        let arguments = types.into_iter().flatten().map(argument).collect();
        let name = Some(Mark::Log(&message).name());
        marks.push(functions.append(Function { name, arguments, ..Function::default() }, span));
    }
    let moved: Vec<_> =
        module.functions.drain().map(|(_, old, span)| functions.append(old, span)).collect();
    let own = functions.iter_mut().skip(marks.len()).map(|(_, function)| function);
    let mut marks = marks.into_iter();
    for function in own.chain(module.entry_points.iter_mut().map(|entry| &mut entry.function)) {
        for (_, expression) in function.expressions.iter_mut() {
            if let Expression::CallResult(callee) = expression {
                *callee = moved[callee.index()];
            }
        }
        visit(&mut function.body, &mut |statement, _| match statement {
            Statement::Call { function, .. } => *function = moved[function.index()],
            Statement::DebugPrintf { arguments, .. } => {
                if let Some(function) = marks.next() {
                    let arguments = std::mem::take(arguments);
                    *statement = Statement::Call { function, arguments, result: None };
                }
            }
            _ => {}
        });
    }
    module.functions = functions;
    Ok(())
}

/// Calls `each` on every statement that holds no others.
fn visit(block: &mut Block, each: &mut dyn FnMut(&mut Statement, Span)) {
    for (statement, span) in block.span_iter_mut() {
        match statement {
            Statement::Block(body) => visit(body, each),
            Statement::If { accept: first, reject: second, .. }
            | Statement::Loop { body: first, continuing: second, .. } => {
                visit(first, each);
                visit(second, each);
            }
            Statement::Switch { cases, .. } => {
                cases.iter_mut().for_each(|case| visit(&mut case.body, each));
            }
            _ => each(statement, span.map_or(Span::UNDEFINED, |span| *span)),
        }
    }
}

fn shape(ty: &TypeInner) -> Option<ValueType> {
    let (scalar, len) = match *ty {
        TypeInner::Scalar(scalar) => (scalar, 1),
        TypeInner::Vector { size, scalar } => (scalar, size as u32),
        _ => return None,
    };
    let number = match (scalar.kind, scalar.width) {
        (ScalarKind::Bool, _) => Number::Bool,
        (ScalarKind::Uint, 8) => Number::U64,
        (ScalarKind::Uint, _) => Number::U32,
        (ScalarKind::Sint, 8) => Number::I64,
        (ScalarKind::Sint, _) => Number::I32,
        (ScalarKind::Float, 8) => Number::F64,
        (ScalarKind::Float, _) => Number::F32,
        (ScalarKind::AbstractInt | ScalarKind::AbstractFloat, _) => return None,
    };
    Some(ValueType { number, len })
}
