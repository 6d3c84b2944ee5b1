//! Reads a part of an OpenDocument file as tags and texts, one at a time.
//!
//! Names are compared without their prefix, which every program is free to choose.

use std::borrow::Cow;
use std::io::{BufRead, BufReader, Read, Take};

use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::input::table::workbook::archive::Problem;

const BUFFER_BYTES: usize = 64 * 1024;

pub(super) enum Node<'a> {
    /// An empty element gives an `End` too.
    Start(Tag<'a>),
    End,
    Text(Cow<'a, str>),
}

pub(super) struct Tag<'a>(BytesStart<'a>);

impl Tag<'_> {
    #[inline]
    pub(super) fn name(&self) -> &str {
        self.0.local_name().into_inner()
    }

    pub(super) fn qualified_name(&self) -> String {
        self.0.name().into_inner().to_owned()
    }

    /// Calls `visit` with the name and the value of each attribute.
    #[inline]
    pub(super) fn each_attribute<'t>(&'t self, mut visit: impl FnMut(&str, Cow<'t, str>)) -> Result<(), Problem> {
        for attribute in self.0.attributes().with_checks(false) {
            let attribute = attribute.map_err(Problem::damaged)?;
            let value = attribute.normalized_value(XmlVersion::Implicit1_0).map_err(Problem::damaged)?;
            visit(attribute.key.local_name().into_inner(), value);
        }
        Ok(())
    }

    pub(super) fn attribute(&self, wanted: &str) -> Result<Option<String>, Problem> {
        let mut found = None;
        self.each_attribute(|name, value| {
            if name == wanted {
                found = Some(value.into_owned());
            }
        })?;
        Ok(found)
    }

    /// An attribute that counts something.
    pub(super) fn count(&self, name: &str, default: u32) -> Result<u32, Problem> {
        self.attribute(name)?.map_or(Ok(default), |text| count(&text))
    }
}

pub(super) fn count(text: &str) -> Result<u32, Problem> {
    text.trim().parse().map_err(|_| Problem::damaged("a count of rows, columns or digits is no number"))
}

pub(super) struct Events<R> {
    reader: Reader<BufReader<Take<R>>>,
    buffer: Vec<u8>,
    /// The last tag was that of an empty element.
    owes_end: bool,
    budget: u64,
}

impl<R: Read> Events<R> {
    /// `budget` is the most bytes that the part may have.
    pub(super) fn new(part: R, budget: u64) -> Self {
        let reader = Reader::from_reader(BufReader::with_capacity(BUFFER_BYTES, part.take(budget)));
        Self { reader, buffer: Vec::new(), owes_end: false, budget }
    }

    /// It is an error to read past the end of the part, so a part that is cut short cannot pass for a shorter one.
    #[inline]
    pub(super) fn next(&mut self) -> Result<Node<'_>, Problem> {
        if std::mem::take(&mut self.owes_end) {
            return Ok(Node::End);
        }
        self.buffer.clear();
        Ok(match self.reader.read_event_into(&mut self.buffer) {
            Ok(Event::Start(tag)) => Node::Start(Tag(tag)),
            Ok(Event::Empty(tag)) => {
                self.owes_end = true;
                Node::Start(Tag(tag))
            }
            Ok(Event::End(_)) => Node::End,
            Ok(Event::Text(text)) => Node::Text(text.xml10_content()),
            Ok(Event::CData(text)) => Node::Text(text.xml10_content()),
            Ok(Event::GeneralRef(name)) => Node::Text(match name.resolve_char_ref().map_err(Problem::damaged)? {
                Some(character) => character.to_string().into(),
                None => resolve_xml_entity(&name).ok_or_else(|| Problem::damaged("an entity is unknown"))?.into(),
            }),
            Ok(Event::Eof) | Err(_) if self.reader.get_ref().get_ref().limit() == 0 => {
                return Err(Problem::Bomb(self.budget));
            }
            Ok(Event::Eof) => return Err(Problem::damaged("its XML ends too soon")),
            Ok(_) => Node::Text("".into()),
            Err(error) => return Err(Problem::damaged(error)),
        })
    }

    /// Reads up to the end of the element whose start tag came last, and gives its text.
    pub(super) fn rest_of_element(&mut self) -> Result<String, Problem> {
        let (mut depth, mut all) = (1_usize, String::new());
        while depth > 0 {
            match self.next()? {
                Node::Start(_) => depth += 1,
                Node::End => depth -= 1,
                Node::Text(text) => all.push_str(&text),
            }
        }
        Ok(all)
    }

    /// As [`Self::rest_of_element`], where the text does not matter.
    pub(super) fn skip_element(&mut self) -> Result<(), Problem> {
        let mut depth = 1_usize;
        while depth > 0 {
            match self.next()? {
                Node::Start(_) => depth += 1,
                Node::End => depth -= 1,
                Node::Text(_) => {}
            }
        }
        Ok(())
    }

    /// As [`Self::skip_element`] for a table, and several times as quick, since it parses only the tags of tables.
    /// From here on, end tags are no longer compared with their start tags.
    pub(super) fn skip_table(&mut self, qualified_name: &str) -> Result<(), Problem> {
        let config = self.reader.config_mut();
        (config.check_end_names, config.allow_unmatched_ends) = (false, true);
        let name = qualified_name.as_bytes();
        let mut depth = usize::from(!std::mem::take(&mut self.owes_end));
        while depth > 0 {
            let bytes = self.reader.get_mut().fill_buf().map_err(Problem::damaged)?;
            // A comment or a CDATA section may hold what looks like a tag, and the buffer may end inside a name.
            let may_matter = |&at: &usize| match bytes[at + 1..].get(..name.len() + 2) {
                None | Some([b'!' | b'?', ..]) => true,
                Some([b'/', tag @ ..] | tag) => tag[name.len()] != b'-' && tag.starts_with(name),
            };
            let (tag, length) = (memchr::memchr_iter(b'<', bytes).find(may_matter), bytes.len());
            self.reader.get_mut().consume(tag.unwrap_or(length));
            if tag.is_none() && length > 0 {
                continue;
            }
            self.buffer.clear();
            match self.reader.read_event_into(&mut self.buffer) {
                Ok(Event::Start(tag)) if tag.name().into_inner() == qualified_name => depth += 1,
                Ok(Event::End(tag)) if tag.name().into_inner() == qualified_name => depth -= 1,
                Ok(Event::Eof) => return self.next().map(drop),
                other => _ = other.map_err(Problem::damaged)?,
            }
        }
        Ok(())
    }

    /// Reads what follows the element that ended last, so that the archive can compare its checksum.
    pub(super) fn finish(&mut self) -> Result<(), Problem> {
        std::io::copy(self.reader.get_mut(), &mut std::io::sink()).map(drop).map_err(Problem::damaged)
    }
}
