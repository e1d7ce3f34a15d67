//! Puts values in one of Rust's format strings, as `format!` would have.

use super::LogValue;

/// The largest width and precision.
const MAX_DIGITS: usize = 1000;

/// What follows the colon in `{:..}`.
#[derive(Default)]
struct Spec<'a> {
    fill: Option<char>,
    align: Option<char>,
    has_sign: bool,
    is_alternate: bool,
    has_zeros: bool,
    width: usize,
    precision: Option<usize>,
    kind: &'a str,
}

/// `message` has a `{}` or a `{:..}` for each value, in order.
pub(crate) fn format(mut message: &str, values: &[LogValue]) -> String {
    let (mut text, mut values) = (String::new(), values.iter());
    while let Some(at) = message.find(['{', '}']) {
        let (brace, rest) = message[at..].split_at(1);
        text += &message[..at];
        message = match (rest.strip_prefix(brace), rest.split_once('}')) {
            (None, Some((spec, rest))) if brace == "{" => {
                text.extend(
                    values
                        .next()
                        .map(|value| Spec::parse(spec.trim_start_matches(':')).write(value)),
                );
                rest
            }
            (escaped, _) => {
                text += brace;
                escaped.unwrap_or(rest)
            }
        };
    }
    text + message
}

impl<'a> Spec<'a> {
    fn parse(mut text: &'a str) -> Self {
        let (mut spec, mut chars) = (Self::default(), text.chars());
        match (chars.next(), chars.next()) {
            (fill, align @ Some('<' | '^' | '>')) => {
                (spec.fill, spec.align, text) = (fill, align, chars.as_str())
            }
            (align @ Some('<' | '^' | '>'), _) => (spec.align, text) = (align, &text[1..]),
            _ => {}
        }
        let mut has = |flag| text.strip_prefix(flag).map(|rest| text = rest).is_some();
        (spec.has_sign, _, spec.is_alternate, spec.has_zeros) =
            (has('+'), has('-'), has('#'), has('0'));
        let (numbers, kind) = text.split_at(
            text.find(|it: char| !it.is_ascii_digit() && it != '.').unwrap_or(text.len()),
        );
        let mut numbers =
            numbers.split('.').map(|it| it.parse().ok().map(|it: usize| it.min(MAX_DIGITS)));
        Self {
            width: numbers.next().flatten().unwrap_or(0),
            precision: numbers.next().flatten(),
            kind,
            ..spec
        }
    }

    fn write(&self, value: &LogValue) -> String {
        macro_rules! decimal {
            ($it:expr) => {
                match (self.kind, self.precision) {
                    ("e", Some(digits)) => format!("{:.digits$e}", $it),
                    ("e", None) => format!("{:e}", $it),
                    ("E", Some(digits)) => format!("{:.digits$E}", $it),
                    ("E", None) => format!("{:E}", $it),
                    (_, Some(digits)) => format!("{:.digits$}", $it),
                    ("", None) => format!("{}", $it),
                    _ => format!("{:?}", $it),
                }
            };
        }
        let integer = |it: i128| match self.kind.trim_end_matches('?') {
            "x" => ("0x", format!("{it:x}")),
            "X" => ("0x", format!("{it:X}")),
            "o" => ("0o", format!("{it:o}")),
            "b" => ("0b", format!("{it:b}")),
            _ => ("", decimal!(it)),
        };
        let (prefix, text) = match *value {
            LogValue::Bool(it) => return self.pad(it.to_string(), '<'),
            LogValue::Vector(ref parts) => return parts.iter().map(|it| self.write(it)).collect(),
            LogValue::U32(it) => integer(it.into()),
            LogValue::I32(it) => integer(it.into()),
            LogValue::U64(it) => integer(it.into()),
            LogValue::I64(it) => integer(it.into()),
            LogValue::F32(it) => ("", decimal!(it)),
            LogValue::F64(it) => ("", decimal!(it)),
        };
        let plus = if self.has_sign && text != "NaN" { "+" } else { "" };
        let (sign, digits) = text.strip_prefix('-').map_or((plus, &*text), |digits| ("-", digits));
        let head = [sign, if self.is_alternate { prefix } else { "" }].concat();
        let zeros = if self.has_zeros { self.width.saturating_sub(head.len()) } else { 0 };
        self.pad(format!("{head}{digits:0>zeros$}"), '>')
    }

    fn pad(&self, text: String, default: char) -> String {
        let missing = self.width.saturating_sub(text.len());
        let before = match self.align.unwrap_or(default) {
            '<' => 0,
            '^' => missing / 2,
            _ => missing,
        };
        let fill = |count| self.fill.unwrap_or(' ').to_string().repeat(count);
        [fill(before), text, fill(missing - before)].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::LogValue::{Bool, F32, F64, I32, U32, U64};

    macro_rules! agree {
        ($($format:literal, $kind:ident($value:expr);)*) => {$(
            assert_eq!(super::format($format, &[$kind($value)]), format!($format, $value));
        )*};
    }

    #[test]
    fn formats_work_as_in_rust() {
        agree! {
            "{{{}}}", F32(1.0f32);
            "{:?}", F32(1.0f32);
            "{:+09.2}", F64(-1.5);
            "{:é^9.1e}|", F64(1234.5);
            "{:+}", F32(f32::NAN);
            "{:#010x}", U32(255);
            "{:<#6b}|", U32(5);
            "{:X?}", U64(1u64 << 43);
            "{:+05}", I32(7);
            "{:6}|", Bool(true);
            "{:>6}|", I32(-3);
        }
    }
}
