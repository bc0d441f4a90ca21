//! The syntax of JSON, with Python's `NaN` and `Infinity`. Nothing here builds a value.
//!
//! Each function takes the position where something starts and returns the one after its end.

use crate::data::error::{ReadError, Spot};
use crate::data::limits;

const WORDS: [&[u8]; 6] = [
    b"true",
    b"false",
    b"null",
    b"NaN",
    b"Infinity",
    b"-Infinity",
];

/// A fault this near the end of a buffer may only be a word or an escape that was cut in two.
pub const LONGEST_TOKEN: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    pub position: usize,
    pub problem: Problem,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    Value,
    Name,
    Colon,
    ObjectEnd,
    ArrayEnd,
    StringEnd,
    Escape,
    Trailing,
    TooDeep,
}

impl Problem {
    pub fn at(self, position: usize) -> Fault {
        Fault {
            position,
            problem: self,
        }
    }
}

impl Fault {
    /// `bytes` is the text that the position counts into.
    pub fn error(self, spot: Spot, bytes: &[u8]) -> ReadError {
        let expected = match self.problem {
            Problem::Value => "a value",
            Problem::Name => "a name in double quotes",
            Problem::Colon => "`:`",
            Problem::ObjectEnd => "`,` or `}`",
            Problem::ArrayEnd => "`,` or `]`",
            Problem::StringEnd => "a closing quote",
            Problem::Escape => "an escape such as `\\n` or `\\\\`",
            Problem::Trailing => "nothing more",
            Problem::TooDeep => {
                let problem = format!("is nested more than {} deep", limits::NESTING);
                return spot.past_limit(problem, "flatten the data");
            }
        };
        let (before, after) = bytes.split_at(self.position.min(bytes.len()));
        let start = memchr::memrchr(b'\n', before.trim_ascii_end()).map_or(0, |end| end + 1);
        let shown = &bytes[start.max(before.len().saturating_sub(40))..];
        let (problem, help) = if after.trim_ascii().is_empty() {
            let help =
                "if the file was cut short, write it again; JSON Lines holds each row on one line";
            (
                format!("ends in the middle of JSON, before {expected}"),
                help,
            )
        } else {
            let help = "write the file with a JSON library, such as Python's `json.dumps`";
            (format!("is not valid JSON: expected {expected}"), help)
        };
        spot.malformed(problem, help, shown)
    }
}

#[inline(always)]
pub fn space(bytes: &[u8], mut position: usize) -> usize {
    while let Some(b' ' | b'\t' | b'\r' | b'\n') = bytes.get(position) {
        position += 1;
    }
    position
}

/// Refuses anything but space from `position` on.
#[inline]
pub fn end(bytes: &[u8], position: usize) -> Result<(), Fault> {
    match space(bytes, position) {
        end if end == bytes.len() => Ok(()),
        more => Err(Problem::Trailing.at(more)),
    }
}

/// The first quote, backslash or control character, or else the end.
#[inline(always)]
fn plain_text(bytes: &[u8], mut position: usize) -> usize {
    const ONES: u64 = u64::MAX / 255;
    while let Some(eight) = bytes.get(position..).and_then(<[u8]>::first_chunk) {
        let word = u64::from_le_bytes(*eight);
        // Flipping one bit puts the quote just above the control characters.
        let low = (word ^ (ONES * 2)).wrapping_sub(ONES * 0x21);
        let backslash = (word ^ (ONES * u64::from(b'\\'))).wrapping_sub(ONES);
        let found = (low | backslash) & !word & (ONES * 0x80);
        if found != 0 {
            return position + found.trailing_zeros() as usize / 8;
        }
        position += 8;
    }
    while bytes
        .get(position)
        .is_some_and(|&byte| byte >= b' ' && byte != b'"' && byte != b'\\')
    {
        position += 1;
    }
    position
}

/// Also says whether the string has escapes.
#[inline(always)]
pub fn string(bytes: &[u8], quote: usize) -> Result<(usize, bool), Fault> {
    let stop = plain_text(bytes, quote + 1);
    if bytes.get(stop) == Some(&b'"') {
        return Ok((stop + 1, false));
    }
    Ok((escaped_string(bytes, stop)?, true))
}

