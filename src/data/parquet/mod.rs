//! Parquet, decoded a run of rows at a time and only in the wanted columns.

mod column;
mod guard;
mod schema;
mod values;

use std::fs::File;
use std::ops::Range;
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData};

use self::guard::{CheckedFile, Failure, contained};
use self::schema::Selection;
use super::batch::{Batch, Slot};
use super::error::ReadError;
use super::files::SourceFile;
use super::limits;
use super::reader::{Emit, Job, Reader, Summary, Wanted, check_required};
use super::text_stream::{CHUNK_BYTES, check_expansion};

const BATCH_ROWS: usize = if cfg!(test) { 7 } else { 4096 };
/// A larger row group is shared among threads. Each then decodes the dictionaries again.
const BATCHES_PER_JOB: usize = if cfg!(test) { 3 } else { 64 };

pub struct ParquetReader {
    table: Arc<Table>,
    summary: Summary,
    group: usize,
    /// The rows handed out from this row group.
    taken: usize,
    /// The rows in the row groups before it.
    earlier: u64,
}

struct Table {
    file: SourceFile,
    metadata: ParquetMetaData,
    /// For each wanted field.
    selections: Vec<Option<Selection>>,
}

impl ParquetReader {
    pub fn open(file: &SourceFile, wanted: &[Wanted]) -> Result<Self, ReadError> {
        let opened = File::open(&file.path).map_err(|error| ReadError::io(&file.name, &error))?;
        let (metadata, leaves) = contained(|| {
            let metadata = ParquetMetaDataReader::new().parse_and_finish(&opened)?;
            let leaves = schema::leaves(metadata.file_metadata().schema());
            Ok((metadata, leaves))
        })
        .map_err(|failure| failure.in_file(&file.name))?;
        let select = |(position, wanted): (usize, &Wanted)| match wanted.column() {
            Some(column) => {
                schema::select(&file.name, column, &leaves).map_err(|error| error.about(position))
            }
            None => Ok(None),
        };
        let selections: Vec<_> = wanted
            .iter()
            .enumerate()
            .map(select)
            .collect::<Result<_, _>>()?;
        let present: Vec<_> = selections.iter().map(Option::is_some).collect();
        check_required(&file.name, wanted, &present, &leaves)?;
        let table = Table {
            file: file.clone(),
            metadata,
            selections,
        };
        table.check()?;
        Ok(Self {
            table: Arc::new(table),
            summary: Summary {
                present,
                columns: leaves,
                unfinished: None,
            },
            group: 0,
            taken: 0,
            earlier: 0,
        })
    }
}

impl<'a> Reader<'a> for ParquetReader {
    fn next_job(&mut self, _: &mut Batch) -> Result<Option<Job<'a>>, ReadError> {
        while let Some(group) = self.table.metadata.row_groups().get(self.group) {
            let left = group.num_rows() as usize - self.taken;
            if left > 0 {
                let share = left.div_ceil(left.div_ceil(self.table.job_rows(group)));
                let rows = self.taken..self.taken + share;
                self.taken = rows.end;
                let (table, group, earlier) = (self.table.clone(), self.group, self.earlier);
                return Ok(Some(Box::new(move |batch, emit| {
                    table.decode(group, rows, earlier, batch, emit)
                })));
            }
            self.earlier += std::mem::take(&mut self.taken) as u64;
            self.group += 1;
        }
        Ok(None)
    }

    fn consumed(&self) -> u64 {
        let share = (self.earlier + self.taken as u64) as f64 / self.table.rows() as f64;
        (share * self.table.file.bytes as f64) as u64
    }

    fn finish(self: Box<Self>, _: &mut Batch, _: Emit) -> Result<Summary, ReadError> {
        Ok(self.summary)
    }
}

impl Table {
    fn rows(&self) -> u64 {
        self.metadata.file_metadata().num_rows() as u64
    }

    /// Refuses what the footer alone shows to be wrong.
    fn check(&self) -> Result<(), ReadError> {
        let (name, groups) = (&self.file.name, self.metadata.row_groups());
        let add =
            |sum: u64, group: &RowGroupMetaData| sum.checked_add(group.num_rows().try_into().ok()?);
        let width = self.metadata.file_metadata().schema_descr().num_columns();
        if groups.iter().try_fold(0, add) != Some(self.rows())
            || groups.iter().any(|group| group.num_columns() != width)
        {
            return Err(Failure::Damaged("its row groups do not add up".into()).in_file(name));
        }
        check_expansion(name, self.file.bytes, self.rows(), limits::ZSTD_RATIO)?;
        for (group, selection) in groups
            .iter()
            .flat_map(|group| self.selected().map(move |selection| (group, selection)))
        {
            let codec = match group.column(selection.leaf).compression() {
                Compression::LZ4 | Compression::LZ4_RAW => "LZ4",
                Compression::BROTLI(_) => "Brotli",
                Compression::LZO => "LZO",
                _ => continue,
            };
            let problem = format!("is compressed with {codec}, which is not supported");
            return Err(ReadError::unreadable(
                name,
                problem,
                "write it with snappy, zstd or gzip",
            ));
        }
        Ok(())
    }

    fn selected(&self) -> impl Iterator<Item = &Selection> {
        self.selections.iter().flatten()
    }

    /// Fewer rows where they are long, so that a batch stays small.
    fn batch_rows(&self, group: &RowGroupMetaData) -> usize {
        let sizes = self
            .selected()
            .map(|selection| group.column(selection.leaf).uncompressed_size());
        let row_bytes = sizes.fold(0, i64::saturating_add) / group.num_rows().max(1);
        (2 * CHUNK_BYTES / row_bytes.max(1) as usize).clamp(1, BATCH_ROWS)
    }

    fn job_rows(&self, group: &RowGroupMetaData) -> usize {
        // To skip rows of a list is to decode them, so sharing its row group would gain nothing.
        if self
            .selected()
            .any(|selection| !selection.indices.is_empty())
        {
            return usize::MAX;
        }
        self.batch_rows(group) * BATCHES_PER_JOB
    }

    fn decode(
        &self,
        group: usize,
        rows: Range<usize>,
        earlier: u64,
        batch: &mut Batch,
        emit: Emit,
    ) -> Result<(), ReadError> {
        let group = self.metadata.row_group(group);
        let file = Arc::new(CheckedFile::open(&self.file)?);
        let explain = |failure| file.refusal().unwrap_or(failure).in_file(&self.file.name);
        let mut decoders = Vec::new();
        for (target, selection) in self.selections.iter().enumerate() {
            if let Some(selection) = selection {
                let decoder =
                    contained(|| column::open(file.clone(), group, selection, rows.start));
                decoders.push((target, decoder.map_err(explain)?));
            }
        }
        let step = self.batch_rows(group);
        for start in rows.clone().step_by(step) {
            let (count, first) = (step.min(rows.end - start), earlier + start as u64 + 1);
            batch.slots.resize(count * batch.width, Slot::Missing);
            for (target, decoder) in &mut decoders {
                let slots = batch.slots[*target..].iter_mut().step_by(batch.width);
                contained(|| decoder.read(count, slots, &mut batch.written))
                    .map_err(|failure| explain(failure).about(*target))?;
            }
            batch.lines.extend(first..first + count as u64);
            let flow = emit(batch);
            batch.clear();
            if flow.is_break() {
                break;
            }
        }
        Ok(())
    }
}
