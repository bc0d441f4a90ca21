//! Exact power for a law of up to three values, such as the wins, ties and losses of a comparison.
//!
//! When few units differ, power moves in steps that a smooth estimate misses by several points.

use super::binomial::chance_of_fewer;
use crate::stats::sample::Group;
use crate::stats::search::least_count;

/// With more units than this expected at the best value, the steps blur and listing them is slow.
const MOST_EXPECTED: f64 = 10.0;
/// Counts at the best value are listed until this little probability is left.
const NEGLIGIBLE: f64 = 1e-4;

/// The chance that `units` draws pass, or `None` if there are too many outcomes to list.
///
/// `shares` go from the value that helps the claim most to the one that hurts it most.
pub(super) fn power(
    shares: &[Group],
    units: u64,
    passes: impl Fn(&[Group]) -> bool,
) -> Option<f64> {
    let (best, middle, worst) = match *shares {
        [middle, worst] => (
            Group {
                count: 0.0,
                ..middle
            },
            middle,
            worst,
        ),
        [best, middle, worst] if best.count * units as f64 <= MOST_EXPECTED => {
            (best, middle, worst)
        }
        _ => return None,
    };
    let worst_share = worst.count / (middle.count + worst.count);
    let (mut power, mut listed, mut fatal) = (0.0, 0.0, 0);
    for at_best in 0..=units {
        let rest = units - at_best;
        let passes_with = |at_worst: u64| {
            let counts = [
                (best, at_best),
                (middle, rest - at_worst),
                (worst, at_worst),
            ];
            passes(&counts.map(|(group, count)| Group {
                count: count as f64,
                ..group
            }))
        };
        fatal = least_count(fatal, |at_worst| at_worst > rest || !passes_with(at_worst));
        let up_to_here = chance_of_fewer(at_best + 1, units, best.count);
        power += (up_to_here - listed) * chance_of_fewer(fatal, rest, worst_share);
        listed = up_to_here;
        if listed > 1.0 - NEGLIGIBLE {
            break;
        }
    }
    Some(power / listed)
}
