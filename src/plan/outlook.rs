//! What a claim can expect before any result exists.

use super::{Form, Measurement, Plan, Procedure};
use crate::stats::{
    Auc, Evidence, Law, Level, Method, Outlook, Range, Sample, Side, jaccard_of_f1, least_units,
};

/// A model of a claim's future results.
pub struct Forecast {
    model: Model,
    /// The planned power.
    pub power: f64,
    /// What the model takes for granted, or leaves out.
    pub caveats: Vec<&'static str>,
}

enum Model {
    Mean(Outlook),
    /// Evidence as `NOMINAL_UNITS` units would give it, for claims that are not about one mean.
    Scaled {
        evidence: Evidence,
        goal: (Side, f64),
        method: Method,
        level: Level,
    },
}

const NOMINAL_UNITS: u64 = 1_000_000;

impl Forecast {
    /// The least units from which the claim passes with the given power.
    pub fn units_for(&self, power: f64) -> Option<u64> {
        match &self.model {
            Model::Mean(outlook) => outlook.units_needed(power),
            Model::Scaled {
                evidence,
                goal,
                method,
                level,
            } => evidence.units_needed(NOMINAL_UNITS, *goal, *method, *level, power),
        }
    }

    /// The chance of passing with this many units, where it can be had.
    pub fn power_at(&self, units: u64) -> Option<f64> {
        match &self.model {
            Model::Mean(outlook) => Some(outlook.power(units)),
            Model::Scaled { .. } => None,
        }
    }
}

impl Plan {
    /// The forecast that a gate's `expect` gives for one of its claims.
    pub fn forecast(&self, claim: &Measurement, method: Method, level: Level) -> Option<Forecast> {
        let (requirement, range) = (claim.requirement.as_ref()?, self.range_of(claim)?);
        let (gate, metric, split) = (
            &self.gates[requirement.gate],
            &self.metrics[claim.metric],
            &self.splits[claim.split],
        );
        let expected = gate.expectation.filter(|_| !requirement.sample)?;
        let (side, threshold) = (requirement.side(), requirement.threshold.value);
        let mut caveats = self.caveats(claim);
        let outlook = |law, threshold| {
            Model::Mean(Outlook {
                law,
                side,
                threshold,
                level,
                method,
            })
        };
        let scaled = |evidence| Model::Scaled {
            evidence,
            goal: (side, threshold),
            method,
            level,
        };
        let model = if claim.baseline.is_some() && !self.is_paired(claim) {
            caveats.push("the two sides cannot be paired, and are taken at their most variable");
            let range = metric.range()?;
            let half = expected.value / range.width() / 2.0;
            scaled(Evidence::Difference(Box::new(
                [0.5 + half, 0.5 - half].map(|rate| self.nominal(claim, range, rate)),
            )))
        } else if matches!(metric.form, Form::Auc { .. }) {
            scaled(self.nominal(claim, range, expected.value))
        } else if metric.summary().is_some() {
            outlook(
                Law::YesNo {
                    rate: jaccard_of_f1(expected.value),
                },
                jaccard_of_f1(threshold),
            )
        } else if let (Some(agreement), Some(all_units)) =
            (expected.agreement, split.planned_units())
        {
            caveats.push("the count is of trusted labels");
            let law = Law::Assisted {
                rate: share(range, expected.value),
                agreement,
                all_units,
            };
            outlook(law, share(range, threshold))
        } else if let Some(differing) = expected.differing {
            outlook(
                Law::Paired {
                    mean: expected.value,
                    differing,
                    range,
                },
                threshold,
            )
        } else if let Some(sd) = expected.sd {
            outlook(
                Law::Spread {
                    mean: expected.value,
                    sd,
                    range,
                },
                threshold,
            )
        } else {
            if claim.baseline.is_some() {
                caveats.push("with no `differing on` or `sd`, the two are taken to differ on every case; say which to need fewer");
            } else if metric.assisted.is_some() {
                caveats.push("this is for labels alone; add `agreeing on` to `expect`, and a `size`, to plan for the judge");
            } else if !metric.is_yes_no() || split.clustered_by().is_some() {
                caveats.push("with no `sd`, units are taken to vary as much as they can; give one to need fewer");
            }
            outlook(
                Law::YesNo {
                    rate: share(range, expected.value),
                },
                share(range, threshold),
            )
        };
        Some(Forecast {
            model,
            power: expected.power,
            caveats,
        })
    }

