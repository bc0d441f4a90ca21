//! Rows that are JSON objects: the lines of a file, or the items of an array.

mod document;
mod picker;
mod rows;
mod syntax;
mod value;

use std::sync::{Arc, Mutex};

pub use self::document::Document;
pub use self::picker::{Paths, Picker};
pub use self::rows::{Layout, Row, RowSource, Rows};
pub use self::value::Json;
use super::batch::{Batch, Slot};
use super::error::ReadError;
use super::in_order::lock;
use super::limits;
use super::reader::{Emit, Job, Reader, Summary, Wanted};
use crate::syntax::tree::Column;

/// How much of a file's start is searched for the names of its columns.
const LISTED_BYTES: usize = 4096;

/// What a file's rows mean: they are a plain table, or some harness's log.
pub trait Meaning: Send + Sync {
    /// The paths for each wanted field in turn, and then any others that `row` reads.
    fn paths(&self) -> Vec<Vec<Column>>;

    /// Adds one slot for each wanted field.
    fn row(&self, row: &Row, slots: &mut Vec<Slot>, written: &mut String) -> Result<(), ReadError>;

    /// Adds what only the file's end shows. `last` is the line or number of the last row.
    fn finish(
        &self,
        header: Json,
        last: u64,
        summary: &mut Summary,
        batch: &mut Batch,
        emit: Emit,
    ) -> Result<(), ReadError>;
}

pub struct Plain<'a>(pub &'a [Wanted]);

impl Meaning for Plain<'_> {
    fn paths(&self) -> Vec<Vec<Column>> {
        let paths = |wanted: &Wanted| wanted.column().map(spellings).unwrap_or_default();
        self.0.iter().map(paths).collect()
    }

    #[inline(always)]
    fn row(&self, row: &Row, slots: &mut Vec<Slot>, written: &mut String) -> Result<(), ReadError> {
        for target in 0..self.0.len() {
            slots.push(row.slot(target, self.0, written)?);
        }
        Ok(())
    }

    fn finish(
        &self,
        _: Json,
        last: u64,
        summary: &mut Summary,
        _: &mut Batch,
        _: Emit,
    ) -> Result<(), ReadError> {
        if last == 0 {
            summary.present.clear();
        }
        Ok(())
    }
}

/// A column as one whole name, which wins, and as a path.
pub fn spellings(column: &Column) -> Vec<Column> {
    let mut paths = vec![Column::named(&column.whole_name()), column.clone()];
    paths.dedup();
    paths
}

impl Row<'_> {
    /// The cell of a wanted column.
    #[inline(always)]
    pub fn slot(
        &self,
        target: usize,
        wanted: &[Wanted],
        written: &mut String,
    ) -> Result<Slot, ReadError> {
        match self.picker.slot(target, self.text, written) {
            Some(slot) if slot.bytes() <= limits::CELL_BYTES => Ok(slot),
            slot => Err(self.refusal(slot, &wanted[target]).about(target)),
        }
    }

    /// The value of a target, or null.
    pub fn json(&self, target: usize) -> Json<'_> {
        self.picker.json(target, self.text)
    }

    /// The values of `count` targets from `first` on.
    pub fn values(&self, first: usize, count: usize) -> Vec<Json<'_>> {
        (first..first + count)
            .map(|target| self.json(target))
            .collect()
    }

    pub fn bytes(&self) -> &[u8] {
        &self.text.as_bytes()[self.start..]
    }

    #[cold]
    fn refusal(&self, slot: Option<Slot>, wanted: &Wanted) -> ReadError {
        match (slot, wanted.column()) {
            (None, Some(column)) => self.spot.column_twice(column, self.bytes()),
            _ => self.spot.too_long("cell", limits::CELL_BYTES),
        }
    }
}

pub struct JsonReader<M> {
    source: Box<dyn RowSource>,
    shared: Arc<Shared<M>>,
    started: bool,
}

struct Shared<M> {
    file: String,
    meaning: M,
    paths: Paths,
    seen: Mutex<Seen>,
}

/// What the rows decoded so far have shown.
struct Seen {
    summary: Summary,
    last: u64,
}

impl<M: Meaning> JsonReader<M> {
    pub fn new(file: &str, source: Box<dyn RowSource>, wanted: &[Wanted], meaning: M) -> Self {
        let summary = Summary {
            present: vec![false; wanted.len()],
            ..Summary::default()
        };
        let shared = Arc::new(Shared {
            file: file.into(),
            paths: Paths::new(&meaning.paths()),
            meaning,
            seen: Mutex::new(Seen { summary, last: 0 }),
        });
        Self {
            source,
            shared,
            started: false,
        }
    }
}

impl<'a, M: Meaning + 'a> Reader<'a> for JsonReader<M> {
    fn next_job(&mut self, batch: &mut Batch) -> Result<Option<Job<'a>>, ReadError> {
        let Some(rows) = self.source.next_rows(batch.take_buffer())? else {
            return Ok(None);
        };
        let (shared, is_first) = (
            self.shared.clone(),
            !std::mem::replace(&mut self.started, true),
        );
        Ok(Some(Box::new(move |batch, _| {
            shared.decode(rows, is_first, batch)
        })))
    }

    fn consumed(&self) -> u64 {
        self.source.consumed()
    }

    fn finish(self: Box<Self>, batch: &mut Batch, emit: Emit) -> Result<Summary, ReadError> {
        let mut seen = lock(&self.shared.seen);
        let mut summary = std::mem::take(&mut seen.summary);
        let header = self.source.header();
        self.shared
            .meaning
            .finish(Json(&header), seen.last, &mut summary, batch, emit)?;
        Ok(summary)
    }
}

impl<M: Meaning> Shared<M> {
    fn decode(&self, rows: Rows, is_first: bool, batch: &mut Batch) -> Result<(), ReadError> {
        let mut unseen: Vec<_> = (0..batch.width).collect();
        let mut columns = Vec::new();
        let mut picker = Picker::new(&self.paths);
        rows.for_each(&self.file, &mut picker, &mut batch.read, |row| {
            self.meaning
                .row(row, &mut batch.slots, &mut batch.written)?;
            if !unseen.is_empty() {
                unseen.retain(|&target| row.picker.path_found(target).is_none());
            }
            if is_first && (row.text.len() < LISTED_BYTES || columns.is_empty()) {
                Json(&row.text[row.start..]).list_columns(&mut Vec::new(), &mut columns);
            }
            batch.lines.push(row.spot.number());
            Ok(())
        })?;
        let mut seen = lock(&self.seen);
        seen.last = seen.last.max(batch.lines.last().copied().unwrap_or(0));
        seen.summary.columns.append(&mut columns);
        for (target, present) in seen.summary.present.iter_mut().enumerate() {
            *present |= !unseen.contains(&target);
        }
        Ok(())
    }
}
