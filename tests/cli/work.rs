//! A temporary folder to write files in and run the real binary in.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use assert_cmd::Command;
use serde_json::Value;
use tempfile::TempDir;

/// Turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(300);

/// The bytes of each file in a folder, by relative path.
pub type Files = BTreeMap<String, Vec<u8>>;

/// A path in the project.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Every file under `folder`; none if there is no such folder.
pub fn files_in(folder: &Path) -> Files {
    if !folder.exists() {
        return Files::new();
    }
    let entries = walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap);
    let name = |path: &Path| path.strip_prefix(folder).unwrap().to_str().unwrap().to_owned();
    entries
        .filter(|entry| entry.file_type().is_file())
        .map(|entry| (name(entry.path()), fs::read(entry.path()).unwrap()))
        .collect()
}

pub fn write_file(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

pub struct Work(TempDir);

impl Work {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A work folder that starts as a copy of `folder`.
    pub fn copy_of(folder: &Path) -> Self {
        let work = Self::new();
        work.copy(folder, "");
        work
    }

    /// Copies what `folder` holds into the subfolder `to`.
    pub fn copy(&self, folder: &Path, to: &str) -> &Self {
        for (name, content) in files_in(folder) {
            write_file(&self.path(to).join(name), content);
        }
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        write_file(&self.path(name), content);
        self
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        match fs::read_to_string(self.path(name)) {
            Ok(text) => text,
            Err(error) => panic!("{name}: {error}; the folder holds {:?}", self.files().keys()),
        }
    }

    pub fn files(&self) -> Files {
        files_in(self.0.path())
    }

    /// Runs `xmlgate` with these arguments, which are quoted as for `sh`.
    pub fn run(&self, arguments: &str) -> Run {
        self.shell(&format!("xmlgate {arguments}"))
    }

    /// Runs a `sh` script that has the binary on its `PATH`. In what it prints, the folder's own path reads `$WORK`.
    pub fn shell(&self, script: &str) -> Run {
        let mut command = Command::new("sh");
        command.args(["-c", script]).current_dir(self.0.path()).env("PATH", search_path()).env("TZ", "UTC");
        command.env_remove("GITHUB_STEP_SUMMARY").env_remove("XML_CATALOG_FILES");
        let output = command.timeout(PATIENCE).write_stdin("").output().unwrap();
        let folder = self.0.path().canonicalize().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).replace(folder.to_str().unwrap(), "$WORK");
        let code = output.status.code().unwrap_or_else(|| panic!("`{script}` was killed: {}", output.status));
        Run { code, stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

fn search_path() -> OsString {
    let binaries = Path::new(env!("CARGO_BIN_EXE_xmlgate")).parent().unwrap().to_owned();
    env::join_paths([binaries].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap()
}

/// How a command ended.
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    /// Asserts the exit code.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "wrong exit code, after:\n{}{}", self.stdout, self.stderr);
        self
    }

    /// The outcome of a run with `--format json`.
    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(outcome) => outcome,
            Err(error) => panic!("{error} in:\n{}{}", self.stdout, self.stderr),
        }
    }

    /// `[read, valid, rejected, skipped]` of each input of the JSON outcome.
    #[track_caller]
    pub fn counts(&self) -> Vec<[u64; 4]> {
        let counts = |input: &Value| ["read", "valid", "rejected", "skipped"].map(|key| input[key].as_u64().unwrap());
        self.json()["inputs"].as_array().unwrap().iter().map(counts).collect()
    }

    /// Each finding of the JSON outcome, as the values of `keys` with a space between them; `-` stands for null.
    #[track_caller]
    pub fn findings(&self, keys: &[&str]) -> Vec<String> {
        let shown = |value: &Value| match value {
            Value::Null => "-".to_owned(),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        let line = |finding: &Value| keys.iter().map(|key| shown(&finding[key])).collect::<Vec<_>>().join(" ");
        self.json()["findings"].as_array().unwrap().iter().map(line).collect()
    }
}

/// XML without the line breaks and indentation between its tags.
pub fn unindented(xml: &str) -> String {
    regex::Regex::new(r">\s*\n\s*<").unwrap().replace_all(xml.trim_end(), "><").into_owned()
}
