//! Follows the grammar of JSON, and gives a handler an element for each value.

use std::io::BufRead;

use super::keys::{Key, KeyId, Keys};
use super::lexer::{Lexer, malformed};
use super::{Json, NO_VALUE};
use crate::libxml::{Handler, MOST_DEPTH, MOST_NAMES, StartTag, Stop};
use crate::model::message::{Message, message};
use crate::model::{Marks, Name, XSI_NAMESPACE};

/// An object or a list whose end is still to come.
struct Open {
    kind: Kind,
    /// How many keys or values it has had.
    count: usize,
}

#[derive(Clone, Copy)]
enum Kind {
    Object,
    /// The list of a key. It has no element of its own, and its values are named after the key.
    Repeating(KeyId),
    /// A list at the top, or in another list.
    Items,
}

struct Parser<'a, H> {
    lexer: Lexer<'a>,
    elements: Elements<'a, H>,
    open: Vec<Open>,
    item: KeyId,
}

/// Sends the tags to the handler.
struct Elements<'a, H> {
    handler: &'a mut H,
    keys: Keys,
    depth: usize,
}

/// Parses `input`, which is UTF-8 and has no byte order mark.
pub(crate) fn parse(input: &mut dyn BufRead, form: Json, handler: &mut impl Handler) -> Result<(), Stop> {
    let mut keys = Keys::default();
    let [root, item] = ["json", "item"].map(|name| keys.id_of(name).expect("two names are within the limit"));
    let elements = Elements { handler, keys, depth: 0 };
    let mut parser = Parser { lexer: Lexer::new(input), elements, open: Vec::new(), item };
    match form {
        Json::Document => parser.document(root),
        Json::Lines => parser.lines(root),
    }
}

impl<H: Handler> Parser<'_, H> {
    fn document(&mut self, root: KeyId) -> Result<(), Stop> {
        if !matches!(self.lexer.peek()?, Some(b'{' | b'[')) {
            return Err(self.lexer.unexpected("an object or a list"));
        }
        self.whole_value(root)?;
        match self.lexer.peek()? {
            None => Ok(()),
            Some(_) => {
                Err(self.lexer.unexpected("the end of the file; if each line has an object, name the file .jsonl"))
            }
        }
    }

    fn lines(&mut self, root: KeyId) -> Result<(), Stop> {
        self.elements.start(root, 0, Marks::JSON)?;
        self.elements.list(self.item);
        while let Some(first) = self.lexer.peek()? {
            if first != b'{' {
                return Err(self.lexer.unexpected("an object on each line; if the file is one list, name it .json"));
            }
            self.whole_value(self.item)?;
        }
        self.elements.end(self.lexer.offset())
    }

    /// Reads a value that no key leads to, with all that is in it.
    fn whole_value(&mut self, name: KeyId) -> Result<(), Stop> {
        self.value(name, None)?;
        while let Some(Open { kind, count }) = self.open.last_mut() {
            let (kind, (end, expected)) = match *kind {
                Kind::Object => (Kind::Object, (b'}', "a comma or }")),
                list => (list, (b']', "a comma or ]")),
            };
            if *count == 0 || !self.lexer.eat(b',')? {
                if self.lexer.eat(end)? {
                    self.close()?;
                    continue;
                } else if *count > 0 {
                    return Err(self.lexer.unexpected(expected));
                }
            }
            *count += 1;
            match kind {
                Kind::Object => self.member(),
                Kind::Repeating(key) => self.value(key, None),
                Kind::Items => self.value(self.item, None),
            }?;
        }
        Ok(())
    }

    #[inline]
    fn member(&mut self) -> Result<(), Stop> {
        if self.lexer.peek()? != Some(b'"') {
            return Err(self.lexer.unexpected("a key in double quotes"));
        }
        let offset = self.lexer.offset();
        let key = match self.elements.keys.expected(|text| self.lexer.eat_string(text)) {
            Some(key) => key,
            None => self.elements.keys.id_of(&self.lexer.string()?).ok_or_else(|| {
                malformed(offset, message!("the file has more different keys than the limit of {}", MOST_NAMES))
            })?,
        };
        // Programs differ in which of the two values they take, so neither can be trusted.
        if !self.elements.keys.claim(key, self.open.len()) {
            let Key { name, original, .. } = self.elements.keys.get(key);
            let text = Message::value(original.as_deref().unwrap_or(name.qualified()));
            return Err(malformed(offset, message!("this object has the key {} twice; keep one", text)));
        }
        if !self.lexer.eat(b':')? {
            return Err(self.lexer.unexpected("a colon"));
        }
        self.value(key, Some(offset))
    }

    /// Reads a plain value, or the start of an object or a list. `key_offset` is given if the value follows its key.
    #[inline]
    fn value(&mut self, name: KeyId, key_offset: Option<u64>) -> Result<(), Stop> {
        let first = self.lexer.peek()?;
        let offset = key_offset.unwrap_or(self.lexer.offset());
        let elements = &mut self.elements;
        match first {
            Some(bracket @ (b'{' | b'[')) => {
                self.lexer.eat(bracket)?;
                let kind = if bracket == b'{' {
                    Kind::Object
                } else {
                    key_offset.map_or(Kind::Items, |_| Kind::Repeating(name))
                };
                match kind {
                    Kind::Object => elements.start(name, offset, Marks::JSON)?,
                    Kind::Repeating(key) => elements.list(key),
                    Kind::Items => {
                        elements.start(name, offset, Marks::JSON)?;
                        elements.list(self.item);
                    }
                }
                self.open.push(Open { kind, count: 0 });
                return Ok(());
            }
            Some(b'"') => elements.start_with_text(name, offset, Marks::NONE, &self.lexer.string()?)?,
            _ => match self.lexer.literal()? {
                "null" if key_offset.is_some() => return elements.no_value(name),
                "null" => elements.start_nil(name, offset)?,
                literal => elements.start_with_text(name, offset, Marks::JSON, literal)?,
            },
        }
        elements.end(self.lexer.offset())
    }

    fn close(&mut self) -> Result<(), Stop> {
        let Open { kind, count } = self.open.pop().expect("something is open");
        match kind {
            Kind::Repeating(key) if count == 0 => return self.elements.no_value(key),
            Kind::Repeating(_) => return Ok(()),
            Kind::Object => self.elements.keys.release(count),
            Kind::Items => {}
        }
        self.elements.end(self.lexer.offset())
    }
}

