//! A template being put together, and how it is laid out as text.

use crate::model::wording::is_unprintable;
use crate::model::{escape_attribute, escape_text};

const WIDTH: usize = 120;
const INDENT: &str = "  ";

/// A `g:` attribute, by its local name.
pub(super) type Directive = (&'static str, String);

/// An element. Its texts may hold placeholders, and are not yet escaped for XML.
#[derive(Default)]
pub(super) struct Draft {
    pub name: String,
    /// Each prefix, which may be empty, with its namespace.
    pub declarations: Vec<(String, String)>,
    pub directives: Vec<Directive>,
    pub attributes: Vec<(String, String)>,
    pub content: Vec<Item>,
    /// A comment after the start tag, or above it where it does not fit.
    pub remark: String,
}

pub(super) enum Item {
    Element(Draft),
    Text(String),
    Comment(String),
}

pub(super) fn placeholder(expression: &str) -> String {
    format!("{{{expression}}}")
}

/// Text that comes out as it is.
pub(super) fn literal(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

pub(super) fn each(source: &str) -> Directive {
    ("each", format!("${source}"))
}

impl Draft {
    pub(super) fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub(super) fn children(&self) -> impl Iterator<Item = &Self> {
        self.content.iter().filter_map(|item| if let Item::Element(child) = item { Some(child) } else { None })
    }

    pub(super) fn has_text(&self) -> bool {
        self.content.iter().any(|item| matches!(item, Item::Text(_)))
    }

    pub(super) fn has(&self, directive: &str) -> bool {
        self.directives.iter().any(|(own, _)| *own == directive)
    }

    /// The first element that passes `test`, this one included.
    pub(super) fn find(&self, test: &impl Fn(&Self) -> bool) -> Option<&Self> {
        if test(self) { Some(self) } else { self.children().find_map(|child| child.find(test)) }
    }

    /// The text of the template that has this root.
    pub(super) fn into_template(mut self) -> String {
        let is_taken = |prefix: &String| {
            self.find(&|element| element.declarations.iter().any(|(declared, _)| declared == prefix)).is_some()
        };
        let prefix = (0..).map(|length| format!("g{}", "g".repeat(length))).find(|prefix| !is_taken(prefix));
        let mut printer = Printer { prefix: prefix.unwrap_or_default(), out: String::new() };
        self.declarations.push((printer.prefix.clone(), "urn:xmlgate".to_owned()));
        printer.block(&self, 0);
        printer.out
    }
}

struct Printer {
    /// The namespace prefix of the directives.
    prefix: String,
    out: String,
}

impl Printer {
    fn block(&mut self, element: &Draft, depth: usize) {
        let indent = INDENT.repeat(depth);
        // White space among text would be written out.
        let is_inline = element.has_text() || element.content.is_empty();
        let opening = |gap: &str| match is_inline {
            true => self.inline(element, gap),
            false => self.start_tag(element, gap) + ">",
        };
        let mut line = indent.clone() + &opening(" ");
        if width(&line) > WIDTH && element.declarations.len() + element.attributes.len() > 1 {
            line = indent.clone() + &opening(&format!("\n{indent}{INDENT}{INDENT}"));
        }
        let remark = comment_text(&element.remark);
        if width(&line) + width(&remark) + "  <!--  -->".len() > WIDTH {
            self.comment(&remark, &indent);
        } else if !remark.is_empty() {
            line += &format!("  <!-- {remark} -->");
        }
        self.out += &(line + "\n");
        if is_inline {
            return;
        }
        for item in &element.content {
            match item {
                Item::Element(child) => self.block(child, depth + 1),
                Item::Comment(text) => self.comment(&comment_text(text), &(indent.clone() + INDENT)),
                Item::Text(_) => {}
            }
        }
        self.out += &format!("{indent}</{}>\n", element.name);
    }

    fn inline(&self, element: &Draft, gap: &str) -> String {
        let mut out = self.start_tag(element, gap);
        if element.content.is_empty() {
            return out + "/>";
        }
        out.push('>');
        for item in &element.content {
            match item {
                Item::Element(child) => out += &self.inline(child, " "),
                Item::Text(text) => escape_text(text, &mut out),
                Item::Comment(_) => {}
            }
        }
        out + "</" + &element.name + ">"
    }

    /// The start tag without its `>`. `gap` is written between attributes.
    fn start_tag(&self, element: &Draft, gap: &str) -> String {
        let declarations = element.declarations.iter().map(|(prefix, namespace)| {
            (if prefix.is_empty() { "xmlns".to_owned() } else { format!("xmlns:{prefix}") }, namespace)
        });
        let directives = element.directives.iter().map(|(name, value)| (format!("{}:{name}", self.prefix), value));
        let attributes = element.attributes.iter().map(|(name, value)| (name.clone(), value));
        let mut out = format!("<{}", element.name);
        for (position, (name, value)) in declarations.chain(directives).chain(attributes).enumerate() {
            out += &format!("{}{name}=\"", if position == 0 { " " } else { gap });
            escape_attribute(value, &mut out);
            out.push('"');
        }
        out
    }

    fn comment(&mut self, text: &str, indent: &str) {
        if text.is_empty() {
            return;
        }
        let mut line = format!("{indent}<!--");
        for (position, word) in text.split(' ').enumerate() {
            if position > 0 && width(&line) + width(word) + "  -->".len() > WIDTH {
                self.out += &(line + "\n");
                line = format!("{indent}    ");
            }
            line += &format!(" {word}");
        }
        self.out += &(line + " -->\n");
    }
}

fn width(text: &str) -> usize {
    text.chars().count()
}

/// Puts the text on one line, and removes whatever would end a comment.
pub(super) fn comment_text(text: &str) -> String {
    let words = text.split(|letter: char| letter.is_whitespace() || is_unprintable(letter));
    let line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    line.replace("--", "- -").replace("--", "- -")
}
