//! Blocks, branches, loops and closures.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Arm, Attribute, Block, Expr, ExprClosure, Label, Lifetime, Local, Pat, Result, Stmt};

use super::pattern::first_choice;
use super::{Body, Target, optional, refuse, unit};

/// The macro sees code that `cfg` leaves out, and cannot tell.
fn check_attributes(attributes: &[Attribute]) -> Result<()> {
    match attributes.iter().find(|it| it.path().is_ident("cfg")) {
        Some(cfg) => refuse(
            cfg,
            "in a function for a device, write `if const { cfg!(..) }` in place of `#[cfg]`",
        ),
        None => Ok(()),
    }
}

/// Those before a statement.
fn leading_attributes(expr: &Expr) -> Vec<Attribute> {
    let read = |input: syn::parse::ParseStream<'_>| {
        Ok((input.call(Attribute::parse_outer)?, input.parse::<TokenStream>()?).0)
    };
    syn::parse::Parser::parse2(read, expr.to_token_stream()).unwrap_or_default()
}

impl Body {
    pub(crate) fn block(&mut self, block: &mut Block) -> Result<TokenStream> {
        let (outer, count) = (std::mem::take(&mut self.pending), block.stmts.len());
        let (mut trees, mut value) = (Vec::new(), unit());
        self.scoped(|this| {
            for (index, mut statement) in std::mem::take(&mut block.stmts).into_iter().enumerate() {
                if let Stmt::Macro(it) = statement {
                    statement = Stmt::Expr(
                        Expr::Macro(syn::ExprMacro { attrs: it.attrs, mac: it.mac }),
                        it.semi_token,
                    );
                }
                match &mut statement {
                    Stmt::Local(local) => trees.push(this.local(local)?),
                    Stmt::Expr(expr, semicolon) => {
                        check_attributes(&leading_attributes(expr))?;
                        let is_last = semicolon.is_none() && index + 1 == count;
                        if !is_last && matches!(expr, Expr::Macro(_) | Expr::Const(_)) {
                            semicolon.get_or_insert_default();
                        }
                        let tree = this.expr(expr)?;
                        if is_last { value = tree } else { trees.push(tree) }
                    }
                    _ => {}
                }
                let before = std::mem::take(&mut this.pending);
                block
                    .stmts
                    .extend((!before.is_empty()).then(|| Stmt::Item(syn::Item::Verbatim(before))));
                block.stmts.push(statement);
            }
            Ok::<_, syn::Error>(())
        })?;
        self.pending = outer;
        Ok(if trees.is_empty() { value } else { quote!(E::Block(&[#(#trees),*], &#value)) })
    }

    /// As [`Self::expr`], for one that no statement holds.
    pub(crate) fn statement_like(&mut self, expr: &mut Expr) -> Result<TokenStream> {
        let mut block =
            Block { brace_token: Default::default(), stmts: vec![Stmt::Expr(expr.clone(), None)] };
        let tree = self.block(&mut block)?;
        *expr = Expr::Verbatim(block.into_token_stream());
        Ok(tree)
    }

    pub(super) fn local(&mut self, local: &mut Local) -> Result<TokenStream> {
        check_attributes(&local.attrs)?;
        let (mut value, mut otherwise) = (None, None);
        if let Some(init) = &mut local.init {
            value = Some(self.expr(&mut init.expr)?);
            otherwise = init.diverge.as_mut().map(|(_, block)| self.expr(block)).transpose()?;
        }
        let pattern = self.pattern(&mut local.pat, otherwise.is_some())?;
        let (value, otherwise) = (optional(value), optional(otherwise));
        Ok(self.at(local.let_token.span, quote!(E::Let(&#pattern, #value, #otherwise))))
    }

    pub(super) fn control(&mut self, expr: &mut Expr) -> Result<TokenStream> {
        Ok(match expr {
            Expr::Block(it) => {
                let label = self.label();
                self.targets.push(Target { name: name_of(&it.label), label, iteration: None });
                let tree = self.block(&mut it.block)?;
                self.targets.pop();
                // `{ x }` is a copy of `x`, and not its place.
                self.labelled(label, quote!(E::Block(&[], &#tree)))
            }
            Expr::Let(it) => {
                let (value, pattern) = (self.expr(&mut it.expr)?, self.pattern(&mut it.pat, true)?);
                quote!(E::Test(&#pattern, &#value))
            }
            Expr::If(it) => {
                let (condition, yes) = self.scoped(|this| {
                    Ok::<_, syn::Error>((
                        this.expr(&mut it.cond)?,
                        this.block(&mut it.then_branch)?,
                    ))
                })?;
                let no =
                    optional(it.else_branch.as_mut().map(|(_, it)| self.expr(it)).transpose()?);
                self.at(it.if_token.span, quote!(E::If(&#condition, &#yes, #no)))
            }
            Expr::Match(it) => {
                let value = self.expr(&mut it.expr)?;
                it.arms =
                    std::mem::take(&mut it.arms).into_iter().flat_map(split_guarded).collect();
                let arms = it
                    .arms
                    .iter_mut()
                    .map(|arm| self.scoped(|this| this.arm(arm)))
                    .collect::<Result<Vec<_>>>()?;
                self.at(it.match_token.span, quote!(E::Match(&#value, &[#(#arms),*])))
            }
            Expr::Loop(it) => {
                let (label, _, body) =
                    self.looped(&it.label, &mut it.body, |_| Ok(TokenStream::new()))?;
                quote!(E::Loop(#label, None, &#body))
            }
            Expr::While(it) => {
                let (label, condition, body) =
                    self.looped(&it.label, &mut it.body, |this| this.expr(&mut it.cond))?;
                self.at(it.while_token.span, quote!(E::Loop(#label, Some(&#condition), &#body)))
            }
            Expr::ForLoop(it) => {
                let span = it.expr.span();
                let values = self.expr(&mut it.expr)?;
                let shadow = &it.expr;
                *it.expr = Expr::Verbatim(quote_spanned!(span=> __volten::iterable(#shadow)));
                let (label, pattern, body) =
                    self.looped(&it.label, &mut it.body, |this| this.pattern(&mut it.pat, false))?;
                self.at(it.for_token.span, quote!(E::For(#label, &#pattern, &#values, &#body)))
            }
            Expr::Break(it) => {
                let value = it.expr.as_mut().map_or_else(|| Ok(unit()), |it| self.expr(it))?;
                self.leave(self.target(&it.label).map(|it| it.label), value, it)?
            }
            Expr::Continue(it) => {
                self.leave(self.target(&it.label).and_then(|it| it.iteration), unit(), it)?
            }
            Expr::Return(it) => {
                let value = it.expr.as_mut().map_or_else(|| Ok(unit()), |it| self.expr(it))?;
                self.leave(Some(self.targets[0].label), value, it)?
            }
            Expr::Try(it) => {
                let (value, local, span) =
                    (self.expr(&mut it.expr)?, self.new_local(), it.question_token.span);
                let shadow = &it.expr;
                *it.expr = Expr::Verbatim(quote_spanned!(span=> __volten::tried(#shadow)));
                let none = quote!(E::Construct(S::Constructor::Variant("None"), &[], None));
                let leave = self.leave(Some(self.targets[0].label), none, it)?;
                let some = quote!(P::Fields("Some", true, &[(S::Member::Named("0"), P::Bind(#local, S::Binding::Plain, &P::Any))]));
                quote!(E::Block(&[E::Let(&#some, Some(&#value), Some(&#leave))], &E::Local(#local)))
            }
            Expr::Closure(it) if it.asyncness.is_none() => self.closure(it)?,
            Expr::Unsafe(it) => return refuse(it.unsafe_token, "a device runs no `unsafe` code"),
            _ => return refuse(expr, "a device cannot run this kind of expression"),
        })
    }

    fn arm(&mut self, arm: &mut Arm) -> Result<TokenStream> {
        check_attributes(&arm.attrs)?;
        let (pattern, guard) = match &mut arm.pat {
            Pat::Guard(it) => {
                let pattern = self.pattern(&mut it.pat, true)?;
                let guard = self.expr(&mut it.guard)?;
                (pattern, quote!(Some(#guard)))
            }
            other => (self.pattern(other, true)?, quote!(None)),
        };
        let body = self.expr(&mut arm.body)?;
        arm.comma.get_or_insert_default();
        Ok(quote!((#pattern, #guard, #body)))
    }

    /// Returns a loop's label, the tree that `head` returns, and that of the body.
    fn looped(
        &mut self,
        name: &Option<Label>,
        body: &mut Block,
        head: impl FnOnce(&mut Self) -> Result<TokenStream>,
    ) -> Result<(usize, TokenStream, TokenStream)> {
        let (label, iteration) = (self.label(), self.label());
        self.targets.push(Target { name: name_of(name), label, iteration: Some(iteration) });
        let (head, body) =
            self.scoped(|this| Ok::<_, syn::Error>((head(this)?, this.block(body)?)))?;
        self.targets.pop();
        Ok((label, head, self.labelled(iteration, body)))
    }

    fn target(&self, name: &Option<Lifetime>) -> Option<&Target> {
        self.targets.iter().rfind(|target| match name {
            Some(name) => target.name.as_ref() == Some(&name.ident),
            None => target.iteration.is_some(),
        })
    }

    fn leave(
        &mut self,
        label: Option<usize>,
        value: TokenStream,
        jump: &dyn ToTokens,
    ) -> Result<TokenStream> {
        let Some(label) = label else {
            return refuse(jump, "there is no loop or block for this to leave");
        };
        self.labels[label] = true;
        Ok(quote!(E::Break(#label, &#value)))
    }

    fn closure(&mut self, closure: &mut ExprClosure) -> Result<TokenStream> {
        let (outer_locals, earlier_uses) = (self.locals, self.uses.len());
        let mut inputs: Vec<_> = std::mem::take(&mut closure.inputs).into_iter().collect();
        let (parameters, tree) =
            self.function(&mut inputs, |this| this.statement_like(&mut closure.body))?;
        closure.inputs = inputs.into_iter().collect();
        let body = &closure.body;
        *closure.body = Expr::Block(syn::ExprBlock {
            attrs: Vec::new(),
            label: None,
            block: Block {
                brace_token: Default::default(),
                stmts: vec![Stmt::Expr(Expr::Verbatim(quote!(loop {} #body)), None)],
            },
        });
        let mut moved: Vec<_> = self.uses[earlier_uses..]
            .iter()
            .filter(|&&it| it < outer_locals && closure.capture.is_some())
            .collect();
        moved.sort_unstable();
        moved.dedup();
        Ok(quote!(E::Closure(&[#(#parameters),*], &#tree, &[#(#moved),*])))
    }
}

fn name_of(label: &Option<Label>) -> Option<Ident> {
    label.as_ref().map(|label| label.name.ident.clone())
}

/// Makes an arm of each side of a `|` before a guard, which runs for each side that matches.
fn split_guarded(mut arm: Arm) -> Vec<Arm> {
    fn choice(arm: &mut Arm) -> Option<&mut Pat> {
        let Pat::Guard(guarded) = &mut arm.pat else { return None };
        first_choice(&mut guarded.pat)
    }
    let Some(Pat::Or(or)) = choice(&mut arm).cloned() else { return vec![arm] };
    let arms = or.cases.into_iter().flat_map(|case| {
        let mut arm = arm.clone();
        if let Some(choice) = choice(&mut arm) {
            *choice = case;
        }
        split_guarded(arm)
    });
    arms.collect()
}
