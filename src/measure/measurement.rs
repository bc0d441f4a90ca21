//! Measures each `require` line and report.

use super::assemble::Assembly;
use super::choose::{best_estimate, try_all};
use super::draw::graded_units;
use super::facts::{Counts, Fact, Facts, Found, Lacking, Measured, Obstacle, Pool, Slice};
use super::fingerprint::Printer;
use super::held_out::HeldOut;
use super::question::{MAX_SLICES, Question};
use super::reader::NO_TIME;
use super::units::Sums;
use super::view::View;
use super::{Context, Stopped};
use crate::plan::{Form, Gate, Learning, Measurement, Observed, Plan, Procedure, columns_of};
use crate::stats::{Evidence, Method, Sample, lag_one_autocorrelation};
use crate::syntax::tree::{Comparison, ExprKind};
use hashbrown::HashSet;
use rayon::slice::ParallelSliceMut;

/// A measurement while it is being taken.
struct Taking<'a> {
    plan: &'a Plan,
    measurement: &'a Measurement,
    facts: &'a Facts,
    found: Vec<Fact>,
}

pub fn measure_all(context: &Context<'_>, splits: &[HeldOut<'_>], facts: &mut Facts) {
    let plan = context.plan;
    let mut printer = Printer::new(plan);
    for (index, measurement) in plan.measurements.iter().enumerate() {
        let mut taking = Taking {
            plan,
            measurement,
            facts,
            found: Vec::new(),
        };
        let taken = views(plan, measurement, splits, facts).and_then(|read| {
            read.iter()
                .for_each(|(held_out, views)| printer.add(index, held_out, views));
            if context.refused[index] {
                Err(Vec::new())
            } else {
                taking.take(read)
            }
        });
        let mut found = taking.found;
        match taken {
            Ok(measured) => _ = facts.measured.insert(index, measured),
            Err(stopped) => found.extend(stopped),
        }
        let of_plan = |fact: &Fact| {
            matches!(
                fact.kind,
                Found::UnknownColumn { .. } | Found::NoResults { .. } | Found::Unpaired
            )
        };
        facts.found.extend(found.into_iter().map(|fact| Fact {
            measurements: vec![index],
            reads_results: !of_plan(&fact),
            ..fact
        }));
    }
    facts.prints = printer.finish(splits);
}

/// The results of each side that has no `observed` count, if any does not.
pub fn views<'a>(
    plan: &'a Plan,
    measurement: &Measurement,
    splits: &'a [HeldOut<'a>],
    facts: &Facts,
) -> Result<Option<(&'a HeldOut<'a>, Vec<View<'a>>)>, Stopped> {
    let split = measurement.split;
    let lacks = |step, lacking| {
        vec![Fact::new(
            Found::NoResults { step, lacking },
            measurement.span,
            split,
        )]
    };
    for (step, _, span) in plan
        .searches(measurement)
        .filter(|(_, among, _)| among.is_none())
    {
        if facts.pools.get(&(step, split)).is_some_and(Vec::is_empty) {
            return Err(vec![Fact::new(
                Found::NoResults {
                    step,
                    lacking: Lacking::Pool,
                },
                span,
                split,
            )]);
        }
    }
    let steps: Vec<usize> = measurement
        .predictors()
        .filter(|&step| plan.observed(step, measurement).is_none())
        .collect();
    let Some(&first) = steps.first() else {
        return Ok(None);
    };
    if let Some(&step) = steps.iter().find(|&&step| {
        plan.steps[step].results_on(split).is_none() && !plan.splits[split].has_file()
    }) {
        return Err(lacks(step, Lacking::Source));
    }
    if matches!(plan.metrics[measurement.metric].form, Form::Count) {
        return Err(lacks(
            first,
            Lacking::Expression {
                metric: measurement.metric,
            },
        ));
    }
    let held_out = splits
        .iter()
        .find(|each| each.serves(first, split))
        .ok_or(Vec::new())?;
    if steps.iter().any(|&step| !held_out.serves(step, split)) {
        return Err(vec![Fact::new(Found::Unpaired, measurement.span, split)]);
    }
    let (mut views, mut stopped) = (Vec::new(), Stopped::new());
    for &step in &steps {
        held_out
            .view(plan, step, facts)
            .map_or_else(|more| stopped.extend(more), |view| views.push(view));
    }
    if views.len() == steps.len() {
        Ok(Some((held_out, views)))
    } else {
        Err(stopped)
    }
}

