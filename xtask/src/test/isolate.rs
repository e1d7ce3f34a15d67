//! A runner for cargo that gives each test a process of its own.
//!
//! Debian 12's validation layer keeps all of a process's devices in one table with no lock, so it may
//! crash when one test opens or closes a device while another makes any call. A crash of any other
//! cause also gets its test's name this way, and ends no other test.

use std::ffi::OsStr;
use std::process::{Command, ExitCode};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, thread};

use anyhow::{Context, Result, ensure};

/// The command of xtask that cargo calls.
pub(crate) const COMMAND: &str = "isolate";

/// The harness's option that names tests and runs none.
pub(super) const LIST: &str = "--list";

/// The harness's options that say how to run a test, not which tests.
const PASSED_ON: [&str; 5] =
    ["--nocapture", "--no-capture", "--show-output", "--ignored", "--include-ignored"];

/// The option that makes `cargo test` run its programs through [`run`]. Call it before any build,
/// since one may replace this program's file, whose path is then lost.
pub(super) fn cargo_option() -> Result<String> {
    let runner = serde_json::to_string(&(env::current_exe()?, COMMAND))?;
    Ok(format!("--config=target.'cfg(all())'.runner={runner}"))
}

/// Runs the tests of `program` that `args` select, and reports as the harness would.
pub(crate) fn run(program: &OsStr, args: &[&str]) -> Result<ExitCode> {
    if args.contains(&LIST) {
        let is_listed = Command::new(program).args(args).status()?.success();
        return Ok(if is_listed { ExitCode::SUCCESS } else { ExitCode::FAILURE });
    }
    let list = Command::new(program).args(args).arg(LIST).output()?;
    ensure!(list.status.success(), "{}", String::from_utf8_lossy(&list.stderr));
    let list = String::from_utf8_lossy(&list.stdout);
    let names: Vec<_> = list.lines().filter_map(|line| line.strip_suffix(": test")).collect();
    let options: Vec<_> = args.iter().copied().filter(|arg| PASSED_ON.contains(arg)).collect();
    let shows_all = options.iter().any(|option| !option.ends_with("ignored"));

    println!("\nrunning {} tests", names.len());
    let next = AtomicUsize::new(0);
    let work = || {
        let mine = std::iter::from_fn(|| names.get(next.fetch_add(1, Ordering::Relaxed)));
        let run_one = |name: &&str| {
            let (verdict, output) = judge(Command::new(program).args(&options), name);
            println!("test {name} ... {}", verdict.word());
            if shows_all || verdict == Verdict::Failed {
                // With a margin, the harness's own lines are not counted again.
                println!(
                    "{}",
                    output.lines().flat_map(|it| ["  | ", it, "\n"]).collect::<String>()
                );
            }
            verdict
        };
        mine.map(run_one).collect::<Vec<_>>()
    };
    let workers = workers(args)?;
    let verdicts: Vec<_> = thread::scope(|scope| {
        let threads: Vec<_> = (0..workers).map(|_| scope.spawn(work)).collect();
        threads.into_iter().flat_map(|it| it.join().unwrap_or(vec![Verdict::Failed])).collect()
    });

    let [passed, failed, ignored] = [Verdict::Passed, Verdict::Failed, Verdict::Ignored]
        .map(|verdict| verdicts.iter().filter(|&&it| it == verdict).count());
    let whole = if failed == 0 { Verdict::Passed } else { Verdict::Failed };
    println!("test result: {}. {passed} passed; {failed} failed; {ignored} ignored;", whole.word());
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Verdict {
    Passed,
    Failed,
    Ignored,
}

impl Verdict {
    fn word(self) -> &'static str {
        match self {
            Self::Passed => "ok",
            Self::Failed => "FAILED",
            Self::Ignored => "ignored",
        }
    }
}

/// Runs one test, and returns what it printed too. It passes only if the harness says so, and the
/// process then ends well.
fn judge(program: &mut Command, name: &str) -> (Verdict, String) {
    let output = match program.args(["--exact", name]).output() {
        Ok(output) => output,
        Err(error) => return (Verdict::Failed, error.to_string()),
    };
    let [out, err] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    let result = out.lines().rev().find_map(|line| line.strip_prefix("test result: ok. "));
    let verdict = match result.filter(|_| output.status.success()) {
        Some(it) if it.starts_with("1 passed;") => Verdict::Passed,
        Some(it) if it.starts_with("0 passed; 0 failed; 1 ignored;") => Verdict::Ignored,
        _ => Verdict::Failed,
    };
    (verdict, format!("{}\n{err}({})", out.trim(), output.status))
}

/// How many tests run at once, as the harness would choose it.
fn workers(args: &[&str]) -> Result<usize> {
    let words = args.iter().flat_map(|arg| arg.split('='));
    let given = words.skip_while(|&word| word != "--test-threads").nth(1).map(str::to_owned);
    let workers = match given.or(env::var("RUST_TEST_THREADS").ok()) {
        Some(text) => text.parse().with_context(|| format!("`{text}` is no number of threads"))?,
        None => thread::available_parallelism()?,
    };
    Ok(workers.get())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_test_passes_only_if_it_ran_and_its_process_ended_well() {
        let verdict = |script: &str| judge(Command::new("sh").args(["-c", script]), "a").0;
        let says = |counts| format!("echo 'test result: ok. {counts}; 0 measured'");
        let passed = says("1 passed; 0 failed; 0 ignored");
        assert_eq!(verdict(&passed), Verdict::Passed);
        assert_eq!(verdict(&says("0 passed; 0 failed; 1 ignored")), Verdict::Ignored);
        assert_eq!(verdict(&says("0 passed; 0 failed; 0 ignored")), Verdict::Failed);
        assert_eq!(verdict(&format!("{passed}; kill -TERM $$")), Verdict::Failed);
        assert_eq!(verdict("exit 0"), Verdict::Failed);
    }

    #[test]
    fn the_number_of_threads_is_read_in_both_forms() -> Result<()> {
        assert_eq!(workers(&["plans", "--test-threads", "3"])?, 3);
        assert_eq!(workers(&["--test-threads=5"])?, 5);
        assert!(workers(&["--test-threads=0"]).is_err());
        Ok(())
    }
}
