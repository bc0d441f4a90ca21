//! From results to units: grade each result, average a case's repeats, average a unit's cases.
//!
//! Every kind of claim takes this one path. Its forms differ only in the series that a unit adds to.

use super::cases::Cases;
use super::eval::{Binding, Halt, Node};
use super::facts::{Counts, Gap, Tally};
use super::folds::Folds;
use super::grade::{Grade, Grader};
use super::reader::NO_TIME;
use super::view::Spot;
use crate::plan::Aggregate;
use crate::stats::Range;
use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// One pass over the units of a split.
pub struct Pass<'a> {
    pub cases: &'a Cases<'a>,
    /// The predictor; then the baseline, or the judge.
    pub sides: Vec<Grader<'a>>,
    pub mode: Mode<'a>,
    pub per_unit: bool,
    /// The gate's `where` and `for each` column, as each side sees them.
    pub filters: Vec<Node<'a>>,
    pub slicers: Vec<(Binding<'a>, crate::diagnostic::Span)>,
    pub listed: Option<HashSet<u64>>,
    pub folds: Option<&'a Folds>,
    pub accepted: Accepted,
    /// Whether to grade missing results at their best as well as their worst.
    pub brackets: bool,
    pub keeps_units: bool,
}

pub enum Mode<'a> {
    Single,
    Unpaired,
    /// `reads` holds, for each column of the metric, its binding on each side and whether it is about the case.
    Paired {
        reads: Vec<([Binding<'a>; 2], bool)>,
    },
    /// Which units have trusted grades.
    Assisted {
        graded: &'a [bool],
    },
}

#[derive(Clone, Copy)]
pub enum Accepted {
    YesNo,
    Within(Range),
    Finite,
}

/// A list of unit values that one bound is taken on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Series {
    pub slice: u64,
    pub fold: u32,
    pub track: u8,
    /// The class under `macro_f1` and `auc`.
    pub class: u64,
}

/// What a series holds. Each side has two tracks: missing results at their worst, and at their best.
pub mod track {
    pub const FIRST: u8 = 0;
    pub const SECOND: u8 = 2;
    pub const AT_BEST: u8 = 1;
    /// The first side minus the second: as estimated, at its least, and at its most.
    pub const DIFFERENCE: [u8; 3] = [4, 5, 6];
    /// Marks the classes that occur among the labels.
    pub const LABELS: u8 = 7;
}

#[derive(Clone, Copy)]
struct Item {
    series: Series,
    value: f64,
    /// In results, so that whole cases sum exactly.
    results: f64,
}

#[derive(Default)]
pub struct Sums {
    /// How many units have each value and weight, as bits. Weights are not yet capped.
    pub units: HashMap<(Series, u64, u64), u64>,
    pub counts: HashMap<u64, Counts>,
    /// Each unit's position, earliest time and value, where asked for.
    pub kept: Vec<(u32, i64, f64)>,
    pub faults: BTreeMap<(usize, Fault), Tally<Spot>>,
    pub straddles: bool,
    pub beyond_yes_no: bool,
    pub largest_unit: u64,
    items: Vec<Item>,
    slices: Vec<u64>,
}

/// What is wrong with a case. `Missing` counts cases, and the others count results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    Bad(Halt),
    OutOfRange,
    Missing(Gap),
    Spelling,
}

impl Sums {
    pub fn has_errors(&self) -> bool {
        self.faults
            .keys()
            .any(|&(_, fault)| fault != Fault::Spelling)
    }

    fn merge(mut self, mut other: Self) -> Self {
        if self.units.len() < other.units.len() {
            std::mem::swap(&mut self.units, &mut other.units);
        }
        other
            .units
            .into_iter()
            .for_each(|(key, count)| *self.units.entry(key).or_default() += count);
        other
            .counts
            .into_iter()
            .for_each(|(slice, counts)| self.counts.entry(slice).or_default().add(&counts));
        other
            .faults
            .into_iter()
            .for_each(|(fault, spots)| self.faults.entry(fault).or_default().merge(spots));
        self.kept.append(&mut other.kept);
        self.straddles |= other.straddles;
        self.beyond_yes_no |= other.beyond_yes_no;
        self.largest_unit = self.largest_unit.max(other.largest_unit);
        self
    }

