//! What keeps absurd source from ending the process.
//!
//! Both compilers recurse over what they parse, and a stack overflow cannot be caught. So source is
//! bounded in size and in depth, and is compiled on a stack that holds the worst of what is left.

use std::thread;

use super::text::{error_in, is_word, tokens};
use crate::{Error, Result};

/// The most source that one kernel may have, before and after includes and macros are expanded.
pub(super) const MAX_SOURCE_BYTES: u64 = 4 << 20;

/// The most operators, brackets and `else`s that may be pending at one point of the source.
const MAX_NESTING: u64 = 4096;

/// Address space, of which only what a compiler touches is ever memory.
const STACK_BYTES: usize = if usize::BITS < 64 { 128 << 20 } else { 1 << 30 };

pub(super) fn check_size(name: &str, bytes: u64) -> Result<()> {
    if bytes <= MAX_SOURCE_BYTES {
        return Ok(());
    }
    Err(Error::Limit {
        what: format!("the size in bytes of `{name}`, with what it includes and expands to,"),
        limit: "max_source_bytes",
        needed: bytes,
        allowed: MAX_SOURCE_BYTES,
        advice: "pass large tables in a buffer, and guard files that are included many times",
    })
}

/// Bounds the depth of any syntax tree for `code`, whose comments are blank.
pub(super) fn check_nesting(name: &str, code: &str) -> Result<()> {
    // The depth at each open bracket, to which the end of a statement or of an argument returns.
    let mut open = Vec::new();
    let (mut depth, mut deepest) = (0, 0);
    let mut tokens = tokens(code).peekable();
    while let Some(token) = tokens.next() {
        match token {
            "(" | "[" | "{" => {
                depth += 1;
                open.push(depth);
            }
            ")" | "]" | "}" => depth = open.pop().unwrap_or(depth),
            "," | ";" => {}
            _ if token.contains(is_word) => {}
            _ => depth += 1,
        }
        deepest = deepest.max(depth);
        let ends = token == "}" || token == ";" || token == ",";
        if ends && tokens.peek() != Some(&"else") {
            depth = open.last().copied().unwrap_or(0);
        }
    }
    if deepest <= MAX_NESTING {
        return Ok(());
    }
    Err(Error::Limit {
        what: format!("the depth of the deepest statement of `{name}`"),
        limit: "max_source_nesting",
        needed: deepest,
        allowed: MAX_NESTING,
        advice: "split it into several statements",
    })
}

/// Runs a compiler on a large stack, and turns its panic into an error.
pub(super) fn isolate<T: Send>(name: &str, compile: impl Fn() -> Result<T> + Sync) -> Result<T> {
    thread::scope(|scope| {
        let spawn = |bytes| {
            let builder = thread::Builder::new().name("volten-compile".to_owned());
            builder.stack_size(bytes).spawn_scoped(scope, &compile)
        };
        // A process with little address space still compiles every ordinary shader.
        let compiler =
            spawn(STACK_BYTES).or_else(|_| spawn(STACK_BYTES / 16)).map_err(|error| {
                Error::OutOfMemory { reason: format!("no thread to compile `{name}` on: {error}") }
            })?;
        compiler.join().unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
            Err(error_in(name, 0, format!("the compiler panicked on this source: {text}")))
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error() {
        let error = isolate::<()>("k", || panic!("out of {}", "luck")).unwrap_err();
        assert_eq!(error.to_string(), "k: the compiler panicked on this source: out of luck");
    }

    #[test]
    fn length_is_not_depth() {
        for flat in ["a = b[i] + f(c, -d);", "if (a) { b; } else { c; }", "-1.5e-3, ", "fn f() {}"]
        {
            check_nesting("k", &flat.repeat(10_000)).unwrap();
        }
        for deep in ["a + ", "(", "{", "a.", "a[0]", "if (a) b; else ", "if a {} else ", "if (a) "]
        {
            assert!(check_nesting("k", &deep.repeat(10_000)).is_err(), "{deep}");
        }
    }
}
