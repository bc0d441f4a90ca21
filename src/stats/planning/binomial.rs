//! Exact power for yes/no values.

use crate::stats::search::{MOST_UNITS, least_count, least_near};
use crate::stats::tail::ln_binomial_cdf;
use crate::stats::{Level, Method, normal};

/// The most teeth of the power curve that are checked one by one.
const MOST_TEETH: usize = 1000;

/// The claim that the rate of errors is below `threshold`, when it is really `rate`.
pub(super) struct Binomial {
    pub rate: f64,
    pub threshold: f64,
    pub level: Level,
}

impl Binomial {
    pub fn power(&self, units: u64, method: Method) -> f64 {
        let units = units.min(MOST_UNITS);
        let n = units as f64;
        let fatal = match method.radius(n, self.level) {
            Some(radius) => ((self.threshold - radius) * n).ceil() as u64,
            None => self.fatal_errors(units, (self.threshold * n) as u64),
        };
        self.chance_of_fewer(fatal, units)
    }

    /// Power jumps at each size that tolerates one more error, and sinks until the next such size.
    /// The answer is the size that follows the last trough below `power`.
    pub fn units_needed(&self, power: f64) -> Option<u64> {
        // A trough taken one unit late lies under a smooth curve that rises, and that all troughs
        // lie above. So once such a late trough has the power, every further trough has it too.
        let errors = least_near(self.errors_guess(power), |errors| {
            self.size_tolerating(errors, self.size_guess(errors))
                .is_none_or(|size| self.chance_of_fewer(errors, size) >= power)
        })?;
        let mut size = self.size_tolerating(errors, self.size_guess(errors))?;
        let (mut fatal, mut spacing) = (errors, self.threshold.recip() as u64);
        // Walk back a tooth at a time, counting whichever outcome is rarer, as it has fewer teeth.
        for _ in 0..MOST_TEETH {
            let last = size - 1;
            fatal = self.fatal_errors(last, fatal);
            if fatal == 0 || self.chance_of_fewer(fatal, last) < power {
                break;
            }
            let guess = size.saturating_sub(spacing);
            let earlier = if self.threshold <= 0.5 {
                fatal -= 1;
                self.size_tolerating(fatal, guess)?
            } else {
                // No smaller size asks for more successes than `last` does.
                let successes = size - fatal;
                let fatal_at = |units: u64| (units + 1).saturating_sub(successes);
                let earlier = least_near(guess, |units| {
                    self.chance_of_fewer(fatal_at(units), units) >= power
                })?;
                fatal = fatal_at(earlier);
                earlier
            };
            (spacing, size) = (size.saturating_sub(earlier), earlier);
        }
        Some(size)
    }

    /// The fewest errors with which the claim does not pass.
    fn fatal_errors(&self, units: u64, guess: u64) -> u64 {
        least_count(guess, |errors| !self.passes(errors, units))
    }

    fn passes(&self, errors: u64, units: u64) -> bool {
        ln_binomial_cdf(errors, units, self.threshold) < self.level.ln()
    }

    fn chance_of_fewer(&self, errors: u64, units: u64) -> f64 {
        chance_of_fewer(errors, units, self.rate)
    }

    /// The least size at which the claim passes with this many errors.
    fn size_tolerating(&self, errors: u64, guess: u64) -> Option<u64> {
        least_near(guess, |units| self.passes(errors, units))
    }

    /// [`Binomial::size_tolerating`] by the normal approximation, with a correction for skew.
    fn size_guess(&self, errors: u64) -> u64 {
        let (z, p, k) = (self.critical_z(), self.threshold, errors as f64 + 1.0);
        ((k + z * (k * (1.0 - p)).sqrt() + (z * z - 1.0) * (2.0 - p) / 6.0) / p) as u64
    }

    /// The errors tolerated at the answer, by the normal approximation.
    fn errors_guess(&self, power: f64) -> u64 {
        let sd = |p: f64| (p * (1.0 - p)).sqrt();
        let luck = normal::quantile(power) * sd(self.rate);
        let root_n = (self.critical_z() * sd(self.threshold) + luck) / (self.threshold - self.rate);
        (root_n * (root_n * self.rate + luck) + root_n / 3.0 * sd(self.threshold)) as u64
    }

    fn critical_z(&self) -> f64 {
        -normal::quantile(self.level.alpha().max(f64::MIN_POSITIVE))
    }
}

/// P(fewer than `count` successes in `trials`), each succeeding with probability `rate`.
pub(super) fn chance_of_fewer(count: u64, trials: u64, rate: f64) -> f64 {
    count
        .checked_sub(1)
        .map_or(0.0, |most| ln_binomial_cdf(most, trials, rate).exp())
}
