//! The syntax of CSV: where records and fields end.
//!
//! A quote opens a field only at its start, spaces aside, so the one in `5" disk` is plain text.

use std::borrow::Cow;

use memchr::{memchr, memrchr};

use crate::data::limits;
use crate::data::text_stream::count;

const BLOCK: usize = 64;

#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    pub separator: u8,
    pub line_end: u8,
}

impl Dialect {
    /// The end of the last whole record in text that starts with a record.
    pub fn last_record_end(self, bytes: &[u8]) -> Option<usize> {
        let mut last = None;
        let mut outside = 0;
        loop {
            let opening = self.next_opening_quote(bytes, outside);
            let unquoted = &bytes[outside..opening.unwrap_or(bytes.len())];
            if let Some(end) = memrchr(self.line_end, unquoted) {
                last = Some(outside + end + 1);
            }
            match opening.and_then(|opening| closing_quote(bytes, opening)) {
                Some((closing, _)) => outside = closing + 1,
                None => return last,
            }
        }
    }

    fn next_opening_quote(self, bytes: &[u8], mut from: usize) -> Option<usize> {
        loop {
            let quote = from + memchr(b'"', &bytes[from..])?;
            let before = bytes[..quote].iter().rfind(|&&byte| byte != b' ');
            if before.is_none_or(|&byte| byte == self.separator || byte == self.line_end) {
                return Some(quote);
            }
            from = quote + 1;
        }
    }
}

/// The quote that closes a field, and whether doubled quotes come before it.
#[inline]
fn closing_quote(bytes: &[u8], opening: usize) -> Option<(usize, bool)> {
    let mut from = opening + 1;
    loop {
        let quote = from + memchr(b'"', &bytes[from..])?;
        if bytes.get(quote + 1) != Some(&b'"') {
            return Some((quote, from > opening + 1));
        }
        from = quote + 2;
    }
}

/// A field's text, without its quotes.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: u32,
    pub end: u32,
    pub has_doubled_quotes: bool,
}

impl Span {
    #[inline(always)]
    fn new(start: usize, end: usize, has_doubled_quotes: bool) -> Self {
        Self {
            start: start as u32,
            end: end as u32,
            has_doubled_quotes,
        }
    }

    #[inline(always)]
    pub fn of(self, bytes: &[u8]) -> &[u8] {
        &bytes[self.start as usize..self.end as usize]
    }

    pub fn text(self, bytes: &[u8]) -> Cow<'_, str> {
        let text = String::from_utf8_lossy(self.of(bytes));
        if self.has_doubled_quotes {
            text.replace("\"\"", "\"").into()
        } else {
            text
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Also a quote that closes in the middle of a field on a later line, having swallowed rows.
    UnclosedQuote,
    TooManyColumns,
}

pub struct Records<'a> {
    bytes: &'a [u8],
    dialect: Dialect,
    /// Where the next record starts.
    pub position: usize,
    /// The line ends before `position`.
    pub lines: u64,
    /// A bit for each separator, line end or quote still to come in the block at `block`.
    marks: u64,
    block: usize,
}

impl<'a> Records<'a> {
    pub fn new(bytes: &'a [u8], dialect: Dialect) -> Self {
        Self {
            bytes,
            dialect,
            position: 0,
            lines: 0,
            marks: marks(bytes, dialect),
            block: 0,
        }
    }

    pub fn is_done(&self) -> bool {
        self.position >= self.bytes.len()
    }

    /// Replaces `fields` with those of the next record.
    #[inline(always)]
    pub fn read(&mut self, fields: &mut Vec<Span>) -> Result<(), Fault> {
        fields.clear();
        let mut start = self.position;
        loop {
            let (mut end, mut mark) = self.next_mark();
            let mut field = Span::new(start, end, false);
            if mark == b'"' {
                (field, end, mark) = self.field_with_quote(start, end)?;
            }
            fields.push(field);
            start = end + 1;
            if mark != self.dialect.separator {
                self.position = start.min(self.bytes.len());
                self.lines += 1;
                return Ok(());
            }
            if fields.len() >= limits::COLUMNS {
                return Err(Fault::TooManyColumns);
            }
        }
    }

    /// The position and byte of the next mark. The end of the text counts as a line end.
    #[inline(always)]
    fn next_mark(&mut self) -> (usize, u8) {
        while self.marks == 0 {
            self.block += BLOCK;
            match self.bytes.get(self.block..) {
                Some(rest) => self.marks = marks(rest, self.dialect),
                None => return (self.bytes.len(), self.dialect.line_end),
            }
        }
        let position = self.block + self.marks.trailing_zeros() as usize;
        self.marks &= self.marks - 1;
        (position, self.bytes[position])
    }

    fn skip_to(&mut self, position: usize) {
        if position < self.block + BLOCK {
            self.marks &= u64::MAX << (position - self.block);
        } else {
            self.block = position;
            self.marks = marks(&self.bytes[position..], self.dialect);
        }
    }

    /// The field that starts at `start` and has its first quote at `quote`, and the mark after it.
    #[inline(always)]
    fn field_with_quote(&mut self, start: usize, quote: usize) -> Result<(Span, usize, u8), Fault> {
        let mut quoted = None;
        if self.bytes[start..quote].iter().all(|&byte| byte == b' ') {
            let (closing, doubled) =
                closing_quote(self.bytes, quote).ok_or(Fault::UnclosedQuote)?;
            self.skip_to(closing + 1);
            quoted = Some(Span::new(quote + 1, closing, doubled));
        }
        let (mut end, mut mark) = self.next_mark();
        while mark == b'"' {
            (end, mark) = self.next_mark();
        }
        if let Some(field) = quoted {
            let inner_lines = count(self.dialect.line_end, field.of(self.bytes));
            if self.bytes[field.end as usize + 1..end]
                .trim_ascii()
                .is_empty()
            {
                self.lines += inner_lines;
                return Ok((field, end, mark));
            }
            if inner_lines > 0 {
                return Err(Fault::UnclosedQuote);
            }
        }
        Ok((Span::new(start, end, false), end, mark))
    }
}

/// A bit for each separator, line end or quote in the first block of `bytes`.
#[inline]
fn marks(bytes: &[u8], dialect: Dialect) -> u64 {
    let mut padded = [0; BLOCK];
    let block = bytes.first_chunk::<BLOCK>().unwrap_or_else(|| {
        padded[..bytes.len()].copy_from_slice(bytes);
        &padded
    });
    // The compiler turns this loop into vector comparisons.
    let mut flags = [0u8; BLOCK];
    for (flag, &byte) in flags.iter_mut().zip(block) {
        *flag = u8::from((byte == dialect.separator) | (byte == dialect.line_end) | (byte == b'"'));
    }
    // The product gathers the low bit of each of eight bytes into its top byte.
    let gather =
        |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    let (eights, _) = flags.as_chunks::<8>();
    eights
        .iter()
        .rfold(0, |bits, eight| bits << 8 | gather(eight))
}
