//! `algo` uses the public API alone, since its source builds and runs as another crate's.

// What `algo` calls `crate::` is volten's root as a user sees it.
use volten::*;

#[path = "../src/algo/mod.rs"]
pub mod algo;

#[test]
fn a_copy_of_the_algorithms_runs() -> Result<()> {
    let gpu = Gpu::builder().validation(true).build()?;
    assert_eq!(algo::sum(&gpu, &gpu.upload(&[1u32, 2, 3])?)?.read()?, [6]);
    assert_eq!(gpu.stats().validation_errors, 0);
    Ok(())
}
