//! The standard library's operator traits, to which no twin can be added. `Operator` stands beside each.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::{
    GenericArgument, GenericParam, Generics, Path, PathArguments, Token, TypeParamBound,
    WherePredicate,
};

use crate::twin::support;

const ARITHMETIC: [&str; 12] =
    ["Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor", "Shl", "Shr", "Neg", "Not"];
const OTHERS: [&str; 5] = ["PartialEq", "PartialOrd", "Index", "IndexMut", "From"];

fn is_arithmetic(name: &Ident) -> bool {
    let name = name.to_string();
    ARITHMETIC.contains(&name.strip_suffix("Assign").unwrap_or(&name))
}

/// The `Operator` that goes with the trait `path` on the type `own`, if that is an operator's.
pub(crate) fn counterpart(path: &Path, own: &dyn ToTokens) -> Option<TokenStream> {
    let (last, support) = (path.segments.last()?, support());
    let (name, other) = match &last.arguments {
        PathArguments::AngleBracketed(list) => match list.args.first() {
            Some(GenericArgument::Type(other)) => (&last.ident, other as &dyn ToTokens),
            _ => (&last.ident, own),
        },
        _ => (&last.ident, own),
    };
    (is_arithmetic(name) || OTHERS.iter().any(|it| name == it))
        .then(|| quote!(#support::Operator<#support::op::#name, #other>))
}

/// Adds to each arithmetic bound on `own` that a device can do the same, so that generic code finds
/// the user's operators.
pub(crate) fn extend_bounds(
    bounds: &mut Punctuated<TypeParamBound, Token![+]>,
    own: &dyn ToTokens,
) {
    let extra = bounds.iter().filter_map(|bound| match bound {
        TypeParamBound::Trait(bound)
            if bound.path.segments.last().is_some_and(|it| is_arithmetic(&it.ident)) =>
        {
            let (lifetimes, operator) = (&bound.lifetimes, counterpart(&bound.path, own)?);
            Some(TypeParamBound::Verbatim(quote!(#lifetimes #operator)))
        }
        _ => None,
    });
    let extra: Vec<_> = extra.collect();
    bounds.extend(extra);
}

pub(crate) fn extend_generics(generics: &mut Generics) {
    for parameter in &mut generics.params {
        if let GenericParam::Type(parameter) = parameter {
            extend_bounds(&mut parameter.bounds, &parameter.ident);
        }
    }
    for predicate in generics.where_clause.iter_mut().flat_map(|clause| &mut clause.predicates) {
        if let WherePredicate::Type(predicate) = predicate {
            extend_bounds(&mut predicate.bounds, &predicate.bounded_ty);
        }
    }
}
