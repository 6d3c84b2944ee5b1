//! Translates the compact syntax into the XML syntax, with each element on the line that it came from.
//!
//! So one reader applies all rules of the language, and annotations hold Schematron just as they do in XML.

mod annotations;
mod declarations;
mod lexer;
mod parser;
mod tokens;
mod xml;

pub(super) use lexer::SyntaxError;

pub(super) fn to_xml(text: &str) -> Result<String, SyntaxError> {
    Ok(parser::parse(tokens::Tokens::new(lexer::split(text)?))?.written())
}
