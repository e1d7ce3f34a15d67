//! Rust types with the layout of shader types.
//!
//! Every gap in the shader's layout is spelled out, so each type is `Pod` and has each number at
//! the shader's offset. Structs of one name and layout are one Rust type in all kernels.

use std::collections::HashMap;

use volten_compiler::{Field, Type};
use volten_types::Scalar;

use super::names::{camel_case, identifier};

/// A Rust type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Rust {
    Number(Scalar),
    Array(Box<Rust>, u32),
    /// By its index in [`Types::structs`].
    Struct(usize),
}

#[derive(Debug)]
struct Struct {
    /// Its name in the shader.
    name: String,
    /// The first kernel that uses it.
    kernel: String,
    size: u32,
    /// The name, description and type of each field, padding included.
    fields: Vec<(String, String, Rust)>,
}

/// The structs of one generated module.
#[derive(Debug, Default)]
pub(super) struct Types {
    /// The size that each struct has in an array, which it keeps elsewhere if there is room.
    strides: HashMap<Type, u32>,
    structs: Vec<Struct>,
    /// The names of the module's other types.
    reserved: Vec<String>,
}

impl Types {
    /// `all` is every type that will be translated.
    pub(super) fn new<'a>(all: impl Iterator<Item = &'a Type>, reserved: Vec<String>) -> Self {
        let mut types = Self { reserved, ..Self::default() };
        let mut pending: Vec<_> = all.collect();
        while let Some(ty) = pending.pop() {
            match ty {
                Type::Array { element, stride, .. } => {
                    if matches!(**element, Type::Struct { .. }) {
                        types.strides.insert((**element).clone(), *stride);
                    }
                    pending.push(element);
                }
                Type::Struct { fields, .. } => pending.extend(fields.iter().map(|f| &f.ty)),
                _ => {}
            }
        }
        types
    }

    /// The element type of a buffer that holds `ty`.
    pub(super) fn element(&mut self, ty: &Type, kernel: &str) -> Result<Rust, String> {
        match ty {
            Type::Array { element, stride, .. } => self.exactly(element, *stride, kernel),
            // No Rust element describes a header and then an array.
            _ if is_open(ty) => Ok(Rust::Number(only_scalar(ty).unwrap_or(Scalar::U8))),
            _ => self.value(ty, kernel).map(|(rust, _)| rust),
        }
    }

    /// The type of a value, and its size.
    pub(super) fn value(&mut self, ty: &Type, kernel: &str) -> Result<(Rust, u32), String> {
        self.within(ty, u32::MAX, kernel)
    }

    /// `ty` in its usual size, which is given too and must be at most `room`.
    fn within(&mut self, ty: &Type, room: u32, kernel: &str) -> Result<(Rust, u32), String> {
        let sizes = [self.strides.get(ty).copied(), padded_size(ty)];
        let size =
            sizes.into_iter().flatten().find(|&size| size <= room).ok_or_else(|| unfit(ty))?;
        Ok((self.exactly(ty, size, kernel)?, size))
    }

    /// `ty`, padded to `size` bytes.
    fn exactly(&mut self, ty: &Type, size: u32, kernel: &str) -> Result<Rust, String> {
        let split = |whole: u32, part: u32| {
            whole.checked_div(part).filter(|_| whole.is_multiple_of(part)).ok_or_else(|| unfit(ty))
        };
        let array = |element, len| Rust::Array(Box::new(element), len);
        let numbers = |scalar: Scalar, bytes| {
            split(bytes, scalar.size()).map(|len| array(Rust::Number(scalar), len))
        };
        match *ty {
            Type::Scalar(scalar) if size == scalar.size() => Ok(Rust::Number(scalar)),
            Type::Scalar(scalar) | Type::Vector { scalar, .. } => numbers(scalar, size),
            Type::Matrix { scalar, stride, .. } => {
                Ok(array(numbers(scalar, stride)?, split(size, stride)?))
            }
            Type::Array { ref element, stride, .. } => {
                Ok(array(self.exactly(element, stride, kernel)?, split(size, stride)?))
            }
            Type::Struct { ref name, ref fields, .. } => {
                split(size, alignment(ty))?;
                let fields = self.fields(name, fields, size, kernel)?;
                let is_same = |known: &Struct| known.name == *name && known.fields == fields;
                Ok(Rust::Struct(self.structs.iter().position(is_same).unwrap_or_else(|| {
                    let (name, kernel) = (name.clone(), kernel.to_owned());
                    self.structs.push(Struct { name, kernel, size, fields });
                    self.structs.len() - 1
                })))
            }
            _ => Err(unfit(ty)),
        }
    }

    fn fields(
        &mut self,
        owner: &str,
        fields: &[Field],
        size: u32,
        kernel: &str,
    ) -> Result<Vec<(String, String, Rust)>, String> {
        let mut sorted: Vec<_> = fields.iter().collect();
        sorted.sort_by_key(|field| field.offset);
        let padding = |from: u32, to: u32| {
            let mut name = format!("_pad{from}");
            while fields.iter().any(|field| field.name == name) {
                name.push('_');
            }
            let bytes = Rust::Array(Box::new(Rust::Number(Scalar::U8)), to.saturating_sub(from));
            (from < to).then(|| (name, "Padding.".to_owned(), bytes))
        };
        let (mut all, mut end) = (Vec::new(), 0);
        for (i, Field { name, offset, ty, .. }) in sorted.iter().enumerate() {
            let next = sorted.get(i + 1).map_or(size, |next| next.offset);
            let (rust, len) = self.within(ty, next.saturating_sub(*offset), kernel)?;
            all.extend(padding(end, *offset));
            all.push((identifier(name), format!("`{}` at byte {offset}.", brief(ty)), rust));
            end = offset + len;
        }
        all.extend(padding(end, size));
        match super::repeated(all.iter().map(|(name, ..)| name)) {
            Some(name) => Err(format!("two members of `{owner}` are `{name}` in Rust; rename one")),
            None => Ok(all),
        }
    }

    /// How code in the module names a type. Call it once every type is translated.
    pub(super) fn code(&self, rust: &Rust) -> String {
        match rust {
            Rust::Number(Scalar::F16) => "::half::f16".to_owned(),
            Rust::Number(scalar) => scalar.to_string(),
            Rust::Array(element, len) => format!("[{}; {len}]", self.code(element)),
            Rust::Struct(index) => self.name(*index),
        }
    }

    /// The shader's name for a struct if no other type claims it, else that name after its
    /// kernel's, and then with its size if that kernel has it in two layouts.
    fn name(&self, index: usize) -> String {
        let Struct { name, kernel, size, .. } = &self.structs[index];
        let plain = camel_case(name);
        let namesakes = || self.structs.iter().filter(|other| camel_case(&other.name) == plain);
        if !plain.is_empty() && namesakes().count() == 1 && !self.reserved.contains(&plain) {
            identifier(&plain)
        } else if namesakes().filter(|other| other.kernel == *kernel).count() == 1 {
            identifier(&(camel_case(kernel) + &plain))
        } else {
            identifier(&format!("{}{plain}{size}", camel_case(kernel)))
        }
    }

    /// The name and the declaration of each struct.
    pub(super) fn declarations(&self) -> impl Iterator<Item = (String, String)> {
        self.structs.iter().enumerate().map(|(index, Struct { name, size, fields, .. })| {
            let field = |(name, about, rust): &(String, String, Rust)| {
                format!("        /// {about}\n        {name}: {},\n", self.code(rust))
            };
            let (rust, fields) = (self.name(index), fields.iter().map(field).collect::<String>());
            let code = format!(
                "\n::volten::__plain_struct! {{\n    /// The shader's `{name}`, in {size} bytes.\n    \
                 {rust} {{\n{fields}    }}\n}}\n"
            );
            (rust, code)
        })
    }
}

