//! The `volten` command as a user runs it, and the code that it generates.

#![allow(clippy::unwrap_used)] // A panic in a test's helper is that test's failure.

mod built_in;
mod compile;
mod generated;
mod inspect;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

const ADD_ONE: &str = "
@group(0) @binding(0) var<storage, read_write> data: array<u32>;
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) gid: vec3u) { data[gid.x] += 1u; }
";

/// A folder in which to run the command.
struct Project(TempDir);

impl Project {
    fn new(files: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// The name and contents of each file in `out`.
    fn output(&self) -> Vec<(String, Vec<u8>)> {
        let entries = fs::read_dir(self.path("out")).into_iter().flatten().map(Result::unwrap);
        let mut files: Vec<_> = entries
            .map(|e| (e.file_name().into_string().unwrap(), fs::read(e.path()).unwrap()))
            .collect();
        files.sort();
        files
    }

    fn command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_volten"));
        command.current_dir(&self.0).args(args.split_whitespace()).env("VOLTEN_CACHE", "off");
        command
    }

    /// What a run that must succeed prints.
    #[track_caller]
    fn ok(&self, args: &str) -> String {
        let output = self.command(args).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Checks that a run fails, says each of `words`, and leaves the output as it was.
    #[track_caller]
    fn fails(&self, args: &str, words: &[&str]) {
        let before = self.output();
        let output = self.command(args).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{message}");
        assert_mentions(&message, words);
        assert!(self.output() == before, "a failed run changed the output");
    }
}

#[track_caller]
fn assert_mentions(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "`{word}` is not in:\n{text}");
    }
}
