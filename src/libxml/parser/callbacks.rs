//! What libxml2 calls while it parses. Each callback checks our limits and passes the event on.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::io;
use std::ptr;

use smallvec::SmallVec;

use crate::libxml::dtd::{AttributeList, entity_with_text, wording};
use crate::libxml::error::{Diagnostic, structured};
use crate::libxml::limits::{Limit, MOST_ATTRIBUTES, MOST_DECLARATIONS, MOST_VALUE_BYTES};
use crate::libxml::malformed::wrong_start;
use crate::libxml::{Malformed, ffi, owned_text};
use crate::model::{Marks, Name};

use super::attributes::{complete, declares_xml};
use super::{Handler, Open, StartTag, State, Stop, malformed};

pub(super) fn callbacks<H: Handler>() -> ffi::xmlSAXHandler {
    // SAFETY: the table holds optional functions, an integer and a pointer, for all of which zero is valid.
    let none: ffi::xmlSAXHandler = unsafe { std::mem::zeroed() };
    ffi::xmlSAXHandler {
        initialized: ffi::XML_SAX2_MAGIC,
        // These two make the empty document that holds the entities.
        startDocument: Some(ffi::xmlSAX2StartDocument),
        internalSubset: Some(ffi::xmlSAX2InternalSubset),
        endDocument: Some(end_document::<H>),
        externalSubset: Some(end_doctype::<H>),
        getEntity: Some(entity::<H>),
        startElementNs: Some(start_element::<H>),
        endElementNs: Some(end_element::<H>),
        characters: Some(characters::<H>),
        ignorableWhitespace: Some(characters::<H>),
        cdataBlock: Some(cdata::<H>),
        comment: Some(comment::<H>),
        processingInstruction: Some(instruction::<H>),
        serror: structured(error::<H>),
        ..none
    }
}

/// # Safety
/// `context` is a parser context made by or for [`parse`] with this `H`, and no other callback is running on it.
#[inline]
unsafe fn state<'a, H>(context: *mut c_void) -> &'a mut State<'a, H> {
    // SAFETY: `parse` put its state in `_private`.
    unsafe { &mut *(*context.cast::<ffi::xmlParserCtxt>())._private.cast() }
}

