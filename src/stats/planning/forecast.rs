//! Estimated power for values that are not yes/no.
//!
//! A claim has power Φ(z) when it just passes on a sample that is z standard deviations unlucky. We
//! build the likeliest such sample, by tilting the law towards the values that hurt the claim most,
//! and hold it to the real bound. So the cost of the unseen unit and of skew is counted in full.

use super::law::{coin, differences};
use super::{Law, Outlook, Side, trinomial};
use crate::stats::sample::{Group, along};
use crate::stats::search::{MOST_UNITS, boundary, least_near};
use crate::stats::tail::{ln_tail, saddle_point};
use crate::stats::{Level, Method, Range, Sample, assisted, gaffke, normal};

/// Luck beyond this many standard deviations is too rare to matter.
const MOST_LUCK: f64 = 6.0;

/// The claim that the mean of values from 0 to 1 is below `threshold`.
pub(super) struct Forecast {
    shares: Vec<Group>,
    threshold: f64,
    level: Level,
    method: Method,
    judge: Option<Judge>,
    /// Whether `shares` are the law's own values, and not stand-ins with the same moments.
    discrete: bool,
}

/// The noise that a judge's mean adds, on the scale of the corrections.
struct Judge {
    units: f64,
    variance: f64,
    correction_variance: f64,
    covariance: f64,
}

impl Forecast {
    pub fn new(outlook: &Outlook, shares: &Sample) -> Self {
        let Outlook {
            threshold,
            level,
            method,
            ..
        } = *outlook;
        let Law::Assisted {
            rate,
            agreement,
            all_units,
        } = outlook.law
        else {
            let axis = outlook.axis(shares.range());
            let threshold = axis.position(threshold);
            let mut shares = along(shares.groups(), axis);
            shares.sort_by(|a, b| a.excess(threshold).total_cmp(&b.excess(threshold)));
            let discrete = !matches!(outlook.law, Law::Spread { .. });
            return Self {
                shares,
                threshold,
                level,
                method,
                judge: None,
                discrete,
            };
        };
        let axis = outlook.axis(Range::UNIT);
        Self::assisted(
            axis.position(rate),
            1.0 - agreement,
            all_units as f64,
            axis.position(threshold),
            level,
        )
    }

    /// The corrections must fit in the room that the judge's bound leaves under the threshold.
    fn assisted(rate: f64, wrong: f64, units: f64, threshold: f64, level: Level) -> Self {
        let (for_judge, for_correction) = assisted::shares(level);
        let bias = wrong * (2.0 * rate - 1.0);
        let judged = rate - bias;
        let room = threshold - coin(judged).scaled(units).upper(for_judge);
        let range = Range { lo: -1.0, hi: 1.0 };
        let corrections = Outlook {
            law: Law::Paired {
                mean: bias,
                differing: wrong,
                range,
            },
            side: Side::Below,
            threshold: room,
            level: for_correction,
            method: Method::Exact,
        };
        let scale = range.width().powi(2);
        let judge = Judge {
            units,
            variance: judged * (1.0 - judged) / scale,
            correction_variance: (wrong - bias * bias) / scale,
            covariance: (-(1.0 - rate) * wrong - judged * bias) / scale,
        };
        Self {
            judge: Some(judge),
            discrete: false,
            ..Self::new(&corrections, &differences(bias, wrong, range))
        }
    }

    pub fn power(&self, units: u64) -> f64 {
        self.exact_power(units)
            .unwrap_or_else(|| self.estimated_power(units))
    }

    pub fn units_needed(&self, power: f64) -> Option<u64> {
        let z = normal::quantile(power).clamp(-MOST_LUCK, MOST_LUCK);
        let estimate = least_near(1, |units| self.passes_with_luck(units, z))?;
        least_near(estimate, |units| {
            self.exact_power(units)
                .map_or_else(|| self.passes_with_luck(units, z), |exact| exact >= power)
        })
    }

    fn exact_power(&self, units: u64) -> Option<f64> {
        if !self.discrete {
            return None;
        }
        trinomial::power(&self.shares, units.min(MOST_UNITS), |sample| {
            self.proves(sample, self.threshold)
        })
    }

