//! Iterating until a value on the device passes a test.

use std::fmt;

use bytemuck::Pod;

use crate::error::{Result, here};
use crate::resource::buffer::{Buffer, Readback};
use crate::resource::gpu::Gpu;

/// When [`Gpu::repeat_until`] stops.
pub struct Until<F> {
    test: F,
    every: usize,
    at_most: usize,
}

impl<F> Until<F> {
    /// Stops when `test` holds for a step's measure, or after `at_most` steps.
    pub fn new<T>(at_most: usize, test: F) -> Self
    where
        F: FnMut(&[T]) -> bool,
    {
        Self { test, every: 1, at_most }
    }

    /// Runs the test only after every `steps` steps, and after the last. 0 counts as 1.
    #[must_use]
    pub fn every(self, steps: usize) -> Self {
        Self { every: steps.max(1), ..self }
    }
}

impl<F> fmt::Debug for Until<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Until")
            .field("every", &self.every)
            .field("at_most", &self.at_most)
            .finish_non_exhaustive()
    }
}

/// How [`Gpu::repeat_until`] ended.
#[derive(Debug)]
#[non_exhaustive]
pub struct Finished<S> {
    /// The state after `steps` steps.
    pub state: S,
    /// How many steps led to it.
    pub steps: usize,
    /// Whether it passed the test. If not, the steps ran out.
    pub passed: bool,
}

impl Gpu {
    /// Applies `step` to `state` until what it measures passes a test. `step` returns the next state
    /// and the measure, such as a residual, and may run a [`Job`](crate::Job) or make plain calls.
    ///
    /// The device never idles for a test: the steps up to the next test are queued first, and their
    /// results are dropped if this one passes. So `step` should change nothing but what it returns.
    ///
    /// ```
    /// # #[cfg(feature = "wgsl")] {
    /// use volten::{Gpu, Kernel, Until, args};
    ///
    /// let gpu = Gpu::new()?;
    /// let halve = Kernel::builder().each::<f32>("x").returns::<f32>().wgsl("return x / 2.0;")?;
    /// let until = Until::new(100, |x: &[f32]| x[0] < 1.0).every(4);
    /// let finished = gpu.repeat_until(gpu.upload(&[1000.0f32])?, until, |x| {
    ///     let next = gpu.call::<f32>(&halve, args! { x: x })?;
    ///     Ok((next.try_clone()?, next))
    /// })?;
    /// assert_eq!((finished.steps, finished.passed), (12, true));
    /// # } Ok::<(), volten::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The first error that `step` returns. Also if memory runs out, a wait times out or the device is
    /// lost.
    #[track_caller]
    pub fn repeat_until<S, T: Pod>(
        &self,
        state: S,
        until: Until<impl FnMut(&[T]) -> bool>,
        mut step: impl FnMut(&S) -> Result<(S, Buffer<T>)>,
    ) -> Result<Finished<S>> {
        here(|| {
            let Until { mut test, every, at_most } = until;
            let mut current = Finished { state, steps: 0, passed: false };
            let mut measure = None::<Readback<T>>;
            loop {
                let (count, mut ahead) =
                    (every.min(at_most - current.steps), None::<(S, Buffer<T>)>);
                for _ in 0..count {
                    ahead = Some(step(ahead.as_ref().map_or(&current.state, |(state, _)| state))?);
                }
                let ahead = ahead
                    .map(|(state, measure)| measure.read_later().map(|later| (state, later)))
                    .transpose()?;
                if let Some(measure) = &measure {
                    current.passed = test(&measure.wait()?);
                }
                let Some((state, later)) = ahead.filter(|_| !current.passed) else {
                    return Ok(current);
                };
                current = Finished { state, steps: current.steps + count, passed: false };
                measure = Some(later);
            }
        })
    }
}
