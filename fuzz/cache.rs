//! The files of the disk cache.

#![no_main]

use std::path::PathBuf;
use std::sync::LazyLock;
use std::{env, process};

static FOLDER: LazyLock<PathBuf> =
    LazyLock::new(|| env::temp_dir().join(format!("volten-fuzz-{}", process::id())));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| volten::fuzzing::cache(&FOLDER, bytes));
