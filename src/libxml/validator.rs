//! One thread's validation context, fed with SAX events. An error arrives during the call that causes it.

use std::ffi::{c_int, c_void};
use std::marker::PhantomData;
use std::ops::Range;
use std::ptr::{self, NonNull};

use super::error::structured;
use super::schema::collect;
use super::{CompiledSchema, Diagnostic, ffi};
use crate::model::{Name, Symbol};

/// What a validation error is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ErrorKind {
    /// A value does not fit its type, or differs from the fixed one.
    Value,
    /// A child is unexpected, after which libxml2 skips its siblings; or, at an end tag, one is missing.
    Children,
    StrayText,
    UnknownAttribute,
    MissingAttribute,
    AbstractElement,
    AbstractType,
    /// `xsi:type` names no type, or one that cannot stand in.
    InstanceType,
    NotNillable,
    NilWithContent,
    Other,
}

impl Diagnostic {
    pub(crate) fn kind(&self) -> ErrorKind {
        match self.code {
            ffi::xmlParserErrors_XML_SCHEMAV_CVC_DATATYPE_VALID_1_2_1
                ..=ffi::xmlParserErrors_XML_SCHEMAV_CVC_DATATYPE_VALID_1_2_3
            | ffi::xmlParserErrors_XML_SCHEMAV_CVC_FACET_VALID
                ..=ffi::xmlParserErrors_XML_SCHEMAV_CVC_ENUMERATION_VALID
            | ffi::xmlParserErrors_XML_SCHEMAV_CVC_ELT_5_2_2_1..=ffi::xmlParserErrors_XML_SCHEMAV_CVC_ELT_5_2_2_2_2
            | ffi::xmlParserErrors_XML_SCHEMAV_CVC_ATTRIBUTE_4
            | ffi::xmlParserErrors_XML_SCHEMAV_CVC_AU => ErrorKind::Value,
            ffi::xmlParserErrors_XML_SCHEMAV_ELEMENT_CONTENT => ErrorKind::Children,
            ffi::xmlParserErrors_XML_SCHEMAV_CVC_COMPLEX_TYPE_2_1
            | ffi::xmlParserErrors_XML_SCHEMAV_CVC_COMPLEX_TYPE_2_3 => ErrorKind::StrayText,
            ffi::xmlParserErrors_XML_SCHEMAV_CVC_TYPE_3_1_1
            | ffi::xmlParserErrors_XML_SCHEMAV_CVC_COMPLEX_TYPE_3_2_1
            | ffi::xmlParserErrors_XML_SCHEMAV_CVC_COMPLEX_TYPE_3_2_2
            | ffi::xmlParserErrors_XML_SCHEMAV_CVC_WILDCARD => ErrorKind::UnknownAttribute,
            ffi::xmlParserErrors_XML_SCHEMAV_CVC_COMPLEX_TYPE_4 => ErrorKind::MissingAttribute,
            ffi::xmlParserErrors_XML_SCHEMAV_CVC_ELT_2 => ErrorKind::AbstractElement,
            ffi::xmlParserErrors_XML_SCHEMAV_CVC_TYPE_2 => ErrorKind::AbstractType,
            ffi::xmlParserErrors_XML_SCHEMAV_CVC_ELT_4_1..=ffi::xmlParserErrors_XML_SCHEMAV_CVC_ELT_4_3 => {
                ErrorKind::InstanceType
            }
            ffi::xmlParserErrors_XML_SCHEMAV_CVC_ELT_3_1 | ffi::xmlParserErrors_XML_SCHEMAV_CVC_ELT_3_2_2 => {
                ErrorKind::NotNillable
            }
            ffi::xmlParserErrors_XML_SCHEMAV_CVC_ELT_3_2_1 => ErrorKind::NilWithContent,
            _ => ErrorKind::Other,
        }
    }
}

/// What libxml2 keeps pointers to.
struct Pinned {
    handlers: *mut ffi::xmlSAXHandler,
    handler_data: *mut c_void,
    errors: Vec<Diagnostic>,
}

/// A validation in progress. The borrow keeps the schema alive while libxml2 points into it.
pub(crate) struct Context<'s> {
    schema: PhantomData<&'s CompiledSchema>,
    raw: *mut ffi::xmlSchemaValidCtxt,
    plug: *mut ffi::xmlSchemaSAXPlugStruct,
    pinned: NonNull<Pinned>,
    open: Vec<Name>,
    /// Why libxml2 gave up. It expects no more events then, and gets none.
    failure: Option<Diagnostic>,
    /// For the next start tag: prefix and namespace by turns, and the attributes with their places in `values`.
    bindings: Vec<*const u8>,
    attributes: Vec<(Name, Range<usize>)>,
    values: String,
    attribute_pointers: Vec<*const u8>,
}

// SAFETY: libxml2 ties a context to no thread, and all that the pointers reach is owned by `self` or static.
unsafe impl Send for Context<'_> {}

fn or_null(symbol: Symbol) -> *const u8 {
    if symbol.is_empty() { ptr::null() } else { symbol.as_c_str().as_ptr().cast() }
}

