//! What a user declared of a kernel, and the checks that need no source.

use volten_types::{Dimension, Format, Layout, Scalar};

use crate::error::{Error, Result};
use crate::interface::{Access, ImageSlot, MAX_BUFFERS, Role, Shaped, Storage};
use crate::link::{MAX_VALUE_BYTES, numbers};
use crate::program::Port;
use crate::types::Type;

/// The most threads that every device allows in a workgroup.
const ROW: [u32; 3] = [128, 1, 1];

/// The most numbers in a constant. SPIR-V cannot spell an array of twice as many.
const MAX_CONSTANT_NUMBERS: usize = 1 << 15;

/// The workgroup for threads that stand for pixels.
const TILE: [u32; 3] = [16, 16, 1];

/// What a value kernel or a short kernel takes and returns. Every check waits for the source.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Declaration {
    /// The kernel's name.
    pub name: String,
    pub(crate) named: Vec<Named>,
    /// Each has one name. The result is not among them.
    pub(crate) images: Vec<ImageSlot>,
    /// The name of each sampler.
    pub samplers: Vec<String>,
    /// The type that a value kernel returns.
    pub(crate) returns: Option<Data>,
    /// The format of the result, if what is returned is a pixel.
    pub(crate) result_format: Option<Format>,
    pub(crate) result_dimension: Dimension,
    /// The first declaration of an image that was wrong, for the checks to report.
    pub(super) fault: Option<String>,
    /// Types to declare for the source's sake alone.
    pub types: Vec<Data>,
    /// More source: the name and the text of each.
    pub helpers: Vec<(String, String)>,
    /// The buffer or image whose shape is the default thread count.
    pub threads: Option<String>,
    /// The threads of a workgroup, unless the default suits.
    pub workgroup_size: Option<[u32; 3]>,
}

/// A buffer, a scalar or a constant.
#[derive(Clone, Debug)]
pub(crate) struct Named {
    pub name: String,
    pub kind: Kind,
    pub data: Data,
}

/// What a name stands for in the source.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// A buffer that any thread may read anywhere.
    Input,
    /// A buffer that any thread may read and write anywhere.
    Output,
    /// This thread's element of a buffer.
    Each,
    /// The same, to update.
    EachMut,
    /// A value that each call supplies.
    Scalar,
    /// The value that has these bytes.
    Constant(Vec<u8>),
}

/// An element type as the host lays it out.
#[derive(Clone, Debug)]
pub struct Data {
    pub(crate) ty: Type,
    pub(crate) size: u32,
}

impl Data {
    /// The type `T`, which has this layout.
    pub fn of<T>(layout: &Layout) -> Self {
        Self { ty: layout.into(), size: size_of::<T>() as u32 }
    }

    pub(crate) fn storage(&self, name: String, role: Role, access: Access) -> Storage {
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
            images: Vec::new(),
            samplers: Vec::new(),
            returns: None,
            result_format: None,
            result_dimension: Dimension::D2,
            fault: None,
            types: Vec::new(),
            helpers: Vec::new(),
            threads: None,
            workgroup_size: None,
        }
    }
}

impl Declaration {
    /// Declares a buffer, a scalar or a constant.
    pub fn add(&mut self, name: String, kind: Kind, data: Data) {
        self.named.push(Named { name, kind, data });
    }

    /// Declares that a value kernel returns an element of a buffer.
    pub fn set_result(&mut self, data: Data) {
        (self.returns, self.result_format) = (Some(data), None);
    }

    pub(super) fn invalid(&self, reason: impl Into<String>) -> Error {
        Error::InvalidKernel { kernel: self.name.clone(), reason: reason.into() }
    }

