//! Safe wrappers over ODBC's handles. All text is passed as UTF-16, so no locale has a say in it.

use std::marker::PhantomData;
use std::ptr::{null_mut, without_provenance_mut};

use super::manager::{Handle, Manager, Pointer};

const ENVIRONMENT: i16 = 1;
const CONNECTION: i16 = 2;
const STATEMENT: i16 = 3;

const SUCCESS: i16 = 0;
const SUCCESS_WITH_INFO: i16 = 1;
const NO_DATA: i16 = 100;
const NULL_DATA: isize = -1;

const C_WCHAR: i16 = -8;
const C_BINARY: i16 = -2;
const C_BIT: i16 = -7;
const C_FLOAT: i16 = 7;
const C_DOUBLE: i16 = 8;

const LOGIN_SECONDS: usize = 30;
/// The room that the first part of a value is read into.
const FIRST_PART_BYTES: usize = 1024;

/// The first error that a driver reports.
#[derive(Debug)]
pub(crate) struct Diagnostic {
    pub state: String,
    pub code: i32,
    pub message: String,
}

pub(crate) type Outcome<T> = Result<T, Diagnostic>;

/// A handle that is freed when it is dropped.
struct Owned {
    manager: &'static Manager,
    kind: i16,
    raw: Handle,
}

impl Owned {
    fn new(manager: &'static Manager, kind: i16, parent: Option<&Self>) -> Outcome<Self> {
        let mut new = Self { manager, kind, raw: null_mut() };
        // SAFETY: the parent is a live handle, or null for an environment, and `raw` can be written.
        let status =
            unsafe { (manager.alloc_handle)(kind, parent.map_or(null_mut(), |parent| parent.raw), &mut new.raw) };
        parent.unwrap_or(&new).check(status)?;
        Ok(new)
    }

    /// Takes what the last call on this handle returned. False means that there is no data.
    fn check(&self, status: i16) -> Outcome<bool> {
        match status {
            SUCCESS | SUCCESS_WITH_INFO => Ok(true),
            NO_DATA => Ok(false),
            _ => Err(self.diagnostic()),
        }
    }

    #[cold]
    fn diagnostic(&self) -> Diagnostic {
        let mut state = [0; 6];
        let mut message = [0; 1024];
        let mut code = 0;
        // SAFETY: the handle is live or null, `state` has room for five characters and a zero, and the room of `message`
        // is passed with it.
        unsafe {
            let room = message.len() as i16 - 1;
            (self.manager.get_diag_rec)(
                self.kind,
                self.raw,
                1,
                state.as_mut_ptr(),
                &mut code,
                message.as_mut_ptr(),
                room,
                &mut 0,
            )
        };
        Diagnostic { state: until_zero(&state), code, message: until_zero(&message) }
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        if !self.raw.is_null() {
            // SAFETY: `new` made this handle, nothing else frees it, and the handles made from it are gone.
            unsafe { (self.manager.free_handle)(self.kind, self.raw) };
        }
    }
}

fn until_zero(units: &[u16]) -> String {
    String::from_utf16_lossy(units.split(|&unit| unit == 0).next().unwrap_or_default())
}

fn wide(text: &str) -> Vec<u16> {
    text.encode_utf16().collect()
}

/// A connection. It starts out committing each statement, and dropping it rolls back what is not committed.
pub(crate) struct Session {
    connection: Owned,
    /// This field must come last, since it must outlive the connection.
    _environment: Owned,
}

impl Session {
    pub(crate) fn connect(manager: &'static Manager, connection_string: &str) -> Outcome<Self> {
        const ODBC_VERSION: i32 = 200;
        const LOGIN_TIMEOUT: i32 = 103;
        const NO_PROMPT: u16 = 0;
        const ENDS_IN_ZERO: i16 = -3;
        let environment = Owned::new(manager, ENVIRONMENT, None)?;
        // SAFETY: the handle is live, and this attribute is a number that is passed in place of a pointer.
        let code = unsafe { (manager.set_env_attr)(environment.raw, ODBC_VERSION, without_provenance_mut(3), 0) };
        environment.check(code)?;
        let session =
            Self { connection: Owned::new(manager, CONNECTION, Some(&environment))?, _environment: environment };
        session.set(LOGIN_TIMEOUT, LOGIN_SECONDS)?;
        let text = wide(&format!("{connection_string}\0"));
        let raw = session.connection.raw;
        // SAFETY: the handle is live, the text ends in a zero, and no completed text is asked for.
        session.connection.check(unsafe {
            (manager.driver_connect)(raw, null_mut(), text.as_ptr(), ENDS_IN_ZERO, null_mut(), 0, &mut 0, NO_PROMPT)
        })?;
        Ok(session)
    }

