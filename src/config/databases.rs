//! The sources and outputs that are in databases: `{db: URL, table: T}`, or `URL#T` where a file could be named.

use std::path::Path;

use super::settings::Settings;
use super::spec::{OutputPlace, PlaceSpec, SourceSpec};
use crate::connect::database::{Database, Rows, Selection, split_table};
use crate::error::Error;
use crate::job::OutputName;
use crate::yaml::{Located, ShortOr};

const NO_TABLE: &str = "name the table after the database's URL, as in sqlite:shop.db#orders";

impl Settings<'_> {
    /// Returns `None` for a source that is read from a file. `given` is from the options, and `own_file` from the flow.
    pub(super) fn selection(
        &self,
        name: &Located<String>,
        spec: &SourceSpec,
        given: Option<&Path>,
        own_file: Option<&Path>,
    ) -> Result<Option<Selection>, Error> {
        let mistake = |message: &str| self.mistake(name.line, format!("in the source {}: {message}", name.value));
        let own_rows = match (&spec.table, &spec.query) {
            (Some(_), Some(_)) => return Err(mistake("table and query both say what to read; keep one")),
            (Some(table), None) => Some(Rows::Table(table.clone())),
            (None, Some(sql)) => Some(Rows::Query { name: name.value.clone(), sql: sql.clone() }),
            (None, None) => None,
        };
        if own_file.is_some() && spec.db.is_some() {
            return Err(mistake("file and db both say where to read; keep one"));
        }
        let (url, table) = match (given.or(own_file), &spec.db) {
            (Some(file), _) => match file.to_str().and_then(split_table) {
                Some(split) => split,
                None if given.is_none() && own_rows.is_some() => return Err(mistake("table and query go with db")),
                None => return Ok(None),
            },
            (None, Some(url)) => (url.as_str(), None),
            (None, None) if own_rows.is_some() => return Err(mistake("name the database with db")),
            (None, None) => return Ok(None),
        };
        if given.is_none() && (spec.sheet.is_some() || spec.record.is_some() || !spec.fields.0.is_empty()) {
            return Err(mistake("sheet, record and fields are for files"));
        }
        let folder = if given.is_some() { Path::new("") } else { self.folder() };
        let database = self.database(url, folder).map_err(|problem| mistake(&problem))?;
        let rows = table.map(|table| Rows::Table(table.to_owned())).or(own_rows);
        let advice = if spec.db.is_some() { "say what to read, with table or query" } else { NO_TABLE };
        Ok(Some(Selection { database, rows: rows.ok_or_else(|| mistake(advice))? }))
    }

    /// A valid or reject output from the options.
    pub(super) fn given_output(&self, text: &str) -> Result<OutputName, Error> {
        self.with_any_database(self.given_name(text))
    }

    /// A valid or reject output from the flow.
    pub(super) fn saved_output(&self, place: &OutputPlace) -> Result<OutputName, Error> {
        let name = |text: &String| self.saved_name(&Located { value: text.clone(), line: place.line });
        match &place.value {
            ShortOr::Short(text) => self.with_any_database(name(text)),
            ShortOr::Full(PlaceSpec {
                db: Some(url),
                table: Some(table),
                queue: None,
                address: None,
                reconnect: None,
            }) => self.in_database(name(table), url),
            ShortOr::Full(PlaceSpec { queue: None, address: None, reconnect: None, .. }) => {
                Err(self.mistake(place.line, "an output in a database needs both db and table"))
            }
            ShortOr::Full(_) => {
                Err(self
                    .mistake(place.line, "an output is a file, {db, table}, or for the whole flow {queue, address}"))
            }
        }
    }

    fn with_any_database(&self, mut name: OutputName) -> Result<OutputName, Error> {
        let text = name.text.value.clone();
        let Some((url, table)) = split_table(&text) else { return Ok(name) };
        name.text.value = table.ok_or_else(|| name.mistake(NO_TABLE.to_owned()))?.to_owned();
        self.in_database(name, url)
    }

    fn in_database(&self, table: OutputName, url: &str) -> Result<OutputName, Error> {
        if table.text.is_empty() {
            return Err(table.mistake("the name of the table is empty".to_owned()));
        }
        let mut database = self.database(url, &table.folder).map_err(|problem| table.mistake(problem))?;
        database.sources = self.selections()?;
        Ok(OutputName { database: Some(database), ..table })
    }

    fn database(&self, url: &str, folder: &Path) -> Result<Database, String> {
        let mut database = Database::parse(url, folder).map_err(|bad| bad.to_string())?;
        database.redacts = self.redacts();
        Ok(database)
    }

    /// What the flow's sources read from databases.
    fn selections(&self) -> Result<Vec<Selection>, Error> {
        let (mut selections, short) = (Vec::new(), SourceSpec::default());
        for (name, spec) in &self.spec().sources.0 {
            let (own_file, spec) = match spec {
                ShortOr::Short(files) => (Some(files), &short),
                ShortOr::Full(spec) => (spec.file.as_ref(), spec),
            };
            let own_file = own_file.and_then(|files| Some(files.0.first()?.as_path()));
            let given = self.options.sources.iter().rfind(|(given, _)| *given == name.value);
            selections.extend(self.selection(name, spec, given.map(|(_, file)| file.as_path()), own_file)?);
        }
        Ok(selections)
    }
}
