//! The rounding modes of XPath 4.0.

use std::cmp::Ordering;

use crate::model::message::{Message, message};
use crate::xpath::EvalError;
use crate::xpath::error::Outcome;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rounding {
    Floor,
    Ceiling,
    TowardZero,
    AwayFromZero,
    HalfToFloor,
    HalfToCeiling,
    HalfTowardZero,
    HalfAwayFromZero,
    HalfToEven,
}

const NAMES: [(&str, Rounding); 9] = [
    ("half-away-from-zero", Rounding::HalfAwayFromZero),
    ("half-toward-zero", Rounding::HalfTowardZero),
    ("half-to-even", Rounding::HalfToEven),
    ("half-to-ceiling", Rounding::HalfToCeiling),
    ("half-to-floor", Rounding::HalfToFloor),
    ("away-from-zero", Rounding::AwayFromZero),
    ("toward-zero", Rounding::TowardZero),
    ("ceiling", Rounding::Ceiling),
    ("floor", Rounding::Floor),
];

impl Rounding {
    pub(in crate::xpath) fn named(name: &str) -> Outcome<Self> {
        let known = NAMES.iter().find(|(known, _)| *known == name);
        known.map(|&(_, mode)| mode).ok_or_else(|| {
            let advice = Message::suggestion(name, "the modes are", NAMES.iter().map(|&(known, _)| known));
            EvalError::value_is("XPTY0004", name, message!("no rounding mode{}", advice))
        })
    }

    /// Whether a value that lies between two results becomes the greater one. `to_midpoint` is how the value compares
    /// with the point halfway between them.
    #[inline]
    pub(super) fn goes_up(self, to_midpoint: Ordering, is_negative: bool, is_lower_odd: bool) -> bool {
        let nearest = |on_tie: bool| to_midpoint.is_gt() || (to_midpoint.is_eq() && on_tie);
        match self {
            Self::Floor => false,
            Self::Ceiling => true,
            Self::TowardZero => is_negative,
            Self::AwayFromZero => !is_negative,
            Self::HalfToFloor => nearest(false),
            Self::HalfToCeiling => nearest(true),
            Self::HalfTowardZero => nearest(is_negative),
            Self::HalfAwayFromZero => nearest(!is_negative),
            Self::HalfToEven => nearest(is_lower_odd),
        }
    }
}
