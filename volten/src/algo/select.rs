//! Keeps the flagged elements of a buffer.

use bytemuck::Pod;

use super::built_in::{Loaded, built_in, by_path};
use super::check::{checked_len, same_len, width_of};
use super::location::here;
use super::path::Path;
use super::tiles::Tiles;
use super::words::cleared;
use crate::{Buffer, Element, Recorder, Result, Slice, SliceMut, args};

/// A flag for [`select`], which is set unless it is zero: `u32` or `u8`.
#[expect(private_bounds, reason = "this seals the trait")]
pub trait Flag: Element + Selects {}

trait Selects {
    fn kernel(path: Path) -> Loaded;
}

impl Flag for u32 {}

impl Selects for u32 {
    by_path! { kernel: SELECT_U32, SELECT_U32_PORTABLE, "items", "flags"; }
}

impl Flag for u8 {}

impl Selects for u8 {
    by_path! { kernel: SELECT_U8, SELECT_U8_PORTABLE, "items"; }
}

/// The elements of `input` whose flags are set, in their order, and how many there are.
///
/// The first buffer is as long as `input`, and zero after those elements. The second holds the
/// count, which can size the next kernel through [`Args::threads_from`](crate::Args::threads_from).
///
/// ```
/// let gpu = volten::Gpu::new()?;
/// let (input, flags) = (gpu.upload(&[10, 20, 30, 40])?, gpu.upload(&[0u32, 1, 0, 1])?);
/// let (kept, count) = volten::algo::select(&gpu, &input, &flags)?;
/// assert_eq!((kept.read()?, count.read()?), (vec![20, 40, 0, 0], vec![2]));
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// If the lengths differ, the size of `T` is no multiple of 4 bytes or is over 1,024, `input` is
/// over the [limit](super#limits), or memory runs out.
#[track_caller]
pub fn select<'a, 'b, T: Pod, F: Flag, R: Recorder>(
    r: &R,
    input: impl Into<Slice<'a, T, R>>,
    flags: impl Into<Slice<'b, F, R>>,
) -> Result<(Buffer<T, R>, Buffer<u32, R>)> {
    here(|| {
        let selection = Selection::new(r, "select", input.into(), flags.into())?;
        // SAFETY: each element is either kept or zeroes a place.
        let mut kept = unsafe { r.uninit(selection.len as usize) }?;
        let count = selection.run(r, kept.as_mut_slice().cast()?, Rest::Zeroed)?;
        Ok((kept, count))
    })
}

/// As [`select`], but writes to the front of `output` and leaves the rest of it alone, which is
/// faster. It gives the count.
///
/// # Errors
///
/// If `output` is not as long as `input`, and as there.
#[track_caller]
pub fn select_into<'a, 'b, 'c, T: Pod, F: Flag, R: Recorder>(
    r: &R,
    input: impl Into<Slice<'a, T, R>>,
    flags: impl Into<Slice<'b, F, R>>,
    output: impl Into<SliceMut<'c, T, R>>,
) -> Result<Buffer<u32, R>> {
    here(|| {
        let (input, output) = (input.into(), output.into());
        same_len("select_into", ("input", input.len()), ("output", output.len()))?;
        Selection::new(r, "select_into", input, flags.into())?.run(
            r,
            output.cast()?,
            Rest::Untouched,
        )
    })
}

/// What becomes of the output after the elements that are kept.
#[derive(Clone, Copy, PartialEq)]
enum Rest {
    Zeroed,
    Untouched,
}

/// Arguments that have been checked.
struct Selection<'a, F, R: Recorder> {
    items: Slice<'a, u32, R>,
    flags: Slice<'a, F, R>,
    len: u32,
    width: u32,
}

impl<'a, F: Flag, R: Recorder> Selection<'a, F, R> {
    fn new<T: Pod>(
        r: &R,
        operation: &str,
        input: Slice<'a, T, R>,
        flags: Slice<'a, F, R>,
    ) -> Result<Self> {
        same_len(operation, ("input", input.len()), ("flags", flags.len()))?;
        let width = width_of::<T>(operation, "input")?;
        let len = checked_len::<T>(r, operation, "input", input.len())?;
        Ok(Self { items: input.cast()?, flags, len, width })
    }

    fn run(self, r: &R, mut kept: SliceMut<'_, u32, R>, rest: Rest) -> Result<Buffer<u32, R>> {
        let Self { items, flags, len, width } = self;
        if len == 0 {
            return cleared(r, 1);
        }
        // SAFETY: the last tile writes it.
        let mut count = unsafe { r.uninit(1) }?;
        let path = Path::of(r.device());
        let tile = path.pick(256 * 8, 128 * 4) * 4;
        Tiles { r, path, kernel: F::kernel(path)?, len, tile, counts: None }.with_prefixes::<u32>(
            |launch| {
                launch.run(args! {
                    items: items,
                    flags: flags,
                    kept: &mut kept,
                    count: &mut count,
                    width: width,
                    zero_rest: u32::from(rest == Rest::Zeroed),
                })
            },
        )?;
        Ok(count)
    }
}
