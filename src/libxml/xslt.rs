//! XSLT 1.0 and EXSLT, through libxslt.
//!
//! libxslt gets each document as text from the caller, and may write nothing, so it opens no file and no connection.

use std::cell::RefCell;
use std::ffi::{CString, c_char, c_int, c_void};
use std::ptr::{self, NonNull};
use std::sync::{Once, PoisonError, RwLock};

use super::loader::serving;
use super::{ffi, init, owned_text};

/// libxslt stops at 3000 nested templates, which take more stack than a thread has.
const STACK_BYTES: usize = 256 << 20;
/// Of `xsltSecurityOption`: to write a file, to make a folder, and to write to the network.
const WRITING: [c_int; 3] = [2, 3, 5];

type Opaque = *mut c_void;
type Printer = unsafe extern "C" fn(Opaque, *const c_char, ...);
type Loader = unsafe extern "C" fn(*const c_char, Opaque, c_int, Opaque, c_int) -> ffi::xmlDocPtr;
type Guard = unsafe extern "C" fn(Opaque, Opaque, *const c_char) -> c_int;

unsafe extern "C" {
    fn exsltRegisterAll();
    fn xsltInit();
    fn xsltSetLoaderFunc(loader: Loader);
    fn xsltSetGenericErrorFunc(stream: Opaque, printer: Printer);
    fn xmlSetGenericErrorFunc(stream: Opaque, printer: Option<Printer>);
    fn xsltParseStylesheetDoc(document: ffi::xmlDocPtr) -> Opaque;
    fn xsltFreeStylesheet(sheet: Opaque);
    fn xsltNewTransformContext(sheet: Opaque, document: ffi::xmlDocPtr) -> Opaque;
    fn xsltFreeTransformContext(context: Opaque);
    fn xsltSetTransformErrorFunc(context: Opaque, stream: Opaque, printer: Printer);
    fn xsltQuoteOneUserParam(context: Opaque, name: *const c_char, value: *const c_char) -> c_int;
    fn xsltNewSecurityPrefs() -> Opaque;
    fn xsltFreeSecurityPrefs(preferences: Opaque);
    fn xsltSetSecurityPrefs(preferences: Opaque, option: c_int, guard: Guard) -> c_int;
    fn xsltSecurityForbid(preferences: Opaque, context: Opaque, place: *const c_char) -> c_int;
    fn xsltSetCtxtSecurityPrefs(preferences: Opaque, context: Opaque) -> c_int;
    fn xsltApplyStylesheetUser(
        sheet: Opaque,
        document: ffi::xmlDocPtr,
        params: *const *const c_char,
        output: *const c_char,
        profile: Opaque,
        context: Opaque,
    ) -> ffi::xmlDocPtr;
    fn xsltSaveResultToFile(stream: *mut libc::FILE, result: ffi::xmlDocPtr, sheet: Opaque) -> c_int;
}

/// libxslt has one printer of compile errors for the whole process, so a compilation runs alone.
static COMPILING: RwLock<()> = RwLock::new(());

/// Gives the text at a URL, or says why not. The text is well-formed, and within the limits of [`super::parse`].
pub(crate) type Fetch = fn(&str) -> Result<String, String>;

thread_local! {
    /// The work that runs on this thread: how it fetches, and the first reason why it could not.
    static FETCHING: RefCell<Option<(Fetch, Option<String>)>> = const { RefCell::new(None) };
}

/// What came of some work of libxslt.
pub(crate) struct Attempt<T> {
    pub result: Option<T>,
    /// Its errors and the sheet's messages, as it prints them.
    pub log: String,
    /// Why a document could not be fetched. libxslt goes on without it, so there may be a result all the same.
    pub refusal: Option<String>,
}

/// A compiled stylesheet, which all workers share.
pub(crate) struct CompiledSheet(NonNull<c_void>);

// SAFETY: a compiled sheet belongs to no thread.
unsafe impl Send for CompiledSheet {}
// SAFETY: a transformation only reads the sheet; all that changes is in its own context.
unsafe impl Sync for CompiledSheet {}

impl CompiledSheet {
    pub(crate) fn compile(url: &str, fetch: Fetch) -> Attempt<Self> {
        let _alone = COMPILING.write().unwrap_or_else(PoisonError::into_inner);
        attempt(fetch, |log| {
            let document = fetched(url)?;
            // SAFETY: the printer is reset before `log` is closed. A sheet owns its document; without one, it is ours.
            let sheet = unsafe {
                xsltSetGenericErrorFunc(log, printer());
                let sheet = xsltParseStylesheetDoc(document.0.as_ptr());
                xsltSetGenericErrorFunc(ptr::null_mut(), silence());
                Self(NonNull::new(sheet)?)
            };
            std::mem::forget(document);
            Some(sheet)
        })
    }

