//! A cheap judge on every unit, corrected by trusted grades on a few.

use super::{Bounds, Level, Sample};

/// The judge's share of α. It has far more units, so a small share costs it little width.
const JUDGE_SHARE: f64 = 0.1;

/// Bounds on the mean of a trusted grade X, from a judge's grade J on all units and X − J on some.
///
/// E\[X\] = E\[J\] + E\[X − J\]. The first is bounded at α/10 and the second at 9α/10, so by the union
/// bound their sum errs with probability at most α, though the samples overlap. That holds however
/// bad the judge is, if the graded units are drawn at random and the judge was not tuned on them.
pub fn assisted_bounds(judge: &Sample, correction: &Sample, level: Level) -> Bounds {
    let (for_judge, for_correction) = shares(level);
    Bounds::within(
        judge.lower(for_judge) + correction.lower(for_correction),
        judge.upper(for_judge) + correction.upper(for_correction),
        judge.range(),
    )
}

/// The levels of the judge's bound and of the correction's.
pub(super) fn shares(level: Level) -> (Level, Level) {
    (
        level.divided_by(1.0 / JUDGE_SHARE),
        level.divided_by(1.0 / (1.0 - JUDGE_SHARE)),
    )
}
