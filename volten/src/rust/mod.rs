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

#[doc(hidden)]
pub mod support;

pub use crate::language::atomic::Atomic;
pub use crate::language::grid::Grid;
pub use crate::language::number::{Integer, Primitive};
pub use crate::language::random::{philox, philox_normal, philox_uniform};
pub use crate::language::texture::{Texture, Texture3d, TextureArray};
pub use crate::language::thread::Thread;
pub use crate::language::unroll::unroll;
pub use crate::language::{subgroup, workgroup};
pub use crate::resource::typed::call::Closure;
pub use crate::resource::typed::captures::GridRef;
pub use crate::resource::typed::elements::Elements;
pub use crate::resource::typed::linked::Returned;
pub use crate::resource::typed::map::Extent;
pub use crate::resource::typed::row::Row;
pub use crate::resource::typed::textures::TextureRef;
pub use crate::resource::typed::threads::Threads;
