//! Events in Chrome's JSON trace format.

use std::fmt::{self, Write};

use crate::report::Event;

pub(super) struct Trace<'a>(pub &'a [Event]);

impl fmt::Display for Trace<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let track = |id: u8, name: &str| {
            format!(
                r#"{{"ph":"M","name":"thread_name","pid":1,"tid":{id},"args":{{"name":"{name}"}}}}"#
            )
        };
        write!(
            f,
            "{{\"traceEvents\":[\n{},\n{}",
            track(1, "compute queue"),
            track(2, "transfer queue")
        )?;
        for event in self.0 {
            let [start, duration] =
                [event.start, event.duration].map(|time| time.as_secs_f64() * 1e6);
            let (title, activity, track) =
                (event.title(), event.activity, 1 + u8::from(event.on_transfer_queue));
            write!(f, ",\n{{\"ph\":\"X\",\"name\":{},\"cat\":\"{activity:?}\",", Text(&title))?;
            write!(
                f,
                r#""pid":1,"tid":{track},"ts":{start:.3},"dur":{duration:.3},"args":{{"bytes":{}"#,
                event.bytes
            )?;
            if let Some(plan) = &event.plan {
                write!(f, r#","plan":{}"#, Text(plan))?;
            }
            f.write_str("}}")?;
        }
        f.write_str("\n]}\n")
    }
}

/// A JSON string, which is also harmless inside HTML.
struct Text<'a>(&'a str);

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for c in self.0.chars() {
            match c.is_control() || "\"\\<>&".contains(c) {
                true => write!(f, "\\u{:04x}", u32::from(c)),
                false => f.write_char(c),
            }?;
        }
        f.write_char('"')
    }
}
