//! Calls of Rust kernels and closures, whose arguments rustc checks.

#![allow(clippy::missing_errors_doc, reason = "only the macros' expansions call these")]

pub(crate) mod adapters;
pub(crate) mod cache;
pub(crate) mod call;
pub mod captures;
pub(crate) mod elements;
mod epilogue;
pub(crate) mod linked;
pub(crate) mod map;
pub(crate) mod measure;
pub(crate) mod parameters;
pub(crate) mod row;
pub(crate) mod textures;
pub(crate) mod threads;
mod tuples;
