//! An assertion of XSD 1.1, on a simple type or on a complex one.

use crate::model::message::{Message, message};
use crate::xpath::{Env, EvalError, Expression, Focus};

#[derive(Debug)]
pub(in crate::validate) struct Assertion {
    pub test: Expression,
    /// The author's own words, from `xerces:message` or `saxon:message`.
    pub message: Option<String>,
}

/// How an assertion has failed.
#[derive(Debug, Clone)]
pub(in crate::validate) enum Failed {
    False,
    /// The standard counts an error in the test as a failure.
    Error(EvalError),
}

impl Assertion {
    pub(in crate::validate) fn check<'a>(&self, env: &Env<'a>, focus: &Focus<'a>) -> Result<(), Failed> {
        if self.test.test(env, focus).map_err(Failed::Error)? { Ok(()) } else { Err(Failed::False) }
    }

    /// The words that follow the name of an element, or a value. `value` stands for `{$value}` in the author's message.
    pub(in crate::validate) fn explain(&self, failed: &Failed, value: &str) -> Message {
        match (failed, &self.message) {
            (Failed::Error(error), _) => {
                message!(
                    "fails the assertion {}, which gives an error: {}",
                    self.test.on_one_line(),
                    error.clone().into_message()
                )
            }
            (Failed::False, Some(words)) => {
                let mut parts = words.split("{$value}");
                let mut words = Message::authored(parts.next().unwrap_or_default());
                for part in parts {
                    words.push_data(value);
                    words.push_authored(part);
                }
                message!("fails the assertion {}: {}", self.test.on_one_line(), words)
            }
            (Failed::False, None) => message!("fails the assertion {}", self.test.on_one_line()),
        }
    }
}
