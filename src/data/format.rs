//! Tells a file's format from its extension and, for JSON, from its start.

use std::fs::File;
use std::io::Read;

use super::csv::CsvReader;
use super::error::ReadError;
use super::files::SourceFile;
use super::harness::{Archive, Inspect, LmEval, Log, Promptfoo};
use super::json::{Document, Json, JsonReader, Layout, Plain, RowSource};
use super::parquet::ParquetReader;
use super::reader::{Reader, Wanted};
use super::text_stream::{Compression, TextStream};

const SUPPORTED: &str = "save it as `.csv`, `.tsv`, `.jsonl`, `.json` or `.parquet`";
const LFS_POINTER: &[u8] = b"version https://git-lfs";

/// The first bytes of the formats that a file with the wrong extension may really have.
const SIGNATURES: [(&[u8], &str, &str); 5] = [
    (
        b"\x1f\x8b",
        "is compressed with gzip",
        "add `.gz` to its name",
    ),
    (
        b"\x28\xb5\x2f\xfd",
        "is compressed with zstd",
        "add `.zst` to its name",
    ),
    (
        b"PAR1\x15",
        "is a Parquet file",
        "end its name with `.parquet`",
    ),
    (b"PK\x03\x04", "is a workbook or a zip archive", SUPPORTED),
    (b"\xd0\xcf\x11\xe0", "is a workbook", SUPPORTED),
];

/// A tool whose logs are read as they are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Harness {
    LmEval,
    Inspect,
    Promptfoo,
}

impl Harness {
    pub fn name(self) -> &'static str {
        match self {
            Self::LmEval => "lm-eval",
            Self::Inspect => "Inspect",
            Self::Promptfoo => "promptfoo",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    /// No text at all, which fits with files of any kind.
    Empty,
    Csv,
    Json(Layout, Option<Harness>),
    InspectArchive,
    Parquet,
}

impl Format {
    pub fn of(file: &SourceFile) -> Result<Self, ReadError> {
        let refuse =
            |problem: &str, help: &str| Err(ReadError::unreadable(&file.name, problem, help));
        let mut start = Vec::with_capacity(LFS_POINTER.len());
        File::open(&file.path)
            .and_then(|opened| {
                opened
                    .take(LFS_POINTER.len() as u64)
                    .read_to_end(&mut start)
            })
            .map_err(|error| ReadError::io(&file.name, &error))?;
        if start == LFS_POINTER {
            let help = "run `git lfs pull`; in GitHub Actions, check out with `lfs: true`";
            return refuse("is a Git LFS pointer, not the data itself", help);
        }
        let (compression, extension) = Compression::and_extension(&file.name);
        let is_json = match (extension.as_str(), compression) {
            ("csv" | "tsv" | "tab" | "psv" | "txt", _) => false,
            ("json" | "jsonl" | "ndjson", _) => true,
            ("parquet" | "parq" | "pq", None) => return Ok(Self::Parquet),
            // pandas suggests this name for Parquet whose pages are compressed.
            ("parquet", _) if start.starts_with(b"PAR1") => return Ok(Self::Parquet),
            ("eval", None) => return Ok(Self::InspectArchive),
            ("parquet" | "eval", _) => return refuse("is compressed twice", "decompress it"),
            ("xlsx" | "xlsm" | "xls" | "ods", _) => {
                return refuse("is a workbook", "save the sheet as `CSV UTF-8`");
            }
            _ => {
                return refuse(
                    "does not end with the extension of a known format",
                    SUPPORTED,
                );
            }
        };
        let signature = SIGNATURES
            .iter()
            .find(|(bytes, ..)| start.starts_with(bytes));
        match (signature, compression) {
            (Some((_, problem, help)), None) => refuse(problem, help),
            _ if is_json => Self::of_json(file, extension == "json"),
            _ if start.is_empty() => Ok(Self::Empty),
            _ => Ok(Self::Csv),
        }
    }

    pub fn harness(&self) -> Option<Harness> {
        match *self {
            Self::Json(_, harness) => harness,
            Self::InspectArchive => Some(Harness::Inspect),
            Self::Empty | Self::Csv | Self::Parquet => None,
        }
    }

    pub fn reader<'a>(
        self,
        file: &SourceFile,
        wanted: &'a [Wanted],
    ) -> Result<Box<dyn Reader<'a> + 'a>, ReadError> {
        Ok(match self {
            Self::Empty | Self::Csv => Box::new(CsvReader::open(file, wanted)?),
            Self::Parquet => Box::new(ParquetReader::open(file, wanted)?),
            Self::Json(layout, harness) => json_reader(file, layout, harness, wanted)?,
            Self::InspectArchive => inspect_reader(file, Box::new(Archive::open(file)?), wanted)?,
        })
    }

