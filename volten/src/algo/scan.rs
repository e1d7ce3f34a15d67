//! Running sums.

use super::check::checked_len;
use super::location::here;
use super::number::{Number, Summand};
use super::path::Path;
use super::tiles::{Launch, Tiles};
use super::words::cleared;
use crate::{Buffer, Recorder, Result, Slice, args};

#[derive(Clone, Copy, PartialEq)]
enum Sums {
    Inclusive,
    Exclusive,
}

/// For each element of `input`, the sum of it and all before it. The result has the shape of
/// `input`. Integers wrap round. Floats give the same bits in every run on one device.
///
/// ```
/// let gpu = volten::Gpu::new()?;
/// let counts = gpu.upload(&[3u32, 1, 4])?;
/// assert_eq!(volten::algo::inclusive_scan(&gpu, &counts)?.read()?, [3, 4, 8]);
/// assert_eq!(volten::algo::exclusive_scan(&gpu, &counts)?.read()?, [0, 3, 4]);
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// If `input` is over the [limit](super#limits), the device lacks its type, or memory runs out.
#[track_caller]
pub fn inclusive_scan<'a, T: Number, R: Recorder>(
    r: &R,
    input: impl Into<Slice<'a, T, R>>,
) -> Result<Buffer<T, R>> {
    here(|| {
        let input = input.into();
        let len = checked_len::<T>(r, "inclusive_scan", "input", input.len())?;
        Ok(scan::<T::Summand, R>(r, input.cast()?, len, Sums::Inclusive)?.cast())
    })
}

/// As [`inclusive_scan`], but each sum leaves out the element itself, so the first is zero.
///
/// # Errors
///
/// As there.
#[track_caller]
pub fn exclusive_scan<'a, T: Number, R: Recorder>(
    r: &R,
    input: impl Into<Slice<'a, T, R>>,
) -> Result<Buffer<T, R>> {
    here(|| {
        let input = input.into();
        let len = checked_len::<T>(r, "exclusive_scan", "input", input.len())?;
        Ok(scan::<T::Summand, R>(r, input.cast()?, len, Sums::Exclusive)?.cast())
    })
}

fn scan<T: Summand, R: Recorder>(
    r: &R,
    items: Slice<'_, T, R>,
    len: u32,
    which: Sums,
) -> Result<Buffer<T, R>> {
    // SAFETY: each tile writes all its sums.
    let mut sums = unsafe { r.uninit(items.len()) }?.with_shape(items.shape())?;
    if len > 0 {
        let path = Path::of(r.device());
        let tile_bytes = path.pick(256 * 8, 128 * 4) * 16;
        let tile = tile_bytes / size_of::<T>() as u32;
        let inclusive = u32::from(which == Sums::Inclusive);
        Tiles { r, path, kernel: T::scan(path)?, len, tile, counts: None }.with_prefixes::<T>(
            |launch| launch.run(args! { items: items, sums: &mut sums, inclusive: inclusive }),
        )?;
    }
    Ok(sums)
}

/// Tiles that need the sum of what the tiles before them hold. The portable way to that is a scan.
impl<R: Recorder> Tiles<'_, R> {
    /// Runs a kernel that uses `prefix.glsl` on values of type `T`.
    pub(super) fn with_prefixes<T: Summand>(
        &self,
        mut launcher: impl FnMut(Launch<'_, R>) -> Result<()>,
    ) -> Result<()> {
        if let Path::Portable = self.path {
            return self.count_then_run::<T>(1, launcher);
        }
        // Two slots for the ticket counter and for each tile, of twice the words of a value.
        let len = (self.count() + 1) * size_of::<T>() as u32;
        let mut state = match self.count() {
            // SAFETY: a lone tile takes no ticket and looks back at nothing.
            1 => unsafe { self.r.uninit(len as usize) }?,
            _ => cleared(self.r, len as usize)?,
        };
        self.run(&mut state, false, &mut launcher)
    }

    /// Runs a portable kernel twice: to leave `totals` values a tile, and with those scanned.
    pub(super) fn count_then_run<T: Summand>(
        &self,
        totals: u32,
        mut launcher: impl FnMut(Launch<'_, R>) -> Result<()>,
    ) -> Result<()> {
        let len = self.count() * totals;
        if len == 1 {
            let mut zero = cleared(self.r, size_of::<T>() / 4)?;
            return self.run(&mut zero, false, &mut launcher);
        }
        // SAFETY: each tile writes its totals before the scan reads them.
        let mut state = unsafe { self.r.uninit::<T>(len as usize) }?;
        self.run(&mut state, true, &mut launcher)?;
        let mut state = scan(self.r, state.as_slice(), len, Sums::Exclusive)?;
        self.run(&mut state, false, &mut launcher)
    }
}
