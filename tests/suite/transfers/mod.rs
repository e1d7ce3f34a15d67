//! Long transfers, pinned memory and futures.

mod futures;
mod long;
