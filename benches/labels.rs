//! What a verdict costs: the labels that each method needs, and the time that our bound takes.
#![expect(clippy::print_stdout, reason = "the tables are the benchmark's output")]

#[path = "../tests/bounds/simulation.rs"]
mod simulation;

use std::f64::consts::E;
use std::hint::black_box;
use std::time::{Duration, Instant};

use heldout::stats::{Law, Level, Method, Outlook, Range, Sample, Side, least_units, rademacher};
use rand::{RngExt, SeedableRng};
use simulation::{DIFFERENCES, Random, chance, difference, draw, judged};
use statrs::function::factorial::ln_binomial;

const ALPHA: f64 = 0.05;
const POWER: f64 = 0.8;
const TRIALS: u64 = 20_000;
/// On a handful of units, the normal approximation has power only because it passes anything.
const FEWEST_UNITS: u64 = 30;

/// Whether a method passes `error < gate` on `errors` of `units`.
type Rule = fn(errors: u64, units: u64, gate: f64) -> bool;

fn main() {
    methods();
    savings();
    times();
}

fn methods() {
    println!(
        "| Method | Units for 80% power | False passes at that size | False passes, 2% gate on 100 units |"
    );
    println!("|---|--:|--:|--:|");
    let rules: [(&str, Rule); 5] = [
        ("heldout, `exact`", |errors, units, gate| {
            ours(Method::Exact, errors, units) < gate
        }),
        ("Hoeffding", |errors, units, gate| {
            ours(Method::Hoeffding, errors, units) < gate
        }),
        ("Hoeffding, one-sided", |errors, units, gate| {
            ours(Method::HoeffdingOneSided, errors, units) < gate
        }),
        ("Hoeffding–Bentkus", hoeffding_bentkus),
        ("Normal approximation", normal),
    ];
    for (name, rule) in rules {
        let passes = |units, rate, gate| -> f64 {
            (0..=units)
                .take_while(|&errors| rule(errors, units, gate))
                .fold(0.0, |sum, errors| sum + binomial(errors, units, rate))
        };
        method_row(
            name,
            (FEWEST_UNITS..).find(|&units| passes(units, 0.10, 0.15) >= POWER),
            passes,
        );
    }
    let passes = |units, rate, gate| chance(TRIALS, |random| betting(random, units, rate, gate));
    method_row(
        "Betting",
        least_units(|units| passes(units, 0.10, 0.15) >= POWER),
        passes,
    );
}

fn method_row(name: &str, units: Option<u64>, passes: impl Fn(u64, f64, f64) -> f64) {
    let units = units.unwrap_or_default();
    let (usual, rare) = (passes(units, 0.15, 0.15), passes(100, 0.02, 0.02));
    println!(
        "| {name} | {units} | {:.1}% | {:.1}% |",
        100.0 * usual,
        100.0 * rare
    );
}

fn binomial(k: u64, n: u64, p: f64) -> f64 {
    (ln_binomial(n, k) + k as f64 * p.ln() + (n - k) as f64 * (-p).ln_1p()).exp()
}

fn ours(method: Method, errors: u64, units: u64) -> f64 {
    method
        .bounds(&Sample::yes_no(errors, units), Level::new(ALPHA))
        .upper
}

/// The p-value for any bounded loss: the smaller of Chernoff's tail and e times the binomial one.
fn hoeffding_bentkus(errors: u64, units: u64, gate: f64) -> bool {
    let rate = (errors as f64 / units as f64).clamp(f64::MIN_POSITIVE, gate);
    let divergence = rate * (rate / gate).ln() + (1.0 - rate) * ((1.0 - rate) / (1.0 - gate)).ln();
    let tail: f64 = (0..=errors).map(|k| binomial(k, units, gate)).sum();
    (-(units as f64) * divergence).exp().min(E * tail) <= ALPHA
}

fn normal(errors: u64, units: u64, gate: f64) -> bool {
    let rate = errors as f64 / units as f64;
    rate + 1.644_853_627 * (rate * (1.0 - rate) / units as f64).sqrt() < gate
}

