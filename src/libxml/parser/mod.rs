//! libxml2's SAX parser, as events with byte offsets.
//!
//! It reads UTF-8 only, stops at the first well-formedness error, and holds documents to our own limits in place of
//! libxml2's. It opens no file: a DTD and its entities come from an [`EntityLoader`].

mod attributes;
mod callbacks;
mod entities;

use std::any::Any;
use std::ffi::{CStr, c_int, c_void};
use std::io::{self, BufRead, Read};
use std::panic::{self, AssertUnwindSafe};
use std::ptr;
use std::sync::Arc;

use hashbrown::HashMap;

use super::dtd::{AttributeList, Doctype, Dtd, EntityLoader, ExternalId, NoFiles, Prolog};
use super::limits::{
    Limit, MOST_ATTRIBUTES, MOST_DECLARATIONS, MOST_DEPTH, MOST_NAMES, MOST_VALUE_BYTES, allows_growth,
};
use super::malformed::{ErrorSite, Malformed, NOT_UTF8};
use super::{ffi, init};
use crate::model::bytes::all_below;
use crate::model::message::message;
use crate::model::{ByRecentName, EntityLine, Marks, Name};
use callbacks::{callbacks, read};
use entities::Expansion;

const RECENT_NAMES: usize = 256;
/// More than libxml2 reads beyond the end of a value.
const READ_AHEAD_BYTES: usize = 64 * 1024;

/// Receives a document's events in order. An error stops the parser.
pub(crate) trait Handler {
    fn start(&mut self, tag: &StartTag<'_>) -> Result<(), Stop>;
    /// `offset` is just past the element's last `>`.
    fn end(&mut self, offset: u64) -> Result<(), Stop>;
    /// One text may come in several pieces.
    fn text(&mut self, _text: &str) -> Result<(), Stop> {
        Ok(())
    }
    /// A processing instruction, or with [`Name::NONE`] a comment.
    fn instruction(&mut self, _target: Name, _text: &str) -> Result<(), Stop> {
        Ok(())
    }
    /// Hears how the content of the open element is written, or one of its attributes.
    fn mark(&mut self, _marks: Marks, _attribute: Option<Name>) {}
    /// Hears of each name that counts against the limit on different names, before its first use.
    fn new_name(&mut self, _name: Name) {}
}

/// Takes no interest in what a document holds.
impl Handler for () {
    fn start(&mut self, _: &StartTag<'_>) -> Result<(), Stop> {
        Ok(())
    }

    fn end(&mut self, _: u64) -> Result<(), Stop> {
        Ok(())
    }
}

pub(crate) struct StartTag<'a> {
    pub name: Name,
    pub declarations: &'a [Name],
    pub attributes: &'a [(Name, &'a str)],
    /// Of its `<`. For a tag that an entity holds, just past the reference.
    pub offset: u64,
    pub is_from_entity: bool,
    /// Where it stands, if that entity is another file.
    pub entity_line: Option<EntityLine>,
    pub follows_dtd: bool,
}

/// Why a document was not read to its end.
#[derive(Debug)]
pub(crate) enum Stop {
    Malformed(Malformed),
    Io(io::Error),
    /// The handler has seen enough, and knows why.
    Halted,
}

/// An element whose end tag is still to come.
#[derive(Clone, Copy)]
struct Open {
    name: Name,
    offset: u64,
    /// Its own and its ancestors'.
    declarations: usize,
}

