//! The trees that libxslt works on: how they are parsed, and how a stylesheet's is changed before it is compiled.

use std::borrow::Cow;
use std::ffi::{CString, c_int, c_void};
use std::marker::PhantomData;
use std::ptr::{self, NonNull};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::libxml::error::structured;
use crate::libxml::{ffi, owned_text};

/// A reference to an entity, with its name, or else markup in which `&name;` is not one.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    let declaration = r#"<![A-Z](?:[^>\["']|"[^"]*"|'[^']*')*"#;
    Regex::new(&format!(r"(?s)<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?.*?\?>|{declaration}|&([^#;]+);"))
        .expect("the pattern is a constant")
});

pub(super) struct Document(pub NonNull<ffi::xmlDoc>);

impl Document {
    /// libxml2 builds an entity's elements apart from the tree, where they lose the namespaces that are declared
    /// around the reference. So a text with such entities is parsed again, with them written out.
    pub(super) fn parse(text: &str, url: &str) -> Option<Self> {
        let document = Self::read(text, url)?;
        // SAFETY: the document is alive.
        if unsafe { document.0.as_ref() }.intSubset.is_null() {
            return Some(document);
        }
        let expanded = document.with_markup_entities_expanded(text);
        if expanded == text { Some(document) } else { Self::read(&expanded, url) }
    }

    fn read(text: &str, url: &str) -> Option<Self> {
        unsafe extern "C" fn ignore(_: *mut c_void, _: *const ffi::xmlError) {}
        let options = ffi::xmlParserOption_XML_PARSE_NOENT
            | ffi::xmlParserOption_XML_PARSE_DTDATTR
            | ffi::xmlParserOption_XML_PARSE_NOCDATA
            | ffi::xmlParserOption_XML_PARSE_NONET
            | ffi::xmlParserOption_XML_PARSE_HUGE
            | ffi::xmlParserOption_XML_PARSE_IGNORE_ENC;
        let (url, length) = (CString::new(url).ok()?, c_int::try_from(text.len()).ok()?);
        // The text is well-formed. Remarks on its validity must stay out of the log, where they would count as errors.
        // SAFETY: `text` has that length, `url` is a C string, and both are copied. The handler is this thread's own.
        let raw = unsafe {
            ffi::xmlSetStructuredErrorFunc(ptr::null_mut(), structured(ignore));
            let raw = ffi::xmlReadMemory(text.as_ptr().cast(), length, url.as_ptr(), ptr::null(), options as c_int);
            ffi::xmlSetStructuredErrorFunc(ptr::null_mut(), None);
            raw
        };
        NonNull::new(raw).map(Self)
    }

    /// The text has passed the limits on entities, so it has no circle and does not grow without bound.
    fn with_markup_entities_expanded<'t>(&self, text: &'t str) -> Cow<'t, str> {
        REFERENCE.replace_all(text, |found: &Captures<'_>| {
            let content = found.get(1).and_then(|name| self.entity(name.as_str()));
            let expanded = content.map(|content| self.with_markup_entities_expanded(&content).into_owned());
            expanded.filter(|expanded| expanded.contains('<')).unwrap_or_else(|| found[0].to_owned())
        })
    }

    /// The replacement text of an entity that the document declares.
    fn entity(&self, name: &str) -> Option<String> {
        let name = CString::new(name).ok()?;
        // SAFETY: the document is alive and owns the entity, whose content is null or a C string.
        unsafe {
            let entity = ffi::xmlGetDocEntity(self.0.as_ptr(), name.as_ptr().cast()).as_ref()?;
            (entity.etype == ffi::xmlEntityType_XML_INTERNAL_GENERAL_ENTITY).then(|| owned_text(entity.content.cast()))
        }
    }

    pub(super) fn for_each_element(&mut self, visit: fn(&mut SheetElement<'_>)) {
        // SAFETY: the document is alive.
        let mut pending = vec![unsafe { ffi::xmlDocGetRootElement(self.0.as_ptr()) }];
        while let Some(node) = pending.pop() {
            let Some(node) = NonNull::new(node) else { continue };
            visit(&mut SheetElement { node, document: PhantomData });
            // SAFETY: `visit` cannot remove an element, so this one is still in the document.
            pending.extend(unsafe {
                [ffi::xmlNextElementSibling(node.as_ptr()), ffi::xmlFirstElementChild(node.as_ptr())]
            });
        }
    }
}

