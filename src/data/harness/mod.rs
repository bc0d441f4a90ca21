//! The logs of evaluation harnesses, as rows with ids, repeats and candidates.

mod inspect;
mod inspect_archive;
mod lm_eval;
mod promptfoo;
mod promptfoo_survey;

pub use self::inspect::Inspect;
pub use self::inspect_archive::Archive;
pub use self::lm_eval::LmEval;
pub use self::promptfoo::Promptfoo;
use super::batch::{Batch, Slot};
use super::error::ReadError;
use super::json::{Json, Meaning, Row, spellings};
use super::limits;
use super::names::alike;
use super::reader::{Emit, Field, Summary, Unfinished, Wanted};
use crate::diagnostic::Rule;
use crate::diagnostic::wording::thousands;
use crate::syntax::tree::{Column, PathStep};

const STAND_INS_PER_BATCH: usize = 4096;

/// What a reader works out about one sample. Empty text is a missing cell.
#[derive(Default)]
pub struct Sample {
    case_id: String,
    repeat: Option<u64>,
    candidate: String,
    input: String,
    errored: bool,
    /// One for each of [`Dialect::COLUMNS`].
    columns: Vec<String>,
}

/// What is particular to one harness.
pub trait Dialect: Send + Sync {
    /// The columns that [`Sample::columns`] fills, in place of the row's own.
    const COLUMNS: &[&str];
    /// The dotted paths that [`Self::sample`] reads.
    const READS: &[&str];
    const HAS_REPEATS: bool = true;

    /// Where a row may hold a column, best first.
    fn paths(&self, column: &Column) -> Vec<Column> {
        spellings(column)
    }

    /// Respells a cell that was found at this path.
    fn respell(_path: &Column, _value: Json) -> Option<&'static str> {
        None
    }

    /// `values` has one for each of [`Self::READS`], null if the row lacks it.
    fn sample(&self, values: &[Json], row: &Row) -> Result<Sample, ReadError>;

    /// Whether the log has a column, although no row does.
    fn declares(&self, _column: &Column) -> bool {
        false
    }

    /// The columns as a plan should spell them, given the paths in the rows.
    fn columns(&self, paths: Vec<Column>) -> Vec<Column> {
        paths
    }

    /// The samples that the log promises and lacks, and whether the run fell short in other ways.
    fn absent(
        &self,
        header: Json,
    ) -> Result<(impl Iterator<Item = Sample>, Option<Unfinished>), ReadError>;
}

pub struct Log<'a, D> {
    dialect: D,
    wanted: &'a [Wanted],
    supplies: Vec<Supply>,
}

/// Where a wanted field's cells come from.
enum Supply {
    Row(Vec<Column>),
    /// A position in [`Sample::columns`].
    Sample(usize),
    Role,
}

impl<'a, D: Dialect> Log<'a, D> {
    pub fn new(dialect: D, wanted: &'a [Wanted]) -> Self {
        let supply = |column: &Column| {
            let name = column.whole_name();
            match D::COLUMNS.iter().position(|own| alike(own, &name)) {
                Some(position) => Supply::Sample(position),
                None => Supply::Row(dialect.paths(column)),
            }
        };
        let supplies = wanted
            .iter()
            .map(|wanted| wanted.column().map_or(Supply::Role, supply));
        Self {
            supplies: supplies.collect(),
            dialect,
            wanted,
        }
    }

    fn supplied(&self, target: usize, sample: &Sample, written: &mut String) -> Slot {
        let repeat;
        let text = match (&self.wanted[target].field, &self.supplies[target]) {
            (Field::Column(_), Supply::Sample(position)) => &sample.columns[*position],
            (Field::CaseId, _) => &sample.case_id,
            (Field::Candidate, _) => &sample.candidate,
            (Field::Input, _) => &sample.input,
            (Field::Errored, _) if sample.errored => "1",
            (Field::Repeat, _) => {
                repeat = spelled(sample.repeat);
                &repeat
            }
            (Field::Column(_) | Field::Errored, _) => "",
        };
        Slot::write(text, written)
    }
}

