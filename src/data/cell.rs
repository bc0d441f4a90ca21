//! One value of one row, and the ways to read it.

use std::borrow::Cow;

use super::key::{self, Key};
use super::number::{self, CommaStyle, Reading};
use super::time::{self, Time, TimeError};

/// A trimmed value.
#[derive(Clone, Copy)]
pub struct Cell<'a>(Value<'a>);

#[derive(Clone, Copy)]
enum Value<'a> {
    Text {
        text: &'a str,
        compound: bool,
        commas: Option<&'a CommaStyle>,
    },
    Typed(Typed),
}

/// A value that a file stores with its type.
#[derive(Clone, Copy)]
pub(super) enum Typed {
    Bool(bool),
    Integer(i64),
    Single(f32),
    Double(f64),
    /// Days since the Unix epoch.
    Date(i32),
    /// Microseconds since the Unix epoch.
    Instant(i64),
}

impl<'a> Cell<'a> {
    pub(super) const MISSING: Self = Self(Value::Text {
        text: "",
        compound: false,
        commas: None,
    });

    /// A cell for text from no file, so a comma in it is never a decimal mark.
    #[inline]
    pub fn from_text(text: &'a str) -> Self {
        Self::new(text, false, None)
    }

    #[inline(always)]
    pub(super) fn new(text: &'a str, compound: bool, commas: Option<&'a CommaStyle>) -> Self {
        let bytes = text.as_bytes();
        let visible = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_graphic);
        let bare = visible(bytes.first()) && visible(bytes.last());
        Self(Value::Text {
            text: if bare { text } else { text.trim() },
            compound,
            commas,
        })
    }

    #[inline]
    pub(super) fn typed(typed: Typed) -> Self {
        Self(Value::Typed(typed))
    }

    /// Whether the cell is empty, null or absent.
    #[inline]
    pub fn is_missing(self) -> bool {
        matches!(self.0, Value::Text { text, .. } if text.is_empty())
    }

    /// Whether the cell is an object, or an array of several items.
    #[inline]
    pub fn is_compound(self) -> bool {
        matches!(self.0, Value::Text { compound: true, .. })
    }

    /// The text, unless the file stores the value with a type.
    #[inline]
    pub fn as_str(self) -> Option<&'a str> {
        match self.0 {
            Value::Text { text, .. } => Some(text),
            Value::Typed(_) => None,
        }
    }

    /// The text as written, with an array's items joined by a space.
    #[inline]
    pub fn text(self) -> Cow<'a, str> {
        match self.0 {
            Value::Text { text, .. } => text.into(),
            Value::Typed(typed) => typed.spelled().into(),
        }
    }

    #[inline]
    pub fn reading(self) -> Reading {
        match self.0 {
            Value::Text { text, commas, .. } => number::read(text, commas),
            Value::Typed(Typed::Bool(yes)) => Reading::Number(f64::from(yes)),
            Value::Typed(Typed::Integer(integer)) => number::of_integer(integer),
            Value::Typed(Typed::Single(single)) => number::of_single(single),
            Value::Typed(Typed::Double(double)) => number::of_double(double),
            Value::Typed(Typed::Date(_) | Typed::Instant(_)) => Reading::Text,
        }
    }

    /// The hash of [`key_text`](Self::key_text), unless the cell is missing.
    #[inline(always)]
    pub fn key(self) -> Option<Key> {
        match self.0 {
            Value::Text { text: "", .. } => None,
            Value::Text { text, .. } if key::is_plainly_canonical(text) => Some(Key::of(text)),
            Value::Typed(Typed::Integer(integer)) => Some(Key::of_integer(integer)),
            _ => Some(Key::of(&self.key_text())),
        }
    }

    /// The one spelling that all spellings of this id share.
    pub fn key_text(self) -> Cow<'a, str> {
        match self.0 {
            Value::Text { text, commas, .. } => key::canonical(text, commas),
            Value::Typed(typed) => key::canonical(&typed.spelled(), None).into_owned().into(),
        }
    }

    /// With a `format`, typed times and ISO 8601 text still read.
    #[inline(always)]
    pub fn time(self, format: Option<&str>) -> Result<Time, TimeError> {
        match self.0 {
            Value::Typed(Typed::Instant(instant)) => Ok(Time::Instant(instant)),
            Value::Typed(Typed::Date(days)) => Ok(Time::Instant(time::start_of_day(days))),
            Value::Text { text, .. } if format.is_none() => match time::plain_iso(text) {
                Some(instant) => Ok(Time::Instant(instant)),
                None => self.unusual_time(None),
            },
            _ => self.unusual_time(format),
        }
    }

    fn unusual_time(self, format: Option<&str>) -> Result<Time, TimeError> {
        if let (Some(format), false) = (format, self.is_missing()) {
            return time::read_with_format(&self.text(), format).map(Time::Instant);
        }
        let is_word = |text: &str| text.starts_with(char::is_alphabetic);
        match self.reading() {
            Reading::Missing | Reading::NotANumber => Err(TimeError::Empty),
            Reading::Number(number) | Reading::LongInteger(number)
                if number.is_finite() && !self.as_str().is_some_and(is_word) =>
            {
                Ok(Time::Number(number))
            }
            _ => time::read(&self.text()).map(Time::Instant),
        }
    }
}

impl Typed {
    pub(super) fn spelled(self) -> String {
        match self {
            Self::Bool(yes) => yes.to_string(),
            Self::Integer(integer) => integer.to_string(),
            Self::Single(single) => single.to_string(),
            Self::Double(double) => double.to_string(),
            Self::Date(days) => time::spell_date(days),
            Self::Instant(instant) => time::spell_instant(instant),
        }
    }
}
