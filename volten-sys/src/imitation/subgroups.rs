//! Code in which `gl_SubgroupSize` is wrong.

const HEADER_WORDS: usize = 5;
/// The word of the header that is above every id.
const BOUND: usize = 3;

const OP_LOAD: u32 = 61;
const OP_DECORATE: u32 = 71;
const OP_I_ADD: u32 = 128;
const BUILT_IN: u32 = 11;
const SUBGROUP_SIZE: u32 = 36;

/// A valid module, in which each load of `SubgroupSize` returns twice what it did.
pub(crate) fn double_subgroup_size(spirv: &[u32]) -> Vec<u32> {
    let (header, mut rest) = spirv.split_at(HEADER_WORDS);
    let (mut out, mut variables) = (header.to_vec(), Vec::new());
    while let Some(&head) = rest.first() {
        let instruction;
        (instruction, rest) = rest.split_at(head as usize >> 16);
        let start = out.len();
        out.extend(instruction);
        match (head & 0xffff, &instruction[1..]) {
            (OP_DECORATE, &[variable, BUILT_IN, SUBGROUP_SIZE]) => variables.push(variable),
            (OP_LOAD, &[ty, result, pointer, ..]) if variables.contains(&pointer) => {
                let real = out[BOUND];
                out[BOUND] += 1;
                out[start + 2] = real;
                out.extend([5 << 16 | OP_I_ADD, ty, result, real, real]);
            }
            _ => {}
        }
    }
    out
}
