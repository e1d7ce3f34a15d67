//! What kernels written in Rust use. Start at [`kernel`](macro@crate::kernel),
//! [`function`](crate::function) and [`closure!`](crate::closure).
//!
//! ```
//! use volten::rust::{Grid, Thread};
//!
//! #[volten::kernel]
//! fn flip(thread: Thread, image: &Grid<u32>) -> u32 {
//!     image[[thread.x(), image.height() - 1 - thread.y()]]
//! }
//!
//! let gpu = volten::Gpu::new()?;
//! let image = gpu.upload(&[1, 2, 3, 4, 5, 6])?.with_shape([3, 2])?;
//! let on_device = flip::call(&gpu, image.shape(), &image)?.read()?;
//!
//! let image = Grid::new([3, 2], image.read()?);
//! let on_cpu: Vec<_> = Thread::all([3, 2]).map(|thread| flip(thread, &image)).collect();
//! assert_eq!(on_device, on_cpu);
//! # Ok::<(), volten::Error>(())
//! ```
//!
//! All of it works on the CPU too, where each thread is alone in its workgroup and its subgroup.

mod atomic;
mod grid;
mod library;
mod map;
mod number;
mod random;
pub mod subgroup;
pub(crate) mod support;
mod texture;
mod thread;
pub mod workgroup;

pub use atomic::Atomic;
pub use grid::Grid;
pub use map::{Elements, Extent};
pub(crate) use map::{generate, map, update};
pub use number::{Integer, Number};
pub use random::{philox, philox_normal, philox_uniform};
pub use support::call::Closure;
pub use texture::Texture;
pub use thread::{Thread, Threads};
