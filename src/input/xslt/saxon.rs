//! Runs XSLT 2.0 and 3.0 in a child process, which is `Driver.java` with Saxon-HE. That file describes the protocol.

use std::env;
use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Mutex, PoisonError};

use super::{EngineError, Failure, Reply, one_line};
use crate::error::{Error, Mistake};
use crate::xpath::Now;

const DRIVER: &str = include_str!("Driver.java");
const JAR_VARIABLE: &str = "XMLGATE_SAXON";
const DEBIAN_JAR: &str = "/usr/share/java/Saxon-HE.jar";
const INSTALL: &str = "on Debian or Ubuntu run `sudo apt-get install libsaxonhe-java default-jre-headless`; elsewhere \
                       install a JDK (11 or later) and name Saxon-HE's jar in XMLGATE_SAXON";
const JAVA_OPTIONS: [&str; 8] = [
    // Standard output carries the replies.
    "-Xlog:disable",
    "-XX:+DisplayVMOutputToStderr",
    "-XX:-UsePerfData",
    "-XX:MaxRAMPercentage=75",
    "-Xss16m",
    // The second compiler, and the profiling for it, cost more than they gain in any but long runs.
    "-XX:TieredStopAtLevel=1",
    // No name is ever looked up.
    "-Djdk.net.hosts.file=/dev/null",
    "-Djava.awt.headless=true",
];

pub(super) struct Saxon {
    process: Mutex<Process>,
    /// What made Saxon necessary.
    need: Mistake,
}

struct Process {
    child: Child,
    requests: BufWriter<ChildStdin>,
    replies: BufReader<ChildStdout>,
    errors: File,
}

impl Saxon {
    pub(super) fn start(need: &Mistake) -> Result<Self, Error> {
        let lacking = |problem: String| unusable(need, &format!("{problem}; {INSTALL}"));
        let jar = match env::var_os(JAR_VARIABLE).filter(|name| !name.is_empty()).map(PathBuf::from) {
            // Later versions need a second jar beside their own.
            Some(jars) if env::split_paths(&jars).all(|jar| jar.is_file()) => jars,
            Some(jar) => return Err(lacking(format!("{JAR_VARIABLE} names {}, which is no file", jar.display()))),
            None if fs::exists(DEBIAN_JAR).unwrap_or(false) => DEBIAN_JAR.into(),
            None => return Err(lacking("it is not installed".to_owned())),
        };
        let temporary = env::temp_dir();
        let errors = tempfile::tempfile().map_err(Error::writing(&temporary))?;
        let mut driver = tempfile::Builder::new().suffix(".java").tempfile().map_err(Error::writing(&temporary))?;
        driver.write_all(DRIVER.as_bytes()).map_err(Error::writing(&temporary))?;

        let of_home = env::var_os("JAVA_HOME").map(|home| PathBuf::from(home).join("bin/java"));
        let mut command = Command::new(of_home.filter(|java| java.is_file()).unwrap_or_else(|| "java".into()));
        command.args(JAVA_OPTIONS).arg("-cp").arg(&jar).arg(driver.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        command.stderr(errors.try_clone().map_err(Error::writing(&temporary))?);
        let no_java = |error: io::Error| lacking(format!("java cannot be started: {error}"));
        let mut child = command.spawn().map_err(no_java)?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (requests, replies) = pipes.ok_or_else(|| no_java(io::ErrorKind::BrokenPipe.into()))?;
        let mut process =
            Process { child, requests: BufWriter::new(requests), replies: BufReader::new(replies), errors };
        match process.field() {
            Ok(greeting) if greeting == b"ready" => Ok(Self { process: Mutex::new(process), need: need.clone() }),
            _ => Err(lacking(format!("Java cannot run {}: {}", jar.display(), process.stop_and_read_error()))),
        }
    }

    /// Compiles a stylesheet, and returns the number under which the process keeps it.
    pub(super) fn compile(&self, url: &str, params: &[(String, String)]) -> Result<Result<u32, EngineError>, Error> {
        let count = params.len().to_string();
        let params = params.iter().flat_map(|(name, value)| [name.as_str(), value]);
        Ok(match self.ask(["compile", url, &count].into_iter().chain(params))?.output {
            Ok(number) => Ok(String::from_utf8_lossy(&number).parse().unwrap_or_default()),
            Err(Failure::EngineError(error)) => Err(error),
            Err(Failure::Terminated) => {
                Err(EngineError { place: None, message: "it stops while it is compiled".to_owned() })
            }
        })
    }

    pub(super) fn apply(&self, sheet: u32, xml: &str, url: &str, now: Now) -> Result<Reply, Error> {
        self.ask(["apply", &sheet.to_string(), &now.to_string(), url, xml])
    }

    fn ask<'a>(&self, request: impl IntoIterator<Item = &'a str>) -> Result<Reply, Error> {
        let mut process = self.process.lock().unwrap_or_else(PoisonError::into_inner);
        let reply = process.send(request).and_then(|()| process.reply());
        reply.map_err(|error| {
            unusable(&self.need, &format!("it ended early ({error}): {}", process.stop_and_read_error()))
        })
    }
}

fn unusable(need: &Mistake, problem: &str) -> Error {
    Error::Stylesheet(Mistake::new(
        &need.file,
        need.line,
        format!("{}, which needs Saxon-HE, but {problem}", need.message),
    ))
}

impl Process {
    fn send<'a>(&mut self, fields: impl IntoIterator<Item = &'a str>) -> io::Result<()> {
        for field in fields {
            let length =
                i32::try_from(field.len()).map_err(|_| io::Error::other("a file is past the limit of 2 GB"))?;
            self.requests.write_all(&length.to_be_bytes())?;
            self.requests.write_all(field.as_bytes())?;
        }
        self.requests.flush()
    }

    fn field(&mut self) -> io::Result<Vec<u8>> {
        let (mut length, mut bytes) = ([0; 4], Vec::new());
        self.replies.read_exact(&mut length)?;
        let length = u32::from_be_bytes(length);
        let read = (&mut self.replies).take(length.into()).read_to_end(&mut bytes)?;
        if read == length as usize { Ok(bytes) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    }

    fn text(&mut self) -> io::Result<String> {
        Ok(one_line(&String::from_utf8_lossy(&self.field()?)))
    }

    fn reply(&mut self) -> io::Result<Reply> {
        let mut messages = Vec::new();
        let output = loop {
            match &self.field()?[..] {
                b"message" => messages.push(self.text()?),
                b"done" => break Ok(self.field()?),
                b"terminated" => break Err(Failure::Terminated),
                b"error" => {
                    let url = self.text()?;
                    let line = self.text()?.parse().ok();
                    let message = self.text()?;
                    let place = line.filter(|&line| line > 0 && !url.is_empty()).map(|line| (url, line));
                    break Err(Failure::EngineError(EngineError { place, message }));
                }
                _ => return Err(io::ErrorKind::InvalidData.into()),
            }
        };
        Ok(Reply { output, messages })
    }

    /// Ends the process, and returns the first error that it printed.
    fn stop_and_read_error(&mut self) -> String {
        self.end();
        let mut printed = String::new();
        _ = self.errors.rewind().and_then(|()| self.errors.read_to_string(&mut printed));
        let error = printed.lines().find(|line| line.to_lowercase().contains("error") || line.contains("Exception"));
        let error = error.or(printed.lines().last()).unwrap_or("it printed nothing");
        // The compiler starts with the driver's temporary name.
        one_line(error.split_once(": error: ").map_or(error, |(_, rest)| rest))
    }

    fn end(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end();
    }
}
