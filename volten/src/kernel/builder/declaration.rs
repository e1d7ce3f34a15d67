//! What a user declared of a kernel, and the checks that need no source.

use super::link::{DEFAULT_WORKGROUP, Port};
use crate::kernel::interface::{Access, MAX_BUFFERS, Role, Shaped, Storage};
use crate::types::{Scalar, Type};
use crate::{Element, Error, Result};

/// The most bytes in a value that is copied whole. It keeps the generated code within what SPIR-V
/// allows.
const MAX_VALUE_BYTES: u32 = 8192;

#[derive(Clone, Debug)]
pub(super) struct Declaration {
    pub name: String,
    pub named: Vec<Named>,
    pub returns: Option<Data>,
    /// Types to declare for the source's sake alone.
    pub types: Vec<Data>,
    /// The name and the text of each.
    pub helpers: Vec<(String, String)>,
    pub threads: Option<String>,
    pub workgroup_size: [u32; 3],
}

/// A buffer, a scalar or a constant.
#[derive(Clone, Debug)]
pub(super) struct Named {
    pub name: String,
    pub kind: Kind,
    pub data: Data,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Input,
    Output,
    Each,
    EachMut,
    Scalar,
    Constant(Vec<u8>),
}

/// An element type as the host lays it out.
#[derive(Clone, Debug)]
pub(super) struct Data {
    pub ty: Type,
    pub size: u32,
}

impl Data {
    pub(super) fn of<T: Element>() -> Self {
        Self { ty: T::LAYOUT.into(), size: size_of::<T>() as u32 }
    }

    fn storage(&self, name: String, role: Role, access: Access) -> Storage {
        let ty = Type::Array { element: Box::new(self.ty.clone()), len: None, stride: self.size };
        Storage { names: vec![name], ty, access, role, required: true }
    }
}

impl Named {
    /// Its role and the most that the source may do with it, if it is a buffer.
    pub(super) fn usage(&self) -> Option<(Role, Access)> {
        match self.kind {
            Kind::Input => Some((Role::Whole, Access::Read)),
            Kind::Output => Some((Role::Whole, Access::Write)),
            Kind::Each => Some((Role::Each, Access::Read)),
            Kind::EachMut => Some((Role::Each, Access::Write)),
            Kind::Scalar | Kind::Constant(_) => None,
        }
    }
}

impl Default for Declaration {
    fn default() -> Self {
        Self {
            name: "kernel".to_owned(),
            named: Vec::new(),
            returns: None,
            types: Vec::new(),
            helpers: Vec::new(),
            threads: None,
            workgroup_size: DEFAULT_WORKGROUP,
        }
    }
}

impl Declaration {
    pub(super) fn invalid(&self, reason: impl Into<String>) -> Error {
        Error::InvalidKernel { kernel: self.name.clone(), reason: reason.into() }
    }

    pub(super) fn declares(&self, name: &str) -> bool {
        self.named.iter().any(|named| named.name == name)
    }

    /// The buffers that have a name, in the order of their indices. The result follows them.
    pub(super) fn buffers(&self) -> impl Iterator<Item = &Named> {
        self.named.iter().filter(|named| named.usage().is_some())
    }

    pub(super) fn scalars(&self) -> impl Iterator<Item = &Named> {
        self.named.iter().filter(|named| named.kind == Kind::Scalar)
    }

    pub(super) fn result_port(&self) -> Port {
        Port::Buffer(self.buffers().count())
    }

    /// All buffers, each with the most access that the source may have.
    pub(super) fn storage(&self) -> Vec<Storage> {
        let named = self.named.iter().filter_map(|named| {
            let (role, access) = named.usage()?;
            Some(named.data.storage(named.name.clone(), role, access))
        });
        let result = self.returns.iter().map(|data| {
            let mut name = "result".to_owned();
            while self.declares(&name) {
                name.push('_');
            }
            data.storage(name, Role::Result, Access::Write)
        });
        named.chain(result).collect()
    }

    /// The index of the buffer that sets the thread count.
    pub(super) fn threads(&self) -> Result<Option<Shaped>> {
        let Some(name) = &self.threads else { return Ok(None) };
        let index = self.buffers().position(|buffer| buffer.name == *name).ok_or_else(|| {
            let names: Vec<_> = self.buffers().map(|buffer| format!("`{}`", buffer.name)).collect();
            let names = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
            self.invalid(format!("`threads` names `{name}`, which is no buffer; it has {names}"))
        })?;
        Ok(Some(Shaped::Buffer(index)))
    }

    /// Every type that the shader needs, each after those that it is made of.
    pub(super) fn all_types(&self) -> Vec<&Type> {
        let mut all = Vec::new();
        self.data().for_each(|data| collect_parts(&data.ty, &mut all));
        all
    }

