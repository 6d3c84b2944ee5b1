//! Safe wrappers over ODBC's driver manager. They lie here so that one module has all calls into C.

mod handles;
mod manager;

pub(crate) use handles::{Description, Diagnostic, Parameter, Session, Statement};
pub(crate) use manager::manager;
