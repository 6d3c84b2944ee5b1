//! Runs libxml2 over a DOCTYPE. Each callback copies what libxml2 reports, and passes it to the reader.

use std::ffi::{CStr, CString, c_int, c_void};
use std::panic::{self, AssertUnwindSafe};
use std::ptr;

use super::declarations::{
    AttributeDeclaration, AttributeType, Content, DefaultValue, Dtd, ElementDeclaration, EntityValue, Location,
    MalformedDtd, Occurrence, Particle, Term,
};
use super::reader::{EntityKind, Halt, Reader, Replacement, Site};
use super::{Doctype, EntityLoader, wording};
use crate::libxml::error::{Diagnostic, structured};
use crate::libxml::loader::input_of;
use crate::libxml::{ffi, init, owned_text, served_index, served_url};

impl Dtd {
    pub(crate) fn read(doctype: &Doctype, loader: &dyn EntityLoader) -> Result<Self, MalformedDtd> {
        init();
        let text = &doctype.text;
        if !text.starts_with("<!DOCTYPE")
            || !text.as_bytes().get("<!DOCTYPE".len()).is_some_and(u8::is_ascii_whitespace)
        {
            return Err(MalformedDtd::at(Location::default(), wording::DOCTYPE));
        }
        let mut reader = Reader::new(text, doctype.is_standalone, loader);
        // Without recovery, libxml2 would report nothing after a parameter entity that is badly nested.
        let options = ffi::xmlParserOption_XML_PARSE_NOENT
            | ffi::xmlParserOption_XML_PARSE_DTDLOAD
            | ffi::xmlParserOption_XML_PARSE_NONET
            | ffi::xmlParserOption_XML_PARSE_HUGE
            | ffi::xmlParserOption_XML_PARSE_RECOVER;
        // SAFETY: `text` has that length, which the limit on prologs keeps within an integer. The parser owns its table
        // of callbacks. `reader` outlives the parser, which is freed here, and is reached only through it meanwhile.
        unsafe {
            if let Some(parser) = ffi::xmlCreateMemoryParserCtxt(text.as_ptr().cast(), text.len() as c_int).as_mut() {
                let parser: *mut ffi::xmlParserCtxt = parser;
                ffi::xmlCtxtUseOptions(parser, options as c_int);
                *(*parser).sax = callbacks();
                (*parser)._private = (&raw mut reader).cast();
                ffi::xmlParseDocument(parser);
                ffi::xmlFreeDoc((*parser).myDoc);
                ffi::xmlFreeParserCtxt(parser);
            }
        }
        reader.finish()
    }
}

fn callbacks() -> ffi::xmlSAXHandler {
    // SAFETY: the table holds optional functions, an integer and a pointer, for all of which zero is valid.
    let none: ffi::xmlSAXHandler = unsafe { std::mem::zeroed() };
    ffi::xmlSAXHandler {
        initialized: ffi::XML_SAX2_MAGIC,
        // These two make the empty document that holds the entities.
        startDocument: Some(ffi::xmlSAX2StartDocument),
        internalSubset: Some(ffi::xmlSAX2InternalSubset),
        externalSubset: Some(external_subset),
        resolveEntity: Some(open_external_subset),
        elementDecl: Some(declare_element),
        attributeDecl: Some(declare_attribute),
        entityDecl: Some(declare_entity),
        unparsedEntityDecl: Some(declare_unparsed_entity),
        notationDecl: Some(declare_notation),
        getEntity: Some(entity::<false>),
        getParameterEntity: Some(entity::<true>),
        serror: structured(error),
        ..none
    }
}

