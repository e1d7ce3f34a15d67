//! Lets a function take a pointer to a field or an element, on which naga's back end panics.
//!
//! The part is copied to a variable of its own for the call, and copied back after it. A function
//! could tell only if it reaches the same part in another way too, and writes through one of the two.
//! WGSL's rules on aliasing forbid that. naga does not check them, so such a call is refused here.

use naga::valid::{GlobalUse, ModuleInfo};
use naga::{
    AddressSpace, Arena, Block, Expression, Function, GlobalVariable, Handle, LocalVariable,
    MemoryDecorations, Module, Range, Span, Statement, Type, TypeInner,
};

/// What a parameter points to.
#[derive(Clone, Copy)]
struct Pointee {
    ty: Handle<Type>,
    space: AddressSpace,
    /// Whether the function writes to it, or one that it calls does.
    is_written: bool,
}

struct Copier<'a> {
    info: &'a ModuleInfo,
    /// The parameters of each function.
    signatures: Vec<Vec<Option<Pointee>>>,
    globals: &'a mut Arena<GlobalVariable>,
    has_copied: bool,
}

/// Rewrites each such call in a valid module, and tells whether there was one. The error is the
/// location of a call whose function can reach the part's variable in another way too.
pub(super) fn copy_parts(module: &mut Module, info: &ModuleInfo) -> Result<bool, Span> {
    // A function comes after those that it calls.
    let mut signatures = Vec::new();
    for (_, function) in module.functions.iter() {
        let mut written = Vec::new();
        find_writes(&function.body, &signatures, &mut written);
        let roots = written.into_iter().map(|at| &function.expressions[path(function, at).0]);
        let roots: Vec<_> = roots.collect();
        let pointee = |(index, argument): (u32, &naga::FunctionArgument)| {
            let TypeInner::Pointer { base: ty, space } = module.types[argument.ty].inner else {
                return None;
            };
            let is_written = roots.contains(&&Expression::FunctionArgument(index));
            Some(Pointee { ty, space, is_written })
        };
        signatures.push((0..).zip(&function.arguments).map(pointee).collect());
    }
    let globals = &mut module.global_variables;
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
            let (mut inner, mut copied_back) = (Vec::new(), Vec::new());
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
                        copied_back.extend(pointee.is_written.then_some([variable, part]));
                    }
                }
                _ => {}
            }
            inner.into_iter().try_for_each(|body| self.block(function, body))?;
            block.push(statement, span);
            copied_back.into_iter().for_each(|pair| copy(function, block, pair, span));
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
        let place = |at: usize| {
            let (root, steps) = path(caller, arguments[at]);
            (&caller.expressions[root], steps)
        };
        let can_be_copied = |(at, pointee): (usize, Pointee)| {
            let (root, steps) = place(at);
            let by_name = match *root {
                Expression::GlobalVariable(global) => self.info[callee][global],
                _ => GlobalUse::empty(),
            };
            let conflicts = |&(other, theirs): &(usize, Pointee)| {
                let (their_root, their_steps) = place(other);
                let mut pairs = steps.iter().zip(their_steps);
                let is_apart = pairs.any(|(a, b)| a.zip(b).is_some_and(|(a, b)| a != b));
                other != at
                    && (pointee.is_written || theirs.is_written)
                    && their_root == root
                    && !is_apart
            };
            !by_name.contains(GlobalUse::WRITE)
                && (by_name.is_empty() || !pointee.is_written)
                && !pointers.iter().any(conflicts)
        };
        let parts = pointers.iter().filter(|&&(at, _)| !place(at).1.is_empty());
        parts.map(|&part| can_be_copied(part).then_some(part)).collect()
    }

    /// A pointer to a new variable. WGSL has no recursion, so a global serves one call at a time.
    fn variable(
        &mut self,
        function: &mut Function,
        Pointee { ty, space, .. }: Pointee,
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

/// Adds the pointers that `block` writes through.
fn find_writes(
    block: &Block,
    signatures: &[Vec<Option<Pointee>>],
    written: &mut Vec<Handle<Expression>>,
) {
    for statement in block {
        let mut inner = Vec::new();
        match statement {
            Statement::Store { pointer, .. } => written.push(*pointer),
            Statement::Call { function, arguments, .. } => {
                let passed = arguments.iter().zip(&signatures[function.index()]);
                let passed = passed.filter(|(_, to)| to.is_some_and(|to| to.is_written));
                written.extend(passed.map(|(&pointer, _)| pointer));
            }
            Statement::Block(body) => inner.push(body),
            Statement::If { accept, reject, .. } => inner.extend([accept, reject]),
            Statement::Loop { body, continuing, .. } => inner.extend([body, continuing]),
            Statement::Switch { cases, .. } => inner.extend(cases.iter().map(|case| &case.body)),
            _ => {}
        }
        inner.into_iter().for_each(|body| find_writes(body, signatures, written));
    }
}

/// The variable or the parameter into which `pointer` points, and each index from there on, if it is
/// a constant.
fn path(
    function: &Function,
    mut pointer: Handle<Expression>,
) -> (Handle<Expression>, Vec<Option<u32>>) {
    let mut steps = Vec::new();
    loop {
        let (base, step) = match function.expressions[pointer] {
            Expression::Access { base, .. } => (base, None),
            Expression::AccessIndex { base, index } => (base, Some(index)),
            _ => return (pointer, steps),
        };
        steps.insert(0, step);
        pointer = base;
    }
}
