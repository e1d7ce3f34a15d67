//! Compiles the pipelines of many operations ahead of their use.

use std::collections::HashSet;
use std::thread;

use parking_lot::Mutex;

use super::Context;
use crate::error::Result;
use crate::ir::Operation;
use crate::runtime::lower::Lowering;

/// A driver's compiler recurses, so it gets the stack of a main thread.
const STACK_BYTES: usize = 8 << 20;

impl Context {
    /// Makes each pipeline that `operations` lack, on up to this many threads, the calling one included.
    pub(crate) fn prepare<'a>(
        &self,
        operations: impl Iterator<Item = &'a Operation<'static>>,
        threads: usize,
    ) -> Result<()> {
        let (mut seen, mut missing) = (HashSet::new(), Vec::new());
        for operation in operations {
            if let Some((kernel, variant)) = Lowering::of(operation, &self.target).pipeline()
                && seen.insert((kernel.id(), variant))
                && self.lock()?.pipelines.get(kernel.id(), variant).is_none()
            {
                missing.push((kernel, variant, operation.caller()));
            }
        }
        let (helpers, missing) = (1..threads.min(missing.len()), Mutex::new(missing.into_iter()));
        let work = || {
            let mut next = std::iter::from_fn(|| missing.lock().next());
            next.try_for_each(|(kernel, variant, at)| {
                self.compile(kernel, variant).map(drop).map_err(|error| error.or_at(at))
            })
        };
        thread::scope(|scope| {
            // The others do the share of a thread that cannot start.
            let spawn =
                |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).ok();
            let helpers: Vec<_> = helpers.filter_map(spawn).collect();
            helpers.into_iter().fold(work(), |result, helper| {
                result.and(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            })
        })
    }
}
