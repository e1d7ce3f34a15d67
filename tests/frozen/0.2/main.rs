//! Programs written against what volten 0.2 adds. No file in this folder changes after the release.

mod signatures;
mod support;

/// Under this name, `cargo xtask test frozen` selects them.
#[path = "programs"]
mod frozen {
    mod algo;
    mod images;
    mod kernels;
    mod language;
    mod plans;
    mod products;
    mod saved;
}