pub(super) unsafe extern "C" fn read<H: Handler>(state: *mut c_void, buffer: *mut c_char, room: c_int) -> c_int {
    // SAFETY: `parse` gave its state as the I/O context.
    let state = unsafe { &mut *state.cast::<State<'_, H>>() };
    let (buffer, room, mut filled) = (buffer.cast::<u8>(), usize::try_from(room).unwrap_or(0), 0);
    state.guarded(|state| {
        state.ensure_pending_fits()?;
        filled = state.held_brackets.min(room);
        state.held_brackets -= filled;
        // SAFETY: libxml2 gives a buffer of `room` bytes.
        unsafe { buffer.write_bytes(b']', filled) };
        // The parser takes a short read for the end of the file in places.
        while filled < room
            && let available @ [_, ..] = state.input.fill_buf().map_err(Stop::Io)?
        {
            let count = available.len().min(room - filled);
            // SAFETY: libxml2 gives a buffer of `room` bytes, which is its own and so apart from the reader's.
            unsafe { buffer.add(filled).copy_from_nonoverlapping(available.as_ptr(), count) };
            state.input.consume(count);
            filled += count;
        }
        // SAFETY: so many bytes were just written.
        let bytes = unsafe { std::slice::from_raw_parts(buffer, filled) };
        // libxml2 overlooks a `]]>` in text if one read ends inside it.
        if filled == room && room > 2 {
            state.held_brackets = bytes.iter().rev().take(2).take_while(|&&byte| byte == b']').count();
            filled -= state.held_brackets;
        }
        if let Some(wrong) = (state.bytes_read == 0).then(|| wrong_start(bytes)).flatten() {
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
    _defaulted: c_int,
    attributes: *mut *const u8,
) {
    // SAFETY: libxml2 passes its context, dictionary strings, two pointers for each declaration (prefix, namespace)
    // and five for each attribute (local name, prefix, namespace, start and end of the value). The values outlive
    // the handler's call, after which the list that calls them `'static` is emptied, or after a failure never read.
    unsafe {
        state::<H>(context).guarded(|state| {
            (state.bytes_since_event, state.text_bytes) = (0, 0);
            let is_from_entity = context != state.parser.cast() || (*state.parser).inputNr > 1;
            let (offset, before) = state.position();
            // The parser stands at the end of the tag, and no `<` can lie inside one.
            let length = distance_to_tag_start(before).filter(|_| !is_from_entity);
            let offset = offset - length.map_or(0, |length| length as u64 + 1);
            let declares_xml =
                state.dtd.is_some() && length.is_some_and(|length| declares_xml(&before[before.len() - length..]));
            let in_scope = state.open.last().map_or(0, |open| open.declarations) + declaration_count as usize;
            match () {
                () if state.open.len() >= state.most_depth => return Err(malformed(offset, Limit::Depth)),
                () if attribute_count as usize > MOST_ATTRIBUTES => return Err(malformed(offset, Limit::Attributes)),
                () if in_scope > MOST_DECLARATIONS => return Err(malformed(offset, Limit::Declarations)),
                () => {}
            }
            for index in 0..declaration_count as usize {
                let [prefix, namespace] = *declarations.cast::<[*const u8; 2]>().add(index);
                let declaration = state.name([namespace, prefix, ptr::null()])?;
                state.declarations.push(declaration);
                state.scope.truncate(in_scope - declaration_count as usize + index);
                state.scope.push(declaration);
            }
            for index in 0..attribute_count as usize {
                let [local, prefix, namespace, start, end] = *attributes.cast::<[*const u8; 5]>().add(index);
                let value = state.utf8(std::slice::from_raw_parts(start, end.addr() - start.addr()))?;
                let name = state.name([namespace, prefix, local])?;
                state.attributes.push((name, value));
            }
            let name = state.name([namespace, prefix, local])?;
            state.open.push(Open { name, offset, declarations: in_scope });
            let (declarations, attributes) = (&state.declarations[..], &state.attributes[..]);
            let follows_dtd = state.dtd.is_some();
            let tag =
                StartTag { name, declarations, attributes, offset, is_from_entity, entity_line: None, follows_dtd };
            let list = state.dtd.and_then(|dtd| {
                state.attribute_lists.get_or_insert_default().get(name, || dtd.attributes_of(name.qualified()))
            });
            match list.filter(|list| attribute_count != 0 || !list.expected.is_empty()) {
                None => state.handler.start(&tag)?,
                Some(list) => {
                    let added =
                        start_completed(state.handler, &tag, list, &state.scope[..in_scope], state.is_standalone)?;
                    state.grow(added)?;
                }
            }
            if declares_xml {
                state.handler.mark(Marks::DECLARES_XML, None);
            }
            // Most tags have neither, and a needless write here would stall the next tag's read of the same fields.
            if declaration_count != 0 || attribute_count != 0 {
                state.declarations.clear();
                state.attributes.clear();
            }
            Ok(())
        });
        // Many readings want only the root element. The parser would go on through the rest of its buffer.
        if let state @ State { stop: Some(_), .. } = state::<H>(context)
            && context == state.parser.cast()
        {
            (*state.parser).instate = ffi::xmlParserInputState_XML_PARSER_EOF;
        }
    }
}

/// Gives the handler a tag with what the DTD adds to it, and returns how many bytes that is.
#[inline(never)]
fn start_completed(
    handler: &mut impl Handler,
    tag: &StartTag<'_>,
    list: &AttributeList,
    scope: &[Name],
    is_standalone: bool,
) -> Result<u64, Stop> {
    let all = complete(tag.attributes, list, scope).map_err(|why| Stop::Malformed(Malformed::at(tag.offset, why)))?;
    if all.len() > MOST_ATTRIBUTES {
        return Err(malformed(tag.offset, Limit::Attributes));
    }
    let attributes: SmallVec<[_; 8]> = all.iter().map(|attribute| (attribute.name, &*attribute.value)).collect();
    handler.start(&StartTag { attributes: &attributes, ..*tag })?;
    if is_standalone {
        for attribute in all.iter().filter(|attribute| attribute.marks != Marks::NONE) {
            handler.mark(attribute.marks, Some(attribute.name));
        }
    }
    let added = attributes[tag.attributes.len()..].iter().map(|(name, value)| name.qualified().len() + value.len());
    Ok(added.sum::<usize>() as u64)
}

/// How many bytes follow the last `<`. Most tags are short, and are searched in one step.
#[inline(always)]
fn distance_to_tag_start(before: &[u8]) -> Option<usize> {
    const ONES: u128 = u128::MAX / 255;
    let differences =
        before.last_chunk().map_or(u128::MAX, |&last| u128::from_be_bytes(last) ^ (ONES * u128::from(b'<')));
    // The lowest byte that is zero is the lowest that borrows.
    match differences.wrapping_sub(ONES) & !differences & (ONES << 7) {
        0 => memchr::memrchr(b'<', before).map(|start| before.len() - start - 1),
        zeros => Some(zeros.trailing_zeros() as usize / 8),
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
    unsafe { state::<H>(context) }.guarded(|state| {
        state.error_site(context).wrong_character().map_or(Ok(()), |wrong| Err(Stop::Malformed(wrong)))
    });
}

unsafe extern "C" fn end_doctype<H: Handler>(context: *mut c_void, _: *const u8, _: *const u8, _: *const u8) {
    // SAFETY: libxml2 passes its context.
    let state = unsafe { state::<H>(context) };
    state.shift = state.doctype_shift;
}

unsafe extern "C" fn characters<H: Handler>(context: *mut c_void, text: *const u8, length: c_int) {
    // SAFETY: libxml2 passes its context and `length` bytes.
    unsafe {
        let text = std::slice::from_raw_parts(text, length as usize);
        let is_escaped_space = matches!(text, [..=b' ']) && follows_reference(context, text);
        take_text(state::<H>(context), text, is_escaped_space);
    }
}

/// Whether the parser has just passed a `;`, and `text` is not what it stands at. That text is then a reference's.
///
/// # Safety
/// `context` is a parser context in a callback.
#[inline]
unsafe fn follows_reference(context: *mut c_void, text: &[u8]) -> bool {
    // SAFETY: its current input is null or alive, and `base..cur` is readable.
    unsafe {
        let input = (*context.cast::<ffi::xmlParserCtxt>()).input.as_ref();
        input.is_some_and(|input| input.cur != text.as_ptr() && input.cur > input.base && *input.cur.sub(1) == b';')
    }
}

unsafe extern "C" fn cdata<H: Handler>(context: *mut c_void, text: *const u8, length: c_int) {
    // SAFETY: libxml2 passes its context and `length` bytes.
    let (state, text) = unsafe { (state::<H>(context), std::slice::from_raw_parts(text, length as usize)) };
    take_text(state, text, text.trim_ascii_start().is_empty());
}

#[inline(always)]
fn take_text<H: Handler>(state: &mut State<'_, H>, text: &[u8], is_escaped_space: bool) {
    state.guarded(|state| {
        state.bytes_since_event = 0;
        state.text_bytes += text.len();
        if state.text_bytes > MOST_VALUE_BYTES {
            return Err(state.refuse_content(Limit::Value));
        }
        if is_escaped_space {
            state.handler.mark(Marks::ESCAPED_SPACE, None);
        } else if state.is_standalone && text.trim_ascii_start().is_empty() {
            state.handler.mark(Marks::STANDALONE_SPACE, None);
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
            if let Some((name, id)) = state.referred_file.take() {
                return state.include(&name, id, (*context.cast::<ffi::xmlParserCtxt>()).depth);
            }
            let text = if text.is_null() { "" } else { state.utf8(CStr::from_ptr(text.cast()).to_bytes())? };
            let target = state.name([ptr::null(), ptr::null(), target])?;
            state.handler.instruction(target, text)
        });
    }
}

unsafe extern "C" fn entity<H: Handler>(context: *mut c_void, name: *const u8) -> ffi::xmlEntityPtr {
    // SAFETY: libxml2 passes its context and a NUL-terminated name. There is a text only past a DOCTYPE.
    unsafe {
        let (state, mut entity) = (state::<H>(context), ptr::null_mut());
        state.guarded(|state| {
            if let Some(text) = state.replacement(&CStr::from_ptr(name.cast()).to_string_lossy())? {
                entity = entity_with_text(context.cast(), name, ffi::xmlEntityType_XML_INTERNAL_GENERAL_ENTITY, text);
            }
            Ok(())
        });
        if state.stop.is_none() {
            return entity;
        }
        // Given none, libxml2 would look the entity up by itself and go on expanding it.
        (*context.cast::<ffi::xmlParserCtxt>()).wellFormed = 0;
        ffi::xmlGetPredefinedEntity(c"gt".as_ptr().cast())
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
        ffi::xmlParserErrors_XML_ERR_LT_IN_ATTRIBUTE if let Some((name, _)) = &state.referred_file => {
            Err(state.refuse_reference(wording::file_in_attribute(name)))
        }
        _ => Err(Stop::Malformed(state.error_site(context).explain(diagnostic, names))),
    });
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_last_angle_bracket_is_found_at_any_distance() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let mut byte = || if random.u8(..16) == 0 { b'<' } else { [b'=', b';', 0, 0xBC, 0xFF][random.usize(..5)] };
            let bytes = [(); 40].map(|()| byte());
            let before = &bytes[..random.usize(..=40)];
            assert_eq!(super::distance_to_tag_start(before), before.iter().rev().position(|&byte| byte == b'<'));
        }
    }
}
