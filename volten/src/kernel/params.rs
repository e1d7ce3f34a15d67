//! The table that leads from an argument's name to its place in a kernel.

use super::interface::Interface;

pub(crate) struct Params;

impl Params {
    pub(crate) fn new(_: &Interface) -> Self {
        Self
    }
}
