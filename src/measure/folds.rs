//! The folds of a cross-fitted predictor, and the boundaries between them.

use super::cases::Cases;
use super::cells::Stored;
use super::facts::{Across, Fact, Tally};
use super::keys::Groups;
use super::leaks::{Leaks, shown};
use super::reader::{NO_TIME, in_order, need_of};
use super::text::{TextIndex, TextMatch};
use super::value::Need;
use crate::data::{Cell, Reading, calendar_start};
use crate::diagnostic::Rule;
use crate::plan::CrossFit;
use hashbrown::HashMap;
use std::collections::BTreeSet;

pub struct Folds {
    /// Each case's fold, numbered in order.
    pub of_case: Vec<u32>,
    pub count: usize,
    pub rolling: bool,
}

/// Why some cases have no fold.
pub enum Unfolded {
    Empty(Tally<usize>),
    Bad(Need, Tally<usize>),
}

impl Folds {
    /// Orders the folds as numbers if all are numbers, else as times if all are times, else by their bytes.
    pub fn new<'a>(
        cross_fit: &CrossFit,
        cases: &Cases<'_>,
        cell_of: impl Fn(usize) -> Option<Stored<'a>>,
    ) -> Result<Self, Unfolded> {
        let (mut distinct, mut empty) = (HashMap::<u64, Stored<'_>>::new(), Tally::default());
        for case in 0..cases.len() {
            match cell_of(case) {
                Some(cell) => _ = distinct.entry(cell.identity).or_insert(cell),
                None => empty.add(case),
            }
        }
        if empty.any() {
            return Err(Unfolded::Empty(empty));
        }
        let instant = |cell: &Stored<'_>| {
            let instant = Cell::from_text(cell.text)
                .time(cases.declared.time_format())
                .map_err(need_of)?
                .instant()
                .ok_or(Need::Calendar)?;
            Ok(cross_fit
                .folds
                .calendar
                .map_or(instant, |calendar| calendar_start(instant, calendar)))
        };
        let number = |cell: &Stored<'_>| match cell.reading {
            Reading::Number(number) if cross_fit.folds.calendar.is_none() => Some(in_order(number)),
            _ => None,
        };
        let ranks: Result<Vec<i64>, Need> = distinct
            .values()
            .map(number)
            .collect::<Option<_>>()
            .map_or_else(|| distinct.values().map(instant).collect(), Ok);
        // Dates that could be read two ways would order wrongly by their bytes.
        let need = distinct
            .values()
            .filter_map(|cell| instant(cell).err())
            .filter(|&need| {
                cross_fit.folds.calendar.is_some() || (cross_fit.rolling && need == Need::PlainTime)
            })
            .min();
        if let (Err(_), Some(need)) = (&ranks, need) {
            let mut bad = Tally::default();
            (0..cases.len())
                .filter(|&case| cell_of(case).is_some_and(|cell| instant(&cell) == Err(need)))
                .for_each(|case| bad.add(case));
            return Err(Unfolded::Bad(need, bad));
        }
        let keys: Vec<(i64, &str)> = match ranks {
            Ok(ranks) => ranks.into_iter().map(|rank| (rank, "")).collect(),
            Err(_) => distinct.values().map(|cell| (0, cell.text)).collect(),
        };
        let ordered: Vec<_> = keys.iter().collect::<BTreeSet<_>>().into_iter().collect();
        let fold_of: HashMap<u64, u32> = distinct
            .keys()
            .zip(&keys)
            .map(|(&identity, key)| {
                (
                    identity,
                    ordered.partition_point(|other| *other < key) as u32,
                )
            })
            .collect();
        let of_case = (0..cases.len())
            .map(|case| cell_of(case).map_or(0, |cell| fold_of[&cell.identity]))
            .collect();
        Ok(Self {
            of_case,
            count: ordered.len(),
            rolling: cross_fit.rolling,
        })
    }

    /// Under `rolling`, the first fold only trains.
    pub fn scored(&self) -> usize {
        self.count - usize::from(self.rolling)
    }

    #[inline]
    pub fn is_scored(&self, case: usize) -> bool {
        !self.rolling || self.of_case[case] > 0
    }

    /// Whether the model that scored the first case was fitted on the second.
    fn learned(&self, case: usize, other: usize) -> bool {
        if self.rolling {
            self.of_case[other] < self.of_case[case]
        } else {
            self.of_case[other] != self.of_case[case]
        }
    }

    /// The cases that share a unit or a text with a fold that their model was fitted on, or do not come after it.
    pub fn leaks(&self, cases: &Cases<'_>) -> Leaks<u32> {
        let mut leaks = Leaks::default();
        for unit in 0..if cases.has_units() {
            cases.unit_count()
        } else {
            0
        } {
            let by_fold = |&case: &usize| self.of_case[case];
            let ends = [
                cases.in_unit(unit).min_by_key(by_fold),
                cases.in_unit(unit).max_by_key(by_fold),
            ];
            let shared = |case| {
                Some((
                    case as u32,
                    ends.into_iter()
                        .flatten()
                        .find(|&other| self.learned(case, other))? as u32,
                ))
            };
            leaks.add(Rule::GroupLeak, cases.in_unit(unit).filter_map(shared));
        }
        if !cases.times.is_empty() {
            leaks.add(Rule::TemporalLeak, self.too_early(cases));
        }
        if cases.declared.roles.text.is_some() {
            let by_fold = Groups::new(self.count, self.of_case.iter().copied().zip(0..));
            self.shared_texts(cases, &by_fold, 0..self.count, &mut leaks);
        }
        leaks.settle();
        leaks
    }

    fn too_early(&self, cases: &Cases<'_>) -> Vec<(u32, u32)> {
        let mut latest_in = vec![None; self.count];
        for (case, &fold) in self.of_case.iter().enumerate() {
            latest_in[fold as usize] =
                latest_in[fold as usize].max(Some((cases.times[case], case as u32)));
        }
        let mut latest_learned = vec![None; self.count];
        let mut sweep = |folds: &mut dyn Iterator<Item = usize>| {
            folds.fold(None, |latest, fold| {
                latest_learned[fold] = latest_learned[fold].max(latest);
                latest.max(latest_in[fold])
            })
        };
        sweep(&mut (0..self.count));
        if !self.rolling {
            sweep(&mut (0..self.count).rev());
        }
        let gap = cases.declared.gap_from(cases.declared);
        let early = |(case, &time): (u32, &i64)| {
            let (latest, other) = latest_learned[self.of_case[case as usize] as usize]?;
            (time != NO_TIME && time <= latest.saturating_add(gap)).then_some((case, other))
        };
        (0..).zip(&cases.times).filter_map(early).collect()
    }

    /// Compares the two halves of the folds, then each half with itself: every pair of folds meets once, in log k passes.
    fn shared_texts(
        &self,
        cases: &Cases<'_>,
        by_fold: &Groups,
        folds: std::ops::Range<usize>,
        leaks: &mut Leaks<u32>,
    ) {
        if folds.len() < 2 {
            return;
        }
        let middle = folds.start.midpoint(folds.end);
        let halves = [folds.start..middle, middle..folds.end];
        let [earlier, later] = halves.clone().map(|half| {
            half.flat_map(|fold| by_fold.of(fold))
                .copied()
                .collect::<Vec<u32>>()
        });
        for (scored, learned) in [(&later, &earlier), (&earlier, &later)]
            .into_iter()
            .take(if self.rolling { 1 } else { 2 })
        {
            use rayon::prelude::*;
            let texts: Vec<&str> = scored
                .iter()
                .map(|&case| cases.text(case as usize))
                .collect();
            let index = TextIndex::new(&texts, cases.declared.similarity_to(cases.declared));
            let search = index.search();
            learned.par_chunks(2048).for_each(|batch| {
                search.feed(
                    batch
                        .iter()
                        .map(|&case| (case.into(), cases.text(case as usize))),
                )
            });
            let matches = search.finish().into_iter().map(|found| TextMatch {
                case: scored[found.case as usize],
                ..found
            });
            leaks.add_texts(matches, |place| place as u32);
        }
        halves
            .into_iter()
            .for_each(|half| self.shared_texts(cases, by_fold, half, leaks));
    }
}

pub fn leak_facts(
    leaks: &Leaks<u32>,
    cases: &Cases<'_>,
    step: usize,
    quote_all: bool,
) -> Vec<Fact> {
    leaks.facts(cases, Across::Folds(step), quote_all, |rule, others| {
        let rows: Vec<usize> = others.iter().map(|&case| case as usize).collect();
        cases
            .origins
            .excerpts(&rows, |reader| shown(rule, cases.declared, reader))
    })
}
