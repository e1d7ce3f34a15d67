//! Stable radix sort, lowest digit first.
//!
//! Each pass moves everything between the caller's buffers and spares of the same size. A whole key takes
//! an even number of passes, so it ends in the caller's.

use bytemuck::Pod;

use super::built_in::{Loaded, built_in};
use super::check::{checked_len, same_len, width_of, wrong_size};
use super::grid::Spans;
use super::number::{Bits, Kind, Number};
use super::path::Path;
use super::tiles::Tiles;
use super::tuning::Tuning;
use super::words::cleared;
use crate::algo_support::{Length, SourceMut, here};
use crate::{Args, Buffer, Feature, Kernel, Recorder, Result, Slice, SliceMut, args};

/// Each workgroup that counts digits ends with an atomic for each digit, so there should not be
/// many more workgroups than run at once.
const MOST_SPANS: u32 = 1024;

/// A count in `look_back.glsl` has 30 bits, and includes the keys that pad the last tile.
const MAX_TUNED_LEN: usize = (1 << 30) - (1 << 14);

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
/// If `keys` is over the [limit](super#limits), or there is no memory for a copy of it.
#[track_caller]
pub fn sort<'a, K: Number, R: Recorder>(
    r: &R,
    keys: impl SourceMut<'a, K, R>,
    order: Order,
) -> Result<()> {
    here(|| {
        // SAFETY: only the keys below the count are moved, and they stay below it.
        let (keys, len) = unsafe { keys.with_length() };
        checked_len::<K>(r, "sort", "keys", keys.len())?;
        Sort::of::<K>(r, &len, order).keys::<K::Bits>(keys.cast()?)
    })
}

/// As [`sort`], and moves each of `values` with its key. Those with equal keys keep their order,
/// in a descending sort too. If both are `Counted`, it sorts the pairs below the lesser count.
/// That takes one more copy of both, unless the same call returned them.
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
/// If the lengths differ, one is `Counted` and the other is not, the size of `V` is
/// not a multiple of 4 bytes or is over 1,024, either is over the [limit](super#limits), or there is no
/// memory for a copy of both.
#[track_caller]
#[doc(alias("sort_by_key"))]
pub fn sort_pairs<'a, 'b, K: Number, V: Pod, R: Recorder>(
    r: &R,
    keys: impl SourceMut<'a, K, R>,
    values: impl SourceMut<'b, V, R>,
    order: Order,
) -> Result<()> {
    here(|| {
        // SAFETY: only the pairs below both counts are moved, and nothing unwritten gets below either.
        let ((keys, len), (values, other)) = unsafe { (keys.with_length(), values.with_length()) };
        same_len("sort_pairs", ("keys", keys.len()), ("values", values.len()))?;
        if len.count().is_some() != other.count().is_some() {
            let reason = "if either is `Counted`, both must be; use `Counted::new`";
            return Err(wrong_size("sort_pairs", "values", reason.into()));
        }
        width_of::<V>("sort_pairs", "values")?;
        checked_len::<V>(r, "sort_pairs", "values", values.len())?;
        checked_len::<K>(r, "sort_pairs", "keys", keys.len())?;
        let columns = [keys.cast()?, values.cast()?];
        #[cfg(feature = "rust")]
        if let Some((a, b)) = len.count().zip(other.count())
            && !std::sync::Arc::ptr_eq(a, b)
        {
            return below_both::<K, R>(r, columns, [a, b], len.capacity(), order);
        }
        let [keys, values] = columns;
        Sort::of::<K>(r, &len, order).pairs::<K::Bits>(keys, values, None)
    })
}

/// Sorts pairs whose counts may differ, as those of a plan's inputs may. A sort overwrites what follows its count,
/// so that is put back.
#[cfg(feature = "rust")]
fn below_both<K: Number, R: Recorder>(
    r: &R,
    mut columns: [SliceMut<'_, u32, R>; 2],
    [a, b]: [&Buffer<u32, R>; 2],
    capacity: usize,
    order: Order,
) -> Result<()> {
    use crate::closure;
    let count = std::sync::Arc::new(r.map((a, b), closure!(|(a, b): (u32, u32)| a.min(b)))?);
    let (len, count) = (Length::new(capacity, Some(count.clone())), &*count);
    let [keys, values] = &mut columns;
    let saved = [keys.as_slice().to_buffer()?, values.as_slice().to_buffer()?];
    Sort::of::<K>(r, &len, order).pairs::<K::Bits>(
        keys.as_mut_slice(),
        values.as_mut_slice(),
        None,
    )?;
    columns.into_iter().zip(&saved).try_for_each(|(words, saved)| {
        let (all, width) = (0..words.len() as u32, (words.len() / capacity.max(1)) as u32);
        let restore = closure!(|(word, saved, at): (&mut u32, u32, u32)| {
            if at >= count[0] * width {
                *word = saved;
            }
        });
        r.update((words, saved, all), restore)
    })
}

/// A sort whose arguments have been checked. It takes keys and values as words.
pub(super) struct Sort<'a, R: Recorder> {
    r: &'a R,
    length: &'a Length<R>,
    kind: Kind,
    order: Order,
    /// How many of a key's bits may differ, from the lowest.
    bits: u32,
}

