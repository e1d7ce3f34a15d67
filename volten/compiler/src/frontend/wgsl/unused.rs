//! Puts back the bindings that naga drops as unused when it fixes the overrides or
//! chooses among entry points, so that they still bind by name.

use std::collections::{HashMap, HashSet};

use naga::{AddressSpace, GlobalVariable, Handle, Module, Type, TypeInner};

/// Declares in `fixed` each binding of `original` that it lacks.
pub(super) fn restore(original: &Module, fixed: &mut Module) {
    let kept: HashSet<_> = fixed.global_variables.iter().map(|(_, g)| g.name.clone()).collect();
    let mut copies = HashMap::new();
    for (handle, global) in original.global_variables.iter() {
        let is_bindable = match global.space {
            AddressSpace::Storage { .. } | AddressSpace::Uniform | AddressSpace::Immediate => {
                !matches!(original.types[global.ty].inner, TypeInner::BindingArray { .. })
            }
            AddressSpace::Handle => matches!(
                original.types[global.ty].inner,
                TypeInner::Image { .. } | TypeInner::Sampler { .. }
            ),
            _ => false,
        };
        if is_bindable && !kept.contains(&global.name) {
            let ty = copy_type(original, global.ty, fixed, &mut copies);
            let span = original.global_variables.get_span(handle);
            fixed.global_variables.append(GlobalVariable { ty, ..global.clone() }, span);
        }
    }
}

/// The type of a binding refers to other types alone, and to no override.
fn copy_type(
    from: &Module,
    handle: Handle<Type>,
    to: &mut Module,
    copies: &mut HashMap<Handle<Type>, Handle<Type>>,
) -> Handle<Type> {
    if let Some(&copy) = copies.get(&handle) {
        return copy;
    }
    let mut ty = from.types[handle].clone();
    match &mut ty.inner {
        TypeInner::Array { base, .. } => *base = copy_type(from, *base, to, copies),
        TypeInner::Struct { members, .. } => {
            members
                .iter_mut()
                .for_each(|member| member.ty = copy_type(from, member.ty, to, copies));
        }
        _ => {}
    }
    let copy = to.types.insert(ty, from.types.get_span(handle));
    copies.insert(handle, copy);
    copy
}
