//! XPath functions through which the host takes over libxml2's handling of numbers.
//!
//! Each changes its first argument in place on the stack, since the functions that push and pop have different
//! names in different versions of libxml2.

use std::ffi::{CString, c_char, c_int};
use std::ptr;

use super::document::taken_text;
use super::{Opaque, host};
use crate::libxml::{ffi, owned_text};

type Function = unsafe extern "C" fn(ffi::xmlXPathParserContextPtr, c_int);

unsafe extern "C" {
    fn xsltRegisterExtModuleFunction(name: *const c_char, namespace: *const c_char, function: Function) -> c_int;
    fn xsltXPathGetTransformContext(parser: ffi::xmlXPathParserContextPtr) -> Opaque;
    fn xsltTransformError(context: Opaque, sheet: Opaque, node: Opaque, format: *const c_char, ...);
}

/// A function that a prepared stylesheet can call.
#[derive(Clone, Copy)]
pub(crate) enum Helper {
    /// Turns a number into text, and gives any other value as it is.
    Text,
    /// Gives its argument as it is, or fails if that is no acceptable number.
    Check,
    /// As `sum()`.
    Sum,
    /// As `+` and `-`, with two arguments.
    Add,
    Subtract,
    /// Prepares the text of an expression.
    Expression,
}

impl Helper {
    /// `xml` is the one prefix that needs no declaration, which would be copied to the result.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Text => "xml:gate-text",
            Self::Check => "xml:gate-check",
            Self::Sum => "xml:gate-sum",
            Self::Add => "xml:gate-add",
            Self::Subtract => "xml:gate-subtract",
            Self::Expression => "xml:gate-expression",
        }
    }
}

/// The work of each [`Helper`]. An error ends the transformation with that message.
#[derive(Clone, Copy)]
pub(crate) struct Helpers {
    /// It gets finite numbers only.
    pub text: fn(f64) -> Result<String, String>,
    pub check: fn(f64) -> Result<(), String>,
    /// The sum as text. With none, libxml2's own stands.
    pub sum: fn(&mut dyn Iterator<Item = String>) -> Option<String>,
    /// As [`Self::sum`], of two numbers.
    pub add: fn(f64, f64) -> Option<String>,
    pub expression: fn(&str) -> String,
}

pub(super) fn register() {
    let all: [(Helper, Function); 6] = [
        (Helper::Text, text),
        (Helper::Check, check),
        (Helper::Sum, sum),
        (Helper::Add, add::<1>),
        (Helper::Subtract, add::<-1>),
        (Helper::Expression, expression),
    ];
    for (helper, function) in all {
        let name = CString::new(helper.name().trim_start_matches("xml:")).expect("the names hold no NUL");
        // SAFETY: both names are C strings, which are copied, and the function has the signature of an XPath function.
        unsafe {
            xsltRegisterExtModuleFunction(name.as_ptr(), c"http://www.w3.org/XML/1998/namespace".as_ptr(), function)
        };
    }
}

/// One call of a helper.
struct Call {
    parser: ffi::xmlXPathParserContextPtr,
    /// The argument, which becomes the result. The stack owns it, and nothing else refers to it.
    value: ffi::xmlXPathObjectPtr,
    helpers: Helpers,
}

impl Call {
    /// # Safety
    /// The arguments are those with which libxml2 is calling an XPath function, and the result does not outlive that call.
    unsafe fn new(parser: ffi::xmlXPathParserContextPtr, arguments: c_int) -> Option<Self> {
        // SAFETY: the caller promises that the parser is alive.
        let value = unsafe { (*parser).value };
        if arguments != 1 || value.is_null() {
            // SAFETY: as above.
            unsafe { ffi::xmlXPathErr(parser, ffi::xmlXPathError_XPATH_INVALID_ARITY as c_int) };
            return None;
        }
        Some(Self { parser, value, helpers: host()?.helpers })
    }

    fn value(&mut self) -> &mut ffi::xmlXPathObject {
        // SAFETY: the object is alive for the call, and the borrow of `self` keeps the reference unique.
        unsafe { &mut *self.value }
    }

    /// The value must be a number or a string, and so own no nodes.
    fn set_text(&mut self, text: String) {
        let (Ok(text), value) = (CString::new(text), self.value()) else { return };
        if value.type_ == ffi::xmlXPathObjectType_XPATH_STRING {
            // SAFETY: the object owns its string, which is replaced below.
            drop(unsafe { taken_text(value.stringval) });
        }
        value.type_ = ffi::xmlXPathObjectType_XPATH_STRING;
        // SAFETY: `text` is a C string, and the object owns the copy.
        value.stringval = unsafe { ffi::xmlStrdup(text.as_ptr().cast()) };
    }

