//! Reads which schemas a document names, by `<?xml-model?>` or by the location hints of XSD.

use std::io::{self, BufRead, Read};
use std::path::Path;

use memchr::memmem;

use super::XmlFile;
use crate::libxml::{Handler, StartTag, Stop};
use crate::model::{Name, XML_NAMESPACE, XSI_NAMESPACE};

/// Both `schemaLocation` and `noNamespaceSchemaLocation` end in this.
const HINT: &[u8] = b"chemaLocation";
const MODEL: &str = "xml-model";
const PROLOG_BUFFER_BYTES: usize = 4096;
const SEARCH_BYTES: u64 = 256 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum SchemaKind {
    Xsd,
    Dtd,
    RelaxNg,
    RelaxNgCompact,
    Schematron,
}

impl SchemaKind {
    const ENDINGS: [(&str, Self); 5] = [
        ("xsd", Self::Xsd),
        ("dtd", Self::Dtd),
        ("rng", Self::RelaxNg),
        ("rnc", Self::RelaxNgCompact),
        ("sch", Self::Schematron),
    ];

    pub(crate) fn by_ending(path: &Path) -> Option<Self> {
        let ending = path.extension()?;
        Self::ENDINGS.into_iter().find(|(known, _)| ending.eq_ignore_ascii_case(known)).map(|(_, kind)| kind)
    }

    /// By the `type` and the `schematypens` of an `<?xml-model?>`.
    fn of_model(media_type: Option<&str>, namespace: Option<&str>) -> Option<Self> {
        match (media_type, namespace) {
            (Some("application/relax-ng-compact-syntax"), _) => Some(Self::RelaxNgCompact),
            (Some("application/xml-dtd"), _) => Some(Self::Dtd),
            (_, Some("http://www.w3.org/2001/XMLSchema")) => Some(Self::Xsd),
            (_, Some("http://relaxng.org/ns/structure/1.0")) => Some(Self::RelaxNg),
            (_, Some("http://purl.oclc.org/dsdl/schematron")) => Some(Self::Schematron),
            _ => None,
        }
    }
}

/// A schema as a document names it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct NamedSchema {
    pub location: String,
    /// The namespace that a hint gives it.
    pub namespace: Option<String>,
    /// None if only the file's ending can tell.
    pub kind: Option<SchemaKind>,
    /// The Schematron phase to run.
    pub phase: Option<String>,
}

/// All that one document names.
#[derive(Default)]
pub(crate) struct NamedSchemas {
    /// In the order of the file.
    pub schemas: Vec<NamedSchema>,
    /// For each, the offset of the tag or the instruction that names it.
    pub offsets: Vec<u64>,
    pub root: Option<Name>,
    /// The XSDs are named only for what lies inside the root element, as for the payload of a message.
    pub are_for_inner_parts: bool,
}

impl NamedSchema {
    fn is_of(&self, kinds: &[SchemaKind]) -> bool {
        self.kind.or(SchemaKind::by_ending(Path::new(&self.location))).is_some_and(|kind| kinds.contains(&kind))
    }
}

/// A file that is not well-formed may give only some, and the next reading reports it.
pub(crate) fn named_schemas(file: &XmlFile) -> io::Result<NamedSchemas> {
    if file.json.is_some() {
        return Ok(NamedSchemas::default());
    }
    let mut text = file.reader_at(0, PROLOG_BUFFER_BYTES)?;
    let head = text.fill_buf()?;
    // Most small files name nothing, and need not be parsed twice to show it.
    if head.len() as u64 == file.len() && [HINT, MODEL.as_bytes()].iter().all(|word| memmem::find(head, word).is_none())
    {
        return Ok(NamedSchemas::default());
    }
    let model_offsets: Vec<_> = memmem::find_iter(head, "<?xml-model").map(|offset| offset as u64).collect();
    let mut reader = Reader { model_offsets: &model_offsets, ..Reader::default() };
    let _ = file.parse_start(&mut reader);
    let (root, has_root_hint) = (reader.root, reader.hints > 0);
    // An inner element may name the schema of what a wildcard lets in.
    if count_hints(file)? > reader.hints {
        reader = Reader { model_offsets: &model_offsets, reads_all: true, ..Reader::default() };
        let _ = file.parse(&mut reader);
    }
    let (schemas, offsets): (Vec<_>, Vec<_>) = reader.named.into_iter().unzip();
    let root_namespace = root.map(|root| root.namespace().as_str()).filter(|namespace| !namespace.is_empty());
    let is_for_root = |named: &NamedSchema| {
        named.is_of(&[SchemaKind::Xsd]) && (named.namespace.is_none() || named.namespace.as_deref() == root_namespace)
    };
    let has_grammar = || {
        let grammars = [SchemaKind::Dtd, SchemaKind::RelaxNg, SchemaKind::RelaxNgCompact];
        let has_own_dtd = file.dtd()?.is_some_and(|own| !own.dtd.elements.is_empty());
        io::Result::Ok(has_own_dtd || schemas.iter().any(|named| named.is_of(&grammars)))
    };
    // With no other schema, a hint on the root for another namespace is a slip, which must not pass.
    let are_for_inner_parts = match has_root_hint {
        true => !schemas.iter().any(is_for_root) && has_grammar()?,
        false => !schemas[..reader.models].iter().any(is_for_root),
    };
    Ok(NamedSchemas { schemas, offsets, root, are_for_inner_parts })
}

