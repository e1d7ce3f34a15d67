//! Derive macros for volten.
