//! Puts values in a message, much as `printf` does. A conversion only says how to write a value:
//! one that does not suit the value's type is ignored.

use super::LogValue;

/// The largest width and precision.
const MAX_DIGITS: usize = 100;

/// What follows a `%`.
struct Conversion<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    letter: char,
}

pub(super) fn format(mut message: &str, values: &[LogValue]) -> String {
    let (mut text, mut values) = (String::new(), values.iter());
    while let Some((before, after)) = message.split_once('%') {
        text += before;
        if let Some((conversion, rest)) = Conversion::parse(after)
            && let Some(value) = values.next()
        {
            text += &conversion.write(value);
            message = rest;
        } else {
            text.push('%');
            message = after.strip_prefix('%').unwrap_or(after);
        }
    }
    text += message;
    let plain = Conversion { flags: "", width: 0, precision: None, letter: 'g' };
    values.fold(text, |text, value| text + " " + &plain.write(value))
}

impl<'a> Conversion<'a> {
    /// The conversion that `text` starts with, and the rest.
    fn parse(text: &'a str) -> Option<(Self, &'a str)> {
        let take = |text: &'a str, set: &str| {
            text.split_at(text.find(|c| !set.contains(c)).unwrap_or(text.len()))
        };
        let number = |text| {
            let (digits, rest) = take(text, "0123456789");
            let value = if digits.is_empty() { 0 } else { digits.parse().unwrap_or(MAX_DIGITS) };
            (value.min(MAX_DIGITS), rest)
        };
        let (flags, rest) = take(text, "-+0#");
        let (width, rest) = number(rest);
        let (precision, rest) = rest
            .strip_prefix('.')
            .map(number)
            .map_or((None, rest), |(digits, rest)| (Some(digits), rest));
        // The value knows its own length and size.
        let rest = rest.strip_prefix('v').map_or(rest, |rest| take(rest, "234").1);
        let mut rest = take(rest, "lh").1.chars();
        let letter = rest.next().filter(|&letter| "diuoxXfFeEgGaA".contains(letter))?;
        Some((Self { flags, width, precision, letter }, rest.as_str()))
    }

    fn write(&self, value: &LogValue) -> String {
        let mut text = match *value {
            LogValue::Vector(ref parts) => {
                return parts.iter().map(|part| self.write(part)).collect::<Vec<_>>().join(", ");
            }
            LogValue::Bool(value) => value.to_string(),
            LogValue::U32(value) => self.integer(value.into(), value.into()),
            LogValue::I32(value) => self.integer(value.into(), value.cast_unsigned().into()),
            LogValue::U64(value) => self.integer(value.into(), value),
            LogValue::I64(value) => self.integer(value.into(), value.cast_unsigned()),
            LogValue::F32(value) => {
                self.float(value.into()).unwrap_or_else(|| format!("{value:?}"))
            }
            LogValue::F64(value) => self.float(value).unwrap_or_else(|| format!("{value:?}")),
        };
        if self.flags.contains('+') && text.starts_with(|c: char| c.is_ascii_digit()) {
            text.insert(0, '+');
        }
        let padding = self.width.saturating_sub(text.len());
        if self.flags.contains('-') {
            text += &" ".repeat(padding);
        } else if self.flags.contains('0') {
            let prefix =
                if text.starts_with("0x") { 2 } else { text.starts_with(['-', '+']).into() };
            text.insert_str(prefix, &"0".repeat(padding));
        } else {
            text.insert_str(0, &" ".repeat(padding));
        }
        text
    }

    fn integer(&self, value: i128, bits: u64) -> String {
        let prefix = if self.flags.contains('#') { "0x" } else { "" };
        match self.letter {
            'x' => format!("{prefix}{bits:x}"),
            'X' => format!("{prefix}{bits:X}"),
            'o' => format!("{bits:o}"),
            _ => value.to_string(),
        }
    }

    /// `None` asks for the fewest digits that tell the number from its neighbours.
    fn float(&self, value: f64) -> Option<String> {
        let precision = self.precision.unwrap_or(6);
        match self.letter {
            'f' | 'F' => Some(format!("{value:.precision$}")),
            'e' | 'E' => {
                let text = format!("{value:.precision$e}");
                let (digits, exponent) = text.split_once('e')?;
                Some(format!("{digits}{}{:+03}", self.letter, exponent.parse::<i32>().ok()?))
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::LogValue::{Bool, F32, F64, I32, U32, U64, Vector};
    use super::format;

    #[test]
    fn conversions_work_as_in_c() {
        let values = [I32(-5), U32(255), I32(-1), F32(1.5), F64(-1234.5), U64(1 << 40), F32(0.1)];
        assert_eq!(
            format("%04d|%#06x|%X|%-6.2f|%.2e|%lu|%g|100%%", &values),
            "-005|0x00ff|FFFFFFFF|1.50  |-1.23e+03|1099511627776|0.1|100%"
        );
        assert_eq!(format("(%+4.1v2f)", &[Vector(vec![F32(1.0), F32(-2.0)])]), "(+1.0, -2.0)");
    }

    #[test]
    fn a_wrong_message_hides_no_value() {
        assert_eq!(format("%d %f %u", &[F32(2.5), I32(3), Bool(true)]), "2.5 3 true");
        assert_eq!(format("50% é %s %", &[U32(1), F32(f32::NAN)]), "50% é %s % 1 NaN");
        assert_eq!(format("%d and %d", &[U32(1)]), "1 and %d");
        assert_eq!(format("%e", &[F32(f32::INFINITY)]), "inf");
        assert_eq!(format("%99999999999999999999.99999f", &[F32(1.0)]).len(), 102);
    }
}