/// Waudby-Smith and Ramdas's test: bet against the gate unit by unit, and pass on reaching 1/α.
fn betting(random: &mut Random, units: u64, rate: f64, gate: f64) -> bool {
    let (mut wealth, mut sum, mut squares) = (1.0, 0.5, 0.25);
    let boldness = -2.0 * ALPHA.ln() / units as f64;
    (1..=units).any(|seen| {
        let stake = (boldness * seen as f64 / squares).sqrt().min(1.0);
        let loss = f64::from(random.random_bool(rate));
        wealth *= 1.0 + stake * (gate - loss);
        sum += loss;
        squares += (loss - sum / (seen + 1) as f64).powi(2);
        wealth > 1.0 / ALPHA
    })
}

fn below(law: Law, threshold: f64) -> Outlook {
    Outlook {
        law,
        side: Side::Below,
        threshold,
        level: Level::new(ALPHA),
        method: Method::Exact,
    }
}

fn savings() {
    println!("\n| Design | Labels without it | Labels with it | Power | False passes |");
    println!("|---|--:|--:|--:|--:|");
    let level = Level::new(ALPHA);
    let needed = |law, gate| below(law, gate).units_needed(POWER).unwrap_or_default();

    let (rate, gate, agreement, all_units) = (0.20, 0.24, 0.95, 20_000);
    let graded = needed(
        Law::Assisted {
            rate,
            agreement,
            all_units,
        },
        gate,
    );
    let judge = |random: &mut Random, truth| truth == random.random_bool(agreement);
    let passes = |rate| {
        100.0
            * chance(TRIALS, |random| {
                judged(random, rate, judge, (graded, all_units), level).upper < gate
            })
    };
    let alone = needed(Law::YesNo { rate }, gate);
    println!(
        "| Assisted by a judge | {alone} | {graded} | {:.1}% | {:.1}% |",
        passes(rate),
        passes(gate)
    );

    let (gate, differing) = (0.02, 0.10);
    let cases = needed(
        Law::Paired {
            mean: 0.0,
            differing,
            range: DIFFERENCES,
        },
        gate,
    );
    let passes = |mean| {
        100.0
            * chance(TRIALS, |random| {
                draw(DIFFERENCES, cases, || difference(random, mean, differing)).upper(level) < gate
            })
    };
    let labels = cases as f64 * differing;
    println!(
        "| Labelled only where predictors differ | {cases} | {labels:.0} | {:.1}% | {:.1}% |",
        passes(0.0),
        passes(gate)
    );
}

fn times() {
    println!("\n| Job | Time |\n|---|--:|");
    let level = Level::new(ALPHA);
    let random = &mut Random::seed_from_u64(0);
    let yes_no = Sample::yes_no(100, 1000);
    time("One bound, yes/no values", || yes_no.upper(level));
    for distinct in [100, 1000, 1_000_000] {
        let sample = draw(Range::UNIT, distinct, || random.random());
        time(&format!("One bound, {distinct} distinct values"), || {
            sample.upper(level)
        });
    }
    for gate in [0.15, 0.100_02] {
        let outlook = below(Law::YesNo { rate: 0.1 }, gate);
        let units = outlook.units_needed(POWER).unwrap_or_default();
        time(
            &format!("Units needed, where the answer is {units}"),
            || outlook.units_needed(POWER),
        );
    }
    let losses: Vec<Vec<f64>> = (0..1000)
        .map(|_| (0..10_000).map(|_| random.random()).collect())
        .collect();
    time("Rademacher radius, 1000 candidates on 10000 units", || {
        rademacher(&losses, level)
    });
}

/// Prints the quickest of many runs, which other work on the machine disturbs least.
fn time<T>(job: &str, run: impl Fn() -> T) {
    let (began, mut quickest) = (Instant::now(), Duration::MAX);
    while began.elapsed() < Duration::from_secs(2) {
        let start = Instant::now();
        black_box(run());
        quickest = quickest.min(start.elapsed());
    }
    println!("| {job} | {quickest:.1?} |");
}
