//! Tree to a resolved, typed plan: lineage, and each claim's level.

mod dataset;
mod gate;
mod level;
mod lineage;
mod metric;
mod names;
mod outlook;
mod resolve;
mod step;
mod types;

pub use dataset::{Budget, BudgetMode, Dataset, Id, Roles, Split, Text, Time, Unit};
pub use gate::{Gate, Measurement, Requirement, Slicing};
pub use level::{Procedure, Shares};
pub use lineage::Boundary;
pub use metric::{Aggregate, Form, Metric, Scale};
pub use names::Kind;
pub use outlook::Forecast;
pub use resolve::read;
pub use step::{Class, CrossFit, Learning, Lesson, Observed, Results, Step};
pub use types::{Function, columns_of};

use crate::diagnostic::{Rule, Span};

/// Entries refer to each other by their positions in these lists.
#[derive(Debug, Default)]
pub struct Plan {
    /// One minus the confidence.
    pub delta: f64,
    pub per_claim: bool,
    pub datasets: Vec<Dataset>,
    pub splits: Vec<Split>,
    pub steps: Vec<Step>,
    pub metrics: Vec<Metric>,
    pub gates: Vec<Gate>,
    /// The `require` lines and reports that rest on nothing broken, in plan order.
    pub measurements: Vec<Measurement>,
    pub boundaries: Vec<Boundary>,
    pub waivers: Vec<Waiver>,
    pub declared: Vec<Declared>,
    /// How many `require` lines share the confidence.
    pub requires: usize,
    /// Whether an error stops the job, so that parts of the plan are missing.
    pub broken: bool,
}

/// A name, and the places that refer to it.
#[derive(Debug)]
pub struct Declared {
    pub kind: Kind,
    pub name: String,
    pub span: Span,
    /// The position in the plan's list of that kind.
    pub index: usize,
    pub references: Vec<Span>,
}

#[derive(Debug)]
pub struct Waiver {
    pub rule: Rule,
    pub up_to: Option<u64>,
    pub reason: String,
    pub scope: Scope,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    Plan,
    Dataset(usize),
    Gate(usize),
}

impl Plan {
    /// The measurements that are `require` lines, with their positions.
    pub fn claims(&self) -> impl Iterator<Item = (usize, &Measurement, &Requirement)> {
        let measurements = self.measurements.iter().enumerate();
        measurements.filter_map(|(index, each)| Some((index, each, each.requirement.as_ref()?)))
    }

    /// The claims that need bounds.
    pub fn bounded_claims(&self) -> impl Iterator<Item = (usize, &Measurement, &Requirement)> {
        self.claims()
            .filter(|(_, _, requirement)| !requirement.sample)
    }

    pub fn gate_of(&self, measurement: &Measurement) -> Option<&Gate> {
        measurement
            .requirement
            .as_ref()
            .map(|requirement| &self.gates[requirement.gate])
    }

    pub fn dataset_of(&self, split: usize) -> &Dataset {
        &self.datasets[self.splits[split].dataset]
    }

    /// `error(router)`, or `error(new) - error(old)`.
    pub fn quantity(&self, measurement: &Measurement) -> String {
        let metric = &self.metrics[measurement.metric].name;
        let sides = measurement
            .predictors()
            .map(|step| format!("{metric}({})", self.steps[step].name));
        sides.collect::<Vec<_>>().join(" - ")
    }

    /// Whether any side of the measurement is read from files rather than from a count.
    pub fn reads_rows(&self, measurement: &Measurement) -> bool {
        measurement
            .predictors()
            .any(|step| self.observed(step, measurement).is_none())
    }

    pub fn observed(&self, step: usize, measurement: &Measurement) -> Option<&Observed> {
        self.steps[step].observed_on(measurement.metric, measurement.split)
    }

    /// Whether a split's budget lets only "pass or not" out of a run.
    pub fn shows_one_bit(&self) -> bool {
        self.claims()
            .any(|(_, claim, _)| self.splits[claim.split].budget.mode.is_one_bit())
    }
}