impl<H: Handler> Elements<'_, H> {
    #[inline]
    fn start(&mut self, key: KeyId, offset: u64, marks: Marks) -> Result<(), Stop> {
        let key = self.keys.get(key);
        let original = key.original.as_deref().map(|original| (Name::new("", "", "key"), original));
        self.handler.start(&tag(key.name, &[], original.as_slice(), offset, &mut self.depth)?)?;
        if let Some((attribute, _)) = original {
            self.handler.mark(Marks::JSON, Some(attribute));
        }
        if marks != Marks::NONE {
            self.handler.mark(marks, None);
        }
        Ok(())
    }

    #[inline]
    fn start_with_text(&mut self, key: KeyId, offset: u64, marks: Marks, text: &str) -> Result<(), Stop> {
        self.start(key, offset, marks)?;
        if text.is_empty() { Ok(()) } else { self.handler.text(text) }
    }

    /// A null in a list gets an element, so that the values after it keep their positions.
    fn start_nil(&mut self, key: KeyId, offset: u64) -> Result<(), Stop> {
        let [declaration, nil] = ["", "nil"].map(|local| Name::new(XSI_NAMESPACE, "xsi", local));
        self.handler.start(&tag(self.keys.get(key).name, &[declaration], &[(nil, "true")], offset, &mut self.depth)?)
    }

    #[inline]
    fn end(&mut self, offset: u64) -> Result<(), Stop> {
        self.depth -= 1;
        self.handler.end(offset)
    }

    fn list(&mut self, key: KeyId) {
        self.handler.list(self.keys.get(key).name);
    }

    fn no_value(&mut self, key: KeyId) -> Result<(), Stop> {
        self.handler.instruction(*NO_VALUE, self.keys.get(key).name.qualified())
    }
}

/// The tag of an element that opens below `depth` others, and is counted among them.
#[inline]
fn tag<'a>(
    name: Name,
    declarations: &'a [Name],
    attributes: &'a [(Name, &'a str)],
    offset: u64,
    depth: &mut usize,
) -> Result<StartTag<'a>, Stop> {
    *depth += 1;
    if *depth > MOST_DEPTH {
        return Err(malformed(
            offset,
            message!("objects and lists are nested deeper than the limit of {}", MOST_DEPTH),
        ));
    }
    Ok(StartTag {
        name,
        declarations,
        attributes,
        offset,
        is_from_entity: false,
        entity_line: None,
        follows_dtd: false,
    })
}
