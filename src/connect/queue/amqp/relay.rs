//! Passes frames between the socket and the AMQP client, so that we encode and decode messages ourselves.
//!
//! The client gives no access to a message that it cannot decode, and sends only what its own types can hold. So it
//! receives each transfer empty, while the bytes go to [`Incoming`]; and it sends each message wrapped in a data
//! section, which is taken off here. A connection has one link for messages, so the frames need no sorting.

use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, BufWriter, DuplexStream};

use super::encoding::{Encoded, binary_content};

const BUFFER_BYTES: usize = 256 << 10;
/// Both a protocol header and the header of a frame are this long.
const HEADER_BYTES: usize = 8;

const OPEN: u64 = 0x10;
const FLOW: u64 = 0x13;
const TRANSFER: u64 = 0x14;
// Positions in the fields of these three.
const OPEN_PROPERTIES: usize = 9;
const FLOW_CREDIT: usize = 6;
const TRANSFER_MORE: usize = 5;
const TRANSFER_ABORTED: usize = 9;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Version {
    pub major: u32,
    pub minor: u32,
}

/// What the broker has sent that the client library does not expose.
#[derive(Default)]
pub(super) struct Incoming {
    /// One for each delivery that the client has yet to hand out.
    pub messages: VecDeque<Vec<u8>>,
    /// The broker has said that it has no credit left.
    pub is_drained: bool,
    /// `None` if the broker is not RabbitMQ.
    pub rabbitmq_version: Option<Version>,
    /// The start of a message whose last frame has not come.
    partial: Vec<u8>,
}

#[derive(Clone, Default)]
pub(super) struct Relay(Arc<Mutex<Incoming>>);

impl Relay {
    /// Returns the stream for the client. The relay runs until either end closes.
    pub(super) fn start(&self, socket: impl AsyncRead + AsyncWrite + Send + 'static) -> DuplexStream {
        let (client, own) = tokio::io::duplex(BUFFER_BYTES);
        let ((from_broker, to_broker), (from_client, to_client)) = (tokio::io::split(socket), tokio::io::split(own));
        let (relay, mut is_continued) = (self.clone(), false);
        tokio::spawn(async move {
            tokio::select! {
                _ = copy_frames(from_broker, to_client, |frame| relay.incoming().take_from(frame)) => {}
                _ = copy_frames(from_client, to_broker, |frame| unwrap_message(frame, &mut is_continued)) => {}
            }
        });
        client
    }

    pub(super) fn incoming(&self) -> MutexGuard<'_, Incoming> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The performative of a frame.
struct Performative<'a> {
    code: u64,
    fields: Vec<Encoded<'a>>,
    /// Where the bytes of a message start in the frame.
    end: usize,
}

impl<'a> Performative<'a> {
    /// Returns `None` for a heartbeat.
    fn of(frame: &'a [u8]) -> Option<Self> {
        let mut rest = frame.get(usize::from(frame[4]) * 4..)?;
        let (descriptor, fields) = Encoded::take_described(&mut rest)?;
        let code = match descriptor.as_text() {
            Some(b"amqp:flow:list") => FLOW,
            Some(b"amqp:transfer:list") => TRANSFER,
            _ => descriptor.as_unsigned()?,
        };
        Some(Self { code, fields: fields.into_list()?, end: frame.len() - rest.len() })
    }

    fn is_set(&self, field: usize) -> bool {
        self.fields.get(field).is_some_and(Encoded::is_true)
    }
}

impl Incoming {
    fn take_from(&mut self, frame: &mut Vec<u8>) {
        let Some(performative) = Performative::of(frame) else { return };
        let Performative { code, fields, end } = &performative;
        match *code {
            OPEN => self.rabbitmq_version = fields.get(OPEN_PROPERTIES).cloned().and_then(rabbitmq_version),
            FLOW => self.is_drained |= fields.get(FLOW_CREDIT).and_then(Encoded::as_unsigned) == Some(0),
            TRANSFER => {
                self.partial.extend_from_slice(&frame[*end..]);
                if performative.is_set(TRANSFER_ABORTED) {
                    self.partial.clear();
                } else if !performative.is_set(TRANSFER_MORE) {
                    self.messages.push_back(std::mem::take(&mut self.partial));
                }
                frame.truncate(*end);
            }
            _ => {}
        }
    }
}

fn rabbitmq_version(properties: Encoded<'_>) -> Option<Version> {
    let properties = properties.into_map()?;
    let text = |name: &[u8]| properties.iter().find(|(key, _)| key.as_text() == Some(name))?.1.as_text();
    if text(b"product")? != b"RabbitMQ" {
        return None;
    }
    let mut numbers = str::from_utf8(text(b"version")?).ok()?.split('.').map_while(|number| number.parse().ok());
    Some(Version { major: numbers.next()?, minor: numbers.next()? })
}

/// Takes the start of the wrapping section out of the first frame of a message.
fn unwrap_message(frame: &mut Vec<u8>, is_continued: &mut bool) {
    let Some(transfer) = Performative::of(frame).filter(|performative| performative.code == TRANSFER) else { return };
    if !std::mem::replace(is_continued, transfer.is_set(TRANSFER_MORE)) {
        let (start, mut section) = (transfer.end, frame.get(transfer.end + 1..).unwrap_or_default());
        if let Some(content) = Encoded::take(&mut section).and_then(|_descriptor| binary_content(section)) {
            let end = frame.len() - content.len();
            frame.drain(start..end);
        }
    }
}

async fn copy_frames(
    from: impl AsyncRead + Unpin,
    to: impl AsyncWrite + Unpin,
    mut edit: impl FnMut(&mut Vec<u8>),
) -> io::Result<()> {
    let (mut from, mut to) = (BufReader::with_capacity(BUFFER_BYTES, from), BufWriter::with_capacity(BUFFER_BYTES, to));
    let (mut frame, mut is_first) = (Vec::new(), true);
    loop {
        frame.resize(HEADER_BYTES, 0);
        from.read_exact(&mut frame).await?;
        // The first bytes go on whatever they are, so that the client can say when a server speaks another protocol.
        let is_protocol_header = std::mem::take(&mut is_first) || frame.starts_with(b"AMQP");
        if !is_protocol_header {
            let size = u32::from_be_bytes([frame[0], frame[1], frame[2], frame[3]]) as usize;
            (&mut from).take(size.saturating_sub(HEADER_BYTES) as u64).read_to_end(&mut frame).await?;
            if frame.len() != size {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            edit(&mut frame);
            let size = frame.len() as u32;
            frame[..4].copy_from_slice(&size.to_be_bytes());
        }
        to.write_all(&frame).await?;
        if is_protocol_header || from.buffer().is_empty() {
            to.flush().await?;
        }
    }
}
