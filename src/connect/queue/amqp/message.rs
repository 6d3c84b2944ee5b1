//! The sections of an AMQP 1.0 message, and which of their fields go on to another queue.

use super::encoding::{Encoded, Entries};

const HEADER: u8 = 0x70;
const DELIVERY_ANNOTATIONS: u8 = 0x71;
const ANNOTATIONS: u8 = 0x72;
const PROPERTIES: u8 = 0x73;
const APPLICATION_PROPERTIES: u8 = 0x74;
const DATA: u8 = 0x75;
const VALUE: u8 = 0x77;
/// A descriptor may be a name in place of a code. These are in the order of their codes, from `HEADER` on.
const SECTION_NAMES: [&str; 9] = [
    "amqp:header:list",
    "amqp:delivery-annotations:map",
    "amqp:message-annotations:map",
    "amqp:properties:list",
    "amqp:application-properties:map",
    "amqp:data:binary",
    "amqp:amqp-sequence:list",
    "amqp:amqp-value:*",
    "amqp:footer:map",
];

/// RabbitMQ's record of one delivery, and `x-cc`, which would send copies to the queues that it names.
const BROKER_KEYS: [&str; 6] =
    ["x-exchange", "x-routing-key", "x-cc", "x-delivery-count", "x-acquired-count", STREAM_OFFSET];
const STREAM_OFFSET: &str = "x-stream-offset";

/// Positions in the header.
const DURABLE: usize = 0;
const FIRST_ACQUIRER: usize = 3;
const DELIVERY_COUNT: usize = 4;

/// Positions in the properties.
#[derive(Clone, Copy)]
pub(super) enum Property {
    MessageId = 0,
    UserId = 1,
    To = 2,
    CorrelationId = 5,
    ContentType = 6,
    ContentEncoding = 7,
}

#[derive(Default)]
pub(super) struct Message<'a> {
    header: Vec<Encoded<'a>>,
    annotations: Entries<'a>,
    properties: Vec<Encoded<'a>>,
    pub application_properties: Entries<'a>,
    /// The sections of the body and any footer, each with its code.
    body: Vec<(u8, Encoded<'a>)>,
}

/// What a body holds.
pub(super) enum Payload<'m> {
    Bytes(Vec<u8>),
    /// A string. It should be UTF-8.
    Text(&'m [u8]),
    /// Another of the protocol's types, as it is encoded.
    Other(Vec<u8>),
}

impl<'a> Message<'a> {
    /// Bytes that are not a valid message become the body of a new one, so that they can be passed on.
    pub(super) fn parse(bytes: &'a [u8]) -> Self {
        Self::of_sections(bytes)
            .unwrap_or_else(|| Self { body: vec![(DATA, Encoded::binary(bytes))], ..Self::default() })
    }

    fn of_sections(mut bytes: &'a [u8]) -> Option<Self> {
        let mut message = Self::default();
        while !bytes.is_empty() {
            let (descriptor, section) = Encoded::take_described(&mut bytes)?;
            let is_named = |&(code, name): &(u8, &str)| {
                descriptor.as_unsigned() == Some(code.into()) || descriptor.as_text() == Some(name.as_bytes())
            };
            match (HEADER..).zip(SECTION_NAMES).find(is_named)?.0 {
                HEADER => message.header = section.into_list()?,
                // These are meant for the next receiver alone.
                DELIVERY_ANNOTATIONS => {}
                ANNOTATIONS => message.annotations = section.into_map()?,
                PROPERTIES => message.properties = section.into_list()?,
                APPLICATION_PROPERTIES => message.application_properties = section.into_map()?,
                code => message.body.push((code, section)),
            }
        }
        Some(message)
    }

