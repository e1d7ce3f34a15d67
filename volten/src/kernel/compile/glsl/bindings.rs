//! Gives each block that has no `binding` one of its own.
//!
//! glslang numbers only the blocks that it thinks live, and leaves the rest at 0. One that is named
//! under `if (false)` is still in the code, and would pass for a view of the real binding 0. So all
//! numbers are moved up by one while glslang runs, and what is then at 0 has none.

use rspirv::spirv::{Decoration, Op};
use shaderc::{CompileOptions, ResourceKind};

const HEADER_WORDS: usize = 5;

pub(super) fn request(options: &mut CompileOptions<'_>) {
    use ResourceKind::{Buffer, Image, Sampler, StorageBuffer, Texture};
    options.set_auto_bind_uniforms(true);
    for kind in [Buffer, StorageBuffer, Image, Sampler, Texture] {
        options.set_binding_base(kind, 1);
    }
}

/// Moves the numbers back, and gives new ones to the blocks that glslang passed over.
pub(super) fn settle(mut words: Vec<u32>) -> Vec<u32> {
    let mut bindings = Vec::new();
    let mut rest = words.get_mut(HEADER_WORDS..).unwrap_or_default();
    while let Some(len) = rest.first().map(|first| (first >> 16).max(1) as usize)
        && let Some(instruction) = rest.split_off_mut(..len)
    {
        if let [first, _, decoration, binding] = instruction
            && (*first & 0xffff, *decoration) == (Op::Decorate as u32, Decoration::Binding as u32)
        {
            bindings.push(binding);
        }
    }
    let mut last = bindings.iter().map(|binding| **binding).max().unwrap_or(0);
    for binding in bindings {
        if *binding == 0 {
            last += 1;
            *binding = last;
        }
        *binding -= 1;
    }
    words
}
