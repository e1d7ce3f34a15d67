//! Lets a function take a pointer to a field or an element, on which naga's back end panics.
//!
//! The part is copied to a variable of its own for the call, and copied back after it. WGSL forbids
//! a function to reach what it writes through a pointer in any other way, so nothing can tell.

use naga::{
    AddressSpace, Arena, Block, Expression, Function, GlobalVariable, Handle, LocalVariable,
    MemoryDecorations, Module, Range, Span, Statement, Type, TypeInner,
};

/// What a parameter points to, if it is a pointer.
type Pointee = Option<(Handle<Type>, AddressSpace)>;

struct Lender<'a> {
    /// The parameters of each function.
    signatures: Vec<Vec<Pointee>>,
    globals: &'a mut Arena<GlobalVariable>,
    has_lent: bool,
}

/// Rewrites each such call in a valid module, and tells whether there was one.
pub(super) fn lend_parts(module: &mut Module) -> bool {
    let pointee = |argument: &naga::FunctionArgument| match module.types[argument.ty].inner {
        TypeInner::Pointer { base, space } => Some((base, space)),
        _ => None,
    };
    let signatures =
        module.functions.iter().map(|(_, f)| f.arguments.iter().map(pointee).collect());
    let signatures = signatures.collect();
    let mut lender = Lender { signatures, globals: &mut module.global_variables, has_lent: false };
    let entries = module.entry_points.iter_mut().map(|entry| &mut entry.function);
    for function in module.functions.iter_mut().map(|(_, function)| function).chain(entries) {
        let mut body = std::mem::take(&mut function.body);
        lender.block(function, &mut body);
        function.body = body;
    }
    lender.has_lent
}

impl Lender<'_> {
    fn block(&mut self, function: &mut Function, block: &mut Block) {
        for (mut statement, span) in std::mem::take(block).span_into_iter() {
            let (mut inner, mut lent) = (Vec::new(), Vec::new());
            match &mut statement {
                Statement::Block(body) => inner.push(body),
                Statement::If { accept, reject, .. } => inner.extend([accept, reject]),
                Statement::Loop { body, continuing, .. } => inner.extend([body, continuing]),
                Statement::Switch { cases, .. } => {
                    inner.extend(cases.iter_mut().map(|c| &mut c.body))
                }
                Statement::Call { function: callee, arguments, .. } => {
                    for (index, argument) in arguments.iter_mut().enumerate() {
                        if let Some(pointee) = self.signatures[callee.index()][index]
                            && let Expression::Access { .. } | Expression::AccessIndex { .. } =
                                function.expressions[*argument]
                        {
                            let variable = self.variable(function, pointee, span);
                            copy(function, block, [*argument, variable], span);
                            lent.push([variable, std::mem::replace(argument, variable)]);
                        }
                    }
                }
                _ => {}
            }
            inner.into_iter().for_each(|body| self.block(function, body));
            block.push(statement, span);
            lent.into_iter().for_each(|pair| copy(function, block, pair, span));
        }
    }

    /// A pointer to a new variable. WGSL has no recursion, so a global serves one call at a time.
    fn variable(
        &mut self,
        function: &mut Function,
        (ty, space): (Handle<Type>, AddressSpace),
        span: Span,
    ) -> Handle<Expression> {
        self.has_lent = true;
        let (name, init) = (None, None);
        let pointer = if space == AddressSpace::Function {
            let local = LocalVariable { name, ty, init };
            Expression::LocalVariable(function.local_variables.append(local, span))
        } else {
            let memory_decorations = MemoryDecorations::empty();
            let global =
                GlobalVariable { name, space, binding: None, ty, init, memory_decorations };
            Expression::GlobalVariable(self.globals.append(global, span))
        };
        function.expressions.append(pointer, span)
    }
}

fn copy(
    function: &mut Function,
    block: &mut Block,
    [from, to]: [Handle<Expression>; 2],
    span: Span,
) {
    let value = function.expressions.append(Expression::Load { pointer: from }, span);
    block.push(Statement::Emit(Range::new_from_bounds(value, value)), span);
    block.push(Statement::Store { pointer: to, value }, span);
}
