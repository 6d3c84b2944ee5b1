//! Loads unixODBC's driver manager when it is first needed, so that the program starts without it.
//!
//! The crates for ODBC link the driver manager when they are built. These are the few functions that xmlgate calls.

use std::ffi::{OsString, c_void};
use std::sync::OnceLock;

use libloading::Library;

/// Names the library, where it is not in the system's search path.
const VARIABLE: &str = "XMLGATE_ODBC";
const NAMES: &[&str] = if cfg!(target_os = "macos") {
    &["libodbc.2.dylib", "/opt/homebrew/lib/libodbc.2.dylib", "/usr/local/lib/libodbc.2.dylib"]
} else {
    &["libodbc.so.2", "libodbc.so"]
};

pub(crate) type Handle = *mut c_void;
pub(crate) type Pointer = *mut c_void;

macro_rules! functions {
    ($($field:ident = $name:literal ($($parameter:ty),*);)*) => {
        pub(crate) struct Manager {
            $(pub $field: unsafe extern "C" fn($($parameter),*) -> i16,)*
            /// It is never unloaded, since the functions point into it.
            _library: Library,
        }

        impl Manager {
            fn of(library: Library) -> Result<Self, libloading::Error> {
                // SAFETY: each type is that of the function in `sql.h`, `sqlext.h` or `sqlucode.h`, where `SQLLEN` is as
                // wide as a pointer and `SQLWCHAR` has 16 bits.
                unsafe { Ok(Self { $($field: *library.get($name.as_bytes())?,)* _library: library }) }
            }
        }
    };
}

functions! {
    alloc_handle = "SQLAllocHandle" (i16, Handle, *mut Handle);
    free_handle = "SQLFreeHandle" (i16, Handle);
    get_diag_rec = "SQLGetDiagRecW" (i16, Handle, i16, *mut u16, *mut i32, *mut u16, i16, *mut i16);
    set_env_attr = "SQLSetEnvAttr" (Handle, i32, Pointer, i32);
    set_connect_attr = "SQLSetConnectAttrW" (Handle, i32, Pointer, i32);
    driver_connect = "SQLDriverConnectW" (Handle, Pointer, *const u16, i16, *mut u16, i16, *mut i16, u16);
    disconnect = "SQLDisconnect" (Handle);
    get_info = "SQLGetInfoW" (Handle, u16, Pointer, i16, *mut i16);
    end_tran = "SQLEndTran" (i16, Handle, i16);
    exec_direct = "SQLExecDirectW" (Handle, *const u16, i32);
    prepare = "SQLPrepareW" (Handle, *const u16, i32);
    bind_parameter = "SQLBindParameter" (Handle, u16, i16, i16, i16, usize, i16, Pointer, isize, *mut isize);
    execute = "SQLExecute" (Handle);
    free_stmt = "SQLFreeStmt" (Handle, u16);
    row_count = "SQLRowCount" (Handle, *mut isize);
    more_results = "SQLMoreResults" (Handle);
    num_result_cols = "SQLNumResultCols" (Handle, *mut i16);
    col_attribute = "SQLColAttributeW" (Handle, u16, u16, Pointer, i16, *mut i16, *mut isize);
    fetch = "SQLFetch" (Handle);
    get_data = "SQLGetData" (Handle, u16, i16, Pointer, isize, *mut isize);
}

/// The error is a message that says what to install.
pub(crate) fn manager() -> Result<&'static Manager, String> {
    static MANAGER: OnceLock<Manager> = OnceLock::new();
    if let Some(loaded) = MANAGER.get() {
        return Ok(loaded);
    }
    let names =
        std::env::var_os(VARIABLE).map_or_else(|| NAMES.iter().map(OsString::from).collect(), |name| vec![name]);
    // SAFETY: loading runs the initializers of a library that the system or the user names as the driver manager.
    let loaded = names.iter().find_map(|name| unsafe { Library::new(name) }.and_then(Manager::of).ok());
    let loaded = loaded.ok_or_else(|| {
        format!(
            "cannot load the ODBC driver manager {}; install unixODBC and your database's driver, or name the library \
             in {VARIABLE}",
            names[0].display()
        )
    })?;
    Ok(MANAGER.get_or_init(|| loaded))
}
