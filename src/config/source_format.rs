//! The keys of a source that say how its files are read.

use hashbrown::HashSet;

use super::settings::Settings;
use super::spec::SourceSpec;
use crate::error::Error;
use crate::input::table::{DelimitedSettings, HeaderSetting, MOST_MARKERS, Width};
use crate::yaml::Located;

impl SourceSpec {
    pub(super) fn delimited_settings(&self, settings: &Settings<'_>) -> Result<DelimitedSettings, Error> {
        if let Some(widths) = &self.widths {
            if self.header.is_some() || self.delimiter.is_some() {
                let message = "widths names and separates the columns, so leave out header and delimiter";
                return Err(settings.mistake(widths.line, message));
            } else if widths.0.is_empty() {
                return Err(settings.mistake(widths.line, "widths names no column; write it like {id: 4, name: 20}"));
            }
        }
        let widths = self.widths.iter().flat_map(|widths| &widths.0);
        Ok(DelimitedSettings {
            delimiter: checked(&self.delimiter, settings, |text| delimiter(text))?,
            encoding: self.encoding,
            expected: Vec::new(),
            hidden: self.hidden,
            header: checked(&self.header, settings, |names| header(&names.0))?.unwrap_or_default(),
            widths: widths
                .map(|(name, width)| Width { name: name.value.clone(), characters: width.get() as usize })
                .collect(),
            blank: checked(&self.blank, settings, |texts| markers(&texts.0))?.unwrap_or_default(),
        })
    }
}

/// What `read` makes of a key, with any problem placed on the key's line.
fn checked<K, T>(
    key: &Option<Located<K>>,
    settings: &Settings<'_>,
    read: impl Fn(&K) -> Result<T, String>,
) -> Result<Option<T>, Error> {
    key.as_ref().map(|key| read(&key.value).map_err(|problem| settings.mistake(key.line, problem))).transpose()
}

fn delimiter(text: &str) -> Result<u8, String> {
    match text.to_lowercase().as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        [byte] if !b"\"\r\n".contains(byte) => Ok(text.as_bytes()[0]),
        _ => Err(format!("the delimiter is \"{text}\"; it must be one ASCII character, or tab")),
    }
}

fn header(names: &[String]) -> Result<HeaderSetting, String> {
    const EXPECTED: &str = "header is a list of names, such as [id, name], or the number of its rows, 1 or 2";
    let is_no_name = |text: &str| {
        text.parse::<i64>().is_ok() || text.contains(',') || matches!(&*text.to_lowercase(), "true" | "false" | "none")
    };
    match names {
        [rows] if rows == "1" => return Ok(HeaderSetting::OneRow),
        [rows] if rows == "2" => return Ok(HeaderSetting::TwoRows),
        [only] if is_no_name(only) => return Err(EXPECTED.to_owned()),
        _ if names.iter().all(|name| name.trim().is_empty()) => return Err(EXPECTED.to_owned()),
        _ => {}
    }
    let mut seen = HashSet::new();
    match names.iter().find(|name| !name.is_empty() && !seen.insert(*name)) {
        Some(name) => Err(format!("header names \"{name}\" twice; write \"\" for a column that is not used")),
        None => Ok(HeaderSetting::Names(names.to_vec())),
    }
}

fn markers(texts: &[String]) -> Result<Vec<String>, String> {
    if texts.len() > MOST_MARKERS {
        return Err(format!("blank lists at most {MOST_MARKERS} texts"));
    }
    Ok(texts.iter().map(|text| text.trim().to_owned()).filter(|text| !text.is_empty()).collect())
}
