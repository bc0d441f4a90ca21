//! Why a file could not be read, and the messages that several readers share.

use std::fmt::Display;
use std::io;

use super::limits::MIB;
use crate::diagnostic::wording::{listed, nearest, quoted, shortened};
use crate::diagnostic::{Excerpt, Rule};
use crate::syntax::tree::Column;

#[derive(Clone, Debug, PartialEq)]
pub struct ReadError {
    pub rule: Rule,
    /// Names the file, and the line if there is one.
    pub message: String,
    pub help: String,
    /// The wanted column at fault.
    pub wanted: Option<usize>,
    pub at: Option<Excerpt>,
}

impl ReadError {
    pub(super) fn new(rule: Rule, message: String, help: impl Into<String>) -> Self {
        Self {
            rule,
            message,
            help: help.into(),
            wanted: None,
            at: None,
        }
    }

    /// `problem` continues a sentence that starts with the file's name.
    pub(super) fn unreadable(file: &str, problem: impl Display, help: impl Into<String>) -> Self {
        Self::new(Rule::UnreadableFile, format!("`{file}` {problem}"), help)
    }

    pub(super) fn io(file: &str, error: &io::Error) -> Self {
        let problem = format!("cannot be read: {}", error.kind());
        Self::unreadable(file, problem, "check the path and the file's permissions")
    }

    pub(super) fn damaged(file: &str, format: &str, cause: impl Display) -> Self {
        let cause = shortened(&cause.to_string()).to_lowercase();
        Self::unreadable(
            file,
            format!("is cut short or is not valid {format}: {cause}"),
            "write or download the file again",
        )
    }

    pub(super) fn expands_too_far(file: &str, ratio: u64) -> Self {
        Self::new(
            Rule::LimitExceeded,
            format!("`{file}` expands to more than {ratio} times its size"),
            "if the file really holds your data, store it uncompressed",
        )
    }

    pub(super) fn unknown_column(file: &str, column: &Column, known: &[Column]) -> Self {
        let name = column.whole_name();
        let known: Vec<_> = known.iter().map(Column::whole_name).collect();
        let help = match nearest(&name, known.iter().map(String::as_str)) {
            Some(near) => format!("did you mean {}?", quoted(near)),
            None => format!("name one of its columns: {}", listed(&known)),
        };
        let message = format!("`{file}` has no column {}", quoted(&name));
        Self::new(Rule::UnknownColumn, message, help)
    }

    pub(super) fn about(mut self, wanted: usize) -> Self {
        self.wanted = Some(wanted);
        self
    }
}

/// A line of a file, or a row where the file has no lines.
#[derive(Clone, Copy)]
pub(super) struct Spot<'a> {
    file: &'a str,
    noun: &'static str,
    number: u64,
}

impl<'a> Spot<'a> {
    pub fn line(file: &'a str, number: u64) -> Self {
        let noun = "line";
        Self { file, noun, number }
    }

    pub fn row(file: &'a str, number: u64) -> Self {
        let noun = "row";
        Self { file, noun, number }
    }

    pub fn number(self) -> u64 {
        self.number
    }

    /// `problem` continues a sentence that starts with the line and the file.
    pub fn malformed(self, problem: impl Display, help: &str, text: &[u8]) -> ReadError {
        self.error(Rule::MalformedRow, problem, help, text)
    }

    pub fn past_limit(self, problem: impl Display, help: &str) -> ReadError {
        self.error(Rule::LimitExceeded, problem, help, b"")
    }

    pub fn too_long(self, what: &str, limit: usize) -> ReadError {
        self.past_limit(
            format!(
                "holds a {what} longer than the limit of {} MiB",
                limit / MIB
            ),
            "look for an unclosed quote or lost line ends; otherwise shorten it",
        )
    }

    pub fn not_utf8(self, text: &[u8]) -> ReadError {
        let help = "save the file as UTF-8; in Excel, choose `CSV UTF-8`";
        self.malformed("is not UTF-8 text", help, text)
    }

    pub fn column_twice(self, column: &Column, text: &[u8]) -> ReadError {
        let name = quoted(&column.whole_name());
        self.malformed(
            format!("has several columns that could be {name}"),
            "rename or remove all but one of them",
            text,
        )
    }

    fn error(self, rule: Rule, problem: impl Display, help: &str, text: &[u8]) -> ReadError {
        let Self { file, noun, number } = self;
        let mut error =
            ReadError::new(rule, format!("{noun} {number} of `{file}` {problem}"), help);
        let start = String::from_utf8_lossy(&text[..text.len().min(400)]);
        error.at = (!text.is_empty()).then(|| Excerpt {
            file: file.into(),
            line: number,
            text: shortened(start.trim()),
        });
        error
    }
}
