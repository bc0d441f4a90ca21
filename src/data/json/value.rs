//! Checked JSON text, to look into and to spell as a cell.

use std::borrow::Cow;

use super::syntax::{self, Fault};
use crate::syntax::tree::{Column, PathStep};

/// How many columns are gathered for suggestions.
const LISTED_COLUMNS: usize = 500;

/// The text of one valid value.
#[derive(Clone, Copy)]
pub struct Json<'a>(pub &'a str);

impl<'a> Json<'a> {
    pub const NULL: Self = Self("null");

    pub fn parse(text: &'a str) -> Result<Self, Fault> {
        let start = syntax::space(text.as_bytes(), 0);
        let end = syntax::value(text.as_bytes(), start, 0)?;
        syntax::end(text.as_bytes(), end)?;
        Ok(Self(&text[start..end]))
    }

    pub fn is_null(self) -> bool {
        self.0 == "null"
    }

    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    pub fn is_array(self) -> bool {
        self.0.starts_with('[')
    }

    pub fn integer(self) -> Option<u64> {
        self.0.parse().ok()
    }

    /// An object's names and values, or an array's items with empty names.
    pub fn children(self) -> Vec<(Cow<'a, str>, Self)> {
        let (text, bytes) = (self.0, self.0.as_bytes());
        let mut children = Vec::new();
        if self.is_object() || self.is_array() {
            // The text is valid, so there is no fault to report.
            let _ = syntax::children(bytes, 0, |mut start| {
                let mut name = Cow::from("");
                if self.is_object() {
                    let (name_end, value) = syntax::name(bytes, start)?;
                    name = Self(&text[start..name_end]).text();
                    start = value;
                }
                let end = syntax::value(bytes, start, 0)?;
                children.push((name, Self(&text[start..end])));
                Ok(end)
            });
        }
        children
    }

    pub fn items(self) -> impl Iterator<Item = Self> {
        self.children().into_iter().map(|(_, item)| item)
    }

    /// The member of that name, or null.
    pub fn get(self, name: &str) -> Self {
        let member = self
            .children()
            .into_iter()
            .rfind(|(other, _)| other == name);
        member.map_or(Self::NULL, |(_, value)| value)
    }

    /// The value as a cell would hold it.
    pub fn text(self) -> Cow<'a, str> {
        match self.0.as_bytes() {
            [b'"', inner @ .., b'"'] if !inner.contains(&b'\\') => {
                self.0[1..self.0.len() - 1].into()
            }
            _ => {
                let mut text = String::new();
                self.spell(&mut text, &mut 0);
                text.into()
            }
        }
    }

    /// Appends the value without escapes, so that text checks see what a reader would. An array's
    /// items are joined by a space. `items` grows by one for each, and by two for an object.
    pub fn spell(self, out: &mut String, items: &mut usize) {
        if self.is_array() {
            return self.items().for_each(|item| item.spell(out, items));
        }
        if self.is_null() {
            return;
        }
        if *items > 0 {
            out.push(' ');
        }
        *items += 1 + usize::from(self.is_object());
        self.spell_whole(out);
    }

    fn spell_whole(self, out: &mut String) {
        let (opening, closing) = match self.0.as_bytes() {
            [b'"', .., b'"'] => return unescape(&self.0[1..self.0.len() - 1], out),
            [b'{', ..] => ('{', '}'),
            [b'[', ..] => ('[', ']'),
            _ => return out.push_str(self.0),
        };
        let mut children = self.children();
        children.sort_by(|(one, _), (other, _)| one.cmp(other));
        out.push(opening);
        for (position, (name, child)) in children.into_iter().enumerate() {
            if position > 0 {
                out.push_str(", ");
            }
            if self.is_object() {
                out.extend([&name, ": "]);
            }
            child.spell_whole(out);
        }
        out.push(closing);
    }

    /// Adds the paths of the value's leaves that `columns` lacks.
    pub fn list_columns(self, path: &mut Vec<PathStep>, columns: &mut Vec<Column>) {
        let within = |step, child: Self, path: &mut Vec<_>, columns: &mut _| {
            path.push(step);
            child.list_columns(path, columns);
            path.pop();
        };
        if columns.len() >= LISTED_COLUMNS {
        } else if self.is_object() {
            for (name, child) in self.children() {
                within(PathStep::Key(name.into()), child, path, columns);
            }
        } else if let Some(item) = self.items().next().filter(|item| item.is_object()) {
            within(PathStep::Every, item, path, columns);
        } else if !columns.iter().any(|column| column.0 == *path) {
            columns.push(Column(path.clone()));
        }
    }
}

/// Half a surrogate pair, which Python writes when it cuts an emoji in two, becomes U+FFFD.
fn unescape(mut rest: &str, out: &mut String) {
    while let Some((plain, escape)) = rest.split_once('\\') {
        out.push_str(plain);
        rest = &rest[plain.len()..];
        if escape.starts_with('u') {
            let units = std::iter::from_fn(|| {
                let (digits, after) = rest.strip_prefix("\\u")?.split_at_checked(4)?;
                rest = after;
                u16::from_str_radix(digits, 16).ok()
            });
            out.extend(char::decode_utf16(units).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)));
            continue;
        }
        let mut chars = escape.chars();
        out.extend(chars.next().map(|c| match c {
            'b' => '\u{8}',
            'f' => '\u{c}',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            other => other,
        }));
        rest = chars.as_str();
    }
    out.push_str(rest);
}
