//! The probability that a weighted sum of independent exponentials is positive.
//!
//! The sum has the moment generating function M(s) = Π (1 − s·z)^(−m). The probability is the
//! integral of M(s) / 2πis along any path that climbs between 0 and the first pole to its right.
//! We follow the path of steepest descent from the saddle point a, on which
//! φ(s) = ln(M(s)/s) equals φ(a) − v²/2 for real v. Integrating by parts leaves
//!
//! P = (e^φ(a) / π) ∫₀^∞ v·e^(−v²/2)·Im s(v) dv.
//!
//! That integrand is positive, smooth and dies like a Gaussian, whatever the terms. So about thirty
//! trapezoids give a small relative error, for one unit or 10¹⁵, and at any depth in the tail.
//! Im φ′ is positive on the upper half-plane, so φ is one-to-one there: Halley's method cannot
//! settle on a wrong branch.

use std::f64::consts::PI;

use num_complex::Complex64;

/// The spacing of the trapezoids in v.
const STEP: f64 = 0.25;
const MOST_NODES: u32 = 80;
/// Enough for ratios of up to a half to vanish in an `f64`.
const SERIES_LENGTH: usize = 64;
/// With this few terms, a series saves no time.
const FEW_TERMS: usize = 24;
/// A count above this would magnify the rounding in a logarithm.
const LARGE_COUNT: f64 = 1000.0;

/// `scale` times the sum of `count` standard exponentials.
#[derive(Clone, Copy)]
pub(super) struct Term {
    pub scale: f64,
    pub count: f64,
}

/// ln P(Σ terms > 0). If the integral cannot be found, the result is a bound from above.
pub(super) fn ln_tail(terms: impl Iterator<Item = Term> + Clone) -> f64 {
    let terms = terms.filter(|term| term.count > 0.0);
    let summary = Summary::of(terms.clone());
    if summary.largest <= 0.0 {
        return f64::NEG_INFINITY;
    }
    if summary.smallest >= 0.0 {
        return 0.0;
    }
    let mut reach = 1.3 * summary.saddle_guess() + 10.0 / summary.variance.sqrt();
    while reach.is_normal() {
        let exponent = Exponent::new(terms.clone(), reach, summary.terms > FEW_TERMS);
        if let Ok(ln) = exponent.ln_tail(&summary) {
            return if ln < 0.0 { ln } else { 0.0 };
        }
        reach *= 4.0;
    }
    0.0
}

/// ln P(at most `yes` successes in `of` trials), each succeeding with probability `rate`.
pub(super) fn ln_binomial_cdf(yes: u64, of: u64, rate: f64) -> f64 {
    if yes >= of {
        return 0.0;
    }
    // That many fall below `rate` just when the next smallest of `of` uniform draws lies above it.
    let before = Term {
        scale: 1.0 - rate,
        count: yes as f64 + 1.0,
    };
    let after = Term {
        scale: -rate,
        count: (of - yes) as f64,
    };
    ln_tail([before, after].into_iter())
}

/// The s, between 0 and the first pole, at which M(s)/s is least.
pub(super) fn saddle_point(terms: impl Iterator<Item = Term> + Clone) -> f64 {
    let summary = Summary::of(terms.clone());
    let exponent = Exponent {
        series: Vec::new(),
        reach: f64::INFINITY,
        poles: terms.collect(),
    };
    exponent.saddle(&summary).0
}

#[derive(Default)]
struct Summary {
    terms: usize,
    smallest: f64,
    largest: f64,
    mean: f64,
    variance: f64,
}

impl Summary {
    fn of(terms: impl Iterator<Item = Term>) -> Self {
        terms.fold(Self::default(), |sum, Term { scale, count }| Self {
            terms: sum.terms + 1,
            smallest: sum.smallest.min(scale),
            largest: sum.largest.max(scale),
            mean: sum.mean + count * scale,
            variance: sum.variance + count * scale * scale,
        })
    }

