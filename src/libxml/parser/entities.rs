//! Expands general entities in a document.
//!
//! libxml2 expands those whose text stands in the DTD. For one that is a file it gets an instruction, and when it
//! reports that, the file is parsed by a parser of its own. libxml2 2.9 would lose the namespaces around the reference.

use std::ffi::c_int;
use std::io::Read;

use hashbrown::HashSet;

use super::{Handler, Setup, StartTag, State, Stop, run};
use crate::charset::line_ends;
use crate::libxml::Malformed;
use crate::libxml::dtd::{EntityValue, ExternalId, ExternalText, LoadError, in_file, wording};
use crate::libxml::limits::{ENTITY_REFERENCE_BYTES, MOST_NESTED_FILES};
use crate::libxml::malformed::ENTITIES_TOO_FAR;
use crate::model::message::{Message, message};
use crate::model::{EntityLine, Marks, Name, declaration_as_attribute};

const STAND_IN: &str = "<?file?>";
/// The root element that the text of a file is parsed in.
const WRAPPER: &str = "xmlgate-entity";

/// What the parsers of one document count together.
#[derive(Default)]
pub(super) struct Expansion {
    /// By entities and default attributes.
    pub added_bytes: u64,
    /// What was read of the DTD, of each file once, and of the document if another parser reads that.
    pub other_bytes: u64,
    files_counted: HashSet<u32>,
    open_files: Vec<u32>,
}

impl Expansion {
    pub(super) fn is_in_file(&self) -> bool {
        !self.open_files.is_empty()
    }
}

impl<'a, H: Handler> State<'a, H> {
    /// The text that libxml2 gets for a reference. With none, it reports that the entity is not defined.
    pub(super) fn replacement(&mut self, name: &str) -> Result<Option<&'a str>, Stop> {
        let Some(dtd) = self.dtd else { return Ok(None) };
        let reference = || Message::value(&format!("&{name};"));
        let text = match (dtd.entities.get(name), &dtd.unread) {
            (None, Some(unread)) => {
                let reason = message!("cannot read its DTD {}: {}", unread.name, unread.why);
                return Err(self.refuse_reference(message!("the entity {} is not defined; {}", reference(), reason)));
            }
            (None, None) if dtd.may_lack_entities && self.loader.skips_undeclared_entities() => "",
            (None, None) => return Ok(None),
            (Some(entity), _) if entity.is_external && dtd.is_standalone => {
                return Err(self.refuse_reference(wording::not_standalone(name)));
            }
            (Some(entity), _) => match &entity.value {
                EntityValue::Text(text) => text,
                EntityValue::File(id) => {
                    self.referred_file = Some((name.to_owned(), id));
                    STAND_IN
                }
                EntityValue::Unparsed { .. } => {
                    let advice = "only an attribute of the type ENTITY may name it";
                    return Err(self.refuse_reference(message!("the entity {} is no XML; {}", reference(), advice)));
                }
            },
        };
        self.grow(text.len() as u64 + ENTITY_REFERENCE_BYTES)?;
        self.handler.mark(Marks::MARKUP, None);
        Ok(Some(text))
    }

    #[cold]
    pub(super) fn refuse_reference(&self, message: impl Into<Message>) -> Stop {
        Stop::Malformed(self.error_site(self.parser.cast()).at_last(b'&', message))
    }

    /// Gives the handler the content of the file of the entity `name`. `depth` is libxml2's count of open entities.
    #[cold]
    pub(super) fn include(&mut self, name: &str, id: &ExternalId, depth: c_int) -> Result<(), Stop> {
        let file = self.loader.load(id).map_err(|error| {
            self.refuse_reference(match error {
                LoadError::Unavailable(why) | LoadError::Changed(why) => {
                    message!("cannot read the entity {} from {}: {}", name, id.system, why)
                }
                LoadError::Malformed { path, line, message } => in_file(message, &path, line),
            })
        })?;
        let open_files = &self.expansion.open_files;
        if open_files.len() == MOST_NESTED_FILES || open_files.contains(&file.number) {
            return Err(self.refuse_reference(ENTITIES_TOO_FAR));
        }
        let mut start = format!("{}<{WRAPPER}", self.dtd.map_or("", |dtd| &dtd.namespace_doctype));
        let mut prefixes = HashSet::new();
        for &declaration in self.scope().iter().rev().filter(|declaration| prefixes.insert(declaration.prefix())) {
            declaration_as_attribute(declaration, &mut start);
        }
        start.push('>');
        if self.expansion.files_counted.insert(file.number) {
            self.expansion.other_bytes += file.text.len() as u64;
        }
        self.grow((start.len() + file.text.len()) as u64)?;

        let (own_bytes, reference) = (self.own_bytes(), self.position().0);
        self.expansion.other_bytes += own_bytes;
        self.expansion.open_files.push(file.number);
        let end = format!("</{WRAPPER}>");
        let mut input = start.as_bytes().chain(file.text.as_bytes()).chain(end.as_bytes());
        let setup = Setup {
            dtd: self.dtd,
            loader: self.loader,
            expansion: &mut *self.expansion,
            most_depth: self.most_depth - self.open.len() + 1,
            entity_depth: depth,
            doctype_shift: 0,
        };
        let lines = Lines { file: &file, start: start.len(), counted: 0, line: 1 + file.skipped_lines };
        let mut content = FileContent { handler: &mut *self.handler, lines, reference, depth: 0 };
        let parsed = run(&mut input, &mut content, setup);
        self.expansion.open_files.pop();
        self.expansion.other_bytes -= own_bytes;
        match parsed {
            Err(Stop::Malformed(malformed)) => {
                let message = placed(&malformed, &file, start.len());
                Err(Stop::Malformed(Malformed {
                    detail: malformed.detail,
                    ..self.error_site(self.parser.cast()).at_last(b'&', message)
                }))
            }
            parsed => parsed,
        }
    }
}