struct State<'a, H> {
    handler: &'a mut H,
    input: &'a mut dyn BufRead,
    parser: *mut ffi::xmlParserCtxt,
    /// libxml2 interns its strings, so their addresses identify a name.
    names: HashMap<[*const u8; 3], Name>,
    /// The last name seen for each value of a few bits of its address, which saves most look-ups in `names`.
    recent_names: [([*const u8; 3], Name); RECENT_NAMES],
    declarations: Vec<Name>,
    /// Only the allocation is kept between tags.
    attributes: Vec<(Name, &'static str)>,
    /// The declarations of the open elements, and after them some that no longer hold.
    scope: Vec<Name>,
    open: Vec<Open>,
    most_depth: usize,
    dtd: Option<&'a Dtd>,
    /// Only a document with a DTD pays for it.
    attribute_lists: Option<Box<ByRecentName<&'a AttributeList>>>,
    is_standalone: bool,
    loader: &'a dyn EntityLoader,
    /// The name and the file of the external entity that libxml2 has just asked for.
    referred_file: Option<(String, &'a ExternalId)>,
    expansion: &'a mut Expansion,
    /// What turns the parser's offsets into those of the file. It becomes `doctype_shift` after the DOCTYPE.
    shift: u64,
    doctype_shift: u64,
    bytes_read: u64,
    /// How many `]` were taken from the input, and are still to be given to the parser.
    held_brackets: usize,
    bytes_since_event: usize,
    text_bytes: usize,
    stop: Option<Stop>,
    panic: Option<Box<dyn Any + Send>>,
}

/// What a parser starts with, beside its text.
struct Setup<'a> {
    dtd: Option<&'a Dtd>,
    loader: &'a dyn EntityLoader,
    expansion: &'a mut Expansion,
    most_depth: usize,
    /// libxml2's count of the entities that are open around the text.
    entity_depth: c_int,
    /// How much longer the real DOCTYPE is than the one in the text. It wraps if that is shorter.
    doctype_shift: u64,
}

/// Parses `input`, which is UTF-8 whatever its declaration says, and has no BOM. It can use no other file.
pub(crate) fn parse<H: Handler>(input: &mut dyn BufRead, handler: &mut H) -> Result<(), Stop> {
    parse_with(input, &NoFiles, handler)
}

/// As [`parse`], for a document that may use the files of `loader`.
pub(crate) fn parse_with<H: Handler>(
    input: &mut dyn BufRead,
    loader: &dyn EntityLoader,
    handler: &mut H,
) -> Result<(), Stop> {
    let Prolog { taken, doctype } = Prolog::read(input)?;
    let expansion = &mut Expansion::default();
    let setup = Setup { dtd: None, loader, expansion, most_depth: MOST_DEPTH, entity_depth: 0, doctype_shift: 0 };
    let Some((doctype, range)) = doctype else {
        return if taken.is_empty() {
            run(input, handler, setup)
        } else {
            run(&mut taken.chain(input), handler, setup)
        };
    };
    let dtd = usable_dtd(&doctype, loader)
        .map_err(|fault| Stop::Malformed(Malformed { offset: range.start as u64 + fault.offset, ..fault }))?;
    // The DTD is read already, so libxml2 gets a short DOCTYPE in its place.
    let short = dtd.namespace_doctype.as_bytes();
    setup.expansion.other_bytes = dtd.bytes;
    let setup =
        Setup { dtd: Some(&dtd), doctype_shift: (range.len() as u64).wrapping_sub(short.len() as u64), ..setup };
    run(&mut taken[..range.start].chain(short).chain(&taken[range.end..]).chain(input), handler, setup)
}

fn usable_dtd(doctype: &Doctype, loader: &dyn EntityLoader) -> Result<Arc<Dtd>, Malformed> {
    let dtd = loader.dtd(doctype)?;
    if let Some(unread) = dtd.unread.as_ref().filter(|unread| unread.is_needed) {
        let message = message!("cannot read the declarations in {}: {}", unread.name, unread.why);
        return Err(Malformed::at(unread.location.offset, unread.location.describe(message)));
    }
    Ok(dtd)
}

