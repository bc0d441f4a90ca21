//! Turns the series of a pass into the evidence for each slice.

use super::facts::Slice;
use super::units::{Mode, Pass, Series, Sums, track};
use crate::plan::{Form, Metric};
use crate::stats::{Auc, Evidence, Range, Sample};
use rayon::prelude::*;

/// Units that share a series, a value and a weight.
#[derive(Clone, Copy)]
struct Alike {
    series: Series,
    value: f64,
    weight: f64,
    count: u64,
}

pub struct Assembly<'a> {
    pass: &'a Pass<'a>,
    metric: &'a Metric,
    range: Range,
    /// Sorted by series.
    units: Vec<Alike>,
}

/// Stands in for the range of a metric that has none, whose samples are only ever averaged.
const ALL_NUMBERS: Range = Range {
    lo: f64::MIN / 4.0,
    hi: f64::MAX / 4.0,
};

impl<'a> Assembly<'a> {
    pub fn new(pass: &'a Pass<'a>, metric: &'a Metric, sums: &mut Sums) -> Self {
        let alike = |((series, value, weight), count)| Alike {
            series,
            value: f64::from_bits(value),
            weight: f64::from_bits(weight),
            count,
        };
        let mut units: Vec<Alike> = std::mem::take(&mut sums.units)
            .into_iter()
            .map(alike)
            .collect();
        units.par_sort_unstable_by_key(|alike| alike.series);
        let range = metric
            .range()
            .filter(|_| !(metric.is_yes_no() && sums.beyond_yes_no))
            .unwrap_or(ALL_NUMBERS);
        Self {
            pass,
            metric,
            range,
            units,
        }
    }

    pub fn has_range(&self) -> bool {
        self.range != ALL_NUMBERS
    }

    /// Whether any unit weighs less than a whole one.
    pub fn has_partial_weights(&self) -> bool {
        self.units.iter().any(|alike| alike.weight < 1.0)
    }

    pub fn slice(&self, identity: u64, name: Option<String>, sums: &Sums) -> Slice {
        let units = within(&self.units, identity, |series| series.slice);
        let mut counts = sums.counts.get(&identity).copied().unwrap_or_default();
        let evidence = match self.pass.folds {
            None => self.fold(units),
            Some(folds) => {
                let parts = units
                    .chunk_by(|a, b| a.series.fold == b.series.fold)
                    .map(|fold| self.fold(fold))
                    .collect();
                Evidence::Average {
                    parts,
                    of: folds.scored(),
                    range: self.claim_range(),
                }
            }
        };
        if evidence.estimate().is_none() {
            counts.units = 0;
        }
        let is_plain =
            matches!(evidence, Evidence::Mean(_) | Evidence::Bracketed(_)) && !self.pass.per_unit;
        let main = if matches!(self.pass.mode, Mode::Paired { .. }) {
            track::DIFFERENCE[0]
        } else {
            track::FIRST
        };
        let over_cases = || {
            sample(
                on(units, main),
                self.claim_range(),
                sums.largest_unit as f64,
            )
            .mean()
        };
        Slice {
            name,
            case_mean: (is_plain && counts.cases > counts.units)
                .then(over_cases)
                .flatten(),
            labels_alone: matches!(self.pass.mode, Mode::Assisted { .. })
                .then(|| self.sample(on(units, track::FIRST), self.range)),
            folds: self.pass.folds.map(super::folds::Folds::scored),
            evidence,
            counts,
        }
    }

    fn claim_range(&self) -> Range {
        if matches!(self.pass.mode, Mode::Paired { .. } | Mode::Unpaired) {
            self.differences()
        } else {
            self.range
        }
    }

    fn differences(&self) -> Range {
        Range {
            lo: -self.range.width(),
            hi: self.range.width(),
        }
    }

    fn fold(&self, units: &[Alike]) -> Evidence {
        let difference = |track| self.sample(on(units, track), self.differences());
        match self.pass.mode {
            Mode::Single => self.side(units, track::FIRST),
            Mode::Paired { .. } if self.pass.brackets => Evidence::Bracketed(Box::new(
                track::DIFFERENCE.map(|track| Evidence::Mean(difference(track))),
            )),
            Mode::Paired { .. } => Evidence::Mean(difference(track::DIFFERENCE[0])),
            Mode::Unpaired => Evidence::Difference(Box::new(
                [track::FIRST, track::SECOND].map(|worst| self.bracketed(units, worst)),
            )),
            Mode::Assisted { .. } => Evidence::Assisted {
                judge: self.sample(on(units, track::SECOND), self.range),
                correction: difference(track::DIFFERENCE[0]),
            },
        }
    }

    fn bracketed(&self, units: &[Alike], worst: u8) -> Evidence {
        if !self.pass.brackets {
            return self.side(units, worst);
        }
        let best = worst + track::AT_BEST;
        let tracks = if self.metric.is_loss() {
            [worst, best, worst]
        } else {
            [worst, worst, best]
        };
        Evidence::Bracketed(Box::new(tracks.map(|track| self.side(units, track))))
    }

    fn side(&self, units: &[Alike], track: u8) -> Evidence {
        let (labels, units) = (on(units, track::LABELS), on(units, track));
        let of_class = |class: u64| within(units, class, |series| series.class);
        match self.metric.form {
            Form::Count | Form::Mean { .. } => Evidence::Mean(self.sample(units, self.range)),
            Form::F1 { .. } => Evidence::F1(self.sample(units, self.range)),
            Form::MacroF1 { .. } => {
                let classes = labels
                    .chunk_by(|a, b| a.series.class == b.series.class)
                    .map(|class| class[0].series.class);
                let parts: Vec<_> = classes
                    .map(|class| Evidence::F1(self.sample(of_class(class), self.range)))
                    .collect();
                Evidence::Average {
                    of: parts.len(),
                    parts,
                    range: self.range,
                }
            }
            Form::Auc { .. } => {
                let [positives, negatives] =
                    [1, 0].map(|class| each(of_class(class)).map(|(score, _)| score).collect());
                Evidence::Auc(Auc::new(positives, negatives))
            }
        }
    }

    fn sample(&self, units: &[Alike], range: Range) -> Sample {
        sample(units, range, self.pass.cases.declared.weight_cap())
    }
}

fn sample(units: &[Alike], range: Range, cap: f64) -> Sample {
    Sample::new(range, cap, each(units))
}

fn each(units: &[Alike]) -> impl Iterator<Item = (f64, f64)> {
    units
        .iter()
        .flat_map(|alike| std::iter::repeat_n((alike.value, alike.weight), alike.count as usize))
}

fn on(units: &[Alike], track: u8) -> &[Alike] {
    within(units, track, |series| series.track)
}

/// The stretch of sorted units whose key is `wanted`.
fn within<K: Ord + Copy>(units: &[Alike], wanted: K, key: impl Fn(&Series) -> K) -> &[Alike] {
    &units[units.partition_point(|alike| key(&alike.series) < wanted)
        ..units.partition_point(|alike| key(&alike.series) <= wanted)]
}
