//! What a name means. A macro cannot ask, so it knows the variables, and goes by Rust's conventions
//! for the rest. Where a name breaks them, the shadow does not compile.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Expr, ExprPath, Member, Path, QSelf, Result};

use super::{Body, Owner};
use crate::twin::hidden;

pub(super) struct Variable {
    pub name: Ident,
    pub local: usize,
}

/// A variable from outside a `closure!`, or a field of one.
pub(crate) struct Capture {
    pub name: String,
    pub expr: Expr,
    /// What stands for it in the shadow.
    pub variable: Ident,
    local: usize,
}

impl Capture {
    pub(crate) fn pattern(&self) -> TokenStream {
        let local = self.local;
        quote!(P::Bind(#local, S::Binding::Plain, &P::Any))
    }
}

/// Whether two names come from one macro expansion, or both from none.
fn is_same_context(a: &Ident, b: &Ident) -> bool {
    let context = |name: &Ident| format!("{:?}", Span::call_site().resolved_at(name.span()));
    context(a) == context(b)
}

pub(super) fn is_capitalised(name: &Ident) -> bool {
    name.unraw().to_string().trim_start_matches('_').starts_with(char::is_uppercase)
}

/// Whether it is written as a variant is, and not as a constant.
pub(super) fn is_camel_case(name: &Ident) -> bool {
    is_capitalised(name) && name.unraw().to_string().contains(char::is_lowercase)
}

pub(super) fn last_name(path: &Path) -> &Ident {
    &path.segments[path.segments.len() - 1].ident
}

/// The name before the last, if it is a type's or a trait's.
pub(super) fn type_before(path: &Path) -> Option<&Ident> {
    const PRIMITIVES: &str = "u8 u16 u32 u64 usize i8 i16 i32 i64 isize bf16 f16 f32 f64 bool";
    let name = &path.segments.iter().nth_back(1)?.ident;
    (is_capitalised(name) || PRIMITIVES.split(' ').any(|it| name == it)).then_some(name)
}

/// Whether the path leads to an item of a type or a trait.
pub(super) fn is_associated(qself: &Option<QSelf>, path: &Path) -> bool {
    qself.is_some() || type_before(path).is_some()
}

/// Whether the path can only be a variant's, if it is a constructor's.
pub(super) fn is_variant(qself: &Option<QSelf>, path: &Path) -> bool {
    let name = last_name(path);
    is_associated(qself, path) && name != "Output"
        || ["Some", "None", "Ok", "Err"].iter().any(|it| name == it)
}

pub(super) fn member_name(member: &Member) -> String {
    match member {
        Member::Named(name) => name.unraw().to_string(),
        Member::Unnamed(index) => index.index.to_string(),
    }
}

impl Body {
    pub(super) fn new_local(&mut self) -> usize {
        self.locals += 1;
        self.locals - 1
    }

    /// The variable that `path` names.
    pub(super) fn variable(&self, path: &ExprPath) -> Option<usize> {
        let name = path.path.get_ident().filter(|_| path.qself.is_none())?;
        let text = if name == "self" { "__self".to_owned() } else { name.unraw().to_string() };
        let mut named = self.scope.iter().rev().filter(|it| it.name.unraw() == text);
        let innermost = named.clone().next().filter(|_| self.owner != Owner::Closure);
        named.find(|it| is_same_context(&it.name, name)).or(innermost).map(|it| it.local)
    }

    /// The name of `expr`, if it is a variable from outside a `closure!` or a field of one.
    fn captured_name(&self, expr: &Expr) -> Option<String> {
        match expr {
            Expr::Field(field) => {
                Some(format!("{}.{}", self.captured_name(&field.base)?, member_name(&field.member)))
            }
            Expr::Group(group) => self.captured_name(&group.expr),
            Expr::Path(path) if self.owner == Owner::Closure && self.variable(path).is_none() => {
                path.path
                    .get_ident()
                    .filter(|it| !is_capitalised(it))
                    .map(|it| it.unraw().to_string())
            }
            _ => None,
        }
    }

    /// The tree of `expr`, if a `closure!` captures it.
    pub(super) fn capture(&mut self, expr: &mut Expr) -> Option<TokenStream> {
        let name = self.captured_name(expr)?;
        let first = |expr: &Expr| crate::twin::first_name(expr.to_token_stream());
        let is_same = |it: &Capture| {
            it.name == name
                && first(&it.expr).zip(first(expr)).is_some_and(|(a, b)| is_same_context(&a, &b))
        };
        let index = self.captures.iter().position(is_same).unwrap_or_else(|| {
            let (local, variable) = (self.new_local(), hidden("value", self.captures.len()));
            self.captures.push(Capture { name, expr: expr.clone(), variable, local });
            self.captures.len() - 1
        });
        let (local, mut variable) =
            (self.captures[index].local, self.captures[index].variable.clone());
        variable.set_span(variable.span().located_at(first(expr)?.span()));
        *expr = Expr::Verbatim(variable.into_token_stream());
        Some(quote!(E::Local(#local)))
    }

    /// A path that is used as a value.
    pub(super) fn path(&mut self, path: &mut ExprPath) -> Result<(TokenStream, TokenStream)> {
        let name = last_name(&path.path).clone();
        let span = name.span();
        if let Some(local) = self.variable(path) {
            self.uses.push(local);
            let name = if name == "self" { Ident::new("__self", span) } else { name };
            return Ok((name.into_token_stream(), quote!(E::Local(#local))));
        }
        if name == "None" {
            return Ok((
                path.to_token_stream(),
                quote!(E::Construct(S::Constructor::Variant("None"), &[], None)),
            ));
        }
        if !is_capitalised(&name) {
            let ((slot, site), twin) = (self.function_slot(), self.twin_path(path, None)?);
            return Ok((
                quote_spanned!(span=> __volten::function(#slot, #path, #twin)),
                quote!(E::Item(#site)),
            ));
        }
        let (shadow, site) = self.constant(path, &variant_name(&path.qself, &path.path), span);
        Ok((shadow, self.at(span, quote!(E::Item(#site)))))
    }
}

/// The variant that a path with no fields is, unless it is written as a constant is.
pub(super) fn variant_name(qself: &Option<QSelf>, path: &Path) -> String {
    let name = last_name(path);
    let text = name.unraw().to_string();
    let is_letter = is_associated(qself, path)
        && text.trim_end_matches(|it: char| it.is_ascii_digit()).len() == 1;
    if is_camel_case(name) || is_letter { text } else { String::new() }
}
