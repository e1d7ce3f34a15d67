//! Writes the Rust module: for each kernel, a struct of its arguments that can run it.
//!
//! The module is for `include!`, so it has no inner attributes. It names everything outside itself
//! by an absolute path, so that no name in a shader can capture one, and its type parameters have an
//! underscore where no struct's name can. It depends only on the saved kernels, and finds them
//! beside itself.

mod arguments;
mod names;
mod types;

use std::collections::HashSet;

use self::arguments::{Argument, Kind};
use self::names::identifier;
use self::types::Types;
use super::invalid;
use super::output::{BANNER, file_name};
use crate::error::Result;
use crate::kernel::Kernel;

pub(super) use names::{camel_case, snake_case};

/// The shader chooses the names and the fields, and a program may use only some kernels.
const ALLOW: &str = "#[allow(dead_code, non_camel_case_types, non_snake_case, unreachable_pub)]
#[allow(missing_copy_implementations, unused_qualifications)]
#[allow(clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]";

pub(super) fn module(kernels: &[Kernel]) -> Result<String> {
    let shader_types = kernels.iter().map(Kernel::interface).flat_map(|interface| {
        interface.buffers.iter().map(|buffer| &buffer.ty).chain(interface.members().map(|m| &m.ty))
    });
    let mut types =
        Types::new(shader_types, kernels.iter().map(|k| camel_case(k.name())).collect());
    let translate = |kernel| {
        arguments::of(kernel, &mut types).map_err(|reason| {
            invalid(format!("cannot write the Rust for `{}`: {reason}", kernel.name()))
        })
    };
    let arguments = kernels.iter().map(translate).collect::<Result<Vec<_>>>()?;

    let functions =
        kernels.iter().zip(&arguments).map(|(kernel, args)| items(kernel, args, &types));
    let (names, code): (Vec<_>, String) = types.declarations().chain(functions).unzip();
    match repeated(&names) {
        Some(name) => Err(invalid(format!(
            "two Rust types would be named `{name}`; rename a shader or one of its structs"
        ))),
        None => Ok(format!("// {BANNER}\n{code}")),
    }
}

/// The name of a kernel's struct, and all the code for that kernel.
fn items(kernel: &Kernel, arguments: &[Argument], types: &Types) -> (String, String) {
    let (mut fields, mut bounds, mut sets) = (String::new(), String::new(), String::new());
    let mut parameters = Vec::new();
    for Argument { name, field, kind } in arguments {
        let (about, ty) = describe(name, kind, types);
        // A borrow's field has a type of its own, so that a caller writes no `.into()`, and the
        // struct needs no lifetime and no recorder.
        let (field_type, value) = match kind {
            Kind::Padded(_, used) => {
                (ty, format!("::volten::build::embed::unpadded::<{used}>(self.{field})"))
            }
            Kind::Value(_) | Kind::Sampler => (ty, format!("self.{field}")),
            _ => {
                let parameter = format!("B_{}", parameters.len());
                bounds += &format!("\n        {parameter}: ::core::convert::Into<{ty}>,");
                parameters.push(parameter.clone());
                (parameter.clone(), format!("{parameter}::into(self.{field})"))
            }
        };
        fields += &format!("\n    /// {about}\n    pub {field}: {field_type},");
        sets += &format!("\n            .set({name:?}, {value})");
    }

    let name = kernel.name();
    let (function, owner) = (identifier(name), identifier(&camel_case(name)));
    let generics =
        if parameters.is_empty() { String::new() } else { format!("<{}>", parameters.join(", ")) };
    let ([x, y, z], file) = (kernel.interface().workgroup_size, file_name(name));
    let code = format!(
        "
/// The kernel `{name}`, which is loaded on first use.
///
/// # Errors
/// If it was compiled by a later release of volten.
{ALLOW}
#[track_caller]
pub fn {function}() -> ::volten::Result<&'static ::volten::Kernel> {{
    // SAFETY: volten compiled and hardened this file.
    ::volten::__embedded_kernel!(unsafe {file:?})
}}

/// The arguments of the kernel `{name}`, whose workgroups are {x} x {y} x {z} threads.
{ALLOW}
#[derive(Debug)]
#[must_use = \"a kernel does nothing until it is run\"]
pub struct {owner}{generics} {{{fields}
}}

{ALLOW}
impl{generics} {owner}{generics} {{
    /// Queues the kernel on a `Gpu` or in a plan. `threads` is rounded up to whole workgroups.
    ///
    /// # Errors
    /// As `Gpu::run`.
    #[track_caller]
    pub fn run<'a, R_>(
        self,
        on: &R_,
        threads: impl ::core::convert::Into<::volten::Shape>,
    ) -> ::volten::Result<()>
    where
        R_: ::volten::Recorder,{bounds}
    {{
        ::volten::Recorder::run(on, self::{function}()?, self.into_args().threads(threads))
    }}

    /// The arguments alone, for a call that is sized in another way.
    pub fn into_args<'a, R_>(self) -> ::volten::Args<'a, R_>
    where
        R_: ::volten::Recorder,{bounds}
    {{
        ::volten::Args::new(){sets}
    }}
}}
"
    );
    (owner, code)
}

/// The doc comment of a field, and the type that the kernel gets for it.
fn describe(name: &str, kind: &Kind, types: &Types) -> (String, String) {
    let fixed = |about: &str, ty: &str| (about.to_owned(), ty.to_owned());
    let buffer = |usage, element, view| {
        let ty = types.code(element);
        let about = format!("{usage}Buffer<{ty}>` or a `{view}`.");
        (about, format!("::volten::{view}<'a, {ty}, R_>"))
    };
    match kind {
        Kind::Value(ty) | Kind::Padded(ty, _) => {
            (format!("The value of `{name}`."), types.code(ty))
        }
        Kind::Read(element) => buffer("Read: a `&", element, "Slice"),
        Kind::Write(element) => buffer("Written: a `&mut ", element, "SliceMut"),
        Kind::ReadImage => fixed("Read: an `&Image`.", "&'a ::volten::Image<R_>"),
        Kind::WriteImage => fixed("Written: an `&mut Image`.", "&'a mut ::volten::Image<R_>"),
        Kind::Sampled => fixed("Read: `image.sampled(sampler)`.", "::volten::Sampled<'a, R_>"),
        Kind::Sampler => fixed("The sampler.", "::volten::Sampler"),
    }
}

/// The first name that comes twice.
fn repeated<'a>(names: impl IntoIterator<Item = &'a String>) -> Option<&'a String> {
    let mut seen = HashSet::new();
    names.into_iter().find(|&name| !seen.insert(name))
}
