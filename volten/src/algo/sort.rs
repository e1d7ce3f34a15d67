//! Stable radix sort, lowest digit first.
//!
//! Each pass moves everything between the caller's buffers and spares of the same size. The number
//! of passes is even, so it ends in the caller's.

use bytemuck::Pod;

use super::built_in::{Loaded, built_in};
use super::check::{checked_len, same_len, width_of};
use super::grid::Spans;
use super::location::here;
use super::number::{Bits, Kind, Number};
use super::path::Path;
use super::tiles::Tiles;
use super::tuning::Tuning;
use super::words::cleared;
use crate::{Args, Buffer, Feature, Kernel, Recorder, Result, Slice, SliceMut, args};

/// Each workgroup that counts digits ends with an atomic for each, so there are not many more than
/// run at once.
const MOST_SPANS: u32 = 1024;

/// The direction of a sort.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Order {
    /// The least key first.
    #[default]
    Ascending,
    /// The greatest key first.
    Descending,
}

/// Sorts `keys` in place. Floats are ordered as by [`f32::total_cmp`], and keep their bits.
///
/// ```
/// use volten::algo::{self, Order};
///
/// let gpu = volten::Gpu::new()?;
/// let mut keys = gpu.upload(&[3, -1, 2])?;
/// algo::sort(&gpu, &mut keys, Order::Ascending)?;
/// assert_eq!(keys.read()?, [-1, 2, 3]);
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// If `keys` is over the device's storage range, or there is no memory for a copy of it.
#[track_caller]
pub fn sort<'a, K: Number, R: Recorder>(
    r: &R,
    keys: impl Into<SliceMut<'a, K, R>>,
    order: Order,
) -> Result<()> {
    here(|| {
        let keys = keys.into();
        let len = checked_len::<K>(r, "sort", "keys", keys.len())?;
        if len < 2 {
            return Ok(());
        }
        let sorter =
            Sorter { r, len, kind: K::KIND, order, keys: Sides::new(r, keys)?, values: None };
        match path::<K>(r) {
            Path::Tuned(tuning) => sorter.by_bytes::<K::Bits>(tuning, K::Bits::sweep(tuning.width)),
            Path::Portable => sorter.by_nibbles(built_in!(SORT_PORTABLE_KEYS)?),
        }
    })
}

/// As [`sort`], and moves each of `values` with its key. Those with equal keys keep their order,
/// in a descending sort too.
///
/// ```
/// use volten::algo::{self, Order};
///
/// let gpu = volten::Gpu::new()?;
/// let (mut scores, mut ids) = (gpu.upload(&[0.5f32, 0.9, 0.5])?, gpu.upload(&[0u32, 1, 2])?);
/// algo::sort_pairs(&gpu, &mut scores, &mut ids, Order::Descending)?;
/// assert_eq!(ids.read()?, [1, 0, 2]);
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// If the lengths differ, the size of `V` is no multiple of 4 bytes or is over 1,024, and as for
/// [`sort`].
#[track_caller]
pub fn sort_pairs<'a, 'b, K: Number, V: Pod, R: Recorder>(
    r: &R,
    keys: impl Into<SliceMut<'a, K, R>>,
    values: impl Into<SliceMut<'b, V, R>>,
    order: Order,
) -> Result<()> {
    here(|| {
        let (keys, values) = (keys.into(), values.into());
        same_len("sort_pairs", ("keys", keys.len()), ("values", values.len()))?;
        width_of::<V>("sort_pairs", "values")?;
        checked_len::<V>(r, "sort_pairs", "values", values.len())?;
        let len = checked_len::<K>(r, "sort_pairs", "keys", keys.len())?;
        if len < 2 {
            return Ok(());
        }
        let (keys, values) = (Sides::new(r, keys)?, Some(Sides::new(r, values)?));
        let sorter = Sorter { r, len, kind: K::KIND, order, keys, values };
        match path::<K>(r) {
            Path::Tuned(tuning) => {
                sorter.by_bytes::<K::Bits>(tuning, K::Bits::sweep_pairs(tuning.width))
            }
            Path::Portable => sorter.by_nibbles(built_in!(SORT_PORTABLE_PAIRS)?),
        }
    })
}