    /// The method by which a claim is planned. Rademacher's radius is unknown in advance, and never below Hoeffding's for one candidate.
    pub fn planning_method(&self, claim: &Measurement) -> Option<Method> {
        match self.procedure(claim) {
            Procedure::Sample => None,
            Procedure::Bound(method) => Some(method),
            Procedure::Rademacher => Some(Method::Hoeffding),
        }
    }

    /// Whether both sides of a comparison have a value on every case.
    pub fn is_paired(&self, claim: &Measurement) -> bool {
        let from_rows = claim
            .predictors()
            .all(|step| self.observed(step, claim).is_none());
        claim.baseline.is_some() && from_rows && self.metrics[claim.metric].is_plain_mean()
    }

    /// The bound that a flawless result on this many units would earn.
    pub fn best_bound(&self, claim: &Measurement, units: u64) -> Option<f64> {
        let (side, range) = (claim.requirement.as_ref()?.side(), self.range_of(claim)?);
        let flawless = Sample::yes_no(if side == Side::Below { 0 } else { units }, units);
        let evidence = match self.metrics[claim.metric].form {
            Form::F1 { .. } | Form::MacroF1 { .. } => Evidence::F1(flawless),
            _ => Evidence::Mean(flawless),
        };
        let bound = evidence.bound(
            side,
            self.planning_method(claim)?,
            self.planned_shares(claim).level(),
        );
        Some(range.lo + bound * range.width())
    }

    /// The least units with which a flawless result would pass.
    pub fn fewest_units(&self, claim: &Measurement) -> Option<u64> {
        let requirement = claim.requirement.as_ref()?;
        let range = self.range_of(claim)?;
        let flawless = if requirement.side() == Side::Below {
            range.lo
        } else {
            range.hi
        };
        let passes = |units| {
            self.best_bound(claim, units)
                .is_some_and(|bound| requirement.holds_at(bound))
        };
        (flawless != requirement.threshold.value).then(|| least_units(passes))?
    }

    /// One side's evidence at the nominal size, with its mean at this share of the range.
    fn nominal(&self, claim: &Measurement, range: Range, rate: f64) -> Evidence {
        let units = NOMINAL_UNITS as f64;
        match self.metrics[claim.metric].form {
            Form::Auc { .. } => Evidence::Auc(Auc::assumed(rate, units)),
            Form::F1 { .. } | Form::MacroF1 { .. } => Evidence::F1(Sample::yes_no(
                (jaccard_of_f1(rate) * units).round() as u64,
                NOMINAL_UNITS,
            )),
            _ => Evidence::Mean(Sample::counted(
                range,
                [(range.lo, (1.0 - rate) * units), (range.hi, rate * units)],
            )),
        }
    }

    fn caveats(&self, claim: &Measurement) -> Vec<&'static str> {
        let (metric, gate) = (&self.metrics[claim.metric], self.gate_of(claim));
        let slicing = gate.and_then(|gate| gate.slicing.as_ref());
        let filtered = metric.filter.is_some() || gate.is_some_and(|gate| gate.filter.is_some());
        let all = [
            (filtered, "only units that match the `where` count"),
            (slicing.is_some(), "the count is for each slice"),
            (
                slicing.is_some_and(|slicing| slicing.listed.is_none()),
                "the slices are not listed, so their share of the confidence is left out: list them",
            ),
            (
                self.searches(claim).any(|(_, among, _)| among.is_none()),
                "`select among all` is counted as one candidate: give the number",
            ),
            (
                self.folds_of(claim).is_some(),
                "the count is for each fold, and somewhat more, since the folds share the confidence",
            ),
            (
                matches!(metric.form, Form::F1 { .. }),
                "only units that are positive, or predicted so, count",
            ),
            (
                matches!(metric.form, Form::MacroF1 { .. }),
                "the count is for each class, and somewhat more, since the classes share the confidence",
            ),
            (
                matches!(metric.form, Form::Auc { .. }),
                "the count is of the smaller class",
            ),
            (
                self.splits[claim.split].weight_cap() > 1.0,
                "units are taken to be of equal weight; unequal ones need more",
            ),
            (
                matches!(self.procedure(claim), Procedure::Rademacher),
                "`rademacher` depends on the results, so Hoeffding's bound stands in for it",
            ),
        ];
        all.into_iter()
            .filter_map(|(applies, caveat)| applies.then_some(caveat))
            .collect()
    }
}

fn share(range: Range, value: f64) -> f64 {
    (value - range.lo) / range.width()
}
