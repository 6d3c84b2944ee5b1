//! `one-of`: the value is one of a list of codes, or of a table's column. Case matters.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hashbrown::HashSet;
use serde::Deserialize;

use crate::charset::Charset;
use crate::error::{Error, Mistake};
use crate::input::table::{DelimitedSettings, HiddenRows, Table, is_blank};
use crate::model::message::{Message, message};
use crate::model::wording::{listed, quoted, suggestion};
use crate::validate::rules::loader::Loader;
use crate::yaml::{Located, OneOrMany, ShortOr};

/// With more codes than this, finding a near match for a suggestion takes too long and helps too little.
const SUGGESTED_AMONG: usize = 300;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::validate::rules) struct CodeFile {
    file: PathBuf,
    column: Option<String>,
    encoding: Option<Charset>,
    hidden: Option<HiddenRows>,
}

#[derive(Clone)]
pub(in crate::validate::rules) struct OneOf(Arc<Codes>);

struct Codes {
    all: HashSet<String>,
    /// In the order given, if there are few.
    suggested: Vec<String>,
    expectation: String,
}

impl OneOf {
    pub(in crate::validate::rules) fn compile(
        written: &Located<ShortOr<OneOrMany<String>, CodeFile>>,
        loader: &mut Loader<'_>,
    ) -> Result<Self, Error> {
        let (codes, expectation) = match &written.value {
            ShortOr::Short(OneOrMany(codes)) => (codes.clone(), format!("; allowed: {}", listed(codes))),
            ShortOr::Full(table) => {
                (table.read(written.line, loader)?, format!(", which is not listed in {}", table.file.display()))
            }
        };
        if codes.iter().all(|code| is_blank(code)) {
            return Err(loader.mistake(written.line, "one-of has no values, so no value could pass"));
        }
        let suggested = if codes.len() <= SUGGESTED_AMONG { codes.clone() } else { Vec::new() };
        Ok(Self(Arc::new(Codes { all: codes.into_iter().collect(), suggested, expectation })))
    }

    pub(super) fn problem(&self, value: &str) -> Option<Message> {
        let Codes { all, suggested, expectation } = &*self.0;
        (!all.contains(value))
            .then(|| message!("{}{}", expectation, Message::did_you_mean(value, suggested.iter().map(String::as_str))))
    }
}

impl CodeFile {
    fn read(&self, line: u64, loader: &mut Loader<'_>) -> Result<Vec<String>, Error> {
        let path = loader.file.parent().unwrap_or(Path::new("")).join(&self.file);
        let expected = self.column.iter().cloned().collect();
        let settings = DelimitedSettings {
            encoding: self.encoding,
            hidden: self.hidden,
            expected,
            ..DelimitedSettings::default()
        };
        let table = Table::read(&path, &settings).map_err(|error| match error {
            Error::Read { .. } => loader.mistake(line, error.to_string()),
            other => other,
        })?;
        loader.add_file_read(&path);
        if let Some(flaw) = table.row_errors().first() {
            return Err(Error::Rules(Mistake::at(&path, table.line(flaw.row), flaw.message.text())));
        }
        let (file, headers) = (self.file.display(), || table.headers().iter().map(|header| header.trim()));
        let column = match &self.column {
            Some(name) => table.column(name)?.ok_or_else(|| {
                format!("{file} has no column {}{}", quoted(name), suggestion(name, "its columns are", headers()))
            }),
            None => Err(format!("one-of needs column, to say where the codes are in {file}: {}", listed(headers()))),
        };
        let column = column.map_err(|message| loader.mistake(line, message))?;
        let cells = (0..table.len()).map(|row| table.cell(row, column).trim());
        Ok(cells.filter(|cell| !cell.is_empty()).map(str::to_owned).collect())
    }
}

#[cfg(test)]
mod tests {
    use crate::validate::rules::Rules;
    use crate::validate::rules::testing::{messages_of, mistake, on_values};

    #[test]
    fn codes_keep_their_spelling_and_their_case() {
        assert_eq!(
            on_values("one-of: [KG, 007, 1.10, no]", &["KG", "007", "1.10", "no", "kg", "7"]),
            [r#"v is "kg"; allowed: KG, 007, 1.10, no; did you mean "KG"?"#, r#"v is "7"; allowed: KG, 007, 1.10, no"#]
        );
        assert_eq!(mistake("field: v, one-of: []"), "one-of has no values, so no value could pass");
    }

    #[test]
    fn codes_come_from_a_table_beside_the_rules_file() {
        let folder = tempfile::tempdir().unwrap();
        let (codes, file) = (folder.path().join("codes.csv"), folder.path().join("rules.yaml"));
        std::fs::write(&codes, "Name;Code\nDenmark;DK\nNamibia; NA\n").unwrap();
        let load = |column: &str| {
            std::fs::write(&file, format!("rules:\n- {{field: v, one-of: {{file: codes.csv, column: {column}}}}}"))
                .unwrap();
            Rules::of_files(std::slice::from_ref(&file), None)
        };
        let rules = load("code").unwrap();
        assert_eq!(rules.files_read(), [file.clone(), codes]);
        assert_eq!(
            messages_of(&rules, "<r><v>NA</v><v>SE</v></r>"),
            [r#"v is "SE", which is not listed in codes.csv"#]
        );
        let refusal = load("cdoe").err().unwrap().to_string();
        assert_eq!(refusal, format!(r#"{}:2: codes.csv has no column "cdoe"; did you mean "Code"?"#, file.display()));
    }
}
