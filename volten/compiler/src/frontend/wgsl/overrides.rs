//! Turns overrides into constants in the source, for modules in which naga cannot fix them.
//!
//! naga fixes overrides by folding every function again, `let`s included. Where that picks a part
//! out of a vector or an array, it loses track of what is in scope, and refuses its own result.
//! And it panics on a variable whose first value it could not fold, such as a `mix` of an override.

use std::collections::HashMap;

use naga::back::PipelineConstants;
use naga::back::pipeline_constants::process_overrides;
use naga::common::wgsl::TryToWgsl;
use naga::compact::{KeepUnused, compact};
use naga::valid::ModuleInfo;
use naga::{Expression, Function, Handle, Literal, Module, Span};

use crate::frontend::text::tokens;

/// Whether each initialiser of a local variable is a plain value, once the overrides are `fixed`.
pub(super) fn are_folded(fixed: &Module) -> bool {
    fn is_value(function: &Function, expression: Handle<Expression>) -> bool {
        match &function.expressions[expression] {
            Expression::Literal(_) | Expression::ZeroValue(_) | Expression::Constant(_) => true,
            Expression::Splat { value, .. } => is_value(function, *value),
            Expression::Compose { components, .. } => {
                components.iter().all(|&component| is_value(function, component))
            }
            _ => false,
        }
    }
    let entries = fixed.entry_points.iter().map(|entry| &entry.function);
    fixed.functions.iter().map(|(_, function)| function).chain(entries).all(|function| {
        let mut inits = function.local_variables.iter().filter_map(|(_, local)| local.init);
        inits.all(|init| is_value(function, init))
    })
}

/// The `code` of `module`, with a `const` for each override that the entry point uses. The rest
/// keeps its offsets. `None` if it uses none, or one has no value.
pub(super) fn as_constants(
    code: &str,
    (module, info): (&Module, &ModuleInfo),
    entry: &str,
    given: &PipelineConstants,
) -> Option<String> {
    let constants = declarations(module, info, entry, given)?;
    let offset = |token: &str| token.as_ptr().addr() - code.as_ptr().addr();
    let (mut rewritten, tokens) = (code.to_owned(), tokens(code).collect::<Vec<_>>());
    // A declaration with its attributes lies between two of these.
    for item in tokens.split_inclusive(|&token| token == ";" || token == "}") {
        let name = item.windows(2).find(|two| two[0] == "override").map(|two| two[1]);
        if let Some(constant) = name.and_then(|name| constants.get(name)) {
            let old = offset(item[0])..offset(item[item.len() - 1]) + 1;
            rewritten.replace_range(old.clone(), &" ".repeat(old.len()));
            rewritten += constant;
        }
    }
    (rewritten != code).then_some(rewritten)
}

/// The `const` for each of those overrides, by name. naga evaluates them in a module with no code.
fn declarations(
    module: &Module,
    info: &ModuleInfo,
    entry: &str,
    given: &PipelineConstants,
) -> Option<HashMap<String, String>> {
    let mut bare = module.clone();
    bare.entry_points.retain(|other| other.name == entry);
    compact(&mut bare, KeepUnused::No);
    let (mut mentions, mut values) = (Function::default(), PipelineConstants::default());
    for (handle, used) in bare.overrides.iter() {
        let Some(name) = used.name.clone() else { continue };
        let key = used.id.map_or_else(|| name.clone(), |id| id.to_string());
        values.extend(given.get(&key).map(|&value| (key, value)));
        let mention = mentions.expressions.append(Expression::Override(handle), Span::UNDEFINED);
        mentions.named_expressions.insert(mention, name);
    }
    bare.functions.clear();
    bare.entry_points.first_mut()?.function = mentions;
    // It returns `info` if there is no override, and never reads it.
    let (fixed, _) = process_overrides(&bare, info, None, &values).ok()?;
    let named = fixed.overrides.iter().filter_map(|(_, it)| Some((it.name.clone()?, it.init)));
    named
        .map(|(name, init)| {
            let literal = match fixed.global_expressions[init?] {
                Expression::Literal(literal) => literal,
                Expression::ZeroValue(ty) => Literal::zero(fixed.types[ty].inner.scalar()?)?,
                _ => return None,
            };
            let (ty, value) = (literal.scalar().try_to_wgsl()?, spell(literal));
            Some((name.clone(), format!("const {name}: {ty} = {value};\n")))
        })
        .collect()
}

fn spell(literal: Literal) -> String {
    match literal {
        Literal::Bool(value) => value.to_string(),
        Literal::I16(value) => value.to_string(),
        Literal::U16(value) => value.to_string(),
        Literal::I32(value) => value.to_string(),
        Literal::U32(value) => value.to_string(),
        Literal::I64(value) | Literal::AbstractInt(value) => format!("i64({}lu)", value as u64),
        Literal::U64(value) => format!("{value}lu"),
        Literal::F16(value) => format!("{:?}", f64::from(value)),
        Literal::F32(value) => format!("{:?}", f64::from(value)),
        Literal::F64(value) | Literal::AbstractFloat(value) => format!("{value:?}"),
    }
}