    /// Every struct that the shader needs, once, and after those that it is made of.
    pub(super) fn structs(&self) -> Vec<(&str, &Type)> {
        let mut structs = Vec::new();
        for ty in self.all_types() {
            match ty {
                Type::Struct { name, .. } if !structs.contains(&(name.as_str(), ty)) => {
                    structs.push((name.as_str(), ty));
                }
                _ => {}
            }
        }
        structs
    }

    pub(super) fn uses(&self, wanted: impl Fn(Scalar) -> bool) -> bool {
        self.all_types().into_iter().filter_map(scalar_of).any(wanted)
    }

    fn data(&self) -> impl Iterator<Item = &Data> {
        self.named.iter().map(|named| &named.data).chain(&self.returns).chain(&self.types)
    }

    pub(super) fn check(&self) -> Result<()> {
        let size = self.workgroup_size;
        let threads = size.iter().try_fold(1u32, |product, &axis| product.checked_mul(axis));
        if !matches!(threads, Some(1..=0xffff)) {
            return Err(self.invalid(format!(
                "the workgroup size is {size:?}; each axis must be at least 1, and devices allow \
                 128 to 1024 threads in all"
            )));
        }
        let buffers = self.buffers().count() + usize::from(self.returns.is_some());
        if buffers > MAX_BUFFERS {
            return Err(self.invalid(format!(
                "it has {buffers} buffers, and the most is {MAX_BUFFERS}; join some into structs"
            )));
        }
        self.check_names()?;
        self.check_types()
    }

    fn check_names(&self) -> Result<()> {
        for (index, Named { name, .. }) in self.named.iter().enumerate() {
            let is_word = name.chars().all(|c| c == '_' || c.is_alphanumeric())
                && name.starts_with(|c: char| !c.is_numeric());
            let fault = if !is_word {
                "is no identifier; use letters, digits and `_`, and start with no digit"
            } else if name.starts_with("volten_") || name == "gid" || name == "main" {
                "is taken: volten uses `gid`, `main` and all names that start with `volten_`"
            } else if self.named[..index].iter().any(|earlier| earlier.name == *name) {
                "is declared twice; give each buffer, scalar and constant its own name"
            } else {
                continue;
            };
            return Err(self.invalid(format!("the name `{name}` {fault}")));
        }
        Ok(())
    }

    fn check_types(&self) -> Result<()> {
        if self.all_types().iter().any(|ty| matches!(ty, Type::Array { len: Some(0), .. })) {
            return Err(self.invalid("a shader has no arrays of length 0; leave that one out"));
        }
        if let Some(Data { ty, .. }) = self.data().find(|data| !is_aligned(&data.ty, data.size)) {
            return Err(self.invalid(format!(
                "in {ty}, a number does not lie at a multiple of its size, as a device needs; use \
                 `#[repr(C)]` without `packed`"
            )));
        }
        let structs = self.structs();
        for (index, &(name, ty)) in structs.iter().enumerate() {
            if let Some((_, other)) = structs[..index].iter().find(|other| other.0 == name) {
                return Err(self.invalid(format!("{other} and {ty} share a name; rename one")));
            }
            if self.declares(name) {
                return Err(self.invalid(format!("`{name}` also names a struct; rename one")));
            }
        }
        let copied = self.named.iter().filter(|n| !matches!(n.kind, Kind::Input | Kind::Output));
        let copied = copied.map(|named| (named.name.as_str(), &named.data));
        let mut copied = copied.chain(self.returns.iter().map(|data| ("returns", data)));
        match copied.find(|(_, data)| data.size > MAX_VALUE_BYTES) {
            None => Ok(()),
            Some((name, data)) => Err(Error::Limit {
                what: format!("the size in bytes of `{name}` in `{}`", self.name),
                limit: "value size",
                needed: data.size.into(),
                allowed: MAX_VALUE_BYTES.into(),
                advice: "declare it with `input` or `output`, which copy nothing",
            }),
        }
    }
}

/// The number type of a scalar, a vector or a matrix.
pub(super) fn scalar_of(ty: &Type) -> Option<Scalar> {
    match *ty {
        Type::Scalar(scalar) | Type::Vector { scalar, .. } | Type::Matrix { scalar, .. } => {
            Some(scalar)
        }
        Type::Array { .. } | Type::Struct { .. } => None,
    }
}

fn collect_parts<'a>(ty: &'a Type, all: &mut Vec<&'a Type>) {
    match ty {
        Type::Array { element, .. } => collect_parts(element, all),
        Type::Struct { fields, .. } => fields.iter().for_each(|f| collect_parts(&f.ty, all)),
        _ => {}
    }
    all.push(ty);
}

/// Whether each number of `ty` is aligned, given `steps`: the offsets and strides that lead to it,
/// joined by bitwise or.
fn is_aligned(ty: &Type, steps: u32) -> bool {
    match ty {
        Type::Array { element, stride, .. } => is_aligned(element, steps | stride),
        Type::Struct { fields, .. } => fields.iter().all(|f| is_aligned(&f.ty, steps | f.offset)),
        _ => scalar_of(ty).is_some_and(|scalar| steps.is_multiple_of(scalar.size())),
    }
}
