//! Removes staged outputs when the process is told to stop.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

use super::staging::{self, OUT_OF_MEMORY};
use crate::libxml;

static LISTENERS: AtomicUsize = AtomicUsize::new(0);
static IS_REQUESTED: AtomicBool = AtomicBool::new(false);

/// While a value of this type exists, the first signal only requests a stop, so that the current work can be finished.
pub(crate) struct StopRequest(());

impl StopRequest {
    pub(crate) fn listen() -> Self {
        LISTENERS.fetch_add(1, Ordering::SeqCst);
        Self(())
    }

    pub(crate) fn is_made(&self) -> bool {
        IS_REQUESTED.load(Ordering::SeqCst)
    }
}

impl Drop for StopRequest {
    fn drop(&mut self) {
        LISTENERS.fetch_sub(1, Ordering::SeqCst);
    }
}

/// Makes Ctrl-C, SIGTERM and SIGHUP remove all unfinished outputs before they end the process. A signal that comes while
/// outputs are being put in place waits until they all are. A run that reads a queue takes the first signal as a
/// request to finish. For a program to call once, at its start.
pub fn discard_staged_on_interrupt() -> io::Result<()> {
    // With SIGXFSZ caught, a file size limit is an ordinary write error.
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGXFSZ])?;
    // Under nohup, a hangup must not end the run.
    if !libxml::is_signal_ignored(SIGHUP) {
        signals.add_signal(SIGHUP)?;
    }
    let watch = move || {
        let only_asks = || LISTENERS.load(Ordering::SeqCst) > 0 && !IS_REQUESTED.swap(true, Ordering::SeqCst);
        let lacks_memory = || OUT_OF_MEMORY.has_happened.load(Ordering::SeqCst);
        if let Some(signal) = signals.forever().find(|&signal| signal != SIGXFSZ && (lacks_memory() || !only_asks())) {
            staging::discard_all_and(|| {
                if lacks_memory() {
                    signal_hook::low_level::exit(OUT_OF_MEMORY.exit_code);
                }
                _ = emulate_default_handler(signal);
                std::process::exit(128 + signal)
            });
        }
    };
    std::thread::Builder::new().name("signals".to_owned()).spawn(watch).map(drop)
}

/// Makes a process that is refused memory remove its unfinished outputs and exit with code 2, where Rust would abort.
/// Once any run has begun to put its outputs in place it still aborts, since code 2 says that none has changed. For a
/// program that does one run to call at its start, after [`discard_staged_on_interrupt`].
pub fn exit_on_out_of_memory() -> io::Result<()> {
    libxml::exit_when_out_of_memory(&OUT_OF_MEMORY)
}
