//! XSLT 1.0 and EXSLT, through libxslt.
//!
//! libxslt gets each document as text from the caller, and may write nothing, so it opens no file and no connection.

mod document;
mod functions;
mod stream;

use std::cell::RefCell;
use std::ffi::{CString, c_char, c_int, c_void};
use std::ptr::{self, NonNull};
use std::sync::{Once, PoisonError, RwLock};

use super::loader::serving;
use super::{ffi, init, owned_text};
use document::Document;
pub(crate) use document::SheetElement;
pub(crate) use functions::{Helper, Helpers};
use stream::Stream;

/// libxslt stops at 3000 nested templates, which take more stack than a thread has.
const STACK_BYTES: usize = 256 << 20;
/// Of `xsltSecurityOption`: to write a file, to make a folder, and to write to the network.
const WRITING: [c_int; 3] = [2, 3, 5];
/// Of `xsltLoadType`: a module that is included or imported.
const LOAD_MODULE: c_int = 1;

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

/// libxslt has one printer for the whole process, for compile errors and some of EXSLT's. Who reads it runs alone.
static SHARED_PRINTER: RwLock<()> = RwLock::new(());

/// Gives the text at a URL, or says why not. The text is well-formed, and within the limits of [`super::parse`].
pub(crate) type Fetch = fn(&str) -> Result<String, String>;

/// What libxslt calls back.
#[derive(Clone, Copy)]
pub(crate) struct Host {
    pub fetch: Fetch,
    /// Gets each element of each module before it is compiled.
    pub prepare: fn(&mut SheetElement<'_>),
    pub helpers: Helpers,
}

/// The work that runs on a thread.
struct Work {
    host: Host,
    refusal: Option<String>,
    is_log_incomplete: bool,
}

thread_local! {
    static WORK: RefCell<Option<Work>> = const { RefCell::new(None) };
}

fn host() -> Option<Host> {
    WORK.with_borrow(|work| work.as_ref().map(|work| work.host))
}

/// What came of some work of libxslt.
pub(crate) struct Attempt<T> {
    pub result: Option<T>,
    /// Its errors and the sheet's messages, as it prints them. After some errors there is a result all the same.
    pub log: String,
    /// Why a document could not be fetched. libxslt goes on without it, so there may be a result all the same.
    pub refusal: Option<String>,
    /// An error went to the printer that all threads share, so the log lacks it.
    is_log_incomplete: bool,
}

/// A compiled stylesheet, which all workers share.
pub(crate) struct CompiledSheet(NonNull<c_void>);

// SAFETY: a compiled sheet belongs to no thread.
unsafe impl Send for CompiledSheet {}
// SAFETY: a transformation only reads the sheet; all that changes is in its own context.
unsafe impl Sync for CompiledSheet {}

impl CompiledSheet {
    pub(crate) fn compile(url: &str, host: Host) -> Attempt<Self> {
        attempt_alone(host, |_| {
            let document = fetched_module(url)?;
            // SAFETY: the document is alive. A sheet owns its document; without one, it is ours.
            let sheet = Self(NonNull::new(unsafe { xsltParseStylesheetDoc(document.0.as_ptr()) })?);
            std::mem::forget(document);
            Some(sheet)
        })
    }

