//! Seeing what a `Gpu` does.

mod checked;
mod labels;
mod logging;
mod profile;
