//! Looks a password up in `~/.pgpass`, whose lines are `HOST:PORT:DATABASE:USER:PASSWORD`.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// The password of the first line that matches. As libpq does, it ignores a file that others have any right to.
pub(super) fn look_up(file: &Path, wanted: [&str; 4]) -> Option<Vec<u8>> {
    let metadata = file.metadata().ok()?;
    if !metadata.is_file() || metadata.permissions().mode() & 0o077 != 0 {
        return None;
    }
    let text = std::fs::read(file).ok()?;
    let mut lines = text.split(|&byte| byte == b'\n').filter(|line| !line.starts_with(b"#"));
    lines.find_map(|line| password_in(line.strip_suffix(b"\r").unwrap_or(line), wanted))
}

fn password_in(mut line: &[u8], wanted: [&str; 4]) -> Option<Vec<u8>> {
    for value in wanted {
        line = match (line.strip_prefix(b"*:"), field(line)) {
            (Some(rest), _) => rest,
            (None, (text, Some(rest))) if text == value.as_bytes() => rest,
            _ => return None,
        };
    }
    Some(field(line).0)
}

/// The first field without its backslashes, and what follows its colon if it has one.
fn field(mut line: &[u8]) -> (Vec<u8>, Option<&[u8]>) {
    let mut field = Vec::new();
    loop {
        match line {
            [] => return (field, None),
            [b':', rest @ ..] => return (field, Some(rest)),
            [b'\\', byte, rest @ ..] | [byte, rest @ ..] => {
                field.push(*byte);
                line = rest;
            }
        }
    }
}
