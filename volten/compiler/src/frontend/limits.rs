//! What keeps absurd source from ending the process.
//!
//! Both compilers recurse over what they parse, and a stack overflow cannot be caught. So source is
//! bounded in size and in depth, and is compiled on a stack that holds the worst of what is left.

use std::thread;

use super::text::{error_in, is_word, tokens};
use crate::error::{Error, Result};

/// The most source that one kernel may have, before and after includes and macros are expanded.
pub(super) const MAX_SOURCE_BYTES: u64 = 4 << 20;

/// How deep operators, brackets and `else`s may go.
const MAX_NESTING: u64 = 4096;

/// A comma may be GLSL's operator. At this weight, the longest list that SPIR-V can hold passes.
const COMMAS_A_LEVEL: u64 = 32;

/// Address space, of which only what a compiler touches is ever memory.
const STACK_BYTES: usize = if usize::BITS < 64 { 512 << 20 } else { 1 << 30 };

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

/// What has been read inside one pair of brackets.
#[derive(Default)]
struct Level {
    /// The operators and brackets since the last comma, and the height of the tallest of those.
    operators: u64,
    inner: u64,
    /// The commas of this statement, and the height of the tallest item between them.
    commas: u64,
    item: u64,
    /// The height of the tallest statement that has ended.
    statement: u64,
}

impl Level {
    fn height(&self) -> u64 {
        let item = self.item.max(self.operators + self.inner);
        self.statement.max(item + self.commas / COMMAS_A_LEVEL)
    }

    fn around(self, inside: &Self) -> Self {
        Self { operators: self.operators + 1, inner: self.inner.max(inside.height()), ..self }
    }
}

/// Bounds the height of any syntax tree for `code`, whose comments are blank.
pub(super) fn check_nesting(name: &str, code: &str) -> Result<()> {
    let (mut level, mut outer) = (Level::default(), Vec::new());
    let mut tokens = tokens(code).peekable();
    while let Some(token) = tokens.next().filter(|_| outer.len() as u64 <= MAX_NESTING) {
        match token {
            "(" | "[" | "{" => outer.push(std::mem::take(&mut level)),
            ")" | "]" | "}" => level = outer.pop().unwrap_or_default().around(&level),
            "," => {
                let item = level.item.max(level.operators + level.inner);
                level = Level { operators: 0, inner: 0, commas: level.commas + 1, item, ..level };
            }
            // A `#` is left only by `#line` and the like, of which there may be any number.
            ";" | "#" => {}
            _ => level.operators += u64::from(!token.contains(is_word)),
        }
        if matches!(token, "}" | ";") && tokens.peek() != Some(&"else") {
            level = Level { statement: level.height(), ..Level::default() };
        }
    }
    let deepest = outer.into_iter().rfold(level, |inside, level| level.around(&inside)).height();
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
        check_nesting("k", &"-1.5, ".repeat(65_535)).unwrap();
        check_nesting("k", &"a, ".repeat(200_000)).unwrap_err();
    }

    #[test]
    fn a_chain_adds_to_the_depth_of_its_first_operand() {
        let chain = " + a".repeat(1500);
        check_nesting("k", &format!("(a{chain}){chain}")).unwrap();
        check_nesting("k", &format!("((a{chain}){chain}){chain}")).unwrap_err();
    }
}
