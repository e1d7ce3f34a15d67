//! Where in the user's source a call was made.

use std::cell::Cell;
use std::fmt;
use std::panic::Location;
use std::path::Path;

/// The source location of a call from outside volten, if that is known. It prints as the end of a message.
///
/// All values compare equal, since an error's location is not part of its identity.
#[derive(Clone, Copy, Default)]
pub struct Caller(pub(crate) Option<&'static Location<'static>>);

thread_local!(static OUTER: Cell<Option<&'static Location<'static>>> = const { Cell::new(None) });

impl Caller {
    /// The nearest caller that has no `#[track_caller]`.
    #[inline]
    #[track_caller]
    pub(crate) fn here() -> Self {
        Self(Some(Location::caller()))
    }

    /// The same for a dispatch, unless that is made [for another caller](Self::during).
    #[inline]
    #[track_caller]
    pub(crate) fn of_dispatch() -> Self {
        Self(OUTER.get().or(Some(Location::caller())))
    }

    /// Runs `body`, whose dispatches count as made here unless an outer call has claimed them.
    pub(crate) fn during<T>(self, body: impl FnOnce() -> T) -> T {
        struct Restore(Option<&'static Location<'static>>);
        impl Drop for Restore {
            fn drop(&mut self) {
                OUTER.set(self.0);
            }
        }
        let _restore = Restore(OUTER.replace(OUTER.get().or(self.0)));
        body()
    }

    /// Its location, unless that is in volten's own source.
    pub(crate) fn outside(self) -> Option<&'static Location<'static>> {
        let own = Path::new(file!()).ancestors().nth(2)?;
        self.0.filter(|location| !Path::new(location.file()).starts_with(own))
    }

    /// `plain`, followed by its file and line. A name may be saved, so it holds no absolute path.
    pub(crate) fn name(self, plain: &str) -> String {
        self.outside().map_or(plain.to_owned(), |location| {
            let path = Path::new(location.file());
            let file = path.file_name().filter(|_| path.is_absolute()).map_or(path, Path::new);
            format!("{plain} ({}:{})", file.display(), location.line())
        })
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