impl<'a, R: Recorder> Sort<'a, R> {
    pub(super) fn of<K: Number>(r: &'a R, length: &'a Length<R>, order: Order) -> Self {
        Self { r, length, kind: K::KIND, order, bits: 8 * size_of::<K>() as u32 }
    }

    /// An ascending sort of unsigned keys that have only this many bits. It may leave the keys unsorted.
    #[cfg(feature = "rust")]
    pub(super) fn of_low_bits(r: &'a R, length: &'a Length<R>, bits: u32) -> Self {
        Self { r, length, kind: Kind::Unsigned, order: Order::Ascending, bits }
    }

    fn keys<B: Bits>(self, keys: SliceMut<'_, u32, R>) -> Result<()> {
        let path = self.path::<B>();
        Sorter::new(&self, keys, None)?.map_or(Ok(()), |sorter| match path {
            Path::Tuned(tuning) => sorter.by_bytes::<B>(tuning, B::sweep(tuning.width)),
            Path::Portable => sorter.by_nibbles(built_in!(SORT_PORTABLE_KEYS)?),
        })
    }

    /// Whether it takes an odd number of passes, so that values should start in a copy.
    #[cfg(feature = "rust")]
    pub(super) fn is_odd<B>(&self) -> bool {
        self.bits.div_ceil(self.path::<B>().pick(8, 4)) % 2 == 1
    }

    /// There is a `copy` of the values exactly when the sort [is odd](Self::is_odd).
    pub(super) fn pairs<B: Bits>(
        self,
        mut keys: SliceMut<'_, u32, R>,
        mut values: SliceMut<'_, u32, R>,
        copy: Option<Buffer<u8, R>>,
    ) -> Result<()> {
        let (path, keys, values) = (self.path::<B>(), keys.as_mut_slice(), values.as_mut_slice());
        Sorter::new(&self, keys, Some((values, copy)))?.map_or(Ok(()), |sorter| match path {
            Path::Tuned(tuning) => sorter.by_bytes::<B>(tuning, B::sweep_pairs(tuning.width)),
            Path::Portable => sorter.by_nibbles(built_in!(SORT_PORTABLE_PAIRS)?),
        })
    }

    /// The portable sort reads a long key as two words, and its counts have all 32 bits.
    fn path<B>(&self) -> Path {
        let can_load = size_of::<B>() == 4 || self.r.device().has(Feature::Int64);
        let can_count = self.length.capacity() <= MAX_TUNED_LEN;
        if can_load && can_count { Path::of(self.r.device()) } else { Path::Portable }
    }

    /// How many tiles of this size the keys fill, if their number is on the device.
    #[cfg(feature = "rust")]
    fn count_tiles(&self, tile: u32) -> Result<Option<Buffer<u32, R>>> {
        let tiles =
            |len: &Buffer<u32, R>| self.r.map(len, crate::closure!(|len: u32| len.div_ceil(tile)));
        self.length.count().map(|len| tiles(len)).transpose()
    }

    /// Only the Rust front end has such numbers.
    #[cfg(not(feature = "rust"))]
    #[expect(
        clippy::unnecessary_wraps,
        clippy::unused_self,
        reason = "it stands for the one above"
    )]
    fn count_tiles(&self, _: u32) -> Result<Option<Buffer<u32, R>>> {
        Ok(None)
    }

    fn tiles<'b>(
        &'b self,
        (path, kernel, tile): (Path, &'b Kernel, u32),
        tiles: Option<&'b Buffer<u32, R>>,
    ) -> Tiles<'b, R> {
        let counts =
            self.length.count().zip(tiles).map(|(len, it)| [len.as_slice(), it.as_slice()]);
        Tiles { r: self.r, path, kernel, len: self.length.capacity() as u32, tile, counts }
    }
}

/// The caller's buffer and its spare, as words.
struct Sides<'a, R: Recorder> {
    own: SliceMut<'a, u32, R>,
    spare: Buffer<u8, R>,
    starts_in_spare: bool,
}

/// The caller's values, and perhaps a copy of them.
type Values<'a, R> = (SliceMut<'a, u32, R>, Option<Buffer<u8, R>>);

