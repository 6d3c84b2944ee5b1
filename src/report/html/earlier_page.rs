//! Adds a notice to the page of an earlier run, which says that a later run could not be done.
//!
//! The page may be from an earlier release, so this relies only on how every release has started its pages.

use std::io::{self, BufRead, Read, Write};

/// Each page starts with this, and has [`TITLE`] and then [`MAIN`] in its first [`MOST_HEAD_BYTES`].
pub(super) const START: &str = "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
    <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'sha256-";
pub(super) const TITLE: &str = "\n<title>xmlgate report: ";
pub(super) const MAIN: &str = "</style>\n</head>\n<body>\n<main>\n";
const MOST_HEAD_BYTES: u64 = 64 << 10;
/// The notice is one line that starts with this.
const NOTICE: &str = r#"<header id="out-of-date" class="failed">"#;

pub(crate) struct EarlierPage<R> {
    before_title: String,
    /// From the end of the title to the start of the content.
    after_title: String,
    /// The start of the content, without any earlier notice.
    content: Vec<u8>,
    rest: R,
}

impl<R: BufRead> EarlierPage<R> {
    /// Returns `None` if the file is no report of ours.
    pub(crate) fn read(mut file: R) -> io::Result<Option<Self>> {
        let mut head = Vec::new();
        file.by_ref().take(MOST_HEAD_BYTES).read_to_end(&mut head)?;
        Ok(Self::split(&head, file))
    }

    fn split(head: &[u8], rest: R) -> Option<Self> {
        let (frame, mut content) = head.split_at(memchr::memmem::find(head, MAIN.as_bytes())? + MAIN.len());
        let frame = str::from_utf8(frame).ok().filter(|frame| frame.starts_with(START))?;
        let (before_title, title) = frame.split_once(TITLE)?;
        let after_title = &title[title.find("</title>")?..];
        if content.starts_with(NOTICE.as_bytes()) {
            content = &content[memchr::memchr(b'\n', content)? + 1..];
        }
        Some(Self { before_title: before_title.into(), after_title: after_title.into(), content: content.into(), rest })
    }

    /// The notice does not quote the error, which may hold data that a redacted page must not show.
    pub(crate) fn write_as_out_of_date(mut self, time: jiff::Timestamp, out: &mut impl Write) -> io::Result<()> {
        write!(out, "{}{TITLE}out of date{}", self.before_title, self.after_title)?;
        writeln!(
            out,
            "{NOTICE}<h1>Out of date</h1><p>A later run, at {}, could not be done (exit code 2). \
             Its log says why. Everything below is about an earlier run.</p></header>",
            time.strftime(super::TIME_FORMAT)
        )?;
        out.write_all(&self.content)?;
        io::copy(&mut self.rest, out).map(drop)
    }
}
