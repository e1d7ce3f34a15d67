//! Programs written against volten 0.1. No file in this folder is ever changed.

mod signatures;
mod support;

/// Under this name, `cargo xtask test frozen` selects them.
#[path = "programs"]
mod frozen {
    mod algo;
    mod buffers;
    mod build;
    mod builder;
    mod built_in;
    mod calls;
    mod command;
    mod debug;
    mod devices;
    mod elements;
    mod environment;
    mod errors;
    mod generated;
    mod images;
    mod interop;
    mod plans;
    mod saved;
    mod shaders;
    mod sys;
    mod transfers;
}
