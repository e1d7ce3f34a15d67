//! Types with their memory layout: the language in which host data and shaders are compared.

use std::fmt;

use volten_types::{FieldLayout, Layout, Scalar};

/// A type and the offset of each of its bytes. Sizes, strides and offsets are in bytes, and whoever
/// makes one from outside data checks that its size fits a `u32`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// One number.
    Scalar(Scalar),
    /// A vector.
    #[non_exhaustive]
    Vector {
        /// The type of its numbers.
        scalar: Scalar,
        /// How many it has.
        len: u32,
    },
    /// A matrix.
    #[non_exhaustive]
    Matrix {
        /// The type of its numbers.
        scalar: Scalar,
        /// How many columns it has.
        columns: u32,
        /// How many rows.
        rows: u32,
        /// The distance between columns, or rows if `row_major`.
        stride: u32,
        /// Whether the numbers of a row lie together.
        row_major: bool,
    },
    /// An array.
    #[non_exhaustive]
    Array {
        /// The type of its elements.
        element: Box<Type>,
        /// `None` if the bound buffer decides it.
        len: Option<u32>,
        /// The distance between its elements.
        stride: u32,
    },
    /// A struct.
    #[non_exhaustive]
    Struct {
        /// Its name.
        name: String,
        /// Its members, in the order of their declaration.
        fields: Vec<Field>,
    },
}

/// A member of a struct.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Field {
    /// Its name.
    pub name: String,
    /// Where it starts.
    pub offset: u32,
    /// Its type.
    pub ty: Type,
}

impl From<&Layout> for Type {
    fn from(layout: &Layout) -> Self {
        match *layout {
            Layout::Scalar(scalar) => Self::Scalar(scalar),
            Layout::Vector(scalar, len) => Self::Vector { scalar, len },
            Layout::Matrix(scalar, [columns, rows], stride) => {
                Self::Matrix { scalar, columns, rows, stride, row_major: false }
            }
            Layout::Array(element, len, stride) => {
                Self::Array { element: Box::new(element.into()), len: Some(len), stride }
            }
            Layout::Struct(name, fields) => {
                let field = |&(name, offset, layout): &FieldLayout| Field {
                    name: name.to_owned(),
                    offset,
                    ty: layout.into(),
                };
                Self::Struct { name: name.to_owned(), fields: fields.iter().map(field).collect() }
            }
            _ => unreachable!("volten-types is of this crate's own version"),
        }
    }
}

impl Type {
    /// The element and stride of the array of open length that it is or ends in.
    #[inline(never)]
    pub fn open_array(&self) -> Option<(&Self, u32)> {
        match self {
            Self::Array { element, len: None, stride } => Some((element, *stride)),
            Self::Struct { fields, .. } => fields.iter().find_map(|field| field.ty.open_array()),
            _ => None,
        }
    }

    /// The bytes from its start to the end of its last number. An array of open length has none.
    pub fn size(&self) -> u32 {
        match *self {
            Self::Scalar(scalar) => scalar.size(),
            Self::Vector { scalar, len } => scalar.size() * len,
            Self::Matrix { scalar, columns, rows, stride, row_major } => {
                let (lines, len) = if row_major { (rows, columns) } else { (columns, rows) };
                (lines - 1) * stride + len * scalar.size()
            }
            Self::Array { len: None | Some(0), .. } => 0,
            Self::Array { ref element, len: Some(len), stride } => {
                (len - 1) * stride + element.size()
            }
            Self::Struct { ref fields, .. } => {
                fields.iter().map(|field| field.offset + field.ty.size()).max().unwrap_or(0)
            }
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(scalar) => write!(f, "{scalar}"),
            Self::Vector { scalar, len } => write!(f, "vec{len}<{scalar}>"),
            Self::Matrix { scalar, columns, rows, stride, row_major } => {
                write!(f, "mat{columns}x{rows}<{scalar}>")?;
                match row_major {
                    true => write!(f, " (rows {stride} bytes apart)"),
                    false if *stride == rows * scalar.size() => Ok(()),
                    false => write!(f, " (columns {stride} bytes apart)"),
                }
            }
            Self::Array { element, len, stride } => {
                match len {
                    Some(len) => write!(f, "[{element}; {len}]")?,
                    None => write!(f, "[{element}]")?,
                }
                if *stride != element.size() {
                    write!(f, " (elements {stride} bytes apart)")?;
                }
                Ok(())
            }
            Self::Struct { name, fields } => {
                write!(f, "{name} {{")?;
                for (i, Field { name, offset, ty }) in fields.iter().enumerate() {
                    write!(f, "{} {name}: {ty} at {offset}", if i == 0 { "" } else { "," })?;
                }
                f.write_str(" }")
            }
        }
    }
}
