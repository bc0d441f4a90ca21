//! Gates, their claims, and reports.

use super::names::Kind;
use super::resolve::{Resolver, Seen};
use super::{Metric, Plan, Scale, Scope, columns_of};
use crate::diagnostic::Span;
use crate::stats::{Range, Side};
use crate::syntax::tree::{
    Applied, Block, Column, Comparison, Expr, GateStatement, Name, Number, Require, Spanned, Using,
};
use std::sync::Arc;

const DEFAULT_POWER: f64 = 0.8;

#[derive(Debug, Default)]
pub struct Gate {
    pub name: String,
    pub span: Span,
    pub warns: bool,
    pub filter: Option<Expr>,
    pub slicing: Option<Slicing>,
    pub using: Option<Spanned<Using>>,
    pub expectation: Option<Expectation>,
}

#[derive(Debug)]
pub struct Slicing {
    pub column: Spanned<Column>,
    pub listed: Option<Vec<Spanned<String>>>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Expectation {
    pub value: f64,
    pub sd: Option<f64>,
    pub differing: Option<f64>,
    pub agreement: Option<f64>,
    pub power: f64,
    pub span: Span,
}

/// A `require` line, or one split of a `report`.
#[derive(Debug)]
pub struct Measurement {
    pub span: Span,
    pub metric: usize,
    pub predictor: usize,
    pub baseline: Option<usize>,
    pub split: usize,
    pub requirement: Option<Requirement>,
    /// The predictors and all that they use, each once.
    pub lineage: Arc<[usize]>,
}

#[derive(Debug)]
pub struct Requirement {
    pub gate: usize,
    pub sample: bool,
    pub operator: Comparison,
    pub threshold: Number,
    /// The threshold as the plan spells it.
    pub spelled: String,
}

impl Gate {
    /// The columns that its `where` and `for each` read.
    pub fn columns(&self) -> Vec<Spanned<Column>> {
        let mut columns = columns_of(&self.filter);
        columns.extend(self.slicing.as_ref().map(|slicing| slicing.column.clone()));
        columns
    }

    /// The place of its `where` or `for each`, if it has one.
    pub fn narrowing(&self) -> Option<Span> {
        self.slicing
            .as_ref()
            .map(|slicing| slicing.span)
            .or(self.filter.as_ref().map(|filter| filter.span))
    }

    pub fn power(&self) -> f64 {
        self.expectation
            .map_or(DEFAULT_POWER, |expectation| expectation.power)
    }
}

impl Measurement {
    /// The predictor, then the baseline if there is one.
    pub fn predictors(&self) -> impl Iterator<Item = usize> + use<> {
        [self.predictor].into_iter().chain(self.baseline)
    }

    pub fn needs_bounds(&self) -> bool {
        self.requirement
            .as_ref()
            .is_some_and(|requirement| !requirement.sample)
    }
}

impl Requirement {
    pub fn side(&self) -> Side {
        if matches!(self.operator, Comparison::Less | Comparison::LessOrEqual) {
            Side::Below
        } else {
            Side::Above
        }
    }

    pub fn holds_at(&self, value: f64) -> bool {
        match self.operator {
            Comparison::Less => value < self.threshold.value,
            Comparison::LessOrEqual => value <= self.threshold.value,
            Comparison::Greater => value > self.threshold.value,
            _ => value >= self.threshold.value,
        }
    }
}

impl Plan {
    /// The range of what is measured: the metric's, or that of a difference.
    pub fn range_of(&self, measurement: &Measurement) -> Option<Range> {
        let range = self.metrics[measurement.metric].range()?;
        Some(if measurement.baseline.is_some() {
            Range {
                lo: -range.width(),
                hi: range.width(),
            }
        } else {
            range
        })
    }
}

impl Resolver<'_> {
    pub(super) fn gate(&mut self, block: &Block<GateStatement>) {
        let errors_before = self.errors.len();
        let index = self.plan.gates.len();
        let mut gate = Gate {
            name: block.name.value.clone(),
            span: block.name.span,
            ..Gate::default()
        };
        let mut seen = Seen::new();
        for statement in &block.statements {
            self.gate_setting(statement, &mut gate, &mut seen);
        }
        let sound = !block.broken && self.errors.len() == errors_before;
        self.plan.gates.push(gate);
        let mut has_claim = false;
        for statement in &block.statements {
            match &statement.value {
                GateStatement::Require(require) => {
                    has_claim = true;
                    self.plan.requires += usize::from(!require.sample);
                    let claim = self.claim(require, index, statement.span);
                    self.plan.measurements.extend(claim.filter(|_| sound));
                }
                GateStatement::Allow(allow) => {
                    self.waiver(allow, Scope::Gate(index), statement.span)
                }
                _ => {}
            }
        }
        if sound && !has_claim {
            let message = format!(
                "gate `{}` requires nothing, so it could never fail",
                block.name.value
            );
            self.invalid(
                block.name.span,
                message,
                "add a line such as `require METRIC(PREDICTOR) < 20% on SPLIT`",
            );
        }
    }

