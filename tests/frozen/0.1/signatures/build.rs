//! `volten::build`.

use std::fmt::Debug;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};

use volten::build::{Build, Report, SpirvVal, describe};
use volten::{Kernel, Result, ShaderDefine};

signatures! {
    Build::new: fn() -> Build;
    {X: AsRef<Path>} Build::source: fn(Build, X) -> Build;
    {X: AsRef<Path>} Build::include_dir: fn(Build, X) -> Build;
    {X: Into<String>, Y: Into<ShaderDefine>} Build::define: fn(Build, X, Y) -> Build;
    {X: AsRef<Path>} Build::out_dir: fn(Build, X) -> Build;
    Build::rust: fn(Build, bool) -> Build;
    Build::spirv_val: fn(Build, SpirvVal) -> Build;
    Build::force: fn(Build, bool) -> Build;
    Build::allow_unchecked: unsafe fn(Build) -> Build;
    Build::build_script: fn(&Build);
    Build::compile: fn(&Build) -> Result<Report>;
    Build::check: fn(&Build) -> Result<()>;

    describe: fn(&Kernel) -> String;
}

fields! {
    Report {
        compiled: Vec<String>, unchanged: Vec<String>, removed: Vec<PathBuf>, inputs: Vec<PathBuf>,
    }
}

unit_variants! {
    SpirvVal { IfInstalled, Required, Off }
}

traits! {
    Build: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Debug, Default;

    Report: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Debug, Default, PartialEq, Eq;

    SpirvVal:
        Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, Default, PartialEq, Eq;
}
