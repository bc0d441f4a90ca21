//! What a claim rests on: one sample, or a thin mapping around several.

use super::{Auc, Bounds, Level, Method, Range, Sample, Side, assisted_bounds, least_units};

/// The samples behind one claim, and how their bounds combine.
#[derive(Clone, Debug)]
pub(crate) enum Evidence {
    /// The weighted mean of independent units.
    Mean(Sample),
    /// F1, from a sample of J = TP / (TP + FP + FN). The map 2J / (1 + J) rises, so it carries bounds to bounds.
    F1(Sample),
    Auc(Auc),
    /// The mean of `of` quantities: classes or folds. Each is bounded at α / `of`, so all hold together
    /// however they depend on each other. One with no part may lie anywhere in the range.
    Average {
        parts: Vec<Evidence>,
        of: usize,
        range: Range,
    },
    /// Two sides that cannot be paired. Each is bounded at α/2, and the union bound covers both.
    Difference(Box<[Evidence; 2]>),
    /// A quantity with unknown values in it, filled in three ways: for the estimate, as low as they
    /// could be, and as high. The true mean lies between the means of the last two.
    Bracketed(Box<[Evidence; 3]>),
    Assisted {
        judge: Sample,
        correction: Sample,
    },
}

impl Evidence {
    pub fn estimate(&self) -> Option<f64> {
        match self {
            Self::Mean(sample) => sample.mean(),
            Self::F1(sample) => sample.mean().map(f1_of_jaccard),
            Self::Auc(auc) => auc.estimate(),
            Self::Average { parts, .. } => {
                let known: Vec<f64> = parts.iter().filter_map(Self::estimate).collect();
                (!known.is_empty()).then(|| known.iter().sum::<f64>() / known.len() as f64)
            }
            Self::Difference(sides) => Some(sides[0].estimate()? - sides[1].estimate()?),
            Self::Bracketed(fillings) => fillings[0].estimate(),
            Self::Assisted { judge, correction } => {
                Some(judge.range().clamp(judge.mean()? + correction.mean()?))
            }
        }
    }

    pub fn bounds(&self, method: Method, level: Level) -> Bounds {
        Bounds {
            lower: self.bound(Side::Above, method, level),
            upper: self.bound(Side::Below, method, level),
        }
    }

    /// The bound that could prove the quantity to lie on this side of a threshold.
    pub fn bound(&self, side: Side, method: Method, level: Level) -> f64 {
        let of_sample = |sample: &Sample| match (method, side) {
            (Method::Exact, Side::Below) => sample.upper(level),
            (Method::Exact, Side::Above) => sample.lower(level),
            _ => proving(method.bounds(sample, level), side),
        };
        match self {
            Self::Mean(sample) => of_sample(sample),
            Self::F1(sample) => f1_of_jaccard(of_sample(sample)),
            Self::Auc(auc) => proving(auc.bounds(level), side),
            Self::Average { parts, of, range } => {
                let of = (*of).max(1) as f64;
                let known: f64 = parts
                    .iter()
                    .map(|part| part.bound(side, method, level.divided_by(of)))
                    .sum();
                let unknown = proving(
                    Bounds {
                        lower: range.lo,
                        upper: range.hi,
                    },
                    side,
                );
                range.clamp((known + (of - parts.len() as f64) * unknown) / of)
            }
            Self::Difference(sides) => {
                let (half, opposite) = (
                    level.divided_by(2.0),
                    if side == Side::Below {
                        Side::Above
                    } else {
                        Side::Below
                    },
                );
                sides[0].bound(side, method, half) - sides[1].bound(opposite, method, half)
            }
            Self::Bracketed(fillings) => {
                fillings[if side == Side::Below { 2 } else { 1 }].bound(side, method, level)
            }
            Self::Assisted { judge, correction } => {
                proving(assisted_bounds(judge, correction, level), side)
            }
        }
    }

    /// The one sample whose mean is the estimate, if there is one.
    pub fn sample(&self) -> Option<&Sample> {
        match self {
            Self::Mean(sample) => Some(sample),
            Self::Bracketed(fillings) => fillings[0].sample(),
            _ => None,
        }
    }

    /// An estimate of how many units, in place of the `units` seen, would prove the claim with this power.
    ///
    /// The margin must cover the bound's own width and the luck of the draw. The second is taken as the
    /// width of the same bound at level 1 − power. For an assisted claim only the labels grow.
    pub fn units_needed(
        &self,
        units: u64,
        goal: (Side, f64),
        method: Method,
        level: Level,
        power: f64,
    ) -> Option<u64> {
        let (side, threshold) = goal;
        let estimate = self.estimate()?;
        let sign = if side == Side::Below { 1.0 } else { -1.0 };
        let coarse = self.scaled(1.0);
        let room = |count: u64| {
            let grown = coarse.scaled(count as f64 / units as f64);
            let bound = grown.bound(side, method, level);
            let luck = match method {
                Method::Exact => {
                    grown.bound(side, method, Level::new(1.0 - power))
                        - grown.limit(side).unwrap_or(estimate)
                }
                _ => 0.0,
            };
            sign * (threshold - bound - luck)
        };
        (sign * (threshold - estimate) > 0.0).then(|| least_units(|count| room(count) > 0.0))?
    }

    /// Where the bound for this side would settle with endless units.
    fn limit(&self, side: Side) -> Option<f64> {
        match self {
            Self::Bracketed(fillings) => {
                fillings[if side == Side::Below { 2 } else { 1 }].estimate()
            }
            _ => self.estimate(),
        }
    }

    fn scaled(&self, factor: f64) -> Self {
        match self {
            Self::Mean(sample) => Self::Mean(sample.scaled(factor)),
            Self::F1(sample) => Self::F1(sample.scaled(factor)),
            Self::Auc(auc) => Self::Auc(auc.scaled(factor)),
            Self::Average { parts, of, range } => Self::Average {
                parts: parts.iter().map(|part| part.scaled(factor)).collect(),
                of: *of,
                range: *range,
            },
            Self::Difference(sides) => {
                Self::Difference(Box::new(sides.each_ref().map(|side| side.scaled(factor))))
            }
            Self::Bracketed(fillings) => Self::Bracketed(Box::new(
                fillings.each_ref().map(|each| each.scaled(factor)),
            )),
            Self::Assisted { judge, correction } => Self::Assisted {
                judge: judge.scaled(1.0),
                correction: correction.scaled(factor),
            },
        }
    }
}

/// The end of the bounds that could prove a claim on this side.
fn proving(bounds: Bounds, side: Side) -> f64 {
    if side == Side::Below {
        bounds.upper
    } else {
        bounds.lower
    }
}

fn f1_of_jaccard(jaccard: f64) -> f64 {
    2.0 * jaccard / (1.0 + jaccard)
}

/// The inverse of F1 = 2J / (1 + J).
pub(crate) fn jaccard_of_f1(f1: f64) -> f64 {
    f1 / (2.0 - f1)
}
