//! CSV and TSV, as Excel, pandas and R save them.

mod header;
mod records;

use std::sync::{Arc, LazyLock};

use self::header::Header;
use self::records::{Dialect, Fault, Records, Span};
use super::batch::{Batch, Slot};
use super::error::{ReadError, Spot};
use super::files::SourceFile;
use super::number::{Comma, CommaStyle, comma_shown_by};
use super::reader::{Emit, Job, Reader, Summary, Wanted, check_required};
use super::text_stream::{Chunk, TextStream};
use super::{limits, names};
use crate::diagnostic::wording::{counted, thousands};
use crate::syntax::tree::Column;

pub struct CsvReader {
    stream: TextStream,
    /// `None` for a file with no header.
    table: Option<Arc<Table>>,
    summary: Summary,
}

struct Table {
    file: String,
    header: Header,
    /// The position of each wanted field in a record.
    positions: Vec<Option<usize>>,
    commas: Arc<[CommaStyle]>,
}

impl CsvReader {
    pub fn open(file: &SourceFile, wanted: &[Wanted]) -> Result<Self, ReadError> {
        let mut stream = TextStream::open(file)?;
        let mut summary = Summary::default();
        let Some(header) = Header::read(&mut stream, wanted)? else {
            let table = None;
            return Ok(Self {
                stream,
                table,
                summary,
            });
        };
        let mut positions = vec![None; wanted.len()];
        for (index, wanted) in wanted.iter().enumerate() {
            let Some(column) = wanted.column() else {
                continue;
            };
            let found = names::positions(&column.whole_name(), &header.names);
            if found.len() > 1 {
                let spot = Spot::line(&file.name, header.line);
                return Err(spot
                    .column_twice(column, header.names.join(", ").as_bytes())
                    .about(index));
            }
            positions[index] = found.first().copied();
        }
        let named = header.names.iter().filter(|name| !name.is_empty());
        summary.columns = named.map(|name| Column::named(name)).collect();
        summary.present = positions.iter().map(Option::is_some).collect();
        check_required(&file.name, wanted, &summary.present, &summary.columns)?;
        let style = |position: &Option<usize>| comma_style(file, &header, position.unwrap_or(0));
        let table = Some(Arc::new(Table {
            file: file.name.clone(),
            commas: positions.iter().map(style).collect(),
            header,
            positions,
        }));
        Ok(Self {
            stream,
            table,
            summary,
        })
    }
}

impl<'a> Reader<'a> for CsvReader {
    fn next_job(&mut self, batch: &mut Batch) -> Result<Option<Job<'a>>, ReadError> {
        let Some(table) = self.table.clone() else {
            return Ok(None);
        };
        let dialect = table.header.dialect;
        // With one column, a blank line is an empty cell if a value follows it. So a chunk must
        // not end with blank lines, which wait for the next one.
        let one_column = table.header.names.len() == 1;
        let cut = |bytes: &[u8]| {
            let end = dialect.last_record_end(bytes)?;
            if !one_column {
                return Some(end);
            }
            let last_value = bytes[..end].trim_ascii_end().len().checked_sub(1)?;
            Some(last_value + memchr::memchr(dialect.line_end, &bytes[last_value..])? + 1)
        };
        let Some(mut chunk) = self.stream.next_chunk(batch.take_buffer(), cut)? else {
            return Ok(None);
        };
        if one_column {
            chunk.bytes.truncate(chunk.bytes.trim_ascii_end().len());
        }
        Ok(Some(Box::new(move |batch, _| table.decode(chunk, batch))))
    }

    fn consumed(&self) -> u64 {
        self.stream.consumed()
    }

    fn finish(self: Box<Self>, _: &mut Batch, _: Emit) -> Result<Summary, ReadError> {
        Ok(self.summary)
    }
}

impl Table {
    fn decode(&self, chunk: Chunk, batch: &mut Batch) -> Result<(), ReadError> {
        let (first_line, dialect) = (chunk.first_line, self.header.dialect);
        let (mut text, bad_text) = chunk.into_text(&self.file, dialect.line_end);
        if bad_text.is_some() {
            text.truncate(dialect.last_record_end(text.as_bytes()).unwrap_or(0));
        }
        batch.read = text;
        batch.commas = self.commas.clone();
        let bytes = batch.read.as_bytes();
        let mut records = Records::new(bytes, dialect);
        let mut fields = Vec::with_capacity(self.header.names.len());
        while !records.is_done() {
            let (start, line) = (records.position, first_line + records.lines);
            let spot = || Spot::line(&self.file, line);
            if let Err(fault) = records.read(&mut fields) {
                return Err(syntax_error(fault, spot(), &bytes[start..]));
            }
            let record = &bytes[start..records.position];
            if !self.is_plainly_a_row(&fields, record, bytes)
                && !self.is_row(&fields, record, bytes, spot())?
            {
                continue;
            }
            batch.slots.extend(self.positions.iter().map(|position| {
                match position.map(|position| fields[position]) {
                    None => Slot::Missing,
                    Some(field) if field.has_doubled_quotes => {
                        Slot::write(&field.text(bytes), &mut batch.written)
                    }
                    Some(field) => Slot::Read(field.start, field.end),
                }
            }));
            batch.lines.push(line);
        }
        bad_text.map_or(Ok(()), Err)
    }

