//! A real browser with one page open. Neither browser can look up a host's name, so neither uses the network.

mod chromium;
mod firefox;

use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::Value;

/// Turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(120);
/// Collects exceptions, and whatever the content security policy blocks.
const WATCH: &str = "(window.complaints = [], ['error', 'securitypolicyviolation'].forEach(kind =>
    addEventListener(kind, event => complaints.push(event.message ?? event.violatedDirective))))";
/// Does to the screen what printing does to paper.
const PRINT: &str = "([...document.styleSheets[0].cssRules].filter(rule => rule.media).forEach(rule =>
    rule.media.mediaText = rule.media.mediaText == 'print' ? 'all' : 'not all'), dispatchEvent(new Event('beforeprint')))";

#[derive(Debug, Clone, Copy)]
pub enum Kind {
    Chromium,
    Firefox,
}

#[derive(Debug, Clone, Copy)]
pub enum Key {
    Tab,
    Enter,
    ArrowDown,
}

/// What each browser does in its own protocol.
trait Driver {
    /// Returns once the page is loaded.
    fn navigate(&mut self, url: &str);
    fn value(&mut self, expression: &str) -> Value;
    fn type_text(&mut self, text: &str);
    fn press(&mut self, key: Key);
    fn resize(&mut self, width: u32);
}

pub struct Browser(Box<dyn Driver>);

impl Browser {
    /// Downloads go into the folder of the page.
    pub fn open(kind: Kind, page: &Path) -> Self {
        let downloads = page.parent().unwrap();
        let mut browser = Self(match kind {
            Kind::Chromium => Box::new(chromium::Chromium::start(downloads)),
            Kind::Firefox => Box::new(firefox::Firefox::start(downloads)),
        });
        browser.load(page);
        browser
    }

    pub fn load(&mut self, page: &Path) {
        self.0.navigate(&format!("file://{}", page.display()));
        self.value(WATCH);
        assert_eq!(self.value("document.styleSheets.length"), 1, "the policy must admit the style");
    }

    pub fn value(&mut self, expression: &str) -> Value {
        self.0.value(expression)
    }

    /// The text of each element that the selector finds, unless it is hidden.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let shown = format!("[...document.querySelectorAll({selector:?})].filter(found => found.checkVisibility())");
        serde_json::from_value(self.value(&format!("{shown}.map(found => found.textContent)"))).unwrap()
    }

    pub fn focus(&mut self, selector: &str) {
        self.value(&format!("document.querySelector({selector:?}).focus()"));
    }

    /// Follows a link or presses a button, by keyboard.
    pub fn choose(&mut self, selector: &str) {
        self.focus(selector);
        self.press(Key::Enter);
    }

    /// Types this in place of the last search.
    pub fn search(&mut self, text: &str) {
        self.focus("#search");
        self.value("document.activeElement.select()");
        self.0.type_text(text);
    }

    pub fn press(&mut self, key: Key) {
        self.0.press(key);
    }

    pub fn resize(&mut self, width: u32) {
        self.0.resize(width);
        wait_until(|| self.value("innerWidth") == width);
    }

    pub fn show_as_printed(&mut self) {
        self.value(PRINT);
    }

    #[track_caller]
    pub fn assert_no_complaints(&mut self) {
        assert_eq!(self.value("complaints"), Value::Array(Vec::new()));
    }
}

#[track_caller]
pub fn wait_until(mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < PATIENCE, "the browser did not get there");
        std::thread::sleep(Duration::from_millis(20));
    }
}
