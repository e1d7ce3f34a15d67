//! The device's own times for each dispatch and transfer.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use volten_types::sort::sort_by_key;

use crate::error::{Result, here};
use crate::report::{Event, one_line};
use crate::resource::gpu::Gpu;
use crate::runtime::Mark;

impl Gpu {
    /// Waits for the work queued so far, and times all later work, on any thread and in plans too,
    /// until the profiler is dropped.
    ///
    /// ```
    /// let gpu = volten::Gpu::new()?;
    /// let data = gpu.zeros::<u32>(1000)?.with_label("data");
    /// let profiler = gpu.profiler()?;
    /// let copy = data.try_clone()?;
    /// let profile = profiler.profile()?;
    /// assert_eq!(profile.events()[0].bytes, 4000);
    /// println!("{profile}");
    /// # Ok::<(), volten::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the device has no timestamps, memory runs out, the wait times out or the device is lost.
    #[track_caller]
    pub fn profiler(&self) -> Result<Profiler> {
        here(|| Ok(Profiler { mark: self.context().start_timing()?, gpu: self.clone() }))
    }
}

/// Makes its `Gpu` time all work for as long as it lives. [`Gpu::profiler`] returns one.
#[derive(Debug)]
#[must_use = "timing stops when it is dropped"]
pub struct Profiler {
    gpu: Gpu,
    mark: Mark,
}

impl Profiler {
    /// Waits for the work queued so far, and returns the times of all work since the profiler was made.
    ///
    /// # Errors
    ///
    /// If memory runs out, the wait times out or the device is lost.
    #[track_caller]
    pub fn profile(&self) -> Result<Profile> {
        here(|| {
            let (events, missed) = self.gpu.context().events_since(self.mark)?;
            Ok(Profile { events, missed })
        })
    }
}

impl Drop for Profiler {
    fn drop(&mut self) {
        self.gpu.context().stop_timing();
    }
}

/// What a device did, and when. Displaying it shows a table by kernel, the longest first.
#[derive(Clone, Debug)]
pub struct Profile {
    events: Vec<Event>,
    missed: u64,
}

impl Profile {
    /// The events, in the order of their starts.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// How many events were dropped, since a `Gpu` keeps 1,048,576 at most.
    pub fn missed(&self) -> u64 {
        self.missed
    }

    /// The events in Chrome's JSON trace format, which Perfetto opens, with a track for each queue.
    pub fn to_trace(&self) -> String {
        super::trace::Trace(&self.events).to_string()
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut sums = BTreeMap::<_, (&Event, u32, Duration)>::new();
        for event in &self.events {
            let sum =
                sums.entry((event.activity, &event.name)).or_insert((event, 0, Duration::ZERO));
            (sum.1, sum.2) = (sum.1 + 1, sum.2 + event.duration);
        }
        let mut rows: Vec<_> = sums.into_values().collect();
        sort_by_key(&mut rows, |&(.., total)| std::cmp::Reverse(total));
        let all =
            rows.iter().map(|&(.., total)| total).sum::<Duration>().max(Duration::from_nanos(1));
        writeln!(f, "{:>10} {:>6} {:>8} {:>10}  name", "total", "share", "count", "mean")?;
        for (event, count, total) in rows {
            let (share, name) = (100.0 * total.div_duration_f64(all), one_line(&event.title()));
            writeln!(
                f,
                "{total:>10.2?} {share:>5.1}% {count:>8} {:>10.2?}  {name}",
                total / count
            )?;
        }
        match self.missed {
            0 => Ok(()),
            missed => writeln!(f, "{missed} more events were not kept"),
        }
    }
}
