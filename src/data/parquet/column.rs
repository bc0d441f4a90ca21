//! One leaf column of one row group, of any type, encoding and nesting.

use std::collections::HashMap;
use std::iter::StepBy;
use std::slice::IterMut;
use std::sync::Arc;

use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::DataType;
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::serialized_reader::SerializedPageReader;
use parquet::schema::types::ColumnDescriptor;

use super::guard::{CheckedFile, Failure};
use super::schema::Selection;
use super::values::{Sense, Stored};
use crate::data::batch::Slot;
use crate::data::limits;

/// A value this long is copied once for each batch, however many rows a dictionary gives it to.
const SHARED_BYTES: usize = 1024;

/// One column's slots in a batch. They start out missing.
pub type Slots<'a> = StepBy<IterMut<'a, Slot>>;

pub trait ColumnDecoder {
    fn skip(&mut self, rows: usize) -> Result<(), Failure>;

    fn read(&mut self, rows: usize, slots: Slots, written: &mut String) -> Result<(), Failure>;
}

/// A decoder that starts at `first_row` of the row group.
pub fn open(
    file: Arc<CheckedFile>,
    group: &RowGroupMetaData,
    selection: &Selection,
    first_row: usize,
) -> Result<Box<dyn ColumnDecoder>, Failure> {
    let chunk = group.column(selection.leaf);
    let pages = Box::new(SerializedPageReader::new(
        file,
        chunk,
        group.num_rows() as usize,
        None,
    )?);
    let column = chunk.column_descr();
    let mut decoder = match get_column_reader(chunk.column_descr_ptr(), pages) {
        ColumnReader::BoolColumnReader(reader) => general(reader, column, selection),
        ColumnReader::Int32ColumnReader(reader) => general(reader, column, selection),
        ColumnReader::Int64ColumnReader(reader) => general(reader, column, selection),
        ColumnReader::Int96ColumnReader(reader) => general(reader, column, selection),
        ColumnReader::FloatColumnReader(reader) => general(reader, column, selection),
        ColumnReader::DoubleColumnReader(reader) => general(reader, column, selection),
        ColumnReader::ByteArrayColumnReader(reader) => general(reader, column, selection),
        ColumnReader::FixedLenByteArrayColumnReader(reader) => general(reader, column, selection),
    };
    decoder.skip(first_row)?;
    Ok(decoder)
}

fn general<T: DataType<T: Stored>>(
    reader: ColumnReaderImpl<T>,
    column: &ColumnDescriptor,
    selection: &Selection,
) -> Box<dyn ColumnDecoder> {
    Box::new(General {
        reader,
        sense: Sense::of(column),
        defined: column.max_def_level(),
        indices: selection.indices.clone(),
        definitions: Vec::new(),
        repetitions: Vec::new(),
        values: Vec::new(),
    })
}

struct General<T: DataType> {
    reader: ColumnReaderImpl<T>,
    sense: Sense,
    /// The definition level of a value that is not null.
    defined: i16,
    indices: Vec<Option<usize>>,
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
    values: Vec<T::T>,
}

impl<T: DataType<T: Stored>> ColumnDecoder for General<T> {
    fn skip(&mut self, rows: usize) -> Result<(), Failure> {
        let skipped = self.reader.skip_records(rows)?;
        (skipped == rows)
            .then_some(())
            .ok_or_else(Failure::too_few_values)
    }

    fn read(&mut self, rows: usize, slots: Slots, written: &mut String) -> Result<(), Failure> {
        self.definitions.clear();
        self.repetitions.clear();
        self.values.clear();
        let (definitions, repetitions) = (Some(&mut self.definitions), Some(&mut self.repetitions));
        let (read, ..) =
            self.reader
                .read_records(rows, definitions, repetitions, &mut self.values)?;
        if read != rows {
            return Err(Failure::too_few_values());
        }
        if self.indices.is_empty() {
            self.fill_flat(slots, written)
        } else {
            self.fill_from_lists(slots, written)
        }
    }
}

impl<T: DataType<T: Stored>> General<T> {
    fn fill_flat(&self, slots: Slots, written: &mut String) -> Result<(), Failure> {
        let mut copied = HashMap::new();
        let mut values = self.values.iter();
        for (row, slot) in slots.enumerate() {
            if self
                .definitions
                .get(row)
                .is_some_and(|&level| level != self.defined)
            {
                continue;
            }
            let value = values.next().ok_or_else(Failure::too_few_values)?;
            let bytes = value.shared_bytes();
            if bytes.len() < SHARED_BYTES {
                *slot = value.slot(self.sense, written)?;
            } else if let Some(earlier) = copied.get(&bytes.as_ptr_range()) {
                *slot = *earlier;
            } else {
                *slot = value.slot(self.sense, written)?;
                copied.insert(bytes.as_ptr_range(), *slot);
                check_written(written)?;
            }
        }
        Ok(())
    }

    fn fill_from_lists(&self, slots: Slots, written: &mut String) -> Result<(), Failure> {
        let mut levels = self.definitions.iter().zip(&self.repetitions).peekable();
        let mut values = self.values.iter();
        let mut positions = vec![0; self.indices.len()];
        let mut items = Vec::new();
        for slot in slots {
            positions.fill(0);
            items.clear();
            // Repetition level 0 starts a row, and level n a new item of the nth list.
            let mut next = levels.next();
            while let Some((&definition, &repetition)) = next {
                if repetition > 0
                    && let Some([advanced, inner @ ..]) =
                        positions.get_mut(repetition as usize - 1..)
                {
                    *advanced += 1;
                    inner.fill(0);
                }
                let value = (definition == self.defined)
                    .then(|| values.next())
                    .flatten();
                let mut wanted = self.indices.iter().zip(&positions);
                if wanted.all(|(index, position)| index.is_none_or(|index| index == *position)) {
                    items.extend(value);
                }
                next = levels.next_if(|(_, repetition)| **repetition > 0);
            }
            *slot = match items[..] {
                [] => Slot::Missing,
                [only] => only.slot(self.sense, written)?,
                _ => self.join(&items, written)?,
            };
            check_written(written)?;
        }
        Ok(())
    }

    fn join(&self, items: &[&T::T], written: &mut String) -> Result<Slot, Failure> {
        let start = written.len();
        for item in items {
            if let Slot::Typed(typed) = item.slot(self.sense, written)? {
                written.push_str(&typed.spelled());
            }
            written.push(' ');
            if written.len() - start > limits::CELL_BYTES {
                return Err(Failure::CellTooLong);
            }
        }
        Ok(Slot::since(start, written, true))
    }
}

pub fn check_written(written: &str) -> Result<(), Failure> {
    (written.len() <= limits::PAGE_BYTES)
        .then_some(())
        .ok_or(Failure::PageTooLarge)
}
