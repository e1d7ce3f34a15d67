//! `Option`, `Result` and `bool`.

use volten_macros::twin;

use super::same;

#[twin]
pub trait OptionMethods<T>: Sized {
    fn is_some(&self) -> bool {
        matches!(same::<_, &Option<T>>(self), Some(_))
    }

    fn is_none(&self) -> bool {
        matches!(same::<_, &Option<T>>(self), None)
    }

    fn is_some_and(self, test: impl FnOnce(T) -> bool) -> bool {
        self.map_or(false, test)
    }

    fn is_none_or(self, test: impl FnOnce(T) -> bool) -> bool {
        self.map_or(true, test)
    }

    fn unwrap(self) -> T {
        self.unwrap_or_else(|| panic!("called `Option::unwrap()` on a `None` value"))
    }

    fn unwrap_or(self, default: T) -> T {
        self.map_or(default, |value| value)
    }

    fn unwrap_or_else(self, default: impl FnOnce() -> T) -> T {
        self.map_or_else(default, |value| value)
    }

    fn unwrap_or_default(self) -> T
    where
        T: Default,
    {
        self.unwrap_or(T::default())
    }

    fn map<U>(self, function: impl FnOnce(T) -> U) -> Option<U> {
        self.map_or(None, |value| Some(function(value)))
    }

    fn map_or<U>(self, default: U, function: impl FnOnce(T) -> U) -> U {
        self.map_or_else(|| default, function)
    }

    fn map_or_else<U>(self, default: impl FnOnce() -> U, function: impl FnOnce(T) -> U) -> U {
        match same::<_, Option<T>>(self) {
            Some(value) => function(value),
            None => default(),
        }
    }

    fn and_then<U>(self, function: impl FnOnce(T) -> Option<U>) -> Option<U> {
        self.map_or(None, function)
    }

    fn filter(self, test: impl FnOnce(&T) -> bool) -> Option<T> {
        self.map_or(None, |value| if test(&value) { Some(value) } else { None })
    }

    fn or(self, other: Option<T>) -> Option<T> {
        self.map_or(other, |value| Some(value))
    }

    fn or_else(self, other: impl FnOnce() -> Option<T>) -> Option<T> {
        self.map_or_else(other, |value| Some(value))
    }

    fn zip<U>(self, other: Option<U>) -> Option<(T, U)> {
        Some((same::<_, Option<T>>(self)?, other?))
    }

    fn ok_or<E>(self, error: E) -> Result<T, E> {
        self.map_or(Err(error), |value| Ok(value))
    }

    fn copied<U: Copy>(self) -> Option<U>
    where
        T: std::ops::Deref<Target = U>,
    {
        self.map(|value| *same::<T, &U>(value))
    }

    fn as_ref(&self) -> Option<&T> {
        if let Some(value) = same::<_, &Option<T>>(self) { Some(value) } else { None }
    }

    fn as_mut(&mut self) -> Option<&mut T> {
        if let Some(value) = same::<_, &mut Option<T>>(self) { Some(value) } else { None }
    }

    fn take(&mut self) -> Option<T> {
        std::mem::replace(same::<_, &mut Option<T>>(self), None)
    }

    fn replace(&mut self, value: T) -> Option<T> {
        std::mem::replace(same::<_, &mut Option<T>>(self), Some(value))
    }
}

impl<T> OptionMethods<T> for Option<T> {}

#[twin]
pub trait ResultMethods<T, E>: Sized {
    fn is_ok(&self) -> bool {
        matches!(same::<_, &Result<T, E>>(self), Ok(_))
    }

    fn is_err(&self) -> bool {
        matches!(same::<_, &Result<T, E>>(self), Err(_))
    }

    fn ok(self) -> Option<T> {
        if let Ok(value) = same::<_, Result<T, E>>(self) { Some(value) } else { None }
    }

    fn err(self) -> Option<E> {
        if let Err(error) = same::<_, Result<T, E>>(self) { Some(error) } else { None }
    }

    fn unwrap(self) -> T {
        self.ok().unwrap_or_else(|| panic!("called `Result::unwrap()` on an `Err` value"))
    }

    fn unwrap_or(self, default: T) -> T {
        self.ok().unwrap_or(default)
    }
}

impl<T, E> ResultMethods<T, E> for Result<T, E> {}

#[twin]
pub trait BoolMethods: Sized {
    fn then<T>(self, value: impl FnOnce() -> T) -> Option<T> {
        if same(self) { Some(value()) } else { None }
    }

    fn then_some<T>(self, value: T) -> Option<T> {
        self.then(|| value)
    }
}

impl BoolMethods for bool {}
