//! Built-in algorithms. Each takes a [`Gpu`](crate::Gpu) or a plan's builder, leaves its result on
//! the device, and needs no shader compiler.

mod built_in;