    fn gate_setting(
        &mut self,
        statement: &Spanned<GateStatement>,
        gate: &mut Gate,
        seen: &mut Seen,
    ) {
        let span = statement.span;
        match &statement.value {
            GateStatement::Require(_) | GateStatement::Allow(_) => {}
            GateStatement::OnInconclusiveWarn => {
                self.once(seen, "on inconclusive warn", span);
                gate.warns = true;
            }
            GateStatement::Where(filter) => gate.filter = Some(self.filter(filter, span, seen)),
            GateStatement::ForEach { column, values } => {
                self.once(seen, "for each", span);
                let mut listed = Seen::new();
                values
                    .iter()
                    .flatten()
                    .for_each(|value| self.once(&mut listed, value.value.trim(), value.span));
                if values.as_ref().is_some_and(Vec::is_empty) {
                    self.invalid(
                        span,
                        "this list has no slices, so nothing would be claimed",
                        "list a value, or remove `in []`",
                    );
                }
                gate.slicing = Some(Slicing {
                    column: column.clone(),
                    listed: values.clone(),
                    span,
                });
            }
            GateStatement::Using(using) => {
                self.once(seen, "using", span);
                gate.using = Some(Spanned {
                    value: *using,
                    span,
                });
            }
            GateStatement::Expect {
                value,
                sd,
                differing,
                agreement,
                power,
            } => {
                self.once(seen, "expect", span);
                if let Some(sd) = sd.as_ref().filter(|sd| sd.value < 0.0) {
                    self.invalid(
                        sd.span,
                        "a standard deviation cannot be negative",
                        "remove the minus sign",
                    );
                }
                if let Some(power) = power
                    .as_ref()
                    .filter(|power| power.value <= 0.0 || power.value >= 1.0)
                {
                    self.invalid(
                        power.span,
                        "power must be above 0% and below 100%",
                        "write `power 80%` or `power 90%`",
                    );
                }
                gate.expectation = Some(Expectation {
                    value: value.value,
                    sd: sd.as_ref().map(|sd| sd.value),
                    differing: differing
                        .as_ref()
                        .map(|share| self.share(share, "the share of cases that differ")),
                    agreement: agreement
                        .as_ref()
                        .map(|share| self.share(share, "the judge's agreement")),
                    power: power.as_ref().map_or(DEFAULT_POWER, |power| power.value),
                    span,
                });
            }
        }
    }

    pub(super) fn report(&mut self, metric: &Name, predictor: &Name, splits: &[Name], span: Span) {
        let applied = self.applied(&Applied {
            metric: metric.clone(),
            predictor: predictor.clone(),
        });
        for split in splits {
            if let (Some(split), Some((metric, predictor))) =
                (self.refer(Kind::Split, split), applied)
            {
                let lineage = Arc::default();
                self.plan.measurements.push(Measurement {
                    span,
                    metric,
                    predictor,
                    baseline: None,
                    split,
                    requirement: None,
                    lineage,
                });
            }
        }
    }

    /// The metric and the predictor, if both are sound.
    fn applied(&mut self, applied: &Applied) -> Option<(usize, usize)> {
        let (metric, step) = (
            self.refer(Kind::Metric, &applied.metric),
            self.refer(Kind::Step, &applied.predictor),
        );
        if !self.plan.steps[step?].is_predictor {
            let name = &applied.predictor.value;
            let help = format!(
                "measure a predictor that has `uses {name}`, or declare `predictor {name}`"
            );
            self.invalid(
                applied.predictor.span,
                format!("`{name}` is a transform, which has no results to measure"),
                help,
            );
            return None;
        }
        metric
            .filter(|&metric| !self.plan.metrics[metric].broken)
            .zip(step)
    }

    fn claim(&mut self, require: &Require, gate: usize, span: Span) -> Option<Measurement> {
        let subject = self.applied(&require.subject);
        let split = self.refer(Kind::Split, &require.split);
        let baseline = match &require.baseline {
            Some(baseline) if baseline.metric.value != require.subject.metric.value => {
                let help = format!(
                    "write `{}({})`",
                    require.subject.metric.value, baseline.predictor.value
                );
                self.invalid(
                    baseline.metric.span,
                    "a comparison takes the same metric on both sides",
                    help,
                );
                return None;
            }
            Some(baseline) if subject.is_none() => {
                return self.refer(Kind::Step, &baseline.predictor).and(None);
            }
            Some(baseline) => Some(self.applied(baseline)?.1),
            None => None,
        };
        let (metric, predictor) = subject?;
        let requirement = Requirement {
            gate,
            sample: require.sample,
            operator: require.operator.value,
            threshold: require.threshold.clone(),
            spelled: self.spelled(require.threshold.span),
        };
        let requirement = Some(requirement);
        let claim = Measurement {
            span,
            metric,
            predictor,
            baseline,
            split: split?,
            requirement,
            lineage: Arc::default(),
        };
        let faults = [
            self.threshold_fault(&claim, require),
            self.expectation_fault(&claim),
            self.pairing_fault(&claim),
        ];
        let sound = faults.iter().all(Option::is_none);
        faults
            .into_iter()
            .flatten()
            .for_each(|(span, message, help)| self.invalid(span, message, help));
        sound.then_some(claim)
    }

