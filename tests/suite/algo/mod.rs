//! The built-in algorithms, against plain references on the CPU.