fn run<H: Handler>(input: &mut dyn BufRead, handler: &mut H, setup: Setup<'_>) -> Result<(), Stop> {
    init();
    let Setup { dtd, loader, expansion, most_depth, entity_depth, doctype_shift } = setup;
    let mut state = State {
        handler,
        input,
        parser: ptr::null_mut(),
        names: HashMap::with_capacity(64),
        recent_names: [([ptr::null(); 3], Name::NONE); RECENT_NAMES],
        declarations: Vec::new(),
        attributes: Vec::new(),
        scope: Vec::new(),
        open: Vec::with_capacity(16),
        most_depth,
        dtd,
        attribute_lists: None,
        is_standalone: dtd.is_some_and(|dtd| dtd.is_standalone),
        loader,
        referred_file: None,
        expansion,
        shift: 0,
        doctype_shift,
        bytes_read: 0,
        held_brackets: 0,
        bytes_since_event: 0,
        text_bytes: 0,
        stop: None,
        panic: None,
    };
    let options = ffi::xmlParserOption_XML_PARSE_NOENT
        | ffi::xmlParserOption_XML_PARSE_NONET
        | ffi::xmlParserOption_XML_PARSE_HUGE
        | ffi::xmlParserOption_XML_PARSE_IGNORE_ENC;
    let shared = &raw mut state;
    // SAFETY: `state` outlives the parser, which is freed here, and is reached only through `shared` meanwhile.
    // libxml2 copies the table of callbacks. With no user data, each callback gets a parser context, whose
    // `_private` is `shared` also in the contexts that libxml2 makes for entities.
    let is_well_formed = unsafe {
        let mut callbacks = callbacks::<H>();
        let encoding = ffi::xmlCharEncoding_XML_CHAR_ENCODING_NONE;
        let parser =
            ffi::xmlCreateIOParserCtxt(&mut callbacks, ptr::null_mut(), Some(read::<H>), None, shared.cast(), encoding);
        if parser.is_null() {
            return Err(Stop::Io(io::ErrorKind::OutOfMemory.into()));
        }
        (*shared).parser = parser;
        ((*parser)._private, (*parser).depth) = (shared.cast(), entity_depth);
        ffi::xmlCtxtUseOptions(parser, options as c_int);
        let status = ffi::xmlParseDocument(parser);
        ffi::xmlFreeDoc((*parser).myDoc);
        ffi::xmlFreeParserCtxt(parser);
        status == 0
    };
    if let Some(payload) = state.panic {
        panic::resume_unwind(payload);
    }
    match state.stop {
        Some(stop) => Err(stop),
        None if is_well_formed && state.open.is_empty() => Ok(()),
        None => Err(malformed(state.end_of_read(), "the file is not well-formed XML")),
    }
}

fn malformed(offset: u64, message: impl ToString) -> Stop {
    Stop::Malformed(Malformed::at(offset, message.to_string()))
}

