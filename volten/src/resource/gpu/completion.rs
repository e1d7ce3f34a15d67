//! Waiting for a point of the stream, by blocking or as a future.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{self, Poll};
use std::time::Duration;

use crate::error::{Result, here};
use crate::report::Caller;
use crate::runtime::{Alarm, Context, Ticket};

/// The end of some work that has been submitted. Wait for it, poll it, or `.await` it on any
/// executor. Dropping it changes nothing about the work.
///
/// ```
/// # async fn frame(gpu: &volten::Gpu) -> volten::Result<()> {
/// gpu.wait_later()?.await?;
/// # Ok(()) }
/// # pollster::block_on(frame(&volten::Gpu::new()?))?;
/// # Ok::<(), volten::Error>(())
/// ```
#[must_use = "the work goes on either way, but nothing waits for it"]
pub struct Completion {
    context: Arc<Context>,
    ticket: Ticket,
    alarm: Option<Alarm>,
    /// Whether `is_ready` has said yes, which it must not take back.
    was_ready: AtomicBool,
    /// For the errors of a poll, whose own caller is an executor.
    pub(crate) made_at: Caller,
}

impl Completion {
    #[track_caller]
    pub(crate) fn new(context: &Arc<Context>, ticket: Ticket) -> Self {
        Self {
            context: context.clone(),
            ticket,
            alarm: None,
            was_ready: AtomicBool::new(false),
            made_at: Caller::here(),
        }
    }

    /// Whether the work has finished. It never blocks, so while another thread is submitting it may
    /// return false for finished work.
    ///
    /// # Errors
    ///
    /// If the device is lost.
    #[track_caller]
    pub fn is_ready(&self) -> Result<bool> {
        here(|| {
            let is_ready = self.context.has_finished(self.ticket)?;
            Ok(self.was_ready.fetch_or(is_ready, Ordering::Relaxed) || is_ready)
        })
    }

    /// Waits for the work, and for nothing that was queued after it.
    ///
    /// # Errors
    ///
    /// If the wait times out or the device is lost. After a timeout it can be called again.
    #[track_caller]
    pub fn wait(&self) -> Result<()> {
        here(|| self.context.wait_for(self.ticket, None))
    }

    /// As [`Self::wait`], with this timeout in place of the `Gpu`'s.
    ///
    /// # Errors
    ///
    /// If the wait times out or the device is lost. After a timeout it can be called again.
    #[track_caller]
    pub fn wait_timeout(&self, timeout: Duration) -> Result<()> {
        here(|| self.context.wait_for(self.ticket, Some(timeout)))
    }
}

impl Future for Completion {
    type Output = Result<()>;

    fn poll(self: Pin<&mut Self>, task: &mut task::Context<'_>) -> Poll<Result<()>> {
        let Self { context, ticket, alarm, made_at, .. } = self.get_mut();
        context.poll(*ticket, alarm, task.waker()).map_err(|error| error.or_at(*made_at))
    }
}

impl Drop for Completion {
    fn drop(&mut self) {
        self.context.forget(&mut self.alarm);
    }
}

impl fmt::Debug for Completion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Completion").finish_non_exhaustive()
    }
}
