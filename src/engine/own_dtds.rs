//! Compiles the DTDs that documents have, each once for all documents that share it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use crate::libxml::dtd::Dtd;
use crate::validate::dtd::DtdGrammar;

/// Each document may have a DTD of its own, so only the latest are kept.
const MOST_KEPT: usize = 32;

#[derive(Default)]
pub(crate) struct OwnDtds(Mutex<VecDeque<Arc<DtdGrammar>>>);

impl OwnDtds {
    /// That of a message is not kept, since its names are freed when the message ends.
    pub(crate) fn compile(&self, dtd: Arc<Dtd>, is_of_message: bool) -> Arc<DtdGrammar> {
        let kept = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(grammar) = kept().iter().find(|grammar| Arc::ptr_eq(&grammar.dtd, &dtd)) {
            return Arc::clone(grammar);
        }
        let grammar = Arc::new(DtdGrammar::of_document(dtd));
        if !is_of_message {
            let mut kept = kept();
            kept.truncate(MOST_KEPT - 1);
            kept.push_front(Arc::clone(&grammar));
        }
        grammar
    }
}
