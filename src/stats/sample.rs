//! Unit values with their weights.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use rayon::slice::ParallelSliceMut;

use super::range::Axis;
use super::{Level, Range, gaffke};

/// Past this many distinct units the table leaves the cache, and sorting is quicker than hashing.
const MOST_HASHED: usize = 1 << 15;
/// Planning keeps a sample of up to this many distinct units as it is.
const MOST_PLANNED: usize = 48;
/// Planning merges a larger sample into this many bands of value.
const BANDS: f64 = 12.0;

/// The values of independent units, with their weights. Nothing about it depends on their order.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    range: Range,
    groups: Vec<Group>,
}

/// Units that share a value and a weight.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Group {
    pub value: f64,
    /// As a share of the largest weight allowed.
    pub weight: f64,
    /// A whole number, except in planning.
    pub count: f64,
}

impl Group {
    /// How far one of these units pulls the weighted mean above `t`.
    pub fn excess(&self, t: f64) -> f64 {
        self.weight * (self.value - t)
    }
}

impl Sample {
    /// Collects `(value, weight)` pairs, where `cap` is the largest weight that a unit could have had.
    ///
    /// `range` and `cap` must be fixed before the data are seen. Values and weights are clamped to
    /// them, and a unit of weight 0 drops out.
    pub fn new(range: Range, cap: f64, units: impl IntoIterator<Item = (f64, f64)>) -> Self {
        // Adding zero turns −0 into 0.
        let mut units = units
            .into_iter()
            .fuse()
            .filter(|&(_, weight)| weight > 0.0)
            .map(|(value, weight)| (range.clamp(value) + 0.0, weight.min(cap)));
        let mut counts = HashMap::new();
        for (value, weight) in units.by_ref() {
            *counts
                .entry((value.to_bits(), weight.to_bits()))
                .or_insert(0_u64) += 1;
            if counts.len() == MOST_HASHED {
                break;
            }
        }
        let mut groups: Vec<Group> = counts
            .into_iter()
            .map(|((value, weight), count)| (f64::from_bits(value), f64::from_bits(weight), count))
            .chain(units.map(|(value, weight)| (value, weight, 1)))
            .map(|(value, weight, count)| Group {
                value,
                weight: weight / cap,
                count: count as f64,
            })
            .collect();
        groups.par_sort_unstable_by(|a, b| {
            a.value
                .total_cmp(&b.value)
                .then_with(|| a.weight.total_cmp(&b.weight))
        });
        groups.dedup_by(|next, kept| {
            let same = next.value == kept.value && next.weight == kept.weight;
            if same {
                kept.count += next.count;
            }
            same
        });
        groups.shrink_to_fit();
        Self { range, groups }
    }

    /// `of` units of equal weight, of which `yes` have the value 1 and the rest 0.
    pub fn yes_no(yes: u64, of: u64) -> Self {
        let yes = yes.min(of);
        Self::counted(Range::UNIT, [(0.0, (of - yes) as f64), (1.0, yes as f64)])
    }

    /// How many units have any weight.
    pub fn units(&self) -> u64 {
        self.count().round() as u64
    }

    /// The range in which the values lie.
    pub fn range(&self) -> Range {
        self.range
    }

    /// The weighted mean, if there are any units.
    pub fn mean(&self) -> Option<f64> {
        let seen = self.seen()?;
        let scale = self.magnitude();
        Some(seen.clamp(self.average(|value| value / scale) * scale))
    }

    /// The weighted sample standard deviation, if there are two units or more.
    pub fn sd(&self) -> Option<f64> {
        let (mean, count, scale) = (self.mean()?, self.count(), self.magnitude());
        let variance = self.average(|value| (value / scale - mean / scale).powi(2));
        (count > 1.0).then(|| (variance * count / (count - 1.0)).sqrt() * scale)
    }

    /// Whether every unit has the full weight and a value at one of the range's ends.
    pub fn is_yes_no(&self) -> bool {
        self.groups.iter().all(|group| {
            group.weight == 1.0 && (group.value == self.range.lo || group.value == self.range.hi)
        })
    }

    /// The sample that `factor` times as many units would give, if they looked the same.
    ///
    /// For planning only: close values are merged, so its bounds are estimates.
    #[must_use]
    pub fn scaled(&self, factor: f64) -> Self {
        let mut groups = if self.groups.len() > MOST_PLANNED {
            self.banded()
        } else {
            self.groups.clone()
        };
        for group in &mut groups {
            group.count *= factor;
        }
        groups.retain(|group| group.count > 0.0);
        Self {
            range: self.range,
            groups,
        }
    }

