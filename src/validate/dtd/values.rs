//! The spelling that each type of attribute demands.

use crate::libxml::dtd::AttributeType;
use crate::model::message::{Message, message};
use crate::model::wording::listed;
use crate::xpath::{is_name_char, is_ncname};

/// What follows the value in a message, if it is spelled wrongly. The value is normalized.
#[inline]
pub(super) fn misspelling(kind: &AttributeType, value: &str) -> Option<Message> {
    // Namespaces in XML allows no colon in these names.
    const NAME: &str = "starts with a letter or _ and has only letters, digits and . - _";
    const TOKEN: &str = "has only letters, digits and . - _ :";
    let is_token = |text: &str| !text.is_empty() && text.chars().all(|letter| is_name_char(letter) || letter == ':');
    match kind {
        AttributeType::Id | AttributeType::IdRef | AttributeType::Entity if !is_ncname(value) => {
            Some(message!("; expected a name that {}", NAME))
        }
        AttributeType::IdRefs | AttributeType::Entities if !value.split(' ').all(is_ncname) => {
            Some(message!("; expected names with spaces between them, each of which {}", NAME))
        }
        AttributeType::Token if !is_token(value) => Some(message!("; expected a word that {}", TOKEN)),
        AttributeType::Tokens if !value.split(' ').all(is_token) => {
            Some(message!("; expected words with spaces between them, each of which {}", TOKEN))
        }
        AttributeType::Notation(choices) | AttributeType::Enumeration(choices)
            if !choices.iter().any(|choice| choice == value) =>
        {
            let near = Message::did_you_mean(value, choices.iter().map(String::as_str));
            Some(message!("; allowed: {}{}", listed(choices), near))
        }
        _ => None,
    }
}
