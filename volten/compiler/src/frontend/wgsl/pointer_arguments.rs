//! Lets a function take a pointer to a field or an element, on which naga's back end panics.
//!
//! The part is copied to a variable of its own for the call, and copied back after it. Only a function
//! that reaches the part in another way too could tell, and WGSL's rules on aliasing forbid that
//! wherever it writes. naga does not check them, so such a call is refused here.

use naga::valid::ModuleInfo;
use naga::{
    AddressSpace, Arena, Block, Expression, Function, GlobalVariable, Handle, LocalVariable,
    MemoryDecorations, Module, Range, Span, Statement, Type, TypeInner,
};

/// What a parameter points to.
type Pointee = (Handle<Type>, AddressSpace);

struct Copier<'a> {
    info: &'a ModuleInfo,
    /// The parameters of each function.
    signatures: Vec<Vec<Option<Pointee>>>,
    globals: &'a mut Arena<GlobalVariable>,
    has_copied: bool,
}

/// Rewrites each such call in a valid module, and tells whether there was one. The error is the
/// place of a call whose function can reach the part's variable in another way too.
pub(super) fn copy_parts(module: &mut Module, info: &ModuleInfo) -> Result<bool, Span> {
    let pointee = |argument: &naga::FunctionArgument| match module.types[argument.ty].inner {
        TypeInner::Pointer { base, space } => Some((base, space)),
        _ => None,
    };
    let signatures =
        module.functions.iter().map(|(_, f)| f.arguments.iter().map(pointee).collect());
    let (signatures, globals) = (signatures.collect(), &mut module.global_variables);
    let mut copier = Copier { info, signatures, globals, has_copied: false };
    let entries = module.entry_points.iter_mut().map(|entry| &mut entry.function);
    for function in module.functions.iter_mut().map(|(_, function)| function).chain(entries) {
        let mut body = std::mem::take(&mut function.body);
        copier.block(function, &mut body)?;
        function.body = body;
    }
    Ok(copier.has_copied)
}

impl Copier<'_> {
    fn block(&mut self, function: &mut Function, block: &mut Block) -> Result<(), Span> {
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
                    for (index, pointee) in self.parts(function, *callee, arguments).ok_or(span)? {
                        let variable = self.variable(function, pointee, span);
                        let part = std::mem::replace(&mut arguments[index], variable);
                        copy(function, block, [part, variable], span);
                        lent.push([variable, part]);
                    }
                }
                _ => {}
            }
            inner.into_iter().try_for_each(|body| self.block(function, body))?;
            block.push(statement, span);
            lent.into_iter().for_each(|pair| copy(function, block, pair, span));
        }
        Ok(())
    }

    /// The arguments that point to parts, by index. `None` if a copy of one could be told from it.
    fn parts(
        &self,
        caller: &Function,
        callee: Handle<Function>,
        arguments: &[Handle<Expression>],
    ) -> Option<Vec<(usize, Pointee)>> {
        let pointers = self.signatures[callee.index()].iter().enumerate();
        let pointers: Vec<_> =
            pointers.filter_map(|(at, pointee)| Some((at, (*pointee)?))).collect();
        let whole = |at: usize| &caller.expressions[root(caller, arguments[at])];
        let is_alone = |at: usize| {
            let is_named = matches!(*whole(at), Expression::GlobalVariable(global)
                if !self.info[callee][global].is_empty());
            !is_named && pointers.iter().all(|&(other, _)| other == at || whole(other) != whole(at))
        };
        let parts =
            pointers.iter().filter(|&&(at, _)| root(caller, arguments[at]) != arguments[at]);
        parts.map(|&part| is_alone(part.0).then_some(part)).collect()
    }

    /// A pointer to a new variable. WGSL has no recursion, so a global serves one call at a time.
    fn variable(
        &mut self,
        function: &mut Function,
        (ty, space): Pointee,
        span: Span,
    ) -> Handle<Expression> {
        self.has_copied = true;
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

/// The variable or the parameter into which `pointer` points.
fn root(function: &Function, mut pointer: Handle<Expression>) -> Handle<Expression> {
    while let Expression::Access { base, .. } | Expression::AccessIndex { base, .. } =
        function.expressions[pointer]
    {
        pointer = base;
    }
    pointer
}
