//! Finding the separator and the header, below any title rows.

use std::cmp::Reverse;

use super::records::{Dialect, Fault, Records};
use crate::data::error::{ReadError, Spot};
use crate::data::names::alike;
use crate::data::reader::Wanted;
use crate::data::text_stream::{Compression, TextStream};

/// How many rows that hold something are searched for the header.
const SEARCHED_ROWS: usize = 40;
/// The search stops early in a file with long rows.
const SEARCHED_BYTES: usize = 1 << 20;

pub struct Header {
    pub dialect: Dialect,
    pub names: Vec<String>,
    pub line: u64,
    /// Where the rows start.
    pub end: usize,
}

/// One of the first rows, split at one of the separators.
struct Row {
    header: Header,
    filled: usize,
}

impl Header {
    /// Leaves the stream at the first row. A file of blank rows has no header.
    pub fn read(stream: &mut TextStream, wanted: &[Wanted]) -> Result<Option<Self>, ReadError> {
        let names: Vec<_> = wanted
            .iter()
            .filter_map(|wanted| Some((wanted.column()?.whole_name(), wanted.required)))
            .collect();
        let separators = match Compression::and_extension(&stream.name).1.as_str() {
            "tsv" | "tab" => b"\t,;|",
            "psv" => b"|,;\t",
            _ => b",;\t|",
        };
        let header = loop {
            stream.line_end = line_end(&stream.pending);
            let splits = separators.map(|separator| first_rows(stream, separator));
            let enough = if stream.pending.len() < SEARCHED_BYTES {
                SEARCHED_ROWS
            } else {
                1
            };
            let seen_enough = |(rows, _): &(Vec<Row>, _)| rows.len() >= enough;
            if !stream.ended && !splits.iter().any(seen_enough) {
                stream.grow(0)?;
                continue;
            }
            let fault = splits[0].1;
            let candidates = splits
                .into_iter()
                .filter_map(|(rows, _)| best_row(rows, &names));
            match (candidates.min_by_key(|(rank, _)| Reverse(*rank)), fault) {
                (Some((Rank { matched: 0, .. }, _)) | None, Some((fault, line))) => {
                    return Err(super::syntax_error(
                        fault,
                        Spot::line(&stream.name, line),
                        b"",
                    ));
                }
                (Some((_, header)), _) => break header,
                (None, None) => return Ok(None),
            }
        };
        let above = stream.take(header.end, Vec::new());
        if above.bytes.contains(&0) {
            let help = "save it as UTF-8 text, or give it the extension of its real format";
            return Err(ReadError::unreadable(
                &stream.name,
                "is not UTF-8 text",
                help,
            ));
        }
        let (_, error) = above.into_text(&stream.name, stream.line_end);
        error.map_or(Ok(Some(header)), Err)
    }
}

/// Old Macs, and one of Excel's formats, end lines with a carriage return alone.
fn line_end(start: &[u8]) -> u8 {
    let first = memchr::memchr2(b'\r', b'\n', start).unwrap_or(start.len());
    match start[first..].iter().find(|&&byte| byte != b'\r') {
        Some(b'\n') => b'\n',
        None if first == start.len() => b'\n',
        _ => b'\r',
    }
}

/// The whole rows at the start of the stream, and the fault and line that ended them early.
fn first_rows(stream: &TextStream, separator: u8) -> (Vec<Row>, Option<(Fault, u64)>) {
    let (bytes, line_end) = (&stream.pending, stream.line_end);
    let dialect = Dialect {
        separator,
        line_end,
    };
    let mut records = Records::new(bytes, dialect);
    let (mut rows, mut fields) = (Vec::new(), Vec::new());
    while !records.is_done() && rows.len() < SEARCHED_ROWS {
        let line = records.lines + 1;
        match records.read(&mut fields) {
            Err(fault) if stream.ended => return (rows, Some((fault, line))),
            Ok(()) if stream.ended || !records.is_done() => {}
            _ => break,
        }
        if super::is_blank(&fields, bytes) {
            continue;
        }
        let names = fields
            .iter()
            .map(|field| field.text(bytes).trim().to_owned());
        let names: Vec<_> = names.collect();
        rows.push(Row {
            filled: names.iter().filter(|name| !name.is_empty()).count(),
            header: Header {
                dialect,
                names,
                line,
                end: records.position,
            },
        });
    }
    (rows, None)
}

/// How good a header a row makes. Earlier fields matter more.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    required: usize,
    matched: usize,
    /// How many rows from here on have as many fields, if that is more than one.
    agreeing: usize,
}

fn best_row(mut rows: Vec<Row>, wanted: &[(String, bool)]) -> Option<(Rank, Header)> {
    let width = |row: &Row| row.header.names.len();
    let rank = |position: usize| {
        let row = &rows[position];
        let holds = |name: &str| row.header.names.iter().any(|field| alike(field, name));
        let held: Vec<_> = wanted.iter().filter(|(name, _)| holds(name)).collect();
        // Below two full rows, one matching cell is a value that happens to spell a name.
        let is_full =
            |above: &Row| width(above) == width(row) && above.filled + 1 >= width(row).max(3);
        let is_value = position >= 2
            && rows[position - 2..position].iter().all(is_full)
            && held.iter().all(|(name, _)| *name == held[0].0);
        let held = if is_value { &[][..] } else { &held };
        // A title leaves most of its row empty, and pandas leaves one name out.
        let is_title = width(row) == 1 || (row.filled == 1 && width(row) > 2);
        let agreeing = rows[position..]
            .iter()
            .filter(|other| width(other) == width(row));
        Rank {
            required: held.iter().filter(|(_, required)| *required).count(),
            matched: held.len(),
            agreeing: if is_title { 0 } else { agreeing.count() },
        }
    };
    let ranks: Vec<_> = (0..rows.len()).map(rank).collect();
    // A later row never wins on shape alone over one that holds the same names.
    let names_held = |rank: &Rank| (rank.required, rank.matched);
    let most = ranks.iter().map(names_held).max()?;
    let position = if most.1 > 0 {
        ranks.iter().position(|rank| names_held(rank) == most)?
    } else {
        let most_rows = |rank: &Rank| 2 * rank.agreeing > ranks.len();
        ranks.iter().position(most_rows).unwrap_or(0)
    };
    Some((ranks[position], rows.swap_remove(position).header))
}
