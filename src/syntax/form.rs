//! The statements of each kind of block, as help lines and the editor show them.

use super::grammar::Rule;
use super::scan::{self, Kind};

/// One kind of statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Form {
    /// Its first word.
    pub keyword: &'static str,
    /// How it is written, with placeholders in capitals and optional parts in square brackets.
    pub usage: &'static str,
    /// What it says.
    pub summary: &'static str,
}

/// Where a statement can stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Top,
    Dataset,
    Split,
    Step,
    Results,
    Gate,
}

impl Place {
    pub const ALL: [Self; 6] = [
        Self::Top,
        Self::Dataset,
        Self::Split,
        Self::Step,
        Self::Results,
        Self::Gate,
    ];

    /// The rule for the block that a keyword starts, and the place inside it.
    pub fn opened_by(keyword: &str) -> Option<(Rule, Self)> {
        Some(match keyword {
            "dataset" => (Rule::dataset, Self::Dataset),
            "split" => (Rule::split, Self::Split),
            "transform" => (Rule::transform, Self::Step),
            "predictor" => (Rule::predictor, Self::Step),
            "results" => (Rule::results, Self::Results),
            "gate" => (Rule::gate, Self::Gate),
            _ => return None,
        })
    }

    pub fn forms(self) -> &'static [Form] {
        match self {
            Self::Top => TOP,
            Self::Dataset => DATASET,
            Self::Split => SPLIT,
            Self::Step => STEP,
            Self::Results => RESULTS,
            Self::Gate => GATE,
        }
    }

    pub fn form(self, keyword: &str) -> Option<&'static Form> {
        self.forms().iter().find(|form| form.keyword == keyword)
    }

    /// The rule that reads one statement here.
    pub fn rule(self) -> Rule {
        match self {
            Self::Top => Rule::declaration,
            Self::Dataset => Rule::dataset_statement,
            Self::Split => Rule::split_statement,
            Self::Step => Rule::step_statement,
            Self::Results => Rule::results_statement,
            Self::Gate => Rule::gate_statement,
        }
    }

    /// The place that holds this one.
    pub fn outer(self) -> Option<Self> {
        match self {
            Self::Top => None,
            Self::Dataset | Self::Step | Self::Gate => Some(Self::Top),
            Self::Split => Some(Self::Dataset),
            Self::Results => Some(Self::Step),
        }
    }

    /// Whether the keyword starts a statement here, or in a place that holds this one.
    pub fn reaches(self, keyword: &str) -> bool {
        self.form(keyword).is_some() || self.outer().is_some_and(|outer| outer.reaches(keyword))
    }

    pub fn phrase(self) -> &'static str {
        match self {
            Self::Top => "at the top level",
            Self::Dataset => "in a dataset",
            Self::Split => "in a split",
            Self::Step => "in a predictor or transform",
            Self::Results => "in the braces after `results`",
            Self::Gate => "in a gate",
        }
    }
}

/// The statements that can be written at a byte offset in a plan, which need not parse.
pub fn statements_at(text: &str, offset: usize) -> &'static [Form] {
    let mut places = Vec::new();
    let (mut keyword, mut at_start, mut line_start, mut continued) = ("", true, 0, false);
    for token in scan::tokens(text).take_while(|token| token.end() <= offset) {
        match (token.kind, token.text) {
            (Kind::Comment, _) => continue,
            (Kind::LineEnd, _) => {
                (at_start, line_start) = (!continued, token.end());
                continue;
            }
            (_, "{") => {
                let outer = places.last().copied().unwrap_or(Place::Top);
                places.push(Place::opened_by(keyword).map_or(outer, |(_, inner)| inner));
            }
            (_, "}") => drop(places.pop()),
            (_, word) if at_start => {
                keyword = word;
                // An unindented declaration ends any block whose `}` is still to be typed.
                if token.start == line_start && word != "allow" && Place::Top.form(word).is_some() {
                    places.clear();
                }
            }
            _ => {}
        }
        at_start = matches!(token.text, "{" | "}" | ";");
        continued = token.text == ",";
    }
    places.last().unwrap_or(&Place::Top).forms()
}

const fn form(keyword: &'static str, usage: &'static str, summary: &'static str) -> Form {
    Form {
        keyword,
        usage,
        summary,
    }
}

const ALLOW: Form = form(
    "allow",
    r#"allow RULE [up to N] "reason""#,
    "Waives a rule, with the reason on record.",
);
const FILE: Form = form(
    "file",
    r#"file [latest] "path"[, "path"]"#,
    "Where the cases are, relative to the plan.",
);
const LABELS: Form = form(
    "labels",
    r#"labels "path"[, "path"]"#,
    "Trusted labels to join by id, as `heldout label` writes them.",
);
const ID: Form = form(
    "id",
    "id COLUMN[, COLUMN] [per split]",
    "What identifies a case, and joins results to it.",
);
const UNIT: Form = form(
    "unit",
    "unit COLUMN | day(COLUMN) | week(COLUMN) | month(COLUMN) [weighted by cases up to N]",
    "What was drawn independently, such as a customer.",
);
const TIME: Form = form(
    "time",
    r#"time COLUMN [format "%d/%m/%Y"] [gap 7d]"#,
    "When each case arose. Held-out cases must be the later ones.",
);
const TEXT: Form = form(
    "text",
    "text COLUMN[, COLUMN] [similarity 0.8]",
    "The input, which must not recur in a held-out split.",
);
const WHERE: Form = form(
    "where",
    "where CONDITION",
    "Keeps only the rows that meet a condition.",
);

