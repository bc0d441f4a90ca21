//! A bound that prices a search by how well its candidates can fit noise.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use rayon::prelude::*;

use super::{Level, hoeffding_one_sided_radius, hoeffding_radius};

/// Up to this many units, every sign vector is tried.
const MOST_ENUMERATED: usize = 20;
/// The share of α that pays for sampling the signs.
const SAMPLING_SHARE: f64 = 0.01;
/// Sign vectors are tried in rounds of this many.
const ROUND: usize = 1024;
/// Candidates that are scored side by side.
const LANES: usize = 8;

/// What [`rademacher()`] finds, for losses from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rademacher {
    /// The empirical complexity R̂. Above 20 units it is sampled, and includes the sampling error.
    pub complexity: f64,
    /// No candidate's true loss exceeds its sample loss by more. The same holds the other way.
    pub radius: f64,
}

/// The radius 2·R̂ + 3·√(ln(2/α) / 2n), from each candidate's losses on the same n units.
///
/// R̂ is the mean, over vectors σ of random signs, of the largest (1/n) Σ σᵢ·lossᵢ. By symmetrization,
/// the largest gap between a true and a sample loss has an expectation of at most 2·E\[R̂\]. One unit
/// moves the gap or R̂ by at most 1/n, so McDiarmid's inequality, once for each at α/2, gives the
/// radius. It covers all candidates at once, so `level` need not be divided among them.
///
/// Above 20 units, R̂ is averaged over m seeded vectors. With the losses centred on ½, which leaves
/// R̂ as it is, one sign moves that average by at most 1/nm. So √(ln(1/β) / 2nm) is added, and β is
/// taken from α. The order of the units must not depend on their losses.
pub fn rademacher(losses: &[Vec<f64>], level: Level) -> Rademacher {
    let units = losses.first().map_or(0, Vec::len);
    if units == 0 {
        return Rademacher {
            complexity: 0.0,
            radius: f64::INFINITY,
        };
    }
    let n = units as f64;
    let (complexity, level) = if units <= MOST_ENUMERATED {
        let counting = |round: usize| {
            move |block: usize, signs: &mut [u8]| {
                for (vector, byte) in (round * ROUND..).zip(signs) {
                    *byte = (vector >> (8 * block)) as u8;
                }
            }
        };
        (
            mean_best_fit(losses, (1_usize << units).div_ceil(ROUND), counting) / n,
            level,
        )
    } else {
        let random = |round: usize| {
            let mut generator = Xoshiro256PlusPlus::seed_from_u64(round as u64);
            move |_: usize, signs: &mut [u8]| generator.fill_bytes(signs)
        };
        // Small jobs can afford more vectors.
        let rounds = (1_000_000 / (units * losses.len().max(LANES))).clamp(1, 256);
        let error = hoeffding_one_sided_radius(
            n * (rounds * ROUND) as f64,
            level.divided_by(1.0 / SAMPLING_SHARE),
        );
        (
            mean_best_fit(losses, rounds, random) / n + error,
            level.divided_by(1.0 / (1.0 - SAMPLING_SHARE)),
        )
    };
    let complexity = complexity.max(0.0);
    Rademacher {
        complexity,
        radius: 2.0 * complexity + 3.0 * hoeffding_radius(n, level),
    }
}

/// The mean of max Σ σᵢ·(lossᵢ − ½). `signs(round)` writes a byte a vector for each block of 8 units.
fn mean_best_fit<S: FnMut(usize, &mut [u8])>(
    losses: &[Vec<f64>],
    rounds: usize,
    signs: impl Fn(usize) -> S + Sync,
) -> f64 {
    let totals: Vec<f64> = (0..rounds)
        .into_par_iter()
        .map(|round| {
            losses
                .par_chunks(LANES)
                .map(|candidates| best_fits(candidates, signs(round)))
                .reduce_with(|a, b| a.iter().zip(b).map(|(a, b)| a.max(b)).collect())
                .map_or(0.0, |best| best.iter().sum())
        })
        .collect();
    // Summed in order, so that the thread count cannot change the rounding.
    totals.iter().sum::<f64>() / (rounds * ROUND) as f64
}

/// The best fit among a few candidates, for each sign vector of one round.
fn best_fits(candidates: &[Vec<f64>], mut write_signs: impl FnMut(usize, &mut [u8])) -> Vec<f64> {
    let units = candidates.first().map_or(0, Vec::len);
    let mut fits = vec![[0.0; LANES]; ROUND];
    let mut signs = [0; ROUND];
    let mut table = [[0.0; LANES]; 256];
    for block in 0..units.div_ceil(8) {
        tabulate(candidates, block, &mut table);
        write_signs(block, &mut signs);
        for (fit, &byte) in fits.iter_mut().zip(&signs) {
            let sums = &table[usize::from(byte)];
            *fit = std::array::from_fn(|lane| fit[lane] + sums[lane]);
        }
    }
    fits.iter()
        .map(|fit| {
            fit.iter()
                .take(candidates.len())
                .copied()
                .fold(f64::MIN, f64::max)
        })
        .collect()
}

/// Each candidate's signed sum over a block of 8 units, for all 256 choices of sign.
fn tabulate(candidates: &[Vec<f64>], block: usize, table: &mut [[f64; LANES]; 256]) {
    table[0] = [0.0; LANES];
    for bit in 0..8 {
        let centred: [f64; LANES] = std::array::from_fn(|lane| {
            let loss = candidates
                .get(lane)
                .and_then(|losses| losses.get(8 * block + bit));
            loss.map_or(0.0, |loss| loss - 0.5)
        });
        let (minus, plus) = table.split_at_mut(1 << bit);
        for (minus, plus) in minus.iter_mut().zip(plus) {
            *plus = std::array::from_fn(|lane| minus[lane] + centred[lane]);
            *minus = std::array::from_fn(|lane| minus[lane] - centred[lane]);
        }
    }
}