    /// The result as `xsl:output` spells it. `xml` is as [`Fetch`] gives it; parameters are strings.
    pub(crate) fn apply(&self, xml: &str, url: &str, params: &[(String, String)], fetch: Fetch) -> Attempt<Vec<u8>> {
        let _beside_others = COMPILING.read().unwrap_or_else(PoisonError::into_inner);
        attempt(fetch, |log| {
            let (source, output) = (Document::parse(xml, url)?, Stream::open()?);
            let context = Context::new(self, &source, log)?;
            params.iter().try_for_each(|(name, value)| context.set(name, value))?;
            let (sheet, document, none) = (self.0.as_ptr(), source.0.as_ptr(), ptr::null_mut());
            // SAFETY: the context was made for this sheet and this document. The result is null or ours.
            let result =
                unsafe { xsltApplyStylesheetUser(sheet, document, ptr::null(), ptr::null(), none, context.raw) };
            let result = Document(NonNull::new(result)?);
            // SAFETY: the stream is open, and the result and the sheet are alive.
            let written = unsafe { xsltSaveResultToFile(output.file, result.0.as_ptr(), sheet) };
            (written >= 0).then(|| output.bytes())
        })
    }
}

impl Drop for CompiledSheet {
    fn drop(&mut self) {
        // SAFETY: `self` is the only owner, and every context that points into the sheet borrows `self`.
        unsafe { xsltFreeStylesheet(self.0.as_ptr()) }
    }
}

/// Does `work` with a stream for errors, and with documents coming from `fetch` alone.
fn attempt<T>(fetch: Fetch, work: impl FnOnce(Opaque) -> Option<T>) -> Attempt<T> {
    static INSTALL: Once = Once::new();
    init();
    // SAFETY: both functions have the signatures that libxslt asks for, and `Once` keeps other threads out.
    INSTALL.call_once(|| unsafe {
        xsltInit();
        exsltRegisterAll();
        xsltSetLoaderFunc(load);
        xsltSetGenericErrorFunc(ptr::null_mut(), silence());
    });
    let Some(log) = Stream::open() else {
        return Attempt { result: None, log: "out of memory".to_owned(), refusal: None };
    };
    FETCHING.set(Some((fetch, None)));
    // SAFETY: this thread's printer is reset below, before `log` is closed.
    unsafe { xmlSetGenericErrorFunc(log.file.cast(), Some(printer())) };
    let result = stacker::grow(STACK_BYTES, || serving(Vec::new(), || work(log.file.cast())));
    // SAFETY: no printer stands for libxml2's own.
    unsafe { xmlSetGenericErrorFunc(ptr::null_mut(), None) };
    let refusal = FETCHING.take().and_then(|(_, refusal)| refusal);
    Attempt { result, log: String::from_utf8_lossy(&log.bytes()).into_owned(), refusal }
}

/// Rust cannot define a function that takes C's variable arguments, but C has the one that is needed.
fn printer() -> Printer {
    // SAFETY: the signatures differ in the type that a pointer points to, and in a result that is ignored.
    unsafe { std::mem::transmute::<*const (), Printer>(libc::fprintf as *const ()) }
}

fn silence() -> Printer {
    extern "C" fn ignore(_: Opaque, _: *const c_char) {}
    // SAFETY: in C's calling conventions the caller cleans up, so further arguments may be left unread.
    unsafe { std::mem::transmute::<*const (), Printer>(ignore as *const ()) }
}

fn fetched(url: &str) -> Option<Document> {
    let (fetch, _) = FETCHING.with_borrow(Clone::clone)?;
    let text = fetch(url).map_err(|reason| {
        FETCHING.with_borrow_mut(|work| work.iter_mut().for_each(|(_, first)| _ = first.get_or_insert(reason.clone())))
    });
    Document::parse(&text.ok()?, url)
}

unsafe extern "C" fn load(url: *const c_char, _: Opaque, _: c_int, _: Opaque, _: c_int) -> ffi::xmlDocPtr {
    // SAFETY: libxslt passes null or a C string.
    let document = fetched(&unsafe { owned_text(url) });
    // libxslt takes the document over.
    document.map_or(ptr::null_mut(), |document| std::mem::ManuallyDrop::new(document).0.as_ptr())
}

