//! Reading what the test harness prints.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Counts {
    pub passed: usize,
    pub failed: usize,
    pub ignored: usize,
}

/// Follows the output of the test harness.
#[derive(Default)]
pub(super) struct Harness {
    /// Whether the lines are what a failed test printed, which may be a child harness's output.
    quoting: bool,
    /// How many tests the harness said that it would run.
    running: Option<usize>,
}

impl Harness {
    /// Adds what `line` reports to `counts`, and returns the name of the test if it reports a failure.
    pub(super) fn read<'a>(&mut self, line: &'a str, counts: &mut Counts) -> Option<&'a str> {
        let number = |before: &str| -> Option<usize> {
            line.split_once(before)?.0.rsplit(' ').next()?.parse().ok()
        };
        if line.starts_with("running ") && self.running.is_none() {
            self.running = number(" test");
        } else if line == "failures:" {
            self.quoting = true;
        } else if line.starts_with("test result: ") {
            let (passed, failed) = (number(" passed;")?, number(" failed;")?);
            let ignored = number(" ignored;")?;
            if !self.quoting || self.running == Some(passed + failed + ignored) {
                *self = Self::default();
                counts.passed += passed;
                counts.failed += failed;
                counts.ignored += ignored;
            }
        } else if !self.quoting {
            return line.strip_prefix("test ")?.strip_suffix(" ... FAILED");
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_child_harness_is_not_counted_twice() {
        let output = "\
running 3 tests
test a ... ok
test b::c ... FAILED
test d ... ignored
failures:
running 1 test
test b::c ... FAILED
test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 2 filtered out
failures:
    b::c
test result: FAILED. 1 passed; 1 failed; 1 ignored; 0 measured; 0 filtered out
running 12 tests
test result: ok. 12 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out";
        let (mut log, mut counts) = (Harness::default(), Counts::default());
        let failed: Vec<_> = output.lines().filter_map(|l| log.read(l, &mut counts)).collect();
        assert_eq!(failed, ["b::c"]);
        assert_eq!(counts, Counts { passed: 13, failed: 1, ignored: 1 });
    }
}
