//! `#[kernel]`: a function's twin, and the typed calls of it.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::Parser;
use syn::spanned::Spanned;
use syn::{
    Error, Expr, FnArg, Generics, ItemFn, Pat, PatType, PathArguments, Result, ReturnType, Type,
    TypeParamBound, parse2,
};

use crate::items::{free_function, may_be_unused};
use crate::twin::{Mode, support};

#[derive(Default)]
struct Options {
    workgroup_size: Option<Expr>,
    format: Option<Expr>,
    dimension: Option<Expr>,
}

/// One parameter of the kernel.
struct Input {
    /// Its name in `call` and `run`, and the trait of what they take for it. Shared memory takes nothing.
    argument: Option<(Ident, TokenStream)>,
    /// An expression for the compiler's `Parameter`.
    parameter: TokenStream,
    kind: Kind,
}

/// How a parameter's argument is passed. Only a plain one leaves the kernel's code as it is.
enum Kind {
    Plain,
    /// With an expression for what the compiler is told of its value. It has its type in place of a trait.
    Constant(TokenStream),
    /// With the type that stands for it.
    Closure(TokenStream),
    /// With the reference by which it is taken.
    Items(TokenStream),
}

pub(crate) fn expand(options: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let mut item: ItemFn = parse2(item)?;
    let mut inputs = Vec::new();
    for (index, input) in item.sig.inputs.iter_mut().enumerate() {
        inputs.push(match input {
            FnArg::Typed(typed) => Input::take(typed, index),
            FnArg::Receiver(receiver) => {
                return Err(Error::new_spanned(
                    receiver,
                    "a kernel is a free function, and cannot take `self`",
                ));
            }
        });
    }
    let described = Options::parse(options)
        .and_then(|it| Ok((it, inputs.into_iter().collect::<Result<Vec<_>>>()?)));
    let documentation = format!("Runs [`{0}`]({0}()) on a device.", item.sig.ident.unraw());
    let twin =
        free_function(
            &item,
            Mode::User,
            quote!(#[doc = #documentation]),
            |generics| match described {
                Ok((options, inputs)) => calls(&item, &options, &inputs, generics),
                Err(error) => error.into_compile_error(),
            },
        );
    let unused = may_be_unused();
    Ok(quote!(#unused #item #twin))
}

impl Options {
    fn parse(tokens: TokenStream) -> Result<Self> {
        let mut options = Self::default();
        let parser = syn::meta::parser(|option| {
            if option.path.is_ident("workgroup_size") {
                options.workgroup_size = Some(option.value()?.parse()?);
            } else if option.path.is_ident("format") {
                options.format = Some(option.value()?.parse()?);
            } else if option.path.is_ident("dimension") {
                options.dimension = Some(option.value()?.parse()?);
            } else {
                return Err(option.error(
                    "a kernel's options are `workgroup_size = [x, y, z]`, `format = Rgba8` and `dimension = D3`",
                ));
            }
            Ok(())
        });
        parser.parse2(tokens).map(|()| options)
    }
}

/// `value`, with the variants of one of volten's enums in scope.
fn with_variants(of: TokenStream, value: &Expr) -> TokenStream {
    quote!({
        #[allow(unused_imports, clippy::enum_glob_use)]
        use ::volten::#of::*;
        #value
    })
}

fn ungrouped(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => ungrouped(&group.elem),
        Type::Paren(group) => ungrouped(&group.elem),
        _ => ty,
    }
}

impl Input {
    /// Describes a parameter, and takes volten's attribute off it.
    fn take(typed: &mut PatType, index: usize) -> Result<Self> {
        let is_ours = |it: &syn::Attribute| {
            ["each", "each_pixel", "shared", "format", "items", "constant"]
                .iter()
                .any(|name| it.path().is_ident(name))
        };
        let (ours, others) =
            std::mem::take(&mut typed.attrs).into_iter().partition::<Vec<_>, _>(is_ours);
        typed.attrs = others;
        if let [_, second, ..] = &ours[..] {
            return Err(Error::new_spanned(
                second,
                "a parameter takes only one of volten's attributes",
            ));
        }
        let name = match &*typed.pat {
            Pat::Ident(pattern) => pattern.ident.clone(),
            _ => format_ident!("argument{index}"),
        };
        let (text, support, ty) = (name.unraw().to_string(), support(), ungrouped(&typed.ty));
        let (_, recorder) = generic_names();
        let (target, mutability) = match ty {
            Type::Reference(reference) => (&*reference.elem, Some(reference.mutability.is_some())),
            _ => (ty, None),
        };
        let kind = ours.first().map(|it| it.path().to_token_stream().to_string());
        let wrapper = match (kind.as_deref(), mutability) {
            (None, None) => {
                if let Type::ImplTrait(bounds) = ty {
                    return Self::closure(name, bounds.bounds.first(), ty.span());
                }
                quote!(Value)
            }
            (Some("constant"), _) => {
                let value =
                    quote_spanned!(ty.span()=> ::volten::__private::rust::constant_of(&#name));
                let (parameter, kind) =
                    (quote!(#support::Parameter::Constant(#value)), Kind::Constant(value));
                return Ok(Self { argument: Some((name, ty.to_token_stream())), parameter, kind });
            }
            (Some("items"), Some(is_written)) => {
                let coverage = ours[0].parse_args::<Ident>().ok();
                return Ok(Self::items(name, target, is_written, coverage));
            }
            (None, Some(false)) => quote!(Whole),
            (None | Some("format"), Some(true)) => quote!(WholeMut),
            (Some("each"), None | Some(false)) => quote!(Each),
            (Some("each"), Some(true)) => quote!(EachMut),
            (Some("each_pixel"), None) => quote!(EachPixel),
            (Some("shared"), Some(_)) => quote!(Shared),
            _ => {
                let message = "`#[shared]` needs a reference, `#[format(..)]` a `&mut Texture`, and `#[each_pixel]` a pixel such as `[f32; 4]`";
                return Err(Error::new_spanned(ty, message));
            }
        };
        let (span, marker) = (target.span(), quote!(#support::#wrapper<#target>));
        let parameter = match kind.as_deref() {
            Some("format") => {
                let format = with_variants(quote!(Format), &ours[0].parse_args()?);
                quote_spanned!(span=> #support::written_texture::<#target>(#text, #format))
            }
            _ => {
                let marker = quote_spanned!(span=> ::volten::__private::rust::#wrapper<#target>);
                let declared =
                    quote_spanned!(span=> ::volten::__private::rust::declare::<#marker>(#text));
                let is_borrowed = (kind.as_deref(), mutability) == (Some("each"), Some(false));
                if is_borrowed {
                    quote!(#support::Parameter::Reference(::std::boxed::Box::new(#declared)))
                } else {
                    declared
                }
            }
        };
        let argument = (kind.as_deref() != Some("shared"))
            .then(|| (name, quote!(#support::Argument<#marker, #recorder>)));
        Ok(Self { argument, parameter, kind: Kind::Plain })
    }

    /// `target` is volten's `Items<T>`.
    fn items(name: Ident, target: &Type, is_written: bool, coverage: Option<Ident>) -> Self {
        let (text, support, (_, recorder)) = (name.to_string(), support(), generic_names());
        let (reference, item) =
            if is_written { (quote!(&mut), quote!(Written)) } else { (quote!(&), quote!(Read)) };
        let item = quote!(<#target as #support::Passed>::#item);
        let coverage =
            coverage.map_or_else(|| quote!(None), |it| quote!(Some(#support::Coverage::#it)));
        Self {
            parameter: quote!(#support::items_parameter(#text, #name, ::core::option::Option::#coverage)),
            argument: Some((name, quote!(::volten::rust::Elements<#recorder, Item = #item>))),
            kind: Kind::Items(reference),
        }
    }

    fn closure(name: Ident, bound: Option<&TypeParamBound>, span: Span) -> Result<Self> {
        let last = if let Some(TypeParamBound::Trait(bound)) = bound {
            bound.path.segments.last()
        } else {
            None
        };
        let Some(PathArguments::Parenthesized(signature)) = last.map(|last| &last.arguments) else {
            return Err(Error::new(
                span,
                "the only `impl` that a kernel takes is `impl Fn(..)`; use a generic parameter",
            ));
        };
        let lasting = |ty: &Type| match ungrouped(ty) {
            Type::Reference(syn::TypeReference { mutability, elem, .. }) => {
                quote!(&'static #mutability #elem)
            }
            _ => ty.to_token_stream(),
        };
        let (types, support, (lifetime, recorder)) =
            (signature.inputs.iter().map(|it| lasting(&it.ty)), support(), generic_names());
        let result = if let ReturnType::Type(_, ty) = &signature.output {
            ty.to_token_stream()
        } else {
            quote!(())
        };
        let bound = quote!(::volten::rust::Closure<#lifetime, (#(#types,)*), #result, #recorder>);
        let parameter = quote!(#support::closure_parameter(#name));
        Ok(Self {
            argument: Some((name, bound)),
            parameter,
            kind: Kind::Closure(quote!(fn #signature)),
        })
    }
}

/// The lifetime of a call's arguments, and its `Recorder`.
fn generic_names() -> (TokenStream, TokenStream) {
    (quote!('call), quote!(Recorder_))
}

/// `kernel`, `call` and `run`. `generics` has the bounds that the function needs.
fn calls(item: &ItemFn, options: &Options, inputs: &[Input], generics: &Generics) -> TokenStream {
    let (support, (lifetime, recorder), vis) = (support(), generic_names(), &item.vis);
    let (name, lifetimes, bounds) =
        (item.sig.ident.unraw().to_string(), generics.lifetimes(), &generics.where_clause);
    let [r, call, last] =
        ["recorder", "call", "result"].map(|it| Ident::new(it, Span::mixed_site()));
    let [mut arguments, mut passes, mut keys, mut expressions]: [Vec<_>; 4] = Default::default();
    // What the code depends on: as `compiled_for_device` takes it, as `kernel` does, and as that passes it on.
    let [mut needed, mut taken, mut handed]: [Vec<_>; 3] = Default::default();
    let mut constants = Vec::new();
    for Input { argument, kind, .. } in inputs {
        let Some((name, bound)) = argument else { continue };
        let (reference, pass, key, expression) = match kind {
            Kind::Plain => {
                arguments.push(quote!(#name: impl #bound));
                passes.push(quote!(#support::Argument::pass(&#name, &mut #call);));
                continue;
            }
            Kind::Constant(value) => {
                constants.push(value);
                for list in [&mut arguments, &mut needed, &mut taken] {
                    list.push(quote!(#name: #bound));
                }
                expressions.push(quote!(#name));
                handed.push(quote!(#name));
                continue;
            }
            Kind::Closure(_) => (None, quote!(closure), quote!(#name), quote!(&#name)),
            Kind::Items(it) => {
                (Some(it), quote!(items), quote!(#support::key_of(#name)), quote!(&*#name))
            }
        };
        let on_gpu = bound.clone().into_iter().map(|token| match &token {
            proc_macro2::TokenTree::Ident(it) if it == "Recorder_" => quote!(::volten::Gpu),
            _ => token.into_token_stream(),
        });
        arguments.push(quote!(#name: #reference impl #bound));
        passes.push(quote!(#call = #call.#pass(#expression);));
        keys.push(key);
        expressions.push(expression);
        needed.push(quote!(#name: &impl #bound));
        taken.push(quote!(#name: impl #(#on_gpu)*));
        handed.push(quote!(&#name));
    }
    let lifetimes: Vec<_> = lifetimes.collect();
    let head = quote!(<#lifetime, #(#lifetimes,)* #recorder: ::volten::Recorder>);

    let returned =
        if let ReturnType::Type(_, ty) = &item.sig.output { Some(ungrouped(ty)) } else { None };
    let returned = returned.filter(|ty| !matches!(ty, Type::Tuple(it) if it.elems.is_empty()));
    let (returns, result) = match (returned, &options.format) {
        (None, None) => (quote!(#support::Returns::Nothing), None),
        (Some(ty), None) => (
            quote_spanned!(ty.span()=> ::volten::__private::rust::returns::<#ty>()),
            Some((
                quote!(::volten::Buffer<#ty, #recorder>),
                quote!(#support::EachMut<#ty>),
                quote!(call),
            )),
        ),
        (ty, Some(format)) => {
            let ty =
                ty.map_or_else(|| quote_spanned!(format.span()=> ()), ToTokens::to_token_stream);
            let format = with_variants(quote!(Format), format);
            (
                quote!(#support::returns_pixel::<#ty>(#format)),
                Some((
                    quote!(::volten::Image<#recorder>),
                    quote!(#support::WholeMut<::volten::rust::Texture>),
                    quote!(call_image),
                )),
            )
        }
    };
    let size =
        options.workgroup_size.as_ref().map_or_else(|| quote!(None), |size| quote!(Some(#size)));
    let dimension = options.dimension.iter().map(|it| with_variants(quote!(Dimension), it));
    let parameters = inputs.iter().map(|it| &it.parameter);
    let stand_ins = inputs
        .iter()
        .map(|it| if let Kind::Closure(ty) = &it.kind { ty.clone() } else { quote!(_) });
    let start = quote! {
        let mut #call = #support::Call::new(Self::compiled_for_device::<#recorder>(#(#expressions),*)?);
        #(#passes)*
    };
    let errors = "# Errors\n\nIf the function does what no device can, the arguments do not suit each other or the device, or memory runs out.";
    let call_function = result.as_ref().map(|(ty, _, method)| {
        quote! {
            /// Queues the kernel, and returns what its threads do.
            ///
            #[doc = #errors]
            #[track_caller]
            #vis fn call #head(#r: &#recorder, #(#arguments),*) -> ::volten::Result<#ty> #bounds {
                #start
                #call.#method(#r)
            }
        }
    });
    let (result_parameter, pass_result) = result
        .map(|(_, marker, _)| {
            (
                quote!(#last: impl #support::Argument<#marker, #recorder>),
                quote!(#support::Argument::pass(&#last, &mut #call);),
            )
        })
        .unzip();
    let (find, constants) = match constants.is_empty() {
        true => (quote!(compiled), None),
        false => (quote!(compiled_with), Some(quote!(::std::vec![#(#constants),*],))),
    };
    quote! {
        #[inline]
        #[track_caller]
        fn compiled_for_device #head(#(#needed),*) -> ::volten::Result<#support::Compiled> #bounds {
            #support::#find((#support::Slot::<Self>::new(), #(#keys),*), #constants || {
                let #call = #support::Slot::new();
                if false {
                    loop {}
                    #support::call(#call, Self::on_device(#(#support::never::<#stand_ins>()),*));
                }
                let #last = ::std::vec![#(#parameters),*];
                #support::Kernel::new(#name.into(), #support::Parameter::Closure(#call.instance(), ::std::vec![]), #last, #returns, ::core::option::Option::#size)
                    #(.with_dimension(#dimension))*
            })
        }

        /// The kernel, to save or to call with `args!`.
        ///
        /// # Errors
        ///
        /// If the function does what no device can.
        #[track_caller]
        #vis fn kernel<#lifetime, #(#lifetimes),*>(#(#taken),*) -> ::volten::Result<::volten::Kernel> #bounds {
            Self::compiled_for_device::<::volten::Gpu>(#(#handed),*).map(#support::Compiled::kernel)
        }

        #call_function

        /// Queues the kernel. If it returns a value, the last argument is where that goes.
        ///
        #[doc = #errors]
        #[track_caller]
        #vis fn run #head(#r: &#recorder, #(#arguments,)* #result_parameter) -> ::volten::Result<()> #bounds {
            #start
            #pass_result
            #call.run(#r)
        }
    }
}