impl Drop for Document {
    fn drop(&mut self) {
        // SAFETY: `self` is the only owner.
        unsafe { ffi::xmlFreeDoc(self.0.as_ptr()) }
    }
}

/// An element of a stylesheet that is not compiled yet. The borrow keeps its document alive, and others away from it.
pub(crate) struct SheetElement<'d> {
    node: NonNull<ffi::xmlNode>,
    document: PhantomData<&'d mut Document>,
}

impl SheetElement<'_> {
    pub(crate) fn local_name(&self) -> String {
        // SAFETY: the element is alive, and its name is a C string.
        unsafe { owned_text(self.node.as_ref().name.cast()) }
    }

    /// Empty if it has none.
    pub(crate) fn namespace(&self) -> String {
        // SAFETY: the element is alive, and its namespace is null or belongs to the document.
        unsafe { uri_of(self.node.as_ref().ns) }
    }

    /// The namespace that a prefix has here; empty if it has none.
    pub(crate) fn namespace_of(&self, prefix: &str) -> String {
        let Ok(prefix) = CString::new(prefix) else { return String::new() };
        // SAFETY: the element is alive, and the search gives null or a namespace of its document.
        unsafe { uri_of(ffi::xmlSearchNs(self.node.as_ref().doc, self.node.as_ptr(), prefix.as_ptr().cast())) }
    }

    /// `change` gets each attribute's namespace, local name and value, and may give a new value.
    pub(crate) fn change_attributes(&mut self, change: impl Fn(&Self, &str, &str, &str) -> Option<String>) {
        // SAFETY: the element is alive. Setting an attribute that exists replaces its text with a copy of the value,
        // and leaves the list of attributes as it is.
        unsafe {
            let mut next = self.node.as_ref().properties;
            while let Some(&ffi::xmlAttr { ns, name, next: after, .. }) = next.as_ref() {
                let value = taken_text(ffi::xmlNodeGetContent(next.cast()));
                let changed = change(self, &uri_of(ns), &owned_text(name.cast()), &value);
                if let Some(value) = changed.and_then(|value| CString::new(value).ok()) {
                    ffi::xmlSetNsProp(self.node.as_ptr(), ns, name, value.as_ptr().cast());
                }
                next = after;
            }
        }
    }

    /// Adds text at the start and at the end of its content.
    pub(crate) fn enclose(&mut self, start: &str, end: &str) {
        let (Ok(start), Ok(end)) = (CString::new(start), CString::new(end)) else { return };
        // SAFETY: the element is alive and takes both new nodes over. Each function refuses a null node.
        unsafe {
            let (node, document) = (self.node.as_ptr(), self.node.as_ref().doc);
            ffi::xmlAddChild(node, ffi::xmlNewDocText(document, end.as_ptr().cast()));
            ffi::xmlAddPrevSibling((*node).children, ffi::xmlNewDocText(document, start.as_ptr().cast()));
        }
    }
}

/// # Safety
/// `namespace` is null or alive.
unsafe fn uri_of(namespace: *const ffi::xmlNs) -> String {
    // SAFETY: the caller promises it, and a namespace's URI is null or a C string.
    unsafe { namespace.as_ref().map(|namespace| owned_text(namespace.href.cast())).unwrap_or_default() }
}

/// Copies a string that libxml2 has handed over, and frees it.
///
/// # Safety
/// `text` is null, or a C string from libxml2's allocator that nothing else owns.
pub(super) unsafe fn taken_text(text: *mut ffi::xmlChar) -> String {
    // SAFETY: the caller promises both, and the allocator is set before any work starts.
    unsafe {
        let copy = owned_text(text.cast());
        if let Some(free) = ffi::xmlFree {
            free(text.cast());
        }
        copy
    }
}
