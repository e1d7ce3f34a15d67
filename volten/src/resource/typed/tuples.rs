//! Implements a trait for each length of tuple.

/// Calls `$each!` with the index, a type parameter and a name for each field, for tuples of one to eight.
macro_rules! for_tuples {
    ($each:ident) => {
        for_tuples!($each [] 0 A "first" 1 B "second" 2 C "third" 3 D "fourth" 4 E "fifth" 5 F "sixth" 6 G "seventh" 7 H "eighth");
    };
    ($each:ident $done:tt) => {};
    ($each:ident [$($done:tt)*] $index:tt $ty:ident $name:literal $($more:tt)*) => {
        $each!($($done)* $index $ty $name);
        for_tuples!($each [$($done)* $index $ty $name] $($more)*);
    };
}

pub(super) use for_tuples;
