//! Keeps a damaged file from making the parquet crate panic or allocate without bound.

use std::cell::Cell;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Once, OnceLock};

use bytes::Bytes;
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, Length};

use crate::data::error::ReadError;
use crate::data::files::SourceFile;
use crate::data::limits::{self, MIB};
use crate::diagnostic::Rule;

#[derive(Clone, Debug)]
pub enum Failure {
    Damaged(String),
    PageTooLarge,
    CellTooLong,
}

impl From<ParquetError> for Failure {
    fn from(error: ParquetError) -> Self {
        let cause = error.to_string();
        Self::Damaged(cause.rsplit(": ").next().unwrap_or_default().into())
    }
}

impl Failure {
    pub fn too_few_values() -> Self {
        Self::Damaged("a column ends before its rows do".into())
    }

    pub fn not_utf8() -> Self {
        Self::Damaged("a string is not UTF-8".into())
    }

    pub fn in_file(self, file: &str) -> ReadError {
        let (what, limit, help) = match self {
            Self::Damaged(cause) => return ReadError::damaged(file, "Parquet", cause),
            Self::PageTooLarge => (
                "page",
                limits::PAGE_BYTES,
                "write it with smaller pages or row groups",
            ),
            Self::CellTooLong => ("cell", limits::CELL_BYTES, "shorten the cell"),
        };
        let message = format!(
            "`{file}` holds a {what} larger than the limit of {} MiB",
            limit / MIB
        );
        ReadError::new(Rule::LimitExceeded, message, help)
    }
}

thread_local! {
    static CONTAINING: Cell<bool> = const { Cell::new(false) };
}

/// Turns a panic in `decode` into a failure, and keeps it from being printed.
pub fn contained<T>(decode: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    static QUIET: Once = Once::new();
    QUIET.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !CONTAINING.get() {
                usual(info);
            }
        }));
    });
    CONTAINING.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(decode));
    CONTAINING.set(false);
    outcome.unwrap_or_else(|_| Err(Failure::Damaged("its data cannot be decoded".into())))
}

/// A file that checks each page's stated sizes before the crate allocates by them.
pub struct CheckedFile {
    file: File,
    refusal: OnceLock<Failure>,
}

impl CheckedFile {
    /// Each job opens its own, since the crate moves the file's position.
    pub fn open(file: &SourceFile) -> Result<Self, ReadError> {
        Ok(Self {
            file: File::open(&file.path).map_err(|error| ReadError::io(&file.name, &error))?,
            refusal: OnceLock::new(),
        })
    }

    pub fn refusal(&self) -> Option<Failure> {
        self.refusal.get().cloned()
    }
}

impl Length for CheckedFile {
    fn len(&self) -> u64 {
        self.file.len()
    }
}

impl ChunkReader for CheckedFile {
    type T = BufReader<File>;

    /// The crate calls this only at the header of a page.
    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        let mut reader = self.file.get_read(start)?;
        if is_too_large(reader.fill_buf()?) == Some(true) {
            self.refusal.get_or_init(|| Failure::PageTooLarge);
            return Err(ParquetError::General(String::new()));
        }
        Ok(reader)
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        self.file.get_bytes(start, length)
    }
}

/// A page header starts with its type, its two sizes and perhaps a checksum, and then has a
/// struct that starts with the number of values.
fn is_too_large(mut header: &[u8]) -> Option<bool> {
    let [_, bytes, stored] = [(); 3].map(|()| thrift_integer(&mut header));
    if bytes?.max(stored?) > limits::PAGE_BYTES as u64 {
        return Some(true);
    }
    thrift_integer(&mut header);
    header = header.get(1..)?;
    Some(thrift_integer(&mut header)? > limits::PAGE_VALUES as u64)
}

/// The size of a 32-bit field that directly follows the one before, in Thrift's compact form.
fn thrift_integer(bytes: &mut &[u8]) -> Option<u64> {
    *bytes = bytes.strip_prefix(&[0x15])?;
    Some(varint(bytes)? >> 1)
}

pub fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let byte = bytes.split_off_first()?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte & 0x80 == 0 {
            return Some(value);
        }
    }
    None
}
