//! Runs the kernels of a sort, whose workgroups each take a tile and need to know about the tiles before it.

use super::path::Path;
use super::running::scan;
use crate::{Args, Buffer, Kernel, Recorder, Result, Slice, SliceMut};

/// One tile for each workgroup, as `tiles.glsl` hands them out.
pub(super) struct Tiles<'a, R: Recorder> {
    pub r: &'a R,
    pub path: Path,
    pub kernel: &'a Kernel,
    /// Not 0.
    pub len: u32,
    /// The shader's `TILE`.
    pub tile: u32,
    /// The length and the number of tiles, if they are on the device. `len` is then an upper bound.
    pub counts: Option<[Slice<'a, u32, R>; 2]>,
}

/// One dispatch of [`Tiles`], which lacks only the kernel's own arguments.
pub(super) struct Launch<'a, R: Recorder> {
    tiles: &'a Tiles<'a, R>,
    state: SliceMut<'a, u32, R>,
    settings: &'a [(&'a str, u32)],
    first_tile: u32,
    groups: u32,
}

impl<'a, R: Recorder> Launch<'a, R> {
    pub(super) fn run(self, args: Args<'a, R>) -> Result<()> {
        let args = self.settings.iter().fold(args, |args, &(name, value)| args.set(name, value));
        let args = args.set("state", self.state).set("first_tile", self.first_tile);
        let args = match self.tiles.counts {
            Some([len, tiles]) => args.set("len", len).groups_from(tiles),
            None => args.set("len", self.tiles.len).groups([self.groups, 1, 1]),
        };
        self.tiles.r.run(self.tiles.kernel, args)
    }
}

impl<R: Recorder> Tiles<'_, R> {
    pub(super) fn count(&self) -> u32 {
        self.len.div_ceil(self.tile)
    }

    /// Runs every tile once, in as many dispatches as the device needs.
    pub(super) fn run(
        &self,
        state: &mut Buffer<u32, R>,
        counting: bool,
        launcher: &mut impl FnMut(Launch<'_, R>) -> Result<()>,
    ) -> Result<()> {
        let count = self.count();
        let settings: &[_] = match self.path {
            Path::Tuned(tuning) => &[
                ("ticketed", (count > 1 && !tuning.starts_in_order).into()),
                ("patience", tuning.patience),
            ],
            Path::Portable => &[("counting", counting.into())],
        };
        let mut launch = |first_tile, groups| {
            let state = state.as_mut_slice();
            launcher(Launch { tiles: self, state, settings, first_tile, groups })
        };
        if self.counts.is_some() {
            return launch(0, count);
        }
        #[cfg(feature = "faults")]
        if let Some(order) = super::injection::tile_order(count) {
            return order.into_iter().try_for_each(|tile| launch(tile, 1));
        }
        let most = self.r.device().limits.max_groups[0];
        let mut firsts = (0..count).step_by(most as usize);
        firsts.try_for_each(|first| launch(first, most.min(count - first)))
    }

    /// Runs a portable kernel twice. The first run writes `totals` counts for each tile, and the
    /// second reads their scan.
    pub(super) fn count_then_run(
        &self,
        totals: u32,
        mut launcher: impl FnMut(Launch<'_, R>) -> Result<()>,
    ) -> Result<()> {
        // SAFETY: each tile writes its counts before the scan reads them.
        let mut state = unsafe { self.r.uninit::<u32>((self.count() * totals) as usize) }?;
        self.run(&mut state, true, &mut launcher)?;
        self.run(&mut scan(self.r, state.as_slice(), false)?, false, &mut launcher)
    }
}
