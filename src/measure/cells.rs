//! A column held in memory. Each distinct cell of a batch is stored and read once.

use super::value::identity;
use crate::data::{Cell, Reading};
use hashbrown::HashMap;

/// Past this many distinct cells in a batch, looking for repeats costs more than it saves.
const MOST_SHARED: usize = 2048;

#[derive(Clone, Debug, Default)]
pub struct Cells {
    /// Per row: 0 if missing, else one more than its entry. Rows past the end are missing.
    codes: Vec<u32>,
    entries: Vec<Entry>,
    text: String,
    holds_words: bool,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    end: usize,
    reading: Reading,
    identity: u64,
}

/// A cell that is not empty.
#[derive(Clone, Copy, Debug)]
pub struct Stored<'a> {
    pub text: &'a str,
    pub reading: Reading,
    pub identity: u64,
}

impl Cells {
    pub fn collect<'a>(cells: impl ExactSizeIterator<Item = Cell<'a>>) -> Self {
        let mut column = Self {
            codes: Vec::with_capacity(cells.len()),
            ..Self::default()
        };
        let mut shared = HashMap::<&str, u32>::new();
        for cell in cells {
            let code = match cell.as_str() {
                _ if cell.is_missing() => 0,
                Some(text) if shared.len() < MOST_SHARED => {
                    *shared.entry(text).or_insert_with(|| column.add(cell))
                }
                _ => column.add(cell),
            };
            column.codes.push(code);
        }
        if column.entries.is_empty() {
            column.codes = Vec::new();
        }
        column
    }

    fn add(&mut self, cell: Cell<'_>) -> u32 {
        let (text, reading) = (cell.text(), cell.reading());
        self.text.push_str(&text);
        self.holds_words |= matches!(reading, Reading::Text);
        self.entries.push(Entry {
            end: self.text.len(),
            reading,
            identity: identity(&text, reading),
        });
        self.entries.len() as u32
    }

    /// Adds rows, the first of which is row `start`.
    pub fn append(&mut self, start: usize, more: &Self) {
        if more.codes.is_empty() {
            return;
        }
        let (entries, bytes) = (self.entries.len() as u32, self.text.len());
        self.codes.resize(start, 0);
        self.codes.extend(
            more.codes
                .iter()
                .map(|&code| if code == 0 { 0 } else { code + entries }),
        );
        self.entries.extend(more.entries.iter().map(|entry| Entry {
            end: entry.end + bytes,
            ..*entry
        }));
        self.text.push_str(&more.text);
        self.holds_words |= more.holds_words;
    }

    /// Takes `NA` for a word wherever a word will do. One batch cannot tell what the whole column holds.
    pub fn with_words(mut self) -> Self {
        self.holds_words = true;
        self
    }

    /// The column made of these rows; `None` is a missing cell.
    pub fn gather(mut self, rows: impl Iterator<Item = Option<usize>>) -> Self {
        self.codes = rows
            .map(|row| {
                row.and_then(|row| self.codes.get(row).copied())
                    .unwrap_or(0)
            })
            .collect();
        self
    }

    #[inline]
    pub fn get(&self, row: usize) -> Option<Stored<'_>> {
        self.entry(self.entry_of(row)?)
    }

    /// The position of a row's cell among `entries`.
    #[inline]
    pub fn entry_of(&self, row: usize) -> Option<usize> {
        (*self.codes.get(row)? as usize).checked_sub(1)
    }

    #[inline]
    fn entry(&self, index: usize) -> Option<Stored<'_>> {
        let Entry {
            end,
            reading,
            identity,
        } = *self.entries.get(index)?;
        let start = index
            .checked_sub(1)
            .map_or(0, |previous| self.entries[previous].end);
        Some(Stored {
            text: self.text.get(start..end)?,
            reading,
            identity,
        })
    }

    /// Every cell that occurs, some more than once.
    pub fn entries(&self) -> impl Iterator<Item = Stored<'_>> {
        (0..self.entries.len()).filter_map(|index| self.entry(index))
    }

    /// Whether any cell is text, so that `NA` may be a word and not a missing number.
    pub fn holds_words(&self) -> bool {
        self.holds_words
    }
}

impl Stored<'_> {
    /// The spelling under which it names a slice, a fold or a candidate.
    pub fn name(&self) -> String {
        Cell::from_text(self.text).key_text().into_owned()
    }
}
