//! The types of a program. All but slices are `Copy`, so nothing is ever moved.

use std::fmt::{self, Display};

pub(crate) const U32: Ty = Ty::Int("u32");
pub(crate) const UNIT: Ty = Ty::Tuple(Vec::new());

#[derive(Clone, PartialEq)]
pub(crate) enum Ty {
    Bool,
    Int(&'static str),
    /// Always a multiple of a quarter within ±256, so that arithmetic is exact.
    Float(&'static str),
    /// Of two elements at least.
    Array(Box<Ty>, usize),
    /// Never empty.
    Slice(Box<Ty>),
    Tuple(Vec<Ty>),
    Option(Box<Ty>),
    Result(Box<Ty>, Box<Ty>),
    /// A struct if it has one variant, and otherwise an enum.
    Named(&'static str, Vec<Variant>),
}

/// One way to build a value, or to take it apart.
#[derive(Clone, PartialEq)]
pub(crate) struct Variant {
    pub(crate) path: String,
    /// `(`, `[` or `{`.
    pub(crate) bracket: char,
    pub(crate) fields: Vec<Ty>,
}

impl Variant {
    /// Its declaration, constructor or pattern, given one part for each field.
    pub(crate) fn spell(&self, parts: impl IntoIterator<Item = String>) -> String {
        let named = |(i, part)| if self.bracket == '{' { format!("f{i}: {part}") } else { part };
        let (path, parts) = (&self.path, list(parts.into_iter().enumerate().map(named)));
        match self.bracket {
            _ if self.fields.is_empty() => path.clone(),
            '{' => format!("{path} {{ {parts} }}"),
            '[' => format!("[{parts}]"),
            _ => format!("{path}({parts})"),
        }
    }

    pub(crate) fn field(&self, base: &str, index: usize) -> String {
        match self.bracket {
            '{' => format!("{base}.f{index}"),
            '[' => format!("{base}[{index}]"),
            _ => format!("{base}.{index}"),
        }
    }
}

impl Ty {
    pub(crate) fn variants(&self) -> Vec<Variant> {
        let new = |path: &str, bracket, fields| Variant { path: path.into(), bracket, fields };
        let wrap = |path, ty: &Ty| new(path, '(', vec![ty.clone()]);
        match self {
            Ty::Array(element, len) => vec![new("", '[', vec![(**element).clone(); *len])],
            Ty::Tuple(fields) => vec![new("", '(', fields.clone())],
            Ty::Option(some) => vec![wrap("Some", some), new("None", '(', Vec::new())],
            Ty::Result(ok, err) => vec![wrap("Ok", ok), wrap("Err", err)],
            Ty::Named(_, variants) => variants.clone(),
            _ => Vec::new(),
        }
    }

    pub(crate) fn element(&self) -> Option<&Ty> {
        if let Ty::Array(element, _) | Ty::Slice(element) = self { Some(element) } else { None }
    }

    /// Whether it is signed, and its bits, if it is an integer.
    pub(crate) fn int(&self) -> Option<(bool, u32)> {
        let Ty::Int(name) = self else { return None };
        Some((name.starts_with('i'), name[1..].parse().ok()?))
    }

    /// An expression that hashes `place`, which has this type, to a `u32`.
    pub(crate) fn digest(&self, place: &str) -> String {
        match self {
            Ty::Int("u32") => place.into(),
            Ty::Int("u64" | "i64") => format!("mix({place} as u32, ({place} >> 32) as u32)"),
            Ty::Bool | Ty::Int(_) | Ty::Named("Mode", _) => format!("{place} as u32"),
            Ty::Float(_) => format!("({place} * 4.0) as i32 as u32"),
            Ty::Slice(_) => format!("{place}.len() as u32"),
            Ty::Named(name, _) => format!("hash_{}({place})", name.to_lowercase()),
            _ => self.digest_fields(place),
        }
    }

    pub(crate) fn digest_fields(&self, place: &str) -> String {
        let variants = self.variants();
        let hash = |seed: usize, variant: &Variant, name: &dyn Fn(usize) -> String| {
            let words = variant.fields.iter().enumerate().map(|(i, ty)| ty.digest(&name(i)));
            mix(&seed.to_string(), words)
        };
        if let [only] = &variants[..] {
            return hash(0, only, &|i| only.field(place, i));
        }
        let name = |i| format!("d{i}");
        let arms = variants.iter().enumerate().map(|(tag, it)| {
            format!("{} => {}", it.spell((0..it.fields.len()).map(name)), hash(tag, it, &name))
        });
        format!("match {place} {{ {} }}", list(arms))
    }
}

impl Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Ty::Bool => f.write_str("bool"),
            Ty::Int(name) | Ty::Float(name) | Ty::Named(name, _) => f.write_str(name),
            Ty::Array(element, len) => write!(f, "[{element}; {len}]"),
            Ty::Slice(element) => write!(f, "[{element}]"),
            Ty::Tuple(fields) => write!(f, "({})", list(fields)),
            Ty::Option(some) => write!(f, "Option<{some}>"),
            Ty::Result(ok, err) => write!(f, "Result<{ok}, {err}>"),
        }
    }
}

pub(crate) fn mix(seed: &str, words: impl Iterator<Item = String>) -> String {
    words.fold(seed.into(), |hash, word| format!("mix({hash}, {word})"))
}

pub(crate) fn list(parts: impl IntoIterator<Item = impl Display>) -> String {
    parts.into_iter().map(|part| part.to_string()).collect::<Vec<_>>().join(", ")
}
