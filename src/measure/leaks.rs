//! Held-out cases that cross a boundary, and the facts that report them.

use super::cases::{Cases, Role, values};
use super::facts::{Across, EXAMPLES, Fact, Found};
use super::reader::Reader;
use super::text::{Likeness, TextMatch};
use crate::diagnostic::{Example, Excerpt, Rule};
use crate::plan::Split;
use std::collections::BTreeMap;

/// By rule: each leaked case in order, with a row on the other side.
pub struct Leaks<T>(BTreeMap<Rule, Vec<(u32, T)>>);

impl<T> Default for Leaks<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T: Copy + Ord> Leaks<T> {
    pub fn add(&mut self, rule: Rule, cases: impl IntoIterator<Item = (u32, T)>) {
        self.0.entry(rule).or_default().extend(cases);
    }

    pub fn add_texts(
        &mut self,
        matches: impl IntoIterator<Item = TextMatch>,
        other: impl Fn(u64) -> T,
    ) {
        for TextMatch {
            case,
            likeness,
            place,
        } in matches
        {
            let rule = match likeness {
                Likeness::Equal => Rule::DuplicateText,
                Likeness::Near => Rule::NearDuplicateText,
                Likeness::Contained => Rule::ContainedText,
            };
            self.add(rule, [(case, other(place))]);
        }
    }

    /// Leaves each case once per rule, and under its strongest likeness only.
    ///
    /// A case on both sides also shares its unit, time and text. Where that is all that another rule
    /// found, it is the same cause, and gets no finding of its own.
    pub fn settle(&mut self) {
        for cases in self.0.values_mut() {
            cases.sort_unstable();
            cases.dedup_by_key(|&mut (case, _)| case);
        }
        let (equal, near) = (
            self.cases_of(Rule::DuplicateText),
            self.cases_of(Rule::NearDuplicateText),
        );
        let overlapping = self.cases_of(Rule::SplitOverlap);
        let among = |cases: &[u32], case: &u32| cases.binary_search(case).is_ok();
        for (&rule, cases) in &mut self.0 {
            cases.retain(|(case, _)| match rule {
                Rule::NearDuplicateText => !among(&equal, case),
                Rule::ContainedText => !among(&equal, case) && !among(&near, case),
                _ => true,
            });
        }
        self.0.retain(|&rule, cases| {
            cases
                .iter()
                .any(|(case, _)| rule == Rule::SplitOverlap || !among(&overlapping, case))
        });
    }

    fn cases_of(&self, rule: Rule) -> Vec<u32> {
        self.0
            .get(&rule)
            .into_iter()
            .flatten()
            .map(|&(case, _)| case)
            .collect()
    }

    /// Marks the cases that `exclude leaked` drops. An overlap is never excused.
    pub fn exclude(&self, excluded: &mut [bool]) {
        let excusable = self
            .0
            .iter()
            .filter(|(rule, _)| **rule != Rule::SplitOverlap);
        excusable
            .flat_map(|(_, cases)| cases)
            .for_each(|&(case, _)| excluded[case as usize] = true);
    }

    /// One fact per rule. `quote_others` quotes rows of the other side for a rule.
    pub fn facts(
        &self,
        cases: &Cases<'_>,
        across: Across,
        quote_all: bool,
        quote_others: impl Fn(Rule, &[T]) -> Vec<Excerpt>,
    ) -> Vec<Fact> {
        let fact = |(&rule, leaked): (&Rule, &Vec<(u32, T)>)| {
            let quoted = leaked
                .iter()
                .take(if quote_all { usize::MAX } else { EXAMPLES });
            let (rows, others): (Vec<_>, Vec<_>) =
                quoted.map(|&(case, other)| (case as usize, other)).unzip();
            let own = cases
                .origins
                .excerpts(&rows, |reader| shown(rule, cases.declared, reader));
            let examples = own
                .into_iter()
                .zip(quote_others(rule, &others))
                .map(|(row, other)| Example {
                    row,
                    other: Some(other),
                });
            let span = match role_of(rule) {
                Some(role) => cases.span_of(role),
                None => cases.declared.span,
            };
            Fact::new(Found::Leak { rule, across }, span, cases.split).counting(
                leaked.len() as u64,
                cases.len(),
                examples.collect(),
            )
        };
        self.0.iter().map(fact).collect()
    }
}

fn role_of(rule: Rule) -> Option<Role> {
    match rule {
        Rule::SplitOverlap => None,
        Rule::GroupLeak => Some(Role::Unit),
        Rule::TemporalLeak => Some(Role::Time),
        _ => Some(Role::Text),
    }
}

/// The cells that show why a row breaks a rule.
pub fn shown(rule: Rule, split: &Split, reader: &Reader<'_>) -> Vec<usize> {
    role_of(rule).map_or_else(
        || reader.id.clone(),
        |role| reader.slots_of(&values(&role.columns(split))),
    )
}
