//! `#[derive(Element)]`: describes a struct's fields at the offsets that the compiler gave them.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Field, Member, Result, parse_quote};

pub(crate) fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let ident = &input.ident;
    let Data::Struct(data) = &input.data else {
        let message = "only a struct can derive `Element`; shaders have no enums or unions, so \
                       store a number";
        return Err(Error::new(ident.span(), message));
    };
    let forms = data.fields.iter().zip(data.fields.members()).map(|(Field { ty, .. }, member)| {
        let name = match &member {
            Member::Named(name) => name.unraw().to_string(),
            Member::Unnamed(place) => place.index.to_string(),
        };
        let form = element_item(ty, "FORM");
        quote!(#name, #form)
    });
    let form = match is_transparent(input) && data.fields.len() == 1 {
        true => quote!(Wrapper(#(#forms)*)),
        false => quote!(Fields(&[#((#forms)),*])),
    };
    let layout = match data.fields.iter().collect::<Vec<_>>()[..] {
        [] => return Err(Error::new(ident.span(), "an `Element` needs at least one field")),
        [field] if is_transparent(input) => element_item(&field.ty, "LAYOUT"),
        _ => {
            let name = ident.unraw().to_string();
            let fields = data.fields.iter().zip(data.fields.members()).map(|(field, member)| {
                let name = match &member {
                    Member::Named(name) => name.unraw().to_string(),
                    Member::Unnamed(place) => format!("_{}", place.index),
                };
                let layout = element_item(&field.ty, "LAYOUT");
                quote!((#name, ::core::mem::offset_of!(Self, #member) as u32, #layout))
            });
            quote!(&::volten::__private::Layout::Struct(#name, &[#(#fields),*]))
        }
    };

    let mut generics = input.generics.clone();
    if !generics.params.is_empty() {
        let bounds = &mut generics.make_where_clause().predicates;
        bounds.push(parse_quote!(Self: ::volten::__private::Pod));
        for Field { ty, .. } in &data.fields {
            bounds.push(parse_quote!(#ty: ::volten::Element));
        }
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        impl #parameters ::volten::Element for #ident #arguments #bounds {
            const LAYOUT: &'static ::volten::__private::Layout = {
                ::core::assert!(
                    ::core::mem::size_of::<Self>() <= u32::MAX as usize,
                    "an element must be smaller than 4 GiB",
                );
                #layout
            };
            const FORM: &'static ::volten::__private::Form = &::volten::__private::Form::#form;
        }
    })
}

/// Carries the field's span, so that a type that is no element is reported there.
fn element_item(ty: &syn::Type, name: &str) -> TokenStream {
    let name = syn::Ident::new(name, ty.span());
    quote_spanned!(ty.span()=> <#ty as ::volten::Element>::#name)
}

fn is_transparent(input: &DeriveInput) -> bool {
    let mut reprs = input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr"));
    reprs.any(|repr| repr.parse_args::<syn::Ident>().is_ok_and(|word| word == "transparent"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_has_no_shader_type_is_refused_with_the_reason() {
        let cases: [(DeriveInput, _); 4] = [
            (parse_quote! { enum Choice { Only } }, "no enums or unions"),
            (parse_quote! { union Either { a: u32 } }, "no enums or unions"),
            (parse_quote! { struct Unit; }, "at least one field"),
            (parse_quote! { struct Empty {} }, "at least one field"),
        ];
        for (input, reason) in cases {
            assert!(derive(&input).unwrap_err().to_string().contains(reason));
        }
    }
}
