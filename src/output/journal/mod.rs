//! The journal of `once`: which records have gone out, in which run and which output.
//!
//! The journal cannot commit atomically with files or with another database. So a run first records its outputs as
//! pending, each with its [`Evidence`], then delivers them, and then records them as sent. The next run resolves any
//! that are still pending.

#[cfg(not(feature = "sqlite"))]
mod absent;
mod evidence;
mod status;
#[cfg(feature = "sqlite")]
mod store;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use hashbrown::HashMap;
use tempfile::TempDir;

use super::folder::{followed, or_current};
use super::run_lock::RunLock;
use super::staged_file::locked;
use crate::connect::database::Database;
use crate::error::{Error, Mistake};
use crate::input::table::sent::{Entry, Fingerprint, RecordKey};
use crate::model::message::{Message, message};
#[cfg(not(feature = "sqlite"))]
use absent::Store;
pub(super) use evidence::Evidence;
use status::Delivery;
pub(crate) use status::Status;
#[cfg(feature = "sqlite")]
use store::Store;

/// What a flow says about its journal.
pub(crate) struct JournalSettings<'a> {
    pub file: &'a Path,
    /// The databases that the outputs are in.
    pub databases: Vec<Database>,
    pub now: jiff::Timestamp,
    /// The run works on a temporary copy, and leaves the journal as it is.
    pub is_trial: bool,
}

/// An open journal. Other runs with the same journal wait until it is dropped.
pub(crate) struct Journal {
    /// The path as the user wrote it, for messages.
    file: PathBuf,
    path: PathBuf,
    databases: Vec<Database>,
    now: jiff::Timestamp,
    run: u64,
    state: Mutex<State>,
    _lock: RunLock,
    _copy: Option<TempDir>,
}

struct State {
    store: Store,
    /// The expressions of the key, with single spaces.
    key: String,
    /// The records of this run's outputs.
    batches: Vec<Batch>,
    /// The records of the first `indexed` batches, by table and key.
    index: HashMap<(Arc<str>, RecordKey), (Fingerprint, Delivery)>,
    indexed: usize,
}

/// Records that go into one output.
struct Batch {
    output: PathBuf,
    /// The name of one of a check's `tables`, since each has keys of its own. Otherwise it is empty.
    table: Arc<str>,
    entries: Vec<Entry>,
}

/// An output that is not known to be sent.
struct Pending {
    id: i64,
    delivery: Delivery,
    /// None once the user has said that it did not arrive.
    evidence: Option<Evidence>,
}

/// A record that went out.
struct Sent {
    entry: Entry,
    delivery: Delivery,
}

/// What the store refused.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct StoreError(String);

impl Journal {
    /// Locks the journal, and resolves the outputs that an earlier run left pending. A missing journal is created when
    /// the first record is sent.
    pub(crate) fn open(JournalSettings { file, databases, now, is_trial }: JournalSettings<'_>) -> Result<Self, Error> {
        let copy = is_trial.then(TempDir::new).transpose().map_err(Error::writing(&std::env::temp_dir()))?;
        let used = copy.as_ref().map_or_else(|| file.to_owned(), |folder| folder.path().join("journal"));
        let (path, run_lock) = lock_journal(&used).map_err(Error::writing(file))?;
        if is_trial && file.exists() {
            Store::copy(file, &path).map_err(failed(file))?;
        }
        let store = Store::open(&path).map_err(failed(file))?;
        let state =
            Mutex::new(State { store, key: String::new(), batches: Vec::new(), index: HashMap::new(), indexed: 0 });
        let mut journal =
            Self { file: file.to_owned(), path, databases, now, run: 0, state, _lock: run_lock, _copy: copy };
        for evidence in journal.resolve_pending()? {
            if !is_trial {
                evidence.remove_stage();
            }
        }
        let last_run = locked(&journal.state).store.last_run().map_err(failed(file))?;
        journal.run = last_run + 1;
        Ok(journal)
    }

    /// What `$run` gives.
    pub(crate) fn run(&self) -> u64 {
        self.run
    }

