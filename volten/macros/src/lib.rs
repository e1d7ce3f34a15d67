//! The macros for kernels written in Rust. Use them through the `volten` crate, with its feature `rust`.
//!
//! Each leaves a function as it is, for the CPU, and adds its *twin*: a function that is never called,
//! and whose return type describes the original. The description holds the syntax tree, and a *shadow*
//! of the body, in which each literal, constant, operator and call is tied to a slot. rustc infers the
//! slots' types, and so tells the compiler what the tree's names mean. The shadow follows a `loop {}`,
//! so its types are checked, but its borrows are not, and it becomes no code.

mod body;
mod closure;
mod groups;
mod guide;
mod items;
mod kernel;
mod operators;
mod twin;

use proc_macro::TokenStream;
use quote::quote;
use syn::Error;

use self::groups::made_visible;
use self::twin::Mode;

/// Lets kernels call a function, or all the methods of an `impl` or a `trait`. Each stays an ordinary
/// Rust function too.
///
/// Every `impl` of a marked trait must be marked. An operator's `impl` can be, and so can one of `From`.
#[proc_macro_attribute]
pub fn function(options: TokenStream, item: TokenStream) -> TokenStream {
    if !options.is_empty() {
        let error = Error::new_spanned(
            proc_macro2::TokenStream::from(options),
            "`function` takes no options",
        );
        return with_error(item, error);
    }
    items::expand(made_visible(item.clone().into()), Mode::User)
        .map_or_else(|error| with_error(item, error), Into::into)
}

/// Makes a function the code of one thread. It stays an ordinary Rust function, and gains `NAME::call`
/// if it returns a value, `NAME::run` and `NAME::kernel`.
///
/// | Parameter | Is | In `call` and `run` |
/// |---|---|---|
/// | `x: T` | One value for all threads | A `T`, a buffer of one `T`, or a plan's `Param<T>` |
/// | `#[constant] x: T` | A value that it is compiled for, and that the options and `#[format(..)]` can name | A `T` |
/// | `#[each] x: T` or `&T` | This thread's element | `&buffer` or a `Slice` |
/// | `#[each] x: &mut T` | The same, to change | `&mut buffer` or a `SliceMut` |
/// | `x: &[T]` or `&Grid<T>` | A buffer to read anywhere | `&buffer` or a `Slice` |
/// | `x: &mut [T]`, `&mut Grid<T>` or `&[Atomic<T>]` | A buffer to write anywhere | `&mut buffer` or a `SliceMut` |
/// | `x: Thread` | This thread's coordinates | The thread count |
/// | `#[shared] x: &mut T` or `&T` | The workgroup's shared memory | Nothing |
/// | `x: &Texture`, `&TextureArray` or `&Texture3d` | An image to read or sample | `&image` or a `Level` |
/// | `#[format(Rgba8)] x: &mut Texture`, and so on | An image to write | `&mut image` or a `LevelMut` |
/// | `x: &Texture<Atomic<u32>>`, and so on | An image for atomics | `&mut image` or a `LevelMut` |
/// | `#[each_pixel] x: [f32; 4]`, `[u32; 4]` or `[i32; 4]` | This thread's pixel | `&image` or a `Level` |
/// | `x: Sampler` | A sampler | A `Sampler` |
/// | `x: impl Fn(A) -> B` | A function | A [`closure!`] |
///
/// | Option | Sets |
/// |---|---|
/// | `workgroup_size = [x, y, z]` | The threads in a workgroup |
/// | `format = Rgba8` | That the four numbers which it returns are a pixel of an image in that format |
/// | `dimension = D3` or `D2Array` | The dimension of that image, and of those with `#[each_pixel]` |
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    kernel::expand(made_visible(options.into()), made_visible(item.clone().into()))
        .map_or_else(|error| with_error(item, error), Into::into)
}

/// A closure for the device, to give to `map`, to an algorithm or to a kernel.
///
/// It can capture elements, `usize`s, `bool`s and a plan's `Param`s, which it sees as values, buffers,
/// which it sees as slices, and images and samplers. New values compile nothing.
#[proc_macro]
pub fn closure(input: TokenStream) -> TokenStream {
    closure::expand(made_visible(input.into())).unwrap_or_else(Error::into_compile_error).into()
}

/// Writes only the twins of an item, whose bodies may use `intrinsic!` and `on_host!`. It is for
/// volten's own library.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn twin(_: TokenStream, item: TokenStream) -> TokenStream {
    items::expand(item.into(), Mode::Library).unwrap_or_else(Error::into_compile_error).into()
}

/// Keeps the item, so that its uses draw no errors of their own.
/// The text of a page of volten's manual, for `volten::guide`.
#[doc(hidden)]
#[proc_macro]
pub fn page(name: TokenStream) -> TokenStream {
    guide::page(name.into()).unwrap_or_else(Error::into_compile_error).into()
}

fn with_error(item: TokenStream, error: Error) -> TokenStream {
    let (item, error) = (made_visible(item.into()), error.into_compile_error());
    quote!(#error #item).into()
}
