//! A schema as libxml2 compiles it, and libxml2's built-in types.

use std::cmp::Ordering;
use std::ffi::{CString, c_void};
use std::ptr::{self, NonNull};

use super::error::structured;
use super::loader::{served_url, serving};
use super::{Diagnostic, ffi, init};
use crate::model::Symbol;

/// A compiled schema, which all workers share.
pub(crate) struct CompiledSchema {
    pub(super) raw: NonNull<ffi::xmlSchema>,
}

// SAFETY: a compiled schema belongs to no thread.
unsafe impl Send for CompiledSchema {}
// SAFETY: validation only reads the schema; all that changes is in each thread's own context.
unsafe impl Sync for CompiledSchema {}

/// Adds each error to the `Vec<Diagnostic>` at `list`.
pub(super) unsafe extern "C" fn collect(list: *mut c_void, error: *const ffi::xmlError) {
    // SAFETY: whoever registers this callback passes a list that nothing else borrows while libxml2 runs.
    let (list, diagnostic) = unsafe { (&mut *list.cast::<Vec<Diagnostic>>(), Diagnostic::copy(error)) };
    if !diagnostic.is_warning {
        list.push(diagnostic);
    }
}

impl Diagnostic {
    /// Whether this error in a schema is about a rule that XSD 1.1 has changed: those on ambiguous content, on joining
    /// wildcards, and on the attributes that a restriction may have.
    pub(crate) fn is_about_changed_rule(&self) -> bool {
        matches!(
            self.code,
            ffi::xmlParserErrors_XML_SCHEMAP_NOT_DETERMINISTIC
                | ffi::xmlParserErrors_XML_SCHEMAP_UNION_NOT_EXPRESSIBLE
                | ffi::xmlParserErrors_XML_SCHEMAP_INTERSECTION_NOT_EXPRESSIBLE
                | ffi::xmlParserErrors_XML_SCHEMAP_DERIVATION_OK_RESTRICTION_2_2
                | ffi::xmlParserErrors_XML_SCHEMAP_DERIVATION_OK_RESTRICTION_4_1
                | ffi::xmlParserErrors_XML_SCHEMAP_DERIVATION_OK_RESTRICTION_4_2
        )
    }
}

impl CompiledSchema {
    /// Compiles the text at `first`. The texts name each other by [`served_url`], and can reach nothing else.
    pub(crate) fn compile(texts: Vec<String>, first: usize) -> Result<Self, Vec<Diagnostic>> {
        init();
        let url = CString::new(served_url(first)).unwrap_or_default();
        let mut errors = Vec::new();
        let list = (&raw mut errors).cast();
        // SAFETY: `errors` outlives both handlers: the parser is freed, and this thread's handler reset, in this block.
        // Each call accepts a null parser. The schema keeps nothing of the parser but a counted dictionary.
        let raw = serving(texts, || unsafe {
            ffi::xmlSetStructuredErrorFunc(list, structured(collect));
            let parser = ffi::xmlSchemaNewParserCtxt(url.as_ptr());
            ffi::xmlSchemaSetParserStructuredErrors(parser, structured(collect), list);
            let raw = ffi::xmlSchemaParse(parser);
            ffi::xmlSchemaFreeParserCtxt(parser);
            ffi::xmlSetStructuredErrorFunc(ptr::null_mut(), None);
            raw
        });
        NonNull::new(raw).map(|raw| Self { raw }).ok_or(errors)
    }
}

impl Drop for CompiledSchema {
    fn drop(&mut self) {
        // SAFETY: `self` is the only owner, and every context that points into the schema borrows `self`.
        unsafe { ffi::xmlSchemaFree(self.raw.as_ptr()) }
    }
}

/// A value of a built-in type. Some types, such as strings, have no parsed form.
pub(crate) struct TypedValue(*mut ffi::xmlSchemaVal);

impl TypedValue {
    /// `None` unless `text`, its white space already normalised, is a value of `xs:{type_name}`.
    pub(crate) fn parse(type_name: Symbol, text: &str) -> Option<Self> {
        init();
        let (text, mut value) = (CString::new(text).ok()?, Self(ptr::null_mut()));
        let namespace = c"http://www.w3.org/2001/XMLSchema";
        // SAFETY: all are C strings, an unknown (null) type is refused, and `value` frees what is stored in it.
        let status = unsafe {
            let builtin =
                ffi::xmlSchemaGetPredefinedType(type_name.as_c_str().as_ptr().cast(), namespace.as_ptr().cast());
            ffi::xmlSchemaValPredefTypeNodeNoNorm(builtin, text.as_ptr().cast(), &raw mut value.0, ptr::null_mut())
        };
        (status == 0).then_some(value)
    }

    /// `None` where the standard leaves the order open, as between a month and 30 days.
    pub(crate) fn compare(&self, other: &Self) -> Option<Ordering> {
        // SAFETY: each is null, which is refused, or a value that `parse` made.
        let order = unsafe { ffi::xmlSchemaCompareValues(self.0, other.0) };
        (-1..=1).contains(&order).then(|| order.cmp(&0))
    }
}

impl Drop for TypedValue {
    fn drop(&mut self) {
        // SAFETY: the value is null, which is ignored, or owned by `self` alone.
        unsafe { ffi::xmlSchemaFreeValue(self.0) }
    }
}
