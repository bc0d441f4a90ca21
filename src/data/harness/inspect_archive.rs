//! Inspect's `.eval` logs: a zip archive with a header and a member for each sample.

use std::fs::File;
use std::io::{BufReader, Read};

use zip::ZipArchive;

use crate::data::error::{ReadError, Spot};
use crate::data::files::SourceFile;
use crate::data::json::{Json, RowSource, Rows};
use crate::data::limits;
use crate::data::text_stream::{CHUNK_BYTES, Chunk, check_expansion};

/// A run that has not ended has only the second.
const HEADERS: [&str; 2] = ["header.json", "_journal/start.json"];

pub struct Archive {
    file: String,
    zip: ZipArchive<BufReader<File>>,
    /// The members still to read. Where a name occurs twice, the archive lists only the last.
    samples: std::vec::IntoIter<usize>,
    header: String,
    rows: u64,
    consumed: u64,
    produced: u64,
}

impl Archive {
    pub fn open(file: &SourceFile) -> Result<Self, ReadError> {
        let opened = File::open(&file.path).map_err(|error| ReadError::io(&file.name, &error))?;
        let zip =
            ZipArchive::new(BufReader::new(opened)).map_err(|error| damaged(&file.name, error))?;
        let is_sample = |name: &[u8]| name.starts_with(b"samples/") && name.ends_with(b".json");
        let names = zip.file_names_raw().enumerate();
        let samples: Vec<_> = names
            .filter_map(|(index, name)| is_sample(name).then_some(index))
            .collect();
        let header = HEADERS.iter().find_map(|name| zip.index_for_name(name));
        let header = header.ok_or_else(|| damaged(&file.name, "it has no header"))?;
        let mut archive = Self {
            file: file.name.clone(),
            zip,
            samples: samples.into_iter(),
            header: String::new(),
            rows: 0,
            consumed: 0,
            produced: 0,
        };
        let mut bytes = Vec::new();
        archive.read(header, &mut bytes)?;
        let header = str::from_utf8(&bytes)
            .ok()
            .and_then(|text| Json::parse(text).ok());
        archive.header = header
            .ok_or_else(|| damaged(&file.name, "its header is not JSON"))?
            .0
            .into();
        Ok(archive)
    }

    /// Appends a member. Its stated sizes are not trusted.
    fn read(&mut self, index: usize, bytes: &mut Vec<u8>) -> Result<(), ReadError> {
        let member = self
            .zip
            .by_index(index)
            .map_err(|error| damaged(&self.file, error))?;
        self.consumed = self.consumed.saturating_add(member.compressed_size());
        let read = member
            .take(limits::RECORD_BYTES as u64 + 1)
            .read_to_end(bytes);
        let read = read.map_err(|error| damaged(&self.file, error))?;
        if read > limits::RECORD_BYTES {
            return Err(
                Spot::row(&self.file, self.rows + 1).too_long("sample", limits::RECORD_BYTES)
            );
        }
        self.produced += read as u64;
        check_expansion(&self.file, self.consumed, self.produced, limits::ZSTD_RATIO)
    }
}

impl RowSource for Archive {
    fn next_rows(&mut self, mut bytes: Vec<u8>) -> Result<Option<Rows>, ReadError> {
        bytes.clear();
        let (first_line, mut spans) = (self.rows + 1, Vec::new());
        while bytes.len() < CHUNK_BYTES
            && let Some(index) = self.samples.next()
        {
            let start = bytes.len();
            self.read(index, &mut bytes)?;
            if bytes[start..].trim_ascii().is_empty() {
                return Err(damaged(&self.file, "a sample is empty"));
            }
            spans.push(start..bytes.len());
            bytes.push(b'\n');
        }
        let chunk = Chunk { bytes, first_line };
        Ok((!spans.is_empty()).then(|| Rows::items(chunk, spans, &mut self.rows)))
    }

    fn consumed(&self) -> u64 {
        self.consumed
    }

    fn header(&self) -> String {
        self.header.clone()
    }
}

fn damaged(file: &str, cause: impl std::fmt::Display) -> ReadError {
    ReadError::damaged(file, "Inspect log", cause)
}
