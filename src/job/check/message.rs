//! Checks one message as if it were the plan's only file.

use std::path::Path;

use super::column;
use super::files::check;
use super::plan::CheckPlan;
use crate::error::Error;
use crate::input::table::{Body, Table};
use crate::input::xml::XmlFile;
use crate::job::session::Session;
use crate::model::outcome::Outcome;

pub(in crate::job) fn check_document(
    plan: &mut CheckPlan,
    name: &Path,
    body: &Body<'_>,
    session: &Session,
    outcome: &mut Outcome,
) -> Result<(), Error> {
    let file = match body {
        Body::Text(text) => Ok(XmlFile::of_text(name, text)),
        _ => XmlFile::of_bytes(name, body.bytes().unwrap_or_default())?,
    };
    plan.set_document(name, Ok(file));
    check(plan, session, outcome).map(drop)
}

/// The plan's `column` holds a document in each row.
pub(in crate::job) fn check_rows(
    plan: &mut CheckPlan,
    table: Table,
    session: &Session,
    outcome: &mut Outcome,
) -> Result<(), Error> {
    plan.ensure_sound()?;
    plan.files = vec![table.file().to_owned()];
    column::check(plan, plan.column.as_ref().map_or("", |column| &column.name), Some(table), session, outcome)
}