    /// From now on, only [`Self::commit`] commits.
    pub(crate) fn begin(&self) -> Outcome<()> {
        const AUTOCOMMIT: i32 = 102;
        self.set(AUTOCOMMIT, 0)
    }

    pub(crate) fn commit(&self) -> Outcome<()> {
        self.end(0)
    }

    pub(crate) fn roll_back(&self) -> Outcome<()> {
        self.end(1)
    }

    /// Such as `MariaDB` or `Microsoft SQL Server`.
    pub(crate) fn product(&self) -> Outcome<String> {
        const DBMS_NAME: u16 = 17;
        let Owned { manager, raw, .. } = self.connection;
        let mut name = [0u16; 128];
        // SAFETY: the handle is live, and the room of `name` is passed with it, in bytes.
        let status =
            unsafe { (manager.get_info)(raw, DBMS_NAME, name.as_mut_ptr().cast(), size_of_val(&name) as i16, &mut 0) };
        self.connection.check(status).map(|_| until_zero(&name))
    }

    /// Runs a statement that has no parameters.
    pub(crate) fn run(&self, sql: &str) -> Outcome<Statement<'_>> {
        self.statement(sql, self.connection.manager.exec_direct)
    }

    pub(crate) fn prepare(&self, sql: &str) -> Outcome<Statement<'_>> {
        self.statement(sql, self.connection.manager.prepare)
    }

    fn statement(
        &self,
        sql: &str,
        take: unsafe extern "C" fn(Handle, *const u16, i32) -> i16,
    ) -> Outcome<Statement<'_>> {
        let handle = Owned::new(self.connection.manager, STATEMENT, Some(&self.connection))?;
        let sql = wide(sql);
        // SAFETY: the handle is live, and the length of the text is passed with it, in characters.
        handle.check(unsafe { take(handle.raw, sql.as_ptr(), sql.len().try_into().unwrap_or(i32::MAX)) })?;
        Ok(Statement { handle, bound: Vec::new(), session: PhantomData })
    }

    fn set(&self, attribute: i32, value: usize) -> Outcome<()> {
        let Owned { manager, raw, .. } = self.connection;
        // SAFETY: the handle is live, and the callers' attributes are numbers that are passed in place of a pointer.
        self.connection
            .check(unsafe { (manager.set_connect_attr)(raw, attribute, without_provenance_mut(value), 0) })
            .map(drop)
    }

    fn end(&self, completion: i16) -> Outcome<()> {
        let Owned { manager, raw, .. } = self.connection;
        // SAFETY: the handle is a live connection.
        self.connection.check(unsafe { (manager.end_tran)(CONNECTION, raw, completion) }).map(drop)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // Oracle would commit when it disconnects. If this fails, the connection is lost, and the server rolls back.
        _ = self.roll_back();
        // SAFETY: the handle is live, and its statements are gone, since they borrow the session.
        unsafe { (self.connection.manager.disconnect)(self.connection.raw) };
    }
}

/// The value of a parameter, and how it is declared to the driver.
pub(crate) struct Parameter {
    data: Data,
    sql_type: i16,
    size: usize,
    /// The bytes of the data, or [`NULL_DATA`].
    length: isize,
}

enum Data {
    Text(Vec<u16>),
    Binary(Vec<u8>),
}

