//! Puts an XML input through a stylesheet, so that the rest of the pipeline reads what that makes of it.

use crate::error::Error;
use crate::input::xml::XmlFile;
use crate::input::xslt::{Stylesheet, Transformation};
use crate::model::finding::{Finding, Severity};
use crate::model::message::Message;

pub(super) struct Transformed {
    pub output: Output,
    /// A warning for each `xsl:message`.
    pub messages: Vec<Finding>,
}

pub(super) enum Output {
    Made(Box<XmlFile>),
    /// The input is not well-formed. Reading it again reports where.
    Malformed,
    Failed(Box<Finding>),
}

pub(super) fn transform(sheet: &Stylesheet, input: &XmlFile) -> Result<Transformed, Error> {
    // Our own parser goes first, so that its limits hold for both engines. Neither of them reads a DTD or an entity.
    if input.parse(&mut ()).is_err() {
        return Ok(Transformed { output: Output::Malformed, messages: Vec::new() });
    }
    let bytes = input.self_contained().map_err(Error::reading(&input.path))?;
    let Transformation { output, messages } = sheet.apply(&String::from_utf8_lossy(&bytes), input.base())?;
    let file = match output {
        Ok(output) => input.transformed(output)?.map_err(|error| {
            Message::authored(format!(
                "in what {} makes of this file, {error}; correct its xsl:output",
                sheet.path().display()
            ))
        }),
        Err(reason) => Err(reason),
    };
    let finding = |severity, message| Finding {
        severity,

        file: input.path.display().to_string(),
        ..Finding::new("xslt", message)
    };
    Ok(Transformed {
        output: file
            .map(Box::new)
            .map_or_else(|reason| Output::Failed(Box::new(finding(Severity::Error, reason))), Output::Made),
        messages: messages.into_iter().map(|message| finding(Severity::Warning, message)).collect(),
    })
}

/// Marks a finding whose line, column, path and value are those of the transformed XML, not of the file that it names.
pub(super) fn mark(finding: &mut Finding) {
    finding.is_transformed = true;
    finding.set_message(finding.typed_message() + " [in the transformed XML]");
}
