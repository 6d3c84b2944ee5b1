//! A progress bar that appears only on a terminal, and only once the work has taken a while.

use std::io::{self, IsTerminal};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use xmlgate::Progress;

const DELAY: Duration = Duration::from_millis(500);

pub(super) struct Bar(ProgressBar);

impl Bar {
    pub(super) fn on_terminal() -> Option<Self> {
        let style = ProgressStyle::with_template("{wide_bar} {percent:>3}% {elapsed}").ok()?;
        io::stderr().is_terminal().then(|| Self(ProgressBar::no_length().with_style(style)))
    }

    pub(super) fn listener(&self) -> Progress {
        let bar = self.0.clone();
        Progress::new(move |done, total| {
            if bar.elapsed() > DELAY {
                bar.update(|state| {
                    state.set_len(total);
                    state.set_pos(done);
                });
            }
        })
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
