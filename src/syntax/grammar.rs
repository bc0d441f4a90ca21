//! Runs the grammar, and holds what it matched.

use pest::Parser;
use pest::error::{ErrorVariant, InputLocation};

use super::scan::{self, Kind};
use crate::diagnostic::Span;

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/plan.pest"]
struct Grammar;

/// How far the grammar got, and what could have come next.
pub struct Failure {
    pub at: usize,
    pub expected: Vec<Rule>,
}

/// Matched rules, each followed by its descendants.
#[derive(Default)]
pub struct Nodes {
    entries: Vec<Entry>,
    /// Where the node that was closed last ends.
    end: usize,
}

struct Entry {
    /// `None` marks the place of a mistake.
    rule: Option<Rule>,
    span: Span,
    descendants: usize,
}

impl Nodes {
    /// Adds what `rule` matches at the start of `piece`, which lies at `offset` in the plan.
    pub fn parse(&mut self, rule: Rule, piece: &str, offset: usize) -> Result<(), Failure> {
        let pairs = Grammar::parse(rule, piece).map_err(|error| Failure {
            at: match error.location {
                InputLocation::Pos(at) | InputLocation::Span((at, _)) => at,
            },
            expected: match error.variant {
                ErrorVariant::ParsingError { positives, .. } => positives,
                ErrorVariant::CustomError { .. } => Vec::new(),
            },
        })?;
        let tokens = pairs.tokens();
        self.entries.reserve(tokens.len() / 2);
        let mut open = Vec::with_capacity(16);
        for token in tokens {
            match token {
                pest::Token::Start {
                    rule: Rule::between | Rule::wrap,
                    ..
                }
                | pest::Token::End {
                    rule: Rule::between | Rule::wrap,
                    ..
                } => {}
                pest::Token::Start { rule, pos } => {
                    open.push(self.open(Some(rule), offset + pos.pos()));
                }
                pest::Token::End { rule, pos } => {
                    let index = open.pop().unwrap_or_default();
                    // A match may run on over space, so a branch ends with its last token.
                    let is_token = index + 1 == self.entries.len() || rule == Rule::column;
                    let end = offset + pos.pos();
                    self.close(index, if is_token { end } else { self.end });
                }
            }
        }
        Ok(())
    }

    /// Like `parse`, but adds nothing unless all of `piece` is matched.
    pub fn parse_whole(&mut self, rule: Rule, piece: &str, offset: usize) -> Result<(), Failure> {
        let earlier = self.entries.len();
        self.parse(rule, piece, offset)?;
        let at = self.end.saturating_sub(offset);
        let rest = piece.get(at..).unwrap_or_default();
        if scan::tokens(rest).all(|token| token.kind == Kind::Comment) {
            return Ok(());
        }
        self.entries.truncate(earlier);
        Err(Failure {
            at,
            expected: Vec::new(),
        })
    }

    /// Starts a node, whose descendants are all that is added until it is closed.
    pub fn open(&mut self, rule: Option<Rule>, start: usize) -> usize {
        self.entries.push(Entry {
            rule,
            span: Span::new(start, start),
            descendants: 0,
        });
        self.entries.len() - 1
    }

    pub fn close(&mut self, index: usize, end: usize) {
        if let Some([entry, descendants @ ..]) = self.entries.get_mut(index..) {
            entry.span.end = end.max(entry.span.start);
            entry.descendants = descendants.len();
            self.end = entry.span.end;
        }
    }

    pub fn leaf(&mut self, rule: Option<Rule>, span: Span) {
        let index = self.open(rule, span.start);
        self.close(index, span.end);
    }

    pub fn end(&self) -> usize {
        self.end
    }

    pub fn root<'a>(&'a self, source: &'a str) -> Option<Node<'a>> {
        Node::first_of(&self.entries, source)
    }
}

/// Why `rule` does not match the whole of `statement`, if it does not.
pub fn failure_of(rule: Rule, statement: &str) -> Option<Failure> {
    Nodes::default().parse_whole(rule, statement, 0).err()
}

/// A matched rule.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    entry: &'a Entry,
    descendants: &'a [Entry],
    source: &'a str,
}

impl<'a> Node<'a> {
    fn first_of(entries: &'a [Entry], source: &'a str) -> Option<Self> {
        let (entry, rest) = entries.split_first()?;
        Some(Self {
            entry,
            descendants: rest.get(..entry.descendants)?,
            source,
        })
    }

    /// `None` for a mistake.
    pub fn rule(self) -> Option<Rule> {
        self.entry.rule
    }

    pub fn is(self, rule: Rule) -> bool {
        self.entry.rule == Some(rule)
    }

    pub fn span(self) -> Span {
        self.entry.span
    }

    pub fn text(self) -> &'a str {
        let Span { start, end } = self.span();
        self.source.get(start..end).unwrap_or_default()
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let mut rest = self.descendants;
        std::iter::from_fn(move || {
            let child = Self::first_of(rest, self.source)?;
            rest = rest.get(child.descendants.len() + 1..)?;
            Some(child)
        })
    }

    pub fn all(self, rule: Rule) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.is(rule))
    }

    pub fn find(self, rule: Rule) -> Option<Self> {
        self.all(rule).next()
    }

    pub fn has(self, rule: Rule) -> bool {
        self.find(rule).is_some()
    }

    /// The child that follows a keyword or symbol.
    pub fn after(self, rule: Rule) -> Option<Self> {
        self.children().skip_while(|child| !child.is(rule)).nth(1)
    }

    /// The statements of a block, and its mistakes.
    pub fn statements(self) -> impl Iterator<Item = Self> {
        self.children()
            .skip_while(|child| !child.is(Rule::OPEN_BRACE))
            .skip(1)
            .filter(|child| !child.is(Rule::CLOSE_BRACE))
    }
}
