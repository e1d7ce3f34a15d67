//! The `volten` command.

fn main() {}
