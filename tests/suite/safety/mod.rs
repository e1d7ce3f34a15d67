//! What the safe constructors promise, on a device.

mod images;
mod indices;
mod limits;
mod memory;
mod variants;

use volten::{Fallback, Kernel};
use volten_tests::{TestGpu, gpu, gpu_with};

/// One device that relies on its own robustness, and one on which volten guards each access.
fn both_gpus() -> [TestGpu; 2] {
    [gpu(), gpu_with(|builder| builder.fallback(Fallback::StorageGuards))]
}

fn glsl(source: &str) -> Kernel {
    Kernel::glsl(&format!("#version 450\n{source}")).unwrap()
}

fn wgsl(source: &str) -> Kernel {
    Kernel::wgsl(source).unwrap()
}
