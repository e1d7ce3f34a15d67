//! Transposing matrices of any element.

use bytemuck::Pod;

use super::built_in::built_in;
use super::check::within_range;
use super::grid::{THREADS, rows_of};
use super::words::Words;
use crate::algo_support::here;
use crate::{Buffer, Recorder, Result, Slice, args};

/// `TILE` of `transpose.comp`.
const TILE: usize = 64;

/// Swaps the rows and columns of a matrix, or of each in a batch: the shape `[w, h, batch]` becomes
/// `[h, w, batch]`. Elements of 4 bytes are the fastest.
///
/// ```
/// let gpu = volten::Gpu::new()?;
/// let matrix = gpu.upload(&[1, 2, 3, 4, 5, 6])?.with_shape([3, 2])?;
/// let turned = volten::algo::transpose(&gpu, &matrix)?;
/// assert_eq!(turned.read()?, [1, 4, 2, 5, 3, 6]);
/// assert_eq!(turned.shape().dims(), [2, 3, 1]);
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// If `matrix` is over the device's storage range, or memory runs out.
#[track_caller]
pub fn transpose<'a, T: Pod, R: Recorder>(
    r: &R,
    matrix: impl Into<Slice<'a, T, R>>,
) -> Result<Buffer<T, R>> {
    here(|| {
        let (matrix, device) = (matrix.into(), r.device());
        let ([width, height, batches], len) = (matrix.shape().dims(), matrix.len());
        within_range::<T>(r, "transpose", "matrix", len)?;
        // SAFETY: either kernel writes every word, and where there are odd bytes a copy writes them all.
        let mut result = unsafe { r.uninit::<T>(len) }?.with_shape([height, width, batches])?;
        if len == 0 {
            return Ok(result);
        }

        let bytes = len * size_of::<T>();
        let source = Words::of(r, matrix)?;
        let tiles = width.div_ceil(TILE) * height.div_ceil(TILE) * batches;
        let run = |target: crate::SliceMut<'_, u32, R>| {
            let args = args! {
                source: source.get(), target: target,
                width: width as u32, height: height as u32, batches: batches as u32,
            };
            // Tiles that are mostly empty are slower than no tiles.
            if size_of::<T>() == 4 && len / tiles >= TILE * TILE / 8 {
                return r.run(built_in!(TRANSPOSE_TILED)?, args.groups(rows_of(device, tiles)));
            }
            let args = args.set("element_bytes", size_of::<T>() as u32);
            let groups = rows_of(device, bytes.div_ceil(4 * THREADS));
            r.run(built_in!(TRANSPOSE_GATHER)?, args.groups(groups))
        };
        if bytes.is_multiple_of(4) {
            run(result.slice_mut(..).cast()?)?;
        } else {
            // SAFETY: the kernel writes every word.
            let mut padded = unsafe { r.uninit::<u32>(bytes.div_ceil(4)) }?;
            run((&mut padded).into())?;
            r.copy(padded.cast::<u8>().slice(..bytes), result.slice_mut(..).cast::<u8>()?)?;
        }
        Ok(result)
    })
}
