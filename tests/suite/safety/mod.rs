//! What the safe constructors promise.
