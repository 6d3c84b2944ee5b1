//! libxml2's SAX parser, as events with byte offsets.
//!
//! It reads UTF-8 only, stops at the first well-formedness error, never loads anything external, and holds
//! documents to our own limits in place of libxml2's.

use std::any::Any;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::io::{self, Read};
use std::panic::{self, AssertUnwindSafe};
use std::ptr;

use hashbrown::{HashMap, HashSet};

use super::error::{Diagnostic, structured};
use super::limits::{
    ENTITY_REFERENCE_BYTES, Limit, MOST_ATTRIBUTES, MOST_DECLARATIONS, MOST_DEPTH, MOST_NAMES, MOST_VALUE_BYTES,
    allows_growth,
};
use super::malformed::{Malformed, NOT_UTF8, Scene, wrong_start};
use super::{ffi, init, owned_text};
use crate::record::Name;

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
    fn remark(&mut self, _target: Name, _text: &str) -> Result<(), Stop> {
        Ok(())
    }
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
    input: &'a mut dyn Read,
    parser: *mut ffi::xmlParserCtxt,
    /// libxml2 interns its strings, so their addresses identify a name.
    names: HashMap<[*const u8; 3], Name>,
    /// The last name seen for each value of a few bits of its address, which saves most look-ups in `names`.
    recent_names: [([*const u8; 3], Name); RECENT_NAMES],
    declarations: Vec<Name>,
    /// Only the allocation is kept between tags.
    attributes: Vec<(Name, &'static str)>,
    external_entities: HashSet<String>,
    open: Vec<Open>,
    bytes_read: u64,
    bytes_since_event: usize,
    text_bytes: usize,
    /// By entities and default attributes.
    added_bytes: u64,
    stop: Option<Stop>,
    panic: Option<Box<dyn Any + Send>>,
}

/// Parses `input`, which is UTF-8 whatever its declaration says, and has no BOM.
pub(crate) fn parse<H: Handler>(input: &mut dyn Read, handler: &mut H) -> Result<(), Stop> {
    init();
    let mut state = State {
        handler,
        input,
        parser: ptr::null_mut(),
        names: HashMap::with_capacity(64),
        recent_names: [([ptr::null(); 3], Name::NONE); RECENT_NAMES],
        declarations: Vec::new(),
        attributes: Vec::new(),
        external_entities: HashSet::new(),
        open: Vec::with_capacity(16),
        bytes_read: 0,
        bytes_since_event: 0,
        text_bytes: 0,
        added_bytes: 0,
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
        (*parser)._private = shared.cast();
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
        None => Err(malformed(state.bytes_read, "the file is not well-formed XML")),
    }
}

fn malformed(offset: u64, message: impl ToString) -> Stop {
    Stop::Malformed(Malformed::at(offset, message.to_string()))
}

fn callbacks<H: Handler>() -> ffi::xmlSAXHandler {
    // SAFETY: the table holds optional functions, an integer and a pointer, for all of which zero is valid.
    let none: ffi::xmlSAXHandler = unsafe { std::mem::zeroed() };
    ffi::xmlSAXHandler {
        initialized: ffi::XML_SAX2_MAGIC,
        // These two make the empty document that holds the internal entities.
        startDocument: Some(ffi::xmlSAX2StartDocument),
        internalSubset: Some(ffi::xmlSAX2InternalSubset),
        endDocument: Some(end_document::<H>),
        entityDecl: Some(declare_entity::<H>),
        getEntity: Some(entity::<H, false>),
        getParameterEntity: Some(entity::<H, true>),
        startElementNs: Some(start_element::<H>),
        endElementNs: Some(end_element::<H>),
        characters: Some(characters::<H>),
        ignorableWhitespace: Some(characters::<H>),
        cdataBlock: Some(characters::<H>),
        comment: Some(comment::<H>),
        processingInstruction: Some(instruction::<H>),
        serror: structured(error::<H>),
        ..none
    }
}

