//! `volten::debug`.

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;
use std::time::Duration;

use volten::Result;
use volten::debug::{
    Activity, Event, Holding, Log, LogRecord, LogValue, MemoryReport, Profile, Profiler,
    StrayAccess, StrayIndex,
};

signatures! {
    LogRecord::text: fn(&LogRecord) -> String;

    LogValue::Bool: fn(bool) -> LogValue;
    LogValue::U32: fn(u32) -> LogValue;
    LogValue::I32: fn(i32) -> LogValue;
    LogValue::F32: fn(f32) -> LogValue;
    LogValue::U64: fn(u64) -> LogValue;
    LogValue::I64: fn(i64) -> LogValue;
    LogValue::F64: fn(f64) -> LogValue;
    LogValue::Vector: fn(Vec<LogValue>) -> LogValue;

    MemoryReport::holdings: fn(&MemoryReport) -> &[Holding];

    Profile::events: fn(&Profile) -> &[Event];
    Profile::missed: fn(&Profile) -> u64;
    Profile::to_trace: fn(&Profile) -> String;

    Profiler::profile: fn(&Profiler) -> Result<Profile>;
}

fields! {
    Log { records: Vec<LogRecord>, dropped: u64 }
    LogRecord { kernel: String, thread: [u32; 3], message: String, values: Vec<LogValue> }
    Holding { label: Option<Arc<str>>, count: u64, bytes: u64 }
    Event {
        activity: Activity, name: Option<Arc<str>>, plan: Option<Arc<str>>, bytes: u64,
        start: Duration, duration: Duration, on_transfer_queue: bool,
    }
    StrayAccess {
        kernel: String, binding: Option<String>, index: StrayIndex, thread: [u32; 3], writes: bool,
        count: u64,
    }
}

unit_variants! {
    Activity { Dispatch, Upload, Download, Copy, Fill }
}

variants! {
    LogValue::Bool { 0: bool }
    LogValue::U32 { 0: u32 }
    LogValue::I32 { 0: i32 }
    LogValue::F32 { 0: f32 }
    LogValue::U64 { 0: u64 }
    LogValue::I64 { 0: i64 }
    LogValue::F64 { 0: f64 }
    LogValue::Vector { 0: Vec<LogValue> }
    StrayIndex::Element { index: i64, len: u32 }
    StrayIndex::Pixel { at: [i64; 2], size: [u32; 2] }
}

traits! {
    Log: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Debug, Default, PartialEq, Display;

    LogRecord: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Debug, PartialEq, Display;

    LogValue: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Debug, PartialEq;

    Holding: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Debug, PartialEq, Eq;

    MemoryReport: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Debug, Display;

    Activity: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, PartialEq, Eq,
        PartialOrd, Ord, Hash;

    Event: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Debug, PartialEq, Eq;

    Profile: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Debug, Display;

    Profiler: Send, Sync, Unpin, Debug;

    StrayAccess: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Debug, PartialEq, Eq, Display;

    StrayIndex: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, PartialEq, Eq;
}