/// A type in a few words: a struct is only its name.
pub(super) fn brief(ty: &Type) -> String {
    match ty {
        Type::Struct { name, .. } => name.clone(),
        Type::Array { element, len: Some(len), .. } => format!("[{}; {len}]", brief(element)),
        Type::Array { element, len: None, .. } => format!("[{}]", brief(element)),
        _ => ty.to_string(),
    }
}

fn unfit(ty: &Type) -> String {
    format!("no Rust type has the layout of `{ty}`; pad it in the shader")
}

fn scalars(ty: &Type) -> Vec<Scalar> {
    match ty {
        Type::Scalar(scalar) | Type::Vector { scalar, .. } | Type::Matrix { scalar, .. } => {
            vec![*scalar]
        }
        Type::Array { element, .. } => scalars(element),
        Type::Struct { fields, .. } => fields.iter().flat_map(|field| scalars(&field.ty)).collect(),
        _ => Vec::new(),
    }
}

fn only_scalar(ty: &Type) -> Option<Scalar> {
    let all = scalars(ty);
    all.first().copied().filter(|first| all.iter().all(|scalar| scalar == first))
}

/// The alignment of the Rust type, which is that of its largest number.
fn alignment(ty: &Type) -> u32 {
    scalars(ty).into_iter().map(Scalar::size).max().unwrap_or(1)
}

/// The least size of the Rust type, whose arrays and matrices keep the padding after their end.
fn padded_size(ty: &Type) -> Option<u32> {
    match *ty {
        Type::Scalar(_) | Type::Vector { .. } => Some(ty.size()),
        Type::Matrix { columns, rows, stride, row_major, .. } => {
            stride.checked_mul(if row_major { rows } else { columns })
        }
        Type::Array { len, stride, .. } => len?.checked_mul(stride),
        Type::Struct { ref fields, .. } => {
            let last = fields.iter().max_by_key(|field| field.offset)?;
            last.offset.checked_add(padded_size(&last.ty)?)?.checked_next_multiple_of(alignment(ty))
        }
        _ => None,
    }
}

fn is_open(ty: &Type) -> bool {
    match ty {
        Type::Array { len, .. } => len.is_none(),
        Type::Struct { fields, .. } => fields.iter().any(|field| is_open(&field.ty)),
        _ => false,
    }
}
