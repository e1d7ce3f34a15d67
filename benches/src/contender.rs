//! One way of doing a workload, and the check of what it computes.
//!
//! A run starts and ends with an idle device and never changes its inputs, so every run must leave
//! the same output, whatever the output held before. Outputs are compared bit for bit, unless
//! they are [`Checked`].

use std::fmt;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use bytemuck::Pod;

use crate::stopwatch::Sample;

/// What an output holds before a checked run. As a float it is a NaN.
pub(crate) const POISON: u32 = 0x7fde_ad00;

/// The words that the CPU computed, shared between contenders.
pub(crate) type Expected = Rc<Vec<u32>>;

/// Memory where a contender leaves its result.
pub(crate) trait Output {
    fn poison(&mut self) -> Result<()>;
    fn words(&self) -> Result<Vec<u32>>;
}

impl Output for Vec<u32> {
    fn poison(&mut self) -> Result<()> {
        self.fill(POISON);
        Ok(())
    }

    fn words(&self) -> Result<Vec<u32>> {
        Ok(self.clone())
    }
}

/// For elements that consist of four-byte numbers.
impl<T: Pod> Output for volten::Buffer<T> {
    fn poison(&mut self) -> Result<()> {
        let words = vec![POISON; size_of::<T>() / 4];
        Ok(self.fill(bytemuck::pod_read_unaligned(bytemuck::cast_slice(&words)))?)
    }

    fn words(&self) -> Result<Vec<u32>> {
        Ok(bytemuck::pod_collect_to_vec(&self.read()?))
    }
}

/// Several outputs, end to end.
impl<O: Output> Output for Vec<O> {
    fn poison(&mut self) -> Result<()> {
        self.iter_mut().try_for_each(O::poison)
    }

    fn words(&self) -> Result<Vec<u32>> {
        Ok(self.iter().map(O::words).collect::<Result<Vec<_>>>()?.concat())
    }
}

/// A result that each run makes afresh. Its memory cannot be poisoned beforehand, which is why a
/// race checks a contender's very first run, when no memory holds the answer yet.
impl<O: Output> Output for Option<O> {
    fn poison(&mut self) -> Result<()> {
        self.take().map_or(Ok(()), |mut old| old.poison())
    }

    fn words(&self) -> Result<Vec<u32>> {
        self.as_ref().context("it left no result")?.words()
    }
}

/// Fails unless the words of some outputs are right.
pub(crate) type Check = Rc<dyn Fn(&[Vec<u32>]) -> Result<()>>;

/// Outputs that a function checks as they are read, and that leave no words to compare.
pub(crate) struct Checked<O>(Vec<O>, Check);

impl<O: Output> Checked<O> {
    /// As [`Contender::new`], where the CPU's own result would take too long or round differently.
    pub(crate) fn contender<'a>(
        name: &'static str,
        check: &Check,
        outputs: Vec<O>,
        mut run: impl FnMut(&mut [O]) -> Result<Sample> + 'a,
    ) -> Contender<'a>
    where
        O: 'a,
    {
        Contender::new(name, &Rc::default(), Self(outputs, Rc::clone(check)), move |it| {
            run(&mut it.0)
        })
    }
}

impl<O: Output> Output for Checked<O> {
    fn poison(&mut self) -> Result<()> {
        self.0.poison()
    }

    fn words(&self) -> Result<Vec<u32>> {
        self.1(&self.0.iter().map(O::words).collect::<Result<Vec<_>>>()?).map(|()| Vec::new())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Run {
    Plain,
    Checked,
}

/// One way of doing a workload.
pub struct Contender<'a> {
    name: &'static str,
    run: Box<dyn FnMut(Run) -> Result<Sample> + 'a>,
}

impl<'a> Contender<'a> {
    /// `run` does the work once, times it, and leaves `expected` in `output`.
    pub(crate) fn new<O: Output + 'a>(
        name: &'static str,
        expected: &Expected,
        mut output: O,
        mut run: impl FnMut(&mut O) -> Result<Sample> + 'a,
    ) -> Self {
        let expected = Rc::clone(expected);
        let run = move |kind| {
            if kind == Run::Plain {
                return run(&mut output);
            }
            output.poison()?;
            let sample = run(&mut output)?;
            compare(&output.words()?, &expected)?;
            Ok(sample)
        };
        Self { name, run: Box::new(run) }
    }

    /// For work that leaves no output in this process: `run` fails if its result is wrong.
    pub(crate) fn self_checking(
        name: &'static str,
        mut run: impl FnMut() -> Result<Sample> + 'a,
    ) -> Self {
        Self { name, run: Box::new(move |_| run()) }
    }

    /// Its name in the table.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Poisons the output, runs once, and compares the output with the CPU's.
    ///
    /// # Errors
    /// If the run fails or any word differs.
    pub fn check(&mut self) -> Result<()> {
        (self.run)(Run::Checked).map(drop).with_context(|| format!("checking {}", self.name))
    }

    /// Runs once and returns the timed part.
    ///
    /// # Errors
    /// If the run fails.
    pub fn time(&mut self) -> Result<Duration> {
        Ok(self.sample()?.time)
    }

    pub(crate) fn sample(&mut self) -> Result<Sample> {
        (self.run)(Run::Plain).with_context(|| format!("running {}", self.name))
    }
}

impl fmt::Debug for Contender<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Contender").field("name", &self.name).finish_non_exhaustive()
    }
}

/// Fails unless the two are the same.
pub(crate) fn compare(got: &[u32], expected: &[u32]) -> Result<()> {
    ensure!(got.len() == expected.len(), "expected {} words, got {}", expected.len(), got.len());
    match got.iter().zip(expected).position(|(got, expected)| got != expected) {
        None => Ok(()),
        Some(at) if got[at] == POISON => bail!("word {at} was never written"),
        Some(at) => bail!("word {at} is {:#010x}, but the CPU has {:#010x}", got[at], expected[at]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks a contender whose output starts out right, and which then does `work` to it.
    fn check(work: fn(&mut Vec<u32>)) -> Result<(), String> {
        let expected = Rc::new(vec![1, 2, 3]);
        let mut contender = Contender::new("it", &expected, vec![1, 2, 3], |output| {
            work(output);
            Ok(Sample::default())
        });
        contender.check().map_err(|error| format!("{error:#}"))
    }

    #[test]
    fn a_right_result_passes() {
        assert_eq!(check(|output| *output = vec![1, 2, 3]), Ok(()));
    }

    #[test]
    fn a_wrong_word_fails() {
        assert_eq!(
            check(|output| *output = vec![1, 2, 4]).unwrap_err(),
            "checking it: word 2 is 0x00000004, but the CPU has 0x00000003"
        );
    }

    #[test]
    fn a_result_left_from_an_earlier_run_fails() {
        let error = check(|output| output[0] = 1).unwrap_err();
        assert_eq!(error, "checking it: word 1 was never written");
    }

    #[test]
    fn a_short_result_fails() {
        let error = check(|output| *output = vec![1, 2]).unwrap_err();
        assert_eq!(error, "checking it: expected 3 words, got 2");
    }
}
