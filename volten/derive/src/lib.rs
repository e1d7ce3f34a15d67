//! Derive macros for volten. Use them through the `volten` crate, with its feature `derive`.

mod element;

use proc_macro::TokenStream;
use syn::{DeriveInput, Error, parse_macro_input};

/// Makes a struct an element type, which short and value kernels declare under its Rust name.
///
/// The struct must be `bytemuck::Pod`, and each field an element type. The fields of a tuple
/// struct are `_0`, `_1` and so on. A `#[repr(transparent)]` struct is its one field.
#[proc_macro_derive(Element)]
pub fn derive_element(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    element::derive(&input).unwrap_or_else(Error::into_compile_error).into()
}
