//! Keeps the flagged elements of a buffer, with precompiled instances of the template for `filter`.

use bytemuck::Pod;

use super::built_in::{Loaded, built_in, by_path};
use super::chain::Chain;
use super::check::{checked_len, same_len, width_of};
use super::fit::Fit;
use super::path::Path;
use super::words::{Words, cleared};
use crate::algo_support::here;
use crate::{Buffer, Element, Recorder, Result, Slice, SliceMut, args};

/// The quads of flags that a thread takes. The portable kernel stays short, since the Raspberry
/// Pi's compiler is slow on it.
pub(super) const fn rows(is_tuned: bool, is_wide: bool) -> usize {
    match (is_tuned, is_wide) {
        (true, false) => 8,
        (true, true) => 4,
        (false, _) => 1,
    }
}

/// A flag for [`select`], which is set unless it is zero: `u32` or `u8`.
#[expect(private_bounds, reason = "this seals the trait")]
pub trait Flag: Element + Selects {}

trait Selects {
    fn of_words(path: Path) -> Loaded;
    fn of_wide(path: Path) -> Loaded;
}

impl Flag for u32 {}

impl Selects for u32 {
    by_path! {
        of_words: SELECT_U32, SELECT_U32_PORTABLE, All: "input", "flags";
        of_wide: SELECT_WIDE_U32, SELECT_WIDE_U32_PORTABLE, All: "flags";
    }
}

impl Flag for u8 {}

impl Selects for u8 {
    by_path! {
        of_words: SELECT_U8, SELECT_U8_PORTABLE, All: "input";
        of_wide: SELECT_WIDE_U8, SELECT_WIDE_U8_PORTABLE, Any: "input";
    }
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
/// If the lengths differ, the size of `T` is not a multiple of 4 bytes or is over 1,024, `input` is
/// over the [limit](super#limits), or memory runs out.
#[track_caller]
pub fn select<'a, 'b, T: Pod, F: Flag, R: Recorder>(
    r: &R,
    input: impl Into<Slice<'a, T, R>>,
    flags: impl Into<Slice<'b, F, R>>,
) -> Result<(Buffer<T, R>, Buffer<u32, R>)> {
    here(|| {
        let selection = Selection::new(r, "select", input.into(), flags.into())?;
        // SAFETY: each input element writes one output element, either itself or a zero.
        let mut kept = unsafe { r.uninit(selection.len as usize) }?;
        let count = selection.run(r, kept.as_mut_slice().cast()?, Rest::Zeroed)?;
        Ok((kept, count))
    })
}

/// As [`select`], but writes to the front of `output` and leaves the rest of it alone, which is
/// faster. It returns the count.
///
/// # Errors
///
/// If `flags` or `output` is not as long as `input`, the size of `T` is not a multiple of 4 bytes
/// or is over 1,024, `input` is over the [limit](super#limits), or memory runs out.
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
        let (path, mut fit) = (Path::of(r.device()), Fit::of::<u32>(r));
        let kernel = if width == 1 { F::of_words(path) } else { F::of_wide(path) }?;
        fit.items = 4 * rows(fit.is_tuned, width > 1);
        let (tiles, zeroes_rest) =
            ((len as usize).div_ceil(fit.tile()), u32::from(rest == Rest::Zeroed));
        let whole = flags.len() - flags.len() % (4 / size_of::<F>());
        let (last, flags) =
            (Words::of(r, flags.slice(whole..))?, flags.slice(..whole).cast::<u32>()?);
        Chain::new(r, [tiles, fit.tile()], 1)?.run(0..tiles, &mut |groups, state, settings| {
            let args = args! { input: items, flags, len, width, zeroes_rest, kept: &mut kept, count: &mut count, state, settings };
            let args = if last.get().is_empty() { args.set("last_flags", 0u32) } else { args.set("last_flags", last.get()) };
            r.run(kernel, args.groups(groups))
        })?;
        Ok(count)
    }
}
