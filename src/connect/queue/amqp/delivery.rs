//! A message that was taken from a queue: its id, and its body as text where the message names an encoding.

use std::any::Any;
use std::borrow::Cow;
use std::io::Read;

use fe2o3_amqp::link::delivery::DeliveryInfo;

use super::message::{Message, Payload, Property};
use crate::charset::Charset;
use crate::connect::queue::broker::Delivery;
use crate::input::table::Body;

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";

pub(super) struct AmqpDelivery {
    pub(super) info: DeliveryInfo,
    /// All of its sections, as the broker sent them.
    encoded: Vec<u8>,
    body: Body<'static>,
    /// Whether the body came as bytes, and was decoded with the `charset` of its content type.
    is_decoded: bool,
}

impl AmqpDelivery {
    pub(super) fn new(info: DeliveryInfo, encoded: Vec<u8>) -> Self {
        let message = Message::parse(&encoded);
        let content_type = message.get(Property::ContentType).and_then(|value| value.as_text());
        let (body, is_decoded) = match (message.payload(), content_type.and_then(charset_in)) {
            (Payload::Bytes(bytes), None) => (Body::Bytes(bytes.into()), false),
            (Payload::Bytes(bytes), Some(label)) => (decoded(&bytes, &label), !bytes.starts_with(GZIP_MAGIC)),
            (Payload::Text(text), _) => (decoded(text, "UTF-8"), false),
            (Payload::Other(_), _) => (Body::Unreadable("the message's body is neither text nor bytes".into()), false),
        };
        Self { info, encoded, body, is_decoded }
    }

    /// Returns `None` for a message that came over another protocol.
    pub(super) fn downcast(delivery: &dyn Delivery) -> Option<&Self> {
        (delivery as &dyn Any).downcast_ref()
    }

    pub(super) fn message(&self) -> Message<'_> {
        Message::parse(&self.encoded)
    }

    /// Whether `output` is the whole body, decoded from the encoding that the content type names.
    pub(super) fn decodes_to(&self, output: &[u8]) -> bool {
        self.is_decoded && self.body.bytes() == Ok(output)
    }
}

impl Delivery for AmqpDelivery {
    fn body(&self) -> &Body<'_> {
        &self.body
    }

    fn id(&self) -> Option<String> {
        let message = self.message();
        let id = message.get(Property::MessageId)?;
        let text = match (id.as_unsigned(), id.as_text().map(str::from_utf8)) {
            (Some(number), _) => number.to_string(),
            (_, Some(Ok(text))) => text.to_owned(),
            _ => id.as_text().or(id.as_binary())?.iter().map(|byte| format!("{byte:02x}")).collect(),
        };
        (!text.is_empty()).then_some(text)
    }

    /// These are the body, the correlation id and the application properties.
    fn identifying_parts(&self) -> Vec<Vec<u8>> {
        let message = self.message().forwarded();
        let body = match message.payload() {
            Payload::Bytes(bytes) | Payload::Other(bytes) => bytes,
            Payload::Text(text) => text.to_vec(),
        };
        let properties = message.application_properties.iter().flat_map(|(key, value)| [key, value]);
        let others = message.get(Property::CorrelationId).into_iter().chain(properties);
        [body].into_iter().chain(others.map(|value| value.bytes().to_vec())).collect()
    }
}

/// The `charset` parameter of a media type.
fn charset_in(content_type: &[u8]) -> Option<String> {
    let content_type = String::from_utf8_lossy(content_type);
    let mut parameters = content_type.split(';').skip(1).filter_map(|parameter| parameter.split_once('='));
    let (_, label) = parameters.find(|(name, _)| name.trim().eq_ignore_ascii_case("charset"))?;
    Some(label.trim().trim_matches('"').to_owned()).filter(|label| !label.is_empty())
}

/// As RFC 7303 has it, a byte order mark comes before the `charset`, and that before an XML declaration.
fn decoded(bytes: &[u8], label: &str) -> Body<'static> {
    let decode = || {
        let mut bytes = Cow::Borrowed(bytes);
        if bytes.starts_with(GZIP_MAGIC) {
            let mut unpacked = Vec::new();
            let read = flate2::read::MultiGzDecoder::new(&*bytes).read_to_end(&mut unpacked);
            read.map_err(|error| format!("the message is damaged or cut short: {error}"))?;
            bytes = unpacked.into();
        }
        let (charset, start) = match Charset::of_bom(&bytes) {
            Some(marked) => marked,
            None => {
                // Without a mark, the first character tells the byte order: in JSON and in XML it is ASCII.
                let is_big_endian = label.eq_ignore_ascii_case("UTF-16") && bytes.first() == Some(&0);
                let charset = Charset::for_label(if is_big_endian { "UTF-16BE" } else { label });
                (charset.map_err(|error| format!("the message's content type names an {error}"))?, 0)
            }
        };
        let text = charset.decode(&bytes[start..]).map_err(|error| {
            format!("the message is sent as {}, but its line {} is not in that encoding", charset.name(), error.line())
        })?;
        Ok(declaring_utf8(text.into_owned()))
    };
    decode().map_or_else(Body::Unreadable, |text: String| Body::Text(text.into()))
}

/// Text is passed on as UTF-8, so an XML declaration must say so. Spaces keep all that follows in its column.
fn declaring_utf8(mut text: String) -> String {
    let label = || {
        if !text.starts_with("<?xml") {
            return None;
        }
        let (declaration, _) = text.split_once("?>")?;
        let (before, rest) = declaration.split_once("encoding")?;
        let quote = rest.find(['"', '\''])?;
        let length = rest[quote + 1..].find(['"', '\''])?;
        let start = before.len() + "encoding".len() + quote;
        let is_declaration = before["<?xml".len()..].starts_with(char::is_whitespace);
        is_declaration.then_some(start..start + length + 2)
    };
    if let Some(quoted) = label()
        && !text[quoted.start + 1..quoted.end - 1].eq_ignore_ascii_case("UTF-8")
    {
        let width = quoted.len();
        text.replace_range(quoted, &format!("{:width$}", "\"UTF-8\""));
    }
    text
}