    fn fail(&self, message: String) {
        let (message, none) = (CString::new(message).unwrap_or_default(), ptr::null_mut());
        // SAFETY: the parser is alive, and the format takes one C string.
        unsafe {
            xsltTransformError(
                xsltXPathGetTransformContext(self.parser),
                none,
                none,
                c"%s\n".as_ptr(),
                message.as_ptr(),
            )
        }
    }
}

unsafe extern "C" fn text(parser: ffi::xmlXPathParserContextPtr, arguments: c_int) {
    // SAFETY: libxml2 is the caller.
    let Some(mut call) = (unsafe { Call::new(parser, arguments) }) else { return };
    let &mut ffi::xmlXPathObject { type_, floatval: number, .. } = call.value();
    if type_ == ffi::xmlXPathObjectType_XPATH_NUMBER && number.is_finite() {
        match (call.helpers.text)(number) {
            Ok(text) => call.set_text(text),
            Err(message) => call.fail(message),
        }
    }
}

unsafe extern "C" fn check(parser: ffi::xmlXPathParserContextPtr, arguments: c_int) {
    // SAFETY: libxml2 is the caller.
    let Some(call) = (unsafe { Call::new(parser, arguments) }) else { return };
    // SAFETY: the object is alive.
    if let Err(message) = (call.helpers.check)(unsafe { ffi::xmlXPathCastToNumber(call.value) }) {
        call.fail(message);
    }
}

unsafe extern "C" fn sum(parser: ffi::xmlXPathParserContextPtr, arguments: c_int) {
    // SAFETY: libxml2 is the caller.
    let Some(mut call) = (unsafe { Call::new(parser, arguments) }) else { return };
    let &mut ffi::xmlXPathObject { type_, nodesetval, .. } = call.value();
    // SAFETY: a node-set's list is null or has `nodeNr` nodes. libxml2's `sum()` replaces the argument with a number,
    // or sets an error; `call.value` is not used after it.
    unsafe {
        let nodes = if type_ == ffi::xmlXPathObjectType_XPATH_NODESET { nodesetval.as_ref() } else { None };
        let exact = nodes.and_then(|nodes| {
            let text_at = |index| taken_text(ffi::xmlXPathCastNodeToString(*nodes.nodeTab.add(index as usize)));
            CString::new((call.helpers.sum)(&mut (0..nodes.nodeNr).map(text_at))?).ok()
        });
        ffi::xmlXPathSumFunction(parser, arguments);
        if let (Some(exact), Some(result), 0) = (exact, (*parser).value.as_mut(), (*parser).error) {
            // libxml2 reads it, so that it is the very number that the same digits in a document give.
            result.floatval = ffi::xmlXPathStringEvalNumber(exact.as_ptr().cast());
        }
    }
}

unsafe extern "C" fn add<const SIGN: i8>(parser: ffi::xmlXPathParserContextPtr, arguments: c_int) {
    // SAFETY: libxml2 is the caller, and has put the arguments on the stack. The second is taken off, and `number()`
    // replaces the first with a number, or sets an error.
    let (second, call) = unsafe {
        if arguments != 2 {
            return ffi::xmlXPathErr(parser, ffi::xmlXPathError_XPATH_INVALID_ARITY as c_int);
        }
        let second = ffi::xmlXPathPopNumber(parser) * f64::from(SIGN);
        ffi::xmlXPathNumberFunction(parser, 1);
        (second, Call::new(parser, 1))
    };
    let Some(mut call) = call else { return };
    let first = call.value().floatval;
    call.value().floatval = match (call.helpers.add)(first, second).and_then(|exact| CString::new(exact).ok()) {
        // SAFETY: `exact` is a C string. libxml2 reads it for the same reason as in `sum`.
        Some(exact) => unsafe { ffi::xmlXPathStringEvalNumber(exact.as_ptr().cast()) },
        None => first + second,
    };
}

unsafe extern "C" fn expression(parser: ffi::xmlXPathParserContextPtr, arguments: c_int) {
    // SAFETY: libxml2 is the caller.
    let Some(mut call) = (unsafe { Call::new(parser, arguments) }) else { return };
    if call.value().type_ == ffi::xmlXPathObjectType_XPATH_STRING {
        // SAFETY: a string object holds a C string.
        let written = unsafe { owned_text(call.value().stringval.cast()) };
        call.set_text((call.helpers.expression)(&written));
    }
}
