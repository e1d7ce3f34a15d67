//! One walk over a function's body, which returns its tree and turns the body itself into its shadow.
//!
//! A tree is written as tokens, in which `E`, `P` and the like are `volten_compiler::rust::syntax`.

mod calls;
mod control;
mod expr;
mod format;
mod macros;
mod names;
mod pattern;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Error, Expr, Pat, Result};

pub(crate) use self::names::Capture;
use self::names::Variable;
use crate::twin::{Mode, hidden, support};

/// What a function belongs to.
#[derive(Clone, PartialEq)]
pub(crate) enum Owner {
    Free,
    Inherent,
    Trait,
    /// An `impl` of a trait for the type that is spelt so.
    TraitImpl(String),
    /// It is a `closure!`.
    Closure,
}

/// Something that `break`, `continue` or `return` can leave.
struct Target {
    name: Option<Ident>,
    label: usize,
    /// The label of the body, if it is a loop.
    iteration: Option<usize>,
}

pub(crate) struct Body {
    mode: Mode,
    owner: Owner,
    name: Option<Ident>,
    has_lines: bool,
    /// The variables in scope, innermost last.
    scope: Vec<Variable>,
    locals: usize,
    /// Each use of a variable so far.
    uses: Vec<usize>,
    pub captures: Vec<Capture>,
    /// The innermost function or closure is first.
    targets: Vec<Target>,
    /// Whether anything leaves each label.
    labels: Vec<bool>,
    slots: usize,
    /// An expression for each site.
    sites: Vec<TokenStream>,
    /// Statements for the shadow, to go before the one being walked.
    pending: TokenStream,
}

/// `expr`, without the parentheses around it.
pub(crate) fn ungrouped(expr: Expr) -> Expr {
    match expr {
        Expr::Group(group) => ungrouped(*group.expr),
        Expr::Paren(group) => ungrouped(*group.expr),
        _ => expr,
    }
}

fn unit() -> TokenStream {
    quote!(E::Tuple(&[]))
}

fn optional(tree: Option<TokenStream>) -> TokenStream {
    tree.map_or_else(|| quote!(None), |tree| quote!(Some(&#tree)))
}

fn refuse<T>(tokens: impl quote::ToTokens, message: &str) -> Result<T> {
    Err(Error::new_spanned(tokens, message))
}

impl Body {
    pub(crate) fn new(mode: Mode, owner: Owner, name: Option<Ident>, has_lines: bool) -> Self {
        Self {
            mode,
            owner,
            name,
            has_lines,
            scope: Vec::new(),
            locals: 0,
            uses: Vec::new(),
            captures: Vec::new(),
            targets: Vec::new(),
            labels: Vec::new(),
            slots: 0,
            sites: Vec::new(),
            pending: TokenStream::new(),
        }
    }

    /// Walks a function or a closure, and returns the trees of its parameters and of its body.
    pub(crate) fn function(
        &mut self,
        parameters: &mut [Pat],
        body: impl FnOnce(&mut Self) -> Result<TokenStream>,
    ) -> Result<(Vec<TokenStream>, TokenStream)> {
        let label = self.label();
        let outer = std::mem::replace(
            &mut self.targets,
            vec![Target { name: None, label, iteration: None }],
        );
        let trees = self.scoped(|this| {
            let parameters =
                parameters.iter_mut().map(|it| this.pattern(it, false)).collect::<Result<_>>()?;
            Ok((parameters, body(this)?))
        });
        self.targets = outer;
        trees.map(|(parameters, tree)| (parameters, self.labelled(label, tree)))
    }

    /// The closure that describes the function. `types` are the slots of its parameters.
    pub(crate) fn finish(
        self,
        (name, span): (&str, Span),
        parameters: &[TokenStream],
        tree: TokenStream,
        shadow: TokenStream,
        types: &[Ident],
    ) -> TokenStream {
        let (support, sites, slots) =
            (support(), &self.sites, (0..self.slots).map(|index| hidden("slot", index)));
        let file =
            optional(self.has_lines.then(|| span.unwrap().file()).map(|file| quote!(*#file)));
        quote! {
            move || {
                use #support::{self as __volten, methods::*};
                #(let #slots = __volten::Slot::new();)*
                if false {
                    loop {}
                    #shadow
                }
                const __TREE: &__volten::syntax::Tree = {
                    use ::core::option::Option::{None, Some};
                    use #support::syntax::{self as S, Expr as E, Pattern as P};
                    &S::Tree::new(#name, #file, &[#(#parameters),*], #tree)
                };
                __volten::Instance::new(__TREE, &[#(#types.name()),*], &[#(#sites),*])
            }
        }
    }

    /// A new slot, and the index of the first of the sites that `sites` makes of it.
    fn slot<const N: usize>(
        &mut self,
        sites: impl FnOnce(&Ident) -> [TokenStream; N],
    ) -> (Ident, usize) {
        let (slot, first) = (hidden("slot", self.slots), self.sites.len());
        self.slots += 1;
        self.sites.extend(sites(&slot));
        (slot, first)
    }

    /// Ties the type of `expr` to a new site.
    fn typed(&mut self, expr: &mut Expr, span: Span) -> usize {
        let (slot, site) = self.slot(|slot| [quote!(#slot.site())]);
        *expr = Expr::Verbatim(quote_spanned!(span=> __volten::is(#slot, #expr)));
        site
    }

    /// Makes the host compute `expr`. `name` is that of the variant that it may be.
    fn constant(
        &mut self,
        expr: &dyn quote::ToTokens,
        name: &str,
        span: Span,
    ) -> (TokenStream, usize) {
        let (slot, site) = self.slot(|slot| [quote!((&&&#slot).constant_site(#name))]);
        (quote_spanned!(span=> __volten::constant(#slot, || #expr)), site)
    }

    /// Notes the line of `span` for what `tree` may report.
    fn at(&self, span: Span, tree: TokenStream) -> TokenStream {
        if !self.has_lines {
            return tree;
        }
        let line = span.unwrap().line() as u32;
        quote!(E::At(#line, &#tree))
    }

    fn label(&mut self) -> usize {
        self.labels.push(false);
        self.labels.len() - 1
    }

    fn labelled(&self, label: usize, tree: TokenStream) -> TokenStream {
        if self.labels[label] { quote!(E::Labelled(#label, &#tree)) } else { tree }
    }

    fn scoped<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.len();
        let result = walk(self);
        self.scope.truncate(outer);
        result
    }
}
