//! Each Rust kernel is compiled at its first use, and kept for the life of the process.
//!
//! A `static` in a generic function is shared by all its instances, so kernels are found by type. Lists
//! only grow, and finding one takes no lock.

use std::any::TypeId;
use std::hash::{Hash, Hasher};
use std::sync::OnceLock;

use volten_compiler::rust;

use crate::error::{Error, Result};
use crate::kernel::{Kernel, Param};
use crate::report::Caller;

/// A kernel, with its parameters in the order in which calls pass them.
#[derive(Debug)]
pub struct Compiled {
    pub(super) kernel: &'static Kernel,
    pub(super) params: Vec<&'static Param>,
    id: TypeId,
    next: List,
}

impl Compiled {
    /// The kernel.
    pub fn kernel(&self) -> Kernel {
        self.kernel.clone()
    }
}

type List = OnceLock<Box<Compiled>>;

static LISTS: [List; 256] = [const { List::new() }; 256];

/// The kernel for the type `K`, which `describe` is asked for if there is none yet.
#[inline]
#[track_caller]
pub fn compiled<K>(_: K, describe: impl FnOnce() -> rust::Kernel) -> Result<&'static Compiled> {
    let (id, mut hash) = (typeid::of::<K>(), AlreadyHashed(0));
    id.hash(&mut hash);
    let mut list = &LISTS[hash.0 as usize % LISTS.len()];
    while let Some(known) = list.get() {
        if known.id == id {
            return Ok(known);
        }
        list = &known.next;
    }
    add(list, id, describe(), Caller::here())
}

#[cold]
fn add(
    mut list: &'static List,
    id: TypeId,
    kernel: rust::Kernel,
    caller: Caller,
) -> Result<&'static Compiled> {
    let (program, names) =
        kernel.compile().map_err(|error| Error::from_compiler(error).or_at(caller))?;
    let kernel: &Kernel = Box::leak(Kernel::new(program).into());
    let params = names.iter().map(|name| kernel.params().find(name)).collect::<Option<Vec<_>>>();
    let params = params.ok_or_else(|| Error::other("a Rust kernel has lost a parameter"))?;
    // Another thread may add this kernel, or others, meanwhile.
    loop {
        let entry = list.get_or_init(|| {
            Compiled { kernel, params: params.clone(), id, next: List::new() }.into()
        });
        if entry.id == id {
            return Ok(entry);
        }
        list = &entry.next;
    }
}

/// A `TypeId` is a hash already.
struct AlreadyHashed(u64);

impl Hasher for AlreadyHashed {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0 ^= bytes.first().copied().map_or(0, u64::from);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