    /// The canonical path, which is the same however a run spells it.
    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Fails if the journal's keys came from other expressions, since sent records might then not be found. Call it
    /// before any lookup.
    pub(crate) fn ensure_key(&self, expressions: &str) -> Result<(), Error> {
        let State { store, key, .. } = &mut *locked(&self.state);
        *key = expressions.split_whitespace().collect::<Vec<_>>().join(" ");
        let Some(known) = store.key().map_err(failed(&self.file))?.filter(|known| known != key) else { return Ok(()) };
        let message = format!(
            "the journal has the keys that {known} gave, so with {key} every record could go out again; if the two \
             give the same keys, run this SQL on the journal: update settings set key = '{}'",
            key.replace('\'', "''")
        );
        Err(Error::Database(Mistake::in_file(&self.file, message)))
    }

    /// Fails if one of a check's tables seems to have been renamed, since its records would all be loaded again.
    pub(crate) fn ensure_tables(&self, tables: &[&str]) -> Result<(), Error> {
        let known = locked(&self.state).store.tables().map_err(failed(&self.file))?;
        let gone = known.iter().find(|known| !tables.contains(&known.as_str()));
        let Some((gone, new)) = gone.zip(tables.iter().find(|&&table| !known.iter().any(|known| known == table)))
        else {
            return Ok(());
        };
        let [gone, new] = [gone, *new].map(|name| format!("'{}'", name.replace('\'', "''")));
        let message = format!(
            "the journal has the records of the table {gone}, which the flow no longer has, and none of {new}; if that is \
             its new name, run this SQL on the journal: update records set for_table = {new} where for_table = {gone}; if \
             not, delete those records"
        );
        Err(Error::Database(Mistake::in_file(&self.file, message)))
    }

    /// The status of each of these records, which go to `table`.
    pub(crate) fn look_up(&self, table: &str, entries: &[Entry]) -> Result<Vec<Status>, Error> {
        // By key: the first record, and the first with other values than that.
        let mut firsts: HashMap<&RecordKey, (usize, Option<usize>)> = HashMap::with_capacity(entries.len());
        for (index, entry) in entries.iter().enumerate() {
            let (first, conflicting) = firsts.entry(&entry.key).or_insert((index, None));
            if conflicting.is_none() && entries[*first].fingerprint != entry.fingerprint {
                *conflicting = Some(index);
            }
        }
        let mut state = locked(&self.state);
        let table = Arc::<str>::from(table);
        state.index_batches(self.run);
        let found = state.store.similar(&table, entries).map_err(failed(&self.file))?;
        let status = |(index, (entry, mut similar)): (usize, (&Entry, Vec<Sent>))| {
            let same_key = similar.extract_if(.., |sent| sent.entry.key == entry.key).next();
            let same_key = same_key.map(|sent| (sent.entry.fingerprint, sent.delivery));
            match same_key.or_else(|| state.index.get(&(Arc::clone(&table), entry.key.clone())).cloned()) {
                Some((fingerprint, delivery)) if fingerprint == entry.fingerprint => return Status::Sent(delivery),
                Some((_, delivery)) => return Status::Differs(delivery),
                None => {}
            }
            // Where both spellings stand in the input, they are meant as two keys.
            if let Some(sent) = similar.into_iter().find(|sent| !firsts.contains_key(&sent.entry.key)) {
                return Status::Resembles(sent.entry.key, sent.delivery);
            }
            match firsts[&entry.key] {
                (first, Some(conflicting)) if entries[first].fingerprint == entry.fingerprint => {
                    Status::Conflicts(conflicting)
                }
                (first, Some(_)) => Status::Conflicts(first),
                (first, None) if first < index => Status::Repeats(first),
                _ => Status::New,
            }
        };
        Ok(entries.iter().zip(found).enumerate().map(status).collect())
    }

    /// Says that these records are in the valid output `output`. They are stored only if that output is sent.
    pub(crate) fn add(&self, output: &Path, table: &str, entries: Vec<Entry>) {
        if !entries.is_empty() {
            locked(&self.state).batches.push(Batch { output: output.to_owned(), table: table.into(), entries });
        }
    }

