//! A value for each byte of a buffer, kept by ranges.

use std::ops::Range;

use smallvec::SmallVec;

/// The most ranges that a user of the map should keep, since each costs time in every later use.
pub(crate) const MAX_RANGES: usize = 2048;

/// Sorted ranges that do not overlap. A byte in none of them has the default value.
#[derive(Clone, Debug, Default)]
pub(crate) struct RangeMap<V>(SmallVec<[(Range<u64>, V); 1]>);

impl<V: Copy + Default + PartialEq> RangeMap<V> {
    /// The values that have been set anywhere in `range`.
    #[inline]
    pub(crate) fn overlapping(&self, range: &Range<u64>) -> impl Iterator<Item = &V> + use<'_, V> {
        self.0[self.indices(range)].iter().map(|(_, value)| value)
    }

    /// The indices of the ranges that overlap `range`.
    #[inline]
    fn indices(&self, range: &Range<u64>) -> Range<usize> {
        let start = self.0.partition_point(|(old, _)| old.end <= range.start);
        start..start + self.0[start..].partition_point(|(old, _)| old.start < range.end)
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// The one range that has been set, if there is just one.
    #[inline]
    pub(crate) fn only(&self) -> Option<&(Range<u64>, V)> {
        if let [only] = &self.0[..] { Some(only) } else { None }
    }

    /// Gives every byte the one value that `absorb` makes of all.
    #[cold]
    pub(crate) fn blur(&mut self, absorb: impl Fn(&mut V, &V)) {
        let mut all = V::default();
        self.0.drain(..).for_each(|(_, value)| absorb(&mut all, &value));
        self.0.push((0..u64::MAX, all));
    }

    /// Applies `change` to the value of each byte in `range`, which is not empty.
    #[inline(always)]
    pub(crate) fn update(&mut self, range: Range<u64>, change: impl Fn(&mut V)) {
        match &mut self.0[..] {
            [(old, value)] if *old == range => change(value),
            _ => self.update_parts(range, &change),
        }
    }

    fn update_parts(&mut self, range: Range<u64>, change: &dyn Fn(&mut V)) {
        if self.0.is_empty() {
            let mut value = V::default();
            change(&mut value);
            return self.0.push((range, value));
        }
        // The neighbours are rebuilt too, so that equal ones merge.
        let hit = self.indices(&range);
        let rebuilt = hit.start.saturating_sub(1)..(hit.end + 1).min(self.0.len());
        let mut parts = SmallVec::<[(Range<u64>, V); 8]>::new();
        let mut emit = |part: Range<u64>, mut value, is_inside| {
            if is_inside {
                change(&mut value);
            }
            match parts.last_mut() {
                _ if part.is_empty() => {}
                Some((last, same)) if last.end == part.start && *same == value => {
                    last.end = part.end
                }
                _ => parts.push((part, value)),
            }
        };
        let mut done = range.start;
        for &(ref old, value) in &self.0[rebuilt.clone()] {
            emit(old.start..old.end.min(range.start), value, false);
            emit(done..old.start.min(range.end), V::default(), true);
            emit(old.start.max(range.start)..old.end.min(range.end), value, true);
            emit(old.start.max(range.end)..old.end, value, false);
            done = done.max(old.end);
        }
        emit(done..range.end, V::default(), true);

        let kept = parts.len().min(rebuilt.len());
        let split = rebuilt.start + kept;
        self.0[rebuilt.start..split].clone_from_slice(&parts[..kept]);
        self.0.drain(split..rebuilt.end);
        self.0.insert_many(split, parts.drain(kept..));
    }
}

#[cfg(test)]
mod tests {
    use super::RangeMap;

    #[test]
    fn equal_neighbours_share_one_range() {
        let mut map = RangeMap::<u8>::default();
        for start in (0..50).chain((50..100).rev()) {
            map.update(start..start + 1, |value| *value = 1);
        }
        map.update(10..20, |value| *value += 1);
        assert_eq!(map.0[..], [(0..10, 1), (10..20, 2), (20..100, 1)]);
        map.update(0..200, |value| *value = 3);
        assert_eq!(map.0[..], [(0..200, 3)]);
    }
}
