//! SPIR-V, through reflection and every rewrite. A saved kernel stands for the code in it, so
//! those serve as seeds too.

#![no_main]

mod mutate;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    volten::fuzzing::spirv(bytes);
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], len: usize, max: usize, seed: u32| {
    mutate::mutate(data, len, max, seed)
});
