//! Reading what the test harness and cargo print.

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

/// The test program that a line of cargo's stderr reports killed, with the signal.
pub(super) fn crash(line: &str) -> Option<String> {
    let report = line.trim_start().strip_prefix("process didn't exit successfully: `")?;
    let (command, signal) = report.rsplit_once("` (signal: ")?;
    let program =
        command.split(" --").next()?.rsplit("/deps/").next()?.rsplit("/examples/").next()?;
    Some(format!("{} crashed (signal {signal}", program.split_once('-')?.0))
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

    #[test]
    fn a_crash_is_named_and_a_plain_failure_is_not() {
        let line =
            |end| format!("  process didn't exit successfully: `/a-b/deps/suite-0f x/y` {end}");
        let killed = crash(&line("(signal: 11, SIGSEGV: invalid memory reference)"));
        assert_eq!(
            killed.as_deref(),
            Some("suite crashed (signal 11, SIGSEGV: invalid memory reference)")
        );
        assert_eq!(crash(&line("(exit status: 101)")), None);
    }
}