fn escaped_string(bytes: &[u8], mut position: usize) -> Result<usize, Fault> {
    loop {
        position += match bytes[position..] {
            [b'"', ..] => return Ok(position + 1),
            [
                b'\\',
                b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't',
                ..,
            ] => 2,
            [b'\\', b'u', a, b, c, d, ..] if [a, b, c, d].iter().all(u8::is_ascii_hexdigit) => 6,
            [b'\\', ..] => return Err(Problem::Escape.at(position)),
            _ => return Err(Problem::StringEnd.at(position)),
        };
        position = plain_text(bytes, position);
    }
}

/// A number or a word.
#[inline(always)]
pub fn bare(bytes: &[u8], start: usize) -> Result<usize, Fault> {
    let digits = |from: usize| {
        let mut end = from;
        while bytes.get(end).is_some_and(u8::is_ascii_digit) {
            end += 1;
        }
        if end > from {
            Ok(end)
        } else {
            Err(Problem::Value.at(from))
        }
    };
    let unsigned = start + usize::from(bytes.get(start) == Some(&b'-'));
    let mut end = match bytes.get(unsigned) {
        Some(b'0') => unsigned + 1,
        Some(b'1'..=b'9') => digits(unsigned)?,
        _ => return word(bytes, start),
    };
    if bytes.get(end) == Some(&b'.') {
        end = digits(end + 1)?;
    }
    if let Some(b'e' | b'E') = bytes.get(end) {
        end = digits(end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-'))))?;
    }
    Ok(end)
}

fn word(bytes: &[u8], start: usize) -> Result<usize, Fault> {
    let rest = bytes.get(start..).unwrap_or_default();
    let word = WORDS.iter().find(|word| rest.starts_with(word));
    word.map(|word| start + word.len())
        .ok_or(Problem::Value.at(start))
}

/// A member's name and colon. Returns the end of the name, and the start of the value.
#[inline(always)]
pub fn name(bytes: &[u8], quote: usize) -> Result<(usize, usize), Fault> {
    if bytes.get(quote) != Some(&b'"') {
        return Err(Problem::Name.at(quote));
    }
    let (end, _) = string(bytes, quote)?;
    match space(bytes, end) {
        colon if bytes.get(colon) == Some(&b':') => Ok((end, space(bytes, colon + 1))),
        other => Err(Problem::Colon.at(other)),
    }
}

/// Calls `child` at the start of each member or item of the object or array at `opening`.
#[inline(always)]
pub fn children(
    bytes: &[u8],
    opening: usize,
    mut child: impl FnMut(usize) -> Result<usize, Fault>,
) -> Result<usize, Fault> {
    let (closing, problem) = match bytes.get(opening) {
        Some(b'{') => (b'}', Problem::ObjectEnd),
        _ => (b']', Problem::ArrayEnd),
    };
    let mut position = space(bytes, opening + 1);
    if bytes.get(position) == Some(&closing) {
        return Ok(position + 1);
    }
    loop {
        position = space(bytes, child(position)?);
        match bytes.get(position) {
            Some(b',') => position = space(bytes, position + 1),
            Some(&byte) if byte == closing => return Ok(position + 1),
            _ => return Err(problem.at(position)),
        }
    }
}

/// Any value, inside `depth` arrays and objects.
#[inline(always)]
pub fn value(bytes: &[u8], start: usize, depth: usize) -> Result<usize, Fault> {
    match bytes.get(start) {
        Some(b'"') => Ok(string(bytes, start)?.0),
        Some(b'{' | b'[') => container(bytes, start, depth),
        _ => bare(bytes, start),
    }
}

fn container(bytes: &[u8], opening: usize, depth: usize) -> Result<usize, Fault> {
    if depth >= limits::NESTING {
        return Err(Problem::TooDeep.at(opening));
    }
    let is_object = bytes[opening] == b'{';
    children(bytes, opening, |start| {
        let start = if is_object {
            name(bytes, start)?.1
        } else {
            start
        };
        value(bytes, start, depth + 1)
    })
}