struct Document(NonNull<ffi::xmlDoc>);

impl Document {
    fn parse(text: &str, url: &str) -> Option<Self> {
        let options = ffi::xmlParserOption_XML_PARSE_NOENT
            | ffi::xmlParserOption_XML_PARSE_DTDATTR
            | ffi::xmlParserOption_XML_PARSE_NOCDATA
            | ffi::xmlParserOption_XML_PARSE_NONET
            | ffi::xmlParserOption_XML_PARSE_HUGE
            | ffi::xmlParserOption_XML_PARSE_IGNORE_ENC
            | ffi::xmlParserOption_XML_PARSE_NOERROR
            | ffi::xmlParserOption_XML_PARSE_NOWARNING;
        let (url, length) = (CString::new(url).ok()?, c_int::try_from(text.len()).ok()?);
        // SAFETY: `text` has that length, `url` is a C string, and both are copied.
        let raw =
            unsafe { ffi::xmlReadMemory(text.as_ptr().cast(), length, url.as_ptr(), ptr::null(), options as c_int) };
        NonNull::new(raw).map(Self)
    }
}

impl Drop for Document {
    fn drop(&mut self) {
        // SAFETY: `self` is the only owner.
        unsafe { ffi::xmlFreeDoc(self.0.as_ptr()) }
    }
}

/// One transformation. The borrows keep the sheet and the source alive while libxslt points into them.
struct Context<'a> {
    raw: Opaque,
    preferences: Opaque,
    _borrowed: (&'a CompiledSheet, &'a Document),
}

impl<'a> Context<'a> {
    fn new(sheet: &'a CompiledSheet, source: &'a Document, log: Opaque) -> Option<Self> {
        // SAFETY: both pointers are alive. Each setter refuses a null argument, and `log` outlives the context.
        unsafe {
            let raw = xsltNewTransformContext(sheet.0.as_ptr(), source.0.as_ptr());
            let context = Self { raw, preferences: xsltNewSecurityPrefs(), _borrowed: (sheet, source) };
            let forbids = |&option: &c_int| xsltSetSecurityPrefs(context.preferences, option, xsltSecurityForbid) == 0;
            let is_guarded = WRITING.iter().all(forbids) && xsltSetCtxtSecurityPrefs(context.preferences, raw) == 0;
            is_guarded.then(|| xsltSetTransformErrorFunc(raw, log, printer())).map(|()| context)
        }
    }

    fn set(&self, name: &str, value: &str) -> Option<()> {
        let (name, value) = (CString::new(name).ok()?, CString::new(value).ok()?);
        // SAFETY: the context is alive, and copies both strings.
        (unsafe { xsltQuoteOneUserParam(self.raw, name.as_ptr(), value.as_ptr()) } == 0).then_some(())
    }
}

impl Drop for Context<'_> {
    fn drop(&mut self) {
        // SAFETY: `self` is the only owner of both, and null is ignored.
        unsafe {
            xsltFreeTransformContext(self.raw);
            xsltFreeSecurityPrefs(self.preferences);
        }
    }
}

/// A C stream that writes to memory.
struct Stream {
    file: *mut libc::FILE,
    /// Where C keeps the address and the length of what was written.
    written: *mut (*mut c_char, usize),
}

impl Stream {
    fn open() -> Option<Self> {
        let written = Box::into_raw(Box::new((ptr::null_mut(), 0)));
        // SAFETY: both places stay valid until `drop` has closed the stream.
        let file = unsafe { libc::open_memstream(&raw mut (*written).0, &raw mut (*written).1) };
        Some(Self { file, written }).filter(|stream| !stream.file.is_null())
    }

    fn bytes(&self) -> Vec<u8> {
        // SAFETY: the stream is open, and after a flush the buffer has that length.
        unsafe {
            let (flushed, (start, length)) = (libc::fflush(self.file), *self.written);
            if flushed != 0 || start.is_null() {
                return Vec::new();
            }
            std::slice::from_raw_parts(start.cast(), length).to_vec()
        }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: `self` is the only owner of the stream, of its buffer (null or from `malloc`) and of the box.
        unsafe {
            if !self.file.is_null() {
                libc::fclose(self.file);
            }
            libc::free(Box::from_raw(self.written).0.cast());
        }
    }
}