const TOP: &[Form] = &[
    form(
        "dataset",
        "dataset NAME { … }",
        "Cases, the roles of their columns, and their splits.",
    ),
    form(
        "transform",
        "transform NAME { … }",
        "A fitted step that has no results of its own.",
    ),
    form(
        "predictor",
        "predictor NAME { … }",
        "A model or prompt: what it learned from, and its results.",
    ),
    form(
        "loss",
        "loss NAME [in LOW..HIGH] [floor N] = VALUE [per unit] [where CONDITION] [assisted by VALUE on N units]",
        "A metric for which lower is better.",
    ),
    form(
        "score",
        "score NAME [in LOW..HIGH] [floor N] = VALUE [per unit] [where CONDITION] [assisted by VALUE on N units]",
        "A metric for which higher is better.",
    ),
    form("gate", "gate NAME { … }", "Claims that must hold."),
    form(
        "report",
        "report METRIC(PREDICTOR) on SPLIT[, SPLIT]",
        "Shows an estimate and decides nothing.",
    ),
    form(
        "confidence",
        "confidence 95% [per claim]",
        "How sure the verdicts must be.",
    ),
    form(
        "separate",
        "separate SPLIT from SPLIT",
        "Checks two splits for leaks, with no predictor.",
    ),
    ALLOW,
];

const DATASET: &[Form] = &[
    form("split", "split NAME [{ … }]", "A named set of cases."),
    FILE,
    LABELS,
    ID,
    UNIT,
    TIME,
    TEXT,
    form("label", "label COLUMN", "The outcome to predict."),
    form(
        "hindsight",
        "hindsight COLUMN[, COLUMN]",
        "Columns that are unknown at the time of prediction.",
    ),
    form(
        "divided",
        "divided randomly | by unit | by time | by unit, time",
        "How the splits were made.",
    ),
    form(
        "population",
        r#"population "description""#,
        "Whom the guarantee covers.",
    ),
    ALLOW,
];

const SPLIT: &[Form] = &[
    FILE,
    LABELS,
    ID,
    UNIT,
    TIME,
    TEXT,
    WHERE,
    form(
        "period",
        "period [DATE] .. [DATE]",
        "Keeps cases from the first date until just before the second.",
    ),
    form(
        "size",
        "size N [in N units]",
        "How many cases there should be.",
    ),
    form(
        "exclude",
        "exclude leaked",
        "Drops leaked cases instead of refusing them.",
    ),
    form(
        "looks",
        "looks N [until pass | adaptive] | unlimited",
        "How often the split may be consulted.",
    ),
];

const STEP: &[Form] = &[
    form(
        "uses",
        "uses NAME[, NAME]",
        "Builds on transforms or predictors, and on all that they learned from.",
    ),
    form("fit", "fit on SPLIT[, SPLIT]", "Learned from these cases."),
    form(
        "cross_fit",
        "cross_fit on SPLIT by COLUMN [rolling]",
        "Each fold is scored by a fit on the other folds.",
    ),
    form(
        "select",
        "select among N on SPLIT [by METRIC]",
        "Won a search among candidates that were fixed beforehand.",
    ),
    form(
        "tune",
        "tune on SPLIT[, SPLIT]",
        "Was changed by someone who had seen its results here.",
    ),
    form(
        "features",
        "features COLUMN[, COLUMN]",
        "The columns that it takes as input.",
    ),
    form(
        "class",
        "class finite(N) | vc(N) | thresholds | halfspaces(N) | homogeneous_halfspaces(N)",
        "The hypothesis class, chosen before any data was seen.",
    ),
    form(
        "results",
        r#"results on SPLIT[, SPLIT] "path"[, "path"] [{ … }]"#,
        "The files that hold its result for each case.",
    ),
    form(
        "observed",
        "observed METRIC on SPLIT N of N",
        "A count that stands in for a results file.",
    ),
];

const RESULTS: &[Form] = &[
    form("id", "id COLUMN[, COLUMN]", "What the results call the id."),
    form("by", "by row order", "Joins results to cases by position."),
    WHERE,
    form(
        "repeat",
        "repeat COLUMN",
        "Tells the repeats of one case apart.",
    ),
    form(
        "candidate",
        r#"candidate COLUMN [= "name"]"#,
        "Tells candidates apart, or picks one.",
    ),
    LABELS,
    form(
        "missing",
        "missing worst",
        "Gives an absent result the worst value.",
    ),
];

const GATE: &[Form] = &[
    form(
        "require",
        "require [sample] METRIC(PREDICTOR) [- METRIC(PREDICTOR)] < N on SPLIT",
        "A claim that must hold, with `<`, `<=`, `>` or `>=`.",
    ),
    WHERE,
    form(
        "for",
        r#"for each COLUMN [in ["a", "b"]]"#,
        "Makes each claim once for each value of a column.",
    ),
    form(
        "on",
        "on inconclusive warn",
        "Lets an inconclusive claim through.",
    ),
    form(
        "using",
        "using exact | hoeffding [one_sided] | rademacher",
        "How the bounds are computed.",
    ),
    form(
        "expect",
        "expect N [sd N | differing on N% | agreeing on N%] [power N%]",
        "The likely result, to check that the split is large enough.",
    ),
    ALLOW,
];