impl Parameter {
    /// `has_max_types` is for SQL Server, which declares a long value by a size of 0.
    pub(crate) fn text(text: Option<&str>, has_max_types: bool) -> Self {
        const WVARCHAR: i16 = -9;
        const WLONGVARCHAR: i16 = -10;
        const SHORT: usize = 2000;
        let mut units = wide(text.unwrap_or_default());
        let length = if text.is_some() { size_of_val(&units[..]).cast_signed() } else { NULL_DATA };
        let (sql_type, size) = match units.len() {
            ..=SHORT => (WVARCHAR, SHORT),
            _ if has_max_types => (WVARCHAR, 0),
            long => (WLONGVARCHAR, long),
        };
        // Some drivers look for a zero at the end, whatever the length says.
        units.push(0);
        Self { data: Data::Text(units), sql_type, size, length }
    }

    pub(crate) fn binary(bytes: Option<Vec<u8>>) -> Self {
        const LONGVARBINARY: i16 = -4;
        let length = bytes.as_ref().map_or(NULL_DATA, |bytes| bytes.len().cast_signed());
        let mut bytes = bytes.unwrap_or_default();
        let size = bytes.len().max(1);
        bytes.push(0);
        Self { data: Data::Binary(bytes), sql_type: LONGVARBINARY, size, length }
    }
}

/// A column of a result.
pub(crate) struct Description {
    pub name: String,
    pub sql_type: isize,
    /// The database's own name for the type, in lower case.
    pub type_name: String,
}

pub(crate) struct Statement<'s> {
    handle: Owned,
    /// The driver points into these. This field must come after the handle, so that it is dropped later.
    bound: Vec<Parameter>,
    session: PhantomData<&'s Session>,
}

