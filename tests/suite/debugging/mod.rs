//! Seeing what a `Gpu` does.

mod labels;
mod profile;