impl<'a, R: Recorder> Sides<'a, R> {
    fn new(r: &R, (own, copy): Values<'a, R>) -> Result<Self> {
        let starts_in_spare = copy.is_some();
        // SAFETY: the first pass writes all of it below the count.
        let spare = copy.map_or_else(|| unsafe { r.uninit(4 * own.len()) }, Ok)?;
        Ok(Self { own, spare, starts_in_spare })
    }

    /// Adds the side that `pass` reads and the one that it writes, as `T`s.
    fn add_to<'b, T: Pod>(
        &'b mut self,
        args: Args<'b, R>,
        [from, to]: [&str; 2],
        pass: u32,
    ) -> Result<Args<'b, R>> {
        let (own, spare) =
            (self.own.as_mut_slice().cast::<T>()?, self.spare.as_mut_slice().cast()?);
        let (source, target) = if pass.is_multiple_of(2) != self.starts_in_spare {
            (own, spare)
        } else {
            (spare, own)
        };
        Ok(args.set(from, Slice::from(source)).set(to, target))
    }
}

struct Sorter<'a, R: Recorder> {
    sort: &'a Sort<'a, R>,
    len: u32,
    keys: Sides<'a, R>,
    values: Option<Sides<'a, R>>,
}

impl<'a, R: Recorder> Sorter<'a, R> {
    /// It is `None` if there is nothing to do.
    fn new(
        sort: &'a Sort<'a, R>,
        keys: SliceMut<'a, u32, R>,
        values: Option<Values<'a, R>>,
    ) -> Result<Option<Self>> {
        let len = sort.length.capacity() as u32;
        if len < 2 || sort.bits == 0 {
            return Ok(None);
        }
        let (keys, values) =
            (Sides::new(sort.r, (keys, None))?, values.map(|it| Sides::new(sort.r, it)));
        Ok(Some(Self { sort, len, keys, values: values.transpose()? }))
    }

    /// The tuned sort: one count of all digits, and then one sweep a byte.
    fn by_bytes<B: Bits>(mut self, tuning: Tuning, (sweep, tile): (Loaded, u32)) -> Result<()> {
        let (sort @ &Sort { r, .. }, count) = (self.sort, self.sort.count_tiles(tile)?);
        let tiles = sort.tiles((Path::Tuned(tuning), sweep?, tile), count.as_ref());
        // The rows of `state.glsl`.
        let mut state = cleared(r, (9 + tiles.count() as usize) * 256)?;
        let args = self.ordering().set("items", self.keys.own.as_slice().cast::<B>()?);
        let args = match tiles.counts {
            Some([len, _]) => args.set("len", len),
            None => args.set("len", self.len),
        };
        r.run(
            B::sort_count()?,
            Spans::new(self.len, MOST_SPANS).cover(args.set("state", &mut state)),
        )?;
        self.run_passes(8, |sorter, pass| {
            tiles.run(&mut state, false, &mut |launch| {
                launch.run(sorter.pass::<B>(pass)?.set("guess", tuning.guess as u32))
            })
        })
    }

    /// The portable sort: a count, a scan and a move for every four bits.
    fn by_nibbles(mut self, kernel: &Kernel) -> Result<()> {
        const TILE: u32 = 128 * 13;
        let count = self.sort.count_tiles(TILE)?;
        let tiles = self.sort.tiles((Path::Portable, kernel, TILE), count.as_ref());
        let key_width = self.keys.own.len() as u32 / self.len;
        self.run_passes(4, |sorter, pass| {
            tiles.count_then_run(16, |launch| {
                launch.run(sorter.pass::<u32>(pass)?.set("key_width", key_width))
            })
        })
    }

    /// Runs a pass for each digit of this many bits.
    fn run_passes(
        &mut self,
        bits: u32,
        mut run: impl FnMut(&mut Self, u32) -> Result<()>,
    ) -> Result<()> {
        (0..self.sort.bits.div_ceil(bits)).try_for_each(|pass| run(self, pass))
    }

    fn ordering<'b>(&self) -> Args<'b, R> {
        let &Sort { kind, order, .. } = self.sort;
        args! { kind: kind as u32, descending: u32::from(order == Order::Descending) }
    }

    /// The arguments that are common to a pass of either path. Its kernel reads keys as `B`s.
    fn pass<B: Pod>(&mut self, pass: u32) -> Result<Args<'_, R>> {
        let args = self.ordering().set("pass", pass);
        let args = self.keys.add_to::<B>(args, ["keys", "sorted_keys"], pass)?;
        let Some(values) = &mut self.values else { return Ok(args) };
        let args = args.set("width", values.own.len() as u32 / self.len);
        values.add_to::<u32>(args, ["values", "sorted_values"], pass)
    }
}
