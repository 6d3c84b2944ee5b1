//! Removes staged outputs when the process is told to stop.

use std::io;

use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

use super::staging;

/// Makes Ctrl-C and SIGTERM remove all unfinished outputs before they end the process. A signal that comes while
/// outputs are being put in place waits until they all are. For a program to call once, at its start.
pub fn discard_staged_on_interrupt() -> io::Result<()> {
    // With SIGXFSZ caught, a file size limit is an ordinary write error.
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGXFSZ])?;
    let watch = move || {
        if let Some(signal) = signals.forever().find(|&signal| signal != SIGXFSZ) {
            staging::discard_all_and(|| {
                _ = emulate_default_handler(signal);
                std::process::exit(128 + signal)
            });
        }
    };
    std::thread::Builder::new().name("signals".to_owned()).spawn(watch).map(drop)
}
