//! Runs the kernels whose workgroups each take a tile and need to know about the tiles before it.

use bytemuck::Pod;

use super::path::Path;
use crate::{Args, Buffer, Kernel, Recorder, Result, SliceMut};

/// One tile for each workgroup, as `tiles.glsl` hands them out.
pub(super) struct Tiles<'a, R> {
    pub r: &'a R,
    pub path: Path,
    pub kernel: &'a Kernel,
    /// Not 0.
    pub len: u32,
    /// The shader's `TILE`.
    pub tile: u32,
}

/// One dispatch of [`Tiles`], which lacks only the kernel's own arguments.
pub(super) struct Launch<'a, R: Recorder> {
    r: &'a R,
    kernel: &'a Kernel,
    state: SliceMut<'a, u32, R>,
    settings: &'a [(&'a str, u32)],
    first_tile: u32,
    groups: u32,
}

impl<'a, R: Recorder> Launch<'a, R> {
    pub(super) fn run(self, args: Args<'a, R>) -> Result<()> {
        let args = self.settings.iter().fold(args, |args, &(name, value)| args.set(name, value));
        let args = args.set("state", self.state).set("first_tile", self.first_tile);
        self.r.run(self.kernel, args.groups([self.groups, 1, 1]))
    }
}

impl<R: Recorder> Tiles<'_, R> {
    pub(super) fn count(&self) -> u32 {
        self.len.div_ceil(self.tile)
    }

    /// Runs every tile once, in as many dispatches as the device needs.
    pub(super) fn run<T: Pod>(
        &self,
        state: &mut Buffer<T, R>,
        counting: bool,
        launcher: &mut impl FnMut(Launch<'_, R>) -> Result<()>,
    ) -> Result<()> {
        let (r, kernel, count) = (self.r, self.kernel, self.count());
        let settings: &[_] = match self.path {
            Path::Tuned(tuning) => &[
                ("len", self.len),
                ("ticketed", (count > 1 && !tuning.starts_in_order).into()),
                ("patience", tuning.patience),
            ],
            Path::Portable => &[("len", self.len), ("counting", counting.into())],
        };
        let mut launch = |first_tile, groups| {
            let state = state.as_mut_slice().cast()?;
            launcher(Launch { r, kernel, state, settings, first_tile, groups })
        };
        #[cfg(feature = "faults")]
        if let Some(order) = super::injection::tile_order(count) {
            return order.into_iter().try_for_each(|tile| launch(tile, 1));
        }
        let most = r.device().limits.max_groups[0];
        let mut firsts = (0..count).step_by(most as usize);
        firsts.try_for_each(|first| launch(first, most.min(count - first)))
    }
}
