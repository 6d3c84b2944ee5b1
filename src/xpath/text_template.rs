//! Text with `{EXPR}` where values go.

use std::sync::Arc;

use super::{Expression, StaticContext, SyntaxError, compile};

#[derive(Debug, Clone)]
pub(crate) struct TextTemplate {
    parts: Vec<TextPart>,
}

#[derive(Debug, Clone)]
pub(crate) enum TextPart {
    /// Never empty, and never beside another literal.
    Literal(String),
    Value(Expression),
}

impl TextTemplate {
    /// `{{` and `}}` stand for braces, and so does a `}` that closes a `{{`.
    pub(crate) fn compile(text: &str, context: &mut StaticContext<'_>) -> Result<Self, SyntaxError> {
        let source: Arc<str> = text.into();
        let (mut template, mut offset) = (Self { parts: Vec::new() }, 0);
        let mut open_braces = 0usize;
        while let Some(brace) = text[offset..].find(['{', '}']).map(|found| offset + found) {
            let (is_opening, is_doubled) =
                (text[brace..].starts_with('{'), text[brace + 1..].starts_with(&text[brace..=brace]));
            if is_doubled || (!is_opening && open_braces > 0) {
                open_braces = open_braces.saturating_add_signed(if is_opening { 1 } else { -1 });
                template.push_literal(&text[offset..=brace]);
                offset = brace + 1 + usize::from(is_doubled);
            } else if !is_opening {
                return Err(SyntaxError::new(brace, "this } closes no {; write }} for a brace"));
            } else {
                template.push_literal(&text[offset..brace]);
                let (root, span) = Expression::parse(text, brace + 1, "}", context)?;
                offset = span.end + 1;
                template.parts.push(TextPart::Value(compile::compile(root, &source, span, context)?));
            }
        }
        template.push_literal(&text[offset..]);
        Ok(template)
    }

    fn push_literal(&mut self, text: &str) {
        match self.parts.last_mut() {
            Some(TextPart::Literal(last)) => last.push_str(text),
            _ if text.is_empty() => {}
            _ => self.parts.push(TextPart::Literal(text.to_owned())),
        }
    }

    pub(crate) fn into_parts(self) -> Vec<TextPart> {
        self.parts
    }

    pub(crate) fn parts(&self) -> &[TextPart] {
        &self.parts
    }
}
