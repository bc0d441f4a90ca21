//! A text file, decompressed and decoded, read a chunk at a time.

use std::fs::File;
use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::error::{ReadError, Spot};
use super::files::SourceFile;
use super::limits;

/// Small enough that a chunk and its spans stay in a core's cache. Tests cut far more often.
pub const CHUNK_BYTES: usize = if cfg!(test) { 200 } else { 256 * 1024 };
const FIRST_READ_BYTES: usize = CHUNK_BYTES / 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    Gzip,
    Zstd,
}

impl Compression {
    /// A file's compression, and its extension beneath that, in lower case.
    pub fn and_extension(name: &str) -> (Option<Self>, String) {
        let name = name.rsplit('/').next().unwrap_or(name).to_lowercase();
        let mut extensions = name.split('.').skip(1).collect::<Vec<_>>();
        let compression = match extensions.last() {
            Some(&("gz" | "gzip")) => Some(Self::Gzip),
            Some(&("zst" | "zstd")) => Some(Self::Zstd),
            _ => None,
        };
        extensions.pop_if(|_| compression.is_some());
        (compression, extensions.pop().unwrap_or_default().into())
    }

    fn name_and_ratio(self) -> (&'static str, u64) {
        match self {
            Self::Gzip => ("gzip", limits::GZIP_RATIO),
            Self::Zstd => ("zstd", limits::ZSTD_RATIO),
        }
    }
}

/// Whole records, not yet checked to be UTF-8.
pub struct Chunk {
    pub bytes: Vec<u8>,
    pub first_line: u64,
}

impl Chunk {
    /// The text up to the first byte that is not UTF-8, and the error for that byte.
    pub fn into_text(self, file: &str, line_end: u8) -> (String, Option<ReadError>) {
        let error = match String::from_utf8(self.bytes) {
            Ok(text) => return (text, None),
            Err(error) => error,
        };
        let (valid, rest) = error.as_bytes().split_at(error.utf8_error().valid_up_to());
        let start = memchr::memrchr(line_end, valid).map_or(0, |end| end + 1);
        let end = valid.len() + memchr::memchr(line_end, rest).unwrap_or(rest.len());
        let spot = Spot::line(file, self.first_line + count(line_end, valid));
        let text = String::from_utf8_lossy(valid).into_owned();
        (text, Some(spot.not_utf8(&error.as_bytes()[start..end])))
    }
}

pub fn count(byte: u8, bytes: &[u8]) -> u64 {
    memchr::memchr_iter(byte, bytes).count() as u64
}

pub struct TextStream {
    pub name: String,
    /// Read, and not yet taken.
    pub pending: Vec<u8>,
    /// Whether `pending` reaches the end of the file.
    pub ended: bool,
    /// The line where `pending` starts.
    pub line: u64,
    pub line_end: u8,
    reader: Box<dyn Read + Send>,
    compression: Option<Compression>,
    consumed: Arc<AtomicU64>,
    produced: u64,
}

impl TextStream {
    /// Opens the file and reads its start.
    pub fn open(file: &SourceFile) -> Result<Self, ReadError> {
        let unreadable = |error| ReadError::io(&file.name, &error);
        let consumed = Arc::new(AtomicU64::new(0));
        let counted = Counted(
            File::open(&file.path).map_err(unreadable)?,
            consumed.clone(),
        );
        let (compression, _) = Compression::and_extension(&file.name);
        let bytes: Box<dyn Read + Send> = match compression {
            None => Box::new(counted),
            Some(Compression::Gzip) => Box::new(flate2::read::MultiGzDecoder::new(counted)),
            Some(Compression::Zstd) => {
                let buffered = io::BufReader::with_capacity(4096, counted);
                Box::new(zstd::Decoder::with_buffer(buffered).map_err(unreadable)?)
            }
        };
        let mut decoder = DecodeReaderBytesBuilder::new();
        let mut stream = Self {
            name: file.name.clone(),
            pending: Vec::new(),
            ended: false,
            line: 1,
            line_end: b'\n',
            reader: Box::new(decoder.utf8_passthru(true).strip_bom(true).build(bytes)),
            compression,
            consumed,
            produced: 0,
        };
        stream.fill_to(FIRST_READ_BYTES)?;
        Ok(stream)
    }

