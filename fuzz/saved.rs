//! Saved kernels. The fuzzer's bytes get the length and checksum that they need.

#![no_main]

mod mutate;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    volten::fuzzing::saved(bytes);
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], len: usize, max: usize, seed: u32| {
    mutate::mutate(data, len, max, seed)
});