    fn fault(&mut self, side: usize, fault: Fault, spot: Spot) {
        self.faults.entry((side, fault)).or_default().add(spot);
    }

    /// Sorts the items from `start` on and leaves one for each series. Sorted sums do not depend on row order.
    fn collapse(&mut self, start: usize, aggregate: Aggregate) {
        let items = &mut self.items[start..];
        if items.len() < 2 {
            return;
        }
        items.sort_unstable_by(|a, b| {
            a.series
                .cmp(&b.series)
                .then(a.value.total_cmp(&b.value))
                .then(a.results.total_cmp(&b.results))
        });
        let (mut kept, mut next) = (0, 0);
        while let Some(same) = items[next..].chunk_by(|a, b| a.series == b.series).next() {
            let (least, most) = (same[0].value, same[same.len() - 1].value);
            let results: f64 = same.iter().map(|item| item.results).sum();
            let value = match aggregate {
                Aggregate::Mean if least < most => (same
                    .iter()
                    .map(|item| item.value * item.results)
                    .sum::<f64>()
                    / results)
                    .clamp(least, most),
                Aggregate::Mean | Aggregate::All => least,
                Aggregate::Any => most,
            };
            let series = same[0].series;
            next += same.len();
            items[kept] = Item {
                series,
                value,
                results,
            };
            kept += 1;
        }
        self.items.truncate(start + kept);
    }

    fn emit(&mut self, series: Series, value: f64, weight: f64) {
        *self
            .units
            .entry((series, value.to_bits(), weight.to_bits()))
            .or_default() += 1;
    }
}