    pub fn consumed(&self) -> u64 {
        self.consumed.load(Relaxed)
    }

    /// Reads until `pending` holds this many bytes or the file ends.
    pub fn fill_to(&mut self, length: usize) -> Result<(), ReadError> {
        while self.pending.len() < length && !self.ended {
            let start = self.pending.len();
            // Growing in step with what has been read spares a small file a large buffer.
            let step = (3 * self.produced as usize).clamp(FIRST_READ_BYTES, 4 * CHUNK_BYTES);
            self.pending.resize(length.min(start + step), 0);
            let mut end = start;
            while end < self.pending.len() && !self.ended {
                match self.reader.read(&mut self.pending[end..]) {
                    Ok(0) => self.ended = true,
                    Ok(read) => end += read,
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    Err(error) => return Err(self.failure(&error)),
                }
            }
            self.pending.truncate(end);
            self.produced += (end - start) as u64;
            if let Some((_, ratio)) = self.compression.map(Compression::name_and_ratio) {
                check_expansion(&self.name, self.consumed(), self.produced, ratio)?;
            }
        }
        Ok(())
    }

    /// Reads more, because the record that starts at `start` runs past the end of `pending`.
    pub fn grow(&mut self, start: usize) -> Result<(), ReadError> {
        let so_far = self.pending.len() - start;
        if so_far > limits::RECORD_BYTES {
            return Err(self.spot(start).too_long("row", limits::RECORD_BYTES));
        }
        self.fill_to(start + (2 * so_far + FIRST_READ_BYTES).min(limits::RECORD_BYTES + 1))
    }

    /// The line that holds a position in `pending`.
    pub fn spot(&self, position: usize) -> Spot<'_> {
        let line = self.line + count(self.line_end, &self.pending[..position]);
        Spot::line(&self.name, line)
    }

    /// Takes the first `length` bytes, and keeps the rest in `spare`.
    pub fn take(&mut self, length: usize, mut spare: Vec<u8>) -> Chunk {
        spare.clear();
        spare.extend_from_slice(&self.pending[length..]);
        let mut bytes = std::mem::replace(&mut self.pending, spare);
        bytes.truncate(length);
        let first_line = self.line;
        self.line += count(self.line_end, &bytes);
        Chunk { bytes, first_line }
    }

    /// The next chunk. `cut` gives the end of the last whole record, if there is one.
    pub fn next_chunk(
        &mut self,
        spare: Vec<u8>,
        cut: impl Fn(&[u8]) -> Option<usize>,
    ) -> Result<Option<Chunk>, ReadError> {
        self.fill_to(CHUNK_BYTES)?;
        while !self.ended {
            match cut(&self.pending) {
                Some(length) => return Ok(Some(self.take(length, spare))),
                None => self.grow(0)?,
            }
        }
        Ok((!self.pending.is_empty()).then(|| self.take(self.pending.len(), spare)))
    }

    fn failure(&self, error: &io::Error) -> ReadError {
        match self.compression.filter(|_| error.raw_os_error().is_none()) {
            Some(compression) => {
                ReadError::damaged(&self.name, compression.name_and_ratio().0, error)
            }
            None => ReadError::io(&self.name, error),
        }
    }
}

pub fn check_expansion(
    file: &str,
    consumed: u64,
    produced: u64,
    ratio: u64,
) -> Result<(), ReadError> {
    if produced.saturating_sub(limits::FREE_EXPANSION_BYTES) > consumed.saturating_mul(ratio) {
        return Err(ReadError::expands_too_far(file, ratio));
    }
    Ok(())
}

struct Counted(File, Arc<AtomicU64>);

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.0.read(buffer)?;
        self.1.fetch_add(read as u64, Relaxed);
        Ok(read)
    }
}