    fn estimated_power(&self, units: u64) -> f64 {
        let passes = |z| self.passes_with_luck(units, z);
        if !passes(-MOST_LUCK) {
            return 0.0;
        }
        normal::cdf(boundary(-MOST_LUCK, MOST_LUCK, 20, passes))
    }

    /// Whether the claim passes on a sample that is `z` standard deviations unlucky.
    fn passes_with_luck(&self, units: u64, z: f64) -> bool {
        let units = units.min(MOST_UNITS) as f64;
        let (units, z, threshold) = match &self.judge {
            Some(judge) => {
                let units = units.min(judge.units);
                let (own_z, judge_shift) = judge.split(units, z);
                (units, own_z, self.threshold - judge_shift)
            }
            None => (units, z, self.threshold),
        };
        if threshold >= 1.0 || threshold <= 0.0 {
            return threshold >= 1.0;
        }
        let expected: Vec<Group> = self
            .shares
            .iter()
            .map(|share| Group {
                count: share.count * units,
                ..*share
            })
            .collect();
        let sample = if self.method == Method::Exact {
            // One more unit adds about this much to the log tail.
            let saddle = saddle_point(gaffke::terms(&expected, threshold));
            unlucky(
                &expected,
                |group| -(-saddle * group.excess(threshold)).ln_1p(),
                z,
            )
        } else {
            unlucky(&expected, |group| group.excess(threshold), z)
        };
        self.proves(&sample, threshold)
    }

    /// Whether the upper bound on `sample` is below `threshold`.
    fn proves(&self, sample: &[Group], threshold: f64) -> bool {
        let units = sample.iter().map(|group| group.count).sum();
        match self.method.radius(units, self.level) {
            Some(radius) => {
                sample
                    .iter()
                    .map(|group| group.count * group.excess(threshold))
                    .sum::<f64>()
                    < -radius * units
            }
            None => ln_tail(gaffke::terms(sample, threshold)) < self.level.ln(),
        }
    }
}

impl Judge {
    /// Splits `z` of overall bad luck into the corrections' own z and a shift in the judge's mean.
    fn split(&self, graded: f64, z: f64) -> (f64, f64) {
        let own_variance = self.correction_variance / graded;
        let from_corrections = own_variance + self.covariance / self.units;
        let from_judge = (self.variance + self.covariance) / self.units;
        let sd = (from_corrections + from_judge).sqrt();
        let per = |part: f64, whole: f64| if whole > 0.0 { z * part / whole } else { 0.0 };
        (
            per(from_corrections, sd * own_variance.sqrt()),
            per(from_judge, sd),
        )
    }
}

/// The likeliest sample whose total `harm` is at the quantile Φ(z), by exponential tilting.
fn unlucky(expected: &[Group], harm: impl Fn(&Group) -> f64, z: f64) -> Vec<Group> {
    let units: f64 = expected.iter().map(|group| group.count).sum();
    let harms: Vec<f64> = expected.iter().map(harm).collect();
    let total = |of: &dyn Fn(f64) -> f64| -> f64 {
        expected
            .iter()
            .zip(&harms)
            .map(|(group, &harm)| group.count * of(harm))
            .sum()
    };
    let mean = total(&|harm| harm) / units;
    let sd = total(&|harm| (harm - mean).powi(2)).sqrt();
    if expected.len() < 2 || !sd.is_normal() {
        return expected.to_vec();
    }
    // The signed root of the deviance is normal, once it is shifted by a sixth of the skew.
    let skew = total(&|harm| ((harm - mean) / sd).powi(3));
    let root = z - (skew / 6.0).clamp(-0.5, 0.5);
    let growth = |tilt: f64, harm: f64| (tilt * (harm - mean) / sd).min(300.0);
    let deviance = |tilt: f64| {
        let gain = total(&|harm| growth(tilt, harm).exp_m1()) / units;
        let moment = total(&|harm| growth(tilt, harm) * growth(tilt, harm).exp()) / (1.0 + gain);
        2.0 * (moment - units * gain.ln_1p())
    };
    let tilt = boundary(0.0, 8.0 * root, 20, |tilt| deviance(tilt) < root * root);
    let scale = units / total(&|harm| growth(tilt, harm).exp());
    expected
        .iter()
        .zip(&harms)
        .map(|(group, &harm)| Group {
            count: group.count * growth(tilt, harm).exp() * scale,
            ..*group
        })
        .collect()
}