impl<H: Handler> State<'_, H> {
    /// Runs one callback, unless an earlier one failed. After a failure the input reads as ended, which winds the
    /// parser down; `xmlStopParser` would free a buffer that it still uses.
    #[inline(always)]
    fn guarded(&mut self, callback: impl FnOnce(&mut Self) -> Result<(), Stop>) {
        if self.stop.is_some() {
            return;
        }
        // A large error that left the closure would be copied after every event, also when there is none.
        let run = || {
            if let Err(stop) = callback(self) {
                self.stop = Some(stop);
            }
        };
        if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(run)) {
            (self.stop, self.panic) = (Some(Stop::Halted), Some(payload));
        }
    }

    /// The offset of the parser in the file, and the bytes before it that are still in its buffer.
    #[inline]
    fn position(&self) -> (u64, &[u8]) {
        // SAFETY: callbacks run while the parser is alive. Its first input is the file, where `base..cur` is
        // readable; a halted parser may have them out of order, which is checked.
        unsafe {
            let Some(input) = self.parser.as_ref().filter(|p| p.inputNr > 0).and_then(|p| (*p.inputTab).as_ref())
            else {
                return (self.end_of_read(), &[]);
            };
            if input.base.is_null() || input.cur < input.base {
                return (self.end_of_read(), &[]);
            }
            let buffered = std::slice::from_raw_parts(input.base, input.cur.addr() - input.base.addr());
            (self.shift.wrapping_add((input.consumed as usize + buffered.len()) as u64), buffered)
        }
    }

    /// The offset in the file up to which the parser has got its text.
    fn end_of_read(&self) -> u64 {
        self.shift.wrapping_add(self.bytes_read)
    }

    /// The namespace declarations that hold in the open element, from the outermost.
    fn scope(&self) -> &[Name] {
        &self.scope[..self.open.last().map_or(0, |open| open.declarations)]
    }

    /// Not for use while the parser waits for input, when its buffer may have moved.
    #[cold]
    fn error_site(&self, context: *mut c_void) -> ErrorSite<'_> {
        let (offset, before) = self.position();
        // SAFETY: as in `position`; `cur..end` is readable too.
        unsafe {
            let parser = &*self.parser;
            let input = (parser.inputNr > 0).then(|| (*parser.inputTab).as_ref()).flatten();
            let after = match input.filter(|input| !input.cur.is_null() && input.cur <= input.end) {
                Some(input) => std::slice::from_raw_parts(input.cur, input.end.addr() - input.cur.addr()),
                None => &[],
            };
            let open = self.open.last().map(|open| (open.name, open.offset));
            let is_in_entity = context != self.parser.cast() || parser.inputNr > 1;
            ErrorSite { offset, before, after, open, is_in_entity }
        }
    }

    #[cold]
    fn refuse(&self, message: impl ToString) -> Stop {
        malformed(self.position().0, message)
    }

    /// A refusal at the start of the open element.
    #[cold]
    fn refuse_content(&self, limit: Limit) -> Stop {
        malformed(self.open.last().map_or(0, |open| open.offset), limit)
    }

    fn grow(&mut self, bytes: u64) -> Result<(), Stop> {
        self.expansion.added_bytes += bytes;
        let read = self.expansion.other_bytes + self.own_bytes();
        if allows_growth(self.expansion.added_bytes, read) { Ok(()) } else { Err(self.refuse(Limit::Growth)) }
    }

    /// What this parser has read that counts towards the allowance. An entity's file counts once, however often it is read.
    fn own_bytes(&self) -> u64 {
        if self.expansion.is_in_file() { 0 } else { self.bytes_read }
    }

    /// Stops a value or a tag that is far past a limit while libxml2 is still gathering it.
    fn ensure_pending_fits(&self) -> Result<(), Stop> {
        // SAFETY: the parser is alive, or null while `parse` is making it.
        let Some(parser) = (unsafe { self.parser.as_ref() }) else { return Ok(()) };
        // Room for five pointers an attribute is doubled as needed, and some versions count a declaration twice.
        let (attributes, declarations) = (parser.maxatts as usize / 20, parser.nsNr as usize / 2);
        let within_tag = self.end_of_read().saturating_sub(1);
        match () {
            () if self.bytes_since_event > MOST_VALUE_BYTES + READ_AHEAD_BYTES => {
                Err(self.refuse_content(Limit::Value))
            }
            () if attributes > MOST_ATTRIBUTES => Err(malformed(within_tag, Limit::Attributes)),
            () if declarations > MOST_DECLARATIONS => Err(malformed(within_tag, Limit::Declarations)),
            () => Ok(()),
        }
    }

    /// # Safety
    /// Each part is null or a string from the parser's dictionary.
    #[inline(always)]
    unsafe fn name(&mut self, parts: [*const u8; 3]) -> Result<Name, Stop> {
        let slot = parts[2].addr() % RECENT_NAMES;
        let ([namespace, prefix, local], name) = self.recent_names[slot];
        if local == parts[2] && prefix == parts[1] && namespace == parts[0] {
            return Ok(name);
        }
        // SAFETY: the caller's promise is passed on.
        let name = unsafe { self.intern(parts) }?;
        self.recent_names[slot] = (parts, name);
        Ok(name)
    }

    /// # Safety
    /// As for [`Self::name`].
    #[inline(never)]
    unsafe fn intern(&mut self, parts: [*const u8; 3]) -> Result<Name, Stop> {
        if let Some(&name) = self.names.get(&parts) {
            return Ok(name);
        }
        if self.names.len() == MOST_NAMES {
            return Err(self.refuse(Limit::Names));
        }
        let text = |part: *const u8| {
            // SAFETY: dictionary strings end in a NUL.
            if part.is_null() { Ok("") } else { self.utf8(unsafe { CStr::from_ptr(part.cast()) }.to_bytes()) }
        };
        let name = Name::of_data(text(parts[0])?, text(parts[1])?, text(parts[2])?);
        self.names.insert(parts, name);
        self.handler.new_name(name);
        Ok(name)
    }

    #[inline(always)]
    fn utf8<'t>(&self, bytes: &'t [u8]) -> Result<&'t str, Stop> {
        if all_below(bytes, 0x80) {
            // SAFETY: ASCII is UTF-8.
            return Ok(unsafe { std::str::from_utf8_unchecked(bytes) });
        }
        self.beyond_ascii(bytes)
    }

    #[inline(never)]
    fn beyond_ascii<'t>(&self, bytes: &'t [u8]) -> Result<&'t str, Stop> {
        std::str::from_utf8(bytes).map_err(|_| self.refuse(NOT_UTF8))
    }
}