    fn threshold_fault(
        &self,
        claim: &Measurement,
        require: &Require,
    ) -> Option<(Span, String, String)> {
        let metric = &self.plan.metrics[claim.metric];
        let (threshold, range) = (&require.threshold, self.plan.range_of(claim)?);
        if range.contains(threshold.value)
            || (require.sample && matches!(metric.scale, Scale::Bare))
        {
            return None;
        }
        let spelled = self.spelled(threshold.span);
        let (quantity, Range { lo, hi }) = (self.plan.quantity(claim), range);
        let message = format!(
            "`{spelled}` is outside the range of `{quantity}`, which lies from {lo} to {hi}"
        );
        Some((
            threshold.span,
            message,
            threshold_help(metric, &spelled, range.contains(threshold.value / 100.0)),
        ))
    }

    fn expectation_fault(&self, claim: &Measurement) -> Option<(Span, String, String)> {
        let expectation = self
            .plan
            .gate_of(claim)?
            .expectation
            .filter(|_| claim.needs_bounds())?;
        let (range, quantity) = (self.plan.range_of(claim)?, self.plan.quantity(claim));
        let (message, help) = if !range.contains(expectation.value) {
            let help = "`expect` covers every claim of its gate: mend the value, or give the claim a gate of its own";
            (
                format!(
                    "the expected value is outside the range of `{quantity}`, {} to {}",
                    range.lo, range.hi
                ),
                help,
            )
        } else if expectation.differing.is_some() && claim.baseline.is_none() {
            (
                format!("`differing on` is for comparisons, and `{quantity}` is not one"),
                "remove it, or give `sd` instead",
            )
        } else if expectation
            .differing
            .is_some_and(|share| share * range.hi < expectation.value.abs())
        {
            (
                "the expected difference is larger than the share of cases that differ".into(),
                "raise `differing on`",
            )
        } else if expectation.agreement.is_some()
            && self.plan.metrics[claim.metric].assisted.is_none()
        {
            (
                format!("`agreeing on` is for a metric with a judge, and `{quantity}` has none"),
                "remove it, or add `assisted by` to the metric",
            )
        } else {
            return None;
        };
        Some((expectation.span, message, help.into()))
    }

    fn pairing_fault(&self, claim: &Measurement) -> Option<(Span, String, String)> {
        let split = &self.plan.splits[claim.split];
        let results = |step: usize| {
            self.plan
                .steps
                .get(step)
                .filter(|step| !step.broken)?
                .results_on(claim.split)
        };
        let sides = [results(claim.predictor)?, results(claim.baseline?)?];
        let joined = split.broken
            || split.has_file()
            || split.roles.id.is_some()
            || sides.iter().any(|side| side.by_row_order.is_some())
            || sides
                .iter()
                .all(|side| side.id.is_some() || !side.is_plain_table());
        let (message, help) = self.plan.unpaired_wording(claim);
        (!joined).then_some((claim.span, message, help))
    }
}

impl Plan {
    /// The message and the help for a comparison whose two sides cannot be joined.
    pub fn unpaired_wording(&self, claim: &Measurement) -> (String, String) {
        let message = format!(
            "nothing says which results of `{}` are about the same case",
            self.quantity(claim)
        );
        let dataset = &self.dataset_of(claim.split).name;
        (
            message,
            format!(
                "add `id COLUMN` to `{dataset}`, or `{{ by row order }}` to both results if they are in the same order"
            ),
        )
    }
}

fn threshold_help(metric: &Metric, spelled: &str, fits_as_percent: bool) -> String {
    let ranged = format!(
        "give it a range: `{} {} in LOW..HIGH = …`",
        metric.keyword(),
        metric.name
    );
    match (fits_as_percent && !spelled.ends_with('%'), metric.scale) {
        (true, Scale::Bare) => format!(
            "did you mean `{spelled}%`? If `{}` is a number, {ranged}",
            metric.name
        ),
        (true, _) => format!("did you mean `{spelled}%`?"),
        (false, Scale::Bare) => format!(
            "`{}` has no range, so it is read as yes/no; {ranged}",
            metric.name
        ),
        (false, _) => "choose a threshold inside that range".into(),
    }
}