    /// Where the saddle would be if the sum were normal, kept short of the first pole.
    fn saddle_guess(&self) -> f64 {
        let root = self.mean.hypot(2.0 * self.variance.sqrt());
        let normal = if self.mean > 0.0 {
            2.0 / (root + self.mean)
        } else {
            (root - self.mean) / (2.0 * self.variance)
        };
        normal.min(0.9 / self.largest)
    }
}

/// The path left the disc in which the series holds.
struct OutOfReach;

/// ln M(s), with the terms whose poles lie far away folded into one power series.
///
/// This is what makes a million distinct values cheap: they are read once, not once for each node.
struct Exponent {
    /// The coefficients of s / `reach`, from its first power up.
    series: Vec<f64>,
    /// The series holds for |s| up to this.
    reach: f64,
    poles: Vec<Term>,
}

/// A function's value and first two derivatives at one point.
#[derive(Clone, Copy, Default)]
struct Jet {
    value: Complex64,
    slope: Complex64,
    curve: Complex64,
}

impl Exponent {
    fn new(terms: impl Iterator<Item = Term>, reach: f64, many: bool) -> Self {
        let mut sums = [0.0; SERIES_LENGTH];
        let mut poles = Vec::new();
        terms.for_each(|term| {
            let ratio = term.scale * reach;
            if ratio.abs() > 0.5 || !(many || term.count > LARGE_COUNT) {
                poles.push(term);
                return;
            }
            let mut power = term.count;
            for sum in &mut sums {
                power *= ratio;
                *sum += power;
                if power.abs() < 1e-15 {
                    break;
                }
            }
        });
        let length = sums
            .iter()
            .rposition(|&sum| sum != 0.0)
            .map_or(0, |last| last + 1);
        let series = sums
            .iter()
            .zip(1..)
            .take(length)
            .map(|(sum, k)| sum / f64::from(k))
            .collect();
        let reach = if length == 0 { f64::INFINITY } else { reach };
        Self {
            series,
            reach,
            poles,
        }
    }

    fn ln_tail(&self, summary: &Summary) -> Result<f64, OutOfReach> {
        if self.reach < 1.0 / summary.largest && self.real_derivatives(self.reach).0 < 0.0 {
            return Err(OutOfReach);
        }
        let (saddle, width) = self.saddle(summary);
        let from_poles: f64 = self
            .poles
            .iter()
            .map(|term| term.count * (-saddle * term.scale).ln_1p())
            .sum();
        // Chernoff's bound, P ≤ M(s), holds at any s and stands in when the path is lost.
        let chernoff = self.series_at(saddle.into()).value.re - from_poles;
        let area = match width {
            Some(width) => Path::new(self, saddle).area(width)?,
            None => None,
        };
        Ok(chernoff + area.map_or(0.0, |area| (area / (PI * saddle)).ln()))
    }

    /// The saddle point and, if it was found precisely, the width of the peak there: 1/√φ″.
    fn saddle(&self, summary: &Summary) -> (f64, Option<f64>) {
        let (mut left, mut right) = (0.0, self.reach.min(1.0 / summary.largest));
        let mut s = summary.saddle_guess();
        for _ in 0..200 {
            let (slope, curve) = self.real_derivatives(s);
            if slope.abs() < 1e-7 * curve.sqrt() {
                return (s, Some(curve.sqrt().recip()));
            }
            if slope < 0.0 {
                left = s;
            } else {
                right = s;
            }
            s -= slope / curve;
            if !(left < s && s < right) {
                s = f64::midpoint(left, right);
            }
        }
        (left, None)
    }

    /// φ′ and φ″ on the real axis.
    fn real_derivatives(&self, s: f64) -> (f64, f64) {
        let series = self.series_at(s.into());
        let start = (series.slope.re - 1.0 / s, series.curve.re + 1.0 / (s * s));
        self.poles.iter().fold(start, |(slope, curve), term| {
            let pull = term.scale / (1.0 - s * term.scale);
            (slope + term.count * pull, curve + term.count * pull * pull)
        })
    }

