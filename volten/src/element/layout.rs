//! The layout of a Rust type, in a form that a constant can hold.

use crate::types::{Field, Scalar, Type};

/// Where each number of an [`Element`](super::Element) lies. Strides and offsets are in bytes.
#[derive(Debug)]
#[non_exhaustive]
#[allow(missing_docs)] // Only the derive macro names these.
pub enum Layout {
    Scalar(Scalar),
    Vector { scalar: Scalar, len: u32 },
    Matrix { scalar: Scalar, columns: u32, rows: u32, stride: u32 },
    Array { element: &'static Layout, len: u32, stride: u32 },
    Struct { name: &'static str, fields: &'static [FieldLayout] },
}

/// The name, offset and layout of a struct's field.
pub type FieldLayout = (&'static str, u32, &'static Layout);

impl From<&Layout> for Type {
    fn from(layout: &Layout) -> Self {
        match *layout {
            Layout::Scalar(scalar) => Self::Scalar(scalar),
            Layout::Vector { scalar, len } => Self::Vector { scalar, len },
            Layout::Matrix { scalar, columns, rows, stride } => {
                Self::Matrix { scalar, columns, rows, stride, row_major: false }
            }
            Layout::Array { element, len, stride } => {
                Self::Array { element: Box::new(element.into()), len: Some(len), stride }
            }
            Layout::Struct { name, fields } => {
                let field = |&(name, offset, layout): &FieldLayout| Field {
                    name: name.to_owned(),
                    offset,
                    ty: layout.into(),
                };
                Self::Struct { name: name.to_owned(), fields: fields.iter().map(field).collect() }
            }
        }
    }
}
