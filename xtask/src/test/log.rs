//! A run's output, which goes both to the terminal and to a file.
//!
//! Each run has a file of its own, so that a later run cannot overwrite the log of a rare failure.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{self, Command, ExitStatus, Stdio};
use std::thread;
use std::time::UNIX_EPOCH;

use anyhow::{Context, Result, anyhow};

use crate::workspace::heading;

pub(super) struct Log {
    path: PathBuf,
    file: File,
}

impl Log {
    pub(super) fn create(folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder)?;
        let path =
            folder.join(format!("{}-{}.log", UNIX_EPOCH.elapsed()?.as_secs(), process::id()));
        Ok(Self { file: File::options().append(true).create_new(true).open(&path)?, path })
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn heading(&self, title: &str) {
        heading(title);
        self.write(&format!("\n==> {title}"));
    }

    pub(super) fn print(&self, line: &str) {
        println!("{line}");
        self.write(line);
    }

    /// Runs `command`, and passes on each line that it prints as soon as it does.
    pub(super) fn follow(
        &self,
        command: &mut Command,
        on_stdout: impl FnMut(&str),
        on_stderr: impl FnMut(&str) + Send,
    ) -> Result<ExitStatus> {
        let spawned = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child =
            spawned.with_context(|| format!("cannot start {:?}", command.get_program()))?;
        let (stdout, stderr) = child.stdout.take().zip(child.stderr.take()).context("no output")?;
        thread::scope(|scope| {
            let errors = scope.spawn(|| self.copy(stderr, io::stderr(), on_stderr));
            self.copy(stdout, io::stdout(), on_stdout)?;
            errors.join().map_err(|_| anyhow!("the reader of stderr panicked"))?
        })?;
        Ok(child.wait()?)
    }

    /// Replaces the log of the last run that passed, so that only failures pile up.
    pub(super) fn keep_as_passed(self) -> Result<()> {
        drop(self.file);
        Ok(fs::rename(&self.path, self.path.with_file_name("passed.log"))?)
    }

    fn copy(
        &self,
        from: impl Read,
        mut to: impl Write,
        mut on_line: impl FnMut(&str),
    ) -> Result<()> {
        for line in BufReader::new(from).split(b'\n') {
            let line = String::from_utf8_lossy(&line?).into_owned();
            writeln!(to, "{line}")?;
            self.write(&line);
            on_line(&line);
        }
        Ok(())
    }

    fn write(&self, line: &str) {
        // One write keeps a line whole. A full disk should not also hide the tests' results.
        let _ = (&self.file).write_all(format!("{line}\n").as_bytes());
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn both_streams_reach_the_file() -> Result<()> {
        let folder = tempfile::tempdir()?;
        let (log, mut out, mut err) = (Log::create(folder.path())?, String::new(), String::new());
        let mut command = Command::new("sh");
        command.args(["-c", "echo one; printf two >&2; exit 3"]);
        let status = log.follow(&mut command, |line| out += line, |line| err += line)?;
        assert_eq!((status.code(), &*out, &*err), (Some(3), "one", "two"));
        let text = fs::read_to_string(log.path())?;
        assert!(["one\ntwo\n", "two\none\n"].contains(&&*text), "{text}");
        Ok(())
    }
}