impl<H: Handler> State<'_, H> {
    /// Runs one callback, unless an earlier one failed. After a failure the input reads as ended, which winds the
    /// parser down; `xmlStopParser` would free a buffer that it still uses.
    #[inline]
    fn guarded(&mut self, callback: impl FnOnce(&mut Self) -> Result<(), Stop>) {
        if self.stop.is_some() {
            return;
        }
        match panic::catch_unwind(AssertUnwindSafe(|| callback(self))) {
            Ok(Ok(())) => {}
            Ok(Err(stop)) => self.stop = Some(stop),
            Err(payload) => (self.stop, self.panic) = (Some(Stop::Halted), Some(payload)),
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
                return (self.bytes_read, &[]);
            };
            if input.base.is_null() || input.cur < input.base {
                return (self.bytes_read, &[]);
            }
            let buffered = std::slice::from_raw_parts(input.base, input.cur.addr() - input.base.addr());
            ((input.consumed as usize + buffered.len()) as u64, buffered)
        }
    }

    /// Not for use while the parser waits for input, when its buffer may have moved.
    #[cold]
    fn scene(&self, context: *mut c_void) -> Scene<'_> {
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
            Scene { offset, before, after, open, is_in_entity, is_in_dtd: parser.inSubset != 0 }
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
        self.added_bytes += bytes;
        if allows_growth(self.added_bytes, self.bytes_read) { Ok(()) } else { Err(self.refuse(Limit::Growth)) }
    }

    /// Stops a value or a tag that is far past a limit while libxml2 is still gathering it.
    fn ensure_pending_fits(&self) -> Result<(), Stop> {
        // SAFETY: the parser is alive, or null while `parse` is making it.
        let Some(parser) = (unsafe { self.parser.as_ref() }) else { return Ok(()) };
        // Room for five pointers an attribute is doubled as needed, and some versions count a declaration twice.
        let (attributes, declarations) = (parser.maxatts as usize / 20, parser.nsNr as usize / 2);
        let within_tag = self.bytes_read.saturating_sub(1);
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
        // SAFETY: dictionary strings end in a NUL.
        let text = |part: *const u8| unsafe { CStr::from_ptr(part.cast()) }.to_string_lossy();
        let [namespace, prefix, local] = parts.map(|part| if part.is_null() { "".into() } else { text(part) });
        Ok(*self.names.entry(parts).or_insert(Name::new(&namespace, &prefix, &local)))
    }

    #[inline(always)]
    fn utf8<'t>(&self, bytes: &'t [u8]) -> Result<&'t str, Stop> {
        if bytes.is_ascii() {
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

/// # Safety
/// `context` is a parser context made by or for [`parse`] with this `H`, and no other callback is running on it.
#[inline]
unsafe fn state<'a, H>(context: *mut c_void) -> &'a mut State<'a, H> {
    // SAFETY: `parse` put its state in `_private`.
    unsafe { &mut *(*context.cast::<ffi::xmlParserCtxt>())._private.cast() }
}

