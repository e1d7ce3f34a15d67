//! Operations on buffers.

use anyhow::Result;
use volten::{algo, args};

use super::kernels::mix;
use super::{Program, SHORTEST};

impl Program<'_> {
    pub(super) fn upload(&mut self) -> Result<()> {
        let len = self.length();
        let words = self.words(len);
        self.keep(self.gpu.upload(&words)?, words)
    }

    pub(super) fn zeros(&mut self) -> Result<()> {
        let len = self.length();
        self.keep(self.gpu.zeros(len)?, vec![0; len])
    }

    /// It starts and ends at any byte.
    pub(super) fn write(&mut self) -> Result<()> {
        let (index, range) = self.slice();
        let (words, cut) = (self.words(range.len()), self.rng.usize(..3).min(range.len()));
        let ((buffer, twin), part) = (&mut self.buffers[index], cut..range.len() * 4 - cut);
        let bytes = &bytemuck::cast_slice::<_, u8>(&words)[part.clone()];
        bytemuck::cast_slice_mut(&mut twin[range.clone()])[part.clone()].copy_from_slice(bytes);
        Ok(buffer.slice_mut(range).cast::<u8>()?.slice_mut(part).write(bytes)?)
    }

    pub(super) fn fill(&mut self) -> Result<()> {
        let ((index, range), word) = (self.slice(), self.rng.u32(..));
        self.buffers[index].1[range.clone()].fill(word);
        Ok(self.buffers[index].0.slice_mut(range).fill(word)?)
    }

    pub(super) fn copy(&mut self) -> Result<()> {
        let (pair, [from, to]) = self.two_slices();
        let [source, target] = self.buffers.get_disjoint_mut(pair)?;
        target.1[to.clone()].copy_from_slice(&source.1[from.clone()]);
        Ok(self.gpu.copy(source.0.slice(from), target.0.slice_mut(to))?)
    }

    pub(super) fn clone_slice(&mut self) -> Result<()> {
        let (index, range) = self.slice();
        let (buffer, twin) = &self.buffers[index];
        self.keep(buffer.slice(range.clone()).to_buffer()?, twin[range].to_vec())
    }

    /// Its scalar is a value, or an element of a buffer.
    pub(super) fn call(&mut self) -> Result<()> {
        let ((index, range), (other, one)) = (self.slice(), self.slice_of(1));
        let ((buffer, twin), k) = (&self.buffers[index], self.buffers[other].1[one.start]);
        let args = args! { x: buffer.slice(range.clone()) };
        let args = if self.rng.bool() {
            args.set("k", k)
        } else {
            args.set("k", self.buffers[other].0.slice(one))
        };
        let result = self.gpu.call(&self.world.kernels.value, args)?;
        self.keep(result, twin[range].iter().map(|&x| mix(x, k)).collect())
    }

    pub(super) fn run_in_place(&mut self) -> Result<()> {
        let ((index, range), k) = (self.slice(), self.rng.u32(..));
        let (buffer, twin) = &mut self.buffers[index];
        twin[range.clone()].iter_mut().for_each(|x| *x = mix(*x, k));
        Ok(self
            .gpu
            .run(&self.world.kernels.in_place, args! { data: buffer.slice_mut(range), k: k })?)
    }

    pub(super) fn run_on_halves(&mut self) -> Result<()> {
        let (index, range) = self.slice();
        let ((buffer, twin), half) = (&mut self.buffers[index], range.len() / 2);
        let (from, to) = twin[range.clone()].split_at_mut(half);
        to.iter_mut().zip(from).for_each(|(to, from)| *to = mix(*to, *from));
        let mut whole = buffer.slice_mut(range);
        let (from, to) = whole.split_at_mut(half);
        Ok(self.gpu.run(&self.world.kernels.blend, args! { from: &from, to: to })?)
    }

    /// Some reads are beyond the table's slice.
    pub(super) fn gather(&mut self) -> Result<()> {
        let ((places, at), (tables, table)) = (self.slice(), self.slice());
        let (places, tables, len) = (&self.buffers[places], &self.buffers[tables], table.len() + 9);
        let look = |&at: &u32| tables.1[table.clone()].get(at as usize % len).copied().unwrap_or(0);
        let twin = places.1[at.clone()].iter().map(look).collect();
        let args = args! { at: places.0.slice(at), table: tables.0.slice(table), len: len as u32 };
        self.keep(self.gpu.call(&self.world.kernels.gather, args)?, twin)
    }

    pub(super) fn run_indirectly(&mut self) -> Result<()> {
        let (pair, [from, to]) = self.two_slices();
        let [source, target] = self.buffers.get_disjoint_mut(pair)?;
        let count = self.rng.usize(..=from.len());
        let pairs = target.1[to.clone()].iter_mut().zip(&source.1[from.clone()]).take(count);
        pairs.for_each(|(to, from)| *to = mix(*to, *from));
        let kernels = &self.world.kernels;
        let counts = self.gpu.call::<u32>(
            &kernels.value,
            args! { x: &self.gpu.zeros::<u32>(1)?, k: count as u32 },
        )?;
        let args = args! { from: source.0.slice(from), to: target.0.slice_mut(to) };
        Ok(self.gpu.run(&kernels.blend, args.threads_from(&counts))?)
    }

    pub(super) fn algorithm(&mut self) -> Result<()> {
        let (index, range) = self.slice();
        let range = range.start..range.end.min(range.start + 100 * SHORTEST);
        let (buffer, twin) = &mut self.buffers[index];
        let (mut slice, twin) = (buffer.slice_mut(range.clone()), &mut twin[range]);
        if self.rng.bool() {
            twin.sort_unstable();
            return Ok(algo::sort(self.gpu, slice.as_mut_slice(), algo::Order::Ascending)?);
        }
        let add = |sum: &mut u32, x: &u32| {
            *sum = sum.wrapping_add(*x);
            Some(*sum)
        };
        let (sums, twin) =
            (algo::inclusive_scan(self.gpu, slice)?, twin.iter().scan(0, add).collect());
        self.keep(sums, twin)
    }
}