/// The message of a fault in the text of `file`, which the parser got after so many other bytes.
fn placed(malformed: &Malformed, file: &ExternalText, start: usize) -> Message {
    let in_text = |offset: u64| (offset as usize).saturating_sub(start).min(file.text.len());
    let line = |offset| 1 + file.skipped_lines + line_ends(&file.text.as_bytes()[..in_text(offset)]);
    let is_at_end = malformed.offset as usize >= start + file.text.len();
    let message = match malformed.see.filter(|&element| element as usize >= start) {
        Some(element) if is_at_end => {
            message!("the entity ends inside the element that starts on line {}", line(element))
        }
        Some(element) => message!("{}{} on line {}", &malformed.message, Malformed::SEE, line(element)),
        None if is_at_end => message!("the entity ends inside a tag, a comment or other markup"),
        None if malformed.see.is_some() => message!("this end tag has no start tag in the same entity"),
        None => malformed.message.clone(),
    };
    in_file(message, &file.path, line(malformed.offset))
}

/// Counts the lines of a file as its tags go by.
struct Lines<'f> {
    file: &'f ExternalText,
    /// The parser's offset of the file's text.
    start: usize,
    counted: usize,
    line: u64,
}

impl Lines<'_> {
    fn at(&mut self, offset: u64) -> EntityLine {
        let end = (offset as usize).saturating_sub(self.start).clamp(self.counted, self.file.text.len());
        self.line += line_ends(&self.file.text.as_bytes()[self.counted..end]);
        self.counted = end;
        EntityLine { file: self.file.number, line: self.line }
    }
}

/// Passes on what lies in the wrapper, as if it stood at the reference.
struct FileContent<'h> {
    handler: &'h mut dyn Handler,
    lines: Lines<'h>,
    reference: u64,
    depth: usize,
}

impl Handler for FileContent<'_> {
    fn start(&mut self, tag: &StartTag<'_>) -> Result<(), Stop> {
        self.depth += 1;
        if self.depth == 1 {
            return Ok(());
        }
        let entity_line = tag.entity_line.or_else(|| Some(self.lines.at(tag.offset)));
        self.handler.start(&StartTag { offset: self.reference, is_from_entity: true, entity_line, ..*tag })
    }

    fn end(&mut self, _: u64) -> Result<(), Stop> {
        self.depth -= 1;
        if self.depth == 0 { Ok(()) } else { self.handler.end(self.reference) }
    }

    fn text(&mut self, text: &str) -> Result<(), Stop> {
        self.handler.text(text)
    }

    fn instruction(&mut self, target: Name, text: &str) -> Result<(), Stop> {
        self.handler.instruction(target, text)
    }

    fn mark(&mut self, marks: Marks, attribute: Option<Name>) {
        self.handler.mark(marks, attribute);
    }
}
