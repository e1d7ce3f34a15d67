//! Short kernels, value kernels and element types, in both languages.

mod advice;
mod elements;
mod errors;
mod images;
mod legal;
mod names;
pub(crate) mod pixels;
mod short;
mod value;

use volten::{Kernel, KernelBuilder};

/// One kernel in each language.
#[track_caller]
pub(crate) fn both(builder: &KernelBuilder, wgsl: &str, glsl: &str) -> [Kernel; 2] {
    [builder.clone().name("wgsl").wgsl(wgsl), builder.clone().name("glsl").glsl(glsl)]
        .map(|kernel| kernel.unwrap_or_else(|error| panic!("{error}")))
}

/// Compares long buffers, and shows only the first difference.
#[track_caller]
fn assert_each<T: PartialEq + std::fmt::Debug>(got: &[T], len: usize, right: impl Fn(usize) -> T) {
    assert_eq!(got.len(), len);
    for (index, got) in got.iter().enumerate() {
        assert_eq!(*got, right(index), "element {index} of {len}");
    }
}

fn count(len: usize) -> Vec<u32> {
    (0..len as u32).collect()
}
