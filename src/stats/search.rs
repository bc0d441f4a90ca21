//! Searches for the least count that will do.

/// No evaluation has more units than this, and an `f64` still counts them exactly.
pub(super) const MOST_UNITS: u64 = 1 << 50;

/// The least number of units, from 1 to about 10¹⁵, for which `holds` is true.
///
/// `holds` should stay true from there on.
pub fn least_units(holds: impl Fn(u64) -> bool) -> Option<u64> {
    least_near(1, holds)
}

/// As [`least_units`], in strides that double outward from `guess`, and then by bisection.
pub(super) fn least_near(guess: u64, holds: impl Fn(u64) -> bool) -> Option<u64> {
    let (mut short, mut enough) = (0, MOST_UNITS + 1);
    let mut probe = guess.clamp(1, MOST_UNITS);
    let mut stride: u64 = 1;
    while short + 1 < enough {
        if holds(probe) {
            enough = probe;
            probe = probe.saturating_sub(stride).max(short.midpoint(enough));
        } else {
            short = probe;
            probe = probe.saturating_add(stride).min(short.midpoint(enough));
        }
        stride = stride.saturating_mul(2);
    }
    (enough <= MOST_UNITS).then_some(enough)
}

/// As [`least_near`], for a count that may be 0 and that is known to exist.
pub(super) fn least_count(guess: u64, holds: impl Fn(u64) -> bool) -> u64 {
    least_near(guess.saturating_add(1), |next| holds(next - 1)).map_or(MOST_UNITS, |next| next - 1)
}

/// Bisects to the boundary between where `holds` is true and false, and returns its true side.
pub(super) fn boundary(
    mut inside: f64,
    mut outside: f64,
    steps: u32,
    holds: impl Fn(f64) -> bool,
) -> f64 {
    for _ in 0..steps {
        let middle = inside.midpoint(outside);
        if holds(middle) {
            inside = middle;
        } else {
            outside = middle;
        }
    }
    inside
}
