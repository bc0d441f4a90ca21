//! What the data showed, for the rules to judge.

use super::fingerprint::SplitPrint;
use super::value::Need;
use crate::data::{ReadError, SourceFile};
use crate::diagnostic::{Example, Rule, Span};
use crate::plan::{Measurement, Plan};
use crate::stats::{Evidence, Sample};
use crate::syntax::tree::{Column, Spanned};
use hashbrown::HashMap;

#[derive(Default)]
pub struct Facts {
    pub found: Vec<Fact>,
    /// The leaks that `exclude leaked` dealt with.
    pub excused: Vec<Fact>,
    /// The size of each split that was read.
    pub sizes: HashMap<usize, Extent>,
    /// For each of the plan's boundaries, the rules that were held against the data; `None` if it had no data.
    pub verified: Vec<Option<Vec<Rule>>>,
    /// The names of the candidates in the results, by step and split.
    pub pools: HashMap<(usize, usize), Vec<String>>,
    /// The chosen candidate, by step.
    pub choices: HashMap<usize, Choice>,
    /// By measurement.
    pub measured: HashMap<usize, Measured>,
    /// What the ledger knows each held-out split by.
    pub prints: Vec<SplitPrint>,
    pub inputs: Vec<SourceFile>,
    pub worklists: Vec<super::Worklist>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Extent {
    pub cases: u64,
    pub units: Option<u64>,
    pub excluded: u64,
}

pub struct Choice {
    pub name: String,
    /// The winner's evidence on the split that chose it.
    pub evidence: Evidence,
    /// The best estimate there.
    pub best: Option<f64>,
}

/// The evidence for one `require` line or report.
#[derive(Default)]
pub struct Measured {
    pub slices: Vec<Slice>,
    /// The whole search, where every candidate's results are at hand.
    pub pool: Option<Pool>,
    /// False where no bounds can be had, as for a bare column that holds more than yes and no.
    pub has_range: bool,
}

pub struct Slice {
    pub name: Option<String>,
    pub evidence: Evidence,
    pub counts: Counts,
    /// The plain mean over cases, where units hold several.
    pub case_mean: Option<f64>,
    /// The trusted grades of an assisted metric, without the judge.
    pub labels_alone: Option<Sample>,
    pub folds: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub units: u64,
    pub cases: u64,
    pub excluded: u64,
    /// Cases with a result that `missing worst` filled in.
    pub filled: u64,
    /// Cases with a value on both sides: two predictors, or a judge and a grader.
    pub compared: u64,
    /// Of those, the cases where the first side's value is higher, and lower.
    pub higher: u64,
    pub lower: u64,
    /// Cases that needed no label, since both predictors gave the same output.
    pub unlabelled: u64,
}

impl Counts {
    pub fn add(&mut self, other: &Self) {
        self.units += other.units;
        self.cases += other.cases;
        self.excluded += other.excluded;
        self.filled += other.filled;
        self.compared += other.compared;
        self.higher += other.higher;
        self.lower += other.lower;
        self.unlabelled += other.unlabelled;
    }
}

pub struct Pool {
    /// The best estimate of any candidate.
    pub best: f64,
    /// Each candidate's unit values, scaled to 0..1, if the method needs them.
    pub values: Vec<Vec<f64>>,
}

/// Something that is wrong with the data, or worth a warning.
pub struct Fact {
    pub kind: Found,
    /// The part of the plan that it concerns.
    pub span: Span,
    pub split: usize,
    /// The measurements that it touches. With none listed, it touches all on the split.
    pub measurements: Vec<usize>,
    pub count: u64,
    /// The number of cases or rows that `count` is a share of.
    pub of: u64,
    pub examples: Vec<Example>,
    /// The candidate of a search that it is about.
    pub candidate: Option<String>,
    /// Whether it tells anything about a predictor's results.
    pub reads_results: bool,
}

pub enum Found {
    Unreadable(ReadError),
    UnknownColumn {
        column: Column,
        files: Vec<String>,
        known: Vec<String>,
    },
    BadCell(Need),
    /// One side of a boundary has dates, and the other plain numbers.
    MixedTimes,
    EmptySplit {
        files: Vec<String>,
    },
    NoResults {
        step: usize,
        lacking: Lacking,
    },
    Unpaired,
    /// Labels could not be joined to cases with no id.
    NoId,
    TooMany {
        what: &'static str,
        limit: u64,
    },
    Leak {
        rule: Rule,
        across: Across,
    },
    Duplicates(Duplicates),
    RepeatedText,
    /// `None` stands for a harness's record of the input.
    Disagreement {
        column: Option<Spanned<Column>>,
        between: Between,
    },
    UnequalCounts {
        step: usize,
        results: u64,
    },
    Missing {
        step: usize,
        gap: Gap,
    },
    Unfinished {
        file: String,
        status: String,
    },
    OutOfRange {
        metric: usize,
    },
    OverCap {
        largest: u64,
    },
    Stray {
        step: usize,
    },
    Spelling,
    Serial {
        correlation: f64,
    },
    Inapplicable(Obstacle),
    /// `count` units are labelled that were not drawn.
    Undrawn {
        labelled: u64,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Across {
    /// One of the plan's boundaries.
    Splits(usize),
    /// The folds of this step.
    Folds(usize),
}

pub enum Lacking {
    Source,
    Expression {
        metric: usize,
    },
    Candidate {
        name: String,
        known: Vec<String>,
    },
    /// The log has no candidates for `select among all` to count.
    Pool,
}

pub enum Duplicates {
    Cases,
    Results {
        step: usize,
    },
    /// lm-eval writes a row for each filter.
    Filters {
        step: usize,
        names: Vec<String>,
    },
    /// A log holds several candidates, and nothing chooses one.
    Candidates {
        step: usize,
        names: Vec<String>,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Between {
    ResultAndCase,
    Results,
    Labels,
}

/// How results fall short, from the plainest cause to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    Absent,
    Errored,
    FewerRepeats {
        most: usize,
    },
    /// An input to the metric is empty.
    Empty(Span),
    /// A value that `missing worst` cannot stand in for: a slice, a fold, or the label of a class.
    Unplaced(Span),
    Unlabelled(Span),
}

/// An assumption that the data breaks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Obstacle {
    UnitInSeveralSlices,
    PartialWeights,
    Repeats,
    SeveralCasesInUnit,
    ManyClasses,
    PartialPool { present: usize },
    FilterReadsResults,
    OneFold,
    SharedGrades,
    TooFewUnits { units: u64 },
    TooManyLabels { labelled: u64 },
}

impl Fact {
    pub fn new(kind: Found, span: Span, split: usize) -> Self {
        Self {
            kind,
            span,
            split,
            measurements: Vec::new(),
            count: 0,
            of: 0,
            examples: Vec::new(),
            candidate: None,
            reads_results: false,
        }
    }

    /// Narrows the fact to those measurements on its split, or selected there, for which `touches` holds.
    pub fn about(mut self, plan: &Plan, touches: impl Fn(&Measurement) -> bool) -> Self {
        let reaches = |each: &Measurement| {
            each.split == self.split
                || plan
                    .lessons(each)
                    .any(|(_, lesson)| lesson.split == self.split)
        };
        self.measurements = (0..)
            .zip(&plan.measurements)
            .filter(|(_, each)| touches(each) && reaches(each))
            .map(|(index, _)| index)
            .collect();
        self
    }

    pub fn counting(mut self, count: u64, of: usize, examples: Vec<Example>) -> Self {
        (self.count, self.of, self.examples) = (count, of as u64, examples);
        self
    }
}

/// How many examples a finding shows.
pub const EXAMPLES: usize = 3;

/// A count of affected things, with the first few of them. It does not depend on the order of arrival.
#[derive(Clone, Debug)]
pub struct Tally<T> {
    pub count: u64,
    pub first: Vec<T>,
}

impl<T> Default for Tally<T> {
    fn default() -> Self {
        Self {
            count: 0,
            first: Vec::new(),
        }
    }
}

impl<T: Ord> Tally<T> {
    pub fn add(&mut self, item: T) {
        self.count += 1;
        self.keep(item);
    }

    pub fn merge(&mut self, other: Self) {
        self.count += other.count;
        other.first.into_iter().for_each(|item| self.keep(item));
    }

    fn keep(&mut self, item: T) {
        let position = self.first.partition_point(|kept| *kept < item);
        if position < EXAMPLES {
            self.first.insert(position, item);
            self.first.truncate(EXAMPLES);
        }
    }

    pub fn any(&self) -> bool {
        self.count > 0
    }
}

impl<T: Ord> Extend<T> for Tally<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        items.into_iter().for_each(|item| self.add(item));
    }
}
