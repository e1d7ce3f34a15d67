//! What the programs share.

use volten::Gpu;

pub type Outcome = Result<(), Box<dyn std::error::Error>>;

/// Runs `test` on the device that the environment chooses, and fails if the validation layer says anything.
pub fn on_gpu(test: impl FnOnce(&Gpu) -> Outcome) -> Outcome {
    let gpu = Gpu::builder().validation(true).build()?;
    test(&gpu)?;
    gpu.wait()?;
    assert_eq!(gpu.stats().validation_errors, 0, "the validation layer complained");
    Ok(())
}

pub fn assert_near(found: &[f32], right: &[f32]) {
    let is_near = found.iter().zip(right).all(|(a, b)| (a - b).abs() < 1e-2);
    assert!(is_near && found.len() == right.len(), "{found:?} is not {right:?}");
}
