//! What rustc has found out about a function, for one set of generic arguments.

use volten_types::{Form, Layout, Scalar};

use super::syntax::Tree;
use crate::link::numbers;
use crate::types::Type;

/// Describes a function. It is called only if the function is, so a kernel pays for no other.
pub type Definition = fn() -> Instance;

/// A function whose generic arguments are known.
#[derive(Debug)]
pub struct Instance {
    pub(super) tree: &'static Tree,
    pub(super) parameters: Vec<TypeName>,
    pub(super) sites: Vec<Site>,
}

impl Instance {
    /// `parameters` are their types. It is empty for a closure, whose arguments are taken as they come.
    pub fn new(tree: &'static Tree, parameters: &[TypeName], sites: &[Site]) -> Self {
        Self { tree, parameters: parameters.to_vec(), sites: sites.to_vec() }
    }
}

/// One fact that a [`Tree`] refers to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Site {
    /// A type.
    Type(TypeName),
    /// A constant's value.
    Constant(Constant),
    /// The function that a path or a method means.
    Function(Definition),
    /// What an operator means.
    Operator(Operation),
}

/// What an operator means for its operands.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Operation {
    /// What Rust has built in, if it has anything.
    BuiltIn,
    /// The same on each field, with a number standing for all.
    Lanes,
    /// A call of this.
    Function(Definition),
}

/// A type, as [`std::any::type_name`] spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypeName(pub(super) &'static str);

impl TypeName {
    /// The name of `T`.
    pub fn of<T: ?Sized>() -> Self {
        Self(std::any::type_name::<T>())
    }

    /// The device's number type for it.
    pub(super) fn scalar(self) -> Option<Scalar> {
        Some(match self.0 {
            "u8" => Scalar::U8,
            "i8" => Scalar::I8,
            "u16" => Scalar::U16,
            "i16" => Scalar::I16,
            "u32" | "usize" => Scalar::U32,
            "i32" | "isize" => Scalar::I32,
            "u64" => Scalar::U64,
            "i64" => Scalar::I64,
            "f32" => Scalar::F32,
            "f64" => Scalar::F64,
            name if name.starts_with("half::") && name.ends_with("::f16") => Scalar::F16,
            _ => return None,
        })
    }

    /// How many references lead to something else.
    pub(super) fn references(self) -> usize {
        let (mut rest, mut count) = (self.0, 0);
        while let Some(inner) = rest.strip_prefix('&') {
            (rest, count) = (inner.strip_prefix("mut ").unwrap_or(inner), count + 1);
        }
        count
    }

    pub(super) fn is_mutable_reference(self) -> bool {
        self.0.starts_with("&mut ")
    }

    /// For the type of a constructor that makes a `made`, the name of its variant. A struct has none.
    pub(super) fn variant_of(self, made: Self) -> Option<&'static str> {
        let path = Self(self.0.trim_end_matches("::{{constructor}}"));
        let is_struct = path.0.split('<').next() == made.0.split('<').next()
            && path.last_name() == made.last_name();
        (!is_struct).then(|| path.last_name())
    }

    /// The last name in its path, without generic arguments.
    pub(super) fn last_name(self) -> &'static str {
        let (mut depth, mut last, mut start) = (0, "", 0);
        for (at, byte) in self.0.bytes().chain([b':']).enumerate() {
            if depth == 0 && matches!(byte, b':' | b'<') && at > start {
                last = &self.0[start..at];
            }
            depth += i32::from(byte == b'<') - i32::from(byte == b'>');
            if matches!(byte, b':' | b'<' | b'>') {
                start = at + 1;
            }
        }
        last
    }
}

/// A value that the host has computed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Constant {
    /// A `bool`.
    Bool(bool),
    /// A number's type and bits.
    Number(Scalar, u64),
    /// A tuple.
    Tuple(Vec<Constant>),
    /// A struct.
    Struct(Vec<(&'static str, Constant)>),
    /// An array or a slice.
    Array(Vec<Constant>),
    /// A reference.
    Reference(Box<Constant>),
    /// A variant: its name, its discriminant and its fields.
    Variant(String, i64, Vec<Constant>),
    /// What no device can hold, and why not.
    Unsupported(String),
}

impl Constant {
    /// The element that has these bytes.
    pub fn of_element(bytes: &[u8], layout: &Layout, form: &Form) -> Self {
        let read = |(offset, scalar): (u32, Scalar)| {
            let (mut bits, size) = ([0; 8], scalar.size() as usize);
            if let Some(number) = bytes.get(offset as usize..offset as usize + size) {
                bits[..size].copy_from_slice(number);
            }
            Self::Number(scalar, u64::from_le_bytes(bits))
        };
        Self::of_form(form, &mut numbers(&Type::from(layout)).into_iter().map(read))
    }

    fn of_form(form: &Form, numbers: &mut dyn Iterator<Item = Self>) -> Self {
        let mut part = |form| Self::of_form(form, numbers);
        match *form {
            Form::Array(form, len) => Self::Array((0..len).map(|_| part(form)).collect()),
            Form::Fields(fields) => {
                Self::Struct(fields.iter().map(|it| (it.0, part(it.1))).collect())
            }
            Form::Wrapper(name, form) => Self::Struct(vec![(name, part(form))]),
            _ => numbers.next().unwrap_or(Self::Tuple(Vec::new())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn type_names_say_what_lowering_reads_from_them() {
        struct Pair<T>(T);
        fn name_of<T>(_: T) -> TypeName {
            TypeName::of::<T>()
        }
        assert_eq!(TypeName::of::<usize>().scalar(), Some(Scalar::U32));
        assert_eq!(TypeName::of::<&mut &[&u8]>().references(), 2);
        assert!(TypeName::of::<&mut u8>().is_mutable_reference());
        assert_eq!(TypeName::of::<Pair<Option<(u8, i8)>>>().last_name(), "Pair");
        assert_eq!(name_of(Pair::<u8>).variant_of(TypeName::of::<Pair<u8>>()), None);
        assert_eq!(name_of(Some::<u8>).variant_of(TypeName::of::<Option<u8>>()), Some("Some"));
    }
}
