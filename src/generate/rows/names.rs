//! Resolves the sources and columns that expressions name, before the first row.

use std::path::Path;

use super::{Source, Sources};
use crate::error::Error;
use crate::input::table::name_of_header;
use crate::model::SourceId;
use crate::model::message::{Message, Role, message};
use crate::model::wording::suggestion;
use crate::xpath::{self, ColumnUse, Demand, Dialect, Form, StaticContext, SyntaxError};

/// The variable slot of `$part`. A source's slot is its id.
pub(super) const PART: u32 = u32::MAX;

/// A column as one expression reads it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::generate) struct ColumnSlot {
    pub source: SourceId,
    pub column: u16,
    /// In a group, every row's cell and not the first one's.
    pub is_many: bool,
    pub form: Form,
    /// A boolean column gives its truth value.
    pub as_truth: bool,
}

impl ColumnSlot {
    pub(in crate::generate) fn new(source: SourceId, column: u16, form: Form) -> Self {
        Self { source, column, is_many: false, form, as_truth: false }
    }

    pub(super) fn reading(self, demand: &Demand) -> Self {
        Self { form: demand.form, as_truth: demand.truth, ..self }
    }

    pub(super) fn pack(self) -> u32 {
        (self.form as u32) << 26
            | u32::from(self.as_truth) << 25
            | u32::from(self.is_many) << 24
            | u32::from(self.source.0) << 16
            | u32::from(self.column)
    }

    #[inline]
    pub(in crate::generate) fn unpack(slot: u32) -> Self {
        Self {
            source: SourceId((slot >> 16) as u8),
            column: slot as u16,
            is_many: slot >> 24 & 1 == 1,
            as_truth: slot >> 25 & 1 == 1,
            form: Form::ALL[(slot >> 26) as usize],
        }
    }
}

/// What the expressions of a flow share while they are compiled.
pub(in crate::generate) struct Names<'a> {
    pub sources: &'a Sources,
    pub params: &'a [(String, String)],
}

/// Where an expression stands.
#[derive(Debug, Clone, Copy, Default)]
pub(in crate::generate) struct Enclosing<'a> {
    /// What the loops around it repeat over, innermost last: rows of a source, or values.
    pub loops: &'a [Option<SourceId>],
    /// The computed column that it gives, whose name then means the cell in the file.
    pub computing: Option<(SourceId, u16)>,
}

/// What an expression reads.
#[derive(Debug, Clone, Default)]
pub(in crate::generate) struct Usage {
    pub sources: Vec<SourceId>,
    /// Names without a source, which are columns of the enclosing loops.
    pub loop_columns: Vec<ColumnSlot>,
    /// Columns of rows that it steps into.
    pub other_columns: Vec<ColumnSlot>,
    pub part: bool,
    pub files: bool,
}

impl Usage {
    pub(in crate::generate) fn merge(&mut self, other: Self) {
        self.sources.extend(other.sources);
        self.loop_columns.extend(other.loop_columns);
        self.other_columns.extend(other.other_columns);
        self.part |= other.part;
        self.files |= other.files;
    }
}

pub(in crate::generate) struct Compiled<T> {
    pub value: T,
    pub usage: Usage,
}

impl<'a> Names<'a> {
    pub(in crate::generate) fn new(sources: &'a Sources, params: &'a [(String, String)]) -> Self {
        Self { sources, params }
    }

    pub(in crate::generate) fn compile<T>(
        &mut self,
        enclosing: Enclosing<'_>,
        compile: impl FnOnce(&mut StaticContext<'_>) -> Result<T, SyntaxError>,
    ) -> Result<Compiled<T>, SyntaxError> {
        let params = self.params;
        let mut resolver = Resolver { names: self, enclosing, usage: Usage::default() };
        let mut context = StaticContext::new(Dialect::Gate)
            .with_params(params.iter().map(|(name, value)| (name, value)))
            .with_context_row(enclosing.loops.last().copied().flatten())
            .with_scope(&mut resolver);
        let value = compile(&mut context)?;
        Ok(Compiled { value, usage: resolver.usage })
    }
}

impl Sources {
    /// A computed column hides one of the file that has the same name, except from its own expression.
    pub(in crate::generate) fn find_column(
        &self,
        source: SourceId,
        name: &str,
        except: Option<u16>,
    ) -> Result<Option<u16>, Message> {
        let source = &self[source];
        let mut computed = (0..).zip(&source.columns).skip(source.table.headers().len());
        match computed.find(|&(index, column)| {
            Some(index) != except && name_of_header(&column.name).eq_ignore_ascii_case(&name_of_header(name))
        }) {
            Some((index, _)) => {
                if let Some(file_column) = source.file_column.as_ref().filter(|_| source.file_column() == Some(index)) {
                    file_column.mark_as_used();
                }
                Ok(Some(index))
            }
            None => source.table.column(name).map_err(|ambiguous| ambiguous.to_string().into()),
        }
    }