/// Runs one callback, unless the reader has halted. libxml2 then gets no more entities, and soon runs out of text.
///
/// # Safety
/// `context` is the parser of [`Dtd::read`], and `callback` does not make it parse.
unsafe fn guarded<T>(
    context: *mut c_void,
    callback: impl FnOnce(&mut Reader<'_>, &Site) -> Result<T, Halt>,
) -> Option<T> {
    let parser = context.cast::<ffi::xmlParserCtxt>();
    // SAFETY: `Dtd::read` put its reader in `_private`, and the parser is alive.
    let (reader, site) = unsafe { (&mut *(*parser)._private.cast::<Reader<'_>>(), site_of(&*parser)) };
    if reader.halt.is_some() {
        return None;
    }
    let result = panic::catch_unwind(AssertUnwindSafe(|| callback(reader, &site)));
    result.unwrap_or_else(|payload| Err(Halt::Panic(payload))).map_err(|halt| reader.halt = Some(halt)).ok()
}

/// # Safety
/// The parser is in a callback.
unsafe fn site_of(parser: &ffi::xmlParserCtxt) -> Site {
    // SAFETY: the parser has so many inputs, each alive and with a name that is null or a C string.
    unsafe {
        let inputs = || (0..parser.inputNr as usize).filter_map(|index| (*parser.inputTab.add(index)).as_ref());
        let file = inputs().rev().filter(|input| !input.filename.is_null()).find_map(|input| {
            let position = served_index(CStr::from_ptr(input.filename).to_str().ok()?)?;
            Some((position, u64::from(input.line.unsigned_abs())))
        });
        let is_in_external_subset = parser.inSubset == 2;
        let in_doctype = inputs().next().filter(|_| !is_in_external_subset);
        let offset = in_doctype.map_or(0, |input| input.consumed as usize + passed(input).len());
        Site { offset, file, is_in_external_subset, is_in_parameter_entity: parser.inputNr > 1 }
    }
}

/// The text before the parser that is still in the buffer of this input.
///
/// # Safety
/// The input is alive, and its parser is in a callback.
unsafe fn passed(input: &ffi::xmlParserInput) -> &[u8] {
    if input.base.is_null() || input.cur < input.base {
        return &[];
    }
    // SAFETY: `base..cur` is readable.
    unsafe { std::slice::from_raw_parts(input.base, input.cur.addr() - input.base.addr()) }
}

/// # Safety
/// `text` is null or ends in a NUL.
unsafe fn optional(text: *const u8) -> Option<String> {
    // SAFETY: the caller promises the NUL.
    (!text.is_null()).then(|| unsafe { owned_text(text.cast()) })
}

/// libxml2 calls this at the end of every DOCTYPE.
unsafe extern "C" fn external_subset(context: *mut c_void, root: *const u8, public: *const u8, system: *const u8) {
    // SAFETY: libxml2 passes its context, and strings that are null or end in a NUL. No reference to the reader is
    // alive while it parses the subset.
    unsafe {
        let parser = context.cast::<ffi::xmlParserCtxt>();
        let end = (*parser).input.as_ref().map_or(0, |input| input.consumed as usize + passed(input).len());
        let is_sound = guarded(context, |reader, site| {
            reader.dtd.root = owned_text(root.cast());
            reader.dtd.may_lack_entities |= !system.is_null();
            if end == reader.doctype.len() { Ok(()) } else { Err(reader.refuse(site, wording::DOCTYPE)) }
        });
        if is_sound.is_some() {
            // The errors so far have only made the DTD invalid.
            (*parser).wellFormed = 1;
            ffi::xmlSAX2ExternalSubset(context, root, public, system);
        }
        guarded::<()>(context, |_, _| Err(Halt::Finished));
    }
}

unsafe extern "C" fn open_external_subset(
    context: *mut c_void,
    public: *const u8,
    system: *const u8,
) -> ffi::xmlParserInputPtr {
    // SAFETY: libxml2 passes its context, and strings that are null or end in a NUL.
    unsafe {
        let loaded = guarded(context, |reader, site| {
            let position = reader.load(site, &reader.external_id(site, owned_text(system.cast()), optional(public)))?;
            // Without the space, libxml2 would take `<?xml-stylesheet` for a text declaration.
            Ok((position, format!(" {}", reader.texts[position].text)))
        });
        loaded.map_or(ptr::null_mut(), |(position, text)| input_of(context.cast(), position, &text))
    }
}

unsafe extern "C" fn declare_element(
    context: *mut c_void,
    name: *const u8,
    kind: c_int,
    model: ffi::xmlElementContentPtr,
) {
    // SAFETY: libxml2 passes its context, a C string, and a content model that is null or alive. It frees that itself.
    unsafe {
        guarded(context, |reader, site| {
            let content = match (kind.unsigned_abs(), model.as_ref().map(|model| particle_of(model))) {
                (ffi::xmlElementTypeVal_XML_ELEMENT_TYPE_EMPTY, _) => Content::Empty,
                (ffi::xmlElementTypeVal_XML_ELEMENT_TYPE_ELEMENT, Some(particle)) => Content::Elements(particle),
                (ffi::xmlElementTypeVal_XML_ELEMENT_TYPE_MIXED, Some(particle)) => {
                    Content::Mixed(particle.names().into_iter().map(str::to_owned).collect())
                }
                _ => Content::Any,
            };
            let (name, location) = (owned_text(name.cast()), reader.location(site));
            reader.dtd.elements.push(ElementDeclaration { name, content, is_external: site.is_external(), location });
            Ok(())
        });
    }
}

/// libxml2 keeps a group as a chain of pairs. Only nested groups recurse here, and it limits their depth.
///
/// # Safety
/// The content model is alive.
unsafe fn particle_of(model: &ffi::xmlElementContent) -> Particle {
    // SAFETY: its parts are null or alive, and its names are null or end in a NUL.
    let term = unsafe {
        let members = || {
            let (mut members, mut pair) = (Vec::new(), model);
            loop {
                members.extend(pair.c1.as_ref().map(|first| particle_of(first)));
                match pair.c2.as_ref() {
                    Some(rest)
                        if rest.type_ == model.type_
                            && rest.ocur == ffi::xmlElementContentOccur_XML_ELEMENT_CONTENT_ONCE =>
                    {
                        pair = rest;
                    }
                    last => {
                        members.extend(last.map(|last| particle_of(last)));
                        return members;
                    }
                }
            }
        };
        match (model.type_, optional(model.prefix), owned_text(model.name.cast())) {
            (ffi::xmlElementContentType_XML_ELEMENT_CONTENT_ELEMENT, None, name) => Term::Element(name),
            (ffi::xmlElementContentType_XML_ELEMENT_CONTENT_ELEMENT, Some(prefix), name) => {
                Term::Element(format!("{prefix}:{name}"))
            }
            (ffi::xmlElementContentType_XML_ELEMENT_CONTENT_OR, ..) => Term::Choice(members()),
            // `#PCDATA` has no members.
            _ => Term::Sequence(members()),
        }
    };
    let occurrence = match model.ocur {
        ffi::xmlElementContentOccur_XML_ELEMENT_CONTENT_OPT => Occurrence::Optional,
        ffi::xmlElementContentOccur_XML_ELEMENT_CONTENT_MULT => Occurrence::ZeroOrMore,
        ffi::xmlElementContentOccur_XML_ELEMENT_CONTENT_PLUS => Occurrence::OneOrMore,
        _ => Occurrence::Once,
    };
    Particle { term, occurrence }
}

unsafe extern "C" fn declare_attribute(
    context: *mut c_void,
    element: *const u8,
    name: *const u8,
    kind: c_int,
    default: c_int,
    value: *const u8,
    choices: ffi::xmlEnumerationPtr,
) {
    // SAFETY: libxml2 passes its context, strings that are null or end in a NUL, and a list that is ours to free.
    unsafe {
        guarded(context, |reader, site| {
            let listed = std::iter::successors(choices.as_ref(), |choice| choice.next.as_ref());
            let listed = listed.map(|choice| owned_text(choice.name.cast())).collect();
            let kind = match kind.unsigned_abs() {
                ffi::xmlAttributeType_XML_ATTRIBUTE_ID => AttributeType::Id,
                ffi::xmlAttributeType_XML_ATTRIBUTE_IDREF => AttributeType::IdRef,
                ffi::xmlAttributeType_XML_ATTRIBUTE_IDREFS => AttributeType::IdRefs,
                ffi::xmlAttributeType_XML_ATTRIBUTE_ENTITY => AttributeType::Entity,
                ffi::xmlAttributeType_XML_ATTRIBUTE_ENTITIES => AttributeType::Entities,
                ffi::xmlAttributeType_XML_ATTRIBUTE_NMTOKEN => AttributeType::Token,
                ffi::xmlAttributeType_XML_ATTRIBUTE_NMTOKENS => AttributeType::Tokens,
                ffi::xmlAttributeType_XML_ATTRIBUTE_NOTATION => AttributeType::Notation(listed),
                ffi::xmlAttributeType_XML_ATTRIBUTE_ENUMERATION => AttributeType::Enumeration(listed),
                _ => AttributeType::Text,
            };
            let default = match default.unsigned_abs() {
                ffi::xmlAttributeDefault_XML_ATTRIBUTE_REQUIRED => DefaultValue::Required,
                ffi::xmlAttributeDefault_XML_ATTRIBUTE_IMPLIED => DefaultValue::Implied,
                ffi::xmlAttributeDefault_XML_ATTRIBUTE_FIXED => DefaultValue::Fixed(owned_text(value.cast())),
                _ => DefaultValue::Plain(owned_text(value.cast())),
            };
            let (name, location) = (owned_text(name.cast()), reader.location(site));
            let attribute = AttributeDeclaration { name, kind, default, is_external: site.is_external(), location };
            reader.dtd.add_attribute(&owned_text(element.cast()), attribute);
            Ok(())
        });
        ffi::xmlFreeEnumeration(choices);
    }
}

/// libxml2 itself never learns of the entity, so nothing can make it load a file.
unsafe extern "C" fn declare_entity(
    context: *mut c_void,
    name: *const u8,
    kind: c_int,
    public: *const u8,
    system: *const u8,
    text: *mut u8,
) {
    let kind = match kind.unsigned_abs() {
        ffi::xmlEntityType_XML_INTERNAL_PARAMETER_ENTITY | ffi::xmlEntityType_XML_EXTERNAL_PARAMETER_ENTITY => {
            EntityKind::Parameter
        }
        _ => EntityKind::General,
    };
    // SAFETY: libxml2 passes its context, and strings that are null or end in a NUL.
    unsafe {
        guarded(context, |reader, site| {
            let value = match optional(system) {
                Some(system) => EntityValue::File(reader.external_id(site, system, optional(public))),
                None => EntityValue::Text(owned_text(text.cast()).into()),
            };
            reader.declare_entity(site, kind, owned_text(name.cast()), value);
            Ok(())
        });
    }
}

unsafe extern "C" fn declare_unparsed_entity(
    context: *mut c_void,
    name: *const u8,
    _public: *const u8,
    system: *const u8,
    notation: *const u8,
) {
    // SAFETY: libxml2 passes its context, and strings that are null or end in a NUL.
    unsafe {
        guarded(context, |reader, site| {
            let notation =
                optional(notation).ok_or_else(|| reader.refuse(site, "NDATA needs the name of a notation"))?;
            let value = EntityValue::Unparsed { system: owned_text(system.cast()), notation };
            reader.declare_entity(site, EntityKind::General, owned_text(name.cast()), value);
            Ok(())
        });
    }
}

unsafe extern "C" fn declare_notation(context: *mut c_void, name: *const u8, public: *const u8, system: *const u8) {
    // SAFETY: libxml2 passes its context and a C string.
    unsafe {
        guarded(context, |reader, site| {
            if public.is_null() && system.is_null() {
                return Err(reader.refuse(site, wording::NOTATION));
            }
            let location = reader.location(site);
            reader.dtd.notations.push((owned_text(name.cast()), location));
            Ok(())
        });
    }
}

unsafe extern "C" fn entity<const IS_PARAMETER: bool>(context: *mut c_void, name: *const u8) -> ffi::xmlEntityPtr {
    // SAFETY: libxml2 passes its context and a C string. A new entity is alive, and takes over the copy of the URL.
    unsafe {
        let parser = context.cast::<ffi::xmlParserCtxt>();
        let found = guarded(context, |reader, site| {
            let kind = if IS_PARAMETER { EntityKind::Parameter } else { EntityKind::General };
            Ok(match reader.replacement(site, kind, &owned_text(name.cast()))? {
                None => ptr::null_mut(),
                Some(Replacement::Text(text)) if IS_PARAMETER => {
                    entity_with_text(parser, name, ffi::xmlEntityType_XML_INTERNAL_PARAMETER_ENTITY, &text)
                }
                Some(Replacement::Text(text)) => {
                    entity_with_text(parser, name, ffi::xmlEntityType_XML_INTERNAL_GENERAL_ENTITY, &text)
                }
                Some(Replacement::File(position)) => {
                    let kind = ffi::xmlEntityType_XML_EXTERNAL_PARAMETER_ENTITY;
                    let entity = entity_with_text(parser, name, kind, &reader.texts[position].text);
                    // Its input goes by this name, which tells in which file the parser is.
                    if let Some(entity) = entity.as_mut().filter(|entity| entity.URI.is_null()) {
                        let url = served_url(position);
                        entity.URI = ffi::xmlStrndup(url.as_ptr(), url.len() as c_int);
                    }
                    entity
                }
            })
        });
        // Given no general entity, libxml2 would look it up by itself and go on expanding it.
        found.unwrap_or_else(|| {
            if IS_PARAMETER { ptr::null_mut() } else { ffi::xmlGetPredefinedEntity(c"gt".as_ptr().cast()) }
        })
    }
}

/// The parser's entity of this name, which is made when it is first asked for. It has its text, so libxml2 loads none.
///
/// # Safety
/// The parser is in a callback, and past the start of its DOCTYPE. `name` ends in a NUL.
pub(in crate::libxml) unsafe fn entity_with_text(
    parser: *mut ffi::xmlParserCtxt,
    name: *const u8,
    kind: ffi::xmlEntityType,
    text: &str,
) -> ffi::xmlEntityPtr {
    // SAFETY: the parser's document is null, which each function refuses, or alive. It owns copies of the strings.
    unsafe {
        let document = (*parser).myDoc;
        let known = match kind {
            ffi::xmlEntityType_XML_INTERNAL_GENERAL_ENTITY => ffi::xmlGetDocEntity(document, name),
            _ => ffi::xmlGetParameterEntity(document, name),
        };
        if !known.is_null() {
            return known;
        }
        let text = CString::new(text).expect("XML holds no NUL");
        ffi::xmlAddDocEntity(document, name, kind as c_int, ptr::null(), ptr::null(), text.as_ptr().cast())
    }
}

unsafe extern "C" fn error(context: *mut c_void, error: *const ffi::xmlError) {
    // SAFETY: libxml2 passes its context, whose current input is null or alive, and an error.
    unsafe {
        let parser = context.cast::<ffi::xmlParserCtxt>();
        if parser.is_null() {
            return;
        }
        let is_going_on = guarded(context, |reader, site| {
            let before = (*parser).input.as_ref().map_or(&[][..], |input| passed(input));
            reader.take_error(site, Diagnostic::copy(error), owned_text((*error).str1), before)
        });
        if is_going_on.is_none() {
            (*parser).recovery = 0;
        }
    }
}
