//! Makes an algorithm's errors name its caller.

use std::panic::Location;

use crate::Result;

/// Runs the body of a public function.
#[track_caller]
pub(super) fn here<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    let location = Location::caller();
    body().map_err(|error| error.with_location(Some(location)))
}
