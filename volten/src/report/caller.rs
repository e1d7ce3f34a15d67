//! Where in the user's source a call was made.

use std::fmt;
use std::panic::Location;
use std::path::Path;

/// The source location of a call from outside volten, if that is known. It prints as the end of a message.
///
/// All values compare equal, since an error's location is not part of its identity.
#[derive(Clone, Copy, Default)]
pub struct Caller(pub(crate) Option<&'static Location<'static>>);

impl Caller {
    /// The nearest caller that has no `#[track_caller]`.
    #[inline]
    #[track_caller]
    pub(crate) fn here() -> Self {
        Self(Some(Location::caller()))
    }

    /// Its location, unless that is in volten's own source.
    pub(crate) fn outside(self) -> Option<&'static Location<'static>> {
        let own = Path::new(file!()).ancestors().nth(2)?;
        self.0.filter(|location| !Path::new(location.file()).starts_with(own))
    }
}

impl PartialEq for Caller {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Caller {}

impl fmt::Display for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|location| write!(f, " (at {location})"))
    }
}

impl fmt::Debug for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.map_or(&"unknown" as &dyn fmt::Display, |location| location).fmt(f)
    }
}
