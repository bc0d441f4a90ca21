//! A run of rows from one file, held as spans into the text that was read.

use std::ops::Range;
use std::sync::Arc;

use super::cell::{Cell, Typed};
use super::number::CommaStyle;

const LINE_BITS: u32 = 40;

/// A file of a source and the line where a row starts, or the row's number if there are no lines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place(pub u64);

impl Place {
    #[inline]
    pub fn new(file: usize, line: u64) -> Self {
        Self((file as u64) << LINE_BITS | line)
    }

    /// The position in [`Source::files`](super::Source::files).
    #[inline]
    pub fn file(self) -> usize {
        (self.0 >> LINE_BITS) as usize
    }

    #[inline]
    pub fn line(self) -> u64 {
        self.0 & ((1 << LINE_BITS) - 1)
    }
}

/// Where a cell's value is.
#[derive(Clone, Copy)]
pub(super) enum Slot {
    Missing,
    /// A span of [`Batch::read`].
    Read(u32, u32),
    /// A span of [`Batch::written`].
    Written(u32, u32),
    /// A span of [`Batch::written`] that spells an object or several items.
    Compound(u32, u32),
    Typed(Typed),
}

impl Slot {
    #[inline]
    pub fn read(span: Range<usize>) -> Self {
        Self::Read(span.start as u32, span.end as u32)
    }

    /// What was added to `written` since it was `start` bytes long.
    #[inline]
    pub fn since(start: usize, written: &str, compound: bool) -> Self {
        let slot = if compound {
            Self::Compound
        } else {
            Self::Written
        };
        slot(start as u32, written.len() as u32)
    }

    #[inline]
    pub fn write(text: &str, written: &mut String) -> Self {
        let start = written.len();
        written.push_str(text);
        Self::since(start, written, false)
    }

    pub fn bytes(self) -> usize {
        match self {
            Self::Read(start, end) | Self::Written(start, end) | Self::Compound(start, end) => {
                (end - start) as usize
            }
            Self::Missing | Self::Typed(_) => 0,
        }
    }
}

/// Consecutive rows of one file. Each thread refills its own, so reading allocates nothing.
#[derive(Default)]
pub struct Batch {
    pub(super) file: usize,
    /// The file's own text.
    pub(super) read: String,
    /// Cells that had to be unescaped or joined.
    pub(super) written: String,
    /// Row after row, one for each wanted field.
    pub(super) slots: Vec<Slot>,
    pub(super) lines: Vec<u64>,
    pub(super) width: usize,
    /// One for each wanted field in a CSV file, and none otherwise.
    pub(super) commas: Arc<[CommaStyle]>,
}

impl Batch {
    #[inline]
    pub fn len(&self) -> usize {
        self.lines.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    #[inline]
    pub fn place(&self, row: usize) -> Place {
        Place::new(self.file, self.lines[row])
    }

    /// The cell of the field at position `wanted` in the list given to the scan.
    #[inline(always)]
    pub fn cell(&self, wanted: usize, row: usize) -> Cell<'_> {
        let (text, start, end, compound) = match self.slots[row * self.width + wanted] {
            Slot::Missing => return Cell::MISSING,
            Slot::Typed(typed) => return Cell::typed(typed),
            Slot::Read(start, end) => (&self.read, start, end, false),
            Slot::Written(start, end) => (&self.written, start, end, false),
            Slot::Compound(start, end) => (&self.written, start, end, true),
        };
        let text = &text[start as usize..end as usize];
        Cell::new(text, compound, self.commas.get(wanted))
    }

    /// Drops the rows and keeps the memory.
    pub(super) fn clear(&mut self) {
        self.written.clear();
        self.slots.clear();
        self.lines.clear();
    }

    /// Gives up the buffer of text, to be filled again.
    pub(super) fn take_buffer(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.read).into_bytes()
    }
}