    /// Every name that the source can use.
    pub(super) fn names(&self) -> Box<dyn Iterator<Item = &String> + '_> {
        let images = self.images.iter().flat_map(|image| &image.names);
        Box::new(self.named.iter().map(|named| &named.name).chain(images).chain(&self.samplers))
    }

    pub(super) fn declares(&self, name: &str) -> bool {
        self.names().any(|declared| declared == name)
    }

    /// The buffers that have a name, in the order of their indices. The result follows them.
    pub(super) fn buffers(&self) -> impl Iterator<Item = &Named> {
        self.named.iter().filter(|named| named.usage().is_some())
    }

    pub(super) fn scalars(&self) -> impl Iterator<Item = &Named> {
        self.named.iter().filter(|named| named.kind == Kind::Scalar)
    }

    pub(crate) fn result_port(&self) -> Port {
        match self.result_format {
            Some(_) => Port::Image(self.images.len()),
            None => Port::Buffer(self.buffers().count()),
        }
    }

    pub(crate) fn result_name(&self) -> String {
        let mut name = "result".to_owned();
        while self.declares(&name) {
            name.push('_');
        }
        name
    }

    /// The size that was set. Otherwise a tile if there are images, unless the threads stand for
    /// the elements of a buffer and for no pixel: a tile would leave most of them idle on one row.
    pub(crate) fn workgroup_size(&self) -> [u32; 3] {
        let images = self.image_slots();
        let follows_buffer = match &self.threads {
            Some(name) => self.buffers().any(|buffer| buffer.name == *name),
            None => self.buffers().any(|buffer| matches!(buffer.kind, Kind::Each | Kind::EachMut)),
        };
        let is_tiled = images.iter().any(|image| image.role != Role::Whole || !follows_buffer);
        self.workgroup_size.unwrap_or(if is_tiled { TILE } else { ROW })
    }

    /// All buffers, each with the most access that the source may have.
    pub(super) fn storage(&self) -> Vec<Storage> {
        let named = self.named.iter().filter_map(|named| {
            let (role, access) = named.usage()?;
            Some(named.data.storage(named.name.clone(), role, access))
        });
        let result = self.returns.as_ref().filter(|_| self.result_format.is_none());
        let result =
            result.map(|data| data.storage(self.result_name(), Role::Result, Access::Write));
        named.chain(result).collect()
    }

    /// The name of each buffer and image that has one.
    pub(super) fn shaped(&self) -> impl Iterator<Item = (&String, Shaped)> {
        let buffers = self.buffers().enumerate().map(|(at, b)| (&b.name, Shaped::Buffer(at)));
        let images = self.images.iter().enumerate();
        buffers.chain(images.map(|(at, image)| (&image.names[0], Shaped::Image(at))))
    }

    /// What sets the thread count.
    pub(super) fn threads(&self) -> Result<Option<Shaped>> {
        let Some(name) = &self.threads else { return Ok(None) };
        let (_, shaped) = self.shaped().find(|(own, _)| *own == name).ok_or_else(|| {
            let names: Vec<_> = self.shaped().map(|(name, _)| format!("`{name}`")).collect();
            let names = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
            self.invalid(format!(
                "`threads` names `{name}`, which is no buffer or image; it has {names}"
            ))
        })?;
        Ok(Some(shaped))
    }

    /// Every type that the shader needs, each after those that it is made of.
    pub(super) fn all_types(&self) -> Vec<&Type> {
        let mut all = Vec::new();
        self.data().for_each(|data| collect_parts(&data.ty, &mut all));
        all
    }

    fn data(&self) -> impl Iterator<Item = &Data> {
        self.named.iter().map(|named| &named.data).chain(&self.returns).chain(&self.types)
    }

    /// The checks that hold in every language.
    pub(crate) fn check_limits(&self) -> Result<()> {
        self.fault.iter().try_for_each(|fault| Err(self.invalid(fault)))?;
        let size = self.workgroup_size();
        let threads = size.iter().try_fold(1u32, |product, &axis| product.checked_mul(axis));
        if !matches!(threads, Some(1..=0xffff)) {
            return Err(self.invalid(format!(
                "the workgroup size is {size:?}; each axis must be at least 1, and devices allow \
                 128 to 1024 threads in all"
            )));
        }
        let buffers = self.storage().len();
        if buffers > MAX_BUFFERS {
            return Err(self.invalid(format!(
                "it has {buffers} buffers, and the most is {MAX_BUFFERS}; join some into structs"
            )));
        }
        self.check_types()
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
        for Named { name, kind, data } in &self.named {
            let count = if let Kind::Constant(_) = kind { numbers(&data.ty).len() } else { 0 };
            if count > MAX_CONSTANT_NUMBERS {
                return Err(Error::Limit {
                    what: format!("the count of numbers in `{name}` in `{}`", self.name),
                    limit: "constant size",
                    needed: count as u64,
                    allowed: MAX_CONSTANT_NUMBERS as u64,
                    advice: "upload it, and declare it with `input`",
                });
            }
        }
        let is_copied = |n: &&Named| matches!(n.kind, Kind::Each | Kind::EachMut | Kind::Scalar);
        let copied = self.named.iter().filter(is_copied);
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
