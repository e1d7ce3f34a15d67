//! Blocks of memory: making them, reusing them and giving them back.

mod allocator;
mod constants;
mod pool;
mod tenure;

pub(crate) use allocator::{Allocator, MAPPED_BYTES};
pub(crate) use constants::Constants;
pub(crate) use pool::{MemoryBlock, Pool, Purpose};
pub(crate) use tenure::Tenure;
