//! Plans and jobs.
