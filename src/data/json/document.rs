//! Walks a JSON file too large to hold, to the array of rows inside it.

use std::ops::Range;

use super::rows::{RowSource, Rows};
use super::syntax::{self, Fault, LONGEST_TOKEN, Problem};
use super::value::Json;
use crate::data::error::ReadError;
use crate::data::text_stream::{CHUNK_BYTES, TextStream};

/// The members that logs keep beside their rows, and that say how the run went.
const KEPT: [&str; 5] = ["eval", "status", "results", "stats", "prompts"];

pub struct Document {
    stream: TextStream,
    /// Into the stream's pending bytes.
    position: usize,
    /// The closing bracket of each array and object that has been entered.
    open: Vec<u8>,
    /// Whether the innermost of those has had no child yet.
    at_start: bool,
    in_rows: bool,
    /// How many rows have been passed.
    rows: u64,
    kept: Vec<String>,
}

impl Document {
    pub fn new(stream: TextStream) -> Self {
        Self {
            stream,
            position: 0,
            open: Vec::new(),
            at_start: true,
            in_rows: false,
            rows: 0,
            kept: Vec::new(),
        }
    }

    pub fn line(&self) -> u64 {
        self.stream.spot(self.position).number()
    }

    /// The next byte that is not space.
    pub fn peek(&mut self) -> Result<Option<u8>, ReadError> {
        self.step(|bytes, position| Ok(syntax::space(bytes, position)))?;
        Ok(self.stream.pending.get(self.position).copied())
    }

    /// Enters the array or object that comes next, if it opens with this bracket.
    pub fn enter(&mut self, opening: u8) -> Result<bool, ReadError> {
        let found = self.peek()? == Some(opening);
        if found {
            self.position += 1;
            self.open.push(if opening == b'{' { b'}' } else { b']' });
            self.at_start = true;
        }
        Ok(found)
    }

    /// Moves to the next member or item, or else leaves the object or array.
    pub fn next_child(&mut self) -> Result<bool, ReadError> {
        let (next, closing) = (self.peek()?, self.open.last().copied());
        let at_start = std::mem::take(&mut self.at_start);
        if next == closing {
            self.position += usize::from(self.open.pop().is_some());
            return Ok(false);
        }
        if !at_start {
            if next != Some(b',') {
                let problem = if closing == Some(b'}') {
                    Problem::ObjectEnd
                } else {
                    Problem::ArrayEnd
                };
                return Err(self.error(problem.at(self.position)));
            }
            self.position += 1;
            self.peek()?;
        }
        Ok(true)
    }

    /// The name of the next member, or `None` on leaving the object.
    pub fn next_name(&mut self) -> Result<Option<String>, ReadError> {
        if self.position > CHUNK_BYTES {
            self.stream
                .take(std::mem::take(&mut self.position), Vec::new());
        }
        if !self.next_child()? {
            return Ok(None);
        }
        let span = self.step(|bytes, quote| Ok(syntax::name(bytes, quote)?.1))?;
        let spelled = String::from_utf8_lossy(&self.stream.pending[span]);
        Ok(Some(
            Json(spelled.trim_end_matches(|c| c != '"')).text().into(),
        ))
    }

    /// Checks the next value, and returns its span in the stream's pending bytes.
    fn value(&mut self) -> Result<Range<usize>, ReadError> {
        let depth = self.open.len();
        self.step(|bytes, start| syntax::value(bytes, start, depth))
    }

    /// The text of the next value.
    pub fn text(&mut self) -> Result<String, ReadError> {
        let span = self.value()?;
        Ok(String::from_utf8_lossy(&self.stream.pending[span]).into())
    }

    /// Enters the array at the end of a path of names. A file that lacks it has no rows.
    pub fn find_rows(&mut self, path: &[&str]) -> Result<(), ReadError> {
        for name in path {
            if !self.enter(b'{')? {
                self.value()?;
                return self.read_to_end();
            }
            if !self.find_member(Some(name))? {
                return self.read_to_end();
            }
        }
        self.in_rows = self.enter(b'[')?;
        if !self.in_rows {
            self.value()?;
            self.read_to_end()?;
        }
        Ok(())
    }

    /// Moves to the value of the named member, or else leaves the object.
    fn find_member(&mut self, wanted: Option<&str>) -> Result<bool, ReadError> {
        while let Some(name) = self.next_name()? {
            if Some(name.as_str()) == wanted {
                return Ok(true);
            }
            if KEPT.contains(&name.as_str()) {
                let member = format!("\"{name}\":{}", self.text()?);
                self.kept.push(member);
            } else {
                self.value()?;
            }
        }
        Ok(false)
    }

    fn read_to_end(&mut self) -> Result<(), ReadError> {
        while !self.open.is_empty() {
            self.find_member(None)?;
        }
        match self.peek()? {
            None => Ok(()),
            Some(_) => Err(self.error(Problem::Trailing.at(self.position))),
        }
    }

    /// Moves past what `read` accepts, reading more of the file while that may change its answer.
    fn step(
        &mut self,
        read: impl Fn(&[u8], usize) -> Result<usize, Fault>,
    ) -> Result<Range<usize>, ReadError> {
        loop {
            let outcome = read(&self.stream.pending, self.position);
            let reached = outcome.unwrap_or_else(|fault| fault.position);
            if self.stream.ended || reached + LONGEST_TOKEN < self.stream.pending.len() {
                let end = outcome.map_err(|fault| self.error(fault))?;
                return Ok(std::mem::replace(&mut self.position, end)..end);
            }
            self.stream.grow(self.position)?;
        }
    }

    fn error(&self, fault: Fault) -> ReadError {
        let bytes = &self.stream.pending;
        let position = fault.position.min(bytes.trim_ascii_end().len());
        fault.error(self.stream.spot(position), bytes)
    }
}

impl RowSource for Document {
    fn next_rows(&mut self, spare: Vec<u8>) -> Result<Option<Rows>, ReadError> {
        let mut spans = Vec::new();
        if self.in_rows {
            self.stream.fill_to(CHUNK_BYTES + CHUNK_BYTES / 8)?;
        }
        while self.in_rows && (spans.is_empty() || self.position < CHUNK_BYTES) {
            self.in_rows = self.next_child()?;
            if self.in_rows {
                spans.push(self.value()?);
            }
        }
        if spans.is_empty() {
            return self.read_to_end().map(|()| None);
        }
        let chunk = self.stream.take(std::mem::take(&mut self.position), spare);
        Ok(Some(Rows::items(chunk, spans, &mut self.rows)))
    }

    fn header(&self) -> String {
        format!("{{{}}}", self.kept.join(","))
    }

    fn consumed(&self) -> u64 {
        self.stream.consumed()
    }
}
