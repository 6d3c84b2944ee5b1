//! Keeps a run within its limit on memory.

mod limit;

pub use limit::{BadMemoryLimit, MemoryLimit};
