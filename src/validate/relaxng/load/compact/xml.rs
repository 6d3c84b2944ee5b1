//! The XML that the compact syntax stands for, and its text.

use crate::model::escape_attribute;

pub(super) struct Xml {
    pub tag: String,
    /// Where it stands in the compact syntax.
    pub line: u64,
    pub is_annotation: bool,
    pub attributes: Vec<(String, String)>,
    pub content: Vec<Content>,
}

pub(super) enum Content {
    Element(Xml),
    Text(String),
}

impl Xml {
    pub(super) fn new(tag: &str, line: u64) -> Self {
        Self { tag: tag.to_owned(), line, is_annotation: false, attributes: Vec::new(), content: Vec::new() }
    }

    /// An element on the line of its first child.
    pub(super) fn around(tag: &str, children: Vec<Self>) -> Self {
        Self::new(tag, children.first().map_or(1, |first| first.line)).with_children(children)
    }

    pub(super) fn with(self, attribute: &str, value: &str) -> Self {
        self.with_optional(attribute, Some(value))
    }

    pub(super) fn with_optional(mut self, attribute: &str, value: Option<&str>) -> Self {
        if let Some(value) = value {
            self.attributes.push((attribute.to_owned(), value.to_owned()));
        }
        self
    }

    pub(super) fn with_children(mut self, children: Vec<Self>) -> Self {
        self.content.extend(children.into_iter().map(Content::Element));
        self
    }

    pub(super) fn with_text(mut self, text: String) -> Self {
        self.content.push(Content::Text(text));
        self
    }

    pub(super) fn written(&self) -> String {
        let mut writer = Writer { out: String::new(), line: 1, end_of_tag: 0 };
        writer.element(self);
        writer.out
    }
}

struct Writer {
    out: String,
    line: u64,
    /// Where the latest `>` is. Line breaks go before it, where they are no content.
    end_of_tag: usize,
}

impl Writer {
    fn element(&mut self, element: &Xml) {
        let breaks = element.line.saturating_sub(self.line);
        self.out.insert_str(self.end_of_tag, &"\n".repeat(breaks as usize));
        self.line += breaks;
        self.out.push_str(&format!("<{}", element.tag));
        for (name, value) in &element.attributes {
            self.out.push_str(&format!(" {name}=\""));
            escape_attribute(value, &mut self.out);
            self.out.push('"');
        }
        self.end_tag();
        for content in &element.content {
            match content {
                Content::Element(child) => self.element(child),
                // Text is escaped as an attribute is, so that its line breaks take no lines.
                Content::Text(text) => escape_attribute(text, &mut self.out),
            }
        }
        self.out.push_str(&format!("</{}", element.tag));
        self.end_tag();
    }

    fn end_tag(&mut self) {
        self.end_of_tag = self.out.len();
        self.out.push('>');
    }
}
