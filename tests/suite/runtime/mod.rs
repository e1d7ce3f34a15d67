//! Buffers, arguments and the stream.

mod arguments;
mod barriers;
mod buffers;
mod checkout;
mod closing;
mod faults;
mod indirect;
mod injection;
pub(crate) mod large;
mod layouts;
mod locations;
mod memory;
mod programs;
mod setup;
mod threads;
mod watchdog;

use volten::{ArgumentProblem, Error, Kernel};

/// A complete shader with these declarations, whose body sees the thread's index as `i`.
pub(crate) fn shader(declarations: &str, body: &str) -> Kernel {
    let source = format!(
        "{declarations}
        @compute @workgroup_size(64)
        fn main(@builtin(global_invocation_id) id: vec3u) {{ let i = id.x; {body} }}"
    );
    Kernel::wgsl(&source).unwrap()
}

/// `data[i] += k`, as a complete shader with a uniform.
pub(crate) fn add_in_place() -> Kernel {
    shader(
        "@group(0) @binding(0) var<storage, read_write> data: array<u32>;
         @group(0) @binding(1) var<uniform> k: u32;",
        "if i < arrayLength(&data) { data[i] += k; }",
    )
}

/// `x + k`, as a value kernel.
pub(crate) fn add() -> Kernel {
    let builder = Kernel::builder().name("add").each::<u32>("x").scalar::<u32>("k");
    builder.returns::<u32>().wgsl("return x + k;").unwrap()
}

/// `output[i] = input[i] * 2`, as a short kernel.
fn twice() -> Kernel {
    let builder = Kernel::builder().name("twice").input::<u32>("input").output::<u32>("output");
    builder
        .threads("input")
        .wgsl("fn main(gid: vec3u) { output[gid.x] = input[gid.x] * 2u; }")
        .unwrap()
}

/// Asserts that `result` blames `name` for `expected`, and gives the message.
#[track_caller]
pub(crate) fn blames<T: std::fmt::Debug>(
    result: volten::Result<T>,
    name: &str,
    expected: ArgumentProblem,
) -> String {
    let error = result.unwrap_err();
    let Error::Argument { argument, problem, .. } = &error else { panic!("{error}") };
    assert_eq!((&**argument, *problem), (name, expected), "{error}");
    error.to_string()
}
