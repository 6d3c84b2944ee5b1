//! Schematron that its publisher has compiled to XSLT. The stylesheet runs on a whole document, and the SVRL that it
//! writes becomes violations at the nodes of that document.
//!
//! A stylesheet that fails, or writes anything but SVRL, gives an error. So no document passes unchecked.

mod location;
mod outline;
mod svrl;
mod validator;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::Vocabulary;
use crate::error::{Error, Mistake};
use crate::input::xslt::{Loader, Stylesheet};
use crate::xpath::Now;
use outline::Outline;
pub(crate) use validator::CompiledValidator;

const SVRL_NAMESPACE: &str = "http://purl.oclc.org/dsdl/svrl";

pub(crate) struct CompiledSchematron {
    stylesheet: Stylesheet,
    params: Vec<(String, String)>,
    outline: Outline,
    /// Why Saxon ended. A validator can only report violations, so it is kept here for the job to ask.
    engine_failure: OnceLock<Mistake>,
}

impl CompiledSchematron {
    pub(crate) fn path(&self) -> &Path {
        self.stylesheet.path()
    }

    /// The stylesheet, and all that it includes or imports.
    pub(crate) fn files(&self) -> &[PathBuf] {
        self.stylesheet.files()
    }

    /// Fails if the process that runs the stylesheet has ended, which is no verdict on the data.
    pub(crate) fn ensure_running(&self) -> Result<(), Error> {
        self.engine_failure.get().map_or(Ok(()), |mistake| Err(Error::Stylesheet(mistake.clone())))
    }

    pub(crate) fn vocabulary(&self) -> &Vocabulary {
        &self.outline.vocabulary
    }

    /// The ids that the stylesheet spells out.
    pub(crate) fn ids(&self) -> &[String] {
        &self.outline.ids
    }

    /// Whether its findings may have ids beside [`Self::ids`].
    pub(crate) fn computes_ids(&self) -> bool {
        self.outline.computes_ids
    }
}

/// Loads each stylesheet once, however many checks name it. They all share one Saxon.
#[derive(Default)]
pub(crate) struct CompiledSchematrons(Mutex<Loaded>);

#[derive(Default)]
struct Loaded {
    loader: Loader,
    schemas: Vec<Arc<CompiledSchematron>>,
}

impl CompiledSchematrons {
    /// `params` are given to the stylesheet's own parameters of the same names.
    pub(crate) fn load(&self, path: &Path, params: &[(String, String)]) -> Result<Arc<CompiledSchematron>, Error> {
        let mut loaded = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = loaded.schemas.iter().find(|known| known.path() == path && known.params == params) {
            return Ok(Arc::clone(known));
        }
        // Each document gets the time of its own check.
        let stylesheet = loaded.loader.load(path, params, Now::default())?;
        let outline = Outline::read(stylesheet.files())?;
        if !outline.mentions_svrl {
            let message = format!(
                "this stylesheet is no compiled Schematron, since it writes nothing in the namespace {SVRL_NAMESPACE}; \
                 to transform each input with it, use --xslt"
            );
            return Err(Error::Rules(Mistake::in_file(path, message)));
        }
        let schema =
            CompiledSchematron { stylesheet, params: params.to_vec(), outline, engine_failure: OnceLock::new() };
        Ok(Arc::clone(loaded.schemas.push_mut(Arc::new(schema))))
    }
}
