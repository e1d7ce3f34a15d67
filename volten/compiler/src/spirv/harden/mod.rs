//! What makes the safe constructors safe, for the output of every compiler alike.
//!
//! A hardened module touches nothing outside its own variables, reads nothing that it has not
//! written, and has no operation that may trap. The one thing left open is the index into a
//! buffer's open array, which depends on the device and is [`lower`](crate::Program::lower)'s job.

mod allow;
mod images;
mod indices;
mod pointers;
mod undefined;
mod zero;

use rspirv::spirv::{Op, StorageClass, Word};
use rustc_hash::FxHashMap;
use volten_types::Features;

use super::layout::footprint;
use super::{Editor, InstructionExt, Walkable, entry};
use crate::error::{Error, Result};

pub(super) use self::allow::check_source;
pub(super) use self::indices::{at_most, clamp, unclamped};

/// The most bytes of local and private arrays in one invocation. A software driver keeps them on
/// a thread's stack, once for each lane of a vector.
const MAX_LOCAL_BYTES: u64 = 128 << 10;

/// Nothing, or the name of what is refused.
type Verdict = std::result::Result<(), String>;

fn require(is_allowed: bool, what: impl FnOnce() -> String) -> Verdict {
    if is_allowed { Ok(()) } else { Err(what()) }
}

/// Hardens a pruned module, and adds the features on which its safety rests.
pub(super) fn harden(
    editor: &mut Editor,
    workgroup_size: [u32; 3],
    features: &mut Features,
) -> Result<()> {
    allow::check(editor, features)?;
    check_local_bytes(editor)?;
    editor.rewrite(|code, mut inst| {
        indices::clamp(code, &mut inst);
        if let Some(inst) = images::guard(code, inst) {
            undefined::define(code, inst);
        }
    });
    undefined::define_globals(editor);
    zero::zero_memory(editor, workgroup_size);
    Ok(())
}

fn check_local_bytes(editor: &Editor) -> Result<()> {
    let mut sizes = FxHashMap::<Word, u64>::default();
    for ty in editor.module.types_global_values.iter().map(InstructionExt::id) {
        if editor.contains(ty, &|def| def.op() == Op::TypeArray) {
            sizes.insert(ty, footprint(editor, ty).0);
        }
    }
    let size = |ty: Word| sizes.get(&ty).copied().unwrap_or(0);
    // Drivers inline every call, and may give each copy of a function its own variables.
    let mut frames = FxHashMap::<Word, u64>::default();
    for function in entry::callees_first(editor)? {
        let variables = function.walk().filter(|inst| inst.op() == Op::Variable);
        let own = variables.map(|variable| size(editor.pointee(variable.id())));
        let called = entry::callees(editor, function)
            .into_iter()
            .filter_map(|callee| frames.get(&callee).copied());
        let total = own.chain(called).fold(0, u64::saturating_add);
        frames.extend(function.def_id().map(|id| (id, total)));
    }
    let privates = editor.variables(StorageClass::Private);
    let privates = privates.iter().map(|&variable| size(editor.pointee(variable)));
    let variables = privates.chain(frames.into_values().max()).fold(0, u64::saturating_add);
    // An array that is loaded whole needs room too.
    let needed = editor.code().map(|inst| size(inst.ty())).fold(variables, u64::max);
    if needed > MAX_LOCAL_BYTES {
        return Err(Error::Limit {
            what: format!("the size in bytes of the local arrays of `{}`", editor.kernel),
            limit: "local memory of a thread",
            needed,
            allowed: MAX_LOCAL_BYTES,
            advice: "keep large arrays in a storage buffer, and work on them in place",
        });
    }
    Ok(())
}
