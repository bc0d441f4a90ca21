//! Rows held in memory: where each came from, and the columns that were kept.

use super::cells::Cells;
use super::reader::{Read, Reader};
use crate::data::Place;
use crate::diagnostic::{Example, Excerpt};
use crate::syntax::tree::Column;
use hashbrown::HashMap;
use std::sync::Arc;

/// The file and line of each row.
#[derive(Default)]
pub struct Origins<'p> {
    pub readers: Vec<Arc<Reader<'p>>>,
    runs: Vec<Run>,
    lines: Vec<u32>,
}

/// Consecutive rows from one file.
#[derive(Clone, Copy)]
struct Run {
    start: usize,
    reader: usize,
    file: usize,
}

/// The kept columns that the files turned out to have.
#[derive(Default)]
pub struct Columns {
    cells: HashMap<Column, Cells>,
    /// Every name seen, for suggestions.
    pub known: Vec<String>,
}

/// Columns while they are being read.
#[derive(Default)]
pub struct Growing {
    cells: Vec<Cells>,
    rows: usize,
}

impl<'p> Origins<'p> {
    pub fn len(&self) -> usize {
        self.lines.len()
    }

    /// Adds a row of the reader that was added last.
    #[inline]
    pub fn push(&mut self, place: Place) {
        let (reader, file) = (self.readers.len() - 1, place.file());
        if self
            .runs
            .last()
            .is_none_or(|run| (run.reader, run.file) != (reader, file))
        {
            self.runs.push(Run {
                start: self.lines.len(),
                reader,
                file,
            });
        }
        self.lines
            .push(u32::try_from(place.line()).unwrap_or(u32::MAX));
    }

    /// The position of a row's reader, and the row's place in that reader's files.
    pub fn place(&self, row: usize) -> (usize, Place) {
        let run = self.runs[self.runs.partition_point(|run| run.start <= row) - 1];
        (run.reader, Place::new(run.file, self.lines[row].into()))
    }

    /// For each file of another reader, the stretches of rows that came from the very same file.
    pub fn shared_with(&self, other: &Reader<'_>) -> Vec<Vec<std::ops::Range<usize>>> {
        let mut by_path = HashMap::<_, Vec<_>>::new();
        for (index, run) in self.runs.iter().enumerate() {
            let end = self
                .runs
                .get(index + 1)
                .map_or(self.len(), |next| next.start);
            by_path
                .entry(&self.readers[run.reader].source.files()[run.file].path)
                .or_default()
                .push(run.start..end);
        }
        other
            .source
            .files()
            .iter()
            .map(|file| by_path.get(&file.path).cloned().unwrap_or_default())
            .collect()
    }

    /// The row, within a stretch from one file, that is on this line.
    pub fn row_on_line(&self, rows: &std::ops::Range<usize>, line: u64) -> Option<usize> {
        self.lines[rows.clone()]
            .binary_search(&u32::try_from(line).ok()?)
            .ok()
            .map(|offset| rows.start + offset)
    }

    /// Quotes rows. `slots` picks the cells to show from each reader.
    pub fn excerpts(
        &self,
        rows: &[usize],
        slots: impl Fn(&Reader<'_>) -> Vec<usize>,
    ) -> Vec<Excerpt> {
        let slots: Vec<_> = self.readers.iter().map(|reader| slots(reader)).collect();
        let quoted = rows
            .iter()
            .zip(self.cells(rows, &slots))
            .map(|(&row, cells)| {
                let (reader, place) = self.place(row);
                self.readers[reader].excerpt(place, &slots[reader], &cells)
            });
        quoted.collect()
    }

    /// Quotes pairs of rows.
    pub fn pairs(
        &self,
        pairs: &[(usize, usize)],
        slots: impl Fn(&Reader<'_>) -> Vec<usize>,
    ) -> Vec<Example> {
        let rows: Vec<usize> = pairs
            .iter()
            .flat_map(|&(row, other)| [row, other])
            .collect();
        let excerpts = self.excerpts(&rows, slots);
        excerpts
            .as_chunks()
            .0
            .iter()
            .map(|[row, other]| Example {
                row: row.clone(),
                other: Some(other.clone()),
            })
            .collect()
    }

    /// The text of these rows' cells, given the slots for each reader.
    pub fn cells(&self, rows: &[usize], slots: &[Vec<usize>]) -> Vec<Vec<String>> {
        let places: Vec<_> = rows.iter().map(|&row| self.place(row)).collect();
        let read = |(index, reader): (usize, &Arc<Reader<'_>>)| {
            let own: Vec<_> = places
                .iter()
                .filter(|(from, _)| *from == index)
                .map(|&(_, place)| place)
                .collect();
            reader.cells_at(&own, &slots[index])
        };
        let found: Vec<_> = self.readers.iter().enumerate().map(read).collect();
        places
            .iter()
            .map(|(reader, place)| found[*reader].get(place).cloned().unwrap_or_default())
            .collect()
    }
}

impl Growing {
    pub fn append(&mut self, rows: usize, more: &[Cells]) {
        self.cells.resize_with(more.len(), Cells::default);
        self.cells
            .iter_mut()
            .zip(more)
            .for_each(|(cells, more)| cells.append(self.rows, more));
        self.rows += rows;
    }

    pub fn finish(mut self, reader: &Reader<'_>, read: &Read) -> Columns {
        self.cells.resize_with(reader.kept.len(), Cells::default);
        let present = reader
            .kept
            .iter()
            .zip(self.cells)
            .filter(|((_, slot), _)| read.scanned.present[*slot]);
        let cells = present
            .map(|((column, _), cells)| (column.clone(), cells))
            .collect();
        Columns {
            cells,
            known: read.scanned.columns.clone(),
        }
    }
}

impl Columns {
    pub fn get(&self, column: &Column) -> Option<&Cells> {
        self.cells.get(column)
    }

    pub fn map(self, change: impl Fn(&Column, Cells) -> Cells) -> Self {
        let cells = self
            .cells
            .into_iter()
            .map(|(column, cells)| (column.clone(), change(&column, cells)))
            .collect();
        Self {
            cells,
            known: self.known,
        }
    }

    /// The columns, in the order of their names.
    pub fn iter(&self) -> impl Iterator<Item = (&Column, &Cells)> {
        self.cells
            .iter()
            .collect::<std::collections::BTreeMap<_, _>>()
            .into_iter()
    }
}
