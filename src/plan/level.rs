//! Each claim's method, and its share of the plan's confidence.

use super::{Class, CrossFit, Form, Learning, Measurement, Plan};
use crate::diagnostic::Span;
use crate::stats::{Level, Method};
use crate::syntax::tree::Using;

/// How a measurement is bounded. It follows from the plan alone: a choice made after seeing the data would be a search.
#[derive(Clone, Copy, Debug)]
pub enum Procedure {
    /// `require sample`: no bounds.
    Sample,
    Bound(Method),
    Rademacher,
}

/// The factors by which δ is divided to give a claim's level: a union bound over all that could have been shown.
#[derive(Clone, Copy, Debug)]
pub struct Shares {
    pub delta: f64,
    pub requires: usize,
    pub slices: usize,
    /// Infinite where the searches are too large for a float.
    pub candidates: f64,
    pub ln_candidates: f64,
    pub ln_looks: f64,
}

impl Shares {
    pub fn level(&self) -> Level {
        self.level_without_search()
            .divided_by_exp(self.ln_candidates)
    }

    pub fn level_without_search(&self) -> Level {
        Level::new(self.delta)
            .divided_by(self.requires as f64 * self.slices as f64)
            .divided_by_exp(self.ln_looks)
    }
}

impl Plan {
    pub fn procedure(&self, measurement: &Measurement) -> Procedure {
        let using = self
            .gate_of(measurement)
            .and_then(|gate| gate.using.as_ref());
        if measurement
            .requirement
            .as_ref()
            .is_some_and(|requirement| requirement.sample)
        {
            return Procedure::Sample;
        }
        if let Some((_, dimension, _)) = self.vc_classes(measurement).next() {
            return Procedure::Bound(Method::Vc { dimension });
        }
        match using.map_or(Using::Exact, |using| using.value) {
            Using::Exact => Procedure::Bound(Method::Exact),
            Using::Hoeffding => Procedure::Bound(Method::Hoeffding),
            Using::HoeffdingOneSided => Procedure::Bound(Method::HoeffdingOneSided),
            Using::Rademacher => Procedure::Rademacher,
        }
    }

    pub fn method_name(&self, measurement: &Measurement) -> &'static str {
        match self.procedure(measurement) {
            Procedure::Sample => "sample",
            _ if matches!(self.metrics[measurement.metric].form, Form::Auc { .. }) => "auc",
            Procedure::Bound(Method::Exact) => "exact",
            Procedure::Bound(Method::Hoeffding | Method::HoeffdingOneSided) => "hoeffding",
            Procedure::Bound(Method::Vc { .. }) => "vc",
            Procedure::Rademacher => "rademacher",
        }
    }

    /// The predictors fitted on the held-out split under a VC class, with its dimension and place.
    pub fn vc_classes<'a>(
        &'a self,
        measurement: &'a Measurement,
    ) -> impl Iterator<Item = (usize, u64, Span)> {
        self.lessons_on_held_out(measurement)
            .filter_map(|(step, lesson)| {
                let class = self.steps[step].class.as_ref()?;
                match (&lesson.how, class.value) {
                    (Learning::Fit, Class::Vc(dimension)) => Some((step, dimension, class.span)),
                    _ => None,
                }
            })
    }

    /// The folds that a measurement is scored in: those of whichever side is cross-fitted on its split.
    pub fn folds_of(&self, measurement: &Measurement) -> Option<(usize, &CrossFit, Span)> {
        measurement.predictors().find_map(|step| {
            self.steps[step]
                .cross_fit_on(measurement.split)
                .map(|(cross_fit, span)| (step, cross_fit, span))
        })
    }

    /// Each search on the held-out split: its step, its size (`None` for `all`) and its place.
    pub fn searches<'a>(
        &'a self,
        measurement: &'a Measurement,
    ) -> impl Iterator<Item = (usize, Option<f64>, Span)> {
        self.lessons_on_held_out(measurement)
            .filter_map(
                |(step, lesson)| match (&lesson.how, &self.steps[step].class) {
                    (Learning::Select { among, .. }, _) => Some((step, *among, lesson.span)),
                    (Learning::Fit, Some(class)) => match class.value {
                        Class::Finite(size) => Some((step, Some(size), class.span)),
                        Class::Vc(_) => None,
                    },
                    _ => None,
                },
            )
    }

    /// The shares that the plan alone shows. Slices and candidates that only the data can count are 1.
    pub fn planned_shares(&self, measurement: &Measurement) -> Shares {
        let listed = self
            .gate_of(measurement)
            .and_then(|gate| gate.slicing.as_ref()?.listed.as_ref());
        self.shares(measurement, listed.map_or(1, Vec::len), 0, |_| 1)
    }

    /// `earlier` counts other questions asked of the same results; `pool` counts a step's candidates for `all`.
    pub fn shares(
        &self,
        measurement: &Measurement,
        slices: usize,
        earlier: usize,
        pool: impl Fn(usize) -> usize,
    ) -> Shares {
        let shared = !self.per_claim && measurement.needs_bounds();
        let sizes = || {
            self.searches(measurement)
                .map(|(step, among, _)| among.unwrap_or_else(|| pool(step) as f64))
        };
        Shares {
            delta: self.delta,
            requires: if shared { self.requires + earlier } else { 1 },
            slices: if shared { slices.max(1) } else { 1 },
            candidates: sizes().product(),
            ln_candidates: sizes().map(f64::ln).sum(),
            ln_looks: self.splits[measurement.split].budget.ln_price(),
        }
    }
}