impl Statement<'_> {
    /// Runs a prepared statement.
    pub(crate) fn execute(&mut self, parameters: Vec<Parameter>) -> Outcome<()> {
        const RESET_PARAMS: u16 = 3;
        const INPUT: i16 = 1;
        let Owned { manager, raw, .. } = self.handle;
        // SAFETY: the handle is live. After this the driver no longer points into the earlier parameters.
        self.handle.check(unsafe { (manager.free_stmt)(raw, RESET_PARAMS) })?;
        self.bound = parameters;
        for (Parameter { data, sql_type, size, length }, number) in self.bound.iter_mut().zip(1..=u16::MAX) {
            let (c_type, data): (_, Pointer) = match data {
                Data::Text(units) => (C_WCHAR, units.as_mut_ptr().cast()),
                Data::Binary(bytes) => (C_BINARY, bytes.as_mut_ptr().cast()),
            };
            // SAFETY: the data has at least `length` bytes. Both lie in `self.bound`, which does not change until the
            // parameters are reset or the handle is freed.
            self.handle.check(unsafe {
                (manager.bind_parameter)(
                    raw,
                    number,
                    INPUT,
                    c_type,
                    *sql_type,
                    *size,
                    0,
                    data,
                    (*length).max(0),
                    length,
                )
            })?;
        }
        // SAFETY: the handle and all that is bound to it are live.
        self.handle.check(unsafe { (manager.execute)(raw) }).map(drop)
    }

    /// Passes over the results that are left, any of which may be an error. Returns the last count of changed rows,
    /// which is that of the statement itself, and not of its triggers.
    pub(crate) fn finish(&mut self) -> Outcome<u64> {
        let Owned { manager, raw, .. } = self.handle;
        let mut changed = 0;
        loop {
            let mut count = -1;
            // SAFETY: the handle is live, and `count` can be written.
            self.handle.check(unsafe { (manager.row_count)(raw, &mut count) })?;
            changed = count.try_into().unwrap_or(changed);
            // SAFETY: the handle is live.
            if !self.handle.check(unsafe { (manager.more_results)(raw) })? {
                return Ok(changed);
            }
        }
    }

    pub(crate) fn columns(&self) -> Outcome<Vec<Description>> {
        const NAME: u16 = 1011;
        const CONCISE_TYPE: u16 = 2;
        const TYPE_NAME: u16 = 14;
        let mut count = 0;
        // SAFETY: the handle is live, and `count` can be written.
        self.handle.check(unsafe { (self.handle.manager.num_result_cols)(self.handle.raw, &mut count) })?;
        let describe = |column| {
            Ok(Description {
                name: self.attribute(column, NAME)?.0,
                sql_type: self.attribute(column, CONCISE_TYPE)?.1,
                type_name: self.attribute(column, TYPE_NAME)?.0.to_lowercase(),
            })
        };
        (1..=count.cast_unsigned()).map(describe).collect()
    }

    /// An attribute is either text or a number.
    fn attribute(&self, column: u16, field: u16) -> Outcome<(String, isize)> {
        let Owned { manager, raw, .. } = self.handle;
        let mut text = [0u16; 512];
        let mut number = 0;
        // SAFETY: the handle is live, `number` can be written, and the room of `text` is passed with it, in bytes.
        self.handle.check(unsafe {
            (manager.col_attribute)(
                raw,
                column,
                field,
                text.as_mut_ptr().cast(),
                size_of_val(&text) as i16,
                &mut 0,
                &mut number,
            )
        })?;
        Ok((until_zero(&text), number))
    }

    /// Moves to the next row, if there is one.
    pub(crate) fn fetch(&mut self) -> Outcome<bool> {
        // SAFETY: the handle is live, and no column is bound to it.
        self.handle.check(unsafe { (self.handle.manager.fetch)(self.handle.raw) })
    }

    /// Reads a value of the row into `buffer`. None for NULL. Columns count from 1, and must be read in order.
    pub(crate) fn text<'b>(&mut self, column: u16, buffer: &'b mut Vec<u16>) -> Outcome<Option<&'b [u16]>> {
        self.in_parts(column, C_WCHAR, 1, buffer)
    }

    pub(crate) fn binary<'b>(&mut self, column: u16, buffer: &'b mut Vec<u8>) -> Outcome<Option<&'b [u8]>> {
        self.in_parts(column, C_BINARY, 0, buffer)
    }

    pub(crate) fn boolean(&mut self, column: u16) -> Outcome<Option<bool>> {
        Ok(self.number::<u8>(column, C_BIT)?.map(|bit| bit != 0))
    }

    pub(crate) fn float(&mut self, column: u16) -> Outcome<Option<f32>> {
        self.number(column, C_FLOAT)
    }

    pub(crate) fn double(&mut self, column: u16) -> Outcome<Option<f64>> {
        self.number(column, C_DOUBLE)
    }

    fn number<T: Copy + Default>(&mut self, column: u16, c_type: i16) -> Outcome<Option<T>> {
        let mut value = [T::default()];
        Ok(self.read(column, c_type, &mut value)?.map(|_| value[0]))
    }

    /// The driver ends each part with `zeros` units that are not of the value.
    fn in_parts<'b, T: Copy + Default>(
        &mut self,
        column: u16,
        c_type: i16,
        zeros: usize,
        buffer: &'b mut Vec<T>,
    ) -> Outcome<Option<&'b [T]>> {
        let mut filled = 0;
        let mut wanted = FIRST_PART_BYTES;
        loop {
            buffer.resize(buffer.len().max(filled + wanted + zeros), T::default());
            let room = buffer.len() - filled - zeros;
            let Some(bytes_left) = self.read(column, c_type, &mut buffer[filled..])? else { return Ok(None) };
            // A driver that does not know how much is left gives a negative number.
            let left = usize::try_from(bytes_left).map_or(room * 3, |bytes| bytes / size_of::<T>());
            if left <= room {
                return Ok(Some(&buffer[..filled + left]));
            }
            filled += room;
            wanted = left - room;
        }
    }

    /// Returns how many bytes were left of the value before this call, or None for NULL. `T` must be a number type,
    /// and that of `c_type`.
    fn read<T: Copy>(&mut self, column: u16, c_type: i16, room: &mut [T]) -> Outcome<Option<isize>> {
        let Owned { manager, raw, .. } = self.handle;
        let mut left = 0;
        // SAFETY: the handle is live, the size of `room` is passed with it, and any bytes are a valid number.
        self.handle.check(unsafe {
            (manager.get_data)(
                raw,
                column,
                c_type,
                room.as_mut_ptr().cast(),
                size_of_val(room).cast_signed(),
                &mut left,
            )
        })?;
        Ok((left != NULL_DATA).then_some(left))
    }
}
