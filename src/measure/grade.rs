//! Evaluates a metric on one result.

use super::eval::{At, Halt, Node};
use super::view::{Spot, View};
use crate::plan::{Aggregate, Form, Metric};
use crate::stats::Range;
use crate::syntax::tree::Expr;

/// The class of a prediction that was never made.
const NO_CLASS: u64 = 0;

pub struct Grader<'a> {
    pub view: &'a View<'a>,
    pub aggregate: Aggregate,
    shape: Shape<'a>,
    filter: Option<Node<'a>>,
    /// The worst value and the best, if the metric has them.
    ends: Option<[f64; 2]>,
}

enum Shape<'a> {
    Value(Node<'a>),
    Truth(Node<'a>),
    F1([Node<'a>; 2]),
    Classes([Node<'a>; 2]),
    Ranked([Node<'a>; 2]),
}

#[derive(Clone, Copy)]
pub enum Grade {
    /// The metric does not count this result.
    Skipped,
    Value(f64),
    Classes {
        predicted: u64,
        actual: u64,
    },
    Ranked {
        score: f64,
        positive: bool,
    },
}

impl<'a> Grader<'a> {
    /// With `judge`, grades by that expression in place of the metric's own.
    pub fn new(view: &'a View<'a>, metric: &Metric, judge: Option<&Expr>) -> Option<Self> {
        let one = |expr| view.compile(expr, false);
        let (shape, aggregate) = match &metric.form {
            Form::Count => return None,
            Form::Mean {
                value,
                aggregate: Aggregate::Mean,
                ..
            } => (Shape::Value(one(judge.unwrap_or(value))), Aggregate::Mean),
            Form::Mean {
                value, aggregate, ..
            } => (Shape::Truth(one(value)), *aggregate),
            Form::F1 { predicted, actual } => {
                (Shape::F1([one(predicted), one(actual)]), Aggregate::Mean)
            }
            Form::MacroF1 { predicted, actual } => (
                Shape::Classes([one(predicted), one(actual)]),
                Aggregate::Mean,
            ),
            Form::Auc { score, actual } => {
                (Shape::Ranked([one(score), one(actual)]), Aggregate::Mean)
            }
        };
        let ends = metric
            .range()
            .map(|Range { lo, hi }| if metric.is_loss() { [hi, lo] } else { [lo, hi] });
        Some(Self {
            view,
            aggregate,
            shape,
            filter: metric.filter.as_ref().map(one),
            ends,
        })
    }

    #[inline]
    pub fn grade(&self, at: &At<'_>) -> Result<Grade, Halt> {
        if let Some(filter) = &self.filter
            && !filter.truth(at)?
        {
            return Ok(Grade::Skipped);
        }
        Ok(match &self.shape {
            Shape::Value(value) => Grade::Value(value.number(at)?),
            Shape::Truth(value) => Grade::Value(value.truth(at)?.into()),
            Shape::F1([predicted, actual]) => match (predicted.truth(at)?, actual.truth(at)?) {
                (false, false) => Grade::Skipped,
                (predicted, actual) => Grade::Value((predicted && actual).into()),
            },
            Shape::Classes([predicted, actual]) => Grade::Classes {
                predicted: predicted.value(at)?.identity(),
                actual: actual.value(at)?.identity(),
            },
            Shape::Ranked([score, actual]) => Grade::Ranked {
                score: score.number(at)?,
                positive: actual.truth(at)?,
            },
        })
    }

    /// The worst and the best that a missing result could have been, if the case says enough to tell.
    ///
    /// A result that the metric's `where` cannot judge is counted: at its worst that can only lower a
    /// score, and at its best only raise it.
    pub fn fill(&self, spot: Spot) -> Option<[Grade; 2]> {
        let (case, ends) = (spot.0, self.ends?);
        let trusted = self.view.at(if self.view.is_errored(spot) {
            (case, None)
        } else {
            spot
        });
        if self
            .filter
            .as_ref()
            .is_some_and(|filter| filter.truth(&trusted) == Ok(false))
        {
            return Some([Grade::Skipped; 2]);
        }
        let mut known = self
            .view
            .rows(case)
            .chain([None])
            .map(|row| self.view.at((case, row)));
        Some(match &self.shape {
            Shape::Value(_) | Shape::Truth(_) | Shape::F1(_) => ends.map(Grade::Value),
            Shape::Classes([_, actual]) => {
                let actual = known.find_map(|at| actual.value(&at).ok())?.identity();
                [NO_CLASS, actual].map(|predicted| Grade::Classes { predicted, actual })
            }
            Shape::Ranked([_, actual]) => {
                let positive = known.find_map(|at| actual.truth(&at).ok())?;
                let best = if positive {
                    f64::INFINITY
                } else {
                    f64::NEG_INFINITY
                };
                [-best, best].map(|score| Grade::Ranked { score, positive })
            }
        })
    }
}