    /// Says that the valid output `output` has no records. It still uses up the number of the run.
    pub(crate) fn add_empty(&self, output: &Path) {
        locked(&self.state).batches.push(Batch { output: output.to_owned(), table: "".into(), entries: Vec::new() });
    }

    /// Records the outputs that `evidence` names as pending. Call it just before they are delivered.
    pub(super) fn begin_run(&self, evidence: &BTreeMap<PathBuf, Evidence>) -> Result<(), Error> {
        let State { store, key, batches, .. } = &mut *locked(&self.state);
        batches.retain(|batch| evidence.contains_key(&batch.output));
        if batches.is_empty() {
            return Ok(());
        }
        store.begin_run(key, self.run, self.now, batches, evidence).map_err(failed(&self.file))
    }

    /// Records the pending outputs as sent. After a failure, it records only those whose evidence shows that they were.
    pub(super) fn end_run(&self, is_delivered: bool) -> Result<(), Error> {
        if !is_delivered {
            return self.resolve_pending().map(drop);
        }
        let store = &mut locked(&self.state).store;
        let sent: Vec<i64> = store.pending().map_err(failed(&self.file))?.iter().map(|output| output.id).collect();
        store.resolve(&sent, &[]).map_err(failed(&self.file))
    }

    /// Decides from its evidence whether each pending output was sent. Returns the evidence, which is no longer needed.
    fn resolve_pending(&self) -> Result<Vec<Evidence>, Error> {
        let store = &mut locked(&self.state).store;
        let mut sent = Vec::new();
        let mut unsent = Vec::new();
        let mut unknown = None;
        let mut used = Vec::new();
        for Pending { id, delivery, evidence } in store.pending().map_err(failed(&self.file))? {
            match evidence.as_ref().map_or(Ok(Some(false)), |evidence| evidence.went_out(&self.databases))? {
                Some(true) => sent.push(id),
                Some(false) => unsent.push(id),
                None => unknown = unknown.or(Some(delivery)),
            }
            used.extend(evidence);
        }
        store.resolve(&sent, &unsent).map_err(failed(&self.file))?;
        let Some(Delivery { run, output }) = unknown else { return Ok(used) };
        let message = message!(
            "run {} was stopped while it wrote to {}, and only the receiver can tell whether that arrived; if it \
             did, run this SQL on the journal: update outputs set state = 'sent' where state = 'pending'; if it did \
             not, do the same with 'unsent'",
            run,
            Message::value(&output)
        );
        Err(Error::Database(Mistake::in_file(&self.file, message)))
    }
}

impl State {
    /// Indexes the batches added since the last lookup. A check looks up one file at a time, and the records of its
    /// earlier files count as sent.
    fn index_batches(&mut self, run: u64) {
        for Batch { output, table, entries } in &self.batches[self.indexed..] {
            let delivery = Delivery { run, output: name_of(output).into() };
            let indexed =
                |entry: &Entry| ((Arc::clone(table), entry.key.clone()), (entry.fingerprint, delivery.clone()));
            self.index.extend(entries.iter().map(indexed));
        }
        self.indexed = self.batches.len();
    }
}

/// What the journal calls an output.
fn name_of(output: &Path) -> String {
    match output {
        _ if super::in_memory::is_in_memory(output) => "the queue".to_owned(),
        _ if super::stream::is_stdout(output) => "standard output".to_owned(),
        _ => output.display().to_string(),
    }
}

/// Waits for the lock on the journal. Also returns its path with links resolved.
fn lock_journal(file: &Path) -> std::io::Result<(PathBuf, RunLock)> {
    let file = followed(file)?;
    let (folder, name) = file.parent().zip(file.file_name()).ok_or(std::io::ErrorKind::InvalidFilename)?;
    std::fs::create_dir_all(or_current(folder))?;
    let folder = or_current(folder).canonicalize()?;
    Ok((folder.join(name), RunLock::take(&folder, name)?))
}

fn failed(file: &Path) -> impl Fn(StoreError) -> Error + '_ {
    move |error| Error::Database(Mistake::in_file(file, error.0))
}
