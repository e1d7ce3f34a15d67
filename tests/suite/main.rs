//! The integration tests. They are one binary, which also runs on a machine with no checkout.

// A helper that fails should fail its test, just as the test's own body would.
#![allow(clippy::unwrap_used)]

mod algo;
mod builder;
mod debugging;
mod devices;
mod images;
mod interop;
mod languages;
mod plans;
mod runtime;
mod rust;
mod safety;
mod shaders;
mod shipping;
mod transfers;