/// Counts the words that may be the names of hints, which is much quicker than parsing.
fn count_hints(file: &XmlFile) -> io::Result<usize> {
    let (mut count, mut window, finder) = (0, Vec::new(), memmem::Finder::new(HINT));
    for start in (0..file.len()).step_by(SEARCH_BYTES as usize) {
        window.clear();
        file.reader_at(start, 0)?.take(SEARCH_BYTES + HINT.len() as u64 - 1).read_to_end(&mut window)?;
        count += finder.find_iter(&window).count();
    }
    Ok(count)
}

#[derive(Default)]
struct Reader<'a> {
    /// The parser gives no offsets for instructions, so those that are still to come were searched for.
    model_offsets: &'a [u64],
    named: Vec<(NamedSchema, u64)>,
    /// The instructions that belong to a group, with its name. They are alternatives to those that have none.
    grouped: Vec<(String, (NamedSchema, u64))>,
    /// The namespaces that have a hint. The first hint for each holds.
    namespaces: hashbrown::HashSet<Option<String>>,
    hints: usize,
    /// How many of `named` come from instructions.
    models: usize,
    root: Option<Name>,
    reads_all: bool,
}

impl Reader<'_> {
    fn add_hint(&mut self, namespace: Option<&str>, location: &str, offset: u64) {
        let namespace = namespace.map(str::to_owned);
        let is_built_in = matches!(namespace.as_deref(), Some(XSI_NAMESPACE | XML_NAMESPACE));
        if !is_built_in && self.namespaces.insert(namespace.clone()) {
            let kind = Some(SchemaKind::Xsd);
            self.named.push((NamedSchema { location: location.to_owned(), namespace, kind, phase: None }, offset));
        }
    }

    /// If every instruction belongs to a group, the first group holds.
    fn settle_groups(&mut self) {
        if let ([], Some((first, _))) = (&self.named[..], self.grouped.first()) {
            self.named.extend(self.grouped.iter().filter(|(group, _)| group == first).map(|(_, named)| named.clone()));
        }
    }
}

impl Handler for Reader<'_> {
    fn start(&mut self, tag: &StartTag<'_>) -> Result<(), Stop> {
        if self.root.is_none() {
            self.settle_groups();
            (self.root, self.models) = (Some(tag.name), self.named.len());
        }
        for (name, value) in tag.attributes.iter().filter(|(name, _)| name.namespace().as_str() == XSI_NAMESPACE) {
            match name.local().as_str() {
                "schemaLocation" => {
                    // A word without a partner is tried both as a namespace and as a location.
                    for pair in value.split_ascii_whitespace().collect::<Vec<_>>().chunks(2) {
                        self.add_hint(Some(pair[0]), pair[pair.len() - 1], tag.offset);
                    }
                }
                "noNamespaceSchemaLocation" if value.trim_ascii().is_empty() => {}
                "noNamespaceSchemaLocation" => self.add_hint(None, value.trim_ascii(), tag.offset),
                _ => continue,
            }
            self.hints += 1;
        }
        if self.reads_all { Ok(()) } else { Err(Stop::Halted) }
    }

    fn end(&mut self, _: u64) -> Result<(), Stop> {
        Ok(())
    }

    fn instruction(&mut self, target: Name, text: &str) -> Result<(), Stop> {
        if self.root.is_some() || target.qualified() != MODEL {
            return Ok(());
        }
        // Its content has the form of a tag's attributes. One that cannot be read names a schema that is never found.
        let tag = format!("<model {text}/>");
        let parsed = roxmltree::Document::parse(&tag).ok();
        let value =
            |name| parsed.as_ref()?.root_element().attribute(name).map(str::trim).filter(|value| !value.is_empty());
        let named = NamedSchema {
            location: value("href").unwrap_or_default().to_owned(),
            namespace: None,
            kind: SchemaKind::of_model(value("type"), value("schematypens")),
            phase: value("phase").map(str::to_owned),
        };
        let named = (named, self.model_offsets.split_off_first().copied().unwrap_or(0));
        match value("group") {
            Some(group) => self.grouped.push((group.to_owned(), named)),
            None => self.named.push(named),
        }
        Ok(())
    }
}