unsafe extern "C" fn read<H: Handler>(state: *mut c_void, buffer: *mut c_char, room: c_int) -> c_int {
    // SAFETY: `parse` gave its state as the I/O context, and libxml2 gives a buffer of `room` bytes, which is
    // zeroed before a slice is made of it.
    let (state, buffer) = unsafe {
        let room = usize::try_from(room).unwrap_or(0);
        buffer.write_bytes(0, room);
        (&mut *state.cast::<State<'_, H>>(), std::slice::from_raw_parts_mut(buffer.cast::<u8>(), room))
    };
    let mut filled = 0;
    state.guarded(|state| {
        state.ensure_pending_fits()?;
        // The parser takes a short read for the end of the file in places.
        while let count @ 1.. = state.input.read(&mut buffer[filled..]).map_err(Stop::Io)? {
            filled += count;
        }
        if let Some(wrong) = (state.bytes_read == 0).then(|| wrong_start(&buffer[..filled])).flatten() {
            filled = 0;
            return Err(Stop::Malformed(wrong));
        }
        state.bytes_read += filled as u64;
        state.bytes_since_event += filled;
        Ok(())
    });
    filled as c_int
}

unsafe extern "C" fn start_element<H: Handler>(
    context: *mut c_void,
    local: *const u8,
    prefix: *const u8,
    namespace: *const u8,
    declaration_count: c_int,
    declarations: *mut *const u8,
    attribute_count: c_int,
    defaulted: c_int,
    attributes: *mut *const u8,
) {
    // SAFETY: libxml2 passes its context, dictionary strings, two pointers for each declaration (prefix, namespace)
    // and five for each attribute (local name, prefix, namespace, start and end of the value). The values outlive
    // the handler's call, after which the list that calls them `'static` is emptied.
    unsafe {
        state::<H>(context).guarded(|state| {
            (state.bytes_since_event, state.text_bytes) = (0, 0);
            let is_from_entity = context != state.parser.cast() || (*state.parser).inputNr > 1;
            let (offset, before) = state.position();
            // The parser stands at the end of the tag, and no `<` can lie inside one.
            let length = before.iter().rev().position(|&byte| byte == b'<').filter(|_| !is_from_entity);
            let offset = offset - length.map_or(0, |length| length as u64 + 1);
            let in_scope = state.open.last().map_or(0, |open| open.declarations) + declaration_count as usize;
            match () {
                () if state.open.len() == MOST_DEPTH => return Err(malformed(offset, Limit::Depth)),
                () if attribute_count as usize > MOST_ATTRIBUTES => return Err(malformed(offset, Limit::Attributes)),
                () if in_scope > MOST_DECLARATIONS => return Err(malformed(offset, Limit::Declarations)),
                () => {}
            }
            state.declarations.clear();
            for index in 0..declaration_count as usize {
                let [prefix, namespace] = *declarations.cast::<[*const u8; 2]>().add(index);
                let declaration = state.name([namespace, prefix, ptr::null()])?;
                state.declarations.push(declaration);
            }
            for index in 0..attribute_count as usize {
                let [local, prefix, namespace, start, end] = *attributes.cast::<[*const u8; 5]>().add(index);
                let value = state.utf8(std::slice::from_raw_parts(start, end.addr() - start.addr()))?;
                let name = state.name([namespace, prefix, local])?;
                state.attributes.push((name, value));
            }
            if defaulted > 0 {
                let added = state.attributes.iter().rev().take(defaulted as usize);
                let bytes: usize = added.map(|(name, value)| name.qualified().len() + value.len()).sum();
                state.grow(bytes as u64)?;
            }
            let name = state.name([namespace, prefix, local])?;
            state.open.push(Open { name, offset, declarations: in_scope });
            let (declarations, attributes) = (&state.declarations[..], &state.attributes[..]);
            let handled = state.handler.start(&StartTag { name, declarations, attributes, offset, is_from_entity });
            state.attributes.clear();
            handled
        });
    }
}

unsafe extern "C" fn end_element<H: Handler>(context: *mut c_void, _: *const u8, _: *const u8, _: *const u8) {
    // SAFETY: libxml2 passes its context.
    unsafe { state::<H>(context) }.guarded(|state| {
        (state.bytes_since_event, state.text_bytes) = (0, 0);
        state.open.pop();
        let offset = state.position().0;
        state.handler.end(offset)
    });
}

/// libxml2 2.9 takes a NUL after the root element for the end of the file.
unsafe extern "C" fn end_document<H: Handler>(context: *mut c_void) {
    // SAFETY: libxml2 passes its context.
    unsafe { state::<H>(context) }
        .guarded(|state| state.scene(context).wrong_character().map_or(Ok(()), |wrong| Err(Stop::Malformed(wrong))));
}

unsafe extern "C" fn characters<H: Handler>(context: *mut c_void, text: *const u8, length: c_int) {
    // SAFETY: libxml2 passes its context and `length` bytes.
    let (state, text) = unsafe { (state::<H>(context), std::slice::from_raw_parts(text, length as usize)) };
    state.guarded(|state| {
        state.bytes_since_event = 0;
        state.text_bytes += text.len();
        if state.text_bytes > MOST_VALUE_BYTES {
            return Err(state.refuse_content(Limit::Value));
        }
        let text = state.utf8(text)?;
        state.handler.text(text)
    });
}

unsafe extern "C" fn comment<H: Handler>(context: *mut c_void, text: *const u8) {
    // SAFETY: a comment is passed like an instruction with no target.
    unsafe { instruction::<H>(context, ptr::null(), text) }
}

unsafe extern "C" fn instruction<H: Handler>(context: *mut c_void, target: *const u8, text: *const u8) {
    // SAFETY: libxml2 passes its context, a dictionary string and a NUL-terminated one; either may be null.
    unsafe {
        state::<H>(context).guarded(|state| {
            state.bytes_since_event = 0;
            if (*state.parser).inSubset != 0 {
                return Ok(());
            }
            let text = if text.is_null() { "" } else { state.utf8(CStr::from_ptr(text.cast()).to_bytes())? };
            let target = state.name([ptr::null(), ptr::null(), target])?;
            state.handler.remark(target, text)
        });
    }
}

unsafe extern "C" fn declare_entity<H: Handler>(
    context: *mut c_void,
    name: *const u8,
    kind: c_int,
    public_id: *const u8,
    system_id: *const u8,
    content: *mut u8,
) {
    // SAFETY: libxml2 passes its context and NUL-terminated strings, which go on unchanged to its own callback.
    unsafe {
        if system_id.is_null() && public_id.is_null() {
            ffi::xmlSAX2EntityDecl(context, name, kind, public_id, system_id, content);
        } else {
            // libxml2 never learns of it, so nothing can make it load one.
            state::<H>(context).external_entities.insert(owned_text(name.cast()));
        }
    }
}

unsafe extern "C" fn entity<H: Handler, const IS_PARAMETER: bool>(
    context: *mut c_void,
    name: *const u8,
) -> ffi::xmlEntityPtr {
    // SAFETY: libxml2 passes its context and a NUL-terminated name; the entity that it finds is null or alive.
    unsafe {
        let lookup = if IS_PARAMETER { ffi::xmlSAX2GetParameterEntity } else { ffi::xmlSAX2GetEntity };
        let entity = lookup(context, name);
        let state = state::<H>(context);
        state.guarded(|state| {
            let Some(entity) = entity.as_ref() else {
                let name = owned_text(name.cast());
                if !state.external_entities.contains(&name) {
                    return Ok(());
                }
                let message = format!(
                    "the entity {name} lies in another file, and those are never loaded; put its text in this file"
                );
                return Err(state.refuse(message));
            };
            state.grow(u64::from(entity.length.unsigned_abs()) + ENTITY_REFERENCE_BYTES)
        });
        if state.stop.is_none() {
            return entity;
        }
        // Given none, libxml2 would look the entity up by itself and go on expanding it.
        (*context.cast::<ffi::xmlParserCtxt>()).wellFormed = 0;
        if IS_PARAMETER { ptr::null_mut() } else { ffi::xmlGetPredefinedEntity(c"gt".as_ptr().cast()) }
    }
}

unsafe extern "C" fn error<H: Handler>(context: *mut c_void, error: *const ffi::xmlError) {
    // SAFETY: libxml2 passes its context, whose `_private` is null only while `parse` is making it, and an error.
    let (state, diagnostic, names) = unsafe {
        if context.is_null() || (*context.cast::<ffi::xmlParserCtxt>())._private.is_null() {
            return;
        }
        (state::<H>(context), Diagnostic::copy(error), [(*error).str1, (*error).str2].map(|text| owned_text(text)))
    };
    let is_fault = match diagnostic.code {
        // A namespace is a name, whether or not it reads as a URI.
        ffi::xmlParserErrors_XML_WAR_NS_URI | ffi::xmlParserErrors_XML_WAR_NS_URI_RELATIVE => false,
        // Only a warning when there is an external DTD, but the text would be lost.
        ffi::xmlParserErrors_XML_WAR_UNDECLARED_ENTITY | ffi::xmlParserErrors_XML_ERR_UNDECLARED_ENTITY => true,
        _ => !diagnostic.is_warning,
    };
    if !is_fault {
        return;
    }
    state.guarded(|state| match diagnostic.code {
        ffi::xmlParserErrors_XML_ERR_NO_MEMORY => Err(Stop::Io(io::ErrorKind::OutOfMemory.into())),
        _ => Err(Stop::Malformed(state.scene(context).explain(diagnostic, names))),
    });
}