/// The portable sort reads a long key as two words, so it serves any device.
fn path<K>(r: &impl Recorder) -> Path {
    let can_load = size_of::<K>() == 4 || r.device().has(Feature::Int64);
    if can_load { Path::of(r.device()) } else { Path::Portable }
}

/// The caller's buffer and its spare, as words.
struct Sides<'a, R: Recorder> {
    own: SliceMut<'a, u32, R>,
    spare: Buffer<u32, R>,
}

impl<'a, R: Recorder> Sides<'a, R> {
    fn new<T: Pod>(r: &R, own: SliceMut<'a, T, R>) -> Result<Self> {
        let own = own.cast()?;
        // SAFETY: the first pass writes all of it.
        Ok(Self { spare: unsafe { r.uninit(own.len()) }?, own })
    }

    /// Adds the side that `pass` reads and the one that it writes, as `T`s.
    fn lend<'b, T: Pod>(
        &'b mut self,
        args: Args<'b, R>,
        [from, to]: [&str; 2],
        pass: u32,
    ) -> Result<Args<'b, R>> {
        let (own, spare) =
            (self.own.as_mut_slice().cast::<T>()?, self.spare.as_mut_slice().cast()?);
        let (source, target) = if pass.is_multiple_of(2) { (own, spare) } else { (spare, own) };
        Ok(args.set(from, Slice::from(source)).set(to, target))
    }
}

struct Sorter<'a, R: Recorder> {
    r: &'a R,
    len: u32,
    kind: Kind,
    order: Order,
    keys: Sides<'a, R>,
    values: Option<Sides<'a, R>>,
}

impl<R: Recorder> Sorter<'_, R> {
    /// The tuned sort: one count of all digits, and then one sweep a byte.
    fn by_bytes<B: Bits>(mut self, tuning: Tuning, (sweep, tile): (Loaded, u32)) -> Result<()> {
        let Self { r, len, .. } = self;
        let tiles = Tiles { r, path: Path::Tuned(tuning), kernel: sweep?, len, tile };
        // The rows of `state.glsl`.
        let mut state = cleared(r, (9 + tiles.count()) * 256)?;
        let args = self.ordering().set("items", self.keys.own.as_slice().cast::<B>()?);
        Spans::new(len, MOST_SPANS).run(r, B::sort_count()?, args.set("state", &mut state))?;
        (0..size_of::<B>() as u32).try_for_each(|pass| {
            tiles.run(&mut state, false, &mut |launch| {
                launch.run(self.pass::<B>(pass)?.set("guess", tuning.guess as u32))
            })
        })
    }

    /// The portable sort: a count, a scan and a move for every four bits.
    fn by_nibbles(mut self, kernel: &Kernel) -> Result<()> {
        let Self { r, len, .. } = self;
        let tiles = Tiles { r, path: Path::Portable, kernel, len, tile: 128 * 13 };
        let key_width = self.keys.own.len() as u32 / len;
        (0..8 * key_width).try_for_each(|pass| {
            tiles.count_then_run::<u32>(16, |launch| {
                launch.run(self.pass::<u32>(pass)?.set("key_width", key_width))
            })
        })
    }

    fn ordering<'b>(&self) -> Args<'b, R> {
        args! { kind: self.kind as u32, descending: u32::from(self.order == Order::Descending) }
    }

    /// The arguments that both paths give a pass, whose kernel reads keys as `B`s.
    fn pass<B: Pod>(&mut self, pass: u32) -> Result<Args<'_, R>> {
        let args = self.ordering().set("pass", pass);
        let args = self.keys.lend::<B>(args, ["keys", "sorted_keys"], pass)?;
        let Some(values) = &mut self.values else { return Ok(args) };
        let args = args.set("width", values.own.len() as u32 / self.len);
        values.lend::<u32>(args, ["values", "sorted_values"], pass)
    }
}
