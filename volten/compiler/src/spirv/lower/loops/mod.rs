//! What lowering does to loops: it makes each finite, and takes clamps out of those that are counted.

mod affine;
mod bound;
mod counted;
mod exits;
mod flow;
mod version;

pub(super) use self::bound::bound;
pub(super) use self::version::version;