    /// Either extension may hold either layout: Spark writes lines to `.json`, and old lm-eval
    /// wrote an array to `.jsonl`.
    fn of_json(file: &SourceFile, may_be_one_object: bool) -> Result<Self, ReadError> {
        let mut document = Document::new(TextStream::open(file)?);
        let layout = match document.peek()? {
            None if LmEval::wrote(file) => {
                return Ok(Self::Json(Layout::Lines, Some(Harness::LmEval)));
            }
            None => return Ok(Self::Empty),
            Some(b'[') => Layout::Array(&[]),
            Some(b'{') if may_be_one_object => match Self::of_object(file)? {
                Some(log) => return Ok(log),
                None => Layout::Lines,
            },
            Some(_) => Layout::Lines,
        };
        // A broken first row is left for the scan, which says more about it.
        let first = first_row(&mut document).ok().flatten();
        Ok(Self::Json(
            layout,
            first.and_then(|row| harness_of_row(Json(&row))),
        ))
    }

    /// The log that a file's first object is, or `None` if that object is the first of many rows.
    fn of_object(file: &SourceFile) -> Result<Option<Self>, ReadError> {
        let promptfoo = |path| {
            Ok(Some(Self::Json(
                Layout::Array(path),
                Some(Harness::Promptfoo),
            )))
        };
        let mut document = Document::new(TextStream::open(file)?);
        document.enter(b'{')?;
        let first_line = document.line();
        let mut has_results = false;
        while let Some(name) = document.next_name()? {
            if name == "results" && document.enter(b'{')? {
                has_results = true;
                while let Some(name) = document.next_name()? {
                    if name == "results" && document.peek()? == Some(b'[') {
                        return promptfoo(&["results", "results"]);
                    }
                    document.text()?;
                }
            } else if name == "results" && document.enter(b'[')? {
                while document.next_child()? {
                    if has_all(Json(&document.text()?), &["prompt", "vars", "success"]) {
                        return promptfoo(&["results"]);
                    }
                }
            } else if has_results && matches!(name.as_str(), "configs" | "n-samples" | "versions") {
                return Err(ReadError::unreadable(
                    &file.name,
                    "holds the totals of an lm-eval run, not its samples",
                    "name the `samples_*.jsonl` files beside it, which `--log_samples` writes",
                ));
            } else if has_all(Json(&document.text()?), &["task", "model", "dataset"])
                && name == "eval"
            {
                return Ok(Some(Self::Json(
                    Layout::Array(&["samples"]),
                    Some(Harness::Inspect),
                )));
            }
        }
        if document.line() == first_line {
            return Ok(None);
        }
        Err(ReadError::unreadable(
            &file.name,
            "starts with an object that is neither a row on one line nor a known log",
            "write an array of objects, or one object on each line; in pandas, `orient=\"records\"`",
        ))
    }
}

fn json_reader<'a>(
    file: &SourceFile,
    layout: Layout,
    harness: Option<Harness>,
    wanted: &'a [Wanted],
) -> Result<Box<dyn Reader<'a> + 'a>, ReadError> {
    let (name, rows) = (&file.name, layout.open(file)?);
    Ok(match harness {
        None => Box::new(JsonReader::new(name, rows, wanted, Plain(wanted))),
        Some(Harness::Inspect) => inspect_reader(file, rows, wanted)?,
        Some(Harness::LmEval) => {
            let log = Log::new(LmEval::open(file)?, wanted);
            Box::new(JsonReader::new(name, rows, wanted, log))
        }
        Some(Harness::Promptfoo) => {
            let log = Log::new(Promptfoo::open(file, layout)?, wanted);
            Box::new(JsonReader::new(name, rows, wanted, log))
        }
    })
}

fn inspect_reader<'a>(
    file: &SourceFile,
    rows: Box<dyn RowSource>,
    wanted: &'a [Wanted],
) -> Result<Box<dyn Reader<'a> + 'a>, ReadError> {
    let log = Log::new(Inspect::new(&file.name, Json(&rows.header()))?, wanted);
    Ok(Box::new(JsonReader::new(&file.name, rows, wanted, log)))
}

fn first_row(document: &mut Document) -> Result<Option<String>, ReadError> {
    if document.enter(b'[')? && !document.next_child()? {
        return Ok(None);
    }
    document.text().map(Some)
}

fn harness_of_row(row: Json) -> Option<Harness> {
    if has_all(row, &["doc_id", "doc", "filtered_resps"]) {
        Some(Harness::LmEval)
    } else {
        has_all(row, &["promptIdx", "testIdx", "success"]).then_some(Harness::Promptfoo)
    }
}

fn has_all(object: Json, names: &[&str]) -> bool {
    let members = object.children();
    names
        .iter()
        .all(|name| members.iter().any(|(other, _)| other == name))
}
