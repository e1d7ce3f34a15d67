//! Benchmarks of volten.
