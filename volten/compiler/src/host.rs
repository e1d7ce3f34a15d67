//! Whether the host's data means to a shader what it means to Rust.
//!
//! Each number of the shader's type must lie on a number of the same kind in the host's. A type
//! that is only known to be `Pod` is judged by its size.

use volten_types::{Layout, Scalar};

use crate::types::Type;

/// A Rust type, as far as it is known.
#[derive(Debug)]
pub struct HostType {
    name: &'static str,
    size: u64,
    ty: Option<Type>,
}

impl HostType {
    /// `layout` is `None` for a type that is only known to be `Pod`.
    pub fn new(name: &'static str, size: u64, layout: Option<&Layout>) -> Self {
        Self { name, size, ty: layout.map(Type::from) }
    }

    /// Checks a buffer of these elements against a buffer that holds `shader`.
    ///
    /// # Errors
    ///
    /// A description of the mismatch.
    pub fn check_buffer(&self, shader: &Type) -> Result<(), String> {
        let fits = match shader {
            Type::Array { element, stride, .. } => self.fits_elements(element, (*stride).into()),
            _ if self.ty.is_none() || self.fits_value(shader) => true,
            // A header, or a struct of several kinds of number, has to travel as one of them.
            _ => match (self.ty.as_ref().and_then(only_scalar), shader.open_array()) {
                (Some(scalar), _) => {
                    scalar == Scalar::U8
                        || !each_number(shader, 0, &mut |_, kind| !accepts(kind, scalar))
                }
                (None, Some((element, stride))) => {
                    u64::from(shader.size()) % self.size == 0
                        && self.fits_elements(element, stride.into())
                }
                (None, None) => false,
            },
        };
        match shader {
            _ if fits => Ok(()),
            Type::Array { element, stride, .. } => {
                Err(self.mismatch(Usage::Elements, element, *stride))
            }
            _ => Err(self.mismatch(Usage::Contents, shader, shader.size())),
        }
    }

    /// Checks that it is, one for one, the element of the open array `shader`.
    ///
    /// # Errors
    ///
    /// A description of the mismatch.
    pub fn check_elements(&self, shader: &Type) -> Result<(), String> {
        self.check_each(Usage::Elements, shader)
    }

    /// As [`Self::check_elements`], for the buffer that a value kernel returns.
    ///
    /// # Errors
    ///
    /// A description of the mismatch.
    pub fn check_result(&self, shader: &Type) -> Result<(), String> {
        self.check_each(Usage::Result, shader)
    }

    fn check_each(&self, usage: Usage, shader: &Type) -> Result<(), String> {
        let (element, stride) = shader.open_array().unwrap_or((shader, 0));
        match self.size == stride.into() && self.holds(element, 0) {
            true => Ok(()),
            false => Err(self.mismatch(usage, element, stride)),
        }
    }

    /// Checks a value of it against a member or block of type `shader`. One that passes is at least
    /// as large.
    ///
    /// # Errors
    ///
    /// A description of the mismatch.
    pub fn check_value(&self, shader: &Type) -> Result<(), String> {
        if self.fits_value(shader) {
            Ok(())
        } else {
            Err(self.mismatch(Usage::Value, shader, shader.size()))
        }
    }

    fn fits_elements(&self, element: &Type, stride: u64) -> bool {
        if self.size == stride {
            return self.holds(element, 0);
        }
        // Numbers may be regrouped, such as `f32`s as `vec4`s, unless padding would shift them.
        let mut bytes = 0;
        each_number(element, 0, &mut |_, scalar| {
            bytes += u64::from(scalar.size());
            true
        });
        let is_struct = |ty: &Type| matches!(ty, Type::Struct { .. });
        let may_regroup = match &self.ty {
            Some(ty) => !(is_struct(ty) && is_struct(element)),
            None => !is_struct(element) && self.size > stride,
        };
        may_regroup
            && bytes == stride
            && (self.size.is_multiple_of(stride) || stride.is_multiple_of(self.size))
            && (0..self.size.div_ceil(stride)).all(|i| self.holds(element, i * stride))
    }

    /// The host's type may end in the padding that the shader's would have in an array.
    fn fits_value(&self, shader: &Type) -> bool {
        let size = u64::from(shader.size());
        let padded = match *shader {
            Type::Scalar(_) => size,
            Type::Vector { scalar, len } => (len.next_power_of_two() * scalar.size()).into(),
            _ => size.next_multiple_of(16),
        };
        shader.open_array().is_none()
            && (size..=padded).contains(&self.size)
            && self.holds(shader, 0)
    }

    /// Whether a row of host values has a `shader` at `offset`.
    fn holds(&self, shader: &Type, offset: u64) -> bool {
        let Some(host) = &self.ty else { return true };
        fields_line_up(shader, host)
            && each_number(shader, offset, &mut |at, kind| {
                scalar_at(host, (at % self.size) as u32).is_some_and(|scalar| accepts(kind, scalar))
            })
    }

    fn mismatch(&self, usage: Usage, shader: &Type, bytes: u32) -> String {
        let host = self.ty.as_ref().map_or(format!("`{}`", self.name), Type::to_string);
        let (size, advice) = (self.size, self.advice(usage, shader, bytes));
        let (expected, got) = match usage {
            Usage::Value | Usage::Contents => ("expected", "got"),
            Usage::Elements => ("expected elements of", "got"),
            Usage::Result => ("the kernel returns", "and the call asks for"),
        };
        format!("{expected} {shader} ({bytes} bytes), {got} {host} ({size} bytes); {advice}")
    }

