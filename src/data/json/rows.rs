//! Cuts JSON Lines, or the array in a JSON file, into chunks of rows.

use std::ops::Range;

use super::document::Document;
use super::picker::Picker;
use super::syntax;
use crate::data::error::{ReadError, Spot};
use crate::data::files::SourceFile;
use crate::data::text_stream::{Chunk, TextStream};

/// Where a file keeps its rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    Lines,
    /// The array at the end of this path of names.
    Array(&'static [&'static str]),
}

/// Where chunks of rows come from.
pub trait RowSource: Send {
    fn next_rows(&mut self, spare: Vec<u8>) -> Result<Option<Rows>, ReadError>;

    /// How many bytes of the file on disk have been read.
    fn consumed(&self) -> u64;

    /// What the file has said so far about the run, as a JSON object.
    fn header(&self) -> String {
        "{}".into()
    }
}

impl Layout {
    pub fn open(self, file: &SourceFile) -> Result<Box<dyn RowSource>, ReadError> {
        let stream = TextStream::open(file)?;
        let Self::Array(path) = self else {
            return Ok(Box::new(stream));
        };
        let mut document = Document::new(stream);
        document.find_rows(path)?;
        Ok(Box::new(document))
    }
}

impl RowSource for TextStream {
    fn next_rows(&mut self, spare: Vec<u8>) -> Result<Option<Rows>, ReadError> {
        let chunk = self.next_chunk(spare, |bytes| Some(memchr::memrchr(b'\n', bytes)? + 1))?;
        Ok(chunk.map(|chunk| Rows { chunk, items: None }))
    }

    fn consumed(&self) -> u64 {
        self.consumed()
    }
}

pub struct Rows {
    chunk: Chunk,
    /// The first row's number and each row's span, unless the rows are lines.
    items: Option<(u64, Vec<Range<usize>>)>,
}

/// A row that the picker has just read.
pub struct Row<'a> {
    /// The chunk, up to the end of the row.
    pub text: &'a str,
    pub start: usize,
    pub spot: Spot<'a>,
    pub picker: &'a Picker<'a>,
}

impl Rows {
    /// `count` is the number of items so far, and grows by these.
    pub fn items(chunk: Chunk, spans: Vec<Range<usize>>, count: &mut u64) -> Self {
        let first = *count + 1;
        *count += spans.len() as u64;
        let items = Some((first, spans));
        Self { chunk, items }
    }

    /// Picks each row in turn, and leaves the chunk's text in `text`.
    #[inline]
    pub fn for_each(
        self,
        file: &str,
        picker: &mut Picker,
        text: &mut String,
        mut visit: impl FnMut(&Row) -> Result<(), ReadError>,
    ) -> Result<(), ReadError> {
        let first_line = self.chunk.first_line;
        let bad_text;
        (*text, bad_text) = self.chunk.into_text(file, b'\n');
        let whole = text.as_str();
        let mut read = |span: Range<usize>, spot: Spot| {
            let (text, bytes) = (&whole[..span.end], &whole.as_bytes()[..span.end]);
            let start = syntax::space(bytes, span.start);
            match bytes.get(start) {
                None => return Ok(()),
                Some(b'{') => {}
                Some(_) => {
                    let help =
                        "write each row as an object, such as `{\"id\": 1, \"label\": \"spam\"}`";
                    return Err(spot.malformed("is not a JSON object", help, &bytes[start..]));
                }
            }
            picker
                .pick(text, start)
                .map_err(|fault| fault.error(spot, bytes))?;
            visit(&Row {
                text,
                start,
                spot,
                picker,
            })
        };
        if let Some((first, spans)) = self.items {
            let valid = spans.into_iter().take_while(|span| span.end <= whole.len());
            for (number, span) in (first..).zip(valid) {
                read(span, Spot::row(file, number))?;
            }
        } else {
            let last = bad_text.is_none().then_some(whole.len());
            let mut start = 0;
            for (line, end) in
                (first_line..).zip(memchr::memchr_iter(b'\n', whole.as_bytes()).chain(last))
            {
                read(start..end, Spot::line(file, line))?;
                start = end + 1;
            }
        }
        bad_text.map_or(Ok(()), Err)
    }
}