    /// Says how to write a header such as `Amount (EUR)`, if an expression in `text` is a plain copy of it.
    pub(in crate::generate) fn suggest_column_name(&self, text: &str, mut error: SyntaxError) -> SyntaxError {
        let mut headers = self.iter().flat_map(|(_, source)| source.table.headers()).map(|header| header.trim());
        let is_copied = |header: &&str| name_of_header(header) != *header && text.contains(&format!("{{{header}}}"));
        if let Some(header) = headers.find(is_copied) {
            error.message =
                message!("{} is no name; write this column as {}", Message::value(header), name_of_header(header));
        }
        error
    }

    pub(in crate::generate) fn no_such_column(&self, name: &str, among: &[SourceId]) -> Message {
        let elsewhere = self.iter().find(|&(id, _)| {
            !among.contains(&id) && self.find_column(id, name, None).is_ok_and(|found| found.is_some())
        });
        let files =
            among.iter().map(|&id| Message::argument(Role::SearchedFile, &self[id].table.file().display().to_string()));
        let problem = match among {
            [] => message!("{} stands outside any loop over rows, so it names no column", Message::value(name)),
            _ => message!(
                "there is no column {} in {}",
                Message::quoted_argument(Role::UnknownColumn, name),
                Message::joined(files, " or ")
            ),
        };
        if let Some((_, source)) = elsewhere {
            return message!("{}; did you mean ${}/{}?", problem, source.name, name);
        }
        if self.iter().any(|(_, source)| source.name == name) {
            return message!("{}; did you mean ${}?", problem, name);
        }
        let named = |source: &Source| source.file_column().map_or(source.columns.len(), usize::from);
        let columns = among.iter().flat_map(|&id| &self[id].columns[..named(&self[id])]);
        let spelled: Vec<String> = columns.map(|column| name_of_header(&column.name)).collect();
        problem + Message::column_suggestion(name, spelled.iter().map(String::as_str))
    }
}

/// The column that an error is about, if [`Sources::no_such_column`] says that it was looked for in `file`.
pub(crate) fn lacking_column(error: &Error, file: &Path) -> Option<String> {
    let (Error::Flow(mistake) | Error::Template(mistake)) = error else { return None };
    let message = mistake.typed_message();
    let name = message.arguments(Role::UnknownColumn).next()?;
    message.arguments(Role::SearchedFile).any(|searched| file == searched).then(|| name.to_owned())
}

struct Resolver<'r, 'a> {
    names: &'r Names<'a>,
    enclosing: Enclosing<'r>,
    usage: Usage,
}

impl xpath::Scope for Resolver<'_, '_> {
    fn variable(&mut self, name: &str) -> Result<xpath::Variable, String> {
        let Names { sources, params, .. } = *self.names;
        if let Some((id, _)) = sources.iter().find(|(_, source)| source.name == name) {
            self.usage.sources.push(id);
            return Ok(xpath::Variable { slot: u32::from(id.0), rows: Some(id) });
        }
        if name == "part" && self.enclosing.computing.is_none() {
            self.usage.part = true;
            return Ok(xpath::Variable { slot: PART, rows: None });
        }
        let known =
            sources.iter().map(|(_, source)| source.name.as_str()).chain(params.iter().map(|(name, _)| name.as_str()));
        Err(format!("${name} is no source and no parameter{}", suggestion(name, "there are", known)))
    }

    fn column(&mut self, name: &str, focus: &[SourceId], how: ColumnUse) -> Result<xpath::Column, Message> {
        let sources = self.names.sources;
        let foci = focus.iter().enumerate().rev().map(|(depth, &source)| (Some(depth), source));
        let loops = self.enclosing.loops.iter().rev().flatten().map(|&source| (None, source));
        let candidates: Vec<_> = foci.chain(loops).take(if how.step { 1 } else { usize::MAX }).collect();
        for &(depth, source) in &candidates {
            let except = self.enclosing.computing.filter(|&(own, _)| own == source).map(|(_, column)| column);
            let Some(column) = sources.find_column(source, name, except)? else { continue };
            let slot = ColumnSlot { is_many: how.many, ..ColumnSlot::new(source, column, Form::Written) };
            let used = if depth.is_none() { &mut self.usage.loop_columns } else { &mut self.usage.other_columns };
            used.push(slot);
            return Ok(xpath::Column { slot: slot.pack(), focus: depth });
        }
        if self.names.params.iter().any(|(param, _)| param == name) {
            return Err(message!(
                "there is no column {}{}",
                Message::value(name),
                Message::did_you_mean(name, [&*format!("${name}")])
            ));
        }
        let mut among: Vec<SourceId> = candidates.into_iter().map(|(_, source)| source).collect();
        among.dedup();
        Err(sources.no_such_column(name, &among))
    }

    fn allow_files(&mut self) -> Result<(), &'static str> {
        if self.enclosing.computing.is_some() {
            return Err("a column would hold the files of all rows at once; compute only the path here, and call \
                        file-base64() in the template");
        }
        self.usage.files = true;
        Ok(())
    }
}
