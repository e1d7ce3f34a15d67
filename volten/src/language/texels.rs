//! The pixels of a texture on the CPU, and what samplers make of them.

use std::array::from_fn;

use volten_types::Dimension;

use crate::device::{Edge, Sampler};

/// Every mip level. A 2D image has a depth of 1.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Texels<P> {
    dimension: Dimension,
    /// The size and the pixels of each.
    pub levels: Vec<([usize; 3], Vec<P>)>,
}

/// `axes`, with `fill` for a third that it lacks.
pub(super) fn widened<T: Copy, const N: usize>(axes: [T; N], fill: T) -> [T; 3] {
    from_fn(|axis| axes.get(axis).copied().unwrap_or(fill))
}

impl<P> Texels<P> {
    #[track_caller]
    pub(super) fn new(dimension: Dimension, size: [usize; 3], pixels: Vec<P>) -> Self {
        Self { dimension, levels: Vec::new() }.with(size, pixels)
    }

    #[track_caller]
    fn with(mut self, size: [usize; 3], pixels: Vec<P>) -> Self {
        let (count, len) = (size.into_iter().try_fold(1, usize::checked_mul), pixels.len());
        assert!(count == Some(len) && len > 0, "{len} pixels do not make an image of {size:?}");
        self.levels.push((size, pixels));
        self
    }

    #[track_caller]
    pub(super) fn with_level(self, pixels: Vec<P>) -> Self {
        let last = self.level(usize::MAX).0;
        let size =
            from_fn(|axis| if self.is_layer(axis) { last[axis] } else { (last[axis] / 2).max(1) });
        self.with(size, pixels)
    }

    fn is_layer(&self, axis: usize) -> bool {
        axis == 2 && self.dimension != Dimension::D3
    }

    /// That level, or else the last.
    fn level(&self, level: usize) -> &([usize; 3], Vec<P>) {
        &self.levels[level.min(self.levels.len() - 1)]
    }

    fn offset(&self, [x, y, z]: [usize; 3], level: usize) -> Option<usize> {
        let [width, height, depth] = self.level(level).0;
        (x < width && y < height && z < depth).then(|| x + width * (y + height * z))
    }

    pub(super) fn get(&self, at: [usize; 3], level: usize) -> Option<&P> {
        self.offset(at, level).map(|offset| &self.level(level).1[offset])
    }

    pub(super) fn store(&mut self, at: [usize; 3], pixel: P) {
        if let Some(offset) = self.offset(at, 0) {
            self.levels[0].1[offset] = pixel;
        }
    }
}

/// From `a` to `b`, by the fraction of `at`.
fn blend(a: [f32; 4], b: [f32; 4], at: f32) -> [f32; 4] {
    from_fn(|i| a[i] + (b[i] - a[i]) * (at - at.floor()))
}

impl Texels<[f32; 4]> {
    pub(super) fn sample(&self, sampler: Sampler, at: [f32; 3], level: f32) -> [f32; 4] {
        let level = level.clamp(0.0, (self.levels.len() - 1) as f32);
        let one = |level: f32| self.sample_one(sampler, at, level as usize);
        match sampler.0.is_linear() {
            true if level.fract() > 0.0 => blend(one(level), one(level + 1.0), level),
            _ => one((level - 0.5).ceil()),
        }
    }

    fn sample_one(&self, sampler: Sampler, at: [f32; 3], level: usize) -> [f32; 4] {
        let size = self.level(level).0;
        let inside = |axis: usize, index: f32| {
            let (index, len) = (index.floor() as i64, size[axis] as i64);
            let mirrored = index.rem_euclid(2 * len);
            match if self.is_layer(axis) { Edge::Clamp } else { sampler.0.address_mode() } {
                Edge::Repeat => index.rem_euclid(len) as usize,
                Edge::Mirror => mirrored.min(2 * len - 1 - mirrored) as usize,
                Edge::Zero => usize::try_from(index).unwrap_or(usize::MAX),
                _ => index.clamp(0, len - 1) as usize,
            }
        };
        let pixel = |at: [f32; 3]| {
            self.get(from_fn(|axis| inside(axis, at[axis])), level).copied().unwrap_or_default()
        };
        let [x, y, z] = from_fn(|axis| {
            if self.is_layer(axis) {
                at[axis].round_ties_even()
            } else {
                at[axis] * size[axis] as f32
            }
        });
        if !sampler.0.is_linear() {
            return pixel([x, y, z]);
        }
        let row = |y, z| blend(pixel([x - 0.5, y, z]), pixel([x + 0.5, y, z]), x - 0.5);
        let slice = |z| blend(row(y - 0.5, z), row(y + 0.5, z), y - 0.5);
        if self.is_layer(2) { slice(z) } else { blend(slice(z - 0.5), slice(z + 0.5), z - 0.5) }
    }
}
