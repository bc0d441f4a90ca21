//! A claim or a report, as every output format sees it.

use crate::diagnostic::Span;
use crate::stats::{Bounds, Level, Range, Side};

/// What became of a claim, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// The bounds prove the claim.
    Pass,
    /// The bounds prove neither the claim nor its opposite.
    Inconclusive,
    /// Not a pass, under a budget that lets nothing more be shown.
    Withheld,
    /// The bounds prove the opposite.
    Fail,
    /// An error touches the claim, so no bound would mean anything.
    Void,
}

impl Verdict {
    /// The word that reports use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Inconclusive => "inconclusive",
            Self::Withheld => "withheld",
            Self::Fail => "fail",
            Self::Void => "void",
        }
    }
}

/// One `require` line, one slice of it, or one split of a `report`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Claim {
    /// Where the plan states it.
    pub span: Span,
    /// What is measured: `error(router)`, or `error(new) - error(old)`.
    pub quantity: String,
    /// The metric's name.
    pub metric: String,
    /// The predictor, then the baseline of a comparison.
    pub predictors: Vec<String>,
    /// The split that it is measured on.
    pub split: String,
    /// The gate's `where`.
    pub filter: Option<String>,
    /// The column of the gate's `for each`.
    pub sliced_by: Option<String>,
    /// The value of that column.
    pub slice: Option<String>,
    /// What is required. A report requires nothing.
    pub requirement: Option<Requirement>,
    /// `None` for a report, and where nothing was run.
    pub verdict: Option<Verdict>,
    /// `exact`, `hoeffding`, `vc`, `rademacher`, `auc` or `sample`.
    pub method: &'static str,
    /// Whether lower is better.
    pub is_loss: bool,
    /// Whether its values are shares, best read as percentages.
    pub is_share: bool,
    /// Whether the estimate is from cases that shaped the predictor, or from a void claim, and so proves nothing.
    pub is_development: bool,
    /// The values that the quantity can take, if they are limited.
    pub range: Option<Range>,
    /// `None` where nothing was measured, or nothing may be shown.
    pub figures: Option<Figures>,
    /// How many units it would take: for an inconclusive claim, and under `size`.
    pub prospect: Option<Prospect>,
}

/// The right-hand side of a `require`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Requirement {
    /// The gate's name.
    pub gate: String,
    /// The side of the threshold on which the quantity must lie.
    pub side: Side,
    /// The threshold.
    pub threshold: f64,
    /// The operator and the threshold as the plan spells them: `< 20%`.
    pub spelled: String,
    /// Whether the gate says `on inconclusive warn`.
    pub warns: bool,
}

/// What was measured.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Figures {
    /// The weighted mean over units; `None` with no units.
    pub estimate: Option<f64>,
    /// Two one-sided bounds, each at `price.level`. They are not an interval at the plan's confidence.
    pub bounds: Option<Bounds>,
    /// The level of the bounds, and what it pays for.
    pub price: Option<Price>,
    /// The independent units that count.
    pub units: u64,
    /// The cases in them.
    pub cases: u64,
    /// The cases that `exclude leaked` dropped.
    pub excluded: u64,
    /// The cases with a result that `missing worst` filled in.
    pub filled: u64,
    /// The plain mean over cases, where units hold several.
    pub case_mean: Option<f64>,
    /// The scored folds of a cross-fitted predictor. The claim is about the mean risk of their models.
    pub folds: Option<usize>,
    /// The classes that `macro_f1` averages: those among the labels.
    pub classes: Option<usize>,
    /// The candidate that `select … by` chose.
    pub chosen: Option<String>,
    /// The bounds that the same results would earn with no search on this split.
    pub unsearched: Option<Bounds>,
    /// An estimate of how much the search flatters the result, for equally good, independent candidates.
    pub optimism: Option<f64>,
    /// The chosen candidate is within this of the best in the pool.
    pub excess: Option<f64>,
    /// R̂, under `rademacher`.
    pub complexity: Option<f64>,
    /// The score of a paired comparison.
    pub pairing: Option<Pairing>,
    /// What the judge of an assisted metric did.
    pub assistance: Option<Assistance>,
}

/// A claim's level, and the factors by which the plan's chance of error was divided to give it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Price {
    /// α.
    pub level: Level,
    /// The plan's `require` lines, and other questions asked of the same results.
    pub requires: usize,
    /// Of those, the other questions, which the ledger remembers.
    pub earlier_questions: usize,
    /// This line's slices.
    pub slices: usize,
    /// The candidates searched on this split. Infinite where too large for a float.
    pub candidates: f64,
    /// The price of the split's looks. Infinite where too large for a float.
    pub looks: f64,
}

/// How two predictors fared, case by case.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Pairing {
    /// Cases on which the predictor beat the baseline.
    pub won: u64,
    /// Cases on which the baseline beat it.
    pub lost: u64,
    /// Cases that needed no label, since both gave the same output.
    pub unlabelled: u64,
}

/// A judge's part in a claim.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Assistance {
    /// The units with trusted grades.
    pub labelled: u64,
    /// The share of graded cases on which the judge gave the trusted grade.
    pub agreement: Option<f64>,
    /// The bounds from the trusted grades alone, for comparison only.
    pub alone: Bounds,
    /// About how many labels alone would give a bound as tight.
    pub labels_worth: Option<u64>,
}

/// How many units a claim needs.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Prospect {
    /// The value planned for: the gate's `expect`, or else the estimate. `None` if there is neither.
    pub assumed: Option<f64>,
    /// Whether `assumed` is from `expect`.
    pub is_expected: bool,
    /// Whether `assumed` fails the threshold, so that no number of units would pass.
    pub is_on_wrong_side: bool,
    /// The chance of passing that `units_needed` buys.
    pub power: f64,
    /// The units in all, or the trusted labels of an assisted metric. `None` if no number will do.
    pub units_needed: Option<u64>,
    /// The same for the winner of a search, frozen and measured on a fresh split.
    pub fresh_units_needed: Option<u64>,
    /// What Hoeffding's bound would ask, under `size`.
    pub hoeffding_units: Option<u64>,
    /// The least units with which even a flawless result passes, under `size`.
    pub fewest_units: Option<u64>,
    /// The units of the split's planned `size`.
    pub planned_units: Option<u64>,
    /// Units and the chance of passing with them, in rising order; under `size`, and in a detailed run.
    pub curve: Vec<(u64, f64)>,
    /// What the count takes for granted.
    pub caveats: Vec<&'static str>,
}