    fn advice(&self, usage: Usage, shader: &Type, bytes: u32) -> String {
        let is_index = matches!(self.name, "usize" | "isize");
        let is_number = is_index || matches!(self.ty, Some(Type::Scalar(_)));
        let is_bytes = matches!(self.ty, Some(Type::Scalar(Scalar::U8 | Scalar::I8)));
        match (usage, shader) {
            (Usage::Result, Type::Scalar(scalar)) => format!("write `call::<{scalar}>`"),
            (Usage::Result, _) => "write `call::<T>` with the `T` of its `returns::<T>()`".into(),
            (Usage::Value, Type::Scalar(Scalar::F16)) if is_number => {
                "convert it with `half::f16::from_f32`".into()
            }
            (Usage::Value, Type::Scalar(scalar)) if is_index => {
                format!("convert it with `as {scalar}`")
            }
            (Usage::Value, Type::Scalar(scalar)) if is_number => {
                format!("convert it with `as {scalar}`, or write a literal as `1{scalar}`")
            }
            (Usage::Elements | Usage::Contents, Type::Scalar(scalar)) if is_number => format!(
                "convert the numbers before the upload, or, if the bytes are right as they are, \
                 pass `buffer.slice(..).cast::<{scalar}>()?`"
            ),
            (Usage::Elements | Usage::Contents, _)
                if is_bytes || is_number && matches!(shader, Type::Struct { .. }) =>
            {
                format!(
                    "if the bytes are laid out as the shader's, pass \
                     `buffer.slice(..).cast::<Raw>()?`, where `Raw` is a `Pod` type such as \
                     `#[repr(C)] struct Raw([u8; {bytes}])`"
                )
            }
            _ => "give the Rust type the shader's numbers at the shader's offsets, with padding \
                  fields where needed"
                .into(),
        }
    }
}

/// What a Rust type is being used as.
#[derive(Clone, Copy)]
enum Usage {
    Value,
    /// The element of a buffer that holds an array.
    Elements,
    /// The element of a buffer that holds anything else.
    Contents,
    /// The element of the buffer that a call returns.
    Result,
}

/// A `u32` may also be read from smaller numbers that are packed into it, as pixels are.
fn accepts(shader: Scalar, host: Scalar) -> bool {
    shader == host || (shader == Scalar::U32 && host.size() < 4)
}

/// Catches two structs whose numbers are all of one kind but lie differently: no field of the
/// host's may be elsewhere than its namesake, or start in padding and reach into a field.
fn fields_line_up(shader: &Type, host: &Type) -> bool {
    match (shader, host) {
        (Type::Struct { fields: theirs, .. }, Type::Struct { fields: ours, .. }) => {
            ours.iter().all(|field| {
                let inside = field.offset + 1..field.offset + field.ty.size();
                match theirs.iter().find(|other| other.name == field.name) {
                    Some(namesake) => {
                        namesake.offset == field.offset && fields_line_up(&namesake.ty, &field.ty)
                    }
                    None => {
                        scalar_at(shader, field.offset).is_some()
                            || !theirs.iter().any(|other| inside.contains(&other.offset))
                    }
                }
            })
        }
        (Type::Array { element: theirs, .. }, Type::Array { element: ours, .. }) => {
            fields_line_up(theirs, ours)
        }
        _ => true,
    }
}

/// Whether `test` holds for the offset and kind of each number in `ty`, which starts at `offset`.
/// An open array counts as one element.
fn each_number(ty: &Type, offset: u64, test: &mut impl FnMut(u64, Scalar) -> bool) -> bool {
    let at = |index: u32, stride: u32| u64::from(index) * u64::from(stride);
    match *ty {
        Type::Scalar(scalar) => test(offset, scalar),
        Type::Vector { scalar, len } => {
            (0..len).all(|i| test(offset + at(i, scalar.size()), scalar))
        }
        Type::Matrix { scalar, columns, rows, stride, row_major } => {
            let (lines, len) = if row_major { (rows, columns) } else { (columns, rows) };
            (0..lines)
                .all(|i| each_number(&Type::Vector { scalar, len }, offset + at(i, stride), test))
        }
        Type::Array { ref element, len, stride } => {
            (0..len.unwrap_or(1)).all(|i| each_number(element, offset + at(i, stride), test))
        }
        Type::Struct { ref fields, .. } => fields
            .iter()
            .all(|field| each_number(&field.ty, offset + u64::from(field.offset), test)),
    }
}

/// The number that starts at `offset`.
fn scalar_at(ty: &Type, offset: u32) -> Option<Scalar> {
    if offset >= ty.size() {
        return None;
    }
    match *ty {
        Type::Scalar(scalar) | Type::Vector { scalar, .. } | Type::Matrix { scalar, .. } => {
            offset.is_multiple_of(scalar.size()).then_some(scalar)
        }
        Type::Array { ref element, stride, .. } => scalar_at(element, offset % stride),
        Type::Struct { ref fields, .. } => {
            fields.iter().find_map(|field| scalar_at(&field.ty, offset.checked_sub(field.offset)?))
        }
    }
}

/// The kind of all numbers in `ty`, if there is just one.
fn only_scalar(ty: &Type) -> Option<Scalar> {
    let first = scalar_at(ty, 0)?;
    each_number(ty, 0, &mut |_, scalar| scalar == first).then_some(first)
}