impl<'s> Context<'s> {
    pub(crate) fn new(schema: &'s CompiledSchema) -> Self {
        let pinned = Pinned { handlers: ptr::null_mut(), handler_data: ptr::null_mut(), errors: Vec::new() };
        let pinned = NonNull::from(Box::leak(Box::new(pinned)));
        // SAFETY: the schema outlives `'s`, and `pinned` stays where it is until `drop`. Null contexts are refused.
        let (raw, plug) = unsafe {
            let (raw, pinned) = (ffi::xmlSchemaNewValidCtxt(schema.raw.as_ptr()), pinned.as_ptr());
            ffi::xmlSchemaSetValidStructuredErrors(raw, structured(collect), (&raw mut (*pinned).errors).cast());
            (raw, ffi::xmlSchemaSAXPlug(raw, &raw mut (*pinned).handlers, &raw mut (*pinned).handler_data))
        };
        if plug.is_null() {
            std::alloc::handle_alloc_error(std::alloc::Layout::new::<ffi::xmlSAXHandler>());
        }
        let (open, bindings, attributes, values, attribute_pointers) = Default::default();
        Self {
            schema: PhantomData,
            raw,
            plug,
            pinned,
            open,
            failure: None,
            bindings,
            attributes,
            values,
            attribute_pointers,
        }
    }

    /// The errors that have not been taken out yet.
    #[inline]
    pub(crate) fn errors(&mut self) -> &mut Vec<Diagnostic> {
        // SAFETY: libxml2 touches the list only during a call on `self`, which this borrow rules out.
        unsafe { &mut (*self.pinned.as_ptr()).errors }
    }

    pub(crate) fn failure(&self) -> Option<&Diagnostic> {
        self.failure.as_ref()
    }

    /// The handlers, unless libxml2 has given up.
    #[inline]
    fn handlers(&self) -> Option<(&ffi::xmlSAXHandler, *mut c_void)> {
        // SAFETY: the plug, which `self` owns, holds the handlers, and nothing changes them or these two fields.
        let plugged = unsafe { (&*(*self.pinned.as_ptr()).handlers, (*self.pinned.as_ptr()).handler_data) };
        self.failure.is_none().then_some(plugged)
    }

    #[inline(always)]
    fn note_failure(&mut self) {
        if !self.errors().is_empty() {
            self.find_failure();
        }
    }

    #[cold]
    fn find_failure(&mut self) {
        if let Some(at) = self.errors().iter().position(|error| error.code == ffi::xmlParserErrors_XML_SCHEMAV_INTERNAL)
        {
            self.failure = Some(self.errors().swap_remove(at));
        }
    }

    /// Binds a prefix on the next start tag. Of two bindings of one prefix the first counts.
    pub(crate) fn bind(&mut self, prefix: Symbol, namespace: Symbol) {
        self.bindings.extend([or_null(prefix), namespace.as_c_str().as_ptr().cast()]);
    }

    /// Puts an attribute on the next start tag.
    #[inline]
    pub(crate) fn attribute(&mut self, name: Name, value: &str) {
        let start = self.values.len();
        // libxml2's parser hands an ampersand over as a reference, and the validator undoes that.
        if value.contains('&') {
            self.values.push_str(&value.replace('&', "&#38;"));
        } else {
            self.values.push_str(value);
        }
        self.attributes.push((name, start..self.values.len()));
        self.values.push('\0');
    }

    #[inline(always)]
    pub(crate) fn start(&mut self, name: Name) {
        for (name, place) in &self.attributes {
            let value = self.values.as_bytes()[place.clone()].as_ptr_range();
            let parts = [or_null(name.local()), ptr::null(), or_null(name.namespace()), value.start, value.end];
            self.attribute_pointers.extend(parts);
        }
        if let Some((&ffi::xmlSAXHandler { startElementNs: Some(start), .. }, data)) = self.handlers() {
            // SAFETY: names and bindings, which libxml2 keeps, are static; values are copied during the call. The
            // counts are those of the arrays, which are only read.
            unsafe {
                start(
                    data,
                    name.local().as_c_str().as_ptr().cast(),
                    ptr::null(),
                    or_null(name.namespace()),
                    (self.bindings.len() / 2) as c_int,
                    self.bindings.as_mut_ptr(),
                    self.attributes.len() as c_int,
                    0,
                    self.attribute_pointers.as_mut_ptr(),
                );
            }
        }
        self.note_failure();
        self.open.push(name);
        self.bindings.clear();
        self.attributes.clear();
        self.values.clear();
        self.attribute_pointers.clear();
    }

    /// Adds text to the element that is open.
    #[inline]
    pub(crate) fn text(&mut self, text: &str) {
        for piece in text.as_bytes().chunks(c_int::MAX as usize) {
            if let Some((&ffi::xmlSAXHandler { characters: Some(characters), .. }, data)) = self.handlers() {
                // SAFETY: the length is that of the piece, and libxml2 copies the bytes that it keeps.
                unsafe { characters(data, piece.as_ptr(), piece.len() as c_int) };
            }
            self.note_failure();
        }
    }

    /// Ends the element that is open, and takes out the errors, of which it gives the first.
    #[inline(always)]
    pub(crate) fn end(&mut self) -> Option<Diagnostic> {
        let name = self.open.pop()?;
        if let Some((&ffi::xmlSAXHandler { endElementNs: Some(end), .. }, data)) = self.handlers() {
            // SAFETY: the names are static, and this end matches a start.
            unsafe { end(data, name.local().as_c_str().as_ptr().cast(), ptr::null(), or_null(name.namespace())) };
        }
        self.note_failure();
        if self.errors().is_empty() { None } else { self.errors().drain(..).next() }
    }
}

impl Drop for Context<'_> {
    fn drop(&mut self) {
        // SAFETY: `new` made all three and `self` is their only owner; each goes before what it points to.
        unsafe {
            ffi::xmlSchemaSAXUnplug(self.plug);
            ffi::xmlSchemaFreeValidCtxt(self.raw);
            drop(Box::from_raw(self.pinned.as_ptr()));
        }
    }
}
