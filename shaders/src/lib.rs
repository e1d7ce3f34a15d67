//! The built-in kernels of volten.
