//! The place where a statement stops parsing, and changes to the statement.

use super::expected::{expectation, is_operator, spelling};
use crate::syntax::grammar::{Failure, Rule};
use crate::syntax::scan::{self, Token};

/// A change to a statement.
pub struct Edit {
    pub start: usize,
    pub end: usize,
    pub replacement: String,
    /// How many bytes beyond the change must parse for the guess to count.
    pub must_pass: usize,
    pub reason: Option<&'static str>,
    pub is_lossy: bool,
}

impl Edit {
    pub fn new(start: usize, end: usize, replacement: impl Into<String>) -> Self {
        Self {
            start,
            end,
            replacement: replacement.into(),
            must_pass: 0,
            reason: None,
            is_lossy: false,
        }
    }

    pub fn of(token: Token, replacement: impl Into<String>) -> Self {
        Self::new(token.start, token.end(), replacement)
    }

    pub fn because(self, reason: &'static str) -> Self {
        Self {
            reason: Some(reason),
            ..self
        }
    }

    pub fn passing(self, must_pass: usize) -> Self {
        Self { must_pass, ..self }
    }

    pub fn lossy(self) -> Self {
        Self {
            is_lossy: true,
            ..self
        }
    }
}

/// The place where a statement stops parsing.
pub struct Site<'a> {
    pub text: &'a str,
    pub expected: &'a [Rule],
    pub before: Vec<Token<'a>>,
    /// The unexpected token, and those after it.
    pub rest: Vec<Token<'a>>,
}

impl<'a> Site<'a> {
    pub fn new(text: &'a str, failure: &'a Failure) -> Self {
        let (before, rest) = scan::tokens(text).partition(|token| token.end() <= failure.at);
        Self {
            text,
            expected: &failure.expected,
            before,
            rest,
        }
    }

    pub fn between(&self, start: usize, end: usize) -> &'a str {
        self.text.get(start..end).unwrap_or_default()
    }

    pub fn from(&self, start: usize) -> &'a str {
        self.between(start, self.text.len())
    }

    /// Where the unexpected token starts.
    pub fn start(&self) -> usize {
        self.rest
            .first()
            .map_or(self.text.len(), |found| found.start)
    }

    /// Text for each thing that could come next, the likeliest to finish the statement first.
    pub fn examples(&self) -> Vec<String> {
        let mut rules = self.expected.to_vec();
        rules.retain(|&rule| rule != Rule::end);
        rules.sort_by_key(|&rule| match rule {
            Rule::CLOSE_PAREN | Rule::CLOSE_BRACKET | Rule::DOTS | Rule::ASSIGN => 0,
            Rule::ON | Rule::THEN | Rule::ELSE => 1,
            _ if spelling(rule).is_none() => 2,
            Rule::COMMA | Rule::OPEN_PAREN | Rule::LESS => 4,
            _ if is_operator(rule) => 5,
            _ => 3,
        });
        let example = |rule| match (rule, self.before.last().map(|last| last.text)) {
            (Rule::name, Some("on" | "from" | "separate")) => " SPLIT ".into(),
            (Rule::name, Some("(")) => "PREDICTOR".into(),
            (Rule::name, Some("require" | "report" | "observed" | "by" | "-")) => " METRIC".into(),
            (Rule::OPEN_PAREN, _) => "(".into(),
            _ => format!(" {} ", expectation(rule).example),
        };
        rules.into_iter().map(example).collect()
    }
}
