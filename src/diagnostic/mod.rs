//! Spans, the list of rule names, and what a finding is about.

mod rule;
pub(crate) mod wording;

pub use rule::{Rule, Severity};

/// A range of bytes in a plan's text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    /// The first byte.
    pub start: usize,
    /// One past the last byte.
    pub end: usize,
}

impl Span {
    pub(crate) fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    /// The smallest span that covers both.
    pub(crate) fn to(self, other: Self) -> Self {
        Self::new(self.start.min(other.start), self.end.max(other.end))
    }

    pub(crate) fn contains(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }
}

/// One finding about a plan or its data.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// The rule that was broken.
    pub rule: Rule,
    /// What is wrong, and why the score would mislead.
    pub message: String,
    /// The fix, in the plan's own names.
    pub help: String,
    /// Where in the plan the finding points.
    pub span: Span,
    /// Remarks on places in the plan, such as the two ends of a conflict.
    pub labels: Vec<Label>,
    /// How many cases or rows are affected.
    pub count: Option<u64>,
    /// A few of the affected rows.
    pub examples: Vec<Example>,
    /// The reason given by the `allow` that waives the finding.
    pub waiver: Option<String>,
    pub(crate) about: About,
}

/// A remark on a place in the plan.
#[derive(Clone, Debug, PartialEq)]
pub struct Label {
    /// The place.
    pub span: Span,
    /// The remark.
    pub text: String,
}

/// An affected row, with the row that it conflicts with, if any.
#[derive(Clone, Debug, PartialEq)]
pub struct Example {
    /// The affected row.
    pub row: Excerpt,
    /// The other end of the conflict.
    pub other: Option<Excerpt>,
}

/// A row of a data file, and the part of it that matters.
#[derive(Clone, Debug, PartialEq)]
pub struct Excerpt {
    /// The path, as the plan spells it.
    pub file: String,
    /// The line, from 1; in a file with no lines, the row.
    pub line: u64,
    /// The cells that matter.
    pub text: String,
}

/// What a finding is about: it decides which claims are void and which waivers reach it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct About {
    /// Positions in the plan's list of measurements.
    pub measurements: Vec<usize>,
    /// Positions in the plan's list of splits.
    pub splits: Vec<usize>,
    /// Whether the finding depends on a predictor's results, which a one-bit budget must hide.
    pub reads_results: bool,
}

impl Diagnostic {
    pub(crate) fn new(rule: Rule, span: Span, message: impl Into<String>) -> Self {
        Self {
            rule,
            message: message.into(),
            help: String::new(),
            span,
            labels: Vec::new(),
            count: None,
            examples: Vec::new(),
            waiver: None,
            about: About::default(),
        }
    }

    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.help = help.into();
        self
    }

    pub(crate) fn label(mut self, span: Span, text: impl Into<String>) -> Self {
        let label = Label {
            span,
            text: text.into(),
        };
        if !self.labels.contains(&label) {
            self.labels.push(label);
        }
        self
    }

    /// Labels the span that the finding points at.
    pub(crate) fn here(self, text: impl Into<String>) -> Self {
        let span = self.span;
        self.label(span, text)
    }

    pub(crate) fn count(mut self, count: u64) -> Self {
        self.count = Some(count);
        self
    }

    pub(crate) fn examples(mut self, examples: &[Example]) -> Self {
        self.examples = examples.to_vec();
        self
    }

    pub(crate) fn measurements(mut self, measurements: impl IntoIterator<Item = usize>) -> Self {
        self.about.measurements.extend(measurements);
        self
    }

    pub(crate) fn splits(mut self, splits: impl IntoIterator<Item = usize>) -> Self {
        self.about.splits.extend(splits);
        self
    }

    pub(crate) fn reading_results(mut self) -> Self {
        self.about.reads_results = true;
        self
    }

    /// How serious the finding is, waived or not.
    pub fn severity(&self) -> Severity {
        self.rule.severity()
    }

    /// Whether this is an error that no waiver covers.
    pub fn is_live_error(&self) -> bool {
        self.severity() == Severity::Error && self.waiver.is_none()
    }
}
