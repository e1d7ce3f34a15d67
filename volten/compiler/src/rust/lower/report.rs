//! `println!`, `assert!` and `panic!`, as marks for the debug buffer.

use std::fmt::Write;

use super::super::syntax::{Expr, Message};
use super::value::{Number, Value, is_signed, unsigned, width};
use super::{Lowerer, Outcome};
use crate::spirv::debug_buffer::{MAX_ERROR_WORDS, MAX_VALUE_WORDS, widen};
use crate::spirv::marks::{MAX_TEXT_BYTES, Mark};

/// The label of the kernel's whole function.
const THREAD: usize = 0;

fn words(numbers: &[Number]) -> u32 {
    numbers.iter().map(|it| width(it.kind).div_ceil(32)).sum()
}

impl Lowerer<'_, '_> {
    /// A format string whose values are numbers, in order. A panic's message leaves out those that do not fit.
    pub(super) fn message(
        &mut self,
        (values, pieces): Message,
        is_panic: bool,
    ) -> Outcome<(String, Vec<Number>)> {
        let (values, mut text, mut numbers) = (self.values(values)?, String::new(), Vec::new());
        for &(words_before, value) in pieces {
            text += &words_before.replace('{', "{{").replace('}', "}}");
            let Some((index, format)) = value else { continue };
            let before = (text.len(), numbers.len());
            let outcome = self.describe(values[index].clone(), format, &mut text, &mut numbers);
            if is_panic && (outcome.is_err() || words(&numbers) > MAX_ERROR_WORDS) {
                text.replace_range(before.0.., "_");
                numbers.truncate(before.1);
            } else {
                outcome?;
            }
        }
        Ok((text, numbers))
    }

    fn describe(
        &mut self,
        value: Value,
        format: &str,
        text: &mut String,
        numbers: &mut Vec<Number>,
    ) -> Outcome<()> {
        let (brackets, parts): (_, Vec<_>) = match self.referent(value)? {
            Value::Number(number) => {
                // It is recorded with 32 bits, and must show only its own.
                let shows_bits = is_signed(number.kind) && format.contains(['x', 'X', 'o', 'b']);
                numbers.push(if shows_bits {
                    self.cast(number, unsigned(number.kind))
                } else {
                    number
                });
                return write!(text, "{{:{format}}}").or_else(|_| self.mismatch("text"));
            }
            Value::Array(values) => {
                (["[", "]"], values.iter().map(|it| ("", it.clone())).collect())
            }
            Value::Record(record) if record.is_tuple => {
                (["(", ")"], record.fields.iter().map(|it| ("", it.1.clone())).collect())
            }
            Value::Record(record) => (["{{ ", " }}"], record.fields.clone()),
            _ => {
                return self
                    .fail("a device prints only numbers, `bool`s, arrays, tuples and structs");
            }
        };
        *text += brackets[0];
        for (index, (name, part)) in parts.into_iter().enumerate() {
            text.extend([
                if index > 0 { ", " } else { "" },
                name,
                if name.is_empty() { "" } else { ": " },
            ]);
            self.describe(part, format, text, numbers)?;
        }
        *text += brackets[1];
        Ok(())
    }

    fn call_mark(&mut self, mark: Mark<'_>, numbers: &[Number]) {
        let ids: Vec<_> = numbers.iter().map(|it| widen(self.code, it.id)).collect();
        self.code.call_mark(mark, &ids);
    }

    pub(super) fn print(&mut self, message: Message) -> Outcome<()> {
        let (text, numbers) = self.message(message, false)?;
        if words(&numbers) > MAX_VALUE_WORDS || text.len() > MAX_TEXT_BYTES {
            return self.fail(format!(
                "a log record holds {MAX_TEXT_BYTES} bytes of text and {MAX_VALUE_WORDS} numbers, counting \
                 those of 64 bits twice; split this one"
            ));
        }
        self.call_mark(Mark::Print(&text), &numbers);
        Ok(())
    }

    /// Makes checked mode report `text` unless `holds`. The thread goes on in either case.
    pub(super) fn assert(&mut self, holds: Number, text: String, numbers: &[Number]) {
        if self.known(holds) != Some(1) && !self.is_in_template {
            let text = format!("{}\n{text}", self.position);
            self.call_mark(Mark::Assert(&text), &[&[holds], numbers].concat());
        }
    }

    pub(super) fn assert_macro(
        &mut self,
        condition: &'static Expr,
        message: Message,
    ) -> Outcome<Value> {
        let holds = self.number_of(condition)?;
        let mut report = |this: &mut Self, is_silent: bool| {
            if !is_silent {
                let (text, numbers) = this.message(message, true)?;
                this.assert(holds, text, &numbers);
            }
            Ok(Value::unit())
        };
        // Values are computed only for a report.
        if message.0.iter().all(|it| matches!(it, Expr::Local(_))) {
            report(self, false)
        } else {
            self.branch(holds, &mut report)
        }
    }

    /// Makes checked mode report `text`, and ends the thread.
    pub(super) fn panic<T>(&mut self, text: String, numbers: &[Number]) -> Outcome<T> {
        let never = self.bool(false);
        self.assert(never, text, numbers);
        self.leave(THREAD, Value::unit())
    }
}
