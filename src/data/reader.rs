//! What a scan asks of each format's reader.

use std::ops::ControlFlow;

use super::batch::Batch;
use super::error::ReadError;
use crate::syntax::tree::Column;

/// A column, or something that only a harness log supplies.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Field {
    Column(Column),
    /// Identifies the case across runs.
    CaseId,
    Repeat,
    Candidate,
    /// The harness's record of the input, equal for equal inputs.
    Input,
    /// 1 for an errored, invalidated or absent sample, and missing otherwise.
    Errored,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wanted {
    pub field: Field,
    /// Whether a file that lacks the column is an error, rather than a run of missing cells.
    pub required: bool,
}

impl Wanted {
    pub(super) fn column(&self) -> Option<&Column> {
        match &self.field {
            Field::Column(column) => Some(column),
            _ => None,
        }
    }
}

/// A log from a run that did not end well.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unfinished {
    pub file: String,
    pub status: String,
    /// Whether a stand-in row was given for every absent sample.
    pub all_samples_known: bool,
}

/// Takes a filled batch, and says whether more are wanted.
pub(super) type Emit<'a> = &'a mut dyn FnMut(&Batch) -> ControlFlow<()>;

/// Decodes a part of a file. Rows in the batch when it returns, error or not, are emitted for it.
pub(super) type Job<'a> = Box<dyn FnOnce(&mut Batch, Emit) -> Result<(), ReadError> + 'a>;

/// An open file. One thread at a time cuts off a job, and all threads run jobs at once.
pub(super) trait Reader<'a>: Send {
    /// May take the batch's buffer, which the job gives back.
    fn next_job(&mut self, batch: &mut Batch) -> Result<Option<Job<'a>>, ReadError>;

    /// How many bytes of the file on disk have been read.
    fn consumed(&self) -> u64;

    /// Called after every job has run. It may add rows, as a job does.
    fn finish(self: Box<Self>, batch: &mut Batch, emit: Emit) -> Result<Summary, ReadError>;
}

/// What is known of a file at its end.
#[derive(Default)]
pub(super) struct Summary {
    /// For each wanted field. Empty if the file has neither header nor rows to tell by.
    pub present: Vec<bool>,
    pub columns: Vec<Column>,
    pub unfinished: Option<Unfinished>,
}

/// Refuses a file that lacks a required column.
pub(super) fn check_required(
    file: &str,
    wanted: &[Wanted],
    present: &[bool],
    columns: &[Column],
) -> Result<(), ReadError> {
    for (position, (wanted, present)) in wanted.iter().zip(present).enumerate() {
        if let (Some(column), true, false) = (wanted.column(), wanted.required, present) {
            return Err(ReadError::unknown_column(file, column, columns).about(position));
        }
    }
    Ok(())
}