    fn series_at(&self, s: Complex64) -> Jet {
        let x = s / self.reach;
        let jet =
            self.series
                .iter()
                .rev()
                .chain(&[0.0])
                .fold(Jet::default(), |jet, coefficient| Jet {
                    value: jet.value * x + coefficient,
                    slope: jet.slope * x + jet.value,
                    curve: jet.curve * x + jet.slope * 2.0,
                });
        Jet {
            value: jet.value,
            slope: jet.slope / self.reach,
            curve: jet.curve / self.reach / self.reach,
        }
    }
}

/// The path of steepest descent, in offsets from the saddle, which keep their precision near a pole.
struct Path<'a> {
    exponent: &'a Exponent,
    saddle: f64,
    series_at_saddle: Complex64,
    /// Each adds −count·ln(1 − offset·scale) to φ. The pole at 0 is among them.
    poles: Vec<Term>,
}

impl<'a> Path<'a> {
    fn new(exponent: &'a Exponent, saddle: f64) -> Self {
        let poles = exponent
            .poles
            .iter()
            .map(|term| Term {
                scale: term.scale / (1.0 - saddle * term.scale),
                ..*term
            })
            .chain([Term {
                scale: -1.0 / saddle,
                count: 1.0,
            }])
            .collect();
        Self {
            exponent,
            saddle,
            series_at_saddle: exponent.series_at(saddle.into()).value,
            poles,
        }
    }

    /// ∫ v·e^(−v²/2)·Im s(v) dv, or `None` if the path is lost.
    fn area(&self, width: f64) -> Result<Option<f64>, OutOfReach> {
        let mut guess = Complex64::new(0.0, STEP * width);
        let mut sum = 0.0;
        for node in 1..=MOST_NODES {
            let v = f64::from(node) * STEP;
            let Some(point) = self.point(v, guess)? else {
                break;
            };
            let height = v * (-v * v / 2.0).exp() * point.value.im;
            sum += height;
            if height < 1e-12 * sum {
                return Ok(Some(sum * STEP));
            }
            guess = step_above_axis(
                point.value,
                (point.slope + point.curve * (STEP / 2.0)) * STEP,
            );
        }
        Ok(None)
    }

    /// The offset at which φ has dropped by v²/2, with its derivatives in v, by Halley's method.
    fn point(&self, v: f64, mut offset: Complex64) -> Result<Option<Jet>, OutOfReach> {
        // The last step cubes the miss, and far nodes weigh little.
        let tolerance = (2e-4 * (v * v).min(1.0) * (v * v / 12.0).exp()).min(0.01);
        for _ in 0..40 {
            if (offset + self.saddle).norm_sqr() > self.exponent.reach.powi(2) {
                return Err(OutOfReach);
            }
            let phi = self.phi(offset);
            let miss = phi.value + v * v / 2.0;
            let newton = -miss / phi.slope;
            let step = newton / (1.0 + newton * phi.curve / (phi.slope * 2.0));
            offset = step_above_axis(offset, step);
            if miss.norm_sqr() < tolerance * tolerance {
                let inverse = (phi.slope + phi.curve * step).inv();
                let slope = -v * inverse;
                let curve = -(1.0 + phi.curve * slope * slope) * inverse;
                return Ok(Some(Jet {
                    value: offset,
                    slope,
                    curve,
                }));
            }
        }
        Ok(None)
    }

    /// φ(saddle + offset) − φ(saddle).
    fn phi(&self, offset: Complex64) -> Jet {
        let mut jet = self.exponent.series_at(offset + self.saddle);
        jet.value -= self.series_at_saddle;
        for term in &self.poles {
            let factor = 1.0 - offset * term.scale;
            let size = factor.norm_sqr();
            let pull = factor.conj() * (term.scale / size);
            jet.value -= Complex64::new(size.ln() / 2.0, factor.arg()) * term.count;
            jet.slope += pull * term.count;
            jet.curve += pull * pull * term.count;
        }
        jet
    }
}

/// Takes `step`, shortened if it would come near the real axis, where the logarithms are cut.
fn step_above_axis(from: Complex64, step: Complex64) -> Complex64 {
    let room = 0.75 * from.im;
    if -step.im > room {
        from + step * (room / -step.im)
    } else {
        from + step
    }
}