    pub(super) fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        Encoded::list(&self.header).write_described(HEADER, &mut bytes);
        if !self.annotations.is_empty() {
            Encoded::map(&self.annotations).write_described(ANNOTATIONS, &mut bytes);
        }
        Encoded::list(&self.properties).write_described(PROPERTIES, &mut bytes);
        if !self.application_properties.is_empty() {
            Encoded::map(&self.application_properties).write_described(APPLICATION_PROPERTIES, &mut bytes);
        }
        if !self.body.iter().any(|&(code, _)| code <= VALUE) {
            Encoded::binary(&[]).write_described(DATA, &mut bytes);
        }
        for (code, section) in &self.body {
            section.write_described(*code, &mut bytes);
        }
        bytes
    }

    /// Makes the message durable, and removes the fields that only described its last delivery.
    pub(super) fn forwarded(mut self) -> Self {
        self.header.resize(FIRST_ACQUIRER, Encoded::NULL);
        self.header[DURABLE] = Encoded::TRUE;
        // A broker refuses a user id that is not that of the connection.
        self.set(Property::UserId, Encoded::NULL);
        self.set(Property::To, Encoded::NULL);
        for entries in [&mut self.annotations, &mut self.application_properties] {
            entries.retain(|(key, _)| !BROKER_KEYS.iter().any(|name| is_key(key, name)));
        }
        self
    }

    /// As [`Self::forwarded`], but with its user id if the broker will take that from `user`.
    pub(super) fn copied_by(self, user: Option<&str>) -> Self {
        let own_id = self.get(Property::UserId).filter(|id| id.as_binary() == user.map(str::as_bytes)).cloned();
        let mut copy = self.forwarded();
        copy.set(Property::UserId, own_id.unwrap_or(Encoded::NULL));
        copy
    }

    /// How often the queue has delivered this message before, or zero if it does not count deliveries.
    pub(super) fn failed_deliveries(&self) -> u64 {
        let find =
            |name| self.annotations.iter().chain(&self.application_properties).find(|(key, _)| is_key(key, name));
        if find(STREAM_OFFSET).is_some() {
            return 0;
        }
        let is_repeated = !self.header.get(FIRST_ACQUIRER).is_some_and(Encoded::is_true);
        let count_keys: &[&str] = if is_repeated { &["x-delivery-count", "x-acquired-count"] } else { &[] };
        let annotated = count_keys.iter().copied().filter_map(find);
        let counts = annotated.map(|(_, count)| count.as_count().unwrap_or(1));
        counts.chain(self.header.get(DELIVERY_COUNT).and_then(Encoded::as_unsigned)).max().unwrap_or(0)
    }

    pub(super) fn get(&self, property: Property) -> Option<&Encoded<'a>> {
        self.properties.get(property as usize).filter(|value| !value.is_null())
    }

    pub(super) fn set(&mut self, property: Property, value: Encoded<'a>) {
        self.properties.resize(self.properties.len().max(property as usize + 1), Encoded::NULL);
        self.properties[property as usize] = value;
    }

    /// A `value` of `None` removes the property.
    pub(super) fn set_application_property(&mut self, name: &str, value: Option<&str>) {
        self.application_properties.retain(|(key, _)| !is_key(key, name));
        self.application_properties.extend(value.map(|value| (Encoded::string(name), Encoded::string(value))));
    }

    /// Replaces the body, and all that describes it.
    pub(super) fn set_content(&mut self, media_type: &str, bytes: &[u8]) {
        self.body = vec![(DATA, Encoded::binary(bytes))];
        self.set(Property::ContentType, Encoded::symbol(media_type));
        self.set(Property::ContentEncoding, Encoded::NULL);
    }

    pub(super) fn payload(&self) -> Payload<'_> {
        let sections: Vec<_> = self.body.iter().filter(|&&(code, _)| code <= VALUE).map(|(_, value)| value).collect();
        if let Some(parts) = sections.iter().map(|section| section.as_binary()).collect::<Option<Vec<_>>>() {
            return Payload::Bytes(parts.concat());
        }
        match sections[..] {
            [only] if let Some(text) = only.as_text() => Payload::Text(text),
            _ => Payload::Other(sections.iter().flat_map(|section| section.bytes()).copied().collect()),
        }
    }
}

fn is_key(key: &Encoded<'_>, name: &str) -> bool {
    key.as_text() == Some(name.as_bytes())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            cases: 4000,
            ..Default::default()
        })]
        #[test]
        fn a_damaged_message_still_gives_one_that_can_be_sent(at: usize, byte: u8, cut in 0..4usize) {
            let mut message = Message::default().forwarded();
            message.set_content("text/plain", b"body");
            message.set_application_property("key", Some("value"));
            let mut bytes = message.encode();
            let at = at % bytes.len();
            bytes[at] = byte;
            let message = Message::parse(&bytes[..bytes.len() - cut]);
            _ = (message.payload(), message.failed_deliveries());
            prop_assert!(Message::of_sections(&message.forwarded().encode()).is_some());
        }
    }
}
