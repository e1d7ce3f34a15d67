//! Each Rust kernel is compiled at its first use, and kept for the life of the process.
//!
//! A `static` in a generic function is shared by all its instances, so kernels are found by type. Lists only
//! grow, and finding one takes no lock. A kernel that has constants or calls WGSL or GLSL is not identified
//! by its type alone. A program can make any number of those, so only the latest are kept.

use std::any::TypeId;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, LazyLock, OnceLock};

use lru::LruCache;
use parking_lot::Mutex;
use volten_compiler::rust::{self, Constant, Variation};

use crate::error::{Error, Result};
use crate::kernel::link::KEPT;
use crate::kernel::{Kernel, Param};
use crate::report::Caller;

/// A kernel, with its parameters in the order in which calls pass them.
#[derive(Debug)]
pub struct Compiled(pub(super) Kept);

#[derive(Debug)]
pub(super) enum Kept {
    ForGood(&'static Entry),
    /// With the names of its parameters.
    ForNow(Arc<(Kernel, Vec<String>)>),
}

#[derive(Debug)]
pub(super) struct Entry {
    pub kernel: &'static Kernel,
    pub params: Vec<&'static Param>,
    id: TypeId,
    next: List,
}

impl Compiled {
    /// The kernel.
    pub fn kernel(self) -> Kernel {
        match self.0 {
            Kept::ForGood(entry) => entry.kernel.clone(),
            Kept::ForNow(shared) => shared.0.clone(),
        }
    }
}

type List = OnceLock<Box<Entry>>;
type Latest = LruCache<(TypeId, Variation), Arc<(Kernel, Vec<String>)>>;

static LISTS: [List; 256] = [const { List::new() }; 256];
static LATEST: LazyLock<Mutex<Latest>> = LazyLock::new(|| Mutex::new(LruCache::new(KEPT)));

/// The kernel for the type `K`, which `describe` is asked for if there is none yet.
#[inline]
#[track_caller]
pub fn compiled<K>(_: K, describe: impl FnOnce() -> rust::Kernel) -> Result<Compiled> {
    let (id, mut hash) = (typeid::of::<K>(), AlreadyHashed(0));
    id.hash(&mut hash);
    let mut list = &LISTS[hash.0 as usize % LISTS.len()];
    while let Some(known) = list.get() {
        if known.id == id {
            return Ok(Compiled(Kept::ForGood(known)));
        }
        list = &known.next;
    }
    add(list, id, describe(), Caller::here()).map(Compiled)
}

/// The same for a kernel that has these `#[constant]` parameters.
#[track_caller]
pub fn compiled_with<K>(
    _: K,
    constants: Vec<Constant>,
    describe: impl FnOnce() -> rust::Kernel,
) -> Result<Compiled> {
    let (id, caller) = (typeid::of::<K>(), Caller::here());
    let known = LATEST.lock().get(&(id, Variation::of_constants(constants))).cloned();
    known
        .map_or_else(|| add(&LISTS[0], id, describe(), caller), |it| Ok(Kept::ForNow(it)))
        .map(Compiled)
}

#[cold]
fn add(mut list: &'static List, id: TypeId, kernel: rust::Kernel, caller: Caller) -> Result<Kept> {
    let key = (id, kernel.variation());
    if let Some(known) = LATEST.lock().get(&key) {
        return Ok(Kept::ForNow(known.clone()));
    }
    let (program, names, hooks) =
        kernel.compile().map_err(|error| Error::from_compiler(error).or_at(caller))?;
    // Another thread may add this kernel, or others, meanwhile.
    if key.1 != Variation::default() {
        let new = Arc::new((Kernel::with_settings(program, true, hooks), names));
        return Ok(Kept::ForNow(LATEST.lock().get_or_insert(key, || new).clone()));
    }
    let kernel: &Kernel = Box::leak(Kernel::with_settings(program, true, hooks).into());
    let params = names.iter().map(|name| kernel.params().find(name)).collect::<Option<Vec<_>>>();
    let params = params.ok_or_else(|| Error::other("a Rust kernel has lost a parameter"))?;
    loop {
        let entry = list
            .get_or_init(|| Entry { kernel, params: params.clone(), id, next: List::new() }.into());
        if entry.id == id {
            return Ok(Kept::ForGood(entry));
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