impl<D: Dialect> Meaning for Log<'_, D> {
    fn paths(&self) -> Vec<Vec<Column>> {
        let wanted = self.supplies.iter().map(|supply| match supply {
            Supply::Row(paths) => paths.clone(),
            Supply::Sample(_) | Supply::Role => Vec::new(),
        });
        wanted.chain(targets(D::READS)).collect()
    }

    fn row(&self, row: &Row, slots: &mut Vec<Slot>, written: &mut String) -> Result<(), ReadError> {
        let values = row.values(self.wanted.len(), D::READS.len());
        let sample = self.dialect.sample(&values, row)?;
        for (target, supply) in self.supplies.iter().enumerate() {
            slots.push(match (supply, row.picker.path_found(target)) {
                (Supply::Row(paths), Some(found)) => {
                    match D::respell(&paths[found], row.json(target)) {
                        Some(text) => Slot::write(text, written),
                        None => row.slot(target, self.wanted, written)?,
                    }
                }
                _ => self.supplied(target, &sample, written),
            });
        }
        Ok(())
    }

    fn finish(
        &self,
        header: Json,
        last: u64,
        summary: &mut Summary,
        batch: &mut Batch,
        emit: Emit,
    ) -> Result<(), ReadError> {
        for ((present, wanted), supply) in summary
            .present
            .iter_mut()
            .zip(self.wanted)
            .zip(&self.supplies)
        {
            *present |= match (&wanted.field, supply) {
                // With no rows to tell by, the fault is their absence, not the column's name.
                (Field::Column(column), Supply::Row(_)) => {
                    last == 0 || self.dialect.declares(column)
                }
                (Field::Repeat, _) => D::HAS_REPEATS,
                _ => true,
            };
        }
        let mut own = self.dialect.columns(std::mem::take(&mut summary.columns));
        own.retain(|column| !D::COLUMNS.contains(&column.whole_name().as_str()));
        summary.columns = D::COLUMNS
            .iter()
            .map(|name| Column::named(name))
            .chain(own)
            .collect();
        let absent;
        (absent, summary.unfinished) = self.dialect.absent(header)?;
        for (line, mut sample) in (last + 1..).zip(absent) {
            sample.errored = true;
            for target in 0..self.wanted.len() {
                batch
                    .slots
                    .push(self.supplied(target, &sample, &mut batch.written));
            }
            batch.lines.push(line);
            if batch.len() == STAND_INS_PER_BATCH {
                let flow = emit(batch);
                batch.clear();
                if flow.is_break() {
                    break;
                }
            }
        }
        Ok(())
    }
}

/// A picker's target for each dotted path.
fn targets(paths: &[&str]) -> impl Iterator<Item = Vec<Column>> {
    let steps = |path: &str| {
        path.split('.')
            .map(|key| PathStep::Key(key.into()))
            .collect()
    };
    paths.iter().map(move |path| vec![Column(steps(path))])
}

fn spelled(number: Option<u64>) -> String {
    number.map(|number| number.to_string()).unwrap_or_default()
}

fn check_absent(file: &str, count: u64) -> Result<(), ReadError> {
    if count <= limits::ABSENT_SAMPLES {
        return Ok(());
    }
    let limit = thousands(limits::ABSENT_SAMPLES);
    let message = format!("`{file}` lacks more than {limit} of the samples that its run planned");
    Err(ReadError::new(
        Rule::LimitExceeded,
        message,
        "run the evaluation to its end",
    ))
}

fn lacks(row: &Row, field: &str) -> ReadError {
    let help = "use the log as the harness wrote it";
    row.spot.malformed(
        format!("is a sample with no valid `{field}`"),
        help,
        row.bytes(),
    )
}
