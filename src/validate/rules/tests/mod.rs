//! Tests of the rules as a whole. Each check has its own beside it.

mod loading;
mod running;
mod totals;