    /// Gaffke's upper bound on the population's weighted mean, μ = E\[w·x\] / E\[w\].
    ///
    /// With independent standard exponentials E₀…Eₙ, it is the t at which
    /// P(E₀·cap·(hi − t) + Σ Eᵢ·wᵢ·(xᵢ − t) > 0) = α. The term in E₀ stands for the worst unit that
    /// the sample could have missed. On yes/no values this is the Clopper–Pearson bound.
    ///
    /// If the units are independent draws, μ exceeds the bound with probability at most α. The
    /// variables wᵢ·(xᵢ − μ) have mean 0 and never exceed cap·(hi − μ), and for such variables that
    /// probability, taken at t = μ, is a valid p-value (Vlassis and Thomas, arXiv:2607.08415). It
    /// falls as t grows, so the bound is below μ only if the p-value is below α.
    ///
    /// Numerical error is under a billionth of the range, and a failure can only loosen the bound.
    pub fn upper(&self, level: Level) -> f64 {
        self.range
            .clamp(gaffke::bound(&self.groups, self.range.upward(), level))
    }

    /// Gaffke's lower bound: [`Sample::upper`] for the negated values, with the same guarantee.
    pub fn lower(&self, level: Level) -> f64 {
        self.range
            .clamp(gaffke::bound(&self.groups, self.range.downward(), level))
    }

    /// Units of equal weight, from `(value, count)` pairs.
    pub(crate) fn counted(range: Range, counts: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let groups = counts
            .into_iter()
            .filter(|&(_, count)| count > 0.0)
            .map(|(value, count)| Group {
                value: range.clamp(value),
                weight: 1.0,
                count,
            })
            .collect();
        Self { range, groups }
    }

    pub(super) fn groups(&self) -> &[Group] {
        &self.groups
    }

    pub(super) fn count(&self) -> f64 {
        self.groups.iter().map(|group| group.count).sum()
    }

    /// From the least value to the greatest.
    fn seen(&self) -> Option<Range> {
        span(&self.groups)
    }

    /// A power of two near the largest value: dividing by it is exact, and keeps sums finite.
    fn magnitude(&self) -> f64 {
        let largest = self
            .seen()
            .map_or(1.0, |seen| seen.lo.abs().max(seen.hi.abs()));
        f64::from_bits(largest.to_bits() & f64::INFINITY.to_bits()).max(f64::MIN_POSITIVE)
    }

    fn average(&self, of: impl Fn(f64) -> f64) -> f64 {
        average(&self.groups, of)
    }

    /// Merges units of similar value and weight into pairs with the same mean and variance.
    fn banded(&self) -> Vec<Group> {
        let axis = self.seen().unwrap_or(self.range).upward();
        let mut bands: BTreeMap<_, Vec<Group>> = BTreeMap::new();
        for group in &self.groups {
            let value_band = (axis.position(group.value) * BANDS) as i32;
            let weight_band = (group.weight.log2() * 2.0) as i32;
            bands
                .entry((value_band, weight_band))
                .or_default()
                .push(*group);
        }
        bands.values().flat_map(|band| merged(band)).collect()
    }
}

/// The groups with each value replaced by its position on `axis`.
pub(super) fn along(groups: &[Group], axis: Axis) -> Vec<Group> {
    groups
        .iter()
        .map(|group| Group {
            value: axis.position(group.value),
            ..*group
        })
        .collect()
}

fn span(groups: &[Group]) -> Option<Range> {
    let values = || groups.iter().map(|group| group.value);
    Some(Range {
        lo: values().reduce(f64::min)?,
        hi: values().reduce(f64::max)?,
    })
}

fn average(groups: &[Group], of: impl Fn(f64) -> f64) -> f64 {
    let (sum, mass) = groups.iter().fold((0.0, 0.0), |(sum, mass), group| {
        let weight = group.count * group.weight;
        (sum + weight * of(group.value), mass + weight)
    });
    sum / mass
}

/// At most two groups, within the band's span, that keep its count, weight, mean and variance.
fn merged(band: &[Group]) -> Vec<Group> {
    let Some(axis) = span(band).map(Range::upward) else {
        return Vec::new();
    };
    let count: f64 = band.iter().map(|group| group.count).sum();
    let weight = band
        .iter()
        .map(|group| group.count * group.weight)
        .sum::<f64>()
        / count;
    if axis.from == axis.to {
        return vec![Group {
            value: axis.from,
            weight,
            count,
        }];
    }
    let mean = average(band, |value| axis.position(value));
    let variance = average(band, |value| (axis.position(value) - mean).powi(2));
    // A coin with this mean has the most variance possible; shrink it towards the mean.
    let shrink = (variance / (mean * (1.0 - mean))).sqrt().min(1.0);
    [(0.0, 1.0 - mean), (1.0, mean)]
        .map(|(end, share)| Group {
            value: axis.value(mean + shrink * (end - mean)),
            weight,
            count: count * share,
        })
        .to_vec()
}