impl Pass<'_> {
    pub fn run(&self) -> Sums {
        let add = |mut sums, unit| {
            self.unit(unit, &mut sums);
            sums
        };
        let units = self.cases.unit_count();
        let stretch = (units / (4 * rayon::current_num_threads())).max(4096);
        (0..units)
            .into_par_iter()
            .with_min_len(stretch)
            .fold(Sums::default, add)
            .reduce(Sums::default, Sums::merge)
    }

    fn unit(&self, unit: usize, sums: &mut Sums) {
        sums.items.clear();
        sums.slices.clear();
        let (mut size, mut earliest) = (0, i64::MAX);
        for case in self
            .cases
            .in_unit(unit)
            .filter(|&case| self.folds.is_none_or(|folds| folds.is_scored(case)))
        {
            if self.cases.is_excluded(case) {
                let slice = self.slice_of_case(case).ok().flatten();
                slice
                    .into_iter()
                    .for_each(|slice| sums.counts.entry(slice).or_default().excluded += 1);
                continue;
            }
            self.case(case, unit, sums);
            size += 1;
            if self.keeps_units {
                earliest = earliest.min(self.cases.times.get(case).copied().unwrap_or(NO_TIME));
            }
        }
        sums.largest_unit = sums.largest_unit.max(size);
        sums.straddles |= sums.slices.iter().any(|&slice| slice != sums.slices[0]);
        sums.collapse(
            0,
            if self.per_unit {
                self.sides[0].aggregate
            } else {
                Aggregate::Mean
            },
        );
        let items = std::mem::take(&mut sums.items);
        let mut shown = (0.0, 0.0);
        for in_slice in items.chunk_by(|a, b| a.series.slice == b.series.slice) {
            let counted = in_slice.iter().any(|item| {
                item.series.track == track::FIRST || matches!(self.mode, Mode::Assisted { .. })
            });
            sums.counts
                .entry(in_slice[0].series.slice)
                .or_default()
                .units += u64::from(counted);
            for in_fold in in_slice.chunk_by(|a, b| a.series.fold == b.series.fold) {
                if let Some(value) = self.emit(in_fold, sums) {
                    shown = (shown.0 + value, shown.1 + 1.0);
                }
            }
        }
        if self.keeps_units && shown.1 > 0.0 {
            sums.kept.push((unit as u32, earliest, shown.0 / shown.1));
        }
        sums.items = items;
    }

    /// Adds one unit's items to their series, and returns the value that stands for the unit.
    fn emit(&self, items: &[Item], sums: &mut Sums) -> Option<f64> {
        let weight = |item: &Item| {
            let side = usize::from(item.series.track & !track::AT_BEST == track::SECOND);
            item.results / self.sides[side].view.repeats() as f64
        };
        let on = |track: u8| items.iter().find(|item| item.series.track == track);
        if !matches!(self.mode, Mode::Paired { .. }) {
            items
                .iter()
                .for_each(|item| sums.emit(item.series, item.value, weight(item)));
        }
        let (first, second) = (on(track::FIRST), on(track::SECOND));
        if let (Mode::Single | Mode::Unpaired, Some(first)) = (&self.mode, first) {
            return Some(first.value).filter(|value| value.is_finite());
        }
        let (Some(first), Some(second)) = (first, second) else {
            return second.map(|judge| judge.value);
        };
        let [(low, high), (other_low, other_high)] = [first, second].map(|worst| {
            let best = on(worst.series.track + track::AT_BEST).unwrap_or(worst);
            (worst.value.min(best.value), worst.value.max(best.value))
        });
        let differences = [
            first.value - second.value,
            low - other_high,
            high - other_low,
        ];
        for (track, difference) in track::DIFFERENCE
            .into_iter()
            .zip(differences)
            .take(if self.brackets { 3 } else { 1 })
        {
            sums.emit(
                Series {
                    track,
                    ..first.series
                },
                difference,
                weight(first),
            );
        }
        Some(if matches!(self.mode, Mode::Paired { .. }) {
            differences[0]
        } else {
            second.value
        })
    }

    fn case(&self, case: usize, unit: usize, sums: &mut Sums) {
        let start = sums.items.len();
        let fold = self.folds.map_or(0, |folds| folds.of_case[case]);
        let needs_no_label = self.needs_no_label(case);
        let mut filled = false;
        for side in 0..self.sides.len() {
            let has_no_grade =
                matches!(self.mode, Mode::Assisted { graded } if side == 0 && !graded[unit]);
            if !has_no_grade {
                filled |= self.side(side, case, (fold, needs_no_label), sums);
            }
        }
        sums.collapse(start, self.sides[0].aggregate);
        let counted = if matches!(self.mode, Mode::Assisted { .. }) {
            track::SECOND
        } else {
            track::FIRST
        };
        for items in sums.items[start..].chunk_by(|a, b| a.series.slice == b.series.slice) {
            let on = |track: u8| {
                items
                    .iter()
                    .find(|item| item.series.track == track)
                    .map(|item| item.value)
            };
            let counts = sums.counts.entry(items[0].series.slice).or_default();
            counts.cases += u64::from(on(counted).is_some());
            counts.filled += u64::from(filled);
            counts.unlabelled += u64::from(needs_no_label);
            if let (Some(first), Some(second)) = (on(track::FIRST), on(track::SECOND)) {
                counts.compared += 1;
                counts.higher += u64::from(first > second);
                counts.lower += u64::from(first < second);
            }
        }
    }

    /// Grades one side's results for a case, and says whether any was filled in.
    fn side(
        &self,
        side: usize,
        case: usize,
        (fold, needs_no_label): (u32, bool),
        sums: &mut Sums,
    ) -> bool {
        let (grader, view) = (&self.sides[side], self.sides[side].view);
        let rows = view.rows(case);
        let absent = view.repeats() - rows.len();
        let shortfall = if rows.len() == 0 {
            Gap::Absent
        } else {
            Gap::FewerRepeats {
                most: view.repeats(),
            }
        };
        let present = rows.map(|row| {
            (
                (case, row),
                1,
                view.is_errored((case, row)).then_some(Gap::Errored),
            )
        });
        let (mut gap, mut filled) = (None::<(Gap, Spot)>, false);
        for (spot, results, failure) in
            present.chain((absent > 0).then_some(((case, None), absent, Some(shortfall))))
        {
            let mut fall_short =
                |found: Gap| gap = Some(gap.map_or((found, spot), |gap| gap.min((found, spot))));
            let slice = match self.slice_of(side, spot, failure.is_some()) {
                Ok(Some(slice)) => slice,
                Ok(None) => continue,
                Err(Halt { need: None, span }) => {
                    fall_short(
                        failure
                            .filter(|_| !view.fills_worst())
                            .unwrap_or(Gap::Unplaced(span)),
                    );
                    continue;
                }
                Err(halt) => {
                    sums.fault(side, Fault::Bad(halt), spot);
                    continue;
                }
            };
            if !self.slicers.is_empty() {
                sums.slices.push(slice);
                sums.counts.entry(slice).or_default();
            }
            let at = view.at(spot);
            let graded = match failure {
                Some(failure) => Err(failure),
                None if needs_no_label => Ok(Grade::Value(self.any_value())),
                None => match grader.grade(&at) {
                    Ok(grade) => Ok(grade),
                    Err(Halt { need: None, span })
                        if side == 0 && matches!(self.mode, Mode::Assisted { .. }) =>
                    {
                        Err(Gap::Unlabelled(span))
                    }
                    Err(Halt { need: None, span }) => Err(Gap::Empty(span)),
                    Err(halt) => {
                        sums.fault(side, Fault::Bad(halt), spot);
                        continue;
                    }
                },
            };
            let fillable = |gap: Gap| view.fills_worst() && !matches!(gap, Gap::Unlabelled(_));
            let grades = match graded
                .map(|grade| [grade; 2])
                .or_else(|gap| grader.fill(spot).filter(|_| fillable(gap)).ok_or(gap))
            {
                Ok(grades) => grades,
                Err(found) => {
                    fall_short(found);
                    continue;
                }
            };
            filled |= graded.is_err();
            if at.differed_in_case.get() {
                sums.fault(side, Fault::Spelling, spot);
            }
            for (grade, offset) in grades.into_iter().zip(0..=u8::from(self.brackets)) {
                let series = Series {
                    slice,
                    fold,
                    track: [track::FIRST, track::SECOND][side] + offset,
                    class: 0,
                };
                if !self.push(grade, series, results as f64, sums) && offset == 0 {
                    sums.fault(side, Fault::OutOfRange, spot);
                }
            }
        }
        gap.into_iter()
            .for_each(|(gap, spot)| sums.fault(side, Fault::Missing(gap), spot));
        filled
    }

    /// Adds a grade's items, unless its value is out of range.
    #[inline]
    fn push(&self, grade: Grade, series: Series, results: f64, sums: &mut Sums) -> bool {
        let mut push = |track: u8, class: u64, value: f64| {
            sums.items.push(Item {
                series: Series {
                    track,
                    class,
                    ..series
                },
                value,
                results,
            })
        };
        match grade {
            Grade::Skipped => {}
            Grade::Value(value) => {
                let is_yes_no = value == 0.0 || value == 1.0;
                match self.accepted {
                    Accepted::YesNo if !is_yes_no => return false,
                    Accepted::Within(range) if !range.contains(value) => return false,
                    Accepted::Finite if !value.is_finite() => return false,
                    _ => push(series.track, 0, value + 0.0),
                }
                sums.beyond_yes_no |= !is_yes_no;
            }
            Grade::Classes { predicted, actual } => {
                push(series.track, actual, (predicted == actual).into());
                if predicted != actual {
                    push(series.track, predicted, 0.0);
                }
                if series.track == track::FIRST {
                    push(track::LABELS, actual, 0.0);
                }
            }
            Grade::Ranked { score, positive } => push(series.track, positive.into(), score),
        }
        true
    }

    fn any_value(&self) -> f64 {
        if let Accepted::Within(range) = self.accepted {
            range.lo
        } else {
            0.0
        }
    }

    /// Whether a case lacks its label, but both predictors gave the same outputs, so that any label gives a difference of 0.
    pub fn needs_no_label(&self, case: usize) -> bool {
        let Mode::Paired { reads } = &self.mode else {
            return false;
        };
        let lacks_label = |side: usize| {
            let view = self.sides[side].view;
            view.rows(case).any(|row| {
                reads.iter().any(|(bindings, about_case)| {
                    *about_case && bindings[side].get(case, row).is_none()
                })
            })
        };
        let outputs = |side: usize| {
            let view = self.sides[side].view;
            let output = |row| {
                let cells = reads
                    .iter()
                    .filter(|(_, about_case)| !about_case)
                    .map(|(bindings, _)| Some(bindings[side].get(case, row)?.text));
                cells
                    .collect::<Option<Vec<_>>>()
                    .filter(|cells| !cells.is_empty() && !view.is_errored((case, row)))
            };
            let mut outputs = view
                .rows(case)
                .map(output)
                .collect::<Option<Vec<_>>>()
                .filter(|rows| rows.len() == view.repeats())?;
            outputs.sort_unstable();
            if outputs.first() == outputs.last() {
                outputs.truncate(1);
            }
            Some(outputs)
        };
        !self.per_unit
            && (lacks_label(0) || lacks_label(1))
            && outputs(0).is_some_and(|first| outputs(1) == Some(first))
    }

    /// The slice that a result is in, or `None` if the gate leaves it out.
    #[inline]
    fn slice_of(&self, side: usize, spot: Spot, failed: bool) -> Result<Option<u64>, Halt> {
        if self.filters.is_empty() && self.slicers.is_empty() {
            return Ok(Some(0));
        }
        let by_case = failed || matches!(self.mode, Mode::Paired { .. } | Mode::Unpaired);
        let own = if by_case {
            self.slice_of_case(spot.0)
        } else {
            self.judge_by_gate(side, spot)
        };
        match own {
            // A failed result that the `where` cannot judge is counted, as it is by a metric's own `where`.
            Err(Halt { need: None, .. })
                if failed && self.slicers.is_empty() && self.sides.len() == 1 =>
            {
                Ok(Some(0))
            }
            own => own,
        }
    }

    /// The slice of a case, by the first of its results that can tell.
    pub fn slice_of_case(&self, case: usize) -> Result<Option<u64>, Halt> {
        let spots = (0..self.sides.len())
            .flat_map(|side| self.sides[side].view.rows(case).map(move |row| (side, row)));
        let mut judged = spots.map(|(side, row)| self.judge_by_gate(side, (case, row)));
        judged
            .find(|slice| !matches!(slice, Err(Halt { need: None, .. })))
            .unwrap_or_else(|| self.judge_by_gate(0, (case, None)))
    }

    fn judge_by_gate(&self, side: usize, (case, row): Spot) -> Result<Option<u64>, Halt> {
        if let Some(filter) = self.filters.get(side)
            && !filter.truth(&self.sides[side].view.at((case, row)))?
        {
            return Ok(None);
        }
        let Some((binding, span)) = self.slicers.get(side) else {
            return Ok(Some(0));
        };
        let slice = binding
            .get(case, row)
            .ok_or(Halt {
                span: *span,
                need: None,
            })?
            .identity;
        Ok(Some(slice).filter(|slice| {
            self.listed
                .as_ref()
                .is_none_or(|listed| listed.contains(slice))
        }))
    }
}
