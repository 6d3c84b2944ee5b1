//! Stylesheets: XSLT 1.0 in this process through libxslt, and later versions in one child process through Saxon.
//!
//! A stylesheet can read only local files, and cannot write any. Its output is validated elsewhere.

mod addition;
mod expression;
mod grammar;
mod log;
mod modules;
mod numbers;
mod rewrite;
mod saxon;
mod version_1;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::error::{Error, Mistake};
use crate::libxml::CompiledSheet;
use crate::model::message::Message;
use crate::model::wording::is_unprintable;
use crate::xpath::Now;
use modules::Modules;
use saxon::Saxon;

/// Loads the stylesheets of one run, which share one Saxon.
#[derive(Default)]
pub(crate) struct Loader {
    saxon: Option<Arc<Saxon>>,
}

pub(crate) struct Stylesheet {
    modules: Modules,
    params: Vec<(String, String)>,
    now: Now,
    engine: Engine,
}

enum Engine {
    Libxslt(CompiledSheet),
    /// The process, and the number under which it keeps the stylesheet.
    Saxon(Arc<Saxon>, u32),
}

/// The result of applying a stylesheet to one document.
pub(crate) struct Transformation {
    /// The bytes as `xsl:output` spells them, or why there are none.
    pub output: Result<Vec<u8>, Message>,
    /// The text of each `xsl:message` that did not terminate the transformation.
    pub messages: Vec<Message>,
}

/// An engine's error.
struct EngineError {
    /// The URL of a module, and a line in it.
    place: Option<(String, u64)>,
    message: String,
}

/// What an engine says, before it is put in a user's words.
struct Reply {
    output: Result<Vec<u8>, Failure>,
    messages: Vec<String>,
}

enum Failure {
    /// The stylesheet stopped itself with its last `xsl:message`.
    Terminated,
    EngineError(EngineError),
}

impl Loader {
    /// Compiles a stylesheet. If two parameters have the same name, the later one is used.
    pub(crate) fn load(&mut self, path: &Path, params: &[(String, String)], now: Now) -> Result<Stylesheet, Error> {
        let modules = Modules::find(path)?;
        let params: Vec<_> = params.iter().cloned().collect::<BTreeMap<_, _>>().into_iter().collect();
        let url = modules::url_of(path);
        let engine = match &modules.later_version {
            None => version_1::compile(&url).map(Engine::Libxslt),
            Some(need) => {
                let saxon = match &self.saxon {
                    Some(saxon) => saxon,
                    None => self.saxon.insert(Arc::new(Saxon::start(need)?)),
                };
                saxon.compile(&url, &params)?.map(|number| Engine::Saxon(Arc::clone(saxon), number))
            }
        };
        let engine = engine.map_err(|EngineError { place, message }| {
            Error::Stylesheet(match place {
                Some((url, line)) => Mistake::at(&modules.path_of(&url), line, message),
                None => Mistake::in_file(path, message),
            })
        })?;
        Ok(Stylesheet { modules, params, now, engine })
    }
}

impl Stylesheet {
    pub(crate) fn path(&self) -> &Path {
        &self.modules.files[0]
    }

    /// The stylesheet's file, and all that it includes or imports.
    pub(crate) fn files(&self) -> &[PathBuf] {
        &self.modules.files
    }

    /// `xml` is the text of the file at `path`, which [`crate::libxml::parse`] has accepted.
    pub(crate) fn apply(&self, xml: &str, path: &Path) -> Result<Transformation, Error> {
        self.apply_at(xml, path, self.now)
    }

    /// As [`Self::apply`], at another time than the one that it was loaded with.
    pub(crate) fn apply_at(&self, xml: &str, path: &Path, now: Now) -> Result<Transformation, Error> {
        let url = modules::url_of(path);
        let Reply { output, mut messages } = match &self.engine {
            Engine::Libxslt(sheet) => version_1::apply(sheet, xml, &url, &self.params),
            Engine::Saxon(saxon, number) => saxon.apply(*number, xml, &url, now)?,
        };
        let sheet = self.path().display();
        // What a sheet or an engine says may hold data anywhere.
        let saying = |words: String, said: &str| {
            let mut message = Message::authored(words);
            message.push_data(said);
            message
        };
        let output = output.map_err(|failure| match failure {
            Failure::Terminated => match messages.pop() {
                Some(message) => saying(format!("{sheet} stopped on this file: "), &message),
                None => Message::authored(format!("{sheet} stopped on this file")),
            },
            Failure::EngineError(EngineError { place, message }) => {
                let place = place.map(|(url, line)| format!("{}:{line}", self.modules.path_of(&url).display()));
                saying(format!("{} failed on this file: ", place.unwrap_or_else(|| sheet.to_string())), &message)
            }
        });
        let messages = messages.iter().map(|message| saying(format!("{sheet} says: "), message)).collect();
        let output = output.and_then(|bytes| match bytes.trim_ascii() {
            [] => Err(Message::authored(format!(
                "{sheet} makes nothing of this file; check that its templates match the root element"
            ))),
            _ => Ok(bytes),
        });
        Ok(Transformation { output, messages })
    }
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").replace(is_unprintable, "\u{FFFD}")
}
