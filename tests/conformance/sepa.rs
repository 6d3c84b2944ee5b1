//! The SEPA sample against the official schema.