    /// A quick test that passes most records, and none that [`Self::is_row`] would not.
    #[inline(always)]
    fn is_plainly_a_row(&self, fields: &[Span], record: &[u8], bytes: &[u8]) -> bool {
        let names = &self.header.names;
        let differs = |(field, name): (&Span, &String)| {
            let ends = field.of(bytes).first().zip(field.of(bytes).last());
            ends.is_some_and(|(first, last)| {
                let name = name.as_bytes();
                first.is_ascii_graphic()
                    && (Some(first) != name.first()
                        || (last.is_ascii_graphic() && Some(last) != name.last()))
            })
        };
        fields.len() == names.len()
            && record.len() <= limits::CELL_BYTES
            && fields.iter().zip(names).any(differs)
    }

    /// Whether a record is a row, rather than blank.
    fn is_row(
        &self,
        fields: &[Span],
        record: &[u8],
        bytes: &[u8],
        spot: Spot,
    ) -> Result<bool, ReadError> {
        let names = &self.header.names;
        if (names.len() > 1 || fields.len() > 1) && is_blank(fields, bytes) {
            return Ok(false);
        }
        if fields.len() != names.len() {
            let problem = format!(
                "has {}, but the header on line {} has {}",
                counted(fields.len() as u64, "cell"),
                self.header.line,
                thousands(names.len() as u64),
            );
            let help = if fields.len() > names.len() {
                "put double quotes around a cell that holds the separator"
            } else {
                "complete or remove the row; if it is the last, the file may have been cut short"
            };
            return Err(spot.malformed(problem, help, record));
        }
        let spells = |(field, name): (&Span, &String)| field.text(bytes).trim() == name;
        if names.len() > 1 && fields.iter().zip(names).all(spells) {
            let help =
                "remove the line, or name the files that were joined one by one or with a glob";
            return Err(spot.malformed("repeats the header", help, record));
        }
        let too_long = |position: usize| fields[position].of(bytes).len() > limits::CELL_BYTES;
        match self
            .positions
            .iter()
            .position(|position| position.is_some_and(too_long))
        {
            Some(wanted) => Err(spot.too_long("cell", limits::CELL_BYTES).about(wanted)),
            None => Ok(true),
        }
    }
}

fn is_blank(fields: &[Span], bytes: &[u8]) -> bool {
    fields
        .iter()
        .all(|field| field.text(bytes).trim().is_empty())
}

fn syntax_error(fault: Fault, spot: Spot, text: &[u8]) -> ReadError {
    match fault {
        Fault::UnclosedQuote => spot.malformed(
            "opens a quote that is not closed",
            "close the quote, and double each quote inside a quoted cell",
            text,
        ),
        Fault::TooManyColumns => spot.past_limit(
            format!("has more than {} cells", thousands(limits::COLUMNS as u64)),
            "keep only the columns that the plan reads",
        ),
    }
}

fn comma_style(file: &SourceFile, header: &Header, position: usize) -> CommaStyle {
    let (file, dialect, start) = (file.clone(), header.dialect, header.end);
    let survey = move || {
        let shown = commas_shown(&file, dialect, start, position).ok()?;
        match (shown.as_slice(), dialect.separator) {
            // Spreadsheets separate with semicolons where the comma is the decimal mark.
            ([], b';') => Some(Comma::Decimal),
            ([Comma::Decimal], b',') => None,
            ([only], _) => Some(*only),
            _ => None,
        }
    };
    CommaStyle {
        may_be_decimal: dialect.separator != b',',
        settled: LazyLock::new(Box::new(survey)),
    }
}

/// The meanings of a comma that the cells of one column insist on.
fn commas_shown(
    file: &SourceFile,
    dialect: Dialect,
    start: usize,
    position: usize,
) -> Result<Vec<Comma>, ReadError> {
    let mut stream = TextStream::open(file)?;
    stream.fill_to(start)?;
    let mut spare = stream
        .take(start.min(stream.pending.len()), Vec::new())
        .bytes;
    let (mut shown, mut fields) = (Vec::new(), Vec::new());
    while let Some(chunk) = stream.next_chunk(spare, |bytes| dialect.last_record_end(bytes))? {
        let mut records = Records::new(&chunk.bytes, dialect);
        while !records.is_done() && records.read(&mut fields).is_ok() {
            let comma = fields
                .get(position)
                .and_then(|field| comma_shown_by(&field.text(&chunk.bytes)));
            shown.extend(comma.filter(|comma| !shown.contains(comma)));
        }
        spare = chunk.bytes;
    }
    Ok(shown)
}
