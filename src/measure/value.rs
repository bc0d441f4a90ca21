//! The values that expressions compute with.

use crate::data::{Cell, Reading};
use std::borrow::Cow;
use xxhash_rust::xxh3::xxh3_64;

#[derive(Clone, Debug)]
pub enum Value<'a> {
    /// A number or a yes/no that was computed, or spelled in the plan.
    Number(f64),
    /// A cell or a string, which may also read as a number.
    Text(Cow<'a, str>, Reading),
    Date(i64),
}

/// What an expression needed a cell to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// Anything but empty, as an id or a unit.
    Filled,
    Number,
    /// A number in which the comma can mean only one thing.
    PlainNumber,
    YesNo,
    Text,
    Time,
    /// A time in which the day cannot be taken for the month.
    PlainTime,
    /// A date, where the column holds plain numbers.
    Calendar,
}

impl<'a> Value<'a> {
    pub fn of_text(text: Cow<'a, str>) -> Self {
        let reading = Cell::from_text(&text).reading();
        Self::Text(text, reading)
    }

    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Text(text, _) => Cow::Borrowed(text),
            Self::Number(number) => Cow::Owned(number.to_string()),
            Self::Date(instant) => Cow::Owned(crate::syntax::spell_instant(*instant)),
        }
    }

    /// A hash that values share when `==` holds them equal.
    pub fn identity(&self) -> u64 {
        match self {
            Self::Number(number) => identity("", Reading::Number(*number)),
            Self::Text(text, reading) => identity(text, *reading),
            Self::Date(instant) => *instant as u64,
        }
    }
}

/// The ledger stores sums of these, so they must never change.
pub fn identity(text: &str, reading: Reading) -> u64 {
    match reading {
        // Adding zero turns −0 into 0. The inversion keeps numbers apart from texts of eight bytes.
        Reading::Number(number) => !xxh3_64(&(number + 0.0).to_le_bytes()),
        Reading::LongInteger(_) => Cell::from_text(text).key().map_or(0, |key| key.0 as u64),
        Reading::Missing => 0,
        Reading::NotANumber | Reading::Ambiguous | Reading::Text => xxh3_64(text.as_bytes()),
    }
}