impl Taking<'_> {
    fn take(&mut self, read: Option<(&HeldOut<'_>, Vec<View<'_>>)>) -> Result<Measured, Stopped> {
        let mut measured = read
            .map(|(held_out, views)| self.of_rows(held_out, &views))
            .transpose()?;
        let counts: Vec<_> = self
            .measurement
            .predictors()
            .map(|step| self.plan.observed(step, self.measurement).map(counted))
            .collect();
        if counts.iter().all(Option::is_none) {
            return measured.ok_or(Vec::new());
        }
        let mut sides = counts
            .into_iter()
            .filter_map(|count| count.or_else(|| measured.take()?.slices.pop()));
        let mut slice = sides.next().ok_or(Vec::new())?;
        if let Some(baseline) = sides.next() {
            slice.evidence = Evidence::Difference(Box::new([slice.evidence, baseline.evidence]));
        }
        Ok(Measured {
            slices: vec![slice],
            pool: None,
            has_range: true,
        })
    }

    fn of_rows(&mut self, held_out: &HeldOut<'_>, views: &[View<'_>]) -> Result<Measured, Stopped> {
        let (plan, measurement) = (self.plan, self.measurement);
        let (metric, gate) = (&plan.metrics[measurement.metric], plan.gate_of(measurement));
        let folds = plan
            .folds_of(measurement)
            .map(|(step, ..)| held_out.folds.get(&step).ok_or(Vec::new()))
            .transpose()?;
        let mut columns = columns_of(metric.expressions());
        columns.extend(gate.into_iter().flat_map(Gate::columns));
        let unknown: Stopped = views
            .iter()
            .flat_map(|view| columns.iter().filter_map(|column| view.unknown(column)))
            .collect();
        if !unknown.is_empty() {
            return Err(unknown);
        }
        let (graded, found) = graded_units(&views[0], metric);
        self.found.extend(found);
        if metric.assisted.is_some() && graded.is_none() {
            return Err(Vec::new());
        }
        let needs_bounds = measurement.needs_bounds();
        let question = Question {
            plan,
            metric: measurement.metric,
            views,
            gate,
            folds,
            needs_bounds,
            graded: graded.as_deref(),
        };
        self.found.extend(question.disagreements());
        let in_time = needs_bounds && !held_out.cases.times.is_empty();
        let pass = question.pass(in_time).ok_or(Vec::new())?;
        let mut sums = pass.run();
        self.found.extend(question.facts(&pass, &sums));
        if sums.has_errors() {
            return Err(Vec::new());
        }
        if let Some(slicing) = gate
            .and_then(|gate| gate.slicing.as_ref())
            .filter(|_| sums.counts.len() > MAX_SLICES)
        {
            let kind = Found::TooMany {
                what: "slices in one `for each`",
                limit: MAX_SLICES as u64,
            };
            return Err(vec![Fact::new(kind, slicing.span, measurement.split)]);
        }
        let assembly = Assembly::new(&pass, metric, &mut sums);
        let obstacle = self.obstacle(views, &sums, &assembly);
        if let Some(obstacle) = obstacle.filter(|_| measurement.requirement.is_some()) {
            return Err(vec![self.inapplicable(obstacle)]);
        }
        self.serial_dependence(&mut sums);
        let pool = self.pool(held_out, views)?;
        Ok(Measured {
            slices: question.slices(&pass, &assembly, &sums),
            pool,
            has_range: assembly.has_range() && obstacle.is_none(),
        })
    }

    fn inapplicable(&self, obstacle: Obstacle) -> Fact {
        Fact::new(
            Found::Inapplicable(obstacle),
            self.measurement.span,
            self.measurement.split,
        )
    }

    /// The first assumption of the method that the data breaks.
    fn obstacle(
        &self,
        views: &[View<'_>],
        sums: &Sums,
        assembly: &Assembly<'_>,
    ) -> Option<Obstacle> {
        let (plan, measurement) = (self.plan, self.measurement);
        let (metric, gate) = (&plan.metrics[measurement.metric], plan.gate_of(measurement));
        let procedure = plan.procedure(measurement);
        let (is_vc, is_auc) = (
            matches!(procedure, Procedure::Bound(Method::Vc { .. })),
            matches!(metric.form, Form::Auc { .. }),
        );
        let is_bounded = !matches!(procedure, Procedure::Sample);
        let is_textbook = is_bounded && !matches!(procedure, Procedure::Bound(Method::Exact));
        let unlisted = gate
            .and_then(|gate| gate.slicing.as_ref())
            .is_some_and(|slicing| slicing.listed.is_none());
        let checks = [
            (
                is_bounded && unlisted && sums.straddles,
                Obstacle::UnitInSeveralSlices,
            ),
            (
                (is_vc || is_auc) && views.iter().any(|view| view.repeats() > 1),
                Obstacle::Repeats,
            ),
            (
                (is_vc || is_auc) && sums.largest_unit > 1,
                Obstacle::SeveralCasesInUnit,
            ),
            (
                is_textbook && assembly.has_partial_weights(),
                Obstacle::PartialWeights,
            ),
            (
                is_vc && self.has_many_classes(&views[0]),
                Obstacle::ManyClasses,
            ),
            (
                (is_vc || matches!(procedure, Procedure::Rademacher))
                    && self.gate_reads_results(&views[0]),
                Obstacle::FilterReadsResults,
            ),
            (self.shares_grades(&views[0]), Obstacle::SharedGrades),
        ];
        checks
            .into_iter()
            .find_map(|(broken, obstacle)| broken.then_some(obstacle))
    }

    /// Whether the metric compares two columns, one of which has more than two values.
    fn has_many_classes(&self, view: &View<'_>) -> bool {
        let operands = self.plan.metrics[self.measurement.metric].operands();
        let Some(ExprKind::Compare(left, Comparison::Equal | Comparison::NotEqual, right)) =
            operands.first().map(|operand| &operand.value)
        else {
            return false;
        };
        let mut classes = HashSet::new();
        for side in [left, right] {
            let ExprKind::Column(column) = &side.value else {
                return false;
            };
            classes.extend(
                view.bind(column, false)
                    .sources
                    .iter()
                    .flat_map(|(_, cells)| cells.entries())
                    .map(|cell| cell.identity),
            );
        }
        classes.len() > 2
    }

    /// Whether the cases that the gate keeps could change with the predictor.
    fn gate_reads_results(&self, view: &View<'_>) -> bool {
        let of_metric = columns_of(self.plan.metrics[self.measurement.metric].expressions());
        let mut of_gate = self
            .plan
            .gate_of(self.measurement)
            .into_iter()
            .flat_map(Gate::columns);
        let beside_cases = view.results.is_some() && view.cases.declared.has_file();
        of_gate.any(|column| {
            !view.is_about_case(&column.value)
                && (beside_cases || of_metric.iter().any(|other| other.value == column.value))
        })
    }

    /// Whether trusted grades that belong to the cases would be taken for the grades of two predictors.
    fn shares_grades(&self, view: &View<'_>) -> bool {
        let (plan, own) = (self.plan, self.measurement);
        let metric = &plan.metrics[own.metric];
        metric.assisted.is_some()
            && columns_of(metric.operands())
                .iter()
                .all(|column| view.is_about_case(&column.value))
            && plan.measurements.iter().any(|other| {
                (other.metric, other.split) == (own.metric, own.split)
                    && other.predictor != own.predictor
            })
    }

    fn serial_dependence(&mut self, sums: &mut Sums) {
        let Some(time) = &self.plan.splits[self.measurement.split].roles.time else {
            return;
        };
        let timed = std::mem::take(&mut sums.kept)
            .into_iter()
            .filter(|&(_, time, _)| time != NO_TIME);
        let mut series: Vec<(i64, f64)> = timed.map(|(_, time, value)| (time, value)).collect();
        series.par_sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let noise = 4.0 / (series.len() as f64).sqrt();
        if let Some(correlation) =
            lag_one_autocorrelation(&series).filter(|&correlation| correlation > noise.max(0.1))
        {
            let fact = Fact::new(
                Found::Serial { correlation },
                time.span,
                self.measurement.split,
            );
            self.found
                .push(fact.counting(series.len() as u64, series.len(), Vec::new()));
        }
    }

    /// The whole search, where all of it was on this split and all its results are here.
    fn pool(&self, held_out: &HeldOut<'_>, views: &[View<'_>]) -> Result<Option<Pool>, Stopped> {
        let (plan, measurement, step) = (self.plan, self.measurement, self.measurement.predictor);
        let (metric, gate) = (&plan.metrics[measurement.metric], plan.gate_of(measurement));
        let needs_values = matches!(plan.procedure(measurement), Procedure::Rademacher);
        let present = |step| {
            self.facts
                .pools
                .get(&(step, measurement.split))
                .map_or(0, Vec::len)
                .max(1)
        };
        let searched = plan.shares(measurement, 1, 0, present).candidates;
        let is_searched = plan.steps[step]
            .lessons_on(measurement.split)
            .any(|lesson| matches!(lesson.how, Learning::Select { .. }));
        if searched != present(step) as f64 || !is_searched || views[0].results.is_none() {
            // With one candidate, R̂ is 0.
            let partial = needs_values && searched > 1.0;
            return if partial {
                Err(vec![self.inapplicable(Obstacle::PartialPool {
                    present: present(step),
                })])
            } else {
                Ok(None)
            };
        }
        let is_simple = measurement.needs_bounds()
            && measurement.baseline.is_none()
            && metric.is_plain_mean()
            && metric.assisted.is_none()
            && plan.folds_of(measurement).is_none()
            && held_out.cases.declared.weight_cap() == 1.0;
        let is_narrowed = gate.is_some_and(|gate| gate.narrowing().is_some());
        let Some(range) = metric
            .range()
            .filter(|_| is_simple && (needs_values || !is_narrowed))
        else {
            return Ok(None);
        };
        let chosen_alike = plan.steps[step].chooser().is_some_and(|(lesson, by)| {
            (lesson.split, by) == (measurement.split, measurement.metric)
        });
        if let Some(best) = self
            .facts
            .choices
            .get(&step)
            .and_then(|choice| choice.best)
            .filter(|_| chosen_alike && !needs_values)
        {
            return Ok(Some(Pool {
                best,
                values: Vec::new(),
            }));
        }
        let trials = match try_all(plan, held_out, step, measurement.metric, gate, needs_values) {
            Err(_) if !needs_values => return Ok(None),
            trials => trials?,
        };
        let best = best_estimate(&trials, metric.is_loss());
        let mut values: Vec<Vec<(u32, f64)>> =
            trials.into_iter().map(|trial| trial.units).collect();
        values.iter_mut().for_each(|units| {
            units.sort_by_cached_key(|&(unit, _)| held_out.cases.unit_key(unit as usize))
        });
        if !values
            .array_windows()
            .all(|[a, b]| a.iter().map(|unit| unit.0).eq(b.iter().map(|unit| unit.0)))
        {
            return Err(vec![self.inapplicable(Obstacle::FilterReadsResults)]);
        }
        let scaled = |units: Vec<(u32, f64)>| {
            units
                .into_iter()
                .map(|(_, value)| (value - range.lo) / range.width())
                .collect()
        };
        Ok(best.map(|best| Pool {
            best,
            values: values.into_iter().map(scaled).collect(),
        }))
    }
}

fn counted(observed: &Observed) -> Slice {
    Slice {
        name: None,
        evidence: Evidence::Mean(Sample::yes_no(observed.count, observed.of)),
        counts: Counts {
            units: observed.of,
            cases: observed.of,
            ..Counts::default()
        },
        case_mean: None,
        labels_alone: None,
        folds: None,
    }
}
