//! Types with their memory layout: the language in which host data and shaders are compared.

use std::fmt;

/// A number type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)] // Each variant is the Rust type of its name.
pub enum Scalar {
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F16,
    F32,
    F64,
}

impl Scalar {
    pub(crate) const fn size(self) -> u32 {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// A type and the place of each of its bytes. Sizes, strides and offsets are in bytes, and whoever
/// makes one from outside data checks that its size fits a `u32`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    Scalar(Scalar),
    Vector {
        scalar: Scalar,
        len: u32,
    },
    /// `stride` separates columns, or rows if `row_major`.
    Matrix {
        scalar: Scalar,
        columns: u32,
        rows: u32,
        stride: u32,
        row_major: bool,
    },
    /// `len` is `None` if the bound buffer decides it.
    Array {
        element: Box<Type>,
        len: Option<u32>,
        stride: u32,
    },
    Struct {
        name: String,
        fields: Vec<Field>,
    },
}

/// A member of a struct.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Field {
    pub name: String,
    pub offset: u32,
    pub ty: Type,
}

impl Type {
    /// The element and stride of the array of open length that it is or ends in.
    pub(crate) fn open_array(&self) -> Option<(&Self, u32)> {
        match self {
            Self::Array { element, len: None, stride } => Some((element, *stride)),
            Self::Struct { fields, .. } => fields.iter().find_map(|field| field.ty.open_array()),
            _ => None,
        }
    }

    /// The bytes from its start to the end of its last number. An array of open length has none.
    pub(crate) fn size(&self) -> u32 {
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