    /// The result as `xsl:output` spells it. `xml` is as [`Fetch`] gives it; parameters are strings.
    pub(crate) fn apply(&self, xml: &str, url: &str, params: &[(String, String)], host: Host) -> Attempt<Vec<u8>> {
        let transform = |log| {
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
        };
        let beside_others = SHARED_PRINTER.read().unwrap_or_else(PoisonError::into_inner);
        let first = attempt(host, transform);
        drop(beside_others);
        // Only a run that has the shared printer to itself can learn the words of such an error.
        if first.is_log_incomplete { attempt_alone(host, transform) } else { first }
    }
}

impl Drop for CompiledSheet {
    fn drop(&mut self) {
        // SAFETY: `self` is the only owner, and every context that points into the sheet borrows `self`.
        unsafe { xsltFreeStylesheet(self.0.as_ptr()) }
    }
}

/// Does `work` with a stream for errors, and with documents coming from `host` alone.
fn attempt<T>(host: Host, work: impl FnOnce(Opaque) -> Option<T>) -> Attempt<T> {
    static INSTALL: Once = Once::new();
    init();
    // SAFETY: the callbacks have the signatures that libxslt asks for, and `Once` keeps other threads out.
    INSTALL.call_once(|| unsafe {
        xsltInit();
        exsltRegisterAll();
        xsltSetLoaderFunc(load);
        xsltSetGenericErrorFunc(ptr::null_mut(), recorder());
        functions::register();
    });
    let Some(log) = Stream::open() else {
        return Attempt { result: None, log: "out of memory".to_owned(), refusal: None, is_log_incomplete: false };
    };
    WORK.set(Some(Work { host, refusal: None, is_log_incomplete: false }));
    // SAFETY: this thread's printer is reset below, before `log` is closed.
    unsafe { xmlSetGenericErrorFunc(log.file.cast(), Some(printer())) };
    let result = stacker::grow(STACK_BYTES, || serving(Vec::new(), || work(log.file.cast())));
    // SAFETY: no printer stands for libxml2's own.
    unsafe { xmlSetGenericErrorFunc(ptr::null_mut(), None) };
    let (refusal, is_log_incomplete) = WORK.take().map_or((None, false), |work| (work.refusal, work.is_log_incomplete));
    Attempt { result, log: String::from_utf8_lossy(&log.bytes()).into_owned(), refusal, is_log_incomplete }
}

/// As [`attempt`], with what goes to the shared printer in the log too.
fn attempt_alone<T>(host: Host, work: impl FnOnce(Opaque) -> Option<T>) -> Attempt<T> {
    let _alone = SHARED_PRINTER.write().unwrap_or_else(PoisonError::into_inner);
    attempt(host, |log| {
        // SAFETY: the lock keeps other threads out of libxslt, and the printer is reset before `log` is closed.
        unsafe { xsltSetGenericErrorFunc(log, printer()) };
        let result = work(log);
        // SAFETY: as above.
        unsafe { xsltSetGenericErrorFunc(ptr::null_mut(), recorder()) };
        result
    })
}

/// Rust cannot define a function that takes C's variable arguments, but C has the one that is needed.
fn printer() -> Printer {
    // SAFETY: the signatures differ in the type that a pointer points to, and in a result that is ignored.
    unsafe { std::mem::transmute::<*const (), Printer>(libc::fprintf as *const ()) }
}

/// Stands in for the shared printer while threads run side by side, and notes only that it was called.
fn recorder() -> Printer {
    extern "C" fn record(_: Opaque, _: *const c_char) {
        WORK.with_borrow_mut(|work| {
            if let Some(work) = work {
                work.is_log_incomplete = true;
            }
        });
    }
    // SAFETY: in C's calling conventions the caller cleans up, so further arguments may be left unread.
    unsafe { std::mem::transmute::<*const (), Printer>(record as *const ()) }
}

fn fetched(url: &str) -> Option<Document> {
    match (host()?.fetch)(url) {
        Ok(text) => Document::parse(&text, url),
        Err(reason) => WORK.with_borrow_mut(|work| {
            work.as_mut()?.refusal.get_or_insert(reason);
            None
        }),
    }
}

fn fetched_module(url: &str) -> Option<Document> {
    let mut module = fetched(url)?;
    module.for_each_element(host()?.prepare);
    Some(module)
}

unsafe extern "C" fn load(url: *const c_char, _: Opaque, _: c_int, _: Opaque, kind: c_int) -> ffi::xmlDocPtr {
    // SAFETY: libxslt passes null or a C string.
    let url = unsafe { owned_text(url) };
    let document = if kind == LOAD_MODULE { fetched_module(&url) } else { fetched(&url) };
    // libxslt takes the document over.
    document.map_or(ptr::null_mut(), |document| std::mem::ManuallyDrop::new(document).0.as_ptr())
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
