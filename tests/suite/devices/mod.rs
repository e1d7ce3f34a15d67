//! Other people's devices, as imitations on the one at hand.

mod choice;
mod limits;
mod memory;
mod subgroups;

use volten_sys::Imitation;
use volten_tests::{TestGpu, gpu_with};

/// A device with this imitation, and no other.
fn imitating(imitation: Imitation) -> TestGpu {
    gpu_with(|builder| builder.imitate(&[imitation]))
}
