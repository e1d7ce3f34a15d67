//! The layout of a Rust type, in a form that a constant can hold.

use crate::scalar::Scalar;

/// Where each number of a Rust type lies. Strides and offsets are in bytes.
#[derive(Debug)]
#[non_exhaustive]
pub enum Layout {
    /// One number.
    Scalar(Scalar),
    /// A vector: its number type and its length.
    Vector(Scalar, u32),
    /// A matrix: its number type, its columns and rows, and the stride of its columns.
    Matrix(Scalar, [u32; 2], u32),
    /// An array: its element, its length and its stride.
    Array(&'static Layout, u32, u32),
    /// A struct: its name and its fields.
    Struct(&'static str, &'static [FieldLayout]),
}

/// The name, offset and layout of a struct's field.
pub type FieldLayout = (&'static str, u32, &'static Layout);
