//! Gives each block that has no `binding` one of its own.
//!
//! glslang numbers only the blocks that it thinks live, and leaves the rest at 0. One that is named
//! under `if (false)` is still in the code, and would pass for a view of the real binding 0. So all
//! numbers are moved up by one while glslang runs, and what is then at 0 has none.
//!
//! Recent releases of glslang do not move a combined image and sampler. With one of those, the true
//! numbers come from a second run in which nothing is moved.

use rspirv::spirv::{Decoration, Op};
use shaderc::{CompileOptions, ResourceKind};

use crate::spirv::split_words;

const HEADER_WORDS: usize = 5;

/// Has glslang number all that is live, and add `offset` to the numbers.
pub(super) fn request(options: &mut CompileOptions<'_>, offset: u32) {
    use ResourceKind::{Buffer, Image, Sampler, StorageBuffer, Texture};
    options.set_auto_bind_uniforms(true);
    for kind in [Buffer, StorageBuffer, Image, Sampler, Texture] {
        options.set_binding_base(kind, offset);
    }
}

pub(super) fn may_have_combined_samplers(words: &[u32]) -> bool {
    split_words(words).1.any(|inst| inst[0] & 0xffff == Op::TypeSampledImage as u32)
}

/// Moves the numbers back, or takes those of the `unmoved` run, and gives new ones to the blocks that
/// glslang passed over.
pub(super) fn settle(mut words: Vec<u32>, unmoved: Option<&[u32]>) -> Vec<u32> {
    let mut unmoved = unmoved.map(<[u32]>::to_vec).unwrap_or_default();
    let mut unmoved = bindings(&mut unmoved).into_iter();
    let mut passed_over = Vec::new();
    let mut next = 0;
    for binding in bindings(&mut words) {
        let unmoved = unmoved.next();
        if *binding == 0 {
            passed_over.push(binding);
        } else {
            *binding = unmoved.map_or(*binding - 1, |number| *number);
            next = next.max(*binding + 1);
        }
    }
    passed_over.into_iter().zip(next..).for_each(|(binding, number)| *binding = number);
    words
}

/// The number in each decoration of a binding.
fn bindings(words: &mut [u32]) -> Vec<&mut u32> {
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
    bindings
}

#[cfg(test)]
mod tests {
    use super::*;

    fn module(numbers: &[u32]) -> Vec<u32> {
        let decorate =
            |&number| [4 << 16 | Op::Decorate as u32, 1, Decoration::Binding as u32, number];
        [0; HEADER_WORDS].into_iter().chain(numbers.iter().flat_map(decorate)).collect()
    }

    #[test]
    fn a_number_that_was_not_moved_up_is_not_moved_down() {
        assert_eq!(settle(module(&[5, 0, 6]), None), module(&[4, 6, 5]));
        assert_eq!(settle(module(&[5, 0, 5]), Some(&module(&[4, 0, 5]))), module(&[4, 6, 5]));
    }
}
